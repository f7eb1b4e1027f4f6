"""What NumPy's functions, other than ufuncs, do when they meet a Strida array."""

from collections.abc import Callable, Collection
from typing import Any

import numpy

from strida import linalg
from strida._core import Array, cross

_COUNTERPARTS: dict[object, Callable[..., Any]] = {
    numpy.cross: cross,
    **{getattr(numpy.linalg, name): vars(linalg)[name] for name in numpy.linalg.__all__ if name in vars(linalg)},
}
_PLAIN_TYPES = frozenset([Array, numpy.ndarray])
_NUMPY_ARRAY = numpy.empty(0)


def _array_function(self: Array, function: Any, types: Collection[type], args: Any, kwargs: dict[str, Any]) -> Any:
    """Runs Strida's linear algebra. Anything else goes as it would for a NumPy array, on the memory of CPU arrays."""
    counterpart = _COUNTERPARTS.get(function)
    if counterpart is not None and _PLAIN_TYPES.issuperset(types) and not isinstance(kwargs.get("out"), numpy.ndarray):
        return counterpart(*args, **kwargs)
    others = tuple(kind for kind in types if kind is not Array)
    return _NUMPY_ARRAY.__array_function__(function, others, args, kwargs)


def install() -> None:
    setattr(Array, "__array_function__", _array_function)  # noqa: B010 (the stub does not let a method be assigned)
