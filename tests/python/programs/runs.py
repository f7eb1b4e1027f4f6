"""Runs a program unfused, fused and on NumPy, and compares what the three observe."""

import contextlib
import dataclasses
import functools
import operator
import warnings

import numpy as np
from support import BFLOAT16, assert_close, assert_equal, fusion, host, no_precompiling

import strida

from .forms import FACTORED, ROUNDED
from .generator import REFUSALS, input_values
from .reference import REFERENCE
from .steps import check_step, expected_results, results_of


@dataclasses.dataclass
class Step:
    """Host copies of what a form was given and gave, unfused. The results have the layouts that were passed on."""

    operands: dict
    results: list


@functools.lru_cache(maxsize=256)
def _compiled(line):
    return compile(line, "<program>", "exec")


def _passed_on(x):
    x = x.astype("float32") if x.dtype == BFLOAT16 else x
    return x if x.flags.c_contiguous or x.flags.f_contiguous else x.copy()


def _same_layout(values, x):
    return np.array(values, order="C" if x.flags.c_contiguous or not x.flags.f_contiguous else "F")


class Run:
    """One run of a program, and the functions that programs call. `record` is what the unfused run found."""

    xp = strida
    bfloat16 = BFLOAT16
    floored = operator.floordiv

    def __init__(self, record):
        self.record = record
        self.observations = []
        self.line = ""
        self.lines_done = 0
        self.stream_scope = contextlib.ExitStack()
        self.streams = {}

    def execute(self, lines):
        names = "xp bfloat16 data elementary export observe roughly evaluate floored step switch"
        scope = {name: getattr(self, name) for name in names.split()}
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"), self.stream_scope:
                for self.line in lines:
                    exec(_compiled(self.line), scope)
                    self.lines_done += 1
                self.finish()
        finally:
            scope.clear()
        return self.observations

    def finish(self):
        pass

    def data(self, *recipe):
        return self.xp.asarray(input_values(*recipe))

    def observe(self, x):
        self.observations.append((self.line, host(x), assert_equal))

    def roughly(self, x):
        # NumPy's own sums down a column are naive, so the tolerance is for its error.
        self.observations.append((self.line, host(x), lambda a, b: assert_close(a, b, epsilons=4000, scale=1)))

    def evaluate(self, *arrays):
        strida.eval(*arrays) if arrays else strida.synchronize()

    def export(self, x):
        """Something that writes the memory of `x` behind its back."""
        if x.device == "cpu":
            return np.asarray(x)
        return strida.from_dlpack(x.__dlpack__(max_version=(1, 0)))

    def switch(self, number):
        if self.xp is strida and strida.default_device() != "cpu":
            self.stream_scope.close()
            if number:
                self.stream_scope.enter_context(self.streams.setdefault(number, strida.cuda.Stream()))


@contextlib.contextmanager
def _blaming(title, line):
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"{title} differ at `{line}`: {error}") from None


class UnfusedRun(Run):
    def elementary(self, x):
        self.record.append(host(x))
        return x

    def step(self, check, source, uniform=False, **operands):
        step = Step({name: host(x) for name, x in operands.items()}, [])
        self.record.append(step)
        results = results_of(source, strida, operands)
        step.results = [_same_layout(host(x), x) for x in results]
        if check in (ROUNDED, FACTORED):
            results = map(strida.asarray, step.results)
        return [_passed_on(x) for x in results]


class FusedRun(Run):
    def __init__(self, record):
        super().__init__(record)
        self.unchecked = []

    def elementary(self, x):
        self.record.pop(0)
        return x

    def step(self, check, source, uniform=False, **operands):
        """A result whose rounding may depend on fusion stays pending, and the unfused one goes on in its place."""
        step = self.record.pop(0)
        results = results_of(source, strida, operands)
        if check in (ROUNDED, FACTORED):
            self.unchecked.append((self.line, results, step, check, source, uniform))
            results = map(strida.asarray, step.results)
        return [_passed_on(x) for x in results]

    def finish(self):
        for line, results, step, check, source, uniform in self.unchecked:
            values = [host(x) for x in results]
            if any(x.tobytes() != y.tobytes() for x, y in zip(values, step.results, strict=True)):
                with _blaming("fused and NumPy", line):
                    check_step(values, check, source, step.operands, uniform)


class NumpyRun(Run):
    xp = REFERENCE

    def elementary(self, x):
        """Checks Strida's result and adopts it, so that everything after must again be exact."""
        theirs = self.record.pop(0)
        assert_close(theirs, np.asarray(x))
        if np.ndim(x) == 0:
            return theirs[()]
        x[...] = theirs
        return x

    def step(self, check, source, uniform=False, **operands):
        """As `elementary`."""
        step = self.record.pop(0)
        if not step.results:
            return expected_results(source, step.operands, uniform)
        with _blaming("unfused and NumPy", self.line):
            for name, x in operands.items():
                _compare(step.operands[name], np.asarray(x), assert_equal)
            check_step(step.results, check, source, step.operands, uniform)
        return [_passed_on(x.copy(order="K"))[()] for x in step.results]

    def floored(self, a, b):
        """Strida follows the Array API standard for an infinite dividend, where NumPy gives NaN."""
        quotient = a // b
        if np.ndim(quotient) == 0:
            return a / b if np.isinf(a) else quotient
        if quotient.dtype.kind == "f":
            np.divide(a, b, out=quotient, where=np.isinf(a))
        return quotient

    def evaluate(self, *arrays):
        pass

    def export(self, x):
        return x[...]


def _compare(actual, expected, compare):
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype) or actual.tobytes() != expected.tobytes():
        compare(actual, expected)


def _numpy_refuses_too(lines, record):
    """A length can depend on a rounding, and so be another than the generator saw."""
    run = NumpyRun(record)
    try:
        run.execute(lines)
    except REFUSALS:
        return run.lines_done == len(lines) - 1 and (not record or isinstance(record[0], Step))
    return False


def check(lines):
    record = []
    first = UnfusedRun(record)
    try:
        with fusion(False), no_precompiling():
            unfused = first.execute(lines)
    except REFUSALS:
        if not _numpy_refuses_too(lines[: first.lines_done + 1], record):
            raise
        check(lines[: first.lines_done])
        return
    reference = NumpyRun(list(record)).execute(lines)
    with fusion(True):
        fused = FusedRun(list(record)).execute(lines)
    for title, actual, expected in [("unfused and NumPy", unfused, reference), ("fused and unfused", fused, unfused)]:
        for (line, result, compare), (_, wanted, _) in zip(actual, expected, strict=True):
            with _blaming(title, line):
                _compare(result, wanted, compare)
