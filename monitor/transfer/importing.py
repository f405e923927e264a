"""Registering the sources of a file. Each row stands alone: a bad one holds no other back."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.models import Connection, Monitoring
from monitor.monitoring import check_monitoring
from monitor.sources import check_source, context_named, ensure_source
from monitor.transfer.columns import COLUMNS, CREDENTIAL, heading_of, read_cell, write_cell
from monitor.transfer.tables import Entry, place_of, read_table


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
    url: str
    name: str = ""
    context: str = ""
    outcome: Outcome = Outcome.FAILED
    connection: int | None = None
    errors: dict[str, list[str]] = field(default_factory=dict)  # by column, or under "row"
    notes: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        return place_of(self.sheet, self.line)

    @property
    def messages(self) -> list[str]:
        errors = [
            f"{heading_of(column)}: {message}" if column in COLUMNS else message
            for column, messages in self.errors.items()
            for message in messages
        ]
        return errors + self.notes


@dataclass
class Result:
    dry_run: bool
    notes: list[str]
    rows: list[RowResult]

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
        counts = self.counts
        return " ".join([opening, *(text for name, text in others.items() if counts[name])]) % counts


def import_sources(data: bytes, actor: User | None, *, limit: int, context: str = "", dry_run: bool = False) -> Result:
    """`context` is for the rows that name none. Raises ValidationError when the file as a whole cannot be used."""
    table, context = read_table(data, limit), context.strip()
    if not context and not any("context" in entry.cells for entry in table.entries):
        text = _("O arquivo não diz o contexto das fontes. Escolha um para todas, ou preencha uma coluna Contexto.")
        raise ValidationError({"context": text})
    importer = _Importer(actor, context, dry_run)
    # A dry run needs its new contexts only to check the rows. A real one must not hold the audit log's lock for long.
    with transaction.atomic() if dry_run else nullcontext():
        result = Result(dry_run, table.notes, [importer.take(entry) for entry in table.entries])
        if dry_run:
            transaction.set_rollback(True)
    return result


@dataclass
class _Importer:
    actor: User | None
    context: str
    dry_run: bool
    seen: dict[str, str] = field(default_factory=dict)  # where each fingerprint first came

    def take(self, entry: Entry) -> RowResult:
        row = RowResult(entry.sheet, entry.line, entry.cells.get("url", "")[:2000], entry.cells.get("name", "")[:200])
        try:
            with transaction.atomic():  # a refused row leaves no context behind
                self._register(row, self._values(entry))
        except ValidationError as error:
            row.errors = error.message_dict
        return row

    def _values(self, entry: Entry) -> dict[str, Any]:
        if entry.fault:
            raise ValidationError({"row": entry.fault})
        values: dict[str, Any] = {"context": self.context}
        errors = {} if "url" in entry.cells else {"url": _("Falta o endereço.")}
        for column, text in entry.cells.items():
            try:
                values[column] = read_cell(column, text)
            except ValueError as error:
                errors[column] = f"“{text[:80]}”. {error}"
        if not values["context"] and "context" not in errors:
            errors["context"] = _("Preencha-o nesta linha, ou escolha um para as linhas que não têm.")
        if errors:
            raise ValidationError(errors)
        return values

    def _register(self, row: RowResult, values: dict[str, Any]) -> None:
        had_credential, given = values.pop(CREDENTIAL, False), list(values)
        monitoring = {name: values.pop(name) for name in Monitoring.SETTINGS if name in values}
        wanted = _checked(values, monitoring)
        row.url, row.name, row.context = wanted.url, wanted.name, wanted.context.name
        if first := self.seen.get(wanted.fingerprint):
            row.outcome, row.notes = Outcome.REPEATED, [_("Vale a primeira vez: %(place)s.") % {"place": first}]
            return
        known = Connection.objects.select_related("monitoring").filter(fingerprint=wanted.fingerprint).first()
        if known and not known.archived_at:
            outcome = Outcome.EXISTING
        elif self.dry_run:
            outcome = Outcome.RESTORED if known else Outcome.NEW
        else:
            source, created = ensure_source(self.actor, monitoring=monitoring, **values | {"context": wanted.context})
            outcome, row.connection = (
                Outcome.NEW if created else Outcome.RESTORED if known else Outcome.EXISTING,
                source.pk,
            )
        row.outcome, self.seen[wanted.fingerprint] = outcome, row.place
        if known:
            row.connection, row.notes = known.pk, _differences(known, wanted, given)
        elif had_credential:
            row.notes.append(_("Esta fonte tinha uma credencial, que não vem no arquivo. Informe-a ao editá-la."))


def _checked(values: dict[str, Any], monitoring: dict[str, Any]) -> Connection:
    """Unsaved. The refusal names every column at fault."""
    try:
        source = Connection(**values | {"context": context_named(values["context"])})
    except ValidationError as error:
        raise ValidationError({"context": error.messages}) from None
    source.monitoring = Monitoring(**monitoring)
    errors: dict[str, Any] = {}
    for check in (partial(check_source, source), partial(check_monitoring, source.monitoring)):
        try:
            check()
        except ValidationError as error:
            errors |= error.message_dict
    if errors:
        raise ValidationError(errors)
    return source


def _differences(known: Connection, wanted: Connection, columns: list[str]) -> list[str]:
    different = [
        heading_of(column)
        for column in columns
        if column != "context" and write_cell(column, known) != write_cell(column, wanted)
    ]
    text = _("Mantém a configuração que já tinha, diferente da do arquivo em: %(columns)s.")
    return [text % {"columns": ", ".join(different)}] if different else []
