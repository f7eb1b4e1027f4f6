"""`loadtxt` and `savetxt`. The library reads and writes the text; this brings Python's files and codecs to it."""

import codecs
import contextlib
import importlib
import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, SupportsIndex

from strida import _core, exceptions
from strida._core import Array, Device

__all__ = ["loadtxt", "savetxt"]

_Path = str | os.PathLike[str] | os.PathLike[bytes]
_Converter = Callable[[Any], Any]

# The module for each suffix, and its compressor. The library handles gzip itself.
_COMPRESSIONS = {
    ".bz2": ("bz2", "BZ2Compressor"),
    ".xz": ("lzma", "LZMACompressor"),
    ".lzma": ("lzma", "LZMACompressor"),
}
_PIECE_SIZE = 1 << 16


def _suffix(path: _Path) -> str:
    return os.path.splitext(os.fsdecode(path))[1].lower()


def _text(mark: Any) -> Any:
    return mark.decode("latin-1") if isinstance(mark, bytes) else mark


def _pieces(file: Any) -> Iterator[Any]:
    while piece := file.read(_PIECE_SIZE):
        yield piece


def _source(fname: Any, encoding: str | None, by_lines: bool, stack: contextlib.ExitStack) -> tuple[Any, bool]:
    """A path or an iterator of strings, and whether each of those is one line."""
    if isinstance(fname, str | os.PathLike):
        suffix = _suffix(fname)
        if encoding is None and suffix not in _COMPRESSIONS:
            return os.fspath(fname), False
        module = "gzip" if suffix == ".gz" else _COMPRESSIONS.get(suffix, ("io",))[0]
        fname, by_lines = stack.enter_context(importlib.import_module(module).open(fname, "rb")), False
    if isinstance(fname, bytes) or not isinstance(fname, Iterable):
        raise exceptions.ValueError(f"loadtxt: expected a path, a file or lines, but got {type(fname).__name__}")
    if isinstance(fname, io.IOBase):
        pieces = iter(fname) if by_lines else _pieces(fname)
        if encoding is not None and not isinstance(fname, io.TextIOBase):
            return codecs.iterdecode(pieces, encoding), False
        return pieces, by_lines
    if encoding is None:
        return iter(fname), True
    return (line.decode(encoding) if isinstance(line, bytes) else line for line in fname), True


def _taking_bytes(converter: _Converter) -> _Converter:
    return lambda cell: converter(cell.encode("latin-1"))


def loadtxt(
    fname: _Path | Iterable[str] | Iterable[bytes],
    dtype: Any = float,
    comments: str | bytes | Sequence[str | bytes] | None = "#",
    delimiter: str | bytes | None = None,
    converters: _Converter | Mapping[int, _Converter] | None = None,
    skiprows: SupportsIndex | None = None,
    usecols: SupportsIndex | Iterable[SupportsIndex] | None = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: SupportsIndex | None = None,
    *,
    quotechar: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    filling_values: complex | None = None,
    device: Device | str | None = None,
    like: Any = None,
) -> Array:
    """The table of numbers in a text file or in lines of text, below any title and header.

    Whatever NumPy reads is read alike. Otherwise the delimiter, the quotes and the decimal mark are those that the text
    shows, and a text that could be read in two ways is refused with the argument that settles it. `decimal` is "." or
    ","; `thousands` stands between groups of digits; `filling_values` is the value of empty cells.
    """
    if isinstance(converters, Mapping):
        converters = dict(converters)
    if encoding == "bytes":
        encoding = None
        if isinstance(converters, dict):
            converters = {column: _taking_bytes(converter) for column, converter in converters.items()}
        elif callable(converters):
            converters = _taking_bytes(converters)
    if encoding is None and converters is not None and not isinstance(fname, str | os.PathLike):
        encoding = "latin-1"  # what NumPy's converters see of a binary file
    if usecols is not None:
        try:
            usecols = list(usecols)  # type: ignore[arg-type]
        except TypeError:
            usecols = [usecols]  # type: ignore[list-item]
    marks = [comments] if isinstance(comments, str | bytes) else [] if comments is None else comments
    arguments = {
        "dtype": float if dtype is None else dtype,
        "comments": [_text(mark) for mark in marks],
        "delimiter": _text(delimiter),
        "converters": converters,
        "skiprows": skiprows,
        "usecols": usecols,
        "unpack": unpack,
        "ndmin": ndmin,
        "max_rows": max_rows,
        "quotechar": quotechar,
        "decimal": decimal,
        "thousands": thousands,
        "filling_values": filling_values,
        "device": like.device if device is None and isinstance(like, Array) else device,
    }
    with contextlib.ExitStack() as stack:
        # With `max_rows`, the lines after the last row stay in the file for its next reader.
        table = _core._loadtxt(*_source(fname, encoding, max_rows is not None, stack), arguments)
    if table.ndim > 0 and table.shape[-1 if unpack else 0] == 0:
        warnings.warn(f'loadtxt: input contained no data: "{fname}"', UserWarning, stacklevel=2)
    return table


class _Encoder:
    """Gives the bytes for each stretch of text, and for no text, those that end the file."""

    def __init__(self, encoding: str, suffix: str = "") -> None:
        self._encoder = codecs.getincrementalencoder(encoding)()
        self._has_begun = False
        self._compressor = None
        if suffix in _COMPRESSIONS:
            module, name = _COMPRESSIONS[suffix]
            self._compressor = getattr(importlib.import_module(module), name)()

    def __call__(self, text: str) -> bytes:
        self._has_begun |= bool(text)
        data = self._encoder.encode(text, final=not text) if self._has_begun else b""
        if self._compressor is not None:
            data = self._compressor.compress(data) + (b"" if text else self._compressor.flush())
        return data


class _TextFile:
    """Passes text to a file object, or bytes if it refuses text."""

    encoding = "utf-8"  # by which the library knows a file in text mode

    def __init__(self, file: Any, encoding: str) -> None:
        self._file = file
        self._encode = _Encoder(encoding)
        self._takes_text = True

    def write(self, text: str) -> None:
        if self._takes_text:
            try:
                self._file.write(text)
            except TypeError:
                self._takes_text = False
        if not self._takes_text:
            self._file.write(self._encode(text))


def savetxt(
    fname: Any,
    X: Any,
    fmt: str | Sequence[str] = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Writes an array of one or two axes as text, with the bytes that NumPy writes; a file is replaced atomically."""
    if not isinstance(fmt, str | list | tuple):
        raise exceptions.ValueError(f"savetxt: fmt must be a string or a list of them, but is {fmt!r}")
    encoder = None
    if isinstance(fname, str | os.PathLike):
        if encoding is not None or _suffix(fname) in _COMPRESSIONS:
            encoder = _Encoder(encoding or "utf-8", _suffix(fname))
    elif hasattr(fname, "write"):
        fname = _TextFile(fname, encoding or "latin-1")
    else:
        raise exceptions.ValueError(f"savetxt: expected a path or a file, but got {type(fname).__name__}")
    arguments = {
        "fmt": fmt,
        "delimiter": delimiter,
        "newline": newline,
        "header": header,
        "footer": footer,
        "comments": comments,
    }
    _core._savetxt(fname, X, encoder, arguments)
