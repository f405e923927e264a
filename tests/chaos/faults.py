"""What can go wrong. Every process touched here was started by the run itself."""

import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import redis
from celery import Celery
from kombu.exceptions import OperationalError

from datta import config
from tests.support.stack import DATTA
from tests.support.waiting import wait_until

WORKERS = ("fetch", "ingest", "control")
TASKS = {"monitor.dispatch": "control", "monitor.fetch": "fetch", "monitor.ingest": "ingest", "alerts.work": "deliver"}


class Faults:
    """`datta up` restarts what dies. A spare worker of each kind takes over from one that is frozen."""

    KINDS = (
        "kill_worker",
        "kill_pool_child",
        "kill_beat",
        "freeze_worker",
        "restart_redis",
        "flush_redis",
        "restart_postgres",
        "restart_both_stores",
        "second_beat",
        "repeat_tasks",
    )

    def __init__(self, stack, random):
        self._stack, self._random = stack, random
        self._config = config.load(stack.env)
        self._spares = [self._spawn("worker", role, "--concurrency", "2") for role in WORKERS]
        self._timers = []

    def heal(self):
        for timer in self._timers:
            timer.join()

    def close(self):
        self.heal()
        for spare in self._spares:
            _signal(_family(spare.pid), signal.SIGKILL)
            spare.wait()

    def kill_worker(self):
        _signal(self._role(self._random.choice(WORKERS)), signal.SIGKILL)

    def kill_pool_child(self):
        role, spare = self._random.choice(WORKERS), self._random.choice([None, *self._spares])
        _signal(wait_until(lambda: (_family(spare.pid) if spare else self._role(role))[1:2]), signal.SIGKILL)

    def kill_beat(self):
        _signal(self._role("beat"), signal.SIGKILL)

    def freeze_worker(self):
        family = self._role(self._random.choice(WORKERS))
        _signal(family, signal.SIGSTOP)
        self._later(self._config.lease_seconds * 1.5 + 2, lambda: _signal(family, signal.SIGCONT))

    def restart_redis(self):
        _signal(self._role("valkey"), signal.SIGKILL)

    def flush_redis(self):
        def flushed():
            with suppress(redis.RedisError), redis.Redis.from_url(self._config.redis_url) as client:
                return client.flushall()
            return False

        wait_until(flushed)

    def restart_postgres(self):
        _signal(self._role("postgres"), signal.SIGKILL)

    def restart_both_stores(self):
        self.restart_redis()
        self.restart_postgres()

    def second_beat(self):
        beat = self._spawn("beat")
        self._later(8, lambda: (beat.kill(), beat.wait()))

    def repeat_tasks(self):
        self._role("valkey")
        with suppress(OperationalError), Celery(broker=self._config.broker_url, set_as_current=False) as app:
            for task, queue in [*TASKS.items()] * 4:
                app.send_task(task, queue=queue, retry=False)
                time.sleep(0.02)

    def _role(self, role):
        """Waits for a process that is being started again, so that no fault misses."""

        def alive():
            with suppress(psutil.NoSuchProcess, FileNotFoundError):
                pid = self._stack.pid(role)
                ours = [child for child in self._stack.descendants() if child.pid == pid]
                return ours and ours[0].status() != psutil.STATUS_ZOMBIE and _family(pid)
            return None

        return wait_until(alive, message=f"{role} to be running")

    def _spawn(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([*DATTA, *command], env=self._stack.env, **quiet)

    def _later(self, seconds, action):
        self._timers.append(threading.Timer(seconds, action))
        self._timers[-1].start()


def _family(pid):
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
