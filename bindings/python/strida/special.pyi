"""The types of `strida.special`."""

# fmt: off

from typing import Any

from strida._annotations import ArrayLike, ShapeLike
from strida._core import Array, ufunc

# Everything below is written by bindings/python/tools/write_stubs.py.
