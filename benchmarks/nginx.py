"""The origin of the speed scenarios: one that is never the bottleneck."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.waiting import wait_until

PORT = 8080
BASE = f"http://127.0.0.1:{PORT}"
VALIDATORS = {True: "if_modified_since before;", False: 'etag off; if_modified_since off; add_header Last-Modified "";'}


@contextmanager
def serving(www: Path, *, validators: bool = True, address: str = "127.0.0.1") -> Iterator[Path]:
    """Yields the access log, one "status bytes" line a request."""
    work = www.parent
    log, conf = work / "access.log", work / "nginx.conf"
    log.write_text("")
    temp = "".join(f"{kind}_temp_path {work}/tmp; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    conf.write_text(f"""
        user root; daemon off; master_process off; pid {work}/nginx.pid; events {{ worker_connections 4096; }}
        http {{ {temp} types {{ text/html html htm; }} charset utf-8; sendfile on; gzip off;
          keepalive_requests 100000; log_format short '$status $bytes_sent';
          server {{ listen {address}:{PORT}; root {www}; access_log {log} short; log_not_found off;
                    {VALIDATORS[validators]} }} }}""")
    with subprocess.Popen(["nginx", "-e", work / "error.log", "-c", conf]) as process:
        try:
            wait_until(lambda: is_listening(PORT), 10)
            yield log
        finally:
            process.terminate()


def megabytes_served(log: Path) -> float:
    return sum(int(line.split()[1]) for line in log.read_text().splitlines()) / 1e6


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
