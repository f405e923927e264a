"""Rich Text Format, with the struck text and list labels that plain converters lose."""

import codecs
import re
from dataclasses import dataclass, replace

from ingestion.reading.files import limits
from ingestion.reading.files.appearance import header_lines, object_lines
from ingestion.reading.files.hyperlinks import field_targets, hyperlinks
from ingestion.reading.files.paragraphs import Run, row_of_blocks, typed_paragraph, with_notes
from ingestion.reading.model import Block, Content

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2})+)|\\(.)|([{}])|([^\\{}\r\n]+)", re.S)
_SIGNS = {
    **{"tab": " ", "~": " ", "emspace": " ", "enspace": " ", "line": "\n", "_": "-", "\\": "\\", "{": "{", "}": "}"},
    **{"emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    "nestcell": " ",
}
_NOT_TEXT = re.compile(
    r"\*|(?:font|color|rev)tbl|stylesheet|info|pict|objdata|fldinst|list(?:override)?table|(?:head|foot)er[lrf]?"
    r"|nonshppict|nonesttables|shprslt|sp|pn|xe|tc"
)
_OPTIONAL_TEXT = ("shpinst", "footnote", "do")  # marked as skippable, yet they hold text boxes and notes
_UNREAD = frozenset("pict objdata fldinst header headerl headerr headerf footer footerl footerr footerf".split())
_PARAGRAPH_ENDS = ("par", "sect", "nestrow", "\n", "\r")
_SWITCHES = {"strike": "struck", "striked": "struck", "deleted": "deleted", "v": "hidden", "intbl": "in_table"}


@dataclass
class _Group:
    """The formatting that a closing brace undoes."""

    skipped: bool = False
    struck: bool = False
    deleted: bool = False
    hidden: bool = False
    in_table: bool = False
    in_note: bool = False
    heading: int = 0
    fallback_length: int = 1
    unread: bytearray | None = None  # gathers the header, picture or field code that the group is part of


def read_rtf(data: bytes, job: limits.Job) -> Content:
    reader = _Reader()
    position = data.index(b"{")
    while reader.groups and (token := _TOKEN.search(data, position)):
        position = token.end()
        if token[1] == b"bin":
            position += max(int(token[2] or 0), 0)
        else:
            reader.take(token)
    if reader.groups:
        raise limits.damaged("rtf")
    headers = header_lines(header.decode(reader.encoding, "replace") for header in reader.headers)
    links = hyperlinks(field_targets(b"\n".join(reader.fields).decode(reader.encoding, "replace")))
    appearance = headers + object_lines(map(bytes, reader.pictures))
    return Content(with_notes(reader.body, reader.notes), links=links, appearance=appearance)


class _Reader:
    def __init__(self) -> None:
        self.groups = [_Group()]
        self.body: list[Block] = []
        self.notes: list[Block] = []
        self.headers: list[bytearray] = []
        self.pictures: list[bytearray] = []
        self.fields: list[bytearray] = []
        self._runs: dict[bool, list[Run]] = {False: [], True: []}  # a note interrupts the paragraph that cites it
        self._cell: list[Block] = []
        self._cells: list[list[Block]] = []
        self.encoding = "cp1252"
        self._to_skip = 0
        self._previous_word = ""

    def take(self, token: re.Match[bytes]) -> None:
        word, number, escaped, symbol, brace, text = token.groups()
        name = (word or symbol or b"").decode("latin-1")
        if brace:
            self._brace(brace)
        elif name:
            self._control(name, int(number or 1))
        elif (unread := self.groups[-1].unread) is not None:
            unread += _bytes_of(text, escaped)
        elif not self.groups[-1].skipped:
            raw = _bytes_of(text, escaped)
            self._write(raw[self._to_skip :].decode(self.encoding, "replace"))
            self._to_skip = max(self._to_skip - len(raw), 0)
        self._previous_word = name

    def _brace(self, brace: bytes) -> None:
        self._to_skip = 0
        if brace == b"{":
            self.groups.append(replace(self.groups[-1]))
            if len(self.groups) > limits.MAX_NESTING:
                raise limits.too_deep()
        elif len(self.groups) == 2:
            self._end_row()
            self.groups.clear()
        else:
            if self.groups[-1].in_note and not self.groups[-2].in_note:
                self._end_paragraph()
            self.groups.pop()

    def _control(self, name: str, number: int) -> None:
        group = self.groups[-1]
        if self._previous_word == "*" and name in _OPTIONAL_TEXT:
            group.skipped = self.groups[-2].skipped
        if name in _UNREAD:
            group.unread = bytearray()
            kinds = {"pict": self.pictures, "objdata": self.pictures, "fldinst": self.fields}
            kinds.get(name, self.headers).append(group.unread)
        elif name == "*":
            group.unread = None
        if group.skipped:
            return
        if name in _SIGNS:
            self._write(_SIGNS[name])
        elif name == "u":
            self._write(chr(number & 0xFFFF))
            self._to_skip = group.fallback_length
        elif name in _PARAGRAPH_ENDS:
            self._end_paragraph()
        elif name == "cell":
            self._cells.append(self._cell + self._paragraph())
            self._cell = []
        elif name == "row":
            self._end_row()
        elif name == "ansicpg" and number:
            self.encoding = codecs.lookup("mac-roman" if number == 10000 else f"cp{number}").name
        else:
            _format(group, name, number)

    def _write(self, text: str) -> None:
        group = self.groups[-1]
        if not group.hidden:
            self._runs[group.in_note].append((text, group.struck or group.deleted))

    def _paragraph(self) -> list[Block]:
        group = self.groups[-1]
        runs, self._runs[group.in_note] = self._runs[group.in_note], []
        return typed_paragraph("", runs, group.heading)

    def _end_paragraph(self) -> None:
        group = self.groups[-1]
        (self.notes if group.in_note else self._cell if group.in_table else self.body).extend(self._paragraph())

    def _end_row(self) -> None:
        rest = self._cell + self._paragraph()
        self.body += row_of_blocks(self._cells) + rest
        self._cells, self._cell = [], []


def _bytes_of(text: bytes | None, escaped: bytes) -> bytes:
    return text or bytes.fromhex(escaped.replace(b"\\'", b"").decode())


def _format(group: _Group, name: str, number: int) -> None:
    if name in _SWITCHES:
        setattr(group, _SWITCHES[name], bool(number))
    elif name == "plain":
        group.struck = group.deleted = group.hidden = False
    elif name == "pard":
        group.in_table, group.heading = False, 0
    elif name == "outlinelevel":
        group.heading = number + 1 if 0 <= number < 9 else 0
    elif name == "uc":
        group.fallback_length = max(number, 0)
    elif name == "footnote":
        group.in_note = True
    elif _NOT_TEXT.fullmatch(name):
        group.skipped = True
