"""The rate limit of each host, shared by all workers through Redis. A slot is the right to send one request."""

from collections import deque
from dataclasses import dataclass, field
from threading import Event, Lock
from time import monotonic, sleep
from typing import NamedTuple

from redis import Redis

from monitor.net.errors import HostBusyError

# Requests reach the server after uneven delays; spacing them a little wider keeps its log within the rate.
_MARGIN = 1.08
_MICROSECONDS = 1_000_000

# Times are microseconds on Redis's clock, so the workers' clocks do not matter.
_STATE = """
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local state = redis.call('HMGET', KEYS[1], 'sent', 'paused_until', 'refusals')
local sent, paused_until, refusals = tonumber(state[1]) or 0, tonumber(state[2]) or 0, tonumber(state[3]) or 0
if sent > now + 1000000 then sent, paused_until = 0, 0 redis.call('DEL', KEYS[1]) end -- the clock went back
local span = tonumber(ARGV[1])
local function remember() redis.call('EXPIRE', KEYS[1], math.ceil(span / 1000000) + 86400) end
"""
# A slot may be taken 2 ms early, and is then booked at its proper time: no sleep is that precise.
_TAKE_SLOT = f"""{_STATE}
local slot = math.max(sent + span, now)
if paused_until > now then return {{math.max(paused_until, slot) - now, 1, refusals}} end
if slot - now > 2000 then return {{slot - now, 0, refusals}} end
redis.call('HSET', KEYS[1], 'sent', string.format('%.0f', slot))
remember()
return {{0, 0, refusals}}
"""
_SENT_LATE = f"""{_STATE}
if now > sent then
    redis.call('HSET', KEYS[1], 'sent', string.format('%.0f', now))
    remember()
end
"""
_PAUSE = f"""{_STATE}
if paused_until <= now then redis.call('HINCRBY', KEYS[1], 'refusals', 1) end
if now + span >= paused_until then
    redis.call('HSET', KEYS[1], 'paused_until', string.format('%.0f', now + span))
    remember()
end
"""


class _Delay(NamedTuple):
    seconds: float  # Zero when the slot was granted.
    paused: bool
    refusals: int


@dataclass
class _Queue:
    """This process's threads waiting for one host. Only the first talks to Redis."""

    delay: _Delay
    waiting: deque[Event] = field(default_factory=deque)


class Pace:
    def __init__(self, redis: Redis, rate: float) -> None:
        if not rate > 0:
            raise ValueError("O ritmo por servidor deve ser maior que zero.")
        self._redis = redis
        self._interval = 1 / rate
        self._take_slot = redis.register_script(_TAKE_SLOT)
        self._sent_late = redis.register_script(_SENT_LATE)
        self._pause = redis.register_script(_PAUSE)
        self._queues: dict[str, _Queue] = {}
        self._lock = Lock()

    def wait(self, host: str, *, min_interval: float = 0.0, patience: float = 3.0) -> int:
        """Sleep until a request may be sent to `host`, and return its streak of refusals.

        Raises HostBusyError rather than wait longer than `patience`.
        """
        interval = max(self._interval, min_interval) * _MARGIN
        give_up_at = monotonic() + patience
        queue = self._queues.get(host)
        delay = queue.delay if queue else self._ask(host, interval)
        if not queue and not delay.seconds:
            return delay.refusals
        is_first = Event()
        queue, ahead = self._join(host, is_first, delay)
        try:
            if ahead and (ahead * interval > patience or not is_first.wait(give_up_at - monotonic())):
                seconds, paused, refusals = queue.delay
                raise HostBusyError(max(seconds, ahead * interval), paused, refusals)
            return self._wait_at_front(host, interval, queue, give_up_at)
        finally:
            self._leave(host, queue, is_first)

    def is_awaited(self, host: str) -> bool:
        """Whether a thread of this process is waiting for its slot at `host`."""
        return host in self._queues

    def count_from_now(self, host: str) -> None:
        """Connecting delayed the last request, so count the interval to the next one from now."""
        self._sent_late([_key(host)], [0])

    def pause(self, host: str, seconds: float) -> None:
        """Stop every worker's requests to `host`. Refusals that arrive during one pause count as one."""
        self._pause([_key(host)], [round(max(seconds, 0) * _MICROSECONDS)])

    def reset_refusals(self, host: str) -> None:
        """End the streak of refusals. A pause in force runs its course."""
        self._redis.hdel(_key(host), "refusals")

    def _ask(self, host: str, interval: float) -> _Delay:
        wait, paused, refusals = self._take_slot([_key(host)], [round(interval * _MICROSECONDS)])
        return _Delay(wait / _MICROSECONDS, bool(paused), refusals)

    def _wait_at_front(self, host: str, interval: float, queue: _Queue, give_up_at: float) -> int:
        while True:
            queue.delay = delay = self._ask(host, interval)
            if not delay.seconds:
                return delay.refusals
            if monotonic() + delay.seconds > give_up_at:
                raise HostBusyError(*delay)
            sleep(delay.seconds)

    def _join(self, host: str, is_first: Event, delay: _Delay) -> tuple[_Queue, int]:
        with self._lock:
            queue = self._queues.setdefault(host, _Queue(delay))
            queue.waiting.append(is_first)
            return queue, len(queue.waiting) - 1

    def _leave(self, host: str, queue: _Queue, is_first: Event) -> None:
        with self._lock:
            queue.waiting.remove(is_first)
            if queue.waiting:
                queue.waiting[0].set()
            else:
                del self._queues[host]


def _key(host: str) -> str:
    return f"datta:hosts:pace:{host}"
