"""Registers the demo portal whose address is the argument."""

import os
import sys

import django

EVERY_TEN_SECONDS = "*/10 * * * * *"
NAME = "Portal de Legislação de Vale Imaginário (demonstração)"


def register(url: str) -> None:
    from monitor.models import Connection
    from monitor.sources.service import context_named, ensure_source, set_archived

    for former in Connection.objects.filter(name=NAME).exclude(url=url):  # the portal had another port then
        set_archived(former, None, archived=True)
    context = context_named("Demonstração")
    ensure_source(None, url=url, context=context, name=NAME, monitoring={"cron": EVERY_TEN_SECONDS})


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "datta.settings"
    django.setup()
    register(sys.argv[1])
