"""Runs every expression of docs/migration.md, beside NumPy and SciPy running it or a definition of what it means."""

import ast
import re
from pathlib import Path

import numpy
import pytest
import scipy.spatial
import scipy.special
from support import assert_close, host

import strida

PAGE = (Path(__file__).parents[2] / "docs" / "migration.md").read_text()
PRELUDE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
EXPRESSIONS = re.findall(r"^\|.*\| `([^`]*)` \|$", PAGE, re.MULTILINE)

SIGMOID = "special.expit(x)"
ERROR = "abs(x - y) / (abs(x) + abs(y))"
COSINE = "x @ v / linalg.norm(x, axis=1) / linalg.norm(v)"
RATIONAL = "1.7159 * np.sign(x) * (1 - 1 / (1 + abs(x / 1.5) + (x / 1.5) ** 2 + 1.41645 * (x / 1.5) ** 4))"

# For what NumPy cannot run as it stands: how the expression starts, and its meaning.
MEANINGS = {
    "np.synchronize": "None",
    "np.rsqrt": "p**-0.5",
    "np.gemm": "C[...] = a * A @ B + b * C; C",
    "np.gemv": "w[...] = a * A @ v + b * w; w",
    "np.scal": "x *= a; x",
    "np.axpy": "y += a * x; y",
    "x.mean(), np.abs_mean": "x.mean(), abs(x).mean()",
    "nn.sigmoid": f"{SIGMOID}, np.maximum(x, 0), np.log1p(np.exp(x))",
    "nn.scaled_tanh": "a * np.tanh(b * x)",
    "nn.softmax(x, axis": "special.softmax(x, axis=1)",
    "nn.softmax(x) *": "special.softmax(x, axis=1) * (1 - special.softmax(x, axis=1))",
    "slope(lambda": "a**x * np.log(a)",
    "np.grad": "np.roll(y, -1)",
    "np.vjp": "np.flip(y)",
    "p += np.vjp": "p += np.flip(y)",
    "np.stop_gradient": "x",
    "np.round_half_away(x),": "np.trunc(x + np.sign(x) / 2), np.sin(x) / x",
    "np.round_half_away(x)": "np.trunc(x + np.sign(x) / 2)",
    "np.trunc_divide(x": "np.trunc(x / y)",
    "np.trunc_divide(-i": "-(i // (j + 1)), -(i % (j + 1))",
    "np.ieee_remainder": "x - y * np.rint(x / y)",
    "np.divide_no_nan": "np.where(j == 0, 0, i / j)",
    "np.maxmag": "np.where(abs(x) > abs(y), x, y), np.where(abs(x) < abs(y), x, y)",
    "np.relative_error(x, y) >": f"{ERROR} > t",
    "np.relative_error": ERROR,
    "(np.relative_error": f"({ERROR} > t) & (abs(x - y) >= a)",
    "nn.poisson": "z = p + 1; e = np.exp(x) - z * x; e, e + z * np.log(z) - z + np.log(2 * np.pi * z) / 2",
    "np.rotl": "i * 256, i",
    "np.count_not_close": "np.sum(abs(x - y) > t * np.maximum(1, np.maximum(abs(x), abs(y))))",
    "nn.relu": "np.maximum(x, a), np.clip(4 * x, 0, 6), 1.0 * (x > a)",
    "nn.leaky_relu": "np.where(x > 0, x, a * x), np.where(x > 0, x, np.expm1(x)), "
    "1.0507009873554805 * np.where(x > 0, x, 1.6732632423543773 * np.expm1(x))",
    "nn.softsign": f"x / (1 + abs(x)), np.log({SIGMOID}), x * {SIGMOID}, x * np.tanh(np.log1p(np.exp(x)))",
    "nn.gelu": "x * special.expit(1.702 * x), x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))",
    "nn.hardtanh": "np.clip(x, -1, 1), np.clip(0.4 * x + 0.5, 0, 1)",
    "nn.rational_tanh": f"{RATIONAL}, np.maximum(0, np.tanh(x))",
    "slope(nn.sigmoid": f"{SIGMOID} * (1 - {SIGMOID}), 1 - np.tanh(x) ** 2",
    "slope(nn.elu": f"np.exp(np.minimum(x, 0)), (1 + abs(x)) ** -2, {SIGMOID} * (1 + x * (1 - {SIGMOID}))",
    "slope(np.tan": "np.cos(x) ** -2, np.cosh(x), (x**2 + 1) ** -0.5, ((p + 1) ** 2 - 1) ** -0.5",
    "np.abs_max": "abs(x).max(), abs(x).min(), abs(x).sum(), abs(x).mean()",
    "np.entropy(p)": "special.entr(p).sum(), np.log(special.entr(p / 4).sum())",
    "np.entropy(x": "special.entr(x**2).sum(), -np.sum(p * np.log2(p))",
    "np.abs_argmax": "abs(x).argmax(), abs(x).argmin()",
    "np.first_index": "np.flatnonzero(v > a)[0], np.flatnonzero(v > a)[-1]",
    "distance.cityblock": "abs(x - y).sum(1), linalg.norm(x - y, axis=1)",
    "np.cosine_similarity": f"{COSINE}, 1 - {COSINE}",
    "distance.jaccard": "1 - np.minimum(p, abs(x)).sum(1) / np.maximum(p, abs(x)).sum(1), (i != j).mean(1)",
    "distance.euclidean": "linalg.norm(x - y)",
    "a * np.eye": "a * np.eye(3, k=1), x[:, None] * np.eye(4)",
    "*np.minmax": "x.min(), x.max(), np.mean(x**2) ** 0.5",
}


def variables(xp):
    rng = numpy.random.default_rng(3)
    shapes = {"x": (3, 4), "y": (3, 4), "A": (3, 4), "B": (4, 5), "C": (3, 5), "w": 3}
    arrays = {name: rng.uniform(-2, 2, shape) for name, shape in shapes.items()}
    arrays |= {"p": rng.uniform(0.1, 2, (3, 4)), "v": numpy.array([-1.5, 1.25, 0.875, 0.25])}
    arrays |= {name: rng.integers(0, 5, (3, 4)) for name in "ij"}
    return {name: xp.asarray(values) for name, values in arrays.items()} | {"a": 0.75, "b": 1.5, "t": 0.5}


def run(source, namespace):
    """The arrays that the last statement gives."""
    module = ast.parse(source)
    last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, "<page>", "exec"), namespace)
    value = eval(compile(ast.Expression(last.value), "<page>", "eval"), namespace) if last else None
    return [] if value is None else list(value) if isinstance(value, tuple) else [value]


def test_every_row_is_found():
    rows = [line for line in PAGE.splitlines() if line.startswith("| ") and not line.endswith("| Strida |")]
    assert len(rows) == len(EXPRESSIONS) > 100
    assert all(any(source.startswith(start) for source in EXPRESSIONS) for start in MEANINGS)


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expression(source, device):
    ours = variables(strida)
    exec(PRELUDE, ours)
    results = run(source, ours)
    if "rng." in source:
        # test_distributions.py checks the values.
        for result in results:
            assert (result.shape, result.device) == ((3, 4), ours["x"].device)
            assert len(numpy.unique(host(result))) > 1
        return
    theirs = variables(numpy)
    theirs |= {"np": numpy, "linalg": numpy.linalg, "special": scipy.special, "distance": scipy.spatial.distance}
    meaning = next((meaning for start, meaning in MEANINGS.items() if source.startswith(start)), source)
    for result, expected in zip(results, run(meaning, theirs), strict=True):
        assert_close(result, numpy.asarray(expected), epsilons=64, scale=1)
    for name in "xypvwC":
        assert ours[name].device.kind == device
        assert_close(ours[name], theirs[name], epsilons=64, scale=1)
