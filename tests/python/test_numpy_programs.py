"""Whole programs give the same answers when `np` is Strida."""

import numpy as np
import pytest
from numpy_programs import PROGRAMS
from support import assert_close, no_precompiling

import strida


def assert_same(actual, expected):
    if isinstance(expected, tuple | list):
        assert type(actual) is type(expected)
        for result, reference in zip(actual, expected, strict=True):
            assert_same(result, reference)
    elif isinstance(expected, np.ndarray | np.generic):
        assert actual.device == strida.default_device()
        assert_close(actual, np.asarray(expected), 1000, scale=1.0)
    else:
        assert actual == (pytest.approx(expected, rel=1e-12) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("program", PROGRAMS)
def test_programs(program, device):
    with no_precompiling():
        assert_same(program(strida, np.random.default_rng(0)), program(np, np.random.default_rng(0)))
