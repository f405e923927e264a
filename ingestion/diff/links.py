"""Changes to the targets of links and images."""

from collections import defaultdict
from collections.abc import Callable
from itertools import zip_longest

from ingestion.diff.model import Kind, LinkChange, ProvisionChange
from ingestion.reading.addresses import lasting_address
from ingestion.reading.model import Link
from ingestion.reading.wording import names_file


def link_changes(old: list[Link], new: list[Link], *, is_text_same: bool) -> list[LinkChange]:
    if old == new:
        return []
    typed = {lasting_address(link.url): link.url for link in (*old, *new)}
    old, new = ([link._replace(url=lasting_address(link.url)) for link in side] for side in (old, new))
    before, after = _by_text(old), _by_text(new)
    old_urls, new_urls = ({link.url for link in side} for side in (old, new))
    changes = []
    for text, is_image in after | before:
        was, now = before.get((text, is_image), {}), after.get((text, is_image), {})
        gone, come = [url for url in was if url not in now], [url for url in now if url not in was]
        if is_text_same and not gone and not come:
            # Rows that all say "Baixar" may have traded their files.
            gone, come = list(was), list(now)
        for old_url, new_url in _paired(gone, come):
            # A target that is still there under other words is a change of text, not of link.
            is_relabelled = (not new_url and old_url in new_urls) or (not old_url and new_url in old_urls)
            if old_url != new_url and not is_relabelled:
                changes.append(LinkChange(text, typed.get(old_url, ""), typed.get(new_url, ""), is_image))
    return changes


def _paired(gone: list[str], come: list[str]) -> list[tuple[str, str]]:
    """Pair the addresses of a file that moved to another folder, and the rest in order."""
    if set(gone) == set(come):
        return list(zip(gone, come, strict=True))
    by_name = {_file_name(url): url for url in come}
    moved = {url: by_name.pop(_file_name(url)) for url in gone if _file_name(url) in by_name}
    taken = set(moved.values())
    rest = zip_longest(
        (url for url in gone if url not in moved), (url for url in come if url not in taken), fillvalue=""
    )
    return [*moved.items(), *rest]


def _file_name(url: str) -> str:
    return next(filter(names_file, reversed(url.split("/"))), url)


def split_replaced_entries(changes: list[ProvisionChange], links: list[LinkChange]) -> list[ProvisionChange]:
    """On an index page, an entry that opens with another link is another entry, however alike the two read."""
    opens_with_lost = _opening_test({link.text for link in links if link.text and not link.new})
    opens_with_gained = _opening_test({link.text for link in links if link.text and not link.old})
    split = []
    for change in changes:
        if not change.article and opens_with_lost(change.old) and opens_with_gained(change.new):
            split += [
                ProvisionChange(change.path, None, Kind.REMOVED, change.old, ""),
                ProvisionChange(change.path, None, Kind.ADDED, "", change.new),
            ]
        else:
            split.append(change)
    return split


def _opening_test(labels: set[str]) -> Callable[[str], bool]:
    """Like `str.startswith`, in a time that does not grow with the number of labels."""
    lengths = set(map(len, labels))
    return lambda text: any(text[:length] in labels for length in lengths)


def _by_text(links: list[Link]) -> dict[tuple[str, bool], dict[str, None]]:
    found: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
    for link in links:
        found[link.text, link.is_image][link.url] = None
    return found
