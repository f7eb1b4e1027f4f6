"""The questions that programs ask about dtypes, which are NumPy's own objects."""

from typing import Any

import numpy

from strida import _core, exceptions

__all__ = ["finfo", "iinfo", "isdtype", "issubdtype"]

# The standard's kinds, as the letters of `dtype.kind`.
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def _is_bfloat16(dtype: object) -> bool:
    # Asking by name spares the import of ml_dtypes.
    return isinstance(dtype, numpy.dtype) and dtype.type.__name__ == "bfloat16"


def finfo(dtype: Any, /) -> "numpy.finfo[Any]":
    """The limits of a floating-point or complex dtype, or of an array's: `eps`, `max`, `smallest_normal` and so on."""
    found = _core.result_type(dtype)
    if _is_bfloat16(found):
        import ml_dtypes

        return ml_dtypes.finfo(found)  # type: ignore[no-untyped-call]
    if found.kind not in "fc":
        raise exceptions.ValueError(f"finfo: {found} is not a floating-point dtype")
    return numpy.finfo(found)


def iinfo(dtype: Any, /) -> "numpy.iinfo[Any]":
    """The limits of an integer dtype, or of an array's: `min`, `max` and `bits`."""
    found = _core.result_type(dtype)
    if found.kind not in "iu":
        raise exceptions.ValueError(f"iinfo: {found} is not an integer dtype")
    return numpy.iinfo(found)


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether `dtype` is the dtype `kind`, is of a kind such as "integral", or matches any of a tuple of those."""
    if not isinstance(dtype, numpy.dtype | type):
        raise exceptions.TypeError(f"isdtype: expected a dtype, but got {dtype!r}")
    found = _core.result_type(dtype)
    if isinstance(kind, tuple):
        return any([isdtype(found, entry) for entry in kind])  # noqa: C419 (every entry is checked)
    if isinstance(kind, numpy.dtype | type):
        return found == _core.result_type(kind)
    if not isinstance(kind, str):
        raise exceptions.TypeError(f"isdtype: a kind is a dtype, a name or a tuple of those, but got {kind!r}")
    if kind not in _KINDS:
        raise exceptions.ValueError(f"isdtype: kind must be one of {', '.join(map(repr, _KINDS))}, but got {kind!r}")
    return ("f" if _is_bfloat16(found) else found.kind) in _KINDS[kind]


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether the first dtype is the second or lies below it among NumPy's types; bfloat16 is a `floating`."""
    is_above_floats = isinstance(arg2, type) and arg2 in (numpy.floating, numpy.inexact, numpy.number)
    if is_above_floats and (_is_bfloat16(arg1) or getattr(arg1, "__name__", None) == "bfloat16"):
        return True
    return numpy.issubdtype(arg1, arg2)
