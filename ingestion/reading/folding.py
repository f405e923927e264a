"""The one rule for comparing words whatever their case and accents. Each caller then splits the text as it needs."""

import re
import unicodedata

_ACCENT_OR_INVISIBLE = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")


def fold_letters(text: str) -> str:
    """Lower case, with no accents or invisible characters: "Resolução nº 1" gives "resolucao no 1"."""
    return _ACCENT_OR_INVISIBLE.sub("", unicodedata.normalize("NFKD", text).casefold())
