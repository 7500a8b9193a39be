"""Makes a conda-forge environment with py-rattler and PyYAML alone, which pip can install."""

import argparse
import asyncio
import os
import subprocess
from pathlib import Path

import rattler
import yaml


async def install(specs: list[str], prefix: Path, platform: str | None) -> None:
    system = rattler.VirtualPackageOverrides()
    if platform:
        system.libc = rattler.Override.string("2.28")
    packages = await rattler.solve(
        ["conda-forge"],
        specs,
        platforms=[platform, "noarch"] if platform else None,
        virtual_packages=rattler.VirtualPackage.detect(system),
    )
    await rattler.install(packages, prefix, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("specs", nargs="*", help="packages, such as 'python 3.12.*'")
    parser.add_argument("--file", type=Path, help="an environment.yml that ends in a pip section")
    parser.add_argument("--platform", help="such as linux-aarch64, with glibc 2.28")
    options = parser.parse_args()

    if not options.file:
        asyncio.run(install(options.specs, options.prefix, options.platform))
        return
    *from_conda, from_pypi = yaml.safe_load(options.file.read_text())["dependencies"]
    asyncio.run(install(from_conda + options.specs, options.prefix, options.platform))
    pip = [options.prefix / "bin/python", "-I", "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, *from_pypi["pip"]], check=True)


if __name__ == "__main__":
    main()
    # One of rattler's threads sometimes aborts the interpreter while that shuts down.
    os._exit(0)
