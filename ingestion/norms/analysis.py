"""The pass over a document's provisions: which norm it is, what it cites and amends, and from when."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from operator import itemgetter

from ingestion.norms import instructions
from ingestion.norms.amendment import Amendment, AmendmentKind
from ingestion.norms.citations import NOWHERE, Citation, Citations, Reference, Scope
from ingestion.norms.effect import CLAUSE, Effect, Sentence, read_effect, when
from ingestion.norms.identity import Hints, Identity, identify
from ingestion.norms.mentions import Mentions
from ingestion.norms.norm import PROVISIONAL_MEASURE, Norm
from ingestion.norms.places import path_of
from ingestion.norms.quotations import Quoted, split_quotation
from ingestion.reading.model import Provision
from ingestion.reading.structure.address import Address, address_of
from ingestion.reading.structure.labels import without_label
from ingestion.reading.structure.notes import notes_in
from ingestion.reading.structure.revoked_provisions import has_wording

# Raise it whenever the same provisions would give another analysis.
NORMS_VERSION = 2
NO_HINTS = Hints()

_BARE_NOTE = re.compile(r"[-*•]|Nova redação|Redação|Vide|Revogad|Incluíd|Alterad")
_LISTS = re.compile(
    r"seguintes (?:dispositivos|artigos|incisos|parágrafos|alíneas|itens)|dispositivos (?:a seguir|abaixo)"
)
_AND_ARTICLES = re.compile(r"(?:\be|,) (?:seus?|os?) art")
_OWN_DATE = re.compile(r"(?:a partir d|\bem \d|após |no prazo d|na data d)[^,:;]*")


@dataclass(frozen=True)
class Analysis:
    identity: (
        Identity | None
    )  # None for a document that is not one norm; its amendments are then only proposed or quoted
    effect: Effect
    citations: tuple[Citation, ...]
    amendments: tuple[Amendment, ...]
    names: Mapping[str, Norm]  # the popular names that the text states, its own included
    has_own_dates: bool = False  # some amending sentence sets a time apart from the act's clause


@dataclass(frozen=True)
class _Lead:
    """What a provision that ends in a colon says of the entries under it."""

    scope: Scope | None = None
    revokes: bool = False
    amends: bool = False
    is_partial: bool = False
    time: str = ""


_NO_LEAD = _Lead()


def analyse(provisions: Sequence[Provision], hints: Hints = NO_HINTS) -> Analysis:
    identity = identify(provisions, hints)
    reader = _Reader(provisions, identity, hints)
    reader.read()
    effect = read_effect(reader.clause, identity.published_on) if identity and reader.clause else Effect()
    is_provisional = bool(identity and identity.norm.kind == PROVISIONAL_MEASURE)
    amendments: dict[object, Amendment] = {}
    for each, time in reader.amendments:
        on = _own_date(time, identity, effect.date_of(each)) if time else effect.date_of(each)
        # An act often revokes a provision twice: in its quotation, and again in its last articles.
        key = (each.norm[:2], each.kind, each.target, each.text)
        amendments.setdefault(key, each._replace(effective_on=on, is_provisional=is_provisional))
    own_names = dict.fromkeys(identity.names, identity.norm) if identity and identity.norm.key else {}
    return Analysis(
        identity,
        effect,
        tuple(sorted(reader.cited, key=itemgetter(0, 2))),
        tuple(amendments.values()),
        reader.mentions.stated | own_names,
        any(time for _, time in reader.amendments),
    )


def _own_date(time: str, identity: Identity | None, otherwise: date | None) -> date | None:
    if re.search(r"(?:data d[ea] (?:sua )?)?(?:entrada em vigor|vigência) dest", time) and not re.search(
        r"\d|dias", time
    ):
        return otherwise
    return when(time, identity.published_on if identity else None)


@lru_cache(maxsize=4096)
def _blanked(text: str) -> str:
    for note in notes_in(text):
        if note not in ("(NR)", "(AC)") and not re.fullmatch(r"(?i)\(revogad[oa]s?\.?\)", note):
            text = text.replace(note, " " * len(note))
    return text


def _without_notes(text: str) -> str:
    """Put spaces in place of editorial notes: they are not the law's words, and positions must hold."""
    if "\n" in text:
        return "\n".join(map(_without_notes, text.split("\n")))
    at = 0 if _BARE_NOTE.match(text) else text.find("(")
    return text if at < 0 else text[:at] + _blanked(text[at:])


class _Reader:
    def __init__(self, provisions: Sequence[Provision], identity: Identity | None, hints: Hints) -> None:
        self.provisions = provisions
        self.host = identity.norm if identity else None
        self.mentions = Mentions(self.host, is_local_site=hints.site[1] is not None, names=hints.names)
        self.citations = Citations(self.mentions, list(hints.names))
        self.cited: list[Citation] = []
        self.amendments: list[tuple[Amendment, str]] = []  # each with the words that give it a date of its own
        self.clause: list[Sentence] = []
        self.leads: dict[str, _Lead] = {}
        self.read_until = 0  # the provisions before it were read as part of a quotation
        self.paths = {each.path for each in provisions}

    @cached_property
    def parts(self) -> set[str]:
        """The paths of the annexes."""
        return {path for path in self.paths if path.startswith("Anexo") and ", " not in path}

    def read(self) -> None:
        struck = {each.path for each in self.provisions if not each.in_force}
        reworded = {each.path for each in self.provisions if each.path in struck and has_wording(each)}
        for at, provision in enumerate(self.provisions):
            if (provision.in_force or provision.path not in reworded) and at >= self.read_until:
                self._provision(at, provision)

    def _provision(self, at: int, provision: Provision) -> None:
        path, text = provision.path, _without_notes(provision.text)
        start = len(text) - len(without_label(text))
        lead = self.leads.get(path.rpartition(", ")[0], _NO_LEAD) if self.leads else _NO_LEAD
        is_in_clause = bool(self.clause) and path.startswith(self.clause[0].path + ",")
        if not (
            is_in_clause
            or "vig" in text
            or "evog" in text
            or lead is not _NO_LEAD
            or self.citations.may_cite(text, start)
        ):
            return
        address = address_of(path)
        is_numbered = bool(address.article or address.item)
        may_quote = is_numbered and ("\n" in text or ":" in text)
        is_entry = lead.amends and instructions.names_a_place(text[start:])
        end = instructions.quotation_start(text, start, is_entry=is_entry) if may_quote else len(text)
        home = Scope(self.host, address, True)
        scope = lead.scope or (home if is_numbered else None)
        references = self.citations.read(at, path, text, range(start, end), home, scope)
        if is_numbered:
            own = text[:end]
            external = [each for each in references if each.citations and not each.citations[0].is_internal]
            if (
                external
                and (lead.amends or instructions.amends(own[start:]))
                and not lead.revokes
                and not CLAUSE.search(own)
            ):
                references = self._amending(at, text, range(start, end), home, external, lead) or references
            elif end < len(text):
                self._stray_quotation(at, text, end)
            if lead.revokes or "evog" in own:
                references = self._within_container(at, own, home, references)
                self._revoking(provision, own, start, references, lead)
            if path not in self.leads and external and own.rstrip().endswith(":") and _LISTS.search(own):
                self.leads[path] = _Lead(_scope_of(external[-1].citations[-1]))
            if is_in_clause or (not self.clause and " vig" in own and _is_clause(own, start)):
                cited = [citation for each in references for citation in each.citations]
                self.clause.append(Sentence(at, path, own, start, cited))
        self._keep(references)

    def _within_container(self, at: int, text: str, home: Scope, references: list[Reference]) -> list[Reference]:
        """Read a sentence again if it names the norm before the provisions that it revokes there."""
        if not (norm := instructions.container(text, references)):
            return references
        path, scope = self.provisions[at].path, _scope_of(norm.citations[0])
        self._keep([each for each in references if each.start <= norm.start])
        inside = self.citations.read(at, path, text, range(norm.end, len(text)), home, scope)
        return [Reference(norm.start, norm.end, [], False), *inside]

    def _keep(self, references: list[Reference]) -> None:
        for reference in references:
            for each in reference.citations:
                if self.host and each.norm and each.norm[:4] == self.host[:4] and not each.target:
                    continue  # its own heading
                if not each.is_internal or each.division:
                    self.cited.append(each)
                elif each.address and (address := self._existing(each.address, address_of(each.path))):
                    self.cited.append(each if address is each.address else each._replace(address=address))

    def _existing(self, address: Address, here: Address) -> Address | None:
        """A reference that names no norm is to this document only if the document has such a provision."""
        if path_of(address) in self.paths:
            return address
        if not (address.article or address.item):
            return address if any(map(address.covers, self.parts)) else None
        is_own = (address.article, address.item) == (here.article, here.item)
        if not (is_own or address.parts or address.inner or here.parts):
            return None  # every guess would be the address itself
        guesses = [replace(address, parts=parts) for parts in (here.parts, ())]
        guesses += (
            [replace(here, inner=here.inner[:1] + address.inner)] if is_own else [address.whole, guesses[1].whole]
        )
        return next((each for each in guesses if path_of(each) in self.paths), None)

    def _stray_quotation(self, at: int, text: str, start: int) -> None:
        """The amended norm is not known, so only what names its own norm can be linked."""
        references = self.citations.read(at, self.provisions[at].path, text, range(start, len(text)), Scope(None), None)
        self.cited += [each for reference in references for each in reference.citations if each.norm]

    def _add(self, provision: Provision, amendment: Amendment, time: str) -> None:
        self.amendments.append((amendment._replace(in_force=provision.in_force), time))

    def _amending(
        self, at: int, text: str, own: range, home: Scope, external: list[Reference], lead: _Lead
    ) -> list[Reference]:
        """Return the sentence's references, now that those with no norm are known to be in the amended one."""
        provision, sentence = self.provisions[at], text[own.start : own.stop].strip()
        first = external[0] if lead.scope else next((each for each in external if each.names_norm), external[0])
        subject, address = first.citations[0].norm, first.citations[-1].address
        is_object = lead.amends or instructions.is_object(text, own.start, external[0])
        if not subject or not (
            is_object or instructions.REWORDS.search(sentence) or text[own.stop :][:1] in ("“", '"')
        ):
            return []
        norm = self.mentions.own(subject)
        scope = Scope(norm, NOWHERE if not address.article and _AND_ARTICLES.search(sentence) else address)
        references = self.citations.read(at, provision.path, text, own, home, scope)
        for reference in references:
            reference.citations[:] = [
                each._replace(norm=norm) if each.norm == subject else each for each in reference.citations
            ]
        revoking = instructions.revocation_start(text[: own.stop], own.start, []) or own.stop
        named = [
            each for found in references for each in found.citations if each.norm == norm and each.start < revoking
        ]
        other = Amendment(provision.path, norm, AmendmentKind.OTHER, None, sentence)
        made = [
            other._replace(kind=AmendmentKind.RENUMBERED, target=old, new_target=new, text="")
            if new
            else other._replace(target=old)
            for old, new in instructions.renumbered(text[: own.stop], own.start, named)
        ]
        time = _time_in(sentence) or lead.time
        bases = [each.address for each in named if each.address]
        following = self.provisions[at + 1 : at + 2]
        if quotation := self._quotation(at, text, own.stop, norm, bases, is_ementa="ementa" in sentence):
            annexes = [base for base in bases if not (base.article or base.item)]
            made += [
                other._replace(target=path_of(base))
                for base in annexes
                if not any(each.address.parts for each in quotation)
            ]
            for quoted in quotation:
                if quoted.kind:
                    wording = "" if quoted.kind is AmendmentKind.REVOKED else "\n".join(quoted.lines).strip()
                    owner = self._owner_of(quoted.address, norm, references)
                    made.append(other._replace(norm=owner, kind=quoted.kind, target=quoted.target, text=wording))
        elif (
            sentence.endswith(":")
            and following
            and following[0].path.startswith(provision.path + ",")
            and (instructions.amends(entry := without_label(following[0].text)) or instructions.names_a_place(entry))
        ):
            self.leads[provision.path] = _Lead(scope, amends=True, time=time)
        elif not made and "(VETADO)" not in sentence and (named or revoking == own.stop):
            # "Os Anexos I e II da Lei A e o art. 3º da Lei B passam a vigorar na forma do Anexo."
            others = [
                each
                for each, _ in instructions.listed(text[: own.stop], first.start, references)
                if not each.is_internal
            ]
            made = [
                other._replace(norm=self.mentions.own(each.norm or norm), target=each.target)
                for each in others or named
            ]
        for each in made:
            self._add(provision, each, time)
        return references

    def _owner_of(self, address: Address, subject: Norm, references: list[Reference]) -> Norm:
        """One sentence may amend articles of two laws, under one run of quotations."""
        cited = [each for reference in references for each in reference.citations if each.address.article]
        norms = {each.norm for each in cited if each.address.article == address.article and not each.is_internal}
        return self.mentions.own(norms.pop() or subject) if len(norms) == 1 else subject

    def _quotation(
        self, at: int, text: str, start: int, norm: Norm, bases: list[Address], *, is_ementa: bool
    ) -> list[Quoted]:
        """Read the quotation and what it cites. A publisher's strike cuts it into several provisions of one path."""
        path, texts, offsets = self.provisions[at].path, [text], [0]
        while at + len(texts) < len(self.provisions) and (row := self.provisions[at + len(texts)]).path == path:
            offsets.append(offsets[-1] + len(texts[-1]) + 1)
            texts.append(_without_notes(row.text))
        quotation = split_quotation("\n".join(texts), start, bases, is_ementa=is_ementa)
        self.read_until = at + len(texts)
        for quoted in quotation:
            inside = Scope(norm, quoted.address)
            for span in quoted.spans:
                row_at = bisect_right(offsets, span.start) - 1
                within = range(span.start - offsets[row_at], span.stop - offsets[row_at])
                self._keep(self.citations.read(at + row_at, path, texts[row_at], within, inside, inside))
        return quotation

    def _revoking(self, provision: Provision, text: str, start: int, references: list[Reference], lead: _Lead) -> None:
        begin = start if lead.revokes else instructions.revocation_start(text, start, references)
        if begin is None:
            return
        objects = list(instructions.revoked(text, begin, references))
        time = _time_in(text[start:] if "em vigor na" not in text else text[begin:]) or lead.time
        if text.rstrip().endswith(":") and "vigorar" not in text:
            cited = [each for reference in references for each in reference.citations if not each.is_internal]
            scope = _scope_of(cited[-1]) if cited else lead.scope
            self.leads[provision.path] = _Lead(
                scope, True, False, lead.is_partial or instructions.is_limited(text), time
            )
            return
        for citation, is_partial in objects:
            if citation.norm and not citation.is_internal:
                norm = self.mentions.own(citation.norm)
                if is_partial or lead.is_partial or citation.division or citation.address.inner[-1:] == ("caput",):
                    made = Amendment(provision.path, norm, AmendmentKind.OTHER, citation.target, text[start:].strip())
                else:
                    made = Amendment(
                        provision.path, norm, AmendmentKind.REVOKED, citation.target, runs_on=citation.runs_on
                    )
                self._add(provision, made, time)


def _is_clause(text: str, start: int) -> bool:
    found = CLAUSE.search(text, start)
    return found is not None and (found.start() == start or text[: found.start()].endswith(", "))


def _scope_of(citation: Citation) -> Scope:
    return Scope(citation.norm, citation.address)


def _time_in(sentence: str) -> str:
    """Return the words by which an amending or revoking sentence sets its own date."""
    found = _OWN_DATE.search(sentence.partition(", que ")[0][:1000].replace("A partir", "a partir"))
    return found[0] if found and re.search(r"\d{4}|dias|meses|\banos?\b|publicação|data", found[0]) else ""
