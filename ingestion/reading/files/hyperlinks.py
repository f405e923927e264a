"""Where a file's hyperlinks lead."""

import re
from collections.abc import Iterable

from ingestion.reading.addresses import clean_address
from ingestion.reading.model import Link

# A word processor's field, or a spreadsheet's formula whose address is written out whole.
_FIELD = re.compile(r'HYPERLINK(?:\s+"([^"]+)"|\(\s*"([^"]+)"\s*[,;)])')


def hyperlinks(targets: Iterable[str]) -> list[Link]:
    """The web addresses among a file's link targets, sorted: programs store them in any order."""
    addresses = {clean_address(target) for target in targets if "://" in target}
    return [Link("", address) for address in sorted(addresses) if address]


def field_targets(code: str) -> list[str]:
    return [in_field or in_formula for in_field, in_formula in _FIELD.findall(code)]
