"""Functions that call a Python function on parts of an array, and loops over elements."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

from strida import _core, exceptions
from strida._construction import device_among
from strida._core import Array

__all__ = ["apply_along_axis", "apply_over_axes", "mask_indices", "ndenumerate", "nditer", "piecewise", "vectorize"]


def to_host(value: Any) -> Any:
    """A NumPy copy of a Strida array on any device, or of each in a list or tuple. Anything else stays as it is."""
    if type(value) in (list, tuple):
        return type(value)(map(to_host, value))
    if not isinstance(value, Array):
        return value
    array = numpy.array(value.to_device("cpu"))
    return array[()] if _core._acts_as_scalar(value) else array


def _checked_axis(name: str, axis: int, x: Array) -> int:
    if not -x.ndim <= axis < x.ndim:
        raise exceptions.AxisError(f"{name}: axis {axis} is out of bounds for shape {x.shape}")
    return axis % x.ndim


def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any) -> Array:
    """The result of `func1d` for each vector along `axis`, whose place the result's axes take."""
    x = _core.asarray(arr)
    return _core._apply_along_axis(lambda line: _core.asarray(func1d(line, *args, **kwargs), device=x.device), axis, x)


def apply_over_axes(func: Callable[[Array, int], Any], a: Any, axes: int | Sequence[int]) -> Array:
    """`func(a, axis)` for each axis in turn, with an axis that it removes put back with length one."""
    x = _core.asarray(a)
    for given in axes if isinstance(axes, Sequence) else [axes]:
        axis = _checked_axis("apply_over_axes", given, x)
        result = _core.asarray(func(x, axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise exceptions.ValueError(f"apply_over_axes: the function turned shape {x.shape} into {result.shape}")
        x = result if result.ndim == x.ndim else _core.expand_dims(result, axis)
    return x


def piecewise(x: Any, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """Where each condition holds, the matching number, or function of those elements; one more covers the rest."""
    values = _core.asarray(x)
    conditions = _core.asarray(condlist, bool, device=values.device)
    if conditions.ndim == 0 or (conditions.ndim == 1 and values.ndim > 0):
        conditions = conditions[None]
    masks = list(conditions)
    if len(funclist) == len(masks) + 1:
        masks.append(~conditions.any(axis=0))
    if len(funclist) != len(masks):
        raise exceptions.ValueError(f"piecewise: {len(masks)} conditions do not go with {len(funclist)} functions")
    result = _core.zeros_like(values)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (picked := values[mask]).size > 0:
            result[mask] = piece(picked, *args, **kw)
    return result


def mask_indices(n: int, mask_func: Callable[[Array, int], Any], k: int = 0) -> tuple[Array, ...]:
    """The rows and columns of the elements that a function such as `triu` keeps of an `n` by `n` matrix."""
    return _core.nonzero(mask_func(_core.ones((n, n), int), k))


def ndenumerate(arr: Any) -> Iterator[tuple[tuple[int, ...], Array]]:
    """The subscript and the value of each element, in C order."""
    x = _core.asarray(arr)
    return ((position, x[position]) for position in itertools.product(*map(range, x.shape)))


class nditer:
    """A loop over 0-d views of the elements of arrays that broadcast together.

    The flags are "multi_index", "c_index" and "f_index", and those of an operand "readonly", "readwrite" and
    "writeonly". Order "K" is "F" if every array is contiguous in that order, and otherwise "C".
    """

    __module__ = "strida"

    def __init__(self, op: Any, flags: Sequence[str] = (), op_flags: Any = None, *, order: str = "K") -> None:
        given = op if isinstance(op, list | tuple) else [op]
        accesses = op_flags or ["readonly"]
        if isinstance(accesses[0], str):
            accesses = [accesses] * len(given)
        unknown = {*flags} - {"multi_index", "c_index", "f_index", "zerosize_ok"}
        unknown |= {*itertools.chain(*accesses)} - {"readonly", "readwrite", "writeonly"}
        if unknown or order not in ("C", "F", "A", "K") or any(entry is None for entry in given):
            raise exceptions.ValueError(f"nditer: cannot take the flags {sorted(unknown)}, order {order!r}, or None")
        views = _core.broadcast_arrays(*given)
        self.operands = tuple(
            _core.broadcast_to(view, view.shape) if "readonly" in access else view
            for view, access in zip(views, accesses, strict=True)
        )
        self.shape = views[0].shape
        self.itersize = views[0].size
        self._by_columns = order == "F" or (order != "C" and all(view.flags.f_contiguous for view in views))
        self._counts_columns = "f_index" in flags
        self.reset()

    def reset(self) -> None:
        """Goes back to the first element."""
        self.iterindex = 0
        self._is_started = False

    @property
    def finished(self) -> bool:
        return self.iterindex >= self.itersize

    @property
    def multi_index(self) -> tuple[int, ...]:
        return tuple(map(int, numpy.unravel_index(self.iterindex, self.shape, "F" if self._by_columns else "C")))

    @property
    def index(self) -> int:
        return int(numpy.ravel_multi_index(self.multi_index, self.shape, order="F" if self._counts_columns else "C"))

    @property
    def value(self) -> Any:
        values = tuple(self[i] for i in range(len(self.operands)))
        return values if len(values) > 1 else values[0]

    def iternext(self) -> bool:
        """Moves on, and says whether there is another element."""
        self.iterindex = min(self.iterindex + 1, self.itersize)
        return not self.finished

    def __getitem__(self, operand: int) -> Array:
        return self.operands[operand][(*self.multi_index, ...)]

    def __setitem__(self, operand: int, value: Any) -> None:
        self[operand][...] = value

    def __iter__(self) -> "nditer":
        return self

    def __next__(self) -> Any:
        if self._is_started:
            self.iternext()
        self._is_started = True
        if self.finished:
            raise StopIteration
        return self.value

    def __enter__(self) -> "nditer":
        return self

    def __exit__(self, *_error: object) -> None:
        """Nothing is buffered, so there is nothing to write back."""


class vectorize:
    """A Python function made to broadcast over arrays, with NumPy's options. It is a loop on the host, to which the
    arguments are copied; the results go to their device."""

    __module__ = "strida"

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: Any = None,
        doc: str | None = None,
        excluded: Any = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        self.pyfunc = pyfunc
        self._doc = doc
        self._excluded = set(excluded or ())
        self._signature = signature
        self._options = {"otypes": otypes, "excluded": excluded, "cache": cache, "signature": signature}
        if pyfunc is not None:
            self._adopt(pyfunc)

    def _adopt(self, pyfunc: Callable[..., Any]) -> None:
        self.pyfunc = pyfunc
        functools.update_wrapper(self, pyfunc, updated=())
        self.__doc__ = self._doc or self.__doc__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        pyfunc = self.pyfunc
        if pyfunc is None:
            # With options alone, it is a decorator.
            self._adopt(*args)
            return self
        device = device_among([*args, *kwargs.values()])

        def for_loop(key: int | str, value: Any) -> Any:
            return value if key in self._excluded else to_host(value)

        def for_function(key: int | str, value: Any) -> Any:
            is_core = isinstance(value, numpy.ndarray) and key not in self._excluded
            return _core.asarray(value, device=device) if is_core else value

        def on_cores(*cores: Any, **named: Any) -> Any:
            return to_host(_call_converted(pyfunc, for_function, cores, named))

        loop = numpy.vectorize(pyfunc if self._signature is None else on_cores, **self._options)
        result = _call_converted(loop, for_loop, args, kwargs)
        if isinstance(result, tuple):
            return tuple(_core.asarray(part, device=device) for part in result)
        return _core.asarray(result, device=device)


def _call_converted(
    function: Callable[..., Any], convert: Callable[[int | str, Any], Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    return function(
        *itertools.starmap(convert, enumerate(args)), **{key: convert(key, value) for key, value in kwargs.items()}
    )
