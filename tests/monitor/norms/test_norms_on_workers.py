from collections import Counter

import pytest

from tests.support.stack import Stack
from tests.support.waiting import wait_until

LAW, ACT = "planalto/lgpd_2020-06-30.htm", "office/LEI-13853-2019-07-08-CP-S01.docx"


@pytest.mark.parametrize("files", [(LAW, ACT), (ACT, LAW)], ids=["law first", "act first"])
def test_lei_13853_is_found_in_the_lgpd(origin, shared, files):
    with Stack() as stack:  # a norm is one across sources, so each order needs a database of its own
        context = stack.api.post("contexts/", name="Normas").json()["id"]
        for name in files:
            kind = "text/html" if name == LAW else "application/octet-stream"
            url = origin.serve(f"/{name}", (shared / "corpus" / name).read_bytes(), content_type=kind)
            pk = stack.api.post("connections/", url=url, context=context, max_depth=0).json()["id"]
            wait_until(lambda pk=pk: any(each["norm"] for each in stack.api.results("documents/", connection=pk)), 90)
        [law] = stack.api.results("norms/", urn="LGPD")[0]["documents"]
        amendments = stack.api.results("amendments/", document=law)

    assert Counter(each["state"] for each in amendments)["CONSOLIDATED"] >= 110
    # Medida Provisória 959 of 2020 put off the date that this item gives.
    others = [(each["target"], each["state"]) for each in amendments if each["state"] != "CONSOLIDATED"]
    assert others == [("Art. 65, II", "OVERTAKEN")]
