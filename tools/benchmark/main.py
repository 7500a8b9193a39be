"""Times onnx-surgeon, cp and the other tools side by side, and prints tables in Markdown."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import node_counts
import precision
import simplified
import speed
from bench import HERE, Bench


def run_apart(script: str, bench: Bench, *files: Path) -> speed.Ratios:
    """Its libraries would count in the peak memory of every process started from here."""
    subprocess.run([sys.executable, HERE / script, bench.program, bench.folder, *files], check=True)
    return {}


def frames(bench: Bench) -> speed.Ratios:
    return run_apart("frames.py", bench)


def pixels(bench: Bench) -> speed.Ratios:
    if not bench.photos:
        print("The part pixels is left out: it needs --photos")
        return {}
    return run_apart("pixels.py", bench, *bench.photos)


PARTS = {
    part.__name__: part
    for part in (
        speed.weights,
        speed.graphs,
        speed.growth,
        frames,
        pixels,
        node_counts.nodes,
        simplified.runs,
        precision.precision,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"of {', '.join(PARTS)}")
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/bin/onnx-surgeon")
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path(tempfile.gettempdir()) / "onnx-surgeon-benchmark",
        help="where the models are kept; it needs 10 GB",
    )
    parser.add_argument("--limit", type=float, default=180, help="seconds for one process")
    parser.add_argument("--chart", type=Path, help="write the graphs part as an SVG")
    parser.add_argument("--count", type=Path, nargs="+", help="only count nodes, in these models")
    parser.add_argument("--runs", type=Path, nargs="+", help="only time these models' results")
    parser.add_argument("--detector", type=Path, help="a float32 YOLO, for the precision part")
    parser.add_argument("--photos", type=Path, nargs="+", default=[], help="for it, and for pixels")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {', '.join(unknown)}")
    if options.detector and not options.photos:
        parser.error("--detector needs --photos")

    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.program, options.folder, options.limit, options.detector, options.photos)
    if options.count:
        node_counts.compare(bench, {path.stem: path for path in options.count})
        return
    if options.runs:
        simplified.compare(bench, {path.stem: path for path in options.runs})
        return
    ratios: speed.Ratios = {}
    for part in options.parts:
        ratios |= PARTS[part](bench)
    if options.chart:
        options.chart.write_text(speed.chart(ratios))


if __name__ == "__main__":
    main()
