"""No argument crashes the process: each function either works or raises an ordinary exception."""

import operator
import os
import random

import numpy as np
import pytest
from support import no_precompiling

import strida

# Those that change the process's settings are tested elsewhere.
FUNCTIONS = [
    name
    for name, value in vars(strida._core).items()
    if callable(value) and not isinstance(value, type) and not name.startswith(("_", "set_"))
]
FUNCTIONS += [f"distance.{name}" for name in strida.distance.__all__]
FUNCTIONS += [
    f"{ufunc}.{name}" for ufunc in ("add", "subtract") for name in ("accumulate", "outer", "reduce", "reduceat")
]
METHODS = [name for name, value in vars(strida.Array).items() if callable(value) and name != "__release_buffer__"]
CALLS = int(os.environ.get("STRIDA_TEST_CALLS", "150"))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    """Some functions take a string as the name of a file to write."""
    monkeypatch.chdir(tmp_path)


class Refuses:
    def __index__(self):
        raise ZeroDivisionError

    __bool__ = __repr__ = __dlpack__ = __dlpack_device__ = __index__


def arrays():
    return [
        strida.asarray(2),
        strida.ones(3).sum(),
        strida.zeros((0, 3), "uint8"),
        strida.arange(6).reshape(2, 3).T,
        strida.ones((3, 3), "complex64"),
        strida.ones((40, 40), "float16") > 0,
        strida.broadcast_to(strida.ones(3, "bfloat16"), (2, 3)),
        strida.ones((1,) * 32),
    ]


def arguments():
    numbers = [None, True, 0, 1, -1, 2, 3, 2**63 - 1, -(2**63), 10**30, 0.5, np.nan, -np.inf, 1j, np.int8(-2)]
    sequences = [(), (0,), (1, 0), (-1, 3), (2**62, 2**62), [1, [2]], [[]], (1,) * 40, range(3), np.ones(3)]
    others = ["", "F", "int8", "cpu", "\udc80", b"z", ..., slice(None, None, -1), {}, float, Refuses()]
    return numbers + sequences + others + [*arrays(), arrays()[:2], (arrays()[3],) * 2]


def call_at_random(name, pick_function):
    generator = random.Random(name)
    with no_precompiling():
        pool = arguments()
        for _ in range(CALLS):
            values = generator.choices(pool, k=generator.choice([0, 1, 1, 2, 2, 3, 4]))
            try:
                result = pick_function(generator, values)
                if isinstance(result, strida.Array) and result.size < 10_000:
                    assert np.asarray(result).shape == result.shape
            except AssertionError:
                raise
            except Exception as error:
                # These are what a C++ exception of no expected type turns into.
                assert type(error) not in (RuntimeError, SystemError), values


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    function, first = operator.attrgetter(name)(strida), arrays()

    def call(generator, values):
        return function(*([generator.choice(first)] if generator.random() < 0.5 else []), *values)

    call_at_random(name, call)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.usefixtures("numpy_dispatch")
def test_methods(name):
    method, selves = getattr(strida.Array, name), [*arrays(), 5, np.ones(3)]
    call_at_random(name, lambda generator, values: method(generator.choice(selves), *values))
