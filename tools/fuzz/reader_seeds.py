"""First inputs for the readers of descriptions. readers.cpp says how each is laid out."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Bytes that pick the network and the frame.
CHOICES = (0, 1, 22, 27, 32, 40, 52)

PADDLE_DETECTION = """\
arch: YOLO
Preprocess:
- interp: 2
  keep_ratio: true
  target_size:
  - 224
  - 224
  type: Resize
- {type: NormalizeImage, is_scale: true, mean: [0.4, 0.5, 0.6], std: [0.2, 0.3, 0.4]}
- %s
- type: Permute
label_list:
- person
- "dog's toy"
"""
PADDLEX = """\
PreProcess:
  transform_ops:
  - DecodeImage: {img_mode: BGR, channel_first: false}
  - %s
  - NormalizeImage:
      scale: 1./255.
      mean: &id001 [0.485, 0.456, 0.406]
      std: *id001
      channel_num: 3
  - ToCHWImage: null
PostProcess:
  Topk: {topk: 5, label_list: [cat, 90]}
"""


def hugging_face(root: Path) -> Iterator[bytes]:
    source = (root / "passes/preproc/hugging_face.cpp").read_text()
    sizes: list[dict[str, Any]] = [
        {},
        {"size": {"height": 224, "width": 224}, "resample": 3, "rescale_factor": 0.004},
        {"size": {"shortest_edge": 32, "longest_edge": 48}, "do_pad": True, "pad_size": [64, 64]},
        {"size": 28, "keep_aspect_ratio": True, "ensure_multiple_of": 14, "crop_pct": 0.9},
        {"do_center_crop": True, "crop_size": 8, "image_mean": [0.1, 0.2, 0.3], "image_std": 0.5},
    ]
    choices = itertools.cycle(CHOICES)
    for name, model_type in re.findall(r'\{"(\w+)", " (\S+) ', source):
        for keys in sizes:
            config = {"image_processor_type": name + "ImageProcessor", **keys}
            yield bytes([next(choices)]) + json.dumps(config).encode()
        beside = {"model_type": model_type, "id2label": {"0": "cat", "1": 'a "caf\xe9"'}}
        files = (json.dumps({"image_processor": {"do_resize": True}}, indent=2), json.dumps(beside))
        yield b"\0" + "\0".join(files).encode()


def paddle() -> Iterator[bytes]:
    files = [
        PADDLE_DETECTION % "{type: Pad, size: [224, 224], fill_value: [114, 114, 114]}",
        PADDLE_DETECTION % "{type: PadStride, stride: 32}",
        PADDLE_DETECTION.replace("ratio: true", "ratio: false") % "{type: PadStride, stride: 32}",
        PADDLEX % "ResizeImage: {resize_short: 256}\n  - CropImage: {size: 224}",
        PADDLEX % "ResizeImage: {size: [16, 8], backend: pil, interpolation: bicubic}",
        PADDLEX % "DetResizeForTest: {image_shape: [32, 64]}",
    ]
    for choice, text in itertools.product(CHOICES, files):
        yield bytes([choice]) + text.encode()
    yield b"\0" + f"{files[0]}\0{files[0]}".encode()


def records() -> Iterator[bytes]:
    frames = {
        "planar": "1x3xHxW",
        "interleaved": "1x8x12x3",
        "packed": "1x1x8x36",
        "nv12": "1x12x12",
        "i420": "NxHxW",
    }
    fits: list[dict[str, Any]] = [
        {"resize": [4, 6], "mean": [1, 2, 3], "std": [58.4]},
        {"fit": "stretch", "resize": [4, 6], "crop": [1, 1, 6, 4], "filter": "cubic"},
        {"fit": "letterbox", "resize": [16, 16], "pad": [114], "margin_rounding": "nearest"},
        {"fit": "letterbox-corner", "short_side": 8, "long_side": 10, "multiple": 4},
        {"fit": "center-crop", "resize": [4, 4], "scaled_size": [6, 6], "network_channels": "bgr"},
        {"fit": "center-crop", "resize": [4, 4], "size_rounding": "down", "frame_size": [8, 12]},
    ]
    results = itertools.cycle(
        [
            ("1x2x4", {"units": "pixels", "divided_by": "scale_factor"}, "keypoints"),
            ("1x2x5", {"units": "pixels", "holds": "rotated"}, "soft-masks"),
            ("1x2x4", {"units": "fractions"}, "full-masks"),
            ("1x2x4", {"units": "frame"}, "soft-masks"),
            ("1x2x4", {"units": "pixels"}, "keypoints"),
        ]
    )

    def seed(image: str, *lines: str) -> bytes:
        shape, boxes, holds = next(results)
        return "\n".join(
            [
                *(image, shape, "1x2x3x3", *lines),
                "onnx_surgeon.boxes.v1:boxes=" + json.dumps(boxes),
                "onnx_surgeon.boxes.v1:extra=" + json.dumps({"units": "pixels", "holds": holds}),
                "names={0: 'cat', 1: \"dog's toy\"}",
            ]
        ).encode()

    for (layout, image), fit in itertools.product(frames.items(), fits):
        record = {"layout": layout, "channels": "rgb", **fit}
        yield seed(image, "onnx_surgeon.image.v1:image=" + json.dumps(record))
    for task in ("detect", "segment", "pose", "obb", "classify"):
        yield seed("1x3xHxW", "stride=32", f"task={task}", "imgsz=[32, 64]")
