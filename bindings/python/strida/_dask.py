"""What Dask must be told to use Strida arrays as chunks. The rest goes through NumPy's protocols and pickle."""

import functools
import math
import sys
from typing import Any

import numpy

from strida import _core
from strida._core import Array
from strida._functional import to_host
from strida._import_hooks import after_import
from strida._numpy_fallback import replace_arrays


def _is_in_limited_worker() -> bool:
    try:
        return "distributed" in sys.modules and bool(
            sys.modules["distributed"].get_worker().memory_manager.memory_limit
        )
    except (ValueError, AttributeError):
        return False


@functools.cache
def _stop_keeping_freed_memory() -> None:
    # A worker spills until its process shrinks, and if that never happens it pauses for good.
    _core.memory_pool("cpu").set_enabled(False)


def _size_in_memory(x: Array) -> int:
    if _is_in_limited_worker():
        _stop_keeping_freed_memory()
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


class _Positions(numpy.ndarray[Any, Any]):
    """Where `percentile` tabulates the percentages that it was asked for.

    It asks for this vector by the chunks' type, which does not tell their device, and fills it from arrays on that
    device. So it stays on the host, from where it goes with any device. No element of the data comes here.
    """

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, to_host(value))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is not numpy.concatenate:
            return super().__array_function__(function, types, args, kwargs)
        return function([numpy.asarray(x) if isinstance(x, _Positions) else x for x in args[0]], *args[1:], **kwargs)


def _to_numpy(x: Array) -> Any:
    return numpy.asarray(to_host(x))


def _register_size() -> None:
    from dask.sizeof import sizeof

    sizeof.register(Array, _size_in_memory)


def _register_chunks() -> None:
    from dask.array import dispatch, register_chunk_type

    register_chunk_type(Array)
    dispatch.concatenate_lookup.register(Array, _core.concat)
    dispatch.numel_lookup.register(Array, _count)
    dispatch.to_numpy_dispatch.register(Array, _to_numpy)
    # The tables for `take`, `tensordot`, `einsum` and the rest give any type NumPy's function, which comes to Strida.
    dispatch.empty_lookup.register(Array, _Positions)
    dispatch.percentile_lookup.register(Array, dispatch.percentile_lookup.dispatch(numpy.ndarray))


def _let_shards_be_measured() -> None:
    """Dask's peer-to-peer rechunking, which it picks by itself for large jobs, learns the size of a shard from the
    buffer protocol, and has no hook for that. GPU arrays and bfloat16 have no buffer."""
    shuffle: Any = sys.modules["distributed.shuffle._core"]
    measure = getattr(shuffle, "_mean_shard_size", None)
    if measure is None:
        return

    def measure_any(shards: Any) -> Any:
        try:
            return measure(shards)
        except BufferError:
            return measure(replace_arrays(shards, lambda x: numpy.broadcast_to(numpy.uint8(0), x.nbytes)))

    shuffle._mean_shard_size = measure_any


def install() -> None:
    setattr(Array, "__dask_tokenize__", _token)  # noqa: B010 (the stub does not let a method be assigned)
    after_import("dask.sizeof", _register_size)
    after_import("dask.array", _register_chunks)
    after_import("distributed.shuffle._core", _let_shards_be_measured)
