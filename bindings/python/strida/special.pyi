"""The types of `strida.special`."""

# fmt: off
# ruff: noqa: E501

from typing import Any

from strida._annotations import ArrayLike, ShapeLike
from strida._core import Array, ufunc

# Everything below is written by bindings/python/tools/write_stubs.py.
betainc: ufunc
betaln: ufunc
digamma: ufunc
entr: ufunc
erf: ufunc
erfc: ufunc
erfcinv: ufunc
erfcx: ufunc
erfinv: ufunc
exp10: ufunc
expit: ufunc
gamma: ufunc
gammainc: ufunc
gammaincc: ufunc
gammaln: ufunc
i0: ufunc
log_expit: ufunc
log_ndtr: ufunc
def log_softmax(x: ArrayLike, axis: ShapeLike | None = None) -> Array:
    """`log(softmax(x))`, which stays finite where `softmax` rounds to zero."""
logit: ufunc
def logsumexp(a: object, axis: ShapeLike | None = None, b: object = None, keepdims: bool = False, return_sign: bool = False) -> Any:
    """`log(sum(b * exp(a)))` without overflow; if `return_sign`, that of the sum's magnitude, and its sign."""
ndtr: ufunc
ndtri: ufunc
psi: ufunc
def softmax(x: ArrayLike, axis: ShapeLike | None = None) -> Array:
    """`exp(x)` divided by its sum along `axis`."""
xlog1py: ufunc
xlogy: ufunc
