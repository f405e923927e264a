"""A large archive, made in SQL: a thousand copies of one portal of 100 documents that DATTA really captured.

A copy's id is `copy * 1000 + the original's`, so that copies of related rows find each other without a look-up.
"""

from typing import Any

from psycopg import Connection

from benchmarks import bulk
from benchmarks.product import Datta
from tests.support.laws import invented_law
from tests.support.origin import Origin
from tests.support.pages import index, page

COPIES = 1000
LAWS = 99
ARTICLES = 5
DAYS = 50  # each with one run of every source
CONTEXTS = 200
RUN_IDS_A_DAY = 2_000_000

EACH_COPY = f"generate_series(1, {COPIES}) copy"
EACH_SOURCE = f"(SELECT copy * 1000 + tenth AS source FROM {EACH_COPY}, generate_series(0, 9) tenth) sources"
EACH_DAY = f"generate_series(1, {DAYS}) day"
THAT_DAY = f"now() - ({DAYS} - day) * interval '1 day'"
LONG_AGO = f"now() - interval '{DAYS} days'"
DAY_AMENDED = f"({DAYS} - copy % 30)"
TOMORROW = "now() + interval '12 hours' + source * interval '10 ms'"


def fill(datta: Datta, origin: Origin) -> None:
    _capture_portal(datta, origin)
    with datta.stack.database() as database, bulk.loading(database), database.transaction():
        _copy_sources(database)
        _copy_documents(database)
        _copy_runs(database)
        _copy_records(database)


def _capture_portal(datta: Datta, origin: Origin) -> None:
    """Every fifth law is then amended."""

    def publish(number: int, days: int) -> None:
        lines = [line for _path, line in invented_law(number, ARTICLES - 1)]
        lines.append(f"Art. {ARTICLES}º O prazo da Lei nº 14.{number:03}, de 2021, é de {days} dias.")
        origin.serve(f"/{number}", page("".join(f"<p>{line}</p>" for line in lines), f"Resolução nº {number}"))

    for number in range(LAWS):
        publish(number, 30)
    source = datta.register(origin.serve("/", index(*(f"/{number}" for number in range(LAWS)))), max_pages=LAWS + 1)
    datta.sync(source, first=True)
    for number in range(0, LAWS, 5):
        publish(number, 15)
    datta.sync(source)
    datta.wait_for_passes()
    datta.wait_for("SELECT bool_and(routed) FROM monitor_detection")
    datta.api.get("changes/feed/")  # gives each change its place in the feed


def _copy_sources(database: Connection[Any]) -> None:
    _copy(database, "ingestion_context", f"generate_series(2, {CONTEXTS + 1}) n", id="n", name="'Tema ' || n")
    names = {"name": "'Órgão ' || source", "context_id": f"2 + source / 1000 % {CONTEXTS}"}
    _copy(database, "ingestion_source", EACH_SOURCE, id="source", **names)
    identity = {"source_ptr_id": "source", "url": "url || '?' || source", "fingerprint": "md5(source::text)"}
    _copy(database, "monitor_connection", EACH_SOURCE, created_at=LONG_AGO, **identity)
    # A source whose next time is later than its cron allows would be checked at once.
    cron = "'0 0 ' || extract(hour FROM (now() + interval '18 hours') AT TIME ZONE timezone) || ' * * *'"
    times = {"next_check_at": TOMORROW, "next_reconciliation_at": TOMORROW, "cron": cron, "reconciliation_cron": cron}
    _copy(database, "monitor_monitoring", EACH_SOURCE, connection_id="source", last_sync_id=_run(DAYS), **times)


def _copy_documents(database: Connection[Any]) -> None:
    amended = database.execute("SELECT max(started_at) FROM monitor_run").fetchall()[0][0]

    def copy(table: str, ids: str, times: str = "", **more: str) -> None:
        changed = {column: f"copy * 1000 + {column}" for column in ids.split()}
        for column in times.split():
            then = f"now() - ({DAYS} - {DAY_AMENDED}) * interval '1 day'"
            changed[column] = (
                f"CASE WHEN {column} < '{amended}' THEN {LONG_AGO} WHEN {column} IS NOT NULL THEN {then} END"
            )
        _copy(database, table, EACH_COPY, **changed, **more)

    source = "copy * 1000 + document_id % 10"
    copy("ingestion_document", "id", source_id="copy * 1000 + id % 10", title="title || '-' || copy")
    copy("norms_documentnorm", "document_id snapshot_id")
    copy("ingestion_snapshot", "id", "captured_at")
    copy("ingestion_version", "id document_id snapshot_id", "valid_from valid_to left_after")
    ids = "id document_id old_version_id new_version_id snapshot_id feed_position"
    copy("ingestion_change", ids, "detected_at previously_seen_at")
    run = f"(SELECT {_run(DAY_AMENDED, source)} FROM ingestion_change WHERE id = change_id)"
    copy("monitor_detection", "change_id", run_id=run)
    copy("monitor_target", "id document_id", connection_id=source, links="NULL")
    terms = f"'@' || {source} || ' #' || copy * 1000 + document_id || regexp_replace(terms, '^[^ ]+ [^ ]+', '')"
    with bulk.indexed_afterwards(database, "search_passage"):
        copy("search_passage", "id document_id", "valid_from valid_to", source_id=source, terms=terms)


def _copy_runs(database: Connection[Any]) -> None:
    status = "CASE WHEN day % 7 = 0 THEN 'MATCHED' WHEN (source + day) % 41 = 0 THEN 'PARTIAL' ELSE 'NO_CHANGES' END"
    with bulk.indexed_afterwards(database, "monitor_run"):
        _copy(
            database,
            "monitor_run",
            f"{EACH_DAY}, {EACH_SOURCE} WHERE id = 1 ORDER BY day",
            id=_run("day"),
            connection_id="source",
            kind="CASE WHEN day % 7 = 0 THEN 'RECONCILIATION' ELSE 'SYNC' END",
            status=status,
            trigger="'SCHEDULED'",
            triggered_by_id="NULL",
            started_at=THAT_DAY,
            finished_at=THAT_DAY,
            pages_checked="10",
            documents_new="0",
            state="'{}'",
        )
    targets = "(SELECT id AS target, connection_id AS source FROM monitor_target WHERE id > 1000 ORDER BY 2) targets"
    with bulk.indexed_afterwards(database, "monitor_check"):
        for day in range(1, DAYS + 1):
            _copy(
                database,
                "monitor_check",
                f"{targets} WHERE id = 1",
                id=_run(day, "target"),
                run_id=_run(day),
                target_id="target",
                checked_at=THAT_DAY.replace("- day", f"- {day}"),
                outcome="'UNCHANGED'",
            )


def _copy_records(database: Connection[Any]) -> None:
    """Ten audit events a source, before the hash chain; an incident for one source in five, a tenth of them open."""
    first = "id = (SELECT min(id) FROM audit_auditevent WHERE source_id IS NOT NULL)"
    rows = f"generate_series(1, 10) day, {EACH_SOURCE} WHERE {first}"
    _copy(database, "audit_auditevent", rows, id=f"-({_run('day')})", source_id="source", previous_hash=_run("day"))
    database.execute(
        "INSERT INTO alerts_incident (topic, kind, connection_id, title, detail, advice, state, opened_at, seen_at,"
        " resolved_at, reminders) SELECT 'drift:' || source, 'DRIFT', source, 'O acervo diverge', '', '', '{}', now(),"
        f" now(), CASE WHEN source % 10000 > 5 THEN now() END, 0 FROM {EACH_SOURCE} WHERE source % 5 = 0"
    )
    database.execute(
        "INSERT INTO alerts_delivery (id, message_id, kind, recipient, address, lane, status, created_at, attempts,"
        " error, sent_at) SELECT change_id, gen_random_uuid(), 'CHANGES', 'Equipe', '', '', 'SENT', now(), 1, '', now()"
        " FROM monitor_detection JOIN ingestion_change ON id = change_id WHERE NOT baseline AND id > 1000;"
        " INSERT INTO alerts_deliveryitem (delivery_id, change_id) SELECT id, id FROM alerts_delivery WHERE id > 1000"
    )


def _run(day: object, source: str = "source") -> str:
    return f"{day} * {RUN_IDS_A_DAY} + {source}"


def _copy(database: Connection[Any], table: str, joined: str, /, **changed: str) -> None:
    """Insert the table's own rows again, once for each row of `joined`, with some columns changed."""
    names = [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()]
    values = ", ".join(changed.get(name, f'{table}."{name}"') for name in names)
    database.execute(f"INSERT INTO {table} SELECT {values} FROM {table}, {joined}")
