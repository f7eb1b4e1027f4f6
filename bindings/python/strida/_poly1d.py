"""NumPy's class for a polynomial."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import numpy

from strida import _core, exceptions
from strida._core import Array
from strida._functional import to_host


def _coefficients(value: Any) -> Any:
    return value.coeffs if isinstance(value, poly1d) else value


class poly1d:
    """A polynomial that can be called and combined, from its coefficients (highest degree first) or, if `r`, zeros."""

    __module__ = "strida"

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        given = _core.atleast_1d(_core.poly(c_or_r) if r else _coefficients(c_or_r))
        if given.ndim != 1:
            raise exceptions.ValueError(f"poly1d: the coefficients must be a vector, but have shape {given.shape}")
        kept = _core.trim_zeros(given, "f")
        self.coeffs: Array = kept if kept.size else _core.zeros_like(given, shape=1)
        self.variable = variable or "x"

    @property
    def order(self) -> int:
        """The degree."""
        return self.coeffs.size - 1

    @property
    def roots(self) -> Array:
        """The zeros."""
        return _core.roots(self.coeffs)

    c = coef = coefficients = property(operator.attrgetter("coeffs"))
    o = order
    r = roots

    def deriv(self, m: int = 1) -> poly1d:
        """The derivative, taken `m` times."""
        return poly1d(_core.polyder(self.coeffs, m))

    def integ(self, m: int = 1, k: Any = 0) -> poly1d:
        """The antiderivative, taken `m` times with the constants `k`."""
        return poly1d(_core.polyint(self.coeffs, m, k))

    def __call__(self, value: Any) -> Any:
        if not isinstance(value, poly1d):
            return _core.polyval(self.coeffs, value)
        result = poly1d(self.coeffs[:1])
        for coefficient in self.coeffs[1:]:
            result = result * value + coefficient
        return result

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Array:
        return self.coeffs[self.order - power] if 0 <= power <= self.order else self.coeffs[:0].sum(dtype=self.c.dtype)

    def __neg__(self) -> poly1d:
        return poly1d(-self.coeffs)

    def __add__(self, other: Any) -> poly1d:
        return poly1d(_core.polyadd(self.coeffs, _coefficients(other)))

    def __sub__(self, other: Any) -> poly1d:
        return poly1d(_core.polysub(self.coeffs, _coefficients(other)))

    def __rsub__(self, other: Any) -> poly1d:
        return poly1d(_core.polysub(_coefficients(other), self.coeffs))

    def __mul__(self, other: Any) -> poly1d:
        return poly1d(_core.polymul(self.coeffs, _coefficients(other)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if numpy.isscalar(other) or _core._acts_as_scalar(other):
            return poly1d(self.coeffs / _core.asarray(other, device=self.coeffs.device))
        return tuple(map(poly1d, _core.polydiv(self.coeffs, _coefficients(other))))

    def __pow__(self, exponent: int) -> poly1d:
        if operator.index(exponent) < 0:
            raise exceptions.ValueError(f"poly1d: the exponent, {exponent}, is negative")
        result = poly1d(_core.ones_like(self.coeffs, shape=1))
        for _ in range(exponent):
            result *= self
        return result

    def __eq__(self, other: object) -> bool:
        return _core.array_equal(self.coeffs, other.coeffs) if isinstance(other, poly1d) else NotImplemented

    def __str__(self) -> str:
        return str(numpy.poly1d(to_host(self.coeffs), variable=self.variable))

    def __repr__(self) -> str:
        return repr(numpy.poly1d(to_host(self.coeffs)))

    # Through these, a function takes a polynomial as its coefficients.
    def __dlpack__(self, **options: Any) -> Any:
        return self.coeffs.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.coeffs.__dlpack_device__()
