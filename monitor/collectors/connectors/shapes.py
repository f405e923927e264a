"""Reading JSON tolerantly: optional keys may be absent, but an unknown shape is an error, never an empty result."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any, TypeVar

import orjson
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.collectors.protocol import CollectorError

Row = dict[str, Any]
Parsed = TypeVar("Parsed")


def json_of(body: bytes) -> Any:
    try:
        return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        raise CollectorError(_("A resposta não é JSON válido.")) from None


def unexpected(*path: str) -> CollectorError:
    where = ".".join(path) or _("raiz")
    return CollectorError(_("Formato inesperado: “%(where)s” falta ou tem outro tipo de valor.") % {"where": where})


def value_at(data: Any, *path: str) -> Any:
    """None when any step is absent."""
    for key in path:
        if data is None:
            return None
        if not isinstance(data, dict):
            raise unexpected(*path)
        data = data.get(key)
    return data


def object_at(data: Any, *path: str) -> Row:
    if isinstance(found := value_at(data, *path), dict):
        return found
    raise unexpected(*path)


def list_at(data: Any, *path: str, required: bool = True) -> list[Any]:
    """Services derived from XML write a list of one as an object: that is accepted anywhere but at the root."""
    found = value_at(data, *path)
    if isinstance(found, list):
        return found
    if path and found and isinstance(found, dict):
        return [found]
    if found in (None, {}, "") and not required:
        return []
    raise unexpected(*path)


def text_at(data: Any, *path: str, required: bool = False) -> str:
    """Text or a number, with its spacing collapsed."""
    found = value_at(data, *path)
    if isinstance(found, dict | list):
        raise unexpected(*path)
    if isinstance(found, float) and found.is_integer():
        found = int(found)
    text = "" if found is None else " ".join(str(found).replace("\0", "").split())
    if required and not text:
        raise unexpected(*path)
    return text


def number_at(data: Any, *path: str) -> int | None:
    text = text_at(data, *path)
    if text and not (text.isdecimal() and len(text) < 10):
        raise unexpected(*path)
    return int(text) if text else None


def moment_at(data: Any, *path: str) -> datetime | None:
    """An ISO date or time; without a zone, it is Brasília's."""
    if not (text := text_at(data, *path)):
        return None
    try:
        moment = datetime.fromisoformat(text)
        zone = timezone.get_default_timezone()
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    except (ValueError, OverflowError):
        raise unexpected(*path) from None


def date_at(data: Any, *path: str) -> date | None:
    return moment.date() if (moment := moment_at(data, *path)) else None


def each(rows: Iterable[Any], parse: Callable[[Any], Parsed], errors: list[str]) -> list[Parsed]:
    """Parse the rows. A bad one is skipped and described in `errors`, which is meant for `ParsedPage.errors`."""
    parsed = []
    for position, row in enumerate(rows, 1):
        try:
            parsed.append(parse(row))
        except CollectorError as error:
            errors.append(_("item %(position)d: %(error)s") % {"position": position, "error": error})
    return parsed
