import re
from lxml import etree

_STRAY = re.compile(r"</(?:body|html)\s*>", re.I)


def parse(markup: str) -> etree._Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(_STRAY.sub("", markup).encode(), parser)
    return etree.Element("html") if root is None else root
