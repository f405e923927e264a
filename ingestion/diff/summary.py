"""The one-line summary of a change, in Portuguese."""

from collections.abc import Iterator, Sequence

from ingestion.diff.model import Kind, LinkChange, ProvisionChange
from ingestion.diff.provisions import parent_paths
from ingestion.reading.model import Provision
from ingestion.reading.structure import address_of, article_path, revocation_of
from ingestion.reading.structure.labels import ANNEX, DIVISION, label_of
from ingestion.reading.structure.outline import CLOSING, PREAMBLE, TEXT

SUMMARY_CHARS = 300
# Up to this many provisions are cited in full; more are cited by their articles.
CITED_IN_FULL = 2
_NAME_CHARS = 60
_VERBS = {
    Kind.MODIFIED: "altera",
    Kind.ADDED: "inclui",
    Kind.REVOKED: "revoga",
    Kind.REMOVED: "suprime",
    Kind.RENUMBERED: "renumera",
    None: "muda de lugar",
    Kind.ANNOTATED: "anota",
}
_PLACES = {TEXT: "", PREAMBLE: " no preâmbulo", CLOSING: " no fecho"}


def summarise(changes: Sequence[ProvisionChange], links: Sequence[LinkChange]) -> str:
    if any(change.article for change in changes):
        links = ()  # an amendment brings links to the amending act, which are no news
    entries = _entries(changes, links)
    listed = set(entries.values())
    by_kind: dict[Kind | None, list[ProvisionChange]] = {kind: [] for kind in _VERBS}
    for change in changes:
        if change not in listed:
            by_kind[None if change.has_only_moved else change.kind].append(change)
    other_links = [link for link in links if link not in entries]
    for most in (8, 4, 2, 1):
        clauses = [f"{_VERBS[kind]} {_object(some, most)}" for kind, some in by_kind.items() if some]
        line = "; ".join([*_entry_clauses(entries, most), *clauses, *_link_clauses(other_links)])
        if len(line) <= SUMMARY_CHARS:
            break
    return shorten(line[:1].upper() + line[1:])


def with_revocation(summary: str, old: Sequence[Provision], new: Sequence[Provision]) -> str:
    """Say that the whole norm is out of force, first of all if that is the news."""
    was, now = revocation_of(old), revocation_of(new)
    if now and (was or not old):
        ending = f"; {_continuing(shorten(now.sentence, SUMMARY_CHARS // 2))}"
        return shorten(summary, SUMMARY_CHARS - len(ending)) + ending
    if now or was:
        news = now.sentence if now else "A fonte deixou de dar a norma por revogada"
        return shorten(f"{news}; {_continuing(summary)}")
    return summary


def _continuing(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


def shorten(text: str, limit: int = SUMMARY_CHARS) -> str:
    line = " ".join(text[: 2 * limit].split())
    return line if len(line) <= limit else line[: limit - 1].rsplit(" ", 1)[0] + "…"


def count(number: int, singular: str, plural: str = "") -> str:
    """Write a number with its noun: "1 artigo", "2.046 artigos"."""
    return f"{number:,}".replace(",", ".") + " " + (singular if number == 1 else plural or f"{singular}s")


def _entries(changes: Sequence[ProvisionChange], links: Sequence[LinkChange]) -> dict[LinkChange, ProvisionChange]:
    """Find the entries of an index page: a link that came or went together with the paragraph around it."""
    entries = {}
    for kind in (Kind.ADDED, Kind.REMOVED):
        paragraphs = [change for change in changes if change.kind is kind and not change.article]
        start = 0
        for link in links:
            if link.text and not link.is_image and not (link.old if kind is Kind.ADDED else link.new):
                nearby = range(start, min(start + 50, len(paragraphs)))
                at = next((at for at in nearby if link.text in paragraphs[at].old + paragraphs[at].new), None)
                if at is not None:
                    entries[link] = paragraphs[at]
                    start = at + (link.text == paragraphs[at].old + paragraphs[at].new)
    return entries


def _entry_clauses(entries: dict[LinkChange, ProvisionChange], most: int) -> Iterator[str]:
    for kind, verb in ((Kind.ADDED, "inclui"), (Kind.REMOVED, "remove")):
        texts = [change.old + change.new for change in dict.fromkeys(entries.values()) if change.kind is kind]
        if texts:
            yield f"{verb} {count(len(texts), 'entrada')}: {_series([_quote(text) for text in texts], min(most, 3))}"


def _link_clauses(links: list[LinkChange]) -> Iterator[str]:
    for verb, sides in (("troca", (True, True)), ("inclui", (False, True)), ("remove", (True, False))):
        some = [link for link in links if (bool(link.old), bool(link.new)) == sides]
        images = sum(link.is_image for link in some)
        if len(some) == 1 and some[0].text:
            yield f"{verb} {'a imagem' if images else 'o link'} {_quote(some[0].text)}"
        elif some:
            counts = ((len(some) - images, "link", "links"), (images, "imagem", "imagens"))
            yield f"{verb} {' e '.join(count(*counted) for counted in counts if counted[0])}"


def _object(changes: list[ProvisionChange], most: int) -> str:
    """Name the provisions that one verb applies to."""
    paths = {change.path for change in changes}
    is_whole = changes[0].kind not in (Kind.MODIFIED, Kind.ANNOTATED)
    in_articles: dict[str, None] = {}
    named: dict[str, None] = {}
    passages = []
    for change in changes:
        if is_whole and not paths.isdisjoint(parent_paths(change.path)):
            continue
        if change.article:
            in_articles[change.path] = None
        elif name := _own_name(change):
            named[name] = None
        else:
            passages.append(change.path)
    parts = _articles(list(in_articles), most, is_whole=is_whole)
    if named:
        shown = list(named)[: min(most, 4)]
        rest = len(named) - len(shown)
        parts += shown + [f"mais {count(rest, 'item', 'itens')}"] * bool(rest)
    if passages:
        place = _PLACES.get(passages[0], f" em {_quote(passages[0])}") if len(set(passages)) == 1 else ""
        parts.append(count(len(passages), "trecho") + place)
    return _series(parts, len(parts))


def _articles(paths: list[str], most: int, *, is_whole: bool) -> list[str]:
    if len(paths) <= min(most, CITED_IN_FULL) and any(path != article_path(path) for path in paths):
        return [_cite("o art.", [path], most) for path in paths]
    whole: dict[str, dict[str, None]] = {}
    in_part: dict[str, dict[str, None]] = {}
    for path in paths:
        article = article_path(path)
        cited = in_part if is_whole and article != path else whole
        cited.setdefault(article.partition("Art. ")[0], {})[article] = None
    return [_cite("os arts." if len(some) > 1 else "o art.", list(some), most) for some in whole.values()] + [
        _cite("dispositivos dos arts." if len(some) > 1 else "dispositivos do art.", list(some), most)
        for some in in_part.values()
    ]


def _cite(noun: str, paths: list[str], most: int) -> str:
    series = paths[0].partition("Art. ")[0].removesuffix(", ")
    numbers = [path.partition("Art. ")[2].replace("Parágrafo", "parágrafo") for path in paths]
    suffix = f" do {series}" if series.startswith(("ADCT", "Anexo", "Apêndice")) else f" ({series})" * bool(series)
    return f"{noun} {_series(numbers, most)}{suffix}"


def _own_name(change: ProvisionChange) -> str | None:
    """Name an item, division or annex; a plain paragraph has no name of its own."""
    label = label_of(change.new or change.old)
    if label is None or not change.path.endswith(label.name):
        return None
    if label.level in (DIVISION, ANNEX):
        return f"{'a' if change.path.startswith(('Parte', 'Seção', 'Subseção')) else 'o'} {change.path}"
    annexes = [part for part in address_of(change.path).parts if part.startswith(("Anexo", "Apêndice"))]
    item = change.path.removeprefix("".join(f"{annex}, " for annex in annexes))
    return " do ".join([f"o item {item}", *reversed(annexes)])


def _series(names: list[str], most: int) -> str:
    shown = names if len(names) <= most else [*names[:most], f"mais {len(names) - most:,}".replace(",", ".")]
    return " e ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _quote(text: str) -> str:
    return f"“{shorten(text, _NAME_CHARS)}”"
