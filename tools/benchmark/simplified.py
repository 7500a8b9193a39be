"""How long ONNX Runtime takes to load and run each simplifier's result, and the original."""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import HERE, Bench, Command
from node_counts import PEERS, our_command
from speed import Ratios, row, table

MODELS = ("minilm", "piper", "resnet50")
SECONDS_A_MODEL = 12


def result_of(bench: Bench, command: Command, kept: Path) -> Path | None:
    """Moves the result to the folder `kept`, with any external data."""
    if not bench.time(command):
        return None
    return bench.out.parent.rename(kept) / bench.out.name


def ratio(ours: list[float], theirs: list[float]) -> tuple[float, float]:
    """The median of the rounds' ratios, and the half-width of its 95% confidence interval.

    That is McGill's notch: 1.57 interquartile ranges over the root of the number of rounds.
    """
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    lower, median, upper = statistics.quantiles(ratios, n=4)
    return median, 1.57 * (upper - lower) / math.sqrt(len(ratios))


def verdict(times: dict[str, list[float]]) -> list[str]:
    """Our time over the original's, the best peer's and our own second session's."""
    peers = [name for name in PEERS if name in times]
    best = min(peers, key=lambda name: statistics.median(times[name]), default="")
    if "ours" not in times:
        return ["", "", ""]
    bias, spread = ratio(times["ours"], times["ours again"])
    cells = []
    for other in "original", best:
        if other not in times:
            cells.append("")
            continue
        median, width = ratio(times["ours"], times[other])
        is_slower = median - 1 > max(width, abs(bias - 1) + spread)
        cells.append(f"{median:.2f} ± {width:.2f}" + ", **slower**" * is_slower)
    return [*cells, f"{bias:.2f} ± {spread:.2f}"]


def compare(bench: Bench, models: dict[str, Path]) -> None:
    ratios = ("Ours / original", "Ours / best peer", "Ours / ours")
    table("Model", "ms", "Rounds", "Original", "onnx-surgeon", *PEERS, *ratios)
    for name, model in models.items():
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            ours = result_of(bench, our_command(bench, model), Path(folder) / "ours")
            files = {"original": model, "ours": ours, "ours again": ours}
            for peer in PEERS:
                command = bench.peer(peer, "simplify", model)
                files[peer] = result_of(bench, command, Path(folder) / peer)
            made = {tool: path for tool, path in files.items() if path}
            timer: Command = [sys.executable, HERE / "run_times.py", name, str(SECONDS_A_MODEL)]
            results = json.loads(subprocess.check_output([*timer, *made.values()]))
        for work in "Run", "Load":
            times = {tool: each[work] for tool, each in zip(made, results, strict=True) if each}
            cells = [
                f"{1000 * statistics.median(times[tool]):.2f}" if tool in times else "failed"
                for tool in ("original", "ours", *PEERS)
            ]
            row(name, work, len(times.get("ours", [])), *cells, *verdict(times))


def runs(bench: Bench) -> Ratios:
    compare(bench, {name: bench.model(name) for name in MODELS})
    return {}
