"""`strida.cuda.ReductionKernel` against NumPy."""

import pickle

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_close, assert_equal, noise, on_gpu, sample

import strida
from strida.cuda import ReductionKernel

SUM = ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "total")
ARGMAX = ReductionKernel(
    "T x",
    "T largest, int64 place",
    "Best(x, _J)",
    "a.value > b.value || (a.value == b.value && a.place < b.place) ? a : b",
    "largest = a.value; place = a.place",
    "-INFINITY, 0",
    reduce_type="Best",
    preamble="struct Best { T value; long long place; __device__ Best(T v, long long p) : value(v), place(p) {} };",
)


def whole_numbers(shape, seed=0):
    return np.random.default_rng(seed).integers(-1000, 1000, shape, "int32")


# Rows and columns of every number of lanes, with packs and without, in one block and split over many.
SHAPES = [(1, 1), (3, 5), (1000, 3), (300, 8), (77, 64), (40, 500), (9, 4096), (4, 70_001), (3, 200_000), (100_000, 4)]
SHAPES += [(50_001, 7), (20_000, 64), (700, 1028), (40_000, 130)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_rows_columns_and_everything(gpu, shape):
    x = whole_numbers(shape)
    for axis in (0, 1, None):
        assert_equal(SUM(on_gpu(x), axis=axis), np.asarray(x.sum(axis, "int32")))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_axes_of_every_layout(gpu, layout):
    x = whole_numbers((12, 50, 36))
    with strida.cuda.device_scope(gpu):
        array = LAYOUTS[layout](strida, x)
    for axis, keepdims in [(None, True), (1, False), (-1, True), ((0, 2), False), ((), False)]:
        expected = x.sum(axis, "int32", keepdims=keepdims)
        assert_equal(SUM(array, axis=axis, keepdims=keepdims), expected)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(gpu, dtype):
    x = sample((3000, 40), dtype)
    exact = x.astype("complex128" if dtype.kind == "c" else "int64" if dtype.kind in "biu" else "float64")
    for axis in (0, None):
        assert_equal(SUM(on_gpu(x), axis=axis), np.asarray(exact.sum(axis)).astype(dtype))


@pytest.mark.parametrize("shape", [(30, 7), (30_000, 12), (4, 100_000)], ids=str)
def test_a_struct_positions_and_several_outputs(gpu, shape):
    x = sample(shape)
    for axis in (0, 1, None):
        largest, place = ARGMAX(on_gpu(x.T.copy()).T, axis=axis)
        assert_equal(largest, np.asarray(x.max(axis)))
        assert_equal(place, np.asarray(x.argmax(axis)))


def test_broadcast_inputs_numbers_and_sizes(gpu):
    distance = ReductionKernel(
        "T x, T y, T power", "T z", "pow(abs(x - y), power)", "a + b", "z = a / (_in_ind.size() / _out_ind.size())", 0
    )
    x, y = noise((50, 1, 64), "float64", 1), noise((20, 1), "float64", 2)
    assert_close(distance(on_gpu(x), on_gpu(y), 3, axis=2), (abs(x - y) ** 3).mean(2), 32)


def test_raw_arrays(gpu):
    kernel = ReductionKernel("T x, raw T w, raw T flat", "raw T y", "x * w[_J] + flat[_j]", "a + b", "y[_i] = a", 0)
    x, w, out = whole_numbers((600, 8)), whole_numbers(600, 1), strida.empty(8, "int32", device=gpu)
    assert kernel(on_gpu(x), on_gpu(w), on_gpu(x), out, axis=0) is out
    assert_equal(out, w @ x + x.sum(0, "int32"))


def test_given_outputs(gpu):
    values = whole_numbers((6, 6))
    x = on_gpu(values)
    SUM(x, out=x[::-1, 0], axis=0)
    assert_equal(x[::-1, 0], values.sum(0, "int32"))
    accumulate = pickle.loads(
        pickle.dumps(ReductionKernel("X x", "Y y", "x", "a + b", "y += a", 0, reduce_type="int64"))
    )
    out = strida.ones((6, 1), "float32", device=gpu)
    before = out * 2
    accumulate(on_gpu(values), out, axis=1, keepdims=True)
    assert_equal(out, (values.sum(1, keepdims=True) + 1).astype("float32"))
    assert_equal(before, np.full((6, 1), 2, "float32"))


def test_empty_arrays_and_single_elements(gpu):
    smallest = ReductionKernel("T x", "T y", "x", "min(a, b)", "y = a", np.inf)
    assert_equal(smallest(on_gpu(np.ones((0, 3))), axis=0), np.full(3, np.inf))
    assert_equal(smallest(on_gpu(np.ones((3, 0))), axis=1), np.full(3, np.inf))
    assert_equal(smallest(on_gpu(np.ones((3, 0))), axis=0), np.ones(0))
    assert_equal(smallest(on_gpu(np.asarray(2.0))), np.asarray(2.0))


def test_long_sums_are_accurate_and_repeatable(gpu):
    values = noise(5_000_003) + np.float32(10)
    x = on_gpu(values)
    first = SUM(x)
    assert_close(first, np.asarray(values.sum(dtype="float64"), "float32"), 2)
    for _ in range(10):
        assert_equal(SUM(x), first)


def test_gradients_need_a_rule(gpu):
    with pytest.raises(TypeError, match="no gradient rule for total"):
        strida.grad(SUM)(on_gpu(np.ones(3)))


def test_bad_calls(gpu):
    x = on_gpu(np.ones((2, 3)))
    no_identity = ReductionKernel("T x", "T y", "x", "a + b", "y = a", None)
    cases = [
        (np.exceptions.AxisError, "total: axis 2", lambda: SUM(x, axis=2)),
        (ValueError, "repeated", lambda: SUM(x, axis=(0, 0))),
        (ValueError, r"but the result has shape \(3,\)", lambda: SUM(x, out=x, axis=0)),
        (ValueError, "must be an array", lambda: SUM(1.0)),
        (ValueError, "no identity", lambda: no_identity(x[:0])),
        (TypeError, "beside out", lambda: SUM(x, x[0], out=x[0], axis=0)),
    ]
    for error, message, call in cases:
        with pytest.raises(error, match=message):
            call()


def test_bad_definitions():
    with pytest.raises(ValueError, match="an input and an output"):
        ReductionKernel("T x", "", "x", "a + b", "", 0)
    with pytest.raises(ValueError, match="'a' is the reduced value"):
        ReductionKernel("T x", "T a", "x", "a + b", "", 0)
