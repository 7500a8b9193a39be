"""The real consumers: installing ONNX Runtime's releases, and asking any consumer about a model."""

import hashlib
import json
import os
import select
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FOLDER = ROOT / "build/consumers"
PATIENCE = 600  # seconds for one model


def onnxruntime_python(release: str) -> Path:
    """A Python with this release, such as "1.17", which is installed on first use."""
    home = FOLDER / f"onnxruntime-{release}"
    python = home / "bin/python"
    if not (home / "ready").exists():
        minor = int(release.split(".")[1])
        base = os.environ.get("PYTHON_3_10", "python3.10") if minor < 15 else sys.executable
        try:
            subprocess.run([base, "-m", "venv", "--without-pip", home], check=True)
        except FileNotFoundError:
            sys.exit(f"ONNX Runtime {release} needs Python 3.10: name one in PYTHON_3_10")
        packages = [f"onnxruntime=={release}.*", "numpy<2" if minor < 19 else "numpy"]
        pip = [sys.executable, "-m", "pip", "--python", str(python)]
        subprocess.run([*pip, "install", "-q", "--no-deps", "--no-compile", *packages], check=True)
        (home / "ready").touch()
    return python


class Consumer:
    """A consumer in a process of its own. Its verdicts are kept, by its version and the model."""

    def __init__(self, name: str) -> None:
        self.command = [sys.executable, "-B", str(HERE / "worker.py"), name]
        if name.startswith("onnxruntime-"):
            name, release = name.split("-")
            self.command[0], self.command[-1] = str(onnxruntime_python(release)), name
        self.version = self._start()
        self.cache = FOLDER / "verdicts" / f"{name}-{self.version.replace('/', '-')}.jsonl"
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        lines = self.cache.read_text().splitlines() if self.cache.exists() else []
        self.known: dict[str, str] = dict(json.loads(line) for line in lines)

    def refusal(self, model: Path) -> str:
        """Why it refuses the model, or "". A crash is a refusal."""
        key = hashlib.sha256(model.read_bytes()).hexdigest()
        if key not in self.known:
            assert self.process.stdin
            print(json.dumps(str(model)), file=self.process.stdin, flush=True)
            answer = self._read()
            if answer is None:
                answer = f"it crashed or hung (status {self.process.returncode})"
                self._start()
            self.known[key] = answer
            with self.cache.open("a") as cache:
                print(json.dumps([key, answer]), file=cache)
        return self.known[key]

    def _start(self) -> str:
        with tempfile.TemporaryFile("w+") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )
            version = self._read()
            if version is None:
                log.seek(0)
                sys.exit(f"{log.read()}{self.command[-1]} does not start")
        return version

    def _read(self) -> str | None:
        output = self.process.stdout
        assert output
        if select.select([output], [], [], PATIENCE)[0] and (line := output.readline()):
            return str(json.loads(line))
        self.process.kill()
        self.process.wait()
        return None
