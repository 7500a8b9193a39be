"""The time of what `preproc` and `add-nms` add to a model, in ONNX Runtime on one thread.

Usage: frames.py PROGRAM FOLDER
"""

import ctypes
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime as ort
from speed import row, table

SIDE, CLASSES, STRIDES = 640, 80, (8, 16, 32)
ANCHORS = sum((SIDE // stride) ** 2 for stride in STRIDES)
TOPK, IOU, CONF = 100, 0.45, 0.25
OPENCV = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
Work = Callable[[], list[np.ndarray]]

NO_NETWORK = f"""
    g (float[1,3,{SIDE},{SIDE}] x) => (float[1,3,{SIDE},{SIDE}] y) {{ y = Identity(x) }}"""

# As YOLOv8 ends: a column for each anchor, with centre, size and class scores.
HEAD = f"""
    g (float[1,{4 + CLASSES},{ANCHORS}] x) => (float[1,4,{ANCHORS}] b, float[1,{CLASSES},{ANCHORS}] s)
      <int64[2] parts = {{4, {CLASSES}}}> {{ b, s = Split<axis = 1>(x, parts) }}"""

# What one writes by hand: each box under its best class, and each class moved to its own place.
PLAIN_NMS = f"""
    g (float[1,{4 + CLASSES},{ANCHORS}] x) => (float[?,6] found)
      <int64[2] parts = {{4, {CLASSES}}}, float[4] spacing = {{{4 * SIDE}, 0, 0, 0}},
       int64[3] flat = {{1, 1, -1}}, int64[2] table = {{-1, 6}}, int64 last = {{2}},
       int64[1] topk = {{{TOPK}}}, float[1] iou = {{{IOU}}}, float[1] conf = {{{CONF}}}> {{
      rows = Transpose<perm = [0, 2, 1]>(x)
      boxes, scores = Split<axis = 2>(rows, parts)
      score = ReduceMax<axes = [2]>(scores)
      winner = ArgMax<axis = 2>(scores)
      label = Cast<to = 1>(winner)
      offsets = Mul(label, spacing)
      spaced = Add(boxes, offsets)
      one_class = Reshape(score, flat)
      picks = NonMaxSuppression<center_point_box = 1>(spaced, one_class, topk, iou, conf)
      anchors = Gather<axis = 1>(picks, last)
      columns = Concat<axis = 2>(boxes, score, label)
      chosen = Gather<axis = 1>(columns, anchors)
      found = Reshape(chosen, table)
    }}"""


def prepare(program: Path, folder: Path, graph: str, feed: np.ndarray, *arguments: object) -> Work:
    """A run of the graph after the program has edited it."""
    source, edited = folder / "source.onnx", folder / "edited.onnx"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]>{graph}'), source)
    subprocess.run([program, "--quiet", *map(str, arguments), source, edited], check=True)
    settings = ort.SessionOptions()
    settings.intra_op_num_threads = 1
    return partial(ort.InferenceSession(edited, settings).run, None, {"x": feed})


def race(ours: Work, theirs: Work) -> tuple[str, str, str]:
    """The least processor time of each, in turns so that a slow spell hits both, and the ratio."""
    best = [np.inf, np.inf]
    for _ in range(50):
        for index, work in enumerate((ours, theirs)):
            began = time.process_time()
            work()
            best[index] = min(best[index], time.process_time() - began)
    return f"{best[0] * 1000:.2f} ms", f"{best[1] * 1000:.2f} ms", f"{best[0] / best[1]:.2f}"


def opencv_letterbox(frame: np.ndarray, filter_name: str) -> list[np.ndarray]:
    bgr = frame if frame.ndim == 3 else cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_NV12)
    height = SIDE * bgr.shape[0] // bgr.shape[1]
    small = cv2.resize(bgr, (SIDE, height), interpolation=OPENCV[filter_name])
    margin = (SIDE - height) // 2
    padded = cv2.copyMakeBorder(small, margin, margin, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return [cv2.dnn.blobFromImage(padded, 1 / 255, swapRB=True)]


def letterboxes(program: Path, folder: Path) -> None:
    config = folder / "letterbox.yaml"
    table("Frame", "Filter", "Its size is", "onnx-surgeon", "OpenCV", "Ratio")
    # 1080p shrinks by exactly 3, which needs no interpolation; 900p does not.
    for layout, height, width, filter_name in (
        ("bgr", 1080, 1920, "linear"),
        ("bgr", 900, 1600, "linear"),
        ("bgr", 900, 1600, "cubic"),
        ("nv12", 1080, 1920, "linear"),
    ):
        config.write_text(
            "norm: {mean: 0, std: 255}\n"
            f"preproc: {{fit: letterbox, channels: rgb, filter: {filter_name}}}\n"
        )
        shape = (height, width, 3) if layout == "bgr" else (height * 3 // 2, width)
        frame = np.random.default_rng(0).integers(100, 156, shape, np.uint8)
        theirs = partial(opencv_letterbox, frame, filter_name)
        for kind, size in ("fixed", ["--frame-size", f"{height}x{width}"]), ("open", []):
            options = ["--pass", f"preproc={config}", "--frame", layout, *size]
            ours = prepare(program, folder, NO_NETWORK, frame[None], *options)
            error = 255 * np.abs(ours()[0] - theirs()[0]).mean()
            assert error < 1, f"{layout} is {error:.1f} grey levels from OpenCV's result"
            row(f"{width}x{height} {layout.upper()}", f"`{filter_name}`", kind, *race(ours, theirs))


def scene(objects: int) -> np.ndarray:
    """A head's result in which ten anchors see each object, as a trained detector's do."""
    rng = np.random.default_rng(objects)
    head = rng.random((4 + CLASSES, ANCHORS)) * 1e-3
    head[:4] = rng.uniform(20, SIDE / 2, (4, ANCHORS))
    for anchors in rng.permutation(ANCHORS)[: 10 * objects].reshape(objects, 10):
        box = np.concatenate([rng.uniform(0, SIDE, 2), rng.uniform(30, 200, 2)])
        head[:4, anchors] = box[:, None] + rng.normal(0, 1.5, (4, 10))
        head[4 + rng.integers(CLASSES), anchors] = rng.uniform(0.3, 0.95, 10)
    return head[None].astype(np.float32)


def suppressions(program: Path, folder: Path) -> None:
    head = ["--boxes", "b", "--scores", "s", "--box-coding", "centre", "--score-activation", "none"]
    limits = ["--topk", TOPK, "--iou-thres", IOU, "--conf-thres", CONF]
    table("Form", "A box competes under", "Objects", "onnx-surgeon", "Plain NMS", "Ratio")
    for form in "trt-plugin", "onnx", "static":
        for classes, flags in ("its best class", ["--best-class-only"]), ("every class", []):
            options = ["--pass", "add-nms", *head, *limits, "--form", form, *flags]
            for objects in 5, 50:
                feed = scene(objects)
                ours = prepare(program, folder, HEAD, feed, *options, "--pass", "lower")
                theirs = prepare(program, folder, PLAIN_NMS, feed)
                count, _, scores, _ = ours()
                np.testing.assert_allclose(scores[0, : count[0, 0]], theirs()[0][:, 4])
                row(f"`{form}`", classes, objects, *race(ours, theirs))


def keep_freed_memory() -> None:
    """OpenCV allocates each result anew, and takes thrice as long whenever glibc has given the
    pages back. ONNX Runtime has an arena, so this puts the two on equal terms."""
    trim_threshold, mmap_threshold = -1, -3
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(mmap_threshold, 1 << 25)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    keep_freed_memory()
    for part in letterboxes, suppressions:
        part(Path(sys.argv[1]), Path(sys.argv[2]))
