"""Programs of views, writes and the rows of `gradient_table.py`, whose gradients must match central differences.

A program is the body of a function of `x` and `y`. Its first line gives their shape and whether to fuse.
`keep` adds to its results.

`row(n, arrays, layout)` calls row `n` with its own inputs, as functions of the arrays: they move as the arrays do, but
from where the table has put them, inside the operation's domain and away from its corners.
"""

import functools
import itertools
import random

import numpy as np
from gradient_check import check_gradients
from gradient_table import CHECKED
from support import LAYOUTS, epsilon, fusion, host, noise

import strida

# The last two go through the planner, and their slices fall on both sides of the CPU's immediate path.
SHAPES = [(1, 1), (3, 1, 4), (5, 6), (7,), (1100,), (36, 60)]
VIEWS = ["{}", "{}", "{}.T", "{}[::-1]", "{}[..., ::2]", "{}[None]", "{}.reshape(-1)", "{}[-1, ...][None]"]
VALUES = [
    "xp.sin({a})",
    "{a} * xp.cos(fit({b}, {a}))",
    "xp.tanh({a} + fit({b}, {a}))",
    "{a} - {a}.mean(-1, keepdims=True)",
    "xp.roll({a}, 1, 0)",
    "xp.concat([{a}, xp.sin({a})])[1:]",
    "{a}[[0, -1, 0]]",
    "xp.cumsum({a}, 0) / len({a})",
    "{a}",
]
WRITES = [
    "{a}[...] = fit({b}, {a})",
    "{a}[:1] = 0.5",
    "{a}[...] *= xp.cos(fit({b}, {a}))",
    "{a}[1:] += {a}[:-1] / 2",
    "{a}[[0, -1]] = fit({b}, {a}[:1])",
    "xp.subtract(fit({b}, {a}), {a}, out={a})",
    "xp.add.at({a}, [0, 0], xp.sin(fit({b}, {a}[:1])))",
    "xp.eval({a})",
    "xp.synchronize()",
]


def generate(number):
    rng = random.Random(number)
    lines = [f"shape, fused = {rng.choice(SHAPES)}, {rng.random() < 0.8}", "v0 = x.copy()", "v1 = y.T.copy(order='K')"]
    names, rows = ["v0", "v1"], [number % len(CHECKED), rng.randrange(len(CHECKED))]
    for kind in rng.sample(["row"] * 2 + ["value"] * 3 + ["write"] * 3 + ["drop"], 9):
        a, b = (rng.choice(VIEWS).format(rng.choice(names)) for _ in range(2))
        name = f"v{len(lines)}"
        if kind == "write":
            lines.append(rng.choice(WRITES).format(a=a, b=b))
        elif kind == "drop":
            dropped = names.pop(rng.randrange(len(names)))
            lines.append(f"keep({dropped}); del {dropped}")
        else:
            if kind == "row":
                row = rows.pop()
                lines.append(f"{name} = row({row}, [{a}, {b}], '{rng.choice(list(LAYOUTS))}')  # {CHECKED[row].name}")
            else:
                lines.append(f"{name} = {rng.choice(VALUES).format(a=a, b=b)}")
            names.append(name)
    return lines + [f"keep({name})" for name in names]


def _fit(source, target):
    return source if source.shape == target.shape else strida.resize(source, target.shape)


class _Function:
    def __init__(self, lines):
        self.code = compile("\n".join(lines), "<program>", "exec")
        # The operands and results of the rows, as the first call found them.
        self.origins = []

    def __call__(self, x, y):
        results = []
        row = functools.partial(self._row, itertools.count())
        exec(self.code, {"xp": strida, "x": x, "y": y, "fit": _fit, "row": row, "keep": results.append})
        return results

    def _row(self, counter, number, arrays, layout):
        operands = []
        for position, given in enumerate(CHECKED[number].inputs):
            values = np.asarray(given, arrays[0].dtype)
            moving = _fit(arrays[position % 2], values)
            # `as_strided` names places in memory, so its row holds for one layout.
            free = values.ndim > 0 and "as_strided" not in CHECKED[number].name
            operand = LAYOUTS[layout](strida, values) if free else strida.array(values)
            operand += (moving - self._origin(counter, moving)) / 8
            operands.append(operand)
        results = CHECKED[number].function(*operands)
        results = results if isinstance(results, tuple | list) else [results]
        flat = strida.concat([result.reshape(-1) for result in results if result.dtype.kind == "f"])
        return (flat / float(max(np.abs(self._origin(counter, flat)).max(), 1))).astype(arrays[0].dtype)

    def _origin(self, counter, x):
        index = next(counter)
        if index == len(self.origins):
            self.origins.append(host(strida.stop_gradient(x)))
        return self.origins[index]


def _gradients(lines, inputs, dtype):
    function = _Function(lines)

    def total(x, y):
        return sum((result * noise(result.shape, dtype)).sum() for result in function(x, y))

    gradients = strida.grad(total, (0, 1))(*(strida.asarray(x.astype(dtype)) for x in inputs))
    assert all(gradient.dtype == dtype for gradient in gradients)
    return np.concatenate([host(gradient).ravel() for gradient in gradients])


def _check_single_precision(lines, inputs):
    """Differences are no use in float32, but its gradient must have half of its digits in common with float64's."""
    single, double = (_gradients(lines, inputs, dtype) for dtype in ("float32", "float64"))
    error = np.linalg.norm(single - double) / max(np.linalg.norm(double), 1)
    assert error < epsilon("float32") ** 0.5, f"the float32 gradient is wrong by {error:.3g} of its norm"


def check(lines):
    lines = [line for line in lines if line]
    shape, fused = eval(lines[0].removeprefix("shape, fused = "))
    inputs = noise(shape, "float64"), noise(shape[::-1], "float64", seed=1)
    function = _Function(lines[1:])
    with fusion(fused):
        check_gradients(function, *inputs, order=1)
        _check_single_precision(lines[1:], inputs)
