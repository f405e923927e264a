"""Installs the server programs into the folder given as argument."""

import asyncio
import shutil
import sys
from pathlib import Path

import rattler

from datta.embedded.programs import CHANNEL, PACKAGES


async def install(prefix: Path) -> None:
    cache = prefix / ".download"
    gateway = rattler.Gateway(cache_dir=cache / "index")
    records = await rattler.solve([CHANNEL], PACKAGES, gateway, virtual_packages=rattler.VirtualPackage.detect())
    # Claiming that nothing is installed makes it write every file again, which mends an interrupted attempt.
    await rattler.install(records, prefix, cache / "packages", installed_packages=[], show_progress=False)
    shutil.rmtree(cache)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1])))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(" ".join(str(error).split()))
