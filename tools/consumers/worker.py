"""Hands models to one real consumer, in a process that may crash.

usage: worker.py CONSUMER

It writes lines of JSON: the consumer's version, and then, for each path that it reads, the reason
for refusing that model, which is empty if there is none. It imports only the consumer, and runs in
Python 3.10, as the oldest releases of ONNX Runtime need.
"""

import json
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

# A version, and a function that raises if the model at a path is refused.
Loader = tuple[str, Callable[[str], object]]


def onnxruntime() -> Loader:
    import onnxruntime as ort

    ort.set_default_logger_severity(4)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    return ort.__version__, lambda path: ort.InferenceSession(
        path, options, providers=["CPUExecutionProvider"]
    )


def openvino() -> Loader:
    # Importing the converter would send telemetry, and the runtime does without both.
    modules: dict[str, Any] = sys.modules
    modules["openvino.tools.ovc"] = modules["openvino_telemetry"] = None
    import openvino as ov

    core = ov.Core()
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    return ov.__version__, lambda path: core.compile_model(core.read_model(path), "CPU", settings)


def tvm() -> Loader:
    import onnx
    from tvm import __version__
    from tvm.relax.frontend.onnx import from_onnx

    return __version__, lambda path: from_onnx(onnx.load(path))


def tensorrt_rtx(build: bool) -> Loader:
    import tensorrt_rtx as trt

    errors: list[str] = []

    class Log(trt.ILogger):  # type: ignore[misc]
        def log(self, severity: Any, message: str) -> None:
            if severity <= trt.ILogger.ERROR:
                errors.append(message)

    log = Log()
    builder = trt.Builder(log)

    def load(path: str) -> None:
        errors.clear()
        network = builder.create_network(0)
        parser = trt.OnnxParser(network, log)
        if not parser.parse_from_file(path):
            raise RuntimeError(parser.get_error(0) if parser.num_errors else errors[:1])
        if not build:
            return
        config = builder.create_builder_config()
        # With a compute capability named, the builder does not look for a GPU.
        config.num_compute_capabilities = 1
        config.set_compute_capability(trt.ComputeCapability.SM86, 0)
        inputs = [network.get_input(i) for i in range(network.num_inputs)]
        if unsized := [value.name for value in inputs if -1 in list(value.shape)]:
            raise RuntimeError(f"to be built here, {unsized} need fixed shapes: see set-shapes")
        if not builder.build_serialized_network(network, config):
            raise RuntimeError(errors[:1])

    return trt.__version__, load


LOADERS: dict[str, Callable[[], Loader]] = {
    "onnxruntime": onnxruntime,
    "openvino": openvino,
    "tensorrt-rtx": lambda: tensorrt_rtx(build=False),
    "tensorrt-rtx-builder": lambda: tensorrt_rtx(build=True),
    "tvm": tvm,
}


def main() -> None:
    # Consumers print as they like, so the answers get a descriptor of their own.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    version, load = LOADERS[sys.argv[1]]()
    print(json.dumps(version), file=answers)
    for line in sys.stdin:
        reason = ""
        try:
            load(json.loads(line))
        except Exception as error:  # noqa: BLE001 (consumers raise every kind)
            reason = " ".join(str(error).split()) or type(error).__name__
        print(json.dumps(reason), file=answers)


if __name__ == "__main__":
    main()
