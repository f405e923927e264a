"""What an import did, or would do."""

from collections import Counter
from dataclasses import dataclass, field

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.importing.entries import Omission
from monitor.importing.sheets.columns import COLUMNS, heading_of


class Outcome(models.TextChoices):
    NEW = "NEW", gettext_lazy("Nova")
    EXISTING = "EXISTING", gettext_lazy("Já cadastrada")
    RESTORED = "RESTORED", gettext_lazy("Sai do arquivo")
    REPEATED = "REPEATED", gettext_lazy("Repetida")
    FAILED = "FAILED", gettext_lazy("Com erro")


@dataclass
class RowResult:
    sheet: str
    line: int
    place: str
    url: str
    name: str = ""
    context: str = ""
    outcome: Outcome = Outcome.FAILED
    connection: int | None = None
    errors: dict[str, list[str]] = field(default_factory=dict)  # by column, or under "row"
    notes: list[str] = field(default_factory=list)
    left_out: list[Omission] = field(default_factory=list)
    recipients: list[str] = field(default_factory=list)  # the names of channels, or of a user
    is_watched_elsewhere: bool = False

    @property
    def messages(self) -> list[str]:
        errors = [
            f"{heading_of(column)}: {message}" if column in COLUMNS else message
            for column, messages in self.errors.items()
            for message in messages
        ]
        told = [_("Avisa: %(names)s.") % {"names": ", ".join(self.recipients)}] if self.recipients else []
        return [*errors, *self.notes, *told, *map(str, self.left_out)]


@dataclass
class Result:
    dry_run: bool
    notes: list[str]
    rows: list[RowResult]
    left_out: list[Omission]
    new_channels: int
    new_subscriptions: int

    @property
    def messages(self) -> list[str]:
        return [*self.notes, *map(str, self.left_out)]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(row.outcome for row in self.rows)
        return {outcome.lower(): counts[outcome] for outcome in Outcome}

    @property
    def summary(self) -> str:
        if self.dry_run:
            opening = _("Simulação: nada foi gravado. Fontes a cadastrar: %(new)d.")
        else:
            opening = _("Fontes cadastradas: %(new)d.")
        others = {
            "existing": _("Já existiam: %(existing)d."),
            "restored": _("Saem do arquivo: %(restored)d."),
            "repeated": _("Linhas repetidas: %(repeated)d."),
            "failed": _("Linhas com erro: %(failed)d."),
        }
        others["elsewhere"] = _("Já monitoradas em outro contexto: %(elsewhere)d.")
        others["channels"] = _("Canais novos: %(channels)d.")
        others["subscriptions"] = _("Assinaturas novas: %(subscriptions)d.")
        others["left_out"] = _("Configurações não importadas: %(left_out)d.")
        counts = self.counts | {
            "elsewhere": sum(row.is_watched_elsewhere for row in self.rows),
            "channels": self.new_channels,
            "subscriptions": self.new_subscriptions,
            "left_out": len(self.left_out) + sum(len(row.left_out) for row in self.rows),
        }
        return " ".join([opening, *(text for name, text in others.items() if counts[name])]) % counts
