"""NVIDIA GPUs. The CUDA libraries are loaded on first use, from the system's toolkit or NVIDIA's pip packages."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from strida import _core
from strida._cuda_kernels import (
    ElementwiseKernel,
    RawKernel,
    RawModule,
    ReductionKernel,
    compile_cubin,
    compile_ptx,
    link,
)
from strida._streams import Event, Stream, as_device, current_stream, default_stream, elapsed_ms, set_current_stream
from strida.exceptions import CompileError

__all__ = [
    "CompileError",
    "ElementwiseKernel",
    "Event",
    "Properties",
    "RawKernel",
    "RawModule",
    "ReductionKernel",
    "Stream",
    "compile_cubin",
    "compile_ptx",
    "cublas_version",
    "cudnn_version",
    "current_device",
    "current_stream",
    "cusolver_version",
    "default_stream",
    "device_attribute",
    "device_count",
    "device_name",
    "device_scope",
    "driver_version",
    "elapsed_ms",
    "free_bytes",
    "is_available",
    "link",
    "memory_pool",
    "nvrtc_version",
    "properties",
    "set_current_device",
    "set_current_stream",
    "set_sync_warnings_enabled",
    "set_tf32_enabled",
    "sync_warnings_enabled",
    "tf32_enabled",
    "unavailable_reason",
]
__dir__ = __all__.copy


def is_available() -> bool:
    """Whether arrays can be made and computed on "cuda"."""
    return _core._cuda_is_available()


def unavailable_reason() -> str:
    """What is missing and how to get it, or "" if CUDA is available."""
    return _core._cuda_unavailable_reason()


def device_count() -> int:
    """The number of usable GPUs."""
    return _core._cuda_device_count()


def current_device() -> _core.Device:
    """The GPU that "cuda" names on this thread, and that the functions here take when they are given none."""
    return _core._cuda_current_device()


def set_current_device(device: _core.Device | str | int | None) -> _core.Device | None:
    """Makes a GPU, or the CPU, the default device of this thread alone, and returns what was set. None undoes it."""
    return _core._cuda_set_current_device(as_device("set_current_device", device))


@contextmanager
def device_scope(device: _core.Device | str | int | None) -> Iterator[_core.Device]:
    """Makes a device current on this thread for a `with` block. New arrays go there. None is the current GPU."""
    named = as_device("device_scope", device)
    chosen = current_device() if named is None else _core.Device(named)
    previous = set_current_device(chosen)
    try:
        yield chosen
    finally:
        set_current_device(previous)


class Properties(NamedTuple):
    """What a GPU is. `max_shared_bytes` is the most shared memory that one block can ask for."""

    name: str
    architecture: str
    capability: tuple[int, int]
    memory_bytes: int
    l2_cache_bytes: int
    multiprocessors: int
    warp_size: int
    max_threads_per_block: int
    max_shared_bytes: int


def properties(device: _core.Device | str | int | None = None) -> Properties:
    """The GPU's name, architecture and sizes."""
    return Properties(**_core._cuda_properties(as_device("properties", device)))


def device_name(device: _core.Device | str | int | None = None) -> str:
    """The GPU's product name."""
    return properties(as_device("device_name", device)).name


def device_attribute(attribute: int, device: _core.Device | str | int | None = None) -> int:
    """Any other property, by its number in CUDA's `CUdevice_attribute`."""
    return _core._cuda_device_attribute(attribute, as_device("device_attribute", device))


def free_bytes(device: _core.Device | str | int | None = None) -> int:
    """The bytes of the GPU's memory that no process has taken."""
    return _core._cuda_free_bytes(as_device("free_bytes", device))


def memory_pool(device: _core.Device | str | int | None = None) -> _core.MemoryPool:
    """The GPU's allocator."""
    return _core._cuda_memory_pool(as_device("memory_pool", device))


def driver_version() -> tuple[int, int]:
    """The newest CUDA that the driver can run."""
    return _core._cuda_driver_version()


def nvrtc_version() -> tuple[int, int]:
    """The major and minor version of NVRTC, which this loads."""
    return _core._cuda_nvrtc_version()


def cublas_version() -> tuple[int, int]:
    """The major and minor version of cuBLAS, which this loads."""
    return _core._cuda_cublas_version()


def cusolver_version() -> tuple[int, int]:
    """The major and minor version of cuSOLVER, which this loads."""
    return _core._cuda_cusolver_version()


def cudnn_version() -> tuple[int, int]:
    """The major and minor version of cuDNN, which this loads."""
    return _core._cuda_cudnn_version()


def sync_warnings_enabled() -> bool:
    """Whether each wait for a GPU, other than in a `synchronize` call, gives a `strida.exceptions.SyncWarning`."""
    return _core._cuda_sync_warnings_enabled()


def set_sync_warnings_enabled(enabled: bool) -> None:
    """Switches those warnings on or off. They are off at first, unless `STRIDA_WARN_SYNC=1`."""
    _core._cuda_set_sync_warnings_enabled(enabled)


def tf32_enabled() -> bool:
    """Whether float32 matrix products and convolutions may round their operands to TF32, to run on tensor cores."""
    return _core._cuda_tf32_enabled()


def set_tf32_enabled(enabled: bool) -> None:
    """Allows or forbids TF32, which has 10 bits of fraction. It is off at first, unless `STRIDA_TF32=1`."""
    _core._cuda_set_tf32_enabled(enabled)


def _pip_library_dirs() -> list[str]:
    """The folders `nvidia/*/lib` of installed packages, found without importing any of them."""
    folders = []
    for entry in sys.path:
        try:
            root = os.path.abspath(os.path.join(entry, "nvidia"))
            folders += [os.path.join(root, name, "lib") for name in sorted(os.listdir(root))]
        except (OSError, TypeError):
            continue
    return [folder for folder in folders if os.path.isdir(folder)]


_core._cuda_add_library_dirs(_pip_library_dirs())
