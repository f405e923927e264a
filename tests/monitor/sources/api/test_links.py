from tests.support.api import API
from tests.support.engine import add_source, sync
from tests.support.pages import index, law, page


def test_a_failing_link_is_listed_with_what_it_served_and_can_be_waived(transactional_db, origin, curator, viewer):
    origin.serve("/a", law())
    origin.serve("/b", page("<p>Sistema em manutenção.</p>", "Aviso"))
    source = add_source(origin.serve("/", index("/a", "/b")))
    base = f"{API}connections/{source.pk}/"
    [link] = viewer.get(f"{base}links/?state=FAILING").json()["results"]
    assert (link["url"], link["problem"], link["listed_on"]) == (origin.url("/b"), "IMPOSTOR", source.url)
    assert "manutenção" in viewer.get(f"{base}block-pages/").json()["results"][0]["excerpt"]
    assert "manutenção" in viewer.get(f"{base}block-pages/{link['block_page']}/original/").content.decode()

    waiver = f"{base}links/{link['id']}/waiver/"
    assert viewer.put(waiver, {"reason": "Fora do ar"}, format="json").status_code == 403
    assert curator.put(waiver, {"reason": "Fora do ar"}, format="json").json()["created_by"] == "curator"
    assert sync(source).status == "NO_CHANGES"
    assert viewer.get(f"{base}coverage/").json()["links"]["LEFT_OUT"] == 1
    assert curator.delete(waiver).status_code == 204
    root = source.targets.get(url=source.url).pk
    assert curator.put(f"{base}links/{root}/waiver/", {"reason": "Tudo"}, format="json").status_code == 400
