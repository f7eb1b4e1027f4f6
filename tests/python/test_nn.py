"""The activation functions, against their definitions in float64."""

import functools
import pydoc
import re
from pathlib import Path

import mpmath
import numpy as np
import pytest
import scipy.special
from support import (
    FLOATS,
    LAYOUTS,
    Meter,
    assert_close,
    assert_equal,
    host,
    no_precompiling,
    noise,
    sample,
    stored,
)

import strida
from strida import nn

pytestmark = pytest.mark.usefixtures("device")

inf, nan = np.inf, np.nan
SCALE, ALPHA = 1.0507009873554805, 1.6732632423543773


@functools.partial(np.vectorize, otypes=[float])
@functools.cache
def normal_distribution(x):
    """SciPy's loses three digits in the tail."""
    return float(mpmath.ncdf(x)) if -99 < x < -1 else scipy.special.ndtr(x)


def rational_tanh(x):
    v = np.abs(x.astype(np.longdouble)) * 2 / 3
    excess = v + v**2 + 1.41645 * v**4
    return (1.7159 * np.sign(x) * excess / (1 + excess)).astype(np.float64)


# Each function's definition, and its limits at the two infinities.
ELEMENTWISE = {
    "relu": (lambda x: np.maximum(x, 0), 0, inf),
    "relu6": (lambda x: np.clip(x, 0, 6), 0, 6),
    "leaky_relu": (lambda x: np.where(x > 0, x, 0.01 * x), -inf, inf),
    "elu": (lambda x: np.where(x > 0, x, np.expm1(x)), -1, inf),
    "selu": (lambda x: SCALE * np.where(x > 0, x, ALPHA * np.expm1(x)), -SCALE * ALPHA, inf),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 0, 1),
    "logsigmoid": (lambda x: -np.logaddexp(0, -x), -inf, 0),
    "silu": (lambda x: x / (1 + np.exp(-x)), 0, inf),
    "softplus": (lambda x: np.where(x > 20, x, np.logaddexp(0, x)), 0, inf),
    "softsign": (lambda x: x / (1 + np.abs(x)), -1, 1),
    "mish": (lambda x: x * np.tanh(np.logaddexp(0, x)), 0, inf),
    "hardtanh": (lambda x: np.clip(x, -1, 1), -1, 1),
    "hardsigmoid": (lambda x: np.clip((x + 3) / 6, 0, 1), 0, 1),
    "gelu": (lambda x: x * normal_distribution(x), 0, inf),
    "scaled_tanh": (np.tanh, -1, 1),
    "rational_tanh": (rational_tanh, -1.7159, 1.7159),
    "rectified_tanh": (lambda x: np.maximum(np.tanh(x), 0), 0, 1),
}
ALONG_AXIS = {
    "softmax": lambda x, axis=-1: np.exp(x) / np.exp(x).sum(axis, keepdims=True),
    "log_softmax": lambda x, axis=-1: x - np.log(np.exp(x).sum(axis, keepdims=True)),
}
FORMULAS = {name: row[0] for name, row in ELEMENTWISE.items()} | ALONG_AXIS


def reference(formula, x, *arguments):
    with np.errstate(over="ignore"):
        return np.asarray(formula(x.astype(np.float64), *arguments)).astype(x.dtype)


def test_every_function_is_tested_and_documented():
    files = ("test_convolution.py", "test_layers.py", "test_pooling.py")
    layers = re.findall(r"\bnn\.(\w+)", "".join(Path(__file__).with_name(file).read_text() for file in files))
    assert set(nn.__all__) - set(layers) <= {*FORMULAS, "poisson_nll_loss"} <= set(nn.__all__)
    for name in nn.__all__:
        assert getattr(nn, name).__doc__.endswith(".")
    assert "logistic function" in pydoc.render_doc(nn)


@pytest.mark.parametrize("dtype", [FLOATS[0], *FLOATS[2:]], ids=str)
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_values_and_limits(name, dtype, sizes):
    formula, lowest, highest = ELEMENTWISE[name]
    huge = 6e4 if dtype == np.float16 else 1e38
    for size in sizes:
        magnitudes = np.append(np.geomspace(1e-30, 80, size // 4), [0, 800, huge])
        x = np.concatenate([magnitudes, -magnitudes, np.linspace(-25, 25, size // 2)]).astype(dtype)
        special = np.array([-inf, inf, nan], dtype)
        expected = np.concatenate([reference(formula, x), np.array([lowest, highest, nan], dtype)])
        # A half type is rounded once, so it is within one step of the rounded reference.
        epsilons = 1 if dtype.itemsize == 2 else 6
        # Where its gate is subnormal, and so has fewer digits, `gelu` multiplies it by up to 40.
        scale = 8 * float(np.finfo(dtype).tiny) if name == "gelu" else 0
        assert_close(getattr(nn, name)(stored(np.concatenate([x, special]))), expected, epsilons, scale)


@pytest.mark.parametrize(
    ("name", "options", "formula"),
    [
        ("leaky_relu", {"negative_slope": -2.5}, lambda x: np.where(x > 0, x, -2.5 * x)),
        ("leaky_relu", {"negative_slope": 0}, lambda x: np.maximum(x, 0)),
        ("elu", {"alpha": 0.25}, lambda x: np.where(x > 0, x, 0.25 * np.expm1(x))),
        ("softplus", {"beta": 2, "threshold": 3}, lambda x: np.where(x > 1.5, x, np.logaddexp(0, 2 * x) / 2)),
        ("softplus", {"beta": -4, "threshold": inf}, lambda x: np.logaddexp(0, -4 * x) / -4),
        ("hardtanh", {"min_val": -0.5, "max_val": 3}, lambda x: np.clip(x, -0.5, 3)),
        ("scaled_tanh", {"a": 1.5, "b": -0.25}, lambda x: 1.5 * np.tanh(-0.25 * x)),
    ],
)
def test_options(name, options, formula):
    x = np.append(sample(3001, "float64"), [-inf, inf, nan])
    with np.errstate(invalid="ignore"):
        expected = formula(x)
    assert_close(getattr(nn, name)(stored(x), **options), expected)
    assert_close(getattr(nn, name)(stored(x), *options.values()), expected)


@pytest.mark.parametrize(
    ("name", "options", "formula"),
    [
        ("relu", {"cutoff": -1.5}, lambda x: np.maximum(x, -1.5)),
        ("relu6", {"cutoff": 2}, lambda x: np.clip(x, 2, 6)),
        ("hardsigmoid", {"slope": 0.2}, lambda x: np.clip(0.2 * x + 0.5, 0, 1)),
        ("gelu", {"approximate": "sigmoid"}, lambda x: x * scipy.special.expit(1.702 * x)),
        ("gelu", {"approximate": "tanh"}, lambda x: x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2),
    ],
)
def test_keyword_options(name, options, formula):
    x = np.append(sample(3001), np.array([-3e38, 3e38, inf, nan], "float32"))
    assert_close(getattr(nn, name)(stored(x), **options), reference(formula, x), scale=0.1)
    assert np.isfinite(float(getattr(nn, name)(-inf, **options)))


def test_poisson_nll_loss():
    x, counts = noise((40, 50), "float64"), np.abs(sample(50, "int64"))
    losses = np.exp(x) - counts * x
    assert_close(nn.poisson_nll_loss(stored(x), counts), losses.mean(), scale=10)
    assert_close(nn.poisson_nll_loss(stored(x), counts, reduction="sum"), losses.sum(), scale=1e4)
    many = np.maximum(counts, 1)
    stirling = np.where(counts > 1, many * np.log(many) - many + np.log(2 * np.pi * many) / 2, 0)
    full = nn.poisson_nll_loss(stored(np.exp(x)), counts, log_input=False, full=True, eps=0, reduction="none")
    assert_close(full, losses + stirling, scale=100)
    with pytest.raises(ValueError, match=r"^poisson_nll_loss: .*'max'"):
        nn.poisson_nll_loss(x, counts, reduction="max")


@pytest.mark.parametrize("axis", [0, -1, (0, 2), None])
@pytest.mark.parametrize("name", ALONG_AXIS)
def test_axes(name, axis):
    x = noise((7, 11, 40))
    expected = reference(ALONG_AXIS[name], x, axis)
    assert_close(getattr(nn, name)(stored(x), axis=axis), expected, epsilons=16, scale=name == "log_softmax")


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
@pytest.mark.parametrize("name", ALONG_AXIS)
def test_rows_of_half_types_are_rounded_once(name, dtype):
    x = noise((5, 700), dtype)
    assert_close(getattr(nn, name)(stored(x)), reference(ALONG_AXIS[name], x), epsilons=1)


@pytest.mark.parametrize("copies", [1, 300])
def test_softmax_of_extreme_rows(copies):
    def rows(*values):
        return np.tile(np.array(values, np.float32), (copies, 1))

    x = stored(rows([1e30, 1e30], [-5000, -3000], [-inf, 2], [-inf, -inf], [inf, 0], [nan, 0]))
    undefined = [[nan, nan]] * 3
    assert_equal(nn.softmax(x), rows([0.5, 0.5], [0, 1], [0, 1], *undefined))
    assert_close(nn.log_softmax(x), rows([-np.log(2)] * 2, [-2000, 0], [-inf, 0], *undefined))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["mish", "softmax"])
def test_layouts(name, layout):
    x = noise((37, 50))
    assert_close(getattr(nn, name)(LAYOUTS[layout](strida, x)), reference(FORMULAS[name], x), epsilons=16)


@pytest.mark.parametrize("name", FORMULAS)
def test_empty_and_zero_dimensional(name):
    function = getattr(nn, name)
    for shape in [(0,), (0, 3), (3, 0)]:
        assert_equal(function(strida.zeros(shape, "float16")), np.zeros(shape, "float16"))
    assert_close(function(strida.asarray(-0.5)), FORMULAS[name](np.array([-0.5])).reshape(()))


@pytest.mark.parametrize("name", FORMULAS)
def test_bool_and_integers(name):
    for dtype in ("bool", "uint8", "int64"):
        x = sample(1500, dtype)
        expected = FORMULAS[name](x.astype(np.float64)).astype(dtype if name.startswith("relu") else np.float64)
        with no_precompiling():
            assert_close(getattr(nn, name)(strida.asarray(x, device="cpu")), expected, epsilons=64)


@pytest.mark.parametrize("name", FORMULAS)
def test_one_kernel_and_a_new_array(name):
    values = noise((300, 512), "float16")
    x = stored(values)
    meter = Meter()
    result = getattr(nn, name)(x)
    strida.eval(result)
    assert meter.launched == 1
    assert meter.peak_extra_bytes < 1.5 * x.nbytes
    assert not strida.may_share_memory(result, x)
    assert_equal(host(x), values)


@pytest.mark.parametrize("name", FORMULAS)
def test_complex_numbers_are_refused(name):
    with pytest.raises(TypeError, match=f"^{name}: .*complex64"):
        getattr(nn, name)(strida.ones(3, "complex64"))


def test_bad_options():
    x = strida.ones((2, 3))
    with pytest.raises(ValueError, match=r"^hardtanh: min_val 2 .* max_val 1"):
        nn.hardtanh(x, 2)
    with pytest.raises(ValueError, match=r"^softplus: beta"):
        nn.softplus(x, beta=0)
    with pytest.raises(ValueError, match=r"^hardsigmoid: the slope"):
        nn.hardsigmoid(x, slope=0)
    with pytest.raises(ValueError, match=r"^gelu: .*'erf'"):
        nn.gelu(x, "erf")
    with pytest.raises(TypeError, match=r"^elu: "):
        nn.elu(x, "one")
    with pytest.raises(ValueError, match=r"^softmax: "):
        nn.softmax(x, axis=(1, -1))
    for array in (x, x[:0]):
        with pytest.raises(strida.AxisError, match=r"^log_softmax: axis 2"):
            nn.log_softmax(array, axis=2)
