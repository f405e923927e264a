"""Decades of both houses, made in SQL, and the addresses that browse them."""

import random
from typing import Any

from psycopg import Connection

from benchmarks import bulk
from benchmarks.portal import item, sentence

MATTERS = 300_000
STEPS_EACH = 4
VOTES = 100_000
ROLL_CALLS = 6_000  # the latest votes; most have no ballots
SEATS = 500
LEGISLATORS = 2_000

PAGES = """
legislator/  legislator/7/change/  matter/  matter/?p=3000  matter/?source__exact=senado&year=2015  matter/?o=1
matter/?q=licitacao  matter/?q=PL+1234/2015  matter/?q=lei  matter/?q=jabuticaba  matter/?q=edital+sigilo+multa
matter/7/change/  vote/  vote/?q=concessionaria  vote/?q=PL+1234/2015  vote/?body=PLEN&result=Rejeitada
vote/99999/change/  ballot/  ballot/?p=30000  ballot/?choice__exact=ABSTENTION  ballot/?vote__source__exact=senado
ballot/?q=conceicao+77  ballot/?q=maria  ballot/?q=P7  ballot/?q=jabuticaba
""".split()
LISTS = """
legislators/?q=conceicao  matters/  matters/?page_size=100&page=2000  matters/?q=licitacao  matters/?q=jabuticaba
matters/?designation=pl+1234/2015  matters/?kind=pec&year=2015  matters/?updated_since=2026-01-01&source=senado
votes/?q=concessionaria  votes/?since=2025-01-01&body=plen  votes/?matter_source_id=1234
ballots/  ballots/?page_size=100&page=20000  ballots/?vote=99999  ballots/?legislator_source_id=7  ballots/?party=p7
ballots/?state=sp&choice=NO  ballots/?source=senado  ballots/?since=2025-01-01  ballots/?source_id=99999:1507
""".split()
EXPORTS = "matters/csv/?year=2015  matters/csv/  ballots/csv/?legislator_source_id=7  ballots/csv/".split()

_RECORD = "source, source_id, active, document_id, updated_at, digest"
_VALUES = "CASE WHEN n %% 5 = 0 THEN 'senado' ELSE 'camara' END, n, true, 1, now(), md5(n::text) || md5(n::text)"
_NAME = "(ARRAY['João', 'Maria', 'Antônio'])[n %% 3 + 1] || (ARRAY[' da Conceição ', ' Araújo '])[n %% 2 + 1] || n"
_PERSON = f"{_NAME}, 'P' || n %% 25, (ARRAY['SP', 'MG', 'RJ', 'BA', 'AC', 'PE', 'RS'])[n %% 7 + 1]"
_KIND = "(ARRAY['PL', 'PEC', 'REQ', 'MPV', 'PL', 'PLP', 'PDL'])[n %% 7 + 1]"
_DESIGNATION = f"{_KIND} || ' ' || n %% 12000 || '/' || 2001 + n / 12001"
_DAY = f"date '2001-01-01' + n / {MATTERS // 9000}"
_POOL = "WITH pool AS (SELECT %(texts)s::text[] texts, %(items)s::text[] items)"
_STATEMENTS = (
    f"""INSERT INTO legislative_legislator ({_RECORD}, name, party, state, email)
    SELECT {_VALUES}, {_PERSON}, '' FROM generate_series(1, {LEGISLATORS}) n""",
    f"""INSERT INTO legislative_matter ({_RECORD}, designation, status, kind, number, year, summary, authors, keywords,
      presented_on, moved_on, text_url)
    SELECT {_VALUES}, {_DESIGNATION}, 'Situação ' || n %% 40, {_KIND}, n %% 12000, 2001 + n / 12001,
      'Altera a Lei nº ' || n %% 15000 || ': ' || texts[n %% 997 + 1], {_NAME}, items[n %% 991 + 1],
      {_DAY}, {_DAY} + n %% 300, 'https://camara.invalid/inteiro-teor?codigo=' || n
    FROM generate_series(1, {MATTERS}) n, pool""",
    f"""INSERT INTO legislative_step (matter_id, source_id, occurred_at, body, kind, description, text_url)
    SELECT n / {STEPS_EACH} + 1, n %% {STEPS_EACH}, now(), 'MESA', 'Despacho', 'Às comissões.', ''
    FROM generate_series(0, {MATTERS * STEPS_EACH - 1}) n""",
    f"""INSERT INTO legislative_vote ({_RECORD}, held_on, body, matter_source_id, subject, description, result, secret,
      ballots_unavailable)
    SELECT {_VALUES}, date '2001-01-01' + n / {VOTES // 9000}, (ARRAY['PLEN', 'CCJC', 'CFT'])[n %% 3 + 1], n * 3,
      {_DESIGNATION}, texts[n %% 997 + 1], CASE WHEN n %% 9 = 0 THEN 'Rejeitada' ELSE 'Aprovada' END, false, false
    FROM generate_series(1, {VOTES}) n, pool""",
    f"""INSERT INTO legislative_ballot (vote_id, legislator_source_id, name, party, state, choice, stated)
    SELECT vote, n, {_PERSON}, (ARRAY['YES', 'NO', 'YES', 'ABSTENTION'])[(n + vote) %% 31 / 10 + 1], 'Sim'
    FROM (SELECT {VOTES - ROLL_CALLS + 1} + cast_ / {SEATS} AS vote,
      cast_ %% {SEATS} + 1 + cast_ / {ROLL_CALLS * SEATS * SEATS // LEGISLATORS} * {SEATS} AS n  -- new each term
      FROM generate_series(0, {ROLL_CALLS * SEATS - 1}) cast_) ballots""",
)


def fill(database: Connection[Any], seed: int) -> None:
    rng = random.Random(seed)
    pool = {"texts": [sentence(rng) for _ in range(997)], "items": [item(rng) for _ in range(991)]}
    with bulk.loading(database), bulk.indexed_afterwards(database, "legislative%"):
        for statement in _STATEMENTS:
            database.execute(f"{_POOL} {statement}", pool)
