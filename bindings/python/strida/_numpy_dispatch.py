"""What NumPy's ufuncs do when they meet a Strida array. `ndarray + x` and `ndarray += x` come here too."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy

from strida._core import Array
from strida._core import ufunc as _strida_ufunc

# Operands with no meaning beyond their values, unlike a masked array, say.
_PLAIN_TYPES = frozenset(
    [Array, numpy.ndarray, numpy.memmap, bool, int, float, complex, list, tuple, range]
    + [numpy.dtype(code).type for code in "?bhilqBHILQefdFD"]
)

_KEYWORDS = frozenset(["axis", "casting", "dtype", "initial", "keepdims", "order", "out", "subok", "where"])

_counterparts: dict[numpy.ufunc, Callable[..., Any]] = {}


def _is_plain(operand: object) -> bool:
    # bfloat16's scalar type is not listed, since ml_dtypes may not be imported.
    return type(operand) in _PLAIN_TYPES or isinstance(operand, numpy.generic)


def _is_known(operand: object) -> bool:
    """Whether this operand has no claim of its own on the call."""
    override = getattr(type(operand), "__array_ufunc__", numpy.ndarray.__array_ufunc__)
    return isinstance(operand, Array) or override is numpy.ndarray.__array_ufunc__


def _on_host(operand: object) -> object:
    if isinstance(operand, tuple):
        return tuple(map(_on_host, operand))
    return numpy.asarray(operand) if isinstance(operand, Array) else operand


def _takes_call(counterpart: object, method: str, inputs: tuple[object, ...], keywords: dict[str, Any]) -> bool:
    """Whether Strida's function has this method and these keywords, and can write wherever the call writes."""
    written = inputs[:1] if method == "at" else keywords.get("out", ())
    if not all(target is None or isinstance(target, Array) for target in written):
        return False
    if isinstance(counterpart, _strida_ufunc):
        has_options = hasattr(counterpart, method) and _KEYWORDS.issuperset(keywords)
    else:
        has_options = method == "__call__" and keywords.keys() <= {"out"}
    # The second input of `at` is a subscript.
    return has_options and all(map(_is_plain, inputs[::2] if method == "at" else inputs))


def _array_ufunc(self: Array, ufunc: numpy.ufunc, method: str, *inputs: object, **keywords: Any) -> Any:
    """Runs Strida's function of the same name, or failing that NumPy's, on the memory of CPU arrays."""
    counterpart = _counterparts.get(ufunc)
    if counterpart is not None:
        if method == "__call__" and not keywords and _PLAIN_TYPES.issuperset(map(type, inputs)):
            return counterpart(*inputs)
        if _takes_call(counterpart, method, inputs, keywords):
            if method == "__call__":
                return counterpart(*inputs, *keywords.pop("out", ()), **keywords)
            return getattr(counterpart, method)(*inputs, **keywords)
    outputs = keywords.get("out", ())
    if not all(map(_is_known, inputs + outputs)):
        return NotImplemented
    result = getattr(ufunc, method)(*map(_on_host, inputs), **{key: _on_host(value) for key, value in keywords.items()})
    return outputs[0] if len(outputs) == 1 else result


def install(namespace: Mapping[str, Any]) -> None:
    """Pairs each NumPy ufunc with the function of its name in `namespace`."""
    for name, function in namespace.items():
        ufunc = vars(numpy).get(name)
        if isinstance(ufunc, numpy.ufunc):
            _counterparts[ufunc] = function
    setattr(Array, "__array_ufunc__", _array_ufunc)  # noqa: B010 (the stub does not let a method be assigned)
