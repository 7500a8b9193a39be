"""How many nodes each simplifier leaves in real models, and whether ours keeps their outputs."""

import subprocess
import sys
from pathlib import Path

from bench import HERE, REAL_MODELS, Bench, Command
from peers import FOR_JOB
from speed import Ratios, row, table

PEERS = [peer.__name__ for peer in FOR_JOB["simplify"] if peer.__name__ != "graphsurgeon"]


def our_command(bench: Bench, model: Path) -> Command:
    return [bench.program, "--pass", "simplify", "--freeze-initializers", model, bench.out]


def compare(bench: Bench, models: dict[str, Path]) -> None:
    table("Model", "Before", "onnx-surgeon", *PEERS, "Our largest error")
    for name, model in models.items():
        ours = our_command(bench, model)
        counts: list[object] = [bench.nodes(bench.out) if bench.time(ours) else "failed"]
        error = "not run"
        if name in REAL_MODELS:
            command: Command = [sys.executable, HERE / "agreement.py", name, model, bench.out]
            error = subprocess.check_output(command, text=True).strip()
        for peer in PEERS:
            finished = bench.time(bench.peer(peer, "simplify", model))
            counts.append(bench.nodes(bench.out) if finished else "failed or timed out")
        row(name, bench.nodes(model), *counts, error)


def nodes(bench: Bench) -> Ratios:
    names = (*REAL_MODELS, "transformer-2000")
    compare(bench, {name: bench.model(name) for name in names})
    return {}
