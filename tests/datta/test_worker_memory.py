"""Workers run for months and in several copies, so what they load and keep counts many times."""

import platform
import subprocess
import sys

import pytest

from tests.support.services import environment

pytestmark = pytest.mark.slow

# Only the site needs these.
FOR_THE_SITE = {"datta.urls", "gunicorn", "prometheus_client", "unfold.admin", "whitenoise"}
# These wait until a feature is used, in any process.
ON_FIRST_USE = {"apprise", "authlib", "icalendar", "joserfc", "mcp", "prompt_toolkit", "pypdfium2", "rattler", "segno"}

WORKER = """
from django.core.management import load_command_class
from datta.cli.management import set_up
set_up()
load_command_class("datta", "worker")
from datta.cli.preloading import for_tasks
for_tasks()
"""
LAUNCHER = "from datta.cli.launcher import _load_everything; _load_everything()"

AFTER_LOADING = """
import sys, psutil
from monitor.models import Job
loaded = set(sys.modules)
str(Job.objects.select_related("target").query)
print(len(sys.modules.keys() - loaded), len(psutil.Process().net_connections("all")))
"""

TASK_THAT_FREES_MUCH = """
import psutil
from celery import signals
from datta.cli import memory
memory.give_back_after_tasks()
pages = [bytes([1]) * 50_000 for _ in range(1000)]
kept = pages[::100]  # they pin the heap, which by itself shrinks only at its end
del pages
before = psutil.Process().memory_info().rss
signals.task_postrun.send(None)
print(before - psutil.Process().memory_info().rss)
"""


def output_of(script, home):
    result = subprocess.run([sys.executable, "-c", script], env=environment(home), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [(WORKER, FOR_THE_SITE | ON_FIRST_USE), (LAUNCHER, ON_FIRST_USE)],
    ids=["a worker", "datta up"],
)
def test_starting_loads_no_library_without_need(script, unwanted, tmp_path):
    loaded = set(output_of(f"{script}\nimport sys; print(*sys.modules)", tmp_path).split())
    assert "monitor.engine.tasks" in loaded
    assert not loaded & unwanted


def test_a_query_in_a_fork_of_the_launcher_imports_nothing_and_inherits_no_connection(tmp_path):
    assert output_of(f"{LAUNCHER}\n{AFTER_LOADING}", tmp_path).split() == ["0", "0"]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries have no such call")
def test_what_a_task_freed_goes_back_to_the_system(tmp_path):
    assert int(output_of(TASK_THAT_FREES_MUCH, tmp_path)) > 40e6
