"""Checks that each part of the core library calls only the parts below it.

A pass may also call only what the library exports, as a stranger's pass must.
usage: check_layers.py NM LIBRARY LAYERS, where CMake has written LAYERS from the bottom up.
"""

import subprocess
import sys
from pathlib import Path


def symbols(nm: str, files: list[str], kinds: str, *options: str) -> set[str]:
    """The names that nm lists under one of these type letters."""
    command = [nm, "--demangle", *options, *files]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    address_width = 17
    entries = (line[address_width:].partition(" ") for line in lines.splitlines())
    return {name for kind, _, name in entries if len(kind) == 1 and kind in kinds}


def main() -> None:
    nm, library, listing = sys.argv[1:]
    layers = [line.split(";") for line in Path(listing).read_text().splitlines()]
    homes = {
        symbol: (level, name)
        for level, (name, _, *objects) in enumerate(layers)
        for symbol in symbols(nm, objects, "TDBR")
    }
    exported = symbols(nm, [library], "TDBR", "--dynamic")
    faults = []
    calls = 0
    for level, (name, kind, *objects) in enumerate(layers):
        for symbol in sorted(symbols(nm, objects, "U") & homes.keys()):
            home_level, home = homes[symbol]
            calls += home_level != level
            if home_level > level:
                faults.append(f"{name} calls up to {home}: {symbol}")
            elif kind == "pass" and home_level < level and symbol not in exported:
                faults.append(f"{name} calls what is private to {home}: {symbol}")
    print(*faults, f"{calls} calls between {len(layers)} parts", sep="\n")
    sys.exit(1 if faults or not calls else 0)


if __name__ == "__main__":
    main()
