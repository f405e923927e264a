"""The acts in one edition's ZIP, each with all its parts."""

import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

from django.utils.translation import gettext as _

from ingestion.reading.files import limits
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.markup import Element
from ingestion.reading.gazette_acts import articles_in, heading_of, is_gazette_act, joined
from ingestion.reading.model import UnreadableError
from ingestion.versions.snapshots import digest
from monitor.collectors.connectors.dou_acts import STATED
from monitor.collectors.connectors.dou_routes import INLABS_KEY
from monitor.collectors.protocol import CollectorError

LONGEST_VALUE = 1000
_NAME = re.compile(r"(?:.*/)?(?:\d+_\d{8}_(?P<id>\d+)|.*?)(?:-(?P<part>\d{1,4}))?\.xml", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class Part(NamedTuple):
    number: int  # 0 in an act that was not cut
    article: Element
    file: bytes | None  # the member that holds this part and nothing else


@dataclass
class Act:
    key: str
    title: str
    page_url: str  # of the printed page, which needs no login
    stated: dict[str, str]
    original: bytes

    @cached_property
    def sha256(self) -> str:
        return digest(self.original)


@dataclass
class Edition:
    acts: list[Act] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def edition_in(data: bytes, day: date, section: str) -> Edition:
    """A bad member is reported, and keeps only its own act from being stored."""
    try:
        archive = Archive(data, limits.Job())
    except UnreadableError as error:
        raise CollectorError(str(error)) from None
    except _DAMAGE:
        raise CollectorError(str(limits.damaged("zip"))) from None
    edition = Edition()
    for act_id, parts in _parts_by_act(archive, edition.errors).items():
        parts.sort(key=lambda part: part.number)
        numbers = {part.number for part in parts} - {0}
        first = 1 if parts[0].number else min(numbers, default=1)  # the first part may come with no number
        if numbers != set(range(first, first + len(numbers))) or first > 2:
            edition.errors.append(_("Falta uma das partes da matéria %(id)s.") % {"id": act_id})
        else:
            edition.acts.append(_act(act_id, parts, day, section))
    if archive.members and not (edition.acts or edition.errors):
        raise CollectorError(_("O arquivo não traz nenhum ato em XML."))
    is_extra = len(section) > len("DO1")  # which may be filed under the day after its own
    if edition.acts and not is_extra and all(act.stated["pubDate"] != f"{day:%d/%m/%Y}" for act in edition.acts):
        raise CollectorError(_("Veio a edição de outro dia (%(day)s).") % {"day": edition.acts[0].stated["pubDate"]})
    return edition


def _parts_by_act(archive: Archive, errors: list[str]) -> dict[str, list[Part]]:
    parts, spoilt = defaultdict(list), set()
    keys: dict[str, str] = {}  # by the number in a file's name, which all the parts of an act share
    for member in sorted(archive.members, key=lambda member: member.filename):
        if not (name := _NAME.fullmatch(member.filename)) or member.filename.startswith("__MACOSX/"):
            continue
        try:
            articles = articles_in(data := archive.read(member))
        except (UnreadableError, *_DAMAGE):
            articles = []
        is_alone = len(articles) == 1
        if is_alone and name["id"]:
            stated = articles[0].get("idMateria", "").removesuffix(f"-{name['part']}")
            ids = [keys.setdefault(name["id"], stated or name["id"])]
        else:
            ids = [each.get("idMateria") or each.get("id", "") for each in articles]
        if not articles or not all(ids) or any(each.find("body/Texto") is None for each in articles):
            errors.append(_("%(name)s não é um ato legível.") % {"name": member.filename[:80]})
            spoilt.add(name["id"])
            continue
        file = data if is_alone and is_gazette_act(data) else None
        for act_id, article in zip(ids, articles, strict=True):
            parts[str(act_id)[:40]].append(Part(int(name["part"] or 0), article, file))
    spoilt |= {keys[number] for number in spoilt & keys.keys()}
    return {act_id: found for act_id, found in parts.items() if act_id not in spoilt}


def _act(act_id: str, parts: list[Part], day: date, section: str) -> Act:
    first = parts[0].article
    given = {name: " ".join(str(value).split())[:LONGEST_VALUE] for name, value in first.items()}
    known = {"pubName": section, "pubDate": f"{day:%d/%m/%Y}", "hierarchyStr": given.get("artCategory", "")}
    stated = {name: given.get(name) or known.get(name, "") for name in STATED} | {"idMateria": act_id}
    title = heading_of(first) or heading_of(first, "Titulo") or given.get("name") or stated["artType"] or act_id
    original = (len(parts) == 1 and parts[0].file) or joined([part.article for part in parts])
    # An act printed again in another edition is another publication, even under the same id.
    key = f"{INLABS_KEY}{day}:{section}:{act_id}"
    return Act(key, title[:LONGEST_VALUE], given.get("pdfPage", ""), stated, original)
