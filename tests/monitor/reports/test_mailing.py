import random
from datetime import date, datetime, timedelta
from itertools import pairwise

import pytest
from django.utils import timezone

from monitor.accounts.memberships import set_access
from monitor.models.alerts import Delivery
from monitor.reports import mailing, wording
from monitor.reports.models import ReportMessage, ReportSchedule
from monitor.reports.schedules import schedule_report
from tests.support.api import API, api_as
from tests.support.receivers import text_of
from tests.support.triage import changed, person, send_waiting, source_in

pytestmark = pytest.mark.slow

SCHEDULES = f"{API}report-schedules/"


@pytest.fixture
def clock(monkeypatch, mailbox):
    """Starts on Wednesday, 6 March 2030."""

    def set_to(*parts):
        moment = parts[0] if len(parts) == 1 else timezone.make_aware(datetime(2030, *parts))  # noqa: DTZ001
        monkeypatch.setattr(timezone, "now", lambda: moment)

    set_to(3, 6, 12)
    return set_to


def test_each_recipient_gets_the_week_once_with_what_they_may_see(clock, mailbox, portal, change):
    lead, ana, secret = person("lia", "curator"), person("ana"), source_in("Sigiloso", "Sigilo")
    changed(secret, fee=3)
    set_access(secret.context, None, members=[lead])
    for user in (lead, ana):
        schedule_report(lead, user)
    for when in ((3, 11, 7, 59), (3, 11, 8), (3, 11, 9), (3, 12, 8)):
        clock(*when)
        mailing.make_due_reports()
    send_waiting()
    [hers], [theirs] = mailbox.to(lead.email), mailbox.to(ana.email)
    assert hers["Subject"].strip() == "[DATTA] Relatório de 04/03/2030 a 10/03/2030: 2 mudanças, cobertura incompleta"
    assert "1 mudança," in theirs["Subject"]
    for form in ("plain", "html"):
        assert ("Sigilo" in text_of(hers, form), "Sigilo" in text_of(theirs, form)) == (True, False)


@pytest.mark.parametrize("is_narrowed", [False, True])
def test_a_queued_report_loses_what_its_recipient_has_lost(clock, mailbox, portal, is_narrowed):
    ana, secret = person("ana"), source_in("Sigiloso", "Sigilo")
    changed(secret, fee=3)
    schedule_report(ana, ana, [secret.context] if is_narrowed else [])
    clock(3, 11, 8)
    mailing.make_due_reports()
    set_access(secret.context, None, members=[person("lia")])
    send_waiting()
    [message] = mailbox.messages
    assert ("Sigilo" in text_of(message), "Portal" in text_of(message)) == (False, not is_narrowed)
    clock(3, 18, 8)
    mailing.make_due_reports()
    assert Delivery.objects.count() == (1 if is_narrowed else 2)


@pytest.mark.parametrize(
    ("frequency", "weekday", "first_day"),
    [("DAILY", 0, date(2030, 3, 6)), ("WEEKLY", 6, date(2030, 3, 3)), ("MONTHLY", 0, date(2030, 3, 1))],
)
def test_reports_follow_each_other_with_no_hole_whatever_the_outages(clock, portal, frequency, weekday, first_day):
    rng, ana = random.Random(18), person("ana")
    schedule_report(ana, ana, [], frequency, weekday)
    for _ in range(12):
        clock(timezone.now() + timedelta(hours=rng.choice([3, 30, 200, 1000])))
        mailing.make_due_reports()
    periods = list(ReportMessage.objects.order_by("pk").values_list("first_day", "last_day"))
    assert (len(periods) > 2, periods[0][0]) == (True, first_day)
    assert all(following[0] == one[1] + timedelta(1) for one, following in pairwise(periods))


def test_a_report_that_could_not_be_made_is_tried_again(clock, portal, monkeypatch):
    ana = person("ana")
    schedule_report(ana, ana)
    clock(3, 11, 8)
    with monkeypatch.context() as broken:
        broken.setattr(wording, "notice_of", None)
        mailing.make_due_reports()
    assert not Delivery.objects.exists()
    clock(3, 11, 8, 11)
    mailing.make_due_reports()
    assert ReportMessage.objects.get().last_day == date(2030, 3, 10)


def test_who_may_schedule_and_cancel(mailbox, portal):
    lead = person("lia", "curator")
    person("ana")
    set_access(portal.context, None, members=[lead])
    curator, ana, rui = api_as("curator", "lia"), api_as("viewer", "ana"), api_as("viewer", "rui")
    assert [ana.post(SCHEDULES, {"recipient": name}).status_code for name in ("lia", "ninguem")] == [403, 403]
    assert "e-mail" in rui.post(SCHEDULES).json()["recipient"][0]
    assert curator.post(SCHEDULES, {"recipient": "ana", "contexts": [portal.context_id]}).status_code == 400
    made, again = (curator.post(SCHEDULES, {"recipient": "ana", "weekday": 4}) for _ in range(2))
    assert (made.status_code, again.status_code, made.json()["recipient"]) == (201, 200, "ana")
    address = f"{SCHEDULES}{made.json()['id']}/"
    assert (rui.get(SCHEDULES).json()["count"], rui.delete(address).status_code) == (0, 404)
    assert ana.delete(address).status_code == 204


def test_scheduling_on_screen_is_all_or_nothing(mailbox, curator, viewer):
    ana, address = person("ana"), "/admin/report/schedules/"
    values = {"frequency": "WEEKLY", "weekday": 0}
    assert "vera não tem e-mail" in curator.submit(address, recipient=[ana.pk, viewer.user.pk], **values).text
    assert viewer.submit(address, recipient=[ana.pk], **values).texts(".dt-error")
    assert not ReportSchedule.objects.exists()
    assert "ana · Semanal, segunda-feira" in curator.submit(address, recipient=[ana.pk], **values).text
