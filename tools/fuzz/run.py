"""Runs each fuzzer in turn, and exits with 1 if any finds something.

Inputs and findings stay in BUILD/fuzz/TARGET, so a later run goes on from there.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from seeds import LONGEST, ROOT, SEEDS, VOCABULARIES, write_dictionary, write_seeds


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(build: Path, target: str, seconds: int) -> bool:
    folder = build / "fuzz" / target
    if not folder.exists():
        write_seeds(target, folder / "corpus")
    command = [
        "prlimit",
        f"--cpu={seconds}:",
        str(build / "bin" / "onnx-surgeon-fuzz"),
        f"--target={target}",
        f"-max_len={LONGEST}",
        "-len_control=20",
        "-timeout=60",
        "-rss_limit_mb=2048",
        "-print_final_stats=1",
        "-print_funcs=0",
        f"-artifact_prefix={folder}/",
        str(folder / "corpus"),
    ]
    if target in VOCABULARIES:
        write_dictionary(target, folder / "dictionary")
        command.append(f"-dict={folder / 'dictionary'}")
    log = folder / "log.txt"
    # Recording a stack for each allocation is slow; a finding can be run again with them.
    # tests/CMakeLists.txt says why containers go unchecked.
    options = "malloc_context_size=0:detect_container_overflow=0"
    start = children_cpu_seconds()
    with log.open("w") as file, tempfile.TemporaryDirectory() as scratch:
        environment = {"ASAN_OPTIONS": options, **os.environ, "TMPDIR": scratch}
        status = subprocess.run(command, stderr=file, env=environment, check=False).returncode
    cpu = children_cpu_seconds() - start
    runs = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    verdict = "no finding" if status == 0 else f"FAILED, see {log}"
    print(f"{target}: {runs[-1] if runs else '?'} runs, {cpu:.0f} CPU s, {verdict}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"{', '.join(SEEDS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time, for each target")
    parser.add_argument("--build", type=Path, default=ROOT / "build-fuzz")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(SEEDS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    passed = [fuzz(options.build, name, options.seconds) for name in options.targets or SEEDS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
