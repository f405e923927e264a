"""The state of every link that a site has listed. A sync is clean only when none is waiting or failing."""

from collections import Counter
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from ingestion.reading.addresses import carries_a_pass, lasting_address, unsigned
from ingestion.versions.moves import own_name
from monitor.collectors.site.links import SAME_LEVEL, Leads, Rule
from monitor.collectors.site.walk import Entry, TargetRow, Walk, with_targets
from monitor.models import Connection, Problem
from monitor.models.runs import Check
from monitor.models.work import DEAD_AFTER
from monitor.net.urls import host_of

FORMER_ROOTS = "former_roots"  # in a connection's cursor: the addresses that its root has had, the latest last
LONGEST_BACKOFF = timedelta(days=7)
BACKOFF_DIVISOR = 7  # the wait between tries is this fraction of the time that an address has been failing
_SIGNS_OF_EXPIRY = (
    Problem.REFUSED,
    Problem.CREDENTIAL,
    Problem.NOT_FOUND,
    Problem.HTTP,
    Problem.IMPOSTOR,
    Problem.LANDING,
)


class State(models.TextChoices):
    FAILING = "FAILING", _("Com falha")
    WAITING = "WAITING", _("À espera")
    VERIFIED = "VERIFIED", _("Verificado")
    DEAD = "DEAD", _("Morto")
    UNLISTED = "UNLISTED", _("Não listado mais")
    LEFT_OUT = "LEFT_OUT", _("Deixado de fora")


class Standing(NamedTuple):
    state: State
    rule: Rule | None = None  # why it is left out


class Ledger:
    """The states as of run `run_id`, which began `at`. A listed link that was not checked since then is waiting."""

    def __init__(self, connection: Connection, run_id: int, at: datetime, *, whole: bool = False) -> None:
        self.walk = Walk(connection, whole=whole)
        self.run_id, self.at = run_id, at
        self._former_roots = set(connection.cursor.get(FORMER_ROOTS, ())) - {connection.url}
        self._former_hosts = set(map(host_of, self._former_roots)) - {host_of(connection.url)}
        self.standings = {entry: self._standing(entry) for entry in (*self.walk.listed, *self.walk.unlisted)}
        # An unlisted page that is still read may be the only one with some links, so those are waiting too.
        still_read = [
            entry
            for entry, known in with_targets(self.walk.unlisted)
            if known.last_run_id >= run_id and not known.problem
        ]
        for entry in self.walk.links_never_met([page for page in still_read if not self.standings[page].rule]):
            self.standings[entry] = Standing(State.WAITING)

    def having(self, *states: State) -> list[Entry]:
        return [entry for entry, standing in self.standings.items() if standing.state in states]

    def state_of(self, entry: Entry) -> State:
        return self.standings[entry].state

    def is_checked(self, entry: Entry) -> bool:
        return entry.known is not None and entry.known.last_run_id >= self.run_id

    def is_backing_off(self, known: TargetRow, rule: Rule | None = None) -> bool:
        """A dead or waived address is tried at every sync for a week, and then ever less often.

        A source may have thousands of expired ones, so their wait doubles from the start.
        """
        if not known.problem_since or not known.failed_at:
            return False
        age = known.failed_at - known.problem_since
        if rule != Rule.EXPIRED and age < DEAD_AFTER:
            return False
        wait = age if rule == Rule.EXPIRED else age / BACKOFF_DIVISOR
        return timedelta(0) <= self.at - known.failed_at < min(wait, LONGEST_BACKOFF)

    def is_temporary(self, address: str) -> bool:
        return carries_a_pass(address) or self.walk.has_a_token(lasting_address(address))

    def is_mostly_dead(self) -> bool:
        """A sign that the site moved its documents and kept the old index. One removed document is not enough."""
        links = [entry for entry in self.walk.listed[1:] if self.state_of(entry) != State.LEFT_OUT]
        dead = [known for entry, known in with_targets(links) if self.state_of(entry) == State.DEAD]
        return len(dead) * 2 > len(links) and (len(dead) > 1 or not dead[0].document_id)

    def counts(self) -> Counter[State]:
        counts = Counter(standing.state for standing in self.standings.values())
        counts[State.LEFT_OUT] += len(self.left_out())
        return counts

    def left_out(self) -> dict[str, tuple[Rule, Entry]]:
        """The links that a rule keeps from having a target, each with the page that lists it."""
        with_a_standing = {entry.address for entry in self.standings}
        return {url: why for url, why in self.walk.left_out.items() if url not in with_a_standing}

    def _standing(self, entry: Entry) -> Standing:
        known = entry.known
        if known is None:
            return Standing(State.WAITING)
        if rule := self._rule_against(entry, known):
            return Standing(State.LEFT_OUT, rule)
        if known.problem == Problem.NOT_FOUND and (known.dead or _leaves_nothing_to_miss(entry, known)):
            is_due = entry.listed and not self.is_checked(entry) and not self.is_backing_off(known)
            return Standing(State.WAITING if is_due else State.DEAD)
        if known.problem:
            return Standing(State.FAILING)
        if not known.worked or known.drifted:
            return Standing(State.WAITING)
        if not entry.listed:
            return Standing(State.UNLISTED)
        return Standing(State.VERIFIED if self.is_checked(entry) else State.WAITING)

    def _rule_against(self, entry: Entry, known: TargetRow) -> Rule | None:
        if entry is self.walk.root:
            return None
        if known.waived_at:
            return Rule.WAIVED
        if entry.listed:
            is_a_page_elsewhere = entry.place.leads == Leads.FILE_ELSEWHERE and known.worked and not known.document_id
            is_settled = not known.problem and not known.old_revision_id and self.is_checked(entry)
            return Rule.OTHER_HOST if is_a_page_elsewhere and is_settled and not known.parts else None
        is_at_a_former_host = bool(self._former_hosts) and host_of(known.address) in self._former_hosts
        if known.url in self._former_roots or (is_at_a_former_host and not self._is_unread_news(known)):
            return Rule.FORMER_ROOT
        if self._seems_expired(known):
            return Rule.EXPIRED
        place = entry.place
        depth_of_its_page = place.depth - (place.leads not in SAME_LEVEL)
        return self.walk.scope.rule_against(entry.address, place.leads, depth_of_its_page, place.list_page)

    def _is_unread_news(self, known: TargetRow) -> bool:
        """Whether it appeared after the first capture, was never read, and has no namesake among the listed links."""
        names = {known.place.label, own_name(known.address)} - {""}
        return not (known.worked or known.baseline or known.dead) and names.isdisjoint(self._listed_names)

    @cached_property
    def _listed_names(self) -> set[str]:
        return {name for entry in self.walk.listed for name in (entry.place.label, own_name(entry.address))}

    def _seems_expired(self, known: TargetRow) -> bool:
        if not (known.worked and known.problem in _SIGNS_OF_EXPIRY and self.is_temporary(known.address)):
            return False
        if known.problem == Problem.NOT_FOUND:
            # A storage service refuses a signature that has run out. Its 404 means that the file is gone.
            return unsigned(known.address) == known.address
        return (known.pk, known.last_run_id) not in self._server_errors

    @cached_property
    def _server_errors(self) -> set[tuple[int, int]]:
        """The targets and runs whose answer was a 5xx, which says nothing about a token."""
        runs = {known.last_run_id for known in self.walk.known if known.problem == Problem.HTTP}
        return set(Check.objects.filter(run__in=runs, http_status__gte=500).values_list("target", "run"))


def _leaves_nothing_to_miss(entry: Entry, known: TargetRow) -> bool:
    """Whether a 404 here loses nothing: it is an older revision, or a list that was read and is now unlisted."""
    return bool(known.old_revision_id) or (not entry.listed and known.worked and not known.document_id)
