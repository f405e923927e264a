from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.versions.identity import check_revision_pattern, identify

SITE = "https://example.org/docs/"


@pytest.mark.parametrize(
    "names",
    [
        ["IO-ON.NE.2SO_Rev.99.pdf", "IO-ON.NE.2SO_Rev.146.pdf", "IO-ON.NE.2SO_rev147.pdf"],
        ["Submódulo 4.2-RS_2024.07.pdf", "Submódulo 4.2-RS_2026.04.pdf", "Submódulo 4.2-RS_2026.04_Retificado.pdf"],
        ["rev1.pdf", "rev2.pdf", "rev10.pdf"],
        ["manual.pdf", "manual_v2.pdf", "manual_v2.9.pdf", "manual-v2.10.pdf", "manual (versão 3).pdf"],
        ["nr12_rev2022-12.pdf", "nr12_rev2025-01.pdf"],
        ["planta_Rev.A.pdf", "planta_Rev.B.pdf", "planta_Rev.1.pdf"],
    ],
)
@pytest.mark.parametrize("address", [SITE + "{}", SITE + "{}/view", SITE + "baixar?url=%2Fecm%2F{}&idioma=pt"])
def test_revisions_continue_one_document_in_order(names, address):
    identities = [identify(address.format(quote(name) if index % 2 else name)) for index, name in enumerate(names)]
    revisions = [identity.revision for identity in identities]
    assert len({identity.key for identity in identities}) == 1
    assert revisions == sorted(set(revisions))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("diario_2024.07.pdf", "diario_2024.08.pdf"),
        ("dou-2024-07-01.pdf", "dou-2024-07-02.pdf"),
        ("dou-2024-07-01_rev1.pdf", "dou-2024-07-02_rev2.pdf"),
        ("boletim_rev2024.07.pdf", "boletim_rev2024.08.pdf"),
        ("Submódulo 4.2-RS_2024.07.pdf", "Submódulo 4.2-PR_2024.07.pdf"),
        ("Submódulo 4.2-RS_2024.07.pdf", "Submódulo 4.3-RS_2024.08.pdf"),
        ("manual_vol1.pdf", "manual_vol2.pdf"),
        ("manual_v.1.pdf", "manual_v.2.pdf"),
        ("anais_v1.pdf", "anais_v2.pdf"),
        ("estudos_v12_n3.pdf", "estudos_v13_n3.pdf"),
        ("prev1.pdf", "prev2.pdf"),
        ("mpv1313.pdf", "mpv1314.pdf"),
        ("a/rev1.pdf", "b/rev2.pdf"),
        ("manual_rev1.pdf", "manual_rev2.docx"),
        ("norma_rev1_anexo1.pdf", "norma_rev1_anexo2.pdf"),
        ("api/v1/leis.csv", "api/v2/leis.csv"),
        ("%E7.pdf", "%E3.pdf"),
        ("busca?q=a%26b", "busca?q=a&b"),
    ],
)
def test_different_documents_never_merge(one, other):
    assert identify(SITE + one).key != identify(SITE + other).key


def test_the_key_has_no_scheme_and_a_plain_name_no_revision():
    assert (
        identify("http://example.org/lei.htm") == identify("https://EXAMPLE.org/lei.htm") == ("example.org/lei.htm", ())
    )


def test_a_source_pattern_covers_other_habits():
    old, new = (identify(f"{SITE}tarifas-{date}.pdf", r"-\d\d-\d\d-\d{4}") for date in ("31-12-2024", "01-01-2025"))
    assert old.key == new.key == "example.org/docs/tarifas.pdf"
    assert old.revision < new.revision
    assert identify(f"{SITE}manual_v2.pdf", "_ed[0-9]+") == ("example.org/docs/manual.pdf", (2,))
    assert identify("http://127.0.0.1:8000/a.pdf", r"\d+") == ("127.0.0.1:8000/a.pdf", ())


def test_a_runaway_pattern_merges_nothing():
    assert identify(f"{SITE}{'a' * 200}!", r"(a|aa)+\1$").revision == ()


@pytest.mark.parametrize("pattern", ["(", r"\d*", "a" * 201, "((a{999}){999}){999}"])
def test_unfit_patterns_are_refused(pattern):
    with pytest.raises(ValueError, match="padrão de revisão"):
        check_revision_pattern(pattern)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["_rev", "_v", "2", ".07", "²", "%00", "%ff", "A", ".pdf", "/", "?", "\n"])), st.booleans()
)
def test_any_address_has_a_storable_key_and_a_comparable_revision(parts, with_pattern):
    key, revision = identify(SITE + "".join(parts), r"_\w+" if with_pattern else "")
    assert b"\0" not in key.encode()
    assert all(isinstance(number, int) for number in revision)
