"""Finding a bill and its votes, and reading and exporting them."""

import pytest
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.legislative.designations import Designation, find_designation
from ingestion.legislative.models import Ballot, Legislator, Matter, Vote
from ingestion.models import Change
from monitor.alerts.routing.matching import ChangedText
from monitor.models.alerts import Subscription
from monitor.sources.service import context_named
from tests.monitor.collectors.connectors.contract import days_ago, load
from tests.monitor.collectors.connectors.mocks.camara import CamaraMock
from tests.monitor.legislative.test_pages import table
from tests.support.api import API, api_as, browser_as
from tests.support.research import catch_up

SPELLINGS = (
    *("PL {n}/{y}", "pl{n}/{yy}", "PL {dotted}/{y}", "P.L. nº {dotted} / {yy}", "PL-{n}-A/{y}", "PL {n:05}/{y}"),
    *("Projeto de Lei n.º {dotted}, de {y}", "PL {n} de {y}", "PL {n} {y}", "PL N° {n}/{y}"),
)


def spelt(spelling, number, year):
    return spelling.format(n=number, dotted=f"{number:,}".replace(",", "."), y=year, yy=str(year)[2:])


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(SPELLINGS), st.integers(1, 99999), st.integers(1946, 2040), st.sampled_from(["", "ação", "do"]))
def test_every_spelling_gives_the_same_bill(spelling, number, year, word):
    bill, rest = find_designation(f"{word} {spelt(spelling, number, year)} {word}", lambda _word: False)
    assert (bill.kind, bill.number, rest.split()) == ("PL", number, word.split() * 2)
    assert bill.year in (str(year), str(year)[2:])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Medida Provisória 1.300", Designation("MPV", 1300, "")),
        ("projeto de lei complementar 68/24", Designation("PLP", 68, "24")),
        ("RIC 12/2025", Designation("RIC", 12, "2025")),
        ("lei 14.133/2021", Designation("", 14133, "2021")),
        *((typed, None) for typed in ("tarifa 2025", "12/08/2025", "2653962-45", "8-1", "art 5", "")),
    ],
)
def test_only_a_designation_is_taken_for_one(typed, expected):
    assert find_designation(typed, "RIC".__eq__)[0] == expected


@pytest.fixture
def _loaded(transactional_db, origin):
    mock = CamaraMock(origin)
    mock.add_matter(48, days_ago(3))
    mock.add_matter(2338, days_ago(3))
    mock.add_matter(148, days_ago(2))
    mock.add_matter(480, days_ago(1), summary="Apensado ao Projeto de Lei nº 48, de 2025.")
    load(mock)


@pytest.mark.usefixtures("_loaded")
def test_the_bill_comes_first_and_its_votes_name_it():
    browser, api = browser_as("viewer"), api_as("viewer")
    expected = {spelt(spelling, 2338, 2025): ["PL 2338/2025"] for spelling in SPELLINGS}
    expected |= {typed: ["PL 48/2025", "PL 480/2025"] for typed in ("PL 48/2025", "48/25", "PL 48", '"PL 48/2025"')}
    expected |= {"PEC 48/2025": [], "PL 48/2024": [], "apensado PL 48/2025": ["PL 480/2025"]}
    for typed, bills in expected.items():
        listed = browser.get(reverse("admin:legislative_matter_changelist"), {"q": typed}).context["cl"].result_list
        assert [matter.designation for matter in listed] == bills, typed
    for parameter, bills in (("q", ["PL 48/2025", "PL 480/2025"]), ("designation", ["PL 48/2025"])):
        assert [
            row["designation"] for row in api.get(f"{API}matters/", {parameter: "pl48/25"}).json()["results"]
        ] == bills
    for model in (Vote, Ballot):
        name = f"admin:legislative_{model._meta.model_name}"
        rows = table(browser.get(reverse(f"{name}_csv"), {"q": "PL 8/25"}))
        assert [(row["Casa"], row["Proposição"]) for row in rows] == [("Câmara", "PL 8/2025")] * model.objects.count()
        assert rows
        assert "PL 8/2025" in browser.get(reverse(f"{name}_changelist")).text
        assert table(browser.get(reverse(f"{name}_csv"), {"q": "PL 48/2025"})) == []
    assert {row["Voto"] for row in rows} == {"Sim", "Não"}
    assert {row["matter_designation"] for row in api.get(f"{API}votes/?q=PL 8/2025").json()["results"]} == {"PL 8/2025"}


@pytest.mark.usefixtures("_loaded")
def test_following_a_bill_by_its_number_brings_the_votes_that_do_not_name_it():
    change = Change.objects.get(document=Vote.objects.first().document_id)
    followed = [ChangedText(change).matches(Subscription(keywords=[bill]))[0] for bill in ("PL 8/2025", "PL 48/2025")]
    assert followed == [True, False]


@pytest.mark.usefixtures("_loaded")
def test_a_bill_is_read_as_a_page_and_its_steps_are_exported(client):
    browser, matter = browser_as("viewer"), Matter.objects.get(number="8")
    steps = reverse("admin:legislative_matter_steps", args=[matter.pk])
    rows = table(browser.get(steps))
    assert [row["Descrição"] for row in rows] == [step.description for step in matter.steps.all()] != []
    assert table(api_as("viewer").get(f"{API}matters/{matter.pk}/steps/csv/")) == rows
    assert client.get(steps).status_code == 302
    catch_up()
    text = reverse("research-text", args=[matter.document_id])
    assert f"{text}?path=" in browser.get(reverse("research-search"), {"q": "PL 8/2025"}).text
    assert steps in browser.get(text, {"path": "x"}, follow=True).text
    past = browser.get(text, {"version": 1}).text
    assert "<dt>Ementa</dt>" in past
    assert rows[0]["Descrição"] in past
    assert "dt-law" not in past
    for document in {model.objects.first().document_id for model in (Vote, Legislator)}:
        assert "dt-law" not in browser.get(reverse("research-text", args=[document])).text


@pytest.mark.usefixtures("_loaded")
def test_an_accented_initial_sorts_with_its_letter():
    browser, vote, names = browser_as("viewer"), Vote.objects.first(), ["Ângela", "Zé"]
    for rows in (Legislator.objects.all(), vote.ballots.all()):
        for row, name in zip(rows, names, strict=True):
            rows.filter(pk=row.pk).update(name=name)
    address = reverse("admin:legislative_legislator_csv")
    for order, expected in (({}, names), ({"o": "-0"}, names[::-1])):
        assert [row["Nome"] for row in table(browser.get(address, order))] == expected
    for name in reversed(names):
        context_named(name)
    for page in (
        reverse("admin:legislative_vote_change", args=[vote.pk]),
        *map(reverse, ("admin:ingestion_context_changelist", "research-search", "admin:monitor_connection_changelist")),
    ):
        text = browser.get(page).text
        assert text.index("Ângela") < text.index("Zé"), page
