"""Keep apart the runs of articles that each start again at art. 1º: the ADCT, an annex, a gazette's next act."""

from ingestion.reading.structure import prose
from ingestion.reading.structure.labels import DIVISION, Label, article_label, label_of
from ingestion.reading.structure.prose import ADCT
from ingestion.reading.structure.provision_rows import ProvisionRows

APPROVING_ACT = "Ato de aprovação"
# An act that only approves a code or regulation has no more articles than this.
APPROVING_ARTICLES = 10
# A run is judged by this many of its first provisions.
OPENING_ROWS = 50


class Series:
    """Names the current run of articles from the text that came before it."""

    def __init__(self, collected: ProvisionRows) -> None:
        self._collected = collected
        self._paused_at = 0
        self._count = 0
        self._started_at = 0
        self._annex = ""  # the one that the current run lies in
        self._first_epigraph: str | None = None
        self.prefix = ""  # of paths
        self.article_prefix = ""

    def pause(self) -> None:
        """Note that text outside any article starts here."""
        self._paused_at = len(self._collected.rows)

    def resume(self, label: Label, previous: Label, annex: str) -> None:
        """Take in an article that follows text outside any article."""
        is_new_annex = bool(annex) and annex != self._annex and label.number != previous.number + 1
        if self._count and not is_new_annex and (label.number > previous.number or (label.number > 1 and not annex)):
            return
        between = self._collected.texts(self._paused_at)
        epigraph = next(filter(None, map(prose.epigraph, reversed(between))), None)
        if not self._count:
            self._first_epigraph = epigraph
            self._start(ADCT if _is_adct_alone(between) else "")
        elif transitional := next(filter(None, map(prose.transitional_part, between[-4:])), None):
            self._start(transitional)
        elif annex and any((found := label_of(text)) and f", {annex}".endswith(f", {found.name}") for text in between):
            self._start(annex)
            self._annex = annex
        elif label.number > previous.number:
            return
        elif epigraph:
            self._annex = ""
            self._name_first(self._first_epigraph)
            self._start(epigraph)
        elif any(map(prose.is_closing, between)) or any(map(prose.is_capitals, between[:1])):
            self._start_untitled(previous)

    def restart(self, previous: Label) -> None:
        """Take in an art. 1º in force. If this run has had one, that is another run, whatever stands between them."""
        rows = self._collected.rows[self._started_at : self._started_at + OPENING_ROWS]
        first = f"{self.prefix}{article_label(1).name}"
        if previous.number < 2 or not any(path == first and in_force for path, _, _, in_force in rows):
            return
        opening = self._collected.texts(self._started_at, OPENING_ROWS)
        if any(map(prose.is_sentence, opening)):  # not a list of links to the articles
            self._start_untitled(previous)

    def _start_untitled(self, previous: Label) -> None:
        # People cite the code that a decree approves, not the decree: "art. 477 da CLT".
        is_short_first = self._count == 1 and previous.number <= APPROVING_ARTICLES
        if is_short_first and any("aprova" in text.lower() for text in self._collected.texts(0)):
            self._name_first(APPROVING_ACT)
            self._start("")
        else:
            self._start(", ".join(filter(None, [self._annex, f"Texto {self._count + 1}"])))

    def _name_first(self, name: str | None) -> None:
        if name and self._count == 1 and not self.prefix:
            self._collected.prefix_articles(f"{name}, ")

    def _start(self, name: str) -> None:
        self._count += 1
        self._started_at = len(self._collected.rows)
        self.prefix = f"{name}, " if name else ""
        self.article_prefix = f"{ADCT} " if name == ADCT else ""


def _is_adct_alone(front: list[str]) -> bool:
    """Tell the ADCT published by itself from a constitution, or an amendment, that mentions it."""
    for text in reversed(front):
        label = label_of(text)
        if (label and label.level == DIVISION) or prose.epigraph(text) or text.upper() == "PREÂMBULO":
            return False
        if text[:8].upper() == "ATO DAS " and prose.transitional_part(text) and prose.is_title(text):
            return True
    return False
