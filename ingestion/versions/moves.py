"""Signs that two addresses, or two texts, are one document that has moved. None of them is proof on its own."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from urllib.parse import unquote, urlsplit

from ingestion.reading.addresses import lasting_address
from ingestion.reading.model import REFRESH, Link, Reading
from ingestion.reading.wording import names_file

ORIGIN = "origin"
SAMPLE_CHARACTERS = 100_000

_WORD_OF_ADDRESS = re.compile(r"[A-Za-z0-9_-]{8,}")
_HEXADECIMAL = re.compile(r"\d{10,}|(?=[\d-]*[a-f])(?=[a-f-]*\d)[\da-f-]{8,}", re.IGNORECASE)
_VIEW_OF_A_FOLDER = re.compile(r"|(?:index|default)\.\w+|view|@@\w+|file|download|content", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"\w+")


def differing_parts(one: str, other: str) -> str:
    """Where two addresses differ: "origin", "/2" for a path's segment, "/" for its length, "?k" for a parameter."""
    first, second = urlsplit(one), urlsplit(other)
    parts = [ORIGIN] if first[:2] != second[:2] else []
    segments, other_segments = first.path.split("/"), second.path.split("/")
    if len(segments) != len(other_segments):
        parts.append("/")
    else:
        pairs = enumerate(zip(segments, other_segments, strict=True))
        parts += [f"/{position}" for position, (segment, another) in pairs if segment != another]
    unshared = set(first.query.split("&")) ^ set(second.query.split("&"))
    # A query may be a bare token, which has no name.
    names = {pair.partition("=")[0] if "=" in pair else "" for pair in unshared if pair}
    return " ".join([*parts, *(f"?{name}" for name in sorted(names))])


def shape(address: str) -> str:
    """The path and query, with a star for whatever looks random."""
    parts = urlsplit(address)
    return _WORD_OF_ADDRESS.sub(_starred, unquote(f"{parts.path}?{parts.query}"))


def has_random_part(address: str) -> bool:
    return "*" in shape(address)


def random_parts(address: str) -> set[str]:
    """The parts that look random, named as `differing_parts` names them."""
    parts = urlsplit(address)
    return set(differing_parts(f"//host{unquote(f'{parts.path}?{parts.query}')}", f"//host{shape(address)}").split())


def differ_beyond_tokens(old: str, new: str) -> bool:
    """Whether two addresses differ in more than their random parts."""
    return urlsplit(old)[:2] != urlsplit(new)[:2] or shape(old) != shape(new)


def differ_only_in_tokens(one: Reading, other: Reading) -> bool:
    """Whether two pages have the same text, and links that are the same but for their place and random parts."""
    ours, theirs = ([_kept_at_a_move(link) for link in side.links] for side in (one, other))
    return bool(ours) and ours == theirs and one.text == other.text


def own_name(address: str) -> str:
    """What an address keeps when its site moves: its last telling segment, and the numbers in its folders."""
    path, _, query = shape(lasting_address(address)).partition("?")
    *folders, name = ["", *(segment for segment in path.split("/") if not _VIEW_OF_A_FOLDER.fullmatch(segment))]
    if query and not names_file(name):
        name += f"?{query}"
    is_telling = name.strip("*") and not ("*" in name and not _DIGITS.search(name))
    return " ".join([*_DIGITS.findall("/".join(folders)), name.casefold()]) if is_telling else ""


def resembles(one: Reading, other: Reading) -> bool:
    """Whether one text may be the other, amended. Two acts drafted on one model differ in their titles' numbers."""
    numbers, other_numbers = (set(_DIGITS.findall(reading.title)) for reading in (one, other))
    return (numbers <= other_numbers or other_numbers <= numbers) and likeness(one, other) >= 0.5


def likeness(one: Reading, other: Reading) -> float:
    """The share of its three-word phrases that the longer text has in common with the other."""
    phrases, other_phrases = _phrases(one), _phrases(other)
    return len(phrases & other_phrases) / max(len(phrases), len(other_phrases), 1)


def refresh_of(reading: Reading) -> str:
    return next((link.url.partition("#")[0] for link in reading.links if link.role == REFRESH), "")


def carried_links(
    links: list[Link], old_page: str, new_page: str, shown: Iterable[Link], renamed: Mapping[str, str]
) -> list[Link]:
    """A page's old links, each spelt as the page now shows it where only a move or a token tells the two apart."""
    now = {link.url for link in shown}
    lasting = set(map(lasting_address, now))

    def carried(link: Link) -> Link:
        if link.url in now:
            return link
        spellings = (renamed.get(link.url, link.url), link.url, *after_a_move(link.url, old_page, new_page))
        return link._replace(url=next((url for url in spellings if lasting_address(url) in lasting), link.url))

    return [carried(link) for link in links]


def after_a_move(address: str, old_page: str, new_page: str) -> Iterable[str]:
    """What a link's address may have become, if it moved along with its page."""
    link, old, new = urlsplit(address), urlsplit(old_page), urlsplit(new_page)
    if link.scheme in ("http", "https"):
        yield link._replace(scheme="http" if link.scheme == "https" else "https").geturl()
    if link.netloc != old.netloc or old_page == new_page or not link.path.startswith("/"):
        return
    moved = link._replace(scheme=new.scheme, netloc=new.netloc)
    yield moved.geturl()
    # The link may be relative to the page's folder, or to the page itself when that stands for a folder.
    for old_folder, new_folder in ((posixpath.dirname(old.path), posixpath.dirname(new.path)), (old.path, new.path)):
        path = posixpath.normpath(posixpath.join(new_folder or "/", posixpath.relpath(link.path, old_folder or "/")))
        yield moved._replace(path=path.rstrip("/") + "/" if link.path.endswith("/") else path).geturl()


def _kept_at_a_move(link: Link) -> tuple[str, str]:
    """A link's name and the shape of its query. One with no telling name keeps its whole shape."""
    if link.is_image:
        return "", link.url
    name, pattern = own_name(link.url), shape(link.url)
    return name, pattern.partition("?")[2] if name else pattern


def _starred(word: re.Match[str]) -> str:
    text = word[0]
    kinds = len(list(groupby(text, lambda character: (character.isdigit(), character.isupper()))))
    return "*" if _HEXADECIMAL.fullmatch(text) or (len(text) >= 12 and kinds * 3 > len(text)) else text


def _phrases(reading: Reading) -> set[tuple[str, ...]]:
    # Struck text counts: a law that was wholly revoked is still that law.
    words = _WORD.findall(" ".join(provision.text for provision in reading.provisions)[:SAMPLE_CHARACTERS].casefold())
    return set(zip(words, words[1:], words[2:], strict=False))
