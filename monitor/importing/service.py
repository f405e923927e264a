"""Registering the sources of a file. A bad row does not stop the others."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Context
from monitor.common.typed_values import about
from monitor.importing.entries import Entry, File, Omission
from monitor.importing.formats import read_files
from monitor.importing.hosts import guard_for
from monitor.importing.monitors.schedules import covering
from monitor.importing.results import Outcome, Result, RowResult
from monitor.importing.sheets.columns import COLUMNS, CREDENTIAL, heading_of, read_cell, write_cell
from monitor.importing.sheets.tables import place_of
from monitor.importing.subscribing import Subscriber
from monitor.models import Connection, Monitoring
from monitor.net.guard import AddressGuard
from monitor.sources.identity import address_identity, registered, selection_of
from monitor.sources.monitoring import check_monitoring, update_monitoring
from monitor.sources.service import checked_source, context_named, ensure_sources

ROWS_PER_BATCH = 250


def import_sources(
    files: bytes | Sequence[File],
    actor: User | None,
    *,
    limit: int,
    context: str = "",
    cron: str = "",
    dry_run: bool = False,
) -> Result:
    """`context` and `cron` are for the rows that have none. Raises ValidationError when the files cannot be used."""
    usual = {"cron": _checked_cron(cron)} if cron.strip() else {}
    table = read_files([File("", files)] if isinstance(files, bytes) else files, limit, context.strip())
    usual["context"] = context.strip() or table.context
    if not usual["context"] and not any(entry.given("context") for entry in table.entries):
        text = _("O arquivo não diz o contexto das fontes. Escolha um para todas, ou preencha uma coluna Contexto.")
        raise ValidationError({"context": text})
    rows: list[RowResult] = []
    subscriber = Subscriber(actor, dry_run)
    # A dry run needs its new contexts only to check the rows. A real one must not hold the audit log's lock for long.
    whole = log.atomic() if dry_run else nullcontext()
    with guard_for(entry.given("url") for entry in table.entries) as guard, whole:
        importer = _Importer(actor, usual, dry_run, guard, subscriber)
        for first in range(0, len(table.entries), ROWS_PER_BATCH):
            rows += importer.take(table.entries[first : first + ROWS_PER_BATCH])
        for destination in table.destinations:
            subscriber.channel_for(destination, table.left_out)
        if dry_run:
            transaction.set_rollback(True)
    return Result(dry_run, table.notes, rows, table.left_out, subscriber.new_channels, subscriber.new_subscriptions)


def _checked_cron(typed: str) -> str:
    try:
        check_monitoring(Monitoring(cron=(cron := str(read_cell("cron", typed.strip())))))
    except ValueError as error:
        raise ValidationError({"cron": str(error)}) from None
    return cron


class _Candidate(NamedTuple):
    """A row that passed every check."""

    row: RowResult
    source: Connection
    entry: Entry
    columns: list[str]  # those that the row filled
    had_credential: bool


@dataclass
class _Importer:
    actor: User | None
    usual: dict[str, str]  # for the rows that leave them out
    dry_run: bool
    guard: AddressGuard
    subscriber: Subscriber
    contexts: dict[str, Context] = field(default_factory=dict)  # by their spelling in the file
    seen: dict[str, RowResult] = field(default_factory=dict)  # where each fingerprint first came

    def take(self, entries: list[Entry]) -> list[RowResult]:
        rows, candidates = [], []
        for entry in entries:
            place = entry.place or place_of(entry.sheet, entry.line)
            row = RowResult(entry.sheet, entry.line, place, entry.given("url")[:2000], entry.given("name")[:200])
            row.left_out = entry.left_out
            rows.append(row)
            try:
                candidates.append(candidate := self._candidate(row, entry))
            except ValidationError as error:
                row.errors = error.message_dict
                continue
            if (first := self.seen.setdefault(candidate.source.fingerprint, row)) is not row:
                row.outcome = Outcome.REPEATED
                text = _("Usa a mesma fonte que %(place)s.") if entry.values else _("Vale a primeira vez: %(place)s.")
                row.notes = [text % {"place": first.place}]
        self._register([each for each in candidates if each.row.outcome != Outcome.REPEATED])
        self._subscribe([each for each in candidates if each.entry.subscriptions])
        return rows

    def _values(self, entry: Entry) -> dict[str, Any]:
        if entry.fault:
            raise ValidationError({"row": entry.fault})
        values: dict[str, Any] = self.usual | entry.values
        errors = {} if entry.given("url") else {"url": _("Falta o endereço.")}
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

    def _candidate(self, row: RowResult, entry: Entry) -> _Candidate:
        values = self._values(entry)
        had_credential, name = values.pop(CREDENTIAL, False), values["context"]
        with nullcontext() if name in self.contexts else log.atomic():  # a refused row leaves no context behind
            context = values["context"] = self.contexts.get(name) or _context(name, self.actor)
            try:
                source = self._checked(values)
            except ValidationError as error:
                if not error.message_dict.keys() <= entry.optional.keys():
                    raise
                for refused, messages in error.message_dict.items():
                    del values[refused]
                    row.left_out.append(Omission(entry.optional[refused], " ".join(messages)))
                source = self._checked(values)
        self.contexts[name] = context
        row.url, row.name, row.context = source.url, source.name, context.name
        return _Candidate(row, source, entry, [column for column in values if column in COLUMNS], had_credential)

    def _checked(self, values: dict[str, Any]) -> Connection:
        own = {name: value for name, value in values.items() if name not in Monitoring.SETTINGS}
        return checked_source(own, {name: values[name] for name in values.keys() - own.keys()}, self.guard)

    def _register(self, candidates: list[_Candidate]) -> None:
        known = registered([candidate.source for candidate in candidates])
        for row, source, entry, columns, had_credential in candidates:
            if found := known.get(source.fingerprint):
                row.outcome = Outcome.RESTORED if found.archived_at else Outcome.EXISTING
                row.connection = found.pk
                row.notes = _differences(found, source, ["enabled"] if entry.shares_source else columns)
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

    def _subscribe(self, candidates: list[_Candidate]) -> None:
        stored = registered([candidate.source for candidate in candidates])
        for row, wanted, entry, *_rest in candidates:
            source = stored.get(wanted.fingerprint, wanted)
            row.connection = source.pk
            if entry.shares_source and row.outcome == Outcome.REPEATED:  # its subscriptions are its own
                row.outcome = Outcome.EXISTING
            if entry.shares_source and source.pk:
                self._also_check_at(wanted.monitoring.cron, source, row)
            self.subscriber.subscribe(row, source, entry.subscriptions)

    def _also_check_at(self, cron: str, source: Connection, row: RowResult) -> None:
        """Or a daily clipping would wait for a source that an earlier, monthly one registered."""
        if (wider := covering(source.monitoring.cron, cron)) != source.monitoring.cron:
            row.notes.append(
                _("A agenda da fonte passa a ser “%(cron)s”, para servir a este clipping.") % {"cron": wider}
            )
            if not self.dry_run:
                update_monitoring(source, self.actor, cron=wider)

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
    if wanted.encrypted_credentials and not known.has_credentials:
        different.append(heading_of(CREDENTIAL))
    text = _("Mantém a configuração que já tinha, diferente da do arquivo em: %(columns)s.")
    return [text % {"columns": ", ".join(different)}] if different else []
