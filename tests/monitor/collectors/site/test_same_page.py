"""What a browser shows as one page or one list costs no depth."""

import pytest

from ingestion.models import Change, Document
from monitor.sources.link_report import LinkReport
from monitor.sources.preview import preview_source
from monitor.sources.service import checked_source, context_named, update_source
from tests.support.engine import add_source, outcomes, sync
from tests.support.origin import Response
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")


def serve_list(origin, acts, per_page=2, numbered=True):
    def answer(request):
        number = int(request.query.get("page", 1))
        pages = range(1, -(-len(acts) // per_page) + 1)
        pager = [f'<a href="?page={n}">{n}</a>' for n in pages if n != number and numbered]
        pager += [f'<a href="?page={number + 1}" rel="next">Próxima</a>'] * (number + 1 in pages)
        shown = index(*acts[(number - 1) * per_page : number * per_page])
        return Response(shown.replace("</main>", f'<nav class="pagination">{" ".join(pager)}</nav></main>'))

    for path in acts:
        origin.serve(path, law(title=f"Lei {path}"))
    return origin.handle("/leis", answer)


def test_meta_refresh_is_a_redirect(origin):
    stub = '<html><head><meta http-equiv="refresh" content="0; url={}"></head></html>'
    origin.serve("/lei", law())
    source = add_source(origin.serve("/atual", stub.format("/lei")), max_depth=0)
    origin.serve("/lei", law(90))
    assert outcomes(sync(source)) == {"/atual": "MODIFIED"}
    origin.serve("/lei", stub.format("/atual"))
    assert sync(source).status == "FAILED"


def test_refresh_header_is_a_redirect(origin):
    origin.serve("/lei", law())
    source = add_source(origin.serve("/atual", "<p>Aguarde.</p>", headers={"Refresh": "0; url=/lei"}), max_depth=0)
    origin.serve("/lei", law(90))
    assert outcomes(sync(source)) == {"/atual": "MODIFIED"}


@pytest.mark.parametrize("numbered", [True, False])
def test_pages_of_a_list_are_one_level_and_its_first_page_is_one_document(origin, numbered):
    acts = [f"/{n}" for n in range(5)]
    source = add_source(serve_list(origin, acts, numbered=numbered))
    assert Document.objects.count() == 3 + 5
    serve_list(origin, [*acts, "/5"], numbered=numbered)
    assert outcomes(sync(source))["/5"] == "NEW"
    assert Change.objects.filter(baseline=False).count() == 2


@pytest.mark.parametrize("numbered", [True, False])
def test_preview_offers_the_first_pages_of_a_long_list_and_that_rule_makes_it_clean(origin, numbered):
    root = serve_list(origin, [f"/{n}" for n in range(40)], numbered=numbered)
    preview = preview_source(checked_source({"url": root, "context": context_named("X"), "max_pages": 10}, {}), None)
    assert (bool(preview.pages_beyond_limit), preview.list_pages_within_limit) == (True, 3)
    source = add_source(root, max_pages=10)
    assert sync(source).status == "PARTIAL"
    source = update_source(source, None, max_list_pages=3)
    assert [sync(source).status for _ in range(2)][-1] == "NO_CHANGES"
    assert [row.rule for row in LinkReport(source).rows(words=f"{root}?page=4")] == ["LIST_PAGES"]
