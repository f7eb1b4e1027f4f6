"""Times reading and writing files beside NumPy, with the memory that each call adds at its peak.

    PYTHONPATH=<build folder>/python python -m bench.files [--device cuda] [--megabytes 1000] [--only load]

Each call is made once in a fresh process, with the file in the page cache. The two libraries take turns.
The best time counts, since a virtual machine may take a second to supply pages that it has not used lately.
"""

import argparse
import importlib
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Case:
    file: str
    call: Callable[[Any, Path, Any], Any]
    """Gets the library, the file, and the array if `write` is None."""
    write: Callable[[Path, Any], object] | None
    """Makes the file that the call reads."""
    share: float = 1
    """Of the size asked for."""


def load_csv(xp: Any, path: Path, _: Any, dtype: type = float) -> Any:
    return xp.loadtxt(path, dtype, delimiter=",")


def write_integers(path: Path, x: Any) -> None:
    np.savetxt(path, x * 256, fmt="%d", delimiter=",")


CASES = {
    "load .npy": Case("x.npy", lambda xp, path, _: xp.load(path), np.save),
    "load .npz": Case("x.npz", lambda xp, path, _: xp.load(path)["arr_0"], np.savez),
    "load deflated .npz": Case("x.npz", lambda xp, path, _: xp.load(path)["arr_0"], np.savez_compressed, 0.1),
    "loadtxt, 19 digits": Case("x.txt", lambda xp, path, _: xp.loadtxt(path), np.savetxt, 0.04),
    "loadtxt, 6 digits": Case("x.csv", load_csv, partial(np.savetxt, fmt="%.6g", delimiter=","), 0.04),
    "loadtxt, integers": Case("x.csv", partial(load_csv, dtype=int), write_integers, 0.04),
    "save": Case("x.npy", lambda xp, path, x: xp.save(path, x), None),
    "savez": Case("x.npz", lambda xp, path, x: xp.savez(path, x), None),
    "savetxt": Case("x.txt", lambda xp, path, x: xp.savetxt(path, x), None, 0.04),
}


def values(megabytes: float) -> Any:
    return np.random.default_rng(0).random((int(megabytes * 1e6) // 80, 10))


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(library: str, device: str, name: str, path: Path, megabytes: float) -> tuple[float, int]:
    """The seconds that one call takes, and how far it raises the peak of resident memory on the host."""
    case, xp = CASES[name], importlib.import_module(library)
    wait = getattr(xp, "synchronize", lambda: None)
    if library == "strida":
        xp.set_default_device(device)
    source = None if case.write else values(megabytes)
    # A copy would leave one library with less free memory for the page cache than the other.
    array = None if source is None else xp.asarray(source, copy=False if device == "cpu" else None)
    xp.asarray([0.0])  # starts the device
    wait()
    before = resident_bytes("VmRSS")
    start = time.perf_counter()
    result = case.call(xp, path, array)
    wait()
    seconds = time.perf_counter() - start
    del result
    return seconds, max(resident_bytes("VmHWM") - before, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", help="Strida's device")
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="", help="run the cases whose names match this regular expression")
    options = parser.parse_args()

    print("| Call | Array, MB | Strida, s | NumPy, s | Strida's peak, MB | NumPy's peak, MB |\n|---" + "|--:" * 5 + "|")
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context, max_tasks_per_child=1) as processes:
        for name, case in CASES.items():
            if not re.search(options.only, name):
                continue
            path, megabytes = Path(folder, case.file), options.megabytes * case.share
            if case.write:
                case.write(path, values(megabytes))
            runs: dict[str, list[tuple[float, int]]] = {"strida": [], "numpy": []}
            for library in [*runs] * options.repeats:
                runs[library].append(processes.submit(measure, library, options.device, name, path, megabytes).result())
                if not case.write:
                    path.unlink()
            path.unlink(missing_ok=True)
            times = [f"{min(seconds for seconds, _ in run):.3f}" for run in runs.values()]
            peaks = [f"{max(peak for _, peak in run) / 1e6:.0f}" for run in runs.values()]
            print("|", " | ".join([name, f"{megabytes:.0f}", *times, *peaks]), "|", flush=True)


if __name__ == "__main__":
    main()
