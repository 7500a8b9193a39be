"""Exports Ultralytics' models with random weights.

usage: export_ultralytics.py FOLDER [NAME...]
"""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cases import CONF, IOU, TOPK, write_detections, write_refusal

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")  # read on import
from ultralytics import YOLO
from ultralytics.utils.nms import non_max_suppression

SIZE = [192, 256]
IMAGE = np.random.default_rng(0).random((1, 3, *SIZE), np.float32)

# The architecture, its export arguments, and a word of the refusal if it must be refused.
VARIANTS: dict[str, tuple[str, dict[str, Any], str]] = {
    "yolov8": ("yolov8n", {}, ""),
    "yolo11": ("yolo11n", {"opset": 12}, ""),
    "yolo11_dynamic": ("yolo11n", {"dynamic": True}, ""),
    "yolo11_with_nms": ("yolo11n", {"nms": True}, "NMS"),
    "yolo11_segment": ("yolo11n-seg", {}, "segment"),
    "yolo11_pose": ("yolo11n-pose", {}, "pose"),
    "yolo11_obb": ("yolo11n-obb", {}, "oriented"),
    "yolov10": ("yolov10n", {"nms": False}, "NMS-free"),
}


def randomise(model: Any) -> None:
    """Activations fade with depth in a fresh network, so every score would tie."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
        elif isinstance(layer, torch.nn.Conv2d) and layer.bias is not None:
            torch.nn.init.normal_(layer.weight, std=layer.weight[0].numel() ** -0.5)
            torch.nn.init.constant_(layer.bias, -2.0)
    model.train()(torch.from_numpy(IMAGE))
    model.eval()


def main(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names or VARIANTS:
        architecture, arguments, refusal = VARIANTS[name]
        torch.manual_seed(0)
        yolo = YOLO(f"{architecture}.yaml")
        with torch.no_grad():
            randomise(yolo.model)
            head = yolo.model(torch.from_numpy(IMAGE))
        path = folder / f"{name}.onnx"
        with contextlib.chdir(folder):
            Path(yolo.export(format="onnx", imgsz=SIZE, simplify=False, **arguments)).rename(path)
        if refusal:
            write_refusal(path, refusal)
        else:
            [rows] = non_max_suppression(head, CONF, IOU, max_det=TOPK)
            write_detections(path, {"images": IMAGE}, rows.numpy(), ["--best-class-only"])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
