"""YAML as plain data. Every scalar stays the text that was typed, so the term 8.080 does not become 8.08."""

import re
from typing import Any, NamedTuple

import yaml
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from monitor.importing.entries import File
from monitor.importing.monitors.archives import SIGNATURE
from monitor.importing.sheets.tables import text_of

MAX_NESTING = 30
MAX_VALUES = 1_000_000  # with each alias counted as all that it stands for

_TELLING_KEY = re.compile(
    r"""^[ \t-]*+["']?(?:(?:url|navigate|command)["']?[ \t]*:(?:[ \t]++\S|\n[ \t])"""
    r"""|(?:dag|report|job_defaults)["']?:\s)""",
    re.MULTILINE,
)


class Document(NamedTuple):
    file: str
    line: int
    values: dict[str, Any]

    @property
    def place(self) -> str:
        text = _("%(file)s, linha %(line)d") if self.file else _("Linha %(line)d")
        return text % {"file": self.file, "line": self.line}


class _Loader(yaml.CSafeLoader):
    def as_typed(self, node: Any) -> Any:
        return self.construct_scalar(node)

    def as_list(self, node: Any) -> Any:
        return next(iter(self.construct_sequence(node, deep=True)), None)


for _type in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_type}", _Loader.as_typed)
# This is how urlwatch saves a job's tags.
_Loader.add_constructor("tag:yaml.org,2002:python/object/apply:builtins.frozenset", _Loader.as_list)


def is_yaml(file: File) -> bool:
    return not file.data.startswith(SIGNATURE) and bool(_TELLING_KEY.search(_text(file)))


def documents_in(file: File, *, is_named: bool) -> list[Document]:
    """Raises ValidationError, which never quotes the file: the line at fault may hold a password."""
    text, name, documents = _text(file), file.name[-200:] if is_named else "", []
    try:
        _check_expansion(text)
        loader = _Loader(text)
        while loader.check_node():
            root: Any = loader.get_node()
            for node in root.value if isinstance(root, yaml.SequenceNode) else [root]:
                values = loader.construct_document(node)
                if values and not isinstance(values, dict):
                    raise yaml.MarkedYAMLError(problem_mark=node.start_mark)
                documents += [Document(name, node.start_mark.line + 1, values)] if values else []
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.encode().count(b"\n", 0, getattr(error, "position", 0))
        if "constructor for the tag" in str(getattr(error, "problem", "")):
            cause = _("Marcas como !include e !!python não são aceitas: nada do arquivo é executado.")
        else:
            cause = _("O YAML é inválido. Confira o recuo, que deve ser feito com espaços, e as aspas.")
        raise ValidationError(f"{Document(name, line + 1, {}).place}: {cause}") from None
    return documents


def _text(file: File) -> str:
    """Pasting from a page or a chat brings code fences and no-break spaces."""
    text = re.sub(r"\r+\n?", "\n", text_of(file.data))
    return re.sub(r"(?m)^```.*|(?:^|(?<=[:-]))\xa0+", lambda found: " " * found[0].count("\xa0"), text)


def _check_expansion(text: str) -> None:
    """A few nested aliases can stand for billions of values, and deep nesting overflows the parser's stack."""
    total, opened = 0, []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MAX_VALUES  # were it to hold itself
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > MAX_VALUES or len(opened) > MAX_NESTING:
            message = _("O YAML passa do limite de %(values)d valores ou de %(levels)d níveis.")
            raise ValidationError(message % {"values": MAX_VALUES, "levels": MAX_NESTING})
