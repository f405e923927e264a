"""Turns the tree into one list of text and tokens with XSLT, which runs in C, so plain paragraphs cost no Python.

With ¶ for BREAK and | for FIELD, `<div id="lei"><p>Veja a <a href="/l1">Lei 1</a>.</p></div>` becomes:

    text      token           meaning
    ¶         {div|lei|||     OPEN a block: its tag, id, class, role and aria-label
    ¶Veja a   a/l1||          LINK: its href, class and rel. The plain <p> has no token, only a ¶ on each side
    Lei 1     }               CLOSE the link
    .¶        }               CLOSE the block
    ¶

A token's first character is its kind, and `_TEMPLATES` lists its fields. `Page` calls each text a piece, and makes a
Region of the pieces between a token and its CLOSE.
"""

import threading

from lxml import etree

from ingestion.reading.html.marks import BREAK, FIELD, TAG
from ingestion.reading.html.tree import KEEP_END, KEEP_START, STRIKE_END, STRIKE_START
from ingestion.reading.spacing import tidy

OPEN, OPEN_INLINE, CLOSE, LINK, ITEM, STRIKE, UNSTRIKE, KEEP, UNKEEP = "{(}al+-[]"
IMAGE, ICON, FRAME, INPUT, SELECT, FALLBACK = "icfqsv"

UNSEEN = ("script", "style", "title", "template", "noframes", "noembed", "datalist")
_CONTAINERS = (
    "div|section|article|main|header|footer|nav|aside|form|dialog|noscript|marquee|menu|center|details|figure|address"
    "|fieldset|search|textarea|ul|ol|dl|table|tr|td|th|h1|h2|h3|h4|h5|h6"
)
_PARAGRAPHS = "p|dt|dd|blockquote|caption|figcaption|legend|summary|hgroup"


def _either(test: str, then: str, otherwise: str) -> str:
    return f'<choose><when test="{test}">{then}</when><otherwise>{otherwise}</otherwise></choose>'


def _token(kind: str, *values: str) -> str:
    fields = f", '{FIELD}', ".join(values)
    if not values:
        return TAG + kind + TAG
    return f"""{TAG}{kind}<value-of select="{f"concat({fields})" if values[1:] else fields}"/>{TAG}"""


_NAMES = ("name()", "@id", "@class", "@role", "@aria-label")
_END = _token(CLOSE)
_INSIDE = f"<apply-templates/>{_END}"
_BLOCK = f"{BREAK}{_token(OPEN, *_NAMES)}{_INSIDE}{BREAK}"
_SPAN = _token(OPEN_INLINE, *_NAMES) + _INSIDE
_PARAGRAPH = f"{BREAK}<apply-templates/>{BREAK}"
# A paragraph with a name, or whose links may be a menu or a pager. The first test turns most away at once.
IS_DESCRIBED = "(@*|a) and (@class or @id or a[3] or a[contains(@href, '?') or contains(@href, 'pag')])"

_BY_SCRIPT = "contains(@onclick, 'location') or contains(@onclick, 'open(') or contains(@onclick, '.pdf')"
_SCRIPTED_LINK = _token(LINK, "concat('javascript:', @onclick)", "@class", "@rel") + _INSIDE
_LAZY_SOURCE = "@data-src|@data-lazy-src|@data-original|@srcset[not(../@src)]"
_IS_SHOWN = "(@readonly or @disabled) and (not(@type) or @type='text')"
_INPUT = _token(INPUT, "@id", "@class", "@type", "@value[not(../@type='hidden')]", "count(@checked)", _IS_SHOWN)
_IS_GLYPH = "contains(@class, 'material-') and (contains(@class, 'l-icons') or contains(@class, 'l-symbols'))"
_IS_ICON = f"not(node()) or ({_IS_GLYPH} and not(contains(normalize-space(), ' ')))"
_ICON = _token(ICON, "@class", ".", "@title|@aria-label")
_COUNTS_VIEWS = (
    "contains(@class, '-eye') and translate(normalize-space(following-sibling::node()[1]), '.,', '') &gt;= 0"
)
_SEEN_TEXT = '<for-each select=".//text()[not(parent::script or parent::style)]"><value-of select="."/></for-each>'
_DRAWING = _either(
    ".//text or .//foreignobject",
    f'<for-each select=".//text|.//foreignobject">{BREAK}{_SEEN_TEXT}{BREAK}</for-each>',
    _token(ICON, "concat('icon ', @class)", "@data-icon|use/@*[contains(name(), 'href')]", "title|@aria-label"),
)
_OPTIONS = (
    f"{TAG}{SELECT}<value-of select=\"concat(@id, '{FIELD}', @class, '{FIELD}', @name, '{FIELD}', @onchange)\"/>"
    f'<for-each select="self::*[not(ancestor::select)]//option">'
    f'{FIELD}<value-of select="@value"/>{FIELD}<value-of select="@label|text()"/></for-each>{TAG}{_END}'
)
_FRAME = _token(
    FRAME,
    "name()",
    "@data-src|@src[not(../@data-src)]|@data|source/@src|param[@name='src']/@value",
    "@title",
    "concat(@style, ';width:', @width, ';height:', @height, ';hidden:', count(@hidden))",
)
_FALLBACK = _token(FALLBACK, "name()", "@id", "@class", "text()[normalize-space()]") + _END

_TEMPLATES = {
    "|".join(UNSEEN): "",
    _CONTAINERS: _BLOCK,
    _PARAGRAPHS: _either(IS_DESCRIBED, _BLOCK, _PARAGRAPH),
    "li": _either(IS_DESCRIBED, _BLOCK, f"{BREAK}{_token(ITEM)}<apply-templates/>{BREAK}"),
    "span|small|time": _either("@class or @id", _either(_IS_ICON, _ICON, _SPAN), "<apply-templates/>"),
    "i[@class]": _either(
        _COUNTS_VIEWS, "👁<apply-templates/>", _either(f"{_IS_ICON} or .=' '", _ICON, "<apply-templates/>")
    ),
    "label": _SPAN,
    "button": _either(_BY_SCRIPT, _SCRIPTED_LINK, _SPAN) + BREAK,
    "svg": _DRAWING,
    "br|hr": BREAK,
    "select": f'{_OPTIONS}<apply-templates select="*"/>',
    "option|optgroup": _either("ancestor::select", '<apply-templates select="*"/>', _PARAGRAPH),
    "a|area": _either(
        f"@onclick and (not(@href) or @href='#' or starts-with(@href, 'javascript')) and ({_BY_SCRIPT})",
        _SCRIPTED_LINK,
        _either("@href", _token(LINK, "@href", "@class", "@rel") + _INSIDE, "<apply-templates/>"),
    ),
    "img": _token(IMAGE, _LAZY_SOURCE, "@src", "@alt|@title[not(../@alt!='')]", "@width", "concat(@id, ' ', @class)"),
    "iframe|frame|embed": f'{_FRAME}<apply-templates select="*"/>',
    "object|video|audio": f'{_FRAME}{_FALLBACK}<apply-templates select="*"/>',
    "input": f'{_INPUT}<if test="{_IS_SHOWN}"><text> </text><value-of select="@value"/></if>{_END}',
    STRIKE_START: _token(STRIKE),
    STRIKE_END: _token(UNSTRIKE),
    KEEP_START: _token(KEEP),
    KEEP_END: _token(UNKEEP),
}
_STYLESHEET = (
    '<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text" encoding="utf-8"/>'
    + "".join(f'<template match="{match}">{body}</template>' for match, body in _TEMPLATES.items())
    + "</stylesheet>"
)
_per_thread = threading.local()
# The deepest tree that libxml2 builds takes more nested templates than libxslt allows by default.
etree.XSLT.set_global_max_depth(10_000)  # type: ignore[attr-defined]


def flatten(root: etree._Element) -> list[str]:
    """Text and tokens in turn, starting and ending with text. A token is its kind followed by its fields."""
    if not hasattr(_per_thread, "transform"):
        _per_thread.transform = etree.XSLT(etree.XML(_STYLESHEET))
    return tidy(str(_per_thread.transform(root))).split(TAG)
