from tests.support.research import articles
from tests.support.waiting import wait_until


def test_a_sync_and_a_backfill_both_become_searchable(stack, origin, tmp_path):
    origin.serve("/lei", articles("Os editais tratarão da jabuticaba."))
    context = stack.api.post("contexts/", name="Pesquisa de ponta a ponta").json()["id"]
    stack.api.post("connections/", url=origin.url("/lei"), context=context)

    def search(q, **more):
        return stack.api.get("search/", q=q, context=context, **more).json()["results"]

    [hit] = wait_until(lambda: search("edital jabuticabas"), 60, interval=0.2)
    older = tmp_path / "lei_2020-01-31.htm"
    older.write_text(articles("Os editais tratarão da pitanga."))
    stack.run("backfill", hit["document"], older)

    [old] = wait_until(lambda: search("pitanga", at="2020-06-01"), 60, interval=0.2)
    assert (old["path"], old["valid_to"]) == ("Art. 1º", hit["valid_from"])
    assert search("pitanga") == []
