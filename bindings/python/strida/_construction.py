"""NumPy's ways to make an array from Python objects: buffers, iterators, functions and subscripts."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy

from strida import _core, exceptions
from strida._core import Array, Device

__all__ = [
    "asanyarray",
    "asarray_chkfinite",
    "c_",
    "frombuffer",
    "fromfunction",
    "fromiter",
    "mgrid",
    "ogrid",
    "r_",
    "require",
]

# There are no subclasses to keep.
asanyarray = _core.asarray


def device_among(objects: Iterable[object]) -> Device | None:
    """The device of the first Strida array."""
    return next((entry.device for entry in objects if isinstance(entry, Array)), None)


def _over_buffer(host: numpy.ndarray[Any, Any], device: Device | str | None) -> Array:
    """Shares memory that can change, if it can be shared. A copy of any other acts alike, and its operations fuse."""
    place = Device(device or _core.default_device())
    is_aligned = all(step % host.itemsize == 0 for step in (host.ctypes.data, *host.strides))
    shares = place == "cpu" and host.flags.writeable and host.dtype.isnative and is_aligned
    return _core.asarray(host, device=place, copy=not shares)


def ndarray(
    shape: Any,
    dtype: Any = float,
    buffer: Any = None,
    offset: int = 0,
    strides: Any = None,
    order: Any = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """What calling the type does."""
    if buffer is None and strides is None:
        return _core.empty(shape, dtype, order or "C", device=device)
    return _over_buffer(numpy.ndarray(shape, dtype, buffer, offset, strides, order), device)


def frombuffer(
    buffer: Any, dtype: Any = float, count: int = -1, offset: int = 0, *, device: Device | str | None = None
) -> Array:
    """The bytes of a buffer as a vector, which on the CPU shares them if they are writable, aligned and native."""
    return _over_buffer(numpy.frombuffer(buffer, dtype, count, offset), device)


def fromiter(iter: Iterable[Any], dtype: Any, count: int = -1, *, device: Device | str | None = None) -> Array:
    """The first `count` numbers of an iterable, or all of them, as a vector."""
    return _core.asarray(numpy.fromiter(iter, dtype, count), device=device)


def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: Any = float, device: Device | str | None = None, **kwargs: Any
) -> Any:
    """What `function` gives for arrays of `shape` that hold each element's position along each axis."""
    positions = _core.indices(shape, dtype, sparse=True, device=device)
    return function(*(_core.broadcast_to(position, shape).copy() for position in positions), **kwargs)


def asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> Array:
    """`asarray`, with a ValueError for an infinity or a NaN."""
    array = _core.asarray(a, dtype, order)
    if not _core.isfinite(array).all():
        raise exceptions.ValueError("asarray_chkfinite: the array holds an infinity or a NaN")
    return array


def require(a: Any, dtype: Any = None, requirements: Iterable[str] | None = None) -> Array:
    """`a` as an array, copied if need be to have this dtype and these flags: "C", "F", "W", "A", "O" and "E"."""
    letters = {"F" if name.upper() == "FORTRAN" else name[:1].upper() for name in requirements or ()}
    if letters >= {"C", "F"} or not letters <= set("CFWAOE"):
        raise exceptions.ValueError(f"require: no array meets the requirements {requirements!r}")
    array = _core.asarray(a, dtype, "F" if "F" in letters else "C" if "C" in letters else "K")
    return array.copy("K") if "O" in letters or ("W" in letters and not array.flags.writeable) else array


def _is_count(step: Any) -> bool:
    """A complex step in a slice stands for a number of points, with the stop among them."""
    return isinstance(step, complex | numpy.complexfloating)


def _points(part: slice, device: Device | None) -> Array:
    start = 0 if part.start is None else part.start
    if _is_count(part.step):
        points: Array = _core.linspace(start, part.stop, int(abs(part.step)), device=device)
        return points
    return _core.arange(start, part.stop, part.step, device=device)


class _Grid:
    """The coordinates of the points of a grid that slices describe, where a step such as `5j` is a number of points."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _points(key, None)
        slices = [(0 if part.start is None else part.start, part.stop, part.step or 1) for part in key]
        dtype = _core.result_type(0, *(1.0 if _is_count(value) else value for part in slices for value in part))
        axes = []
        for start, stop, step in slices:
            count = int(abs(step)) if _is_count(step) else math.ceil((stop - start) / step)
            distance = (stop - start) / max(count - 1, 1) if _is_count(step) else step
            axes.append(_core.arange(count, dtype=dtype) * distance + start)
        grids = _core.meshgrid(*axes, indexing="ij", sparse=self._sparse, copy=False)
        return grids if self._sparse else _core.asarray(_core.stack(grids), order="C")


class _Joiner:
    """The arrays, numbers and slices in a subscript, joined into one array. A first string such as "0,2,1" gives the
    axis, the least rank, and where the axes of an array of lower rank go."""

    def __init__(self, axis: int, rank: int, place: int) -> None:
        self._defaults = (axis, rank, place)

    def __getitem__(self, key: Any) -> Array:
        entries = list(key) if isinstance(key, tuple) else [key]
        axis, rank, place = self._defaults
        if entries and isinstance(entries[0], str):
            given = [int(number) for number in entries.pop(0).split(",")]
            axis, rank, place = (*given, *self._defaults[len(given) :])
        device = device_among(entries)
        arrays, dtypes = [], []
        for entry in entries:
            if isinstance(entry, slice):
                array = _points(entry, device)
            else:
                array = _core.asarray(entry, device=None if isinstance(entry, Array) else device)
            # Python's numbers stay weak.
            dtypes.append(entry if isinstance(entry, int | float | complex) else array.dtype)
            missing = max(rank - array.ndim, 0)
            before = place if place >= 0 else place + missing + 1
            arrays.append(array.reshape(((1,) * before)[:missing] + array.shape + (1,) * (missing - before)))
        return _core.concat(arrays, axis, dtype=_core.result_type(*dtypes), casting="unsafe")


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)
r_ = _Joiner(axis=0, rank=1, place=-1)
c_ = _Joiner(axis=-1, rank=2, place=0)
