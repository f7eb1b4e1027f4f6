"""Compares every element of Strida's outputs with NumPy's, computed in float64."""

import os
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import numpy as np

from bench.inputs import Inputs
from bench.libraries import LOADERS, Library, as_tuple
from bench.workloads import HostArray, Workload

# By item size, relative to an element's own size plus the array's mean size: sums of both signs cancel.
TOLERANCES = {2: 2e-3, 4: 5e-6, 8: 1e-11}
NEAR_TIE_SHARE = 1e-4
BYTES_PER_WORKER = 8 << 30


def _difference(workload: Workload, got: HostArray, expected: HostArray, float_dtype: np.dtype) -> str:
    dtype = float_dtype if expected.dtype.kind == "f" else expected.dtype
    if (got.shape, got.dtype) != (expected.shape, dtype):
        return f"got {got.dtype} {got.shape}, expected {dtype} {expected.shape}"
    if dtype.kind == "f":
        size = np.abs(expected)
        wrong = ~(np.abs(got - expected) <= TOLERANCES[dtype.itemsize] * (size + size.mean()))
    else:
        wrong = got != expected
    count = np.count_nonzero(wrong)
    if count <= (NEAR_TIE_SHARE * got.size if workload.near_ties else 0):
        return ""
    first = tuple(map(int, np.unravel_index(np.argmax(wrong), got.shape)))
    return f"{count} of {got.size} elements differ, first at {first}: got {got[first]}, expected {expected[first]}"


def mismatch(workload: Workload, data: list[HostArray], outputs: list[HostArray]) -> str:
    """What is wrong with `outputs`, or "" if nothing is."""
    if workload.verify:
        return workload.verify(*outputs)
    wide = [array.astype(np.float64) if array.dtype.kind == "f" else array for array in data]
    expected = as_tuple((workload.reference or workload.run)(LOADERS["numpy"]("cpu").namespace_for(workload), *wide))
    pairs = zip(outputs, expected, strict=True)
    return "; ".join(filter(None, (_difference(workload, a, np.asarray(b), data[0].dtype) for a, b in pairs)))


def check_all(library: Library, workloads: list[Workload], inputs: Inputs) -> dict[str, str]:
    """The mismatch of each workload. NumPy works on several at once, as cores and memory allow."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    workers = max(1, min(len(os.sched_getaffinity(0)), memory // BYTES_PER_WORKER))
    futures: dict[str, Future[str]] = {}
    errors: dict[str, str] = {}
    with ThreadPoolExecutor(workers) as pool:
        for workload in workloads:
            running = [future for future in futures.values() if not future.done()]
            if len(running) >= workers:
                wait(running, return_when=FIRST_COMPLETED)
            data = inputs.of(workload)
            try:
                outputs = [library.get(output) for output in library.bind(workload, data)()]
            except Exception as error:
                errors[workload.name] = repr(error)
            else:
                futures[workload.name] = pool.submit(mismatch, workload, data, outputs)
    return errors | {name: future.result() for name, future in futures.items()}
