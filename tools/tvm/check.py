"""Compiles models in Apache TVM before and after onnx-surgeon's passes, and compares the results.

usage: check.py [--program PATH] [--folder DIR] [--stage NAME]... [MODEL[:INPUT=1x3x224x224,...]]...

With no MODEL, it exports a ResNet-50 and downloads a BERT-style encoder into DIR.
The reference is the original in ONNX Runtime. Exits with 1 if a result differs from it, or if TVM
runs the original and fails on what a pass made of it.
"""

import argparse
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnxruntime
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

ATOL, RTOL = 0.002, 0.007
PREPARE = ["--pass", "simplify", "--pass", "target=tvm"]
STAGES = {
    "original": [],
    "simplified": PREPARE,
    "partitioned": [*PREPARE, "--pass", "partition=bnns"],
}

Arrays = dict[str, np.ndarray]


def export_resnet(folder: Path) -> str:
    path = folder / "resnet50.onnx"
    if not path.exists():
        import torch
        from transformers import ResNetForImageClassification

        network = ResNetForImageClassification.from_pretrained("microsoft/resnet-50").eval()
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, 224, 224),),
            path,
            input_names=["image"],
            output_names=["logits"],
            dynamic_axes={"image": {0: "batch", 2: "height", 3: "width"}, "logits": {0: "batch"}},
            do_constant_folding=False,  # Keeps BatchNormalization, for simplify to fold.
            opset_version=17,
            dynamo=False,
        )
    return f"{path}:image=1x3x224x224"


def download_encoder(folder: Path) -> str:
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(
        "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=folder / "minilm"
    )
    return f"{path}:input_ids=1x16,attention_mask=1x16,token_type_ids=1x16"


def seeded_inputs(session: onnxruntime.InferenceSession, sizes: str) -> Arrays:
    given = dict(item.rsplit("=", 1) for item in sizes.split(",") if item)
    random = np.random.default_rng(0)
    feeds = {}
    for value in session.get_inputs():
        shape = (
            [int(n) for n in given[value.name].split("x")] if value.name in given else value.shape
        )
        dtype = value.type.removeprefix("tensor(").removesuffix(")")
        if "float" in dtype:
            feeds[value.name] = random.random(shape).astype(
                "float32" if dtype == "float" else dtype
            )
        else:
            feeds[value.name] = random.integers(0, 2, shape).astype(dtype)
    return feeds


def run_in_tvm(path: Path, feeds: Arrays) -> list[np.ndarray]:
    shapes = {name: list(array.shape) for name, array in feeds.items()}
    model = onnx.load(path)
    if model.functions:  # TVM's importer does not read local functions.
        model = onnx.inliner.inline_local_functions(model)
    module = from_onnx(model, shape_dict=shapes)
    module = relax.transform.DecomposeOpsForInference()(module)
    machine = relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())
    results = machine["main"](*[tvm.runtime.tensor(array) for array in feeds.values()])
    return [r.numpy() for r in ([results] if hasattr(results, "numpy") else results)]


def judge(path: Path, feeds: Arrays, expected: list[np.ndarray]) -> tuple[str, str]:
    """Returns "agrees", "differs" or "fails", and the detail."""
    try:
        results = run_in_tvm(path, feeds)
    except Exception as error:  # noqa: BLE001 (TVM raises every kind)
        return "fails", " ".join(str(error).split())[:160]
    if [r.shape for r in results] != [e.shape for e in expected]:
        return "differs", f"shapes {[r.shape for r in results]}"
    pairs = list(zip(results, expected, strict=True))
    worst = max(float(np.abs(r.astype(float) - e).max()) for r, e in pairs)
    close = all(np.allclose(r, e, atol=ATOL, rtol=RTOL) for r, e in pairs)
    return "agrees" if close else "differs", f"largest error {worst:.2g}"


def check_model(argument: str, stages: list[str], program: str, folder: Path) -> bool:
    name, _, sizes = argument.partition(":")
    source = Path(name)
    session = onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"])
    feeds = seeded_inputs(session, sizes)
    expected = session.run(None, feeds)
    verdicts = {}
    for stage in stages:
        path = folder / f"{source.stem}.{stage}.onnx" if STAGES[stage] else source
        command = [program, "--quiet", *STAGES[stage], str(source), str(path)]
        if path != source and subprocess.run(command, check=False).returncode:
            verdicts[stage] = "fails"
            print(f"{source.name}\t{stage}\tfails\tonnx-surgeon refused it", flush=True)
            continue
        start = time.monotonic()
        verdicts[stage], detail = judge(path, feeds, expected)
        seconds = time.monotonic() - start
        print(f"{source.name}\t{stage}\t{verdicts[stage]}\t{detail}\t{seconds:.0f} s", flush=True)
    before = verdicts.pop("original", "agrees")
    return all(after == "agrees" or after == before == "fails" for after in verdicts.values())


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--program", default="build/bin/onnx-surgeon")
    parser.add_argument("--folder", type=Path, default=Path("build/tvm"))
    parser.add_argument("--stage", action="append", choices=STAGES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(3)
    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    models = arguments.models or [export_resnet(folder), download_encoder(folder)]
    stages = arguments.stage or list(STAGES)
    passed = [check_model(model, stages, arguments.program, folder) for model in models]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
