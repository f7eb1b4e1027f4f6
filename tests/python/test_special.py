"""`strida.special`: rounding error against mpmath, and dtypes and edge cases against SciPy."""

import functools
import itertools
import pickle

import mpmath as mp
import numpy as np
import pytest
import scipy.special
from support import (
    BFLOAT16,
    DTYPES,
    LAYOUTS,
    Meter,
    assert_close,
    assert_equal,
    fusion,
    host,
    no_precompiling,
    noise,
    sample,
    stored,
)

import strida
from strida import special

pytestmark = pytest.mark.usefixtures("device")

inf, nan = np.inf, np.nan
WIDE = [np.dtype("float32"), np.dtype("float64")]
UFUNCS = {name: function for name, function in vars(special).items() if isinstance(function, strida.ufunc)}
TAKE_COMPLEX = {"exp10", "xlogy", "xlog1py"}


def spread(low, high, count=60):
    """Evenly spaced in magnitude, with bits that are not round."""
    return np.exp(np.random.default_rng(count).uniform(np.log(low), np.log(high), count))


def line(low, high, count=150):
    return np.random.default_rng(count).uniform(low, high, count)


def both_signs(*parts):
    return np.concatenate([*parts, *(-part for part in parts)])


def inverse_erfc(y):
    if y > 1:
        return -inverse_erfc(2 - y)
    start = mp.sqrt(-mp.log(y))
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / y), (start, start * 0.99), verify=False) if y < 1 else mp.mpf(0)


def scaled_erfc(x):
    return mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi) if x > 1e3 else mp.exp(x * x) * mp.erfc(x)


UNIT = [spread(1e-300, 1), spread(1e-37, 1), line(0, 1), 1 - spread(1e-16, 1), 0.5 + both_signs(spread(1e-16, 0.4))]
TINY_TO_30 = both_signs(spread(1e-300, 1), spread(1e-30, 30), line(0, 6), line(0, 28))

# The exact function, where to sample it, and the bound on its error in units in the last place.
ACCURACY = {
    "erf": (mp.erf, [TINY_TO_30], 4),
    "erfc": (mp.erfc, [TINY_TO_30], 5),
    "erfcx": (scaled_erfc, [TINY_TO_30, spread(20, 1e30), spread(1e30, 1e300)], 6),
    "erfinv": (mp.erfinv, [*UNIT, -line(0, 1)], 8),
    "erfcinv": (inverse_erfc, [*UNIT, line(1, 2), [5e-324]], 8),
    "ndtr": (mp.ncdf, [TINY_TO_30, line(-38, 0)], 6),
    "ndtri": (lambda p: -mp.sqrt(2) * inverse_erfc(2 * p), UNIT, 10),
    "log_ndtr": (
        lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)),
        [TINY_TO_30, line(0, 38), -spread(1, 1e150)],
        8,
    ),
    "gamma": (mp.gamma, [TINY_TO_30, line(-170, 171)], 10),
    "gammaln": (lambda x: mp.log(abs(mp.gamma(x))), [*UNIT, line(1, 12), spread(1, 1e30), line(-99, -11)], 6),
    "digamma": (mp.digamma, [*UNIT, line(1, 12), spread(1, 1e300), 1.461632144968 + both_signs(spread(1e-15, 1))], 6),
    "expit": (lambda x: 1 / (1 + mp.exp(-x)), [TINY_TO_30, line(-700, 50)], 4),
    "log_expit": (lambda x: -mp.log1p(mp.exp(-x)), [TINY_TO_30, line(-900, 700)], 4),
    "logit": (lambda x: mp.log(x / (1 - x)), UNIT, 4),
    "entr": (lambda x: -x * mp.log(x), [*UNIT, spread(1, 1e30)], 4),
    "exp10": (lambda x: mp.mpf(10) ** x, [TINY_TO_30, line(-300, 300)], 4),
    "i0": (lambda x: mp.besseli(0, x), [TINY_TO_30, line(20, 713)], 12),
}


def exactly(function, *operands):
    """`function` of each element, in long double."""
    with mp.workdps(40):
        values = [function(*(mp.mpf(float(x)) for x in point)) for point in zip(*operands, strict=True)]
        return np.array([np.longdouble(mp.nstr(mp.chop(value, mp.mpf(10) ** -400), 25)) for value in values])


def errors_in_ulp(actual, exact, floor=0):
    rounded = exact.astype(actual.dtype)
    errors = np.abs(actual - exact) / np.spacing(np.maximum(np.abs(rounded), actual.dtype.type(floor)))
    return np.where(actual == rounded, 0, errors)


def assert_within(errors, bound, *operands):
    __tracebackhide__ = True
    worst = np.argmax(errors / bound)
    assert np.all(errors <= bound), f"{errors[worst]:.1f} ULP at {[x[worst] for x in operands]}"


@functools.cache
def points_and_values(name, dtype):
    function, parts, _ = ACCURACY[name]
    x = np.concatenate(parts).astype(dtype)
    x = x[np.isfinite(getattr(scipy.special, name)(x)) & np.isfinite(x) & (x != 0) | (name == "i0") & (abs(x) < 714)]
    return x, exactly(function, x)


@pytest.mark.parametrize("dtype", WIDE, ids=str)
@pytest.mark.parametrize("name", ACCURACY)
def test_rounding_error(name, dtype):
    x, exact = points_and_values(name, dtype)
    assert x.size > 200
    assert_within(errors_in_ulp(host(UFUNCS[name](stored(x))), exact), ACCURACY[name][2], x)


@pytest.mark.parametrize("dtype", WIDE, ids=str)
@pytest.mark.parametrize("name", ["gammaln", "digamma"])
def test_absolute_error_among_the_negative_roots(name, dtype):
    x = line(-12, 0, 400).astype(dtype)
    assert_within(errors_in_ulp(host(UFUNCS[name](stored(x))), exactly(ACCURACY[name][0], x), floor=4), 8, x)


def test_i0_overflows_to_infinity():
    x = np.array([714, 1e4, 1e307, 1e308, -np.finfo(float).max, inf, -inf])
    assert_equal(special.i0(stored(x)), np.full(7, inf))


def test_betaln():
    sizes = [1e-300, 1e-9, 0.3, 1, 2.5, 9.7, 10.1, 33.3, 1e4, 1e15, 1e200, -0.5, -3.25, -20.625]
    a, b = np.array([pair for pair in itertools.combinations_with_replacement(sizes, 2) if sum(pair) != -1]).T

    def exact(a, b):
        with mp.workdps(260):
            return (mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)).real

    for operands in ((a, b), (b, a)):
        assert_within(errors_in_ulp(host(special.betaln(*map(stored, operands))), exactly(exact, a, b), 16), 8, a, b)


def tail_integral(log_density, start, step, end):
    """The integral from `start` towards `end`, for a density that dies away within a few hundred steps."""
    points = [start + step * k for k in (0, 4, 16, 100) if (end - start) / step > k]
    points += [end] if len(points) < 4 else []
    height = log_density(start)
    area = mp.quad(lambda t: mp.exp(log_density(t) - height), points, method="gauss-legendre", maxdegree=5)
    return abs(area) * mp.exp(height)


def gamma_tail(a, x, upper):
    if a < 1e4:
        return mp.gammainc(a, x, mp.inf, regularized=True) if upper else mp.gammainc(a, 0, x, regularized=True)
    step = mp.sqrt(a) / (1 + abs(x - a) / mp.sqrt(a)) * (1 if x > a else -1)
    scale = mp.loggamma(a)
    tail = tail_integral(lambda t: (a - 1) * mp.log(t) - t - scale, x, step, mp.inf if x > a else 0)
    return tail if upper == (x > a) else 1 - tail


def beta_tail(a, b, x):
    if min(a, b) < 1e3:
        # The hypergeometric series has only positive terms, and is short on the near side of the mean.
        def series(a, b, x):
            term = total = mp.mpf(1)
            for k in itertools.count():
                term *= (a + b + k) * x / (a + 1 + k)
                total += term
                if term < total * mp.eps:
                    break
            return total * x**a * (1 - x) ** b / (a * mp.beta(a, b))

        if x < 0.9 and x * (a + b) < a + 900:
            return series(a, b, x)
        with mp.workdps(340):
            return 1 - series(b, a, 1 - x)
    mean, scale = a / (a + b), mp.log(mp.beta(a, b))
    deviation = mp.sqrt(mean * (1 - mean) / (a + b))
    step = deviation / (1 + abs(x - mean) / deviation) * (1 if x > mean else -1)
    tail = tail_integral(lambda t: (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - scale, x, step, int(x > mean))
    return 1 - tail if x > mean else tail


# Each side of every change of method.
SHAPES = [1e-30, 1e-5, 0.03, 0.5, 0.97, 1, 1.3, 4.4, 9.9, 10, 27.5, 49.9, 50, 103.7, 900.3, 1e4 + 0.1, 3e7, 1e14]
DEVIATIONS = [-30, -6.1, -3.6, -1.3, -0.2, 0, 0.01, 0.7, 2.2, 3.9, 9.3, 30]


def assert_tail_is_accurate(actual, exact, *operands):
    """A tail is an exponential, which magnifies the rounding of its argument."""
    __tracebackhide__ = True
    bound = 1 if actual.dtype == np.float32 else 40 + 4 * np.abs(np.log(np.maximum(exact, 1e-320)))
    assert_within(errors_in_ulp(actual, exact), bound, *operands)


@functools.cache
def gamma_points(dtype):
    points = [(a, a + k * np.sqrt(a)) for a in SHAPES for k in DEVIATIONS]
    points += itertools.product(SHAPES[:14], [1e-35, 1e-3, 0.4, 0.999, 1, 1.7, 12, 80, 690])
    return np.array([point for point in points if point[1] > 0], dtype).T


@pytest.mark.parametrize("dtype", WIDE, ids=str)
@pytest.mark.parametrize("name", ["gammainc", "gammaincc"])
def test_incomplete_gamma(name, dtype):
    a, x = gamma_points(dtype)
    exact = exactly(functools.partial(gamma_tail, upper=name == "gammaincc"), a, x)
    assert_tail_is_accurate(host(UFUNCS[name](stored(a), stored(x))), exact, a, x)


@functools.cache
def beta_points():
    points = []
    for a, b in itertools.product(SHAPES[::2] + SHAPES[-3::2], SHAPES[1::2] + SHAPES[:1]):
        mean = a / (a + b)
        deviation = np.sqrt(mean * (b / (a + b)) / (a + b + 1))
        places = [mean + k * deviation for k in DEVIATIONS[len(points) % 3 :: 3]]
        places += [(a + 1) / (a + b + 2) * side for side in (1, 1 + 1e-15)]
        places += [1e-20, 0.3, 1 - 1e-9] if max(a, b) < 1e3 else []
        points += [(a, b, x) for x in places if 0 < x < 1]
    operands = np.array(points).T
    return operands, exactly(beta_tail, *operands)


def test_incomplete_beta():
    operands, exact = beta_points()
    assert_tail_is_accurate(host(special.betainc(*map(stored, operands))), exact, *operands)


def test_incomplete_functions_are_probabilities_at_any_scale():
    sizes = np.array([5e-324, 1e-308, 1e-200, 1e-17, 0.1, 1, 7, 1e3, 1e17, 1e200, 1e308, 1.7e308])
    a, b = stored(sizes[:, None]), stored(sizes)
    lower, upper = host(special.gammainc(a, b)), host(special.gammaincc(a, b))
    assert np.all((lower >= 0) & (upper >= 0) & (np.diff(lower, prepend=0) >= -1e-15))
    assert_close(lower + upper, np.ones_like(lower))
    x = np.array([5e-324, 1e-300, 1e-17, 2.0**-30, 0.25, 0.5, 0.75, 1 - 2.0**-30])
    tails = host(special.betainc(a[..., None], b[:, None], x))
    assert np.all((tails >= 0) & (tails <= 1) & (np.diff(tails, prepend=0) >= -1e-14))
    assert_close(tails[..., 3:] + tails.transpose(1, 0, 2)[..., :2:-1], np.ones((12, 12, 5)), epsilons=64)


@pytest.mark.parametrize("dtype", WIDE, ids=str)
@pytest.mark.parametrize("name", UFUNCS)
def test_edges_are_scipys(name, dtype, sizes):
    edges = np.array([-inf, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, 3, inf, nan], dtype)
    grids = np.meshgrid(*[edges] * UFUNCS[name].nin)
    for size in sizes:
        operands = [np.resize(grid, max(size, grid.size)) for grid in grids]
        actual, expected = host(UFUNCS[name](*map(stored, operands))), getattr(scipy.special, name)(*operands)
        expected[np.isnan(operands).any(axis=0)] = nan  # SciPy's `betaln` lets a pole hide a NaN.
        if name == "i0":
            expected[np.isinf(operands[0])] = inf  # The limit, which NumPy gives too. SciPy gives NaN.
        # Most of this is SciPy's error.
        assert_close(actual, expected, epsilons=128, scale=name == "betaln")
        if name in ("erf", "ndtri", "logit"):
            assert_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize("name", UFUNCS)
def test_dtypes(name):
    function, theirs = UFUNCS[name], getattr(scipy.special, name)
    for dtype in DTYPES:
        operands = [(np.abs(sample(40, dtype, seed)) % 9).astype(dtype) for seed in range(function.nin)]
        arrays = [strida.asarray(x, device="cpu") for x in operands]
        if dtype.kind == "c" and name not in TAKE_COMPLEX:
            with pytest.raises(TypeError, match=f"^{function.__name__}: not defined for {dtype}"):
                function(*arrays)
            continue
        if dtype.kind == "c" and name == "exp10":
            continue  # SciPy has none.
        working = np.float32 if dtype == BFLOAT16 else np.promote_types(dtype, np.float32)
        expected = theirs(*(x.astype(np.promote_types(working, np.float64)) for x in operands)).astype(working)
        # Before 1.18, SciPy widened narrower dtypes to float64.
        if dtype.itemsize >= 4 or np.lib.NumpyVersion(scipy.__version__) >= "1.18.0":
            assert dtype == BFLOAT16 or name == "logit" or theirs(*operands).dtype == working
        with no_precompiling():
            assert_close(function(*arrays), expected, epsilons=512, scale=name == "betaln")


def test_complex_values():
    x, y = sample(2000, "complex128"), sample(2000, "complex128", 1) + 0.125
    x[:5] = 0
    assert_close(special.xlogy(stored(x), stored(y)), scipy.special.xlogy(x, y))
    assert_close(special.xlog1py(stored(x), stored(y)), x * np.log1p(y))
    assert_close(special.exp10(stored(x)), 10**x, epsilons=64)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_numbers_and_broadcasting(layout):
    a, x = np.abs(noise((37, 50))) + 1, np.linspace(0, 1, 50, dtype="float32")
    expected = scipy.special.betainc(a.astype(float), 2.5, x).astype(a.dtype)
    assert_close(special.betainc(LAYOUTS[layout](strida, a), 2.5, stored(x)), expected)


@pytest.mark.parametrize("name", UFUNCS)
def test_functions_fuse_and_keep_their_bits(name):
    x = stored(np.random.default_rng(0).random((30, 100), np.float32))

    def compute():
        return UFUNCS[name](*[0.5, x + 1, x * 0.5][-UFUNCS[name].nin :]) * 2

    meter = Meter()
    fused = compute()
    strida.eval(fused)
    assert meter.launched == 1
    with fusion(False):
        assert_equal(compute(), fused)


def test_they_are_ufuncs(device):
    out = strida.zeros(3)
    assert special.erf([0, inf, -inf], out=out) is out
    assert out.tolist() == [0, 1, -1]
    assert special.xlogy(0, 0).device == device
    assert special.gammainc(strida.ones((0, 2)), 1).shape == (0, 2)
    assert pickle.loads(pickle.dumps(special.i0)) is special.i0
    assert special.psi is special.digamma
    assert all(
        getattr(special, name).__doc__.endswith(".") and hasattr(scipy.special, name) for name in special.__all__
    )


def assert_logsumexp(x, epsilons=8, **options):
    __tracebackhide__ = True
    actual, expected = special.logsumexp(stored(x), **options), scipy.special.logsumexp(x, **options)
    for ours, theirs in zip(actual, expected, strict=True) if options.get("return_sign") else [(actual, expected)]:
        assert_close(ours, np.asarray(theirs), epsilons, scale="b" in options or x.dtype.kind == "c")


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
def test_logsumexp_along_axes(axis):
    x, b = noise((7, 11, 40), "float64") * 100, sample((11, 40), "float64")
    assert_logsumexp(x * 10, axis=axis)
    assert_logsumexp(x, axis=axis, b=b, keepdims=True)
    assert_logsumexp(x, axis=axis, b=b, return_sign=True)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex64"])
def test_logsumexp_dtypes(dtype):
    assert_logsumexp(sample((30, 70), dtype), axis=1, epsilons=32)
    assert_logsumexp(sample((30, 70), dtype), axis=1, b=2.5, epsilons=32)
    assert_logsumexp(sample((30, 70), dtype), axis=1, return_sign=True, epsilons=32)


@pytest.mark.parametrize("copies", [1, 300])
def test_logsumexp_of_extreme_rows(copies):
    rows = [[0, -40], [1e300, 1e300], [-inf, -inf], [-inf, 2], [inf, 0], [inf, inf], [inf, -inf], [nan, 0], [3, 3]]
    x = np.tile(rows, (copies, 1))
    assert_logsumexp(x, axis=1)
    assert special.logsumexp(stored(x), b=0) == -inf
    for b in ([-2, -1], [2, 0.5]):
        assert_logsumexp(x, axis=1, b=np.array(b), return_sign=True)
    assert_equal(special.logsumexp(stored(x), axis=1, b=[0, 1]), x[:, 1])
    assert_logsumexp(x[(abs(x) < 99).all(1)], axis=1, b=np.array([1, -1]), return_sign=True)


def test_logsumexp_of_few_elements():
    for shape, axis in [((), None), ((0,), None), ((3, 0), 1), ((3, 0), 0)]:
        assert_logsumexp(np.ones(shape), axis=axis)
    assert_logsumexp(np.array(2.0), b=np.array([1.0, 2.0]))
    with pytest.raises(strida.AxisError, match=r"^logsumexp: axis 2"):
        special.logsumexp(strida.ones((2, 3)), axis=2)
    with pytest.raises(ValueError, match=r"^logsumexp: .*\(2, 3\)"):
        special.logsumexp(strida.ones((2, 3)), b=[1, 2])


def test_logsumexp_of_rows_is_one_kernel():
    x = stored(noise((300, 512)))
    meter = Meter()
    strida.eval(special.logsumexp(x, axis=1))
    assert meter.launched == 1


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax_is_over_every_axis_by_default(name):
    x = noise((30, 70), "float64")
    for options in ({}, {"axis": 0}):
        assert_close(getattr(special, name)(stored(x), **options), getattr(scipy.special, name)(x, **options), 16)
