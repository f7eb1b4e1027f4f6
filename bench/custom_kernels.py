"""Times custom kernels beside CuPy's, from the same definitions: `python -m bench.custom_kernels`."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import strida

SIDE = 8192
SCALE = """
extern "C" __global__ void scale(float* x, float factor, int count) {
  if (threadIdx.x < count) x[threadIdx.x] *= factor;
}
"""


def cases(xp: Any, kernels: Any, on_gpu: Callable[[Any], Any]) -> Iterator[tuple[str, float, Callable[[], object]]]:
    """Each has a name, the least number of bytes that it moves, and a call."""
    x = on_gpu(np.random.default_rng(0).random(2**20, "float32"))
    x = xp.tile(x, SIDE * SIDE // x.size).reshape(SIDE, SIDE)
    y, half, small, size = x + 1, x.astype("float16"), x[0, :100].copy(), x.nbytes
    difference = kernels.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)")
    reverse = kernels.ElementwiseKernel("T x, raw T y", "T z", "z = x + y[_ind.size() - i - 1]")
    norm = kernels.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", reduce_type="float")
    scale, one = kernels.RawKernel(SCALE, "scale"), np.float32(1)
    other_half = half + 1
    yield "elementwise", 3 * size, lambda: difference(x, y)
    yield "elementwise, float16", 1.5 * size, lambda: difference(half, other_half)
    yield "elementwise, broadcast row", 2 * size, lambda: difference(x, y[0])
    yield "elementwise, unaligned slices", 3 * size, lambda: difference(x[:, 1:], y[:, :-1])
    yield "elementwise, one transposed", 3 * size, lambda: difference(x, y.T)
    yield "elementwise, raw", 3 * size, lambda: reverse(x, y)
    yield "reduction of all", size, lambda: norm(x)
    yield "reduction of all, float16", size / 2, lambda: norm(half)
    yield "reduction of rows", size, lambda: norm(x, axis=1)
    yield "reduction of columns", size, lambda: norm(x, axis=0)
    yield "reduction of rows of 64", size * 65 / 64, lambda: norm(x.reshape(-1, 64), axis=1)
    yield "reduction of rows of 4", size * 1.25, lambda: norm(x.reshape(-1, 4), axis=1)
    yield "reduction of 64 columns", size, lambda: norm(x.reshape(-1, 64), axis=0)
    yield "reduction of columns of 4", size * 1.25, lambda: norm(x.reshape(4, -1), axis=0)
    yield "reduction of unaligned rows", size, lambda: norm(x[:, 1:], axis=1)
    yield "call, elementwise", 0, lambda: difference(small, small)
    yield "call, reduction", 0, lambda: norm(small)
    yield "call, raw", 0, lambda: scale((1,), (128,), (small, one, 100))


def seconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    """The median over batches of about 5 ms."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        wait()
        return (time.perf_counter() - start) / count

    batch(1)
    count = max(1, int(0.005 / batch(3)))
    return statistics.median(batch(count) for _ in range(5))


def main() -> None:
    import cupy

    print(f"{strida.cuda.device_name()}, CuPy {cupy.__version__}, float32 arrays of {SIDE} x {SIDE}\n")
    print("| Kernel | Strida, µs | TB/s | CuPy, µs |\n|---|--:|--:|--:|")
    ours = cases(strida, strida.cuda, lambda x: strida.asarray(x, device="cuda"))
    for (name, moved, call), (_, _, theirs) in zip(ours, cases(cupy, cupy, cupy.asarray), strict=True):
        own, other = seconds(call, strida.synchronize), seconds(theirs, cupy.cuda.runtime.deviceSynchronize)
        rate = f"{moved / own / 1e12:.2f}" if moved else ""
        print(f"| {name} | {own * 1e6:.1f} | {rate} | {other * 1e6:.1f} |", flush=True)


if __name__ == "__main__":
    main()
