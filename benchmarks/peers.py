"""The other monitors, each in an environment of its own and with its fastest known options."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measures import Cost, disk_megabytes
from benchmarks.nginx import BASE

SELECTOR = "#conteudo"
_REPORT_HEADING = re.compile(rf"^(CHANGED|ERROR|NEW): .*?{re.escape(BASE)}([^\s)]+).*$", re.MULTILINE)
# Measured by a small parent: a child of this large process would inherit its peak memory.
_METER = (
    "import resource, subprocess, sys, time; start = time.monotonic(); subprocess.run(sys.argv[2:], check=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000, file=open(sys.argv[1], 'w'))"
)

Command = list[str | Path]


def _scrapy(css: str) -> Callable[[Path, list[str]], Command]:
    def arguments(work: Path, urls: list[str]) -> Command:
        (work / "urls.txt").write_text("\n".join(urls))
        return ["runspider", Path(__file__).with_name("scrapy_spider.py"), "-a", f"css={css}"]

    return arguments


def _urlwatch(work: Path, urls: list[str]) -> Command:
    jobs, config = _write_jobs(work, urls, {}, {"filter": ["html2text"]})
    return ["--urls", jobs, "--config", config, "--cache", "state/cache.db"]


def _webchanges(work: Path, urls: list[str]) -> Command:
    job = {"http_client": "requests", "filters": [{"html2text": {"method": "strip_tags"}}]}
    jobs, config = _write_jobs(work, urls, {"version_check": {"enabled": False}}, job)
    return ["--jobs", jobs, "--config", config, "--database", work / "state/snapshots.db", "--max-workers", "2"]


PEERS = {
    "scrapy": ("scrapy", _scrapy("")),
    "scrapy-css": ("scrapy", _scrapy(SELECTOR)),
    "urlwatch": ("urlwatch", _urlwatch),
    "webchanges": ("webchanges", _webchanges),
}


def install(venvs: Path, names: list[str]) -> None:
    for package in {PEERS[name][0] if name in PEERS else name for name in names}:
        if not (venvs / package / "bin" / package).exists():
            subprocess.run([sys.executable, "-m", "venv", venvs / package], check=True)
            subprocess.run([venvs / package / "bin/pip", "install", "--quiet", package, "requests"], check=True)


def environment(work: Path) -> dict[str, str]:
    return {"PATH": "/usr/bin:/bin", "HOME": str(work), "LANG": "C.UTF-8"}


class Peer:
    """A program that checks every URL once and exits."""

    def __init__(self, name: str, venvs: Path, work: Path, paths: list[str]) -> None:
        package, arguments = PEERS[name]
        self.work = work
        (work / "state").mkdir(parents=True)
        self.command = [venvs / package / "bin" / package, *arguments(work, [BASE + path for path in paths])]

    def check(self) -> Cost:
        env = environment(self.work)
        metered = [sys.executable, "-S", "-c", _METER, "cost", *self.command]
        said = subprocess.run(metered, env=env, cwd=self.work, capture_output=True, text=True, check=True).stdout
        parts = _REPORT_HEADING.split(said)[1:]
        reports = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
        if failures := [text for verb, _path, text in reports if verb == "ERROR"]:
            raise RuntimeError(f"{self.command[0]} failed on {len(failures)} URLs: {failures[0]}")
        wall_s, cpu_s, peak_mb = map(float, (self.work / "cost").read_text().split())
        alerts = {path: text for verb, path, text in reports if verb != "NEW"}
        return Cost(wall_s, cpu_s, peak_mb, alerts, {"disk_mb": disk_megabytes(self.work / "state")})


def _write_jobs(work: Path, urls: list[str], config: dict[str, Any], job: dict[str, Any]) -> tuple[Path, Path]:
    jobs, settings = work / "jobs.yaml", work / "config.yaml"  # JSON is YAML
    jobs.write_text("\n---\n".join(json.dumps({"url": url, **job}) for url in urls))
    settings.write_text(json.dumps({"report": {"stdout": {"enabled": True, "color": False}}, **config}))
    return jobs, settings
