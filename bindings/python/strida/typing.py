"""Names for annotations, as in `numpy.typing`. An array's dtype is not part of its type."""

from typing import TypeAlias

import numpy.typing

from strida._core import Array

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]
__dir__ = __all__.copy

ArrayLike: TypeAlias = numpy.typing.ArrayLike | Array
DTypeLike: TypeAlias = numpy.typing.DTypeLike
NDArray = Array
