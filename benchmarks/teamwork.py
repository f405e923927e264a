"""Triage, the report, minor changes, clippings, timestamps and moving from another monitor, small and large."""

import json
import tempfile
from argparse import Namespace
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import yaml

from benchmarks import connectors, nginx, portal, product
from benchmarks.measures import Figures
from benchmarks.staging import ALL_TOLD, served_folder, settle, subscribe
from benchmarks.stopwatch import Stopwatch
from tests.support import pages
from tests.support.origin import Origin
from tests.support.receivers import Mailbox
from tests.support.timestamp_authority import TimestampAuthority
from tests.support.waiting import wait_until

LAWS = (10, 2000)
WATCHES = (10, 2000)
ACTS = (50, 5000)
SUBSCRIBERS = 100
TICKED = 500


def run(options: Namespace) -> Figures:
    figures = {f"a week of {laws} changes": week(options, laws) for laws in LAWS}
    figures |= {f"a clipping of {acts} acts": clipping(options, acts) for acts in ACTS}
    return figures | {part.__name__: part(options) for part in (moving_in, timestamps)}


def week(options: Namespace, laws: int) -> Figures:
    """Every law is amended, under a new banner. Then the changes are triaged and reported."""
    with closing(Mailbox()) as mailbox, served_folder(DATTA_EMAIL_URL=mailbox.url) as (www, watch):
        datta, site = watch.datta, portal.Portal(www, laws, options.seed)
        datta.stack.run("adduser", "leitor", "--role", "viewer", "--email", "leitor@example.org")
        source = datta.register(f"{nginx.BASE}/index.html", max_pages=laws + 1)
        settle(datta)
        site.amend(fraction=1)
        datta.sync(source)
        site.amend("all", fraction=0)
        datta.sync(source)
        settle(datta)
        _browse(watch, source)
        _triage(watch, mailbox)
        _report(watch, mailbox)
        restrict = partial(datta.api.patch, f"contexts/{datta.context}/", members=["leitor"])
        watch.once("api: restrict the context", restrict)
        return watch.figures


def _browse(watch: Stopwatch, source: int) -> None:
    api = watch.datta.api
    minor = api.get("changes/", minor="true").json()["results"][0]["id"]
    for name, path in {
        "the source": f"monitor/connection/{source}/change/",
        "inbox": "inbox/",
        "a day of the inbox": f"inbox/day/?source={source}&on={_today(watch)}",
        "a minor change": f"ingestion/change/{minor}/change/",
    }.items():
        watch.repeated(f"admin: {name}", partial(watch.page, path))
    watch.repeated("api: 100 links", partial(api.get, f"connections/{source}/links/", page_size=100))
    watch.repeated("api: 100 minor changes", partial(api.get, "changes/", minor="true", page_size=100))


def _triage(watch: Stopwatch, mailbox: Mailbox) -> None:
    datta, due = watch.datta, str(_today(watch) + timedelta(30))
    first, *changes = [change["id"] for change in datta.api.results("changes/", baseline="false")]
    assign = partial(datta.api.patch, f"changes/{first}/", verdict="AFFECTS", assignee="leitor", due_on=due)
    watch.once("api: triage one", assign)
    watch.repeated("api: a note", partial(datta.api.post, f"changes/{first}/notes/", text="Conferir o contrato."))
    form = {"verdict": "AFFECTS", "assignee": datta.ask("SELECT id FROM auth_user WHERE username = 'leitor'")}
    for start in range(0, len(changes), TICKED):
        ticked = changes[start : start + TICKED]
        submit = partial(watch.submit, "inbox/triage/", _selected_action=ticked, due_on=due, **form)
        watch.once(f"admin: triage {len(ticked)}", submit)
    if datta.api.get("changes/", assignee="leitor").json()["count"] != len(changes) + 1:
        raise RuntimeError("Some changes were not assigned")
    with watch.timing("then the assignee is told"):
        wait_until(lambda: mailbox.to("leitor@example.org"), product.PATIENCE)
        datta.wait_for(ALL_TOLD)
    watch.repeated("admin: the team's work", partial(watch.page, "work/team/"))
    watch.repeated("admin: a triaged change", partial(watch.page, f"ingestion/change/{first}/change/"))


def _report(watch: Stopwatch, mailbox: Mailbox) -> None:
    datta = watch.datta
    watch.repeated("admin: report", partial(watch.page, "report/"))
    watch.once("admin: report, to print", partial(watch.page, "report/print/"))
    watch.repeated("api: report", partial(datta.api.get, "report/"))
    watch.once("api: report's spreadsheet", partial(datta.api.get, "report/spreadsheet/"))
    datta.api.post("report-schedules/", recipient="leitor", frequency="DAILY").raise_for_status()
    before = len(mailbox.to("leitor@example.org"))
    with watch.timing("report by e-mail"):
        datta.ask("UPDATE reports_reportschedule SET next_at = now(), attempt_at = now()")
        wait_until(lambda: len(mailbox.to("leitor@example.org")) > before, product.PATIENCE)


def clipping(options: Namespace, acts: int) -> Figures:
    """A gazette's acts are matched for a hundred subscribers, who each get one message."""
    with (
        closing(Mailbox()) as mailbox,
        product.running(DATTA_EMAIL_URL=mailbox.url) as datta,
        connectors.mock_service("inlabs", 1, 0, options.seed) as pipe,
    ):
        watch = Stopwatch(datta)
        source = datta.register(**pipe.recv())
        settle(datta)
        for number in range(SUBSCRIBERS):
            terms = [portal.OBJECTS[number % len(portal.OBJECTS)], f"multa de R$ {number + 2}.000,00"]
            wishes = {"frequency": "CLIPPING", "keywords": terms[number % 10 > 0 :], "digest_csv": True}
            subscribe(datta, "EMAIL", f"mailto:tema{number}@example.org", connection=source, **wishes)
        pipe.send(acts)
        pipe.recv()
        with watch.timing("sync"):
            datta.sync(source)
        with watch.timing("then matched"):
            datta.wait_for(ALL_TOLD)
        datta.ask("UPDATE alerts_subscription SET digest_due_at = now()")
        # Due clippings are looked for once a minute.
        datta.wait_for("SELECT EXISTS (SELECT FROM alerts_subscription WHERE digest_due_at > now())")
        with watch.timing("from the first one closed until all are sent") as figures:
            datta.wait_for("SELECT NOT EXISTS (SELECT FROM alerts_clippingentry)")
            datta.wait_for("SELECT NOT EXISTS (SELECT FROM alerts_delivery WHERE status = 'PENDING')")
            figures["entries"] = datta.ask("SELECT count(*) FROM alerts_deliveryitem")
        return watch.figures


def moving_in(options: Namespace) -> Figures:
    with served_folder() as (www, watch), Origin() as receiver:
        (www / "lei.htm").write_text(pages.law())
        for count in WATCHES:
            urls = [f"http://127.0.3.{n % 250 + 1}:{nginx.PORT}/lei.htm?{count}-{n}" for n in range(count)]
            jobs = [{"url": f"{url}-u", "filter": [{"css": "body"}, "html2text"]} for url in urls]
            alerted = {"include_filters": ["body"], "notification_urls": [receiver.url().replace("http", "post")]}
            watches = {f"w{number}": {"url": f"{url}-c", **alerted} for number, url in enumerate(urls)}
            for name, text in {
                "urls.yaml": yaml.safe_dump_all(jobs),
                "url-watches.json": json.dumps({"watching": watches}),
            }.items():
                (file := www.parent / name).write_text(text)
                watch.command(f"datta import {name}, {count}, dry run", "import", file, "--dry-run")
                watch.command(f"datta import {name}, {count}", "import", file)
                settle(watch.datta)
        return watch.figures


def timestamps(options: Namespace) -> Figures:
    with tempfile.TemporaryDirectory() as work, Origin() as origin:
        authority = TimestampAuthority(Path(work))
        url = origin.handle("/carimbo", authority.answer)
        with product.running(DATTA_TIMESTAMP_URL=url, DATTA_TIMESTAMP_CA=str(authority.root)) as datta:
            watch = Stopwatch(datta)
            watch.command("datta timestamp", "timestamp")
            watch.command("datta verify", "verify")
            return watch.figures


def _today(watch: Stopwatch) -> date:
    today: date = watch.datta.ask("SELECT (now() AT TIME ZONE 'America/Sao_Paulo')::date")
    return today
