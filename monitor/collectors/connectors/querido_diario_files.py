"""Where Querido Diário keeps a gazette's files, and what names the gazette wherever they are."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urljoin, urlsplit

from monitor.collectors.protocol import CollectorError
from monitor.net.errors import InvalidUrlError
from monitor.net.urls import normalise_url

PUBLIC_FILES = "https://data.queridodiario.ok.org.br/"
LONGEST_LINK_FILE = 2100  # bytes
_STORED = re.compile(r"(?P<root>https?://.*?/)/*(?P<path>\d{7}/\d{4}-\d\d-\d\d/[^/?#]+)(?:\?.*)?", re.IGNORECASE)
_BUCKET = re.compile(r"s3://[^/]*/+", re.IGNORECASE)
_ONLY_A_LINK = re.compile(r"https?://\S+", re.IGNORECASE)


def key_of(url: str, territory: str) -> str:
    """The file's path, since the service has moved its files to another host before."""
    if stored := _STORED.fullmatch(url):
        return stored["path"]
    parts = urlsplit(url)
    return f"{territory}{parts.path}{'?' * bool(parts.query)}{parts.query}"


def files_root(addresses: Iterable[Any]) -> str:
    """Where the files are served today, as the other addresses of an answer show."""
    matches = (_STORED.fullmatch(address) for address in addresses if isinstance(address, str))
    return next((stored["root"] for stored in matches if stored), PUBLIC_FILES)


def public_address(address: str, page_url: str, root: str) -> str:
    """Some come as `s3://bucket//path`, the service's own name for a file that it serves under `root`."""
    try:
        bucket = _BUCKET.match(address)
        return normalise_url(root + address[bucket.end() :] if bucket else urljoin(page_url, address))
    except (InvalidUrlError, ValueError) as error:
        raise CollectorError(str(error)) from None


def link_in(body: bytes) -> str:
    """For some cities the service's text is nothing but the address of the city's own file."""
    text = body.decode("utf-8-sig", "replace").strip().strip('"') if len(body) <= LONGEST_LINK_FILE else ""
    return public_address(text, text, "") if _ONLY_A_LINK.fullmatch(text) else ""
