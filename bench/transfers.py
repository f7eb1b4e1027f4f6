"""Times copies between the host and a GPU, beside PyTorch's from pinned and from ordinary memory.

    PYTHONPATH=<build folder>/python python -m bench.transfers [--megabytes 1 16 256]

Each of Strida's copies makes a new array, and every copy is waited for. The rates are in GB/s: of the first copy, and
the median of the rest. A copy from a NumPy array is always staged.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial

import strida

REPEATS = 9


def rates(copy: Callable[[], object], wait: Callable[[], object], size: int) -> tuple[float, float]:
    seconds = []
    for _ in range(REPEATS + 1):
        wait()
        start = time.perf_counter()
        result = copy()
        wait()
        seconds.append(time.perf_counter() - start)
        del result
    return size / seconds[0] / 1e9, size / statistics.median(seconds[1:]) / 1e9


def rows(megabytes: int) -> list[str]:
    torch = importlib.import_module("torch")
    size = megabytes << 20
    on_host = strida.ones(size, "uint8", device="cpu")
    on_gpu = strida.ones(size, "uint8", device="cuda")
    strida.synchronize()
    ordinary = torch.ones(size, dtype=torch.uint8)
    pinned, theirs = ordinary.pin_memory(), ordinary.cuda()
    copies = {
        "to the GPU": (partial(on_host.to_device, "cuda"), pinned.cuda, ordinary.cuda),
        "from NumPy": (partial(strida.asarray, ordinary.numpy(), device="cuda"), pinned.cuda, ordinary.cuda),
        "to the host": (partial(on_gpu.to_device, "cpu"), partial(pinned.copy_, theirs), theirs.cpu),
    }
    lines = []
    for direction, (ours, with_pinned, with_ordinary) in copies.items():
        first, steady = rates(ours, torch.cuda.synchronize, size)
        best, plain = (rates(copy, torch.cuda.synchronize, size)[1] for copy in (with_pinned, with_ordinary))
        figures = " | ".join(f"{rate:.1f}" for rate in (first, steady, best, plain))
        lines.append(f"| {megabytes} MiB {direction} | {figures} | {steady / best:.0%} |")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[1, 16, 256])
    arguments = parser.parse_args()
    strida.ones(64 << 20, "uint8", device="cuda").to_device("cpu")
    print(strida.cuda.device_name())
    print("| Copy | Strida, first | Strida | PyTorch, pinned | PyTorch, ordinary | Of the pinned rate |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for megabytes in arguments.megabytes:
        print(*rows(megabytes), sep="\n")


if __name__ == "__main__":
    main()
