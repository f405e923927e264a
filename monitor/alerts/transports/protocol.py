from dataclasses import dataclass, field
from enum import Enum, auto

from monitor.alerts.wording.notices import Notice

TIMEOUT = 15


class Cause(Enum):
    UNAVAILABLE = auto()  # as far as is known, any message would have failed
    UNCLEAR = auto()  # it may be the receiver, or this message
    REFUSED = auto()  # the receiver works, but refuses this message
    TOO_LARGE = auto()
    GONE = auto()  # the receiver wants nothing more


class SendError(Exception):
    """The message is for the delivery log. `wait` is how many seconds the receiver asked for."""

    def __init__(self, message: str, cause: Cause = Cause.UNAVAILABLE, wait: float = 0) -> None:
        super().__init__(message)
        self.cause, self.wait = cause, wait


@dataclass(frozen=True)
class Destination:
    kind: str
    url: str = field(default="", repr=False)
    secret: str = field(default="", repr=False)
    address: str = ""


@dataclass(frozen=True)
class Message:
    """A webhook gets a `body`; every other channel, a `notice`."""

    id: str
    notice: Notice | None = None
    body: bytes = b""
