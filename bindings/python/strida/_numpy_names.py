"""NumPy's older names for functions that the Array API standard renamed."""

from strida import _core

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
