"""Edits an ELF file's dynamic symbols, so that bundled libraries can live beside the system's."""

import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

SHT_DYNSYM, SHT_GNU_VERDEF, SHT_GNU_VERNEED = 11, 0x6FFFFFFD, 0x6FFFFFFE

# Each family's last version in manylinux_2_28, and a name as long for the later ones.
VERSIONS = {b"GLIBCXX_3.4": (24, b"SURGEON_3.4"), b"CXXABI_1.3": (11, b"SURGEO_1.3")}


def weaken_unique_symbols(data: bytearray, start: int, size: int) -> None:
    """Turns GNU "unique" symbols into weak ones.

    The loader shares a unique symbol across the whole process, whatever its library is called. Two
    copies of a library would then share some of their static variables, and not the others.
    """
    symbol_size, unique, weak = 24, 10, 2
    for info in range(start + 4, start + size, symbol_size):
        if data[info] >> 4 == unique:
            data[info] = weak << 4 | data[info] & 0xF


def elf_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


def word(data: bytearray, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")


def chain(data: bytearray, at: int, link: int) -> Iterator[int]:
    """The records of a list, each of which holds the distance to the next at offset `link`."""
    yield at
    while step := word(data, at + link):
        at += step
        yield at


def versions(data: bytearray, kind: int, start: int) -> Iterator[tuple[int, int]]:
    """Where each version that a section defines or needs has its hash, and its name's offset."""
    if kind == SHT_GNU_VERDEF:
        for verdef in chain(data, start, 16):
            yield verdef + 8, word(data, verdef + word(data, verdef + 12))
    else:
        for verneed in chain(data, start, 12):
            for vernaux in chain(data, verneed + word(data, verneed + 8), 12):
                yield vernaux, word(data, vernaux + 8)


def rename_new_versions(data: bytearray, kind: int, start: int, strings: int) -> None:
    """Gives private names to the versions of libstdc++ that an old system lacks.

    Those symbols come from the bundled copy. Under their own names they would read as demands on the
    system, to auditwheel for one. The older ones stay, so that a plugin and the program that loads it
    share one C++ runtime.
    """
    for hash_at, offset in versions(data, kind, start):
        at = strings + offset
        found = re.fullmatch(rb"(.+)\.(\d+)", bytes(data[at : data.index(0, at)]))
        if found and found[1] in VERSIONS and int(found[2]) > VERSIONS[found[1]][0]:
            name = VERSIONS[found[1]][1] + b"." + found[2]
            data[at : at + len(name)] = name
            struct.pack_into("<I", data, hash_at, elf_hash(name))


def make_symbols_private(path: Path) -> None:
    data = bytearray(path.read_bytes())
    if data[4:6] != b"\x02\x01":
        sys.exit(f"cannot bundle {path.name}, which is not 64-bit and little-endian")
    table, entry_size, count = struct.unpack_from("<40xQ10xHH", data)
    sections = [
        struct.unpack_from("<4xI16xQQI", data, table + i * entry_size) for i in range(count)
    ]
    for kind, start, size, link in sections:
        if kind == SHT_DYNSYM:
            weaken_unique_symbols(data, start, size)
        elif kind in (SHT_GNU_VERDEF, SHT_GNU_VERNEED):
            rename_new_versions(data, kind, start, strings=sections[link][1])
    path.write_bytes(data)
