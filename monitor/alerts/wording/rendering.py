"""A letter as plain text, at whatever length a channel takes, and as HTML."""

from collections.abc import Callable, Iterator

from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.diff.summary import shorten
from monitor.alerts.wording.notices import EXCERPT_CHARS, EXCERPTS_PER_NOTICE, MOST_STORIES, Notice, Story, absolute_url

# Stories, excerpts of each, and characters of each excerpt: from the whole letter down to almost nothing.
_WHOLE = (MOST_STORIES, EXCERPTS_PER_NOTICE, EXCERPT_CHARS)
_LENGTHS = (
    _WHOLE,
    *((MOST_STORIES, excerpts, 400) for excerpts in (40, 20, 10, 6, 4, 3, 2, 1)),
    (MOST_STORIES, 1, 120),
    *((stories, 0, 0) for stories in (MOST_STORIES, 100, 50, 25, 12, 8, 5, 3, 2, 1)),
)


def as_html(letter: Notice) -> str:
    subscriptions = absolute_url("admin:alerts_subscription_changelist")
    return render_to_string("alerts/email.html", {"letter": letter, "subscriptions": subscriptions})


def as_text(letter: Notice, fits: Callable[[str], bool] = lambda text: True) -> str:
    """The longest telling that fits. Whole parts are left out, and a link to all of it always stays."""
    return next(filter(fits, _tellings(letter)), letter.url)


def _tellings(letter: Notice) -> Iterator[str]:
    for stories, excerpts, room in _LENGTHS:
        parts = ["\n".join(_story(story, excerpts, room)) for story in letter.stories[:stories]]
        if len(letter.stories) > 1:
            parts.insert(0, letter.subject)
        if omitted := letter.omitted + len(letter.stories[stories:]):
            parts.append(_("E mais %(count)d: %(url)s") % {"count": omitted, "url": letter.url})
        yield "\n\n\n".join(parts)
    for room in (200, 100, 50):
        yield f"{shorten(letter.subject, room)} {letter.url}"


def _story(story: Story, excerpts: int, room: int) -> Iterator[str]:
    yield story.title
    yield from story.lines
    for excerpt in story.excerpts[:excerpts]:
        old, new = excerpt.sides(room)
        yield f"\n{excerpt.heading}"
        if old:
            yield f"{_('Antes')}: {old}"
        if new:
            yield f"{_('Agora')}: {new}"
    if excerpts and story.excerpts:
        yield ""
        if omitted := story.omitted + len(story.excerpts[excerpts:]):
            yield ngettext("E mais %d trecho.", "E mais %d trechos.", omitted) % omitted
    yield from (f"{label}: {url}" for label, url in story.links)
