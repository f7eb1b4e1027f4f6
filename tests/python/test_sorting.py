"""Sorts, partitions and searches, against NumPy."""

import functools
import itertools

import ml_dtypes
import numpy as np
import pytest
from support import BFLOAT16, DTYPES, FLOATS, Meter, assert_close, assert_equal, host, noise, sample, setting, stored
from tables import check, check_error, check_variants

import strida

exact = functools.partial(assert_equal, signed_zeros=True)


def any_bits(shape, dtype, seed=0):
    """Values from the whole of a dtype's range, with repeats, and with its extremes, zeros and NaNs of both signs."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    size = int(np.prod(shape))
    if dtype.kind == "b":
        return sample(shape, dtype, seed)
    if dtype.kind == "c":
        parts = generator.choice([-np.inf, -1, -0.0, 0, 1, 2.5, np.inf, np.nan, -np.nan], (size, 2))
        return parts.astype(f"f{dtype.itemsize // 2}").view(dtype).reshape(shape)
    x = generator.integers(0, 256, size * dtype.itemsize, np.uint8).view(dtype)
    if dtype in FLOATS:
        tiny = float(ml_dtypes.finfo(dtype).smallest_subnormal)
        special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, tiny, -tiny, 1]).astype(dtype)
    else:
        special = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1], dtype)
    return np.where(generator.random(size) < 0.2, generator.choice(special, size), x).reshape(shape)


def comparable(x):
    """NumPy cannot sort bfloat16, and its AVX-512 sort of float16 can misplace numbers next to zero."""
    with np.errstate(invalid="ignore"):
        return x.astype(np.float32) if x.dtype in (BFLOAT16, np.float16) else x


def bytes_of(x):
    return np.ascontiguousarray(host(x)).view(np.uint8)


def reversed_keys(x):
    """Values whose ascending order is the descending order of `x`, NaN still last. NumPy has `descending` from 2.5."""
    return -x if x.dtype.kind in "fc" else ~x


def keys_of(x, descending):
    return reversed_keys(comparable(x)) if descending else comparable(x)


def check_sort(x, descending=False):
    """Both forms are stable, and no element's bits change."""
    __tracebackhide__ = True
    order = np.argsort(keys_of(x, descending), stable=True)
    array = strida.asarray(x)
    assert_equal(strida.argsort(array, descending=descending), order)
    result = strida.sort(array, descending=descending)
    assert result.dtype == x.dtype
    assert_equal(strida.sort(array, stable=False, descending=descending), result)
    assert_equal(bytes_of(result), bytes_of(np.take_along_axis(x, order, -1)))


def check_partition(x, kth, descending=False):
    __tracebackhide__ = True
    array, expected = strida.asarray(x), np.sort(keys_of(x, descending))
    order = host(strida.argpartition(array, kth, descending=descending))
    assert_equal(np.sort(order), np.broadcast_to(np.arange(x.shape[-1]), x.shape))
    cuts = sorted({k % x.shape[-1] + step for k in np.atleast_1d(kth) for step in (0, 1)})
    for result in (host(strida.partition(array, kth, descending=descending)), np.take_along_axis(x, order, -1)):
        pieces = np.split(keys_of(result, descending), cuts, axis=-1)
        assert_equal(np.concatenate([np.sort(piece) for piece in pieces], axis=-1), expected)


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "complex128"])
def test_descending_along_other_axes_and_in_place(device, dtype):
    x = any_bits((41, 9, 30), dtype)

    def expected(x, axis):
        return np.take_along_axis(x, np.argsort(reversed_keys(x), axis, stable=True), axis)

    array = strida.asarray(x)
    exact(strida.sort(array, axis=-2, descending=True), expected(x, -2))
    assert_equal(array.argsort(1, stable=True, descending=True), np.argsort(reversed_keys(x), 1, stable=True))
    assert array[::2, 1:].sort(axis=0, descending=True) is None
    x[::2, 1:] = expected(x[::2, 1:], 0)
    exact(array, x)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_in_short_and_long_rows(device, dtype, descending):
    for shape in [(70, 5), (19, 100), (3, 700), (2, 17_001)]:
        check_sort(any_bits(shape, dtype), descending)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_lengths_around_each_change_of_method(device, dtype):
    for length in [1, 2, 7, 8, 9, 10, 18, 19, 64, 65, 128, 129, 1024, 1025, 2304, 2305, 4607, 4608, 4609]:
        check_sort(any_bits((6000 // length + 1, length), dtype, length))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_lengths_around_whole_tiles(device, dtype):
    for length in [6144, 9216, 10240, 18432]:
        for extra in (0, 1):
            check_sort(any_bits((2, length + extra), dtype, length))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
def test_one_large_row(device, dtype, threads):
    with setting(strida.num_threads, strida.set_num_threads, threads):
        check_sort(any_bits(300_007, dtype))
        check_partition(any_bits(300_007, dtype), [17, 150_000, -1])


PATTERNS = {
    "equal": lambda i: np.full_like(i, 7),
    "rising": lambda i: i,
    "falling": lambda i: -i,
    "organ_pipe": lambda i: np.minimum(i, i[::-1]),
    "two_values": lambda i: i % 2 * 100_000,
    "mostly_the_largest": lambda i: np.where(i % 10 == 0, i, 2**62),
    "one_varying_byte": lambda i: (i * 37 % 256) << 16,
    "two_varying_bytes": lambda i: (i * 37 % 256) << 40 | i % 3 << 8,
    "three_varying_bytes": lambda i: i * 7919 % 2**24,
    "close_but_for_outliers": lambda i: np.where(i % 1000 == 0, (i % 2000 - 500) * 2**53, i * 7919 % 100_003),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns_that_defeat_pivots_and_digits(device, pattern):
    x = PATTERNS[pattern](np.arange(70_001))
    check_sort(x)
    check_partition(x, [1000, 35_000])


def test_rows_that_vary_in_different_digits(device):
    i = np.arange(9000, dtype=np.int32) * 37 % 251
    check_sort(np.stack([i, i << 16, np.full_like(i, -1)]))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_partitions(device, dtype):
    for shape, kth in [((20, 5), 2), ((5, 65), [0, -1]), ((3, 65), 9), ((4, 1000), [500, 3, 500, -2]), ((9001,), 4500)]:
        check_partition(any_bits(shape, dtype), kth)
        check_partition(any_bits(shape, dtype), kth, descending=True)


@pytest.mark.parametrize("mode", ["largest", "smallest"])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "float64", "complex64"])
def test_top_k(device, dtype, mode):
    cases = [
        ((9001,), 40, -1),
        ((70, 3), 70, 0),
        ((4, 300, 2), 7, 1),
        ((5, 6), 4, None),
        ((5, 6), 0, 1),
        ((0, 6), 2, 1),
    ]
    for (shape, k, axis), in_order in itertools.product(cases, [True, False]):
        x = any_bits(shape, dtype)
        values, indices = map(host, strida.top_k(strida.asarray(x), k, axis=axis, mode=mode, sorted=in_order))
        along = axis or 0
        assert_equal(bytes_of(values), bytes_of(np.take_along_axis(x, indices, axis)))
        assert (np.diff(np.sort(indices, along), axis=along) > 0).all()
        keys = keys_of(values, mode == "largest")
        expected = np.sort(keys_of(x, mode == "largest"), axis).take(range(k), along)
        assert_equal(keys if in_order else np.sort(keys, along), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"k": 4}, "length, 3, but is 4"), ({"k": -1}, "is -1"), ({"mode": "top"}, "'top'"), ({"axis": 2}, "axis 2")],
)
def test_top_k_errors(device, arguments, message):
    with pytest.raises(ValueError, match=f"^top_k: .*{message}"):
        strida.top_k(strida.ones((2, 3)), **{"k": 1} | arguments)


def test_top_k_of_one_number_needs_no_axis(device):
    x = strida.asarray(5.0)
    assert [host(part).tolist() for part in strida.top_k(x, 1, axis=None)] == [[5.0], [0]]
    with pytest.raises(strida.exceptions.AxisError, match=r"^top_k: "):
        strida.top_k(x, 1)


def test_many_tiles_race_to_the_same_answer(gpu):
    x = noise(1 << 24)
    expected = strida.asarray(np.sort(x), device=gpu)
    array = strida.asarray(x, device=gpu)
    for _ in range(5):
        assert strida.array_equal(strida.sort(array), expected)
    order = strida.argsort(array)
    assert strida.array_equal(strida.take(array, order), expected)
    assert strida.all((expected[1:] > expected[:-1]) | (order[1:] > order[:-1]))


def test_more_elements_than_32_bits_count(gpu):
    size = 2**32 + 2**16
    try:
        x = (strida.arange(size, device=gpu) * 40503).astype("uint16")  # Odd, so each value is as common as any.
        result = strida.sort(x)
    except MemoryError:
        pytest.skip("needs 26 GiB of GPU memory")
    assert strida.all(result == strida.arange(size, device=gpu) // (size // 2**16))
    assert strida.searchsorted(result, 2**16 - 1, side="right") == size


def test_positions_in_a_row_too_long_for_32_bit_statuses(gpu):
    repeats = 2**14 + 1
    try:
        order = strida.argsort(strida.arange(repeats * 2**16, device=gpu).astype("uint16"))
    except MemoryError:
        pytest.skip("needs 21 GiB of GPU memory")
    i = strida.arange(order.size, device=gpu)
    assert strida.all(order == i % repeats * 2**16 + i // repeats)


def inputs(dtype="float32", large=True):
    """`n` has NaN in it, `v` is a sorted vector, and `u` an unsorted one."""
    shape = (11, 9, 13) if large else (3, 4, 5)
    x = sample(shape, dtype)
    n = x.copy()
    if x.dtype.kind in "fc":
        n.flat[::7] = np.nan
    u = n.ravel()[:50]
    return {"x": x, "n": n, "u": u, "v": np.sort(u), "s": sample((), dtype, 2), "e": sample((0, 3), dtype)}


EXPRESSIONS = [
    "xp.sort(n)",
    "xp.sort(n, 0)",
    "xp.sort(n, axis=None, kind='heapsort')",
    "xp.sort(xp.broadcast_to(u, (3, 50)), axis=0)",
    "xp.sort(s, axis=None)",
    "(xp.sort(e), xp.sort(e, axis=0), xp.argsort(e), xp.argsort(e, axis=None))",
    "xp.argsort(n, kind='stable')",
    "xp.argsort(n, axis=0, stable=True)",
    "xp.argsort(n, axis=None, stable=True)",
    "xp.argsort(s)",
    "(n.sort() is None, n)",
    "xp.sort_complex(n)",
    "xp.lexsort(x[0] != 0)",
    "xp.lexsort((n, x != 0))",
    "xp.lexsort((x[::-1], n, x != 0), axis=0)",
    "xp.lexsort([u])",
    "xp.lexsort(u[:3])",
    "xp.lexsort((e, e))",
    "xp.partition(n, 2)[..., 2]",
    "xp.partition(n, (0, -1), axis=0)[::len(n) - 1]",
    "xp.partition(n, 7, axis=None)[7]",
    "(n.partition(1, axis=1) is None, n[:, 1])",
    "(xp.partition(e, 1), xp.argpartition(e, 9, axis=0))",
    "xp.take_along_axis(n, n.argpartition(1, axis=0), 0)[1]",
    "xp.argpartition(s, 0)",
    "xp.searchsorted(v, n)",
    "v.searchsorted(n, side='right')",
    "xp.searchsorted(u, n, 'right', xp.argsort(u))",
    "xp.searchsorted(v[:1], x)",
    "xp.searchsorted(v[:0], x)",
    "xp.searchsorted(v, e)",
    "xp.searchsorted(v, s)",
    "tuple(xp.searchsorted(v, k, 'right') for k in (1, -1, 0.25, 0.1, 1000, 2**40, nan, inf, True, 1j))",
    "xp.searchsorted(v, [0.5, -3])",
    "xp.digitize(n, [-2, 0, 0, 1.5])",
    "xp.digitize(n, [-2, 0, 0, 1.5], right=True)",
    "xp.digitize(n, [3, 3, 1, -1])",
    "xp.digitize(n, [3, 1, -1], True)",
    "xp.digitize(x, [1, 1])",
    "xp.digitize(x, [])",
    "xp.digitize(1, [0, 1, 2])",
]

INTERPOLATIONS = [
    "xp.interp(n, [-4, -1, 0, 2.5], [1, 7, -2, 3])",
    "xp.interp(n, [-4, -1, 0, 2.5], [1, 7, -2, 3], left=-9, right=nan)",
    "xp.interp(n, [-4, 0, 0, 1, 2, 3, 4], [1, 7, -2, inf, inf, 0, nan])",
    "xp.interp(n, [-inf, 0, inf], [1, 7, 9])",
    "xp.interp(n, [1], [5], 4, 6)",
    "xp.interp(n, [-4, -1, 2.5], [1j, 7, -2 + 3j], left=2j, right=1)",
    "xp.interp(n, [7, -1, 2.5], [1, 7, -2], left=100, period=-5)",
    "xp.interp(0.5, [0, 1, 2], u[1:4])",
    "xp.interp(xp.zeros((0, 2)), [0, 1], [2, 3])",
]
close = functools.partial(assert_close, scale=1.0)


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expressions(device, source):
    check(source, inputs())


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expressions_over_dtypes_and_layouts(source):
    check_variants(source, inputs)


@pytest.mark.parametrize("source", INTERPOLATIONS)
def test_interpolations(device, source):
    check(source, inputs(), compare=close)
    check(source, inputs("int8", large=False), "reversed", close)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_searches_of_every_dtype(device, dtype, side):
    haystack, needles = any_bits(777, dtype), any_bits(5003, dtype, 1)
    haystack = haystack[np.argsort(comparable(haystack))]
    expected = np.searchsorted(comparable(haystack), comparable(needles), side)
    assert_equal(strida.searchsorted(strida.asarray(haystack), needles, side), expected)


def test_a_number_is_searched_for_at_its_own_precision(device):
    for haystack, needle in [(np.float32([0.1, 0.2]), 0.1), (np.int64([2**53 + 1]), 2.0**53), (np.uint8([255]), -1)]:
        assert_equal(strida.searchsorted(haystack, needle, "right"), np.searchsorted(haystack, needle, "right"))


def test_any_true_byte_is_true(device):
    x = strida.asarray(np.uint8([2, 0, 1, 255, 0])).view(bool)
    assert strida.argsort(x).tolist() == [1, 4, 0, 2, 3]


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_results_are_laid_out_as_numpy_does(device, axis):
    x = sample((3, 4, 5)).transpose(2, 0, 1)
    for name in ("sort", "argsort"):
        assert getattr(strida, name)(strida.asarray(x), axis).strides == getattr(np, name)(x, axis).strides


def test_all_rows_are_sorted_by_one_call(device):
    x = stored(noise((500, 20)))
    meter = Meter()
    strida.eval(strida.sort(x))
    assert meter.launched == 1


def test_sorting_in_place_leaves_earlier_results_alone(device):
    x = stored(noise(3000))
    doubled = x * 2
    x.sort()
    exact(doubled, noise(3000) * 2)


@pytest.mark.parametrize(
    "source",
    [
        "xp.sort(x, axis=3)",
        "xp.sort(s)",
        "xp.sort(x, kind='bubble')",
        "xp.sort(x, kind='stable', stable=True)",
        "xp.sort(x, order='name')",
        "xp.argsort(x, axis=-4)",
        "xp.sort_complex(s)",
        "xp.lexsort(())",
        "xp.lexsort((x, u))",
        "xp.lexsort((x, x), axis=3)",
        "xp.partition(x, 13)",
        "xp.partition(x, 1.0)",
        "xp.partition(x, 1, kind='quick')",
        "xp.argpartition(x, [0, -14])",
        "xp.searchsorted(x, 1)",
        "xp.searchsorted(v, 1, side='middle')",
        "xp.searchsorted(v, 1, sorter=[0, 1])",
        "xp.searchsorted(v, 1, sorter=v)",
        "xp.searchsorted(v[:2], 1, sorter=[2, 2])",
        "xp.searchsorted(v[:2], 1, sorter=[-1, -1])",
        "xp.digitize(x, [1, 3, 2])",
        "xp.digitize(x, [[1, 2]])",
        "xp.digitize(1j, [1, 2])",
        "xp.interp(x, [], [])",
        "xp.interp(x, [1, 2], [1])",
        "xp.interp(x, [[1]], [[1]])",
        "xp.interp(x, [1], [1], period=0)",
        "xp.interp(x, [1], [1], left=1j)",
        "xp.interp(x * 1j, [1], [1])",
    ],
)
def test_errors(device, source):
    check_error(source, inputs())


def test_a_read_only_array_is_not_sorted_in_place(device):
    with pytest.raises(ValueError, match=r"^sort: .*read-only"):
        strida.broadcast_to(strida.arange(3), (2, 3)).sort()
