"""Programs that mix the forms of every operation, in every dtype and layout, into the statements of `generator.py`.

step(check, source, operand=..., ...)   the results of a form, as `runs.py` checks and passes them on
switch(n)                               on a GPU, makes stream `n` current
"""

import math
import re

import numpy as np
from support import BFLOAT16, DTYPES, SMALL_LIMIT

from .forms import DRAWN, FORMS, PLAIN
from .generator import Generator
from .reference import REFERENCE
from .steps import expected_results, is_moderate

OPERAND = re.compile(r"(?<![\w.'])([abcdefghijmnpqstuvwxy])(?![\w'])")
DTYPE_WEIGHTS = {dtype.name: 3 if dtype.kind == "f" else 1 for dtype in DTYPES if dtype.kind in "biuf"}
SIDES = [1, 2, 3, 4, 5, 8, 9, 17, 33, 40]
# Program `n` starts with the next so many forms, so that a short run of seeds has them all.
FORMS_IN_TURN = 4


def _step(check, source, uniform=False, **operands):
    results = expected_results(source, {name: np.asarray(x) for name, x in operands.items()}, uniform)
    return [np.array(x, np.float32 if x.dtype == BFLOAT16 else None)[()] for x in results]


def _spelled(dtype):
    return "bfloat16" if dtype == BFLOAT16 else repr(dtype.name)


class OperationGenerator(Generator):
    dtype_weights = DTYPE_WEIGHTS
    sizes = (SMALL_LIMIT + 1, 6000)
    lengths = (10, 24)

    def __init__(self, number):
        super().__init__(number)
        self.has_elementary = True
        self.scope |= {"xp": REFERENCE, "step": _step, "switch": lambda number: None, "bfloat16": BFLOAT16}
        self.due = [FORMS[(number * FORMS_IN_TURN + offset) % len(FORMS)] for offset in range(FORMS_IN_TURN)]
        # Nothing orders the streams' work on memory that has been exported.
        self.switches = self._chance(0.5)
        self.forms_used = []

    def _statements(self):
        statements = super()._statements() | {self._operation: 25, self._loop: 0.1}
        return statements | ({self._export: 0, self._switch: 4} if self.switches else {})

    def _begin(self):
        super()._begin()
        for form in self.due:
            for attempt in range(60):
                if self._attempt(lambda form=form: self._operation(form)):
                    break
                if attempt % 6 == 5:
                    self._input(self.random.choice([(7, 7, 7), (40, 40)]))

    def _pick_shape(self, small):
        if self._chance(0.04):
            # Enough for several threads, and for several blocks of a GPU's sorts and scans.
            self.sizes = (30_000, 100_000)
        return super()._pick_shape(small)

    def _input(self, shape):
        style = self.random.choice(["round", "round", "noisy", "extreme"])
        if style == "round":
            return super()._input(shape)
        return self._define(f"data({self.random.randrange(1000)}, {shape}, '{self._pick_dtype()}', '{style}')")

    def _switch(self):
        self._run(f"switch({self.random.randrange(3)})")

    # Operands

    def _laid_out(self, source, shape):
        """The elements of `source`, repeated or cut to fill `shape`, in one of the layouts."""
        *outer, last = shape
        forms = [
            f"xp.resize({source}, {shape})",
            f"xp.resize({source}, {shape[::-1]}).T",
            f"xp.flip(xp.resize({source}, {shape}))",
            f"xp.resize({source}, {(*outer, 2 * last)})[..., ::2]",
            f"xp.resize({source}, {(*outer, last + 3)})[..., 1:-2]",
            f"xp.broadcast_to(xp.resize({source}, {last}), {shape})",
        ]
        return self.random.choice(forms)

    def _typed(self, source, form, dtype):
        """`source` as an operand of `form`: in `dtype` if that is given, or else in any that suits."""
        values = self._value(source)
        if dtype is None and values.dtype.kind not in form.kinds:
            dtype = self._pick_kind(form.kinds)
        if form.moderate and not is_moderate(values):
            sizes = f"abs({source}.astype('float32'))"
            source = f"xp.where(({sizes} < 6) & ({sizes} > 0.02), {source}, True)"
        if dtype is None or dtype == values.dtype:
            return source
        if dtype.kind == "c":
            return f"({source}.astype('{dtype}') + {'xp.flip' if values.ndim else ''}({self._small(source)}) * 1j)"
        if dtype.kind == "u" and form.moderate:
            source = f"abs({source})"
        if dtype == BFLOAT16:
            # ml_dtypes rounds twice on the way from a wider type.
            source += ".astype('float32')"
        return f"{self._castable(source, dtype)}.astype({_spelled(dtype)})"

    def _small(self, source):
        return self._tamed(f"{source}.astype('float32')") + " / 4"

    def _pick_kind(self, kinds, bfloat16=False):
        kind = self.random.choice(kinds + "f" * ("f" in kinds))
        return self.random.choice([d for d in DTYPES if d.kind == kind or (bfloat16 and kind == "f" and d == BFLOAT16)])

    def _indices(self, shape, length):
        dtype = self.random.choice(["int64", "int64", "int32", "int16"])
        count = f"(xp.arange({math.prod(shape)}) * {self.random.randrange(1, 999)} // 7 % {2 * length} - {length})"
        return f"{count}.astype('{dtype if length < 9000 else 'int64'}').reshape({shape})"

    def _operand(self, letter, first, axis, sides, form, dtype):
        shape = self._value(first).shape
        rows, inner, columns, length = sides
        images = (2, 4, 2 * min(rows, 9), 2 * min(inner, 9))
        shapes = {"u": (length,), "w": (length,), "v": (columns,), "p": (rows, inner), "q": (inner, columns)}
        shapes |= {"x": images, "y": images, "f": (4, 4, 3, 3), "g": (4,), "h": (4,), "s": (2, inner, inner)}
        if letter in "ij":
            count = self.random.choice(SIDES) if letter == "i" and shape[axis] else 0
            return self._indices(shape if letter == "j" else (count,), shape[axis])
        if letter == "t":
            return first
        if letter == "a":
            return first if form.check == PLAIN else self._typed(first, form, dtype)
        if letter == "n":
            source = self._typed(first, form, dtype)
            return f"(1 + {source} / 1024).astype({_spelled(self._value(source).dtype)})"
        if letter in "bc":
            source = self._partner(shape)
            return self._typed(source if "v" in source else f"xp.asarray({source})", form, dtype)
        other = self._pick_array()
        if letter in "dem":
            source = other if self.scope[other].shape == shape else self._laid_out(other, shape)
            if letter == "e":
                target = self._value(first).dtype
                return f"{self._castable(source, target)}.astype('{target}')"
            return f"({source} > {self.random.choice([0, 2])})" if letter == "m" else self._typed(source, form, dtype)
        source = self._laid_out(self._typed(other, form, dtype), shapes[letter])
        if letter == "s":
            # The diagonal outweighs the rest of its row.
            dtype = self._value(source).dtype
            return f"({source} + xp.eye({inner}, dtype='int16') * {16 * inner})" if dtype != BFLOAT16 else source
        return source

    # Statements

    def _filled(self, source, first, axis):
        choices = {"axis": axis, "axes": self._pick_axes(first), "k": self.random.randint(1, 3)}
        source = re.sub(r"\{(axis|axes|k)\}", lambda match: str(choices[match[1]]), source)
        source = source.replace("{flag}", "{False|True}")
        return re.sub(r"\{(.*?)\}", lambda match: self.random.choice(match[1].split("|")), source)

    def _operation(self, form=None):
        form = form or self.random.choice(FORMS)
        writes = "t" in OPERAND.findall(form.source)
        first = self._pick_array(writable=writes)
        if form.check != PLAIN:
            first = self._expression(first, self.random.choice([0, 0, 1]))
        elif self.scope[first].dtype.kind not in form.kinds or ("c" in form.kinds and self._chance(0.15)):
            first = self._define(self._typed(first, form, self._pick_kind(form.kinds)), listed=False)
        if self._chance(0.02):
            first += "[..., :0]"
        axis = self._pick_axis(first)
        source = self._filled(form.source, first, axis)
        dtype = None
        if form.uniform or form.kinds == "c" or (form.check != PLAIN and self._chance(0.4)):
            dtype = self._pick_kind(form.kinds, bfloat16=form.uniform or (form.moderate and form.check != DRAWN))
        sides = [*self.random.choices(SIDES, k=3), self.random.choice([*SIDES, 300, 1100])]
        letters = dict.fromkeys(OPERAND.findall(source))
        operands = {letter: self._operand(letter, first, axis, sides, form, dtype) for letter in letters}
        if form.check == PLAIN:
            line = OPERAND.sub(lambda match: operands[match[1]], source)
            self._run(line) if writes else self._keep(line)
            if self._value(first).dtype.kind == "c":
                self._run(f"observe({first})")
        else:
            arguments = [repr(form.check), repr(source), *(f"{name}={value}" for name, value in operands.items())]
            arguments += ["uniform=True"] * form.uniform
            self._keep(f"step({', '.join(arguments)})[{self.random.choice([0, -1])}]")
        self.forms_used.append(form)

    def _keep(self, source):
        """Complex arithmetic has no exact reference, so the rest of the program gets one part of a complex result."""
        name = self._define(source, listed=False)
        if self.scope[name].dtype.kind == "c":
            self._run(f"observe({name})")
            self._run(f"{name} = {name}.{self.random.choice(['real', 'imag'])}")
        self.arrays.append(name)
