import pytest

from ingestion.models import Change, Document
from monitor.sources.monitoring import update_monitoring
from tests.support.engine import add_source, outcomes, sync
from tests.support.origin import Origin
from tests.support.pages import index, law, page

pytestmark = pytest.mark.usefixtures("transactional_db")

MAINTENANCE = page('<p>Sistema em manutenção. <a href="/contato">Fale conosco</a></p>', "Manutenção")
BINARY = "application/octet-stream"


def text_file(days=30):
    return f"Art. 1º O prazo é de {days} dias.\n\nArt. 2º Esta norma entra em vigor hoje.\n"


def serve_laws(origin, *paths):
    for path in paths:
        origin.serve(path, law(title=f"Lei {path}"))
    return origin.serve("/", index(*paths))


def paths(documents):
    return sorted("/" + document.url.split("/", 3)[3] for document in documents)


@pytest.mark.parametrize(("depth", "expected"), [(0, ["/"]), (1, ["/", "/a"]), (2, ["/", "/a", "/b"])])
def test_depth_bounds_the_crawl(origin, depth, expected):
    origin.serve("/a", index("/b", "/"))
    origin.serve("/b", index("/c"))
    add_source(origin.serve("/", index("/a")), max_depth=depth)
    assert paths(Document.objects.all()) == expected
    assert not origin.requests("/menu")


def test_pages_stay_on_the_host_and_files_may_be_anywhere(origin):
    with Origin("127.0.0.2") as other:
        links = other.serve("/anexo.htm", law()), other.serve("/anexo.txt", text_file(), content_type=BINARY)
        add_source(origin.serve("/", index(*links, "/foto.jpg")), credential_headers={"X-Key": "secret"})
        assert not other.requests("/anexo.htm")
        assert all("X-Key" not in request.headers for request in other.log)
    assert origin.requests("/")[0].headers["X-Key"] == "secret"
    assert paths(Document.objects.all()) == ["/", "/anexo.txt"]


def test_patterns_choose_the_links(origin):
    root = serve_laws(origin, "/leis/1", "/leis/2?print=1", "/noticias/1")
    add_source(root, include_patterns="/leis/*", exclude_patterns="?print=")
    assert paths(Document.objects.all()) == ["/", "/leis/1"]


def test_sitemap_index_works_as_a_root_whatever_is_included(origin):
    namespace = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
    part = origin.serve("/leis.xml", f"<urlset {namespace}><url><loc>{origin.serve('/a', law())}</loc></url></urlset>")
    root = origin.serve("/s.xml", f"<sitemapindex {namespace}><sitemap><loc>{part}</loc></sitemap></sitemapindex>")
    add_source(root, include_patterns="/a")
    assert "/a" in paths(Document.objects.all())


def test_new_file_and_file_edited_behind_an_unchanged_link_are_both_found(origin):
    files = ["/1.txt", "/2.txt", "/download?id=3"]
    for path in files:
        origin.serve(path, text_file(), content_type=BINARY)
    source = add_source(origin.serve("/", index(*files)), strategy="DOWNLOAD_FILES")
    assert paths(Document.objects.all()) == files
    origin.serve("/2.txt", text_file(10), content_type=BINARY)
    origin.serve("/4.txt", text_file(), content_type=BINARY)
    origin.serve("/", index(*files, "/4.txt"))
    run = sync(source)
    assert (run.status, run.documents_new, run.documents_changed) == ("COMPLETED", 1, 1)


def test_file_list_that_empties_is_no_all_clear(origin):
    origin.serve("/1.txt", text_file())
    source = add_source(origin.serve("/", index("/1.txt")), strategy="DOWNLOAD_FILES")
    origin.serve("/", index())
    for _ in range(2):
        run = sync(source)
        assert (run.status, run.list_emptied, outcomes(run)["/1.txt"]) == ("PARTIAL", True, "UNCHANGED")


def test_challenge_page_in_place_of_a_file_is_blocked(origin):
    origin.serve("/1.txt", text_file())
    source = add_source(origin.serve("/", index("/1.txt")), strategy="DOWNLOAD_FILES")
    origin.serve("/1.txt", "<html><body><h1>Um momento</h1><script>solve()</script></body></html>")
    assert outcomes(sync(source))["/1.txt"] == "BLOCKED"
    assert Document.objects.get().versions.count() == 1


@pytest.mark.parametrize("still_listed", [(), ("/norma_Rev.9.txt",)])
def test_new_revision_continues_the_document(origin, still_listed):
    origin.serve("/norma_Rev.9.txt", text_file())
    source = add_source(origin.serve("/", index("/norma_Rev.9.txt")), strategy="DOWNLOAD_FILES")
    origin.remove("/norma_Rev.9.txt")
    origin.serve("/norma_Rev.10.txt", text_file(10))
    origin.serve("/", index(*still_listed, "/norma_Rev.10.txt"))
    run = sync(source)
    assert (run.status, run.documents_new, run.documents_changed) == ("COMPLETED", 0, 1)
    document = Document.objects.get()
    assert (document.url, document.listed) == (origin.url("/norma_Rev.10.txt"), True)
    assert sync(source).status == "NO_CHANGES"


def test_old_revision_is_still_checked_while_the_new_link_is_broken(origin):
    origin.serve("/norma_rev1.txt", text_file())
    source = add_source(origin.serve("/", index("/norma_rev1.txt")), strategy="DOWNLOAD_FILES")
    origin.serve("/", index("/norma_rev2.txt"))
    assert outcomes(sync(source)) == {"/": "UNCHANGED", "/norma_rev2.txt": "FAILED", "/norma_rev1.txt": "UNCHANGED"}


def test_going_back_to_an_earlier_revision_is_a_change(origin):
    origin.serve("/norma_rev1.txt", text_file())
    origin.serve("/norma_rev2.txt", text_file(10))
    source = add_source(origin.serve("/", index("/norma_rev1.txt")), strategy="DOWNLOAD_FILES")
    for path in ("/norma_rev2.txt", "/norma_rev1.txt"):
        origin.serve("/", index(path))
        assert outcomes(sync(source))[path] == "MODIFIED"


def test_document_follows_a_permanent_redirect(origin):
    source = add_source(serve_laws(origin, "/a"))
    origin.serve("/a", "", status=301, headers={"Location": "/novo"})
    origin.serve("/novo", law(title="Lei /a"))
    origin.serve("/", index("/novo"))
    assert sync(source).documents_new == 0
    assert paths(Document.objects.filter(listed=True)) == ["/", "/novo"]
    assert outcomes(sync(source)) == {"/": "UNCHANGED", "/novo": "UNCHANGED"}


def test_link_that_stops_redirecting_becomes_a_document_of_its_own(origin):
    origin.serve("/a", law())
    origin.serve("/b", "", status=301, headers={"Location": "/a"})
    source = add_source(origin.serve("/", index("/a", "/b")))
    assert paths(Document.objects.all()) == ["/", "/a"]
    origin.serve("/b", law(days=1))
    assert outcomes(sync(source)) == {"/": "UNCHANGED", "/a": "UNCHANGED", "/b": "NEW"}


def test_document_is_still_checked_after_the_index_drops_it(origin):
    source = add_source(serve_laws(origin, "/a", "/b"))
    origin.serve("/", index("/a"))
    origin.serve("/b", law(days=1))
    assert outcomes(sync(source))["/b"] == "MODIFIED"
    assert paths(Document.objects.filter(listed=False)) == ["/b"]


def test_page_limit_takes_new_links_first_then_what_waited_longest(origin):
    laws = ["/1", "/2", "/3", "/4", "/5"]
    source = add_source(serve_laws(origin, *laws), max_pages=3)
    update_monitoring(source, None, change_policy="APENAS_NOTIFICAR")
    first = source.runs.get()
    assert (first.status, first.pages_skipped, sorted(outcomes(first))) == ("PARTIAL", 3, ["/", "/1", "/2"])
    assert "limite de 3 páginas" in first.error
    serve_laws(origin, *laws, "/6")
    checked = [sorted(outcomes(sync(source)))[1:] for _ in range(3)]
    assert checked == [["/3", "/6"], ["/4", "/5"], ["/1", "/2"]]
    assert paths(change.document for change in Change.objects.filter(status="PENDING")) == ["/", "/6"]


def test_document_with_two_addresses_is_removed_once(origin):
    origin.serve("/a", "", status=301, headers={"Location": origin.serve("/b", law())})
    source = add_source(origin.serve("/", index("/a", "/b")))
    origin.remove("/b")
    assert [sync(source).documents_changed for _ in range(3)] == [0, 1, 0]


def test_document_outlives_one_of_its_two_addresses(origin):
    origin.serve("/a", "", status=301, headers={"Location": origin.serve("/b", law())})
    source = add_source(origin.serve("/", index("/a", "/b")))
    origin.remove("/a")
    assert [sync(source).status for _ in range(2)] == ["PARTIAL", "NO_CHANGES"]


@pytest.fixture
def files_by_year(origin):
    origin.serve("/1.txt", text_file())
    origin.serve("/2026", index("/1.txt"))
    return add_source(origin.serve("/", index("/2026")), strategy="DOWNLOAD_FILES")


@pytest.mark.parametrize("body", [MAINTENANCE, "Could not connect to database"])
@pytest.mark.parametrize(("path", "status"), [("/", "FAILED"), ("/2026", "PARTIAL")])
def test_error_served_in_place_of_a_file_list_fails_the_check(files_by_year, origin, path, status, body):
    origin.serve(path, body)
    assert sync(files_by_year).status == status
    assert paths(Document.objects.filter(listed=True)) == ["/1.txt"]


def test_file_list_that_is_deleted_spoils_syncs_while_it_is_linked(files_by_year, origin):
    origin.serve("/2.txt", text_file(2))
    origin.serve("/", index("/2026", "/2.txt"))
    origin.remove("/2026")
    assert [sync(files_by_year).status for _ in range(2)] == ["PARTIAL", "PARTIAL"]
    origin.serve("/", index("/2.txt"))
    assert sync(files_by_year).status == "NO_CHANGES"
    assert paths(Document.objects.filter(listed=False)) == ["/1.txt"]


@pytest.mark.parametrize("strategy", ["SCRAPE_TEXT", "DOWNLOAD_FILES"])
def test_page_in_place_of_a_new_revision_is_no_version(origin, strategy):
    origin.serve("/norma_Rev.1.txt", text_file())
    source = add_source(origin.serve("/", index("/norma_Rev.1.txt")), strategy=strategy)
    origin.serve("/norma_Rev.2.txt", page("".join(f"<p>Conheça o serviço {n} do portal.</p>" for n in range(80))))
    origin.serve("/", index("/norma_Rev.2.txt"))
    assert outcomes(sync(source))["/norma_Rev.2.txt"] == "BLOCKED"
    assert Document.objects.get(url__endswith=".txt").versions.count() == 1


@pytest.mark.parametrize("status", [401, 403, 503])
def test_source_whose_every_link_refuses_is_no_all_clear(origin, status):
    origin.serve("/1.pdf", "", status=status)
    assert sync(add_source(origin.serve("/", index("/1.pdf")), strategy="DOWNLOAD_FILES")).status == "PARTIAL"


def test_documents_long_gone_do_not_use_up_the_page_limit(origin):
    source = add_source(serve_laws(origin, "/a", "/b"), max_pages=4)
    origin.remove("/a")
    origin.remove("/b")
    serve_laws(origin, "/c", "/d")
    assert [sync(source).status for _ in range(7)][-1] == "NO_CHANGES"
