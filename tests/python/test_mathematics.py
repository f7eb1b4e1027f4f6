"""The elementwise functions that NumPy lacks or has not as ufuncs, and steps and exponents at every scale."""

import math

import ml_dtypes
import numpy as np
import pytest
from support import BFLOAT16, FLOATS, INTEGERS, Meter, assert_close, assert_equal, host, noise, sample, stored
from tables import check, check_error, check_variants

import strida

pytestmark = pytest.mark.usefixtures("device")

inf, nan = np.inf, np.nan
EDGES = np.array([-inf, -7, -2.5, -1.5, -0.5, -0.0, 0, 0.25, 0.5, 1, 2, 2.5, 3, 7.5, inf, nan])

EXACT = [
    "xp.round(x * 3)",
    "xp.round(x, 1)",
    "xp.around(x * 9, decimals=-1)",
    "x.round(3)",
    "xp.round(x, 400)",
    "xp.round(x, 1, xp.zeros_like(x))",
    "xp.modf(x)",
    "xp.frexp(x)",
    "xp.divmod(x, 3)",
    "xp.divmod(x, x[::-1], out=(xp.zeros(x.shape), None))",
    "xp.isreal(x)",
    "xp.iscomplex(x)",
    "xp.polyval(x[:3, 0], x)",
    "xp.polyval(x[:3], x[0])",
    "xp.polyval([], x)",
    "xp.polyval([2, 0, -1], x)",
]
ROUNDED = ["xp.angle(x)", "xp.angle(x, deg=True)", "xp.degrees(x)", "xp.radians(x)"]


def inputs(dtype, large):
    return {"x": sample((40, 60) if large else (4, 6), dtype)}


@pytest.mark.parametrize("source", EXACT + ROUNDED)
def test_against_numpy(source):
    compare = assert_equal if source in EXACT else assert_close
    edges = np.where(np.isinf(EDGES), 1, EDGES) if "divmod" in source else EDGES
    check(source, {"x": np.append(noise(2384), edges.astype("float32")).reshape(40, 60)}, compare=compare)
    if "x[" not in source:
        check(source, {"x": np.ones((3, 0))}, compare=compare)
        check(source, {"x": np.array(-2.75)}, compare=compare)
    check_variants(source, inputs, compare)


@pytest.mark.parametrize(
    "source", ["xp.round(x, 1.5)", "xp.polyval(2, x)", "xp.divmod(x, x.T)", "xp.modf(x * 1j)", "xp.frexp(x, x, x.T)"]
)
def test_errors(source):
    check_error(source, {"x": sample((2, 3))})


def test_two_outputs_are_checked_before_either_is_written():
    x, first = strida.full(3, 2.5), strida.zeros(3)
    for second in (strida.zeros(3, "int8"), strida.zeros(2), strida.broadcast_to(strida.zeros(1), 3)):
        with pytest.raises((TypeError, ValueError), match=r"^modf: "):
            strida.modf(x, first, second)
    assert first.tolist() == [0] * 3
    fraction, whole = strida.modf(x, x, first)
    assert (fraction is x, whole is first, x.tolist(), first.tolist()) == (True, True, [0.5] * 3, [2] * 3)


def every_scale(dtype):
    """All the values of a half type, and for the others every exponent with the fractions at its ends."""
    bits = np.dtype(f"u{dtype.itemsize}")
    if dtype.itemsize == 2:
        return np.arange(1 << 16).astype(bits).view(dtype)
    fraction_bits = np.finfo(dtype).nmant
    tops = np.arange(1 << (8 * dtype.itemsize - fraction_bits), dtype=bits) << bits.type(fraction_bits)
    return np.concatenate([tops, tops + 1, tops - 1]).view(dtype)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_steps_and_exponents_at_every_scale(dtype):
    values = every_scale(dtype)
    values = values[values == values]
    x = stored(values)
    for target in np.array([-inf, 0, inf], dtype):
        assert_equal(strida.nextafter(x, target), np.nextafter(values, target))
    finite = values[np.isfinite(values)]
    assert_equal(strida.spacing(stored(finite[finite != 0])), np.spacing(finite[finite != 0]))
    mantissa, exponent = strida.frexp(stored(finite))
    assert_equal(exponent, np.frexp(finite.astype(np.float64))[1])
    assert_equal(strida.ldexp(mantissa, exponent), finite, signed_zeros=True)
    powers = np.resize([-(2**40), -2000, -150, -20, 3, 130, 2**62], finite.size)
    assert_equal(
        strida.ldexp(stored(finite), powers), np.ldexp(finite.astype(np.longdouble), powers).astype(float).astype(dtype)
    )


def nearest_remainder(x, y):
    return nan if math.isinf(x) or y == 0 else math.remainder(x, y)


# The definitions of the functions that NumPy has no ufunc for, in float64.
DEFINITIONS = {
    "divide_no_nan": lambda x, y: np.where(y == 0, 0, x / y),
    "ieee_remainder": np.vectorize(nearest_remainder),
    "maxmag": lambda x, y: np.where((abs(x) > abs(y)) | np.isnan(x), x, y),
    "minmag": lambda x, y: np.where((abs(x) < abs(y)) | np.isnan(x), x, y),
    "relative_error": lambda x, y: np.where(x == y, 0, abs(x - y) / (abs(x) + abs(y))),
    "trunc_divide": lambda x, y: np.trunc(x / y),
    "round_half_away": lambda x: np.copysign(np.floor(abs(x) + 0.5), x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sinc_unnormalized": lambda x: np.where(x == 0, 1, np.sin(x) / x),
    "sinc": np.sinc,
    "i0": lambda x: np.where(np.isinf(x), inf, np.i0(x)),  # Before 2.6, NumPy gave NaN.
}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", DEFINITIONS)
def test_definitions(name, dtype, sizes):
    function = getattr(strida, name)
    for size in sizes:
        operands = [np.resize(grid, size) for grid in np.meshgrid(*[EDGES] * function.nin)]
        arrays = [stored(x.astype(dtype)) for x in operands]
        meter = Meter()
        actual = function(*arrays)
        strida.eval(actual)
        assert size <= 1024 or meter.launched == 1
        assert_close(actual, DEFINITIONS[name](*operands).astype(dtype), epsilons=4, scale=name == "sinc")


def test_values_that_the_plain_formulas_get_wrong():
    assert strida.round_half_away([0.49999999999999994, 2.0**52 + 1, -2.5]).tolist() == [0, 2**52 + 1, -3]
    assert strida.relative_error([1.5e308, 5e-324], [-1e308, 0]).tolist() == [1, 1]
    assert strida.trunc_divide(1.0, 0.1) * 0.1 + strida.fmod(1.0, 0.1) == 1
    assert strida.logaddexp([1e4, -inf, inf], [-1e4, -inf, inf]).tolist() == [1e4, -inf, inf]
    assert strida.logaddexp2(3.0, 3.0) == 4
    assert strida.lcm(2**40, 3 * 2**40) == 3 * 2**40


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers(dtype):
    limits = np.iinfo(dtype)
    values = sorted({0, 1, 2, 7, 100, limits.max, limits.min, max(limits.min, -1), max(limits.min, -7)})
    pairs = [(x, y) for x in values for y in values] * 20
    x, y = (stored(np.array(column, dtype)) for column in zip(*pairs, strict=True))

    def wrapped(formula):
        return np.array([formula(a, b) % 2**limits.bits for a, b in pairs], f"u{dtype.itemsize}").view(dtype)

    def rotated(a, places):
        a, places = a % 2**limits.bits, places % limits.bits
        return a << places | a >> (limits.bits - places)

    assert_equal(strida.trunc_divide(x, y), wrapped(lambda a, b: b and abs(a) // abs(b) * (1 if a * b > 0 else -1)))
    assert_equal(strida.maxmag(x, y), wrapped(lambda a, b: a if abs(a) > abs(b) else b))
    assert_equal(strida.minmag(x, y), wrapped(lambda a, b: a if abs(a) < abs(b) else b))
    assert_equal(strida.rotl(x, y), wrapped(rotated))
    assert_equal(strida.rotr(x, y.astype("int64")), wrapped(lambda a, b: rotated(a, -b)))
    assert_equal(strida.rotl(x, -3), wrapped(lambda a, _: rotated(a, -3)))
    assert_equal(strida.round_half_away(x), host(x))


def test_dtypes_of_results():
    small = strida.ones(2, "int8")
    wanted = {"divide_no_nan": "float64", "relative_error": "float64", "sinc": "float64", "i0": "float64"}
    for name, dtype in (wanted | {"ieee_remainder": "float16", "rsqrt": "float16"}).items():
        function = getattr(strida, name)
        assert function(*[small] * function.nin).dtype == dtype
    assert strida.rotl(1, small).dtype == "int8"
    assert strida.frexp(strida.ones(2, ml_dtypes.bfloat16))[0].dtype == BFLOAT16
    for name in ("rotl", "rotr", "trunc_divide", "ieee_remainder", "relative_error"):
        with pytest.raises(TypeError, match=f"^{name}: not defined for complex"):
            getattr(strida, name)(small, 1j)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers(dtype):
    z = sample(2000, dtype) + 0.125
    assert_close(strida.cbrt(stored(z)), (z.astype(np.clongdouble) ** (np.longdouble(1) / 3)).astype(dtype))
    assert_close(strida.rsqrt(stored(z)), 1 / np.sqrt(z))
    assert_close(strida.sinc(stored(z)), np.sinc(z), epsilons=16)
    assert_equal(strida.cbrt(stored(np.array([0, 8, inf], dtype))), np.array([0, 2, inf], dtype))


def test_numbers_go_to_the_device_of_the_array(device):
    x = strida.ones(3)
    for name in ("logaddexp", "fmax", "heaviside", "nextafter", "float_power", "divide_no_nan"):
        assert getattr(strida, name)(2, x).device == getattr(strida, name)(x, 2).device == device
    assert strida.logaddexp(0, strida.zeros(3, device="cpu")).device == "cpu"


def test_the_standards_special_cases_that_numpy_misses():
    assert (strida.asarray([inf, -inf, inf]) // strida.asarray([2, 2, -0.5])).tolist() == [inf, -inf, -inf]
    assert_equal(strida.expm1(strida.asarray([complex(-0.0, 0)])), np.array([0j]), signed_zeros=True)
    assert_equal(strida.tanh(strida.asarray([complex(inf, 2)])), np.array([1 + 0j]), signed_zeros=True)
