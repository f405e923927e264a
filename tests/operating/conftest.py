import os
import subprocess
from pathlib import Path

import pytest

from tests.support.stack import Stack


@pytest.fixture(scope="package")
def disk(tmp_path_factory):
    """A folder which, for root, is a small file system of its own."""
    folder = tmp_path_factory.mktemp("disk")
    mount = ["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder]
    mounted = os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
    yield folder
    if mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="package")
def plant(disk, tmp_path_factory):
    """A `datta up` that may be harmed: its leases are short, some pages kill its workers, and its OCR hangs."""
    tools = tmp_path_factory.mktemp("tools")
    (tools / "tesseract").write_text("#!/bin/sh\nexec sleep 600\n")
    (tools / "tesseract").chmod(0o755)
    settings = {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).with_name("hazards")), str(Path(__file__).parents[2])]),
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        "DATTA_LEASE_SECONDS": "1.5",
        "DATTA_MAX_DOWNLOAD_MB": "20",
        "DATTA_MANUAL_SYNCS_PER_HOUR": "1000",
        "DATTA_LOG_FORMAT": "json",
    }
    with Stack(home=disk / "home", **settings) as stack:
        yield stack
