"""Runs one form, and judges its results against the reference's for the same operands.

An inexact result must be as good as the true result of operands that were each wrong by a few rounding errors, rounded
a few times more. So the bound follows the conditioning of the step, and no step inherits another's error.
"""

import contextlib
import functools

import ml_dtypes
import numpy as np
from support import BFLOAT16, assert_equal, epsilon, is_inexact

import strida

from .forms import DRAWN, ELEMENTWISE, EXACT, FACTORED
from .reference import PRECISE, REFERENCE

# "A few": the largest bound that test_special.py holds a function to is 12 units, and a reference has its own error.
ROUNDINGS = 16
# Half types are computed in float32, so their error is that of the few results that a form rounds.
HALF_ROUNDINGS = 4
INDEX_OPERANDS = "ijm"


def is_moderate(values):
    sizes = np.abs(values.astype(np.complex128 if values.dtype.kind == "c" else np.float64))
    return bool(np.all((sizes < 9) & (sizes > 1 / 64) | (sizes == 0)))


@functools.lru_cache(maxsize=4096)
def _compiled(source):
    return compile(source, "<form>", "eval")


def _updated(write, x):
    x = x.copy()
    write(x)
    return x


def _pulled_back(function, x, cotangent, expected):
    return strida.vjp(function, x)[1](cotangent)[0] if isinstance(x, strida.Array) else expected()


def results_of(source, xp, operands):
    scope = {"xp": xp, "nan": np.nan, "inf": np.inf, "updated": _updated, "pulled_back": _pulled_back, **operands}
    results = eval(_compiled(source), scope)
    return [xp.asarray(result) for result in (results if isinstance(results, tuple | list) else [results])]


def _widened(x):
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def _in_double(source, operands, change=lambda x: x):
    wide = {name: x if name in INDEX_OPERANDS else change(_widened(x)) for name, x in operands.items()}
    return results_of(source, REFERENCE, wide)


def _true_results(source, operands, dtype, change=lambda x: x):
    """In more precision than `dtype` has, where the reference offers that."""
    # NumPy's running sum drifts in float32, and would be no true result.
    source = source.replace("dtype='float32'", "dtype='float64'")
    if epsilon(dtype) < 1e-10:
        with contextlib.suppress(TypeError):
            return list(map(_widened, _in_double(source, operands, lambda x: change(x * np.longdouble(1)))))
    return _in_double(source, operands, change)


def expected_results(source, operands, uniform):
    """What NumPy gives. It has no bfloat16, so there the values come from float64 and the dtypes from float16."""
    dtypes = [x.dtype for name, x in operands.items() if name not in INDEX_OPERANDS]
    if uniform:
        # As in SciPy, the special ufuncs have no half types.
        widens = source.startswith("xp.special.") and "axis" not in source and dtypes[0].itemsize == 2
        dtype = np.float32 if widens else dtypes[0]
        return [x.astype(dtype) if x.dtype.kind == "f" else x for x in _in_double(source, operands)]
    # To round to decimals is to scale in the array's own dtype, which ml_dtypes lets NumPy do in bfloat16 too.
    if BFLOAT16 not in dtypes or source.startswith(("xp.round(", "xp.around(")):
        return results_of(source, REFERENCE, operands)
    halves = {name: x.astype(np.float16) if x.dtype == BFLOAT16 else x for name, x in operands.items()}
    pairs = zip(_in_double(source, operands), results_of(source, REFERENCE, halves), strict=True)
    return [x.astype(BFLOAT16 if half.dtype == np.float16 else half.dtype) for x, half in pairs]


def _size(x):
    return np.nan_to_num(np.abs(x), posinf=0)


def _perturbed(rng, errors, x):
    return x * (1 + rng.choice(errors, x.shape))


def _errors(actual, true):
    """An overflow counts as the largest finite number, which the true result may be just short of."""
    values, largest = _widened(actual), float(ml_dtypes.finfo(actual.dtype).max)
    agree = (actual == true.astype(actual.dtype)) | (np.isnan(values) & np.isnan(true))
    return np.where(agree, 0, np.abs(np.nan_to_num(values, nan=np.nan, posinf=largest, neginf=-largest) - true))


def _check_rounding(actual, position, source, operands, check, precise=False):
    each_element = check == ELEMENTWISE
    inexact = [x.dtype for x in (actual, *operands.values()) if is_inexact(x.dtype)]
    unit = max(map(epsilon, inexact[:1] if each_element else inexact))
    roundings = HALF_ROUNDINGS if unit > 1e-4 else ROUNDINGS
    if check == FACTORED:
        roundings *= max(max(x.shape) for x in operands.values())
    true = _true_results(source, operands, actual.dtype)[position]
    errors = _errors(actual, results_of(source, PRECISE, operands)[position] if precise else true)
    slack = unit * _size(true) + float(ml_dtypes.finfo(actual.dtype).smallest_subnormal)
    rng = np.random.default_rng(0)
    # Errors of one sign add up in a product or a sum; those of random signs show what cancels.
    for signs in [[1], *[[-1, 1]] * 16]:
        bounds = roundings * (slack if each_element else slack.max(initial=0))
        if np.all(errors <= bounds):
            return
        change = functools.partial(_perturbed, rng, np.multiply(signs, unit))
        moved = _true_results(source, operands, actual.dtype, change)[position]
        if moved.shape == true.shape:
            slack = np.maximum(slack, _size(moved - true))
    if source.startswith("xp.special.") and actual.dtype == np.float64 and not precise:
        _check_rounding(actual, position, source, operands, check, precise=True)
        return
    worst = np.unravel_index(np.argmax(errors / bounds), errors.shape)
    bound = np.broadcast_to(bounds, errors.shape)[worst]
    raise AssertionError(f"{actual.dtype} {actual[worst]} at {worst} is not within {bound:.3g} of {true[worst]}")


def check_step(results, check, source, operands, uniform):
    pairs = zip(results, expected_results(source, operands, uniform), strict=True)
    for position, (actual, expected) in enumerate(pairs):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), (
            f"{actual.dtype} {actual.shape} should be {expected.dtype} {expected.shape}"
        )
        if check == DRAWN or actual.tobytes() == expected.tobytes():
            continue
        if check == EXACT or not is_inexact(actual.dtype):
            assert_equal(actual, expected)
        else:
            _check_rounding(actual, position, source, operands, check)
