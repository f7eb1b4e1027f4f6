"""The values of `Array.flags` and `Array.flat`."""

from __future__ import annotations

import operator
from typing import Any

from strida import _core, exceptions

_FLAGS = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "CONTIGUOUS", "FORTRAN", "FORC", "FNC")
_SHORT_KEYS = {name[0]: name for name in _FLAGS[:5]}


class Flags:
    """An array's layout and access, under NumPy's names: `x.flags.c_contiguous` or `x.flags["C_CONTIGUOUS"]`."""

    __slots__ = ("_array",)
    aligned = True

    def __init__(self, array: _core.Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return _core._is_contiguous(self._array, "C")

    @property
    def f_contiguous(self) -> bool:
        return _core._is_contiguous(self._array, "F")

    contiguous = c_contiguous
    fortran = f_contiguous

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        return _core._is_writable(self._array)

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array.setflags(write=value)

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, self._attribute(key)))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, self._attribute(key), value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and all(self[name] == other[name] for name in _FLAGS)

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _SHORT_KEYS.values())

    @staticmethod
    def _attribute(key: str) -> str:
        name = _SHORT_KEYS.get(key, key)
        if name not in _FLAGS:
            raise KeyError(key)
        return name.lower()


class flatiter:
    """The elements of an array in C order, whatever its layout: an iterator that also takes 1-d subscripts."""

    __module__ = "strida"
    __slots__ = ("base", "index")

    def __init__(self, base: _core.Array) -> None:
        self.base = base
        self.index = 0

    @property
    def coords(self) -> tuple[int, ...]:
        """The subscript of the next element."""
        return self._subscript(self.index)

    def copy(self) -> _core.Array:
        """The elements as a new vector."""
        return self.base.flatten()

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> flatiter:
        return self

    def __next__(self) -> _core.Array:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self.base[self._subscript(self.index - 1)]

    def __getitem__(self, key: Any) -> _core.Array:
        if (subscript := self._one_element(key)) is not None:
            return self.base[subscript]
        return self.base.reshape(-1)[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        base = self.base
        if (subscript := self._one_element(key)) is not None:
            base[subscript] = value
            return
        values = _core.asarray(value, base.dtype, device=base.device)
        if values.size == 1 and base.flags.c_contiguous:
            base.reshape(-1)[key] = values.reshape(())
            return
        if isinstance(key, slice):
            positions = _core.arange(*key.indices(base.size), device=base.device)
        else:
            positions = _core.arange(base.size, device=base.device)[key]
        if values.size == positions.size and base.flags.c_contiguous:
            base.reshape(-1)[key] = values.reshape(positions.shape)
        elif values.size > 0:
            # Too few values are repeated.
            _core.put(base, positions, values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.ravel().__array__(dtype, copy)

    # Through these, an argument that is a flatiter stays on its device.
    def __dlpack__(self, **options: Any) -> Any:
        return self.copy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.base.__dlpack_device__()

    def __eq__(self, other: Any) -> _core.Array:  # type: ignore[override]
        return _core.equal(self.copy(), other)

    def __ne__(self, other: Any) -> _core.Array:  # type: ignore[override]
        return _core.not_equal(self.copy(), other)

    def __lt__(self, other: Any) -> _core.Array:
        return _core.less(self.copy(), other)

    def __le__(self, other: Any) -> _core.Array:
        return _core.less_equal(self.copy(), other)

    def __gt__(self, other: Any) -> _core.Array:
        return _core.greater(self.copy(), other)

    def __ge__(self, other: Any) -> _core.Array:
        return _core.greater_equal(self.copy(), other)

    def _subscript(self, position: int) -> tuple[int, ...]:
        shape = self.base.shape
        inner: tuple[int, ...] = ()
        for length in shape[:0:-1]:
            position, place = divmod(position, length or 1)
            inner = (place, *inner)
        return (position, *inner) if shape else ()

    def _one_element(self, key: Any) -> tuple[int, ...] | None:
        """The array's subscript for a key that is an integer."""
        if isinstance(key, bool):
            return None
        try:
            position = operator.index(key)
        except TypeError:
            return None
        size = self.base.size
        if not -size <= position < size:
            raise exceptions.IndexError(f"flat: index {position} is out of bounds for size {size}")
        return self._subscript(position % size)
