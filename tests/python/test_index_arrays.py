"""Subscripts with index arrays and masks, read and written, against NumPy."""

import threading

import numpy as np
import pytest
from support import DTYPES, INTEGERS, LAYOUTS, Meter, assert_equal, assert_same_as_numpy, host, sample, setting, stored

import strida

pytestmark = pytest.mark.usefixtures("device")


def numbered(shape, dtype="int32"):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def positions(count, extent, seed=0):
    return np.random.default_rng(seed).integers(-extent, extent, count)


def on_device(key):
    if isinstance(key, tuple):
        return tuple(map(on_device, key))
    return strida.asarray(key) if isinstance(key, np.ndarray) else key


def check_key(x, key, ours=None, layout="c_order", value_shape=None):
    """Reads through the key, and then writes values that all differ."""
    __tracebackhide__ = True
    ours = on_device(key) if ours is None else ours
    array, x = LAYOUTS[layout](strida, x), x.copy()
    picked, expected = array[ours].copy(), x[key].copy()
    values = -1 - numbered(expected.shape if value_shape is None else value_shape(expected.shape))
    array[ours] = strida.asarray(values)
    x[key] = values
    assert picked.device == array.device
    assert_equal(picked, expected)
    assert_equal(array, x)


MASK = sample((4, 5, 6), "bool")
KEYS = [
    np.s_[[1, -1, 1]],
    np.s_[[[0, 1], [3, 0]]],
    np.s_[:, [4, 0]],
    np.s_[..., (5, 0, 5)],
    np.s_[range(3), 1:3],
    np.s_[[0, 1], [2, 3]],
    np.s_[:, [0, 1], [[2], [3]]],
    np.s_[[0, 1], :, [2, 3]],
    np.s_[:, [0, 1], ..., [2, 3]],
    np.s_[:, [0, 1], None, [2, 3]],
    np.s_[1, ::-2, [2, 3]],
    np.s_[None, :, 1, [2, 3]],
    np.ix_([3, 0], [1, 1, 2], [5]),
    np.s_[np.array(2)],
    np.s_[np.array(2), :, np.array(-1, "int8")],
    np.s_[np.array(2), 1, np.array(3)],
    np.s_[True],
    np.s_[False],
    np.s_[:, np.True_],
    np.s_[True, ..., [1, 2], True],
    np.s_[np.array(False), 1],
    np.s_[MASK],
    np.s_[MASK[:, :, 0]],
    np.s_[MASK[:, 0, 0].tolist()],
    np.s_[:, MASK[0]],
    np.s_[1, MASK[0]],
    np.s_[1, :, MASK[0, 0]],
    np.s_[MASK[:, :, 0], [2]],
    np.s_[[True, False, True, False], :, [1, 2]],
    np.s_[np.zeros(4, bool)],
    np.s_[np.zeros(0, bool)],
    np.s_[[]],
    np.s_[[], [100]],
    np.s_[[1, 2], 3:3],
    np.s_[np.zeros((2, 0), int)],
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_keys(key):
    check_key(numbered((4, 5, 6)), key)
    check_key(numbered((4, 5, 6)), key, ours=key, layout="f_order")
    check_key(numbered((4, 5, 6)), key, value_shape=lambda shape: ())


def random_key(generator, shape):
    common = tuple(generator.integers(1, 4, generator.integers(1, 3)))
    key, axis, has_ellipsis = [], 0, False
    while axis < len(shape) and generator.random() > 0.1:
        kind, extent, used = generator.integers(12), shape[axis], 1
        if kind < 4:
            lengths = [length if generator.random() < 0.7 else 1 for length in common[generator.integers(3) :]]
            entry = np.asarray(generator.integers(-extent, extent + (generator.random() < 0.05), lengths))
        elif kind < 6:
            entry = slice(*generator.choice([None, None, 0, 1, -1], 2), generator.choice([None, None, 2, -1]))
        elif kind < 8:
            used = generator.integers(1, len(shape) - axis + 1)
            entry = generator.random(shape[axis : axis + used]) < generator.choice([0.2, 0.6])
        elif kind == 8:
            entry = int(generator.integers(-extent, extent))
        elif kind == 9 and not has_ellipsis:
            entry, used, has_ellipsis = ..., generator.integers(len(shape) - axis + 1), True
        else:
            entry, used = generator.choice([None, None, True, True, False]), 0
        key.append(entry)
        axis += used
    return tuple(key) + (slice(None),) * (len(shape) - axis) * has_ellipsis


@pytest.mark.parametrize("seed", range(4))
def test_random_subscripts(device, seed):
    generator = np.random.default_rng(seed)
    for _ in range(12 if device == "cuda" else 400):
        x = numbered(generator.integers(1, 6, generator.integers(1, 5)))
        key, layout = random_key(generator, x.shape), generator.choice(list(LAYOUTS))
        try:
            x[key]
        except IndexError:
            array = strida.asarray(x)
            with pytest.raises(IndexError):
                array[on_device(key)]
            with pytest.raises(IndexError):
                array[on_device(key)] = 0
            assert_equal(array, x)
            continue
        check_key(
            x,
            key,
            key if generator.random() < 0.3 else None,
            layout,
            lambda shape: [length if generator.random() < 0.7 else 1 for length in shape[generator.integers(2) :]],
        )


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    def compute(xp, x, rows, index, values):
        results = [x[index], rows[index], rows[:, 1:][index]]
        x[index] = values[:, 0]
        rows[index] = values
        return *results, x, rows

    assert_same_as_numpy(
        compute, sample(700, dtype), sample((700, 8), dtype), positions(1100, 700), sample((1100, 8), dtype, 1)
    )


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_every_index_dtype(dtype):
    limits = np.iinfo(dtype)
    check_key(numbered(300), np.array([3, min(limits.max, 299), max(limits.min, -300), 3], dtype))
    for wild in {limits.max, limits.min} - {0}:
        with pytest.raises(IndexError, match=f"index {wild} is out of bounds for axis 0 with size 100"):
            strida.zeros(100)[strida.asarray(np.array([1, wild], dtype))]


# Sizes on both sides of a tile, a block, a piece of a long row, the claims' hash table, and the use of threads.
LARGE = {
    "many_repeats": ((7,), np.s_[positions(40_000, 7)]),
    "few_repeats": ((50_000,), np.s_[positions(50_001, 50_000)]),
    "sparse_in_a_long_array": ((90_000,), np.s_[np.tile(positions(700, 90_000), 3)]),
    "short_rows": ((999, 3), np.s_[positions(2049, 999)]),
    "wide_rows": ((40, 64), np.s_[positions(1025, 40)]),
    "long_rows": ((3, 16_390), np.s_[[2, 0, 2]]),
    "few_columns": ((20_000, 4), np.s_[:, [3, 0, 3]]),
    "many_columns": ((5, 700), np.s_[:, positions(1030, 700)]),
    "middle_axis": ((6, 50, 12), np.s_[:, positions(70, 50), 4:]),
    "pairs": ((60, 70), np.s_[positions(5000, 60), positions(5000, 70, 1).astype("int16")]),
    "outer": ((60, 70), np.ix_(positions(90, 60), positions(110, 70))),
    "broadcast_index": ((9, 5), np.s_[np.broadcast_to(positions((40, 1), 9), (40, 30))]),
    "mask": ((300, 70), np.s_[sample((300, 70), "bool")]),
    "mask_of_columns": ((30, 2100), np.s_[:, sample(2100, "bool")]),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_selections(name):
    shape, key = LARGE[name]
    for layout in ("c_order", "reversed"):
        check_key(numbered(shape), key, layout=layout)


def test_threads_keep_the_order_of_writes(device):
    if device == "cpu":
        with setting(strida.num_threads, strida.set_num_threads, 5):
            check_key(numbered((50, 100)), positions(12_000, 50))
            check_key(numbered((3, 400_000)), np.array([2, 0, 2, 2]))
            check_key(numbered(200_000), sample(200_000, "bool"))


def test_many_axes_and_index_arrays():
    check_key(numbered((2,) * 10), np.ix_(*[[1, 0]] * 10))
    index = strida.zeros((1,) * 20, dtype=int)
    with pytest.raises(IndexError, match="at most 32 axes"):
        strida.zeros((1,) * 20)[index]


def test_offsets_beyond_32_bits():
    x = strida.empty(2**31 + 100, dtype="uint8")
    index = strida.asarray([-1, 5, 2**31, -1])
    x[index] = strida.asarray([1, 2, 3, 4])
    strida.add.at(x, index, 10)
    assert x[index].tolist() == [24, 12, 13, 24]
    assert (x[-1], x[2**31]) == (24, 13)


STATEMENTS = [
    "x[i] = same(x)",
    "x[i[:-1]] = same(x[1:])",
    "x[i] = x[::-1] * 2",
    "x[i] += x",
    "i[same(i)] = same(i[::-1])",
    "i[same(i)] = 0",
    "x[x > 0] = 0",
    "x[x > 0] = x[3, ...]",
    "x[x > 0] = x[x > 0][::-1]",
    "x[x > 0] *= 2",
    "m[same(m[::-1])] = False",
    "x[m] = same(x[: int(m.sum())])",
    "x[m] = [2.5]",
    "x = x[[i, i[::-1]]] + x[[i[0]]]",
    "x[[0, 1]] = [7.5, 8]",
    "x[[0, 1]] = np.array([[[7.5, 8]]])",
    "x = x + 1; y = x * 2; x[i[:9]] = 5; i = y",
    "y = x[i]; y[0] = 99; i = y",
    "y = x[xp.asarray(2)]; y += 99; i = y",
]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_overlap_and_pending_readers(statement):
    def compute(xp, x, i, m):
        before = [x * 2, i + 1, ~m]
        # NumPy does not guard against every overlap, and so is given copies.
        scope = {"xp": xp, "np": np, "x": x, "i": i, "m": m, "same": np.copy if xp is np else lambda view: view}
        exec(statement, scope)
        return *before, scope["x"], scope["i"], scope["m"]

    for length in (20, 3000):
        order = np.random.default_rng(0).permutation(length)
        assert_same_as_numpy(compute, sample(length), order, sample(length, "bool"))


def test_a_0d_array_makes_a_copy_and_a_scalar_makes_a_view():
    x = strida.zeros((3, 4))
    x[strida.asarray(1)].fill(5)
    x[strida.asarray([0, 2]).max()].fill(7)
    assert x[:, 0].tolist() == [0, 0, 7]


def test_a_uniform_write_through_a_mask_is_one_fused_kernel():
    x, row = stored(sample((300, 70))), stored(sample(70))
    rows = stored(sample(300, "bool"))
    meter = Meter()
    x[x < 0] = 0
    x[rows] = row
    assert meter.launched == 2


@pytest.mark.parametrize("place", [np.asarray, strida.asarray])
@pytest.mark.parametrize("count", [3, 70_000])
@pytest.mark.parametrize("wild", [10, -11, 2**62, -(2**63)])
def test_an_index_out_of_range_writes_nothing(place, count, wild):
    index = positions(count, 10)
    index[-2:] = wild, 12
    x, index = strida.zeros((2, 10)), place(index)
    message = f"index {wild} is out of bounds for axis 2 with size 10"
    for attempt in ("x[0, :, index]", "x[0, :, index] = 1", "x[0, 1, index] = index", "x[0, :0, index]"):
        with pytest.raises(IndexError, match=message):
            exec(attempt, {"x": x[None], "index": index})
    assert not x.any()


ERRORS = [
    ("x[[0.5]]", IndexError, "float64"),
    ("x[np.zeros(0)]", IndexError, "float64"),
    ("x[['a']]", IndexError, "'a'"),
    ("x[[0, None]]", IndexError, "None"),
    ("x[[2**70]]", IndexError, "integer"),
    ("x[[0], [0], [0]]", IndexError, "too many"),
    ("x[np.ones((3, 4, 1), bool)]", IndexError, "too many"),
    ("x[[True, False]]", IndexError, r"mask of shape \(2,\)"),
    ("x[np.ones((1, 4), bool)] = 0", IndexError, r"mask of shape \(1, 4\)"),
    ("x[[0, 1], [0, 1, 2]]", IndexError, r"\(2,\) and \(3,\)"),
    ("x[:0][[0]]", IndexError, "index 0 is out of bounds for axis 0 with size 0"),
    ("x[[], np.array(9)]", IndexError, "index 9"),
    ("x[[0, 1]] = np.ones((3, 4))", ValueError, r"\(3, 4\) into shape \(2, 4\)"),
    ("x[x == 0] = np.ones(5)", ValueError, r"\(5,\) into shape \(12,\)"),
    ("x[x == 0] = np.ones((1, 1))", TypeError, "at most one axis"),
    ("x[[0]] = 300", OverflowError, "300"),
    ("x[x == 0] = 300", OverflowError, "300"),
    ("xp.broadcast_to(x, (3, 4))[[0]] = 1", ValueError, "read-only"),
    ("xp.broadcast_to(x, (3, 4))[x == 0] = 1", ValueError, "read-only"),
]


@pytest.mark.parametrize(("statement", "error", "message"), ERRORS, ids=[row[0] for row in ERRORS])
def test_errors(statement, error, message):
    with pytest.raises(error):
        exec(statement, {"xp": np, "np": np, "x": np.zeros((3, 4), "int8")})
    x = strida.zeros((3, 4), dtype="int8")
    with pytest.raises(error, match=message):
        exec(statement, {"xp": strida, "np": np, "x": x})
    assert not x.any()


def test_indices_on_a_gpu_do_not_go_with_an_array_on_the_cpu(gpu):
    index = strida.asarray([1], device=gpu)
    with pytest.raises(strida.DeviceError, match="index: "):
        strida.zeros(3, device="cpu")[index]
    assert strida.arange(3, device=gpu)[index.to_device("cpu")].tolist() == [1]


def test_a_write_reaches_foreign_memory_and_spares_its_pending_readers():
    memory = np.zeros(3000)
    x = strida.asarray(memory, device="cpu", copy=False)
    with strida.borrow(memory) as borrowed:
        before = borrowed + 1
        x[[5, 7]] = [2, 3]
    assert memory[[5, 7]].tolist() == [2, 3]
    assert_equal(before, np.ones(3000))


def test_a_reader_on_another_thread_sees_each_write_whole():
    x, index = stored(np.zeros(70_000)), stored(np.arange(70_000)[::-1])
    spreads = []
    reader = threading.Thread(target=lambda: spreads.extend(np.ptp(host(x[index] + x)) for _ in range(3)))
    reader.start()
    for value in range(3):
        x[index] = value
    reader.join()
    assert spreads == [0] * 3
