"""An act of the DOU as INLABS gives it: XML whose text is HTML, with one <article> for each part."""

import re
from dataclasses import replace
from html import escape

from lxml import etree

from ingestion.reading.decoding import decode
from ingestion.reading.files import limits
from ingestion.reading.files.markup import Element, parse_xml
from ingestion.reading.html import fragment_text, read_html
from ingestion.reading.model import Content, Rules

HEADINGS = ("Identifica", "Ementa")
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<xml>\s*<article\s")
_FORBIDDEN_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # text pasted from a word processor brings them


def is_gazette_act(data: bytes) -> bool:
    return bool(_OPENING.match(data))


def articles_in(data: bytes) -> list[Element]:
    """Raises UnreadableError."""
    try:
        root = parse_xml(_FORBIDDEN_IN_XML.sub(" ", decode(data)[0]).lstrip().encode(), encoding="utf-8")
    except etree.XMLSyntaxError as error:
        raise limits.damaged("xml") from error
    return list(root.iter("article"))


def joined(articles: list[Element]) -> bytes:
    """One file that holds all these parts."""
    return b"<xml>%b</xml>" % b"".join(etree.tostring(each, encoding="utf-8", with_tail=False) for each in articles)


def heading_of(article: Element, name: str = "Identifica") -> str:
    return fragment_text(_markup(article, name))


def read_gazette_act(data: bytes, url: str, rules: Rules) -> Content:
    articles = articles_in(data)
    text = "".join(f"<div>{_markup(article, 'Texto')}</div>" for article in articles)
    # The text should repeat the headings. Where it does not, they would otherwise be lost.
    shown = fragment_text(text).casefold().replace(" ", "")
    headings = [heading_of(articles[0], name) for name in HEADINGS]
    lacking = "".join(f"<p>{escape(each)}</p>" for each in headings if each.casefold().replace(" ", "") not in shown)
    page = f"<html><head><title>{escape(headings[0])}</title></head><body>{lacking}{text}</body></html>"
    return read_html(page.encode(), url, "text/html", replace(rules, include_selector="body", charset="utf-8"))


def _markup(article: Element, name: str) -> str:
    """It comes as CDATA, but is also taken when written as elements."""
    found = article.find(f"body/{name}")
    if found is None:
        return ""
    return (found.text or "") + "".join(etree.tostring(child, encoding="unicode", method="html") for child in found)
