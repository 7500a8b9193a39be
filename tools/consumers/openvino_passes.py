"""Checks that what OpenVINO runs still runs there, with the same results, after each pass.

usage: openvino_passes.py FOLDER [--program FILE] [--pass PASS]...

It needs numpy, onnx and openvino. A model is fed the arrays of NAME.npz or NAME.0.npz beside it,
and seeded ones for the inputs that those lack. It exits with 1 if a pass has done harm.

After fp16 an output may be off by 2% of its largest magnitude. A result that is off by more is
listed as ROUNDED if it is within twice what `verify` finds in ONNX Runtime, or if the model ranks
or suppresses rows, and nine in ten of them are still there in some order.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

PASSES = ["simplify", "fp16", *(f"set-opset={n}" for n in (11, 13, 17, 21, 23))]
# As shares of an output's largest magnitude. fp16 allows itself 1% on the inputs that it measures.
TOLERANCE = 1e-3
HALF_TOLERANCE = 2e-2
KEPT_ROWS = 0.9


def feeds_for(path: Path) -> Arrays:
    graph = onnx.load(path, load_external_data=False).graph
    weights = {weight.name for weight in graph.initializer}
    given: Arrays = {}
    for file in (path.with_suffix(".npz"), path.with_suffix(".0.npz")):
        if file.exists():
            given |= np.load(file)
    random = np.random.default_rng(0)
    feeds: Arrays = {}
    for value in graph.input:
        declared = value.type.tensor_type
        dims = declared.shape.dim
        if value.name in given:
            array = given[value.name]
            has_fixed_batch = dims and dims[0].dim_value > 0
            feeds[value.name] = array[: dims[0].dim_value] if has_fixed_batch else array
        elif value.name not in weights:
            open_size = 320 if len(dims) == 4 else 16
            shape = [
                dim.dim_value if dim.dim_value > 0 else open_size if axis else 1
                for axis, dim in enumerate(dims)
            ]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
            data = random.random(shape) if dtype.kind == "f" else random.integers(0, 2, shape)
            feeds[value.name] = np.asarray(data, dtype)
    return feeds


def run_here(path: Path, feeds: Arrays) -> Arrays | str:
    # Importing these two would send usage statistics.
    for module in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules[module] = None  # type: ignore[assignment]
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    try:
        model = openvino.Core().compile_model(str(path), "CPU", settings)
        taken = {name for port in model.inputs for name in port.names}
        results = model({name: array for name, array in feeds.items() if name in taken})
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if not line.startswith("Exception from")]
        return " ".join(" ".join(lines).split())[:400]
    return {name: np.array(results[port]) for port in model.outputs for name in port.names}


class OpenVino:
    """Runs models in a process of its own, since some crash it."""

    def __init__(self) -> None:
        self.worker = self.start()

    @staticmethod
    def start() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def run(self, path: Path, feeds: Arrays) -> Arrays | str:
        """The results, or why there are none."""
        try:
            return self.worker.submit(run_here, path, feeds).result()
        except BrokenProcessPool:
            self.worker = self.start()
            return "OpenVINO crashed"


def difference(got: NDArray[Any], want: NDArray[Any], tolerance: float) -> str:
    if got.shape != want.shape:
        return f"has the shape {got.shape}, and had {want.shape}"
    if want.dtype.kind != "f":
        count = np.count_nonzero(got != want)
        return f"differs in {count} of {want.size} elements" if count else ""
    peak = float(np.abs(want[np.isfinite(want)]).max(initial=0))
    close = np.isclose(got, want, rtol=0, atol=tolerance * peak + 1e-6, equal_nan=True)
    if close.all():
        return ""
    error = np.abs(got[~close].astype(np.float64) - want[~close]).max()
    return f"is off by up to {error:.3g} of {peak:.3g}, in {np.sum(~close)} of {want.size} elements"


def harm(got: Arrays | str, want: Arrays, tolerance: float) -> str:
    if isinstance(got, str):
        return got
    for name, array in want.items():
        if fault := difference(got[name], array, tolerance) if name in got else "is missing":
            return f"{name} {fault}"
    return ""


def share_of_rows_kept(got: NDArray[Any], want: NDArray[Any]) -> float:
    width = want.shape[-1] if want.ndim > 1 else 1
    rows, others = (array.reshape(-1, width).astype(np.float64) for array in (want, got))
    margin = HALF_TOLERANCE * np.abs(rows).max(axis=0) if want.dtype.kind == "f" else 0
    return float(np.mean([(np.abs(others - row) <= margin).all(axis=1).any() for row in rows]))


def rounding_excuse(
    path: Path, result: Path, program: str, feeds: Arrays, got: Arrays, want: Arrays
) -> str:
    """Why float16 itself accounts for the differences, or nothing if it does not."""
    archive = result.with_suffix(".npz")
    np.savez(archive, allow_pickle=False, **feeds)
    command = [program, "verify", str(path), str(result), "--input", str(archive), "--json"]
    report = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    outputs = json.loads(report)["outputs"] if report else []
    errors = {output["name"]: output["relative_error"] or 0 for output in outputs}
    nodes = onnx.load(path, load_external_data=False).graph.node
    ranks = any(node.op_type in ("TopK", "NonMaxSuppression") for node in nodes)
    reasons = []
    for name, array in want.items():
        if name not in got or got[name].shape != array.shape:
            return ""
        if not difference(got[name], array, HALF_TOLERANCE):
            continue
        if ranks and (share := share_of_rows_kept(got[name], array)) >= KEPT_ROWS:
            reasons.append(f"{name} has {share:.0%} of its rows")
        elif not difference(got[name], array, 2 * errors.get(name, 0)):
            reasons.append(f"{name} is off by {errors[name]:.1%} in ONNX Runtime")
        else:
            return ""
    return ", ".join(reasons)


def judge(path: Path, program: str, passes: list[str], openvino: OpenVino) -> Counter[str]:
    feeds = feeds_for(path)
    before = openvino.run(path, feeds)
    if isinstance(before, str):
        print(f"{path.name}: does not run as it is: {before[:150]}")
        return Counter({"models that OpenVINO does not run": 1})
    outputs = onnx.load(path, load_external_data=False).graph.output
    want = {output.name: before[output.name] for output in outputs}
    tally = Counter({"models that it runs": 1})
    for step in passes:
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder) / "result.onnx"
            command = [program, "--quiet", "--pass", *step.split(), str(path), str(result)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode == 1:
                tally["refusals by a pass"] += 1
                print(f"{path.name}: refused by {step}: {' '.join(done.stderr.split())[-200:]}")
                continue
            done.check_returncode()
            is_half = step.startswith("fp16")
            got = openvino.run(result, feeds)
            fault = harm(got, want, HALF_TOLERANCE if is_half else TOLERANCE)
            excuse = ""
            if fault and is_half and not isinstance(got, str):
                excuse = rounding_excuse(path, result, program, feeds, got, want)
        verdict = "rounded" if excuse else "harmed" if fault else "kept"
        tally[verdict] += 1
        if fault:
            print(f"{path.name}: {verdict.upper()} by {step}: {fault}; {excuse}".rstrip("; "))
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="searched for .onnx files at any depth")
    parser.add_argument("--program", default="build/bin/onnx-surgeon")
    parser.add_argument("--pass", dest="passes", action="append", help=f"default: {PASSES}")
    arguments = parser.parse_args()
    models = sorted(arguments.folder.rglob("*.onnx"), key=lambda path: path.stat().st_size)
    if not models:
        sys.exit(f"{arguments.folder} holds no .onnx file")
    openvino = OpenVino()
    tally: Counter[str] = Counter()
    for path in models:
        tally += judge(path, arguments.program, arguments.passes or PASSES, openvino)
        sys.stdout.flush()
    openvino.worker.shutdown()
    print("; ".join(f"{what}: {count}" for what, count in sorted(tally.items())))
    sys.exit(1 if tally["harmed"] else 0)


if __name__ == "__main__":
    main()
