"""The tree as one string, made in C. Only elements that can matter are described; plain paragraphs cost no Python."""

import threading

from lxml import etree

from ingestion.reading.html.marks import BREAK, FIELD, TAG
from ingestion.reading.html.tree import STRIKE_END, STRIKE_START
from ingestion.reading.spacing import tidy

OPEN, OPEN_INLINE, CLOSE, LINK, IMAGE, FRAME, INPUT, SELECT, STRIKE, UNSTRIKE = "{(}aifqs+-"

_CONTAINERS = (
    "div|section|article|main|header|footer|nav|aside|form|dialog|noscript|marquee|menu|center|details|figure|address"
    "|fieldset|ul|ol|dl|table|tr|td|th|h1|h2|h3|h4|h5|h6"
)
_PARAGRAPHS = "p|li|dt|dd|blockquote|caption|figcaption|legend|summary|hgroup"
_INLINE = "span|small|time"
_UNSEEN = "script|style|title|template|noframes|noembed|datalist"

_NAMES = f"{FIELD}<value-of select=\"concat(@id, '{FIELD}', @class, '{FIELD}', @role, '{FIELD}', @aria-label)\"/>"
_INSIDE = f"<apply-templates/>{TAG}{CLOSE}{TAG}"
_BLOCK = f'{BREAK}{TAG}{OPEN}<value-of select="name()"/>{_NAMES}{TAG}{_INSIDE}{BREAK}'
_SPAN = f'{TAG}{OPEN_INLINE}<value-of select="name()"/>{_NAMES}{TAG}{_INSIDE}'


def _either(test: str, then: str, otherwise: str) -> str:
    return f'<choose><when test="{test}">{then}</when><otherwise>{otherwise}</otherwise></choose>'


def _token(kind: str, *values: str) -> str:
    return TAG + kind + FIELD.join(f'<value-of select="{value}"/>' for value in values) + TAG


_BY_SCRIPT = "contains(@onclick, 'location') or contains(@onclick, 'open(') or contains(@onclick, '.pdf')"
_SCRIPTED_LINK = _token(LINK, "concat('javascript:', @onclick)", "@class") + _INSIDE
_LAZY_SOURCE = "@data-src|@data-lazy-src|@data-original|@srcset[not(../@src)]"
_SHOWN_VALUE = (
    """<if test="(@readonly or @disabled) and (not(@type) or @type='text')"> <value-of select="@value"/></if>"""
)
_IS_GLYPH = "contains(@class, 'material-icons') or contains(@class, 'material-symbols')"
_COUNTS_VIEWS = (
    "contains(@class, '-eye') and translate(normalize-space(following-sibling::node()[1]), '.,', '') &gt;= 0"
)
_MAY_LEAD = ".//option[contains(@value, '/') or contains(@value, '.') or contains(@value, '?')]"
_OPTIONS = (
    f'<if test="not(ancestor::select) and {_MAY_LEAD}">{TAG}{SELECT}<value-of select="@onchange"/>'
    f'<for-each select="{_MAY_LEAD}">{FIELD}<value-of select="@value"/>{FIELD}<value-of select="@label|text()"/>'
    f"</for-each>{TAG}</if>"
)

_TEMPLATES = {
    _UNSEEN: "",
    _CONTAINERS: _BLOCK,
    _PARAGRAPHS: _either("@class or @id or a[3]", _BLOCK, f"{BREAK}<apply-templates/>{BREAK}"),
    _INLINE: _either("@class or @id", _either(_IS_GLYPH, "", _SPAN), "<apply-templates/>"),
    "i[@class]": _either(_IS_GLYPH, "", _either(_COUNTS_VIEWS, "👁", "<apply-templates/>")),
    "button": _either(_BY_SCRIPT, _SCRIPTED_LINK, _SPAN) + BREAK,
    "svg": f'<for-each select=".//text">{BREAK}<value-of select="."/>{BREAK}</for-each>',
    "br|hr": BREAK,
    "select": f"{_OPTIONS}<apply-templates/>",
    "option|optgroup": '<apply-templates select="*"/>',
    "a|area": _either(
        f"@onclick and (not(@href) or @href='#' or starts-with(@href, 'javascript')) and ({_BY_SCRIPT})",
        _SCRIPTED_LINK,
        _either("@href", _token(LINK, "@href", "@class") + _INSIDE, "<apply-templates/>"),
    ),
    "video|audio": _token(FRAME, "@src|source/@src", "@title", "@width"),
    "img": _token(IMAGE, _LAZY_SOURCE, "@src", "@alt", "@width", "concat(@id, ' ', @class)"),
    "iframe|frame|embed|object": _token(FRAME, "@src|@data", "@title", "@width") + '<apply-templates select="*"/>',
    "input": _token(INPUT, "@type") + _SHOWN_VALUE,
    STRIKE_START: _token(STRIKE),
    STRIKE_END: _token(UNSTRIKE),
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
