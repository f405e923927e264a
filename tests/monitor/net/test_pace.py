import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.net.pace import HostBusyError, Pace
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

HOST = "portal.example"
WORKER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from redis import Redis
from monitor.net.pace import Pace

pace = Pace(Redis.from_url(sys.argv[1]), rate=40)
print("ready", flush=True)
sys.stdin.read()
with ThreadPoolExecutor(5) as pool:
    list(pool.map(lambda _: pace.wait("portal.example", patience=60), range(15)))
"""


@pytest.fixture
def pace(redis_client):
    return Pace(redis_client, rate=100_000)


def busy(pace, **options):
    with pytest.raises(HostBusyError) as refusal:
        pace.wait(HOST, **options)
    return refusal.value


def script_calls(redis_client):
    return redis_client.info("commandstats")["cmdstat_evalsha"]["calls"]


def waiting(pace):
    return len(pace._queues[HOST].waiting) if HOST in pace._queues else 0


def test_processes_share_one_rate(services, redis_client):
    command = [sys.executable, "-c", WORKER, services.redis_url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        assert first.stdout.readline() == second.stdout.readline() == b"ready\n"
        started = time.monotonic()
        first.stdin.close()
        second.stdin.close()
        assert (first.wait(), second.wait()) == (0, 0)
    # A lower bound, which a slow machine cannot break.
    assert time.monotonic() - started >= 29 / 40


def test_crawl_delay_holds_one_host_for_every_worker(pace, redis_client):
    pace.wait(HOST, min_interval=600)
    refusal = busy(Pace(redis_client, rate=100_000), min_interval=600)
    assert (refusal.paused, refusal.seconds > 500) == (False, True)
    assert pace.wait("other.example", min_interval=600, patience=0) == 0


def test_a_pause_is_never_shortened_and_counts_once(pace):
    for seconds in (300, 600, 1):
        pace.pause(HOST, seconds)
    refusal = busy(pace)
    assert (refusal.paused, refusal.refusals, refusal.seconds > 500) == (True, 1, True)
    pace.reset_refusals(HOST)
    assert busy(pace).refusals == 0


def test_short_pauses_are_waited_out_and_build_a_streak_until_forgiven(pace):
    for streak in (1, 2):
        pace.pause(HOST, 0.02)
        assert pace.wait(HOST) == streak
    pace.reset_refusals(HOST)
    assert pace.wait(HOST) == 0


def test_a_pause_stops_threads_that_were_already_waiting(pace):
    pace.wait(HOST)
    with ThreadPoolExecutor(3) as pool:
        waits = [pool.submit(pace.wait, HOST, min_interval=1, patience=30) for _ in range(3)]
        wait_until(lambda: waiting(pace) == 3, interval=0.002)
        pace.pause(HOST, 600)
        assert [wait.exception().paused for wait in waits] == [True] * 3
    assert waiting(pace) == 0


def test_threads_go_in_order_and_only_the_first_asks_redis(pace, redis_client):
    order = []

    def send(number):
        pace.wait(HOST, min_interval=0.05, patience=30)
        order.append(number)

    pace.wait(HOST)
    pace.pause(HOST, 0.7)
    before = script_calls(redis_client)
    with ThreadPoolExecutor(8) as pool:
        for number in range(8):
            pool.submit(send, number)
            wait_until(lambda ahead=number: waiting(pace) + len(order) > ahead, interval=0.002)
        assert busy(pace, min_interval=0.05, patience=0).seconds > 0
    assert order == list(range(8))
    assert script_calls(redis_client) - before <= 3 * 8


def test_at_a_high_rate_a_request_costs_one_call(pace, redis_client):
    pace.wait(HOST)
    before = script_calls(redis_client)
    for _ in range(100):
        pace.wait(HOST)
    assert script_calls(redis_client) - before == 100


def test_every_key_expires_and_outlives_its_pause(pace, redis_client):
    pace.wait("a.example")
    pace.pause("b.example", 200_000)
    pace.reset_refusals("c.example")
    lives = {key.decode(): redis_client.ttl(key) for key in redis_client.scan_iter()}
    assert lives.keys() == {"datta:hosts:pace:a.example", "datta:hosts:pace:b.example"}
    assert lives["datta:hosts:pace:a.example"] > 0
    assert lives["datta:hosts:pace:b.example"] > 200_000


def test_the_next_turn_counts_from_a_request_that_left_late(redis_client):
    pace = Pace(redis_client, rate=0.01)
    pace.wait(HOST)
    time.sleep(0.3)
    due_in = busy(pace, patience=0).seconds
    pace.count_from_now(HOST)
    assert busy(pace, patience=0).seconds > due_in
