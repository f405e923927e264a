"""ONS's Procedimentos de Rede: a SharePoint list of the documents in force, each with a PDF named by its revision."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from django import forms
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ingestion.models import Snapshot
from ingestion.reading.files import sniff
from ingestion.versions.identity import identify
from monitor.collectors.connectors.base import Get, Probed, probed
from monitor.collectors.connectors.cursor import Cursor
from monitor.collectors.connectors.documents import DocumentConnector, document_of, not_the_document, under_root
from monitor.collectors.connectors.documents.fields import ValuesField
from monitor.collectors.connectors.documents.listing import FILE, Entry, list_request, parse_whole_list
from monitor.collectors.connectors.first_load import is_first_reading
from monitor.collectors.connectors.shapes import each, json_of, list_at, text_at, unexpected, value_at
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage, Request
from monitor.models import Connection, Job, Run, Target
from monitor.net.errors import InvalidUrlError
from monitor.net.messages import Response

OWN_PATHS = ("garproxy", "garapi")
MOST_ROWS = 5000
LIST_PATH = (
    "garproxy/_api/web/lists/getbytitle('ecm-documents')/items"
    "?$select=Id,Title,modulo,subModulo,tipoDocumento,revisao,vigenciaInicio,vigenciaFim,vigente,"
    "File/Name,File/ServerRelativeUrl&$expand=File"
    "&$filter=(ContentTypeId eq '0x01007804C612865B0049A34ECAAA0B89AE94') and (vigente eq 'Vigente')"
    f"&$top={MOST_ROWS}"
)
PDF_PATH = "garapi/api/processo/retornarpdf?url="
PDF_FOLDER = "/sites/soumaisons/portalgar/ecmpdf"
STATED = ("modulo", "subModulo", "tipoDocumento", "revisao", "vigenciaInicio", "vigenciaFim")

_EXTENSION = re.compile(r"\.(?:docx?|pdf)$", re.IGNORECASE)
_SUBMODULE = re.compile(r"subm[oó]dulo[ _]*(\d+)(\.\d+)(?:[ _]*-[ _]*([a-z]{2})(?![a-z]))?", re.IGNORECASE)


class OnsOptions(forms.Form):
    modules = ValuesField(
        label=gettext_lazy("Módulos"),
        required=False,
        separators=r"\s,;",
        pattern="[1-9][0-9]?",
        help_text=gettext_lazy("Números dos módulos, como 2 e 6. Em branco, todos."),
    )


class Ons(DocumentConnector):
    label = "ONS: Procedimentos de Rede"
    default_url = "https://proxyportais.ons.org.br/ons.portalempregado.proxy"
    options_form = OnsOptions
    window_days = 0

    def opening_requests(self, run: Run) -> Sequence[Request]:
        return [list_request(under_root(run.connection, LIST_PATH, OWN_PATHS), vital=True)]

    reconciliation_requests = opening_requests

    def wave_ended(self, run: Run, cursor: Cursor, *, failed: bool) -> None:
        super().wave_ended(run, cursor, failed=failed)
        cursor.owed = {}  # retrying the download of an older revision would replace the current one

    def parse(self, job: Job) -> ParsedPage:
        parsed = super().parse(job)
        if parsed.document and job.target.document_id and not job.run.is_reconciliation:
            # ONS may restate a revision's dates without touching its text.
            same = Snapshot.objects.filter(versions__document=job.target.document_id, url=job.final_url)
            parsed.writes.append(
                lambda: same.filter(versions__in_force=True).update(metadata=job.target.hint["metadata"])
            )
        return parsed

    def read_list(self, job: Job) -> ParsedPage:
        errors: list[str] = []
        listed = _entries(job.connection, job.body, errors)
        wanted = _selected(job.connection, listed)
        parsed = parse_whole_list(job, listed, wanted, errors, baseline=is_first_reading(job), sample_size=MOST_ROWS)
        if not job.run.is_reconciliation:
            parsed.writes.append(lambda: _retire_addresses(job.connection, wanted))
        return parsed

    def read_document(self, job: Job) -> ParsedDocument:
        _check_pdf(job.body)
        return document_of(job)

    def probe(self, connection: Connection, get: Get) -> Iterator[Probed]:
        entries: list[Entry] = []

        def describe_list(response: Response) -> str:
            errors: list[str] = []
            entries.extend(_selected(connection, _entries(connection, response.body, errors)))
            if errors:
                raise CollectorError(errors[0])
            return _("documentos vigentes: %(count)d") % {"count": len(entries)}

        def describe_pdf(response: Response) -> str:
            _check_pdf(response.body)
            return _("PDF de %(size)d bytes") % {"size": len(response.body)}

        yield probed(get, _("Lista de vigentes"), under_root(connection, LIST_PATH, OWN_PATHS), describe_list)
        yield from (probed(get, entry.key, entry.url, describe_pdf) for entry in entries[:1])


def _entries(connection: Connection, body: bytes, errors: list[str]) -> list[Entry]:
    """The newest revision of each document: a corrected file may be listed beside its original."""
    data = json_of(body)
    rows = list_at(data, "value")
    if len(rows) >= MOST_ROWS or value_at(data, "odata.nextLink") or value_at(data, "@odata.nextLink"):
        raise CollectorError(_("A lista do ONS veio incompleta: ela continua em outra página."))
    revisions = sorted(
        filter(None, each(rows, lambda row: _revision(connection, row), errors)), key=lambda pair: pair[0]
    )
    if not revisions:
        raise CollectorError(" ".join([_("A lista do ONS veio sem nenhum documento vigente."), *errors[:1]]))
    return list({entry.key: entry for _order, entry in revisions}.values())


def _revision(connection: Connection, row: Any) -> tuple[tuple[object, ...], Entry] | None:
    if not (text_at(row, "vigente") or "vigente").casefold().startswith("vigente"):
        return None
    path = value_at(row, "File", "ServerRelativeUrl") or f"{PDF_FOLDER}/{text_at(row, 'File', 'Name', required=True)}"
    if not isinstance(path, str):
        raise unexpected("File", "ServerRelativeUrl")
    path = _EXTENSION.sub("", path).replace("/ecmdocuments/", "/ecmpdf/")
    try:
        url = under_root(connection, PDF_PATH + quote(f"{path}.pdf"), OWN_PATHS)
    except InvalidUrlError as error:
        raise CollectorError(str(error)) from None
    metadata = {name: text_at(row, name) or None for name in STATED}
    code, order = _code(path.rpartition("/")[2], text_at(row, "revisao"), connection.revision_pattern)
    subject = text_at(row, "subModulo").partition(" - ")[2] or text_at(row, "Title")
    title = subject if subject.startswith(code) else " · ".join(filter(None, [code, subject]))
    return (order, url, text_at(row, "vigenciaInicio")), Entry(code, url, title, metadata)


def _code(name: str, stated_revision: str, pattern: str) -> tuple[str, tuple[int, ...]]:
    """“Submódulo 6.7-RS_2026.04_Retificado” is a revision of “Submódulo 6.7-RS”."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    name = _SUBMODULE.sub(
        lambda found: f"Submódulo {found[1]}{found[2]}{f'-{found[3].upper()}' if found[3] else ''}", name
    )
    key, order = identify(f"/{quote(name)}.pdf", pattern)
    if not order and stated_revision and f"_{stated_revision}" in name:
        return name.replace(f"_{stated_revision}", ""), tuple(map(int, re.findall(r"\d{1,9}", stated_revision)))
    return key.removeprefix("/").removesuffix(".pdf"), order


def _selected(connection: Connection, entries: Iterable[Entry]) -> list[Entry]:
    """A document whose name tells no module is kept."""
    modules = connection.options.get("modules")
    found = [(entry, _SUBMODULE.match(entry.key)) for entry in entries]
    return [entry for entry, code in found if not modules or not code or code[1] in modules]


def _retire_addresses(connection: Connection, current: Sequence[Entry]) -> None:
    """Forget the files no longer listed, so that one is downloaded again if the list goes back to it."""
    others = connection.targets.filter(~Q(document=None), role=FILE).exclude(url__in=[entry.url for entry in current])
    others.update(document=None, worked=False, **Target.NO_VALIDATORS)


def _check_pdf(body: bytes) -> None:
    if sniff(body) != "pdf":
        raise not_the_document()
