from datetime import datetime, time

import pytest

from monitor.schedule import PRESETS, Schedule, ScheduleError

ZONE = "America/Sao_Paulo"
DAILY = "0 0 6 * * *"


def at(text):
    return datetime.fromisoformat(f"2027-01-{text}-03:00")


@pytest.mark.parametrize(
    ("schedule", "field"),
    [
        (Schedule("6 * * *", ZONE), "cron"),
        (Schedule("0 0 0 31 4 *", ZONE), "cron"),
        (Schedule("0 30 2 ? 3 SUNL", "Europe/Paris"), "cron"),
        *[(Schedule(DAILY, zone), "timezone") for zone in ("Brasil/Marte", "", "America", "../x", "\0", "localtime")],
        (Schedule(DAILY, ZONE, None, time(6)), "window_start"),
        (Schedule(DAILY, ZONE, time(0), None), "window_end"),
        (Schedule(DAILY, ZONE, time(6), time(6)), "window_end"),
    ],
)
def test_check_names_the_field_to_correct(schedule, field):
    with pytest.raises(ScheduleError) as refusal:
        schedule.check()
    assert refusal.value.field == field


def test_presets_fire_when_their_labels_say():
    assert {label: Schedule(cron, ZONE).next_run(at("05T07:00")) for cron, label in PRESETS.items()} == {
        "Diário às 06:00": at("06T06:00"),
        "A cada 6 horas": at("05T12:00"),
        "Semanal (segunda 06:00)": at("11T06:00"),
    }


@pytest.mark.parametrize(
    ("clock", "at_night"), [("21:59", False), ("22:00", True), ("00:00", True), ("04:59", True), ("05:00", False)]
)
def test_a_window_includes_its_start_and_may_cross_midnight(clock, at_night):
    assert Schedule(DAILY, ZONE, time(22), time(5)).allows(at(f"04T{clock}")) is at_night
    assert Schedule(DAILY, ZONE, time(5), time(22)).allows(at(f"04T{clock}")) is not at_night


def test_firings_outside_the_window_become_one_run_at_its_opening():
    schedule = Schedule("0 0 */6 * * *", ZONE, time(22), time(5))
    assert schedule.upcoming(at("04T01:00"), 4) == [at("04T22:00"), at("05T00:00"), at("05T22:00"), at("06T00:00")]


def test_an_open_window_opens_now():
    assert Schedule(DAILY, ZONE, time(0), time(5)).next_opening(at("04T03:00")) == at("04T03:00")
    assert Schedule(DAILY, ZONE).next_opening(at("04T03:00")) == at("04T03:00")


@pytest.mark.parametrize(("end", "opening"), [(time(1, 15), "2018-11-04T01:00"), (time(0, 45), "2018-11-05T00:30")])
def test_a_window_whose_start_is_skipped_by_daylight_saving_opens_as_soon_as_it_exists(end, opening):
    schedule = Schedule(DAILY, ZONE, time(0, 30), end)
    evening = datetime.fromisoformat("2018-11-03T20:00-03:00")
    assert schedule.next_opening(evening) == datetime.fromisoformat(f"{opening}-02:00")


def test_a_schedule_that_never_fires_has_nothing_upcoming():
    assert Schedule("0 0 0 30 2 *", ZONE).upcoming(at("04T00:00"), 3) == []
