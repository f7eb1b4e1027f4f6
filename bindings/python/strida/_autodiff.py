"""Reverse-mode gradients, with JAX's names, over arrays and nested lists, tuples and dicts of them."""

import functools
import inspect
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from strida import _core
from strida._core import Array, Device
from strida._trees import leaves, map_leaves, matching_leaves, with_leaves

__all__ = ["custom_vjp", "grad", "stop_gradient", "value_and_grad", "vjp"]


class _Outline(NamedTuple):
    """An array without its values, so that a rule kept for later holds no memory."""

    shape: tuple[int, ...]
    dtype: Any
    device: Device


def _outlines(arrays: Sequence[Array]) -> list[_Outline]:
    return [_Outline(array.shape, array.dtype, array.device) for array in arrays]


_HOLE = object()


def _structure(tree: Any) -> Any:
    """The tree with a hole in place of each array."""
    return map_leaves(lambda leaf: _HOLE if isinstance(leaf, Array) else leaf, tree)


def _with_arrays(structure: Any, arrays: Sequence[Array]) -> Any:
    remaining = iter(arrays)
    return map_leaves(lambda leaf: next(remaining) if leaf is _HOLE else leaf, structure)


def _as_arrays(name: str, values: Sequence[Any], neighbours: Any = None) -> list[Array]:
    """Numbers and NumPy arrays go to the device of the first Strida array among `values` or `neighbours`."""
    if all(isinstance(value, Array) for value in values):
        return list(values)
    device = next((leaf.device for leaf in leaves([values, neighbours]) if isinstance(leaf, Array)), None)
    try:
        return [value if isinstance(value, Array) else _core.asarray(value, device=device) for value in values]
    except TypeError as error:
        raise TypeError(f"{name}: expected arrays, or lists, tuples and dicts of them ({error})") from error


def _as_gradients(name: str, structure: Any, given: Any, outlines: Sequence[_Outline]) -> list[Array]:
    """None stands for zeros."""
    gradients = []
    for value, (shape, dtype, device) in zip(matching_leaves(name, structure, given), outlines, strict=True):
        if value is None:
            gradients.append(_core.zeros(shape, dtype=dtype, device=device))
        else:
            gradients.append(value if isinstance(value, Array) else _core.asarray(value, device=device))
    return gradients


def _positions(name: str, argnums: Sequence[int], count: int) -> list[int]:
    if outside := [number for number in argnums if not -count <= number < count]:
        raise TypeError(f"{name}: cannot choose argument {outside[0]} of a call with {count} positional arguments")
    positions = [number % count for number in argnums]
    if len(set(positions)) != len(positions):
        raise ValueError(f"{name}: the argument numbers {tuple(argnums)} name one argument twice")
    return positions


def _replaced(arguments: Sequence[Any], positions: Sequence[int], values: Sequence[Any]) -> list[Any]:
    replacements = dict(zip(positions, values, strict=True))
    return [replacements.get(position, argument) for position, argument in enumerate(arguments)]


def _by_position(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """All the arguments of a call, defaults included."""
    if not kwargs and not getattr(inspect.unwrap(function), "__defaults__", None):
        return args
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    if unplaced := [name for name in bound.kwargs if name in kwargs]:
        raise TypeError(f"custom_vjp: the arguments {unplaced} have no position for their gradients")
    return bound.args


def _pair(name: str, result: Any, what: str) -> tuple[Any, Any]:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError(f"{name}: the function must return a pair of its value and {what}, not {type(result).__name__}")
    return result[0], result[1]


def _constant(leaf: Any) -> Any:
    if isinstance(leaf, Array):
        return _core._stop_gradient(leaf)
    # Any other object might hold arrays, whose gradients would go on flowing.
    if not isinstance(leaf, numbers.Number | str | np.ndarray | np.generic):
        raise TypeError(
            f"stop_gradient: expected arrays, or lists, tuples and dicts of them, not {type(leaf).__name__}"
        )
    return leaf


def stop_gradient(x: Any) -> Any:
    """The same values as constants, through which no gradient flows back; `x` may be a nest of arrays."""
    return map_leaves(_constant, x)


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """A function that gives `fun`'s value, a real 0-d array, and its gradient by the arguments at `argnums`.

    With `has_aux`, `fun` returns a pair, of which the first is differentiated, and the value is that pair.
    """
    if not callable(fun):
        raise TypeError(f"grad: expected a function, but got {type(fun).__name__}")
    chosen_numbers = [operator.index(number) for number in (argnums if isinstance(argnums, Sequence) else [argnums])]

    @functools.wraps(fun)
    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        positions = _positions("grad", chosen_numbers, len(args))
        chosen = tuple(args[position] for position in positions)
        aux = None

        def run(arrays: list[Array]) -> list[Array]:
            nonlocal aux
            value = fun(*_replaced(args, positions, with_leaves(chosen, arrays)), **kwargs)
            if has_aux:
                value, aux = _pair("grad", value, "anything else")
            if value is None or isinstance(value, tuple | list | dict):
                raise TypeError(
                    f"grad: the function must return a real 0-d array, not {type(value).__name__}; has_aux allows more"
                )
            return _as_arrays("grad", [value], arrays)

        (value,), arrays = _core._value_and_grad(run, _as_arrays("grad", leaves(chosen), args))
        gradients = with_leaves(chosen, arrays)
        return (value, aux) if has_aux else value, gradients if isinstance(argnums, Sequence) else gradients[0]

    return differentiated


def grad(fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """A function that gives the gradient of `fun`, whose value is a real 0-d array, by the arguments at `argnums`.

    With `has_aux`, `fun` returns a pair, and the result is the pair of the first's gradient and the second.
    """
    both = value_and_grad(fun, argnums, has_aux)

    @functools.wraps(fun)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return gradient


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, and a function from a gradient of that to the tuple of the primals' gradients.

    With `has_aux`, `fun` returns a pair, and its second comes third.
    """
    value = aux = None

    def run(arrays: list[Array]) -> list[Array]:
        nonlocal value, aux
        value = fun(*with_leaves(primals, arrays))
        if has_aux:
            value, aux = _pair("vjp", value, "anything else")
        value = with_leaves(value, _as_arrays("vjp", leaves(value), arrays))
        return leaves(value)

    backward = _core._vjp(run, _as_arrays("vjp", leaves(primals)))
    inputs, outputs, outlines = map_leaves(lambda _: ..., primals), _structure(value), _outlines(leaves(value))

    def pullback(cotangent: Any) -> tuple[Any, ...]:
        gradients: tuple[Any, ...] = with_leaves(inputs, backward(_as_gradients("vjp", outputs, cotangent, outlines)))
        return gradients

    return (value, pullback, aux) if has_aux else (value, pullback)


class custom_vjp:
    """Decorates a function whose gradient comes from the pair of functions given to its `defvjp`."""

    def __init__(self, fun: Callable[..., Any], nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun)
        self._function = fun
        self._fixed_numbers = sorted(operator.index(number) for number in nondiff_argnums)
        self._rule: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """`fwd(*args)` gives the value and any residuals, and `bwd(residuals, gradient)` each argument's gradient.

        The arguments at `nondiff_argnums` go to `bwd` first, and have no gradient. None stands for zeros.
        """
        self._rule = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not any(isinstance(leaf, Array) and _core._is_differentiated(leaf) for leaf in leaves([args, kwargs])):
            return self._function(*args, **kwargs)
        if self._rule is None:
            raise TypeError(f"custom_vjp: {self._function!r} has no gradient rule; call its defvjp first")
        forward, backward = self._rule
        args = _by_position(self._function, args, kwargs)
        fixed = [args[i] for i in _positions("custom_vjp", self._fixed_numbers, len(args))]
        positions = [i for i in range(len(args)) if not {i, i - len(args)} & set(self._fixed_numbers)]
        chosen = tuple(args[position] for position in positions)
        arguments = [leaf for leaf in leaves(chosen) if isinstance(leaf, Array)]
        inputs, outlines = _structure(chosen), _outlines(arguments)
        outputs = None

        def run(arrays: list[Array]) -> tuple[list[Array], list[Array], Callable[..., list[Array]]]:
            nonlocal outputs
            value, kept = _pair(
                "custom_vjp", forward(*_replaced(args, positions, _with_arrays(inputs, arrays))), "its residuals"
            )
            results = _as_arrays("custom_vjp", leaves(value), arrays)
            outputs = map_leaves(lambda _: ..., value)
            rule = functools.partial(
                _run_rule, functools.partial(backward, *fixed), _structure(kept), outputs, inputs, outlines
            )
            return results, [leaf for leaf in leaves(kept) if isinstance(leaf, Array)], rule

        results = _core._custom_vjp(run, arguments)
        return with_leaves(outputs, results)


def _run_rule(
    backward: Callable[..., Any],
    kept: Any,
    outputs: Any,
    inputs: Any,
    outlines: list[_Outline],
    residuals: list[Array],
    gradients: list[Array],
) -> list[Array]:
    returned = backward(_with_arrays(kept, residuals), with_leaves(outputs, gradients))
    if returned is None:
        raise TypeError("custom_vjp: the rule must return a tuple with a gradient for each argument, not None")
    given = matching_leaves("custom_vjp", inputs, returned)
    of_arrays = [gradient for gradient, leaf in zip(given, leaves(inputs), strict=True) if leaf is _HOLE]
    return _as_gradients("custom_vjp", [...] * len(outlines), of_arrays, outlines)
