"""A site of real captured pages, in place of the generated portal."""

import os
import time
from itertools import cycle
from pathlib import Path

from benchmarks.portal import page


class RealPages:
    """Copies of a folder's pages. A comment makes the bytes of each copy its own."""

    def __init__(self, www: Path, pages: int, folder: Path) -> None:
        originals = [file.read_bytes() for file in sorted(folder.glob("*.htm*"))]
        if not originals:
            raise FileNotFoundError(f"No .htm or .html file in {folder}")
        self.www, self.laws = www, [f"/l{number}.htm" for number in range(pages)]
        links = "".join(f'<p><a href="{path}">Lei nº {number}</a></p>' for number, path in enumerate(self.laws))
        www.mkdir()
        self._publish("/index.html", page("Leis", links).encode())
        for path, data in zip(self.laws, cycle(originals)):
            self._publish(path, data + f"<!--{path}-->".encode(_charset_of_ascii(data)))

    def _publish(self, path: str, data: bytes) -> None:
        file, yesterday = self.www / path[1:], time.time() - 86400
        file.write_bytes(data)
        os.utime(file, (yesterday, yesterday))


def _charset_of_ascii(data: bytes) -> str:
    return "utf-16-le" if data.startswith(b"\xff\xfe") else "ascii"
