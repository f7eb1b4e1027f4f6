"""Runs tables of expressions, written for a namespace `xp`, with Strida and with NumPy."""

import re
import warnings

import numpy as np
import pytest
from support import LAYOUTS, assert_equal, no_precompiling

import strida

# One dtype of each kind, each in another layout. CPU arrays of these sizes take both the immediate and deferred path.
VARIANTS = [
    ("bool", "stepped"),
    ("uint8", "reversed"),
    ("int32", "f_order"),
    ("float16", "unaligned"),
    ("float64", "reversed"),
    ("complex64", "f_order"),
]


def evaluate(source, xp, inputs, layout="c_order"):
    arrays = {name: LAYOUTS[layout](xp, x) if x.ndim and x.size else xp.array(x) for name, x in inputs.items()}
    return eval(source, {"xp": xp, "np": np, "nan": np.nan, "inf": np.inf, **arrays})


def _compare(actual, expected, compare):
    __tracebackhide__ = True
    if isinstance(expected, tuple | list):
        assert type(actual) is type(expected)
        for result, reference in zip(actual, expected, strict=True):
            _compare(result, reference, compare)
    elif isinstance(expected, bool):
        assert actual is expected
    else:
        assert isinstance(actual, strida.Array)
        assert actual.device == strida.default_device()
        compare(actual, np.asarray(expected))


def check(source, inputs, layout="c_order", compare=assert_equal):
    """The results are NumPy's, or where NumPy refuses a dtype, so does Strida."""
    __tracebackhide__ = True
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = evaluate(source, np, inputs, layout)
    except TypeError:
        if all(x.dtype.kind == "f" for x in inputs.values()):
            raise
        with pytest.raises(TypeError):
            evaluate(source, strida, inputs, layout)
    else:
        _compare(evaluate(source, strida, inputs, layout), expected, compare)


def check_variants(source, make_inputs, compare=assert_equal):
    """`check` over dtypes, layouts and sizes, on the CPU alone: a GPU would compile a kernel for each."""
    __tracebackhide__ = True
    with no_precompiling():
        for dtype, layout in VARIANTS:
            for large in (False, True):
                check(source, make_inputs(dtype, large), layout, compare)


def check_error(source, inputs, ours=None):
    """Strida raises the built-in type that NumPy does, or else `ours`, and names the function that was called."""
    __tracebackhide__ = True
    with warnings.catch_warnings(action="ignore"), pytest.raises(Exception) as theirs:
        evaluate(source, np, inputs)
    builtin = next(base for base in theirs.type.__mro__ if base.__module__ == "builtins")
    name = re.match(r"xp\.(?:linalg\.)?(\w+)", source)[1]
    with pytest.raises(ours or builtin, match=f"^{name}: ") as raised:
        evaluate(source, strida, inputs)
    assert isinstance(raised.value, strida.Error)
