"""Every public operation, with a call whose gradient can be checked or the reason that there is none.

A row names operations by their path from `strida`. Its `call` gets the operation and then the arrays.
"""

import collections
import functools

import numpy as np

import strida
from strida import nn

Row = collections.namedtuple("Row", "name function inputs")

CHECKED = []
ZERO = []
NOT_FLOATING = []
REFUSED = []
EXCUSED = {}

_rng = np.random.default_rng(0)


def public_operations():
    public = set()
    for prefix in ("", "linalg", "special", "distance", "nn", "random", "random.Generator", "Array", "ufunc"):
        owner = strida
        for part in prefix.split(".") if prefix else ():
            owner = getattr(owner, part)
        for name in getattr(owner, "__all__", dir(owner)):
            member = getattr(owner, name)
            if not name.startswith("_") and callable(member) and not isinstance(member, type):
                public.add(f"{prefix}.{name}".lstrip("."))
    return public


def uniform(*shape, low=-1.0, high=1.0):
    return _rng.uniform(low, high, shape)


def plainly(f, *arrays):
    return f(*arrays)


def _add_rows(rows, names, *inputs, call=plainly):
    for name in names.split():
        operation = functools.reduce(getattr, name.split("."), strida)
        rows.append(Row(name, functools.partial(call, operation), inputs))


check = functools.partial(_add_rows, CHECKED)
zero = functools.partial(_add_rows, ZERO)
not_floating = functools.partial(_add_rows, NOT_FLOATING)
refused = functools.partial(_add_rows, REFUSED)


def excuse(reason, names):
    EXCUSED.update(dict.fromkeys(names.split(), reason))


def within(prefix, names):
    return " ".join(f"{prefix}.{name}" for name in names.split())


def both(names):
    """Functions, and the methods of the same names."""
    return f"{names} {within('Array', names)}"


def given(*arguments, **keywords):
    """Passes these after the arrays."""
    return lambda f, *arrays: f(*arrays, *arguments, **keywords)


def listed(*arguments, **keywords):
    return lambda f, *arrays: f(list(arrays), *arguments, **keywords)


def writing(call):
    """For a `call` that writes to its first array."""

    def written(f, x, *arrays):
        target = x * x
        call(f, target, *arrays)
        return target

    return written


X, Y = uniform(3, 4), uniform(3, 4)
POSITIVE, SHARE = uniform(3, 4, low=1.2, high=3), uniform(3, 4, low=0.05, high=0.95)
U, V, LONG = uniform(4), uniform(4), uniform(11)
CUBE, NUMBER = uniform(2, 3, 4), uniform()
WIDE = 7 * X
MASK = X > 0
WITH_NAN = np.where(np.eye(3, 4) == 1, np.nan, 0)
WITH_ZEROS = np.array([[1.5, 0, 2, -1, 0.5], [0, 2, 0, 1, 3], [1, 2, -1, 0.5, 0]])
REPEATS = np.array([2, 0, -1, 2, 1])

# Elementwise functions.
check("abs absolute fabs negative positive conj conjugate real square reciprocal cbrt exp exp2 expm1 log1p", X)
check("sin cos tan sinh cosh tanh asin arcsin acos arccos atan arctan asinh arcsinh atanh arctanh", X)
check("deg2rad radians rad2deg degrees sinc sinc_unnormalized nan_to_num real_if_close modf frexp", X)
check("sqrt rsqrt log log2 log10 acosh arccosh", POSITIVE)
check("i0 special.i0", WIDE)
check("add subtract multiply divide true_divide divide_no_nan hypot atan2 arctan2 copysign logaddexp logaddexp2", X, U)
check("maximum minimum fmax fmin maxmag minmag relative_error nextafter", X, U)
check("remainder mod fmod ieee_remainder divmod", WIDE, POSITIVE)
check("pow power float_power", POSITIVE, X)
check("pow", X, call=given(3))
check("ldexp", X, call=given(3))
check("heaviside", X, call=lambda f, x: f(np.array([-1.0, 0, 0, 1]), x))
check(both("clip"), X, U / 2 - 0.3, V / 2 + 0.1)
check("clip", X, U, call=lambda f, x, bound: (f(x, min=bound), f(x, max=bound), f(x, -0.5, bound)))
check("where", X, U, call=lambda f, x, y: f(MASK, x, y))
check("add", X, Y, call=writing(lambda f, x, y: f(x, y, out=x, where=MASK)))
check("logaddexp logaddexp2", X, X)
check("sinc sinc_unnormalized", np.array([0, 1e-9, 0.1, 0.49, 0.51]))
zero("ceil floor trunc fix rint round around round_half_away sign spacing angle imag Array.round", WIDE)
zero("floor_divide trunc_divide", WIDE, POSITIVE)
not_floating("isnan isinf isfinite isneginf isposinf signbit isreal iscomplex logical_not", X)
not_floating("equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor", X, Y)
not_floating("isclose allclose array_equal array_equiv isin count_not_close", X, Y)
excuse("takes only integers", "bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_invert invert bitwise_count")
excuse("takes only integers", "left_shift right_shift bitwise_left_shift bitwise_right_shift rotl rotr gcd lcm")
excuse("takes only integers", "packbits unpackbits ravel_multi_index unravel_index ix_ base_repr binary_repr")

check(within("special", "erf erfc erfcx ndtr log_ndtr expit log_expit exp10"), 3 * X)
check(within("special", "erfinv erfcinv ndtri logit entr"), SHARE)
check(within("special", "gamma gammaln digamma psi"), np.array([-2.4, -0.6, 0.3, 1.0, 4.5]))
check(within("special", "xlogy xlog1py betaln"), SHARE, POSITIVE)
check(within("special", "xlogy xlog1py"), np.zeros((3, 4)), POSITIVE)
check(within("special", "gammainc gammaincc"), POSITIVE, call=lambda f, x: f(3 * SHARE, x))
check("special.betainc", SHARE, call=lambda f, x: f(POSITIVE, 1.5, x))
refused(within("special", "gammainc gammaincc"), POSITIVE, call=given(1.0))
refused("special.betainc", POSITIVE, call=given(2.0, 0.5))
check(within("special", "softmax log_softmax logsumexp"), X)
check("special.logsumexp", np.zeros((3, 4)), call=given(axis=1))
check("special.logsumexp", X, U, call=lambda f, x, b: f(x, axis=1, b=b, return_sign=True)[0])
check("special.logsumexp", X, np.array([1.0, 0, 2, 0]), call=lambda f, x, b: f(x, axis=1, b=b, keepdims=True))

# Reductions.
check(
    both("sum prod mean var std max min") + " amax amin aminmax minmax ptp average rms", CUBE, call=given(axis=(0, 2))
)
check("abs_max abs_min abs_sum abs_mean median", X, call=given(axis=1))
check("prod", WITH_ZEROS, call=given(axis=1))
check("sum prod mean var std", X, call=given(axis=1, where=np.eye(3, 4) == 0))
check("max min", X, call=given(axis=1, where=MASK, initial=0.3))
check("nansum nanprod nanmean nanvar nanstd nanmax nanmin nanmedian", X, call=lambda f, x: f(x + WITH_NAN, axis=1))
check("average", X, SHARE, call=lambda f, x, w: f(x, axis=1, weights=w, returned=True))
check("entropy", SHARE)
check("cov corrcoef", X)
check("cov", X, SHARE[0], call=lambda f, x, w: f(x, aweights=w))
check("quantile nanquantile", LONG, np.array([0.13, 0.77]))
check("percentile nanpercentile", X, call=given([20, 90], axis=1, method="hazen"))
check("quantile", X, call=given(0.4, axis=1, method="inverted_cdf", weights=SHARE))
not_floating(both("all any argmax argmin") + " nanargmax nanargmin abs_argmax abs_argmin count_nonzero", X)
not_floating("first_index last_index", X)

# Running totals and the methods of ufuncs.
check(both("cumsum cumprod"), CUBE, call=given(axis=1))
check("cumprod", WITH_ZEROS, call=given(axis=1))
check("cumsum cumprod", X, call=lambda f, x: f(x.T))
check("cumulative_sum cumulative_prod", LONG, call=given(include_initial=True))
check("nancumsum nancumprod", X, call=lambda f, x: f(x + WITH_NAN, axis=1))
for ufunc in (strida.maximum, strida.logaddexp, strida.subtract, strida.hypot):
    check("ufunc.accumulate ufunc.reduce", X, call=lambda f, x, ufunc=ufunc: f(ufunc, x, axis=1))
check("ufunc.accumulate", X, call=lambda f, x: f(strida.fmin, x + WITH_NAN, axis=1)[:, 1:])
for ufunc in (strida.add, strida.multiply, strida.maximum):
    check("ufunc.reduceat", LONG, call=lambda f, x, ufunc=ufunc: f(ufunc, x, [0, 4, 2, 9]))
for ufunc in (strida.add, strida.subtract, strida.multiply, strida.maximum, strida.minimum, strida.hypot):
    check("ufunc.at", X, uniform(5, 4), call=writing(lambda f, x, y, ufunc=ufunc: f(ufunc, x, REPEATS, y)))
check("ufunc.at", U, WITH_ZEROS[1], call=writing(lambda f, x, y: f(strida.multiply, x, REPEATS, y)))
check("ufunc.at", U, call=writing(lambda f, x: f(strida.sin, x, REPEATS)))
check("ufunc.outer", U, V, call=lambda f, x, y: f(strida.multiply, x, y))

# Shapes and copies.
check(both("copy ravel squeeze transpose diagonal trace") + " Array.flatten Array.conj Array.conjugate Array.view", X)
check("array asarray asanyarray asarray_chkfinite ascontiguousarray asfortranarray require matrix_transpose", X)
check("atleast_1d atleast_2d atleast_3d flip fliplr flipud rot90 tril triu unstack diag diagflat diag_embed", X)
check("diag vander trim_zeros", U)
check("array asarray", NUMBER, U, call=lambda f, a, b: f([[a, 2.0, a * a, b[0]], b]))
check("r_.__getitem__ c_.__getitem__", U, V, call=lambda f, x, y: f((x, y)))
check("r_.__getitem__", U, NUMBER, call=lambda f, x, y: f((y, x, 1.0)))
check("from_dlpack", X)
check(both("astype"), X, call=given("float64"))
check("Array.to_device", X, call=lambda f, x: f(f(x, "cpu"), x.device))
check(both("reshape") + " resize", X, call=given((2, 6)))
check("resize tile", X, call=given((2, 7)))
check("permute_dims", CUBE, call=given((2, 0, 1)))
check(both("swapaxes") + " moveaxis", CUBE, call=given(0, 2))
check(both("repeat") + " expand_dims roll rollaxis", CUBE, call=given(2))
check("repeat", X, call=given([2, 0, 3], axis=0))
check("broadcast_to", U, call=given((3, 4)))
check("broadcast_arrays", X, U)
check("meshgrid append", U, LONG)
check("concat concatenate stack hstack vstack dstack column_stack block", X, Y, call=listed())
check("split array_split hsplit vsplit dsplit", CUBE, call=given([1]))
check("delete", X, call=given([0, 2], axis=1))
check("insert", X, U, call=lambda f, x, y: (f(x, 1, y, axis=0), f(x, [1, 1, 7, 3], y)))
for mode in ("constant", "edge", "reflect", "symmetric", "wrap", "linear_ramp", "maximum", "mean", "median"):
    check("pad", U, call=given((2, 5), mode))
check("lib.stride_tricks.sliding_window_view", LONG, call=given(3))
check("lib.stride_tricks.as_strided", LONG, call=lambda f, x: f(x, (3, 4), (2 * x.itemsize, x.itemsize)))
check("full", NUMBER, call=lambda f, x: f((2, 3), x))
check("full_like", X, NUMBER)
check("linspace logspace geomspace", POSITIVE[0, 0], SHARE[0, 0], call=given(5))
check("copyto", X, U, call=writing(given(where=MASK)))
check("Array.fill fill_diagonal", X, NUMBER, call=writing(plainly))
check("apply_along_axis", X, call=lambda f, x: f(strida.cumsum, 1, x))
check("apply_over_axes", CUBE, call=lambda f, x: f(strida.sum, x, [0, 2]))
check("piecewise", X, call=lambda f, x: f(x, [x < 0], [strida.sin, strida.square]))
check("select", X, Y, NUMBER, call=lambda f, x, y, z: f([x < -0.5, y > 0], [x, y], z))
check("fromfunction", NUMBER, call=lambda f, x: f(lambda i: i * x, (3,)))
check("ndenumerate", U, call=lambda f, x: [value for _, value in f(x)])
check("Array.resize", X, call=writing(given((2, 6))))
zero("zeros_like ones_like stop_gradient", X)
zero("Array.byteswap", X, call=lambda f, x: f(f(x)))
refused("arange", POSITIVE[0, 0])
refused("pad", U, NUMBER, call=lambda f, x, c: f(x, 1, constant_values=c))
refused("kaiser", NUMBER, call=lambda f, x: f(5, x))
refused("vectorize", U, call=lambda f, x: f(lambda a: a * a)(x))
refused("Array.tobytes", X)
refused("nn.leaky_relu nn.elu nn.softplus", X, NUMBER)
refused("mgrid.__getitem__ r_.__getitem__", POSITIVE[0, 0], call=lambda f, x: f(slice(0, x, 0.5)))
check("mgrid.__getitem__", NUMBER, call=lambda f, x: f(slice(0, x, 4j)))
refused("sum max", X, NUMBER, call=lambda f, x, c: f(x, initial=c))
refused("nan_to_num", X, NUMBER, call=lambda f, x, c: f(x, nan=c))

# Indexing.
check("Array.__getitem__", X, call=lambda f, x: (f(x, REPEATS), f(x, (REPEATS, REPEATS)), f(x, (..., REPEATS))))
check("Array.__getitem__", CUBE, call=lambda f, x: (f(x, (1, MASK)), f(x, CUBE > 0), f(x, CUBE[..., 0] > 0)))
check("Array.__setitem__", X, uniform(5, 4), call=writing(lambda f, x, y: f(x, REPEATS, y)))
check("Array.__setitem__", X, NUMBER, call=writing(lambda f, x, y: f(x.T, (REPEATS, REPEATS), y)))
check("Array.__setitem__", X, Y[MASK], call=writing(lambda f, x, y: f(x, MASK, y)))
check("Array.__setitem__", U, call=writing(lambda f, x: f(x, [3, 0, 0, 1], x)))
check(both("take"), X, call=given(REPEATS, axis=1))
check("take", X, call=given(7 * REPEATS, mode="wrap"))
check("take_along_axis", X, call=lambda f, x: (f(x, REPEATS[None], 1), f(x, REPEATS[:3, None], 1)))
check("take_along_axis", U, call=lambda f, x: f(x[None], np.array([[1], [1], [2]]), 1))
check(both("put"), X, U, call=writing(lambda f, x, y: f(x, REPEATS, y)))
check("put_along_axis", X, WITH_ZEROS, call=writing(lambda f, x, y: f(x, REPEATS[None], y, 1)))
check("place putmask", X, U, call=writing(lambda f, x, y: f(x, MASK, y)))
check(both("choose"), U, V, call=lambda f, x, y: f(strida.asarray([0, 1, 1, 0]), [x, y]))
check("compress", X, call=lambda f, x: f([True, False, True], x, axis=1))
check("Array.compress", X, call=given([True, False, True], axis=0))
check("extract", X, call=lambda f, x: f(MASK, x))
not_floating(both("nonzero") + " flatnonzero argwhere", X)

# Order.
check("sort", CUBE, call=lambda f, x: (f(x, axis=1), f(x, descending=True)))
check("partition", uniform(2, 40), call=given([3, 20]))
check("partition", uniform(2, 40), call=given(7, descending=True))
check("top_k", CUBE, call=lambda f, x: f(x, 2, axis=1)[0])
check("Array.sort", X, call=writing(plainly))
check("Array.partition", LONG, call=writing(given(4)))
check("unique unique_all unique_counts unique_inverse unique_values", X, call=lambda f, x: f(x[REPEATS]))
check("union1d setdiff1d setxor1d intersect1d", LONG, call=lambda f, x: f(x[:7], x[4:]))
check("interp", 2 * X, np.sort(LONG), uniform(11))
check("interp", WIDE, np.sort(U), V, call=given(period=3))
refused("interp", U, NUMBER, call=lambda f, x, c: f(x, [0, 1], [0, 1], left=c))
not_floating(both("argsort") + " lexsort", X)
not_floating(both("argpartition"), X, call=given(1))
not_floating(both("searchsorted"), np.sort(U), X)
not_floating("digitize", X, np.sort(U))
refused("sort_complex", U, call=lambda f, x: f(x).real)

# Histograms.
check("bincount", WITH_ZEROS[0], call=lambda f, w: f(abs(REPEATS), w))
check("histogram", SHARE, call=lambda f, w: f(X, 3, (-0.5, 0.9), weights=w))
check("histogram", SHARE, np.array([-0.7, 0.1, 0.8]), call=lambda f, w, edges: f(X, edges, weights=w, density=True))
check("histogram2d", U, call=lambda f, w: f(X[0], X[1], 2, weights=w))
check("histogramdd", U, call=lambda f, w: f(X.T, 2, weights=w)[0])
zero("histogram", X, call=lambda f, x: f(x, 3, (-1, 1), density=True))
refused("histogram histogram_bin_edges", X)

# Differences, signals and polynomials.
check("diff ediff1d gradient trapezoid unwrap", WIDE)
check("gradient trapezoid", V, np.sort(U))
for mode in ("full", "same", "valid"):
    check("convolve correlate", LONG, U, call=given(mode))
check("correlate", U, LONG, call=given("same"))
check("polyval polyadd polysub polymul polydiv", LONG[:6], U)
check("poly polyder polyint", U)
check("poly1d", U, X, call=lambda f, p, x: (f(p) * f(p).deriv() + x[0, 0])(x))
check("polyfit", LONG, uniform(11), call=given(2))
refused("roots", U, call=lambda f, x: f(x).real)

# Products.
check("matmul dot Array.dot linalg.matmul gemm", CUBE, X.T)
check("matmul", X.T, CUBE)
check("matmul dot inner vecdot linalg.vecdot matvec gemv kron", X, U)
check("vecmat matmul", U, X.T)
check("vdot outer linalg.outer", U, V)
check("tensordot linalg.tensordot", CUBE, X)
check("cross linalg.cross", X.T, Y.T)
check("einsum", CUBE, X, U, call=lambda f, *arrays: (f("bij,kj,j->bik", *arrays), f("ii->i", arrays[1][:, :3])))
check("matmul", uniform(3, 3), X, Y.T, call=writing(lambda f, out, a, b: f(a, b, out=out)))
check("gemm", uniform(3, 3), X, Y.T, call=writing(lambda f, out, a, b: f(a, b, alpha=2, beta=0.5, out=out)))
check("gemv", uniform(3), X, U, call=writing(lambda f, out, a, x: f(a, x, alpha=2, beta=0.5, out=out)))
check("axpy", X, U, call=writing(lambda f, y, x: f(2, x, y)))
check("scal", X, call=writing(lambda f, x: f(2, x)))
refused("scal", X, NUMBER, call=lambda f, x, alpha: f(alpha, x))

# Distances.
check(within("distance", "cityblock euclidean sqeuclidean cosine jaccard") + " cosine_similarity", SHARE, SHARE[0] / 2)
for metric in ("cityblock", "euclidean", "sqeuclidean", "cosine", "jaccard", "dot"):
    check("distance.cdist", SHARE, uniform(5, 4, low=0), call=given(metric))
check("distance.cdist", X, call=lambda f, x: f(x, x))
zero("distance.hamming", X, Y)
zero("distance.cdist", X, Y, call=given("hamming"))

# Linear algebra.
SQUARES = uniform(2, 3, 3) + 3 * np.eye(3)
SINGULAR = np.array([SQUARES[0], [[1, 2, 3], [2, 4, 6], [1, 0, 1]]])
check(within("linalg", "inv det slogdet cholesky eigh eigvalsh cond matrix_transpose diagonal trace"), SQUARES)
check("linalg.det", SINGULAR)
check("linalg.solve", SQUARES, X)
check("linalg.solve", SQUARES[0], CUBE)
check("linalg.solve", SQUARES, U[:3])
check("linalg.cholesky", SQUARES, call=given(upper=True))
check("linalg.eigvalsh", SQUARES, call=given("U"))
check("linalg.tensorinv", SQUARES[0], call=given(1))
check("linalg.tensorsolve", SQUARES[0], U[:3])
check("linalg.matrix_power", SQUARES, call=lambda f, a: (f(a, 3), f(a, -2)))
check("linalg.multi_dot", X, Y.T, X, call=listed())
check("linalg.cond", SQUARES, call=given(1))
for matrices in (SQUARES, CUBE, X.T):
    check(within("linalg", "qr svdvals pinv"), matrices)
    check("linalg.svd", matrices, call=given(full_matrices=False))
check("linalg.qr", X.T, call=lambda f, a: (f(a, "r"), f(a, "complete").Q[:, :3]))
check("linalg.svd", X, call=lambda f, a: f(a).Vh[:3])
check("linalg.svd linalg.pinv", SQUARES, call=given(hermitian=True))
check("linalg.pinv", np.eye(3, 4))
check("linalg.pinv", U, V, call=lambda f, u, v: f(strida.outer(u, v), rtol=1e-5))
check("linalg.pinv", np.diag([3.0, 2, 1]), call=given(rtol=0.5))
check("linalg.lstsq", X.T, U)
check("linalg.lstsq", X, Y)
for order in (2, 1, 3, 0.5, -1, np.inf):
    check("linalg.vector_norm", X, call=given(axis=1, ord=order))
for order in ("fro", "nuc", 2, -1):
    check("linalg.matrix_norm", X, call=given(ord=order))
check("linalg.norm", X)
not_floating("linalg.matrix_rank", X)
refused("linalg.eigvals", SQUARES, call=lambda f, a: f(a).real)
refused("linalg.eig", SQUARES, call=lambda f, a: f(a).eigenvectors.real)
refused("linalg.svd", X)
refused("linalg.qr", X.T, call=given("complete"))
refused("linalg.qr", X.T, call=given("raw"))

# Neural networks.
IMAGES, FILTERS, FEATURES = uniform(2, 3, 4, 4), uniform(3, 3, 3, 3), uniform(2, 3, 2, 2)
GAMMA, BETA = uniform(3), uniform(3)
check(within("nn", "relu relu6 leaky_relu elu selu softsign hardtanh hardsigmoid rational_tanh rectified_tanh"), WIDE)
check(within("nn", "sigmoid logsigmoid silu gelu softplus mish scaled_tanh softmax log_softmax"), 4 * X)
check(within("nn", "sigmoid logsigmoid silu gelu softplus mish"), np.zeros((3, 4)))
check("nn.gelu", 3 * X, call=lambda f, x: (f(x, approximate="tanh"), f(x, approximate="sigmoid")))
check("nn.softplus", WIDE, call=given(beta=-2, threshold=3))
check("nn.elu", WIDE, call=given(alpha=0.5))
check("nn.relu nn.relu6", WIDE, call=given(cutoff=-2))
check("nn.softmax nn.log_softmax", CUBE, call=given(axis=(0, 2)))
check("nn.softmax_backward nn.log_softmax_backward", SHARE, X)
check("nn.poisson_nll_loss", X, np.where(MASK, POSITIVE, 0), call=given(full=True))
check("nn.cross_entropy", X, SHARE)
check("nn.cross_entropy", X, call=given(np.array([3, 0, 0])))
check("nn.conv", IMAGES, FILTERS, BETA)
check("nn.conv_transpose", FEATURES, FILTERS, BETA)
check("nn.conv_grad_w", IMAGES, FEATURES, call=given(FILTERS.shape))
check("nn.max_pool nn.avg_pool nn.unfold", IMAGES, call=given(2))
check("nn.max_pool_backward", IMAGES, FEATURES, call=lambda f, x, g: f(x, nn.max_pool(x, 2), g, 2))
check("nn.avg_pool_backward", IMAGES, FEATURES, FEATURES, call=given(2))
check("nn.fold", uniform(2, 4, 4), call=given((3, 3), 2))
check("nn.batch_norm", IMAGES, GAMMA, BETA)
check("nn.batch_norm_backward", IMAGES, GAMMA, uniform(2, 3, 4, 4))
check("nn.fixed_batch_norm", IMAGES, GAMMA, BETA, U[:3], POSITIVE[:, 0])
check("nn.layer_norm", X, U, V)
check("nn.layer_norm_backward", X, U, Y)
check("nn.dropout", X, call=lambda f, x: f(x, generator=strida.random.default_rng(0)))


# Random draws. With the generator's state fixed, many are smooth functions of their parameters.
def draws(add, names, *inputs, call=plainly):
    def by_method(f, *arrays):
        return call(functools.partial(f, strida.random.default_rng(0)), *arrays)

    def by_function(f, *arrays):
        state = strida.random.get_state()
        try:
            strida.random.seed(0)
            return call(f, *arrays)
        finally:
            strida.random.set_state(state)

    add(within("random.Generator", names), *inputs, call=by_method)
    add(
        within("random", " ".join(name for name in names.split() if hasattr(strida.random, name))),
        *inputs,
        call=by_function,
    )


draws(check, "normal uniform laplace logistic gumbel lognormal", X, POSITIVE)
draws(check, "exponential rayleigh weibull pareto power", POSITIVE)
draws(check, "wald", SHARE, POSITIVE)
draws(check, "triangular", X - 1, SHARE, POSITIVE)
draws(check, "gamma", POSITIVE, call=lambda f, scale: f(2.0, scale))
draws(check, "multivariate_normal", U[:3], SQUARES[0], call=lambda f, mean, a: f(mean, a @ a.T))
draws(check, "truncated_normal", X, POSITIVE)
draws(check, "permutation permuted", X)
draws(check, "choice", U, call=given(7))
draws(check, "shuffle", X, call=writing(plainly))
draws(refused, "standard_gamma gamma chisquare standard_t", POSITIVE)
draws(refused, "dirichlet", POSITIVE[0])
draws(refused, "beta f noncentral_chisquare vonmises", POSITIVE, SHARE)
draws(refused, "noncentral_f", POSITIVE, POSITIVE, SHARE)
draws(not_floating, "poisson zipf", POSITIVE)
draws(not_floating, "bernoulli geometric logseries", SHARE)
draws(not_floating, "binomial negative_binomial multinomial", SHARE / 4, call=lambda f, p: f(5, p))
for prefix in ("random", "random.Generator"):
    excuse("takes no real array", within(prefix, "random bytes hypergeometric"))
    excuse("takes no real array", within(prefix, "standard_cauchy standard_exponential standard_normal"))
excuse("takes no real array", within("random", "rand randn randint random_sample ranf sample"))
excuse("takes no real array", within("random.Generator", "integers multivariate_hypergeometric"))
excuse("not an operation on arrays", within("random", "default_rng seed get_state set_state"))
excuse("not an operation on arrays", within("random.Generator", "advance spawn"))

excuse("makes an array from nothing differentiable", "empty empty_like zeros ones eye identity tri indices")
excuse("makes an array from nothing differentiable", "bartlett blackman hamming hanning frombuffer load borrow")
excuse("reads or writes a file", "loadtxt savetxt")
excuse("reads or writes a file", "fromfile save savez savez_compressed save_safetensors Array.tofile")
excuse("gives positions", "diag_indices diag_indices_from mask_indices tril_indices tril_indices_from triu_indices")
excuse("gives positions", "triu_indices_from")
excuse("asks for plain values by name", "Array.item Array.tolist Array.is_integer")
excuse("shares memory with NumPy, as numpy.asarray does", "Array.to_numpy")
excuse("calls float on each element, which warns", "fromiter")
excuse("gives text", "array2string array_repr array_str format_float_positional format_float_scientific explain")
excuse("asks about shapes and types", "broadcast_shapes can_cast finfo iinfo iscomplexobj isdtype isfortran isrealobj")
excuse("asks about shapes and types", "isscalar issubdtype iterable may_share_memory min_scalar_type ndim shape size")
excuse("asks about shapes and types", "promote_types result_type shares_memory")
excuse("differentiates", "grad value_and_grad vjp")
excuse("controls the library", "eval synchronize stats reset_stats geterr seterr get_printoptions printoptions")
excuse("controls the library", "set_printoptions Array.setflags memory_pool")
for setting in (
    "cache_dir",
    "default_device",
    "fusion_enabled",
    "log_enabled",
    "num_threads",
    "precompile_architecture",
):
    excuse("controls the library", f"{setting} set_{setting}")
