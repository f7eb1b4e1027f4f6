"""Strided views, shared memory, bytes, blocks and the less common ways to pad, against NumPy."""

import itertools
import random

import numpy as np
import pytest
from support import DTYPES, assert_close, assert_equal, host, no_precompiling, sample
from tables import check, check_error, check_variants

import strida
from strida.lib.stride_tricks import as_strided, sliding_window_view


def inputs(dtype="float32", large=True):
    rows, columns = (37, 41) if large else (4, 5)
    return {
        "m": sample((rows, columns), dtype),
        "v": sample(columns, dtype, 1),
        "s": sample((), dtype, 3),
        "e": sample((0, 3), dtype),
    }


WINDOWS = "xp.lib.stride_tricks.sliding_window_view"

VALUES = [
    f"{WINDOWS}(v, 3)",
    f"{WINDOWS}(m, (2, 3))",
    f"{WINDOWS}(m, (2, 2, 3), axis=(0, 0, -1))",
    f"{WINDOWS}(xp.roll(m, 1, 1) * m, 3, 1).max(-1)",
    f"{WINDOWS}(v, 0)",
    "xp.lib.stride_tricks.as_strided(m, m.shape[::-1], m.strides[::-1])",
    "xp.lib.stride_tricks.as_strided(v[2:], (3, 2), (-v.strides[0], v.strides[0]))",
    "xp.lib.stride_tricks.as_strided(v, (2, 3), (0, v.strides[0]))",
    "xp.asfortranarray(m)",
    "xp.asfortranarray(s)",
    "xp.block([[m, m[:, :1]], [v, 1]])",
    "xp.block([v, s, [1][0]])",
    "xp.block([[[m]], [[m]]])",
    "xp.block(m)",
    "xp.resize(v, (7, 200))",
    "xp.resize(m, 3)",
    "xp.resize(e, (2, 2))",
    "xp.resize(s, (0, 2))",
    "xp.array(v, ndmin=3)",
    "xp.pad(m, ((1, 2), (0, 3)), 'maximum')",
    "xp.pad(m, 2, 'minimum', stat_length=((1, 2), (3, 99)))",
    "xp.pad(v, (2, 1), 'empty')[2:-1]",
]

ROUNDED = [
    "xp.pad(m, (1, 2), 'mean', stat_length=2)",
    "xp.pad(m, 1, 'median')",
    "xp.pad(m, ((4, 0), (1, 2)), 'linear_ramp', end_values=((1, 2), (3, 4)))",
    "xp.pad(v, 4, 'linear_ramp')",
]

ERRORS = [
    "xp.block([])",
    "xp.block([[m], []])",
    "xp.block([[m], m])",
    "xp.block([m, [m]])",
    "xp.block([(m, m)])",
    "xp.block([m, v])",
    "xp.resize(m, -1)",
    "xp.pad(m, 1, 'maximum', stat_length=0)",
    "xp.pad(m, 1, 'mean', end_values=1)",
    "xp.pad(m, 1, stat_length=1)",
    "xp.pad([1, 2], 1, constant_values=nan)",
]


@pytest.mark.parametrize("source", VALUES + ROUNDED)
def test_values(source, device):
    check(source, inputs())


@pytest.mark.parametrize("source", VALUES + ROUNDED)
def test_dtypes_and_layouts(source):
    check_variants(source, inputs, compare=assert_close)


@pytest.mark.parametrize("source", ERRORS)
def test_errors(source, device):
    check_error(source, inputs(large=False))


def test_windows_see_later_writes_and_take_none(device):
    x = strida.arange(2000) * 2
    windows = sliding_window_view(x, 3)
    before = windows.sum(1)
    x[1] = 100
    assert (windows[0].tolist(), int(before[0])) == ([0, 100, 4], 6)
    with pytest.raises(ValueError, match="read-only"):
        windows[0] = 1
    for window, axis in [(2001, None), (-1, 0), ((2, 2), None), (2, 1)]:
        with pytest.raises(ValueError, match=r"^sliding_window_view: "):
            sliding_window_view(x, window, axis)


def test_strides_stay_inside_the_memory(device):
    x = strida.arange(12)
    assert as_strided(x[4:5], (3,), (-16,)).tolist() == [4, 2, 0]
    assert as_strided(x, (1, 0), (2**62, 8)).shape == (1, 0)
    for start, shape, strides in [
        (0, (13,), (8,)),
        (4, (4,), (-16,)),
        (0, (3, 3), (2**62, -(2**62))),
        (12, (1,), (8,)),
        (0, (2,), (4,)),
        (0, (2, 2), (8,)),
        (0, (-1,), (8,)),
    ]:
        with pytest.raises(ValueError, match=r"^as_strided: "):
            as_strided(x[start:], shape, strides)


def test_a_strided_view_is_writable_unless_it_repeats_elements(device):
    x = strida.zeros((3, 3), int)
    as_strided(x, (3,), (32,))[...] = 1
    assert_equal(x, np.eye(3, dtype=int))
    assert not as_strided(x, (3, 3), (8, 8)).flags.writeable
    assert not as_strided(x, (2,), (0,)).flags.writeable
    assert not as_strided(x, writeable=False).flags.writeable


def test_shared_memory_is_found_exactly(device):
    generator = random.Random(0)
    theirs, ours = np.zeros((6, 8, 12), "int32"), strida.zeros((6, 8, 12), "int32")

    def pick_view():
        dtype = generator.choice(["int8", "int32", "int32", "int64"])
        steps = [generator.choice([1, 2, 3, 5, -1, -2, -4]) for _ in range(3)]
        key = tuple(slice(generator.randrange(6), generator.choice([None, None, 3]), step) for step in steps)
        return theirs.view(dtype)[key], ours.view(dtype)[key]

    answers = []
    for (a, x), (b, y) in itertools.combinations([pick_view() for _ in range(120)], 2):
        answers.append(np.shares_memory(a, b))
        assert strida.shares_memory(x, y) == answers[-1]
    assert 300 < sum(answers) < len(answers) - 300
    assert not strida.shares_memory(ours, ours.copy())


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_bytes(dtype):
    values = sample((30, 50), dtype).T[::2]
    x = strida.asarray(sample((30, 50), dtype)).T[::2]
    with no_precompiling():
        for order in "CFA":
            assert x.tobytes(order) == values.tobytes(order)
        assert x.byteswap().tobytes() == values.byteswap().tobytes()
        assert x[0, 0].byteswap().tobytes() == values[:1, 0].byteswap().tobytes()
        assert_equal(strida.frombuffer(x.tobytes(), dtype), values.ravel())
        assert x.byteswap(inplace=True) is x
        assert_equal(x.byteswap(), values)


def test_bytes_leave_any_device(device):
    x = strida.arange(2000, dtype="int16")
    assert x.byteswap().tobytes() == np.arange(2000, dtype=">i2").tobytes()


def test_vectors_become_diagonals(device):
    x = sample((2, 30, 3))
    for offset in (0, 2, -1):
        expected = np.apply_along_axis(np.diag, -1, x, offset)
        assert_equal(strida.diag_embed(x, offset), expected)
        assert_equal(strida.diag_embed(x, offset, 2, 0), np.moveaxis(expected, (2, 3), (2, 0)))
    assert host(strida.diag_embed(x[:0])).shape == (0, 30, 3, 3)
    with pytest.raises(ValueError, match=r"^diag_embed: "):
        strida.diag_embed(1.0)
