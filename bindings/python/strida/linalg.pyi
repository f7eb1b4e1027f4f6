"""The types of `strida.linalg`."""

# fmt: off

from collections.abc import Sequence
from typing import Literal, NamedTuple, SupportsIndex, overload

from numpy.typing import DTypeLike

from strida._annotations import ArrayLike, ShapeLike
from strida._core import Array
from strida.exceptions import LinAlgError as LinAlgError

class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array

class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array

class QRResult(NamedTuple):
    Q: Array
    R: Array

class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array

class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array

def eig(a: ArrayLike) -> EigResult: ...
def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult: ...
def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> tuple[Array, Array, Array, Array]: ...
@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["raw"]) -> tuple[Array, Array]: ...
def slogdet(a: ArrayLike) -> SlogdetResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: Literal[True] = True, hermitian: bool = False
) -> SVDResult: ...
@overload
def svd(a: ArrayLike, full_matrices: bool, compute_uv: Literal[False], hermitian: bool = False) -> Array: ...
@overload
def svd(a: ArrayLike, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False) -> Array: ...

# Everything below is written by bindings/python/tools/write_stubs.py.
def cholesky(a: ArrayLike, *, upper: bool = False) -> Array:
    """The lower triangular `L` for which `L @ conj(L).T` is `a`, or if `upper`, `conj(L).T`."""
def cond(x: ArrayLike, p: float | str | None = None) -> Array:
    """The `p`-norm of each matrix times that of its inverse; by default `p` is 2."""
def cross(x1: ArrayLike, x2: ArrayLike, *, axis: SupportsIndex = -1) -> Array:
    """The cross products of vectors of length three along `axis`, with the other axes broadcast."""
def det(a: ArrayLike) -> Array:
    """The determinant of each matrix."""
def diagonal(x: ArrayLike, *, offset: SupportsIndex = 0) -> Array:
    """A read-only view of one diagonal of each matrix."""
def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues of square matrices, in no particular order and always as complex numbers."""
def eigvalsh(a: ArrayLike, UPLO: str = 'L') -> Array:
    """The ascending eigenvalues of the Hermitian matrices that have triangle `UPLO` of `a`."""
def inv(a: ArrayLike) -> Array:
    """The inverse of each matrix."""
def matmul(x1: ArrayLike, x2: ArrayLike, out: Array | None = None) -> Array:
    """The matrix product `x1 @ x2` over the last two axes, with the other axes broadcast."""
def matrix_norm(x: ArrayLike, *, keepdims: bool = False, ord: float | str | None = 'fro') -> Array:
    """Each matrix's norm: 'fro', 'nuc', or of either sign 1 (columns), 2 or inf (rows)."""
def matrix_power(a: ArrayLike, n: SupportsIndex) -> Array:
    """The product of `n` copies of each square matrix, or for a negative `n`, of its inverse."""
def matrix_rank(A: ArrayLike, tol: object = None, hermitian: bool = False, *, rtol: object = None) -> Array:
    """The number of singular values above `tol`, or above `rtol` times the largest."""
def matrix_transpose(x: ArrayLike) -> Array:
    """A view with the last two axes exchanged."""
def multi_dot(arrays: Sequence[ArrayLike] | Array, *, out: Array | None = None) -> Array:
    """The product of matrices, between optional vectors, in the order that takes least work."""
def norm(x: ArrayLike, ord: float | str | None = None, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """`vector_norm` over one axis or `matrix_norm` over two; by default the root of the sum of squares."""
def outer(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The matrix of each element of the vector `x1` times each of the vector `x2`."""
def pinv(a: ArrayLike, rcond: object = None, hermitian: bool = False, *, rtol: object = 1e-15) -> Array:
    """The pseudo-inverse, in which singular values up to `rtol` times the largest count as zero."""
def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The `x` for which `a @ x` is `b`, which is one vector if it has one axis, or else matrices."""
def svdvals(x: ArrayLike) -> Array:
    """The singular values of each matrix, in descending order."""
def tensordot(a: ArrayLike, b: ArrayLike, axes: object = 2) -> Array:
    """The sum of products over two lists of axes, or over so many last axes of `a` and first axes of `b`."""
def tensorinv(a: ArrayLike, ind: SupportsIndex = 2) -> Array:
    """The array whose `tensordot` with the first `ind` axes of `a` is the identity."""
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: ShapeLike | None = None) -> Array:
    """The `x` for which `tensordot(a, x, x.ndim)` is `b`, after moving `axes` of `a` last."""
def trace(x: ArrayLike, *, offset: SupportsIndex = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum along one diagonal of each matrix."""
def vecdot(x1: ArrayLike, x2: ArrayLike, out: Array | None = None, *, axis: SupportsIndex = -1) -> Array:
    """The dot products of the vectors along `axis`, with `x1` conjugated and other axes broadcast."""
def vector_norm(x: ArrayLike, *, axis: ShapeLike | None = None, keepdims: bool = False, ord: float | None = 2) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)`; 0 counts non-zeros, and infinities take an extreme."""
