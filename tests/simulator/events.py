"""What happens to a site, and to its source, between two syncs."""

from monitor.sources.service import update_source
from tests.simulator.site import TROUBLES


def happen(watch):
    """Mend some of what was wrong, then draw new events. Returns their names."""
    site, rng = watch.site, watch.site.rng
    for act in site.acts.values():
        if rng.random() < 0.6:
            act.trouble = act.late = ""
    if rng.random() < 0.7:
        site.index_trouble = ""
    drawn = rng.choices(list(EVENTS), list(EVENTS.values()), k=rng.choice((0, 1, 1, 2, 3)))
    return [f"{event.__name__}({event(watch) or ''})" for event in drawn]


def mend(site):
    site.index_trouble = ""
    for act in site.acts.values():
        act.trouble = act.late = ""


def _some_act(site, acts=None):
    standing = [act for act in acts or site.acts.values() if not (act.removed or act.revoked or act.late)]
    return site.rng.choice(standing) if standing else site.publish()


def publish(watch):
    return watch.site.publish().number


def publish_many(watch):
    return [watch.site.publish().number for _ in range(watch.site.rng.randint(2, 6))]


def list_too_early(watch):
    act = watch.site.publish()
    act.late = watch.site.rng.choice(("404", "soon") if watch.site.habits.collects_files else ("404",))
    return act.number, act.late


def amend(watch):
    # A file that is no longer listed gets no new name, since nothing would point to it.
    act = _some_act(watch.site, watch.site.listed if watch.site.habits.revisions else None)
    act.edition += 1
    return act.mark()


def revoke(watch):
    act = _some_act(watch.site, watch.site.listed)
    act.edition, act.revoked = act.edition + 1, True
    return act.mark()


def remove(watch):
    if len(watch.site.listed) > 2:
        act = _some_act(watch.site)
        act.removed = True
        return act.number
    return None


def break_an_act(watch):
    act = _some_act(watch.site)
    act.trouble = watch.site.rng.choice(TROUBLES)
    return act.number, act.trouble


def break_the_index(watch):
    watch.site.index_trouble = watch.site.rng.choice([trouble for trouble in TROUBLES if trouble != "index"])
    return watch.site.index_trouble


def move(watch):
    site = watch.site
    how = {"to_another_host": site.rng.random() < 0.5, "redirects": site.rng.random() < 0.5}
    site.move(**how)
    if not how["redirects"] or site.rng.random() < 0.3:
        watch.source = update_source(watch.source, None, url=site.root)
        how["corrected"] = True
    return how


EVENTS = {
    amend: 30,
    publish: 18,
    publish_many: 3,
    list_too_early: 5,
    revoke: 3,
    remove: 4,
    break_an_act: 10,
    break_the_index: 4,
    move: 3,
}
