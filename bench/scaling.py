"""Runs each job at a usual size and at ten times that, and shows how its time and memory grow.

    PYTHONPATH=<build folder>/python python -m bench.scaling [--device cuda] [words in the jobs' names]

Every job needs work and memory in proportion to its size, or to n log n, so both ratios should be near 10 or below.
Hidden quadratic behaviour shows as a ratio near 100. Memory is the pool's peak, the job's inputs included.
"""

import argparse
import functools
import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import strida as sd

Work = Callable[[], Any]
REPEATS = 3
# Past the size up to which the CPU computes at the call.
DEFERRED = 2000


def values(*shape: int) -> sd.Array:
    x = sd.random.default_rng(0).random(shape, dtype="float32")
    sd.eval(x)
    return x


def on_values(function: Callable[[sd.Array], Any], *other_lengths: int) -> Callable[[int], Work]:
    return lambda n: functools.partial(function, values(n, *other_lengths))


def counted(function: Callable[[sd.Array, int], Any]) -> Callable[[int], Work]:
    return lambda n: functools.partial(function, values(DEFERRED), n)


def chain(x: sd.Array, n: int) -> sd.Array:
    for _ in range(n):
        x = x * 0.5 + 1
    return x


def history(x: sd.Array, n: int) -> list[sd.Array]:
    steps = [x]
    for _ in range(n):
        steps.append(steps[-1] * 0.5 + 1)
    return steps


def write_under_readers(x: sd.Array, n: int) -> list[sd.Array]:
    readers = []
    for _ in range(n):
        readers.append(x + 1)
        x[0] += 1
    return readers


def fill_rows(x: sd.Array) -> sd.Array:
    y = sd.zeros_like(x)
    for row in range(1, len(x)):
        y[row] = y[row - 1] + x[row]
    return y


def with_others_pending(x: sd.Array, n: int) -> list[sd.Array]:
    pending = [x + i for i in range(n)]
    for _ in range(n):
        float(sd.sum(x * 2))
    return pending


def many_borrows(n: int) -> Work:
    buffers = [sd.ones(DEFERRED, device="cpu").to_numpy().copy() for _ in range(n)]

    def work() -> None:
        scopes = [sd.borrow(buffer) for buffer in buffers]
        arrays = [scope.__enter__() for scope in scopes]
        for array in arrays:
            array += 1
        for scope in scopes:
            scope.__exit__(None, None, None)

    return work


def many_streams(x: sd.Array, n: int) -> list[sd.Array]:
    streams, results = [sd.cuda.Stream() for _ in range(n)], []
    for stream in streams:
        with stream:
            results.append(x + 1)
            sd.eval(results[-1])
    return results


def through_file(save: Callable[[Path, dict[str, sd.Array]], None], name: str) -> Callable[[int], Work]:
    def work(x: sd.Array) -> list[sd.Array]:
        with tempfile.TemporaryDirectory() as folder:
            save(Path(folder, name), {f"row{i}": row for i, row in enumerate(x)})
            archive: Any = sd.load(Path(folder, name))
            return [archive[key] for key in archive]

    return on_values(work, 4)


def through_text(x: sd.Array) -> Any:
    text = io.StringIO()
    sd.savetxt(text, x)
    text.seek(0)
    return sd.loadtxt(text)


def gradient(function: Callable[[sd.Array], sd.Array]) -> Callable[[sd.Array], Any]:
    return sd.grad(lambda x: sd.sum(function(x)))


# The usual size, and what makes the work for a size.
JOBS: dict[str, tuple[int, Callable[[int], Work]]] = {
    "map": (4_000_000, on_values(lambda x: sd.tanh(x) * x + 1)),
    "variance": (4_000_000, on_values(sd.var)),
    "softmax": (4_000, on_values(lambda x: sd.nn.softmax(x, axis=1), 1000)),
    "nearest of 16 centres": (50_000, on_values(lambda x: ((x[:, None] - x[:16]) ** 2).sum(2).argmin(1), 32)),
    "transposed copy": (4_000, on_values(lambda x: x.T.copy(), 1000)),
    "cumsum": (4_000_000, on_values(sd.cumsum)),
    "mask": (4_000_000, on_values(lambda x: x[x > 0.5])),
    "sort": (1_000_000, on_values(sd.sort)),
    "argsort of equal keys": (1_000_000, on_values(lambda x: sd.argsort(x * 0))),
    "median": (1_000_000, on_values(sd.median)),
    "unique": (1_000_000, on_values(sd.unique)),
    "isin": (200_000, on_values(lambda x: sd.isin(x, x[::2]))),
    "histogram": (1_000_000, on_values(lambda x: sd.histogram(x, 100)[0])),
    "convolution": (4, on_values(lambda x: sd.nn.conv(x, x[:4, :, :3, :3]), 16, 64, 64)),
    "text file": (10_000, on_values(through_text, 10)),
    "chain of operations": (2_000, counted(chain)),
    "chain with every step held": (2_000, counted(history)),
    "pending readers of one array": (2_000, counted(lambda x, n: [x + i for i in range(n)])),
    "pending reductions": (2_000, counted(lambda x, n: [sd.sum(x * i) for i in range(n)])),
    "pending arrays with their own inputs": (1_000, counted(lambda x, n: [values(DEFERRED) + x for _ in range(n)])),
    "work beside pending arrays": (2_000, counted(with_others_pending)),
    "writes under pending readers": (1_000, counted(write_under_readers)),
    "views": (10_000, counted(lambda x, n: [x[i % 9 :] for i in range(n)])),
    "views of a pending array": (1_000, on_values(lambda x: [row * 2 for row in x + 1], DEFERRED)),
    "writes row by row": (1_000, on_values(fill_rows, DEFERRED)),
    "sum of a list": (1_000, on_values(lambda x: sum(x), DEFERRED)),
    "concat of stored arrays": (5_000, on_values(lambda x: sd.concat(list(x)), 8)),
    "concat of unequal arrays": (2_000, counted(lambda x, n: sd.concat([x[: i % 9 + 1] for i in range(n)]))),
    "stack of pending arrays": (1_000, counted(lambda x, n: sd.stack([x + i for i in range(n)]))),
    "asarray of scalars": (5_000, on_values(lambda x: sd.asarray(list(x)))),
    "split": (5_000, on_values(lambda x: sd.split(x, len(x)), 8)),
    "deep tape": (1_000, counted(lambda x, n: gradient(lambda a: chain(a, n))(x))),
    "tape of slices": (500, on_values(gradient(lambda x: sum((row * row for row in x), x[0])), DEFERRED)),
    "tape of writes": (200, on_values(gradient(fill_rows), DEFERRED)),
    "tape of a stack": (500, on_values(gradient(lambda x: sd.stack([row * row for row in x])), 8)),
    "gradient by many arrays": (500, on_values(lambda x: sd.grad(lambda a: sd.sum(sum(a, a[0])))(list(x)), 8)),
    "borrowed arrays": (1_000, many_borrows),
    "members of an npz": (2_000, through_file(lambda path, arrays: sd.savez(path, *arrays.values()), "x.npz")),
    "members of a safetensors": (2_000, through_file(sd.save_safetensors, "x.safetensors")),
    "streams": (100, counted(many_streams)),
}


def measure(make: Callable[[int], Work], size: int) -> tuple[float, int]:
    pool, seconds = sd.memory_pool(), []
    before = pool.used_bytes()
    work = make(size)
    pool.reset_peak()
    for _ in range(REPEATS):
        start = time.perf_counter()
        result = work()
        sd.synchronize()
        seconds.append(time.perf_counter() - start)
        del result
    return min(seconds), pool.peak_bytes() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("words", nargs="*", default=[""])
    arguments = parser.parse_args()
    sd.set_default_device(arguments.device)
    print("| Job | Size | ms | ms at ten times | Time ratio | Memory ratio |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, (size, make) in JOBS.items():
        if not any(word in name for word in arguments.words) or (name, arguments.device) == ("streams", "cpu"):
            continue
        (usual, usual_bytes), (large, large_bytes) = measure(make, size), measure(make, 10 * size)
        times = f"{usual * 1e3:.1f} | {large * 1e3:.1f} | {large / usual:.1f}"
        print(f"| {name} | {size:,} | {times} | {large_bytes / max(usual_bytes, 1):.1f} |", flush=True)


if __name__ == "__main__":
    main()
