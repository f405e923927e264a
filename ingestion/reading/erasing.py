"""Applying a source's ignore patterns, which erase noise and never a norm or the entries of a list."""

import logging
import time
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

from ingestion.reading.files.appearance import ends_in_checksum
from ingestion.reading.html.stamps import erase_stamps
from ingestion.reading.model import Block, Content, Link
from ingestion.reading.normative import is_normative, is_stamp, within_a_norm
from ingestion.reading.structure import prose
from ingestion.reading.structure.labels import ARTICLE, DIVISION, PARAGRAPH, label_of
from ingestion.reading.wording import names_file

if TYPE_CHECKING:
    import regex

PATTERN_SECONDS = 1.0  # for one pattern on one document
CLOSING_BLOCKS = 3  # where a page puts its counter, even after an annex
SENTENCE_WORDS = 5

logger = logging.getLogger(__name__)


@dataclass
class Erasure:
    content: Content
    erased: list[int] = field(default_factory=list)  # positions of the paragraphs that lost words
    normative: list[str] = field(default_factory=list)  # matched, and kept for being part of a norm
    entries: list[str] = field(default_factory=list)  # matched, and kept for being a list's entries or files


def without_ignored(content: Content, patterns: Sequence[str]) -> Content:
    """Apply the ignore patterns. One that runs out of time erases nothing."""
    for pattern in patterns:
        try:
            content = erase(content, pattern).content
        except TimeoutError:
            logger.warning("Ignore pattern %r ran out of time and was not applied", pattern)
    return content


def erase(content: Content, pattern: str) -> Erasure:
    """Apply one pattern. Raises TimeoutError."""
    return _Eraser(content, pattern).run()


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(unicodedata.normalize("NFC", pattern))  # as the text is; a Mac may keep accents apart


def links_left(links: Iterable[Link], gone: Sequence[str], kept: Sequence[str]) -> list[Link]:
    """The links whose label was not erased with the text. A link to a file or to an act always stays."""
    gone_text, kept_text = "\n".join(gone), "\n".join(kept)
    return [
        link
        for link in links
        if not (link.text and link.text in gone_text) or link.text in kept_text or leads_to_a_document(link)
    ]


def leads_to_a_document(link: Link) -> bool:
    return bool(link.role) or names_file(link.url) or is_normative(link.text)


class _Eraser:
    def __init__(self, content: Content, pattern: str) -> None:
        self._content, self._pattern = content, compile_pattern(pattern)
        # "Ignorar isto" makes such a pattern from one paragraph or link, so several matches are a list's entries.
        self._is_for_one = pattern.startswith("^") and pattern.endswith("$")
        texts = len(content.blocks) + len(content.aside) + len(content.appearance) + 2 * len(content.links)
        self._deadline = time.process_time() + PATTERN_SECONDS + texts / 20_000
        self._within_a_norm = cache(partial(within_a_norm, content.blocks))
        self._result = Erasure(content)

    def run(self) -> Erasure:
        content, result = self._content, self._result
        before = [block.text for block in content.blocks]
        texts = self._texts(before, self._is_placed_in_a_norm)
        links = self._links(content.links)
        if self._is_for_one and len(links) < len(content.links):
            texts = self._without_labels(texts, set(content.links) - set(links))
        result.erased = [at for at, text in enumerate(texts) if text != before[at]]
        if result.erased:
            links = links_left(links, [before[at] for at in result.erased], texts)
        aside = self._texts([block.text for block in content.aside], lambda _at: False)
        result.content = replace(
            content,
            blocks=[Block(text, *block[1:]) for block, text in zip(content.blocks, texts, strict=True) if text],
            links=links,
            aside=[block._replace(text=text) for block, text in zip(content.aside, aside, strict=True) if text],
            aside_links=self._links(content.aside_links),
            appearance=self._appearance(content.appearance),
        )
        return result

    def _appearance(self, lines: list[str]) -> list[str]:
        """A pattern for tokens matches a picture's checksum too, so such a line goes whole or not at all."""
        rests = self._texts(lines, lambda _at: False)
        return [line if ends_in_checksum(line) else rest for line, rest in zip(lines, rests, strict=True) if rest]

    def _texts(self, texts: list[str], is_placed_in_a_norm: Callable[[int], bool]) -> list[str]:
        matched = [at for at, text in enumerate(texts) if self._pattern.search(text, timeout=self._time_left)]
        # An act's own place and date may well look like today's date above it.
        matched = [at for at in matched if not (prose.is_closing(texts[at]) and is_placed_in_a_norm(at))]
        if self._is_for_one and len({texts[at] for at in matched}) > 1:
            self._result.entries += [texts[at] for at in matched]
            return texts
        left = list(texts)
        for at in matched:
            if at and _ends_the_sentence(texts[at], texts[at - 1]) and is_placed_in_a_norm(at - 1):
                self._result.normative.append(texts[at])
            else:
                left[at] = self._rest(texts[at], is_protected=is_normative(texts[at]) or is_placed_in_a_norm(at))
        return left

    def _rest(self, text: str, *, is_protected: bool) -> str:
        def replacement(found: "regex.Match[str]") -> str:
            if not found[0] or not is_protected or (not self._is_for_one and _is_a_stamp_apart(found)):
                return ""
            self._result.normative.append(text)
            return found[0]

        rest = self._pattern.sub(replacement, text, timeout=self._time_left)
        return text if rest == text else " ".join(rest.split())

    def _is_placed_in_a_norm(self, at: int) -> bool:
        blocks = self._content.blocks
        is_at_an_edge = at >= len(blocks) - CLOSING_BLOCKS or not any(self._within_a_norm()[:at])
        if not self._within_a_norm()[at] or (is_at_an_edge and _is_no_wording(blocks[at].text)):
            return False
        return not self._is_a_stamp_between_provisions(at)

    def _is_a_stamp_between_provisions(self, at: int) -> bool:
        """A paragraph of its own, after a finished provision and before the next article, paragraph or chapter."""
        blocks = self._content.blocks
        if not 0 < at < len(blocks) - 1:
            return False
        previous, text, label = blocks[at - 1].text, blocks[at].text, label_of(blocks[at + 1].text)
        if not (label and label.level in (ARTICLE, PARAGRAPH, DIVISION)) or prose.CELL_BOUNDARY in text:
            return False
        if not prose.is_finished(previous) or prose.leads_on(previous):
            return False
        return _is_only_a_stamp(text) or (_is_no_wording(text) and self._is_erased(text))

    def _links(self, links: list[Link]) -> list[Link]:
        """An address is never cut, since it may be fetched: the link goes only when its whole label or address does."""
        matched = [link for link in links if self._is_erased(link.url) or self._is_erased(link.text)]
        if self._is_for_one and (len({link.url for link in matched}) > 1 or any(map(leads_to_a_document, matched))):
            self._result.entries += [link.text or link.url for link in matched]
            return links
        gone = {link for link in matched if not is_normative(link.text)}
        return [self._relabelled(link) for link in links if link not in gone]

    def _relabelled(self, link: Link) -> Link:
        if self._is_for_one or not self._pattern.search(link.text, timeout=self._time_left):
            return link
        return link._replace(text=self._rest(link.text, is_protected=is_normative(link.text)))

    def _without_labels(self, texts: list[str], links: set[Link]) -> list[str]:
        """Drop the paragraphs that are only the label of an erased link."""
        labels = {link.text for link in links}
        return ["" if text in labels and not self._is_placed_in_a_norm(at) else text for at, text in enumerate(texts)]

    def _is_erased(self, text: str) -> bool:
        return bool(text) and not self._pattern.sub("", text, timeout=self._time_left).strip()

    @property
    def _time_left(self) -> float:
        return max(self._deadline - time.process_time(), 0)


def _ends_the_sentence(text: str, previous: str) -> bool:
    """After "O limite é este:" or "O limite é de", the words "10 acessos por dia." are no counter."""
    is_open = previous.endswith(":") or (not prose.is_finished(previous) and not text[:1].isupper())
    return is_open and text.endswith((".", ";"))


def _is_only_a_stamp(text: str) -> bool:
    """Whether every word of it is a stamp's, so that it would be noise anywhere outside a norm."""
    erase_stamps(lines := [text])
    return not lines[0] and not is_normative(text)


def _is_no_wording(text: str) -> bool:
    """A stamp, and not a sentence that has a stamp's word, such as "O limite é de 10 acessos por dia."."""
    is_a_sentence = text.endswith((".", ";")) and len(text.split()) >= SENTENCE_WORDS
    return _is_only_a_stamp(text) or (is_stamp(text) and not is_a_sentence)


def _is_a_stamp_apart(found: "regex.Match[str]") -> bool:
    """A stamp that a page or a PDF put inside a provision's paragraph, but not inside its sentence."""
    before, stretch = found.string[: found.start()].rstrip(), found[0].strip()
    return _is_no_wording(stretch) and (not before or before[-1] in ".;)|([" or stretch[0] in "([")
