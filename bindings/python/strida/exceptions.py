"""The exceptions that Strida raises. Each is a `strida.Error`, and also the type that NumPy raises in its place."""

import builtins
from typing import Any

import numpy.exceptions
import numpy.linalg

# Strida never gives these warnings, but programs filter them.
from numpy.exceptions import ComplexWarning as ComplexWarning
from numpy.exceptions import RankWarning as RankWarning
from numpy.exceptions import VisibleDeprecationWarning as VisibleDeprecationWarning

__all__ = [
    "AxisError",
    "BufferError",
    "CompileError",
    "ComplexWarning",
    "DeviceError",
    "EOFError",
    "Error",
    "FileError",
    "IndexError",
    "LinAlgError",
    "OutOfMemoryError",
    "OverflowError",
    "RankWarning",
    "SyncWarning",
    "TypeError",
    "ValueError",
    "VisibleDeprecationWarning",
    "ZeroDivisionError",
]
__dir__ = __all__.copy


class Error(Exception):
    """The base of every exception that Strida raises."""


class ValueError(Error, builtins.ValueError):
    """An argument has a shape or value that the operation cannot use."""


class AxisError(ValueError, numpy.exceptions.AxisError):
    """An axis is out of range."""


class LinAlgError(ValueError, numpy.linalg.LinAlgError):
    """A matrix does not suit the operation: it is not square, say, or is singular."""


class EOFError(ValueError, builtins.EOFError):
    """There was not one byte to load, as after the last of several arrays in a stream."""


class TypeError(Error, builtins.TypeError):
    """The operation is not defined for a type or dtype, or a cast is not allowed."""


class IndexError(Error, builtins.IndexError):
    """An index is out of range or malformed."""


class OverflowError(Error, builtins.OverflowError):
    """A number does not fit the dtype that it must take."""


class ZeroDivisionError(Error, builtins.ZeroDivisionError):
    """Weights sum to zero."""


class DeviceError(Error, RuntimeError):
    """A device is missing or has failed, or operands are on different devices."""


class CompileError(DeviceError):
    """CUDA code does not compile, link or load. The message has the log and the numbered source."""

    log: str = ""
    source: str = ""


class OutOfMemoryError(Error, MemoryError):
    """A device ran out of memory. Every array is intact."""


class BufferError(Error, builtins.BufferError):
    """Memory cannot be shared with another library in the way that was asked."""


class SyncWarning(UserWarning):
    """The host waited for a GPU. It is given only after `strida.cuda.set_sync_warnings_enabled(True)`."""


class FileError(Error, OSError):
    """The operating system refused a file operation. It is also `FileNotFoundError` or the like, as `errno` says."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _file_error, (self.errno, self.strerror)


_file_error_types: dict[type[OSError], type[FileError]] = {OSError: FileError}


def _file_error(errno: int, message: str) -> FileError:
    builtin = type(OSError(errno, message))
    if builtin not in _file_error_types:
        _file_error_types[builtin] = type(builtin.__name__, (FileError, builtin), {"__module__": __name__})
    return _file_error_types[builtin](errno, message)
