"""NumPy's print options. They are shared with NumPy, so that a program's arrays of both kinds print alike."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy
from numpy import get_printoptions as get_printoptions

from strida import _core
from strida._functional import to_host

__all__ = ["array2string", "array_repr", "array_str", "get_printoptions", "printoptions", "set_printoptions"]

# The options that the library's printer does not have, and the values that it acts as if they had.
_FIXED = {
    "floatmode": "maxprec",
    "formatter": None,
    "infstr": "inf",
    "legacy": False,
    "nanstr": "nan",
    "override_repr": None,
    "sign": "-",
}


def _print_with_numpy(x: _core.Array, is_repr: bool) -> str:
    if not is_repr:
        return str(to_host(x))
    text = repr(numpy.asarray(to_host(x)))
    return text if x.device == "cpu" else f"{text[:-1]}, device='{x.device}')"


def _follow_numpy() -> None:
    options: Any = numpy.get_printoptions()
    counts = [int(min(options[name], 2**31 - 1)) for name in ("precision", "edgeitems", "linewidth")]
    precision, edgeitems, linewidth = counts
    is_plain = all(options.get(name, value) == value for name, value in _FIXED.items()) and min(counts[1:]) > 0
    if is_plain:
        threshold = int(max(min(options["threshold"], sys.maxsize), -1))
        _core._set_print_options(precision, threshold, edgeitems, linewidth, bool(options["suppress"]))
    _core._set_printer(None if is_plain else _print_with_numpy)


def set_printoptions(*args: Any, **kwargs: Any) -> None:
    """Sets how arrays print, NumPy's too: `precision`, `threshold`, `edgeitems`, `linewidth`, `suppress` and so on."""
    numpy.set_printoptions(*args, **kwargs)
    _follow_numpy()


@contextlib.contextmanager
def printoptions(*args: Any, **kwargs: Any) -> Iterator[Any]:
    """`set_printoptions` for the length of a `with` block."""
    try:
        with numpy.printoptions(*args, **kwargs) as options:
            _follow_numpy()
            yield options
    finally:
        _follow_numpy()


def array2string(a: Any, *args: Any, **kwargs: Any) -> str:
    """The elements as text, with NumPy's options, such as `precision`, `separator` and `formatter`."""
    return numpy.array2string(numpy.asarray(to_host(a)), *args, **kwargs)


def array_str(a: Any, *args: Any, **kwargs: Any) -> str:
    """`str(a)` with its own `max_line_width`, `precision` and `suppress_small`."""
    return numpy.array_str(numpy.asarray(to_host(a)), *args, **kwargs)


def array_repr(arr: Any, *args: Any, **kwargs: Any) -> str:
    """NumPy's `repr` of the elements, with its own `max_line_width`, `precision` and `suppress_small`."""
    return numpy.array_repr(numpy.asarray(to_host(arr)), *args, **kwargs)
