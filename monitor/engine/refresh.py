"""Following a page's meta refresh, which is a redirect written in HTML."""

import re
from dataclasses import replace

from django.utils.translation import gettext as _

from ingestion.moves import refresh_of
from ingestion.reading import Rules, read
from monitor.collectors.protocol import CollectorError
from monitor.models import Connection, Problem
from monitor.net.messages import Response
from monitor.polite import PoliteClient

MOST_REFRESHES = 5
LARGEST_PAGE = 128 * 1024  # a larger page is kept, and where it leads is followed as a part of it
_MAY_REFRESH = re.compile(rb"""http-equiv\s*=\s*["']?refresh""", re.IGNORECASE)


def follow_refresh(client: PoliteClient, response: Response) -> Response:
    """The answer that a browser would end on. As after a temporary redirect, the permanent address stays."""
    if client.connection.strategy == Connection.Strategy.API_CURSOR:
        return response
    for _hop in range(MOST_REFRESHES + 1):
        if not (onward := _onward(response, client.connection)):
            return response
        response = replace(client.get(onward), permanent_url=response.permanent_url)
    raise CollectorError(_("A página redireciona sem parar, por meta refresh."), Problem.LANDING)


def _onward(response: Response, connection: Connection) -> str:
    if response.status not in (200, 203) or len(response.body) > LARGEST_PAGE or not _MAY_REFRESH.search(response.body):
        return ""
    content_type = response.headers.get("content-type", "")
    return refresh_of(
        read(response.body, response.url, content_type=content_type, rules=Rules(charset=connection.charset))
    )
