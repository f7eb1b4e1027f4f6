"""Writes random array programs as Python source, which runs with `xp` bound to NumPy or to Strida.

A program is built one statement at a time and run on NumPy as it grows, so the generator knows every shape and dtype,
and drops any statement that NumPy refuses. Every result is one that all runs must agree on to the bit: floating-point
sums are of values that add exactly in any order, and nothing depends on the sign of a zero. The exceptions are marked:

    elementary(x)   a result such as `exp`, where Strida may differ from NumPy but not from itself
    roughly(x)      an observation that depends on how a reduction rounds

`runs.py` defines those, and `data`, `observe`, `evaluate` and `export`.
"""

import math
import operator
import random
import warnings

import numpy as np
from support import SMALL_LIMIT, sample

DTYPE_WEIGHTS = {"float32": 10, "float64": 4, "float16": 2, "int32": 3, "int64": 2, "int8": 1, "uint8": 1, "bool": 1}
LENGTHS = [1, 2, 3, 4, 5, 7, 8, 16, 17, 31, 32, 33, 64, 100, 129, 256, 300, 1025, 2048, 5003]
MAX_SIZE = 120_000
REFUSALS = (TypeError, ValueError, OverflowError, IndexError, ZeroDivisionError, BufferError)


def _extremes(dtype):
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, limits.smallest_subnormal, limits.tiny, limits.eps, 1 - limits.epsneg, 1, 1e3, limits.max, np.inf]
        return np.array([np.nan, *sizes, *(-size for size in sizes)], dtype)
    limits = np.iinfo(dtype)
    return np.array([limits.min, limits.min + 1, 0, 1, limits.max // 2 + 1, limits.max - 1, limits.max], dtype)


def input_values(seed, shape, dtype, style="round"):
    """Values that are "round", that use every bit ("noisy"), or that include the ends of the dtype ("extreme")."""
    values, rng = sample(shape, dtype, seed), np.random.default_rng(seed)
    if style != "round" and values.dtype.kind != "b":
        if values.dtype.kind == "f":
            values[...] = (values + rng.uniform(0.1, 0.2, shape)) / 2
        else:
            values[...] = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
        if style == "extreme":
            np.copyto(values, rng.choice(_extremes(values.dtype), shape), where=rng.random(shape) < 0.3)
        return values
    if values.dtype.kind == "f" and seed % 8 == 0 and values.size > 0:
        values.flat[rng.integers(0, values.size, 3)] = [np.nan, np.inf, -np.inf]
    return values


def _adds_exactly(values):
    quarters = np.asarray(values, np.float64) * 4
    return bool(np.all(quarters == np.floor(quarters)) and np.abs(quarters).sum() < 2**24)


class Generator:
    dtype_weights = DTYPE_WEIGHTS
    # The ranges of the size of a large input, and of the number of statements.
    sizes = (2 * SMALL_LIMIT, 40_000)
    lengths = (8, 32)

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.arrays = []
        self.exports = []
        self.names_made = 0
        self.keeps_handles = self.random.random() < 0.3
        # With elementary functions, NumPy's values here are not quite Strida's, so nothing is concluded from them.
        self.has_elementary = self.random.random() < 0.4
        self.shape = self._pick_shape(small=self.random.random() < 0.15)
        self.scope = {"xp": np, "data": input_values, "elementary": lambda x: x, "export": lambda x: x[...]}
        self.scope["floored"] = operator.floordiv
        self.scope |= dict.fromkeys(["observe", "roughly", "evaluate"], lambda *arrays: None)

    def _statements(self):
        return {
            self._compute: 10,
            self._rebind: 3,
            self._reduce: 3,
            self._feed_back: 4,
            self._view: 5,
            self._rearrange: 3,
            self._write: 5,
            self._overlapping_write: 3,
            self._loop: 0.5,
            self._product: 0.5,
            self._export: 0.7,
            self._write_through_export: 2,
            self._drop: 0 if self.keeps_handles else 6,
            self._look: 2,
            self._round_roughly: 0.5,
        }

    def _begin(self):
        self._input(self.shape)
        self._input(self.shape)

    def _attempt(self, statement):
        try:
            statement()
        except REFUSALS:
            return False
        return True

    def program(self):
        """The statements, each of which is one line."""
        statements = self._statements()
        length = self.random.randint(*self.lengths)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            self._begin()
            while len(self.lines) < length:
                self._attempt(self.random.choices(list(statements), list(statements.values()))[0])
        self.random.shuffle(self.arrays)
        if self._chance(0.5):
            self.lines.append(f"evaluate({', '.join(self.arrays)})")
        return self.lines + [f"observe({name})" for name in self.arrays]

    # Choices

    def _chance(self, probability):
        return self.random.random() < probability

    def _pick_shape(self, small):
        low, high = (1, SMALL_LIMIT) if small else self.sizes
        while True:
            shape = [self.random.choice(LENGTHS) for _ in range(self.random.choice([1, 2, 2, 2, 3, 3, 4]))]
            if len(shape) > 1 and self._chance(0.3):
                shape[-2] = shape[-1]
            if low <= math.prod(shape) <= high:
                return tuple(shape)

    def _pick_dtype(self):
        return self.random.choices(list(self.dtype_weights), list(self.dtype_weights.values()))[0]

    def _pick_array(self, writable=False):
        """A name with at least one axis, most often a recent one, so that chains form."""
        names = [name for name in self.arrays if self.scope[name].ndim > 0]
        names = [name for name in names if self.scope[name].flags.writeable or not writable]
        if not names:
            return self._input(self.shape)
        return self.random.choice(names[-3:] if self._chance(0.6) else names)

    def _pick_axis(self, source):
        ndim = self._value(source).ndim
        return self.random.randrange(-ndim, ndim)

    def _pick_axes(self, source):
        ndim = self._value(source).ndim
        scattered = tuple(self.random.sample(range(ndim), self.random.randint(1, ndim)))
        return self.random.choice([None, -1, -1, self._pick_axis(source), self._pick_axis(source), scattered])

    def _pick_key(self, shape):
        entries = []
        for length in shape:
            start = self.random.randrange(length) if length else 0
            choices = [":", ":", ":", ":", "1:", ":-1", "1:-1", "::-1", "::2", f"{start}:", f"{start}::-3"]
            entries.append(str(start) if length and self._chance(0.1) else self.random.choice(choices))
        return ", ".join(entries)

    # Expressions

    def _value(self, source):
        return np.asarray(self.scope[source] if source in self.scope else eval(source, self.scope))

    def _partner(self, shape):
        """An operand that broadcasts to `shape`."""
        if self._chance(0.25):
            return self.random.choice(["2", "3", "-1", "0.5", "0.1", "-1.7", "xp.float32(0.3)"])
        fitting = []
        for name in self.arrays:
            for source in (name, name, f"{name}.T", f"{name}[::-1]")[: 4 if self.scope[name].ndim else 1]:
                lengths = self._value(source).shape
                pairs = zip(lengths[::-1], shape[::-1], strict=False)
                if len(lengths) <= len(shape) and all(ours in (1, theirs) for ours, theirs in pairs):
                    fitting.append(source)
        if fitting and self._chance(0.9):
            return self.random.choice(fitting)
        return self._input(tuple(1 if self._chance(0.3) else length for length in shape))

    def _expression(self, source, depth):
        """Elementwise work on `source` that keeps its shape."""
        for _ in range(depth):
            a, shape = source, self._value(source).shape
            if self.has_elementary and self._chance(0.25) and self._value(a).dtype.kind == "f":
                source = f"elementary(xp.{self.random.choice(['exp', 'tanh', 'sin', 'log', 'atan', 'log1p'])}({a}))"
            elif self._chance(0.2):
                forms = ["(-{})", "abs({})", "xp.sqrt(abs({}))", "xp.floor({})", "xp.square({})", "(~{})", "{}.copy()"]
                source = self.random.choice(forms).format(a)
            elif self._chance(0.1):
                dtype = self._pick_dtype()
                source = f"{self._castable(a, np.dtype(dtype))}.astype('{dtype}')"
            else:
                b = self._partner(shape)
                forms = ["({0} + {1})", "({1} + {0})", "({0} - {1})", "({1} - {0})", "({0} * {1})", "({1} * {0})"] * 2
                forms += [
                    "({0} / (abs({1}) + 1))",
                    "floored({0}, abs({1}))",
                    "({0} % {1})",
                    "({0} ^ {1})",
                    "({0} > {1})",
                ]
                forms += ["xp.maximum({0}, {1})", "xp.minimum({0}, {1})", "xp.where({0} < {1}, {1}, 1)"]
                source = self.random.choice(forms).format(a, b)
        return source

    def _tamed(self, source):
        """Whole numbers from 0 to 8, in the dtype of a floating-point `source`."""
        return f"xp.floor(xp.where(abs({source}) < 9, abs({source}), 1))"

    def _castable(self, source, dtype):
        """C leaves a cast undefined when a floating-point value is beyond an integer's range."""
        return self._tamed(source) if dtype.kind in "iu" and self._value(source).dtype.kind == "f" else source

    def _reduction(self, source, keepdims):
        name = self.random.choice(["sum", "sum", "sum", "sum", "max", "max", "min", "any", "all", "argmax", "argmin"])
        axis = self._pick_axes(source)
        options = f"axis={axis}" + (", keepdims=True" if keepdims else "")
        values = self._value(source)
        if name == "sum" and values.dtype.kind == "f":
            if self.has_elementary or not _adds_exactly(values):
                source = self._tamed(source)
            if values.dtype == np.float16:
                options += ", dtype='float32'"
        return f"xp.{name}({source}, {options})"

    # Statements

    def _run(self, line):
        exec(line, self.scope)
        self.lines.append(line)

    def _define(self, source, listed=True):
        value = eval(source, self.scope)
        if np.size(value) > MAX_SIZE:
            raise ValueError("too large")
        name = f"v{self.names_made}"
        self.names_made += 1
        self.scope[name] = value
        self.lines.append(f"{name} = {source}")
        if listed:
            self.arrays.append(name)
        return name

    def _input(self, shape):
        dtype = self._pick_dtype()
        if self._chance(0.15):
            return self._define(f"xp.full({shape}, 3, dtype='{dtype}')")
        if self._chance(0.1):
            return self._define(f"(xp.arange({math.prod(shape)}) % 23).astype('{dtype}').reshape({shape})")
        return self._define(f"data({self.random.randrange(1000)}, {shape}, '{dtype}')")

    def _compute(self):
        self._define(self._expression(self._pick_array(), self.random.randint(1, 3)))

    def _rebind(self):
        name = self._pick_array()
        source = self._expression(name, self.random.randint(1, 2))
        self._define(source) if self.keeps_handles else self._run(f"{name} = {source}")

    def _reduce(self):
        source = self._expression(self._pick_array(), self.random.randint(0, 2))
        self._define(self._reduction(source, keepdims=self._chance(0.4)))

    def _feed_back(self):
        name = self._pick_array()
        reduced = self._reduction(self._expression(name, self.random.randint(0, 1)), keepdims=True)
        self._define(f"{name} {self.random.choice('-*+')} {self._expression(reduced, self.random.randint(0, 1))}")

    def _view(self):
        name = self._pick_array()
        array = self.scope[name]
        order = tuple(self.random.sample(range(array.ndim), array.ndim))
        forms = [f"{name}[{self._pick_key(array.shape)}]"] * 5
        forms += [f"{name}.T", f"xp.permute_dims({name}, {order})", f"xp.expand_dims({name}, {self._pick_axis(name)})"]
        forms += [f"xp.broadcast_to({name}, {(2, *(3 if length == 1 else length for length in array.shape))})"]
        forms += [f"{name}.reshape(-1)", f"{name}.reshape(-1, {self.random.choice([2, 4, *array.shape])})"]
        if array.dtype.kind == "i":
            forms += [f"{name}.view('uint8')"]
        self._define(self.random.choice(forms))

    def _rearrange(self):
        name = self._pick_array()
        first, second = (self._expression(name, self.random.randint(0, 1)) for _ in range(2))
        axis, shift = self._pick_axis(name), self.random.randint(-40, 40)
        forms = [
            f"xp.roll({first}, {shift}, axis={axis})",
            f"xp.roll({first}, ({shift}, 1), axis=(0, -1))",
            f"xp.roll({first}, {shift})",
            f"xp.concat([{first}, {second}], axis={axis})",
            f"xp.concat([{first}[1:], {second}, {name}[:1]])",
            f"xp.stack([{first}, {second}], axis={axis})",
        ]
        self._define(self._expression(self.random.choice(forms), self.random.randint(0, 1)))

    def _store(self, target, source):
        if self._chance(0.5):
            self._run(f"{target} = {self._castable(source, self._value(target).dtype)}")
        else:
            self._run(f"{target} {self.random.choice('+-*')}= {source}")

    def _write(self):
        name = self._pick_array(writable=True)
        target = f"{name}[{self._pick_key(self.scope[name].shape) if self._chance(0.7) else '...'}]"
        shape = self._value(target).shape
        source = self._partner(shape)
        if source.startswith("v"):
            source = self._expression(source, self.random.randint(0, 2))
        if shape and self._chance(0.15):
            self._run(f"xp.subtract({source}, {self._partner(shape)}, out={target})")
        else:
            self._store(target, source)

    def _overlapping_write(self):
        name = self._pick_array(writable=True)
        target, source = self.random.choice(
            [
                ("{}[1:]", "{}[:-1]"),
                ("{}[..., :-1]", "{}[..., 1:]"),
                ("{}[1:-1]", "({0}[2:] + {0}[:-2])"),
                ("{}[...]", "{}[::-1]"),
                ("{}[::-1]", "{}"),
                ("{}[...]", "{}.T"),
                ("{}[...]", "{}"),
                ("{}[...]", "{}[:1]"),
                ("{}[...]", "xp.roll({}, 1, axis=-1)"),
                ("{}[...]", "xp.max({}, axis=-1, keepdims=True)"),
                ("{}[...]", "xp.concat([{0}[1:], {0}[:1]])"),
            ]
        )
        self._store(target.format(name), self._expression(source.format(name), self.random.randint(0, 1)))

    def _loop(self):
        """Long enough to pass the planner's limits on an expression."""
        name = self._pick_array()
        body = f"{name} * 3 - {self._partner(self.scope[name].shape)}"
        if self._value(body).dtype.kind == "f":
            body = body.replace("* 3", "* 0.75")
        self._run(f"for _ in range({self.random.choice([3, 30, 150])}): {name} = {body}")

    def _product(self):
        name = self._pick_array()
        array = self.scope[name]
        if array.ndim > 1 and array.size // max(array.shape[-1], 1) * array.shape[-2] <= MAX_SIZE:
            operand = self._define(self._tamed(f"{name}.astype('float32')"))
            self._define(f"{operand} @ {operand}.mT")

    def _export(self):
        name = f"e{self.names_made}"
        self.names_made += 1
        self._run(f"{name} = export({self._pick_array(writable=True)})")
        self.exports.append(name)

    def _write_through_export(self):
        if self.exports:
            name = self.random.choice(self.exports)
            self._run(f"{name}[{self._pick_key(self.scope[name].shape)}] {self.random.choice(['=', '+='])} 2")

    def _drop(self):
        names = self.exports if self.exports and self._chance(0.2) else self.arrays
        if names is self.exports or len(names) > 2:
            self._run(f"del {names.pop(self.random.randrange(len(names)))}")

    def _look(self):
        if self._chance(0.4):
            self._run(f"observe({self.random.choice(self.arrays)})")
        else:
            names = self.random.sample(self.arrays, self.random.randint(0, min(3, len(self.arrays))))
            self._run(f"evaluate({', '.join(names)})")

    def _round_roughly(self):
        name = self._pick_array()
        if self.scope[name].size > 0:
            x = f"({self._tamed(f'{name}.astype(xp.float32)')} * 0.1)"
            statistic = self.random.choice(["mean", "var", "std"])
            self._run(f"roughly({x} - xp.{statistic}({x}, axis={self._pick_axes(name)}, keepdims=True))")


def generate(seed):
    return Generator(seed).program()
