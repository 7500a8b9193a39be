"""Compares `add-nms` and `lower` with the detections that each framework itself gave.

usage: compare.py FOLDER      (the program is $ONNX_SURGEON, or build/bin/onnx-surgeon)
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from cases import CONF, IOU, TOPK

PROGRAM = os.environ.get("ONNX_SURGEON", "build/bin/onnx-surgeon")


def detections(model: Path, feeds: dict[str, np.ndarray]) -> np.ndarray:
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    count, boxes, scores, classes = session.run(
        None, {value.name: feeds[value.name] for value in session.get_inputs()}
    )
    return np.column_stack([boxes[0], scores[0], classes[0]])[: count[0, 0]]


def compare(record: Path, edited: Path) -> str:
    case = json.loads(record.read_text())
    options = ["--topk", TOPK, "--iou-thres", IOU, "--conf-thres", CONF, *case["options"]]
    command = [PROGRAM, "--pass", "add-nms", *options, "--pass", "lower"]
    command += [record.with_suffix(".onnx"), edited]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if "refusal" in case:
        cause = done.stderr.replace(str(record.with_suffix(".onnx")), "")
        assert done.returncode == 1 and case["refusal"] in cause, done.stderr
        return "refused"
    assert done.returncode == 0, done.stderr

    arrays = dict(np.load(record.with_suffix(".npz")))
    want = arrays.pop("expected")
    got = detections(edited, arrays)
    assert len(got) == len(want) > 0, f"{len(got)} detections, not {len(want)}"
    # Rounding can swap rows whose scores nearly tie, so each row is paired with its nearest.
    nearest = np.abs(want[:, None] - got[None]).sum(axis=2).argmin(axis=1)
    assert len(set(nearest)) == len(want), "other boxes were found"
    got = got[nearest]
    assert np.array_equal(got[:, 5], want[:, 5]), "other classes were found"
    np.testing.assert_allclose(got[:, 4], want[:, 4], atol=1e-3, err_msg="scores")
    np.testing.assert_allclose(got[:, :4], want[:, :4], atol=0.1, rtol=1e-3, err_msg="boxes")
    return f"{len(got)} detections agree, within {np.abs(got - want)[:, :4].max():.2g} pixels"


def main(folder: Path) -> int:
    records = sorted(folder.glob("*.json"))
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for record in records:
            try:
                print(f"{record.stem}: {compare(record, Path(scratch) / 'edited.onnx')}")
            except (AssertionError, onnx.checker.ValidationError) as error:
                failures += 1
                print(f"{record.stem}: FAILED: {error}")
    return 1 if failures or not records else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
