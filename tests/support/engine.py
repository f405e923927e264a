"""Runs the workers' own loops in the test's process, on real Postgres, Redis and HTTP. Needs `transactional_db`."""

import time

from monitor.engine.fetching import fetch_due
from monitor.engine.ingesting import ingest_due
from monitor.engine.starting import request_run
from monitor.models import Run
from monitor.sources import context_named, ensure_source


def work(timeout=30):
    """Until no run is left."""
    deadline = time.monotonic() + timeout
    while Run.objects.filter(status="RUNNING").exists():
        assert time.monotonic() < deadline, "a run never ended"
        fetch_due()
        ingest_due()


def add_source(url, **values):
    """A source whose first sync has ended."""
    connection, _ = ensure_source(None, url=url, context=context_named("Testes"), **values)
    work()
    return connection


def sync(connection, kind=Run.Kind.SYNC):
    run = request_run(connection, None, kind)
    work()
    run.refresh_from_db()
    return run


def reconcile(connection):
    return sync(connection, Run.Kind.RECONCILIATION)


def outcomes(run):
    """The outcome of each path that the run checked."""
    return {"/" + check.target.url.split("/", 3)[3]: check.outcome for check in run.checks.all()}


def page(body, title="Portal"):
    return (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{title}</title></head><body>'
        f'<nav><a href="/menu">Menu</a></nav><main><h1>{title}</h1>{body}</main><footer>Rodapé</footer></body></html>'
    )


def law(days=30, title="Lei nº 1.234, de 2020"):
    """`days` is in article 2."""
    articles = [
        "Art. 1º Esta Lei dispõe sobre a tarifa do transporte coletivo e sobre os direitos dos usuários.",
        f"Art. 2º A concessionária responderá às reclamações no prazo de {days} dias.",
        "Art. 3º O órgão regulador publicará relatório anual sobre a qualidade do serviço.",
        "Art. 4º Esta Lei entra em vigor na data de sua publicação.",
    ]
    return page("".join(f"<p>{article}</p>" for article in articles), title)


def index(*paths):
    links = "".join(f'<li><a href="{path}">Norma {path}</a></li>' for path in paths)
    return page(f"<p>Normas em vigor publicadas por este órgão.</p><ul>{links}</ul>", "Legislação")
