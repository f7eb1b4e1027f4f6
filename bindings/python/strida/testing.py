"""NumPy's assertions, for arrays on any device. They compare copies on the host."""

import functools
from collections.abc import Callable
from typing import Any

import numpy.testing
from numpy.testing import assert_ as assert_
from numpy.testing import assert_raises as assert_raises
from numpy.testing import assert_raises_regex as assert_raises_regex

from strida._functional import to_host


def _with_dictionaries_on_host(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_dictionaries_on_host(entry) for key, entry in value.items()}
    return to_host(value)


def _on_host(assertion: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(assertion)
    def check(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return assertion(*map(_with_dictionaries_on_host, args), **_with_dictionaries_on_host(kwargs))

    return check


assert_allclose = _on_host(numpy.testing.assert_allclose)
assert_almost_equal = _on_host(numpy.testing.assert_almost_equal)
assert_approx_equal = _on_host(numpy.testing.assert_approx_equal)
assert_array_almost_equal = _on_host(numpy.testing.assert_array_almost_equal)
assert_array_almost_equal_nulp = _on_host(numpy.testing.assert_array_almost_equal_nulp)
assert_array_equal = _on_host(numpy.testing.assert_array_equal)
assert_array_less = _on_host(numpy.testing.assert_array_less)
assert_array_max_ulp = _on_host(numpy.testing.assert_array_max_ulp)
assert_equal = _on_host(numpy.testing.assert_equal)

__all__ = sorted(name for name in globals() if name.startswith("assert_"))
__dir__ = __all__.copy
