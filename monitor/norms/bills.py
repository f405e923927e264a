"""The bills that would amend a norm, read from the ementas that the houses give."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, cast

from ingestion import norms
from ingestion.legislative import records
from ingestion.legislative.keys import PREFIX
from ingestion.models import Change, Document, Snapshot
from monitor.accounts.visibility import alike_in_audience
from monitor.models.norms import Bill, Norm

KEY = re.compile(rf"^{PREFIX}[^:]+:matter:")
# A request or a report repeats the ementa of the bill that it is about, and would amend nothing itself.
_DESIGNATION = re.compile(r"(?:PL[A-Z]?|PEC|PD[A-Z]|MPV?|PR[CSN]|SC[DS])\b")


class Proposal(NamedTuple):
    matter: records.Matter
    amended: Sequence[norms.Norm]


def proposal_in(snapshot: Snapshot, names: Mapping[str, norms.Norm]) -> Proposal:
    matter = cast(records.Matter, records.from_bytes("matter", snapshot.original.data))
    amended = norms.norms_amended_by(matter.summary, names) if _DESIGNATION.match(matter.designation) else []
    return Proposal(matter, [norm for norm in amended if norm.key])


def store(document: Document, proposal: Proposal | None, rows: Mapping[str, Norm]) -> list[Bill]:
    amended = [rows[norm.key] for norm in (proposal.amended if proposal else ()) if norm.key]
    Bill.objects.filter(document=document).exclude(norm__in=amended).delete()
    if proposal is None:
        return []
    matter = proposal.matter
    stated = {
        "designation": matter.designation,
        "ementa": matter.summary,
        "status": matter.status,
        "presented_on": matter.presented_on or None,
    }
    # A restricted context has rows of its own, so that what it shows first is still news to everyone else.
    shared = Bill.objects.filter(document__source__context__in=alike_in_audience(document.source.context_id))
    stored = []
    for norm in amended:
        first, *repeated = shared.filter(norm=norm, key=document.key).order_by("pk") or [Bill(document=document)]
        Bill.objects.filter(pk__in=[each.pk for each in repeated]).delete()
        vars(first).update(stated, norm_id=norm.pk, key=document.key)
        first.save()
        stored.append(first)
    return stored


def announce(stored: Sequence[Bill], change: Change, new_keys: Collection[str | None]) -> list[Bill]:
    """Mark and return those that this change is the first to tell of."""
    untold = [bill for bill in stored if bill.announced_by_id is None and bill.norm.key in new_keys]
    for bill in untold:
        bill.announced_by = change
    Bill.objects.bulk_update(untold, ["announced_by"])
    return untold
