"""Decide which old provision each new one continues."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from rapidfuzz.fuzz import ratio

from ingestion.diff.units import Unit
from ingestion.reading.structure import article_path

# Wording this long does not turn up twice by chance, so it can be followed across the document.
DISTINCTIVE_CHARS = 40
# Similarity, out of 100, from which a provision under another number is the same one, reworded.
REWORDED = 75
SAMPLE_CHARS = 2_000


def pair_units(gone: list[Unit], come: list[Unit]) -> dict[Unit, Unit]:
    """Map new units to the old ones that they continue, the surest matches first."""
    pairing = _Pairing(gone, come)
    pairing.match(lambda unit: unit.address and (unit.address, unit.enacted))
    pairing.match(lambda unit: unit.address, when=lambda _, new: new.is_revoked)
    pairing.match(lambda unit: unit.address and unit.enacted and (unit.gap, unit.enacted), when=pairing.is_related)
    pairing.match(lambda unit: unit.address and unit.enacted, when=pairing.is_related)
    pairing.match(lambda unit: not unit.article and " ".join(unit.words))
    pairing.match_akin()
    pairing.match(lambda unit: unit.address and (unit.gap, unit.address))
    pairing.match(lambda unit: unit.article and unit.address)
    pairing.match(lambda unit: not unit.address and (unit.gap, unit.path, bool(unit.enacted)))
    return pairing.pairs


class _Pairing:
    def __init__(self, gone: list[Unit], come: list[Unit]) -> None:
        self.gone = dict.fromkeys(gone)
        self.come = dict.fromkeys(come)
        self.pairs: dict[Unit, Unit] = {}
        self.renumbered: set[tuple[str | None, str | None]] = set()

    def match(self, key: Callable[[Unit], Hashable], when: Callable[[Unit, Unit], bool] = lambda *_: True) -> None:
        """Pair, in order, the free units that have the same key; a false key matches nothing."""
        waiting: defaultdict[Hashable, deque[Unit]] = defaultdict(deque)
        for old in self.gone:
            if found := key(old):
                waiting[found].append(old)
        for new in list(self.come) if waiting else ():
            if (queue := waiting.get(key(new))) and when(queue[0], new):
                self._pair(queue.popleft(), new)

    def match_akin(self) -> None:
        """Pair the units that share most of their words, unless their addresses tell another story."""
        olds, news = ({unit.address: unit for unit in side if unit.address} for side in (self.gone, self.come))
        for old in list(self.gone):
            new = old.akin
            if new is None or new not in self.come:
                continue
            if old.address == new.address or not (old.article or new.article or (old.address and new.address)):
                self._pair(old, new)
            elif old.address and new.address and self.is_related(old, new):
                rivals = ((old, news.get(old.address)), (olds.get(new.address), new))
                to_beat = max([REWORDED, *(_similarity(was, now) for was, now in rivals if was and now)])
                if _similarity(old, new) > to_beat:
                    self._pair(old, new)

    def is_related(self, old: Unit, new: Unit) -> bool:
        """Tell whether one provision could be the other under a new number."""
        is_near = old.gap == new.gap or len(new.enacted) >= DISTINCTIVE_CHARS
        if not (old.article and new.article):
            return is_near and old.article == new.article
        if old.article == new.article or (old.article, new.article) in self.renumbered:
            return True
        return is_near and all(unit.path == article_path(unit.path) for unit in (old, new))

    def _pair(self, old: Unit, new: Unit) -> None:
        del self.gone[old], self.come[new]
        self.pairs[new] = old
        self.renumbered.add((old.article, new.article))


def _similarity(old: Unit, new: Unit) -> float:
    return ratio(old.enacted[:SAMPLE_CHARS], new.enacted[:SAMPLE_CHARS])
