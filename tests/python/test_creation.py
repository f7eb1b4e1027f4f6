"""Making arrays from shapes, ranges and other objects."""

import array

import numpy as np
import pytest
from support import DTYPES, assert_close, assert_equal, assert_same_as_numpy, sample

import strida

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_dtype(dtype, sizes):
    for size in sizes:
        assert_equal(strida.asarray(sample(size, dtype)), sample(size, dtype))
        assert_equal(strida.zeros(size, dtype), np.zeros(size, dtype))
        assert_equal(strida.full((size, 1), 3, dtype), np.full((size, 1), 3, dtype))
    x = strida.empty((2, 3), dtype)
    assert isinstance(x.dtype, np.dtype)
    assert x.dtype == dtype == getattr(strida, dtype.name)
    assert strida.empty(1, dtype.name).dtype == strida.empty(1, dtype.type).dtype == dtype
    assert (x.shape, x.ndim, x.size, x.itemsize, x.nbytes) == ((2, 3), 2, 6, dtype.itemsize, 6 * dtype.itemsize)


@pytest.mark.parametrize(
    "source",
    [
        "xp.zeros(())",
        "xp.ones((2, 0, 3), dtype=int)",
        "xp.ones([50, 60], bool, 'F')",
        "xp.zeros(np.array([2, 3]), complex)",
        "xp.full(3, True)",
        "xp.full(3, 2)",
        "xp.full(3000, -0.0)",
        "xp.full(3, np.float16(2))",
        "xp.full((2, 3), [1, 2, 3])",
        "xp.full(3, 2.7, 'int8')",
        "xp.zeros_like(xp.ones((3, 4), 'int8').T)",
        "xp.ones_like([[1.5, 2]], dtype='uint8')",
        "xp.full_like(xp.ones(3, 'int8'), 2.7, shape=(2, 2))",
        "xp.arange(5)",
        "xp.arange(0)",
        "xp.arange(5, 2)",
        "xp.arange(10, -5000, -3)",
        "xp.arange(2**62, 2**62 + 5)",
        "xp.arange(2.0)",
        "xp.arange(0.5, 300, 0.1)",
        "xp.arange(1, 3000, dtype='float32')",
        "xp.arange(10, step=4)",
        "xp.arange(xp.asarray(3))",
        "xp.linspace(0, 1)",
        "xp.linspace(-1.1, 7, 3001)",
        "xp.linspace(0, 1, 7, endpoint=False)",
        "xp.linspace(2, 3, 1)",
        "xp.linspace(2, 3, 0)",
        "xp.linspace(-5, 5, 4, dtype='int32')",
        "xp.linspace([0, 1], 5, 3)",
        "xp.eye(3)",
        "xp.eye(3, k=2**70)",
        "xp.eye(3, 2, k=-(2**70))",
        "xp.eye(50, 60, k=-2, dtype='int8')",
        "xp.eye(2, k=5)",
        "xp.asarray(True)",
        "xp.asarray(2**63)",
        "xp.asarray(1j)",
        "xp.asarray([])",
        "xp.asarray([[], []])",
        "xp.asarray([1, 2.5])",
        "xp.asarray([(1, 2), range(2)], 'uint8')",
        "xp.asarray([np.float32(1), np.int8(2)])",
        "xp.asarray([[xp.asarray(1), 2.5], xp.ones(2, 'int8')])",
        "xp.asarray([xp.ones(2), xp.zeros(2)], dtype='int8')",
        "xp.asarray(np.arange(6).reshape(2, 3).T)",
        "xp.asarray(np.arange(6)[::-2], 'float32')",
        "xp.asarray(np.arange(3, dtype='longlong'))",
        "xp.asarray(array.array('h', [1, -2]))",
    ],
)
def test_same_as_numpy(source):
    actual, expected = (eval(source, {"xp": xp, "np": np, "array": array}) for xp in (strida, np))
    assert_equal(actual, expected, signed_zeros=True)
    assert actual.device == strida.default_device()
    assert (actual.flags.c_contiguous, actual.flags.f_contiguous) == (
        expected.flags.c_contiguous,
        expected.flags.f_contiguous,
    )


def test_linspace_from_an_infinity_to_itself():
    values, step = strida.linspace([np.inf, 1], [np.inf, 2], 3, retstep=True)
    assert (values.T.tolist(), step.tolist()) == ([[np.inf] * 3, [1, 1.5, 2]], [0, 0.5])


def test_complex_linspace():
    assert_same_as_numpy(lambda xp: xp.linspace(1j, 2, 5), compare=assert_close)


def test_awkward_host_memory_is_copied():
    values = np.arange(6.0)
    unaligned = np.frombuffer(b"\0" + values.tobytes(), offset=1)
    field = np.zeros(6, [("value", "f8"), ("tag", "i4")])["value"]
    field[:] = values
    for x in (values.astype(">f8"), unaligned, field):
        assert_equal(strida.asarray(x), values)
        with pytest.raises(ValueError, match=r"^asarray: .*without a copy"):
            strida.asarray(x, copy=False)
    assert_equal(strida.asarray(np.broadcast_to(values, (400, 6))), np.tile(values, (400, 1)))


def test_asarray_copies_only_when_it_must():
    x = strida.ones(3)
    assert strida.asarray(x) is strida.asarray(x, "float64", copy=False) is x.to_device(x.device) is x
    assert x.astype("float64", copy=False) is strida.astype(x, "float64", copy=False) is x
    for other in (strida.asarray(x, copy=True), strida.array(x), x.astype("float64"), strida.asarray(x, "float32")):
        assert not strida.may_share_memory(other, x)
    for source in (x, [1.0], [x], 1.0):
        with pytest.raises(ValueError, match="copy"):
            strida.asarray(source, "float32", copy=False)


def test_asarray_and_like_keep_their_arguments_device():
    x = strida.ones(3, device="cpu")
    for result in (strida.asarray(x, "int8"), strida.zeros_like(x), strida.full_like(x, 2), strida.asarray([x, x])):
        assert result.device == "cpu"
    assert (x + np.ones(3)).device == strida.concat([[1], x]).device == strida.matmul([1, 2, 3], x).device == "cpu"
