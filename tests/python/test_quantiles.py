"""Medians, quantiles and percentiles, against NumPy."""

import functools

import numpy as np
import pytest
from support import BFLOAT16, assert_close, assert_equal, no_precompiling, noise, sample
from tables import check, check_error, check_variants

import strida

close = functools.partial(assert_close, epsilons=2, scale=1.0)

METHODS = [
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]


def inputs(dtype="float32", large=True):
    """`n` has NaN in some rows, `h` a whole row of it too, and `w` is weights with some zeros."""
    shape = (6, 9, 20) if large else (3, 4, 5)
    x = sample(shape, dtype)
    n, h = x.copy(), x.copy()
    if x.dtype.kind == "f":
        n.flat[7::23] = h.flat[7::3] = h[1, 2] = np.nan
    w = np.arange(x.size).reshape(shape) * 5 % 7 * 1.0
    return {"x": x, "n": n, "h": h, "w": w, "s": sample((), dtype, 2), "e": sample((0, 3), dtype)}


EXPRESSIONS = [
    "xp.median(x)",
    "xp.median(n)",
    "xp.median(n, axis=1)",
    "xp.median(n, -1, keepdims=True)",
    "xp.median(x, axis=(2, 0), keepdims=True)",
    "xp.median(x, axis=())",
    "xp.median(x, 0, xp.zeros(x.shape[1:], 'complex128'))",
    "(xp.median(s), xp.median(e), xp.median(e, axis=0), xp.median(e, axis=1))",
    "xp.nanmedian(n)",
    "xp.nanmedian(h, axis=2)",
    "xp.nanmedian(h, axis=(0, 1), keepdims=True)",
    "xp.nanmedian(e, axis=0)",
    "xp.quantile(x, 0.3)",
    "xp.quantile(x, 1)",
    "xp.quantile(x, [0, 1], axis=0)",
    "xp.quantile(n, 0.75, axis=2)",
    "xp.quantile(n, [0, 0.1, 0.5, 1], axis=1)",
    "xp.quantile(x, [[0.25], [0.5]], axis=(0, 2), keepdims=True)",
    "xp.quantile(x, np.float32(0.25), axis=0)",
    "xp.quantile(x, [], axis=0)",
    "xp.quantile(x, [0.2, 0.9], out=xp.zeros(2))",
    "xp.quantile(n, [0.2, 0.9], axis=2, method='nearest')",
    "xp.quantile(s, 0.5)",
    "xp.quantile(e, 0.5, axis=1)",
    "xp.percentile(x, 100)",
    "xp.percentile(n, [5, 50, 95], axis=-1)",
    "xp.nanquantile(n, 0.4)",
    "xp.nanquantile(h, [0, 0.4, 1], axis=2)",
    "xp.nanpercentile(h, 25, axis=(1, 2), keepdims=True)",
    "xp.nanpercentile(e * 1.0, 25.0, axis=0)",
    "xp.quantile(x, [0, 0.3, 1], method='inverted_cdf', weights=w)",
    "xp.quantile(n, [0, 0.3, 1], axis=2, method='inverted_cdf', weights=w)",
    "xp.percentile(x, 60, axis=2, method='inverted_cdf', weights=w[0, 0])",
    "xp.nanquantile(n, [0, 0.3, 1], axis=2, method='inverted_cdf', weights=w)",
]


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expressions(device, source):
    check(source, inputs(), compare=close)


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expressions_over_dtypes_and_layouts(source):
    check_variants(source, inputs, close)


@pytest.mark.parametrize("method", METHODS)
def test_methods_at_every_boundary(method):
    q = np.arange(121) / 120
    with no_precompiling():
        for length in (1, 2, 3, 4, 5, 6, 12):
            x = noise(length, "float64")
            assert_equal(strida.quantile(x, q, method=method), np.quantile(x, q, method=method))
            assert_equal(strida.quantile(x, 0.3, method=method), np.quantile(x, 0.3, method=method))


@pytest.mark.parametrize("method", METHODS)
def test_methods_with_a_count_for_each_row(device, method):
    check(f"xp.nanquantile(h, np.arange(13) / 12, axis=2, method='{method}')", inputs("float64"))


@pytest.mark.parametrize("size", [100_000, 100_001])
def test_long_rows(device, size):
    x = noise(size)
    assert_equal(strida.median(x), np.median(x))
    assert_equal(strida.percentile(x, range(101)), np.percentile(x, range(101)))
    x[size // 3] = -np.nan
    assert strida.isnan(strida.median(x))
    assert strida.isnan(strida.quantile(x, 0.0))
    assert_equal(strida.nanmedian(x), np.nanmedian(x))


def test_extreme_values(device):
    assert strida.median(np.float32([3e38, 3e38, 3e38])) == np.float32(3e38)
    assert strida.median(np.float16([6e4, 6e4])) == 6e4
    assert strida.median([1, np.inf, np.inf]) == np.inf
    assert strida.quantile(np.int8([-100, 100]), 0.25) == -50
    assert strida.quantile(np.arange(70_000), np.float16([0, 1]), method="lower").tolist() == [0, 69_999]


def test_bfloat16_stays_bfloat16(device):
    x = np.array([1, 2, 4, 9], BFLOAT16)
    assert_equal(strida.median(x), np.array(3, BFLOAT16))
    assert_equal(strida.quantile(x, 0.25), np.array(1.75, BFLOAT16))


def test_a_complex_median_shows_a_nan(device):
    check("xp.median(z, axis=1)", {"z": np.array([[1j, 2, 3 + 1j, 0], [1, complex(0, np.nan), 2, 3]])})


@pytest.mark.parametrize(
    "source",
    [
        "xp.median(x, axis=3)",
        "xp.nanmedian(x, axis=(1, 1))",
        "xp.median(x, 0, xp.zeros(2))",
        "xp.quantile(x, 1.5)",
        "xp.quantile(x, [0.5, nan])",
        "xp.percentile(x, -1)",
        "xp.nanpercentile(x, [101])",
        "xp.quantile(x, 0.5, method='best')",
        "xp.quantile(x * 1j, 0.5)",
        "xp.quantile(x > 0, 0.5)",
        "xp.quantile(e, 0.5)",
        "xp.quantile(x, 0.5, weights=w)",
        "xp.quantile(x, 0.5, method='inverted_cdf', weights=w[0])",
        "xp.quantile(x, 0.5, 0, method='inverted_cdf', weights=w[0])",
        "xp.quantile(x, 0.5, method='inverted_cdf', weights=w - 1)",
        "xp.quantile(x, 0.5, method='inverted_cdf', weights=w * 0)",
    ],
)
def test_errors(device, source):
    check_error(source, inputs())
