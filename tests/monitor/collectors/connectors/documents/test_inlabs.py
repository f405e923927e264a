import random
from contextlib import suppress
from dataclasses import replace
from datetime import date

import pytest

from ingestion.models import Document, Version
from ingestion.reading import read
from ingestion.versions.snapshots import read_again
from monitor.collectors.connectors.inlabs.archives import edition_in
from monitor.collectors.connectors.inlabs.file_browser import shows_there_is_none
from monitor.collectors.protocol import CollectorError
from monitor.engine.runs.starting import start
from monitor.models import Run
from monitor.models.norms import DocumentNorm
from monitor.sources.admin import registering
from monitor.sources.service import update_source
from tests.monitor.collectors.connectors.contract import days_ago
from tests.monitor.collectors.connectors.mocks.dou import DouMock
from tests.monitor.collectors.connectors.mocks.inlabs import (
    ACCOUNT,
    FILE_BROWSER,
    LOGIN_PAGE,
    MAINTENANCE,
    InlabsMock,
    act_xml,
)
from tests.monitor.collectors.connectors.mocks.publisher import BLOCK_PAGE, NOT_FOUND, today
from tests.support.engine import reconcile, sync, work
from tests.support.norm_pass import run_pass
from tests.support.origin import Origin, Response
from tests.support.screens import Visitor, at


def add(mock, days=0, **options):
    return mock.add_source(start_date=days_ago(days).isoformat(), **options)


def titles(changes):
    return sorted((change.kind, change.document.title) for change in changes)


def test_days_without_an_edition_are_clean_and_late_extra_and_republished_editions_are_news(inlabs, news):
    inlabs.publish("a", day=days_ago(2))
    [withdrawn] = inlabs.publish("b", day=days_ago(2))
    inlabs.publish("elsewhere", section="DO3", day=days_ago(2))
    source = add(inlabs, days=3)
    assert (source.runs.get().status, Document.objects.count(), inlabs.logins) == ("COMPLETED", 2, 1)
    inlabs.publish("late")
    inlabs.publish("extra", day=days_ago(2), section="DO1E")
    inlabs.publish("a", days=45, day=days_ago(2))
    inlabs.publish("added", day=days_ago(2))
    del inlabs.editions[days_ago(2), "DO1"][withdrawn]
    assert (reconcile(source).status, news()) == ("DRIFTED", [])
    assert sync(source).status == "COMPLETED"
    new = [("NEW", f"PORTARIA {name}") for name in ("ADDED", "EXTRA", "LATE")]
    assert titles(news()) == [("MODIFIED", "PORTARIA A"), *new]
    assert Document.objects.get(listed=False).title == "PORTARIA B"
    assert (sync(source).status, reconcile(source).status) == ("NO_CHANGES", "MATCHED")


def test_a_schedule_downloads_the_older_days_again_only_once_a_day(inlabs):
    source = add(inlabs, days=3)
    start([Run(connection=source, trigger=Run.Trigger.SCHEDULED)])
    work()
    assert [inlabs.downloads[days_ago(days), "DO1"] for days in range(4)] == [2, 2, 1, 1]


def test_an_act_in_parts_is_one_document_which_its_original_gives_again(inlabs):
    inlabs.publish("long", text=[f"<p>Art. {number}. Parte {number}.</p>" for number in range(10, 22)])
    source = add(inlabs)
    snapshot = Version.objects.get().snapshot
    reading = read_again(snapshot, source.rules)
    assert reading.text.splitlines() == ["PORTARIA LONG", *(f"Art. {n}. Parte {n}." for n in range(10, 22))]
    assert (reading.fingerprint, snapshot.metadata["numberPage"]) == (snapshot.fingerprint, "20")


def test_what_comes_in_place_of_an_archive_fails_and_loses_nothing(inlabs, news):
    inlabs.publish("a")
    source = add(inlabs)
    inlabs.publish("b")
    cut = Response(inlabs.archive(today(), "DO1")[:-30])
    for fault, problem in (
        (LOGIN_PAGE, "CREDENTIAL"),
        (MAINTENANCE, "IMPOSTOR"),
        (cut, "STRUCTURE"),
        (NOT_FOUND, "STRUCTURE"),
    ):
        inlabs.edition_faults[today(), "DO1"] = fault
        run = sync(source)
        assert (run.status, run.problem, Document.objects.count()) == ("FAILED", problem, 1)
    inlabs.edition_faults.clear()
    sync(source)
    assert titles(news()) == [("NEW", "PORTARIA B")]


SIGNED_IN = f'<p>Olá {ACCOUNT["email"]}</p><a href="logout.php">Sair</a>'
COLUMNS = "<table><tr><th>Nome</th><th>Tamanho</th><th>Modificado</th></tr>"


def file_link(name):
    return f'<a href="?p=2026-03-07&amp;dl=2026-03-07-{name}.zip">{name}</a>'


@pytest.mark.parametrize(
    ("page", "is_no_edition"),
    [
        (FILE_BROWSER.body, True),
        (f"{SIGNED_IN}{COLUMNS}<tr><td>2026-03-06</td><td>143 MB</td></tr></table>", True),
        (f"<a href='index.php?p=2026-03-07'>2026-03-07</a>{file_link('DO1E')}{file_link('DO2')}", True),
        (f"{SIGNED_IN}{file_link('DO1')}{file_link('DO2')}", False),
        (f'{FILE_BROWSER.body}<a href="?p=2026-03-07">2026-03-07</a>', False),  # it says nothing of the day's files
        (f"{SIGNED_IN}{COLUMNS}</table>", False),
        (f"{SIGNED_IN}<h1>Voltamos já</h1><p>Desde <b>2026-03-06</b></p>", False),
        ("<h1>INLABS</h1><p>Nossos servidores estão de mudança.</p>", False),
        ("<p>Recusado: /index.php?p=2026-03-07&dl=2026-03-07-DO1.zip</p>", False),
        (f"<p>Um instante.</p>{file_link('DO1')}", False),
        (MAINTENANCE.body, False),
        (BLOCK_PAGE.body, False),
        ("", False),
    ],
)
def test_only_a_listing_without_the_archive_means_that_there_is_no_edition(page, is_no_edition):
    assert shows_there_is_none(page.encode(), date(2026, 3, 7), "DO1") == is_no_edition


def test_an_outage_in_any_words_on_a_weekend_is_a_failure_and_its_extra_edition_comes_later(inlabs, news):
    source = add(inlabs, days=7)
    saturday = next(day for day in map(days_ago, range(7)) if day.weekday() == 5)
    inlabs.publish("extra", day=saturday, section="DO1E")
    inlabs.edition_faults[saturday, "DO1E"] = Response(f"{SIGNED_IN}<h1>Voltamos já</h1>")
    run = sync(source)
    assert (run.status, run.problem) == ("PARTIAL", "IMPOSTOR")
    inlabs.edition_faults.clear()
    assert (sync(source).status, titles(news())) == ("COMPLETED", [("NEW", "PORTARIA EXTRA")])


def test_a_host_that_answers_404_to_everything_is_no_day_without_an_edition(inlabs, origin):
    source = add(inlabs)
    origin.handle("*", lambda _request: NOT_FOUND)
    assert sync(source).status == "FAILED"


def test_the_preset_asks_for_the_account(inlabs, monkeypatch):
    [preset] = [each for each in registering.PRESETS if each.slug == "inlabs"]
    values = preset.values | {"url": inlabs.url, "options": {"start_date": today().isoformat()}}
    monkeypatch.setattr(registering, "PRESETS", [replace(preset, values=values)])
    inlabs.publish("a")
    curator, address = Visitor("carla", "curator"), at("monitor_connection_preset", "inlabs")
    assert curator.submit(address, context="Diários").texts("[data-field=password] .dt-error")
    curator.submit(address, context="Diários", username=ACCOUNT["email"], password=ACCOUNT["password"])
    work()
    assert Document.objects.get().title == "PORTARIA A"


def test_a_short_session_is_renewed_and_a_wrong_or_absent_password_is_said(inlabs):
    inlabs.lasts = 4
    source = add(inlabs, days=3)
    assert (source.runs.get().error, inlabs.logins >= 2) == ("", True)
    inlabs.password, inlabs.logins = "outra", 0
    assert (sync(source).problem, inlabs.logins) == ("CREDENTIAL", 1)
    assert "exige login" in sync(update_source(source, None, credential_headers={})).error


def test_a_wider_filter_brings_the_old_acts_in_silence(inlabs, news):
    inlabs.publish("a", kind="Resolução")
    inlabs.publish("b")
    source = add(inlabs, kinds=["resolucao"])
    assert Document.objects.get().title == "RESOLUÇÃO A"
    sync(update_source(source, None, options=source.options | {"kinds": []}))
    assert (Document.objects.count(), news()) == (2, [])


def test_an_act_keeps_its_norm_and_its_document_by_either_route(inlabs, news):
    title = "RESOLUÇÃO NORMATIVA ANEEL Nº 1.100, DE 2 DE JANEIRO DE 2026"
    acts = {
        "res": (title, "Art. 1º O prazo é de 30 dias."),
        "x": ("DESPACHO", "Defiro."),
        "y": ("DESPACHO", "Arquivo."),
    }
    with Origin() as other:
        site = DouMock(other)
        for name, (heading, words) in acts.items():
            text = f"<p>{heading}</p><p>{words}</p>"
            inlabs.publish(name, title=heading, text=text)
            site.publish(name, text=text)
            site.rows[name] |= {"title": heading, "content": words}
        source, twin = add(site), add(inlabs)
        run_pass()
        urns = list(DocumentNorm.objects.filter(document__title=title).values_list("norm__urn", flat=True))
        assert (len(urns), len(set(urns)), "1100" in urns[0]) == (2, 1, True)
        before = sorted(source.documents.values_list("pk", "versions"))
        update_source(twin, None, options=twin.options | {"sections": ["do2"]})  # out of the way
        for mock in (inlabs, site):
            source = update_source(
                source, None, connector=mock.connector, url=mock.url, credential_headers=mock.credentials
            )
            assert sync(source).status == "NO_CHANGES"
            assert (sorted(source.documents.values_list("pk", "versions")), news()) == (before, [])


def test_whatever_is_wrong_with_an_archive_every_act_is_whole_or_reported(origin):
    chance, mock, day = random.Random(19), InlabsMock(origin), date(2026, 3, 2)
    for _case in range(150):
        mock.editions.clear()
        sizes = {name: chance.randint(1, 4) for name in "abc"}
        files = {name: mock.publish(name, day=day, text=[f"<p>{name}</p>"] * size) for name, size in sizes.items()}
        members, hit = mock.editions[day, "DO1"], chance.choice(files["a"])
        if hit != files["a"][-1] and chance.random() < 0.3:  # nothing shows that a last part is missing
            del members[hit]
        else:
            members[hit] = members[hit][: chance.randrange(len(members[hit]))]
        data = bytearray(mock.archive(day, "DO1"))
        edition = edition_in(bytes(data), day, "DO1")
        assert edition.errors
        found = {act.title[-1].lower(): act.original.count(b"<article") for act in edition.acts}
        assert found == {name: sizes[name] for name in "bc"}
        data[chance.randrange(len(data))] ^= 0xFF
        with suppress(CollectorError):  # and no other
            edition_in(bytes(data), day, "DO1")


@pytest.mark.parametrize(
    "text", ["<p>Defiro\x0b o pedido.</p>", "</div></body>Defiro o pedido.", "<table><td>Defiro o pedido."]
)
def test_the_xml_of_an_act_is_read_as_its_text(text):
    assert read(act_xml(text, "DESPACHO", pubName="DO1").encode()).text == "DESPACHO\nDefiro o pedido."


def test_an_act_published_again_under_another_file_name_is_the_same_act(inlabs, news):
    [name] = inlabs.publish("a")
    source = add(inlabs)
    inlabs.publish("a", days=45)
    files = inlabs.editions[today(), "DO1"]
    files[name.replace(".xml", "7.xml")] = files.pop(name)
    sync(source)
    assert titles(news()) == [("MODIFIED", "PORTARIA A")]
