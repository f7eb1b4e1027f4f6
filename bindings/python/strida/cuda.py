"""NVIDIA GPUs. The CUDA libraries are loaded on first use, from the system's toolkit or NVIDIA's pip packages."""

import os
import sys

from strida import _core

__all__ = ["device_count", "device_name", "is_available", "set_tf32_enabled", "tf32_enabled", "unavailable_reason"]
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


def device_name(device: _core.Device | str = "cuda") -> str:
    """The GPU's product name."""
    return _core._cuda_device_name(device)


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
