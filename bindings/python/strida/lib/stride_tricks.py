"""Views with strides of the caller's choice."""

from typing import Any

from strida import _core, exceptions

__all__ = ["as_strided", "sliding_window_view"]
__dir__ = __all__.copy


def as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: bool = False, writeable: bool = True
) -> _core.Array:
    """A view with these strides in bytes, inside the memory of `x`; read-only if it may reach an element twice."""
    return _core._as_strided(x, shape, strides, writeable)


def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> _core.Array:
    """A read-only view of every window of a shape, whose axes follow those of the window's position."""
    if writeable:
        raise exceptions.ValueError("sliding_window_view: windows overlap, so they cannot be written")
    return _core._sliding_window_view(x, window_shape, axis)
