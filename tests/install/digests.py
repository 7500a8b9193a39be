"""Prints a digest of what each of many jobs writes, for comparing one processor with another.

No job runs a model, since ONNX Runtime's results do depend on the processor. Models in the folder
that CORPUS names are used too.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx_surgeon as surgeon
from onnx_surgeon import DataType, Model, passes

ROOT = Path(__file__).parents[2]
RANDOM = np.random.default_rng(0)
SPECIAL = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 6e-8, 65504]
FUNCTIONS = "Sqrt Reciprocal Round Exp Log Erf Sin Cos Tan Asin Tanh Sigmoid Softplus Elu"

Job = tuple[str, Callable[[], bytes]]


def noise(dtype: type, *shape: int) -> Any:
    return (RANDOM.random(shape) * 8 - 4).astype(dtype)


def folded(op_type: str, *inputs: Any, **attributes: Any) -> bytes:
    model = Model(21)
    build = surgeon.Builder.at_end(model.graph)
    result = build.op(op_type, [build.constant(each) for each in inputs], **attributes)
    model.graph.add_output(result)
    passes.fold_constants(model, max_growth="64M")
    assert all(node.op_type in ("Constant", "Identity") for node in model.graph.nodes), op_type
    return surgeon.to_bytes(model)


def kernels() -> Iterator[Job]:
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    floats = RANDOM.integers(1 << 32, size=1_000_003, dtype=np.uint32).view(np.float32)
    doubles = RANDOM.integers(1 << 64, size=10_003, dtype=np.uint64).view(np.float64)
    for values, to in product(
        (halves, floats, doubles), ["float16", "bfloat16", "float32", "float64"]
    ):
        yield f"Cast {values.dtype} {to}", partial(folded, "Cast", values, to=DataType[to])
    for dtype in np.float16, np.float32, np.float64:
        special = np.array(SPECIAL, dtype)
        values = np.concatenate([special, noise(dtype, 1001)])
        image = noise(dtype, 1, 5, 37, 41)
        scales = np.array([], np.float32), np.array([1, 1, 0.75, 2.5], np.float32)
        jobs = {
            **{op: partial(folded, op, special[:, None], values) for op in ("Add", "Mul", "Div")},
            "MatMul": partial(folded, "MatMul", noise(dtype, 67, 531), noise(dtype, 531, 301)),
            "MatMul vector": partial(folded, "MatMul", noise(dtype, 67, 531), noise(dtype, 531)),
            "Conv": partial(folded, "Conv", image, noise(dtype, 7, 5, 3, 3)),
            "ReduceMean": partial(folded, "ReduceMean", image),
            "Resize linear": partial(folded, "Resize", image, *scales, mode="linear"),
            "Resize cubic": partial(folded, "Resize", image, *scales, mode="cubic"),
            "Cast int8": partial(folded, "Cast", image * dtype(31), to=DataType.int8),
        }
        # The last bit of a float64 function is the C library's.
        if dtype != np.float64:
            for op in FUNCTIONS.split():
                jobs[op] = partial(folded, op, values)
            jobs["Softmax"] = partial(folded, "Softmax", image)
        yield from ((f"{name} {dtype.__name__}", job) for name, job in jobs.items())


def fed(path: Path, input_type: str) -> bytes:
    model = parsed(f"g ({input_type} x) => (y) {{ y = Identity(x) }}", "17")
    image = surgeon.feed_image(surgeon.load_image(path), model.graph.inputs[0], mean=110, std=58)
    return image.tensor.numpy().tobytes()


def images(folders: list[Path]) -> Iterator[Job]:
    paths = [path for folder in folders for path in sorted(folder.rglob("*.[pj][np]g"))]
    for path, input_type in product(paths, ("float[1,3,97,131]", "float16[1,3,700,640]")):
        yield f"{path.name} as {input_type}", partial(fed, path, input_type)


def parsed(graph: str, opset: str) -> Model:
    return surgeon.from_text(f'<ir_version: 10, opset_import: ["" : {opset}]> {graph}')


def edited(load: Callable[[], Model], *steps: Callable[[Model], object]) -> bytes:
    model = load()
    for step in steps:
        step(model)
    return surgeon.to_bytes(model)


def rule_cases(folder: Path) -> Iterator[Job]:
    for file in sorted(ROOT.glob("tests/*/cases/*.txt")):
        for number, case in enumerate(file.read_text().split("\n== ")):
            claims = dict(re.findall(r"^@(\S+) (.*)", case, re.MULTILINE))
            graph = re.split(r"^@|^---", case.partition("\n")[2], flags=re.MULTILINE)[0]
            step: Callable[[Model], object] = passes.simplify
            if file.parents[1].name == "attention":
                step = passes.fuse_attention
                claims.setdefault("opset", "23")
            if "target" in claims:
                target = folder / f"{file.stem}-{number}.yaml"
                target.write_text(f"{{extends: onnx, {claims['target']}}}")
                step = partial(passes.target, target=target, dequantize=True)
            load = partial(parsed, graph, claims.get("opset", "17"))
            yield f"{file.name} {number}", partial(edited, load, step)


def models(folders: list[Path], scratch: Path) -> Iterator[Job]:
    edits = {
        "simplify fp16": [passes.simplify, partial(passes.fp16, no_measure=True)],
        "lower set-opset": [passes.lower, partial(passes.set_opset, version=21)],
        "fuse-attention": [passes.fuse_attention],
        "target": [partial(passes.target, target="tensorrt", dequantize=True)],
    }
    ways = {
        "nv12": ("letterbox", "linear", "onnx"),
        "bgr": ("center-crop", "pillow-cubic", "static"),
        "rgb-planar": ("stretch", "cubic", "trt-plugin"),
    }
    for frame, (fit, resampling, form) in ways.items():
        file = scratch / f"{frame}.yaml"
        file.write_text(
            "norm: {mean: [120, 110, 100], std: 58}\n"
            f"preproc: {{fit: {fit}, filter: {resampling}, channels: rgb}}"
        )
        edits[f"{frame} {form}"] = [
            partial(passes.add_nms, form=form),
            partial(passes.preproc, file=file, frame=frame),
            passes.lower,
        ]
    for folder in folders:
        for path in sorted([*folder.rglob("*.onnx"), *folder.rglob("*.onnxtxt")]):
            for name, steps in edits.items():
                yield f"{path.name} {name}", partial(edited, partial(surgeon.load, path), *steps)


def main() -> None:
    folders = [ROOT / "testdata", *map(Path, filter(None, [os.environ.get("CORPUS")]))]
    with TemporaryDirectory() as scratch:
        jobs = kernels(), images(folders), rule_cases(Path(scratch)), models(folders, Path(scratch))
        for name, job in (each for kind in jobs for each in kind):
            try:
                print(f"{name}: {hashlib.sha256(job()).hexdigest()}")
            except surgeon.Error as error:
                print(f"{name}: refused, {error.code.name}")


main()
