"""Makes a conda environment with py-rattler alone. Usage: create_env.py ENVIRONMENT.yml PREFIX"""

import asyncio
import sys
from pathlib import Path

import rattler
import yaml


async def create(description: Path, prefix: Path) -> None:
    wanted = yaml.safe_load(description.read_text())
    channels = [channel for channel in wanted["channels"] if channel != "nodefaults"]
    packages = await rattler.solve(
        channels, wanted["dependencies"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
