"""Starts the onnx-surgeon program that the wheel holds."""

import os
import signal
import sys
from pathlib import Path

from . import find_runtime


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if library := find_runtime():
        os.environ.setdefault("ONNX_SURGEON_ORT", str(library))
    program = Path(__file__).parent / "bin" / "onnx-surgeon"
    os.execv(program, [program.name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
