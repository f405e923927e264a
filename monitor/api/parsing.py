"""Request bodies: one JSON object, of bounded size and depth, holding only text that Postgres can store."""

from collections.abc import Mapping
from typing import IO, Any

import orjson
from django.conf import settings
from django.utils.translation import gettext as _
from rest_framework import exceptions, parsers, status
from rest_framework.request import Request

MAX_DEPTH = 16


class BodyTooLargeError(exceptions.APIException):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE

    def __init__(self) -> None:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        super().__init__(_("O corpo da requisição passa do limite de %(limit)d MiB.") % {"limit": limit})


class LengthRequiredError(exceptions.APIException):
    status_code = status.HTTP_411_LENGTH_REQUIRED


class JSONObjectParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        body = stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise BodyTooLargeError
        try:
            data = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise exceptions.ParseError(
                _("O corpo não é um JSON válido em UTF-8 (linha %(line)d, coluna %(column)d).")
                % {"line": error.lineno, "column": error.colno}
            ) from None
        if not isinstance(data, dict):
            raise exceptions.ParseError(_("O corpo deve ser um objeto JSON, entre chaves."))
        check_storable(data)
        return data


def check_length_stated(request: Request) -> None:
    """Django reads a chunked body as an empty one, which would make an edit seem to succeed."""
    if "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length"):
        raise LengthRequiredError(_("Informe o tamanho do corpo no cabeçalho Content-Length."))


def check_storable(value: object, depth: int = 0) -> None:
    if isinstance(value, str) and "\0" in value:
        raise exceptions.ParseError(_("O texto não pode conter o caractere nulo."))
    if isinstance(value, dict | list):
        if depth == MAX_DEPTH:
            raise exceptions.ParseError(_("O JSON passa do limite de %(limit)d níveis.") % {"limit": MAX_DEPTH})
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_storable(item, depth + 1)
