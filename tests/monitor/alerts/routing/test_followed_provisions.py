from importlib import import_module

from django.apps import apps

from monitor.alerts.service.problems import Code, Problems
from monitor.alerts.service.subscriptions import save_subscription
from monitor.models.alerts import Subscription
from tests.monitor.alerts.routing.test_routing import follow, told
from tests.support.alerts import deliver, subscribe, sync
from tests.support.api import march, registered, show
from tests.support.engine import add_source
from tests.support.pages import law, paragraphs
from tests.support.research import catch_up


def test_a_follower_hears_its_provision_and_what_is_inside_it(transactional_db, origin, mailbox):
    def norm(days):
        items = ["1. OBJETIVO", "1.2 O agente informa:", "1.2.1 Os dados, nestes prazos:", f"a) {days} dias;"]
        return paragraphs(*items, "b) um mês.", "1.20 Há multa.", "ANEXO II", f"1.20 A multa é de {days} reais.")

    source = add_source(origin.serve("/norma", norm(10)), max_depth=0)
    deliver()
    hearing, deaf = (
        ["1", "1.2", "1.2.1 a)", "Anexo 2", "Anexo II, 1.20"],
        ["1.20", "12", "art. 1º", "1.2.1, b", "Anexo I"],
    )
    for number, typed in enumerate(hearing + deaf):
        follow(str(number), articles=[typed])
    origin.serve("/norma", norm(20))
    sync(source)
    assert told(mailbox) == list("01234")


def test_followers_of_any_provision_hear_that_the_whole_norm_was_revoked(source, origin, mailbox):
    follow("article", articles=["3"])
    follow("word", keywords=["tarifa"])
    follow("absent-article", articles=["30"])
    follow("absent-word", keywords=["poço"])
    origin.serve("/lei", law().replace("<p>Art. 1º", "<p>(Revogada pela Lei nº 9, de 2027)</p><p>Art. 1º"))
    sync(source)
    assert told(mailbox) == ["article", "word"]
    assert all("Norma revogada pela Lei nº 9, de 2027" in message["Subject"] for message in mailbox.messages)


def test_items_stored_without_their_dots_are_repaired_or_flagged(db):
    norms, laws = registered("/normas"), registered("/leis")
    items = ["1.2 Há registro.", "1.21 Há prazo.", "3.4 Há aviso.", "12.1 Há multa.", "12.11.2.1 Há manual."]
    norm = show(norms, paragraphs(*items), march(1)).document
    show(laws, paragraphs("Art. 12. Há taxa.", "Art. 37. Há isenção."), march(1))
    catch_up()
    cases = [
        ({"document": norm}, ["121121", "12"], ["12.11.2.1", "1.2"], []),
        ({"connection": norms}, ["121"], ["1.21", "12.1"], ["121"]),
        ({"connection": laws}, ["12", "5", "ADCT 76"], ["12", "5", "ADCT 76"], []),
        ({}, ["121121", "37"], ["12.11.2.1", "37"], []),
        ({}, ["12", "34"], ["12", "34", "3.4"], ["12", "34"]),
        ({"document": norm}, ["987654"], ["987654"], ["987654"]),
    ]
    stored = [subscribe(via="FEED", **scope) for scope, *_ in cases]
    for subscription, (_scope, articles, *_) in zip(stored, cases, strict=True):
        Subscription.objects.filter(pk=subscription.pk).update(articles=articles)

    import_module("monitor.alerts.migrations.0006_repair_followed_items").repair(apps, None)

    for subscription, (_scope, _articles, repaired, flagged) in zip(stored, cases, strict=True):
        subscription.refresh_from_db()
        assert (subscription.articles, subscription.articles_to_confirm) == (repaired, flagged)
        assert (Code.ARTICLE_TO_CONFIRM in dict(Problems().of(subscription))) == bool(flagged)
    save_subscription(stored[1], stored[1].owner)
    assert not Subscription.objects.get(pk=stored[1].pk).articles_to_confirm
