import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from datta.cli import main
from tests.support.services import environment
from tests.support.stack import DATTA

pytestmark = pytest.mark.slow


def refusal(home, *arguments, **settings):
    """The one line that a failing command prints."""
    result = subprocess.run([*DATTA, *arguments], env=environment(home, **settings), capture_output=True, text=True)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def test_help_describes_our_commands_and_not_djangos(capsys):
    assert main([]) == 0
    described = set(re.findall(r"^  (\w+) +\w", capsys.readouterr().out, re.M))
    assert described >= {"up", "extract", "diff", "adduser", "token", "worker", "watchdog"}
    assert "makemigrations" not in described


def test_version_is_the_distributions(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out.split() == ["datta", version("datta-monitor")]


def test_a_misspelt_command_gets_a_suggestion(capsys):
    assert main(["aduser"]) == 1
    assert "adduser?" in capsys.readouterr().err


def test_diff_and_the_supervisor_need_no_django_and_diff_no_home(tmp_path):
    page = tmp_path / "lei.html"
    page.write_text("<p>Art. 1º O prazo é de dez dias.</p>")
    script = "import sys, datta.cli.up; sys.exit(datta.cli.main() or 'django' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, "diff", page, page], env=environment(tmp_path / "home"), check=True)
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("arguments", "settings", "remedy"),
    [
        (["token", "admin"], {}, "datta up"),
        (["prepare"], {"REDIS_URL": "unix://{home}/absent.sock"}, "REDIS_URL"),
        (["up"], {"DATTA_HOST_RATE": "fast"}, "DATTA_HOST_RATE"),
    ],
)
def test_what_the_operator_must_mend_takes_one_line(tmp_path, arguments, settings, remedy):
    settings = {name: value.format(home=tmp_path) for name, value in settings.items()}
    assert remedy in refusal(tmp_path, *arguments, **settings)


def test_a_busy_port_is_refused_before_any_work(tmp_path, origin):
    assert f"A porta {origin.port} já está em uso" in refusal(tmp_path, "up", "--port", str(origin.port))
    assert not (tmp_path / "postgres").exists()


def test_a_failed_download_names_the_ways_around_it(tmp_path, origin):
    """The origin plays a proxy that refuses every tunnel."""
    proxy = dict.fromkeys(("https_proxy", "HTTPS_PROXY"), origin.url("")) | {"no_proxy": "", "NO_PROXY": ""}
    line = refusal(tmp_path, "up", "--port", "0", DATTA_SERVERS_DIR=str(tmp_path / "servers"), **proxy)
    assert "Não foi possível baixar" in line
    assert "DATABASE_URL" in line
    assert origin.log


def test_no_command_or_template_loads_the_admin_screens(tmp_path):
    """They take a while, and load the template tags in turn."""
    script = """
import sys
from django.core.management import get_commands, load_command_class
from django.template import engines
from datta.cli.management import set_up
set_up()
for name, app in get_commands().items():
    if app.startswith(("datta", "monitor")):
        load_command_class(app, name)
engines.all()
print("monitor.proof.evidence" in sys.modules, "monitor.sources.admin" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], env=environment(tmp_path), capture_output=True, text=True)
    assert result.stdout == "True False\n", result.stderr
