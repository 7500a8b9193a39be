"""Times versions of one model in ONNX Runtime. Usage: run_times.py NAME SECONDS MODEL...

Prints JSON: for each model, the seconds of each load and each run, or null if it does not run.
The models take turns, in a new order each round, so that a busy moment hits all of them alike.
"""

import json
import random
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime as ort
from agreement import feeds
from bench import REAL_MODELS

LEAST_ROUNDS = 3
TYPES = {"float": "float32", "double": "float64"}


def load(path: str) -> ort.InferenceSession:
    """With the optimiser at its default, as users have it: a broken fusion then shows."""
    settings = ort.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    return ort.InferenceSession(path, settings, providers=["CPUExecutionProvider"])


def inputs_for(name: str, session: ort.InferenceSession) -> dict[str, np.ndarray]:
    if name in REAL_MODELS:
        return feeds(name, 1, 16)
    seeded = np.random.default_rng(0)
    arrays = {}
    for given in session.get_inputs():
        open_size = 320 if len(given.shape) == 4 else 16
        shape = [
            size if isinstance(size, int) and size >= 0 else open_size if axis else 1
            for axis, size in enumerate(given.shape)
        ]
        element = given.type.removeprefix("tensor(").removesuffix(")")
        dtype = np.dtype(TYPES.get(element, element))
        data = seeded.random(shape) if dtype.kind == "f" else np.ones(shape)
        arrays[given.name] = np.asarray(data, dtype)
    return arrays


def in_turns(jobs: dict[int, Callable[[], object]], seconds: float) -> dict[int, list[float]]:
    times: dict[int, list[float]] = {index: [] for index in jobs}
    order, shuffler = list(jobs), random.Random(0)
    end = time.perf_counter() + seconds
    while order and (len(times[order[0]]) < LEAST_ROUNDS or time.perf_counter() < end):
        shuffler.shuffle(order)
        for index in order:
            began = time.perf_counter()
            result = jobs[index]()
            times[index].append(time.perf_counter() - began)
            del result  # Freeing a session is no part of loading it.
    return times


def main(name: str, seconds: str, *paths: str) -> None:
    runs: dict[int, Callable[[], object]] = {}
    inputs: dict[str, np.ndarray] = {}
    for index, path in enumerate(paths):
        try:
            session = load(path)
            inputs = inputs or inputs_for(name, session)
            taken = {given.name: inputs[given.name] for given in session.get_inputs()}
            session.run(None, taken)
            runs[index] = partial(session.run, None, taken)
        except Exception as error:  # noqa: BLE001  ONNX Runtime's errors share no other base.
            print(f"{path} does not run: {error}", file=sys.stderr)
    run_times = in_turns(runs, float(seconds) / 2)
    runs.clear()
    load_times = in_turns({i: partial(load, paths[i]) for i in run_times}, float(seconds) / 2)
    results = [
        {"Run": run_times[index], "Load": load_times[index]} if index in run_times else None
        for index in range(len(paths))
    ]
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
