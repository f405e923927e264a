"""The configuration inside a ZIP. A backup's snapshots and screenshots are never expanded."""

import io
import re
import zipfile

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from monitor.importing.entries import File
from monitor.importing.sheets.grid import MAX_EXPANDED_BYTES

SIGNATURE = b"PK\x03\x04"
MAX_BACKUP_BYTES = 1024 * 2**20  # from the command line

_OF_A_BACKUP = re.compile(r"(?:^|/)(?:(?:changedetection|url-watches|watch|tag)\.json|headers\.txt)$")
_YAML = re.compile(r"(?:^|/)[^./][^/]*\.ya?ml$", re.IGNORECASE)


def configuration_in(file: File) -> list[File]:
    """Nothing if the file is anything else, such as a spreadsheet."""
    if not file.data.startswith(SIGNATURE):
        return []
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        members = [each for each in archive.infolist() if _OF_A_BACKUP.search(each.filename)]
        members = members or [each for each in archive.infolist() if _YAML.search(each.filename)]
        if sum(each.file_size for each in members) > MAX_EXPANDED_BYTES:
            text = _("A configuração passa do limite de %(limit)d MiB depois de descompactada.")
            raise ValidationError(text % {"limit": MAX_EXPANDED_BYTES // 2**20})
        return [File(each.filename, archive.open(each).read(each.file_size + 1)) for each in members]
    except ValidationError:
        raise
    except Exception as error:  # each method of compression has errors of its own
        raise ValidationError(_("O arquivo compactado está danificado, incompleto ou protegido por senha.")) from error
