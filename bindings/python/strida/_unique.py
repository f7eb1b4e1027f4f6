"""The Array API's forms of `unique` that return named tuples."""

from typing import TYPE_CHECKING, NamedTuple

from strida._core import Array, unique

if TYPE_CHECKING:
    from strida._annotations import ArrayLike


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: "ArrayLike", /) -> UniqueAllResult:
    """The distinct elements, where each first occurs, where each of `x` is among them, and their counts."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: "ArrayLike", /) -> UniqueCountsResult:
    """The distinct elements, with every NaN distinct, and how often each occurs."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: "ArrayLike", /) -> UniqueInverseResult:
    """The distinct elements, with every NaN distinct, and where each element of `x` is among them."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))
