"""What the pages of subscriptions and channels say, to one person and to two at once."""

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.utils import timezone

from audit.models import AuditEvent
from monitor.accounts.service import create_user
from monitor.alerts.service.subscriptions import save_subscription, set_feed
from monitor.models import Connection
from monitor.models.alerts import Channel, Subscription
from tests.support.alerts import add_channel, queue, subscribe
from tests.support.screens import Visitor, at


@pytest.fixture
def ana(transactional_db):
    return Visitor("ana", "admin")


def filled(screen):
    """The form as a browser would send it back."""
    [form] = screen.tree.cssselect("form#subscription_form, form#channel_form")
    return {name: value.removeprefix("\n").replace("\n", "\r\n") for name, value in form.form_values()}


def test_a_subscription_that_can_tell_no_one_says_why(ana, source, hook, settings):
    settings.DATTA_EMAIL_URL = ""
    eva, rui, lia = (create_user(name, "viewer", email=f"{name}@example.org")[0] for name in ("eva", "rui", "lia"))
    expected = {
        hook.subscription: [],
        subscribe(hook.channel, articles=["2"], connection=source): [],
        subscribe(hook.channel, articles=["2", "999"], connection=source): ["ARTICLE_MISSING"],
        subscribe(add_channel("EMAIL", "rh@example.org")): ["NO_MAIL_SERVER"],
        subscribe(owner=eva): ["NO_MAIL_SERVER"],
        subscribe(owner=rui): ["NO_ADDRESS"],
        subscribe(owner=lia): ["OWNER_INACTIVE"],
        (feed := subscribe(via="FEED")): ["NO_FEED"],
    }
    set_feed(feed, ana.user, enabled=False)
    User.objects.filter(pk=rui.pk).update(email="")
    User.objects.filter(pk=lia.pk).update(is_active=False)

    listed = ana.get("/api/v1/subscriptions/").json()["results"]
    codes = {each["id"]: [problem["code"] for problem in each["problems"]] for each in listed}
    assert codes == {subscription.pk: codes for subscription, codes in expected.items()}
    states = ana.open(at("alerts_subscription_changelist")).texts(".field-situation")[::-1]
    assert [state == "Ativa" for state in states] == [not codes for codes in expected.values()]
    assert "não tem: nº 999." in states[2]
    assert "O feed está desligado" in ana.open(at("alerts_subscription_change", feed)).text

    Connection.objects.update(archived_at=timezone.now())
    assert "arquivada" in ana.open(at("alerts_subscription_changelist")).text


def test_two_people_editing_a_subscription_keep_each_others_edits(ana, hook):
    rui, page = (
        Visitor("rui", "curator"),
        at("alerts_subscription_change", subscribe(hook.channel, keywords=["a", "b"])),
    )
    hers, his = filled(ana.open(page)), filled(rui.open(page))
    del hers["incidents"]
    ana.submit(page, **hers | {"keywords": "tarifa\r\npedágio"})
    rui.submit(page, **his | {"frequency": "DAILY"})
    stored = Subscription.objects.values_list("keywords", "frequency", "incidents")
    assert stored.first() == (["tarifa", "pedágio"], "DAILY", False)

    clash = ana.submit(page, **hers | {"frequency": "WEEKLY"})
    assert "outra pessoa mudou “Frequência” para “Resumo diário" in clash.text
    assert stored.first()[1] == "DAILY"
    ana.submit(page, **filled(clash))
    assert stored.first() == (["tarifa", "pedágio"], "WEEKLY", False)


def test_keywords_that_two_people_add_are_all_kept_and_a_new_form_keeps_its_prefilled_filter(ana, hook, source):
    new = filled(ana.open(at("alerts_subscription_add"), connection=source.pk, keywords="multa"))
    ana.submit(at("alerts_subscription_add"), **new | {"receive": hook.channel.pk})
    rui, page = Visitor("rui", "curator"), at("alerts_subscription_change", Subscription.objects.first())
    hers, his = filled(ana.open(page)), filled(rui.open(page))
    ana.submit(page, **hers | {"keywords": "multa\r\ntarifa"})
    rui.submit(page, **his | {"keywords": "multa\r\npedágio"})
    stored = Subscription.objects.values_list("connection", "keywords").first()
    assert stored == (source.pk, ["multa", "tarifa", "pedágio"])


def test_two_admins_editing_a_channel_keep_each_others_edits(ana, hook, origin):
    rui, page = Visitor("rui", "admin"), at("alerts_channel_change", hook.channel)
    hers, his = filled(ana.open(page)), filled(rui.open(page))
    ana.submit(page, **hers | {"name": "ERP", "url": origin.url("/hers")})
    clash = rui.submit(page, **his | {"url": origin.url("/his")})
    assert "Outra pessoa trocou o endereço" in clash.text
    assert Channel.objects.get().url == origin.url("/hers")
    rui.submit(page, **filled(clash))
    assert (Channel.objects.get().name, Channel.objects.get().url) == ("ERP", origin.url("/his"))


def test_a_button_of_an_outdated_page_does_not_undo_what_someone_else_did(ana, hook, source):
    rui, delivery = Visitor("rui", "curator"), queue(hook.channel, source.documents.get().changes.get())
    create_feed = rui.open(at("alerts_subscription_change", hook.subscription)).values("Criar um feed")
    send_now = rui.open(at("alerts_delivery_change", delivery)).values("Enviar agora")
    ana.submit(at("alerts_subscription_issue_feed", hook.subscription), **create_feed)
    ana.submit(at("alerts_delivery_cancel", delivery), **send_now)
    address = Subscription.objects.get().feed_url

    assert "Isto mudou" in rui.submit(at("alerts_subscription_issue_feed", hook.subscription), **create_feed).html
    assert "Isto mudou" in rui.submit(at("alerts_delivery_retry", delivery), **send_now).html
    assert Subscription.objects.get().feed_url == address != ""
    assert hook.channel.deliveries.get().status == "CANCELLED"


def test_saving_an_old_copy_does_not_bring_back_a_feeds_old_address(ana):
    old_copy = subscribe(via="FEED")
    set_feed(Subscription.objects.get(), ana.user, enabled=False)
    save_subscription(old_copy, ana.user)
    assert Subscription.objects.get().feed_url == ""


def test_the_audit_log_has_a_subscriptions_before_and_after(ana, hook):
    ana.patch(f"/api/v1/subscriptions/{hook.subscription.pk}/", {"frequency": "DAILY"}, "application/json")
    event = AuditEvent.objects.get(action="SUBSCRIPTION.UPDATED")
    assert [event.details[side]["frequency"] for side in ("before", "after")] == ["SYNC", "DAILY"]
    assert "A cada verificaçãoResumo diário" in ana.open(at("audit_auditevent_change", event)).text


def test_the_admins_own_messages_suit_a_feminine_noun(ana, hook):
    form = {"receive": hook.channel.pk, "frequency": "SYNC", "changes": "on", "enabled": "on"}
    pages = [ana.submit(at("alerts_subscription_add"), **form)]
    made = Subscription.objects.first()
    pages.append(ana.submit(at("alerts_subscription_change", made), **form))
    pages.append(ana.submit(at("alerts_subscription_delete", made), post="yes"))
    pages.append(ana.submit(at("alerts_subscription_change", made), **form))
    for page, ending in zip(
        pages, ["cadastro feito", "alterações salvas", "exclusão feita", "não existe"], strict=True
    ):
        assert ending in page.html
        assert "O assinatura" not in page.html


def test_every_model_of_alerts_has_a_portuguese_name():
    models = apps.get_app_config("alerts").get_models()
    assert [model for model in models if "verbose_name_plural" not in model._meta.original_attrs] == []
