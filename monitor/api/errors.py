"""What each refusal of a use case looks like over HTTP."""

import logging
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, RequestDataTooBig, TooManyFieldsSent, ValidationError
from django.db import InterfaceError, OperationalError
from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import exceptions, status, views
from rest_framework.response import Response
from rest_framework.settings import api_settings

from ingestion.versions.decisions import NotPendingError
from monitor.api.parsing import BodyTooLargeError
from monitor.common.errors import EditConflictError, RunRefusedError
from monitor.engine.runs.starting import AlreadyRunningError, TooManyRunsError

logger = logging.getLogger(__name__)


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case TooManyRunsError():
            return _answer(error, status.HTTP_429_TOO_MANY_REQUESTS, headers={"Retry-After": str(error.seconds)})
        case AlreadyRunningError():
            running = "reconciliation_id" if error.run.is_reconciliation else "sync_id"
            return Response({"detail": str(error), running: error.run.pk}, status.HTTP_409_CONFLICT)
        case RunRefusedError() | NotPendingError() | EditConflictError():
            return _answer(error, status.HTTP_409_CONFLICT)
        case OperationalError() | InterfaceError():
            logger.error("database unavailable: %s", error)
            return _answer(_("O banco de dados não respondeu. Tente de novo."), status.HTTP_503_SERVICE_UNAVAILABLE)
    return views.exception_handler(_in_portuguese(error), context)


def _in_portuguese(error: Exception) -> Exception:
    match error:
        case ValidationError():
            fields: dict[str, Any] = (
                error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
            )
            if NON_FIELD_ERRORS in fields:
                fields[api_settings.NON_FIELD_ERRORS_KEY] = fields.pop(NON_FIELD_ERRORS)
            return exceptions.ValidationError(fields)
        case Http404():
            return exceptions.NotFound(_("Não encontrado."))
        case RequestDataTooBig():
            return BodyTooLargeError()
        case TooManyFieldsSent():
            return exceptions.ParseError(_("A requisição tem parâmetros demais."))
        case exceptions.NotAuthenticated():
            error.detail = exceptions.ErrorDetail(_("Identifique-se com o cabeçalho Authorization: Token SEU_TOKEN."))
        case exceptions.UnsupportedMediaType():
            error.detail = exceptions.ErrorDetail(
                _("Envie o corpo em JSON, com o cabeçalho Content-Type: application/json.")
            )
    return error


def _answer(message: object, code: int, headers: dict[str, str] | None = None) -> Response:
    return Response({"detail": str(message)}, code, headers=headers)
