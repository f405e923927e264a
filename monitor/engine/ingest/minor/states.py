"""Keeping what a page showed aside at its last check, so that a noisy page rewrites only a few bytes."""

from collections.abc import Sequence
from itertools import starmap

import orjson

from ingestion.db.compression import pack, unpack
from ingestion.db.rows import insert_rows, update_rows
from ingestion.diff.alignment import gaps
from ingestion.models import AsideState
from ingestion.reading import Reading, Rules, reader_signature
from ingestion.reading.model import Aside

_AT_EACH_CHANGE = ("snapshot", "content_fingerprint", "fingerprint", "packed_edits", "evidence")
_RARELY = ("rules", "reader", "packed")


def blocks_of(state: AsideState) -> list[Aside]:
    blocks = _decoded(state.packed)
    for start, stop, replacement in reversed(orjson.loads(unpack(state.packed_edits))):
        blocks[start:stop] = starmap(Aside, replacement)
    return blocks


def rules_of(state: AsideState) -> Rules:
    return Rules(**state.rules | {"ignore_patterns": tuple(state.rules["ignore_patterns"])})


def remember(state: AsideState, reading: Reading, rules: Rules, *, whole: bool) -> None:
    """Unless `whole`, keep only the difference from the blocks that were last saved in full."""
    state.content_fingerprint, state.fingerprint = reading.fingerprint, reading.aside_fingerprint
    edits = []
    if whole:
        state.rules, state.reader, state.packed = dict(vars(rules)), reader_signature(rules), _encoded(reading.aside)
    else:
        differing = gaps(_decoded(state.packed), reading.aside)
        edits = [(gap.old.start, gap.old.stop, reading.aside[gap.new]) for gap in differing]
    state.packed_edits = _encoded(edits)


def save(whole: Sequence[AsideState], edited: Sequence[AsideState]) -> None:
    insert_rows([state for state in whole if state._state.adding], skip_existing=True)
    update_rows([state for state in whole if not state._state.adding], [*_AT_EACH_CHANGE, *_RARELY])
    update_rows(edited, _AT_EACH_CHANGE)


def _encoded(value: object) -> bytes:
    return pack(orjson.dumps(value, default=tuple))


def _decoded(packed: bytes | memoryview) -> list[Aside]:
    return list(starmap(Aside, orjson.loads(unpack(packed))))
