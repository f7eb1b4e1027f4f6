"""Counting values in bins, against NumPy."""

import functools
import math

import numpy as np
import pytest
from support import (
    BFLOAT16,
    INTEGERS,
    assert_close,
    assert_equal,
    host,
    no_precompiling,
    noise,
    sample,
    setting,
    stored,
)
from tables import check, check_error

import strida

close = functools.partial(assert_close, epsilons=8)


def inputs(dtype="float32", large=True):
    """`x`, `y` and the points `p` have the dtype. `k` names bins, and sums of the weights `w` are exact."""
    size = 1500 if large else 24
    return {
        "x": sample(size, dtype),
        "y": sample(size, dtype, 1),
        "p": sample((size, 3), dtype, 2),
        "k": sample(size, "uint8", 3).astype("int64"),
        "w": sample(size, "float64", 4),
        "n": np.array([1, np.nan, 2, np.inf, -np.inf, 3, 0]),
        "e": sample(0, dtype),
    }


EXACT = [
    "xp.bincount(k)",
    "xp.bincount(k[::-2], minlength=50)",
    "xp.bincount(k, w, 3)",
    "xp.bincount(k, x)",
    "xp.bincount(x > 0)",
    "xp.bincount(k * 1000, w)",
    "xp.bincount(k[:0], minlength=3)",
    "xp.bincount([])",
    "xp.histogram(x)",
    "xp.histogram(p, 7)",
    "xp.histogram(x, 1)",
    "xp.histogram(x, 16, (-2, 2))",
    "xp.histogram(x, 9, [0.1, 7.3])",
    "xp.histogram(x, 5, (np.float64(0), 3))",
    "xp.histogram(x, 5, (y.min(), y.max()))",
    "xp.histogram(x, 2, (1, 1))",
    "xp.histogram(x[:1], 3)",
    "xp.histogram(x[0])",
    "xp.histogram(e, 4)",
    "xp.histogram(n, 3, (0, 3))",
    "xp.histogram(x, weights=w)",
    "xp.histogram(x, weights=k)",
    "xp.histogram(x, 4, weights=w.astype('complex64') * (1 + 2j))",
    "xp.histogram(p.T, 4, weights=xp.arange(p.size).reshape(3, -1))",
    "xp.histogram(x, [-3, 0, 0, 1, 5, 5])",
    "xp.histogram(x, xp.arange(9.0), weights=w)",
    "xp.histogram(n, [-inf, 1, inf])",
    "xp.histogram(n, np.array([0, 1, 3]))",
    "xp.histogram(x, [1])",
    "xp.histogram(x, [])",
    "xp.histogram(e, [0, 1])",
    "xp.histogram_bin_edges(x, 6, (0, 1))",
    "xp.histogram_bin_edges(x, [1, 2])",
    "xp.histogram_bin_edges(e, 'auto')",
    "xp.histogram2d(x, y)",
    "xp.histogram2d(x, y, (3, 4), [[0, 4], None], weights=w)",
    "xp.histogram2d(x, y, [0, 1, 4])",
    "xp.histogram2d(x, y, [2, [0, 1, 4]])",
    "xp.histogram2d(n, n[::-1], 3, [(0, 3)] * 2)",
    "xp.histogramdd(p, 3)",
    "xp.histogramdd(p, (2, [0, 1, 8], 4), weights=k)",
    "xp.histogramdd([x, y], range=[(0, 5), (-1, 1)])",
    "xp.histogramdd(x, 4)",
    "xp.histogramdd(p[:0], 2)",
]
ROUNDED = [
    "xp.histogram(x, density=True)",
    "xp.histogram(x, [0, 1, 4], density=True, weights=k)",
    "xp.histogram2d(x, y, (3, [0, 1, 4]), density=True)",
    "xp.histogramdd(p, 2, density=True, weights=k)",
]


@pytest.mark.parametrize("source", EXACT + ROUNDED)
def test_values(device, source):
    check(source, inputs(), compare=close if source in ROUNDED else assert_equal)


@pytest.mark.parametrize("source", EXACT + ROUNDED)
def test_dtypes_and_layouts(source):
    with no_precompiling():
        for dtype, layout in [("uint8", "reversed"), ("int32", "f_order"), ("float64", "stepped")]:
            for large in (False, True):
                check(source, inputs(dtype, large), layout, close if source in ROUNDED else assert_equal)


@pytest.mark.parametrize("estimator", ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"])
def test_estimators(device, estimator):
    values = {"x": noise(777, "float64") ** 3, "k": sample(3000, "int16") // 8, "c": np.ones(5)}
    for arguments in ("x", "k", "c", "x[:2]", "x, range=(-1, 2)", "x, range=(900, 901)"):
        check(f"xp.histogram({arguments}, bins='{estimator}')", values)


@pytest.mark.parametrize(
    "source",
    [
        "xp.bincount(x)",
        "xp.bincount(k - 1)",
        "xp.bincount(k[None])",
        "xp.bincount(k, w[1:])",
        "xp.bincount(k, w * 1j)",
        "xp.bincount(k, minlength=-1)",
        "xp.bincount(k, minlength=2**62)",
        "xp.bincount(xp.full(1, 2**63, 'uint64'))",
        "xp.histogram(x, 0)",
        "xp.histogram(x, 2.5)",
        "xp.histogram(x, 'many')",
        "xp.histogram(x, 'auto', weights=w)",
        "xp.histogram(x, [1, 0])",
        "xp.histogram(x, [[0, 1]])",
        "xp.histogram(x, range=(1, 0))",
        "xp.histogram(x, range=(0, inf))",
        "xp.histogram(x, range=(0, 1, 2))",
        "xp.histogram(x, range=xp.zeros((2**40, 0)))",
        "xp.histogram(x, 100, (1, 1.000001))",
        "xp.histogram(x, weights=w[1:])",
        "xp.histogram(n)",
        "xp.histogram_bin_edges(x, -1)",
        "xp.histogram2d(x, y[1:])",
        "xp.histogram2d(x, y, range=[(0, 1)])",
        "xp.histogramdd(p, [2])",
        "xp.histogramdd(p, 0)",
        "xp.histogramdd(p[None])",
        "xp.histogramdd(p, weights=w[1:])",
    ],
)
def test_errors(device, source):
    check_error(source, inputs())


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_every_integer_dtype(device, dtype):
    k = sample(3000, "uint8").astype(dtype)
    assert_equal(strida.bincount(strida.asarray(k)), np.bincount(k))


@pytest.mark.parametrize("dtype", [np.dtype("float16"), BFLOAT16, np.dtype("float32"), np.dtype("float64")], ids=str)
def test_values_on_and_beside_edges(device, dtype):
    options = {"bins": 23, "range": (0.1, 2.9)}
    edges = host(strida.histogram_bin_edges(strida.zeros(1, dtype), **options))
    x = np.concatenate([np.nextafter(edges, dtype.type(side)) for side in (-9, 9)] + [edges])
    expected, _ = np.histogram(x.astype("float64"), edges.astype("float64"))
    assert_equal(strida.histogram(strida.asarray(x), **options)[0], expected)


@pytest.mark.parametrize(
    "source",
    [
        "xp.histogram(x, xp.linspace(-3, 7, 41))",
        "xp.histogram(x, xp.arange(9, -9, -1)[::-2], weights=x)",
        "xp.histogram(x, [0, 1.75, 2.25, 2.25, 4])",
        "xp.histogram(x, [0, 0.1, 0.2, 8])",
        "xp.histogram(x, [1, 1])",
        "xp.histogram(x, [0, 1, inf])",
        "xp.histogram(k, xp.linspace(0, 30, 7, dtype='float16'))",
        "xp.histogram(k + 2**60, xp.arange(20) + 2**60)",
    ],
)
def test_many_values_between_given_edges(device, source):
    check(source, {"x": sample(70_000), "k": sample(70_000, "int64")})


# A GPU keeps up to 12288 counts, or 3072 sums, in shared memory.
@pytest.mark.parametrize("bins", [1, 3072, 3073, 12288, 12289, 300_000])
def test_many_values(device, bins):
    k, w = np.random.default_rng(bins).integers(0, bins, 150_001), sample(150_001, "float64")
    assert_equal(strida.bincount(strida.asarray(k), minlength=bins), np.bincount(k, minlength=bins))
    assert_equal(strida.bincount(strida.asarray(k), strida.asarray(w), bins), np.bincount(k, w, bins))


def test_weighted_sums_are_accurate_and_repeat(device):
    k = np.arange(140_000) % 7
    w = noise(k.size, "float64") * np.array([1e-320, 1e-300, 1e-20, 1, 1e20, 1e300, 0])[k]
    keys, weights = stored(k), stored(w)
    first = host(strida.bincount(keys, weights))
    exact = np.array([math.fsum(w[k == i]) for i in range(7)])
    assert_close(first, exact if device == "cuda" else np.bincount(k, w), epsilons=1)
    for threads in (1, 3):
        with setting(strida.num_threads, strida.set_num_threads, threads):
            assert_equal(strida.bincount(keys, weights), first)


def test_weights_that_are_not_finite(device):
    k = np.repeat(np.arange(6), 2)
    w = np.array([np.inf, -1, -np.inf, 1, np.inf, -np.inf, np.nan, 1, 1e308, 1e308, 2, 3])
    assert_equal(strida.bincount(strida.asarray(k), strida.asarray(w)), np.bincount(k, w))
