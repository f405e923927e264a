"""A spreadsheet or a report that is cut between two rows looks whole, and a proxy may hide that it was cut.

So each is written to disk before its first byte is sent: a failure is then an error, and an answer states its length.
"""

import tempfile
from collections.abc import Callable
from typing import Any
from wsgiref.util import FileWrapper

from django.http import FileResponse, HttpRequest, HttpResponseBase, StreamingHttpResponse

UNMARKED_ENDS = ("text/csv", "text/html")
CHUNK_BYTES = 2**18


def finish_before_sending(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], HttpResponseBase]:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response: HttpResponseBase = get_response(request)
        is_generated = isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse)
        if is_generated and response.get("Content-Type", "").startswith(UNMARKED_ENDS):
            _spool(response)
        return response

    return middleware


def _spool(response: Any) -> None:
    file = tempfile.SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115 - the response closes it
    for chunk in response:
        file.write(chunk)
    response["Content-Length"] = file.tell()
    file.seek(0)
    response.streaming_content = FileWrapper(file, CHUNK_BYTES)
