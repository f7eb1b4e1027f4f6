"""The types of the extension module. The plain CPython types come first, and are kept by hand."""

# fmt: off
# ruff: noqa: E501

from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias, final, overload

import numpy

from strida._annotations import ArrayLike, Casting, DTypeLike, Number, Order, PathLike, ShapeLike
from strida._attributes import Flags, flatiter

_Index: TypeAlias = SupportsIndex | slice | EllipsisType | None
_Operand: TypeAlias = Array | Number | numpy.ndarray[Any, Any] | Sequence[Any]

_version: str

def eval(*arrays: Array | Sequence[Array]) -> None:
    """Starts the work that puts these arrays in memory. It does not wait for a GPU."""

@final
class ufunc:
    """A function that works element by element."""
    @property
    def __name__(self) -> str: ...
    @property
    def nin(self) -> int: ...
    @property
    def nout(self) -> int: ...
    @property
    def nargs(self) -> int: ...
    @property
    def identity(self) -> bool | int | float | None: ...
    def __call__(self, *operands: ArrayLike, out: Array | tuple[Array] | None = None, where: ArrayLike = True, casting: Casting = "same_kind", order: Order = "K", dtype: DTypeLike | None = None) -> Array: ...
    def reduce(self, array: ArrayLike, axis: ShapeLike | None = 0, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array: ...
    def accumulate(self, array: ArrayLike, axis: SupportsIndex = 0, dtype: DTypeLike | None = None, out: Array | None = None) -> Array: ...
    def reduceat(self, array: ArrayLike, indices: ArrayLike, axis: SupportsIndex = 0, dtype: DTypeLike | None = None, out: Array | None = None) -> Array: ...
    def at(self, a: Array, indices: Any, b: ArrayLike | None = None) -> None: ...
    def outer(self, A: ArrayLike, B: ArrayLike, /, **kwargs: Any) -> Array: ...

@final
class Array:
    """An N-dimensional array on one device."""
    def __new__(cls, shape: ShapeLike, dtype: DTypeLike = ..., buffer: Any = None, offset: int = 0, strides: ShapeLike | None = None, order: Order | None = None, *, device: Device | str | None = None) -> Array: ...
    def __class_getitem__(cls, arguments: Any, /) -> Any: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @shape.setter
    def shape(self, value: ShapeLike) -> None: ...
    @property
    def flat(self) -> flatiter: ...
    @flat.setter
    def flat(self, value: ArrayLike) -> None: ...
    @property
    def data(self) -> memoryview: ...
    @property
    def dtype(self) -> numpy.dtype[Any]: ...
    @property
    def device(self) -> Device: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def flags(self) -> Flags: ...
    @property
    def T(self) -> Array: ...
    @property
    def mT(self) -> Array: ...
    @property
    def real(self) -> Array: ...
    @real.setter
    def real(self, value: ArrayLike) -> None: ...
    @property
    def imag(self) -> Array: ...
    @imag.setter
    def imag(self, value: ArrayLike) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Array]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def __getitem__(self, key: _Index | tuple[_Index, ...], /) -> Array: ...
    def __setitem__(self, key: _Index | tuple[_Index, ...], value: ArrayLike, /) -> None: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __index__(self) -> int: ...
    def __hash__(self) -> int: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __array_ufunc__(self, ufunc: numpy.ufunc, method: str, *inputs: object, **keywords: Any) -> Any: ...
    def __neg__(self) -> Array: ...
    def __pos__(self) -> Array: ...
    def __abs__(self) -> Array: ...
    def __invert__(self) -> Array: ...
    def __eq__(self, other: object, /) -> Array: ...  # type: ignore[override]
    def __ne__(self, other: object, /) -> Array: ...  # type: ignore[override]
    def __lt__(self, other: _Operand, /) -> Array: ...
    def __le__(self, other: _Operand, /) -> Array: ...
    def __gt__(self, other: _Operand, /) -> Array: ...
    def __ge__(self, other: _Operand, /) -> Array: ...
    def __add__(self, other: _Operand, /) -> Array: ...
    def __radd__(self, other: _Operand, /) -> Array: ...
    def __iadd__(self, other: _Operand, /) -> Array: ...
    def __sub__(self, other: _Operand, /) -> Array: ...
    def __rsub__(self, other: _Operand, /) -> Array: ...
    def __isub__(self, other: _Operand, /) -> Array: ...
    def __mul__(self, other: _Operand, /) -> Array: ...
    def __rmul__(self, other: _Operand, /) -> Array: ...
    def __imul__(self, other: _Operand, /) -> Array: ...
    def __truediv__(self, other: _Operand, /) -> Array: ...
    def __rtruediv__(self, other: _Operand, /) -> Array: ...
    def __itruediv__(self, other: _Operand, /) -> Array: ...
    def __floordiv__(self, other: _Operand, /) -> Array: ...
    def __rfloordiv__(self, other: _Operand, /) -> Array: ...
    def __ifloordiv__(self, other: _Operand, /) -> Array: ...
    def __mod__(self, other: _Operand, /) -> Array: ...
    def __rmod__(self, other: _Operand, /) -> Array: ...
    def __imod__(self, other: _Operand, /) -> Array: ...
    def __pow__(self, other: _Operand, /) -> Array: ...
    def __rpow__(self, other: _Operand, /) -> Array: ...
    def __ipow__(self, other: _Operand, /) -> Array: ...
    def __matmul__(self, other: _Operand, /) -> Array: ...
    def __rmatmul__(self, other: _Operand, /) -> Array: ...
    def __imatmul__(self, other: _Operand, /) -> Array: ...
    def __and__(self, other: _Operand, /) -> Array: ...
    def __rand__(self, other: _Operand, /) -> Array: ...
    def __iand__(self, other: _Operand, /) -> Array: ...
    def __or__(self, other: _Operand, /) -> Array: ...
    def __ror__(self, other: _Operand, /) -> Array: ...
    def __ior__(self, other: _Operand, /) -> Array: ...
    def __xor__(self, other: _Operand, /) -> Array: ...
    def __rxor__(self, other: _Operand, /) -> Array: ...
    def __ixor__(self, other: _Operand, /) -> Array: ...
    def __lshift__(self, other: _Operand, /) -> Array: ...
    def __rlshift__(self, other: _Operand, /) -> Array: ...
    def __ilshift__(self, other: _Operand, /) -> Array: ...
    def __rshift__(self, other: _Operand, /) -> Array: ...
    def __rrshift__(self, other: _Operand, /) -> Array: ...
    def __irshift__(self, other: _Operand, /) -> Array: ...
    def __divmod__(self, other: _Operand, /) -> tuple[Array, Array]: ...
    def __rdivmod__(self, other: _Operand, /) -> tuple[Array, Array]: ...
    # Everything below is written by bindings/python/tools/write_stubs.py.
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> numpy.ndarray[Any, Any]:
        """A NumPy array that shares the memory of an array on the CPU."""
    def __complex__(self) -> complex:
        """The value of a 0-d array."""
    def __copy__(self) -> Array:
        """A new array with the same elements."""
    def __deepcopy__(self, memo: object) -> Array:
        """A new array with the same elements."""
    def __dlpack__(self, *, stream: Any = None, max_version: tuple[int, int] | None = None, dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> Any:
        """A DLPack capsule that shares this array's memory."""
    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's type and index for this array's device."""
    def __format__(self, specification: str, /) -> str:
        """Formats a 0-d array as a number."""
    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the values and the device."""
    def __round__(self, ndigits: SupportsIndex | None = None) -> Any:
        """Rounds a 0-d array as `round` does a NumPy scalar."""
    def all(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
        """Whether every element is non-zero."""
    def any(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
        """Whether any element is non-zero."""
    def argmax(self, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
        """The first position of the largest element, or of the first NaN."""
    def argmin(self, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
        """The first position of the smallest element, or of the first NaN."""
    def astype(self, dtype: DTypeLike, order: Order = 'K', casting: Casting = 'unsafe', *, copy: bool = True, device: Device | str | None = None) -> Array:
        """The elements converted to `dtype`; with `copy=False`, this array if nothing would change."""
    def clip(self, min: object = None, max: object = None, out: Array | None = None) -> Array:
        """The elements limited to the interval from `min` to `max`; None is no limit."""
    def conj(self) -> Array:
        """The complex conjugate."""
    def conjugate(self) -> Array:
        """The complex conjugate."""
    def copy(self, order: Order = 'C') -> Array:
        """A new array with the same elements."""
    def diagonal(self, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1) -> Array:
        """A read-only view in which one diagonal, as a new last axis, replaces two axes."""
    def dot(self, b: ArrayLike, out: Array | None = None) -> Array:
        """The sum of products over the last axis of the first array and the second last, or only, axis of `b`."""
    def fill(self, value: ArrayLike) -> None:
        """Sets every element to `value`."""
    def flatten(self, order: Order = 'C') -> Array:
        """A 1-d copy of the elements."""
    def item(self, *position: ShapeLike) -> Any:
        """The only element, or the one at `position`, as a Python number."""
    def max(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
        """The largest element, or NaN if there is one."""
    def mean(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
        """The arithmetic mean over the given axes, or over all."""
    def min(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
        """The smallest element, or NaN if there is one."""
    def prod(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
        """The product over the given axes, or over all; bool and integers widen to 64 bits."""
    def ravel(self, order: Order = 'C') -> Array:
        """The elements as a contiguous 1-d array, which is a view where possible."""
    def repeat(self, repeats: SupportsIndex, axis: SupportsIndex | None = None) -> Array:
        """Each element repeated a number of times along one axis, or in C order if `axis` is None."""
    def reshape(self, *shape: ShapeLike, order: Order = 'C', copy: bool | None = None) -> Array:
        """The same elements in another shape, as a view where possible; one length may be -1, to be inferred."""
    def squeeze(self, axis: ShapeLike | None = None) -> Array:
        """A view without the given axes, which must have length one, or without any of length one."""
    def std(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, correction: float | None = None) -> Array:
        """The standard deviation: the square root of `var`."""
    def sum(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
        """The sum over the given axes, or over all; bool and integers widen to 64 bits."""
    def swapaxes(self, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
        """A view with two axes exchanged."""
    def to_device(self, device: Device | str, *, stream: object = None) -> Array:
        """This array if it is on `device` already, and otherwise a copy there."""
    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
    def trace(self, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
        """The sum along one diagonal."""
    def transpose(self, *axes: ShapeLike | None) -> Array:
        """A view with the axes reversed, or permuted if `axes` is given."""
    def var(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, correction: float | None = None) -> Array:
        """The variance, whose divisor is the number of elements less `ddof` or `correction`."""
    def view(self, dtype: DTypeLike | None = None) -> Array:
        """A view of the same bytes, as `dtype` if given; if the item size differs, the last axis changes length."""

class Device:
    """The CPU or one GPU. It equals its names: 'cpu', 'cuda' or 'cuda:1'."""
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __init__(self, name: Device | str) -> None: ...
    def __reduce__(self) -> tuple[Any, ...]: ...
    def __repr__(self) -> str: ...
    def __str__(self) -> str: ...
    @property
    def index(self) -> int:
        """Which GPU; 0 for the CPU."""
    @property
    def kind(self) -> str:
        """'cpu' or 'cuda'."""


class KernelInfo:
    """One kernel of a plan, as `explain` describes it."""
    def __repr__(self) -> str: ...
    @property
    def bytes_read(self) -> int:
        """The bytes that it reads."""
    @property
    def bytes_written(self) -> int:
        """The bytes that it writes."""
    @property
    def device(self) -> Device:
        """Where it runs."""
    @property
    def inputs(self) -> int:
        """How many arrays it reads."""
    @property
    def kind(self) -> str:
        """'map', 'reduce' or 'row'."""
    @property
    def operations(self) -> list[str]:
        """The names of its operations, in order."""
    @property
    def outputs(self) -> int:
        """How many arrays it writes."""
    @property
    def shape(self) -> tuple[int, ...]:
        """The loops that it runs, after neighbouring axes are merged."""


class _Borrow:
    """The promise behind `strida.borrow`."""
    def __init__(self, x: Array) -> None: ...
    def end(self) -> None:
        """Computes whatever still depends on the memory."""

def _cuda_add_library_dirs(folders: list[str], /) -> None: ...
def _cuda_device_count() -> int: ...
def _cuda_device_name(device: Device | str) -> str: ...
def _cuda_is_available() -> bool: ...
def _cuda_unavailable_reason() -> str: ...
abs: ufunc
acos: ufunc
acosh: ufunc
add: ufunc
def all(x: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether every element is non-zero."""
def allclose(a: ArrayLike, b: ArrayLike, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
def any(x: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether any element is non-zero."""
def append(arr: ArrayLike, values: ArrayLike, axis: SupportsIndex | None = None) -> Array:
    """A new array with `values` after the elements of `arr`, both flattened if `axis` is None."""
def arange(start: Number | Array, stop: Number | Array | None = None, step: Number | Array | None = 1, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """The values from `start` up to but not including `stop`, `step` apart. With no `stop`, from 0 up to `start`."""
def argmax(x: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the largest element, or of the first NaN."""
def argmin(x: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the smallest element, or of the first NaN."""
def array(obj: object, dtype: DTypeLike | None = None, *, copy: bool | None = True, order: Order = 'K', device: Device | str | None = None) -> Array:
    """The same as `asarray`, except that by default it copies a Strida array too."""
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the two have the same shape and equal elements."""
def array_split(ary: ArrayLike, indices_or_sections: ShapeLike, axis: SupportsIndex = 0) -> list[Array]:
    """As `split`, but the first pieces may be longer by one."""
def asarray(obj: object, dtype: DTypeLike | None = None, order: Order | None = None, *, device: Device | str | None = None, copy: bool | None = None) -> Array:
    """An array from an array of any library, a number, a buffer or nested sequences."""
def ascontiguousarray(x: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """The array if it is contiguous in C order, and otherwise a copy that is."""
asin: ufunc
asinh: ufunc
def astype(x: Array, dtype: DTypeLike, *, copy: bool = True, device: Device | str | None = None) -> Array:
    """The elements converted to `dtype`; with `copy=False`, `x` itself if nothing would change."""
atan: ufunc
atan2: ufunc
atanh: ufunc
def atleast_1d(*arys: ArrayLike) -> Any:
    """A view of each array with at least one axis."""
def atleast_2d(*arys: ArrayLike) -> Any:
    """A view of each array with at least two axes; a vector is a row."""
def atleast_3d(*arys: ArrayLike) -> Any:
    """A view of each array with at least three axes."""
def average(a: ArrayLike, axis: ShapeLike | None = None, weights: ArrayLike | None = None, returned: bool = False, *, keepdims: bool = False) -> Any:
    """The mean, weighted if `weights` is given; if `returned`, with the sums of the weights too."""
bitwise_and: ufunc
bitwise_invert: ufunc
bitwise_left_shift: ufunc
bitwise_or: ufunc
bitwise_right_shift: ufunc
bitwise_xor: ufunc
def broadcast_arrays(*args: ArrayLike) -> tuple[Array, ...]:
    """Views of the arrays in the shape that they all broadcast to; those that had to grow are read-only."""
def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
def broadcast_to(x: ArrayLike, shape: ShapeLike) -> Array:
    """A read-only view of `x` repeated to fill `shape`."""
def cache_dir() -> str:
    """The folder of compiled GPU kernels (`STRIDA_CACHE_DIR`)."""
def can_cast(from_: object, to: DTypeLike, casting: Casting = 'safe') -> bool:
    """Whether a dtype, or that of an array, casts to another under the rule `casting`."""
cbrt: ufunc
ceil: ufunc
def clip(x: object, min: object = None, max: object = None, out: Array | None = None) -> Array:
    """The elements limited to the interval from `min` to `max`; None is no limit."""
def column_stack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the second axis, with vectors as columns."""
def concat(arrays: Sequence[ArrayLike] | Array, axis: SupportsIndex | None = 0, out: Array | None = None, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along an existing axis, or flattened and joined if `axis` is None."""
conj: ufunc
def copy(x: ArrayLike, order: Order = 'K') -> Array:
    """A new array with the same elements."""
copysign: ufunc
def copyto(dst: Array, src: ArrayLike, casting: Casting = 'same_kind') -> None:
    """Writes `src`, broadcast and cast, to the elements of `dst`. The two may overlap in any way."""
def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> Array:
    """Pearson's correlation coefficient of each pair of variables."""
cos: ufunc
cosh: ufunc
def count_nonzero(a: ArrayLike, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
def cov(m: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, bias: bool = False, ddof: float | None = None, fweights: ArrayLike | None = None, aweights: ArrayLike | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """The covariance of each pair of variables, which are rows if `rowvar` and otherwise columns."""
def default_device() -> Device:
    """Where new arrays go unless told otherwise (`STRIDA_DEVICE`)."""
def diag(v: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A matrix with a vector on diagonal `k`, or that diagonal of a matrix."""
def diagflat(v: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A square matrix with all the elements on diagonal `k`."""
def diagonal(x: ArrayLike, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1) -> Array:
    """A read-only view in which one diagonal, as a new last axis, replaces two axes."""
def diff(a: ArrayLike, n: SupportsIndex = 1, axis: SupportsIndex = -1, prepend: ArrayLike | None = None, append: ArrayLike | None = None) -> Array:
    """Each element less the one before it along `axis`, taken `n` times over."""
divide: ufunc
def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The sum of products over the last axis of the first array and the second last, or only, axis of `b`."""
def dsplit(ary: ArrayLike, indices_or_sections: ShapeLike) -> list[Array]:
    """`split` along the third axis."""
def dstack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the third axis, after `atleast_3d`."""
def einsum(*operands: object, out: Array | None = None, dtype: DTypeLike | None = None, order: Order = 'K', casting: Casting = 'safe', optimize: object = False) -> Array:
    """The sum of products that subscripts such as 'ij,jk->ik' describe, optimised whatever `optimize` says."""
def empty(shape: ShapeLike, dtype: DTypeLike | None = None, order: Order = 'C', *, device: Device | str | None = None) -> Array:
    """An array whose elements have no particular value."""
def empty_like(x: ArrayLike, dtype: DTypeLike | None = None, order: Order = 'K', *, shape: ShapeLike | None = None, device: Device | str | None = None) -> Array:
    """An array like `x` whose elements have no particular value."""
equal: ufunc
exp: ufunc
exp2: ufunc
def expand_dims(x: ArrayLike, axis: ShapeLike = 0) -> Array:
    """A view with new axes of length one, at these positions of the result."""
def explain(*arrays: Array | Sequence[Array]) -> list[KernelInfo]:
    """The kernels that `eval` would run for these arrays. It runs nothing."""
expm1: ufunc
def eye(N: SupportsIndex, M: SupportsIndex | None = None, k: SupportsIndex = 0, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """A matrix with ones on diagonal `k` and zeros elsewhere."""
def flip(x: ArrayLike, axis: ShapeLike | None = None) -> Array:
    """A view with the elements reversed along the given axes, or along all."""
def fliplr(m: ArrayLike) -> Array:
    """A view with the second axis reversed."""
def flipud(m: ArrayLike) -> Array:
    """A view with the first axis reversed."""
floor: ufunc
floor_divide: ufunc
fmod: ufunc
def from_dlpack(x: object, *, device: Device | str | None = None, copy: bool | None = None) -> Array:
    """An array that shares the memory of another library's array."""
def full(shape: ShapeLike, fill_value: object, dtype: DTypeLike | None = None, order: Order = 'C', *, device: Device | str | None = None) -> Array:
    """An array filled with a number, or with an array that broadcasts to `shape`."""
def full_like(x: ArrayLike, fill_value: ArrayLike, dtype: DTypeLike | None = None, order: Order = 'K', *, shape: ShapeLike | None = None, device: Device | str | None = None) -> Array:
    """An array filled with `fill_value`, with the shape, dtype, device and order of `x`."""
def fusion_enabled() -> bool:
    """Whether operations are deferred and fused (`STRIDA_FUSION`)."""
def get_printoptions() -> dict[str, Any]:
    """The arguments of `set_printoptions` that are in force."""
def gradient(f: ArrayLike, *varargs: ArrayLike, axis: ShapeLike | None = None, edge_order: int = 1) -> Any:
    """The derivative along each axis by central differences, given steps or coordinates."""
greater: ufunc
greater_equal: ufunc
def hsplit(ary: ArrayLike, indices_or_sections: ShapeLike) -> list[Array]:
    """`split` along the second axis, or along the only one."""
def hstack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the second axis, or end to end if they are vectors."""
hypot: ufunc
def identity(n: SupportsIndex, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """The identity matrix with `n` rows."""
def imag(x: ArrayLike) -> Array:
    """The imaginary part, as a view; read-only zeros if `x` is not complex."""
def indices(dimensions: ShapeLike, dtype: DTypeLike | None = None, sparse: bool = False, *, device: Device | str | None = None) -> Any:
    """Each element's position along each axis of a grid: stacked, or if `sparse` as a tuple."""
def inner(a: ArrayLike, b: ArrayLike) -> Array:
    """The sum of products over the last axis of each array."""
def isclose(a: ArrayLike, b: ArrayLike, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` for each element."""
isfinite: ufunc
isinf: ufunc
isnan: ufunc
def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each real element is negative infinity."""
def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each real element is positive infinity."""
def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block of `b` scaled by each element of `a`."""
less: ufunc
less_equal: ufunc
def linspace(start: ArrayLike, stop: ArrayLike, num: SupportsIndex = 50, endpoint: bool = True, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
    """`num` evenly spaced values from `start` to `stop`."""
def load(file: PathLike, *, device: Device | str | None = None) -> Array:
    """The array in a NumPy `.npy` file."""
log: ufunc
log10: ufunc
log1p: ufunc
log2: ufunc
def log_enabled() -> bool:
    """Whether each kernel writes one line to standard error (`STRIDA_LOG`)."""
logical_and: ufunc
logical_not: ufunc
logical_or: ufunc
logical_xor: ufunc
def logspace(start: ArrayLike, stop: ArrayLike, num: SupportsIndex = 50, endpoint: bool = True, base: Number | Array = 10.0, dtype: DTypeLike | None = None, axis: SupportsIndex = 0, *, device: Device | str | None = None) -> Array:
    """`base` raised to `num` evenly spaced exponents from `start` to `stop`."""
def matmul(x1: ArrayLike, x2: ArrayLike, out: Array | None = None) -> Array:
    """The matrix product `x1 @ x2` over the last two axes, with the other axes broadcast."""
def matrix_transpose(x: ArrayLike) -> Array:
    """A view with the last two axes exchanged."""
def max(x: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element, or NaN if there is one."""
maximum: ufunc
def may_share_memory(a: ArrayLike, b: ArrayLike) -> bool:
    """Whether the spans of memory that two arrays cover overlap."""
def mean(x: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The arithmetic mean over the given axes, or over all."""
def meshgrid(*xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = 'xy') -> tuple[Array, ...]:
    """Each coordinate at every point of the grid that the flattened arrays span."""
def min(x: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The smallest element, or NaN if there is one."""
minimum: ufunc
def moveaxis(x: ArrayLike, source: ShapeLike, destination: ShapeLike) -> Array:
    """A view with the `source` axes moved to `destination`, and the others left in order."""
multiply: ufunc
def nan_to_num(x: object, copy: bool = True, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Array:
    """`x` with NaN and the infinities replaced by finite numbers; in place if not `copy`."""
def nanargmax(a: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the largest element that is not NaN."""
def nanargmin(a: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the smallest element that is not NaN."""
def nanmax(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element that is not NaN, or NaN if there is none."""
def nanmean(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The mean of the elements that are not NaN."""
def nanmin(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The smallest element that is not NaN, or NaN if there is none."""
def nanprod(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The product, with NaN counted as one."""
def nanstd(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, correction: float | None = None) -> Array:
    """The standard deviation of the elements that are not NaN."""
def nansum(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The sum, with NaN counted as zero."""
def nanvar(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, correction: float | None = None) -> Array:
    """The variance of the elements that are not NaN."""
negative: ufunc
not_equal: ufunc
def num_threads() -> int:
    """How many threads run a CPU kernel (`STRIDA_NUM_THREADS`)."""
def ones(shape: ShapeLike, dtype: DTypeLike | None = None, order: Order = 'C', *, device: Device | str | None = None) -> Array:
    """An array of ones."""
def ones_like(x: ArrayLike, dtype: DTypeLike | None = None, order: Order = 'K', *, shape: ShapeLike | None = None, device: Device | str | None = None) -> Array:
    """Ones with the shape, dtype, device and order of `x`."""
def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of each element of `a` times each of `b`."""
def pad(array: ArrayLike, pad_width: object, mode: str = 'constant', *, constant_values: object = None, reflect_type: str = 'even') -> Array:
    """A new array with `pad_width` more elements before and after along each axis."""
def permute_dims(x: ArrayLike, axes: ShapeLike) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `x`."""
positive: ufunc
pow: ufunc
def precompile_architecture() -> str:
    """The GPU architecture that fused CPU kernels are also compiled for, or '' (`STRIDA_PRECOMPILE`)."""
def prod(x: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The product over the given axes, or over all; bool and integers widen to 64 bits."""
def promote_types(type1: DTypeLike, type2: DTypeLike) -> numpy.dtype[Any]:
    """The smallest dtype that both can be cast to safely."""
def ptp(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
def ravel(x: ArrayLike, order: Order = 'C') -> Array:
    """The elements as a contiguous 1-d array, which is a view where possible."""
def real(x: ArrayLike) -> Array:
    """The real part, as a view."""
reciprocal: ufunc
remainder: ufunc
def repeat(x: ArrayLike, repeats: SupportsIndex, axis: SupportsIndex | None = None) -> Array:
    """Each element repeated a number of times along one axis, or in C order if `axis` is None."""
def reset_stats() -> None:
    """Sets the kernel counts to zero, and the peak to the bytes now in use."""
def reshape(x: ArrayLike, shape: ShapeLike, order: Order = 'C', *, copy: bool | None = None) -> Array:
    """The same elements in another shape, as a view where possible; one length may be -1, to be inferred."""
def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> numpy.dtype[Any]:
    """The dtype that these dtypes, arrays and numbers promote to."""
rint: ufunc
def roll(x: ArrayLike, shift: ShapeLike, axis: ShapeLike | None = None) -> Array:
    """The elements shifted along the given axes, or in C order; those that fall off come round again."""
def rollaxis(a: ArrayLike, axis: SupportsIndex, start: SupportsIndex = 0) -> Array:
    """A view with `axis` moved to just before the axis that is now at `start`."""
def rot90(m: ArrayLike, k: SupportsIndex = 1, axes: ShapeLike = (0, 1)) -> Array:
    """A view rotated by `k` quarter turns, from the first of `axes` towards the second."""
round: ufunc
def set_cache_dir(path: PathLike) -> None:
    """Sets the folder of compiled GPU kernels."""
def set_default_device(device: Device | str) -> None:
    """Sets where new arrays go unless told otherwise."""
def set_fusion_enabled(enabled: bool) -> None:
    """With False, each operation runs as its own kernel."""
def set_log_enabled(enabled: bool) -> None:
    """With True, each kernel writes one line to standard error."""
def set_num_threads(count: SupportsIndex) -> None:
    """Sets how many threads run a CPU kernel."""
def set_precompile_architecture(architecture: str) -> None:
    """Has each fused CPU kernel also compiled for a GPU such as 'sm_90', into the cache folder; '' stops it."""
def set_printoptions(precision: SupportsIndex | None = None, threshold: float | None = None, edgeitems: SupportsIndex | None = None, linewidth: SupportsIndex | None = None, suppress: bool | None = None) -> None:
    """Sets how arrays are printed, as in NumPy; None leaves an option alone."""
sign: ufunc
signbit: ufunc
sin: ufunc
sinh: ufunc
def split(ary: ArrayLike, indices_or_sections: ShapeLike, axis: SupportsIndex = 0) -> list[Array]:
    """Views of so many equal pieces of one axis, or of those between given positions."""
sqrt: ufunc
square: ufunc
def squeeze(x: ArrayLike, axis: ShapeLike | None = None) -> Array:
    """A view without the given axes, which must have length one, or without any of length one."""
def stack(arrays: Sequence[ArrayLike] | Array, axis: SupportsIndex = 0, out: Array | None = None, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """Arrays of one shape joined along a new axis."""
def stats() -> dict[str, int]:
    """Counters for the whole process, over all devices."""
def std(x: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, correction: float | None = None) -> Array:
    """The standard deviation: the square root of `var`."""
subtract: ufunc
def sum(x: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The sum over the given axes, or over all; bool and integers widen to 64 bits."""
def swapaxes(x: ArrayLike, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    """A view with two axes exchanged."""
def synchronize(device: Device | str | None = None) -> None:
    """Starts every pending array that the program holds on `device`, or on any device, and waits for them."""
tan: ufunc
tanh: ufunc
def tensordot(a: ArrayLike, b: ArrayLike, axes: object = 2) -> Array:
    """The sum of products over two lists of axes, or over so many last axes of `a` and first axes of `b`."""
def tile(A: ArrayLike, reps: ShapeLike) -> Array:
    """The whole of `A` repeated `reps` times along each axis."""
def trace(x: ArrayLike, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The sum along one diagonal."""
def transpose(x: ArrayLike, axes: ShapeLike | None = None) -> Array:
    """A view with the axes reversed, or permuted if `axes` is given."""
def tri(N: SupportsIndex, M: SupportsIndex | None = None, k: SupportsIndex = 0, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """A matrix with ones on and below diagonal `k`, and zeros above it."""
def tril(m: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A copy with zeros above diagonal `k` of the last two axes."""
def triu(m: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A copy with zeros below diagonal `k` of the last two axes."""
trunc: ufunc
def unstack(x: ArrayLike, *, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """The subarray at each position of one axis."""
def var(x: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, correction: float | None = None) -> Array:
    """The variance, whose divisor is the number of elements less `ddof` or `correction`."""
def vdot(a: ArrayLike, b: ArrayLike) -> Array:
    """The dot product of the flattened arrays, with `a` conjugated."""
def vecdot(x1: ArrayLike, x2: ArrayLike, out: Array | None = None, *, axis: SupportsIndex = -1) -> Array:
    """The dot products of the vectors along `axis`, with `x1` conjugated and other axes broadcast."""
def vsplit(ary: ArrayLike, indices_or_sections: ShapeLike) -> list[Array]:
    """`split` along the first axis of an array that has at least two."""
def vstack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the first axis, with vectors as rows."""
where: ufunc
def zeros(shape: ShapeLike, dtype: DTypeLike | None = None, order: Order = 'C', *, device: Device | str | None = None) -> Array:
    """An array of zeros."""
def zeros_like(x: ArrayLike, dtype: DTypeLike | None = None, order: Order = 'K', *, shape: ShapeLike | None = None, device: Device | str | None = None) -> Array:
    """Zeros with the shape, dtype, device and order of `x`."""
