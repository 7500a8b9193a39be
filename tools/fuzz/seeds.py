"""The fuzzers' first inputs, from the project's tests and from ONNX's own."""

import io
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import reader_seeds
from onnx_tests import operator_tests

ROOT = Path(__file__).resolve().parents[2]
LONGEST = 8192
YAML_READERS = {b"p": r"\b(norm|preproc):", b"r": r"\A(#.*\n)*(passes:|- )"}


def snippets() -> Iterator[str]:
    """The test data, the tests' string literals and the docs' examples."""
    for pattern in ("testdata/*.onnxtxt", "testdata/*.yaml"):
        yield from (path.read_text() for path in sorted(ROOT.glob(pattern)))
    for path in sorted(ROOT.glob("tests/*/*.cpp")):
        source = path.read_text()
        yield from map(textwrap.dedent, re.findall(r'R"\((.*?)\)"', source, re.DOTALL))
        for literal in re.findall(r'"([^"\n]*\\n[^"\n]*)"', source):
            yield literal.replace("\\n", "\n")
    for path in sorted(ROOT.glob("docs/*.md")):
        yield from re.findall(r"```yaml\n(.*?)```", path.read_text(), re.DOTALL)


def parsed(text: str, opset: int = 17) -> onnx.ModelProto | None:
    header = "" if "ir_version" in text else f'<ir_version: 10, opset_import: ["": {opset}]>'
    try:
        model: onnx.ModelProto = onnx.parser.parse_model(header + text)
    except (onnx.parser.ParseError, IndexError, ValueError, RuntimeError):
        return None
    return model


def suite_models() -> Iterator[onnx.ModelProto]:
    return filter(None, map(parsed, snippets()))


def cases(suite: str, opset: int = 17) -> Iterator[onnx.ModelProto]:
    """The models of a suite's rule cases; tests/support/cases.h has their form."""
    for path in sorted(ROOT.glob(f"tests/{suite}/cases/*.txt")):
        for case in re.split(r"(?m)^== .*\n", path.read_text())[1:]:
            claims = dict(re.findall(r"(?m)^@(\S+) (.*)", case))
            text = re.split(r"(?m)^(?:@|---)", case)[0]
            if model := parsed(text, int(claims.get("opset", opset))):
                if "target" in claims:
                    model.doc_string = f"{{extends: onnx, {claims['target']}}}"
                yield with_weights(model)


def with_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    for value in [value for value in model.graph.input if value.name[0].isupper()]:
        tensor = value.type.tensor_type
        dims = [dim.dim_value for dim in tensor.shape.dim]
        numbers = np.random.default_rng(0).uniform(0.2, 0.9, dims)
        numbers = numbers.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        model.graph.initializer.append(onnx.numpy_helper.from_array(numbers, value.name))
        model.graph.input.remove(value)
    return model


def serialised(*groups: Iterable[onnx.ModelProto]) -> Iterator[bytes]:
    return (model.SerializeToString() for group in groups for model in group)


def one_test_for_each_operator() -> Iterable[onnx.ModelProto]:
    tests = (test.model for test in operator_tests() if len(test.model.graph.node) == 1)
    return {model.graph.node[0].op_type: model for model in tests}.values()


def documented(model: onnx.ModelProto) -> onnx.ModelProto:
    for part in (model.graph, *model.graph.node[:1], *model.graph.input[:1]):
        part.doc_string = "text"
        part.metadata_props.add(key="pkg.torch.onnx.stack_trace", value="text")
    return model


def models(constant_inputs: bool = True) -> Iterator[bytes]:
    yield from serialised(suite_models())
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


def target_files() -> Iterator[bytes]:
    for text in snippets():
        if re.search(r"\b(operators|patterns|without):", text):
            yield text.encode()
            yield b"extends: base.yaml\ndomain: a.b\nwithout: [Sigmoid]\0" + text.encode()
    for path in sorted(ROOT.glob("lib/target/targets/*.yaml")):
        for rule in re.findall(r"(?m)^  - .*\n(?:   .*\n)*", path.read_text()):
            if re.search(r"\b(Conv|Add|Clip|Gather|Flatten)\b", rule):
                yield f"domain: a.b\nstandard_operators: true\noperators:\n{rule}".encode()
    for keys in (
        "opsets: {ai.onnx: [9, 12]}",
        "ir_version: 7",
        "without: [Flatten, Clip]",
        "types: [float32, int32]",
    ):
        yield f"extends: onnx\ndomain: a.b\n{keys}".encode()
    yield (ROOT / "lib/target/targets/bnns.yaml").read_bytes()
    yield from (model.doc_string.encode() for model in cases("repairs"))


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
    "json": lambda: reader_seeds.hugging_face(ROOT),
    "paddle": reader_seeds.paddle,
    "target-file": target_files,
    "records": reader_seeds.records,
    "target": lambda: serialised(cases("repairs"), suite_models(), one_test_for_each_operator()),
    "fusions": lambda: serialised(cases("attention", 23), cases("simplify")),
    "precision": lambda: serialised(suite_models(), cases("repairs"), one_test_for_each_operator()),
    "edits": lambda: serialised(map(documented, suite_models()), cases("simplify")),
}
# The sources whose string literals are a target's dictionary.
VOCABULARIES = {
    "json": [
        "passes/preproc/hugging_face.cpp",
        "passes/preproc/readers.cpp",
        "lib/descriptions/class_names.cpp",
    ],
    "paddle": ["passes/preproc/paddle*.cpp", "passes/preproc/readers.cpp"],
    "target-file": ["lib/target/read*.cpp", "lib/ir/data_type.cpp", "tools/fuzz/readers.cpp"],
    "records": [
        "lib/descriptions/*.cpp",
        "include/onnx_surgeon/descriptions.h",
        "passes/preproc/ultralytics.cpp",
    ],
}
EXTREMES = [
    "65536",
    "2147483647",
    "9223372036854775807",
    "1e38",
    "1e308",
    "1e-320",
    "-1",
    "null",
    "true",
    "false",
    "[]",
    "{}",
]


def write_seeds(target: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(SEEDS[target]()):
        if len(seed) <= LONGEST:
            (folder / f"seed-{index}").write_bytes(seed)


def write_dictionary(target: str, file: Path) -> None:
    words = set(EXTREMES)
    for pattern in VOCABULARIES[target]:
        for path in ROOT.glob(pattern):
            words.update(re.findall(r'"([\w-]{2,40})"', path.read_text()))
    file.write_text("".join(f'"{word}"\n' for word in sorted(words)))
