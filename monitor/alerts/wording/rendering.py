"""A notice as plain text, at whatever length a channel takes, and as HTML."""

from collections.abc import Callable, Iterator

from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.diff.summary import shorten
from monitor.alerts.wording import notices
from monitor.alerts.wording.notices import MOST_SECTIONS, Notice, Section

# Sections, excerpts of each, and characters of each excerpt: from the whole notice down to almost nothing.
_WHOLE = (MOST_SECTIONS, notices.EXCERPTS_PER_NOTICE, notices.EXCERPT_CHARS)
_LENGTHS = (
    _WHOLE,
    *((MOST_SECTIONS, excerpts, 400) for excerpts in (40, 20, 10, 6, 4, 3, 2, 1)),
    (MOST_SECTIONS, 1, 120),
    *((sections, 0, 0) for sections in (MOST_SECTIONS, 100, 50, 25, 12, 8, 5, 3, 2, 1)),
)


def as_html(notice: Notice) -> str:
    subscriptions = notices.absolute_url("admin:alerts_subscription_changelist")
    return render_to_string(notice.template, {"notice": notice, "subscriptions": subscriptions})


def as_text(notice: Notice, fits: Callable[[str], bool] = lambda text: True) -> str:
    """The longest text that fits. Shorter ones leave out whole parts, and always link to the full notice."""
    return next(filter(fits, _shorter_and_shorter(notice)), notice.url)


def _shorter_and_shorter(notice: Notice) -> Iterator[str]:
    for sections, excerpts, room in _LENGTHS:
        parts = ["\n".join(_section(section, excerpts, room)) for section in notice.sections[:sections]]
        if len(notice.sections) > 1:
            parts.insert(0, notice.subject)
        if omitted := notice.omitted + len(notice.sections[sections:]):
            parts.append(_("E mais %(count)d: %(url)s") % {"count": omitted, "url": notice.url})
        yield "\n\n\n".join(parts)
    for room in (200, 100, 50):
        yield f"{shorten(notice.subject, room)} {notice.url}"


def _section(section: Section, excerpts: int, room: int) -> Iterator[str]:
    yield section.title
    yield from section.lines
    for excerpt in section.excerpts[:excerpts]:
        old, new = excerpt.sides(room)
        yield f"\n{excerpt.heading}"
        if old:
            yield f"{_('Antes')}: {old}"
        if new:
            yield f"{excerpt.new_label or _('Agora')}: {new}"
    if excerpts and section.excerpts:
        yield ""
        if omitted := section.omitted + len(section.excerpts[excerpts:]):
            yield ngettext("E mais %d trecho.", "E mais %d trechos.", omitted) % omitted
    yield from (f"{label}: {url}" for label, url in section.links)
