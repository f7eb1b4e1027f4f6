"""Linear algebra, as in `numpy.linalg` and the Array API's extension.

Matrices lie in the last two axes, and any axes before those are a batch. Bool and integers are computed in float64.
"""

import typing as _typing

from strida._core import Array as _Array
from strida._core import matmul as matmul
from strida._core import matrix_transpose as matrix_transpose
from strida._core import tensordot as tensordot
from strida._core import vecdot as vecdot
from strida._core._linalg import *  # noqa: F403
from strida._core._linalg import _tuples
from strida.exceptions import LinAlgError as LinAlgError


class EigResult(_typing.NamedTuple):
    eigenvalues: _Array
    eigenvectors: _Array


class EighResult(_typing.NamedTuple):
    eigenvalues: _Array
    eigenvectors: _Array


class QRResult(_typing.NamedTuple):
    Q: _Array
    R: _Array


class SlogdetResult(_typing.NamedTuple):
    sign: _Array
    logabsdet: _Array


class SVDResult(_typing.NamedTuple):
    U: _Array
    S: _Array
    Vh: _Array


def eig(a: object) -> EigResult:
    """The eigenvalues, in no particular order, and the right eigenvectors, always as complex numbers."""
    return EigResult(*_tuples.eig(a))


def eigh(a: object, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues and the eigenvectors of the Hermitian matrices that have triangle `UPLO` of `a`."""
    return EighResult(*_tuples.eigh(a, UPLO))


def lstsq(a: object, b: object, rcond: float | None = None) -> tuple[_Array, _Array, _Array, _Array]:
    """The shortest `x` that minimises `norm(b - a @ x)`, the squared residuals, and `a`'s rank and singular values."""
    return _tuples.lstsq(a, b, rcond)


def qr(a: object, mode: str = "reduced") -> QRResult | tuple[_Array, _Array] | _Array:
    """`a` as an orthonormal `Q` times an upper triangular `R`; `mode` may also be 'complete', 'r' or 'raw'."""
    q, r = _tuples.qr(a, mode)
    if mode == "r":
        return r
    return (q, r) if mode == "raw" else QRResult(q, r)


def slogdet(a: object) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its size, which do not overflow."""
    return SlogdetResult(*_tuples.slogdet(a))


def svd(a: object, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> SVDResult | _Array:
    """`a` as `U @ diag(S) @ Vh` with `S` descending, or without `compute_uv`, just `S`."""
    parts = _tuples.svd(a, full_matrices, compute_uv, hermitian)
    return SVDResult(*parts) if compute_uv else parts[0]


__all__ = sorted(name for name in globals() if not name.startswith("_"))
