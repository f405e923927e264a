"""A document keeps its history wherever it goes, and nothing else takes its place."""

import secrets
from itertools import count

import pytest

from ingestion.models import Change, Document, Version
from monitor.sources.service import update_source
from tests.support.engine import add_source, outcomes, reconcile, sync
from tests.support.origin import Origin, Response
from tests.support.pages import index, page

pytestmark = pytest.mark.usefixtures("transactional_db")

SUBJECTS = ("tarifa de água", "transporte escolar", "iluminação pública", "coleta de lixo")
HOME = page("".join(f"<p>A cidade inaugurou a escola número {n}, com festa.</p>" for n in range(20)), "Prefeitura")


def act(number, days=30):
    subject = SUBJECTS[number % len(SUBJECTS)]
    articles = [
        f"Art. 1º Esta Portaria trata de {subject}, nos termos da <a href='cf.htm'>Constituição</a>.",
        f"Art. 2º O pedido de {subject} será respondido em {days} dias.",
        f"Art. 3º O relatório de {subject} é anual, e será publicado no portal.",
    ]
    return page("".join(f"<p>{article}</p>" for article in articles), f"Portaria nº {number}")


def listing(links, extra=""):
    rows = "".join(f'<li><a href="{href}">{label}</a></li>' for href, label in links.items())
    return page(f"<p>Normas deste órgão.</p><ul>{rows}</ul>{extra}", "Legislação")


def serve_site(origin, folder, days_by_number):
    for number, days in days_by_number.items():
        origin.serve(f"{folder}/p{number}.htm", act(number, days))
    return origin.serve(f"{folder}/", listing({f"p{n}.htm": f"Portaria nº {n}" for n in days_by_number}))


def news():
    changes = Change.objects.filter(baseline=False, doubt="")
    return sorted((change.kind, change.document.title) for change in changes)


def redirect(origin, path, location, status=302):
    origin.serve(path, "", status, headers={"Location": location})


@pytest.mark.parametrize("old_site", ["redirects", "is gone", "stays up"])
@pytest.mark.parametrize("to_another_host", [True, False])
def test_move_keeps_each_history_and_announces_only_what_happened(origin, old_site, to_another_host):
    source = add_source(serve_site(origin, "/leis", {1: 30, 2: 30}))
    documents = set(Document.objects.values_list("pk", flat=True))
    with Origin("127.0.0.2") as other:
        new = other if to_another_host else origin
        root = serve_site(new, "/portal/atos", {1: 30, 2: 5, 3: 30})
        for name in ("", "p1.htm", "p2.htm"):
            if old_site == "redirects":
                redirect(origin, f"/leis/{name}", root + name, 301)
            elif old_site == "is gone":
                origin.remove(f"/leis/{name}")
        if old_site != "redirects":
            source = update_source(source, None, url=root)
        assert [sync(source).status for _ in range(3)] == ["COMPLETED", "NO_CHANGES", "NO_CHANGES"]
        assert reconcile(source).status == "MATCHED"
    assert news() == [("MODIFIED", "Legislação"), ("MODIFIED", "Portaria nº 2"), ("NEW", "Portaria nº 3")]
    assert [len(change.links) for change in Change.objects.filter(kind="MODIFIED").order_by("url")] == [1, 0]
    in_force = dict(Version.objects.filter(in_force=True).values_list("document", "document__url"))
    assert (len(in_force), documents <= in_force.keys()) == (4, True)
    assert all(url.startswith(root) for url in in_force.values())


def test_root_corrected_to_an_unrelated_page_is_another_document(origin):
    source = add_source(origin.serve("/lei", act(1)), max_depth=0)
    source = update_source(source, None, url=origin.serve("/inicio", HOME))
    assert [sync(source).status for _ in range(2)] == ["COMPLETED", "NO_CHANGES"]
    assert news() == [("NEW", "Prefeitura")]


@pytest.mark.parametrize("is_listed_again", [True, False])
def test_a_new_link_that_was_never_read_outlasts_a_root_corrected_to_another_host(origin, is_listed_again):
    first, second = {"/p1.htm": "Portaria nº 1"}, {"/p2.htm": "Portaria nº 2"}
    origin.serve("/p1.htm", act(1))
    source = add_source(origin.serve("/", listing(first)))
    origin.serve("/", listing(first | second))
    assert sync(source).status == "PARTIAL"
    with Origin("127.0.0.2") as elsewhere:
        elsewhere.serve("/p1.htm", act(1))
        elsewhere.serve("/p2.htm", act(2))
        root = elsewhere.serve("/", listing(first | second if is_listed_again else first))
        source = update_source(source, None, url=root)
        sync(source)
        assert sync(source).status == ("NO_CHANGES" if is_listed_again else "PARTIAL")


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("form", ["/p{n}.htm?ts={time}", "/p{n}.htm?k={token}", "/obter/{token}/p{n}.htm"])
def test_tokens_make_no_news_hide_no_amendment_and_starve_no_link(origin, form, labelled):
    days, clock = dict.fromkeys(range(1, 5), 30), count(1_700_000_000)

    def answer(request):
        if request.path != "/":
            number = int(request.path.partition(".htm")[0].rpartition("/p")[2])
            return Response(act(number, days[number]).replace("cf.htm", "/cf.htm"))
        links = {n: form.format(n=n, time=next(clock), token=secrets.token_hex(12)) for n in days}
        return Response(listing({href: f"Portaria nº {n}" if labelled else "Ver" for n, href in links.items()}))

    origin.handle("/robots.txt", lambda request: Response(status=404))
    origin.handle("*", answer)
    source = add_source(origin.url(), max_pages=4)
    for _ in range(2):
        sync(source)
    assert (Document.objects.count(), news()) == (5, [])
    source = update_source(source, None, max_pages=25)
    days[2] = 5
    assert [sync(source).status for _ in range(2)] == ["COMPLETED", "NO_CHANGES"]
    assert (Document.objects.count(), news()) == (5, [("MODIFIED", "Portaria nº 2")])
    assert reconcile(source).status == "MATCHED"


def test_time_that_chooses_the_file_keeps_the_files_apart(origin):
    days = {1: 30, 2: 30}
    origin.handle("/ata", lambda request: Response(act(n := int(request.query["t"]) % 10, days[n])))
    source = add_source(origin.serve("/", listing({f"/ata?t=170000000{n}": "Ver" for n in days})))
    days[1] = 5
    sync(source)
    assert (Document.objects.count(), news()) == (3, [("MODIFIED", "Portaria nº 1")])


def test_older_revision_that_stays_listed_is_still_watched(origin):
    def serve(name, *days):
        text = "\n".join(f"Art. {n}º O prazo de cada pedido é de {value} dias." for n, value in enumerate(days, 1))
        return origin.serve(f"/manual_Rev.{name}.txt", text + "\n", content_type="text/plain")

    source = add_source(origin.serve("/", index(serve(1, 10, 20, 30, 40))), strategy="DOWNLOAD_FILES")
    origin.serve("/", index(serve(2, 10, 20, 30, 45), serve(1, 10, 20, 30, 40)))
    assert [(run.documents_new, run.documents_changed) for run in (sync(source), sync(source))] == [(0, 1), (0, 0)]
    serve(1, 15, 20, 30, 40)
    [provision] = sync(source).detections.get().change.provisions
    assert (provision["path"], Document.objects.count()) == ("Art. 1º", 2)


@pytest.mark.parametrize("place", ["/", "/leis/", "/index.php?erro=404", "/aviso"])
def test_redirect_to_a_place_that_is_not_the_document_is_a_failed_check(origin, place):
    source = add_source(serve_site(origin, "/leis", {1: 30, 2: 30}))
    for path in ("/", "/index.php"):
        origin.serve(path, HOME)
    origin.serve("/aviso", act(9))
    serve_site(origin, "/leis", {1: 30, 2: 30, 3: 30})
    for number in (1, 2, 3):
        redirect(origin, f"/leis/p{number}.htm", place)
    for _ in range(4):
        assert set(sync(source).checks.exclude(target__url=source.url).values_list("problem")) == {("LANDING",)}
    assert (Change.objects.filter(baseline=False).count(), Document.objects.count()) == (1, 3)


def test_redirect_to_the_latest_edition_is_followed(origin):
    redirect(origin, "/atual", origin.serve("/ed1", act(1)))
    source = add_source(origin.serve("/", index("/atual")))
    redirect(origin, "/atual", origin.serve("/ed2", act(2)))
    assert outcomes(sync(source))["/atual"] == "MODIFIED"


def serve_with_tokens(origin, numbers):
    def answer(_request):
        return Response(listing({f"/p{n}.htm?k={secrets.token_hex(8)}": f"Portaria nº {n}" for n in numbers}))

    return origin.handle("/", answer)


@pytest.mark.parametrize(("status", "result", "failures"), [(404, "NO_CHANGES", 0), (403, "PARTIAL", 1)])
def test_unread_link_stays_one_link_under_new_tokens(origin, status, result, failures):
    serve_site(origin, "", {1: 30, 2: 30})
    origin.serve("/p3.htm", "", status)
    source = add_source(serve_with_tokens(origin, [1, 2, 3]))
    assert [(run.status, run.error.count("/p3.htm")) for run in (sync(source), sync(source))] == [
        (result, failures)
    ] * 2
    origin.serve("/p3.htm", act(3))
    assert (sync(source).status, news()) == ("COMPLETED", [("NEW", "Portaria nº 3")])


def test_new_act_does_not_take_the_place_of_a_similar_one_under_a_new_token(origin):
    def answer(_request):
        links = [origin.serve(f"/{secrets.token_hex(12)}", act(1, days)) for days in listed]
        return Response(page("".join(f'<p>Portaria <a href="{link}">Baixar</a></p>' for link in links), "Legislação"))

    listed = [10, 20]
    source = add_source(origin.handle("/", answer))
    assert sync(source).status == "NO_CHANGES"
    listed.insert(0, 5)
    sync(source)
    assert [kind for kind, title in news() if title != "Legislação"] == ["NEW"]


def test_amended_act_is_known_by_its_title_when_its_address_and_label_change(origin):
    source = add_source(serve_site(origin, "", {1: 30, 2: 30}))
    for number in (1, 2):
        origin.remove(f"/p{number}.htm")
    links = {origin.serve(f"/norma-{70 + n}", act(n, 90 if n == 1 else 30)): f"Ato {n} de 2026" for n in (5, 1, 2)}
    origin.serve("/", listing(links))
    assert sync(source).status == "COMPLETED"
    assert news() == [("MODIFIED", "Legislação"), ("MODIFIED", "Portaria nº 1"), ("NEW", "Portaria nº 5")]


def test_home_page_of_another_site_is_not_the_list_that_redirects_to_it(origin):
    source = add_source(serve_site(origin, "", {1: 30, 2: 30}))
    with Origin("127.0.0.2") as portal:
        redirect(origin, "/", portal.serve("/", HOME), 301)
        assert (sync(source).status, news()) == ("FAILED", [])


def test_act_that_is_down_during_a_move_is_not_removed_and_keeps_its_history(origin):
    source = add_source(serve_site(origin, "/leis", {1: 30, 2: 30}))
    source = update_source(source, None, url=serve_site(origin, "/atos", {1: 30, 2: 30}))
    origin.remove("/leis/p2.htm")
    origin.serve("/atos/p2.htm", page("<p>Sistema em manutenção. Tente mais tarde.</p>", "Em manutenção"))
    assert {(run.status, run.pages_skipped) for run in (sync(source) for _ in range(4))} == {("PARTIAL", 0)}
    origin.serve("/atos/p2.htm", act(2, days=5))
    assert (sync(source).status, news()) == ("COMPLETED", [("MODIFIED", "Portaria nº 2")])


def test_act_that_leaves_the_list_while_down_after_a_move_keeps_its_history(origin):
    source = add_source(serve_site(origin, "/leis", {1: 30, 2: 30}))
    source = update_source(source, None, url=serve_site(origin, "/atos", {1: 30, 2: 30}))
    origin.remove("/leis/p2.htm")
    origin.serve("/atos/p2.htm", "", 403)
    sync(source)
    serve_site(origin, "/atos", {1: 30})
    assert {sync(source).status for _ in range(3)} == {"PARTIAL"}
    origin.serve("/atos/p2.htm", act(2, days=5))
    assert (sync(source).status, news()) == ("COMPLETED", [("MODIFIED", "Legislação"), ("MODIFIED", "Portaria nº 2")])


def test_annexes_that_differ_only_in_a_random_part_stay_apart_after_one_was_uploaded_again(origin):
    def publish(number, days=30):
        annex = origin.serve(f"/arquivos/{secrets.token_hex(16)}/anexo.htm", act(number, days))
        origin.serve(f"/ato{number}", listing({annex: "Anexo I"}).replace("Legislação", f"Ato {number}"))

    publish(1)
    source = add_source(origin.serve("/", index("/ato1")), max_depth=2)
    publish(1)
    sync(source)
    publish(2)
    origin.serve("/", index("/ato2", "/ato1"))
    assert [sync(source).status for _ in range(2)] == ["COMPLETED", "NO_CHANGES"]
    assert news() == [("MODIFIED", "Legislação"), ("NEW", "Ato 2"), ("NEW", "Portaria nº 2")]


def test_older_revision_does_not_take_the_document_back_at_a_move(origin):
    def serve(folder, *revisions):
        for revision in revisions:
            origin.serve(f"{folder}/manual_Rev.{revision}.txt", act(1, revision).replace("cf.htm", "/cf.htm"))
        return origin.serve(f"{folder}/", listing({f"manual_Rev.{n}.txt": f"Manual, revisão {n}" for n in revisions}))

    source = add_source(serve("/leis", 1))
    serve("/leis", 2, 1)
    sync(source)
    told = news()
    source = update_source(source, None, url=serve("/atos", 2, 1))
    assert [sync(source).status for _ in range(2)] == ["NO_CHANGES"] * 2
    assert (news(), Document.objects.count()) == (told, 2)
