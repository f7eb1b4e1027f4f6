"""cov, corrcoef and gradient, against NumPy."""

import functools

import numpy as np
import pytest
from support import assert_close, noise, sample
from tables import check, check_error, check_variants

import strida

close = functools.partial(assert_close, epsilons=64, scale=8.0)


def inputs(dtype="float32", large=True):
    """A matrix, a vector as long as its rows, and for those: counts `f`, weights `a` and rising coordinates `t`."""
    rows, columns = (9, 150) if large else (4, 7)
    counts = sample(columns, "uint8", 3) % 3 + 1.0
    arrays = {"m": sample((rows, columns), dtype), "v": sample(columns, dtype, 1), "s": sample((), dtype)}
    return arrays | {"f": counts, "a": counts[::-1] / 4, "t": np.cumsum(counts)}


COVARIANCES = [
    "xp.cov(m)",
    "xp.cov(v)",
    "xp.cov(s)",
    "xp.cov(m, v, bias=True)",
    "xp.cov(m.T, m.T, rowvar=False, ddof=2)",
    "xp.cov(v, v, rowvar=False)",
    "xp.cov(m[:1], rowvar=False, ddof=0)",
    "xp.cov(m[:0])",
    "xp.cov(m, fweights=f)",
    "xp.cov(m, aweights=a)",
    "xp.cov(m, fweights=f.astype('int32'), aweights=a, ddof=2)",
    "xp.cov(m, dtype='complex64')",
    "xp.corrcoef(m)",
    "xp.corrcoef(v)",
    "xp.corrcoef(m.T, v[:, None], rowvar=False)",
    "xp.corrcoef(v, xp.ones(len(v)))",
]

GRADIENTS = [
    "xp.gradient(v)",
    "xp.gradient(m)",
    "xp.gradient(m, 0.5, axis=-1, edge_order=2)",
    "xp.gradient(m, 2, t)",
    "xp.gradient(m.T, t, axis=0, edge_order=2)",
    "xp.gradient(m, np.float64(3), np.array(2), axis=(1, 0))",
    "xp.gradient(v[:2], [1, 3])",
    "xp.gradient(v[:3], [1, 3, 4], edge_order=2)",
    "xp.gradient(s)",
]

ERRORS = [
    "xp.cov(m[None])",
    "xp.cov(m, m.T)",
    "xp.cov(m, fweights=a)",
    "xp.cov(m, fweights=-f)",
    "xp.cov(m, aweights=-a)",
    "xp.cov(m, aweights=0 * a)",
    "xp.cov(m, dtype='int32')",
    "xp.corrcoef(m, m.T)",
    "xp.gradient(m, 1, 2, 3)",
    "xp.gradient(m, t)",
    "xp.gradient(m, t, t)",
    "xp.gradient(v, m)",
    "xp.gradient(m, axis=2)",
    "xp.gradient(m, axis=(0, 0))",
    "xp.gradient(m, edge_order=3)",
    "xp.gradient(m[:1])",
    "xp.gradient(m[:2], edge_order=2)",
    "xp.gradient(m > 0)",
]


@pytest.mark.parametrize("source", COVARIANCES + GRADIENTS)
def test_values(source, device):
    check(source, inputs(), compare=close)


@pytest.mark.parametrize("source", COVARIANCES + GRADIENTS)
def test_dtypes_and_layouts(source):
    check_variants(source, inputs, compare=close)


@pytest.mark.parametrize("source", ERRORS)
def test_errors(source, device):
    check_error(source, inputs(large=False))


@pytest.mark.parametrize("source", ["xp.cov(m, fweights=f[1:])", "xp.cov(m, aweights=a[None])"])
def test_weights_of_the_wrong_shape_are_a_value_error(source):
    check_error(source, inputs(large=False), ours=ValueError)


def test_correlation_stays_within_one(device):
    x = noise(150) * np.arange(1, 10, dtype="float32")[:, None]
    assert float(abs(strida.corrcoef(x)).max()) <= 1


def test_even_coordinates_keep_a_nan_from_its_own_derivative(device):
    check("xp.gradient(xp.asarray([1, 2, nan, 4, 5]), [0, 2, 4, 6, 8])", {})


@pytest.mark.parametrize(
    ("coordinates", "slope"),
    [(np.int64([0, 1, 3]) + 2**62, 1), (np.uint8([200, 198, 194]), -0.5), (np.int64([-2, -1, 1]) * 2**62, 2.0**-62)],
)
def test_gradient_subtracts_integer_coordinates_exactly(device, coordinates, slope):
    assert strida.gradient([1.0, 2, 4], coordinates).tolist() == pytest.approx([slope] * 3, rel=1e-15, abs=0)
