"""The document key of a record: "record:camara:matter:2653962"."""

from typing import NamedTuple, Self

PREFIX = "record:"


class Key(NamedTuple):
    house: str
    kind: str
    record_id: str = ""  # left out, the key is the prefix of all those of its kind

    def __str__(self) -> str:
        return PREFIX + ":".join(self)

    @classmethod
    def parse(cls, key: str) -> Self:
        return cls(*key.removeprefix(PREFIX).split(":", 2))
