"""The words for what a page says with an icon or a picture."""

import re
from functools import lru_cache

_IS_ICON = re.compile(r"ico|\b(?:fa[srlb]?|bi|mdi|pi|material)\b|status|situa|check|\bdot\b|farol|sinal", re.IGNORECASE)
# The words of a class that only choose an icon set, a size or a margin.
_STYLE_WORD = re.compile(
    r"fa[srlb]?|bi|mdi|pi|ui|svg|glyphicon|icon[es]?|ico|material|symbols|outlined|rounded|solid|regular|light|inline"
    r"|fw|lg|sm|xs|md|text|[mp][trblsexy]?|[wh]|\d\w*|ng|star|inserted|notranslate|\w*\d{2}\w*"
)
_WORD = re.compile(r"[^\W_]+")
_VERDICTS = frozenset("check checkmark tick done ok times close xmark x cross cancel ban block remove".split())
_DECORATION = re.compile(
    r"(?:logo|bras[ãa]o|timbre|carregando|loading|spacer)[^\d:]{0,60}|[íi]cone?|image[mn]?|img|foto|banner|\W*|.*\.(?:gif|jpe?g|png|svg)",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def icon_text(classes: str, glyph: str, title: str, is_value: bool) -> str:
    """An icon that is a cell's value always counts. Elsewhere only a tick or a cross does."""
    if not (title or _IS_ICON.search(classes)):
        return ""
    words = _WORD.findall(f"{glyph.rpartition('#')[2]} {classes}".lower())
    names = [word for word in dict.fromkeys(words) if not _STYLE_WORD.fullmatch(word)]
    if not is_value and _VERDICTS.isdisjoint(names):
        return ""
    text = ": ".join(filter(None, (" ".join(names), title.strip())))
    return text and f"[{text}]"


def picture_text(alternative: str) -> str:
    return "" if _DECORATION.fullmatch(alternative) else f"[{alternative}]"
