from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from ingestion.models import Change, Document
from monitor.alerts.routing.matching import ChangedText
from monitor.alerts.routing.terms import terms_of
from monitor.models.alerts import Subscription
from monitor.norms.searching import read_query
from monitor.research.service import run_search
from tests.support.alerts import subscribe, sync
from tests.support.api import API, api_as, browser_as, march, registered
from tests.support.norm_pass import PRESIDENT, capture, run_pass
from tests.support.pages import law, paragraphs
from tests.support.research import catch_up
from tests.support.screens import Screen, at

pytestmark = pytest.mark.slow

SAID = """multa|multas|Licitação|licitações|lícito|suspenderá|de|e-CAC|Lei nº 13.709, de 2018|13.709/2018|Lei 13.709
Portaria 13.709/2019|12.345.678/0001-90|§ 3º-A|§ 3º|10%|CDC|Lei Federal no 5|Lei 5""".replace("\n", "|").split("|")
ASKED = """multa|licitacao|suspender|de|cac|e-cac|Lei 13.709|13.709/18|13709|12345678000190|"§ 3º"|"multa de"|10%|CDC
"multas licitação"|"de Lei 13.709/2018"|"licitação de multa"|art. 2º|lei nº 5|"CDC\"""".replace("\n", "|").split("|")
CLAUSES = st.lists(st.sampled_from(SAID), min_size=1, max_size=4).map(" ".join)
ARTICLES = st.lists(st.tuples(CLAUSES, CLAUSES), min_size=3, max_size=3)
OPERANDS = st.recursive(
    st.sampled_from(ASKED),
    lambda inner: st.builds("({} {}{})".format, inner, st.sampled_from(["", "& ", "OU ", "| ", "-", "!"]), inner),
    max_leaves=4,
)


def consumer_law(articles):
    lines = [(f"Art. {n}º Vale {caput}:", f"I - ou {item}.") for n, (caput, item) in enumerate(articles, 1)]
    return paragraphs("LEI Nº 8.078, DE 11 DE SETEMBRO DE 1990", PRESIDENT, *(line for two in lines for line in two))


@settings(
    derandomize=True,
    max_examples=8,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
@given(ARTICLES, ARTICLES, st.sets(st.integers(0, 2), min_size=1), st.lists(OPERANDS, min_size=15, max_size=15))
def test_a_query_fires_exactly_when_the_strict_search_finds_the_changed_text(db, old, other, changed, queries):
    new = [tuple(f"{text} agora" for text in other[n]) if n in changed else old[n] for n in range(3)]
    with transaction.atomic():
        source = registered()
        capture(source, "lei", consumer_law(old), at=march(1))
        change = ChangedText(capture(source, "lei", consumer_law(new), at=march(3)))
        run_pass()
        catch_up()
        for query in (each for each in queries if _is_comparable(each)):
            searches = [run_search({"q": query, "strict": "true", "at": day}) for day in ("2026-03-02", "2026-03-04")]
            found = {hit.passage.article for each in searches for hit in each.hits(each.results.ids)}
            fires, _positions = change.matches(Subscription(query=query))
            assert fires == any(str(n + 1) in found for n in changed), query
        transaction.set_rollback(True)


def _is_comparable(typed):
    """A norm named alone stands for all of its text, which the search lists once."""
    try:
        query = read_query(typed, Document.objects.all())
    except ValidationError:
        return False
    return not (query.documents and query.is_citation and not query.addresses)


def test_a_query_alerts_and_previews_and_a_bad_one_is_refused(source, origin, hook):
    client, fires, silent = api_as("curator"), "(reclamação OU queixa) -tarifa", "reclamação tarifa"
    Subscription.objects.all().delete()
    for query in ("-multa", "a " * 300):
        assert list(client.post(f"{API}subscriptions/", {"query": query}).json()) == ["query"]
    subscribe(hook.channel, query=silent)
    origin.serve("/lei", law(15))
    sync(source)
    assert not hook.events()
    assert client.post(f"{API}subscriptions/", {"query": fires, "channel": hook.channel.pk}).json()["query"] == fires
    origin.serve("/lei", law(20))
    sync(source)
    assert len(hook.events()) == 1

    catch_up()
    previews = [client.post(f"{API}subscriptions/preview/", {"query": query}).json() for query in (fires, silent)]
    assert [(each["count"], each["complete"]) for each in previews] == [(2, True), (0, True)]
    assert "20 dias" in previews[0]["results"][0]["snippet"]
    Change.objects.filter(pk=previews[0]["results"][1]["id"]).update(detected_at=timezone.now() - timedelta(31))

    browser = browser_as("viewer")
    [link] = [
        each for each in Screen(browser.get(reverse("research-search"), {"q": fires})).links() if "query=" in each
    ]
    assert Screen(browser.get(link)).tree.cssselect("[name=query]")[0].value == fires
    form = {"receive": "FEED", "frequency": "SYNC", "changes": "on", "query": fires}
    assert "Teria avisado de 1 mudança." in browser.post(at("alerts_subscription_preview"), form).text
    assert Subscription.objects.count() == 2


def test_a_stored_keyword_with_no_words_does_not_stop_routing():
    assert not terms_of(Subscription(keywords=["***", "multa"])).found_in("tarifa")
    assert terms_of(Subscription(keywords=["***"])).found_in("tarifa")
