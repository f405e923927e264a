"""The page that INLABS gives, with a 200, in place of an archive that it does not have. An outage is a 200 too."""

import re
from datetime import date

_DAY = rb"\d{4}-\d\d-\d\d"
# A block page may quote the address that was asked for, but it links no folder and has no columns of files.
_LINKED_FOLDER = re.compile(rb"""href=["']?[^"'\s>]*\?p=(%b)/?["'\s>]""" % _DAY)
_LINKED_FILE = re.compile(rb"""href=["']?[^"'\s>]*\?p=(%b)&(?:amp;)?(?:dl|view)=([\w.-]+)""" % _DAY)
_NAMED_FOLDER = re.compile(rb">\s*(%b)\s*<" % _DAY)
_COLUMNS = (re.compile(rb">\s*Tamanho\s*<"), re.compile(rb">\s*Modificado\b"))


def shows_there_is_none(page: bytes, day: date, section: str) -> bool:
    """Whether it lists the day's files without this one, or the days' folders without this day.

    The service's header, the account's name and the day of the week prove nothing: an outage page may have them all.
    """
    folder, archive = day.isoformat().encode(), f"{day}-{section}.zip".encode()
    if files := {name for its_folder, name in _LINKED_FILE.findall(page) if its_folder == folder}:
        return archive not in files
    folders = set(_LINKED_FOLDER.findall(page))
    if all(column.search(page) for column in _COLUMNS):
        folders.update(_NAMED_FOLDER.findall(page))
    return bool(folders) and folder not in folders
