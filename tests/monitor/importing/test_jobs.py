import io
from dataclasses import asdict

import django
import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.models import AuditEvent
from ingestion.models.sources import lines_of
from ingestion.reading import Rules, read
from monitor.importing.entries import File
from monitor.importing.formats import read_files
from monitor.models import Connection
from monitor.models.alerts import Channel, Subscription
from tests.support.alerts import deliver, sync
from tests.support.api import API, api_as, browser_as
from tests.support.engine import work
from tests.support.importing import HOST, as_yaml, left_out, zipped
from tests.support.receivers import Hook

JOBS = f"""# Tarifas
name: Lei de tarifas
url: http://fiscal:SEGREDO1@127.0.0.1:9/lei#texto
tags: !!python/object/apply:builtins.frozenset [[Tarifas, Transporte]]
headers: {{x-token: SEGREDO2, User-Agent: Fiscal/1, Accept-Encoding: br}}
cookies: {{sessao: SEGREDO3}}
encoding: klingon
novidade: SEGREDO4
filter:
  - css: {{selector: "#texto", exclude: .nota}}
  - html2text
  - grepi: Acessos
---
url: {HOST}/lei#anexo
tags: Tarifas
enabled: false
filters:
  - xpath: //table
  - html2text: {{method: re}}
---
url: {HOST}/dados
params: {{ano: 2027}}
filter: jq:.itens[].nome,strip
"""
SETTINGS = f"""
report:
  email:
    enabled: true
    to: Fiscal <fiscal@example.org>, rh@example.org
    from: datta@example.org
    smtp: {{host: 127.0.0.1, port: 9, user: u, insecure_password: SEGREDO5}}
  telegram: {{enabled: true, bot_token: "123456789:SEGREDO6", chat_id: 42}}
  webhook: {{enabled: true, webhook_url: "{HOST}/SEGREDO7"}}
  slack: {{enabled: false, webhook_url: ""}}
  shell: {{enabled: true, command: [tee, SEGREDO8]}}
job_defaults:
  all: {{timeout: 5}}
"""
BOTH = [File("urls.yaml", JOBS.encode()), File("urlwatch.yaml", SETTINGS.encode())]


def rules_of(*filters):
    (entry,) = read_files([File("", as_yaml({"url": HOST, "filter": list(filters)}).encode())], 9, "").entries
    values = entry.values
    return Rules(values["include_selector"], values["exclude_selector"], lines_of(values["ignore_patterns"])), entry


def test_jobs_become_single_pages_with_their_rules(run):
    result = run(JOBS, cron="*/30 * * * *")
    law, annex, data = Connection.objects.order_by("pk")
    assert (law.name, law.url, law.context.name, law.max_depth) == ("Lei de tarifas", f"{HOST}/lei", "Tarifas", 0)
    assert (law.include_selector, law.exclude_selector, law.user_agent) == ("#texto", ".nota", "Fiscal/1")
    assert law.credential_headers.keys() == {"Authorization", "X-Token", "Cookie"}
    assert (annex.url, annex.include_selector, annex.monitoring.enabled) == (law.url, "//table", False)
    assert (data.url, data.include_selector) == (f"{HOST}/dados?ano=2027", "$.itens[*].nome")
    assert (data.context.name, data.monitoring.cron) == ("Importadas", "*/30 * * * *")
    assert left_out(result.rows[0]) == {"tags", "headers.Accept-Encoding", "encoding", "novidade"}
    assert [row.line for row in result.rows] == [2, 14, 21]


def test_a_dry_run_tells_the_same_and_a_second_import_changes_nothing(run):
    dry = run(BOTH, dry_run=True)
    assert not any(model.objects.exists() for model in (Connection, Channel, Subscription))
    real = run(BOTH)
    assert [row.messages for row in dry.rows] == [row.messages for row in real.rows]
    assert (dry.new_channels, dry.new_subscriptions) == (real.new_channels, real.new_subscriptions) == (3, 9)
    assert left_out(real) == {"report.shell", "report.webhook (corpo da mensagem)"}
    assert Channel.objects.get(kind="EMAIL").addresses == ["fiscal@example.org", "rh@example.org"]
    assert all("timeout" in left_out(row) for row in real.rows)
    events = AuditEvent.objects.count()
    again = run(zipped(dict(BOTH)))
    assert {row.outcome for row in again.rows} == {"EXISTING"}
    assert (again.new_channels, again.new_subscriptions, AuditEvent.objects.count()) == (0, 0, events)


def test_no_secret_is_shown_or_stored_in_the_clear(admin, tmp_path, capfd):
    django.setup()  # a command does so twice, and that sets logging up anew
    for name, data in BOTH:
        (tmp_path / name).write_bytes(data)
    call_command("import", *map(str, tmp_path.iterdir()), stdout=(said := io.StringIO()))
    stored = [list(model.objects.values()) for model in (Connection, Channel, Subscription, AuditEvent)]
    assert Subscription.objects.filter(owner=admin).count() == 9
    assert "SEGREDO" not in f"{said.getvalue()}{capfd.readouterr()}{stored}"
    assert "chefe" not in AuditEvent.objects.filter(action="SUBSCRIPTION.CREATED").values_list("actor", flat=True)


def test_only_an_admins_import_creates_channels(db):
    def post(client, path, **fields):
        return client.post(path, {"file": [SimpleUploadedFile(*file) for file in BOTH], **fields})

    curator = api_as("curator")
    files = [SimpleUploadedFile(*file) for file in BOTH]
    answer = curator.post(f"{API}connections/import/", {"file": files}, format="multipart").json()
    assert answer["counts"]["new"] == 3
    assert "administrador" in answer["rows"][1]["left_out"][-1]["reason"]
    assert not Channel.objects.exists()
    page = post(browser_as("admin"), reverse("transfer-import"), mode="import").content.decode()
    assert "Canais novos: 3" in page
    assert "SEGREDO" not in f"{page}{answer}"
    assert Subscription.objects.count() == 9


def test_what_would_watch_something_else_fails_and_nothing_is_run(run, tmp_path):
    touch = f"touch {tmp_path}/ran"
    jobs = {"command": touch}, {"url": HOST, "data": "a=1"}, {"navigate": f"{HOST}/#/lei"}, {"name": "x"}
    result = run(as_yaml(*jobs, {"url": HOST, "filter": [{"shellpipe": touch}], "diff_tool": touch}))
    assert [row.outcome for row in result.rows] == [*["FAILED"] * 4, "NEW"]
    assert left_out(result.rows[-1]) == {"filter.shellpipe", "diff_tool"}
    assert "touch" not in str([asdict(row) for row in result.rows])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("url: !!python/object/apply:os.getcwd []\n", "nada do arquivo é executado"),
        ("url: http://a\nheaders:\n  a: 'SEGREDO\n", "inválido"),
        ("url: http://a\n---\nSEGREDO\n", "Linha 3"),
        ("url: http://a\nx: " + "[" * 99 + "]" * 99, "níveis"),
        ("url: &a [*a]\n", "valores"),
        ("url: &0 [a, a]\n" + "".join(f"k{n}: &{n + 1} [*{n}, *{n}]\n" for n in range(25)), "valores"),
    ],
)
def test_unusable_yaml_is_refused_without_being_quoted(text, told):
    with pytest.raises(ValidationError, match=told) as refusal:
        read_files([File("", text.encode())], 9, "")
    assert "SEGREDO" not in str(refusal.value)


def test_two_jobs_that_become_one_source_hide_only_what_both_did(run):
    first = {"url": HOST, "enabled": False, "filter": [{"grepi": "Acessos"}, {"grepi": "Aviso"}]}
    result = run(as_yaml(first, {"url": HOST, "filter": [{"grepi": "Acessos"}]}, {"url": HOST, "headers": {"A": "b"}}))
    assert [row.outcome for row in result.rows] == ["NEW", "REPEATED", "FAILED"]
    source = Connection.objects.get()
    assert source.monitoring.enabled
    assert "Acessos" in source.ignore_patterns
    assert "Aviso" not in source.ignore_patterns


PAGE = "<body><div id='a'><p>Taxa de embarque</p><p>Contador 7</p></div><p class='b'>Prazo final</p></body>"
# Each filter, with the words that it hides for certain if it comes first.
FILTERS = [
    ({"css": "#a"}, {"Prazo"}),
    ({"element-by-id": "a"}, {"Prazo"}),
    ({"grepi": "Contador"}, {"Contador"}),
    ({"re.sub": r"Contador \d"}, {"Contador"}),
    ({"delete_lines_containing": {"text": "Prazo"}}, {"Prazo"}),
    *((each, set()) for each in ("html2text", "sort", {"re.sub": r"^\w+"}, {"re.sub": r"\s+"}, {"grepi": "."})),
    *((each, set()) for each in ({"xpath": "//p[matches(., 'a')]"}, {"css": "p["}, {"jq": "map(.a)"}, {"css": []})),
    *((each, None) for each in ({"shellpipe": "rev"}, {"grep": "Taxa"}, {"re.sub": {"pattern": "a", "repl": "b"}})),
]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.sampled_from(FILTERS), max_size=4))
def test_no_chain_of_filters_hides_more_than_it_did(chain):
    rules, entry = rules_of(*(each for each, _hidden in chain))
    may_hide = set()
    for _filter, hidden in chain:
        if hidden is None:  # what comes after it worked on another text
            assert entry.left_out
            break
        may_hide |= hidden
    text = " ".join(provision.text for provision in read(PAGE.encode(), rules=rules).provisions)
    lines = {"Taxa": "Taxa de embarque", "Contador": "Contador 7", "Prazo": "Prazo final"}
    assert {word for word, line in lines.items() if line not in text} <= may_hide


def test_a_dropped_line_takes_its_paragraph_unless_that_is_long():
    rules, _entry = rules_of("html2text", {"grepi": "Plantão"})
    long = "Plantão " + "e mais uma frase " * 9
    page = f"<body><p>Taxa</p><p>Hoje no Plantão: Ana</p><p>{long}</p></body>"
    assert [each.text for each in read(page.encode(), rules=rules).provisions] == ["Taxa", long.strip()]


def test_a_list_with_tags_gives_contexts_and_single_pages(run):
    uuid = "0c2e4d1a-7b1f-4c55-9a3e-1f2d3c4b5a69"
    result = run(f"{HOST}/a Saúde, Água\n{HOST}/b Setor elétrico, Leis\n{HOST}/c ['{uuid}']\n{HOST}/d []\n{HOST}/e\n")
    assert [row.context for row in result.rows] == ["Saúde", "Setor elétrico", *["Importadas"] * 3]
    assert [bool(row.left_out) for row in result.rows] == [True, True, True, False, False]
    assert set(Connection.objects.values_list("max_depth", flat=True)) == {0}


def test_the_first_sync_alerts_no_one_and_each_watch_of_a_page_tells_of_its_own_part(transactional_db, run, origin):
    def serve(days):
        page = f"<div id='lei'><p>Art. 1º O prazo é de {days} dias.</p></div><p class='taxa'>A taxa é de 4 reais.</p>"
        return origin.serve("/lei", f"<html><body>{page}</body></html>")

    url, hook = serve(15), Hook(origin)
    jobs = [{"url": url, "filter": [{"xpath": "//div[@id='lei']"}]}, {"url": f"{url}#2", "filter": "css:.taxa"}]
    run(as_yaml(*jobs, {"report": {"webhook": {"enabled": True, "webhook_url": hook.url}}}))
    work()
    deliver()
    assert hook.bodies() == []
    serve(30)
    for source in Connection.objects.all():
        sync(source)
    ((change,),) = [body["changes"] for body in hook.bodies()]
    assert [each["new"] for each in change["provisions"]] == ["Art. 1º O prazo é de 30 dias."]


def test_the_import_says_that_an_ignore_rule_spares_the_text_of_a_norm(run):
    job = f"url: {HOST}/lei\n"
    notes = [run(text, dry_run=True).messages for text in (job, f"{job}filter:\n  - grepi: Visitas\n")]
    assert ["Dentro de uma norma" in " ".join(each) for each in notes] == [False, True]
