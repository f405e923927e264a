"""The evidence package: a ZIP that an auditor can check without DATTA."""

import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import FileResponse
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Change, Original, Snapshot, Version
from ingestion.versions.backfill import ORIGIN
from monitor.common.spreadsheets import csv_response
from monitor.proof.service import WRITTEN_ON_A_CHANGE, Report, each
from monitor.proof.spreadsheet import in_local_time, report_csv
from monitor.proof.standalone_html import redline_html, render, report_html
from monitor.proof.timestamps.authority import TimestampError
from monitor.proof.timestamps.service import HEAD_NAME, Stamp, head_file, stamp_head
from monitor.proof.verification import is_sound
from monitor.proof.warc import Warc
from monitor.triage.models import TriageStep

WARC_NAME = "originais.warc.gz"
CHECKSUMS_NAME = "SHA256SUMS"


@dataclass
class Contents:
    originals: int = 0
    redlines: int = 0
    head: str = ""
    stamp: Stamp | None = None
    stamp_error: str = ""
    damaged: list[str] = field(default_factory=list)  # hashes of the originals that were left out


def write_package(report: Report, actor: User | None, target: IO[bytes]) -> Contents:
    contents = Contents()
    with zipfile.ZipFile(target, "w") as archive:
        package = _Package(archive, report)
        _add_originals(package, report, contents)
        for change in _evidenced_changes(report).filter(baseline=False).iterator(chunk_size=10):
            package.add(f"mudancas/{change.pk}.html", [redline_html(report, change)])
            contents.redlines += 1
        package.add("cobertura.html", report_html(report, packaged=True))
        package.add("cobertura.csv", report_csv(report))
        _add_head(package, actor, contents)
        package.add("LEIA-ME.txt", [render(report, "proof/readme.txt", contents=contents, actor=actor)])
        sha256 = package.add(CHECKSUMS_NAME, package.checksums.copy())
    period = {name: getattr(report, name).astimezone(report.zone).isoformat() for name in ("start", "end")}
    log.record("SOURCE.EVIDENCE_EXPORTED", actor, report.connection.pk, **period, checksums=sha256, head=contents.head)
    return contents


def package_response(report: Report, actor: User) -> FileResponse:
    """The ZIP is built on disk first, so that a failure gives an error and never a truncated download."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    contents = write_package(report, actor, file)
    file.seek(0)
    name = f"{report.file_name('evidencias-sem-carimbo' if contents.stamp_error else 'evidencias')}.zip"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")


class _Member:
    """One file of the ZIP, hashed as it is written."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.flush = stream, stream.flush
        self.hash, self.size = hashlib.sha256(), 0

    def write(self, data: bytes) -> None:
        self.hash.update(data)
        self.size += self._stream.write(data)


class _Package:
    def __init__(self, archive: zipfile.ZipFile, report: Report) -> None:
        self._archive, self._time = archive, report.made_at.astimezone(report.zone).timetuple()[:6]
        self.checksums: list[str] = []

    @contextmanager
    def member(self, name: str) -> Iterator[_Member]:
        info = zipfile.ZipInfo(name, self._time)
        info.compress_type = zipfile.ZIP_STORED if name == WARC_NAME else zipfile.ZIP_DEFLATED
        info.external_attr = 0o100644 << 16
        with self._archive.open(info, "w", force_zip64=name == WARC_NAME) as stream:
            yield (member := _Member(stream))
        self.checksums.append(f"{member.hash.hexdigest()}  {name}\n")

    def add(self, name: str, chunks: Iterable[str | bytes]) -> str:
        with self.member(name) as member:
            for chunk in chunks:
                member.write(chunk.encode() if isinstance(chunk, str) else chunk)
        return member.hash.hexdigest()


def _add_head(package: _Package, actor: User | None, contents: Contents) -> None:
    """An authority that is down does not keep the evidence from an auditor: the package says that it has no stamp."""
    try:
        contents.stamp = stamp_head(actor) if settings.DATTA_TIMESTAMP_URL else None
    except TimestampError as error:
        contents.stamp_error = str(error)
    contents.head = contents.stamp.head if contents.stamp else log.head()
    for name, content in (contents.stamp.files() if contents.stamp else {HEAD_NAME: head_file(contents.head)}).items():
        package.add(name, [content])


def _add_originals(package: _Package, report: Report, contents: Contents) -> None:
    header = [_("Endereço"), _("Título"), _("Capturado em"), _("Origem"), _("Situação"), _("Vista desde")]
    header += [_("Substituída em"), "SHA-256", _("Tamanho"), _("Posição no WARC"), _("Datas importadas")]
    with tempfile.TemporaryFile() as index:  # a ZIP takes one file at a time
        with package.member(WARC_NAME) as stream:
            index.writelines(csv_response("", header, in_local_time(report, _archived(report, stream, contents))))
        index.seek(0)
        with package.member("originais.csv") as member:
            shutil.copyfileobj(index, member)


def _archived(report: Report, stream: _Member, contents: Contents) -> Iterator[list[object]]:
    """Write each original, and yield its rows of the index."""
    warc = Warc(stream, WARC_NAME)
    changes = cache(partial(_changes_by_snapshot, report))  # read after the snapshots, or a running sync could add one
    for snapshot in each(_snapshots(report)):
        # Loaded apart from the snapshot, which would keep the bytes in memory until its batch ends.
        original = Original.objects.filter(pk=snapshot.original_id).first()
        place: list[object] = [None, _("Danificado: não incluído")]
        if original and is_sound(original):
            place = [original.size, stream.size]
            warc.add(snapshot, original.data)
            contents.originals += 1
        else:
            contents.damaged.append(snapshot.original_id)
        for what, since, until in _standings(snapshot, changes):
            imported = _imported_dates(what)
            about = [snapshot.url, snapshot.title, snapshot.captured_at, _origin(snapshot, bool(imported))]
            yield [*about, what, since, until, snapshot.original_id, *place, "; ".join(imported)]


def _origin(snapshot: Snapshot, has_imported_dates: bool) -> str:
    if file := snapshot.metadata.get(ORIGIN):
        return _("Importado de %(file)s") % {"file": file}
    return _("Capturado pelo DATTA, com data importada") if has_imported_dates else _("Capturado pelo DATTA")


def _imported_dates(standing: object) -> list[str]:
    """Each date of a version that came with a capture, by its column."""
    if not isinstance(standing, Version):
        return []
    dates = {_("Vista desde"): standing.valid_from, _("Substituída em"): standing.valid_to}
    return [
        _("%(column)s: data importada de %(file)s") % {"column": column, "file": file}
        for column, moment in dates.items()
        if (file := standing.document.imported_from(moment)) is not None
    ]


def _standings(
    snapshot: Snapshot, changes: Callable[[], dict[int | None, Change]]
) -> list[tuple[object, object, object]]:
    """The versions made from a snapshot (a backfill can make several), or else its unapplied change."""
    if versions := snapshot.versions.all():
        return [(version, version.valid_from, version.valid_to) for version in versions]
    change = changes()[snapshot.pk]
    text = _("Mudança %(id)d: %(status)s") % {"id": change.pk, "status": change.get_status_display()}
    return [(text, change.detected_at, change.shown_until)]


def _changes_by_snapshot(report: Report) -> dict[int | None, Change]:
    """The latest change of each snapshot."""
    changes = Change.objects.filter(document__source=report.connection.pk).order_by("pk")
    return {change.snapshot_id: change for change in changes.only("snapshot", "status", "detected_at", "shown_until")}


def _snapshots(report: Report) -> QuerySet[Snapshot]:
    """What was in force at any time in the period, and both sides of each change."""
    versions = Version.objects.filter(document__source=report.connection.pk, valid_from__lte=report.end)
    changes = _evidenced_changes(report).order_by()
    wanted = (
        versions.exclude(valid_to__lt=report.start)
        .order_by()
        .values("snapshot")
        .union(changes.values("snapshot"), changes.values("old_version__snapshot"))
    )
    snapshots = Snapshot.objects.filter(pk__in=wanted).defer("packed_reading").order_by("captured_at", "pk")
    return snapshots.prefetch_related("versions__document")


def _evidenced_changes(report: Report) -> QuerySet[Change]:
    """Those detected in the period, and earlier ones that the source showed in it and no curator approved.

    So is an earlier one that was triaged or closed in the period.
    """
    still_shown = ~Q(status=Change.Status.APPLIED) & (Q(shown_until=None) | Q(shown_until__gte=report.start))
    changes = Change.objects.filter(document__source=report.connection.pk, detected_at__lte=report.end)
    triaged = TriageStep.objects.filter(made_at__range=(report.start, report.end)).values("change")
    changes = changes.filter(Q(detected_at__gte=report.start) | still_shown | Q(pk__in=triaged))
    related = changes.select_related("document", "decided_by", "reviewed_by", "snapshot", "old_version__snapshot")
    related = related.prefetch_related(*WRITTEN_ON_A_CHANGE)
    return related.defer("snapshot__packed_reading", "old_version__snapshot__packed_reading")
