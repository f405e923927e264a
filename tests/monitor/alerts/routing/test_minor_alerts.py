"""Only the subscriptions that ask are told of minor changes."""

from ingestion.models import Document
from monitor.models.alerts import Incident
from tests.support.alerts import add_channel, subscribe, sync
from tests.support.engine import add_source
from tests.support.pages import index, law
from tests.support.receivers import text_of


def publish(origin, day):
    for path, markup in (("/lei", law()), ("/", index("/lei"))):
        url = origin.serve(path, markup.replace("</main>", f"</main><aside><p>Inscrições até {day}</p></aside>"))
    return url


def test_a_minor_change_reaches_those_who_ask_and_whose_filters_it_passes(hook, origin, mailbox):
    source = add_source(publish(origin, "30/06"))
    filters = {
        "todas": {"minor": True, "changes": False},
        "pagina": {"minor": True, "document": Document.objects.get(url=origin.url("/lei"))},
        "palavra": {"minor": True, "keywords": ["inscricoes"]},
        "outra-palavra": {"minor": True, "keywords": ["tarifa"]},
        "artigo": {"minor": True, "articles": ["2"]},
        "padrao": {},
    }
    for name, each in filters.items():
        subscribe(add_channel("EMAIL", f"{name}@example.org"), **each)
    publish(origin, "15/07")
    sync(source)
    assert sorted(message["To"].partition("@")[0] for message in mailbox.messages) == ["pagina", "palavra", "todas"]
    assert ("Fora do conteúdo" in text_of(mailbox.messages[0]), hook.events()) == (True, [])

    subscribe(hook.channel, minor=True)
    publish(origin, "31/07")
    sync(source)
    [event] = hook.events()
    assert [(change["minor"], change["aside"][0]["new"]) for change in event["changes"]] == [
        (True, "Inscrições até 31/07")
    ]
    assert not Incident.objects.exists()
