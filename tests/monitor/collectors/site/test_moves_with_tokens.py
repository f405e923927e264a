"""A move, a token, a revision and the page limit make no false news when they come together."""

import secrets
from itertools import count

import pytest

from ingestion.models import Document
from monitor.engine.ingest import worker
from monitor.sources.service import update_source
from tests.monitor.collectors.site.test_moves import act, listing, news
from tests.support.engine import add_source, sync
from tests.support.origin import Response
from tests.support.pages import page

pytestmark = pytest.mark.usefixtures("transactional_db")

_clock = count(1_700_000_000)


def timestamp():
    return f"ts={next(_clock)}"


def unnamed_token():
    return f"k=0a1b{secrets.token_hex(10)}"


def text(number, days=30):
    return act(number, days).replace("cf.htm", "/cf.htm")


def serve_framed(origin, folder, numbers, token):
    def frame(number):
        body = f'<p>Texto integral.</p><iframe src="p{number}.htm?{token()}"></iframe>'
        return Response(page(body, f"Portaria nº {number}"))

    for number in numbers:
        origin.serve(f"{folder}/p{number}.htm", text(number))
        origin.handle(f"{folder}/ver{number}.htm", lambda _request, number=number: frame(number))
    return origin.handle(
        f"{folder}/", lambda _request: Response(listing({f"ver{n}.htm?{token()}": f"Portaria nº {n}" for n in numbers}))
    )


@pytest.mark.parametrize("token", [timestamp, unnamed_token])
def test_frames_left_unread_at_a_move_are_no_change_of_their_pages(origin, token, monkeypatch):
    monkeypatch.setattr(worker, "BATCH_SIZE", 1)  # so that each page is stored before the next is compared
    source = add_source(serve_framed(origin, "/leis", (1, 2), token))
    source = update_source(source, None, url=serve_framed(origin, "/atos", (1, 2), token), max_pages=3)
    assert (sync(source).status, news()) == ("PARTIAL", [])
    assert (sync(update_source(source, None, max_pages=25)).status, news()) == ("NO_CHANGES", [])


def test_framed_act_revoked_at_a_move_keeps_its_history(origin):
    source = add_source(serve_framed(origin, "/leis", (1, 2), timestamp))
    source = update_source(source, None, url=serve_framed(origin, "/atos", (1, 2), timestamp))
    origin.serve("/atos/p1.htm", page("<p>Norma revogada.</p>", "Portaria nº 1"))
    assert (sync(source).status, news()) == ("COMPLETED", [("MODIFIED", "Portaria nº 1")])


def serve_under_path_tokens(origin, listed, revoked=()):
    """Each page and each frame is linked under a new folder every time, and answers under any."""

    def link(name):
        return f"/t/0a1b{secrets.token_hex(10)}/{name}"

    def answer(request):
        name = request.path.rpartition("/")[2]
        if not name:
            return Response(listing({link(f"ver{n}.htm"): f"Portaria nº {n}" for n in listed}))
        if name == "robots.txt":
            return Response("", 404)
        number = int(name[-5])
        if name.startswith("ver"):
            frame = f'<p>Texto integral.</p><iframe src="{link(f"p{number}.htm")}"></iframe>'
            return Response(page(frame, f"Portaria nº {number}"))
        return Response(page("<p>Norma revogada.</p>", f"Portaria nº {number}") if number in revoked else text(number))

    origin.handle("*", answer)
    return origin.url("/leis/")


@pytest.mark.parametrize("listed", [(1, 2), (3,)])
def test_framed_act_revoked_as_its_token_first_changes_keeps_its_history(origin, listed):
    source = add_source(serve_under_path_tokens(origin, (1, 2)))
    serve_under_path_tokens(origin, listed, revoked=(1,))
    for _ in range(2):
        sync(source)
    assert [each for each in news() if each[1][-1] in "12"] == [("MODIFIED", "Portaria nº 1")]


def test_framed_act_amended_at_a_move_is_no_change_of_its_page(origin):
    source = add_source(serve_framed(origin, "/leis", (1,), unnamed_token))
    sync(source)
    source = update_source(source, None, url=serve_framed(origin, "/atos", (1,), unnamed_token))
    origin.serve("/atos/p1.htm", text(1, days=5))
    for _ in range(2):
        sync(source)
    assert news() == [("MODIFIED", "Portaria nº 1")]


def test_new_page_that_waits_for_approval_is_not_announced_at_each_token(origin):
    root = serve_framed(origin, "/leis", (1,), unnamed_token)
    source = add_source(root, monitoring={"change_policy": "APENAS_NOTIFICAR"})
    serve_framed(origin, "/leis", (1, 2), unnamed_token)
    sync(source)
    told = news()
    assert [kind for kind, _title in told] == ["MODIFIED", "NEW", "NEW"]
    assert (sync(source).status, news()) == ("NO_CHANGES", told)


def serve_revision(origin, folder, revision, status=200):
    lines = [f"Art. {n}º O prazo do pedido de número {n} é de {revision if n == 4 else 30} dias." for n in range(1, 5)]
    return origin.serve(f"{folder}/manual_Rev.{revision}.txt", "\n".join(lines), status, content_type="text/plain")


def kinds():
    return [kind for kind, _title in news()]


def test_revision_that_was_unreadable_until_a_move_continues_its_document(origin):
    def publish(folder, revision, status=200):
        return origin.serve(f"{folder}/", listing({serve_revision(origin, folder, revision, status): "Baixar"}))

    source = add_source(publish("/leis", 1), strategy="DOWNLOAD_FILES")
    publish("/leis", 2, 403)
    sync(source)
    for revision in (1, 2):
        origin.remove(f"/leis/manual_Rev.{revision}.txt")
    source = update_source(source, None, url=publish("/atos", 2))
    for _ in range(2):
        sync(source)
    assert (kinds(), Document.objects.count()) == (["MODIFIED"], 1)


@pytest.mark.parametrize("folder", ["/leis", "/atos"])
@pytest.mark.parametrize(("last_status", "told"), [(200, ["MODIFIED"]), (404, ["REMOVED"])])
def test_deleted_file_is_not_removed_while_its_next_revision_cannot_be_read(origin, folder, last_status, told):
    def publish(folder, revision, status=200):
        other = origin.serve(f"{folder}/outro.txt", "Art. 1º Fica criado o cadastro.", content_type="text/plain")
        links = {serve_revision(origin, folder, revision, status): "Baixar", other: "Outro"}
        return origin.serve(f"{folder}/", listing(links))

    source = add_source(publish("/leis", 1), strategy="DOWNLOAD_FILES")
    origin.remove("/leis/manual_Rev.1.txt")
    source = update_source(source, None, url=publish(folder, 2, 403))
    assert [sync(source).status for _ in range(3)] == ["PARTIAL"] * 3
    assert kinds() == []
    publish(folder, 2, last_status)
    for _ in range(3):
        sync(source)
    assert kinds() == told


@pytest.mark.parametrize("max_pages", [2, 25])
def test_older_revision_under_a_new_timestamp_is_not_announced_with_the_newer(origin, max_pages):
    def publish(*revisions):
        links = {f"{serve_revision(origin, '', revision)}?{timestamp()}": "Baixar" for revision in revisions}
        return origin.serve("/", listing(links))

    source = add_source(publish(1), strategy="DOWNLOAD_FILES", max_pages=max_pages)
    publish(2, 1)
    for _ in range(3):
        sync(source)
    assert (kinds(), Document.objects.count()) == (["MODIFIED"], 1)


def test_later_page_of_a_list_keeps_its_history_at_a_move(origin):
    def serve(folder):
        def answer(request):
            number = int(request.query.get("pagina", 1))
            pager = '<nav class="pagination"><a href="?pagina=2">2</a></nav>' if number == 1 else ""
            return Response(listing({f"p{number}.htm?{timestamp()}": f"Portaria nº {number}"}, pager))

        for number in (1, 2):
            origin.serve(f"{folder}/p{number}.htm", text(number))
        return origin.handle(f"{folder}/", answer)

    source = update_source(add_source(serve("/leis")), None, url=serve("/atos"), max_pages=3)
    assert (sync(source).status, news()) == ("PARTIAL", [])
