"""Draws testdata/scene.png, the picture in which testdata/detector.onnxtxt finds five shapes."""

from pathlib import Path

from PIL import Image, ImageDraw

WIDTH, HEIGHT, OVERSAMPLING = 576, 384, 4
PAPER, RED, GREEN, BLUE = (238, 236, 230), (220, 60, 50), (50, 170, 80), (50, 100, 220)
DISCS = [(RED, (39, 51, 183, 195)), (BLUE, (423, 45, 531, 153)), (GREEN, (93, 249, 189, 345))]
RECTANGLES = [(GREEN, (243, 63, 363, 159)), (RED, (351, 225, 519, 333))]


def main() -> None:
    scene = Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING), PAPER)
    draw = ImageDraw.Draw(scene)
    for colour, box in DISCS:
        draw.ellipse([side * OVERSAMPLING for side in box], fill=colour)
    for colour, box in RECTANGLES:
        draw.rounded_rectangle([side * OVERSAMPLING for side in box], 10 * OVERSAMPLING, colour)
    target = Path(__file__).resolve().parents[2] / "testdata/scene.png"
    scene.reduce(OVERSAMPLING).save(target, optimize=True)


if __name__ == "__main__":
    main()
