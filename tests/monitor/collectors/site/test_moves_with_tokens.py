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
