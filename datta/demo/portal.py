"""Serves the invented laws on an inherited socket. The edition is kept in a file, so a restart undoes no amendment."""

import itertools
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from datta.demo import laws

FIRST_AMENDMENT_SECONDS = 5
AMEND_SECONDS = 30


class Portal(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, edition_file: Path) -> None:
        super().__init__(listener.getsockname(), Page, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.edition_file = edition_file
        self.edition = int(edition_file.read_text() or 0) if edition_file.exists() else 0
        self.visits = itertools.count(1)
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
        page = laws.pages(self.server.edition, next(self.server.visits)).get(self.path)
        if page is None:
            self.send_error(404)
            return
        body = page.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        if self.path == laws.WATER and "DATTA" in self.headers.get("User-Agent", ""):
            self.server.captured.set()

    def log_message(self, *arguments: object) -> None:
        pass


if __name__ == "__main__":
    portal = Portal(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
    threading.Thread(target=portal.amend_forever, daemon=True).start()
    portal.serve_forever()
