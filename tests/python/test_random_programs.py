"""Random programs give the same results fused, unfused and in NumPy, and gradients that match central differences.

These are the first seeds of `make test-programs`. A failure prints the program, cut down to the statements that matter.
"""

import functools
import math
import re

import numpy as np
import pytest
from gradient_table import CHECKED, EXCUSED, public_operations
from programs import forms, runs
from programs.operations import FORMS_IN_TURN, OperationGenerator
from programs.search import FAMILIES, failure_of, report, shrink
from programs.steps import check_step
from support import no_precompiling, noise

import strida

# A program has a few dozen GPU kernels, so these numbers are set by the compiler's speed. Many more run on the CPU.
COMPILED_COUNTS = {"fusion": 10, "operations": 6, "gradients": 3}
CPU_COUNTS = {"fusion": 180, "operations": math.ceil(len(forms.FORMS) / FORMS_IN_TURN), "gradients": len(CHECKED)}
SHARES = 4


def check_program(family, number):
    if script := report(family, number):
        pytest.fail(script, pytrace=False)


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("family", "number"), [(name, n) for name, count in COMPILED_COUNTS.items() for n in range(count)]
)
def test_program(family, number):
    check_program(family, number)


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("family", FAMILIES)
def test_more_programs_on_the_cpu(family, share):
    with no_precompiling():
        for number in range(share, CPU_COUNTS[family], SHARES):
            check_program(family, number)


def test_those_programs_use_every_form():
    used = set()
    for number in range(CPU_COUNTS["operations"]):
        generator = OperationGenerator(number)
        generator.program()
        used.update(generator.forms_used)
    assert [form.source for form in forms.FORMS if form not in used] == []


def test_every_operation_has_a_form_or_a_reason():
    sources = " ".join(form.source for form in forms.FORMS)
    generated = set(re.findall(r"xp\.([\w.]+)", sources))
    for method in re.findall(r"(?:\b[a-z]|\bout|\))\.(\w+)\(", sources):
        generated.add(f"Array.{method}")
    for draw in re.findall(r"default_rng\(\{k\}\)\.(\w+)", sources):
        generated |= {f"random.{draw}", f"random.Generator.{draw}"}
    generated |= {f"ufunc.{method}" for method in re.findall(r"xp\.\w+\.(\w+)\(", sources)}
    not_operations = {name for name, reason in EXCUSED.items() if reason in forms.NOT_OPERATIONS}
    missing = public_operations() - generated - not_operations
    assert sorted(missing - forms.EXCUSED.keys()) == []
    assert sorted(forms.EXCUSED.keys() - missing) == []


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_always_gives_the_same_program(family):
    generate, _ = FAMILIES[family]
    assert generate(7) == generate(7) != generate(8)


def test_a_wrong_result_is_caught_and_cut_down():
    generate, _ = FAMILIES["fusion"]
    lines = [*generate(3), "wrong = data(1, (5,), 'int32') + (xp.__name__ == 'strida')", "observe(wrong)"]
    with no_precompiling():
        shortest, failure = shrink(runs.check, lines, failure_of(runs.check, lines))
    assert shortest == lines[-2:]
    assert "unfused and NumPy differ" in str(failure)


def test_a_failure_is_printed_as_a_script_that_fails_again(monkeypatch):
    monkeypatch.setattr(strida, "negative", strida.positive)
    with no_precompiling():
        script = report("operations", 0)
        assert len(script.splitlines()) < 25
        with pytest.raises(AssertionError, match="negative"):
            exec(script, {})


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("check", "source"), [(forms.ELEMENTWISE, "xp.tanh(a)"), (forms.ROUNDED, "xp.cumsum(abs(a))")])
def test_an_error_of_a_hundred_roundings_in_one_element_is_caught(check, source, dtype):
    a = noise(3000, dtype)
    result = eval(source, {"xp": np, "a": a.astype(np.longdouble)}).astype(dtype)
    judge = functools.partial(check_step, [result], check, source, {"a": a}, uniform=False)
    judge()
    result[-1] *= 1 + 100 * np.finfo(dtype).eps
    with pytest.raises(AssertionError, match="is not within"):
        judge()
