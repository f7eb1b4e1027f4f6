"""Classifies Fashion-MNIST's 10,000 test images, each by the nearest of the 60,000 training images."""

import argparse
import sys
import time
from pathlib import Path

import fashion_mnist
from command_line import add_device_option, chosen_device

import strida
from strida import Array

# Test images at a time. Their distances take 240 MB.
BATCH = 1000


def classify(images: Array, known_images: Array, known_labels: Array, metric: str) -> Array:
    nearest = [
        strida.argmin(strida.distance.cdist(images[first : first + BATCH], known_images, metric), axis=1)
        for first in range(0, len(images), BATCH)
    ]
    labels: Array = known_labels[strida.concat(nearest)]
    return labels


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=fashion_mnist.FOLDER, help="(default: %(default)s)")
    add_device_option(parser)
    parser.add_argument("--metrics", nargs="+", default=["euclidean", "cityblock"], help="(default: %(default)s)")
    return parser.parse_args()


def run(options: argparse.Namespace) -> None:
    device = chosen_device(options)
    known_images, known_labels = fashion_mnist.load(options.folder, "train", device)
    images, labels = fashion_mnist.load(options.folder, "t10k", device)
    known_images, images = (x.reshape(len(x), -1).astype(strida.float32) for x in (known_images, images))
    strida.synchronize(device)  # so that loading is not timed
    for metric in options.metrics:
        start = time.perf_counter()
        right = int(strida.sum(classify(images, known_images, known_labels, metric) == labels))
        print(f"{metric}: {right} of {len(labels)} right, in {time.perf_counter() - start:.2f} s on {device}")


if __name__ == "__main__":
    try:
        run(parse_options())
    except (strida.Error, OSError, ValueError) as error:
        sys.exit(f"nearest_image: {error}")
