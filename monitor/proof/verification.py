"""Checking that the audit log and the originals are as they were written."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import gettext as _
from zstandard import ZstdError, frame_content_size

from audit import log
from audit.models import AuditEvent
from ingestion.models import Original, Snapshot
from ingestion.versions.snapshots import is_intact, load_originals

BATCH_BYTES = 8 * 2**20
BATCH_ROWS = 500


def audit_faults(head: str = "") -> Iterator[str]:
    """A log that was cut at its end or rewritten still verifies: only a head hash kept elsewhere reveals that."""
    for event in log.broken_links():
        if event.hash != event.computed_hash():
            text = _("O evento de auditoria %(id)d (%(action)s, %(time)s) foi alterado.")
        else:
            text = _("O que vinha antes do evento de auditoria %(id)d (%(action)s, %(time)s) foi apagado ou reescrito.")
        time = f"{timezone.localtime(event.occurred_at):%d/%m/%Y %H:%M:%S}"
        yield text % {"id": event.pk, "action": event.action, "time": time}
    if head not in ("", log.GENESIS) and not AuditEvent.objects.filter(hash=head).exists():
        yield _("O hash %(head)s não está na auditoria: ela foi cortada ou reescrita, ou é de outra instalação.") % {
            "head": head
        }


def original_faults() -> Iterator[str]:
    for original in _originals():
        if not is_sound(original):
            url = original.snapshots.values_list("url", flat=True).first() or "—"
            yield _("O original %(hash)s foi alterado ou está danificado (%(url)s).") % {
                "hash": original.pk,
                "url": url,
            }
    orphans = Snapshot.objects.filter(~Exists(Original.objects.filter(pk=OuterRef("original_id"))))
    for sha256, url in orphans.values_list("original_id", "url").iterator():
        yield _("O original %(hash)s desapareceu (%(url)s).") % {"hash": sha256, "url": url}


def is_sound(original: Original) -> bool:
    """The size is compared first, because unpacking a damaged original could take any amount of memory."""
    try:
        return frame_content_size(bytes(original.packed[:18])) == original.size and is_intact(original)
    except ZstdError:
        return False


def _originals() -> Iterator[Original]:
    sizes, last = Original.objects.order_by("pk").values_list("pk", Length("packed")), None
    while page := list((sizes if last is None else sizes.filter(pk__gt=last))[:BATCH_ROWS]):
        yield from load_originals(dict(page), BATCH_BYTES)
        last = page[-1][0]
