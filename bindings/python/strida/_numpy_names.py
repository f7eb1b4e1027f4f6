"""NumPy's older names for functions that the Array API standard renamed, and for their arguments."""

import typing as _typing

from strida import _core
from strida import exceptions as _exceptions

absolute = _core.abs
amax = _core.max
amin = _core.min
arccos = _core.acos
arccosh = _core.acosh
arcsin = _core.asin
arcsinh = _core.asinh
arctan = _core.atan
arctan2 = _core.atan2
arctanh = _core.atanh
around = _core.round
bitwise_not = _core.bitwise_invert
concatenate = _core.concat
conjugate = _core.conj
degrees = _core.rad2deg
fix = _core.trunc
invert = _core.bitwise_invert
left_shift = _core.bitwise_left_shift
mod = _core.remainder
ndarray = _core.Array
power = _core.pow
radians = _core.deg2rad
right_shift = _core.bitwise_right_shift
true_divide = _core.divide


def clip(
    a: _typing.Any,
    min: _typing.Any = None,
    max: _typing.Any = None,
    out: _core.Array | None = None,
    *,
    a_min: _typing.Any = None,
    a_max: _typing.Any = None,
) -> _core.Array:
    """The elements limited to the interval from `min` or `a_min` to `max` or `a_max`; None is no limit."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise _exceptions.ValueError("clip: a_min and a_max are other names for min and max, so give only one of each")
    return _core.clip(a, a_min if min is None else min, a_max if max is None else max, out)
