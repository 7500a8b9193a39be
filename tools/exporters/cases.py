"""What the export scripts leave for compare.py: NAME.onnx, NAME.json and NAME.npz."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

TOPK, IOU, CONF = 20, 0.5, 0.05


def write_detections(
    model: Path, feeds: dict[str, np.ndarray], rows: np.ndarray, options: Sequence[str] = ()
) -> None:
    """Records the framework's own detections: rows of x1, y1, x2, y2, score, class."""
    arrays = {"expected": rows, **feeds}
    np.savez(model.with_suffix(".npz"), **arrays)  # type: ignore[arg-type]
    model.with_suffix(".json").write_text(json.dumps({"options": list(options)}))


def write_refusal(model: Path, cause: str) -> None:
    """Records that add-nms must refuse this model, with a message that holds `cause`."""
    model.with_suffix(".json").write_text(json.dumps({"options": [], "refusal": cause}))
