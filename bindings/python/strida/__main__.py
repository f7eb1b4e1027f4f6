"""`python -m strida` says what this installation is, what it finds on this machine, and what is missing."""

import argparse
import platform
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy

import strida
from strida import _core


def _setting(read: Callable[[], object]) -> str:
    """A setting's value, or what is wrong with its environment variable."""
    try:
        return str(read())
    except strida.Error as error:
        return f"error: {error}"


def _describe(gpu: str) -> str:
    properties = strida.cuda.properties(gpu)
    return f"{gpu} ({properties.name}, {properties.architecture}, {properties.memory_bytes / 2**30:.0f} GiB)"


def _facts() -> Iterator[tuple[str, str]]:
    build = _core._build_info()
    yield "Strida", f"{build['version']}, built by {build['compiler']} ({Path(strida.__file__).parent})"
    yield "Python", f"{platform.python_version()}, with NumPy {numpy.__version__}, on {platform.platform()}"
    yield "SIMD target", build["simd_target"]
    yield "BLAS", f"{build['blas']} ({build['blas_path']})"
    yield "CPU threads", _setting(strida.num_threads)
    yield "Cache folder", _setting(strida.cache_dir)
    yield "Default device", _setting(strida.default_device)

    gpus = (_describe(f"cuda:{index}") for index in range(strida.cuda.device_count()))
    yield "Devices", ", ".join(["cpu", *gpus])
    reason = strida.cuda.unavailable_reason().removeprefix("cuda: ")
    yield "CUDA", f"unavailable: {reason}" if reason else "available"
    for name, version, path, problem in _core._cuda_libraries():
        yield f"  {name}", f"missing: {problem}" if problem else f"{version} ({path})"


if __name__ == "__main__":
    argparse.ArgumentParser(prog="python -m strida", description=__doc__).parse_args()
    for label, fact in _facts():
        print(f"{label + ':':16}{fact}", flush=True)
