"""The types of `strida.nn`."""

# fmt: off
# ruff: noqa: E501

from typing import SupportsIndex

from strida._annotations import ArrayLike, ShapeLike
from strida._core import Array
from strida._generator import Generator

# Everything below is written by bindings/python/tools/write_stubs.py.
def avg_pool(x: ArrayLike, kernel: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0, *, count_include_pad: bool = False, out: Array | None = None) -> Array:
    """The mean of each window of (batch, channels, d1...dk). The stride is by default the kernel."""
def avg_pool_backward(x: ArrayLike, y: ArrayLike, gy: ArrayLike, kernel: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0, *, count_include_pad: bool = False, out: Array | None = None) -> Array:
    """The gradient of `avg_pool`, whose result was `y`."""
def batch_norm(x: ArrayLike, gamma: ArrayLike, beta: ArrayLike, running_mean: Array | None = None, running_var: Array | None = None, mean: Array | None = None, inv_std: Array | None = None, eps: float = 2e-05, decay: float = 0.9, axis: ShapeLike | None = None, *, out: Array | None = None) -> Array:
    """`gamma * (x - mean) / sqrt(var + eps) + beta`, with the statistics of `x` over `axis`, by default all but axis 1. It updates the running statistics in place, and overwrites `mean` and `inv_std`."""
def batch_norm_backward(x: ArrayLike, gamma: ArrayLike, gy: ArrayLike, mean: ArrayLike | None = None, inv_std: ArrayLike | None = None, eps: float = 2e-05, axis: ShapeLike | None = None) -> tuple[Array, Array, Array]:
    """The gradients of `batch_norm` by `x`, `gamma` and `beta`. `mean` and `inv_std` are what it wrote for this `x`, and are computed again if absent."""
def conv(x: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None, stride: ShapeLike = 1, padding: ShapeLike = 0, dilation: ShapeLike = 1, groups: SupportsIndex = 1, *, out: Array | None = None) -> Array:
    """The cross-correlation of `x`, which is (batch, channels, ...) with 1, 2 or 3 spatial axes, with `weight`, which is (out channels, channels / groups, ...)."""
def conv_grad_w(x: ArrayLike, gy: ArrayLike, w_shape: ShapeLike, stride: ShapeLike = 1, padding: ShapeLike = 0, dilation: ShapeLike = 1, groups: SupportsIndex = 1, *, out: Array | None = None) -> Array:
    """The gradient of `conv` by its weight, of shape `w_shape`, given the gradient `gy` of its result."""
def conv_transpose(x: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None, stride: ShapeLike = 1, padding: ShapeLike = 0, dilation: ShapeLike = 1, groups: SupportsIndex = 1, out_size: ShapeLike | None = None, *, output_padding: ShapeLike = 0, out: Array | None = None) -> Array:
    """The adjoint of `conv`, with `weight` as (channels, out channels / groups, ...), where `out_size` or `output_padding` picks among the sizes that `conv` would turn into that of `x`."""
def cross_entropy(input: ArrayLike, target: ArrayLike, weight: ArrayLike | None = None, *, ignore_index: SupportsIndex = -100, reduction: str = 'mean', label_smoothing: float = 0.0, check_labels: bool = True, out: Array | None = None) -> Array:
    """`-sum(target * log_softmax(input))` over axis 1, for integer labels or probabilities. Checking labels that are on a GPU waits for it; with `check_labels=False`, one that is out of range makes the loss NaN instead."""
def dropout(input: ArrayLike, p: float = 0.5, training: bool = True, *, generator: Generator | None = None, out: Array | None = None) -> Array:
    """Sets each element to zero with the chance `p`, and divides the others by `1 - p`. Without a `generator` it draws from the one that `strida.random.seed` seeds."""
def elu(input: ArrayLike, alpha: float = 1.0) -> Array:
    """`input` where it is positive, and `alpha * (exp(input) - 1)` elsewhere."""
def fixed_batch_norm(x: ArrayLike, gamma: ArrayLike, beta: ArrayLike, mean: ArrayLike, var: ArrayLike, eps: float = 2e-05, axis: ShapeLike | None = None, *, out: Array | None = None) -> Array:
    """`batch_norm` with the given statistics, for inference."""
def fold(columns: ArrayLike, out_size: ShapeLike, kernel: ShapeLike, stride: ShapeLike = 1, padding: ShapeLike = 0, dilation: ShapeLike = 1, *, out: Array | None = None) -> Array:
    """The adjoint of `unfold`: it adds the columns into images with the spatial lengths `out_size`."""
def gelu(input: ArrayLike, approximate: str = 'none') -> Array:
    """`input * ndtr(input)`, where `approximate` may put 'tanh' or 'sigmoid' in the place of `ndtr`."""
def hardsigmoid(input: ArrayLike, *, slope: float = 0.16666666666666666) -> Array:
    """`slope * input + 1 / 2`, limited to the range from 0 to 1."""
def hardtanh(input: ArrayLike, min_val: float = -1.0, max_val: float = 1.0) -> Array:
    """`input` limited to the range from `min_val` to `max_val`."""
def layer_norm(x: ArrayLike, gamma: ArrayLike | None = None, beta: ArrayLike | None = None, eps: float = 1e-05, axis: ShapeLike | None = -1, *, out: Array | None = None) -> Array:
    """`gamma * (x - mean) / sqrt(var + eps) + beta`, with the statistics of each slice along `axis`."""
def layer_norm_backward(x: ArrayLike, gamma: ArrayLike | None, gy: ArrayLike, eps: float = 1e-05, axis: ShapeLike | None = -1) -> tuple[Array, Array, Array]:
    """The gradients of `layer_norm` by `x`, `gamma` and `beta`. `gamma` may be None, as there."""
def leaky_relu(input: ArrayLike, negative_slope: float = 0.01) -> Array:
    """`input` where it is positive, and `negative_slope * input` elsewhere."""
def log_softmax(input: ArrayLike, axis: ShapeLike | None = -1) -> Array:
    """`log(softmax(input))`, which stays finite where `softmax` rounds to zero."""
def log_softmax_backward(y: ArrayLike, gy: ArrayLike, axis: ShapeLike | None = -1, *, out: Array | None = None) -> Array:
    """The gradient of `log_softmax`, whose result was `y`."""
def logsigmoid(input: ArrayLike) -> Array:
    """`log(sigmoid(input))`."""
def max_pool(x: ArrayLike, kernel: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0, dilation: ShapeLike = 1, *, out: Array | None = None) -> Array:
    """The largest element of each window of (batch, channels, d1...dk). The stride is by default the kernel."""
def max_pool_backward(x: ArrayLike, y: ArrayLike, gy: ArrayLike, kernel: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0, dilation: ShapeLike = 1, *, out: Array | None = None) -> Array:
    """The gradient of `max_pool`, whose result was `y`. A window's goes to its first largest element, or first NaN."""
def mish(input: ArrayLike) -> Array:
    """`input * tanh(softplus(input))`."""
def poisson_nll_loss(input: ArrayLike, target: ArrayLike, log_input: bool = True, full: bool = False, *, eps: float = 1e-08, reduction: str = 'mean') -> Array:
    """The negative log-likelihood of Poisson counts: `rate - target * log(rate)`."""
def rational_tanh(input: ArrayLike) -> Array:
    """A rational function that is close to `1.7159 * tanh(2 * input / 3)`."""
def rectified_tanh(input: ArrayLike) -> Array:
    """`max(tanh(input), 0)`."""
def relu(input: ArrayLike, *, cutoff: float = 0.0) -> Array:
    """`max(input, cutoff)`, in the dtype of `input`."""
def relu6(input: ArrayLike, *, cutoff: float = 0.0) -> Array:
    """`min(max(input, cutoff), 6)`, in the dtype of `input`."""
def scaled_tanh(input: ArrayLike, a: float = 1.0, b: float = 1.0) -> Array:
    """`a * tanh(b * input)`."""
def selu(input: ArrayLike) -> Array:
    """`elu` with the alpha and the scale that keep a mean of 0 and a variance of 1."""
def sigmoid(input: ArrayLike) -> Array:
    """The logistic function, `1 / (1 + exp(-input))`."""
def silu(input: ArrayLike) -> Array:
    """`input * sigmoid(input)`."""
def softmax(input: ArrayLike, axis: ShapeLike | None = -1) -> Array:
    """`exp(input)` divided by its sum along `axis`."""
def softmax_backward(y: ArrayLike, gy: ArrayLike, axis: ShapeLike | None = -1, *, out: Array | None = None) -> Array:
    """The gradient of `softmax`, whose result was `y`."""
def softplus(input: ArrayLike, beta: float = 1.0, threshold: float = 20.0) -> Array:
    """`log(1 + exp(beta * input)) / beta`, or `input` where `beta * input` is above `threshold`."""
def softsign(input: ArrayLike) -> Array:
    """`input / (1 + abs(input))`."""
def unfold(x: ArrayLike, kernel: ShapeLike, stride: ShapeLike = 1, padding: ShapeLike = 0, dilation: ShapeLike = 1, *, out: Array | None = None) -> Array:
    """Each window as a column: (batch, channels * elements of the kernel, windows)."""
