"""A site of real captured pages, in place of the generated portal."""

import os
import random
import time
from itertools import cycle
from pathlib import Path

from benchmarks.portal import Amendment, page


class RealPages:
    """Copies of a folder's pages, each with bytes of its own."""

    def __init__(self, www: Path, pages: int, folder: Path) -> None:
        originals = [file.read_bytes() for file in sorted(folder.glob("*.htm*"))]
        if not originals:
            raise FileNotFoundError(f"No .htm or .html file in {folder}")
        self.www, self.laws = www, [f"/l{number}.htm" for number in range(pages)]
        self._originals, self._tokens = originals, random.Random(0)
        links = "".join(f'<p><a href="{path}">Lei nº {number}</a></p>' for number, path in enumerate(self.laws))
        www.mkdir()
        self._publish("/index.html", page("Leis", links).encode())
        self.amend("all")

    def amend(self, noise: str) -> list[Amendment]:
        """No law changes. Each page ends in a script with a new token, as Planalto's firewall makes it."""
        for path, data in zip(self.laws, cycle(self._originals)):
            script = f"<script>var page = '{path}', token = '{self._tokens.randbytes(64).hex()}';</script>"
            self._publish(path, data + script.encode(_charset_of_ascii(data)))
        return []

    def _publish(self, path: str, data: bytes) -> None:
        file, yesterday = self.www / path[1:], time.time() - 86400
        file.write_bytes(data)
        os.utime(file, (yesterday, yesterday))


def _charset_of_ascii(data: bytes) -> str:
    return "utf-16-le" if data.startswith(b"\xff\xfe") else "ascii"
