import itertools
import threading
from datetime import date, timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ingestion import norms
from ingestion.legislative import records
from ingestion.legislative.storing import RecordStore
from ingestion.versions.decisions import approve, reject
from monitor.models.norms import (
    Amendment,
    AnalysisClaim,
    Bill,
    Citation,
    CitingDocument,
    DocumentNorm,
    Norm,
    PendingAnalysis,
)
from monitor.norms import queue, service, signals, storing, texts, worker
from monitor.norms.hints import Names
from monitor.norms.steps import next_steps
from tests.support.api import march, registered, user_as
from tests.support.norm_pass import LAW, LAW_URN, act, analysed, capture, law, run_pass, wording
from tests.support.pages import paragraphs

pytestmark = pytest.mark.slow

MAYOR = "O PREFEITO MUNICIPAL faz saber que a Câmara Municipal aprovou e ele sanciona a seguinte Lei:"
GAZETTE = {"pubDate": "02/03/2026", "hierarchyStr": "Atos do Poder Legislativo"}


@pytest.fixture
def source(db):
    return registered()


@pytest.fixture
def told():
    """What the signals said, in short."""
    heard = []

    def listen(change, amendments=(), comparisons=(), bills=(), **_):
        said = [each.target for each in amendments] + [each.norm.name for each in bills]
        heard.append((change.pk, said + [(each.amendment.target, each.state) for each in comparisons]))

    for signal in (signals.amendments_announced, signals.amendments_compared, signals.bills_announced):
        signal.connect(listen)  # weakly, so it ends with the test
    yield heard  # noqa: PT022


def states():
    return {(each.act_norm.value.number, each.target): each.state for each in Amendment.objects.all()}


def test_an_act_is_announced_and_then_confirmed(source, told):
    page = analysed(source, "lei", law(), baseline=True).document
    arrival = capture(source, "ato", act({2: 20}, effect="após decorridos 30 dias de sua publicação"), metadata=GAZETTE)
    assert list(queue.unhandled_changes()) == [arrival.pk]
    run_pass()

    arrival.refresh_from_db()
    amendment = Amendment.objects.get()
    assert arrival.summary == "Altera o art. 2º da Lei nº 7.001, de 2010"
    assert (amendment.norm.urn, amendment.state, amendment.effective_on) == (LAW_URN, "ANNOUNCED", date(2026, 4, 1))
    assert wording(2, 20) in [each.text for each in texts.projected_text(page).provisions]
    assert texts.projected_text(page, on=date(2026, 3, 31)) is None

    update = analysed(source, "lei", law((10, 20, 10)))
    assert told == [(arrival.pk, ["Art. 2º"]), (update.pk, [("Art. 2º", "CONSOLIDATED")])]
    assert Amendment.objects.get().confirmed_by == update
    assert texts.projected_text(page) is None
    assert not queue.unhandled_changes().exists()


def test_a_divergent_page_keeps_both_wordings_until_it_is_mended(source, told):
    analysed(source, "lei", law(), baseline=True)
    analysed(source, "ato", act({2: 20}))
    wrong = analysed(source, "lei", law((10, 29, 10)))
    assert Amendment.objects.values_list("state", "text", "found").get() == (
        "DIVERGENT",
        wording(2, 20),
        wording(2, 29),
    )

    analysed(source, "lei", law((11, 29, 10)))
    mended = analysed(source, "lei", law((11, 20, 10)))
    assert told[1:] == [(wrong.pk, [("Art. 2º", "DIVERGENT")]), (mended.pk, [("Art. 2º", "CONSOLIDATED")])]


def test_what_changed_before_an_act_is_not_held_against_it(source):
    analysed(source, "lei", law(), baseline=True, at=march(1))
    analysed(source, "lei", law((10, 15, 10)), at=march(2))
    analysed(source, "ato", act({2: 20}, 9005))
    assert states() == {("9005", "Art. 2º"): "ANNOUNCED"}


@settings(max_examples=12, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    acts=st.lists(st.sets(st.integers(1, 3), min_size=1), min_size=2, max_size=3),
    consolidated=st.integers(0, 3),
    data=st.data(),
)
def test_states_do_not_depend_on_the_order_of_arrival(source, acts, consolidated, data):
    days = [10, 10, 10]
    for number, articles in enumerate(acts[:consolidated], 1):
        days = [20 + number if article in articles else old for article, old in enumerate(days, 1)]
    expected = {}
    for number, articles in enumerate(acts, 1):
        for article in articles:
            shown = days[article - 1] - 20
            state = "CONSOLIDATED" if shown == number else "OVERTAKEN" if shown > number else "ANNOUNCED"
            expected[str(9000 + number), f"Art. {article}º"] = state
    pages = iter([law(), law(days)])
    with transaction.atomic():
        for number in data.draw(st.permutations([0, 0, *range(1, len(acts) + 1)])):
            text = act(dict.fromkeys(sorted(acts[number - 1]), 20 + number), 9000 + number) if number else next(pages)
            capture(source, f"texto-{number}", text)
            if data.draw(st.booleans()):
                run_pass()
        run_pass()
        assert states() == expected
        transaction.set_rollback(True)


def test_a_second_source_tells_nothing_twice_and_brings_the_date(source, told):
    first = analysed(source, "portal", act({1: 20, 2: 20}))
    assert Amendment.objects.first().effective_on is None
    analysed(registered("/dou"), "dou", act({1: 20, 2: 20, 3: 20}).replace("pedido do", "pedi do", 1), metadata=GAZETTE)

    assert [said for _, said in told] == [["Art. 1º", "Art. 2º"], ["Art. 3º"]]
    assert set(Amendment.objects.values_list("effective_on", flat=True)) == {date(2026, 3, 2)}
    assert (Amendment.objects.count(), Amendment.objects.first().act) == (3, first.document)
    assert first.document.identity.norm.published_on == date(2026, 3, 2)


def test_first_captures_and_upgrades_tell_no_one(source, told, monkeypatch):
    analysed(source, "antigo", act({1: 20}), baseline=True, at=timezone.now() - timedelta(days=30))
    capture(source, "anterior", act({2: 20}, 9002))
    PendingAnalysis.objects.all().delete()  # as a release with no norms left it
    queue.add_outdated()
    run_pass()
    monkeypatch.setattr(norms, "NORMS_VERSION", norms.NORMS_VERSION + 1)
    queue.add_outdated()
    assert PendingAnalysis.objects.count() == 2
    run_pass()
    queue.add_outdated()
    assert not PendingAnalysis.objects.exists()

    analysed(source, "anterior", act({2: 20}, 9002).replace("Altera a", "Modifica a"))
    analysed(source, "outro-endereco", act({1: 20}))
    assert (Amendment.objects.count(), told) == (2, [])


def test_a_corrected_act_tells_only_of_the_correction(source, told):
    analysed(source, "ato", act({1: 20, 2: 20}))
    correction = analysed(source, "ato", act({1: 20, 2: 25}))
    analysed(source, "ato", None)
    assert told[1:] == [(correction.pk, ["Art. 2º"])]
    assert [each.text for each in Amendment.objects.all()] == [wording(1, 20), wording(2, 25)]


@pytest.mark.parametrize("corrected", ["portal", "dou"])
def test_a_correction_in_either_source_replaces_the_wording(source, told, corrected):
    for key in ("portal", "dou"):
        analysed(source, key, act({2: 20}))
    correction = analysed(source, corrected, act({2: 25}))
    assert told[1:] == [(correction.pk, ["Art. 2º"])]
    assert Amendment.objects.get().text == wording(2, 25)


@pytest.mark.parametrize(
    "article",
    [
        f"<s>{wording(3, 20)}</s> (Revogado pela Lei nº 9.500, de 2027)",
        f"<s>{wording(3, 20)} (Redação dada pela Lei nº 9.001, de 2026)</s></p><p>{wording(3, 10)}",
    ],
)
def test_a_wording_since_struck_is_overtaken(source, article):
    analysed(source, "lei", law((10, 10, 15)))
    analysed(source, "ato", act({3: 20}))
    analysed(source, "lei", law((10, 10), article))
    assert states() == {("9001", "Art. 3º"): "OVERTAKEN"}


def test_a_pending_act_is_announced_once_and_a_rejected_one_is_forgotten(source, told):
    curator = user_as("curator")
    arrival = analysed(source, "ato", act({2: 20}), hold=True)
    reject(arrival, curator)
    run_pass()
    assert not Amendment.objects.exists()

    approve(arrival, curator)
    run_pass()
    assert (Amendment.objects.count(), told) == (1, [(arrival.pk, ["Art. 2º"])])


def test_a_doubted_page_counts_only_once_approved(source, told):
    arrival = analysed(source, "ato", act({2: 20}), hold=True, doubt="Parece outra página")
    queue.add_outdated()
    run_pass()
    assert not Amendment.objects.exists()
    approve(arrival, user_as("curator"))
    run_pass()
    assert told == [(arrival.pk, ["Art. 2º"])]


def test_an_unsure_act_links_nothing_until_a_curator_says_what_it_is(source, told):
    arrival = analysed(source, "ato", act({2: 20}, enacted="Faço saber que sanciono a seguinte Lei:"))
    assert (arrival.document.identity.state, Amendment.objects.count(), Citation.objects.count()) == ("UNSURE", 0, 0)

    service.correct_identity(arrival.document, "Lei 9.001/2026", None)
    run_pass()
    assert told == [(arrival.pk, ["Art. 2º"])]
    service.correct_identity(arrival.document, "", None)
    run_pass()
    assert (DocumentNorm.objects.get().state, Amendment.objects.count()) == ("NOT_A_NORM", 0)


def test_a_towns_law_is_never_the_federal_one(source):
    federal = analysed(source, "lei", law()).document.identity.norm
    analysed(source, "municipal", law(enacted=MAYOR))
    analysed(source, "ato", act({2: 20}, enacted=MAYOR.replace("MUNICIPAL", "DE CAMPINAS, Estado de São Paulo,", 1)))
    analysed(source, "diario", paragraphs(f"Nomeação nos termos da {LAW}."), metadata={"territory_name": "Campinas"})

    assert (federal.identities.count(), federal.amendments.count(), federal.citations.count()) == (1, 0, 0)
    assert Amendment.objects.get().norm.urn == "urn:lex:br;sao.paulo;campinas:municipal:lei:2010-05-03;7001"


def test_a_draft_amends_nothing(source, told):
    analysed(source, "minuta", act({2: 20}, kind="PROJETO DE LEI"))
    assert (Amendment.objects.count(), told) == (0, [])


@pytest.mark.parametrize(
    ("effect", "status"),
    [
        ("em 1º de abril de 2026", "REVOKED"),
        ("em 1º de abril de 2099", "IN_FORCE"),
        ("quando for regulada", "UNKNOWN"),
        ("na data de sua publicação", "REVOKED"),
        ("30 dias após a sua publicação", "UNKNOWN"),
    ],
)
def test_a_revoking_act_sets_the_status_from_its_day(source, effect, status):
    analysed(source, "lei", law())
    analysed(source, "ato", act({}, revokes="a a", effect=effect))
    norm = Norm.objects.get(urn=LAW_URN)
    assert (norm.status, norm.revoked_by.name) == (status, "Lei nº 9.001, de 2026")
    assert (norm.revoked_by.status == "NOT_YET_IN_FORCE") == (status == "IN_FORCE")


def test_a_revocation_with_a_period_of_its_own_and_no_day_of_publication_settles_nothing(source):
    analysed(source, "lei", law())
    analysed(source, "ato", act({}, revokes="a, após um ano da publicação desta Lei, a"))
    assert Norm.objects.get(urn=LAW_URN).status == "UNKNOWN"


def test_another_edit_of_a_revoked_law_is_no_divergence(source):
    analysed(source, "lei", law())
    analysed(source, "ato", act({}, revokes="a a"))
    analysed(source, "lei", law((10, 20, 10)))
    assert Amendment.objects.get().state == "ANNOUNCED"


def test_names_are_learnt_unless_two_norms_claim_them(source):
    analysed(source, "lei", law((10,), "Art. 2º Aplica-se a Lei nº 6.001, de 2 de maio de 2005 (Lei dos Balcões)."))
    policy = analysed(source, "politica", paragraphs("Seguimos o art. 3º da Lei dos Balcões.")).document
    assert Citation.objects.values_list("norm__name", "target").get(document=policy) == (
        "Lei nº 6.001, de 2005",
        "Art. 3º",
    )
    assert CitingDocument.objects.filter(norm=service.norm_named("lei dos balcoes")).count() == 2

    analysed(source, "ato", act({1: 5}).replace(", passa a", " (Lei dos Balcões), passa a"))
    assert "Lei dos Balcões" not in Names().known


def test_a_bill_is_announced_once_and_a_request_never(source, told):
    def keep(where, designation="PL 1/2026", status="Na comissão", source_id="1"):
        store = RecordStore(where, "camara", "matter")
        matter = records.Matter(source_id, designation, status, summary=f"Altera a {LAW}, nos termos da CLT.")
        [change] = store.keep(store.capture([matter], "http://127.0.0.1:9/", timezone.now(), ()), hold=False)
        run_pass()
        return change

    arrival = keep(source)
    keep(registered("/outra"))
    keep(source, status="Aprovado")
    keep(source, "REQ 2/2026", source_id="2")
    assert told == [(arrival.pk, ["Lei nº 7.001, de 2010"])]
    assert Bill.objects.get().status == "Aprovado"


@pytest.mark.parametrize("small_backlog", [200, 0])
def test_news_goes_before_the_backlog_but_after_the_law_that_it_amends(source, monkeypatch, small_backlog):
    monkeypatch.setattr(queue, "SMALL_BACKLOG", small_backlog)
    capture(source, "noticia", paragraphs("Uma notícia qualquer."), baseline=True)
    page = capture(source, "L7001.htm", law(), baseline=True).document
    capture(source, "ato", act({2: 20}))
    worker.run_batch()
    assert [each.target for each in texts.unconsolidated(page)] == ["Art. 2º"]
    assert PendingAnalysis.objects.count() == (0 if small_backlog else 1)


def test_a_failing_listener_loses_nothing_and_delays_no_other_document(source, told):
    def fail(**_):
        raise RuntimeError

    arrival = capture(source, "ato", act({2: 20}))
    other = capture(source, "noticia", paragraphs("Uma notícia qualquer."))
    signals.amendments_announced.connect(fail)
    try:
        for awaited in ([arrival.pk], []):
            run_pass()
            assert list(queue.unhandled_changes()) == awaited
            AnalysisClaim.objects.update(not_before=None)
    finally:
        signals.amendments_announced.disconnect(fail)
    assert (Amendment.objects.count(), DocumentNorm.objects.get().pk) == (0, other.document_id)
    run_pass()
    assert Amendment.objects.get().announced_by == arrival


def test_a_worker_that_lost_its_claim_stores_nothing(source):
    page = capture(source, "lei", law((10,), "Art. 2º Aplica-se a CLT.")).document
    [late] = next_steps([page.pk])
    late.read(Names())
    analysed(source, "lei", law())
    storing.store([late])
    assert not Citation.objects.exists()


def test_several_workers_agree_with_one(transactional_db, told, monkeypatch):
    monkeypatch.setattr(worker, "BATCH_SIZE", 1)
    source = registered()
    capture(source, "lei", law((21, 10, 10)))
    for number, copy in itertools.product((1, 2, 3), "ab"):
        capture(source, f"{number}{copy}", act({number: 21}, 9000 + number))

    def work():
        try:
            run_pass()
        finally:
            connection.close()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(Amendment.objects.values_list("state", flat=True)) == ["ANNOUNCED", "ANNOUNCED", "CONSOLIDATED"]
    assert sorted(said for _, said in told) == [["Art. 1º"], ["Art. 2º"], ["Art. 3º"]]
    assert not PendingAnalysis.objects.exists()
