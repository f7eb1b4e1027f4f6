"""Every elementwise function against NumPy: each dtype, special values, promotion, layouts and ULP error."""

import itertools
import operator

import ml_dtypes
import numpy as np
import pytest
from support import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    assert_close,
    assert_equal,
    assert_same_as_numpy,
    fusion,
    host,
    is_inexact,
    no_precompiling,
    noise,
    sample,
)

import strida

pytestmark = pytest.mark.usefixtures("device")

# The others are in test_mathematics.py.
UFUNCS = {
    function.__name__: function
    for function in vars(strida).values()
    if isinstance(function, strida.ufunc) and isinstance(getattr(np, function.__name__, None), np.ufunc)
}

# The functions that are within 4 ULP, with the interval of their first operand to sample. The rest are exact on reals.
ELEMENTARY = {
    **dict.fromkeys(["exp", "exp2", "expm1", "sinh", "cosh", "tanh"], (-80, 80)),
    **dict.fromkeys(["sin", "cos", "tan", "atan", "asinh", "cbrt", "atan2", "hypot"], (-1e9, 1e9)),
    **dict.fromkeys(["log", "log2", "log10"], (0, 1e30)),
    **dict.fromkeys(["asin", "acos", "atanh"], (-1, 1)),
    "log1p": (-1, 1e9),
    "acosh": (1, 1e9),
    "pow": (0, 100),
    "float_power": (0, 100),
    **dict.fromkeys(["deg2rad", "rad2deg"], (-1e9, 1e9)),
    **dict.fromkeys(["logaddexp", "logaddexp2"], (1, 1e9)),
}
# On complex numbers these are made of several rounded steps.
ROUNDED_ON_COMPLEX = {*ELEMENTARY, "abs", "divide", "multiply", "reciprocal", "sign", "sqrt", "square"}
# NumPy's own result for two zeros of opposite sign depends on the processor.
EITHER_ZERO = {"maximum", "minimum", "fmax", "fmin"}


def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, limits.bits - 1, limits.bits, 100, limits.max - 1, limits.max]
        return np.array(values + ([-1, -2, -7, limits.min + 1, limits.min] if limits.min else []), dtype)
    if dtype.kind == "c":
        return np.array([1, -1, 1j, -1j, 2 + 2j, 2 - 3j, 0.5 + 0.25j, -1.5 - 0.75j], dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.5, 1, 1.5, 2, 2.5, 3, 100, limits.max, np.inf]
    return np.array([np.nan, *map(float, sizes), *(-float(size) for size in sizes)]).astype(dtype)


def operands_for(name, dtype, size):
    """Every pairing of edge values, then ordinary ones."""
    arity = UFUNCS[name].nin
    edges = [grid.ravel() for grid in np.meshgrid(*[edge_values(dtype)] * min(arity, 2))]
    operands = [sample(size, dtype, seed) for seed in range(arity)]
    for operand, values in zip(operands[::-1], edges, strict=False):
        operand[: values.size] = values
    if name == "pow" and dtype.kind == "i":
        operands[1] &= 63
    if dtype.kind in "iuc" and name in (
        "reciprocal",
        "pow",
        "float_power",
        "divide",
        "log",
        "log2",
        "log10",
        "log1p",
        "atan",
        "atanh",
    ):
        # At a pole, the result for these dtypes differs between C libraries.
        poles = {"log1p": [-1], "atan": [1j, -1j], "atanh": [1, -1]}.get(name, [0])
        for operand in operands if dtype.kind == "c" or name == "reciprocal" else []:
            operand[np.isin(operand, poles)] = 2
    if name == "reciprocal" and dtype.kind == "b":
        operands[0][:] = True
    return operands


def reference(name, operands):
    """NumPy's result. Where that rounds, it is computed in a wider type, so that only Strida's error is measured."""
    function = getattr(np, name)
    if name == "floor_divide" and operands[0].dtype.kind == "f":
        return np.where(np.isinf(operands[0]), np.divide(*operands), function(*operands))  # As the standard says.
    if operands[0].dtype == BFLOAT16 and name not in ("nextafter", "spacing"):
        result = reference(name, [operand.astype(np.float32) for operand in operands])
        return result.astype(BFLOAT16) if result.dtype == np.float32 else result
    if name == "nextafter" and operands[0].dtype == np.float16:
        return np.where(np.equal(*operands), operands[1], function(*operands))  # Before 2.5, NumPy kept a zero's sign.
    if name == "positive" and operands[0].dtype == bool:
        return operands[0]  # Before 2.6, NumPy refused it.
    if name == "spacing":
        operands = [np.where(operands[0] == 0, abs(operands[0]), operands[0])]  # ml_dtypes alone steps down from -0.
    result = function(*operands)
    if is_rounded(name, operands[0].dtype) and is_inexact(result.dtype):
        wide = np.clongdouble if operands[0].dtype.kind == "c" else np.longdouble
        converted = [operand if is_inexact(operand.dtype) else operand.astype(result.dtype) for operand in operands]
        return function(*(operand.astype(wide) for operand in converted)).astype(result.dtype)
    return result


def is_rounded(name, dtype):
    return name in (ROUNDED_ON_COMPLEX if dtype.kind == "c" else ELEMENTARY)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", UFUNCS)
def test_values_and_dtype(name, dtype, sizes):
    if (name, dtype.kind) == ("cbrt", "c"):
        return  # NumPy has none: see test_mathematics.py.
    for size in sizes:
        operands = operands_for(name, dtype, size)
        arrays = [strida.asarray(operand) for operand in operands]
        try:
            expected = reference(name, operands)
        except TypeError:
            with pytest.raises(TypeError, match=f"^{name}: "):
                UFUNCS[name](*arrays)
            return
        actual = UFUNCS[name](*arrays)
        if not is_rounded(name, dtype):
            assert_equal(actual, expected, signed_zeros=name not in EITHER_ZERO)
            continue
        # A complex power is exp(y * log(x)), whose error grows with the size of that product.
        epsilons = 128 if "pow" in name and dtype.kind == "c" else 5
        # Near its root, `logaddexp` is a difference of numbers of about 1.
        assert_close(actual, expected, epsilons, scale=name.startswith("logaddexp") / 4)
        if dtype.kind != "c":
            zeros = (expected == 0) & (host(actual) == 0)
            assert_equal(np.signbit(host(actual)[zeros]), np.signbit(expected[zeros]))


@pytest.mark.parametrize("dtype", [np.dtype("float32"), np.dtype("float64")], ids=str)
@pytest.mark.parametrize("name", ELEMENTARY)
def test_error_is_within_4_ulp(name, dtype):
    low, high = ELEMENTARY[name]
    generator = np.random.default_rng(1)
    magnitudes = np.exp(generator.uniform(np.log(1e-12), np.log(high), 20_000))
    x = np.concatenate(
        [magnitudes, -magnitudes, 1 + magnitudes, generator.uniform(max(low, -10), min(high, 10), 20_000)]
    )
    operands = [x[(x > low) & (x < high)].astype(dtype)]
    if UFUNCS[name].nin == 2:
        operands.append(generator.uniform(-3, 3, operands[0].size).astype(dtype))
    exact = getattr(np, name)(*(operand.astype(np.longdouble) for operand in operands))
    actual = host(UFUNCS[name](*map(strida.asarray, operands)))
    finite = np.isfinite(exact.astype(dtype))
    errors = np.abs(actual - exact)[finite] / np.spacing(np.abs(exact.astype(dtype)))[finite]
    assert errors.max() <= 4, f"at {[operand[finite][errors.argmax()] for operand in operands]}"


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "abs", "isnan", "isinf", "isfinite", "conj"])
def test_complex_special_values(name, dtype, sizes):
    parts = [0.0, -0.0, 1.0, -2.0, np.inf, -np.inf, np.nan]
    values = np.array([complex(real, imag) for real in parts for imag in parts], dtype)
    for size in sizes:
        x = np.resize(values, size)
        actual, expected = host(UFUNCS[name](strida.asarray(x))), getattr(np, name)(x)
        # Where one part is NaN, C99 leaves the sign of the other open.
        unsigned = np.isnan(expected)
        for part in (np.real, np.imag):
            assert_close(*(np.where(unsigned, abs(part(result)), part(result)) for result in (actual, expected)))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_fusion_and_position_do_not_change_bits(dtype):
    def compute(x, y):
        return strida.tanh(x * y + 0.1) * strida.exp(-x) / (strida.sin(y) - x * x) + strida.log(abs(y)) * 1e-38

    x, y = (strida.asarray(noise(5003, dtype, seed)) for seed in range(2))
    fused = compute(x, y)
    with fusion(False):
        assert_equal(compute(x, y), fused, signed_zeros=True)
    for part in (slice(4990, None), slice(1, 2050)):
        assert_equal(compute(x[part], y[part]), host(fused)[part], signed_zeros=True)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_products_are_rounded_before_they_are_added(dtype):
    x = strida.asarray(noise((40, 100), dtype))
    assert_equal(strida.max(x * 1.1 - strida.max(x * 1.1, axis=1, keepdims=True), axis=1), np.zeros(40, dtype))


def test_subnormals_are_kept(sizes):
    for size in sizes:
        assert_same_as_numpy(lambda xp, x: (x * 0.25 + x) / 2, np.full(size, 1e-40, np.float32))


# Promotion

NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != BFLOAT16]


@pytest.mark.parametrize("name", [name for name, function in UFUNCS.items() if function.nin == 2])
def test_promotion(name):
    arrays = {dtype: strida.ones(2000, dtype) for dtype in NUMPY_DTYPES}
    others = [*NUMPY_DTYPES, True, 3, 2.5, 1j, np.float32(2), np.int16(2), np.float64(2), np.uint64(2)]
    for dtype, other in itertools.product(NUMPY_DTYPES, others):
        is_array = isinstance(other, np.dtype)
        if is_array and name == "pow" and other.kind == "i":
            continue  # Checking the exponents' signs would compile a kernel for each pair.
        pairs = [(np.ones(1, dtype), arrays[dtype]), (np.ones(1, other), arrays[other]) if is_array else (other, other)]
        for (a, x), (b, y) in (pairs, pairs[::-1]):
            try:
                expected = getattr(np, name)(a, b).dtype
            except TypeError:
                with pytest.raises(TypeError):
                    UFUNCS[name](x, y)
            else:
                assert UFUNCS[name](x, y).dtype == expected, (a, b)


def test_promotion_functions():
    for a, b in itertools.product(NUMPY_DTYPES, repeat=2):
        assert strida.promote_types(a, b) == strida.result_type(a, strida.empty(0, b)) == np.promote_types(a, b)
        for casting in ("no", "equiv", "safe", "same_kind", "unsafe"):
            assert strida.can_cast(a, b, casting) == np.can_cast(a, b, casting)
    assert strida.result_type("int8", 1) == "int8"
    assert strida.result_type("float32", 1j, np.ones(1, "int8")) == "complex64"


def test_bfloat16_promotion():
    x = strida.ones(3, strida.bfloat16)
    assert_equal(x + ml_dtypes.bfloat16(2), np.full(3, 3, BFLOAT16))
    assert (x * 2.5).dtype == (x + 1).dtype == (x + strida.ones(3, "int8")).dtype == BFLOAT16
    assert (x + strida.ones(3, "float16")).dtype == (x + strida.ones(3, "float32")).dtype == np.float32


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_mixed_dtypes_give_numpy_values(dtype, sizes):
    for size, other in itertools.product(sizes, map(np.dtype, ["bool", "int8", "uint64", "float16", "complex64"])):
        assert_same_as_numpy(lambda xp, a, b: (a + b) * (a < b), sample(size, dtype), sample(size, other, 1))


@pytest.mark.parametrize("compare", [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge])
def test_integers_compare_by_value(compare, sizes):
    signed, unsigned = np.meshgrid(
        edge_values(np.dtype("int64")), np.array([0, 1, 2**63 - 1, 2**63, 2**64 - 1], "uint64")
    )
    for size in sizes:
        a, b = np.resize(signed, size), np.resize(unsigned, size)
        assert_same_as_numpy(lambda xp, a, b: (compare(a, b), compare(b, a)), a, b)
        numbers = [-1, 255, 256, 2**63, 2**64, -(2**70), 10**400]
        assert_same_as_numpy(lambda xp, x: [compare(x, n) for n in numbers], sample(size, "uint8"))  # noqa: B023


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_python_integers_must_fit(dtype):
    x, limits = strida.zeros(3, dtype), np.iinfo(dtype)
    assert (x + int(limits.max)).tolist() == [limits.max] * 3
    for number in (limits.max + 1, limits.min - 1, 10**400):
        with pytest.raises(OverflowError, match=r"^add: "):
            x + number


def test_scalars_keep_every_bit(sizes):
    for size in sizes:
        assert_same_as_numpy(lambda xp, x: (x * (0.1 + 0.2), x + 2**70, x - np.inf, x * np.nan), noise(size, "float64"))
        assert_same_as_numpy(lambda xp, x: (x * (2 / 3), x * np.float64(2 / 3)), noise(size))
        assert_same_as_numpy(lambda xp, x: x + (2**62 + 1), sample(size, "int64"))


@pytest.mark.parametrize("exponent", [2, 0.5, -1, 2.0, 0, 1])
def test_common_exponents_are_exact(exponent, sizes):
    for size in sizes:
        x = noise(size)
        x[:4] = [-np.inf, -0.0, np.inf, np.nan]
        assert_same_as_numpy(lambda xp, x: x**exponent, x)


def test_float_power_of_a_half_is_not_a_square_root(sizes):
    for size in sizes:
        x = np.resize([-np.inf, -0.0, np.inf, np.nan], size)
        assert_equal(strida.float_power(strida.asarray(x), 0.5), np.float_power(x, 0.5), signed_zeros=True)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts(source, sizes):
    for size in sizes:
        ordinary = np.abs(sample(size, source)) if source.kind != "c" else sample(size, source) + 8
        edges = np.resize(np.concatenate([edge_values(source), (noise(500, "float64") * 99).astype(source)]), size)
        # C leaves a cast undefined when a floating-point value is beyond an integer's range.
        inputs = [ordinary if is_inexact(source) and target in INTEGERS else edges for target in DTYPES]
        results = [strida.asarray(x).astype(target) for x, target in zip(inputs, DTYPES, strict=True)]
        strida.eval(results)
        for result, x in zip(results, inputs, strict=True):
            if source == BFLOAT16 or (source.kind == "c" and result.dtype == BFLOAT16):
                x = x.real.astype(np.float32)
            assert_equal(result, x.astype(result.dtype), signed_zeros=True)


# Operators, layouts and broadcasting

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]


@pytest.mark.parametrize("name", ARITHMETIC)
def test_operators(name):
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    dtype = "float64" if name == "truediv" else "int64"
    a, b = (abs(sample(50, dtype, seed)) % 5 + 1 for seed in range(2))
    assert_same_as_numpy(lambda xp, x, y: (plain(x, y), plain(x, 3), plain(3, x), plain(x, b), plain(a, y)), a, b)
    assert_same_as_numpy(lambda xp, x: (plain(x, b.tolist()), plain(b.tolist(), x), plain(np.int8(2), x)), a)
    x = strida.asarray(a)
    assert in_place(x, strida.asarray(b)) is x
    assert_equal(x, plain(a, b))


def test_other_operators():
    assert_same_as_numpy(lambda xp, x: (-x, +x, ~x, abs(x), *divmod(x, 5), *divmod(70, x)), sample(50, "int32"))


def test_clip_and_complex_parts(sizes):
    for size in sizes:
        x = noise(size)
        x[3] = np.nan
        assert_same_as_numpy(
            lambda xp, x: (xp.clip(x, -0.5, 1), x.clip(max=0), xp.clip(x, min=x[::-1]), xp.clip(x, 1, 0)), x
        )
        assert_same_as_numpy(lambda xp, z: (xp.real(z), z.imag, z.conj(), z.real.imag), sample(size, "complex64"))


@pytest.mark.parametrize("first", LAYOUTS)
@pytest.mark.parametrize("second", LAYOUTS)
def test_layouts(first, second):
    for shape in [(5, 7), (67, 131), (9, 20, 33)]:
        a, b = sample(shape), sample(shape, seed=1)
        expected = LAYOUTS[first](np, a) * 2 - LAYOUTS[second](np, b)
        actual = LAYOUTS[first](strida, a) * 2 - LAYOUTS[second](strida, b)
        assert actual.strides == expected.strides
        assert_equal(actual, expected)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "complex128"])
def test_every_offset_and_tail(dtype):
    a, b = sample(4200, dtype), sample(4200, dtype, 1)
    x, y = strida.asarray(a), strida.asarray(b)
    for offset, length in itertools.product([0, 1, 2, 3, 8, 16], [1, 15, 1024, 1025, 4095, 4096, 4097]):
        assert_equal(x[offset : offset + length] + y[:length], a[offset : offset + length] + b[:length])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((), ()),
        ((3000,), ()),
        ((3000,), (1,)),
        ((0,), (1,)),
        ((3, 0, 2), (1, 2)),
        ((64, 128), (128,)),
        ((65, 127), (65, 1)),
        ((2001, 3), (3,)),
        ((3, 2001), (3, 1)),
        ((70, 1), (1, 90)),
        ((11, 1, 13), (17, 1)),
        ((2, 1) * 6, (1, 2) * 6),
        ((1,) * 31 + (2000,), (2,) + (1,) * 31),
        ((700, 1001), (700, 1)),
    ],
    ids=str,
)
def test_broadcasting(first, second):
    assert_same_as_numpy(lambda xp, a, b: xp.where(a > b, a - b, b), sample(first), sample(second, seed=1))


def test_out(sizes):
    for size in sizes:
        x, out = strida.asarray(sample(size)), strida.zeros((2, size), "float64")
        assert strida.add(x, 1, out=out) is out
        assert strida.negative(out, out) is out
        assert strida.multiply(out, 2, out=(out,)) is out
        assert_equal(out, np.broadcast_to(-2 * (sample(size, "float64") + 1), (2, size)))
        whole = strida.zeros(size, "int32")
        assert_equal(strida.floor(x, out=whole, casting="unsafe"), np.floor(sample(size)).astype("int32"))


def test_functions_of_numbers_and_lists(device):
    with no_precompiling():
        assert_same_as_numpy(lambda xp: (xp.add(1, 2.5), xp.sqrt(4), xp.maximum([1, 5], [[3], [0]]), xp.abs(range(3))))
    assert strida.add(np.ones(3), 1).device == device


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("edges", [False, True], ids=["random", "edges"])
def test_float32_division_and_square_root_round_correctly_at_every_exponent(edges):
    rng = np.random.default_rng(0)
    count = 1 << 22
    # Neighbours share an exponent, so that whole packs are inside or outside the range of a fast path.
    exponents = np.repeat(rng.integers(0, 512, (2, count // 16), dtype=np.uint32), 16, axis=1)
    fractions = rng.integers(-4, 5, (2, count)) if edges else rng.integers(0, 1 << 23, (2, count))
    a, b = (exponents << 23 | (fractions % (1 << 23)).astype(np.uint32)).view(np.float32)
    with np.errstate(all="ignore"):
        assert_equal(strida.asarray(a) / strida.asarray(b), a / b)
        assert_equal(strida.sqrt(strida.asarray(a)), np.sqrt(a))
