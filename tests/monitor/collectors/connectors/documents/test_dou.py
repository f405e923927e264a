from datetime import date

import pytest
from django.core.exceptions import ValidationError

from ingestion.models import Document, Version
from ingestion.versions.snapshots import reading_of
from monitor.collectors.connectors import CONNECTORS, documents
from monitor.collectors.connectors.dou import _index, _selected
from monitor.models import Connection
from monitor.sources.service import update_source
from tests.monitor.collectors.connectors.contract import cursor_of, days_ago
from tests.monitor.collectors.connectors.mocks.dou import portal
from tests.monitor.collectors.connectors.mocks.publisher import BLOCK_PAGE, NOT_FOUND, today
from tests.support.engine import reconcile, sync
from tests.support.origin import Response


def add(dou, days=0, **options):
    return dou.add_source(start_date=days_ago(days).isoformat(), **options)


def keys():
    return set(Document.objects.values_list("key", flat=True))


def rewind(source, days):
    """As if the last sync had been this long ago."""
    source.refresh_from_db()
    cursor = source.cursor | dict.fromkeys(("began", "through"), days_ago(days).isoformat())
    Connection.objects.update(cursor=cursor, options=source.options | {"start_date": days_ago(days).isoformat()})


def test_extra_editions_are_collected_and_one_that_comes_later_in_the_day_is_news(dou, news):
    dou.publish("lei-n-1.234/2020-*-99", section="DO1A")
    dou.publish("nomeacao", section="DO2E")
    source = add(dou)
    assert (keys(), news()) == ({"lei-n-1.234/2020-*-99"}, [])
    dou.publish("medida", section="DO1E")
    sync(source)
    assert [change.document.title for change in news()] == ["PORTARIA MEDIDA"]
    assert news()[0].snapshot.metadata["pubName"] == "DO1E"


def test_missed_days_are_caught_up_as_news_and_a_bad_day_holds_the_cursor_alone(dou, news):
    source = add(dou)
    rewind(source, 15)
    for days in (14, 12, 1):
        dou.publish(f"dia-{days}", day=days_ago(days))
    dou.day_faults[days_ago(14)] = dou.index(days_ago(13))
    run = sync(source)
    assert (run.status, "outro dia" in run.error, keys()) == ("PARTIAL", True, {"dia-12", "dia-1"})
    assert cursor_of(source)["through"] == days_ago(15).isoformat()
    dou.day_faults.clear()
    assert (sync(source).status, len(news()), cursor_of(source)["through"]) == ("COMPLETED", 3, today().isoformat())


def test_a_first_load_held_by_a_bad_day_does_not_silence_later_days(dou, news):
    dou.day_faults[days_ago(2)] = BLOCK_PAGE
    source = add(dou, 2)
    source.refresh_from_db()
    Connection.objects.update(cursor=source.cursor | {"began": days_ago(1).isoformat()})
    source.targets.filter(hint__day=today().isoformat()).update(links=None)
    dou.publish("old", day=days_ago(2))
    dou.publish("new")
    dou.day_faults.clear()
    assert (sync(source).documents_new, [change.document.key for change in news()]) == (2, ["new"])


def test_a_day_that_listed_acts_and_comes_back_empty_is_a_failure(dou):
    dou.publish("a")
    source = add(dou)
    dou.withdraw("a")
    assert (sync(source).status, Document.objects.get().listed) == ("FAILED", True)


def test_filters_choose_by_whole_words_and_widening_them_raises_no_alarm(dou, news):
    dou.publish("a", kind="Ato Declaratório")
    dou.publish("b", kind="Extrato")
    dou.publish("c", kind="Ato", body="Ministério da Saúde")
    source = add(dou, bodies="agencia nacional de ENERGIA eletrica", kinds=["ato"])
    assert keys() == {"a"}
    source = update_source(source, None, options={"start_date": today().isoformat()})
    assert (sync(source).documents_new, news()) == (2, [])


def test_a_short_act_is_kept_without_the_portal_and_a_portal_without_the_act_is_refused(dou):
    dou.publish("curto", text="<p>DESPACHO</p><p>Acesso negado.</p>")
    dou.publish("curtissimo", text="<p>Indeferido.</p>")
    dou.publish("redesenhado")
    dou.pages["redesenhado"] = portal("<main><h1>Portaria Redesenhado</h1><p>Fica revogada a licença.</p></main>")
    dou.publish("sumido")
    dou.pages["sumido"] = portal("<main><p>O conteúdo procurado mudou de lugar.</p></main>")
    source = add(dou)
    texts = {item.document.key: reading_of(item.snapshot, source.rules).text for item in Version.objects.all()}
    assert texts.keys() == {"curto", "curtissimo", "redesenhado"}
    assert texts["curto"] == "DESPACHO\nAcesso negado."
    assert source.runs.get().pages_failed == 1


def test_an_act_republished_as_one_line_is_a_change_and_no_block_page(dou, news):
    dou.publish("a")
    source = add(dou)
    dou.publish("a", text="<p>Acesso negado.</p>")
    dou.rows["a"]["content"] = "Acesso negado."
    assert (sync(source).status, [change.kind for change in news()]) == ("COMPLETED", ["MODIFIED"])


def test_an_act_that_never_comes_ends_as_a_broken_link_and_is_still_retried(dou, monkeypatch, news):
    monkeypatch.setattr(documents, "MOST_MISSES", 2)
    dou.publish("a")
    dou.publish("b")
    dou.file_faults["b"] = NOT_FOUND
    source = add(dou)
    runs = [sync(source), sync(source)]
    assert [(run.status, run.note) for run in runs] == [
        (status, "1 link morto.") for status in ("PARTIAL", "NO_CHANGES")
    ]
    dou.withdraw("b")
    dou.file_faults.clear()
    assert sync(source).documents_new == len(news()) == 1


def test_reconciliation_repairs_days_that_syncs_no_longer_read(dou, news):
    for name in "ab":
        dou.publish(name, day=days_ago(12))
    source = add(dou, 12)
    dou.publish("a", days=60, day=days_ago(12))
    dou.withdraw("b")
    dou.publish("c", day=days_ago(12), section="DO1E")
    assert sync(source).status == "NO_CHANGES"
    run = reconcile(source)
    assert (run.missing, run.extra, run.different) == (1, 1, 1)
    sync(source)
    assert sorted(change.kind for change in news()) == ["MODIFIED", "NEW"]
    assert Document.objects.get(listed=False).key == "b"


def test_robots_txt_is_obeyed_until_a_curator_says_otherwise(dou):
    dou.publish("a")
    dou.robots = Response("User-agent: *\nDisallow: /\n", 200, "text/plain")
    source = add(dou)
    assert ("robots.txt" in source.runs.get().error, dou.indexes) == (True, [])
    assert sync(update_source(source, None, ignore_robots=True)).documents_new == 1


def test_the_address_of_an_index_may_be_pasted_whole(dou):
    dou.publish("a", section="DO3")
    dou.add_source(f"{dou.url}leiturajornal?data=01-01-2020&secao=do3", start_date=today().isoformat())
    assert keys() == {"a"}


@pytest.mark.parametrize("options", [{"sections": []}, {"sections": "do4"}, {"kinds": [{}]}, {"bodies": "--"}])
def test_options_that_would_select_nothing_are_refused(options):
    with pytest.raises(ValidationError):
        CONNECTORS["dou"].validate(Connection(url="http://127.0.0.1/", options=options))


def test_the_recorded_indexes_are_read_whole(shared):
    source = Connection(url="http://127.0.0.1/", options={"kinds": ["lei"]})
    (page,) = (shared / "corpus/dou").glob("leiturajornal-do1-2025-09-08*")
    index = _index(source, page.read_bytes(), date(2025, 9, 8), "do1")
    assert (len(index.acts), index.extra_editions, index.errors) == (347, ["do1e"], [])
    assert all(act.url == f"http://127.0.0.1/web/dou/-/{act.key}" for act in index.acts)
    assert len(_selected(source, index.acts)) == 2
    sunday = (shared / "sources/dou/leiturajornal-params-empty.json").read_bytes()
    index = _index(source, b'<script id="params">%b</script>' % sunday, date(2026, 10, 4), "do1")
    assert (index.acts, index.extra_editions) == ([], [])
