"""Changes to triage, recorded with no sync, and the people who are told of them."""

from datetime import timedelta

from django.utils import timezone

from monitor.alerts.sending.retries import hurry
from monitor.alerts.sending.sender import Sender
from monitor.models.alerts import Delivery
from monitor.sources.service import context_named, ensure_source
from tests.support.api import show, user_as
from tests.support.pages import page


def source_in(context, name="Portal", **values):
    url = f"http://127.0.0.1:9/{name}"
    return ensure_source(None, url=url, name=name, context=context_named(context), **values)[0]


def rules(fee=10, days=30, title="Regras de atendimento"):
    articles = [
        "Art. 1º Estas regras valem para todo o atendimento ao público.",
        f"Art. 2º A tarifa é de {fee} reais.",
        f"Art. 3º O prazo de resposta é de {days} dias.",
    ]
    return page(f"<h1>{title}</h1>" + "".join(f"<p>{article}</p>" for article in articles))


def changed(source, key="regras", at=None, **values):
    """The change that `values` make to a document, which is first captured if it is new."""
    at = at or timezone.now()
    if not source.documents.filter(key=key).exists():
        first = show(source, rules(), at - timedelta(seconds=1), key=key)
        type(first).objects.filter(pk=first.pk).update(baseline=True)
    return show(source, rules(**values), at, key=key)


def person(name, role="viewer"):
    user = user_as(role, name)
    user.email = f"{name}@example.org"
    user.save()
    return user


def send_waiting():
    hurry(Delivery.objects.all())
    sender = Sender()
    sender.dispatch()
    while sender.in_progress:
        sender.collect(0.05)
