"""How code that is written for the Array API standard finds the namespace, and asks what it can do."""

import sys
from types import ModuleType
from typing import Any

import numpy

from strida import _core, cuda, exceptions
from strida._dtypes import isdtype
from strida._namespaces import placed_module

VERSION = "2025.12"
_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", VERSION)
_STANDARD_DTYPES = ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16")


class NamespaceInfo:
    """The standard's inspection functions. Every device has the same dtypes."""

    def __init__(self, device: _core.Device) -> None:
        self._device = device

    def capabilities(self) -> dict[str, bool | int]:
        """Which of the standard's optional features there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> _core.Device:
        """Where the namespace's new arrays went when this object was made."""
        return self._device

    def devices(self) -> tuple[_core.Device, ...]:
        """The CPU and every usable GPU."""
        return (_core.Device("cpu"), *(_core.Device(f"cuda:{index}") for index in range(cuda.device_count())))

    def default_dtypes(self, *, device: _core.Device | str | None = None) -> dict[str, numpy.dtype[Any]]:
        """The dtype that each kind of Python number becomes, and that of indices."""
        dtypes = self.dtypes(device=device)
        return {
            "real floating": dtypes["float64"],
            "complex floating": dtypes["complex128"],
            "integral": dtypes["int64"],
            "indexing": dtypes["int64"],
        }

    def dtypes(
        self, *, device: _core.Device | str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, numpy.dtype[Any]]:
        """The standard's dtypes of this kind, by name. The standard leaves out float16 and bfloat16."""
        if device is not None:
            _core.Device(device)
        dtypes = map(numpy.dtype, _STANDARD_DTYPES)
        return {dtype.name: dtype for dtype in dtypes if kind is None or isdtype(dtype, kind)}


def namespace_info() -> NamespaceInfo:
    """The Array API standard's inspection functions."""
    return NamespaceInfo(_core.default_device())


def _array_namespace(self: _core.Array, /, *, api_version: str | None = None) -> ModuleType:
    """The module `strida`, or for an array that is not on the default device, one whose new arrays go beside it."""
    if api_version is not None and api_version not in _VERSIONS:
        known = ", ".join(_VERSIONS)
        raise exceptions.ValueError(f"__array_namespace__: the versions are {known}, but got {api_version!r}")
    return sys.modules["strida"] if self.device == _core.default_device() else placed_module("strida", self.device)


setattr(_core.Array, "__array_namespace__", _array_namespace)  # noqa: B010 (the stub does not let a method be assigned)
