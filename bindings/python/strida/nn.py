"""The operations of neural networks: activations, convolutions, pooling, normalisation, losses and dropout.

Each keeps a floating-point dtype, and computes half types in float32. Bool and integers give float64, except in `relu`
and `relu6`.
"""

from strida._core._nn import *  # noqa: F403

__all__ = sorted(name for name in globals() if not name.startswith("_"))
