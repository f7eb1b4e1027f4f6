"""k-means over .npy files that together are larger than a worker's memory, with Strida arrays as Dask's chunks.

Each round reads every file once. A task loads one file to its worker's device and boils it down to a few sums, so a
worker holds one file at a time.
"""

import argparse
import contextlib
import logging
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import dask.array as da
import numpy
from distributed import Client, Nanny, Scheduler, SpecCluster

import strida
from strida import Array

# Tells Dask the type of the chunks. It is on the CPU, so that this process and the scheduler need no GPU.
META = strida.empty((0, 0), device="cpu")


def open_points(paths: Sequence[Path], device: str) -> da.Array:
    """The rows of all the files, a chunk for each. Only their headers are read here."""
    headers = [numpy.load(path, mmap_mode="r") for path in paths]
    for path, header in zip(paths, headers, strict=True):
        if header.ndim != 2 or header.shape[1:] != headers[0].shape[1:] or header.dtype.kind not in "biuf":
            raise ValueError(f"'{path}' holds {header.dtype} with shape {header.shape}, not real rows like the first's")
    dtype = strida.result_type(strida.float32, *(header.dtype for header in headers))
    names = [str(path.resolve()) for path in paths]

    def load(block_id: tuple[int, int]) -> Array:
        return strida.asarray(strida.load(names[block_id[0]], device=device), dtype)

    chunks = (tuple(len(header) for header in headers), headers[0].shape[1:])
    return da.map_blocks(load, chunks=chunks, dtype=dtype, meta=META.astype(dtype))


def summarise(points: Array, centres: Array) -> Array:
    """A row for each centre: the sum of the points nearest to it, their number, and their squared distances' sum."""
    centres = strida.asarray(centres, points.dtype, device=points.device)
    distances = strida.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2)
    members = distances.argmin(axis=1) == strida.arange(len(centres), device=points.device)[:, None]
    sums = strida.where(members[:, :, None], points, 0).sum(axis=1, dtype=strida.float64)
    inertia = strida.where(members, distances.min(axis=1), 0).sum(axis=1, dtype=strida.float64)
    return strida.column_stack([sums, members.sum(axis=1), inertia])[None]


def to_host(x: da.Array) -> Array:
    result: Array = x.map_blocks(strida.asarray, device="cpu", meta=x._meta).compute()
    return result


def totals(points: da.Array, centres: Array) -> Array:
    """`summarise` for all the chunks. The workers add the parts up among themselves."""
    count, features = centres.shape
    parts = points.map_blocks(summarise, centres=centres, new_axis=2, chunks=(1, count, features + 2), meta=META[None])
    return to_host(parts.sum(axis=0))


class Clustering(NamedTuple):
    centres: Array
    sizes: list[int]
    inertia: float


def kmeans(points: da.Array, count: int, rounds: int) -> Clustering:
    """Lloyd's algorithm, started from the first `count` points."""
    if len(points) < count:
        raise ValueError(f"{len(points)} rows are too few for {count} centres")
    centres = to_host(points[:count])
    for _ in range(rounds):
        found = totals(points, centres)
        sums, sizes = found[:, :-2], found[:, -2:-1]
        centres = strida.where(sizes > 0, sums / sizes, centres)  # an empty cluster keeps its centre
    found = totals(points, centres)
    if not strida.isfinite(found).all():
        raise ValueError("the files hold values that are NaN, infinite or too large to square")
    return Clustering(centres, found[:, -2].astype(int).tolist(), float(found[:, -1].sum()))


def local_cluster(workers: int, memory_limit: str, device: str) -> SpecCluster:
    """Worker processes that only this machine can reach. They share its cores, and take its GPUs in turn."""
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = [] if device == "cpu" else visible.split(",") if visible else list(range(strida.cuda.device_count()))

    def worker(index: int) -> dict[str, Any]:
        environment = {"STRIDA_NUM_THREADS": max(strida.num_threads() // workers, 1)}
        own_gpu = {"CUDA_VISIBLE_DEVICES": gpus[index % len(gpus)]} if gpus else {}
        options = {
            "nthreads": 1,
            "memory_limit": memory_limit,
            "env": environment | own_gpu,
            "silence_logs": logging.WARNING,
        }
        return {"cls": Nanny, "options": loopback | options}

    scheduler = {"cls": Scheduler, "options": loopback | {"port": 0}}
    return SpecCluster({index: worker(index) for index in range(workers)}, scheduler, silence_logs=logging.WARNING)


def make_files(folder: Path, count: int) -> None:
    """Writes files of 32 MB, each with points around the same ten centres."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = strida.random.default_rng(0)
    centres = rng.normal(0, 4, (10, 16), dtype="float32", device="cpu")
    for index in range(count):
        points = rng.normal(centres, 1, (50_000, 10, 16), dtype="float32", device="cpu").reshape(-1, 16)
        with open(folder / f"points{index:04}.npy", "xb") as file:
            strida.save(file, points)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Clusters the rows of all the .npy files in FOLDER, with Dask.")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--make", type=int, default=0, metavar="N", help="first write N files of 32 MB there")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="the workers' (default: cpu)")
    parser.add_argument("--workers", type=int, default=2, help="the number of processes (default: 2)")
    parser.add_argument("--memory-limit", default="1GB", help="each worker's host memory (default: 1GB)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use this cluster, whose workers all see FOLDER")
    parser.add_argument("--centres", type=int, default=10, help="the number of clusters (default: 10)")
    parser.add_argument("--rounds", type=int, default=5, help="the number of updates (default: 5)")
    options = parser.parse_args()
    if min(options.workers, options.centres) < 1 or min(options.rounds, options.make) < 0:
        parser.error("--workers and --centres take whole numbers from 1 up, and --rounds and --make from 0 up")
    return options


def run(options: argparse.Namespace) -> None:
    if options.make:
        make_files(options.folder, options.make)
    paths = sorted(options.folder.glob("*.npy"))
    if not paths:
        raise ValueError(f"'{options.folder}' has no .npy files; --make N writes some")
    points = open_points(paths, options.device)
    print(f"points: {points.shape[0]} x {points.shape[1]} {points.dtype}")
    print(f"data: {points.nbytes / 1e6:.0f} MB in {len(paths)} files")
    with contextlib.ExitStack() as stack:
        cluster = options.scheduler or stack.enter_context(
            local_cluster(options.workers, options.memory_limit, options.device)
        )
        client = stack.enter_context(Client(cluster))
        start = time.perf_counter()
        result = kmeans(points, options.centres, options.rounds)
        elapsed = time.perf_counter() - start
        peaks = client.run(lambda: strida.stats()["peak_bytes"])
    print(f"inertia: {result.inertia:.3f}")
    print("sizes:", *result.sizes)
    print(f"time: {elapsed:.2f} s")
    print("peak MB in arrays, by worker:", *(round(peak / 1e6) for peak in peaks.values()))


if __name__ == "__main__":
    try:
        run(parse_options())
    except (strida.Error, ValueError, OSError) as error:
        sys.exit(f"kmeans_dask: {error}")
