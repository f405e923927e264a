from dataclasses import dataclass, field

from monitor.alerts.letters import Letter

TIMEOUT = 15


class SendError(Exception):
    """The message is for the delivery log. `wait` is how many seconds the receiver asked for."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True)
class Destination:
    kind: str
    url: str = field(default="", repr=False)
    secret: str = field(default="", repr=False)
    address: str = ""


@dataclass(frozen=True)
class Message:
    """A webhook gets a `body`; every other channel, a `letter`."""

    id: str
    letter: Letter | None = None
    body: bytes = b""
