"""take, put and their kin, insertion and deletion, index arrays made by a rule, and `ufunc.at`."""

import numpy as np
import pytest
from support import BFLOAT16, DTYPES, LAYOUTS, assert_close, assert_equal, assert_same_as_numpy, noise, sample
from tables import check, check_error, check_variants

import strida


def inputs(dtype="float32", large=False):
    shape = (30, 50) if large else (4, 5)
    generator = np.random.default_rng(0)
    return {
        "x": sample(shape, dtype),
        "y": sample(shape, dtype, 1),
        "v": sample(7, dtype, 2),
        "s": sample((), dtype, 3),
        "m": sample(shape, "bool", 4),
        "i": generator.integers(-4, 4, shape),
        "j": generator.integers(0, 3, shape[1]).astype("int8"),
        "e": sample((0, 3), dtype),
    }


EXPRESSIONS = [
    "xp.take(x, i)",
    "xp.take(x, i, axis=0), x.take(j, -1), xp.take(x, 2, axis=1), x.take(-1)",
    "xp.take(x, [[1, 99], [-99, -1]], 1, mode='wrap'), xp.take(x, i * 9, 0, mode='clip')",
    "xp.take(x, [], axis=1), xp.take(e, [2, 1], axis=1), xp.take(s, [0, -1]), xp.take(v, [True, False])",
    "xp.take(x, j, axis=1, out=y), y",
    "xp.put(x, i, v) or x, y.put([1, 1, -1], [1, 0, 1]) or y, xp.put(s, 0, 1) or s",
    "xp.put(x, i * 999, 1, mode='wrap') or x, xp.put(y, [-5, 9999], v, mode='clip') or y, xp.put(v, [1], []) or v",
    "xp.put(x, j, x[::-1].copy() if xp is np else x[::-1]) or x",
    "xp.take_along_axis(x, i, 0), xp.take_along_axis(x, i[:, :2], axis=1), xp.take_along_axis(x, j, None)",
    "xp.take_along_axis(x, i[:1], 1), xp.take_along_axis(x[:1], i), xp.take_along_axis(x, i[:, :0], 1)",
    # Which write NumPy makes last depends on the layout of the indices.
    "xp.put_along_axis(x, i.copy() if xp is np else i, y, 1) or x, xp.put_along_axis(y, i[:1], 1, 0) or y",
    "xp.put_along_axis(x, i[:1].copy(), y, 1) or x, xp.put_along_axis(y[:1], i.copy(), x, 1) or y",
    "xp.putmask(x, m, y) or x, xp.putmask(y, i.ravel(), v) or y, xp.putmask(v, [1, 0] * 3 + [1], 1) or v",
    "xp.place(x, m, v) or x, xp.place(y, m, [1]) or y, xp.place(v, [0] * 7, []) or v",
    "xp.choose(j, [x, y, s]), j.choose([x, 1, y[0]]), xp.choose([1, 0], [v[:2], v[2:4]])",
    "xp.choose(i, [x, y], mode='wrap'), xp.choose(i, (x, y, s), mode='clip'), xp.choose(m, [x, y])",
    "xp.choose(i + 4, [x[0], y[0], s] * 3), xp.choose(j * 4, [x, 1, y] * 3), xp.choose(j, x)",
    "xp.select([m, i > 0], [x, y]), xp.select([j > 1], [s], default=x), xp.select([m], [s], 2.5)",
    "xp.repeat(x, j, axis=1), x.repeat(abs(i).ravel()), xp.repeat(v, [2]), xp.repeat(v, [0, 0, 3, 0, 1, 0, 0])",
    "xp.repeat(x, j * 0, axis=1), xp.repeat(e, [1, 2, 3], axis=1), xp.repeat(x, j[1], 0), xp.repeat(x, m[0], 1)",
    "xp.insert(x, 1, 1), xp.insert(x, -1, y[0], axis=0), xp.insert(x, 2, y[:, 0], axis=1), xp.insert(v, 7, v)",
    "xp.insert(x, [1], y[:, :2], axis=1), xp.insert(x, 1, y.T[:2], axis=1), xp.insert(x, j[0], s, axis=0)",
    "xp.insert(x, j, y, axis=1), xp.insert(v, [7, -7, 2, 2], v[:4]), xp.insert(v, slice(1, 6, 2), 1)",
    "xp.insert(v, [], 1), xp.insert(x, m[0], s, axis=1), xp.insert(e, (0, 0), 1, axis=0)",
    "xp.delete(x, 1), xp.delete(x, -1, axis=1), xp.delete(x, slice(None, None, -2), 0), xp.delete(v, [])",
    "xp.delete(x, j, axis=1), xp.delete(x, i), xp.delete(x, m[0], axis=1), xp.delete(v, (0, -1, 0))",
    "xp.resize(x, (7, 9)), xp.resize(v, 3), xp.resize(e, (2, 2)), xp.resize(x, (0, 2)), xp.resize(s, ())",
    "xp.fill_diagonal(x, 1) or x, xp.fill_diagonal(y.T, v) or y, xp.fill_diagonal(e, 1) or e",
    "xp.fill_diagonal(x.T[:, :2], v, wrap=True) or x",
    "x[xp.ix_([1, 0], m[0])], x[xp.ix_([], j)], x[xp.tril_indices_from(x, 1)], x[xp.triu_indices_from(x, -1)]",
]
POSITIONS = [
    "xp.ix_(j, [True, False, True], []), xp.ix_()",
    "xp.tril_indices(4), xp.tril_indices(3, -1, 5), xp.triu_indices(5, k=2, m=3), xp.triu_indices(0)",
    "xp.diag_indices(3), xp.diag_indices(2, ndim=3), xp.diag_indices_from(x[:, :4])",
    "(cube := xp.zeros((3, 3, 3)), xp.fill_diagonal(cube, [1, 2]))[0]",
    "xp.ravel_multi_index((j, i + 4), (3, 8)), xp.ravel_multi_index([[1, 2], [0, 3]], (3, 4), order='F')",
    "xp.ravel_multi_index((i, i), (3, 2), mode=('wrap', 'clip')), xp.ravel_multi_index((9, -9), (3, 4), mode='clip')",
    "xp.unravel_index(i + 4, (2, 2, 3)), xp.unravel_index([5, 1], (2, 3), order='F'), xp.unravel_index(7, 9)",
    "xp.unravel_index(x.argmax(), x.shape), xp.unravel_index(0, ()), xp.unravel_index(j[:0], (0, 2))",
]
ERRORS = [
    "xp.take(x, [20])",
    "xp.take(x, i - 2, axis=0)",
    "xp.take(x, x)",
    "xp.take(x, [0], axis=2)",
    "xp.take(e, [0], axis=0, mode='wrap')",
    "xp.take(x, [0], mode='other')",
    "xp.take(x, [0], out=y)",
    "xp.put(x, [0, 20], 1)",
    "xp.put(x.T, i * 9, 1)",
    "xp.put(e, [0], 1, mode='clip')",
    "xp.put(xp.broadcast_to(v, (7,)), [0], 1)",
    "xp.take_along_axis(x, j, 0)",
    "xp.take_along_axis(x, i, None)",
    "xp.take_along_axis(x, m, 0)",
    "xp.take_along_axis(x, i[:2], 1)",
    "xp.take_along_axis(x, i + 2, 1)",
    "xp.put_along_axis(x, i + 2, 0, 1)",
    "xp.put_along_axis(x, i, v, 1)",
    "xp.putmask(x, m[0], 1)",
    "xp.putmask(i, m, x)",
    "xp.place(x, m, [])",
    "xp.choose(i, [x] * 4)",
    "xp.choose(j, [x, y, v])",
    "xp.choose(j, [])",
    "xp.choose(x, [x])",
    "xp.select([m], [x, y])",
    "xp.select([], [])",
    "xp.select([i], [x])",
    "xp.select([m], [v])",
    "xp.repeat(x, j, axis=0)",
    "xp.repeat(x, j - 1, axis=1)",
    "xp.repeat(v, v)",
    "xp.repeat(v, [2**62] * 7)",
    "xp.insert(v, 8, 0)",
    "xp.insert(v, [0, 9], 0)",
    "xp.insert(v, i, 0)",
    "xp.insert(x, 0, v, axis=0)",
    "xp.insert(x, 0, 0, axis=2)",
    "xp.delete(v, 7)",
    "xp.delete(v, [0, -8])",
    "xp.delete(v, m[0])",
    "xp.delete(v, v)",
    "xp.resize(v, -1)",
    "xp.fill_diagonal(v, 0)",
    "xp.fill_diagonal(x[None], 0)",
    "xp.ix_(i)",
    "xp.tril_indices_from(v)",
    "xp.diag_indices_from(x)",
    "xp.ravel_multi_index((j, j - 1), (3, 3))",
    "xp.ravel_multi_index((j,), (3, 3))",
    "xp.ravel_multi_index((v,), (3,))",
    "xp.ravel_multi_index((j, j), (2**40, 2**40))",
    "xp.ravel_multi_index((j,), (0,), mode='wrap')",
    "xp.unravel_index(i, (3, 3))",
    "xp.unravel_index(9, (3, 3))",
    "xp.unravel_index([0], ())",
]


@pytest.mark.parametrize("source", EXPRESSIONS + POSITIONS)
@pytest.mark.usefixtures("device")
def test_values(source):
    check(source, inputs(large=source in EXPRESSIONS))


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_dtypes_and_layouts(source):
    check_variants(source, inputs)


@pytest.mark.parametrize("source", ERRORS)
@pytest.mark.usefixtures("device")
def test_errors(source):
    check_error(source, inputs())


def update(name, key, layout="c_order"):
    def compute(xp, x, *values):
        x = LAYOUTS[layout](xp, np.asarray(x.tolist(), x.dtype))
        before = x.copy()
        entries = [xp.asarray(entry) if isinstance(entry, np.ndarray) else entry for entry in key]
        getattr(xp, name).at(x, tuple(entries), *values)
        return x, before

    return compute


def repeats(count, extent):
    """Half are one index, so that its run crosses many chunks, and the rest are spread."""
    generator = np.random.default_rng(count)
    return np.where(generator.random(count) < 0.5, 2, generator.integers(-extent, extent, count))


@pytest.mark.usefixtures("device")
class TestAt:
    @pytest.mark.parametrize("dtype", DTYPES, ids=str)
    def test_add_for_every_dtype(self, dtype):
        values = sample(40, "bool").astype(dtype)
        assert_same_as_numpy(update("add", [repeats(40, 9)]), sample(9, dtype), values)

    @pytest.mark.parametrize("count", [1, 2, 31, 32, 33, 34, 64, 65, 513, 1025, 20_001])
    def test_add_across_chunks(self, count):
        for extent in (3, count + 3):
            assert_same_as_numpy(update("add", [repeats(count, extent)]), sample(extent), sample(count))

    @pytest.mark.parametrize("layout", ["c_order", "f_order", "reversed"])
    @pytest.mark.parametrize("dtype", ["float32", "int64"])
    def test_add_through_any_subscript(self, layout, dtype):
        x, index = sample((6, 7, 70), dtype), repeats(100, 6)
        for key in [
            (index,),
            (slice(None), index),
            (index, slice(1, None, 2), index[::-1]),
            (index[:, None], index[:3], slice(5, 6)),
            (x[:, :, 0] > 0,),
            (1, slice(2, 5)),
            (index[:0],),
        ]:
            for shape in (x[key].shape, x[key].shape[-1:]):
                assert_same_as_numpy(update("add", key, layout), x, sample(shape, dtype, 1))

    @pytest.mark.parametrize(
        ("name", "dtype", "value_dtype"),
        [
            ("subtract", "float32", "uint8"),
            ("subtract", "uint8", "int64"),
            ("multiply", "int32", "int32"),
            ("multiply", "complex128", "float32"),
            ("maximum", "float64", "float64"),
            ("minimum", "int16", "int8"),
            ("maximum", "uint8", "int64"),
            ("bitwise_and", "int8", "int8"),
            ("bitwise_or", "uint64", "uint8"),
            ("bitwise_xor", "int32", "int64"),
            ("logical_and", "bool", "bool"),
            ("logical_xor", "bool", "bool"),
            ("logical_or", "int32", "float32"),
            ("add", "int32", "float64"),
            ("divide", "float64", "float64"),
            ("floor_divide", "int64", "int64"),
            ("hypot", "float32", "float32"),
        ],
    )
    def test_other_functions(self, name, dtype, value_dtype):
        values = sample(12, value_dtype, 1)
        values[values == 0] = value_dtype != "bool"
        compute = update(name, [repeats(12, 6)], "reversed")
        assert_same_as_numpy(compute, sample(6, dtype), values, compare=assert_close)

    def test_numbers_lists_nan_and_overlap(self):
        def compute(xp, x, counts):
            xp.add.at(counts, [0, 0, 2], 1)
            xp.add.at(counts, [1, 1], np.int64(-1))
            xp.less.at(counts, [3], 300)
            xp.add.at(counts, counts % 4, counts)
            xp.negative.at(x, [0, 1, 1, 2, 2, 2])
            xp.add.at(x, [3, 3, 0], [0.5, 1, 2])
            xp.add.at(x, [1, 2, 3], x[:3])
            with np.errstate(invalid="ignore"):
                xp.maximum.at(x, [2, 2], [np.nan, 99])
            return x, counts

        assert_same_as_numpy(compute, sample(4), sample(4, "uint8"))

    @pytest.mark.parametrize("dtype", [np.dtype("float16"), BFLOAT16], ids=str)
    def test_half_types_accumulate_in_float32(self, dtype):
        x = strida.zeros(2, dtype=dtype)
        strida.add.at(x, strida.zeros(4096, dtype=int), 1)
        assert_equal(x, np.array([4096, 0], dtype))

    def test_floating_point_sums_are_repeatable(self):
        index, values = repeats(3000, 50), noise((3000, 5))
        results = [strida.zeros((50, 5), dtype="float32") for _ in range(3)]
        for result in results:
            strida.add.at(result, strida.asarray(index), values)
            assert_equal(result, results[0])
        exact = np.zeros((50, 5))
        np.add.at(exact, index, values)
        assert_close(results[0], exact.astype("float32"), scale=100)

    @pytest.mark.parametrize(
        ("statement", "error"),
        [
            ("xp.add.at(x, xp.asarray([0, 4]), 1)", IndexError),
            ("xp.add.at(f, xp.asarray([0, 4]), 1)", IndexError),
            ("xp.negative.at(x, xp.asarray([0, -5]))", IndexError),
            ("xp.add.at(x, [0, 1], [1, 2, 3])", ValueError),
            ("xp.add.at(x, [0])", ValueError),
            ("xp.negative.at(x, [0], 1)", ValueError),
            ("xp.pow.at(x, [0, 0], [2, -1])", ValueError),
            ("xp.add.at(x.view('uint8'), [0], -1)", OverflowError),
            ("xp.maximum.at(x.view('int8'), [0], 300)", OverflowError),
            ("xp.bitwise_or.at(f, [0], 1)", TypeError),
            ("xp.add.at(xp.broadcast_to(x, 4), [0], 1)", ValueError),
            ("xp.add.at([1], [0], 1)", TypeError),
        ],
    )
    def test_errors_change_nothing(self, statement, error):
        x, f = strida.full(4, 3), strida.full(4, 3.0)
        with pytest.raises(error):
            exec(statement, {"xp": strida, "x": x, "f": f})
        assert x.tolist() == f.tolist() == [3] * 4


def test_take_checks_indices_when_the_result_is_empty():
    with pytest.raises(IndexError, match=r"^take: index 3 is out of bounds"):
        strida.take(strida.zeros((0, 2)), 3, axis=1)
