"""Trains a small convolutional network on Fashion-MNIST: the twin of train.cpp.

The optimiser is plain array code, which Strida fuses into one kernel for each parameter.
"""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import fashion_mnist
from command_line import add_device_option, chosen_device

import strida
from strida import Array, nn

BATCH = 128
LEARNING_RATE = 1e-3
Arrays = dict[str, Array]


def initial_parameters(rng: strida.random.Generator) -> Arrays:
    shapes = {"conv1": (32, 1, 3, 3), "conv2": (64, 32, 3, 3), "hidden": (128, 64 * 7 * 7), "output": (10, 128)}
    parameters = {}
    for name, shape in shapes.items():
        bound = 1 / math.sqrt(math.prod(shape[1:]))
        parameters[name] = rng.uniform(-bound, bound, shape, dtype=strida.float32)
        parameters[f"{name}.shift"] = strida.zeros(shape[0], strida.float32)
        # Batch normalisation takes the mean away, so a convolution before it needs no bias of its own.
        if name.startswith("conv"):
            parameters[f"{name}.scale"] = strida.ones(shape[0], strida.float32)
    return parameters


class Network:
    def __init__(self, rng: strida.random.Generator) -> None:
        self.parameters = initial_parameters(rng)
        self.means = {name: strida.zeros_like(self.parameters[f"{name}.scale"]) for name in ("conv1", "conv2")}
        self.variances = {name: strida.ones_like(mean) for name, mean in self.means.items()}
        self.first_moments = {name: strida.zeros_like(values) for name, values in self.parameters.items()}
        self.second_moments = {name: strida.zeros_like(values) for name, values in self.parameters.items()}
        self.steps = 0

    def logits(self, parameters: Arrays, images: Array, training: bool) -> Array:
        x = images[:, None].astype(strida.float32) / 255
        normalise = nn.batch_norm if training else nn.fixed_batch_norm
        for name in self.means:
            x = nn.conv(x, parameters[name], padding=1)
            x = normalise(
                x, parameters[f"{name}.scale"], parameters[f"{name}.shift"], self.means[name], self.variances[name]
            )
            x = nn.max_pool(nn.relu(x), 2)
        x = nn.relu(x.reshape(len(x), -1) @ parameters["hidden"].T + parameters["hidden.shift"])
        return x @ parameters["output"].T + parameters["output.shift"]

    def loss(self, parameters: Arrays, images: Array, labels: Array) -> Array:
        return nn.cross_entropy(self.logits(parameters, images, training=True), labels)

    def step(self, images: Array, labels: Array) -> Array:
        """One step of Adam. Gives the loss before it."""
        loss, gradients = strida.value_and_grad(self.loss)(self.parameters, images, labels)
        self.steps += 1
        for name, gradient in gradients.items():
            first = self.first_moments[name] = 0.9 * self.first_moments[name] + 0.1 * gradient
            second = self.second_moments[name] = 0.999 * self.second_moments[name] + 0.001 * gradient * gradient
            deviation = strida.sqrt(second / (1 - 0.999**self.steps)) + 1e-8
            self.parameters[name] = self.parameters[name] - LEARNING_RATE / (1 - 0.9**self.steps) * first / deviation
        return cast("Array", loss)

    def epoch(self, images: Array, labels: Array, rng: strida.random.Generator) -> Iterator[Array]:
        """Gives the loss of each batch."""
        order = rng.permutation(len(images))
        images, labels = images[order], labels[order]
        for first in range(0, len(images), BATCH):
            yield self.step(images[first : first + BATCH], labels[first : first + BATCH])

    def accuracy(self, images: Array, labels: Array) -> float:
        right = 0
        for first in range(0, len(images), BATCH):
            logits = self.logits(self.parameters, images[first : first + BATCH], training=False)
            right += int(strida.sum(logits.argmax(axis=1) == labels[first : first + BATCH]))
        return right / len(images)


def show_progress(losses: Iterator[Array], total: int) -> None:
    """Draws a bar on a terminal. Reading a loss waits for the device, so that is done only a few times a second."""
    width, drawn_at = 40, 0.0
    for done, loss in enumerate(losses, start=1):
        if sys.stderr.isatty() and time.monotonic() - drawn_at > 0.1:
            drawn_at = time.monotonic()
            bar = ("#" * (width * done // total)).ljust(width, ".")
            print(f"\r[{bar}] {done}/{total}, loss {loss:.3f}", end="", file=sys.stderr, flush=True)
    if drawn_at:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Trains a small convolutional network on Fashion-MNIST.")
    parser.add_argument("folder", nargs="?", type=Path, default=fashion_mnist.FOLDER, help="(default: %(default)s)")
    add_device_option(parser)
    parser.add_argument("--epochs", type=int, default=5, help="(default: 5)")
    parser.add_argument("--images", type=int, default=60_000, help="how many to train on (default: 60000)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    options = parser.parse_args()
    if min(options.epochs, options.images) < 1:
        parser.error("--epochs and --images take whole numbers from 1 up")
    return options


def run(options: argparse.Namespace) -> None:
    device = chosen_device(options)
    strida.set_default_device(device)
    images, labels = (x[: options.images] for x in fashion_mnist.load(options.folder, "train", device))
    test_images, test_labels = fashion_mnist.load(options.folder, "t10k", device)
    rng = strida.random.default_rng(options.seed)
    network = Network(rng)
    for epoch in range(1, options.epochs + 1):
        start = time.perf_counter()
        show_progress(network.epoch(images, labels, rng), math.ceil(len(images) / BATCH))
        strida.synchronize(device)
        seconds = time.perf_counter() - start
        accuracy = network.accuracy(test_images, test_labels)
        print(
            f"epoch {epoch}: test accuracy {accuracy:.2%}, {seconds:.2f} s on {device}",
            flush=True,
        )


if __name__ == "__main__":
    try:
        run(parse_options())
    except (strida.Error, OSError, ValueError) as error:
        sys.exit(f"train: {error}")
