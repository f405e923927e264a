"""Following a page's meta refresh, which is a redirect written in HTML."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

from django.utils.translation import gettext as _

from ingestion.reading import Rules, read
from ingestion.versions.moves import refresh_of
from monitor.collectors.protocol import CollectorError
from monitor.collectors.source_client import SourceClient
from monitor.models import Connection, Problem
from monitor.net.messages import Response

MOST_REFRESHES = 5
LARGEST_PAGE = 128 * 1024  # a larger page is kept as a document, and its destination is fetched as a part of it
_MAY_REFRESH = re.compile(rb"""-(?i:equiv\s*=\s*["']?refresh)""")  # a start with no case is found much sooner


def follow_refresh(client: SourceClient, response: Response) -> Response:
    """The answer that a browser would end on. As after a temporary redirect, the permanent address stays."""
    if client.connection.strategy == Connection.Strategy.API_CURSOR:
        return response
    for _hop in range(MOST_REFRESHES + 1):
        if not (onward := _onward(response, client.connection)):
            return response
        response = replace(client.get(onward), permanent_url=response.permanent_url)
    raise CollectorError(_("A página redireciona sem parar, por meta refresh."), Problem.LANDING)


def _onward(response: Response, connection: Connection) -> str:
    if response.status not in (200, 203) or len(response.body) > LARGEST_PAGE:
        return ""
    if onward := refresh_by_header(response.headers.items(), response.url):
        return onward
    if not _MAY_REFRESH.search(response.body):
        return ""
    content_type = response.headers.get("content-type", "")
    return refresh_of(
        read(response.body, response.url, content_type=content_type, rules=Rules(charset=connection.charset))
    )


def refresh_by_header(headers: Iterable[Sequence[str]], url: str) -> str:
    """A Refresh header has the syntax of the meta tag, so it is read as one."""
    said = (value for name, value in headers if name.lower() == "refresh")
    tags = "".join(f'<meta http-equiv="refresh" content="{escape(value)}">' for value in said)
    return tags and refresh_of(read(f"<html><head>{tags}</head></html>".encode(), url))
