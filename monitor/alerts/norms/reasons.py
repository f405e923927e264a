"""Why a change reaches someone who may not follow its own document."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Reasons(NamedTuple):
    """Each set holds ids. With none of them filled in, it is an ordinary alert."""

    is_direct: bool = False  # the change also passes their filters as it is
    amendments: frozenset[int] = frozenset()
    documents: frozenset[int] = frozenset()  # those that they follow of the amended norms
    bills: frozenset[int] = frozenset()
    citing: frozenset[tuple[int, str, str]] = frozenset()  # a followed document, its provision, and what that cites

    @property
    def is_about_norms(self) -> bool:
        return bool(self.amendments or self.bills or self.citing)

    def includes(self, other: "Reasons") -> bool:
        return other.amendments <= self.amendments and other.bills <= self.bills and other.citing <= self.citing

    def joined(self, other: "Reasons") -> "Reasons":
        return Reasons(
            self.is_direct or other.is_direct,
            self.amendments | other.amendments,
            self.documents | other.documents,
            self.bills | other.bills,
            self.citing | other.citing,
        )

    def stored(self) -> dict[str, Any] | None:
        if not self.is_about_norms:
            return None
        return {name: value if name == "is_direct" else sorted(value) for name, value in self._asdict().items()}

    @classmethod
    def read(cls, stored: Mapping[str, Any] | None) -> "Reasons":
        if stored is None:
            return DIRECT
        ids = [frozenset(stored[name]) for name in ("amendments", "documents", "bills")]
        return cls(stored["is_direct"], ids[0], ids[1], ids[2], frozenset(map(tuple, stored["citing"])))


NONE, DIRECT = Reasons(), Reasons(is_direct=True)
