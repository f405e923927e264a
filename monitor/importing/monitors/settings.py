"""Reading another monitor's settings so that none is dropped in silence: what no one takes is listed."""

import re
from collections.abc import Mapping
from typing import Any

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from monitor.importing.entries import Omission

Reason = str | Promise

UNKNOWN = _("O DATTA não tem opção equivalente.")
MISSHAPEN = _("O valor não tem o formato esperado.")
EXECUTES = _("O DATTA não executa comandos nem scripts de um arquivo.")
NARROWS = _("O DATTA não tem este filtro, e avisa também do que ele descartava.")
WORDING = _("Os avisos do DATTA têm texto e formato próprios.")
INSTALLATION = _("No DATTA, isto vale para a instalação toda, e quem define é o operador.")
DESCRIPTIVE = _("É só descritivo, e o DATTA não tem onde guardá-lo.")
FAILURES = _("O DATTA tenta de novo por conta própria, e abre um incidente quando não consegue verificar.")
BROWSER = _("O navegador do DATTA só abre a página e espera que ela carregue. Confira a fonte com a prévia.")

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def by_name(reasons: Mapping[str, Reason]) -> dict[str, Reason]:
    """From a table whose keys are several names, separated by spaces."""
    return {name: reason for names, reason in reasons.items() for name in names.split()}


def is_set(value: Any) -> bool:
    return bool(value) and not (isinstance(value, str) and value.strip().lower() in ("", *_NO))


class Settings:
    """Each method takes a setting away. One of the wrong shape is listed, and read as absent."""

    def __init__(self, values: Mapping[Any, Any], left_out: list[Omission], prefix: str = "") -> None:
        self._values = {str(name): value for name, value in values.items() if value is not None}
        self.left_out, self._prefix = left_out, prefix

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def names(self) -> list[str]:
        return list(self._values)

    def full_name(self, name: str) -> str:
        return self._prefix + _UNSTORABLE.sub("", name)[:100]

    def peek(self, name: str) -> Any:
        return self._values.get(name)

    def take(self, name: str) -> Any:
        return self._values.pop(name, None)

    def text(self, name: str) -> str:
        value = self.take(name)
        return self._as_text(name, value).strip() if value is not None and value is not False else ""

    def texts(self, name: str) -> list[str]:
        """A list, or one value."""
        value = self.take(name)
        items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
        return list(dict.fromkeys(text for item in items if (text := self._as_text(name, item).strip())))

    def flag(self, name: str, *, default: bool = False) -> bool:
        text = str(self.take(name) if name in self else default).lower()
        if text not in _YES + _NO:
            self.omit(name, MISSHAPEN)
            return default
        return text in _YES

    def inner(self, name: str) -> "Settings":
        value = self.take(name)
        if value and not isinstance(value, dict):
            self.omit(name, MISSHAPEN)
        return Settings(value if isinstance(value, dict) else {}, self.left_out, f"{self.full_name(name)}.")

    def pairs(self, name: str) -> dict[str, str]:
        inner = self.inner(name)
        return {key: inner.text(key) for key in inner.names()}

    def skip(self, names: str) -> None:
        """For what is no setting, such as the time of the last check."""
        for name in names.split():
            self.take(name)

    def omit(self, name: str, reason: Reason) -> None:
        omission = Omission(self.full_name(name), str(reason))
        if omission not in self.left_out[-100:]:
            self.left_out.append(omission)

    def omit_rest(self, reasons: Mapping[str, Reason] | None = None, otherwise: Reason = UNKNOWN, **usual: Any) -> None:
        """List all that is left, but for what is off, empty or has its `usual` value."""
        for name in self.names():
            value, reason = self.take(name), (reasons or {}).get(name)
            if value != usual[name] if name in usual else is_set(value) if reason else value:
                self.omit(name, reason or otherwise)

    def _as_text(self, name: str, value: Any) -> str:
        if isinstance(value, str | int | float) and not _UNSTORABLE.search(str(value)):
            return str(value)
        self.omit(name, MISSHAPEN)
        return ""
