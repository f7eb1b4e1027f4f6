"""Distinct elements and set operations, against NumPy."""

import numpy as np
import pytest
from support import BFLOAT16, assert_equal, no_precompiling, sample
from tables import check, check_error, check_variants

import strida


def inputs(dtype="float32", large=True):
    """`x` and `y` overlap, `n` has NaN in it, and `r` repeats whole slices along each axis."""
    shape = (11, 9, 13) if large else (3, 4, 5)
    x = sample(shape, dtype)
    n = x.copy()
    if x.dtype.kind in "fc":
        n.flat[::7] = np.nan
    r = x[np.ix_(*(np.arange(length)[::-1] % 3 for length in shape))]
    y = np.concatenate([sample(20, dtype, 1), x.flat[:3]])
    return {"x": x, "y": y, "n": n, "r": r, "s": sample((), dtype, 2), "e": sample((0, 3), dtype)}


EXPRESSIONS = [
    "xp.unique(x)",
    "xp.unique(n)",
    "xp.unique(n, equal_nan=False)",
    "xp.unique(n, True, True, True)",
    "xp.unique(n, return_counts=True)",
    "xp.unique(n, return_index=True, equal_nan=False)",
    "xp.unique(x, return_inverse=True)",
    "xp.unique(n.ravel(), True, True, True, axis=-1)",
    "xp.unique(s, True, True, True)",
    "xp.unique(e, True, True, True)",
    "xp.unique(e)",
    "xp.unique(r, axis=0)",
    "xp.unique(r, True, True, True, axis=1)",
    "xp.unique(r[0], True, True, True, axis=-1)",
    "xp.unique(n[0, :, :2] * np.float32(1), True, True, True, axis=0)",
    "xp.unique(e, True, True, True, axis=0)",
    "xp.unique(e, True, True, True, axis=1)",
    "xp.sort(xp.unique_values(n))",
    "tuple(xp.unique_all(n))",
    "tuple(xp.unique_counts(n))",
    "tuple(xp.unique_inverse(x))",
    "xp.isin(x, y)",
    "xp.isin(n, n[0], invert=True)",
    "xp.isin(x, [1, 2.5, -300])",
    "xp.isin(x, [1, 257, -255], kind='sort')",
    "xp.isin(x, 1)",
    "xp.isin(1, x)",
    "(xp.isin(x, e), xp.isin(x, e, invert=True), xp.isin(e, x))",
    "xp.intersect1d(n, y)",
    "xp.intersect1d(n, n)",
    "xp.intersect1d(y, n, return_indices=True)",
    "xp.intersect1d(xp.unique(y)[::-1], xp.unique(x), True, True)",
    "(xp.intersect1d(e, e), *xp.intersect1d(x, e, return_indices=True))",
    "xp.union1d(n, y)",
    "xp.union1d(y, [0.3])",
    "xp.setdiff1d(n, y)",
    "xp.setdiff1d(xp.unique(x)[::-1], xp.unique(y), assume_unique=True)",
    "(xp.setdiff1d(y, e), xp.setdiff1d(e, y))",
    "xp.setxor1d(n, y)",
    "xp.setxor1d(xp.unique(y), xp.unique(x)[::-1], True)",
    "(xp.setxor1d(e, e), xp.setxor1d(s, s), xp.setxor1d(s, e))",
]


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expressions(device, source):
    check(source, inputs())


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expressions_over_dtypes_and_layouts(source):
    check_variants(source, inputs)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
def test_wide_rows_that_differ_in_one_place(dtype):
    x = np.zeros((150, 67), dtype)
    x[np.arange(150), np.arange(150) * 7 % 67] = np.arange(150) % 3 - 1
    if dtype != "int8":
        x[::5, 20] = np.nan
    with no_precompiling():
        check("xp.unique(x, True, True, True, axis=0)", {"x": x})


def test_a_large_array(device):
    check("xp.unique(x, True, True, True)", {"x": np.random.default_rng(0).integers(-20_000, 20_000, 70_001)})


def test_the_results_have_names(device):
    x = strida.asarray([3, 1, 3])
    for name in ("unique_all", "unique_counts", "unique_inverse"):
        assert getattr(strida, name)(x)._fields == getattr(np, name)([3, 1, 3])._fields


def test_zeros_are_one_value_and_bfloat16_works(device):
    values, counts = strida.unique(np.array([0.0, np.nan, -0.0, 1, -np.nan], BFLOAT16), return_counts=True)
    assert_equal(values, np.array([0, 1, np.nan], BFLOAT16))
    assert counts.tolist() == [2, 1, 2]


def test_integers_are_members_exactly(device):
    signed, unsigned = np.int64([-1, 2**62, 2**62 + 1]), np.uint64([2**64 - 1, 2**62 + 1])
    assert strida.isin(signed, unsigned).tolist() == [False, False, True]
    assert strida.isin(unsigned, signed).tolist() == [False, True]
    assert strida.setdiff1d(signed, unsigned).tolist() == [-1, 2**62]
    assert_equal(strida.intersect1d(signed, unsigned), np.int64([2**62 + 1]))
    assert [x.tolist() for x in strida.intersect1d(unsigned, signed, return_indices=True)] == [[2**62 + 1], [1], [2]]


@pytest.mark.parametrize("source", ["xp.unique(x, axis=3)", "xp.unique(y, axis=1)", "xp.isin(x, y, kind='hash')"])
def test_errors(device, source):
    check_error(source, inputs())
