import json
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading import read
from monitor.importing.monitors.schedules import covering, every
from monitor.models import Connection
from monitor.models.alerts import Channel, Subscription
from monitor.schedule import Schedule
from tests.support.importing import HOST, left_out, zipped

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
OFFICE = {"enabled": True, "start_time": "08:00", "duration": {"hours": "10", "minutes": "30"}}
GLOBAL = {
    "app_guid": "x",
    "settings": {
        "requests": {"time_between_check": {"hours": 6, "minutes": None}, "timeout": 45},
        "application": {
            "global_subtractive_selectors": ["footer"],
            "notification_urls": ["json://127.0.0.1:9/SEGREDO", "dbus://"],
            "api_access_token": "SEGREDO",
        },
    },
}
WATCH = {"url": f"{HOST}/lei", "time_between_check_use_default": True, "processor": "text_json_diff", "check_count": 3}


def backup(*watches, **tags):
    members = {"changedetection.json": GLOBAL, "url-watches.json": {"watching": {"gone": {"url": f"{HOST}/apagada"}}}}
    members |= {f"{uuid}/tag.json": tag for uuid, tag in tags.items()}
    members |= {f"w{number}/watch.json": WATCH | watch for number, watch in enumerate(watches)}
    return zipped(members | {"w0/headers.txt": "X-Chave: SEGREDO\n", "w0/1.txt.br": b"\xff"})


def test_watches_inherit_from_their_groups_and_the_global_settings(run):
    group = {"title": "Leis", "ignore_text": ["visitas (hoje)"], "notification_urls": ["post://127.0.0.1:9/SEGREDO"]}
    result = run(
        backup(
            {"tags": ["t"], "include_filters": ["#a", "xpath://h1"], "ignore_text": [r"/ref \d+/"], "title": "Lei"},
            {"include_filters": ["#a", "jq:map(.a)"], "trigger_text": ["x"], "filter_text_removed": False, "nova": 1},
            {"url": f"{HOST}/b", "paused": True, "notification_muted": True, "processor": "restock_diff"},
            {"url": f"{HOST}/{{% now 'utc' %}}"},
            t=group,
        )
    )
    law, whole, paused = Connection.objects.order_by("pk")
    assert (law.name, law.context.name, law.max_depth, law.monitoring.cron) == ("Lei", "Leis", 0, "0 0 */6 * * *")
    assert (law.include_selector, law.exclude_selector) == ("#a, xpath://h1", "footer")
    assert law.credential_headers == {"X-Chave": "SEGREDO"}
    page = b"<div id=a><p>Taxa</p><p>7 Visitas (hoje) aqui</p><p>Ver REF 12</p></div>"
    assert [each.text for each in read(page, rules=law.rules).provisions] == ["Taxa"]
    assert (whole.include_selector, paused.monitoring.enabled, result.rows[3].outcome) == ("", False, "FAILED")
    assert [left_out(row) for row in result.rows[:3]] == [
        set(),
        {"include_filters", "trigger_text", "filter_text_removed", "nova"},
        {"processor"},
    ]
    assert {"settings.requests.timeout", "settings.application.notification_urls"} <= left_out(result)
    assert set(Subscription.objects.values_list("connection", "channel__kind")) == {
        (law.pk, "WEBHOOK"),
        (whole.pk, "APPRISE"),
    }
    assert "SEGREDO" not in str([result.messages, [row.messages for row in result.rows]])


def test_a_watchs_own_interval_and_hours_become_its_schedule(run):
    own = {"time_between_check_use_default": False, "time_between_check": {"minutes": 45}}
    limit = {"enabled": True, "timezone": "America/Manaus", "monday": OFFICE, "friday": OFFICE}
    uneven = limit | {"friday": OFFICE | {"start_time": "09:00"}}
    result = run(backup(own | {"time_schedule_limit": limit}, own | {"url": HOST, "time_schedule_limit": uneven}))
    first, second = (source.monitoring.schedule for source in Connection.objects.order_by("pk"))
    assert first == Schedule("0 */30 * * * MON,FRI", "America/Manaus", time(8), time(18, 30))
    assert second == Schedule("0 */30 * * * *", "America/Sao_Paulo")
    assert left_out(result.rows[1]) == {"time_between_check", "time_schedule_limit"}


@pytest.mark.parametrize("is_zipped", [True, False])
def test_an_old_backup_is_read_too(run, is_zipped):
    mail = "mailto://fiscal:SEGREDO@example.org:9?smtp=127.0.0.1&to=rh@example.org"
    watch = {"url": HOST, "tag": "Leis, Saúde", "css_filter": "#a", "minutes_between_check": 60}
    old = {"note": "", "watching": {"w": watch | {"notification_urls": [mail]}}}
    run(zipped({"url-watches.json": old}) if is_zipped else json.dumps(old))
    source = Connection.objects.get()
    assert (source.context.name, source.include_selector, source.monitoring.cron) == ("Leis", "#a", "0 0 * * * *")
    assert Channel.objects.get().url.startswith("smtp://fiscal:SEGREDO@127.0.0.1:9?to=rh@example.org")


def test_a_damaged_backup_is_refused_with_its_cause(run):
    with pytest.raises(ValidationError, match="danificado"):
        run(backup({})[:-30])
    with pytest.raises(ValidationError, match=r"w/watch\.json"):
        run(zipped({"w/watch.json": "{"}))
    with pytest.raises(ValidationError, match="descompactada"):
        run(zipped({"w/watch.json": " " * 50 * 2**20}))


junk = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 99) | st.sampled_from(["", "a", "\0", "\ud800", "/(/", "//p[", "jq:."]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["enabled", "hours", "\0"]), inner),
    max_leaves=4,
)
KEYS = "url title tags tag headers include_filters ignore_text subtractive_selectors time_between_check method paused"
KEYS += " time_schedule_limit time_between_check_use_default notification_urls browser_steps"


def test_values_of_any_shape_give_a_row(run):
    @quick
    @given(st.dictionaries(st.sampled_from(KEYS.split()), junk, max_size=5))
    def check(watch):
        (row,) = run(backup(watch), dry_run=True).rows
        assert row.outcome == "NEW" or row.errors
        "".join(row.messages).encode()

    check()


def firings(cron, count=12):
    return Schedule(cron, "UTC").upcoming(datetime(2027, 1, 1, tzinfo=UTC), count)


@quick
@given(st.integers(1, 500), st.sampled_from([1, 60, 3600, 86400]))
def test_an_interval_is_never_lengthened(count, unit):
    times = firings(every(count * unit)[0])
    assert max(later - earlier for earlier, later in pairwise(times)) <= timedelta(seconds=count * unit)


crons = st.sampled_from(["0 8 * * MON-FRI", "0 8 1 * *", "30 5 * * *", "0 0 */6 * * *", "0 8 * * *", "@weekly"])


@quick
@given(crons, crons)
def test_a_covering_schedule_fires_whenever_either_does(one, other):
    wide = Schedule(covering(one, other), "UTC")
    assert all(wide.next_run(at - timedelta(seconds=1)) == at for at in firings(one) + firings(other))
    assert covering(wide.cron, other) == wide.cron
