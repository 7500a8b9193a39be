"""Compares the verdicts of `onnx-surgeon check --target` with those of the real consumer.

Without models, it takes ONNX's operator tests. It lists the disagreements, and exits with 1 if the
agreement is below --at-least. Run it in a Python with requirements.txt, and apache-tvm for tvm.
Releases of ONNX Runtime are installed, and all verdicts kept, in build/consumers.

  tensorrt-rtx      its parser reads the model; with --build, an engine is built too
  openvino          the model compiles for the CPU
  onnxruntime-1.N   a session starts on the CPU
  tvm               Relax imports the model
"""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

from real import ROOT, Consumer


def operator_tests() -> Path:
    import onnx

    folder = Path(onnx.__file__).parent / "backend/test/data/node"
    if not folder.is_dir():
        sys.exit(f"onnx {onnx.__version__} has no operator tests as files: see requirements.txt")
    return folder


def models_in(paths: list[Path]) -> list[Path]:
    if missing := [str(path) for path in paths if not path.exists()]:
        sys.exit(f"not found: {', '.join(missing)}")
    return [
        m for path in paths for m in (sorted(path.rglob("*.onnx")) if path.is_dir() else [path])
    ]


def objection(program: Path, target: str, model: Path) -> str:
    done = subprocess.run(
        [program, "check", "--target", target, model], capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 1):
        sys.exit(f"{done.stderr}{program} ended with status {done.returncode} on {model}")
    text = (done.stdout + done.stderr).replace(f"{model}: ", "")
    return (" ".join(text.split()) or "refused") if done.returncode else ""


def consumer_name(text: str) -> str:
    if not re.fullmatch(r"tensorrt-rtx|openvino|tvm|onnxruntime-1\.\d+", text):
        raise argparse.ArgumentTypeError(f"there is no judge for {text}")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("consumer", type=consumer_name)
    parser.add_argument("models", nargs="*", type=Path, help="files, or folders to search")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/onnx-surgeon")
    parser.add_argument("--target", metavar="FILE", help="judge this in place of the built-in one")
    parser.add_argument("--build", action="store_true", help="also run TensorRT-RTX's builder")
    parser.add_argument("--sample", type=int, metavar="N", help="take N models, always the same")
    parser.add_argument("--at-least", type=float, default=97, metavar="PERCENT")
    parser.add_argument("--width", type=int, default=200, help="characters to show of a reason")
    arguments = parser.parse_intermixed_args()
    if arguments.build and arguments.consumer != "tensorrt-rtx":
        parser.error("--build is for tensorrt-rtx")
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} is not there: build it, or give --program")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    models = models_in(arguments.models or [operator_tests()])
    if arguments.sample is not None and arguments.sample < len(models):
        models = sorted(random.Random(0).sample(models, max(arguments.sample, 0)))
    if not models:
        sys.exit("there are no models to judge")
    consumer = Consumer(arguments.consumer + "-builder" * arguments.build)
    taken = false_yes = false_no = 0
    for model in models:
        theirs = consumer.refusal(model)
        ours = objection(arguments.program, arguments.target or arguments.consumer, model)
        taken += not theirs
        if bool(ours) == bool(theirs):
            continue
        false_yes += not ours
        false_no += not theirs
        name = model.parent.name if model.name == "model.onnx" else model.name
        # A consumer's cause comes last, after its source locations.
        reason = ours[: arguments.width] or theirs[-arguments.width :]
        print(f"false {'no' if ours else 'yes'}\t{name}\t{reason!r}", flush=True)
    agreement = 100 * (1 - (false_yes + false_no) / len(models))
    print(
        f"{arguments.consumer} ({consumer.version}) takes {taken} of {len(models)}; "
        f"we agree on {agreement:.1f}%, with {false_yes} false yes and {false_no} false no"
    )
    return int(agreement < arguments.at_least)


if __name__ == "__main__":
    sys.exit(main())
