"""Whatever happens to the sources, each index that follows a feed ends up with the export, and with the true text."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from ingestion.models import Change, Document
from ingestion.search.models import Passage
from ingestion.versions import decisions
from ingestion.versions.backfill import Capture, Outcome, backfill
from monitor.models import Run
from monitor.norms.service import correct_identity
from monitor.sources.service import context_named, set_archived, update_source
from tests.support.api import api_as, march, registered, show, user_as
from tests.support.norm_pass import run_pass
from tests.support.pages import page
from tests.support.passage_feed import Index, exported
from tests.support.research import catch_up

pytestmark = pytest.mark.slow

STEPS = 45
NOTICE = "Art. 9º Aviso."


class World:
    """Keeps, apart from DATTA, what each document must say and where it must be."""

    def __init__(self, rng):
        self.rng, self.done = rng, Counter()
        self.now, self.past = march(1), march(1)
        self.curator, self.api = user_as("curator"), api_as("viewer")
        self.contexts = [context_named("Testes"), context_named("Outro")]
        self.sources = [registered("/a"), registered("/b")]
        Run.objects.update(status=Run.Status.COMPLETED)
        self.accepted, self.pending, self.norms = {}, {}, {}
        self.archived, self.without_notice = set(), set()
        modes = ({}, {}, {"superseded": True})
        self.indexes = [Index(self.api, context, **mode) for context in self.contexts for mode in modes]
        for position in range(2):
            for key in "xy":
                self.sync(position, key, first=True)

    def draft(self):
        words = [self.rng.choice(["Sim", "Não", None]) for _ in range(3)]
        lines = ["Art. 1º Sempre.", *(f"Art. {n}º {word}." for n, word in enumerate(words, 2) if word)]
        heading, title = self.rng.choice(["DOS PRAZOS", "DAS PENAS"]), self.rng.choice(["Norma", "Regra"])
        body = "".join(f"<p>{line}</p>" for line in ["CAPÍTULO I", heading, *lines])
        return lines, page(f'{body}<p class="x">{NOTICE}</p>', title)

    def some_document(self):
        position, key = self.rng.choice(list(self.accepted))
        return (position, key), Document.objects.get(source=self.sources[position], key=key)

    def sync(self, position=None, key=None, first=False):
        place = (position, key) if first else self.some_document()[0]
        lines, html = self.draft() if first or self.rng.random() < 0.85 else ([], None)
        self.now += timedelta(hours=1)
        hold = not first and self.rng.random() < 0.4
        source = self.sources[place[0]]
        change = show(source, html, self.now, key=place[1], hold=hold)
        if change and change.status == Change.Status.APPLIED:
            self.accepted[place] = lines
        elif change and change.status == Change.Status.PENDING:
            self.pending[change.pk] = place, lines
        return change

    def decide(self):
        if change := Change.objects.filter(status=Change.Status.PENDING).order_by("pk").first():
            place, lines = self.pending[change.pk]
            if self.rng.random() < 0.7:
                decisions.approve(change, self.curator)
                self.accepted[place] = lines
            else:
                decisions.reject(change, self.curator)
        return change

    def load_the_past(self):
        self.past -= timedelta(days=1)
        document = self.some_document()[1]
        before = set(exported(self.api, document.source.context, in_force=True))
        [result] = backfill(document, [Capture("antiga", self.past, self.draft()[1].encode())], None)
        assert set(exported(self.api, document.source.context, in_force=True)) == before
        return result.outcome != Outcome.REFUSED

    def edit_a_rule(self):
        position = self.rng.randrange(2)
        self.without_notice ^= {position}
        selector = ".x" if position in self.without_notice else ""
        self.sources[position] = update_source(self.sources[position], None, exclude_selector=selector)
        return True

    def move(self):
        position = self.rng.randrange(2)
        [other] = [context for context in self.contexts if context != self.sources[position].context]
        self.sources[position] = update_source(self.sources[position], None, context=other)
        return True

    def archive_or_restore(self):
        position = self.rng.randrange(2)
        self.archived ^= {position}
        set_archived(self.sources[position], None, archived=position in self.archived)
        return True

    def correct_the_norm(self):
        place, document = self.some_document()
        if not self.accepted[place]:
            return False
        number = self.rng.randrange(7001, 7004)
        correct_identity(document, f"Lei {number}/2010", self.curator)
        run_pass()
        self.norms[place] = f"urn:lex:br:federal:lei:2010;{number}"
        return True

    def read_one_page(self):
        return self.rng.choice(self.indexes).read_page(page_size=self.rng.randint(1, 6))["results"]

    def expected(self, context):
        return sorted(
            (self.sources[position].pk, key, line, self.norms.get((position, key)))
            for (position, key), lines in self.accepted.items()
            if lines and position not in self.archived and self.sources[position].context == context
            for line in [*lines, *([] if position in self.without_notice else [NOTICE])]
        )

    def check(self, index):
        index.catch_up(page_size=self.rng.choice([7, 500]))
        assert index.passages == index.export()
        held = [each for each in index.passages.values() if each["article"] and each["in_force"]]
        told = sorted((each["connection"], each["url"][-1], each["text"], each["norm"]) for each in held)
        assert told == self.expected(index.context)

    def check_the_search_index(self):
        catch_up()
        lines = {}
        for context in self.contexts:
            lines |= exported(self.api, context, archived=True)
        rows = [(row.public_id, row.path, row.valid_from.isoformat()) for row in Passage.objects.all()]
        assert sorted(rows) == sorted((name, line["path"], line["valid_from"]) for name, line in lines.items())


@pytest.mark.parametrize("seed", range(3))
def test_replaying_the_feed_gives_the_export(db, seed):
    rng = random.Random(seed)
    world = World(rng)
    rare = [world.decide, world.load_the_past, world.edit_a_rule, world.move, world.archive_or_restore]
    events = [*[world.sync] * 5, *rare, world.decide, world.correct_the_norm, *[world.read_one_page] * 3]
    for _round in range(STEPS // len(events)):
        for event in rng.sample(events, len(events)):
            world.done[event.__name__] += bool(event())
            if rng.random() < 0.4:
                world.check(rng.choice(world.indexes))
            if rng.random() < 0.3:
                catch_up()
        world.check_the_search_index()
    for index in [*world.indexes, Index(world.api, world.contexts[0])]:
        world.check(index)
        assert index.catch_up() == []
    assert all(world.done.values()), world.done
