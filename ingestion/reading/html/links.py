from lxml import etree
from ingestion.reading.addresses import clean_address
from ingestion.reading.model import Link


def base_of(root: etree._Element, url: str) -> str:
    return url


def links_of(root: etree._Element, url: str, base: str) -> list[Link]:
    found = ((a, a.get("href", "#")) for a in root.iter("a"))
    return [Link(" ".join("".join(a.itertext()).split()), to) for a, href in found if href[:1] != "#" and (to := clean_address(href, base))]
