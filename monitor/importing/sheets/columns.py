"""The columns of a list of sources: what people call each one, and how its cells are read and written."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import time
from functools import cache
from typing import Any

import orjson
from django.conf import settings
from django.db import models
from django.utils import translation
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from ingestion.reading.folding import fold_letters
from monitor.common.spreadsheets import FORMULA_STARTS
from monitor.models import Connection, Monitoring
from monitor.schedule import PRESETS
from monitor.sources import service

CREDENTIAL = "has_credential"  # exported as yes or no; the secret itself is never exported
_FIRST = ("name", "url", "context", "strategy", "max_depth", "max_pages", *Monitoring.SETTINGS)
COLUMNS = (*_FIRST, *(name for name in service.FIELDS if name not in _FIRST), CREDENTIAL)

# Besides each field's own name and label.
_OTHER_HEADINGS = {
    "name": "título, title, nome da fonte, source name",
    "url": "urls, link, links, endereço, endereços, site, página, address, root url, url da fonte, source url, website",
    "context": "assunto, tema, context name",
    "strategy": "estratégia, coleta, collection strategy",
    "max_depth": "profundidade, depth, maximum depth",
    "max_pages": "máximo de páginas, max páginas, páginas, limite de páginas, pages, maximum pages, max pages per sync",
    "enabled": "habilitado, habilitada, ativo, ativa, monitorada, active, monitoring enabled",
    "cron": "frequência, periodicidade, agendamento, schedule, frequency",
    "timezone": "fuso, time zone",
    "window_start": "início da janela, janela início",
    "window_end": "fim da janela, janela fim",
    "change_policy": "política, policy",
    "reconciliation_cron": "reconciliação, reconciliation, reconciliation schedule",
    "options": "opções",
}
_YES = "sim, s, yes, y, true, verdadeiro, 1, 1.0, 1,0, x, ativo, ativa, on"
_NO = "não, n, no, false, falso, 0, 0.0, 0,0, inativo, inativa, off"
_OTHER_CHOICES = {"texto": "SCRAPE_TEXT", "text": "SCRAPE_TEXT", "arquivos": "DOWNLOAD_FILES", "api": "API_CURSOR"}
_OTHER_CHOICES |= {"files": "DOWNLOAD_FILES", "reingest": "REINGERIR_AUTO", "notify only": "APENAS_NOTIFICAR"}
_PRESET_WORDS = {
    "0 0 6 * * *": "diário, diária, diariamente, daily, daily at 06:00",
    "0 0 */6 * * *": "every 6 hours",
    "0 0 6 * * MON": "semanal, semanalmente, weekly, weekly (monday 06:00)",
}
ON_REQUEST = "Só a pedido"  # a blank cell would mean the default
_NEVER = ("so a pedido", "a pedido", "nunca", "never", "on request")
_PLACEHOLDER = re.compile(r"[-–—]*|n/[ad]|null|none|nan", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#N/[AD]|#(?:REF|VALUE|VALOR|NAME|NOME|NUM|NÚM|NULL|NULO|DIV/0)[!?]")
_NUMBER = re.compile(r"\+?\d{1,9}(?:[.,]\d{1,2}|[.,]\d{4,20}|(?:[.,]\d{1,20})?[eE]\+?0*\d)?")  # 1.000 is ambiguous
_CLOCK = re.compile(r"([0-9]{1,2})(?:[:h]([0-9]{2})(?::00|h|min)?|h) ?([ap]m)?", re.IGNORECASE)


def fold(text: str) -> str:
    """Words alone, with no accents, capitals or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", fold_letters(text)))


def heading_of(column: str) -> str:
    own = {CREDENTIAL: _("Tem credencial"), "window_start": _("Início da janela"), "window_end": _("Fim da janela")}
    return own.get(column) or str(capfirst(_field(column).verbose_name))


def column_named(heading: str) -> str | None:
    """A remark in brackets, as in "URL (obrigatória)", is not part of the name."""
    return _headings().get(fold(heading[:100].partition("(")[0]).replace(" ", ""))


def is_blank(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text))


def read_cell(column: str, text: str) -> Any:
    """Raises ValueError, saying what the column takes."""
    if _FORMULA_ERROR.fullmatch(text):
        raise ValueError(_("A fórmula desta célula deu erro."))
    text = text[1:] if text.startswith("'") and _needs_apostrophe(text) else text
    if "\0" in text:
        raise ValueError(_("O texto não pode conter o caractere nulo."))
    if column in _READERS:
        return _READERS[column](text)
    match field := _field(column):
        case models.BooleanField():
            return _boolean(text)
        case models.IntegerField():
            return _whole_number(text)
        case models.TimeField():
            return _clock_time(text)
        case models.TextField():
            return text
    return _choice(field, text) if field.choices else re.sub(r"\s*[\r\n]\s*|\xa0", " ", text)


def write_cell(column: str, source: Connection) -> object:
    """What `read_cell` turns back into the same value."""
    if column == CREDENTIAL:
        return source.has_credentials
    value = getattr(source.monitoring if column in Monitoring.SETTINGS else source, column)
    if column == "reconciliation_cron" and not value:
        return ON_REQUEST
    if isinstance(value, dict):
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode() if value else ""
    if isinstance(value, time):
        return f"{value:%H:%M}"
    if value is None or isinstance(value, int):
        return value
    text = str(_labels(column).get(value, value))
    return f"'{text}" if text and _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    """A leading apostrophe keeps text from being read as a formula, an empty cell or an error."""
    bare = text.lstrip("'")
    is_formula = bare.lstrip().startswith(FORMULA_STARTS) or bare.startswith(("\t", "\r"))
    return is_formula or is_blank(bare) or bool(_FORMULA_ERROR.fullmatch(bare))


@cache
def _field(column: str) -> "models.Field[Any, Any]":
    model = Monitoring if column in Monitoring.SETTINGS else Connection
    return next(field for field in model._meta.fields if field.name == column)


@cache
def _labels(column: str) -> Mapping[Any, object]:
    return dict(_field(column).flatchoices)


@cache
def _headings() -> dict[str, str]:
    headings = {}
    for column in COLUMNS:
        for heading in (column, *_OTHER_HEADINGS.get(column, "").split(", "), *_translations(heading_of, column)):
            headings[fold(heading).replace(" ", "")] = column
    return {heading: column for heading, column in headings.items() if heading}


def _translations(word: Callable[[Any], str], subject: object) -> list[str]:
    words = []
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            words.append(word(subject))
    return words


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(map(fold, text.split(", ")))


@cache
def _choices(field: "models.Field[Any, Any]") -> dict[str, str]:
    names = {fold(name): value for value, label in field.flatchoices for name in (value, *_translations(str, label))}
    return names | {name: value for name, value in _OTHER_CHOICES.items() if value in names.values()}


def _choice(field: "models.Field[Any, Any]", text: str) -> str:
    if value := _choices(field).get(fold(text)):
        return value
    raise ValueError(_("Use um destes: %(list)s.") % {"list": ", ".join(str(label) for _v, label in field.flatchoices)})


def _boolean(text: str) -> bool:
    if fold(text) not in _words(_YES) | _words(_NO):
        raise ValueError(_("Use Sim ou Não."))
    return fold(text) in _words(_YES)


def _whole_number(text: str) -> int:
    if _NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return int(number)
    raise ValueError(_("Use um número inteiro, sem separador de milhar, como 25."))


def _clock_time(text: str) -> time:
    if match := _CLOCK.fullmatch(text):
        hour, minute, half = int(match[1]), int(match[2] or 0), (match[3] or "").lower()
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return time(hour % 12 + 12 * (half == "pm") if half else hour, minute)
    raise ValueError(_("Use uma hora como 22:00 ou 22h30."))


def _schedule(text: str) -> str:
    words = fold(text)
    named = (cron for cron, label in PRESETS.items() if words in _words(f"{label}, {_PRESET_WORDS.get(cron, label)}"))
    return text if text.startswith("@") else next(named, text)  # cron's own @daily is at midnight


def _options(text: str) -> dict[str, Any]:
    try:
        if isinstance(options := orjson.loads(text), dict) and "\\u0000" not in text:
            return options
    except ValueError:
        pass
    raise ValueError(_("Use um objeto JSON, entre chaves."))


def _address(text: str) -> str:
    # Pasting from a page or a chat brings invisible marks, which would become part of the address.
    address = "".join(char for char in text if unicodedata.category(char) != "Cf").strip()
    if re.search(r"[\s;,|]https?://", address, re.IGNORECASE):
        raise ValueError(_("Há mais de um endereço aqui. Use uma linha para cada um."))
    return address


_READERS: dict[str, Callable[[str], Any]] = {
    "url": _address,
    "cron": _schedule,
    "reconciliation_cron": lambda text: "" if fold(text) in _NEVER else _schedule(text),
    "options": _options,
    CREDENTIAL: _boolean,
}
