"""Random programs give the same bits fused, unfused and in NumPy.

STRIDA_TEST_PROGRAMS=5000 runs that many on each device, from the seed STRIDA_TEST_SEED. A failure prints the program,
cut down to the statements that matter.
"""

import contextlib
import os

import numpy as np
import pytest
from program_generator import generate, input_values
from support import assert_close, assert_equal, fusion, host, no_precompiling

import strida

FIRST_SEED = int(os.environ.get("STRIDA_TEST_SEED", "0"))
# A program has a few dozen GPU kernels, so the default number is set by the compiler's speed. Many more run on the CPU.
COMPILED_COUNT = int(os.environ.get("STRIDA_TEST_PROGRAMS", "60"))
CPU_ONLY_COUNT = 600


class Run:
    """One run of a program, and the functions that programs call."""

    def __init__(self, xp, elementary_results):
        self.xp = xp
        self.elementary_results = elementary_results
        self.observations = []
        self.line = ""

    def execute(self, lines):
        names = ("xp", "data", "elementary", "export", "observe", "roughly", "evaluate", "floored")
        scope = {name: getattr(self, name) for name in names}
        try:
            with np.errstate(all="ignore"):
                for self.line in lines:
                    exec(self.line, scope)
        finally:
            scope.clear()
        return self.observations

    def data(self, seed, shape, dtype):
        return self.xp.asarray(input_values(seed, shape, dtype))

    def floored(self, a, b):
        return a // b

    def observe(self, x):
        self.observations.append((self.line, host(x), assert_equal))

    def roughly(self, x):
        # NumPy's own sums down a column are naive, so the tolerance is for its error.
        self.observations.append((self.line, host(x), lambda a, b: assert_close(a, b, epsilons=4000, scale=1)))


class StridaRun(Run):
    def elementary(self, x):
        if self.elementary_results is not None:
            self.elementary_results.append(host(x))
        return x

    def evaluate(self, *arrays):
        strida.eval(*arrays) if arrays else strida.synchronize()

    def export(self, x):
        """Something that writes the memory of `x` behind its back."""
        if x.device == "cpu":
            return np.asarray(x)
        return strida.from_dlpack(x.__dlpack__(max_version=(1, 0)))


class NumpyRun(Run):
    def elementary(self, x):
        """Checks Strida's result and adopts it, so that everything after must again be exact."""
        theirs = self.elementary_results.pop(0)
        assert_close(theirs, np.asarray(x))
        if np.ndim(x) == 0:
            return theirs[()]
        x[...] = theirs
        return x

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


def check(lines):
    elementary_results = []
    with fusion(False), no_precompiling():
        unfused = StridaRun(strida, elementary_results).execute(lines)
    with fusion(True):
        fused = StridaRun(strida, None).execute(lines)
    reference = NumpyRun(np, elementary_results).execute(lines)
    for title, actual, expected in [("unfused and NumPy", unfused, reference), ("fused and unfused", fused, unfused)]:
        for (line, result, compare), (_, wanted, _) in zip(actual, expected, strict=True):
            try:
                compare(result, wanted)
            except AssertionError as error:
                raise AssertionError(f"{title} differ at `{line}`: {error}") from None


def failure_of(lines):
    try:
        check(lines)
    except Exception as error:
        return error
    return None


def shrink(lines, failure):
    """Drops each statement without which the program fails in the same way."""
    for position in reversed(range(len(lines))):
        shorter = lines[:position] + lines[position + 1 :]
        other = failure_of(shorter)
        if type(other) is type(failure) and str(other)[:12] == str(failure)[:12]:
            lines, failure = shorter, other
    return lines, failure


def check_seed(seed):
    lines = generate(seed)
    failure = failure_of(lines)
    if failure is not None:
        # A failure to compile needs the compiler to be shown again; any other shrinks faster without.
        with contextlib.nullcontext() if isinstance(failure, strida.DeviceError) else no_precompiling():
            lines, failure = shrink(lines, failure)
        program = "\n".join(f"    {line}" for line in lines)
        pytest.fail(f"seed {seed} on {strida.default_device()}:\n\n{program}\n\n{failure!r:.60}\n{failure}", False)


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + COMPILED_COUNT))
def test_program(seed):
    check_seed(seed)


@pytest.mark.parametrize("first", range(0, CPU_ONLY_COUNT, 10))
def test_more_programs_on_the_cpu(first):
    with no_precompiling():
        for offset in range(10):
            check_seed(FIRST_SEED + COMPILED_COUNT + first + offset)


def test_a_seed_always_gives_the_same_program():
    assert generate(7) == generate(7) != generate(8)


def test_a_wrong_result_is_caught_and_cut_down():
    lines = [*generate(3), "wrong = data(1, (5,), 'int32') + (xp.__name__ == 'strida')", "observe(wrong)"]
    with no_precompiling():
        shortest, failure = shrink(lines, failure_of(lines))
    assert shortest == lines[-2:]
    assert "unfused and NumPy differ" in str(failure)
