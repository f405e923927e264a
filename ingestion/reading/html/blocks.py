from lxml import etree
from ingestion.reading.model import Block
from ingestion.reading.spacing import tidy


def text_of(root: etree._Element) -> str:
    return tidy(etree.tostring(root, method="text", encoding="unicode"))


def blocks_of(root: etree._Element) -> list[Block]:
    for element in root.iter("p", "div", "br", "li", "tr", "h1", "h2", "h3"):
        element.text = "\ufdd0" + (element.text or "")
        element.tail = "\ufdd0" + (element.tail or "")
    return [Block(text) for line in text_of(root).split("\ufdd0") if (text := line.strip())]
