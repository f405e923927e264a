"""Keeping, and quoting, what a source served in place of a document."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from ingestion.db.rows import insert_rows
from ingestion.reading import Reading
from monitor.engine.ingest.impostors import mark
from monitor.models import BlockPage, Job

LONGEST_EXCERPT = 300
CUT_FILE = "cut file"  # all cut files share one mark, or one that is cut at a new place each time would fill the disk


def block_page(job: Job, reading: Reading) -> BlockPage:
    words = " ".join(reading.text.split()) or reading.title
    # What is wrong with an incomplete page is at its end.
    excerpt = f"…{words[-LONGEST_EXCERPT:]}" if reading.incomplete else f"{words[:LONGEST_EXCERPT]}…"
    return BlockPage(
        target=job.target,
        mark=CUT_FILE if reading.incomplete and reading.format != "html" else mark(reading),
        original=job.as_original(),
        url=job.final_url,
        content_type=job.content_type,
        excerpt=words if len(words) <= LONGEST_EXCERPT else excerpt,
        first_seen_at=job.checked_at,
        last_seen_at=job.checked_at,
    )


def quoting(reason: str, page: BlockPage | None) -> str:
    if page is None or not page.excerpt:
        return reason
    return _("%(reason)s O que veio diz: “%(excerpt)s”") % {"reason": reason, "excerpt": page.excerpt}


def keep(pages: Iterable[BlockPage]) -> None:
    for page in sorted(pages, key=lambda page: page.original_id):
        same = BlockPage.objects.filter(target=page.target, mark=page.mark)
        if not same.update(last_seen_at=page.last_seen_at):
            insert_rows([page.original], skip_existing=True)
            page.save()
