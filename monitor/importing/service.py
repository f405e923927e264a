"""Registering the sources of a file. A bad row does not stop the others."""

import json
from collections import Counter, defaultdict
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit import log
from ingestion.models import Context
from monitor.common.typed_values import about
from monitor.importing.hosts import guard_for
from monitor.importing.sheets.columns import COLUMNS, CREDENTIAL, heading_of, read_cell, write_cell
from monitor.importing.sheets.tables import Entry, place_of, read_table
from monitor.models import Connection, Monitoring
from monitor.net.guard import AddressGuard
from monitor.sources.identity import address_identity, registered, selection_of
from monitor.sources.service import checked_source, context_named, ensure_sources

ROWS_PER_BATCH = 250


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
    is_watched_elsewhere: bool = False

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
        others["elsewhere"] = _("Já monitoradas em outro contexto: %(elsewhere)d.")
        counts = self.counts | {"elsewhere": sum(row.is_watched_elsewhere for row in self.rows)}
        return " ".join([opening, *(text for name, text in others.items() if counts[name])]) % counts


def import_sources(data: bytes, actor: User | None, *, limit: int, context: str = "", dry_run: bool = False) -> Result:
    """`context` is for the rows that name none. Raises ValidationError when the file as a whole cannot be used."""
    table, context = read_table(data, limit), context.strip()
    if not context and not any("context" in entry.cells for entry in table.entries):
        text = _("O arquivo não diz o contexto das fontes. Escolha um para todas, ou preencha uma coluna Contexto.")
        raise ValidationError({"context": text})
    rows: list[RowResult] = []
    # A dry run needs its new contexts only to check the rows. A real one must not hold the audit log's lock for long.
    whole = log.atomic() if dry_run else nullcontext()
    with guard_for(entry.cells.get("url", "") for entry in table.entries) as guard, whole:
        importer = _Importer(actor, context, dry_run, guard)
        for first in range(0, len(table.entries), ROWS_PER_BATCH):
            rows += importer.take(table.entries[first : first + ROWS_PER_BATCH])
        if dry_run:
            transaction.set_rollback(True)
    return Result(dry_run, table.notes, rows)


class _Candidate(NamedTuple):
    """A row that passed every check."""

    row: RowResult
    source: Connection
    columns: list[str]  # those that the row filled
    had_credential: bool


@dataclass
class _Importer:
    actor: User | None
    context: str
    dry_run: bool
    guard: AddressGuard
    contexts: dict[str, Context] = field(default_factory=dict)  # by their spelling in the file
    seen: dict[str, str] = field(default_factory=dict)  # where each fingerprint first came

    def take(self, entries: list[Entry]) -> list[RowResult]:
        rows, candidates = [], []
        for entry in entries:
            cells = entry.cells
            rows.append(
                row := RowResult(entry.sheet, entry.line, cells.get("url", "")[:2000], cells.get("name", "")[:200])
            )
            try:
                candidate = self._candidate(row, self._values(entry))
            except ValidationError as error:
                row.errors = error.message_dict
                continue
            if first := self.seen.get(candidate.source.fingerprint):
                row.outcome, row.notes = Outcome.REPEATED, [_("Vale a primeira vez: %(place)s.") % {"place": first}]
            else:
                self.seen[candidate.source.fingerprint] = row.place
                candidates.append(candidate)
        self._register(candidates)
        return rows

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

    def _candidate(self, row: RowResult, values: dict[str, Any]) -> _Candidate:
        had_credential, columns, name = values.pop(CREDENTIAL, False), list(values), values["context"]
        monitoring = {column: values.pop(column) for column in Monitoring.SETTINGS if column in values}
        with nullcontext() if name in self.contexts else log.atomic():  # a refused row leaves no context behind
            context = self.contexts.get(name) or _context(name, self.actor)
            source = checked_source(values | {"context": context}, monitoring, self.guard)
        self.contexts[name] = context
        row.url, row.name, row.context = source.url, source.name, context.name
        return _Candidate(row, source, columns, had_credential)

    def _register(self, candidates: list[_Candidate]) -> None:
        known = registered([candidate.source for candidate in candidates])
        for row, source, columns, had_credential in candidates:
            if found := known.get(source.fingerprint):
                row.outcome = Outcome.RESTORED if found.archived_at else Outcome.EXISTING
                row.connection, row.notes = found.pk, _differences(found, source, columns)
            else:
                row.outcome = Outcome.NEW
                if had_credential:
                    row.notes = [_("Esta fonte tinha uma credencial, que não vem no arquivo. Informe-a ao editá-la.")]
            if row.outcome != Outcome.EXISTING:
                self._warn_if_watched_elsewhere(row, source)
        if self.dry_run:
            return
        wanted = [candidate for candidate in candidates if candidate.row.outcome != Outcome.EXISTING]
        ensured = ensure_sources(self.actor, [candidate.source for candidate in wanted])
        for (row, *_rest), (source, created) in zip(wanted, ensured, strict=True):
            row.connection = source.pk
            if row.outcome == Outcome.NEW and not created:  # someone else has just registered it
                row.outcome = Outcome.EXISTING

    @cached_property
    def _watchers(self) -> defaultdict[str, set[str]]:
        """The names of the contexts that watch each address. The file's rows join them as they are accepted."""
        watchers = defaultdict(set)
        for url, options, context in Connection.objects.filter(archived_at=None).values_list(
            "url", "options", "context__name"
        ):
            watchers[_watched(url, options)].add(context)
        return watchers

    def _warn_if_watched_elsewhere(self, row: RowResult, source: Connection) -> None:
        contexts = self._watchers[_watched(source.url, source.options)]
        others = ", ".join(f"“{name}”" for name in sorted(contexts - {source.context.name}))
        contexts.add(source.context.name)
        if others:
            text = _("Este endereço já é monitorado em outro contexto: %(names)s. Cada fonte gera os seus avisos.")
            row.notes.append(text % {"names": others})
            row.is_watched_elsewhere = True


def _watched(url: str, options: dict[str, Any]) -> str:
    return json.dumps([address_identity(url), selection_of(options)], sort_keys=True)


def _context(name: str, actor: User | None) -> Context:
    with about("context"):
        return context_named(name, actor)


def _differences(known: Connection, wanted: Connection, columns: list[str]) -> list[str]:
    different = [
        heading_of(column)
        for column in columns
        if column != "context" and write_cell(column, known) != write_cell(column, wanted)
    ]
    text = _("Mantém a configuração que já tinha, diferente da do arquivo em: %(columns)s.")
    return [text % {"columns": ", ".join(different)}] if different else []
