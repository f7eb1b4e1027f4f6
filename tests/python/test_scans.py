"""Running totals, against NumPy."""

import functools

import numpy as np
import pytest
from support import BFLOAT16, DTYPES, Meter, assert_close, assert_equal, host, noise, sample, setting, stored
from tables import check, check_error, check_variants

import strida


def inputs(dtype="float32", large=True):
    """Totals of these are exact in any order: `x` is small, `u` has ones of either sign, and `n` some NaN too."""
    shape = (13, 5, 22) if large else (3, 2, 4)
    x = (sample(shape, "int8") % 3 - (np.dtype(dtype).kind != "u")).astype(dtype)
    u = np.where(sample(shape, "bool", 1), 1, -1).astype(dtype)
    n = u.copy()
    if n.dtype.kind in "fc":
        n.flat[3::7] = np.nan
    return {"x": x, "u": u, "n": n, "m": x != 0, "v": x[0, 0], "s": sample((), dtype), "e": sample((2, 0, 3), dtype)}


EXPRESSIONS = [
    "xp.cumsum(x)",
    "xp.cumsum(x, 0)",
    "xp.cumsum(x, axis=1)",
    "x.cumsum(-1)",
    "xp.cumsum(x.transpose(1, 2, 0), 1)",
    "xp.cumsum(x[:, :1], 1)",
    "xp.cumsum(xp.broadcast_to(v, (3, len(v))), 0)",
    "xp.cumsum(x * u, 2)",
    "xp.cumsum(x, 1, 'complex128')",
    "xp.cumsum(m, 2, 'int8')",
    "xp.cumsum(x, 2, bool)",
    "xp.cumsum(n, 2)",
    "xp.cumsum(s)",
    "xp.cumsum(s, -1)",
    "xp.cumsum(e)",
    "xp.cumsum(e, 0)",
    "xp.cumsum(e, 1)",
    "xp.cumsum(x, 1, out=xp.zeros(x.shape, 'complex128'))",
    "xp.cumsum(v, out=v)",
    "xp.cumprod(u)",
    "u.cumprod(axis=0)",
    "xp.cumprod(x, 2, bool)",
    "xp.nancumsum(n)",
    "xp.nancumsum(n, 1)",
    "xp.nancumprod(n, 2)",
    "xp.cumulative_sum(v)",
    "xp.cumulative_sum(s, include_initial=True)",
    "xp.cumulative_sum(x, axis=1, include_initial=True)",
    "xp.cumulative_sum(e, axis=1, include_initial=True)",
    "xp.cumulative_prod(u, axis=-1, include_initial=True)",
    "xp.cumulative_prod(u, axis=0, dtype='complex64')",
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
        "xp.cumsum(x, 3)",
        "xp.cumsum(s, 1)",
        "xp.cumprod(x, -4)",
        "xp.nancumsum(x, 3)",
        "xp.cumsum(x, out=xp.zeros(3))",
        "xp.cumulative_sum(x)",
        "xp.cumulative_prod(v, axis=1)",
    ],
)
def test_errors(device, source):
    check_error(source, inputs())


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_across_tiles(device, dtype):
    x = sample((3, 7001), dtype)
    wide = x.astype("float32") if dtype in (BFLOAT16, np.float16) else x
    for axis in (None, 0, 1):
        expected = np.cumsum(wide, axis)
        assert_equal(strida.cumsum(strida.asarray(x), axis), expected if wide is x else expected.astype(dtype))


# A GPU's tile holds this many int32, a warp 1024 and a pack 4; 32 tiles make a group. The CPU's piece holds 4096.
TILE = 16384
ROWS = [(1, n) for n in (2, 5, 1025, TILE - 1, TILE, TILE + 1, 2 * TILE, 33 * TILE + 1, 66 * TILE)]
ROWS += [(5 * TILE // n + 2, n) for n in (2, 3, 4, 31, 128, 129, 1023, 1024, 4097, TILE, TILE + 1)]
ROWS += [(5, 2 * TILE), (5, 2 * TILE + 1), (5, 40_001), (3, 400_003), (2, 32 * TILE)]
COLUMNS = [(1, 64, 2), (1, 65, 2), (1, 20_001, 3), (3, 1000, 9), (2, 3, 4097), (1, 130, 1100), (700, 5, 7)]


@pytest.mark.parametrize("shape", ROWS + COLUMNS, ids=str)
def test_shapes(device, shape):
    x = np.random.default_rng(1).integers(-(2**31), 2**31, shape, "int32")
    assert_equal(strida.cumsum(strida.asarray(x), 1, "int32"), np.cumsum(x, 1, "int32"))


@pytest.mark.parametrize("shape", [(1, 9_000_001), (3, 5_000_001), (1, 70, 70_000), (1, 3000, 3000)], ids=str)
def test_large_shapes(device, shape):
    x = np.random.default_rng(2).integers(-100, 100, shape, "int8")
    assert_equal(strida.cumsum(strida.asarray(x), 1), np.cumsum(x, 1))


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
def test_unaligned_start(device, dtype):
    x = sample(20_000, dtype)
    assert_equal(strida.cumsum(strida.asarray(x)[1:]), np.cumsum(x[1:]))


def test_first_element_is_untouched(device):
    assert_equal(strida.cumsum(strida.full((2, 9000), -0.0), 1), np.full((2, 9000), -0.0), signed_zeros=True)
    infinite = np.array([[complex(np.inf, 1), 1]] * 2)
    assert_equal(strida.cumprod(strida.asarray(infinite), 1)[:, 0], infinite[:, 0])


def test_rows_do_not_leak_into_each_other(device):
    x = sample((40, 700))
    x[::2, -1], x[1::4, 0] = np.inf, np.nan
    assert_equal(strida.cumsum(strida.asarray(x), 1), np.cumsum(x, 1))


@pytest.mark.parametrize("shape", [(1, 700_001), (300, 1001), (1, 600, 700)], ids=str)
def test_rounding_repeats(device, shape):
    x = noise(shape)
    array = stored(x)
    first = host(strida.cumsum(array, 1))
    exact = np.cumsum(x, 1, "float64")
    assert_close(first, exact.astype("float32"), epsilons=shape[1] ** 0.5, scale=np.abs(exact).max())
    for threads in (1, 2, 5):
        with setting(strida.num_threads, strida.set_num_threads, threads):
            assert_equal(strida.cumsum(array, 1), first)
    if device == "cpu":
        assert_equal(first, np.cumsum(x, 1, dtype="float64").astype(x.dtype))


def test_result_keeps_the_order_in_memory(device):
    x = sample((4, 5, 6)).transpose(1, 2, 0)
    assert strida.cumsum(strida.asarray(x), 1).strides == np.cumsum(x, 1).strides


def test_widening_needs_no_copy(device):
    x = stored(sample((50, 100), "bool"))
    meter = Meter()
    strida.eval(strida.cumsum(x), strida.cumsum(x.T, 1))
    assert meter.launched == 2


SCANNED = ["add", "subtract", "multiply", "maximum", "minimum", "fmax", "fmin"]
SCANNED += [f"{kind}_{name}" for kind in ("logical", "bitwise") for name in ("and", "or", "xor")]
STEPPED = ["divide", "floor_divide", "remainder", "copysign", "equal", "not_equal", "less"]


@pytest.mark.parametrize("name", SCANNED + STEPPED)
def test_accumulate_over_dtypes(name):
    operand = "n" if name.endswith(("imum", "max", "min")) else "u" if name.endswith(("multiply", "divide")) else "x"
    for arguments in (operand, f"{operand}, -1", "m, 2", "e, 1", "u, 1, 'float64'"):
        check_variants(f"xp.{name}.accumulate({arguments})", inputs)


@pytest.mark.parametrize("name", [*SCANNED, "remainder"])
def test_accumulate_across_tiles(device, name):
    generator = np.random.default_rng(3)
    shape = (3, 40 if name == "remainder" else 20_001)
    rare = generator.random(shape) < 0.001
    x = generator.integers(-(2**31), 2**31, shape, "int32") | 1
    if name.startswith(("max", "min", "fm")):
        x = np.where(rare, np.nan, x).astype("float32")
    elif name.endswith(("_and", "_or")):
        x = np.where(rare, x, -1 if name.endswith("and") else 0) * (~rare if name == "logical_and" else 1)
    for axis in (0, 1):
        check(f"xp.{name}.accumulate(x, {axis})", {"x": x})


def test_running_logaddexp(device):
    x = noise((3, 3001), "float64") * 50
    x[0, :5], x[1, 2000:2002], x[2, 2500] = -np.inf, np.inf, np.nan
    for axis in (0, 1):
        check(f"xp.logaddexp.accumulate(x, {axis})", {"x": x}, compare=functools.partial(assert_close, epsilons=64))


def test_a_float32_running_sum_keeps_growing(device):
    terms = strida.ones(100_000, "float32")
    terms[0] = 2**24
    assert abs(strida.cumsum(terms)[-1] - (2**24 + 99_999)) <= 64
