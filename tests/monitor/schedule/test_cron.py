import csv
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.schedule import Cron, ScheduleError

SAO_PAULO = ZoneInfo("America/Sao_Paulo")
quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def next_local(expression, start, zone=SAO_PAULO):
    firing = Cron.parse(expression).next_after(datetime.fromisoformat(start), zone)
    return firing.astimezone(zone).isoformat() if firing else "NONE"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 0 6 * * *", "2027-01-05T06:00:00"),
        ("0 0 */6 * * *", "2027-01-04T12:00:00"),
        ("0 0 6 * * mon", "2027-01-11T06:00:00"),
        ("45/5 * * * * *", "2027-01-04T06:00:45"),
        ("0 0 0 13 * FRI", "2027-08-13T00:00:00"),
        ("0 0 0 ? * */2", "2027-01-06T00:00:00"),
        ("0 0 0 * * 7-7", "2027-01-05T00:00:00"),
        ("0 0 0 L FEB ?", "2027-02-28T00:00:00"),
        ("0 0 0 L-2 * *", "2027-01-29T00:00:00"),
        ("0 0 0 LW 2 *", "2027-02-26T00:00:00"),
        ("0 0 0 1W 5 *", "2027-05-03T00:00:00"),
        ("0 0 0 31W * *", "2027-03-31T00:00:00"),
        ("0 0 0 * * TUEL", "2027-01-26T00:00:00"),
        ("0 0 0 * * 0#2", "2027-01-10T00:00:00"),
        ("0 0 0 * * MON#5", "2027-03-29T00:00:00"),
        (" @Weekly\n", "2027-01-10T00:00:00"),
        ("0\u00a00\t7 * * *", "2027-01-04T07:00:00"),
    ],
)
def test_fires_strictly_after_the_moment_with_springs_meaning(expression, expected):
    assert next_local(expression, "2027-01-04T06:00:00-03:00") == f"{expected}-03:00"


def test_finds_the_rarest_date_across_a_century_and_none_for_an_impossible_one():
    assert next_local("0 0 0 29 2 SUN", "2088-03-01T00:00-03:00") == "2128-02-29T00:00:00-03:00"
    assert next_local("0 0 0 30 2 *", "2027-01-01T00:00-03:00") == "NONE"


@pytest.mark.parametrize(
    ("expression", "told"),
    [
        ("", "cinco campos"),
        ("@reboot", "@daily"),
        ("0 0 24 * * *", "campo hora"),
        ("0 0 22-5 * * *", "decrescente"),
        ("*/0 * * * * *", "passo"),
        ("0 0 6 * * SEG", "MON, TUE"),
        ("0 0 6 ?,1 * *", "dia do mês"),
        ("0 0 6 1, * *", "dia do mês"),
        ("0 0 ٦ * * *", "campo hora"),
        ("0 0 6 * * *\u200b", "invisíveis"),
        ("0," * 300 + "0 0 6 * * *", "500 caracteres"),
    ],
)
def test_an_invalid_expression_is_refused_with_its_cause(expression, told):
    with pytest.raises(ScheduleError) as refusal:
        Cron.parse(expression)
    assert refusal.value.field == "cron"
    assert told in str(refusal.value)


def test_agrees_with_every_recorded_spring_case(shared):
    def outcome(case):
        try:
            return next_local(case["expression"], case["from"] or "2027-01-01T00:00Z", ZoneInfo(case["zone"] or "UTC"))
        except ScheduleError:
            return "INVALID"

    with (shared / "sources" / "spring-cron-cases.tsv").open() as table:
        cases = list(csv.DictReader(table, delimiter="\t"))
    cases = [case for case in cases if len(case["expression"].split()) != 5]  # Spring refuses Unix's cron
    assert cases
    assert [outcome(case) for case in cases] == [case["expected_next"] for case in cases]


@pytest.mark.parametrize(
    ("expression", "days"),
    [
        ("0 8 * * MON-FRI", [1, 4, 5, 6]),
        ("0 8 13 * FRI", [1, 8, 13, 15]),
        ("0 8 * * */2", [2, 3, 5, 7]),
        ("0 8 */2 * 1", [11, 25, 1, 15]),
        ("0 8 31 * 0", [3, 10, 17, 24]),
        ("0 8 31 FEB 0", [7, 14, 21, 28]),
    ],
)
def test_five_fields_mean_what_they_do_in_unix(expression, days):
    firings = ["2027-01-01T00:00-03:00"]
    for _day in days:
        firings.append(next_local(expression, firings[-1]))
    assert [firing[8:19] for firing in firings[1:]] == [f"{day:02}T08:00:00" for day in days]


PIECES = [*"*?,-/#LW0157", "31", "60", "MON", "jan", "²", "ß", "9" * 30]
noise = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)


@settings(quick, max_examples=300)
@given(st.integers(0, 5), noise)
def test_any_field_is_either_refused_or_usable(position, text):
    fields = ["*"] * 6
    fields[position] = text
    start = datetime(2027, 1, 1, tzinfo=UTC)
    try:
        firing = Cron.parse(" ".join(fields)).next_after(start, SAO_PAULO)
    except ScheduleError:
        return
    assert firing is None or firing > start


CLOCK_CHANGES = [
    ("America/Sao_Paulo", "2018-11-04T03:00Z"),
    ("America/Sao_Paulo", "2019-02-17T02:00Z"),
    ("Europe/Lisbon", "2027-10-31T01:00Z"),
    ("Australia/Lord_Howe", "2027-04-03T15:00Z"),
    ("Pacific/Apia", "2011-12-30T10:00Z"),
]


@quick
@given(
    st.sampled_from(CLOCK_CHANGES),
    st.integers(-7200, 7200),
    st.sets(st.integers(0, 59), min_size=1, max_size=3),
    st.sets(st.sampled_from([22, 23, 0, 1, 2, 3]), min_size=1),
)
def test_around_clock_changes_it_agrees_with_watching_the_clock(change, offset, minutes, hours):
    zone, start = ZoneInfo(change[0]), datetime.fromisoformat(change[1]) + timedelta(seconds=offset)
    ticks = (start.replace(second=0) + timedelta(minutes=n) for n in range(1, 4000))
    expected = next(tick for tick in ticks if (at := tick.astimezone(zone)).minute in minutes and at.hour in hours)
    cron = Cron.parse(f"0 {','.join(map(str, minutes))} {','.join(map(str, hours))} * * *")
    assert cron.next_after(start.astimezone(zone), zone) == expected
