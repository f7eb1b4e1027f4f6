"""Reductions against NumPy, over every shape of problem that a schedule might single out."""

import itertools

import numpy as np
import pytest
from support import (
    BFLOAT16,
    DTYPES,
    LAYOUTS,
    assert_close,
    assert_equal,
    assert_same_as_numpy,
    host,
    noise,
    run_python,
    sample,
    setting,
)

import strida

pytestmark = pytest.mark.usefixtures("device")

EXACT = ["sum", "min", "max", "any", "all", "argmin", "argmax"]
ROUNDED = ["prod", "mean", "var", "std"]

PROBLEMS = {
    "one": ((1,), None),
    "tiny": ((7, 9), 1),
    "tiny_columns": ((7, 9), 0),
    "whole": ((4096,), None),
    "whole_odd": ((1025,), None),
    "whole_long": ((1_000_003,), None),
    "whole_matrix": ((301, 517), None),
    "one_long_row": ((1, 300_001), 1),
    "few_long_rows": ((3, 100_003), 1),
    "rows": ((130, 1024), 1),
    "odd_rows": ((129, 1001), -1),
    "medium_rows": ((1001, 100), 1),
    "short_rows": ((3001, 17), 1),
    "rows_of_8": ((5000, 8), 1),
    "rows_of_4": ((20_001, 4), 1),
    "rows_of_3": ((20_001, 3), 1),
    "rows_of_2": ((20_000, 2), 1),
    "rows_of_1": ((3000, 1), 1),
    "columns": ((512, 512), 0),
    "odd_columns": ((1001, 259), 0),
    "short_columns": ((3, 50_001), 0),
    "columns_33": ((5001, 33), 0),
    "columns_4": ((100_000, 4), 0),
    "columns_3": ((100_001, 3), 0),
    "middle": ((17, 130, 65), 1),
    "long_middle": ((3, 20_001, 5), 1),
    "short_middle": ((301, 2, 128), 1),
    "first_and_last": ((33, 20, 130), (0, 2)),
    "first_and_short_last": ((3001, 7, 3), (0, 2)),
    "inner_pair": ((21, 35, 47), (1, 2)),
    "outer_pair": ((21, 35, 47), (0, 1)),
    "scattered": ((3, 4, 5, 2, 3, 4, 5, 3), (0, 2, 5, 7)),
    "no_axis": ((50, 60), ()),
}


def over(names, **options):
    return lambda xp, x: [getattr(xp, name)(x, **options) for name in names]


def assert_near_float64(names, x, array, epsilons, **options):
    """NumPy's float32 sums down a column are naive, so the reference is computed in float64."""
    for name in names:
        expected = getattr(np, name)(x.astype(np.float64), **options).astype(x.dtype)
        assert_close(getattr(strida, name)(array, **options), expected, epsilons)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_shapes(problem):
    shape, axis = PROBLEMS[problem]
    x = sample(shape)
    names = ["sum", "max"] if isinstance(axis, tuple) else ["sum", "max", "argmin"]
    assert_same_as_numpy(over(names, axis=axis), x)
    assert_near_float64(["var"], x + 100, strida.asarray(x + 100), 16, axis=axis)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
@pytest.mark.parametrize("problem", ["whole_long", "odd_rows", "rows_of_3", "odd_columns", "columns_4", "middle"])
def test_shapes_in_other_widths(problem, dtype):
    shape, axis = PROBLEMS[problem]
    x = sample(shape, dtype)
    expected = x.sum(axis, np.float64).astype(dtype) if dtype == "float16" else x.sum(axis)
    assert_equal(strida.sum(strida.asarray(x), axis), expected)
    assert_same_as_numpy(over(["argmax"], axis=axis), x)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("axis", [None, 0, 1, 2, (0, 2)], ids=str)
def test_layouts(layout, axis):
    for shape in [(3, 4, 5), (12, 35, 70)]:
        x = sample(shape)
        names = ["sum"] if isinstance(axis, tuple) else ["sum", "argmax"]
        assert_same_as_numpy(lambda xp: over(names, axis=axis)(xp, LAYOUTS[layout](xp, x)))  # noqa: B023


def test_every_set_of_axes():
    x = sample((5, 6, 7, 8), "int32")
    for count, keepdims in itertools.product(range(5), [False, True]):
        for axis in itertools.combinations(range(-1, 3), count):
            assert_same_as_numpy(over(["sum"], axis=axis, keepdims=keepdims), x)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", EXACT + ROUNDED)
def test_dtypes(name, dtype, sizes):
    for size in sizes:
        x = sample((size // 40, 40), dtype)
        if name == "prod" and dtype.kind not in "biu":
            x = (x / 64 + 1).astype(dtype)
        if name in ("any", "all"):
            x[1], x[2] = 0, 1
        is_half = dtype == BFLOAT16 or dtype == np.float16
        expected = getattr(np, name)(x.astype(np.float32) if is_half else x, axis=1)
        if is_half and expected.dtype == np.float32:
            expected = expected.astype(dtype)
        actual = getattr(strida.asarray(x), name)(axis=1)
        if name in EXACT:
            assert_equal(actual, expected)
        else:
            assert_close(actual, expected, 1 if is_half else 32)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_broadcast_operands(axis):
    def compute(xp, row, column):
        return [xp.sum(x, axis) for x in (xp.broadcast_to(row, (50, 70)), row * column, xp.ones((50, 70), "int8"))]

    assert_same_as_numpy(compute, sample(70), sample((50, 1)))


@pytest.mark.parametrize("problem", ["tiny", "whole_long", "odd_rows", "rows_of_3", "odd_columns", "columns_4"])
def test_nan_wins_and_the_first_of_a_tie_is_found(problem):
    shape, axis = PROBLEMS[problem]
    x = np.sign(sample(shape))
    assert_same_as_numpy(over(["argmin", "argmax"], axis=axis), x)
    x.flat[np.random.default_rng(0).integers(0, x.size, 12)] = [np.nan, np.nan, np.inf, -np.inf] * 3
    assert_same_as_numpy(over(["min", "max", "argmin", "argmax", "sum"], axis=axis), x)
    for fill in (-np.inf, np.inf):
        assert_same_as_numpy(over(["min", "max", "argmin", "argmax"], axis=axis), np.full(shape, fill, np.float32))


@pytest.mark.parametrize("position", [0, 1, 1023, 1024, 65_536, 200_002])
def test_one_outstanding_element_is_found_anywhere(position):
    x = np.zeros(200_003, np.float32)
    x[position] = 1
    assert_same_as_numpy(lambda xp, x: (x.argmax(), x.max(), x.sum(), x.any(), (x == 0).all()), x)


def test_integer_extremes(sizes):
    for size, dtype in itertools.product(sizes, ["int64", "uint64"]):
        for fill in (np.iinfo(dtype).min, np.iinfo(dtype).max):
            assert_same_as_numpy(over(["min", "max", "argmin", "argmax", "sum"]), np.full(size, fill, dtype))


@pytest.mark.parametrize(
    ("shape", "axis"), [((4_000_000,), 0), ((3, 1_000_000), 1), ((1_000_000, 3), 0), ((50_000, 70), 0)]
)
def test_long_sums_are_as_accurate_as_pairwise_ones(shape, axis):
    for x in (np.full(shape, 0.1, np.float32), np.abs(noise(shape))):
        assert_near_float64(["sum", "mean"], x, strida.asarray(x), 4, axis=axis)


@pytest.mark.parametrize("dtype", [np.dtype("float16"), BFLOAT16], ids=str)
def test_half_types_accumulate_in_float32(dtype):
    x = strida.ones((8192, 5), dtype)
    assert x.sum(axis=0).tolist() == [8192] * 5
    assert (x * 100).mean() == 100


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_variance_is_stable(axis):
    x = noise((300, 400)) + 10_000
    assert_near_float64(["var", "std"], x, strida.asarray(x), 1000, axis=axis)
    x[0, 0] = 0
    assert_near_float64(["var"], x, strida.asarray(x), 1000, axis=axis)


def test_options():
    x = sample((30, 50), "int8")
    assert_same_as_numpy(lambda xp, x: (x.sum(0, "int8"), xp.sum(x, dtype="float32"), x.argmax(keepdims=True)), x)
    assert_same_as_numpy(
        lambda xp, x: (x.var(1, ddof=1), xp.std(x, correction=2.5), x.mean(dtype="float32")), x, compare=assert_close
    )
    out = strida.zeros(50)
    assert strida.sum(strida.asarray(x), 0, out=out) is out
    assert_equal(out, x.sum(0, float))


def test_empty_and_0d_arrays():
    names = ["sum", "prod", "any", "all", "mean", "var"]
    for shape, axis in [((0,), None), ((0, 3), 0), ((0, 3), 1), ((2000, 0), 1), ((), None)]:
        assert_same_as_numpy(over(names, axis=axis), np.ones(shape, np.float32))
    assert_same_as_numpy(over(["max", "argmin"], axis=1), np.ones((0, 3)))
    for name in ("min", "max", "argmin", "argmax"):
        with pytest.raises(ValueError, match=f"^{name}: "):
            getattr(strida, name)(strida.ones((0, 3)), axis=0)


@pytest.mark.parametrize("problem", ["whole_long", "few_long_rows", "odd_columns", "columns_3", "long_middle"])
def test_results_repeat_at_any_thread_count(problem):
    shape, axis = PROBLEMS[problem]
    x = strida.asarray(noise(shape))
    first = host(x.sum(axis)), host(x.var(axis))
    for count in (1, 2, 5):
        with setting(strida.num_threads, strida.set_num_threads, count):
            assert_equal(x.sum(axis), first[0])
            assert_equal(x.var(axis), first[1])


def test_a_value_once_seen_never_changes():
    x = strida.asarray(noise((300, 1001)))
    total = strida.sum(x * x, axis=1, keepdims=True)
    share = x / total
    seen = host(total)
    strida.eval(share)
    assert_equal(total, seen)
    assert_equal(share, host(x) / seen)


def test_reductions_of_reductions():
    def compute(xp, x):
        return xp.max(xp.sum(x, axis=2) * 2, axis=0), xp.argmin(xp.sum(x * x, axis=2), axis=1), x.sum(0).sum(1).sum()

    assert_same_as_numpy(compute, sample((40, 50, 16)))


def test_counts_beyond_32_bits():
    ones = strida.broadcast_to(strida.ones(1 << 16, "int8"), ((1 << 16) + 1, 1 << 16))
    assert int(ones.sum()) == ones.size > 2**32


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "float32", "float64", "complex128"])
def test_small_cpu_arrays_at_the_end_of_mapped_memory(dtype):
    # These skip the planner. The page after them cannot be read, so a kernel that overran them would crash.
    run_python(f"""
        import ctypes, mmap, numpy, strida
        pages = mmap.mmap(-1, 9 * mmap.PAGESIZE)
        memory = numpy.frombuffer(pages, "{dtype}", 8 * mmap.PAGESIZE // numpy.dtype("{dtype}").itemsize)
        memory[:] = numpy.random.default_rng(0).integers(1, 100, memory.size)
        guard = ctypes.c_void_p(memory.ctypes.data + memory.nbytes)
        assert ctypes.CDLL(None).mprotect(guard, mmap.PAGESIZE, 0) == 0
        for length in range(1, 1100):
            values = memory[-length:]
            x = strida.from_dlpack(values)
            for name in ("sum", "min", "max", "argmin", "argmax", "var"):
                numpy.testing.assert_allclose(getattr(x, name)().item(), getattr(values, name)(), rtol=1e-5)
    """)


@pytest.mark.parametrize("axis", [None, (1, 2), 1, 2])
@pytest.mark.parametrize("shape", [(1, 1003, 517), (1, 17, 9001), (150, 19, 21), (3, 2001, 16)])
def test_operands_that_run_across_each_other(shape, axis):
    a, b = sample(shape, "int16").astype("float64"), sample((shape[0], shape[2], shape[1]), "int16").astype("float64")
    expected = a - b.mT
    for name in ("sum", "var") if isinstance(axis, tuple) else ("sum", "var", "argmax"):
        actual = getattr(strida.asarray(a) - strida.asarray(b).mT, name)(axis=axis)
        assert_close(actual, getattr(expected, name)(axis=axis), epsilons=256 if name == "var" else 0)


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [
        ((701, 530), None, "float32"),
        ((2100, 17), None, "int8"),
        ((70, 9, 67), None, "float64"),
        ((50, 30, 31), (1, 2), "float32"),
        ((3, 130, 150), (1, 2), "float16"),
    ],
)
def test_operands_that_run_across_each_other_within_a_row(shape, axis, dtype):
    first = 0 if axis is None else axis[0]
    a, b = sample(shape, dtype), sample(shape, dtype, seed=1).swapaxes(first, -1).copy()

    def reductions(xp, a, b):
        difference = (a - xp.swapaxes(b, first, -1)).astype("float64" if a.itemsize == 8 else "float32")
        position = xp.argmax(difference) if axis is None else xp.min(difference, axis=axis)
        return xp.sum(difference, axis=axis), position, difference

    assert_same_as_numpy(reductions, a, b)
    assert_same_as_numpy(
        lambda xp, a, b: xp.var(a * xp.swapaxes(b, first, -1), axis=axis, dtype="float64"),
        a,
        b,
        compare=lambda x, y: assert_close(x, y, 64),
    )
