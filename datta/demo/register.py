"""Registers the invented sites, whose common address is the argument."""

import os
import sys
from urllib.parse import urljoin

import django

from datta.demo import company, gazette, laws

EVERY_TEN_SECONDS = "*/10 * * * * *"


def register(address: str) -> None:
    from monitor.models import Connection
    from monitor.norms.service import add_name, norm_named
    from monitor.sources.service import context_named, ensure_source, set_archived

    add_name(norm_named(company.WATER_LAW_URN), company.WATER_LAW_NAME, None)
    context = context_named("Demonstração")
    for site in (laws.PORTAL, gazette.GAZETTE, company.INTRANET):
        url, name = urljoin(address, site.root), f"{site.name} (demonstração)"
        for former in Connection.objects.filter(name=name).exclude(url=url):  # the portal had another port then
            set_archived(former, None, archived=True)
        ensure_source(None, url=url, context=context, name=name, monitoring={"cron": EVERY_TEN_SECONDS})


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "datta.settings"
    django.setup()
    register(sys.argv[1])
