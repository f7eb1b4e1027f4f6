"""Reshaping, transposing, rolling and joining, against NumPy."""

import itertools

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_equal, assert_same_as_numpy, sample

import strida

pytestmark = pytest.mark.usefixtures("device")

VIEWS = [
    "x.T",
    "x.mT",
    "x.transpose()",
    "x.transpose(1, 0, 2)",
    "x.transpose((2, 0, 1))",
    "xp.transpose(x, [-1, 0, 1])",
    "xp.permute_dims(x, (1, 2, 0))",
    "xp.matrix_transpose(x)",
    "x.swapaxes(0, -1)",
    "xp.moveaxis(x, 0, -1)",
    "xp.moveaxis(x, (0, 2), (1, 0))",
    "xp.flip(x)",
    "xp.flip(x, axis=(0, -1))",
    "xp.expand_dims(x, axis=-1)",
    "xp.expand_dims(x, (0, 2))",
    "x[:1, :, 2:3].squeeze()",
    "xp.squeeze(x[:1, :, 2:3], axis=0)",
    "xp.broadcast_to(x[:, :1], (2, 4, 3, 6))",
    "x.reshape(20, 6)",
    "x.reshape((-1,))",
    "x.reshape(2, 2, 5, 1, -1)",
    "xp.reshape(x, (4, 30), order='F')",
    "x[:, ::2].reshape(4, -1)",
    "x[::-1].reshape(2, 2, 30)",
    "x.ravel()",
    "x.ravel('K')",
    "xp.ravel(x, order='F')",
    "x.flatten()",
    "x.copy()",
    "xp.copy(x)",
    "x.astype('int8')",
    "x.view()",
    "x.view('int32')",
    "xp.ascontiguousarray(x)",
    "xp.asarray(x, order='F')",
    "xp.asarray(x, order='A')",
    "xp.asarray(x, order='A', copy=False)",
    "xp.array(x, order='A')",
    "x.astype(x.dtype, 'A', copy=False)",
    "xp.array(x)",
    "x.conj()",
    "xp.conj(x)",
    "xp.permute_dims(x)",
    "xp.flip(x[0, 0, 0, ...])[...]",
    "x.copy(None)",
    "xp.copy(x, None)",
    "x.astype('int8', None)",
    "x.reshape(-1, order=None)",
    "xp.reshape(x, -1, None)",
    "x.ravel(None)",
    "x.flatten(None)",
    "xp.zeros_like(x, order=None)",
    "xp.full_like(x, 2, order=None)",
    "xp.broadcast_to(x, (2, 4, 5, 6), subok=True)",
]


@pytest.mark.parametrize("source", VIEWS)
@pytest.mark.parametrize("layout", ["c_order", "f_order", "stepped"])
def test_views_and_copies_are_numpys(source, layout):
    values = sample((4, 5, 6))
    x, reference = LAYOUTS[layout](strida, values), LAYOUTS[layout](np, values)
    actual, expected = eval(source, {"xp": strida, "x": x}), eval(source, {"xp": np, "x": reference})
    assert_equal(actual, expected)
    assert strida.may_share_memory(actual, x) == np.may_share_memory(expected, reference)
    for flag in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE"):
        assert actual.flags[flag] == expected.flags[flag]
    for length, ours, theirs in zip(actual.shape, actual.strides, expected.strides, strict=True):
        assert length == 1 or ours == theirs


@pytest.mark.parametrize(
    "source", ["x.astype('int8')", "xp.copy(x)", "xp.zeros_like(x)", "xp.roll(x, 1, 0)", "x + 1", "x.min(axis=-1)"]
)
def test_results_from_a_broadcast_are_laid_out_as_numpys(source):
    scopes = [{"xp": xp, "x": xp.broadcast_to(xp.asarray(sample((3, 1, 7))), (2, 3, 4, 7))} for xp in (strida, np)]
    actual, expected = (eval(source, scope) for scope in scopes)
    assert_equal(actual, expected)
    assert actual.strides == expected.strides


def test_reshape_copies_as_told():
    x = strida.zeros((4, 6))
    assert not strida.may_share_memory(strida.reshape(x, (24,), copy=True), x)
    assert strida.may_share_memory(x.reshape(24, copy=False), x)
    with pytest.raises(ValueError, match=r"^reshape: "):
        x.T.reshape(24, copy=False)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("shape", [(256, 128), (257, 131), (3, 5001), (5001, 3), (33, 33), (5, 7)], ids=str)
def test_transposed_copies_and_sums(shape, dtype):
    assert_same_as_numpy(lambda xp, a, b: (a.T.copy(), b + a.T), sample(shape, dtype), sample(shape[::-1], dtype, 1))


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_every_permutation(order):
    assert_same_as_numpy(lambda xp, x: xp.permute_dims(x * 2, order).copy(), sample((3, 37, 5, 66)))


@pytest.mark.parametrize("shape", [(4, 5, 6), (9, 32, 64), (11, 31, 67)], ids=str)
@pytest.mark.parametrize(
    ("shift", "axis"),
    [(1, 0), (-3, -1), (4, 2), (1000, 1), (0, 1), (7, None), ((2, -5), (0, 2)), (3, (1, 2)), ((1, 2), (2, 2))],
    ids=str,
)
def test_roll(shape, shift, axis):
    assert_same_as_numpy(lambda xp, x: xp.roll(x + 1, shift, axis) - x, sample(shape))


def test_roll_with_its_neighbours():
    def compute(xp, x):
        laplacian = sum(xp.roll(x, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * x
        twice = xp.roll(xp.roll(x.T, 3, 0) * x.T, -8, 1)
        stretched = xp.roll(xp.broadcast_to(x[0], x.shape), (2, 3), (0, 1))
        return laplacian, twice, stretched, xp.sum(xp.roll(x, 5, 1) * x, axis=1), xp.roll(x, 9, 1).argmax(axis=1)

    assert_same_as_numpy(compute, sample((50, 70)))
    assert_same_as_numpy(lambda xp, x: (xp.roll(x, 1), xp.roll(x, 1, 0)), np.ones((0, 3)))


@pytest.mark.parametrize("shape", [(2, 3, 4), (8, 16, 64), (7, 19, 33)], ids=str)
@pytest.mark.parametrize("axis", [0, 1, -1, None])
def test_concat(shape, axis):
    def compute(xp, a, b):
        cut = (slice(None),) * ((axis or 0) % 3)
        return xp.concat([a, b], axis=axis), xp.concat((a * 2, b[(*cut, slice(1))], b[(*cut, slice(0))], -b), axis=axis)

    assert_same_as_numpy(compute, sample(shape), sample(shape, seed=1))


@pytest.mark.parametrize("count", [1, 2, 3, 4])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_stack(count, axis):
    for shape in [(2, 3), (64, 64), (45, 51)]:
        inputs = [sample(shape, seed=seed) for seed in range(count)]
        assert_same_as_numpy(lambda xp, *arrays: xp.stack(arrays, axis=axis) * 2, *inputs)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_joining_each_dtype(dtype):
    assert_same_as_numpy(lambda xp, x: xp.stack([x, x[::-1]], axis=1), sample(1501, dtype))


def test_joining_promotes_and_takes_any_arrays():
    def compute(xp, x):
        return xp.concat([x, [1.5], np.ones(2, "float32")]), xp.stack([x, x], dtype="int32"), xp.stack([x[0], x[1]])

    assert_same_as_numpy(compute, sample(5, "int8"))


def test_joining_hundreds_of_arrays():
    assert_same_as_numpy(lambda xp, x: (xp.concat([row + 1 for row in x]), xp.stack(list(x), 1)), sample((300, 1030)))


def test_joined_arrays_with_their_neighbours():
    def compute(xp, a, b):
        joined = xp.concat([a + 1, b.T], axis=1)
        nested = xp.concat([joined, joined[::-1]])
        return xp.sum(joined, axis=1), xp.sum(joined, axis=0), nested, xp.roll(joined, 3, 1) - joined

    assert_same_as_numpy(compute, sample((40, 50)), sample((30, 40)))


def test_broadcast_shapes():
    assert strida.broadcast_shapes((5, 1), 3, (), (2, 1, 1)) == (2, 5, 3)
    assert strida.broadcast_shapes() == ()


def test_a_view_as_another_item_size():
    assert_same_as_numpy(lambda xp, x: ((x + 1).view("uint8"), x[1:].view("int64") + 1), sample((60, 40), "int32"))
