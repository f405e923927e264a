"""Web pages: from bytes to the paragraphs and links of the main content."""

from lxml import etree

from ingestion.reading.decoding import decode
from ingestion.reading.html.blocks import blocks_of, text_of
from ingestion.reading.html.links import base_of, links_of
from ingestion.reading.html.tree import parse
from ingestion.reading.model import Content, Rules


def read_html(data: bytes, url: str, content_type: str, rules: Rules) -> Content:
    markup, charset = decode(data, rules.charset, content_type)
    root = parse(markup)
    title = " ".join((root.findtext(".//title") or "").split())
    base = base_of(root, url)
    etree.strip_elements(root, "script", "style", "title", "nav", "footer", "header", with_tail=False)
    return Content(blocks_of(root), title, links_of(root, url, base), charset)


def fragment_text(markup: str) -> str:
    """The words of a piece of HTML, on one line."""
    return text_of(parse(markup))
