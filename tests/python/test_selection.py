"""Positions of non-zero elements, selection by a condition, and packed bits, against NumPy."""

import numpy as np
import pytest
from support import DTYPES, Meter, assert_equal, sample, stored
from tables import check, check_error, check_variants

import strida


def inputs(dtype="float32", large=True):
    """`x` is half zeros, and `t` has borders of them. `c` suits the first axis of `x`, and `b` holds any bytes."""
    shape = (13, 5, 22) if large else (3, 2, 4)
    x = sample(shape, dtype) * sample(shape, "bool", 1)
    if x.dtype.kind in "fc":
        x.flat[1], x.flat[2] = np.nan, -0.0
    return {
        "x": x,
        "t": np.pad(np.ones(shape, dtype), [(1, 2), (0, 3), (2, 0)]),
        "c": np.arange(shape[0]) % 3 != 1,
        "b": np.random.default_rng(0).integers(0, 256, shape, "uint8"),
        "s": np.ones((), dtype),
        "e": sample((2, 0, 3), dtype),
    }


EXPRESSIONS = [
    "xp.nonzero(x)",
    "x[0].nonzero()",
    "xp.nonzero(x[0, 0])",
    "xp.nonzero(x != x)",
    "xp.nonzero(e)",
    "xp.nonzero(xp.broadcast_to(c, (3, len(c))))",
    "xp.where(x)",
    "xp.where(c, 1, 2)",
    "xp.flatnonzero(x)",
    "xp.flatnonzero(s)",
    "xp.flatnonzero(e)",
    "xp.argwhere(x)",
    "xp.argwhere(c)",
    "xp.argwhere(s)",
    "xp.argwhere(s == 0)",
    "xp.argwhere(e)",
    "xp.compress(c, x)",
    "xp.compress(c, x, 0)",
    "xp.compress(c[:-1], x, axis=0)",
    "x.compress([0, 2], 1)",
    "xp.compress([1, 0, 1], x, -1)",
    "xp.compress([True] + [False] * 30, x, 1)",
    "xp.compress([], x, 1)",
    "xp.compress([1], s, 0)",
    "xp.compress([0, 1], e, 0)",
    "xp.compress([1, 1], x, out=xp.zeros(2, x.dtype))",
    "xp.extract(x, b)",
    "xp.extract(b > 99, x)",
    "xp.extract(c, x)",
    "xp.extract(e, e)",
    "xp.trim_zeros(t)",
    "xp.trim_zeros(t[1, 0])",
    "xp.trim_zeros(t, 'f')",
    "xp.trim_zeros(t, 'B', 1)",
    "xp.trim_zeros(t, axis=(0, -1))",
    "xp.trim_zeros(t, axis=())",
    "xp.trim_zeros(t[0])",
    "xp.trim_zeros(t[0], 'b', 0)",
    "xp.trim_zeros(e)",
    "xp.trim_zeros(s)",
    "xp.packbits(x != 0)",
    "xp.packbits(x != 0, 0)",
    "xp.packbits(b & 0x90, axis=-1, bitorder='little')",
    "xp.packbits(b.ravel()[1:17] & 6)",
    "xp.packbits((b & 1).astype('int16') * 256, 1)",
    "xp.packbits(s != 0, 0)",
    "xp.packbits(e != 0, 1)",
    "xp.packbits(e != 0, 2)",
    "xp.unpackbits(b)",
    "xp.unpackbits(b, 0)",
    "xp.unpackbits(b, 1, 11, 'little')",
    "xp.unpackbits(b, -1, count=-3)",
    "xp.unpackbits(b, 1, count=50)",
    "xp.unpackbits(b, count=0)",
    "xp.unpackbits(b[0, 0, 0])",
    "xp.unpackbits(b[:0], 1)",
]


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_values(device, source):
    check(source, inputs())


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_dtypes_and_layouts(source):
    check_variants(source, inputs)


@pytest.mark.parametrize(
    "source",
    [
        "xp.nonzero(s)",
        "xp.compress(x, x)",
        "xp.compress(True, x)",
        "xp.compress(c, x, 1)",
        "xp.compress(c, x, 3)",
        "xp.extract(t, c)",
        "xp.trim_zeros(t, 'x')",
        "xp.trim_zeros(t, axis=3)",
        "xp.packbits(x)",
        "xp.packbits(b, 3)",
        "xp.packbits(b, bitorder='middle')",
        "xp.unpackbits(c)",
        "xp.unpackbits(b, 1, -41)",
    ],
)
def test_errors(device, source):
    check_error(source, inputs())


# A word of the mask has 32 or 64 elements, a tile 8192, and a CPU task 65536.
@pytest.mark.parametrize("size", [1, 31, 33, 64, 65, 8191, 8192, 8193, 3 * 8192, 140_001, 40_000_003])
def test_sizes_and_densities(device, size):
    x = np.arange(size + 1, dtype="int32")
    draws = np.random.default_rng(size).integers(0, 200, size + 1, "uint8")
    for limit in (0, 1, 100, 199, 200) if size < 1e6 else (3,):
        mask = draws < limit
        for part in (slice(None, -1), slice(1, None)):
            assert_equal(strida.flatnonzero(strida.asarray(mask)[part]), np.flatnonzero(mask[part]))
            assert_equal(strida.extract(strida.asarray(mask)[part], strida.asarray(x)[part]), x[part][mask[part]])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(device, dtype):
    x = sample(9001, dtype)
    array = strida.asarray(x)
    assert_equal(strida.extract(array, array), x[x != 0])


def test_any_byte_that_is_not_zero_is_true(device):
    raw = np.arange(1000).astype("uint8")
    mask = strida.asarray(raw).view(bool)
    assert_equal(strida.flatnonzero(mask), np.flatnonzero(raw))
    assert_equal(strida.packbits(mask), np.packbits(raw))
    assert_equal(strida.cumsum(mask), np.cumsum(raw != 0))


def test_result_holds_only_its_own_memory(device):
    x, mask = stored(sample(100_000)), stored(np.arange(100_000) % 1000 == 0)
    meter = Meter()
    chosen = strida.extract(mask, x)
    assert (meter.launched, meter.extra_bytes) == (2, chosen.nbytes)


def test_trimming_gives_a_view(device):
    x = strida.asarray([0, 1, 2, 0])
    strida.trim_zeros(x)[0] = 7
    assert x.tolist() == [0, 7, 2, 0]
