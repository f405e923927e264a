import pytest
from lxml import html

from ingestion.diff import compare
from ingestion.reading.reader import read
from monitor.alerts.wording import notices
from monitor.alerts.wording.gist import gist
from monitor.alerts.wording.rendering import as_html, as_text
from tests.support.large_changes import add_change, articles
from tests.support.pages import page

HEAD = ["Presidência da República", "Casa Civil", "LEI Nº 1.234, DE 2 DE MAIO DE 2020.", "Mensagem de veto"]
ENACTING = "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta e eu sanciono a seguinte Lei:"
BODY = ["Art. 1º A tarifa será única.", "Art. 2º Esta Lei entra em vigor na data de sua publicação."]


def provisions_of(data):
    return compare(None, read(data, "http://datta.test/lei.htm")).as_json()["provisions"]


def notice_of(change, matches=None):
    return notices.Notice("", notices.change_sections([notices.Telling(change, matches, 100)]), "")


def test_old_and_new_wording_stay_apart_without_styles():
    section = notices.Section(
        "Lei", [], [], [notices.Excerpt("Art. 1º", "Emenda nº 19 vigente", "Emenda nº 138 vigente")]
    )
    text = html.fromstring(as_html(notices.Notice("", [section], ""))).text_content()
    assert "Antes: Emenda nº 19 vigente\nAgora: Emenda nº 138 vigente" in text


@pytest.mark.parametrize(
    "ementa",
    [
        "Dispõe sobre a tarifa do transporte coletivo.",
        "Reestrutura a carreira de fiscal.",
        "Código de Trânsito. (Redação dada pela Lei nº 2, de 2021) Vigência",
        "",
    ],
)
def test_a_new_act_is_quoted_by_its_ementa_and_first_articles(source, ementa):
    paragraphs = filter(None, [*HEAD, ementa, ENACTING, *BODY])
    provisions = provisions_of(page("".join(f"<p>{text}</p>" for text in paragraphs)).encode())
    [section] = notice_of(add_change(source, provisions, "NEW")).sections
    assert [excerpt.new for excerpt in section.excerpts] == list(filter(None, [ementa, *BODY]))


def test_every_real_act_is_quoted_from_the_paragraph_before_its_enacting_clause(shared):
    for path in sorted(shared.glob("corpus/acts/*.htm"))[::4]:
        provisions = provisions_of(path.read_bytes())
        assert "DA REPÚBLICA" in " ".join(provisions[gist(provisions)[0] + 1]["new"].split()), path.name


def test_a_follower_is_told_only_of_what_is_left_out_of_the_articles_followed(source):
    change = add_change(source, articles(906, 20))
    assert "E mais" not in as_text(notice_of(change, [4])) + as_html(notice_of(change, [4]))
    assert "E mais 20 trechos" in as_text(notice_of(change, range(120)))
    assert "E mais 806 trechos" in as_text(notice_of(change))
