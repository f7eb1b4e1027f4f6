"""Checks Strida's answers, times it beside its peers in one process, and compares the ratios with its targets.

The exit status is 1 if Strida gives a wrong answer or fails. A missed speed target is only reported.
"""

import argparse
import shlex
import sys
import tempfile
import time
from pathlib import Path

from bench.applications import applications
from bench.check import check_all
from bench.inputs import Inputs
from bench.libraries import (
    DEFAULT_LIBRARIES,
    LOADERS,
    Library,
    UnavailableError,
    restart_with_fair_malloc,
    use_cache_folder,
)
from bench.operations import FULL_SIZE, operations
from bench.results import Results, Row, describe_hardware
from bench.targets import standings
from bench.timing import first_calls_in_new_process, time_batch, time_calls, time_tiny_operation
from bench.variants import variants
from bench.workloads import HostArray, Workload, workloads

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
TINY = "tiny_operation"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--libraries", nargs="+", choices=list(LOADERS), help="default: Strida and its peers")
    parser.add_argument("--only", nargs="+", metavar="NAME", help=f"workloads, groups, 'main' or '{TINY}'")
    parser.add_argument("--size", type=int, help="the arrays' side, from 512 (default: 8192 on cuda, 4096 on cpu)")
    parser.add_argument("--images", type=Path, help="k-means' images, .npy or gzipped IDX (default: Fashion-MNIST)")
    parser.add_argument("--results", type=Path, help="a JSON file for the figures, rewritten after each workload")
    parser.add_argument("--no-check", action="store_true", help="do not compare the outputs with NumPy's")
    parser.add_argument("--no-timing", action="store_true", help="only compare the outputs with NumPy's")
    parser.add_argument("--no-first-calls", action="store_true", help="do not time Strida's first calls")
    options = parser.parse_args()
    options.libraries = options.libraries or DEFAULT_LIBRARIES[options.device]
    options.operation_size = options.size or FULL_SIZE
    options.size = options.size or (8192 if options.device == "cuda" else 4096)
    if options.size < 512:
        parser.error(f"--size must be at least 512, not {options.size}")
    if options.images and not options.images.is_file():
        parser.error(f"--images: no such file: {options.images}")
    return options


def command_line() -> str:
    """This run's command, without the folders of this machine."""
    return shlex.join(["python", "-m", "bench", *(Path(argument).name for argument in sys.argv[1:])])


def choose_workloads(options: argparse.Namespace, notes: list[str]) -> list[Workload]:
    images = options.images or (FASHION_MNIST if FASHION_MNIST.exists() else None)
    if not images:
        notes.append("kmeans is left out: install dataset-fashion-mnist, or pass --images")
    main_set = workloads(options.size)
    everything = main_set + operations(options.operation_size) + variants(options.size) + applications(images)
    if not options.only:
        return everything
    only = set(options.only)
    if unknown := only - {"main", TINY} - {label for w in everything for label in (w.name, w.group)}:
        raise SystemExit(f"--only: there is no workload or group named {', '.join(sorted(unknown))}")
    return [w for w in everything if only & {w.name, w.group} or ("main" in only and w in main_set)]


def load_libraries(options: argparse.Namespace, results: Results) -> dict[str, Library]:
    libraries = {}
    for name in ["strida"] if options.no_timing else options.libraries:
        try:
            libraries[name] = LOADERS[name](options.device)
            results.versions[name] = libraries[name].version
        except (ImportError, UnavailableError) as error:
            if name == "strida":
                raise SystemExit(f"Strida cannot run: {error}") from error
            results.notes.append(f"{name} is left out: {error}")
    return libraries


def measure(name: str, library: Library, workload: Workload, data: list[HostArray], row: Row) -> None:
    call = library.bind(workload, data)
    first, row.steady[name] = time_calls(library, call, compiles=name != "numpy")
    if name != "strida":
        row.first[name] = first
        return
    library.xp.reset_stats()
    time_batch(library, call, 1)
    stats = library.xp.stats()
    row.kernels, row.peak_bytes = stats["kernels_launched"], stats["peak_bytes"]
    row.input_bytes = sum(array.nbytes for array in data)


def print_row(name: str, row: Row, libraries: list[str]) -> None:
    cells = [f"{row.steady[library] * 1e6:.1f}" if library in row.steady else "-" for library in libraries]
    peer = row.fastest_peer()
    ratio = f"{row.steady['strida'] / peer:.2f}" if peer and "strida" in row.steady else "-"
    print(f"{name:24}" + "".join(f"{cell:>14}" for cell in [*cells, ratio, str(row.kernels or "-")]), flush=True)


def time_workload(workload: Workload, data: list[HostArray], libraries: dict[str, Library], results: Results) -> None:
    row = results.rows[workload.name]
    for name, library in libraries.items():
        if library.skips(workload):
            continue
        if results.device == "cpu":
            time.sleep(0.2)  # for the last library's threads to stop spinning
        try:
            measure(name, library, workload, data, row)
        except Exception as error:
            if name == "strida":
                row.mismatch = repr(error)
            else:
                results.notes.append(f"{name} failed on {workload.name}: {error!r:.200}")


def run(options: argparse.Namespace) -> Results:
    results = Results(options.device, [command_line()], hardware="")
    chosen = choose_workloads(options, results.notes)
    libraries = load_libraries(options, results)
    strida = libraries.get("strida")
    results.hardware = describe_hardware(options.device if strida else "cpu")
    results.rows = {w.name: Row(w.group, w.floor_bytes, w.flops) for w in chosen}
    inputs = Inputs(options.size)
    print(results.hardware, results.versions, flush=True)

    if strida and not options.no_check:
        for name, mismatch in check_all(strida, chosen, inputs).items():
            results.rows[name].mismatch = mismatch
            if mismatch:
                print(f"WRONG {name}: {mismatch}")
        print(f"checked {len(chosen)} workloads against NumPy in float64", flush=True)
    if options.no_timing:
        return results

    print(f"{'microseconds':24}" + "".join(f"{name:>14}" for name in [*libraries, "/ fastest", "kernels"]))
    for workload in chosen:
        time_workload(workload, inputs.of(workload), libraries, results)
        print_row(workload.name, results.rows[workload.name], list(libraries))
        if options.results:
            results.save(options.results)
    if not options.only or {TINY, "small", "main"} & set(options.only):
        eager = {name: library for name, library in libraries.items() if name not in ("torch.compile", "jax.jit")}
        results.rows[TINY] = Row("small", steady={n: time_tiny_operation(n, library) for n, library in eager.items()})
        print_row(TINY, results.rows[TINY], list(libraries))
    if strida and options.device == "cuda" and not options.no_first_calls:
        time_first_calls(options, results)
    return results


def time_first_calls(options: argparse.Namespace, results: Results) -> None:
    names = [name for name, row in results.rows.items() if not row.mismatch]
    with tempfile.TemporaryDirectory() as folder:
        use_cache_folder(Path(folder))
        cold, warm = (first_calls_in_new_process(options.device, options.size, names) for _ in range(2))
    for name, seconds in cold.items():
        results.rows[name].first["strida"], results.rows[name].warm_first = seconds, warm[name]


def main() -> None:
    options = parse_options()
    if options.device == "cpu":
        restart_with_fair_malloc()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        use_cache_folder(Path(folder))
        results = run(options)
    if options.results:
        results.save(options.results)
    print()
    for standing in standings(results):
        print("{:72} {:>8}  {:14} {}".format(*standing.cells()))
    for note in results.notes:
        print("note:", note)
    if wrong := [f"{name}: {row.mismatch}" for name, row in results.rows.items() if row.mismatch]:
        raise SystemExit("Strida is wrong, or failed, on:\n" + "\n".join(wrong))


if __name__ == "__main__":
    main()
