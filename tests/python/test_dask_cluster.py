"""Strida arrays on a cluster of two worker processes, on the loopback interface alone."""

import importlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, wait
from support import assert_equal, assert_matches, host, noise, run_python

import strida

# The workers start with this path too, and so find the example's functions.
sys.path.append(str(Path(__file__).parents[2] / "examples"))
kmeans_dask = importlib.import_module("kmeans_dask")

# Workers spill by the sizes of their arrays alone, so that a limit far below a process's own size can be used.
SPILLING = {f"distributed.worker.memory.{name}": False for name in ("spill", "pause", "terminate")}


@pytest.fixture
def client(place, monkeypatch, tmp_path):
    monkeypatch.delenv("STRIDA_DEVICE", raising=False)
    monkeypatch.setenv("STRIDA_CACHE_DIR", strida.cache_dir())
    with (
        dask.config.set(SPILLING, temporary_directory=str(tmp_path)),
        kmeans_dask.local_cluster(2, "1MB", place) as cluster,
        Client(cluster) as client,
    ):
        client.wait_for_workers(2)
        yield client


def write_points(folder, lengths):
    """Files of points around four centres, and all their rows."""
    centres = 5 * noise((4, 16), "float32")
    parts = [noise((length, 16), "float32", length) + centres[np.arange(length) % 4] for length in lengths]
    paths = [folder / f"part{index}.npy" for index in range(len(parts))]
    for path, part in zip(paths, parts, strict=True):
        np.save(path, part)
    return paths, np.concatenate(parts)


def numpy_kmeans(points, count, rounds):
    centres = points[:count].astype(float)
    for done in range(rounds + 1):
        distances = np.stack([((points - centre) ** 2).sum(axis=1) for centre in centres], axis=1)
        labels = distances.argmin(axis=1)
        if done < rounds:
            centres = np.stack([points[labels == index].mean(axis=0, dtype=float) for index in range(count)])
    return centres, np.bincount(labels).tolist(), distances.min(axis=1).sum()


def check_arrays_travel_and_spill(client, place):
    values = noise((800, 400), "float64")
    x = da.from_array(values, chunks=(100, 200)).map_blocks(strida.asarray, device=place).persist()
    wait(x)
    spilled = [name for name, count in client.run(lambda dask_worker: len(dask_worker.data.slow)).items() if count]
    assert spilled
    # Memory that was kept for reuse would leave the process as large as it was.
    assert not any(client.run(lambda: strida.memory_pool("cpu").cached_bytes(), workers=spilled).values())
    results = [x.mean(axis=0), x.var(), x.T @ x, x.argmax(axis=1)]
    expected = [values.mean(axis=0), values.var(), values.T @ values, values.argmax(axis=1)]
    for method in ("tasks", "p2p"):
        results.append(x.rechunk((800, 50), method=method))
        expected.append(values)
    actual = dask.compute(*results)
    assert all(isinstance(result, strida.Array) for result in actual)
    assert_matches(actual, expected, place)

    # These have no buffer on either device, and are large enough to be sent one by one.
    halves = da.from_array(strida.asarray(values, "bfloat16", device=place), chunks=(400, 400))
    assert_equal(halves.rechunk((800, 200), method="p2p").compute(), host(strida.asarray(values, "bfloat16")))

    first, second = client.nthreads()
    sent = client.scatter(strida.arange(5000, device=place)[::-2], workers=first)
    assert_matches(client.submit(strida.negative, sent, workers=second).result(), -np.arange(5000)[::-2], place)


def check_kmeans_outlives_a_worker(client, place, folder):
    paths, rows = write_points(folder, [3000, 2000, 1, 2500, 3100, 1500])
    points = kmeans_dask.open_points(paths, place)
    with dask.config.set(scheduler="synchronous"):
        alone = kmeans_dask.kmeans(points, 4, 3)
    assert_matches(tuple(alone), numpy_kmeans(rows, 4, 3), "cpu", 1e-5)

    def die_in_the_second_round(chunk, block_id=None):
        if block_id == (3, 0):
            with open(folder / "visits", "a") as visits:
                print(os.getpid(), file=visits)
            if len((folder / "visits").read_text().split()) == 2:
                os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    for source in (points, points.map_blocks(die_in_the_second_round, meta=points._meta)):
        result = kmeans_dask.kmeans(source, 4, 3)
        assert_equal(result.centres, alone.centres)
        assert (result.sizes, result.inertia) == (alone.sizes, alone.inertia)
    visits = (folder / "visits").read_text().split()
    assert len(visits) > 4, "the lost task ran again"
    assert int(visits[1]) not in client.run(os.getpid).values()


def test_two_workers_give_the_results_of_one_process(client, place, tmp_path):
    # One test, since starting the workers is most of its time.
    check_arrays_travel_and_spill(client, place)
    check_kmeans_outlives_a_worker(client, place, tmp_path)


def run_example(*arguments):
    environment = {key: value for key, value in os.environ.items() if key != "STRIDA_DEVICE"}
    command = [sys.executable, kmeans_dask.__file__, *map(str, arguments)]
    environment["STRIDA_CACHE_DIR"] = strida.cache_dir()
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)


def megabytes_of_imports():
    """Dask imports CuPy and other libraries if they are installed, so an idle worker's memory varies."""
    source = "import dask.array, distributed, psutil, strida; print(psutil.Process().memory_info().rss)"
    return int(run_python(source).stdout) // 10**6


def test_the_example_takes_more_data_than_a_worker_may_hold(device, tmp_path):
    # NVIDIA's libraries take much of a GPU worker's memory.
    limit_in_mb = megabytes_of_imports() + (200 if device == "cpu" else 900)
    paths, rows = write_points(tmp_path, [130_000, 120_000])
    # Links make the data large at no cost in disk.
    repeats = limit_in_mb * 10**6 // sum(path.stat().st_size for path in paths) + 2
    for index in range(2, 2 * repeats):
        os.link(paths[index % 2], tmp_path / f"part{index}.npy")
    process = run_example(
        tmp_path, "--device", device, "--memory-limit", f"{limit_in_mb}MB", "--centres=4", "--rounds=1"
    )
    assert process.returncode == 0, process.stderr
    assert "memory" not in process.stderr
    report = dict(line.split(": ") for line in process.stdout.splitlines())
    assert int(report["data"].split()[0]) > limit_in_mb
    _, sizes, inertia = numpy_kmeans(rows, 4, 1)
    assert report["sizes"].split() == [str(size * repeats) for size in sizes]
    assert float(report["inertia"]) == pytest.approx(inertia * repeats, rel=1e-5)


def test_the_example_refuses_files_that_do_not_match(tmp_path):
    paths, _ = write_points(tmp_path, [3, 2])
    with pytest.raises(ValueError, match="5 rows are too few for 6 centres"):
        kmeans_dask.kmeans(kmeans_dask.open_points(paths, "cpu"), 6, 1)
    np.save(paths[1], np.full((2, 16), np.nan))
    with pytest.raises(ValueError, match="NaN"):
        kmeans_dask.kmeans(kmeans_dask.open_points(paths, "cpu"), 2, 1)
    np.save(paths[1], np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"part1.npy' holds float64 with shape \(2, 3\)"):
        kmeans_dask.open_points(paths, "cpu")
