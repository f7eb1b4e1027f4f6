"""k-means clustering as plain broadcasting code: the twin of kmeans.cpp.

Strida fuses it, so the points x centres x features array of differences that it spells out is never stored.
"""

import argparse
import math
import re
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from command_line import add_device_option, chosen_device

import strida
from strida import Array

DIGITS = Path(__file__).parent / "data" / "digits.npy"


def squared_distances(points: Array, centres: Array) -> Array:
    return strida.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2)


def membership(distances: Array) -> Array:
    """Entry (i, j) is true if point j is nearest to centre i."""
    clusters = strida.arange(distances.shape[1], device=distances.device)
    return strida.argmin(distances, axis=1) == clusters[:, None]


class Clustering(NamedTuple):
    centres: Array
    sizes: list[int]
    inertia: float
    """The sum of the squared distances from each point to its centre."""


def kmeans(points: Array, count: int, rounds: int) -> Clustering:
    """Lloyd's algorithm, started from the first `count` points."""
    centres = points[:count]
    for _ in range(rounds):
        members = membership(squared_distances(points, centres)).astype(points.dtype)
        sizes = members.sum(axis=1, keepdims=True)
        centres = strida.where(sizes > 0, members @ points / sizes, centres)  # an empty cluster keeps its centre
    distances = squared_distances(points, centres)
    sizes = membership(distances).sum(axis=1)
    inertia = distances.min(axis=1).sum(dtype=strida.float64)
    return Clustering(centres, sizes.tolist(), float(inertia))


def columns(text: str) -> list[int]:
    """From 0,2,5, or as messages spell them, (0, 2, 5) and range(1, 9)."""
    numbers = [int(word) for word in re.findall(r"[^(), ]+", text.removeprefix("range"))]
    return list(range(*numbers)) if text.startswith("range") else numbers


def character(text: str) -> str:
    return text.replace(r"\t", "\t")


# The arguments of `loadtxt` that have a flag, and what reads each flag's value.
TEXT_OPTIONS: dict[str, Callable[[str], Any]] = {
    "delimiter": character,
    "decimal": character,
    "thousands": character,
    "quotechar": character,
    "encoding": str,
    "skiprows": int,
    "max_rows": int,
    "usecols": columns,
    "filling_values": float,
    "comments": str,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Clusters the rows of FILE, a .npy file or a table as text, or else 1,797 handwritten digits."
    )
    parser.add_argument("path", nargs="?", default=DIGITS, metavar="FILE")
    add_device_option(parser)
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float64", help="(default: float64)")
    parser.add_argument("--centres", type=int, default=10, help="the number of clusters (default: 10)")
    parser.add_argument("--rounds", type=int, default=20, help="the number of updates (default: 20)")
    parser.add_argument("--scale", type=float, default=1, help="divide the data by this first (default: 1)")
    text = parser.add_argument_group(
        "text",
        "Needed only if a message asks for one: skiprows=2 is --skiprows 2. "
        r"USECOLS is like 0,2,5 or 'range(1, 9)', and a tab is '\t'.",
    )
    for name, parse in TEXT_OPTIONS.items():
        flags = sorted({f"--{name.replace('_', '-')}", f"--{name}"})
        text.add_argument(*flags, type=parse, default=argparse.SUPPRESS)
    options = parser.parse_args()
    if not math.isfinite(vars(options).get("filling_values", 0)):
        parser.error("--filling-values takes a finite number, such as 0, since k-means needs one")
    if options.centres < 1:
        parser.error(f"--centres takes a whole number from 1 up, not {options.centres}")
    if options.rounds < 0:
        parser.error(f"--rounds takes a whole number from 0 up, not {options.rounds}")
    if not 0 < options.scale < math.inf:
        parser.error(f"--scale takes a positive number, not {options.scale}")
    return options


def load_points(options: argparse.Namespace) -> Array:
    """One row for each entry along the file's first axis."""
    device = chosen_device(options)
    if Path(options.path).suffix.lower() == ".npy":
        data = strida.load(options.path, device=device)
    else:
        arguments = {name: value for name, value in vars(options).items() if name in TEXT_OPTIONS}
        with warnings.catch_warnings(action="error", category=UserWarning):  # a doubtful reading is not clustered
            data = strida.loadtxt(options.path, ndmin=2, device=device, **arguments)
    if data.ndim < 2 or data.size == 0:
        raise ValueError(f"'{options.path}' has shape {data.shape}, not rows of features")
    if data.dtype.kind == "c":
        raise ValueError(f"'{options.path}' holds complex numbers")
    if len(data) < options.centres:
        raise ValueError(f"'{options.path}' has {len(data)} rows, too few for {options.centres} centres")
    points: Array = data.reshape(len(data), -1).astype(options.dtype) / options.scale
    if not strida.isfinite(points).all():
        raise ValueError(f"'{options.path}' holds values that are NaN or infinite")
    return points


def draw(centres: Array) -> None:
    """Draws the centres side by side, if their length is a square and they fit a terminal."""
    shades, line_width = " .:-=+*#%@", 120
    side = math.isqrt(centres.shape[1])
    if side * side != centres.shape[1] or not 4 <= side < line_width:
        return

    # Characters are twice as tall as they are wide, so a large image loses every other row and a small one is widened.
    repeats = 2 if side <= 16 else 1
    spread = centres.max() - centres.min()
    brightness = (centres - centres.min()) / strida.where(spread > 0, spread, 1)
    images = strida.round(brightness * (len(shades) - 1)).astype(int).reshape(-1, side, side).tolist()
    per_line = line_width // (side * repeats + 1)
    for first in range(0, len(images), per_line):
        print()
        for row in range(0, side, 2 // repeats):
            strips = (image[row] for image in images[first : first + per_line])
            print("".join("".join(shades[level] * repeats for level in strip) + " " for strip in strips))


def run(options: argparse.Namespace) -> None:
    points = load_points(options)
    strida.synchronize()  # so that loading is not timed
    kernels_before = strida.stats()["kernels_launched"]
    start = time.perf_counter()
    result = kmeans(points, options.centres, options.rounds)
    elapsed = time.perf_counter() - start
    stats = strida.stats()

    name = "" if points.device == "cpu" else f" ({strida.cuda.device_name(points.device)})"
    print(f"device: {points.device}{name}")
    print(f"points: {points.shape[0]} x {points.shape[1]} {points.dtype}")
    print(f"inertia: {result.inertia:.3f}")
    print("sizes:", *result.sizes)
    print(f"time: {elapsed * 1000:.1f} ms")
    print(f"kernels launched: {stats['kernels_launched'] - kernels_before}")
    if stats["kernels_compiled"] > 0:
        print(f"kernels compiled: {stats['kernels_compiled']} (cached for the next run)")
    print(f"peak memory: {stats['peak_bytes'] / 1e6:.1f} MB")
    draw(result.centres)


if __name__ == "__main__":
    try:
        run(parse_options())
    except (strida.Error, ValueError, LookupError, OSError, UserWarning) as error:
        sys.exit(f"kmeans: {error}")
