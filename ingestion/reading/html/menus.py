"""Jump menus: the options of a <select> that lead somewhere, as opposed to the values of a form."""

import re
from collections.abc import Iterator

_ADDRESS = re.compile(
    r"(?![\w+/]++=+$)(?:"  # a value in base64 may start with a slash
    r"https?://|\.{0,2}/\w|#[/!]|[\w./%-]*+\?[\w.%\[\]-]+="
    r"|[^*?:]*[^*?:]\.(?:s?html?|php|aspx?|jsp|jsf|cfm|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|txt|zip)(?:$|[?#;/]))",
    re.IGNORECASE,
)
# "edicoes/45" is spelt like "America/Sao_Paulo" and "01/2026". Only a script that opens it as it is tells them apart.
_OPENS_VALUE = re.compile(
    r"mm_jumpmenu|(?:location(?:\.href)? ?=|\b(?:open|assign|replace)\() ?this\.(?:value|options\[[^\]]{0,40}\]\.value)"
    r" ?(?:$|[;,)}])",
    re.IGNORECASE,
)


def destinations(on_change: str, *options: str) -> Iterator[tuple[str, str]]:
    """The address and label of each option that has an address. `options` holds values and labels in turn."""
    opens_value = _OPENS_VALUE.search(on_change)
    for value, label in zip(map(str.strip, options[::2]), options[1::2], strict=True):
        if opens_value or _ADDRESS.match(value):
            yield value, label.strip()
