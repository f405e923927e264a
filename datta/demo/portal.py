"""Serves the invented sites on an inherited socket. The edition is kept in a file, so a restart undoes no amendment."""

import itertools
import socket
import sys
import threading
import time
from datetime import date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zoneinfo import ZoneInfo

from datta.demo import company, gazette, laws

FIRST_AMENDMENT_SECONDS = 5
AMEND_SECONDS = 30
TOWN_TIME = ZoneInfo("America/Sao_Paulo")  # as on the screens, or an act would be dated tomorrow


def pages(edition: int, opened_on: date, visits: int) -> dict[str, str]:
    return {
        **laws.PORTAL.pages(laws.texts(edition, opened_on), visits),
        **gazette.GAZETTE.pages(gazette.texts(edition, opened_on), visits),
        **company.INTRANET.pages(company.TEXTS, visits),
    }


class Portal(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, edition_file: Path) -> None:
        super().__init__(listener.getsockname(), Page, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.edition_file = edition_file
        self.edition = int(edition_file.read_text() or 0) if edition_file.exists() else 0
        day_file = edition_file.with_name("portal_opened_on")
        if not day_file.exists():
            day_file.write_text(datetime.now(TOWN_TIME).date().isoformat())
        self.opened_on = date.fromisoformat(day_file.read_text())
        self.visits = itertools.count(1)
        self.uncaptured = {laws.WATER, gazette.GAZETTE.root}
        self.captured = threading.Event()

    def amend_forever(self) -> None:
        # On a slow machine, an amendment made before the first capture would never be seen as a change.
        self.captured.wait()
        time.sleep(FIRST_AMENDMENT_SECONDS)
        while True:
            self.edition += 1
            self.edition_file.write_text(str(self.edition))
            time.sleep(AMEND_SECONDS)


class Page(BaseHTTPRequestHandler):
    server: Portal

    def do_GET(self) -> None:
        page = pages(self.server.edition, self.server.opened_on, next(self.server.visits)).get(self.path)
        if page is None:
            self.send_error(404)
            return
        body = page.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        if "DATTA" in self.headers.get("User-Agent", ""):
            self.server.uncaptured.discard(self.path)
            if not self.server.uncaptured:
                self.server.captured.set()

    def log_message(self, *arguments: object) -> None:
        pass


if __name__ == "__main__":
    portal = Portal(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
    threading.Thread(target=portal.amend_forever, daemon=True).start()
    portal.serve_forever()
