"""Convolution, windows, integration and polynomials, against NumPy."""

import itertools

import numpy as np
import pytest
from support import Meter, assert_close, assert_equal, host, no_precompiling, noise, sample, stored
from tables import check, check_error, check_variants

import strida

MODES = ("full", "same", "valid")


def inputs(dtype="float32", large=True):
    length = 1301 if large else 11
    return {
        "v": sample(length, dtype),
        "w": sample(4, dtype, 1),
        "m": sample((3, length), dtype, 2),
        "s": sample((), dtype, 3),
        "t": np.linspace(-1, 1, length),
    }


EXACT = [
    *(f"xp.{name}(v, w, {mode!r})" for name in ("convolve", "correlate") for mode in MODES),
    "xp.correlate(w, v, 'same')",
    "xp.convolve(s, v)",
    "xp.convolve(v, [1, -1])",
    "xp.ediff1d(m)",
    "xp.ediff1d(v, to_begin=s, to_end=m[:, :2])",
    "xp.ediff1d(v[:0], w)",
    "xp.vander(w)",
    "xp.vander(v, 3, increasing=True)",
    "xp.vander(w, 0)",
    "xp.polyadd(v, w)",
    "xp.polysub(w, [1, 2])",
    "xp.polymul(w, [0, 0, 2, 1])",
    "xp.polyder(w, 2)",
    "xp.polyder(w, 9)",
]

ROUNDED = [
    "xp.trapezoid(m)",
    "xp.trapezoid(m, dx=0.5, axis=0)",
    "xp.trapezoid(m, t)",
    "xp.trapezoid(t, t * t)",
    "xp.trapezoid(m, m * t, axis=0)",
    "xp.trapezoid(v[:1])",
    "xp.polyint(w)",
    "xp.polyint(w, 2, [3, 4])",
]

MADE = [
    *(f"xp.{name}({length})" for name in ("bartlett", "blackman", "hamming", "hanning") for length in (-1, 1, 8, 1501)),
    *(f"xp.kaiser({length}, 5.5)" for length in (0, 1, 1501)),
    "xp.unwrap((t * 40) % 6.2831853)",
    "xp.unwrap(m * 3, axis=0, discont=4)",
    "xp.unwrap([0, 1, 2, -1, 0, 4, 2], period=4)",
    "xp.unwrap(xp.arange(20) * 2 % 5, period=5)",
    "xp.unwrap(t[:0])",
    "xp.geomspace(1, 1000, 2000)",
    "xp.geomspace(-256, -1, 9, endpoint=False, dtype='float32')",
    "xp.geomspace([1, 2], 1j, 5, axis=1)",
    "xp.geomspace(2, 3, 1)",
    "xp.linspace(0, [1, 2], 5, retstep=True, axis=-1)",
    "xp.linspace(0, 1, 4, False, True)",
    "xp.linspace(0, 1, 1, retstep=True)[0]",
]

FITS = [
    "xp.polyfit(t, t**3 - 2 * t + v / 100, 3)",
    "xp.polyfit(t, m.T.astype(float), 1, w=t + 2)",
    "xp.polyfit(t, v.astype(float), 2, cov=True)",
    "xp.polyfit(t, m.T.astype(float), 1, cov='unscaled')",
    "xp.polyfit([0, 1, 2, 3], [1, 3, 2, 5], 1, full=True)[:2]",
    "xp.sort(xp.roots([0, 2, -12, 22, -12, 0]).real)",
    "xp.sort(xp.roots([1, 0, 4]).imag)",
    "xp.poly([1, 2, 3])",
    "xp.poly([1j, 2, -1j])",
    "xp.poly([1j, 2])",
    "xp.poly(xp.asarray([300, 400, 0.5], 'float16'))",
    "xp.poly([[1, 2], [3, 4]])",
    "xp.polydiv([2, 3, 5, 1], [2, 1])",
    "xp.polydiv([1, 3, 2], [1, 1])",
    "xp.polydiv([1], [1, 1j])",
    "xp.poly1d(xp.polyfit(t, t * t, 2))(t)",
    "(xp.poly1d([0, 1, 2]) ** 2 * 3 - xp.poly1d([1, 2], True) / 2).integ(k=1).deriv(2).c",
    "(1 - xp.poly1d([1, 2, 3])(xp.poly1d([2, 1]))).coeffs",
    "[part.c for part in xp.poly1d([1, 0, 3]) / [1, 1]]",
    "xp.polyval(xp.poly1d([1.0, 2.0]), t), xp.poly1d([2, 1]).r, xp.poly1d([4, 5])[1], xp.poly1d([4, 5])[2]",
    "xp.roots([0, 0])",
    "xp.roots([3, 0])",
]

ERRORS = [
    "xp.convolve(v, [])",
    "xp.convolve(m, w)",
    "xp.convolve(v, w, 'some')",
    "xp.correlate(s, w)",
    "xp.ediff1d([1, 2], to_end=0.5)",
    "xp.trapezoid(m, w)",
    "xp.vander(m)",
    "xp.vander(w, -1)",
    "xp.geomspace(0, 1)",
    "xp.geomspace(1, xp.arange(2))",
    "xp.polyder(w, -1)",
    "xp.polyint(w, 3, [1, 2])",
    "xp.polyfit(t, w, 1)",
    "xp.polyfit(t, t, -1)",
    "xp.polyfit(w, w, 3, cov=True)",
    "xp.roots(m)",
]


def close(actual, expected):
    assert_close(actual, expected, 64, scale=max(1.0, float(np.abs(expected).max(initial=0))))


@pytest.mark.parametrize("source", EXACT + ROUNDED + MADE)
def test_values(source, device):
    check(source, inputs(), compare=assert_equal if source in EXACT else close)


@pytest.mark.parametrize("source", FITS)
def test_fits_and_roots(source, device):
    check(source, inputs(), compare=lambda actual, expected: assert_close(actual, expected, 1000, scale=1.0))


@pytest.mark.parametrize("source", EXACT + ROUNDED)
def test_dtypes_and_layouts(source):
    check_variants(source, inputs, compare=close)


@pytest.mark.parametrize("source", ERRORS)
def test_errors(source, device):
    check_error(source, inputs(large=False))


@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_every_pair_of_short_lengths(name):
    with no_precompiling():
        for first, second, mode in itertools.product(range(1, 8), range(1, 8), MODES):
            a, v = sample(first, "complex128"), sample(second, "complex128", 1)
            assert_equal(getattr(strida, name)(a, v, mode), getattr(np, name)(a, v, mode))


@pytest.mark.parametrize("taps", [1, 2, 301])
@pytest.mark.parametrize("mode", MODES)
def test_long_signals(taps, mode, device):
    a, v = sample(2**15 + 3), sample(taps, seed=1)
    assert_equal(strida.convolve(a, v, mode), np.convolve(a, v, mode))
    assert_equal(strida.correlate(v, a, mode), np.correlate(v, a, mode))


@pytest.mark.parametrize(
    ("length", "taps", "dtype"), [(700_001, 97, "float32"), (270_000, 257, "float64"), (17_000, 8500, "complex64")]
)
def test_long_filters(length, taps, dtype, device):
    a, v = sample(length, dtype), sample(taps, dtype, 1)
    for mode in MODES:
        assert_equal(strida.convolve(a, v, mode), np.convolve(a, v, mode))
    a[length // 2] = np.nan
    assert_equal(strida.isnan(strida.convolve(a, v)), np.isnan(np.convolve(a, v)))


@pytest.mark.parametrize("length", [20, 2**15])
def test_an_infinite_tap_reaches_only_what_it_overlaps(length, device):
    a, v = np.ones(length), np.array([np.inf, 1, 1, np.nan])
    assert_equal(strida.convolve(a, v[:3]), np.convolve(a, v[:3]))
    assert_equal(strida.correlate(a, v[1:], "full"), np.correlate(a, v[1:], "full"))


def test_convolution_stores_no_products(device):
    a, v = stored(noise(4000)), stored(noise(1000, seed=1))
    meter = Meter()
    result = strida.convolve(a, v)
    strida.eval(result)
    assert meter.peak_extra_bytes < 8 * a.nbytes
    assert_close(result, np.convolve(host(a), host(v)), 8, scale=100.0)
