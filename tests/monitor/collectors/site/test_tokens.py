"""Tokens in links hide no change and make no news, also before they are learnt and when little can be read."""

import secrets
from itertools import count

import pytest

from ingestion.models import Document
from monitor.sources.service import update_source
from tests.monitor.collectors.site.test_moves import act, listing, news, redirect, serve_site, serve_with_tokens
from tests.support.engine import add_source, reconcile, sync
from tests.support.origin import Origin, Response
from tests.support.pages import page

pytestmark = pytest.mark.usefixtures("transactional_db")

REVOKED = page("<p>Norma revogada.</p>", "Portaria nº 1")


def news_of_acts():
    return [(kind, title) for kind, title in news() if title != "Legislação"]


@pytest.fixture
def with_an_unlisted_act(origin):
    serve_site(origin, "", {1: 30, 2: 30})
    source = add_source(serve_with_tokens(origin, [1, 2]))
    sync(source)
    serve_with_tokens(origin, [2])
    return source


@pytest.mark.parametrize(
    ("body", "status", "result"),
    [
        ("", 403, "NO_CHANGES"),
        ("", 404, "NO_CHANGES"),
        (page("<p>Sistema em manutenção. Tente mais tarde.</p>", "Em manutenção"), 200, "NO_CHANGES"),
        ("", 500, "PARTIAL"),
    ],
    ids=["403", "404", "block page", "500"],
)
def test_link_that_seemed_expired_is_watched_again_when_it_answers(origin, with_an_unlisted_act, body, status, result):
    source = with_an_unlisted_act
    origin.serve("/p1.htm", body, status)
    assert [sync(source).status for _ in range(4)][1:] == [result] * 3
    assert not Document.objects.filter(changes__doubt__gt="").exists()
    origin.serve("/p1.htm", act(1, days=5))
    assert (sync(source).status, news_of_acts()) == ("COMPLETED", [("MODIFIED", "Portaria nº 1")])


def test_move_does_not_make_random_file_names_pass_for_tokens(origin):
    names = {number: f"{secrets.token_hex(4)}0a1b2c3d.htm" for number in (1, 2)}

    def serve(folder):
        for number, name in names.items():
            origin.serve(f"{folder}/{name}", act(number).replace("cf.htm", "/cf.htm"))
        return origin.serve(f"{folder}/", listing({name: f"Portaria nº {n}" for n, name in names.items()}))

    source = update_source(add_source(serve("/leis")), None, url=serve("/atos"))
    sync(source)
    origin.remove(f"/atos/{names.pop(1)}")
    serve("/atos")
    for _ in range(2):
        sync(source)
    assert news_of_acts() == [("REMOVED", "Portaria nº 1")]


def test_timestamp_does_not_expire(origin):
    labels, clock = {1: "Ver", 2: "Ver"}, count(1_700_000_000)
    serve_site(origin, "", {1: 30, 2: 30})

    def answer(_request):
        return Response(listing({f"/p{n}.htm?ts={next(clock)}": label for n, label in labels.items()}))

    source = add_source(origin.handle("/", answer))
    labels[2] = "Abrir"
    sync(source)
    del labels[2]
    origin.remove("/p2.htm")
    for _ in range(2):
        sync(source)
    assert news_of_acts() == [("REMOVED", "Portaria nº 2")]


@pytest.mark.parametrize("name", ["p", "via"])
def test_act_revoked_before_the_token_is_learnt_keeps_its_history(origin, name):
    def answer(_request):
        return Response(listing({f"/{name}{n}.htm?k={secrets.token_hex(12)}": "Baixar" for n in (1, 2)}))

    for number in (1, 2):
        redirect(origin, f"/via{number}.htm", f"/p{number}.htm")
    serve_site(origin, "", {1: 30, 2: 30})
    source = add_source(origin.handle("/", answer))
    origin.serve("/p1.htm", REVOKED)
    assert (sync(source).status, news()) == ("COMPLETED", [("MODIFIED", "Portaria nº 1")])


def test_links_of_a_page_that_waited_for_the_whole_run_are_followed_in_it(origin):
    def publish(body):
        notice = origin.serve(f"/{secrets.token_hex(12)}/aviso.htm", body)
        return origin.serve("/", listing({notice: "Baixar", origin.serve("/p3.htm", act(3)): "Baixar"}))

    source = add_source(publish(act(1).replace("cf.htm", "mailto:gabinete")), max_depth=2)
    annex = origin.serve("/p2.htm", act(2))
    publish(listing({annex: "Portaria nº 2"}))
    sync(source)
    assert ("NEW", "Portaria nº 2") in news()


def test_act_revoked_at_a_move_keeps_its_history_without_a_label(origin):
    links = {"p1.htm": "Baixar", "p2.htm": "Baixar"}
    serve_site(origin, "/leis", {1: 30, 2: 30})
    source = add_source(origin.serve("/leis/", listing(links)))
    with Origin("127.0.0.2") as other:
        serve_site(other, "/leis", {2: 30})
        other.serve("/leis/p1.htm", REVOKED)
        redirect(origin, "/leis/", other.serve("/leis/", listing(links)), 301)
        sync(source)
    assert news() == [("MODIFIED", "Portaria nº 1")]


def test_token_is_learnt_from_pages_whose_frames_carry_it_too(origin):
    def frame(request):
        text = f"/p{request.path[4]}.htm?k={secrets.token_hex(12)}"
        return Response(page(f'<p>Texto integral.</p><iframe src="{text}"></iframe>', f"Portaria nº {request.path[4]}"))

    def answer(_request):
        return Response(listing({f"/ver{n}?k={secrets.token_hex(12)}": f"Portaria nº {n}" for n in (1, 2)}))

    serve_site(origin, "", {1: 30, 2: 30})
    for number in (1, 2):
        origin.handle(f"/ver{number}", frame)
    source = update_source(add_source(origin.handle("/", answer)), None, max_pages=3)
    for _ in range(3):
        sync(source)
    assert (sync(update_source(source, None, max_pages=25)).status, news()) == ("NO_CHANGES", [])


def test_links_under_tokens_that_ran_out_unread_do_not_starve_the_listed_ones(origin):
    token = [secrets.token_hex(12)]
    for number in (1, 2):
        answer = act(number)
        origin.handle(f"/p{number}.htm", lambda r, body=answer: Response(body, 200 if token[0] in r.path else 403))

    def answer(_request):
        token[0] = secrets.token_hex(12)
        return Response(listing({f"/p{n}.htm?k={token[0]}": "Baixar" for n in (1, 2)}))

    source = add_source(origin.handle("/", answer), max_pages=3)
    reconcile(source)
    assert (sync(source).status, news()) == ("NO_CHANGES", [])


def test_link_swapped_for_an_unreadable_one_is_told_once_that_is_read(origin):
    def publish(body, status=200):
        path = f"/arquivos/{secrets.token_hex(8)}0a1b"
        origin.serve("/", listing({origin.serve(path, body, status): "Regulamento"}), headers={"ETag": f'"{path}"'})
        return path

    publish(act(1))
    source = add_source(origin.url())
    path = publish("", 403)
    assert (sync(source).status, news()) == ("PARTIAL", [])
    origin.serve(path, act(1, days=5))
    sync(source)
    assert news() == [("MODIFIED", "Legislação"), ("MODIFIED", "Portaria nº 1")]


def test_paged_list_with_tokens_and_short_acts_behind_redirects_survives_a_move(origin):
    clock = count(1_700_000_000)

    def answer(request):
        shown = (1, 2) if request.query.get("pagina") else (3, 4)
        pager = "" if 1 in shown else '<nav class="pagination"><a href="?pagina=2">2</a></nav>'
        return Response(listing({f"v{n}?ts={next(clock)}": f"Portaria nº {n}" for n in shown}, pager))

    def serve(folder):
        for n in range(1, 5):
            text = REVOKED if n == 1 else act(n).replace("cf.htm", "/cf.htm")
            redirect(origin, f"{folder}/v{n}", origin.serve(f"{folder}/texto{n}.htm", text))
        return origin.handle(f"{folder}/", answer)

    def moved(request):
        return Response("", 301, headers={"Location": request.path.replace("/leis/", "/atos/")})

    source = add_source(serve("/leis"))
    serve("/atos")
    for name in ("", "v1", "v2", "v3", "v4"):
        origin.handle(f"/leis/{name}", moved)
    assert ([sync(source).status for _ in range(2)], news()) == (["NO_CHANGES"] * 2, [])
    assert Document.objects.count() == 6


def test_list_with_tokens_does_not_change_over_two_moves(origin):
    def serve(host, folder):
        def answer(_request):
            return Response(listing({f"p{n}.htm?k={secrets.token_hex(12)}": f"Portaria nº {n}" for n in (1, 2)}))

        for number in (1, 2):
            host.serve(f"{folder}/p{number}.htm", act(number).replace("cf.htm", "mailto:gabinete"))
        return host.handle(f"{folder}/", answer)

    source = add_source(serve(origin, "/leis"))
    with Origin("127.0.0.2") as other:
        for host in (origin, other):
            source = update_source(source, None, url=serve(host, "/atos"))
            assert sync(source).status == "NO_CHANGES"
