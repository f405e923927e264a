from datetime import date, datetime, timedelta

import pytest
from django.utils import timezone

from monitor.accounts.memberships import set_access
from monitor.alerts.triage.assignments import tell_assignees
from monitor.triage import service
from tests.support.receivers import text_of
from tests.support.triage import changed, person, send_waiting

MONDAY = date(2030, 3, 11)


@pytest.fixture
def at(monkeypatch, mailbox):
    """Moves the clock to an hour of a day of March 2030, and gives the subjects of what is then sent."""

    def move(day, hour):
        moment = timezone.make_aware(datetime(2030, 3, day, hour))  # noqa: DTZ001
        monkeypatch.setattr(timezone, "now", lambda: moment)
        before = len(mailbox.messages)
        tell_assignees()
        send_waiting()
        return [(each["To"].partition("@")[0], each["Subject"].split(":")[0][8:]) for each in mailbox.messages[before:]]

    return move


def test_told_and_reminded_before_and_after_once_each(at, mailbox, change):
    lead, ana = person("lia", "curator"), person("ana")
    at(4, 10)
    service.edit(change, lead, {"assignee": ana, "due_on": MONDAY})
    sent = {(day, hour): told for day in range(4, 20) for hour in (7, 11) if (told := at(day, hour))}
    assert sent == {
        (4, 11): [("ana", "Pendência para você")],
        (8, 11): [("ana", "O prazo está chegando")],
        (12, 11): [("ana", "O prazo venceu")],
    }
    assert "Prazo: 11/03/2030 · Atrasada" in text_of(mailbox.messages[-1])


def test_closing_ends_the_reminders_and_reopening_repeats_none(at, change):
    ana = person("ana", "curator")
    at(4, 10)
    service.edit(change, ana, {"assignee": ana, "due_on": MONDAY})
    assert at(8, 9) == [("ana", "O prazo está chegando")]
    for values in ({"done": True}, {"done": False}, {"verdict": "AFFECTS"}):
        service.edit(change, ana, values)
    assert at(11, 9) == []
    service.edit(change, ana, {"done": True})
    assert at(12, 9) == []


def test_a_new_date_has_its_own_reminders_and_an_outage_sends_only_the_last(at, change):
    lead, ana = person("lia", "curator"), person("ana")
    at(4, 10)
    service.edit(change, lead, {"assignee": ana, "due_on": MONDAY})
    at(4, 11)
    service.edit(change, lead, {"due_on": MONDAY + timedelta(7)})
    assert (at(4, 12), at(13, 9)) == ([("ana", "Pendência para você")], [])
    assert (at(25, 9), at(26, 9)) == ([("ana", "O prazo venceu")], [])


def test_many_changes_make_one_message_which_drops_what_was_reassigned(at, mailbox, portal):
    lead, ana, rui = person("lia", "curator"), person("ana"), person("rui")
    changes = [changed(portal, f"ato{n}", fee=n, title=f"Ato {n}") for n in range(3)]
    mailbox.refused.add(ana.email)
    service.fill_in(changes, lead, {"assignee": ana})
    assert at(4, 10) == []
    service.edit(changes[0], lead, {"assignee": rui})
    mailbox.refused.clear()
    assert sorted(at(4, 11)) == [("ana", "Pendência para você"), ("rui", "Pendência para você")]
    text = text_of(mailbox.to(ana.email)[0])
    assert [f"/change/{each.pk}/" in text for each in changes] == [False, True, True]


@pytest.mark.parametrize("is_queued", [False, True])
def test_someone_who_lost_access_is_sent_nothing(at, portal, change, is_queued):
    lead, ana = person("lia", "curator"), person("ana")
    service.edit(change, lead, {"assignee": ana, "due_on": MONDAY})
    if is_queued:
        tell_assignees()
    set_access(portal.context, None, members=[lead])
    assert at(4, 10) + at(8, 9) + at(12, 9) == []
