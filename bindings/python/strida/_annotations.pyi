"""The names that signatures use for kinds of argument."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

import numpy
import numpy.typing

class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class Readable(Protocol):
    def read(self, size: int, /) -> Any: ...

class Writable(Protocol):
    def write(self, data: Any, /) -> object: ...

ArrayLike: TypeAlias = numpy.typing.ArrayLike | SupportsDLPack
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
DTypeLike: TypeAlias = numpy.typing.DTypeLike
Number: TypeAlias = complex | numpy.number[Any] | numpy.bool
Order: TypeAlias = Literal["C", "F", "A", "K"]
PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
