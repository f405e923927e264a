from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.db.models.functions import Now
from django.utils import timezone

from ingestion.models import Change, Document, Snapshot
from ingestion.versions.decisions import approve
from monitor.accounts.service import create_user
from monitor.alerts.routing.router import route_closed_runs
from monitor.alerts.service.channels import delete_channel
from monitor.alerts.service.subscriptions import deliveries_of
from monitor.models import Detection, Run
from monitor.models.alerts import Delivery
from monitor.sources.service import context_named
from tests.support import engine
from tests.support.alerts import add_channel, deliver, subscribe, sync
from tests.support.engine import add_source
from tests.support.norm_pass import run_pass
from tests.support.pages import index, law, page
from tests.support.receivers import text_of


def follow(name, **filters):
    subscribe(add_channel("EMAIL", f"{name}@example.org"), **filters)


def told(mailbox):
    return sorted(message["To"].partition("@")[0] for message in mailbox.messages)


def test_forty_changes_make_one_message_and_a_first_capture_none(hook, origin, mailbox):
    follow("fiscal")
    paths = [f"/leis/{number}" for number in range(100, 140)]
    for path in paths:
        origin.serve(path, law(title=f"Lei nº {path[-3:]}"))
    source = add_source(origin.serve("/leis/", index(*paths)), max_pages=50)
    deliver()
    assert not Delivery.objects.exists()

    for path in paths:
        origin.serve(path, law(15, title=f"Lei nº {path[-3:]}"))
    sync(source)
    deliver()

    [event], [message] = hook.events(), mailbox.messages
    assert sorted(change["url"] for change in event["changes"]) == [origin.url(path) for path in paths]
    assert [text_of(message).count(f"Lei nº {path[-3:]}\n".replace("\n", "\r\n")) for path in paths] == [1] * 40
    assert "40 mudanças" in message["Subject"]


def test_filters_narrow_the_alert_and_never_the_history(source, origin, mailbox):
    other = add_source(origin.serve("/outra", law()), max_depth=0)
    follow("unchanged-word", keywords=["tarifa"])
    follow("changed-word", keywords=["RECLAMACOES"])
    follow("old-wording", keywords=["30 dias"])
    follow("its-article", articles=["art. 2º"])
    follow("other-article", articles=["3"])
    follow("word-of-other-article", articles=["2"], keywords=["tarifa"])
    follow("its-source", connection=source)
    follow("other-source", connection=other)
    follow("its-context", context=source.context)
    follow("other-context", context=context_named("Outro"))
    follow("its-document", document=source.documents.get())
    follow("other-document", document=other.documents.get())
    follow("paused", enabled=False)
    follow("incidents-only", changes=False)

    origin.serve("/lei", law(15))
    sync(source)

    assert told(mailbox) == ["changed-word", "its-article", "its-context", "its-document", "its-source", "old-wording"]
    assert source.documents.get().versions.count() == 2


def test_two_subscriptions_of_one_person_make_one_message_with_both_matches(source, origin, mailbox):
    fiscal, _ = create_user("fiscal", "viewer", email="Fiscal@example.org")
    subscribe(owner=fiscal, articles=["2"])
    follow("fiscal", keywords=["relatório"])
    origin.serve("/lei", law(15).replace("anual", "mensal").replace("coletivo", "público"))
    sync(source)

    [message] = mailbox.messages
    assert "15 dias" in text_of(message)
    assert "relatório mensal" in text_of(message)
    assert "transporte público" not in text_of(message)


def test_a_new_document_shows_the_provisions_that_match(transactional_db, origin, mailbox):
    follow("fiscal", keywords=["entra em vigor"])
    follow("rh", keywords=["pedágio"])
    origin.serve("/leis/1", law())
    source = add_source(origin.serve("/leis/", index("/leis/1")))
    origin.serve("/leis/2", law(title="Lei nº 2"))
    origin.serve("/leis/", index("/leis/1", "/leis/2"))
    sync(source)

    [message] = mailbox.messages
    assert "Art. 4º Esta Lei entra em vigor" in text_of(message)
    assert "concessionária" not in text_of(message)


def record_change(source, title, key, kind="MODIFIED", **values):
    document = Document.objects.create(source=source, key=key, url=source.url, title=title)
    change = Change.objects.create(
        document=document, kind=kind, status="APPLIED", url=source.url, detected_at=timezone.now(), **values
    )
    Detection.objects.create(change=change, run=source.runs.first())
    deliver()


def test_a_bill_is_followed_by_its_number_or_subject(source, mailbox):
    follow("number", keywords=["PL 8/2025"])
    follow("subject", keywords=["saneamento"])
    follow("other-bill", keywords=["PL 80/2025"])
    field = {"path": "situação", "article": None, "kind": "MODIFIED", "old": "Na comissão", "new": "Aprovado"}
    summary = "PL 8/2025: situação mudou de Na comissão para Aprovado"
    record_change(source, "PL 8/2025 — Altera o marco do saneamento", "record:8", summary=summary, provisions=[field])

    assert told(mailbox) == ["number", "subject"]
    assert summary in text_of(mailbox.messages[0])


def test_a_file_that_cannot_be_read_is_not_ruled_out_by_a_keyword(source, mailbox):
    follow("fiscal", keywords=["tarifa"])
    record_change(source, "Portaria", "scan.pdf", summary="O arquivo mudou, mas o texto não pôde ser lido")
    assert told(mailbox) == ["fiscal"]

    scan = Snapshot.objects.get()
    scan.pk, scan.unreadable = None, "só há imagens"
    scan.save()
    link = {"text": "Assinatura", "old": "", "new": source.url}
    record_change(source, "Portaria", "signed.pdf", "NEW", snapshot=scan, links=[link])
    record_change(source, "Portaria", "gone.pdf", "REMOVED")
    assert told(mailbox) == ["fiscal"] * 3


def test_an_editorial_note_does_not_match_the_words_beside_it(source, mailbox):
    follow("wording", keywords=["tarifa"])
    follow("note", keywords=["ADI 12"])
    note = {
        "path": "Art. 1º",
        "article": "1",
        "kind": "ANNOTATED",
        "old": "A tarifa.",
        "new": "A tarifa. (Vide ADI 12)",
    }
    record_change(source, "Lei", "lei", summary="Anota o art. 1º", provisions=[note])
    assert told(mailbox) == ["note"]


def test_a_digest_gathers_syncs_until_its_time(source, origin, mailbox):
    follow("fiscal", frequency="DAILY")
    for days in (15, 10):
        origin.serve("/lei", law(days))
        sync(source)
    assert mailbox.messages == []

    Delivery.objects.update(next_attempt_at=Now())
    deliver()
    [message] = mailbox.messages
    assert "Resumo: 2 mudanças" in message["Subject"]

    origin.serve("/lei", law(5))
    sync(source)
    assert Delivery.objects.get(status="PENDING").changes.count() == 1


def test_changes_wait_for_their_sync_and_racing_workers_route_them_once(source, hook, origin):
    origin.serve("/lei", law(15))
    run = engine.sync(source)
    run_pass()
    Run.objects.filter(pk=run.pk).update(status="RUNNING")
    route_closed_runs()
    assert not Delivery.objects.exists()
    run.save()

    def route(_):
        route_closed_runs()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(route, range(4)))
    assert Delivery.objects.count() == 1


def test_a_deactivated_user_is_told_nothing(source, origin, mailbox):
    fiscal, _ = create_user("fiscal", "viewer", email="fiscal@example.org")
    subscribe(owner=fiscal)
    fiscal.is_active = False
    fiscal.save()
    origin.serve("/lei", law(15))
    sync(source)
    assert mailbox.messages == []


def test_an_article_is_followed_when_it_loses_its_number(source, mailbox):
    for article in ("5", "6", "7", "ADCT 5"):
        follow(article.replace(" ", "-"), articles=[article])
    moved = {
        "path": "Art. 6º, I",
        "old_path": "Art. 5º, I",
        "article": "6",
        "kind": "RENUMBERED",
        "old": "I",
        "new": "I",
    }
    record_change(source, "Lei", "lei", provisions=[moved])
    assert told(mailbox) == ["5", "6"]


def test_whoever_was_told_of_a_removal_is_told_of_the_return(transactional_db, origin, mailbox):
    origin.serve("/leis/1", law())
    source = add_source(origin.serve("/leis/", index("/leis/1")))
    follow("fiscal", articles=["2"], incidents=False)
    follow("rh", keywords=["pedágio"], incidents=False)
    origin.serve("/leis/1", "", 404)
    while not Change.objects.filter(kind="REMOVED").exists():
        engine.sync(source)
    origin.serve("/leis/1", law())
    sync(source)
    assert told(mailbox) == ["fiscal", "fiscal"]


def test_a_doubted_page_is_news_once_a_curator_approves_it(source, hook, origin):
    origin.serve("/lei", page("<p>Sistema em manutenção. Voltamos em breve.</p>", "Em manutenção"))
    for _ in range(3):
        sync(source)
    assert hook.types() == ["incident.opened"]

    approve(Change.objects.get(status="PENDING"), hook.subscription.owner)
    deliver()
    [event] = hook.events("changes")
    assert [change["status"] for change in event["changes"]] == ["APPLIED"]


def test_a_change_that_breaks_filters_and_wording_is_still_told_and_blocks_no_other(source, origin, mailbox):
    follow("fiscal", keywords=["15 dias"])
    origin.serve("/lei", law(15))
    engine.sync(source)
    record_change(source, "Disforme", "odd", provisions=[{"path": None}])
    [message] = mailbox.messages
    assert "Disforme" in text_of(message)
    assert "15 dias" in text_of(message)


def test_a_persons_own_alerts_are_neither_logged_under_a_channel_nor_cancelled_with_it(source, origin, mailbox):
    channel = add_channel("EMAIL", "fiscal@example.org")
    subscribe(channel, frequency="DAILY")
    origin.serve("/lei", law(15))
    sync(source)
    fiscal, rh = (create_user(name, "viewer", email=f"{name}@example.org")[0] for name in ("fiscal", "rh"))
    subscribe(owner=fiscal, frequency="DAILY")
    origin.serve("/lei", law(10))
    sync(source)
    assert deliveries_of(rh).get().changes.count() == 1

    delete_channel(channel, None)
    Delivery.objects.update(next_attempt_at=Now())
    deliver()
    assert "10 dias" in text_of(mailbox.messages[0])
