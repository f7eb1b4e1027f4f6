"""The keywords and methods of ufuncs, and `where` and `initial` in reductions, against NumPy."""

import numpy as np
import pytest
from support import Meter, assert_close, assert_equal, no_precompiling, sample, stored
from tables import check, check_error, check_variants

import strida


def inputs(dtype="float32", large=True):
    rows, columns = (37, 41) if large else (3, 5)
    with_nan = sample((rows, columns), "float32", 5)
    with_nan[::2, 1::2] = with_nan[1] = np.nan
    return {
        "m": sample((rows, columns), dtype),
        "v": sample(columns, dtype, 1),
        "c": sample((2, rows, 3), dtype, 2),
        "s": sample((), dtype, 3),
        "e": sample((0, 3), dtype),
        "i": sample((rows, columns), "int16", 4),
        "n": with_nan,
        "mask": sample((rows, columns), "bool", 6),
        "row": sample(columns, "bool", 7),
    }


def close(actual, expected):
    assert_close(actual, expected, 16, scale=1.0)


CALLS = [
    "xp.add(m, v, out=xp.ones_like(m), where=mask)",
    "xp.multiply(m, 2, xp.zeros(m.shape, 'complex128'), where=row)",
    "xp.maximum(m, v, out=(m,), where=list(range(len(v))))",
    "xp.add(m, m, out=m, where=False)",
    "xp.add(m[::-1], v, out=m, where=mask, casting='unsafe')",
    "xp.add(1, 2, out=xp.zeros_like(i), where=mask)",
    "xp.add(m, v, dtype='complex128')",
    "xp.add(m, 300, dtype='float64')",
    "xp.less(m, v, dtype=bool)",
    "xp.subtract(mask, row, dtype='int8')",
    "xp.divide(i, 3, dtype='float32')",
    "xp.abs(m, dtype='float64')",
    "xp.multiply(i, 1.5, dtype='int32', casting='unsafe')",
    "xp.add(m, v, casting='no', subok=False, where=True)",
    "xp.add(s, s, out=...)",
]

REDUCTIONS = [
    *(f"xp.{name}(m, axis=1, where=mask)" for name in ("sum", "any", "all")),
    *(f"m.{name}(0, initial=1, where=mask, keepdims=True)" for name in ("sum", "min", "max")),
    "xp.prod(m[:, :3], 1, initial=2, where=mask[:, :3])",
    "xp.sum(m, initial=3, where=row, dtype='complex128')",
    "xp.max(m, initial=5)",
    "xp.min(e, axis=0, initial=1)",
    "xp.max(e, axis=1, initial=1)",
    "xp.sum(e, 0, where=[True, False, True])",
    "xp.sum(s, where=False)",
    "xp.add.reduce(m)",
    "xp.add.reduce(c, (0, 2), keepdims=True)",
    "xp.add.reduce(c, None, initial=2)",
    "xp.multiply.reduce(c, -1)",
    "xp.maximum.reduce(c, 1)",
    "xp.minimum.reduce([m, m[::-1]])",
    "xp.logical_and.reduce(m, 1)",
    "xp.logical_or.reduce(m, where=mask)",
    "xp.logical_xor.reduce(m, None)",
    "xp.bitwise_or.reduce(i, 1)",
    "xp.bitwise_and.reduce(i | 2, (0, 1), where=mask, keepdims=True)",
    "xp.bitwise_xor.reduce(i, initial=5)",
    "xp.bitwise_and.reduce(i[:0])",
    "xp.gcd.reduce(i * 6, 1)",
    "xp.lcm.reduce(i[:2])",
    "xp.fmax.reduce(n, 1)",
    "xp.subtract.reduce(c, 2)",
    "xp.subtract.reduce(m[:4], initial=1, where=mask[:4], out=xp.zeros_like(v))",
    "xp.subtract.reduce(s)",
    "xp.not_equal.reduce(mask[:5])",
    "xp.add.accumulate(m, 1)",
    "xp.maximum.accumulate(m, out=xp.zeros_like(m))",
    "xp.add.reduceat(v, [0, 2, 2, 1])",
    "xp.add.reduceat(m, xp.asarray([1, 4, 0, 1]), axis=1)",
    "xp.maximum.reduceat(c, [0, 1], 1)",
    "xp.subtract.reduceat(m[:5], [0, 2])",
    "xp.add.reduceat(m, xp.zeros(0, int))",
    "xp.add.outer(v, c[0])",
    "xp.multiply.outer(s, v, dtype='complex128')",
    "xp.greater.outer(v, [1, 2], out=xp.zeros((len(v), 2)))",
]

ROUNDED = [
    *(f"xp.{name}(m, 1, where=mask)" for name in ("mean", "var", "std")),
    "m.mean(where=row, dtype='complex128')",
    "m.var(0, ddof=1, keepdims=True, where=mask)",
    "xp.std(m, 1, mean=m.mean(1, keepdims=True))",
    *(f"xp.{name}(n, 1, where=mask)" for name in ("nansum", "nanmean", "nanvar", "nanstd")),
    "xp.nanprod(n[:, :4], 1, initial=2)",
    "xp.nanvar(n, 0, ddof=2, where=mask)",
    *(f"xp.{name}(n, 1, initial={start}, where=mask)" for name in ("nanmin", "nanmax") for start in (0, "nan")),
    "xp.hypot.reduce(n[::2, ::2], 1)",
    "xp.hypot.reduce(-abs(n[:1, ::2]))",
    "xp.logaddexp.reduce(n[::2, ::2], None)",
    "xp.divide.reduce(i[:3] | 1)",
]

ERRORS = [
    "xp.add(m, v, where=i)",
    "xp.add(m, v, out=m, where=mask.T)",
    "xp.add(m, v, out=v, where=True)",
    "xp.add(m, v, out=i, where=mask)",
    "xp.add(m, v, dtype='int32')",
    "xp.add(m, i, casting='no')",
    "xp.sqrt(i, dtype='int16')",
    "xp.less(m, v, dtype='float32')",
    "xp.add(m, v, colour=1)",
    "xp.sum(v, where=mask)",
    "xp.sum(m, where=i)",
    "xp.max(m, where=mask)",
    "xp.max(i, initial=10**6)",
    "xp.mean(v, where=mask)",
    "xp.copyto(i, m, where=mask)",
    "xp.copyto(v, 1, where=mask)",
]

METHOD_ERRORS = [
    ("xp.sin.reduce(v)", ValueError),
    ("xp.sin.outer(v, v)", ValueError),
    ("xp.subtract.reduce(m, None)", ValueError),
    ("xp.subtract.reduce(e)", ValueError),
    ("xp.subtract.reduce(m, where=mask)", ValueError),
    ("xp.maximum.reduce(e)", ValueError),
    ("xp.add.reduce(m, 2)", np.exceptions.AxisError),
    ("xp.bitwise_or.reduce(m)", TypeError),
    ("xp.equal.reduce(m)", TypeError),
    ("xp.add.reduceat(v, [0, 5])", IndexError),
    ("xp.add.reduceat(v, [-1])", IndexError),
    ("xp.add.reduceat(v, xp.ones(2))", TypeError),
    ("xp.add.reduceat(s, [0])", TypeError),
]


@pytest.mark.parametrize("source", CALLS + REDUCTIONS + ROUNDED)
def test_values(source, device):
    check(source, inputs(), compare=close if source in ROUNDED else assert_equal)


@pytest.mark.parametrize("source", CALLS + REDUCTIONS + ROUNDED)
def test_dtypes_and_layouts(source):
    check_variants(source, inputs, compare=close)


@pytest.mark.parametrize("source", ERRORS)
def test_errors(source, device):
    check_error(source, inputs(large=False))


@pytest.mark.parametrize(("source", "error"), METHOD_ERRORS)
def test_errors_of_methods(source, error, device):
    for xp in (np, strida):
        with pytest.raises(error) as raised:
            eval(source, {"xp": xp} | {name: xp.asarray(x) for name, x in inputs(large=False).items()})
    assert str(raised.value).startswith(source.split(".")[2].partition("(")[0] + ": ")


def test_stretches_of_every_length():
    x = sample(3000, "int64")
    starts = np.cumsum([0, *range(70), 257])
    with no_precompiling():
        for name in ("add", "minimum", "bitwise_xor", "subtract"):
            assert_equal(getattr(strida, name).reduceat(x, starts), getattr(np, name).reduceat(x, starts))
        for length in range(1, 70):
            assert_equal(strida.bitwise_xor.reduce(x[:length]), np.bitwise_xor.reduce(x[:length]))


def test_half_types_are_rounded_once_unless_their_spacing_matters(device):
    x = np.array([2048, -1, -1, -1, -1], "float16")
    with no_precompiling():
        assert_equal(strida.subtract.reduce(strida.asarray(x)), np.float16(2052))
        assert_equal(strida.nextafter.reduce(strida.asarray(x)), np.nextafter.reduce(x))
        assert_equal(strida.nextafter.reduceat(strida.asarray(x), [0]), np.nextafter.reduceat(x, [0]))


def test_no_step_is_taken_along_an_empty_array():
    x = strida.zeros((2**40, 0), device="cpu")
    assert strida.subtract.reduce(x).shape == (0,)
    assert strida.subtract.reduceat(x, [0, 1]).shape == (2, 0)
    assert strida.divide.accumulate(x).shape == x.shape


def test_what_is_masked_out_leaves_no_trace(device):
    x = strida.asarray([np.nan, 1.0, np.inf, 3.0] * 500)
    finite = strida.isfinite(x)
    assert [float(f(x, where=finite)) for f in (strida.sum, strida.mean, strida.var)] == [2000, 2, 1]
    target = strida.full(2000, -1.0)
    strida.copyto(target, x, where=finite)
    assert target[:4].tolist() == [-1, 1, -1, 3]


def test_masked_work_is_one_kernel(device):
    x, out = stored(sample(5000)), stored(sample(5000))
    meter = Meter()
    strida.eval(x.sum(where=x > 0, initial=1))
    strida.divide(1, x, out=out, where=x != 0)
    assert meter.launched == 2


def test_results_are_new_arrays_in_the_order_asked_for(device):
    x = strida.ones((1, 3))
    for result in (strida.subtract.reduce(x), strida.lcm.reduce(x.astype(int)), strida.add.reduceat(x, [0])):
        assert not strida.may_share_memory(result, x)
    square = strida.ones((3, 3))
    assert strida.add(square, 1, order="F").flags.fnc
    assert strida.add(square.T, 1, order="C").flags.c_contiguous
    assert strida.add(1, 2, where=square > 0).tolist() == [[3] * 3] * 3


def test_attributes_are_numpys():
    for name, ours in vars(strida).items():
        if isinstance(ours, strida.ufunc) and isinstance(theirs := getattr(np, name, None), np.ufunc):
            assert (ours.nin, ours.nout, ours.nargs) == (theirs.nin, theirs.nout, theirs.nargs)
            assert ours.identity == theirs.identity, name


@pytest.mark.parametrize(
    "source",
    [
        "np.add.reduce(m, axis=1, where=mask)",
        "np.maximum.accumulate(m)",
        "np.add.reduceat(v, [0, 2])",
        "np.subtract.outer(v, np.ones(2))",
        "np.add(m, 1, out=m, where=mask)",
        "np.sqrt(abs(i), dtype='float64')",
        "np.sum(m, axis=0, initial=1, where=mask)",
        "np.divmod(i, 3)",
        "np.add.at(v, [0, 0], np.ones(2, 'float32')) or v",
    ],
)
@pytest.mark.usefixtures("numpy_dispatch")
def test_numpys_own_functions_stay_on_the_device(source, device):
    check(source, inputs(large=False))
