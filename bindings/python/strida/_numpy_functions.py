"""What NumPy's functions, other than ufuncs, do when they meet a Strida array, as an argument or as `like`."""

import functools
import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy

from strida import _core
from strida._core import Array
from strida._numpy_fallback import PLAIN_ARRAYS, leave_to_numpy, replace_arrays

_MODULES = {"numpy": "strida", "numpy.linalg": "strida.linalg", "numpy.lib.stride_tricks": "strida.lib.stride_tricks"}
# NumPy's, which read no more than shapes and dtypes.
_DESCRIPTIONS = (numpy.common_type, numpy.einsum_path)
# Strida's would be asked about its own copy of a NumPy operand.
_MEMORY_QUESTIONS = (numpy.may_share_memory, numpy.shares_memory)
# The type of the functions that look at their arguments. Any other comes here because of `like`.
_DISPATCHER = type(numpy.sum)
_NOT_GIVEN = numpy._NoValue
_NUMPY_ARRAY = numpy.empty(0)


@functools.cache
def _counterpart(function: Any) -> Callable[..., Any] | None:
    module = _MODULES.get(function.__module__)
    return getattr(sys.modules[module], function.__name__, None) if module else None


def _without_values(x: Array) -> Any:
    return numpy.broadcast_to(numpy.zeros((), x.dtype), x.shape)


def _make_like(like: Array, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A new array, with the device of `like` as the default. What Strida cannot make, NumPy makes and Strida copies."""
    if (counterpart := _counterpart(function)) is not None:
        return _core._call_on(like, counterpart, args, kwargs)
    return _core.asarray(function(*args, **kwargs), device=like.device)


def _array_function(
    self: Array, function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Runs Strida's function of the same name, or failing that NumPy's, on the memory of CPU arrays."""
    if not isinstance(function, _DISPATCHER):
        return _make_like(self, function, args, kwargs)
    refusal: TypeError | str
    if not PLAIN_ARRAYS.issuperset(types):
        others = [kind for kind in types if kind not in PLAIN_ARRAYS]
        if any(getattr(kind, "__array_function__", None) is not numpy.ndarray.__array_function__ for kind in others):
            return NotImplemented
        refusal = f"Strida takes no operand of type {others[0].__name__}"
    elif (counterpart := _counterpart(function)) is None:
        if function in _DESCRIPTIONS:
            args = replace_arrays(args, _without_values)
        refusal = "Strida has no such function"
    elif len(types) > 1 and function in _MEMORY_QUESTIONS and self.device == "cpu":
        refusal = "the memory is NumPy's"
    else:
        given = {key: value for key, value in kwargs.items() if value is not _NOT_GIVEN} if kwargs else kwargs
        try:
            return _core._call_on(self, counterpart, args, given)
        except TypeError as error:
            # Dask asks for records to learn whether a library has them, and would go on with NumPy's arrays.
            if function is numpy.empty_like and numpy.dtype(kwargs.get("dtype")).names:
                raise
            refusal = error

    def in_numpy(*args: Any, **kwargs: Any) -> Any:
        # Calling `function` would come back here if some other kind of container held a Strida array.
        return _NUMPY_ARRAY.__array_function__(function, (), args, kwargs)

    return leave_to_numpy(function.__name__, in_numpy, args, kwargs, refusal)


def install() -> None:
    setattr(Array, "__array_function__", _array_function)  # noqa: B010 (the stub does not let a method be assigned)
