"""The types of `strida.random.Generator`."""

# fmt: off

import builtins
from typing import Any, Self, SupportsIndex

from numpy.typing import DTypeLike

from strida._annotations import ArrayLike, ShapeLike
from strida._core import Array, Device

class Generator:
    """A Philox stream of random numbers, which gives the same values on every device."""

    state: dict[str, Any]
    @property
    def bit_generator(self) -> Self: ...

# Everything below is written by bindings/python/tools/write_stubs.py.
