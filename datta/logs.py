"""One line an event, as text or JSON, carrying the source and sync that it is about."""

import json
import logging
from datetime import UTC, datetime

CONTEXT_FIELDS = ("source", "sync")


class LineFormatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        context = {name: value for name in CONTEXT_FIELDS if (value := getattr(record, name, None))}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self.as_json:
            event = {"time": time, "level": record.levelname, "logger": record.name, "message": record.getMessage()}
            return json.dumps(event | context | ({"trace": trace} if trace else {}))
        pairs = "".join(f" {name}={value}" for name, value in context.items())
        lines = [f"{time} {record.levelname} {record.name}{pairs} {record.getMessage()}"]
        lines += [f"    {line}" for line in trace.splitlines()]
        return "\n".join(map(_printable, lines))


def is_not_a_health_report(record: logging.LogRecord) -> bool:
    """A 503 is how /healthz answers, every few seconds while a part is down. The watchdog logs the outage once."""
    route = getattr(getattr(record, "request", None), "resolver_match", None)
    return not (route and route.url_name == "healthz" and getattr(record, "status_code", None) == 503)


def _printable(text: str) -> str:
    """Text from a source must not forge a log line or drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
