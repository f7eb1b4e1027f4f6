"""Norms, condition numbers and the products of strida.linalg, against NumPy."""

import functools

import numpy as np
import pytest
from support import BFLOAT16, Meter, assert_close, assert_equal, noise, sample, stored
from tables import check, check_error, check_variants

import strida

pytestmark = pytest.mark.usefixtures("device")

close = functools.partial(assert_close, epsilons=64, scale=1)

FUSED = [
    "xp.linalg.norm(x)",
    "xp.linalg.norm(x, keepdims=True)",
    "xp.linalg.norm(x, axis=1)",
    "xp.linalg.norm(x[0], 'fro')",
    "xp.linalg.norm(x[0], -1)",
    "xp.linalg.norm(x, 1, (2, 0), True)",
    "xp.linalg.norm(x, inf, (2, 0))",
    "xp.linalg.norm(x[0, 0, 0])",
    "xp.linalg.norm(x[:0], inf, 0)",
    "xp.linalg.norm(x[:0], 1, (1, 0))",
    *(f"xp.linalg.norm(x[0, 0], {order})" for order in ("0", "1", "2", "3", "1.5", "-1", "inf", "-inf")),
    "xp.linalg.vector_norm(x)",
    "xp.linalg.vector_norm(x, axis=(0, 2), keepdims=True, ord=1)",
    "xp.linalg.vector_norm(x, axis=(), ord=inf)",
    "xp.linalg.matrix_norm(x)",
    "xp.linalg.matrix_norm(x, ord=-inf, keepdims=True)",
    "xp.linalg.trace(x, offset=1)",
    "xp.linalg.diagonal(x, offset=-1)",
    "xp.linalg.outer(x[0, 0], x[:, 0, 0])",
    "xp.linalg.cross(x[..., :3], x[0, :, 1:4])",
    "xp.linalg.cross(x, x[::-1], axis=0)",
    "xp.cross(x, x[0, 0, :3], axisa=0, axisc=1)",
    "xp.cross(x[0, 0, :3], [1, 2, 3])",
]


def inputs(dtype, large):
    # Small enough for the sums that NumPy makes in float16.
    x = sample((3, 21, 20) if large else (3, 4, 5), dtype)
    return {"x": x / 4 if x.dtype.kind == "f" else x}


@pytest.mark.parametrize("source", FUSED)
def test_fused(source, device):
    check(source, inputs("float32", large=True), compare=close)
    if device == "cpu":
        check_variants(source, inputs, compare=close)


@pytest.mark.parametrize("order", [None, 1, -1, 2, -2, np.inf, -np.inf, "fro", "nuc"])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_matrix_orders(order, dtype):
    x = sample((5, 4, 4), dtype) + 20 * np.eye(4, dtype=dtype)
    close(strida.linalg.norm(x, order, (2, 0), keepdims=True), np.linalg.norm(x, order, (2, 0), keepdims=True))
    x[1], x[2, 0, 0] = 0, np.nan
    expected = np.linalg.cond(x[[0, 3, 4]], order)
    close(strida.linalg.cond(x, order), np.insert(expected, 1, [np.inf, np.nan]))


@pytest.mark.parametrize("dtype", ["float16", BFLOAT16])
def test_half_types_are_summed_in_float32(dtype):
    assert_equal(strida.linalg.norm(np.full(10_000, 256, dtype)), np.array(25_600, dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("order", [2, 1, 3, np.inf])
def test_a_norm_is_one_kernel(dtype, order):
    x, y = stored(noise((300, 200), dtype)), stored(noise((300, 200), dtype, 1))
    meter = Meter()
    strida.eval(strida.linalg.norm(x - y, order, axis=1))
    assert meter.launched == 1
    assert meter.peak_extra_bytes < x.nbytes / 10


@pytest.mark.parametrize(
    "shapes", [[(4,), (4,)], [(3, 4), (4, 5), (5, 2)], [(4,), (4, 9), (9, 2), (2, 7)], [(4,), (4, 3), (3,)]], ids=str
)
def test_multi_dot(shapes):
    arrays = [sample(shape, "float64", seed) for seed, shape in enumerate(shapes)]
    expected = np.linalg.multi_dot(arrays)
    assert_equal(strida.linalg.multi_dot(arrays), expected)
    out = strida.empty(expected.shape)
    assert strida.linalg.multi_dot(arrays, out=out) is out
    assert_equal(out, expected)


def test_multi_dot_avoids_a_large_intermediate():
    tall, wide = stored(sample((2000, 2))), stored(sample((2, 2000)))
    for arrays in ([tall, wide, tall], [wide, tall, wide, tall]):
        meter = Meter()
        strida.eval(strida.linalg.multi_dot(arrays))
        assert meter.peak_extra_bytes < 4 * tall.nbytes


@pytest.mark.parametrize(
    "source",
    [
        "xp.linalg.norm(x, 1)",
        "xp.linalg.norm(x[0], 3)",
        "xp.linalg.norm(x[0], 'other')",
        "xp.linalg.norm(x, 'fro', 0)",
        "xp.linalg.norm(x, axis=3)",
        "xp.linalg.norm(x, axis=(0, 0))",
        "xp.linalg.norm(x, axis=(0, 1, 2))",
        "xp.linalg.norm(x[:0], -inf, 0)",
        "xp.linalg.matrix_norm(x[0, 0])",
        "xp.linalg.cond(x, 1)",
        "xp.linalg.cond(x[:, :0])",
        "xp.linalg.outer(x, x)",
        "xp.linalg.cross(x, x)",
        "xp.linalg.multi_dot([x[0]])",
        "xp.linalg.multi_dot([x, x, x])",
        "xp.linalg.multi_dot([x[0], x[0], x[0]])",
    ],
)
def test_errors(source):
    check_error(source, inputs("float64", large=False))
