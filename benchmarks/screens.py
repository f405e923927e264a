"""How long each page, list, search and report takes with 10,000 sources, 100,000 documents and 5 million checks.

It measures for an admin, and then for a curator who is a member of half of the 200 contexts, all of them restricted.
"""

import argparse
import math
import re
import time
from datetime import UTC, datetime, timedelta

import lxml.html
import requests

from benchmarks import archive
from benchmarks.measures import Figures
from benchmarks.product import running
from tests.support.origin import Origin
from tests.support.stack import Api, Stack

REQUESTS = 20
REPORT_REQUESTS = 3
COUNTED = {
    "sources": "monitor_connection",
    "documents": "ingestion_document",
    "passages": "search_passage",
    "runs": "monitor_run",
    "checks": "monitor_check",
}
# The lists that the menu, its tabs and the API's schema name are measured too.
PAGES = """
monitor/connection/?health=bad  monitor/connection/?q=500  monitor/connection/?o=2  monitor/connection/?p=150
monitor/connection/add/  monitor/connection/{source}/change/  monitor/connection/{source}/edit/  import/
monitor/sync/?status=FAILED  monitor/sync/?source={source}  monitor/sync/?p=4000  monitor/sync/{sync}/change/
monitor/reconciliation/{reconciliation}/change/  coverage/{source}/  coverage/{source}/print/
ingestion/change/?show=to-review  ingestion/change/?show=all  ingestion/change/?q=45-500
ingestion/change/{change}/change/  ingestion/document/?q=45-500  ingestion/document/?state=gone
ingestion/document/?state=unreadable  ingestion/document/?p=1000  ingestion/document/{document}/change/
ingestion/version/?q=45-500  ingestion/version/?p=1000  ingestion/version/{version}/change/
research/documents/{document}/text/?at={past}  research/documents/{document}/compare/
research/documents/{document}/article/?article=5  audit/auditevent/?source={source}  audit/auditevent/{event}/change/
alerts/subscription/add/  alerts/incident/{incident}/change/  alerts/delivery/{change}/change/
"""
LISTS = """
connections/?page_size=100  connections/{source}/syncs/  connections/{source}/reconciliations/
connections/{source}/coverage/  syncs/?status=FAILED  syncs/?page=10000  syncs/{sync}/checks/
documents/?connection={source}  documents/?title=45-500  documents/?page=4000  documents/{document}/versions/
changes/?connection={source}&kind=MODIFIED  changes/?context=2&page_size=100  changes/?page=4000
changes/feed/?page_size=100  audit-events/?action=DISCOVERY.ENSURE_SOURCE  incidents/?connection={source}
"""
# Each of these judges the coverage of every source.
REPORTS = "admin/report/coverage/  admin/report/print/  admin/report/spreadsheet/"
SEARCHES = (
    *("editais", "prazo multa contrato", "14.045", "14.045/2021", '"consulta pública"', "multa OU outorga -edital"),
    *("inexistente", "editais&at={past}", "editais&context=2", "editais&connection={source}"),
    '"prazo multa contrato edital registro cadastro"',  # common words, and nowhere in this order
    '"lei prazo"',  # likewise, and every document has both
    '"art art"',  # the worst case: every passage has to be read
)
_SAMPLE = """
SELECT source_id AS source, document_id AS document, change.id AS change, new_version_id AS version,
  (SELECT max(id) FROM monitor_run WHERE connection_id = source_id AND kind = 'SYNC') AS sync,
  (SELECT max(id) FROM monitor_run WHERE connection_id = source_id AND kind <> 'SYNC') AS reconciliation,
  (SELECT max(id) FROM audit_auditevent WHERE source_id = document.source_id) AS event,
  (SELECT max(id) FROM alerts_incident WHERE connection_id / 1000 = source_id / 1000) AS incident
FROM ingestion_change change JOIN ingestion_document document ON document.id = document_id
WHERE NOT baseline ORDER BY change.id DESC LIMIT 1
"""
# The sample's context, and the one that the filters name, have even ids.
_RESTRICT = """
WITH restricted AS (UPDATE ingestion_context SET restricted = true WHERE id > 1 RETURNING id)
INSERT INTO ingestion_context_members (context_id, user_id)
SELECT restricted.id, auth_user.id FROM restricted, auth_user WHERE mod(restricted.id, 2) = 0 AND username = %s
"""


def run(options: argparse.Namespace) -> Figures:
    with Origin() as origin, running(workers=1) as datta:
        start = time.monotonic()
        archive.fill(datta, origin)
        seeding_s = time.monotonic() - start
        rows = {name: datta.ask(f"SELECT count(*) FROM {table}") for name, table in COUNTED.items()}
        of_admin = measure(datta.stack, logged_in(datta.stack), datta.stack.api)
        return {"seeding_s": seeding_s, "rows": rows, **of_admin, "member_of_half": measure_member(datta.stack)}


def measure_member(stack: Stack) -> Figures:
    name = f"membro-{time.time_ns()}"
    browser = logged_in(stack, "curator", name)
    with stack.database() as database:
        database.execute(_RESTRICT, [name])
        database.execute("ANALYZE ingestion_context, ingestion_context_members")
    api = stack.api_as(name)
    if (seen := api.get("contexts/").json()["count"]) != archive.CONTEXTS // 2 + 1:
        raise RuntimeError(f"the member sees {seen} contexts")
    return measure(stack, browser, api, share=0.5)


def measure(stack: Stack, browser: requests.Session, api: Api, share: float = 1) -> Figures:
    """A user who sees a `share` of the rows asks for pages as deep in her shorter lists."""
    with stack.database() as database:
        cursor = database.execute(_SAMPLE)
        sample = dict(zip((column.name for column in cursor.description), cursor.fetchone(), strict=True))
    sample["past"] = datetime.now(UTC).date() - timedelta(40)
    sidebar = lxml.html.fromstring(browser.get(f"{stack.url}/admin/").text).xpath("//*[@class='dt-groups']//a/@href")
    tabs = [
        tab
        for link in sidebar
        for tab in lxml.html.fromstring(browser.get(stack.url + link).text).cssselect(".dt-sections a")
    ]
    menu = dict.fromkeys([*sidebar, *(tab.get("href") for tab in tabs)])
    pages = [*(link.removeprefix("/admin/") for link in menu), *PAGES.split()]
    described = api.get("schema/").json()["paths"]
    paged = [path for path, ways in described.items() if "page_size" in str(ways.get("get", {}).get("parameters"))]
    lists = [path.removeprefix("/api/v1/") for path in paged if not re.search("{|search|passages", path)]
    groups = {
        "admin": (browser, f"{stack.url}/admin/", pages),
        "api": (api.session, api.root, [*lists, *LISTS.split()]),
        "search": (browser, f"{stack.url}/admin/research/?q=", SEARCHES),
        "api_search": (api.session, f"{api.root}search/?q=", SEARCHES[:2]),
    }
    figures = {
        group: {path: p95_ms(session, base + _scaled(path, share).format(**sample)) for path in paths}
        for group, (session, base, paths) in groups.items()
    }
    whole = {path: (browser, f"{stack.url}/{path}") for path in REPORTS.split()}
    whole["api/v1/report/"] = api.session, f"{api.root}report/"
    reports = {path: p95_ms(*asked, REPORT_REQUESTS) for path, asked in whole.items()}
    return {
        "p95_ms": figures,
        "report_ms": reports,
        "worst_p95_ms": {group: max(each.values()) for group, each in figures.items()},
    }


def _scaled(path: str, share: float) -> str:
    return re.sub(r"\b(p|page)=(\d+)", lambda number: f"{number[1]}={int(int(number[2]) * share)}", path)


def logged_in(stack: Stack, role: str = "admin", name: str = "") -> requests.Session:
    name = name or f"medidor-{time.time_ns()}"
    form = {"username": name, "password": stack.run("adduser", name, "--role", role).stdout.split()[-1]}
    session = requests.Session()
    session.trust_env = False
    login = session.get(f"{stack.url}/admin/")
    session.post(login.url, form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
    return session


def p95_ms(session: requests.Session, url: str, count: int = REQUESTS) -> float:
    """One request at a time, the first one included."""
    times = []
    for _ in range(count):
        start = time.perf_counter()
        answer = session.get(url, allow_redirects=False, timeout=60)
        times.append(1000 * (time.perf_counter() - start))
        if answer.status_code != 200:
            raise RuntimeError(f"{url} answered {answer.status_code}")
    return sorted(times)[math.ceil(0.95 * count) - 1]
