"""How far what `preproc` feeds a network is from OpenCV's and Pillow's result, in levels of 255.

Usage: pixels.py PROGRAM FOLDER PHOTO...
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from frames import NO_NETWORK, OPENCV, SIDE, prepare
from PIL import Image
from speed import row, table

# One shrinks by a whole ratio, one by a fraction, and one grows.
SIZES = (1920, 1920), (720, 1280), (360, 480)
PILLOW = {"pillow-linear": Image.Resampling.BILINEAR, "pillow-cubic": Image.Resampling.BICUBIC}


def as_frame(rgb: np.ndarray, layout: str) -> tuple[np.ndarray, np.ndarray]:
    """The bytes that a camera gives, and the picture that OpenCV reads in them."""
    if layout == "bgr":
        return np.ascontiguousarray(rgb[..., ::-1]), rgb
    frame = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    picture = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_I420)
    chroma = frame[len(rgb) :]
    chroma[:] = chroma.reshape(2, -1).T.reshape(chroma.shape)
    return frame, picture


def stretched(rgb: np.ndarray, filter_name: str) -> np.ndarray:
    if filter_name in OPENCV:
        return np.asarray(cv2.resize(rgb, (SIDE, SIDE), interpolation=OPENCV[filter_name]))
    return np.asarray(Image.fromarray(rgb).resize((SIDE, SIDE), PILLOW[filter_name]))


def differences(
    program: Path, config: Path, layout: str, filter_name: str, photo: Image.Image
) -> Iterator[np.ndarray]:
    config.write_text(
        "norm: {mean: 0, std: 1}\n"
        f"preproc: {{fit: stretch, channels: rgb, filter: {filter_name}}}\n"
    )
    for height, width in SIZES:
        frame, picture = as_frame(np.asarray(photo.resize((width, height))), layout)
        for size in ["--frame-size", f"{height}x{width}"], []:
            options = ["--pass", f"preproc={config}", "--frame", layout, *size]
            (fed,) = prepare(program, config.parent, NO_NETWORK, frame[None], *options)()
            yield np.abs(fed[0].transpose(1, 2, 0) - stretched(picture, filter_name))


def main(program: Path, folder: Path, *paths: Path) -> None:
    photos = [Image.open(path).convert("RGB") for path in paths]
    table("Frame", "Filter", "Mean difference", "Largest")
    for layout in "bgr", "nv12":
        for filter_name in [*OPENCV, *PILLOW]:
            errors = [
                (error.mean(), error.max())
                for photo in photos
                for error in differences(program, folder / "p.yaml", layout, filter_name, photo)
            ]
            mean, largest = np.max(errors, axis=0)
            row(layout.upper(), f"`{filter_name}`", f"{mean:.2f}", f"{largest:.0f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
