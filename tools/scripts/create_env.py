"""Makes a conda environment with py-rattler alone. Usage: create_env.py ENVIRONMENT.yml PREFIX"""

import asyncio
import sys
from pathlib import Path

import rattler
import yaml


async def create(description: Path, prefix: Path) -> None:
    wanted = yaml.safe_load(description.read_text())
    channels = [channel for channel in wanted["channels"] if channel != "nodefaults"]
    *from_conda, from_pypi = wanted["dependencies"]
    packages = await rattler.solve(
        channels, from_conda, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, prefix, show_progress=False)
    pip = [str(prefix / "bin/python"), "-I", "-m", "pip", "install", "--quiet"]
    process = await asyncio.create_subprocess_exec(*pip, *from_pypi["pip"])
    if await process.wait():
        sys.exit("pip could not install " + ", ".join(from_pypi["pip"]))


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
