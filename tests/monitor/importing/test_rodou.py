import re

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.models import AuditEvent
from ingestion.search.query import parse_query, phrase_of
from monitor.accounts.memberships import set_access
from monitor.accounts.service import create_user
from monitor.accounts.visibility import seen_by
from monitor.collectors.connectors import CONNECTORS
from monitor.importing.entries import File
from monitor.importing.monitors.rodou_terms import filters_for
from monitor.importing.monitors.settings import Settings
from monitor.models import Connection
from monitor.models.alerts import Channel, Subscription
from monitor.sources.service import context_named
from tests.monitor.collectors.connectors.mocks.inlabs import InlabsMock
from tests.monitor.collectors.connectors.mocks.publisher import today
from tests.support.alerts import deliver, sync
from tests.support.importing import HOST, as_yaml, left_out
from tests.support.receivers import text_of

ENERGY = """
dag:
  id: energia
  description: Tarifas e outorgas
  schedule: 0 8 * * MON-FRI
  callback:
    on_failure_callback: [ti@example.org]
  search:
    sources: [INLABS]
    terms:
      - tarifa social
      - 8.080
      - outorga & ( eólica | solar ) ! revoga
    department_ignore: [Ministério da Saúde]
    pubtype: [Portaria]
    dou_sections: [SECAO_1]
    ignore_signature_match: On
    force_rematch: On
    novidade: False
  report:
    emails: [equipe@example.org]
    subject: Energia
    attach_csv: True
    skip_null: False
"""


@pytest.fixture(autouse=True)
def _on_loopback(monkeypatch):
    for name in ("inlabs", "querido-diario"):
        monkeypatch.setattr(CONNECTORS[name], "default_url", f"{HOST}/")


def dag(name="d", schedule=None, **search):
    return File(f"{name}.yaml", as_yaml({"dag": {"id": name, "schedule": schedule, "search": search}}).encode())


def test_a_dag_becomes_one_clipping_of_the_official_route(run):
    dry = run(ENERGY, dry_run=True)
    assert not Subscription.objects.exists()
    result = run(ENERGY)
    source = Connection.objects.get()
    assert (source.connector, source.options["sections"]) == ("inlabs", ["do1"])
    assert (source.context.name, source.monitoring.cron) == ("Diários oficiais", "0 8 * * MON-FRI")
    plain, query, failures = Subscription.objects.order_by("pk")
    assert (plain.keywords, query.query) == (["tarifa social", "8.080"], '"outorga" & ("eólica" | "solar") !"revoga"')
    assert (query.digest_title, query.digest_csv, query.digest_when_empty) == ("Energia", True, True)
    assert (failures.changes, failures.channel.addresses) == (False, ["ti@example.org"])
    assert left_out(result.rows[0]) == {"dag.description", "dag.search.ignore_signature_match", "dag.search.novidade"}
    assert (dry.rows[0].messages, dry.new_subscriptions) == (result.rows[0].messages, 3)
    events = AuditEvent.objects.count()
    assert [(row.outcome, row.errors) for row in run(ENERGY).rows] == [("EXISTING", {})]
    assert AuditEvent.objects.count() == events


def test_the_imported_clipping_holds_what_the_dag_selected(transactional_db, run, origin, mailbox):
    inlabs = InlabsMock(origin)
    inlabs.publish("velha", text="<p>Fixa a tarifa social.</p>")
    source = inlabs.add_source(start_date=today().isoformat(), sections=["do1", "do2"])
    assert run(ENERGY, context=source.context.name).rows[0].connection == source.pk
    inlabs.publish("a", text="<p>Revê a Tarifa Social.</p>")
    inlabs.publish("b", text="<p>Art. 1º Dá outorga.</p><p>Art. 2º A usina é solar.</p>")
    inlabs.publish("c", text="<p>Revoga a outorga solar.</p>")
    inlabs.publish("d", text="<p>Revê a tarifa social.</p>", body="Ministério da Saúde/Gabinete")
    inlabs.publish("e", text="<p>Revê a tarifa social.</p>", section="DO2")
    inlabs.publish("f", text="<p>Revê a tarifa social.</p>", kind="Edital")
    sync(source)
    Subscription.objects.exclude(digest_due_at=None).update(digest_due_at=timezone.now())
    deliver()
    deliver()
    (message,) = mailbox.messages
    assert set(re.findall(r"(?:PORTARIA|EDITAL) (\w+)", text_of(message))) == {"A", "B"}


def test_dags_share_one_source_which_is_checked_in_time_for_each(run):
    monthly = dag("mensal", "0 8 1 * *", terms=["a1"], dou_sections=["SECAO_2"])
    files = [monthly, dag("diaria", "30 7 * * *", terms=["b1"], dou_sections=["EDICAO_EXTRA_1A"])]
    assert [row.outcome for row in run(files).rows] == ["NEW", "EXISTING"]
    source = Connection.objects.get()
    assert (source.options["sections"], source.monitoring.cron) == (["do1", "do2"], "0 0,30 7,8 * * *")
    assert [each.sections for each in Subscription.objects.order_by("pk")] == [["do2"], ["do1e"]]
    events = AuditEvent.objects.count()
    run([monthly])
    assert AuditEvent.objects.count() == events
    run([dag("tarde", "0 18 * * *", terms=["c1"], dou_sections=["SECAO_1"])])
    assert Connection.objects.get().monitoring.cron == "0 0,30 7,8,18 * * *"


def test_querido_diario_is_asked_for_its_cities_or_else_for_the_terms(run):
    cities = dag(
        "a", sources=["QD"], territory_id=3106200, terms=['"\\"merenda escolar\\"+valor"~100'], pubtype=["Ato"]
    )
    run([cities, dag("b", sources=["QD"], terms=["dados abertos", "LGPD"])])
    first, second = Subscription.objects.order_by("pk")
    assert (first.connection.options["territory_ids"], first.kinds) == (["3106200"], [])
    assert first.query == '"merenda escolar" & "valor"'
    assert second.connection.options["querystring"] == '"dados abertos" | "LGPD"'


@pytest.mark.parametrize(
    ("search", "told"),
    [
        ({"terms": {"from_airflow_variable": "termos"}}, "from_airflow_variable"),
        ({"terms": {"from_db_select": {"sql": "SELECT 1", "conn_id": "c"}}}, "from_db_select"),
        ({"terms": ["a1"], "sources": ["DOESP"]}, "DOESP"),
        ({"field": "TUDO"}, "não tem termos"),
    ],
)
def test_a_search_that_datta_cannot_make_says_why(run, search, told):
    (row,) = run([dag(**search)]).rows
    assert (row.outcome, Connection.objects.count()) == ("FAILED", 0)
    assert told in row.errors["row"][0]


def test_a_curator_gets_the_clipping_herself_and_touches_nothing_hidden(run, admin):
    run(ENERGY)
    set_access(context_named("Diários oficiais"), None, members=[admin])
    hidden, curator = Connection.objects.get(), create_user("clara", "curator")[0]
    with seen_by(curator):
        (row,) = run(ENERGY.replace("0 8", "0 9"), curator).rows
    assert (row.outcome, row.notes, Channel.objects.count()) == ("NEW", [], 2)
    assert Connection.objects.get(pk=hidden.pk).monitoring.cron == "0 8 * * MON-FRI"
    assert set(curator.subscriptions.values_list("connection", "channel")) == {(row.connection, None)}


WORDS = ["lei seca", "tarifa", "multa", "não"]
terms = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.builds("{} {} {}".format, inner, st.sampled_from("&|!"), inner) | inner.map("( {} )".format),
    max_leaves=6,
)


def is_found(term, text, ignored=(), left_out=None):
    filters = filters_for(Settings({}, [] if left_out is None else left_out), "INLABS", [term], ignored, is_exact=True)
    queries = [parse_query(each["query"]) for each in filters if "query" in each]
    queries += [phrase_of(keyword) for each in filters for keyword in each.get("keywords", ())]
    return filters == [{}] or any(query.matches(text) for query in queries)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(terms, st.sets(st.sampled_from([*WORDS, "extrato"])), st.booleans())
def test_a_term_finds_what_it_did_in_ro_dou(term, present, ignores):
    # Ro-DOU writes the operators into SQL, whose precedence is Python's.
    logic = re.sub("|".join(WORDS), lambda word: str(word[0] in present), term)
    expected = eval(logic.replace("&", "and").replace("|", "or").replace("!", "and not"))
    expected = expected and not (ignores and "extrato" in present)
    assert is_found(term, ". Outra ".join(["Ato", *present]), ["extrato"] * ignores) == expected


def test_a_term_that_does_not_fit_a_query_finds_more_and_says_so():
    long, omitted = " ! ".join(["tarifa", *(f"assunto número {n}" for n in range(300))]), []
    assert not is_found(long, "tarifa do assunto número 1", left_out=omitted)
    assert is_found(long, "tarifa do assunto número 299")
    assert "deixa de excluir" in omitted[0].reason
    assert is_found("tarifa | ! multa", "outro assunto")
    assert is_found(" & ".join(f"palavra{n}" for n in range(300)), "palavra7")


def test_a_term_with_dozens_of_exclusions_keeps_them_all():
    long, omitted = " ! ".join(["tarifa", *(f"assunto de número {n}" for n in range(50))]), []
    assert (is_found(long, "tarifa do assunto de número 49", left_out=omitted), omitted) == (False, [])
    assert is_found(long, "tarifa do assunto de número 50")


def test_a_loose_search_does_not_ask_querido_diario_for_the_exact_phrase(run):
    run([dag(sources=["QD"], terms=["merenda escolar"], is_exact_search=False)])
    assert Connection.objects.get().options["querystring"] == "(merenda escolar)"
