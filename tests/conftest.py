import os
from pathlib import Path

import pytest

from tests.support.origin import Origin


@pytest.fixture(scope="session")
def shared():
    """The folder of real captured pages, which is not part of the repository."""
    if not (folder := os.environ.get("DATTA_TEST_SHARED")):
        pytest.skip("DATTA_TEST_SHARED is not set")
    return Path(folder)


@pytest.fixture
def origin():
    with Origin() as server:
        yield server
