"""What the examples' command lines share."""

import argparse
import os

import strida


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", help="cpu, cuda or cuda:N (default: STRIDA_DEVICE, or else the GPU if there is one)"
    )


def chosen_device(options: argparse.Namespace) -> str:
    return options.device or os.environ.get("STRIDA_DEVICE") or ("cuda" if strida.cuda.is_available() else "cpu")
