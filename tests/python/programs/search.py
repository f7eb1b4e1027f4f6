"""Turns a seed into a program, checks it, and cuts a failing one down to a script."""

import contextlib
import time

from support import no_precompiling

import strida

from . import gradients, runs
from .generator import Generator
from .operations import OperationGenerator

# Seeds take these in turn: what writes a program from its number, and the module whose `check` runs it.
FAMILIES = {
    "fusion": (lambda number: Generator(number).program(), runs),
    "operations": (lambda number: OperationGenerator(number).program(), runs),
    "gradients": (gradients.generate, gradients),
}


def failure_of(check, lines):
    try:
        check(lines)
    except Exception as error:
        return error
    return None


def shrink(check, lines, failure):
    """Drops each statement without which the program fails in the same way."""
    for position in reversed(range(len(lines))):
        shorter = lines[:position] + lines[position + 1 :]
        other = failure_of(check, shorter)
        if type(other) is type(failure) and str(other)[:12] == str(failure)[:12]:
            lines, failure = shorter, other
    return lines, failure


def report(family, number):
    """A script that shows how the program fails, to run in tests/python, or "" if it passes."""
    generate, module = FAMILIES[family]
    lines = generate(number)
    failure = failure_of(module.check, lines)
    if failure is None:
        return ""
    # A failure to compile needs the compiler to be shown again; any other shrinks faster without.
    with contextlib.nullcontext() if isinstance(failure, strida.DeviceError) else no_precompiling():
        lines, failure = shrink(module.check, lines, failure)
    complaint = f"{family} program {number}: {type(failure).__name__}: {failure}"
    script = [f"# {line}" for line in complaint.splitlines() if line]
    script += ["import strida", f"from {module.__name__} import check"]
    script += [f'strida.set_default_device("{strida.default_device()}")', 'check("""', *lines, '""".splitlines())']
    return "\n".join(script)


def check_seed(seed, families, device, deadline):
    """Whether the program passes, or None after the deadline. One that fails is printed."""
    if time.time() > deadline:
        return None
    strida.set_default_device(device)
    number, turn = divmod(seed, len(families))
    script = report(families[turn], number)
    if script:
        print(f"# seed {seed}\n{script}\n", flush=True)
    return not script
