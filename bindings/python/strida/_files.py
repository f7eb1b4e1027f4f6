"""Arrays in `.npy`, `.npz` and `.safetensors` files, with NumPy's signatures."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy

from strida import _core, exceptions

if TYPE_CHECKING:
    from strida._annotations import ArrayLike, DTypeLike, PathLike, Readable, Writable

__all__ = ["Archive", "fromfile", "load", "save", "savez", "savez_compressed"]


class _Attributes:
    def __init__(self, archive: Archive) -> None:
        self.__archive = archive

    def __getattr__(self, name: str) -> _core.Array:
        if name.startswith("_Attributes__") or name not in self.__archive:
            raise AttributeError(name)
        return self.__archive[name]

    def __dir__(self) -> list[str]:
        return self.__archive.files


class Archive(Mapping[str, _core.Array]):
    """An open `.npz` or `.safetensors` file: a mapping that reads an array each time it is asked for one."""

    __module__ = "strida"

    def __init__(self, opened: _core._Archive) -> None:
        self._opened = opened
        self._names = tuple(opened.files())

    @property
    def files(self) -> list[str]:
        """The arrays' names, in the file's order."""
        return list(self._names)

    @property
    def metadata(self) -> dict[str, str]:
        """The free text of a `.safetensors` file."""
        return self._opened.metadata()

    @property
    def f(self) -> _Attributes:
        """The arrays as attributes: `archive.f.weights`."""
        return _Attributes(self)

    def close(self) -> None:
        """Lets go of the file. A file object that was passed to `load` stays open."""
        self._opened.close()

    def __getitem__(self, name: str) -> _core.Array:
        if name not in self:
            raise KeyError(f"{name} is not a file in the archive")
        return self._opened.read(name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._opened.contains(str(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<strida.Archive with keys: {', '.join(self._names[:5])}{', ...' if len(self) > 5 else ''}>"

    def __reduce__(self) -> Any:
        raise exceptions.TypeError("pickle: an Archive is an open file; dict(archive) reads its arrays")


def load(
    file: PathLike | Readable,
    mmap_mode: str | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: str = "ASCII",
    *,
    max_header_size: int | None = None,
    device: _core.Device | str | None = None,
    max_bytes: int | None = None,
) -> Any:
    """The array in a `.npy` file, or an `Archive` of those in a `.npz` or `.safetensors` file.

    `mmap_mode` ("r", "r+" or "c") maps a `.npy` file into the CPU's memory. An array of more than `max_bytes` is
    refused. Nothing in a file is ever unpickled or evaluated, so NumPy's other arguments have no effect.
    """
    loaded = _core._load(file, mmap_mode, device, max_bytes)
    return loaded if isinstance(loaded, _core.Array) else Archive(loaded)


def save(file: PathLike | Writable, arr: ArrayLike | Mapping[str, ArrayLike], allow_pickle: bool = True) -> None:
    """Writes an array as a `.npy` file, adding that suffix if need be, or a mapping to a `.safetensors` path."""
    if not isinstance(arr, Mapping):
        _core._save(file, arr)
    elif isinstance(file, str | bytes | os.PathLike) and os.fsdecode(file).endswith(".safetensors"):
        _core.save_safetensors(file, arr)
    else:
        raise exceptions.TypeError("save: a .npy file holds one array; write a mapping with savez or save_safetensors")


def _named(positional: tuple[ArrayLike, ...], keywords: dict[str, ArrayLike]) -> list[tuple[str, ArrayLike]]:
    return [*keywords.items(), *((f"arr_{index}", array) for index, array in enumerate(positional))]


def savez(file: PathLike | Writable, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Writes arrays as an uncompressed `.npz` file, under their keywords or as `arr_0`, `arr_1` and so on."""
    _core._savez(file, _named(args, kwds), False)


def savez_compressed(file: PathLike | Writable, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Writes arrays as a deflated `.npz` file, under their keywords or as `arr_0`, `arr_1` and so on."""
    _core._savez(file, _named(args, kwds), True)


def fromfile(
    file: PathLike | Readable,
    dtype: DTypeLike | None = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: _core.Array | None = None,
    device: _core.Device | str | None = None,
) -> _core.Array:
    """A vector of up to `count` elements from a file with no header: bytes, or text if there is a separator."""
    if device is None and isinstance(like, _core.Array):
        device = like.device
    element = _core.result_type(dtype) if isinstance(dtype, str) and dtype == "bfloat16" else numpy.dtype(dtype)
    if not sep:
        return _core._fromfile(file, element.newbyteorder("="), count, offset, element.byteorder == ">", device)
    # NumPy parses no bfloat16, and misreads the other byte order.
    parsed = numpy.dtype(float) if element.name == "bfloat16" else element.newbyteorder("=")
    values = numpy.fromfile(file, parsed, count, sep, offset)  # type: ignore[arg-type]
    return _core.asarray(values, element.newbyteorder("="), device=device)


def _as_text(array: _core.Array, separator: str, template: str) -> numpy.ndarray[Any, Any]:
    """The bytes that `Array.tofile` writes when it has a separator."""
    words = ((template or "%s") % value for value in array.ravel().tolist())
    return numpy.frombuffer(separator.join(words).encode(), numpy.uint8)
