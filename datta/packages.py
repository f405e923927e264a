"""DATTA's own source files, found and run without importing them."""

import sys
from pathlib import Path

_PACKAGES = [Path(__file__).parent.with_name(name) for name in ("datta", "monitor", "ingestion", "audit")]


def own_files(pattern: str) -> list[Path]:
    return sorted(path for package in _PACKAGES for path in package.rglob(pattern))


def python(module: str, *arguments: str) -> list[str]:
    """The command line that runs a module. With -P, no folder in the working directory can stand in for it."""
    return [sys.executable, "-P", "-m", module, *arguments]
