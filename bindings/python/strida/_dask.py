"""What Dask must be told to use Strida arrays as chunks. The rest goes through NumPy's protocols and pickle."""

import math
import sys
from typing import Any

import numpy

from strida import _core
from strida._core import Array
from strida._import_hooks import after_import


def _size_in_memory(x: Array) -> int:
    # A worker asks in the task's own thread, as the task ends. A result that stayed pending would keep inputs alive
    # that Dask believes to be gone, and leave its work to the thread that sends or spills it.
    _core.eval(x)
    whole = x.base
    return sys.getsizeof(x) + (x.nbytes if whole is None else min(x.nbytes, whole.nbytes))


def _token(self: Array) -> tuple[Any, ...]:
    """What Dask names an array by: its contents."""
    from dask.base import tokenize

    restore, (data, *description) = self.__reduce_ex__(5)
    return restore.__module__, tokenize(numpy.frombuffer(data, numpy.uint8)), *description


def _count(x: Array, axis: Any = None, keepdims: bool = False, dtype: Any = numpy.float64, **_unused: Any) -> Array:
    """How many elements go into each result of a reduction, on the chunk's device."""
    axes = range(x.ndim) if axis is None else numpy.lib.array_utils.normalize_axis_tuple(axis, x.ndim)
    shape = [1 if index in axes else length for index, length in enumerate(x.shape) if keepdims or index not in axes]
    return _core.full(shape, math.prod(x.shape[index] for index in axes), dtype, device=x.device)


def _to_numpy(x: Array) -> Any:
    return numpy.array(x.to_device("cpu"))


def _register_size() -> None:
    from dask.sizeof import sizeof

    sizeof.register(Array, _size_in_memory)


def _register_chunks() -> None:
    from dask.array import dispatch, register_chunk_type

    register_chunk_type(Array)
    dispatch.concatenate_lookup.register(Array, _core.concat)
    dispatch.numel_lookup.register(Array, _count)
    dispatch.to_numpy_dispatch.register(Array, _to_numpy)
    # The other tables give any type NumPy's function, which comes back to Strida. This one does not.
    dispatch.percentile_lookup.register(Array, dispatch.percentile_lookup.dispatch(numpy.ndarray))


def install() -> None:
    setattr(Array, "__dask_tokenize__", _token)  # noqa: B010 (the stub does not let a method be assigned)
    after_import("dask.sizeof", _register_size)
    after_import("dask.array", _register_chunks)
