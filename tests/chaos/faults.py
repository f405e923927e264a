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
        pools = [self._role(self._random.choice(WORKERS)), _family(self._random.choice(self._spares).pid)]
        _signal(self._random.choice(pools)[1:2], signal.SIGKILL)

    def kill_beat(self):
        _signal(self._role("beat"), signal.SIGKILL)

    def freeze_worker(self):
        family = self._role(self._random.choice(WORKERS))
        _signal(family, signal.SIGSTOP)
        self._later(self._config.lease_seconds * 1.5 + 2, lambda: _signal(family, signal.SIGCONT))

    def restart_redis(self):
        _signal(self._role("valkey"), signal.SIGKILL)

    def flush_redis(self):
        with suppress(redis.RedisError), redis.Redis.from_url(self._config.redis_url) as client:
            client.flushall()

    def restart_postgres(self):
        _signal(self._role("postgres"), signal.SIGKILL)

    def second_beat(self):
        beat = self._spawn("beat")
        self._later(8, lambda: (beat.kill(), beat.wait()))

    def repeat_tasks(self):
        with suppress(OperationalError), Celery(broker=self._config.broker_url, set_as_current=False) as app:
            for task, queue in [*TASKS.items()] * 4:
                app.send_task(task, queue=queue, retry=False)
                time.sleep(0.02)

    def _role(self, role):
        pid = self._stack.pid(role)
        ours = {child.pid for child in psutil.Process(self._stack.process.pid).children()}
        return _family(pid) if pid in ours else []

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
