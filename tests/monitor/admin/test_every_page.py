import html
import re

from django.db import connection as database
from django.test.utils import CaptureQueriesContext

from audit.models import AuditEvent
from ingestion.models import Change, Context, Version
from monitor.accounts.service import create_user
from monitor.accounts.tokens import issue_token
from monitor.common import heartbeat
from monitor.models import Reconciliation, Run, Sync
from monitor.models.alerts import Incident
from monitor.sources.service import context_named, ensure_source
from tests.support.engine import add_source, reconcile, sync
from tests.support.pages import index, law
from tests.support.screens import at

LISTS = (
    *("monitor_connection", "monitor_sync", "monitor_reconciliation", "monitor_apitoken", "auth_user"),
    *("ingestion_change", "ingestion_document", "ingestion_version", "ingestion_context", "audit_auditevent"),
)
MARKUP = "<img src=x onerror=alert(1)>"


def pages(source):
    change = Change.objects.filter(document__source=source, baseline=False).first()
    return {
        "home": "/admin/",
        **{name: at(f"{name}_changelist") for name in LISTS},
        "source": at("monitor_connection_change", source),
        "edit": at("monitor_connection_edit", source),
        "sync": at("monitor_sync_change", Sync.objects.filter(connection=source).first()),
        "reconciliation": at("monitor_reconciliation_change", Reconciliation.objects.filter(connection=source).first()),
        "change": at("ingestion_change_change", change),
        "document": at("ingestion_document_change", change.document),
        "version": at("ingestion_version_change", change.new_version),
        "event": at("audit_auditevent_change", AuditEvent.objects.filter(source_id=source.pk).last()),
    }


def portal(origin, folder, laws, amendments=1, text=law, **values):
    """A source whose laws were amended, and which then drifted."""
    paths = [f"/{folder}/{number}" for number in range(laws)]

    def publish(days):
        for path in paths:
            origin.serve(path, text(days))

    publish(30)
    source = add_source(origin.serve(f"/{folder}/", index(*paths)), **values)
    for days in range(amendments):
        publish(days + 2)
        sync(source)
    publish(90)
    reconcile(source)
    Incident.objects.create(topic=folder, kind="DRIFT", connection=source, title=source.name, advice=source.name)
    return source


def queries_of(visitor, addresses):
    found = {}
    for name, address in addresses.items():
        with CaptureQueriesContext(database) as queries:
            visitor.open(address)
        found[name] = [query["sql"] for query in queries]
    return found


def test_query_counts_do_not_grow_and_no_page_loads_what_it_does_not_show(transactional_db, administrator, origin):
    small = pages(portal(origin, "a", laws=1))
    issue_token(administrator.user)
    administrator.open("/admin/")  # fills the chart's cache
    few = queries_of(administrator, small)

    large = pages(portal(origin, "b", laws=6, amendments=3))
    for number in range(4):
        create_user(f"user{number}", "curator")
        issue_token(administrator.user)
        ensure_source(administrator.user, url=origin.url(f"/{number}"), context=context_named(f"Tema {number}"))
    many = queries_of(administrator, large)

    assert [name for name in many if len(many[name]) > len(few[name])] == []
    heavy = {name for name, sql in many.items() if re.search(r'"(packed|packed_reading|provisions)"', " ".join(sql))}
    assert heavy == {"change"}


def test_markup_stays_text_and_every_link_leads_somewhere(transactional_db, administrator, origin):
    def text(days):
        return law(f"{days} {html.escape(MARKUP)}", title=html.escape(MARKUP))

    source = portal(origin, "a", laws=1, text=text, name=MARKUP)
    Context.objects.update(name=MARKUP)
    Run.objects.update(error=MARKUP)
    Change.objects.update(review_note=MARKUP, doubt=MARKUP, summary=MARKUP)
    assert Version.objects.filter(document__title=MARKUP).exists()

    links = set()
    for name, address in pages(source).items():
        screen = administrator.open(address)
        assert MARKUP not in screen.html, name
        assert name in ("monitor_apitoken", "auth_user", "edit") or MARKUP in screen.text, name
        assert not screen.tree.xpath("//script[not(@src)] | //*[@onerror or @onclick]"), name
        assert all(asset.startswith("/") for asset in screen.tree.xpath("//@src | //link/@href")), name
        links |= {link for link in screen.links() if link.startswith("/")}
    statuses = {link: administrator.get(link, follow=True).status_code for link in links - {*pages(source).values()}}
    assert {link: status for link, status in statuses.items() if status != 200} == {}


def test_a_bad_address_or_filter_is_no_server_error(viewer):
    for address in (at("monitor_connection_change", "x"), at("ingestion_change_change", 10**30)):
        assert viewer.get(address).status_code == 404
    for query in ({"source": "x"}, {"source": "9" * 40}, {"show": "x"}, {"p": "-1"}):
        assert viewer.get(at("ingestion_change_changelist"), query, follow=True).status_code == 200


def test_every_page_warns_while_a_part_is_silent(viewer):
    addresses = ("/admin/", "/admin/monitor/", at("ingestion_document_changelist"), at("password_change"))
    for part in (heartbeat.SCHEDULER, "control", "ingest", "deliver"):
        heartbeat.beat(part)
    for address in addresses:
        assert "Sem sinal de vida: a fila de coleta." in viewer.open(address).texts(".dt-alarm")[0]
    heartbeat.beat("fetch")
    assert not viewer.open("/admin/").texts(".dt-alarm")


def test_the_home_page_warns_when_no_one_would_be_told(administrator, origin, settings):
    ensure_source(None, url=origin.url(), context=context_named("Testes"))
    assert "ninguém será avisado" in administrator.open("/admin/").text
    settings.DATTA_EMAIL_URL = "smtp://127.0.0.1"
    create_user("plantao", "admin", email="plantao@example.org")
    assert "ninguém será avisado" not in administrator.open("/admin/").text


def test_the_theme_speaks_portuguese(client, curator, pending):
    shown = client.get(at("login")).text + curator.open(at("ingestion_change_changelist")).html
    assert [words for words in ("Welcome", "Select ", "Type to search", ">Run<") if words in shown] == []
    assert "Escolha uma ação" in shown
