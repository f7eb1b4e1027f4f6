"""Special functions, with the names, dtypes and edge cases of `scipy.special`.

An elementwise function is a ufunc, which gives float32 if that holds every operand, and otherwise float64.
"""

from strida._core._special import *  # noqa: F403

__all__ = sorted(name for name in globals() if not name.startswith("_"))
