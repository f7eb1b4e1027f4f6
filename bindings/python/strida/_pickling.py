"""What pickles call. Existing ones hold these functions' names, so they must stay where they are."""

from typing import Any

import numpy

from strida._core import Array, asarray
from strida._generator import Generator


def restore(values: numpy.ndarray[Any, Any], device: str) -> Array:
    return asarray(values, device=device)


def restore_generator(kind: type[Generator], state: dict[str, Any]) -> Generator:
    generator = kind(0)
    generator.state = state
    return generator
