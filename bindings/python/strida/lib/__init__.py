"""The parts of `numpy.lib` that programs use."""

from strida.lib import stride_tricks as stride_tricks

__all__ = ["stride_tricks"]
