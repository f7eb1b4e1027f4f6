"""gemm, gemv, axpy, scal, matvec and vecmat. The operands are such that every order of summation is exact."""

import itertools

import numpy as np
import pytest
from support import (
    DTYPES,
    LAYOUTS,
    Meter,
    assert_close,
    assert_equal,
    assert_same_as_numpy,
    no_precompiling,
    sample,
    stored,
)

import strida

pytestmark = pytest.mark.usefixtures("device")

SHAPES = [
    ((30, 20), (20, 50)),
    ((1, 20), (20, 50)),
    ((30, 20), (20, 1)),
    ((1, 20), (20, 1)),
    ((3, 6, 5), (5, 4)),
    ((2, 1, 6, 5), (3, 5, 4)),
    ((4, 0), (0, 3)),
    ((0, 4), (4, 3)),
]


@pytest.mark.parametrize(("first", "second"), SHAPES, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_gemm(first, second, layout):
    a, b = sample(first), sample(second, seed=1)
    c = sample((a @ b).shape, seed=2)
    for alpha, beta in [(1, 1), (0.5, -2), (3, 0), (0, 2)]:
        out = LAYOUTS[layout](strida, c if beta else c * np.nan)
        assert strida.gemm(a, b, out, alpha=alpha, beta=beta) is out
        assert_equal(out, alpha * (a @ b) + beta * c)
    assert_equal(strida.gemm(a, b, alpha=2), 2 * (a @ b))


@pytest.mark.parametrize("dtype", DTYPES[1:], ids=str)
def test_gemm_dtypes(dtype):
    a, b, c = sample((9, 8), dtype), sample((8, 7), dtype, 1), sample((9, 7), dtype, 2)
    alpha, beta = (2 + 1j, -0.5j) if dtype.kind == "c" else (2, 3)
    wide = np.result_type(dtype, "int64") if dtype.kind == "i" else dtype if dtype.kind in "uc" else "float64"
    expected = alpha * (a.astype(wide) @ b.astype(wide)) + beta * c.astype(wide)
    assert_close(strida.gemm(a, b, strida.asarray(c), alpha=alpha, beta=beta), expected.astype(dtype), epsilons=1)


def test_gemm_mixes_dtypes():
    a, b, c = sample((9, 8)), sample((8, 7), "int8"), sample((9, 7), "complex128")
    assert_equal(strida.gemm(a, b, strida.asarray(c), alpha=1j, beta=2), 1j * (a @ b) + 2 * c)
    assert_equal(strida.gemm(a, b, alpha=np.float64(2)), 2 * (a @ b))
    assert_equal(strida.gemm(a.astype("float64"), b, strida.ones((9, 7), "float32"), beta=1), a @ b + 1)


@pytest.mark.parametrize(
    ("matrices", "vectors"), [((30, 20), (20,)), ((6, 5), (4, 5)), ((3, 6, 5), (5,)), ((3, 6, 5), (2, 3, 5))], ids=str
)
@pytest.mark.parametrize("dtype", ["float32", "complex128", "int32"])
def test_vectors(matrices, vectors, dtype):
    a, x = sample(matrices, dtype), sample(vectors, dtype, 1)
    product = (a @ x[..., None])[..., 0]
    assert_equal(strida.matvec(a, x), product)
    assert_equal(strida.vecmat(x.conj(), a.mT), product)
    assert_equal(strida.gemv(a, x, alpha=3), 3 * product)
    y = sample(product.shape, dtype, 2)
    with no_precompiling():
        for layout in LAYOUTS.values():
            assert_equal(strida.gemv(a, x, layout(strida, y), alpha=2, beta=-1), 2 * product - y)


def test_an_update_is_one_kernel_with_no_copy():
    values = [sample((60, 60), seed=seed) for seed in range(3)]
    for turned in itertools.product([False, True], repeat=3):
        a, b, c = (
            x.T[:50, 1:51] if turn else x[:50, 1:51] for x, turn in zip(map(stored, values), turned, strict=True)
        )
        meter = Meter()
        strida.gemm(a, b, c, alpha=2, beta=3)
        strida.gemv(a, b[:, 0], c[:, 0], alpha=2, beta=3)
        assert (meter.launched, meter.peak_extra_bytes) == (2, 0)


def test_overlap_and_pending_readers():
    def compute(xp, m):
        def gemm(a, b, out):
            if xp is strida:
                return strida.gemm(a, b, out, alpha=-1, beta=1)
            out -= a @ b
            return out

        before = m + 1
        gemm(m[8:, :8], m[:8, 8:], m[8:, 8:])
        gemm(m[:4, :4], m[:4], m[:4])
        square = m[4:8, :4] * 1
        return before, m, gemm(square, square.T, square)

    assert_same_as_numpy(compute, sample((40, 40), "float64"))


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int32"])
def test_axpy_and_scal(dtype):
    x, y = sample((50, 60), dtype), sample((50, 60), dtype, 1)
    ours, theirs = stored(y), stored(x)
    meter = Meter()
    assert strida.axpy(3, theirs, ours) is ours
    assert strida.scal(-2, ours) is ours
    assert (meter.launched, meter.peak_extra_bytes) == (2, 0)
    expected = -2 * (y + 3 * x)
    assert_equal(ours, expected)
    strida.axpy(2, ours[0], ours)
    assert_equal(ours, expected + 2 * expected[0])


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("gemm(a, a, out)", ValueError),
        ("gemm(a[0], a.T)", ValueError),
        ("gemm(a.T, a, out)", ValueError),
        ("gemm(a, a.T, beta=1)", ValueError),
        ("gemm(a, a.T, out, alpha=1j)", TypeError),
        ("gemm(a, a.T, out.astype('int32'))", TypeError),
        ("gemm(a, a.T, broadcast_to(out[0], (2, 2)))", ValueError),
        ("gemv(a, a[:, 0])", ValueError),
        ("gemv(a, a[0], out)", ValueError),
        ("gemv(a[0], a[0])", ValueError),
        ("axpy(1, a, out)", ValueError),
        ("axpy(1j, out, out)", TypeError),
        ("scal(0.5, out.astype('int32'))", TypeError),
        ("scal(2, [1.0])", TypeError),
        ("matvec(a, 1)", ValueError),
        ("vecmat(a[0], a)", ValueError),
    ],
)
def test_errors(source, error):
    out = strida.ones((2, 2))
    with pytest.raises(error, match=f"^{source[: source.index('(')]}: "):
        eval(source, {**vars(strida), "a": strida.ones((2, 3)), "out": out})
    assert_equal(out, np.ones((2, 2)))
