"""Times copies between the host and a GPU, beside PyTorch's from pinned and from ordinary memory.

    PYTHONPATH=<build folder>/python python -m bench.transfers [--megabytes 1 4 16 256]

Each of Strida's copies makes a new array, and every copy is waited for. The rates are in GB/s: of the first copy, and
the median of the rest. A copy from a NumPy array is always staged.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import strida

REPEATS = 25


def rates(copies: Sequence[Callable[[], object]], wait: Callable[[], object], size: int) -> list[list[float]]:
    """Each copy's rate in each round. They take turns, since what the caches hold can halve a rate."""
    measured: list[list[float]] = [[] for _ in copies]
    for _ in range(REPEATS + 1):
        for copy, own in zip(copies, measured, strict=True):
            wait()
            start = time.perf_counter()
            result = copy()
            wait()
            own.append(size / (time.perf_counter() - start) / 1e9)
            del result
    return measured


def rows(megabytes: int) -> list[str]:
    torch = importlib.import_module("torch")
    size = megabytes << 20
    on_host = strida.ones(size, "uint8", device="cpu")
    on_gpu = strida.ones(size, "uint8", device="cuda")
    strida.synchronize()
    ordinary = torch.ones(size, dtype=torch.uint8)
    pinned, theirs = ordinary.pin_memory(), ordinary.cuda()
    # The bus reads slowly what a core has just written, so the GPU writes it last.
    pinned.copy_(theirs)
    copies = {
        "to the GPU": (partial(on_host.to_device, "cuda"), pinned.cuda, ordinary.cuda),
        "from NumPy": (partial(strida.asarray, ordinary.numpy(), device="cuda"), pinned.cuda, ordinary.cuda),
        "to the host": (partial(on_gpu.to_device, "cpu"), partial(pinned.copy_, theirs), theirs.cpu),
    }
    lines = []
    for direction, rivals in copies.items():
        measured = rates(rivals, torch.cuda.synchronize, size)
        first = measured[0][0]
        steady, best, plain = (statistics.median(own[1:]) for own in measured)
        figures = " | ".join(f"{rate:.1f}" for rate in (first, steady, best, plain))
        lines.append(f"| {megabytes} MiB {direction} | {figures} | {steady / best:.0%} |")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[1, 4, 16, 256])
    arguments = parser.parse_args()
    strida.ones(64 << 20, "uint8", device="cuda").to_device("cpu")
    print(strida.cuda.device_name())
    print("| Copy | Strida, first | Strida | PyTorch, pinned | PyTorch, ordinary | Of the pinned rate |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for megabytes in arguments.megabytes:
        print(*rows(megabytes), sep="\n")


if __name__ == "__main__":
    main()
