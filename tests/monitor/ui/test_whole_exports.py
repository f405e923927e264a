"""The database fails at each query of an export in turn."""

import io
import json
import zipfile
from itertools import count

import pytest
from django.db import OperationalError, connection

from monitor.common import spreadsheets
from tests.support.api import API, browser_as, march, registered, show
from tests.support.pages import law


def received(client, path, failing_query):
    """What reaches someone behind a proxy that hides a broken transfer, and whether a query failed."""
    queries, body, status = count(1), b"", 500

    def fail_once(execute, *query):
        if next(queries) == failing_query:
            raise OperationalError
        return execute(*query)

    with connection.execute_wrapper(fail_once):
        try:
            response = client.get(path, {"start": "2026-03-01"} if "passages" not in path else None)
            status = response.status_code
            for chunk in response:
                body += chunk
        except OperationalError:
            pass
    return status, body, next(queries) > failing_query


def looks_whole(path, body):
    if "passages" in path:
        try:
            return all(map(json.loads, body.splitlines()))
        except ValueError:
            return False
    return zipfile.is_zipfile(io.BytesIO(body)) if "evidence" in path else True


@pytest.mark.parametrize(
    "path",
    [
        API + "connections/{0.pk}/coverage/csv/",
        API + "connections/{0.pk}/evidence/",
        API + "contexts/{0.context_id}/passages/",
        "/admin/coverage/{0.pk}/print/",
    ],
)
def test_an_export_that_fails_never_looks_whole(transactional_db, monkeypatch, path):
    monkeypatch.setattr(spreadsheets, "ROWS_PER_CHUNK", 1)
    source, client = registered(), browser_as("admin")
    path = path.format(source)
    for key, day in (("a", 1), ("b", 1), ("a", 2)):
        show(source, law(day), march(day), key=key)
    for failing_query in count(1):
        status, body, failed = received(client, path, failing_query)
        assert (status == 200 and looks_whole(path, body)) == (not failed), failing_query
        if not failed:
            break
    assert failing_query > 4
