"""Times the network of examples/train.py, and large convolutions, beside eager PyTorch with TF32 off.

The exit status is 1 if the two libraries' convolutions disagree.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import strida
from bench.libraries import LOADERS, Library, restart_with_fair_malloc
from bench.results import Results, Row, describe_hardware
from bench.targets import standings
from bench.timing import time_calls

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import fashion_mnist
import train

# An epoch on the GPU. The CPU takes a minute over that, so it is timed on fewer batches.
IMAGES = {"cuda": 60_000, "cpu": 30 * train.BATCH}
EPOCHS = 4
# Batch, channels in and out, side of the image, side of the window, stride.
CONVOLUTIONS = {
    "3x3": (64, 128, 128, 56, 3, 1),
    "1x1": (64, 256, 512, 28, 1, 1),
    "5x5": (32, 64, 96, 64, 5, 1),
    "3x3_stride_2": (64, 128, 256, 56, 3, 2),
    "7x7_stride_2": (64, 3, 64, 224, 7, 2),
}
TOLERANCES = {"float16": 2e-3, "float32": 1e-4}


def strida_epoch(images: strida.Array, labels: strida.Array) -> Callable[[], None]:
    rng = strida.random.default_rng(0)
    network = train.Network(rng)

    def epoch() -> None:
        for _ in network.epoch(images, labels, rng):
            pass
        strida.synchronize()

    return epoch


def torch_epoch(images: Any, labels: Any) -> Callable[[], None]:
    nn = torch.nn
    blocks = [
        layer
        for inputs, outputs in ((1, 32), (32, 64))
        for layer in (
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.MaxPool2d(2),
        )
    ]
    model = nn.Sequential(*blocks, nn.Flatten(), nn.Linear(64 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, 10))
    optimiser = torch.optim.Adam(model.to(images.device).parameters(), train.LEARNING_RATE)

    def epoch() -> None:
        for batch in torch.randperm(len(images), device=images.device).split(train.BATCH):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(images[batch, None].float() / 255), labels[batch])
            loss.backward()
            optimiser.step()
        loss.item()

    return epoch


def time_epochs(epoch: Callable[[], None]) -> float:
    """The median after the first, which compiles kernels and chooses algorithms."""
    seconds = []
    for _ in range(EPOCHS):
        start = time.perf_counter()
        epoch()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def measure_training(device: str, folder: Path) -> Row:
    """Times are for one step."""
    images, labels = (x[: IMAGES[device]].copy() for x in fashion_mnist.load(folder, "train", device))
    steps, row = -(-len(images) // train.BATCH), Row("network")
    epoch = strida_epoch(images, labels)
    row.steady["strida"] = time_epochs(epoch) / steps
    strida.reset_stats()
    epoch()
    row.kernels, row.peak_bytes = round(strida.stats()["kernels_launched"] / steps), strida.stats()["peak_bytes"]
    time.sleep(0.2)  # for Strida's threads to stop spinning
    epoch = torch_epoch(torch.from_dlpack(images).clone(), torch.from_dlpack(labels).long())
    row.steady["torch"] = time_epochs(epoch) / steps
    if device == "cuda":
        row.peer_peak_bytes = torch.cuda.max_memory_allocated()
    return row


def measure_convolutions(libraries: dict[str, Library], name: str, dtype: str) -> dict[str, Row]:
    batch, inputs, outputs, side, window, stride = CONVOLUTIONS[name]
    rng, out_side = np.random.default_rng(0), side // stride
    steps: dict[str, Any] = {"stride": stride, "padding": window // 2}
    shapes = (batch, inputs, side, side), (outputs, inputs, window, window), (batch, outputs, out_side, out_side)
    data = [(rng.random(shape, np.float32) - 0.5).astype(dtype) for shape in shapes]
    ours, theirs = strida.nn, torch.nn
    passes: dict[str, dict[str, Callable[..., Any]]] = {
        "conv": {
            "strida": lambda x, w, _: ours.conv(x, w, **steps),
            "torch": lambda x, w, _: theirs.functional.conv2d(x, w, **steps),
        },
        "conv_transpose": {
            "strida": lambda _, w, g: ours.conv_transpose(g, w, output_padding=stride - 1, **steps),
            "torch": lambda _, w, g: theirs.functional.conv_transpose2d(g, w, output_padding=stride - 1, **steps),
        },
        "conv_grad_w": {
            "strida": lambda x, w, g: ours.conv_grad_w(x, g, w.shape, **steps),
            "torch": lambda x, w, g: theirs.grad.conv2d_weight(x, w.shape, g, **steps),
        },
    }
    arrays = {owner: [library.put(array) for array in data] for owner, library in libraries.items()}
    rows = {}
    for kind, functions in passes.items():
        row, results = Row("network"), []
        for owner, library in libraries.items():

            def call(owner: str = owner, function: Callable[..., Any] = functions[owner]) -> Any:
                result = function(*arrays[owner])
                libraries[owner].start(result)
                return result

            row.steady[owner] = time_calls(library, call, compiles=True)[1]
            results.append(torch.from_dlpack(call()).double())
        error = float((results[0] - results[1]).norm() / results[1].norm())
        if not error < TOLERANCES[dtype]:
            row.mismatch = f"differs from PyTorch's by {error:.2g} of its norm"
        rows[f"{kind}_{name}_{dtype}"] = row
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.network", description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--data", type=Path, default=fashion_mnist.FOLDER, help="(default: %(default)s)")
    parser.add_argument("--results", type=Path, help="a JSON file for the figures")
    options = parser.parse_args()
    if options.device == "cpu":
        restart_with_fair_malloc()
    torch.backends.cudnn.allow_tf32 = False
    strida.set_default_device(options.device)
    libraries = {name: LOADERS[name](options.device) for name in ("strida", "torch")}
    results = Results(options.device, [f"python -m bench.network {options.device}"], describe_hardware(options.device))
    results.versions = {name: library.version for name, library in libraries.items()}
    results.rows["train_step"] = measure_training(options.device, options.data)
    if options.device == "cuda":
        for name in CONVOLUTIONS:
            for dtype in TOLERANCES:
                results.rows |= measure_convolutions(libraries, name, dtype)
    if options.results:
        results.save(options.results)
    for name, row in results.rows.items():
        print(
            f"{name:30}",
            *(f"{owner} {1e6 * seconds:9.1f} us" for owner, seconds in row.steady.items()),
            row.mismatch or "",
        )
    for standing in standings(results):
        print("{:72} {:>8}  {:14} {}".format(*standing.cells()))
    sys.exit(any(row.mismatch for row in results.rows.values()))


if __name__ == "__main__":
    main()
