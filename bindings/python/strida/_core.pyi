"""The types of the extension module. The plain CPython types come first, and are kept by hand."""

# fmt: off
# ruff: noqa: E501

from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias, final, overload

import numpy

from strida._annotations import ArrayLike, Casting, DTypeLike, Number, Order, PathLike, ShapeLike, Writable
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
    def base(self) -> Array | None: ...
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
    def __array_function__(self, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...
    def __reduce_ex__(self, protocol: SupportsIndex, /) -> tuple[Any, ...]: ...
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
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Where a GPU array's elements are. Reading it shares them for good."""
    def __deepcopy__(self, memo: object) -> Array:
        """A new array with the same elements."""
    def __dlpack__(self, *, stream: Any = None, max_version: tuple[int, int] | None = None, dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> Any:
        """A DLPack capsule that shares this array's memory."""
    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's type and index for this array's device."""
    def __format__(self, specification: str, /) -> str:
        """Formats a 0-d array as a number."""
    def __round__(self, ndigits: SupportsIndex | None = None) -> Any:
        """Rounds a 0-d array as `round` does a NumPy scalar."""
    def __trunc__(self) -> int:
        """The whole part of a 0-d array."""
    def all(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
        """Whether every element is non-zero."""
    def any(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
        """Whether any element is non-zero."""
    def argmax(self, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
        """The first position of the largest element, or of the first NaN."""
    def argmin(self, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
        """The first position of the smallest element, or of the first NaN."""
    def argpartition(self, kth: ShapeLike, axis: SupportsIndex | None = -1, kind: str = 'introselect', order: object = None, descending: bool | None = None) -> Array:
        """The positions along an axis that would partition the array at `kth`."""
    def argsort(self, axis: SupportsIndex | None = -1, kind: str | None = None, order: object = None, *, stable: bool | None = None, descending: bool | None = None) -> Array:
        """The positions along an axis that would sort the array, with equal elements in order and NaN last."""
    def astype(self, dtype: DTypeLike, order: Order | None = 'K', casting: Casting = 'unsafe', subok: bool = True, copy: bool = True, *, device: Device | str | None = None) -> Array:
        """The elements converted to `dtype`; with `copy=False`, this array if nothing would change."""
    def byteswap(self, inplace: bool = False) -> Array:
        """The elements with their bytes reversed, in this array if `inplace`."""
    def choose(self, choices: object, out: Array | None = None, mode: str = 'raise') -> Array:
        """At each position, the element of the choice that the integer there names."""
    def clip(self, min: object = None, max: object = None, out: Array | None = None) -> Array:
        """The elements limited to the interval from `min` to `max`; None is no limit."""
    def compress(self, condition: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None) -> Array:
        """The slices along an axis for which the vector `condition` is true."""
    def conj(self) -> Array:
        """The complex conjugate; this array itself if it is not complex."""
    def conjugate(self) -> Array:
        """The complex conjugate; this array itself if it is not complex."""
    def copy(self, order: Order | None = 'C') -> Array:
        """A new array with the same elements."""
    def cumprod(self, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
        """The running product along an axis, or through all the elements."""
    def cumsum(self, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
        """The running sum along an axis, or through all the elements."""
    def diagonal(self, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1) -> Array:
        """A read-only view in which one diagonal, as a new last axis, replaces two axes."""
    def dot(self, b: ArrayLike, out: Array | None = None) -> Array:
        """The sum of products over the last axis of the first array and the second last, or only, axis of `b`."""
    def fill(self, value: ArrayLike) -> None:
        """Sets every element to `value`."""
    def flatten(self, order: Order | None = 'C') -> Array:
        """A 1-d copy of the elements."""
    def is_integer(self) -> bool:
        """Whether a 0-d array holds a whole number."""
    def item(self, *position: ShapeLike) -> Any:
        """The only element, or the one at `position`, as a Python number."""
    def max(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
        """The largest element, or NaN if there is one."""
    def mean(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
        """The arithmetic mean over the given axes, or over all."""
    def min(self, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
        """The smallest element, or NaN if there is one."""
    def nonzero(self) -> tuple[Array, ...]:
        """The positions of the non-zero elements, as one array for each axis."""
    def partition(self, kth: ShapeLike, axis: SupportsIndex = -1, kind: str = 'introselect', order: object = None, descending: bool | None = None) -> None:
        """Partitions the array along an axis, in place."""
    def prod(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
        """The product over the given axes, or over all; bool and integers widen to 64 bits."""
    def put(self, indices: ArrayLike, values: object, mode: str = 'raise') -> None:
        """Writes values, repeated as often as needed, to the elements at flat positions."""
    def ravel(self, order: Order | None = 'C') -> Array:
        """The elements as a contiguous 1-d array, which is a view where possible."""
    def repeat(self, repeats: object, axis: SupportsIndex | None = None) -> Array:
        """Each element repeated a number of times along one axis, or in C order if `axis` is None."""
    def reshape(self, *shape: ShapeLike, order: Order | None = 'C', copy: bool | None = None) -> Array:
        """The same elements in another shape, as a view where possible; one length may be -1, to be inferred."""
    def resize(self, *new_shape: ShapeLike, refcheck: bool = True) -> None:
        """Gives this array another shape, with zeros for new elements; its views keep the old memory."""
    def round(self, decimals: SupportsIndex = 0, out: Array | None = None) -> Array:
        """The nearest number with so many decimal places, with ties going to the even one."""
    def searchsorted(self, v: ArrayLike, side: str = 'left', sorter: ArrayLike | None = None) -> Array:
        """The position at which each of `v` would be inserted to keep the 1-d array sorted."""
    def setflags(self, write: bool | None = None) -> None:
        """Forbids writes through this array, or allows them again."""
    def sort(self, axis: SupportsIndex = -1, kind: str | None = None, order: object = None, *, stable: bool | None = None, descending: bool | None = None) -> None:
        """Sorts the array along an axis, in place."""
    def squeeze(self, axis: ShapeLike | None = None) -> Array:
        """A view without the given axes, which must have length one, or without any of length one."""
    def std(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True, mean: ArrayLike | None = None, correction: float | None = None) -> Array:
        """The standard deviation: the square root of `var`."""
    def sum(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
        """The sum over the given axes, or over all; bool and integers widen to 64 bits."""
    def swapaxes(self, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
        """A view with two axes exchanged."""
    def take(self, indices: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, mode: str = 'raise') -> Array:
        """The subarrays at `indices` along `axis`, or the elements at flat positions if that is None."""
    def to_device(self, device: Device | str, *, stream: object = None) -> Array:
        """This array if it is on `device` already, and otherwise a copy there."""
    def to_numpy(self) -> numpy.ndarray[Any, Any]:
        """The same as `numpy.asarray(x)`: a NumPy array that shares the memory of an array on the CPU."""
    def tobytes(self, order: Order | None = 'C') -> bytes:
        """The bytes of the elements, in C order unless `order` says F."""
    def tofile(self, file: object, sep: str = '', format: str = '%s') -> None:
        """Writes the elements in C order with no header: as bytes, or as text if there is a separator."""
    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
    def trace(self, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
        """The sum along one diagonal."""
    def transpose(self, *axes: ShapeLike | None) -> Array:
        """A view with the axes reversed, or permuted if `axes` is given."""
    def var(self, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True, mean: ArrayLike | None = None, correction: float | None = None) -> Array:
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


class MemoryPool:
    """One device's allocator, which keeps released memory for reuse."""
    def __repr__(self) -> str: ...
    def cached_blocks(self) -> int:
        """How many released blocks are ready to be handed out again."""
    def cached_bytes(self) -> int:
        """What the pool has taken from the system and nothing uses."""
    @property
    def device(self) -> Device:
        """Whose memory it is."""
    def enabled(self) -> bool:
        """Whether released memory is kept for reuse."""
    def limit(self) -> int | None:
        """The most that `used_bytes` may reach, or None."""
    def peak_bytes(self) -> int:
        """The highest that `used_bytes` has been."""
    def release(self) -> None:
        """Gives the cached memory back to the system."""
    def reset_peak(self) -> None:
        """Sets the peak to the bytes now in use."""
    def set_enabled(self, enabled: bool) -> None:
        """With False, each block goes back to the system when its array dies. That is slow."""
    def set_limit(self, bytes: SupportsIndex | None) -> None:
        """Makes an allocation beyond so many used bytes an `OutOfMemoryError`. None lifts the limit."""
    def used_bytes(self) -> int:
        """What arrays and workspace occupy, with each block's size rounded up."""


class _Archive:
    """An open file of named arrays."""
    def close(self) -> None: ...
    def contains(self, arg: str, /) -> bool: ...
    def files(self) -> list[str]: ...
    def metadata(self) -> dict[str, str]: ...
    def read(self, arg: str, /) -> Array: ...


class _Borrow:
    """The promise behind `strida.borrow`."""
    def __init__(self, x: Array) -> None: ...
    def end(self) -> None:
        """Computes whatever still depends on the memory."""


class _Event:
    """The handle inside `strida.cuda.Event`."""
    def __init__(self, timing: bool) -> None: ...
    def elapsed_ms(self, end: _Event) -> float: ...
    def handle(self) -> int: ...
    def query(self) -> bool: ...
    def record(self, stream: _Stream | None) -> None: ...
    def synchronize(self) -> None: ...


class _Stream:
    """The handle inside `strida.cuda.Stream`."""
    def device(self) -> Device: ...
    def handle(self) -> int: ...
    def make_current(self) -> _Stream: ...
    def query(self) -> bool: ...
    def synchronize(self) -> None: ...
    def wait_for_event(self, event: _Event) -> None: ...
    def wait_for_stream(self, stream: _Stream) -> None: ...

def _acts_as_scalar(object: object) -> bool: ...
def _apply_along_axis(function: object, axis: SupportsIndex | None, x: ArrayLike) -> Array: ...
def _as_strided(x: ArrayLike | None, shape: ShapeLike | None, strides: ShapeLike | None, writeable: bool | None) -> Array: ...
def _build_info() -> dict[str, str]: ...
def _call_on(place: Array | Device, function: Any, args: Any, kwargs: Any, /) -> Any: ...
def _cuda_add_library_dirs(folders: list[str], /) -> None: ...
def _cuda_cublas_version() -> tuple[int, int]: ...
def _cuda_cudnn_version() -> tuple[int, int]: ...
def _cuda_current_device() -> Device: ...
def _cuda_current_stream(device: Device | str | None) -> _Stream: ...
def _cuda_cusolver_version() -> tuple[int, int]: ...
def _cuda_default_stream(device: Device | str | None) -> _Stream: ...
def _cuda_device_attribute(number: SupportsIndex | None, device: Device | str | None) -> int: ...
def _cuda_device_count() -> int: ...
def _cuda_driver_version() -> tuple[int, int]: ...
def _cuda_free_bytes(device: Device | str | None) -> int: ...
def _cuda_is_available() -> bool: ...
def _cuda_libraries() -> list[tuple[str, str, str, str]]: ...
def _cuda_memory_pool(device: Device | str | None) -> MemoryPool: ...
def _cuda_new_stream(device: Device | str | None) -> _Stream: ...
def _cuda_nvrtc_version() -> tuple[int, int]: ...
def _cuda_properties(device: Device | str | None) -> dict[str, Any]: ...
def _cuda_set_current_device(device: Device | str | None) -> Device | None: ...
def _cuda_set_sync_warnings_enabled(enabled: bool | None) -> None: ...
def _cuda_set_tf32_enabled(enabled: bool | None) -> None: ...
def _cuda_sync_warnings_enabled() -> bool: ...
def _cuda_tf32_enabled() -> bool: ...
def _cuda_unavailable_reason() -> str: ...
def _cuda_wrap_stream(handle: SupportsIndex, device: Device | str | None, owner: object) -> _Stream: ...
def _custom_vjp(forward: Any, arguments: list[Array], /) -> list[Array]: ...
def _fromfile(file: object, dtype: DTypeLike, count: SupportsIndex | None, offset: SupportsIndex | None, big_endian: bool, device: Device | str | None) -> Array:
    """Reads elements that have no header."""
def _is_contiguous(x: Array, order: Order) -> bool: ...
def _is_differentiated(x: ArrayLike) -> bool: ...
def _is_writable(x: Array) -> bool: ...
def _load(file: object, mmap_mode: object, device: Device | str | None, max_bytes: SupportsIndex | None) -> Any:
    """An array, or an open archive."""
def _loadtxt(source: object, gives_lines: bool, arguments: object) -> Array:
    """Reads a path, or an iterator of lines or of pieces of text."""
def _save(file: object, array: object) -> None:
    """Writes a `.npy` file."""
def _savetxt(destination: object, values: object, encoder: object, arguments: object) -> None:
    """Writes to a path or to a file in text mode."""
def _savez(file: object, items: object, compressed: bool) -> None:
    """Writes a `.npz` file from pairs of a name and an array."""
def _set_print_options(arg0: int, arg1: int, arg2: int, arg3: int, arg4: bool, /) -> None: ...
def _set_printer(printer: object) -> None: ...
def _sliding_window_view(x: ArrayLike | None, window_shape: ShapeLike | None, axis: ShapeLike | None) -> Array: ...
def _stop_gradient(x: ArrayLike) -> Array: ...
def _value_and_grad(function: Any, arguments: list[Array], /) -> tuple[list[Array], list[Array]]: ...
def _vjp(function: Any, arguments: list[Array], /) -> Any: ...
abs: ufunc
def abs_argmax(x: ArrayLike, axis: SupportsIndex | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The first position of the largest magnitude, or of a NaN."""
def abs_argmin(x: ArrayLike, axis: SupportsIndex | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The first position of the smallest magnitude, or of a NaN."""
def abs_max(x: ArrayLike, axis: ShapeLike | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest magnitude; signed integers give int64."""
def abs_mean(x: ArrayLike, axis: ShapeLike | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The mean of the magnitudes."""
def abs_min(x: ArrayLike, axis: ShapeLike | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The smallest magnitude; signed integers give int64."""
def abs_sum(x: ArrayLike, axis: ShapeLike | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The sum of the magnitudes."""
acos: ufunc
acosh: ufunc
add: ufunc
def all(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
    """Whether every element is non-zero."""
def allclose(a: ArrayLike, b: ArrayLike, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
def aminmax(x: ArrayLike, axis: ShapeLike | None = None, *, keepdims: bool = False) -> tuple[Array, ...]:
    """The smallest and the largest element."""
def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle of a complex number from the positive real axis, in degrees if `deg`."""
def any(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
    """Whether any element is non-zero."""
def append(arr: ArrayLike, values: ArrayLike, axis: SupportsIndex | None = None) -> Array:
    """A new array with `values` after the elements of `arr`, both flattened if `axis` is None."""
def arange(start: Number | Array | None = None, stop: Number | Array | None = None, step: Number | Array | None = 1, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """The values from `start` up to but not including `stop`, `step` apart. With no `stop`, from 0 up to `start`."""
def argmax(a: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the largest element, or of the first NaN."""
def argmin(a: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the smallest element, or of the first NaN."""
def argpartition(a: ArrayLike, kth: ShapeLike, axis: SupportsIndex | None = -1, kind: str = 'introselect', order: object = None, descending: bool | None = None) -> Array:
    """The positions along an axis that would partition the array at `kth`."""
def argsort(a: ArrayLike, axis: SupportsIndex | None = -1, kind: str | None = None, order: object = None, *, stable: bool | None = None, descending: bool | None = None) -> Array:
    """The positions along an axis that would sort the array, with equal elements in order and NaN last."""
def argwhere(a: ArrayLike) -> Array:
    """The positions of the non-zero elements, with one row for each."""
def array(object: object, dtype: DTypeLike | None = None, *, copy: bool | None = True, order: Order | None = 'K', subok: bool = False, ndmin: SupportsIndex = 0, device: Device | str | None = None) -> Array:
    """The same as `asarray`, except that by default it copies a Strida array too."""
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the two have the same shape and equal elements."""
def array_split(ary: ArrayLike, indices_or_sections: ShapeLike, axis: SupportsIndex = 0) -> list[Array]:
    """As `split`, but the first pieces may be longer by one."""
def asarray(a: object, dtype: DTypeLike | None = None, order: Order | None = None, *, device: Device | str | None = None, copy: bool | None = None) -> Array:
    """An array from an array of any library, a number, a buffer or nested sequences."""
def ascontiguousarray(a: object, dtype: DTypeLike | None = None) -> Array:
    """The array if it is contiguous in C order, and otherwise a copy that is."""
def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """The array if it is contiguous in F order, and otherwise a copy that is."""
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
def axpy(alpha: Number | Array, x: ArrayLike, y: Array) -> Array:
    """Adds `alpha * x` to `y`, in one pass, and returns `y`."""
def bartlett(M: SupportsIndex, *, device: Device | str | None = None) -> Array:
    """A triangular window of `M` points."""
def bincount(x: ArrayLike, weights: ArrayLike | None = None, minlength: SupportsIndex = 0) -> Array:
    """How often each of 0, 1, 2 ... occurs in a vector of integers, or the sums of their weights."""
bitwise_and: ufunc
bitwise_count: ufunc
bitwise_invert: ufunc
bitwise_left_shift: ufunc
bitwise_or: ufunc
bitwise_right_shift: ufunc
bitwise_xor: ufunc
def blackman(M: SupportsIndex, *, device: Device | str | None = None) -> Array:
    """Blackman's window of `M` points."""
def block(arrays: object) -> Array:
    """Nested lists of arrays, joined along the last axis, then the one before, and so on."""
def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """Views of the arrays in the shape that they all broadcast to; those that had to grow are read-only."""
def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
def broadcast_to(array: ArrayLike, shape: ShapeLike, subok: bool = False) -> Array:
    """A read-only view of the array repeated to fill `shape`."""
def cache_dir() -> str:
    """The folder of compiled GPU kernels (`STRIDA_CACHE_DIR`)."""
def can_cast(from_: object, to: DTypeLike, casting: Casting = 'safe') -> bool:
    """Whether a dtype, or that of an array, casts to another under the rule `casting`."""
cbrt: ufunc
ceil: ufunc
def choose(a: object, choices: object, out: Array | None = None, mode: str = 'raise') -> Array:
    """At each position, the element of the choice that the integer there names."""
def clip(a: object, min: object = None, max: object = None, out: Array | None = None) -> Array:
    """The elements limited to the interval from `min` to `max`; None is no limit."""
def column_stack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the second axis, with vectors as columns."""
def compress(condition: ArrayLike, a: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None) -> Array:
    """The slices along an axis for which the vector `condition` is true."""
def concat(arrays: Sequence[ArrayLike] | Array, axis: SupportsIndex | None = 0, out: Array | None = None, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along an existing axis, or flattened and joined if `axis` is None."""
conj: ufunc
def convolve(a: ArrayLike, v: ArrayLike, mode: str = 'full') -> Array:
    """The discrete convolution of two vectors, where `mode` is 'full', 'same' or 'valid'."""
def copy(a: ArrayLike, order: Order | None = 'K', subok: bool = False) -> Array:
    """A new array with the same elements."""
copysign: ufunc
def copyto(dst: Array, src: ArrayLike, casting: Casting = 'same_kind', where: ArrayLike = True) -> None:
    """Writes `src`, broadcast and cast, to the elements of `dst`. The two may overlap in any way."""
def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> Array:
    """Pearson's correlation coefficient of each pair of variables."""
def correlate(a: ArrayLike, v: ArrayLike, mode: str = 'valid') -> Array:
    """The sum over `j` of `a[i + j] * conj(v[j])`, for each shift `i` that `mode` includes."""
cos: ufunc
cosh: ufunc
def cosine_similarity(u: ArrayLike, v: ArrayLike, *, axis: SupportsIndex = -1, keepdims: bool = False) -> Array:
    """The cosine of the angle between real vectors, or NaN if either is zero."""
def count_nonzero(a: ArrayLike, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
def count_not_close(a: ArrayLike, b: ArrayLike, eps: float = 1e-05, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """How many pairs are neither equal nor finite and within `eps * max(1, abs(a), abs(b))` of each other."""
def cov(m: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, bias: bool = False, ddof: float | None = None, fweights: ArrayLike | None = None, aweights: ArrayLike | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """The covariance of each pair of variables, which are rows if `rowvar` and otherwise columns."""
def cross(a: ArrayLike, b: ArrayLike, axisa: SupportsIndex = -1, axisb: SupportsIndex = -1, axisc: SupportsIndex = -1, axis: SupportsIndex | None = None) -> Array:
    """The cross products of vectors of length three; `axis`, if given, stands for the other three."""
def cumprod(a: ArrayLike, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The running product along an axis, or through all the elements."""
def cumsum(a: ArrayLike, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The running sum along an axis, or through all the elements."""
def cumulative_prod(x: ArrayLike, *, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None, include_initial: bool = False) -> Array:
    """The running product, after a one if `include_initial`."""
def cumulative_sum(x: ArrayLike, *, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None, include_initial: bool = False) -> Array:
    """The running sum, after a zero if `include_initial`."""
def default_device() -> Device:
    """Where new arrays go unless told otherwise (`STRIDA_DEVICE`)."""
deg2rad: ufunc
def delete(arr: ArrayLike, obj: object, axis: SupportsIndex | None = None) -> Array:
    """A new array without the positions `obj`, flattened first if `axis` is None."""
def diag(v: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A matrix with a vector on diagonal `k`, or that diagonal of a matrix."""
def diag_embed(x: ArrayLike, offset: SupportsIndex = 0, axis1: SupportsIndex = -2, axis2: SupportsIndex = -1) -> Array:
    """A square matrix for each vector along the last axis, with that vector on one diagonal."""
def diag_indices(n: SupportsIndex, ndim: SupportsIndex = 2, *, device: Device | str | None = None) -> tuple[Array, ...]:
    """The coordinates of the main diagonal of an array with `ndim` axes of length `n`."""
def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """The coordinates of the main diagonal of an array whose axes have one length."""
def diagflat(v: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A square matrix with all the elements on diagonal `k`."""
def diagonal(a: ArrayLike, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1) -> Array:
    """A read-only view in which one diagonal, as a new last axis, replaces two axes."""
def diff(a: ArrayLike, n: SupportsIndex = 1, axis: SupportsIndex = -1, prepend: ArrayLike | None = None, append: ArrayLike | None = None) -> Array:
    """Each element less the one before it along `axis`, taken `n` times over."""
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The bin of each element, given edges that rise or fall."""
divide: ufunc
divide_no_nan: ufunc
def divmod(x1: ArrayLike, x2: ArrayLike, out1: Array | None = None, out2: Array | None = None, *, out: object = None) -> tuple[Array, Array]:
    """`floor_divide` and `remainder` together."""
def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The sum of products over the last axis of the first array and the second last, or only, axis of `b`."""
def dsplit(ary: ArrayLike, indices_or_sections: ShapeLike) -> list[Array]:
    """`split` along the third axis."""
def dstack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the third axis, after `atleast_3d`."""
def ediff1d(ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> Array:
    """Each element less the one before it in C order, between `to_begin` and `to_end`."""
def einsum(*operands: object, out: Array | None = None, dtype: DTypeLike | None = None, order: Order = 'K', casting: Casting = 'safe', optimize: object = False) -> Array:
    """The sum of products that subscripts such as 'ij,jk->ik' describe, optimised whatever `optimize` says."""
def empty(shape: ShapeLike, dtype: DTypeLike | None = None, order: Order | None = 'C', *, device: Device | str | None = None) -> Array:
    """An array whose elements have no particular value."""
def empty_like(a: ArrayLike, dtype: DTypeLike | None = None, order: Order | None = 'K', subok: bool = True, shape: ShapeLike | None = None, *, device: Device | str | None = None) -> Array:
    """An array like `a` whose elements have no particular value."""
def entropy(x: ArrayLike, axis: ShapeLike | None = None, *, base: float | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """`-sum(x * log(x))`, to which a zero adds nothing; `x` is not normalised first."""
equal: ufunc
exp: ufunc
exp2: ufunc
def expand_dims(a: ArrayLike, axis: ShapeLike = 0) -> Array:
    """A view with new axes of length one, at these positions of the result."""
def explain(*arrays: Array | Sequence[Array]) -> list[KernelInfo]:
    """The kernels that `eval` would run for these arrays. It runs nothing."""
expm1: ufunc
def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements of the flattened `arr` for which the flattened `condition` is true."""
def eye(N: SupportsIndex, M: SupportsIndex | None = None, k: SupportsIndex = 0, dtype: DTypeLike | None = None, order: Order | None = 'C', *, device: Device | str | None = None) -> Array:
    """A matrix with ones on diagonal `k` and zeros elsewhere."""
fabs: ufunc
def fill_diagonal(a: Array, val: object, wrap: bool = False) -> None:
    """Writes `val`, repeated as often as needed, to the main diagonal."""
def first_index(x: ArrayLike, axis: SupportsIndex | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The position of the first non-zero element, or else -1."""
def flatnonzero(a: ArrayLike) -> Array:
    """The positions of the non-zero elements in the flattened array."""
def flip(m: ArrayLike, axis: ShapeLike | None = None) -> Array:
    """A view with the elements reversed along the given axes, or along all."""
def fliplr(m: ArrayLike) -> Array:
    """A view with the second axis reversed."""
def flipud(m: ArrayLike) -> Array:
    """A view with the first axis reversed."""
float_power: ufunc
floor: ufunc
floor_divide: ufunc
fmax: ufunc
fmin: ufunc
fmod: ufunc
def frexp(x: ArrayLike, out1: Array | None = None, out2: Array | None = None, *, out: object = None) -> tuple[Array, Array]:
    """The mantissa and the power of two that `ldexp` would make `x` from."""
def from_dlpack(x: object, *, device: Device | str | None = None, copy: bool | None = None) -> Array:
    """An array that shares the memory of another library's array."""
def full(shape: ShapeLike, fill_value: object, dtype: DTypeLike | None = None, order: Order | None = 'C', *, device: Device | str | None = None) -> Array:
    """An array filled with a number, or with an array that broadcasts to `shape`."""
def full_like(a: ArrayLike, fill_value: ArrayLike, dtype: DTypeLike | None = None, order: Order | None = 'K', subok: bool = True, shape: ShapeLike | None = None, *, device: Device | str | None = None) -> Array:
    """An array filled with `fill_value`, with the shape, dtype, device and order of `a`."""
def fusion_enabled() -> bool:
    """Whether operations are deferred and fused (`STRIDA_FUSION`)."""
gcd: ufunc
def gemm(a: ArrayLike, b: ArrayLike, out: Array | None = None, *, alpha: Number | Array = 1, beta: Number | Array = 0) -> Array:
    """`alpha * a @ b + beta * out`, written to `out`, which is not read if `beta` is zero."""
def gemv(a: ArrayLike, x: ArrayLike, out: Array | None = None, *, alpha: Number | Array = 1, beta: Number | Array = 0) -> Array:
    """`alpha * matvec(a, x) + beta * out`, written to `out`, which is not read if `beta` is zero."""
def geomspace(start: ArrayLike, stop: ArrayLike, num: SupportsIndex = 50, endpoint: bool = True, dtype: DTypeLike | None = None, axis: SupportsIndex = 0, *, device: Device | str | None = None) -> Array:
    """`num` values from `start` to `stop`, each a constant multiple of the one before."""
def gradient(f: ArrayLike, *varargs: ArrayLike, axis: ShapeLike | None = None, edge_order: int = 1) -> Any:
    """The derivative along each axis by central differences, given steps or coordinates."""
greater: ufunc
greater_equal: ufunc
def hamming(M: SupportsIndex, *, device: Device | str | None = None) -> Array:
    """Hamming's window of `M` points."""
def hanning(M: SupportsIndex, *, device: Device | str | None = None) -> Array:
    """Hann's window of `M` points."""
heaviside: ufunc
def histogram(a: ArrayLike, bins: object = 10, range: object = None, density: bool | None = None, weights: ArrayLike | None = None) -> tuple[Array, Array]:
    """The counts and edges of bins, which are given by number, by edges or by an estimator's name."""
def histogram2d(x: ArrayLike, y: ArrayLike, bins: object = 10, range: object = None, density: bool | None = None, weights: ArrayLike | None = None) -> tuple[Array, Array, Array]:
    """How many of the points (`x`, `y`) fall in each cell of a grid, and the grid's edges."""
def histogram_bin_edges(a: ArrayLike, bins: object = 10, range: object = None, weights: ArrayLike | None = None) -> Array:
    """The edges that `histogram` would use."""
def histogramdd(sample: object, bins: object = 10, range: object = None, density: bool | None = None, weights: object = None) -> tuple[Array, list[Array]]:
    """How many points fall in each cell of a grid, and the grid's edges along each axis."""
def hsplit(ary: ArrayLike, indices_or_sections: ShapeLike) -> list[Array]:
    """`split` along the second axis, or along the only one."""
def hstack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the second axis, or end to end if they are vectors."""
hypot: ufunc
i0: ufunc
def identity(n: SupportsIndex, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """The identity matrix with `n` rows."""
ieee_remainder: ufunc
def imag(val: ArrayLike) -> Array:
    """The imaginary part, as a view; read-only zeros if `val` is not complex."""
def indices(dimensions: ShapeLike, dtype: DTypeLike | None = None, sparse: bool = False, *, device: Device | str | None = None) -> Any:
    """Each element's position along each axis of a grid: stacked, or if `sparse` as a tuple."""
def inner(a: ArrayLike, b: ArrayLike) -> Array:
    """The sum of products over the last axis of each array."""
def insert(arr: ArrayLike, obj: object, values: object, axis: SupportsIndex | None = None) -> Array:
    """A new array with `values` before the positions `obj`, flattened first if `axis` is None."""
def interp(x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: Number | Array | None = None, right: Number | Array | None = None, period: float | None = None) -> Array:
    """The piecewise linear function through the points (`xp`, `fp`), at each element of `x`."""
def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The distinct elements that are in both arrays, sorted, and if asked where they are."""
def isclose(a: ArrayLike, b: ArrayLike, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` for each element."""
def iscomplex(x: ArrayLike) -> Array:
    """Whether the imaginary part of each element is not zero."""
isfinite: ufunc
def isin(element: ArrayLike, test_elements: ArrayLike, assume_unique: bool = False, invert: bool = False, *, kind: str | None = None) -> Array:
    """Whether each of `element` equals any of `test_elements`."""
isinf: ufunc
isnan: ufunc
def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each real element is negative infinity."""
def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each real element is positive infinity."""
def isreal(x: ArrayLike) -> Array:
    """Whether the imaginary part of each element is zero."""
def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Vectors of indices or masks, each laid along its own axis, so that as a subscript they pick every combination."""
def kaiser(M: SupportsIndex, beta: float, *, device: Device | str | None = None) -> Array:
    """Kaiser's window of `M` points, which a larger `beta` makes narrower."""
def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block of `b` scaled by each element of `a`."""
def last_index(x: ArrayLike, axis: SupportsIndex | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The position of the last non-zero element, or else -1."""
lcm: ufunc
ldexp: ufunc
less: ufunc
less_equal: ufunc
def lexsort(keys: Sequence[ArrayLike] | Array, axis: SupportsIndex = -1) -> Array:
    """The positions that sort by several keys of one shape, of which the last counts most."""
def linspace(start: ArrayLike, stop: ArrayLike, num: SupportsIndex = 50, endpoint: bool = True, retstep: bool = False, dtype: DTypeLike | None = None, axis: SupportsIndex = 0, *, device: Device | str | None = None) -> Any:
    """`num` evenly spaced values from `start` to `stop`; if `retstep`, with their spacing too."""
log: ufunc
log10: ufunc
log1p: ufunc
log2: ufunc
def log_enabled() -> bool:
    """Whether each kernel writes one line to standard error (`STRIDA_LOG`)."""
logaddexp: ufunc
logaddexp2: ufunc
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
def matvec(x1: ArrayLike, x2: ArrayLike, out: Array | None = None) -> Array:
    """Each matrix of `x1` times the vector along the last axis of `x2`."""
def max(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The largest element, or NaN if there is one."""
maximum: ufunc
maxmag: ufunc
def may_share_memory(a: ArrayLike, b: ArrayLike, max_work: object = None) -> bool:
    """Whether the spans of memory that two arrays cover overlap."""
def mean(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
    """The arithmetic mean over the given axes, or over all."""
def median(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, overwrite_input: bool = False, keepdims: bool = False) -> Array:
    """The middle element or the mean of the middle two, or NaN if there is one."""
def memory_pool(device: Device | str | None = None) -> MemoryPool:
    """The allocator of `device`, or of the default device."""
def meshgrid(*xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = 'xy') -> tuple[Array, ...]:
    """Each coordinate at every point of the grid that the flattened arrays span."""
def min(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The smallest element, or NaN if there is one."""
minimum: ufunc
minmag: ufunc
def minmax(a: ArrayLike, axis: ShapeLike | None = None, out: object = None, keepdims: bool = False, initial: object = None, where: ArrayLike = True) -> tuple[Array, Array]:
    """The smallest and the largest element; `out` and `initial` may have an entry for each."""
def modf(x: ArrayLike, out1: Array | None = None, out2: Array | None = None, *, out: object = None) -> tuple[Array, Array]:
    """The fractional and the whole part, each with the sign of `x`."""
def moveaxis(a: ArrayLike, source: ShapeLike, destination: ShapeLike) -> Array:
    """A view with the `source` axes moved to `destination`, and the others left in order."""
multiply: ufunc
def nan_to_num(x: object, copy: bool = True, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Array:
    """`x` with NaN and the infinities replaced by finite numbers; in place if not `copy`."""
def nanargmax(a: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the largest element that is not NaN."""
def nanargmin(a: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the smallest element that is not NaN."""
def nancumprod(a: ArrayLike, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The running product, with NaN counted as one."""
def nancumsum(a: ArrayLike, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The running sum, with NaN counted as zero."""
def nanmax(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The largest element that is not NaN, or NaN if there is none."""
def nanmean(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
    """The mean of the elements that are not NaN."""
def nanmedian(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, overwrite_input: bool = False, keepdims: bool = False) -> Array:
    """The median of the elements that are not NaN."""
def nanmin(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The smallest element that is not NaN, or NaN if there is none."""
def nanpercentile(a: ArrayLike, q: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, overwrite_input: bool = False, method: str = 'linear', keepdims: bool = False, *, weights: ArrayLike | None = None) -> Array:
    """The percentiles of the elements that are not NaN."""
def nanprod(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The product, with NaN counted as one."""
def nanquantile(a: ArrayLike, q: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, overwrite_input: bool = False, method: str = 'linear', keepdims: bool = False, *, weights: ArrayLike | None = None) -> Array:
    """The quantiles of the elements that are not NaN."""
def nanstd(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True, mean: ArrayLike | None = None, correction: float | None = None) -> Array:
    """The standard deviation of the elements that are not NaN."""
def nansum(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The sum, with NaN counted as zero."""
def nanvar(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True, mean: ArrayLike | None = None, correction: float | None = None) -> Array:
    """The variance of the elements that are not NaN."""
negative: ufunc
nextafter: ufunc
def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """The positions of the non-zero elements, as one array for each axis."""
not_equal: ufunc
def num_threads() -> int:
    """How many threads run a CPU kernel (`STRIDA_NUM_THREADS`)."""
def ones(shape: ShapeLike, dtype: DTypeLike | None = None, order: Order | None = 'C', *, device: Device | str | None = None) -> Array:
    """An array of ones."""
def ones_like(a: ArrayLike, dtype: DTypeLike | None = None, order: Order | None = 'K', subok: bool = True, shape: ShapeLike | None = None, *, device: Device | str | None = None) -> Array:
    """Ones with the shape, dtype, device and order of `a`."""
def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of each element of `a` times each of `b`."""
def packbits(a: ArrayLike, axis: SupportsIndex | None = None, bitorder: str = 'big') -> Array:
    """Bytes whose bits say which elements are not zero; zeros fill the last byte."""
def pad(array: ArrayLike, pad_width: object, mode: str = 'constant', *, constant_values: object = None, end_values: object = None, stat_length: object = None, reflect_type: str = 'even') -> Array:
    """A new array with `pad_width` more elements before and after along each axis."""
def partition(a: ArrayLike, kth: ShapeLike, axis: SupportsIndex | None = -1, kind: str = 'introselect', order: object = None, descending: bool | None = None) -> Array:
    """A copy of `a` with sorted elements at `kth`, smaller ones before and larger ones after."""
def percentile(a: ArrayLike, q: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, overwrite_input: bool = False, method: str = 'linear', keepdims: bool = False, *, weights: ArrayLike | None = None) -> Array:
    """The percentiles `q`, from 0 to 100, whose axes come first in the result."""
def permute_dims(a: ArrayLike, axes: ShapeLike | None = None) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `a`, or with the axes reversed."""
def place(arr: Array, mask: ArrayLike, vals: object) -> None:
    """Where `mask` is true, writes the next of `vals`, which start again when they run out."""
def poly(seq_of_zeros: ArrayLike) -> Array:
    """The polynomial with these zeros, or the characteristic one of a square matrix."""
def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The sum of two polynomials."""
def polyder(p: ArrayLike, m: SupportsIndex = 1) -> Array:
    """The derivative of a polynomial, taken `m` times."""
def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Array, ...]:
    """The quotient and the remainder of two polynomials."""
def polyfit(x: ArrayLike, y: ArrayLike, deg: SupportsIndex, rcond: float | None = None, full: bool = False, w: ArrayLike | None = None, cov: object = False) -> Any:
    """The polynomial of degree `deg` that fits the points best by least squares."""
def polyint(p: ArrayLike, m: SupportsIndex = 1, k: ArrayLike | None = None) -> Array:
    """The antiderivative of a polynomial, taken `m` times with the constants `k`."""
def polymul(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The product of two polynomials."""
def polysub(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The difference of two polynomials."""
def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial at `x` whose coefficients, highest degree first, are along axis 0 of `p`."""
positive: ufunc
pow: ufunc
def precompile_architecture() -> str:
    """The GPU architecture that fused CPU kernels are also compiled for, or '' (`STRIDA_PRECOMPILE`)."""
def prod(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The product over the given axes, or over all; bool and integers widen to 64 bits."""
def promote_types(type1: DTypeLike, type2: DTypeLike) -> numpy.dtype[Any]:
    """The smallest dtype that both can be cast to safely."""
def ptp(a: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
def put(a: Array, ind: ArrayLike, v: object, mode: str = 'raise') -> None:
    """Writes values, repeated as often as needed, to the elements at flat positions."""
def put_along_axis(arr: Array, indices: ArrayLike, values: object, axis: SupportsIndex | None) -> None:
    """Writes `values` to the elements that `take_along_axis` would read."""
def putmask(a: Array, mask: ArrayLike, values: object) -> None:
    """Where `mask` is true, writes the element at the same position of `values`, repeated to fit."""
def quantile(a: ArrayLike, q: ArrayLike, axis: ShapeLike | None = None, out: Array | None = None, overwrite_input: bool = False, method: str = 'linear', keepdims: bool = False, *, weights: ArrayLike | None = None) -> Array:
    """The quantiles `q`, from 0 to 1, whose axes come first in the result."""
rad2deg: ufunc
def ravel(a: ArrayLike, order: Order | None = 'C') -> Array:
    """The elements as a contiguous 1-d array, which is a view where possible."""
def ravel_multi_index(multi_index: object, dims: ShapeLike, mode: object = 'raise', order: Order = 'C') -> Array:
    """The flat position, in an array of shape `dims`, of each set of coordinates."""
def real(val: ArrayLike) -> Array:
    """The real part, as a view."""
reciprocal: ufunc
relative_error: ufunc
remainder: ufunc
def repeat(a: ArrayLike, repeats: object, axis: SupportsIndex | None = None) -> Array:
    """Each element repeated a number of times along one axis, or in C order if `axis` is None."""
def reset_stats() -> None:
    """Sets the kernel counts to zero, and the peak to the bytes now in use."""
def reshape(a: ArrayLike, shape: ShapeLike, order: Order | None = 'C', *, copy: bool | None = None) -> Array:
    """The same elements in another shape, as a view where possible; one length may be -1, to be inferred."""
def resize(a: ArrayLike, new_shape: ShapeLike) -> Array:
    """A new array with the elements in C order, which start again when they run out."""
def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> numpy.dtype[Any]:
    """The dtype that these dtypes, arrays and numbers promote to."""
rint: ufunc
def rms(x: ArrayLike, axis: ShapeLike | None = None, *, out: Array | None = None, keepdims: bool = False) -> Array:
    """The square root of the mean of the squared magnitudes."""
def roll(a: ArrayLike, shift: ShapeLike, axis: ShapeLike | None = None) -> Array:
    """The elements shifted along the given axes, or in C order; those that fall off come round again."""
def rollaxis(a: ArrayLike, axis: SupportsIndex, start: SupportsIndex = 0) -> Array:
    """A view with `axis` moved to just before the axis that is now at `start`."""
def roots(p: ArrayLike) -> Array:
    """The zeros of a polynomial, whose coefficients start at the highest degree."""
def rot90(m: ArrayLike, k: SupportsIndex = 1, axes: ShapeLike = (0, 1)) -> Array:
    """A view rotated by `k` quarter turns, from the first of `axes` towards the second."""
rotl: ufunc
rotr: ufunc
def round(a: ArrayLike, decimals: SupportsIndex = 0, out: Array | None = None) -> Array:
    """The nearest number with so many decimal places, with ties going to the even one."""
round_half_away: ufunc
rsqrt: ufunc
def save_safetensors(file: PathLike | Writable, arrays: object, metadata: object = None) -> None:
    """Writes a mapping of names to arrays, and one of strings, as a `.safetensors` file."""
def scal(alpha: Number | Array, x: Array) -> Array:
    """Multiplies `x` by `alpha` in place, and returns `x`."""
def searchsorted(a: ArrayLike, v: ArrayLike, side: str = 'left', sorter: ArrayLike | None = None) -> Array:
    """The position at which each of `v` would be inserted to keep the 1-d array sorted."""
def select(condlist: object, choicelist: object, default: object = 0) -> Array:
    """At each position, the element of the first choice whose condition holds, or `default`."""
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
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements of `ar1` that are not in `ar2`, sorted unless `assume_unique`."""
def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements that are in just one of the arrays, sorted."""
def shares_memory(a: ArrayLike, b: ArrayLike, max_work: object = None) -> bool:
    """Whether some byte belongs to an element of both arrays."""
sign: ufunc
signbit: ufunc
sin: ufunc
sinc: ufunc
sinc_unnormalized: ufunc
sinh: ufunc
def sort(a: ArrayLike, axis: SupportsIndex | None = -1, kind: str | None = None, order: object = None, *, stable: bool | None = None, descending: bool | None = None) -> Array:
    """A copy of `a` that is sorted along an axis, with equal elements in order and NaN last."""
def sort_complex(a: ArrayLike) -> Array:
    """`a` sorted along its last axis, as complex numbers."""
spacing: ufunc
def split(ary: ArrayLike, indices_or_sections: ShapeLike, axis: SupportsIndex = 0) -> list[Array]:
    """Views of so many equal pieces of one axis, or of those between given positions."""
sqrt: ufunc
square: ufunc
def squeeze(a: ArrayLike, axis: ShapeLike | None = None) -> Array:
    """A view without the given axes, which must have length one, or without any of length one."""
def stack(arrays: Sequence[ArrayLike] | Array, axis: SupportsIndex = 0, out: Array | None = None, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """Arrays of one shape joined along a new axis."""
def stats() -> dict[str, int]:
    """Counters for the whole process, over all devices."""
def std(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True, mean: ArrayLike | None = None, correction: float | None = None) -> Array:
    """The standard deviation: the square root of `var`."""
subtract: ufunc
def sum(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False, initial: Number | Array | None = None, where: ArrayLike = True) -> Array:
    """The sum over the given axes, or over all; bool and integers widen to 64 bits."""
def swapaxes(a: ArrayLike, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    """A view with two axes exchanged."""
def synchronize(device: Device | str | None = None) -> None:
    """Starts every pending array that the program holds on `device`, or on any device, and waits for them."""
def take(a: ArrayLike, indices: ArrayLike, axis: SupportsIndex | None = None, out: Array | None = None, mode: str = 'raise') -> Array:
    """The subarrays at `indices` along `axis`, or the elements at flat positions if that is None."""
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: SupportsIndex | None = -1) -> Array:
    """From each line along `axis`, the elements that the matching line of `indices` picks."""
tan: ufunc
tanh: ufunc
def tensordot(a: ArrayLike, b: ArrayLike, axes: object = 2) -> Array:
    """The sum of products over two lists of axes, or over so many last axes of `a` and first axes of `b`."""
def tile(A: ArrayLike, reps: ShapeLike) -> Array:
    """The whole of `A` repeated `reps` times along each axis."""
def top_k(a: ArrayLike, k: SupportsIndex, *, axis: SupportsIndex | None = -1, mode: str = 'largest', sorted: bool = True) -> tuple[Array, ...]:
    """The `k` largest or smallest elements along an axis, and their positions; NaN counts last."""
def trace(a: ArrayLike, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The sum along one diagonal."""
def transpose(a: ArrayLike, axes: ShapeLike | None = None) -> Array:
    """A view with the axes reversed, or permuted if `axes` is given."""
def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: SupportsIndex = -1) -> Array:
    """The integral along `axis` of samples that were taken at `x`, or `dx` apart."""
def tri(N: SupportsIndex, M: SupportsIndex | None = None, k: SupportsIndex = 0, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """A matrix with ones on and below diagonal `k`, and zeros above it."""
def tril(m: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A copy with zeros above diagonal `k` of the last two axes."""
def tril_indices(n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None, *, device: Device | str | None = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements on and below diagonal `k` of a matrix."""
def tril_indices_from(arr: ArrayLike, k: SupportsIndex = 0) -> tuple[Array, ...]:
    """The rows and the columns of the elements on and below diagonal `k` of a matrix."""
def trim_zeros(filt: ArrayLike, trim: str = 'fb', axis: ShapeLike | None = None) -> Array:
    """A view without the zeros at the front ('f') and back ('b') of the given axes, or of all."""
def triu(m: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A copy with zeros below diagonal `k` of the last two axes."""
def triu_indices(n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None, *, device: Device | str | None = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements on and above diagonal `k` of a matrix."""
def triu_indices_from(arr: ArrayLike, k: SupportsIndex = 0) -> tuple[Array, ...]:
    """The rows and the columns of the elements on and above diagonal `k` of a matrix."""
trunc: ufunc
trunc_divide: ufunc
def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The distinct elements that are in either array, sorted."""
def unique(ar: ArrayLike, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False, axis: SupportsIndex | None = None, *, equal_nan: bool = True, sorted: bool = True) -> Any:
    """The distinct elements or slices, sorted, and if asked where and how often they occur."""
def unique_values(x: ArrayLike) -> Array:
    """The distinct elements, sorted, with every NaN distinct."""
def unpackbits(a: ArrayLike, axis: SupportsIndex | None = None, count: SupportsIndex | None = None, bitorder: str = 'big') -> Array:
    """The bits of a uint8 array: the first `count`, or if that is negative all but so many."""
def unravel_index(indices: ArrayLike, shape: ShapeLike, order: Order = 'C') -> tuple[Array, ...]:
    """The coordinates, in an array of `shape`, of each flat position."""
def unstack(x: ArrayLike, *, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """The subarray at each position of one axis."""
def unwrap(p: ArrayLike, discont: float | None = None, axis: SupportsIndex = -1, *, period: Number | Array = 6.283185307179586) -> Array:
    """The phases with whole periods added, so that no step along `axis` is over half a period."""
def vander(x: ArrayLike, N: SupportsIndex | None = None, increasing: bool = False) -> Array:
    """The matrix whose `N` columns are the powers of the vector `x`, down to the zeroth."""
def var(a: ArrayLike, axis: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True, mean: ArrayLike | None = None, correction: float | None = None) -> Array:
    """The variance, whose divisor is the number of elements less `ddof` or `correction`."""
def vdot(a: ArrayLike, b: ArrayLike) -> Array:
    """The dot product of the flattened arrays, with `a` conjugated."""
def vecdot(x1: ArrayLike, x2: ArrayLike, out: Array | None = None, *, axis: SupportsIndex = -1) -> Array:
    """The dot products of the vectors along `axis`, with `x1` conjugated and other axes broadcast."""
def vecmat(x1: ArrayLike, x2: ArrayLike, out: Array | None = None) -> Array:
    """The conjugate of each vector along the last axis of `x1` times the matrix of `x2`."""
def vsplit(ary: ArrayLike, indices_or_sections: ShapeLike) -> list[Array]:
    """`split` along the first axis of an array that has at least two."""
def vstack(tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The arrays joined along the first axis, with vectors as rows."""
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike) -> Array:
    """`x1` where `condition` is true, and `x2` elsewhere."""
@overload
def where(condition: ArrayLike) -> tuple[Array, ...]:
    """The same as `nonzero(condition)`."""
def zeros(shape: ShapeLike, dtype: DTypeLike | None = None, order: Order | None = 'C', *, device: Device | str | None = None) -> Array:
    """An array of zeros."""
def zeros_like(a: ArrayLike, dtype: DTypeLike | None = None, order: Order | None = 'K', subok: bool = True, shape: ShapeLike | None = None, *, device: Device | str | None = None) -> Array:
    """Zeros with the shape, dtype, device and order of `a`."""
