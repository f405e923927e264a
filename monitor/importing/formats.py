"""Telling what kind of file was given, and reading it."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from monitor.importing.entries import File, Table
from monitor.importing.monitors import changedetection, jobs, rodou
from monitor.importing.monitors.archives import configuration_in
from monitor.importing.monitors.yaml_files import documents_in, is_yaml
from monitor.importing.sheets.grid import check_size, too_many_rows
from monitor.importing.sheets.tables import read_table


def read_files(files: Sequence[File], limit: int, context: str) -> Table:
    """Raises ValidationError when they cannot be used as a whole."""
    table = _read([inner for file in files for inner in configuration_in(file) or [file]], limit, context)
    if len(table.entries) > limit:
        raise too_many_rows(limit)
    if not (table.entries or table.destinations or table.left_out):
        raise ValidationError(_("O arquivo não tem nenhuma fonte."))
    return table


def uploaded(uploads: Sequence["UploadedFile[bytes]"]) -> list[File]:
    check_size(sum(upload.size or 0 for upload in uploads))
    return [File(upload.name or "", upload.read()) for upload in uploads]


def _read(files: list[File], limit: int, context: str) -> Table:
    check_size(sum(len(file.data) for file in files if not changedetection.is_member(file)))
    if any(map(changedetection.is_member, files)):
        return changedetection.read_backup(files, limit)
    if len(files) == 1 and not is_yaml(files[0]):
        return read_table(files[0].data, limit)
    if other := next((file for file in files if not is_yaml(file)), None):
        text = _("%(name)s não é um YAML do Ro-DOU, do urlwatch nem do webchanges. Só estes são importados juntos.")
        raise ValidationError(text % {"name": other.name})
    documents = [each for file in files for each in documents_in(file, is_named=len(files) > 1)]
    if len(documents) > limit + len(files):
        raise too_many_rows(limit)
    dags = [each for each in documents if "dag" in each.values]
    if dags and len(dags) < len(documents):
        raise ValidationError(_("Importe os arquivos do Ro-DOU separados dos de outros monitores."))
    return rodou.read_dags(dags, context) if dags else jobs.read_jobs(documents)
