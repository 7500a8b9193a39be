"""Copies into an installation every shared library that it needs beyond glibc, with its licence.

The copies get private names, so they share a process with any other ONNX, Protobuf or libstdc++.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from private_symbols import make_symbols_private

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv|mvec))\.so")
# A process must have one unwinder, and the core library asks for ONNX Runtime by name.
RUNTIME = "libonnxruntime.so.1"
KEEP_THEIR_NAMES = {"libgcc_s.so.1", RUNTIME}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


@dataclass
class Tools:
    patchelf: str
    strip: str
    compiler: str

    def needed(self, binary: Path) -> list[str]:
        return output_of(self.patchelf, "--print-needed", binary).split()

    def locate(self, name: str, user: Path, folders: list[Path]) -> Path:
        """Does ldd's work without running anything, so also for another processor."""
        run_path = output_of(self.patchelf, "--print-rpath", user).strip()
        own = [Path(each.replace("$ORIGIN", str(user.parent))) for each in run_path.split(":")]
        for folder in folders + own:
            if folder.is_absolute() and (folder / name).is_file():
                return (folder / name).resolve()
        system = Path(output_of(self.compiler, f"-print-file-name={name}").strip())
        if not system.is_absolute():
            sys.exit(f"cannot bundle {name}, which {user.name} needs and was not found")
        return system.resolve()


def dependencies(binaries: list[Path], folders: list[Path], tools: Tools) -> dict[str, Path]:
    """What the binaries load beyond themselves and glibc, by the name that they ask for."""
    found: dict[str, Path] = {}
    given = {binary.name for binary in binaries}
    users = list(binaries)
    for user in users:
        for name in tools.needed(user):
            if name not in found and name not in given and not GLIBC.match(name):
                found[name] = tools.locate(name, user, folders)
                users.append(found[name])
    return found


def private_name(name: str, library: Path) -> str:
    if name in KEEP_THEIR_NAMES:
        return name
    digest = hashlib.sha256(library.read_bytes()).hexdigest()[:8]
    return name.replace(".so", f"-{digest}.so", 1)


def relink(binary: Path, names: dict[str, str], folders: list[Path], tools: Tools) -> None:
    output_of(tools.strip, "--strip-unneeded", binary)
    make_symbols_private(binary)
    changes: list[str] = []
    for needed in tools.needed(binary):
        if needed in names:
            changes += ["--replace-needed", needed, names[needed]]
    if binary.name in names.values():
        changes += ["--set-soname", binary.name]
    if changes:
        output_of(tools.patchelf, *changes, binary)
    # This also drops the absolute folder that conda's compilers add to everything they link.
    run_path = ":".join("$ORIGIN/" + os.path.relpath(each, binary.parent) for each in folders)
    output_of(tools.patchelf, "--force-rpath", "--set-rpath", run_path, binary)


@dataclass
class Package:
    name: str
    description: str
    files: set[Path]
    licences: list[Path]


def conda_packages(prefix: Path) -> Iterator[Package]:
    for record in sorted(prefix.glob("conda-meta/*.json")):
        about = json.loads(record.read_text())
        files = {prefix / name for name in about["files"]}
        licences = [prefix / name for name in about["files"] if name.startswith("share/licenses/")]
        if unpacked := about.get("extracted_package_dir"):
            licences += Path(unpacked).glob("info/licenses/**/*")
        if about["name"] == "utfcpp":  # Its package has the text only in the headers.
            licences += (file for file in files if file.name == "utf8.h")
        if about.get("license", "").startswith("GPL-3"):
            licences.append(Path("/usr/share/common-licenses/GPL-3"))
        description = f"{about['version']} (conda), {about.get('license', 'licence not stated')}"
        yield Package(about["name"], description, files, licences)


def debian_package(library: Path) -> Package | None:
    if not shutil.which("dpkg-query"):
        return None
    query = subprocess.run(
        ["dpkg-query", "-S", f"*/{library.name}"], capture_output=True, check=False
    )
    name = query.stdout.decode().partition(":")[0]
    if not name:
        return None
    return Package(name, "(Debian)", {library}, [Path("/usr/share/doc", name, "copyright")])


def source_package(folder: Path) -> Package:
    name, _, version = folder.name.rpartition("-")
    return Package(name, f"{version} (source)", set(), [folder / "LICENSE", folder / "NOTICE"])


def runtime_wheel(library: Path) -> Package | None:
    """ONNX Runtime, if the library comes from its package for Python."""
    if library.parent.name != "capi":
        return None
    texts = [library.parents[1] / name for name in ("LICENSE", "ThirdPartyNotices.txt")]
    return Package("onnxruntime", f"{library.name.partition('.so.')[2]} (PyPI), MIT", set(), texts)


def copy_licences(
    libraries: list[Path],
    compiled_in: list[str],
    sources: list[Path],
    environments: list[Path],
    folder: Path,
) -> None:
    prefixes = {*environments, *(library.parent.parent for library in libraries)}
    packages = [
        package
        for prefix in sorted(prefixes)
        for package in conda_packages(prefix)
        if package.name in compiled_in or not package.files.isdisjoint(libraries)
    ]
    packages += map(source_package, sources)
    unknown = [name for name in compiled_in if all(name != each.name for each in packages)]
    for library in libraries:
        if all(library not in package.files for package in packages):
            if owner := runtime_wheel(library) or debian_package(library):
                packages.append(owner)
            else:
                unknown.append(library.name)

    lines = {f"{name}: licence not found" for name in unknown}
    for package in packages:
        lines.add(f"{package.name} {package.description}")
        texts = [text for text in package.licences if text.is_file()]
        if not texts:
            unknown.append(package.name)
        (folder / package.name).mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(texts, 1):
            shutil.copyfile(text, folder / package.name / f"{number}-{text.name}")
    (folder / "THIRD-PARTY.txt").write_text("\n".join(sorted(lines)) + "\n")
    for name in unknown:
        print(f"warning: add the licence of {name} before you pass this on", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--libdir", default="lib")
    for tool in ("--patchelf", "--strip", "--compiler"):
        parser.add_argument(tool, required=True)
    parser.add_argument(
        "--environments", nargs="*", default=[], type=Path, help="conda prefixes to look in first"
    )
    parser.add_argument("--runtime", type=Path, help="ONNX Runtime's library, to bundle it too")
    parser.add_argument("--compiled-in", action="append", default=[], help="a package to credit")
    parser.add_argument(
        "--built-from", action="append", default=[], type=Path, help="a source folder to credit"
    )
    options = parser.parse_args()
    if not shutil.which(options.patchelf):
        sys.exit("bundling needs patchelf, which conda-forge and PyPI both have")

    tools = Tools(options.patchelf, options.strip, options.compiler)
    prefix = options.prefix.resolve()
    own = [path for path in sorted(prefix.rglob("*")) if is_elf(path)]
    libraries = {RUNTIME: options.runtime.resolve()} if options.runtime else {}
    folders = [environment / "lib" for environment in options.environments]
    libraries |= dependencies([*own, *libraries.values()], folders, tools)
    names = {name: private_name(name, path) for name, path in libraries.items()}

    lib = prefix / options.libdir
    third_party = lib / "onnx-surgeon" / "third-party"
    third_party.mkdir()
    for name, path in libraries.items():
        shutil.copyfile(path, third_party / names[name])
        relink(third_party / names[name], names, [third_party], tools)
    for binary in own:
        # The Python module links a plugin.
        relink(binary, names, [lib, lib / "onnx-surgeon", third_party], tools)
    licences = prefix / "share" / "licenses" / "onnx-surgeon"
    copy_licences(
        list(libraries.values()),
        options.compiled_in,
        options.built_from,
        options.environments,
        licences,
    )


if __name__ == "__main__":
    main()
