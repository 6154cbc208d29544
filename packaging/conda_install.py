"""usage: conda_install.py FOLDER PACKAGE. Installs from conda-forge on a host without conda."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, package: str) -> None:
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
