"""Matrix products against NumPy. The operands are such that every order of summation is exact."""

import itertools

import numpy as np
import pytest
from support import BFLOAT16, DTYPES, LAYOUTS, assert_close, assert_equal, assert_same_as_numpy, noise, sample

import strida

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((3, 4), (4, 5)),
        ((130, 257), (257, 65)),
        ((1, 1), (1, 1)),
        ((70, 1), (1, 90)),
        ((1, 300), (300, 1)),
        ((300,), (300,)),
        ((300,), (300, 20)),
        ((20, 300), (300,)),
        ((5, 6, 7), (5, 7, 8)),
        ((5, 6, 7), (7, 8)),
        ((6, 7), (5, 7, 8)),
        ((7,), (5, 7, 8)),
        ((5, 6, 7), (7,)),
        ((3, 1, 6, 7), (4, 7, 2)),
        ((2000, 2, 2), (2000, 2, 2)),
        ((0, 4), (4, 5)),
        ((3, 0), (0, 5)),
        ((0, 3, 4), (4, 5)),
        ((0,), (0,)),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_shapes(first, second, dtype):
    assert_same_as_numpy(lambda xp, a, b: a @ b, sample(first, dtype), sample(second, dtype, 1))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dtypes(dtype):
    a, b = sample((33, 70), dtype), sample((70, 41), dtype, 1)
    expected = (a.astype(np.float32) @ b.astype(np.float32)).astype(dtype) if dtype == BFLOAT16 else a @ b
    assert_equal(strida.matmul(strida.asarray(a), strida.asarray(b)), expected)


def test_layouts():
    a, b = sample((2, 20, 30)), sample((30, 40), seed=1)
    for first, second in itertools.product(LAYOUTS.values(), repeat=2):
        assert_equal(first(strida, a) @ second(strida, b), a @ b)
        assert_equal(first(strida, a[0, 0]) @ second(strida, b), a[0, 0] @ b)


def test_pending_broadcast_and_mixed_operands():
    def compute(xp, a, row):
        return (a + 1) @ (a * 2).T - 1, a @ xp.broadcast_to(row, (50, 50)), a @ row.tolist(), np.ones((2, 40)) @ a

    assert_same_as_numpy(compute, sample((40, 50)), sample(50, "int8"))


def test_float32_keeps_its_precision():
    a, b = noise((256, 256)), noise((256, 256), seed=1)
    expected = (a.astype(np.float64) @ b).astype(np.float32)
    # TF32 would be out by thousands of epsilons.
    assert_close(strida.asarray(a) @ strida.asarray(b), expected, epsilons=32, scale=16)


@pytest.mark.parametrize("side", [63, 64])
def test_sparse_bool_matrices(side):
    a, b = noise((2, side, 100)) > 1.3, noise((100, 70), seed=1) > 1.3
    assert_same_as_numpy(lambda xp, x, y: x @ y, a, b)
