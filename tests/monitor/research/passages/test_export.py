import hashlib
import json
from io import StringIO

import pytest
from django.core.management import call_command

from ingestion.models import Document
from monitor.models import Monitoring
from monitor.research.passages import export
from monitor.sources.service import context_named, set_archived
from tests.support.api import API, api_as, march, registered, show
from tests.support.norm_pass import LAW_URN, analysed, law
from tests.support.pages import paragraphs
from tests.support.passage_feed import exported
from tests.support.research import articles, catch_up

pytestmark = pytest.mark.django_db


def texts(context, **asked):
    return [line["text"] for line in exported(api_as("viewer"), context, **asked).values() if line["article"]]


def test_it_narrows_to_a_source_a_document_or_a_date_in_the_zone_of_each_source():
    near, far = registered(), registered("/longe")
    Monitoring.objects.filter(pk=far.pk).update(timezone="Asia/Tokyo")
    for source, word in ((near, "Perto"), (far, "Longe")):
        show(source, articles(f"{word} antes"), march(1))
        document = show(source, articles(f"{word} depois"), march(5, hour=20)).document_id
    context = near.context
    assert texts(context, at="05/03/2026") == ["Art. 1º Perto depois", "Art. 1º Longe antes"]
    assert texts(context, connection=near.pk, in_force=True) == ["Art. 1º Perto depois"]
    assert texts(context, document=document) == ["Art. 1º Longe antes", "Art. 1º Longe depois"]
    printed = StringIO()
    call_command("passages", context.name, "--at", "2026-03-02", "--document", document, stdout=printed)
    assert [json.loads(line)["text"] for line in printed.getvalue().splitlines()] == ["Norma", "Art. 1º Longe antes"]

    address = f"{API}contexts/{context_named('Outro').pk}/passages/"
    for name, value in {"connection": near.pk, "document": document, "at": "ontem", "archived": "talvez"}.items():
        assert list(api_as("viewer").get(address, {name: value}).json()) == [name]


def test_an_archived_source_is_left_out_unless_asked_for():
    show(source := registered(), articles("Texto"), march(1))
    set_archived(source, None, archived=True)
    assert (texts(source.context), texts(source.context, archived=True)) == ([], ["Art. 1º Texto"])


def test_a_passage_carries_its_norm():
    analysed(source := registered(), "lei", law())
    lines = exported(api_as("viewer"), source.context).values()
    assert {(line["norm"], line["norm_name"]) for line in lines} == {(LAW_URN, "Lei nº 7.001, de 2010")}


def test_a_new_lead_in_keeps_the_id_and_a_dated_export_has_the_old_one():
    source, api = registered(), api_as("viewer")
    for day, verb in ((1, "informa"), (5, "registra")):
        items = ["1. OBJETO", "1.1. Vale aqui.", f"1.2. O agente {verb}:", "(a) o tipo da intervenção;", "1.3. Fim."]
        show(source, paragraphs(*items), march(day))
    [then], [now] = (
        [line for line in exported(api, source.context, **asked).values() if line["path"] == "1.2, a"]
        for asked in ({"at": "2026-03-02"}, {})
    )
    assert (then["id"], then["lead_in"]) == (now["id"], "1. OBJETO\n1.2. O agente informa:")
    assert now["lead_in"] == "1. OBJETO\n1.2. O agente registra:"


def test_search_gives_the_id_of_the_export_at_any_date():
    source, api = registered(), api_as("viewer")
    for day, word in ((1, "jabuticaba"), (3, "pitanga"), (5, "jabuticaba")):
        show(source, articles(word), march(day))
        catch_up()
    found = []
    for word, at in (("jabuticaba", "2026-03-02"), ("pitanga", "2026-03-04"), ("jabuticaba", "")):
        [hit] = api.get(f"{API}search/", {"q": word, "at": at}).json()["results"]
        then = exported(api, source.context, **({"at": at} if at else {"in_force": True}))
        assert then[hit["id"]]["text"] == f"Art. 1º {word}"
        found.append(hit["id"])
    assert len(set(found) & set(exported(api, source.context))) == 3


@pytest.mark.parametrize("failing", ["b", "c"])
def test_an_export_that_fails_half_way_is_not_json_lines(monkeypatch, failing):
    source, lines_of, printed = registered(), export.lines_of, StringIO()
    for key in "abc":
        show(source, articles(key), march(1), key=key)
    monkeypatch.setattr(export, "lines_of", lambda d, *a, **k: 1 / 0 if d.key == failing else lines_of(d, *a, **k))
    with pytest.raises(ZeroDivisionError):
        call_command("passages", source.context.name, stdout=printed)
    with pytest.raises(json.JSONDecodeError):
        json.loads(printed.getvalue().splitlines()[-1])

    Document.objects.filter(key=failing).update(key="depois")
    Document.objects.filter(key="a").update(key=failing)
    with pytest.raises(ZeroDivisionError):  # before the status line, so the client gets a 500
        api_as("viewer").get(f"{API}contexts/{source.context_id}/passages/")


def test_an_id_of_release_0_2_is_the_new_one_with_a_date_after_it():
    document = show(source := registered(), articles("Texto"), march(1)).document_id
    digest = hashlib.sha256("\0Art. 1º\0Art. 1º Texto".encode()).hexdigest()[:16]
    former = f"{document}-{digest}-20260301T120000000000"
    assert exported(api_as("viewer"), source.context)[former.rpartition("-")[0]]["text"] == "Art. 1º Texto"
