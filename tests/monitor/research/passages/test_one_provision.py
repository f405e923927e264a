import pytest

from tests.support.api import API, api_as, march, registered, show
from tests.support.pages import paragraphs


def text(days, other="Igual."):
    lines = ["CAPÍTULO I", "DOS PRAZOS", "Art. 1º São direitos:", "I - a resposta:", f"a) em {days} dias;"]
    return paragraphs(*lines, "II - (Revogado pela Lei nº 9, de 2020)", f"Art. 2º {other}")


@pytest.fixture
def ask(db):
    source, api = registered(), api_as("viewer")
    for day, html in ((1, text(10)), (3, text(10, "Outro.")), (5, text(20, "Outro."))):
        document = show(source, html, march(day)).document_id
    show(source, text(30, "Outro."), march(7), hold=True)
    return lambda article, at="": api.get(f"{API}documents/{document}/provision/", {"article": article, "at": at})


def test_it_comes_with_what_leads_to_it_and_the_dates_of_its_own_wording(ask):
    then = ask("art. 1º, I, a", "04/03/2026").json()
    assert (then["path"], then["text"], then["number"]) == ("Art. 1º, I, a", "a) em 10 dias;", 2)
    assert (then["lead_in"], then["headings"]) == ("Art. 1º São direitos:\nI - a resposta:", ["CAPÍTULO I DOS PRAZOS"])
    assert (then["valid_from"][:10], then["valid_to"][:10], then["norm"]) == ("2026-03-01", "2026-03-05", None)
    assert (then["revoked"], then["unapplied_changes"]) == (False, [])
    assert ask("art. 1º, II").json()["revoked"]


def test_a_pending_change_is_shown_only_with_the_provision_that_it_alters(ask):
    now = ask("1").json()
    assert "em 20 dias" in now["text"]
    [pending] = now["unapplied_changes"]
    assert (pending["status"], pending["provisions"][0]["new"]) == ("PENDING", "a) em 30 dias;")
    assert ask("2").json()["unapplied_changes"] == []


def test_what_is_not_there_is_told_apart(ask):
    answers = [ask("9"), ask("1", "2020-01-01"), ask("???"), ask("1", "ontem")]
    assert [answer.status_code for answer in answers] == [404, 404, 400, 400]
    assert "não tem esse dispositivo" in answers[0].json()["detail"]
    assert "não tinha versão" in answers[1].json()["detail"]
