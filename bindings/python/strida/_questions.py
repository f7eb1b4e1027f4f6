"""NumPy's questions about objects that may or may not be arrays."""

import math
from typing import Any

import numpy

from strida import _core, exceptions
from strida._core import Array

__all__ = [
    "array_equiv",
    "broadcast",
    "iscomplexobj",
    "isfortran",
    "isrealobj",
    "isscalar",
    "min_scalar_type",
    "ndim",
    "real_if_close",
    "shape",
    "size",
]


def _described(a: Any) -> Any:
    """Something with the shape and dtype of `a`, which may be strings or other objects too."""
    if hasattr(a, "shape") and hasattr(a, "dtype"):
        return a
    try:
        return numpy.asarray(a)
    except TypeError:
        # NumPy cannot read a list of arrays that are on a GPU.
        return _core.asarray(a)


def shape(a: Any) -> tuple[int, ...]:
    """The shape that `a` has as an array."""
    return tuple(_described(a).shape)


def ndim(a: Any) -> int:
    """The number of axes that `a` has as an array."""
    return len(shape(a))


def size(a: Any, axis: int | tuple[int, ...] | None = None) -> int:
    """The number of elements that `a` has as an array, along the given axes or in all."""
    lengths = shape(a)
    axes = range(len(lengths)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if not all(-len(lengths) <= entry < len(lengths) for entry in axes):
        raise exceptions.AxisError(f"size: axis {axis} is out of bounds for shape {lengths}")
    return math.prod(lengths[entry] for entry in axes)


def isscalar(element: object) -> bool:
    """Whether this is a number or a string, or a 0-d result that NumPy would give as a scalar."""
    return _core._acts_as_scalar(element) or numpy.isscalar(element)


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype of `x` is complex, whatever its values."""
    return bool(_described(x).dtype.kind == "c")


def isrealobj(x: Any) -> bool:
    """Whether the dtype of `x` is not complex."""
    return not iscomplexobj(x)


def isfortran(a: Array) -> bool:
    """Whether the array is contiguous in F order and not in C order."""
    return a.flags.fnc


def min_scalar_type(a: Any, /) -> numpy.dtype[Any]:
    """The smallest dtype of its kind that holds a number, or the dtype of an array that has axes."""
    if not isinstance(a, Array):
        return numpy.min_scalar_type(a)
    return a.dtype if a.ndim or a.dtype == numpy.float16 else numpy.min_scalar_type(a.item())


def array_equiv(a1: Any, a2: Any) -> bool:
    """Whether the two broadcast together and then have equal elements."""
    try:
        _core.broadcast_shapes(shape(a1), shape(a2))
    except ValueError:
        return False
    return bool(_core.equal(a1, a2).all())


def real_if_close(a: Any, tol: float = 100) -> Array:
    """The real part if every imaginary part is within `tol` epsilons of zero, or within `tol` if that is at most 1."""
    x = _core.asarray(a)
    if x.dtype.kind != "c":
        return x
    limit = tol * numpy.finfo(x.dtype).eps if tol > 1 else tol
    return x.real if (abs(x.imag) < limit).all() else x


class broadcast:
    """The shape that arrays broadcast to, and an iterator over their elements at each position of it."""

    __module__ = "strida"

    def __init__(self, *arrays: Any) -> None:
        views = _core.broadcast_arrays(*arrays)
        self.iters = tuple(view.flat for view in views)
        self.numiter = len(views)
        self.shape = views[0].shape if views else ()
        self.nd = self.ndim = len(self.shape)
        self.size = math.prod(self.shape)

    def __iter__(self) -> "broadcast":
        return self

    def __next__(self) -> tuple[Array, ...]:
        if not self.iters:
            raise StopIteration
        return tuple([next(elements) for elements in self.iters])
