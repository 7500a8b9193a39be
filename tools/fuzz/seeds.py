"""The fuzzers' first inputs, from the project's tests and from ONNX's own."""

import io
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
from onnx_tests import operator_tests

ROOT = Path(__file__).resolve().parents[2]
LONGEST = 8192
YAML_READERS = {
    b"p": r"\b(norm|preproc):",
    b"t": r"\boperators:",
    b"r": r"\A(#.*\n)*(passes:|- )",
}


def snippets() -> Iterator[str]:
    """The test data, the tests' string literals and the docs' examples."""
    for pattern in ("testdata/*.onnxtxt", "testdata/*.yaml", "passes/*/*.yaml"):
        yield from (path.read_text() for path in sorted(ROOT.glob(pattern)))
    for path in sorted(ROOT.glob("tests/*/*.cpp")):
        source = path.read_text()
        yield from map(textwrap.dedent, re.findall(r'R"\((.*?)\)"', source, re.DOTALL))
        for literal in re.findall(r'"([^"\n]*\\n[^"\n]*)"', source):
            yield literal.replace("\\n", "\n")
    for path in sorted(ROOT.glob("docs/*.md")):
        yield from re.findall(r"```yaml\n(.*?)```", path.read_text(), re.DOTALL)


def models(constant_inputs: bool = True) -> Iterator[bytes]:
    for text in snippets():
        header = "" if "ir_version" in text else '<ir_version: 8, opset_import: ["": 17]>'
        try:
            yield onnx.parser.parse_model(header + text).SerializeToString()
        except (onnx.parser.ParseError, IndexError, ValueError):
            continue
    # ONNX's operator tests, with their inputs as weights, reach every folding kernel.
    for test in operator_tests():
        if "expanded" not in test.name:
            model = test.with_constant_inputs() if constant_inputs else test.model
            yield model.SerializeToString()


def external() -> Iterator[bytes]:
    inside = ("weights.bin", "sub/more.bin", "link.bin", "empty.bin", "sub/../weights.bin")
    for name in (*inside, "escape.bin", "up/outside.bin", "../outside.bin", "loop"):
        yield b"\x01\x04" + f"location={name}\noffset=8\nlength=16\nchecksum=0".encode()
        yield b"\x16\x07" + f"location={name}".encode()


def arrays() -> Iterator[bytes]:
    def saved(save: Callable[..., Any], *contents: Any) -> bytes:
        file = io.BytesIO()
        save(file, *contents)
        return file.getvalue()

    for dtype in ("<f4", ">f8", "<f2", "<i8", "|u1", "|b1", "<c8", "<U3", "|S2"):
        array = np.arange(6).reshape(2, 3).astype(dtype)
        yield saved(np.save, array)
        yield saved(np.save, np.asfortranarray(array))
        yield saved(np.savez, array, array[0, 0])
        yield saved(np.savez_compressed, array, array[:0])


def yaml() -> Iterator[bytes]:
    for text in snippets():
        for reader, sign in YAML_READERS.items():
            if re.search(sign, text):
                yield reader + text.encode()
                yield reader + text.replace("\n", "\r\n").encode("utf-16")


def shapes() -> Iterator[bytes]:
    yield from (b"1x3x640x640", b"image=batch,3,height,width", b"image=?x3x-1x8\n4", b"scalar")
    yield from (b"\nN", b"[1, 3, 8, 8]\nbatch", b"1x3x9223372036854775807x4294967296\n2")


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "model": models,
    "folding": models,
    "passes": lambda: models(constant_inputs=False),
    "arrays": arrays,
    "yaml": yaml,
    "external": external,
    "shapes": shapes,
}


def write_seeds(target: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(SEEDS[target]()):
        if len(seed) <= LONGEST:
            (folder / f"seed-{index}").write_bytes(seed)
