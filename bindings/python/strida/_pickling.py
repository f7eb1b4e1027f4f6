"""How arrays and compiled functions are pickled, and what pickles call.

Stored pickles hold the names of the `restore` functions and their arguments, so none of those may move or change. A
new format is a new function.
"""

import copyreg
import math
import pickle
import sys
import warnings
from typing import Any, Literal

import numpy

from strida import _core, cuda, exceptions
from strida._core import Array, Device
from strida._generator import Generator


def _usable(name: str) -> Device:
    """The device that an array was pickled from, or else the default one: data must open on any machine."""
    device = Device(name)
    if device == "cpu" or device.index < cuda.device_count():
        return device
    default = _core.default_device()
    warnings.warn(
        f"pickle: an array from {device}, which this process does not have, is loaded on {default}", stacklevel=3
    )
    return default


def _swapped_if_big_endian(x: Array) -> Array:
    return x if sys.byteorder == "little" else x.byteswap()


def restore_array(data: Any, dtype: str, shape: tuple[int, ...], order: str, device: str, is_scalar: bool) -> Array:
    """An array from a buffer of little-endian elements in C or F order, which it copies."""
    element, raw = _core.result_type(dtype), numpy.frombuffer(data, numpy.uint8)
    if min(shape, default=0) < 0 or raw.size != math.prod(shape) * element.itemsize:
        raise exceptions.ValueError(f"pickle: {raw.size} bytes are not an array of {dtype} with shape {shape}")
    values = raw.view(element).reshape(shape, order="F" if order == "F" else "C")
    x = _swapped_if_big_endian(_core.asarray(values, device=_usable(device)))
    return x[()] if is_scalar else x


def restore(values: numpy.ndarray[Any, Any], device: str) -> Array:
    """An array from NumPy's pickle of its values."""
    return _core.asarray(values, device=_usable(device))


def restore_generator(kind: type[Generator], state: dict[str, Any]) -> Generator:
    generator = kind(0)
    generator.state = state
    return generator


def _reduce(self: Array, protocol: int = 0, /) -> tuple[Any, ...]:
    """Pickles the elements and the device. From protocol 5, a contiguous CPU array lends its memory with no copy."""
    order: Literal["C", "F"] = "F" if self.flags.fnc else "C"
    raw = _core.ascontiguousarray(_swapped_if_big_endian(self).ravel(order)).view(numpy.uint8).to_device("cpu")
    # Operations on an array stay deferred while it is exported read-only.
    raw.setflags(write=False)
    data = pickle.PickleBuffer(raw) if protocol >= 5 else bytes(raw.data)
    return restore_array, (data, self.dtype.name, self.shape, order, str(self.device), _core._acts_as_scalar(self))


def _reduce_function(function: Any) -> tuple[Any, ...]:
    """Pickles a compiled function or method by name, as Python does its own; by its public name if it has one."""
    import pkgutil

    name = function.__name__
    if hasattr(function, "__self__"):
        return getattr, (function.__self__, name)
    for module in ("strida", "strida.linalg", "strida.special", "strida.nn", "strida.distance", "strida.cuda"):
        if getattr(sys.modules[module], name, None) is function:
            return pkgutil.resolve_name, (f"{module}:{name}",)
    return pkgutil.resolve_name, (f"{function.__module__}:{function.__qualname__}",)


def install() -> None:
    # The extension has nanobind types of its own, so this reaches no other library's functions.
    for example in (_core.asarray, Array.sum, Device("cpu").__reduce__):
        copyreg.pickle(type(example), _reduce_function)
    setattr(Array, "__reduce__", _reduce)  # noqa: B010 (the stub does not let a method be assigned)
    setattr(Array, "__reduce_ex__", _reduce)  # noqa: B010
