"""What NumPy's and SciPy's ufuncs do when they meet a Strida array. `ndarray + x` and `ndarray += x` come here too."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy

from strida import _core, special
from strida._core import Array
from strida._numpy_fallback import PLAIN_ARRAYS, leave_to_numpy

_PLAIN_TYPES = PLAIN_ARRAYS.union(
    [bool, int, float, complex, list, tuple, range], [numpy.dtype(code).type for code in "?bhilqBHILQefdFD"]
)

_counterparts: dict[numpy.ufunc, Callable[..., Any]] = {}


def _counterpart_of_other(ufunc: numpy.ufunc) -> Callable[..., Any] | None:
    """Strida's function for a ufunc that is not in NumPy's own namespace."""
    name = ufunc.__name__
    if name == "clip" and ufunc is numpy._core.umath.clip:  # type: ignore[attr-defined]
        return _core.clip
    theirs = getattr(sys.modules.get("scipy.special"), name, None)
    # SciPy wraps its ufuncs when it follows the Array API standard.
    return getattr(special, name, None) if getattr(theirs, "__wrapped__", theirs) is ufunc else None


def _is_plain(operand: object) -> bool:
    # bfloat16's scalar type is not listed, since ml_dtypes may not be imported.
    return type(operand) in _PLAIN_TYPES or isinstance(operand, numpy.generic)


def _is_known(operand: object) -> bool:
    """Whether this operand has no claim of its own on the call."""
    override = getattr(type(operand), "__array_ufunc__", numpy.ndarray.__array_ufunc__)
    return isinstance(operand, Array) or override is numpy.ndarray.__array_ufunc__


def _obstacle(counterpart: object, method: str, inputs: tuple[object, ...], keywords: dict[str, Any]) -> str | None:
    """Why Strida's function should not be tried, if it should not."""
    if counterpart is None or not hasattr(counterpart, method):
        return "Strida has no such function" if method == "__call__" else f"Strida has no `{method}` for this function"
    written = inputs[:1] if method == "at" else keywords.get("out", ())
    if not all(target is None or isinstance(target, Array) for target in written):
        return "Strida does not write to a NumPy array"
    # The second input of `at` is a subscript.
    for operand in inputs[::2] if method == "at" else inputs:
        if not _is_plain(operand):
            return f"Strida takes no operand of type {type(operand).__name__}"
    return None


def _array_ufunc(self: Array, ufunc: numpy.ufunc, method: str, *inputs: object, **keywords: Any) -> Any:
    """Runs Strida's function of the same name, or failing that NumPy's, on the memory of CPU arrays."""
    counterpart = _counterparts.get(ufunc) or _counterpart_of_other(ufunc)
    refusal: TypeError | str | None
    try:
        if counterpart and method == "__call__" and not keywords and _PLAIN_TYPES.issuperset(map(type, inputs)):
            return counterpart(*inputs)
        if not all(map(_is_known, (*inputs, *keywords.get("out", ()), keywords.get("where")))):
            return NotImplemented
        if (refusal := _obstacle(counterpart, method, inputs, keywords)) is None:
            options = keywords | {"out": keywords["out"][0]} if len(keywords.get("out", ())) == 1 else keywords
            function = counterpart if method == "__call__" else getattr(counterpart, method)
            return _core._call_on(self, function, inputs, options)
    except TypeError as error:
        refusal = error
    return leave_to_numpy(ufunc.__name__, getattr(ufunc, method), inputs, keywords, refusal)


def install(namespace: Mapping[str, Any]) -> None:
    """Pairs each NumPy ufunc with the function of its name in `namespace`."""
    for name, function in namespace.items():
        ufunc = vars(numpy).get(name)
        if isinstance(ufunc, numpy.ufunc):
            _counterparts[ufunc] = function
    setattr(Array, "__array_ufunc__", _array_ufunc)  # noqa: B010 (the stub does not let a method be assigned)
    # Above NumPy's arrays, so that code which picks a library by it picks Strida, and below its masked arrays and
    # matrices, whose operators would otherwise stand aside.
    setattr(Array, "__array_priority__", 1.0)  # noqa: B010
