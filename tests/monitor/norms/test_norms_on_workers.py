from collections import Counter

from tests.support.waiting import wait_until

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


def test_lei_13853_is_found_in_the_lgpd(stack, origin, shared):
    """The act arrives last here. `test_the_order_does_not_matter` has both orders."""
    context = stack.api.post("contexts/", name="Normas de ponta a ponta").json()["id"]
    for url in _served(origin, shared):
        connection = stack.api.post("connections/", url=url, context=context, max_depth=0).json()["id"]
        wait_until(
            lambda pk=connection: any(each["norm"] for each in stack.api.results("documents/", connection=pk)), 90
        )

    states = Counter(each["state"] for each in stack.api.results("amendments/", urn="LGPD"))
    assert states["CONSOLIDATED"] >= 110
    assert not states["DIVERGENT"]


def _served(origin, shared):
    law = (shared / "corpus/planalto/lgpd_2020-06-30.htm").read_bytes()
    act = (shared / "corpus/office/LEI-13853-2019-07-08-CP-S01.docx").read_bytes()
    return [origin.serve("/lgpd.htm", law, content_type="text/html"), origin.serve("/ato.docx", act, content_type=DOCX)]
