"""What curators, API clients and operators do besides checking, each on a small and on a large input."""

import time
from argparse import Namespace
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import nginx, portal, product
from benchmarks.measures import Figures, pss_megabytes
from benchmarks.staging import ALL_TOLD, law_of_size, served_folder, settle, subscribe
from benchmarks.stopwatch import Stopwatch
from tests.support import pages
from tests.support.origin import Origin
from tests.support.receivers import Hook, Mailbox
from tests.support.stack import Stack
from tests.support.waiting import wait_until

HOSTS = 250
_A_YEAR = """
WITH older AS (UPDATE monitor_connection SET created_at = now() - interval '365 days' WHERE source_ptr_id = %s),
runs AS (
    INSERT INTO monitor_run
    SELECT (jsonb_populate_record(run, jsonb_build_object(
        'id', -hour, 'status', 'NO_CHANGES', 'trigger', 'SCHEDULED', 'documents_new', 0, 'assessed', true,
        'started_at', now() - hour * interval '1 hour', 'finished_at', now() - hour * interval '1 hour'))).*
    FROM monitor_run run, generate_series(1, 365 * 24) hour RETURNING id, started_at)
INSERT INTO monitor_check (run_id, target_id, checked_at, http_status, outcome, problem, error)
SELECT runs.id, target.id, started_at, 304, 'UNCHANGED', '', '' FROM runs, monitor_target target ORDER BY 1, 2
"""


def run(options: Namespace) -> Figures:
    return {part.__name__: part(options) for part in (starting, sources, burst, huge_change, proof)}


def starting(options: Namespace) -> Figures:
    """Until /healthz answers 200, and until `datta up` has left."""
    start = time.monotonic()
    with Stack() as stack:
        moments = [start, time.monotonic()]
        for step in (stack.stop, stack.start):
            step()
            moments.append(time.monotonic())
        watch = Stopwatch(product.Datta(stack))
        for command in ("--help", "status", "token admin", "adduser leitor --role viewer", "export", "verify"):
            watch.command(f"datta {command}", *command.split())
        names = ("first_start_s", "stop_s", "later_start_s")
        return {name: moments[step + 1] - moments[step] for step, name in enumerate(names)} | watch.figures


def sources(options: Namespace, many: int = 10_000, online: int = 2000, told: int = 2000) -> Figures:
    """Registering one source and many; then what reads them all, and an outage of them all."""
    with served_folder() as (www, watch), Origin() as receiver:
        datta, numbers = watch.datta, count()
        (www / "lei.htm").write_text(pages.law())
        (www / "codigo.htm").write_text(law_of_size(options, portal.HUGE_BYTES))

        def address() -> str:
            number = next(numbers)
            return f"http://127.0.3.{number % HOSTS + 1}:{nginx.PORT}/lei.htm?{number}"

        def listing(size: int) -> Path:
            path = www.parent / f"{size}.csv"
            path.write_text("url,max_depth,context\n" + "".join(f"{address()},0,Tema {n % 20}\n" for n in range(size)))
            return path

        form = {"strategy": "SCRAPE_TEXT", "max_depth": 0, "max_pages": 1, "context": "Benchmark"}
        for name in ("lei", "codigo"):
            preview = partial(watch.submit, "monitor/connection/add/", url=f"{nginx.BASE}/{name}.htm", _preview=1)
            watch.repeated(f"admin: preview {name}", partial(preview, **form))
        watch.repeated("admin: register", lambda: watch.submit("monitor/connection/add/", url=address(), **form))
        fields = form | {"context": datta.context}
        watch.repeated("api: register", lambda: datta.api.post("connections/", url=address(), **fields))
        watch.command("datta add", "add", address(), "--context", "Benchmark", "--max-depth", 0)
        watch.command("datta import, 10", "import", listing(10))
        upload = partial(datta.api.request, "POST", "connections/import/", files={"file": listing(online).read_bytes()})
        watch.once(f"api: import {online}, dry run", partial(upload, data={"dry_run": True}))
        watch.once(f"api: import {online}", upload)
        settle(datta)
        watch.command(f"datta import, {many}", "import", large := listing(many))
        with watch.timing("then all of them checked and indexed"):
            settle(datta)
        watch.command(f"datta import, the same {many}", "import", large)
        watch.once("api: export", lambda: datta.api.get("connections/export/"))
        watch.command("datta export", "export")
        watch.repeated("api: 100 audit events", lambda: datta.api.get("audit-events/", page_size=100))
        watch.repeated("/healthz", lambda: datta.api.get("/healthz"))
        watch.repeated("/metrics", lambda: datta.api.get("/metrics"))
        watch.command("datta verify", "verify")
        _outage(watch, Hook(receiver), told)
        return watch.figures


def _outage(watch: Stopwatch, hook: Hook, told: int) -> None:
    """Every source's last sync is rewritten as failed, so that only the assessment and the alerts are timed."""
    datta = watch.datta
    with watch.timing("an incident opened for every source") as figures:
        datta.ask("UPDATE monitor_run SET status = 'FAILED', aborted = true, error = 'Sem resposta.', assessed = false")
        datta.wait_for(ALL_TOLD)
        figures["incidents"] = datta.ask("SELECT count(*) FROM alerts_incident")
    subscribe(datta, "WEBHOOK", hook.url)
    with watch.timing(f"{told} of them resolved, and told to one webhook"):
        recovered = "status = 'NO_CHANGES', aborted = false, error = '', assessed = false"
        datta.ask(f"UPDATE monitor_run SET {recovered} WHERE id IN (SELECT id FROM monitor_run LIMIT %s)", told)
        wait_until(lambda: len(hook.requests) >= told, product.PATIENCE)


def burst(options: Namespace, laws: int = 1000) -> Figures:
    """One sync finds every law amended, and holds the changes for a curator. Then the collection is backed up."""
    with (
        closing(Mailbox()) as mailbox,
        served_folder(DATTA_EMAIL_URL=mailbox.url) as (www, watch),
        Origin() as receiver,
    ):
        datta, site, hook = watch.datta, portal.Portal(www, laws, options.seed), Hook(receiver)
        policy = {"change_policy": "APENAS_NOTIFICAR"}
        source = datta.register(f"{nginx.BASE}/index.html", max_pages=laws + 1, monitoring=policy)
        settle(datta)
        subscribe(datta, "WEBHOOK", hook.url)
        subscribe(datta, "EMAIL", "mailto:todas@example.org")
        subscribe(datta, "EMAIL", "mailto:resumo@example.org", frequency="DAILY")
        for number, subject in enumerate(portal.OBJECTS):
            subscribe(datta, "EMAIL", f"mailto:tema{number}@example.org", keywords=[subject])
        site.amend(fraction=1)
        with watch.timing(f"sync that holds {laws} changes"):
            datta.sync(source)
        with watch.timing("then told to a webhook and 16 mailboxes"):
            datta.wait_for(ALL_TOLD)
        with watch.timing("their digest"):
            datta.ask("UPDATE alerts_delivery SET next_attempt_at = now() WHERE kind = 'DIGEST'")
            wait_until(lambda: mailbox.to("resumo@example.org"), product.PATIENCE)
        _review(watch, source)
        watch.once("api: evidence package", lambda: datta.api.get(f"connections/{source}/evidence/"))
        watch.command("datta verify", "verify")
        watch.command("datta backup", "backup", backup := www.parent / "backup.zip")
        watch.figures["datta backup"] |= {"mb": backup.stat().st_size / 1e6, "database_mb": datta.database_megabytes()}
        watch.command("datta restore", "restore", backup, "--replace")
        return watch.figures


def _review(watch: Stopwatch, source: int) -> None:
    datta = watch.datta
    pending = [change["id"] for change in datta.api.results("changes/", status="PENDING")]
    watch.repeated("api: 100 changes", lambda: datta.api.get("changes/", page_size=100))
    watch.repeated("api: feed of 100", lambda: datta.api.get("changes/feed/", page_size=100))
    watch.repeated("admin: a change", lambda: watch.page(f"ingestion/change/{pending[0]}/change/"))
    watch.repeated("api: approve one", lambda: datta.api.post(f"changes/{pending.pop()}/approve/"))
    for action, chosen in (("reject", pending[::2]), ("approve", pending[1::2])):
        decide = partial(watch.submit, "ingestion/change/", action=f"{action}_selected", _selected_action=chosen)
        watch.once(f"admin: {action} {len(chosen)}", decide)
    if datta.api.get("changes/", connection=source, status="PENDING").json()["count"]:
        raise RuntimeError("Some changes were not decided")
    settle(datta)


def huge_change(options: Namespace, megabytes: int = 30) -> Figures:
    """A new document is a change that adds every one of its provisions."""
    with served_folder() as (www, watch), Origin() as receiver:
        datta, hook = watch.datta, Hook(receiver)
        (www / "lei.htm").write_text(pages.law())
        (www / "index.html").write_text(pages.index("/lei.htm"))
        source = datta.register(f"{nginx.BASE}/index.html", monitoring={"change_policy": "APENAS_NOTIFICAR"})
        settle(datta)
        subscribe(datta, "WEBHOOK", hook.url)
        (www / "codigo.htm").write_text(law_of_size(options, megabytes * 10**6))
        (www / "index.html").write_text(pages.index("/lei.htm", "/codigo.htm"))
        datta.sync(source)
        with watch.timing("told to a webhook"):
            datta.wait_for(ALL_TOLD)
        change = datta.ask("SELECT id FROM ingestion_change WHERE url LIKE '%codigo.htm'")
        watch.once("admin: the change", lambda: watch.page(f"ingestion/change/{change}/change/"))
        watch.once("admin: its part 500", lambda: watch.page(f"ingestion/change/{change}/change/?part=500"))
        watch.once("api: changes", lambda: datta.api.get("changes/"))
        watch.once("api: changes, abridged", lambda: datta.api.get("changes/", max_provisions=100))
        watch.once("api: 100 of its provisions", lambda: datta.api.get(f"changes/{change}/provisions/", page_size=100))
        watch.once("api: the change", lambda: datta.api.get(f"changes/{change}/"))
        watch.once("admin: approve", lambda: watch.submit(f"ingestion/change/{change}/approve/"))
        settle(datta)
        watch.once("api: feed", lambda: datta.api.get("changes/feed/"))
        watch.once("api: evidence package", lambda: datta.api.get(f"connections/{source}/evidence/"))
        return watch.figures | {"web_mb_afterwards": pss_megabytes(datta.stack.descendants("web"))}


def proof(options: Namespace, laws: int = 24) -> Figures:
    """A source of 25 pages, with a day and then a year of hourly syncs."""
    with served_folder() as (www, watch):
        datta = watch.datta
        portal.Portal(www, laws, options.seed)
        source = datta.register(f"{nginx.BASE}/index.html")
        settle(datta)
        datta.ask(_A_YEAR, source)
        datta.ask("ANALYZE")
        for name, days in (("day", 1), ("year", 365)):
            start = datta.ask("SELECT current_date - %s", days)
            watch.repeated(f"admin: coverage of a {name}", partial(watch.page, f"coverage/{source}/?start={start}"))
            for kind, path in (("CSV", "coverage/csv"), ("package", "evidence")):
                download = partial(datta.api.get, f"connections/{source}/{path}/", start=start)
                watch.once(f"api: {kind} of a {name}", download)
        watch.command("datta evidence, a year", "evidence", source, "--start", start, "-o", www.parent / "year.zip")
        return watch.figures
