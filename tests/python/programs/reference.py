"""The namespace `xp` of reference runs: NumPy, SciPy, and definitions of what only Strida has."""

import functools
import types

import mpmath
import numpy as np
import scipy.special
import test_convolution
import test_distance
import test_mathematics
import test_nn
import test_pooling
import test_sorting
import test_special
import test_summaries


def _top_k(x, k, axis, mode):
    order = np.argsort(test_sorting.keys_of(x, mode == "largest"), axis).take(range(k), axis)
    return np.take_along_axis(x, order, axis), order


def _intersect1d(a, b, **options):
    """Before 2.6, NumPy joined signed integers and uint64 as float64. The forms' operands are small."""
    is_mixed = {a.dtype.kind, b.dtype.kind} == {"i", "u"} and np.result_type(a, b) == np.float64
    return np.intersect1d(*(x.astype(np.int64) if is_mixed else x for x in (a, b)), **options)


def _isin(a, b, **options):
    """NumPy lets two large integers of `a` find each other, when they become equal as floating-point numbers."""
    is_mixed = a.dtype.kind in "iu" and b.dtype.kind in "fc"
    return np.isin(a.astype(np.result_type(a, b)) if is_mixed else a, b, **options)


def _rotated(x, count):
    bits, width = x.astype(f"u{x.itemsize}"), 8 * x.itemsize
    return (bits << count % width | bits >> -count % width).astype(x.dtype)


def _paired(metric, u, v, axis=-1):
    u, v = (np.moveaxis(x, axis, -1) for x in (u, v))
    distances = test_distance.METRICS[metric](u, v)
    return np.nan_to_num(distances) if metric == "jaccard" else distances


def _normalised(x, axis, eps):
    inverse = 1 / np.sqrt(x.var(axis, keepdims=True) + eps)
    return (x - x.mean(axis, keepdims=True)) * inverse, inverse


def _norm_backward(x, gamma, gy, axis, eps, others):
    unit, inverse = _normalised(x, axis, eps)
    scaled = gy * gamma
    gx = inverse * (scaled - scaled.mean(axis, keepdims=True) - unit * (scaled * unit).mean(axis, keepdims=True))
    return gx, (gy * unit).sum(others), gy.sum(others)


def _channels(vector):
    return vector[:, None, None]


def _convolved(x, weight, gy, stride, padding):
    case = test_convolution.Case(x.shape, weight.shape, stride, padding)
    return case.expected(x, weight, np.zeros(case.y) if gy is None else gy)


def _windows(shape, kernel, stride=None, padding=0):
    return test_pooling.Reference(shape, kernel, stride or kernel, padding, 1)


def _pool(reduce, x, *window):
    windows = _windows(x.shape, *window)
    return reduce(windows.gather(x, np.nan), axis=2).reshape(windows.pooled)


def _max_pool_backward(x, y, gy, kernel):
    windows = _windows(x.shape, kernel)
    first = windows.gather(x).argmax(axis=2, keepdims=True) == np.arange(kernel**2)[:, None]
    return windows.scatter(first * gy.reshape(*x.shape[:2], 1, -1))


def _fold(columns, size, kernel):
    shape = (len(columns), columns.shape[1] // kernel**2, *size)
    return _windows(shape, kernel, 1).scatter(columns.reshape(*shape[:2], kernel**2, -1))


class _Generator(np.random.Generator):
    """Only the shapes and dtypes of draws are compared."""

    truncated_normal = np.random.Generator.normal

    def bernoulli(self, p):
        return self.random(p.shape) < p


_nn = test_nn.FORMULAS | {
    "gelu": lambda x: x * scipy.special.ndtr(x),
    "softmax": lambda x, axis=-1: scipy.special.softmax(x, axis),
    "softmax_backward": lambda y, gy, axis=-1: y * (gy - (y * gy).sum(axis, keepdims=True)),
    "log_softmax_backward": lambda y, gy, axis: gy - np.exp(y) * gy.sum(axis, keepdims=True),
    "poisson_nll_loss": lambda x, counts: np.mean(np.exp(x) - counts * x),
    "cross_entropy": lambda x, labels: -scipy.special.log_softmax(x, 1)[np.arange(len(x)), labels].mean(),
    "layer_norm": lambda x, gamma, beta: _normalised(x, -1, 1e-5)[0] * gamma + beta,
    "layer_norm_backward": lambda x, gamma, gy: _norm_backward(x, gamma, gy, -1, 1e-5, tuple(range(x.ndim - 1))),
    "batch_norm": lambda x, gamma, beta: _normalised(x, (0, 2, 3), 2e-5)[0] * _channels(gamma) + _channels(beta),
    "batch_norm_backward": lambda x, gamma, gy: _norm_backward(x, _channels(gamma), gy, (0, 2, 3), 2e-5, (0, 2, 3)),
    "fixed_batch_norm": lambda x, gamma, beta, mean, var: (
        (x - _channels(mean)) * _channels(gamma / np.sqrt(var + 2e-5)) + _channels(beta)
    ),
    "conv": lambda x, weight, bias, *window: _convolved(x, weight, None, *window)[0] + _channels(bias),
    "conv_transpose": lambda x, weight, bias, *window: _convolved(x, weight, x, *window)[1] + _channels(bias),
    "conv_grad_w": lambda x, gy, shape, *window: _convolved(x, np.zeros(shape), gy, *window)[2],
    "max_pool": functools.partial(_pool, np.nanmax),
    "avg_pool": functools.partial(_pool, np.nanmean),
    "max_pool_backward": _max_pool_backward,
    "avg_pool_backward": lambda x, y, gy, kernel: gy.repeat(kernel, 2).repeat(kernel, 3) / kernel**2,
    "unfold": lambda x, kernel, stride=1: (
        _windows(x.shape, kernel, stride).gather(x).reshape(len(x), x.shape[1] * kernel**2, -1)
    ),
    "fold": _fold,
    "dropout": lambda x, generator: x.copy(),
}
_distance = {metric: functools.partial(_paired, metric) for metric in test_distance.PAIRED}
_distance["cdist"] = lambda x, y, metric: _paired(metric, x[:, None], y[None])
_own = test_mathematics.DEFINITIONS | test_summaries.DEFINITIONS
_own |= {
    "rotl": _rotated,
    "rotr": lambda x, count: _rotated(x, -count),
    "count_not_close": lambda x, y: np.int64(np.count_nonzero(x != y)),
    "round_half_away": lambda x: np.copysign(np.floor(abs(x)) + (abs(x) % 1 >= 0.5), x),
    "sinc_unnormalized": lambda x: np.where(x == 0, 1, np.sin(x) / x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    **dict.fromkeys(["aminmax", "minmax"], lambda x, **options: (x.min(**options), x.max(**options))),
    "top_k": _top_k,
    "intersect1d": _intersect1d,
    "isin": _isin,
    "entropy": lambda x, axis: -(x * np.log(np.where(x == 0, 1, x))).sum(axis),
    "stop_gradient": lambda x: x,
    "diag_embed": lambda x: np.where(np.eye(x.shape[-1], dtype=bool), x[..., None], x.dtype.type(0)),
    "scal": lambda alpha, x: np.multiply(x, alpha, out=x),
    "axpy": lambda alpha, x, y: np.add(y, alpha * x, out=y),
    "gemm": np.matmul,
    "gemv": np.matmul,
    "cosine_similarity": lambda u, v: 1 - _paired("cosine", u, v),
    "special": scipy.special,
    "nn": types.SimpleNamespace(**_nn),
    "distance": types.SimpleNamespace(**_distance),
}

REFERENCE = types.SimpleNamespace(**({name: getattr(np, name) for name in np.__all__ if name in vars(np)} | _own))
REFERENCE.random = types.SimpleNamespace(default_rng=lambda seed: _Generator(np.random.PCG64(seed)))
REFERENCE.__name__ = "numpy"


def _precisely(function):
    return np.vectorize(mpmath.workdps(40)(lambda *point: float(function(*map(mpmath.mpf, point)))), otypes=[float])


# Where SciPy's own error is more than a few roundings. These are slow, so they only settle a disagreement.
_precise = {name: row[0] for name, row in test_special.ACCURACY.items()} | {
    "psi": mpmath.digamma,
    "betaln": lambda a, b: mpmath.log(mpmath.beta(a, b)),
    "gammainc": lambda a, x: mpmath.gammainc(a, 0, x, regularized=True),
    "gammaincc": lambda a, x: mpmath.gammainc(a, x, regularized=True),
    "betainc": lambda a, b, x: mpmath.betainc(a, b, 0, x, regularized=True),
}


def _where_finite(name, *operands):
    results = np.array(getattr(scipy.special, name)(*operands))
    chosen = np.isfinite(results) & (results != 0)
    results[chosen] = _precisely(_precise[name])(*(x[chosen] for x in np.broadcast_arrays(*operands)))
    return results


_special = vars(scipy.special) | {name: functools.partial(_where_finite, name) for name in _precise}
PRECISE = types.SimpleNamespace(**(vars(REFERENCE) | {"special": types.SimpleNamespace(**_special)}))
