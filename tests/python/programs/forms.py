"""Every operation as one or more forms: lines of source that random programs fill in and run.

In a form, `$` is the name of the operation. Single letters are operands:

    a      any array                      m      a mask with the shape of `a`
    b, c   broadcast to `a`               i      a vector of indices along `{axis}` of `a`, with repeats
    d      has the shape of `a`           j      such indices, with the shape of `a`
    n      is `a`, moved close to 1       u, v   vectors, and `w` is as long as `u`
    p, q   matrices, (L, M) and (M, N)    s      a stack of well-conditioned (M, M) matrices
    x, y   images with 4 channels         f      filters (4, 4, 3, 3), and `g` and `h` are vectors of 4

`{axis}`, `{axes}`, `{flag}` and `{k}` (1 to 3) are chosen at random, and `{a|b}` is one of its alternatives.
"""

import collections

# How a form is checked.
PLAIN = "plain"  # It is a statement of the program itself, since it makes a view or writes.
EXACT = "exact"  # NumPy's bits.
ELEMENTWISE = "elementwise"  # Each element within rounding of the true value, and the same bits fused and unfused.
ROUNDED = "rounded"  # Within rounding of the true value as a whole, fused and unfused.
FACTORED = "factored"  # The same, but the error may grow with the order of the matrices, as LAPACK's does.
DRAWN = "drawn"  # NumPy's shape and dtype, and the same bits fused and unfused.

# `kinds` are NumPy's kinds of dtype that the operands may have. `moderate` operands are finite and neither tiny nor
# huge, so that no formula overflows on the way. `uniform` ones have one dtype, as do the floating-point results.
Form = collections.namedtuple("Form", "source check kinds moderate uniform")
FORMS = []


def add(check, kinds, names, *sources, moderate=False, uniform=False):
    for name in names.split() or [""]:
        FORMS.extend(Form(source.replace("$", name), check, kinds, moderate, uniform) for source in sources)


def exact(names, *sources, kinds="biufc", **options):
    add(EXACT, kinds, names, *sources, **options)


def plain(names, *sources, kinds="biufc"):
    add(PLAIN, kinds, names, *sources)


def elementwise(names, *sources, kinds="biuf", **options):
    add(ELEMENTWISE, kinds, names, *sources, **options)


def rounded(names, *sources, kinds="ifc", **options):
    add(ROUNDED, kinds, names, *sources, moderate=True, **options)


def factored(names, *sources, kinds="ifc"):
    add(FACTORED, kinds, names, *sources, moderate=True)


def layer(names, *sources):
    rounded(names, *sources, kinds="f", uniform=True)


REAL = "biuf"
UNARY, BINARY = "xp.$(a)", "xp.$({a, b|b, a|a, d|a, 2|3, a})"
REDUCED = "axis={axes}, keepdims={flag}"

# Elementwise functions.
exact("negative positive conj conjugate isnan isinf isfinite isreal iscomplex logical_not", UNARY)
exact("abs absolute fabs square sqrt ceil floor trunc rint sign signbit isneginf isposinf", UNARY, kinds=REAL)
exact("modf frexp nan_to_num fix", UNARY, kinds="f")
exact("spacing", "xp.$(abs(a))", kinds="f")
exact("round around", "xp.$(a, {0|1|-1})", kinds="iuf", moderate=True)
exact("round", "a.$()", kinds="iuf")
exact("add subtract equal not_equal logical_and logical_or logical_xor", BINARY)
exact("multiply divide true_divide less less_equal greater greater_equal maximum minimum fmax fmin", BINARY, kinds=REAL)
exact("remainder mod fmod copysign heaviside", BINARY, kinds=REAL)
exact("floor_divide divmod", BINARY, kinds=REAL, moderate=True)
exact("nextafter", "xp.$(a, b)", kinds="f")
exact("ldexp", "xp.$(a, j % 9 - 4)", kinds="f")
exact("bitwise_and bitwise_or bitwise_xor gcd lcm", BINARY, kinds="biu")
exact("left_shift right_shift bitwise_left_shift bitwise_right_shift", BINARY, kinds="iu")
exact("bitwise_not bitwise_invert invert bitwise_count", UNARY, kinds="biu")
exact("rotl rotr", "xp.$(a, {k})", kinds="iu")
elementwise("pow power", "xp.$(a, j % 5)", kinds="iu")
exact("clip", "xp.$(a, b, c)", "a.$({min|max}=b)", kinds="iuf")
exact("where", "xp.$(m, a, b)")
exact("select", "xp.$([m, a != b], [a, d], 1)")
exact("piecewise", "xp.$(a, [m], [xp.negative, 2])", kinds="if")
exact("isclose allclose", "xp.$(a, b, rtol=0.25, atol=0.5, equal_nan={flag})", kinds="f")
exact("array_equal array_equiv", "xp.$(a, {a|b|d})")
exact("count_not_close", "xp.$(a, b)", kinds="i", moderate=True)
exact("divide_no_nan ieee_remainder maxmag minmag", "xp.$(a, b)", kinds="f", moderate=True, uniform=True)
exact("trunc_divide", "xp.$(xp.floor(a), 2)", kinds="f", moderate=True, uniform=True)
exact("round_half_away", UNARY, kinds="f", moderate=True, uniform=True)
exact("real_if_close", "xp.$(a).copy()")
exact("conj conjugate", "a.$().copy()")
ELEMENTARY = """exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin arcsin acos arccos atan arctan
    asinh arcsinh acosh arccosh atanh arctanh"""
elementwise(f"{ELEMENTARY} cbrt deg2rad radians rad2deg degrees", UNARY)
elementwise(f"{ELEMENTARY} sqrt square abs sign reciprocal angle", UNARY, kinds="c", moderate=True)
elementwise("hypot atan2 arctan2 logaddexp logaddexp2 float_power", BINARY)
elementwise("pow power", BINARY, kinds="f")
elementwise("multiply divide", BINARY, kinds="fc", moderate=True)
elementwise("reciprocal angle", UNARY, kinds="f")
elementwise("sinc sinc_unnormalized i0 rsqrt", UNARY, kinds="f", moderate=True, uniform=True)
elementwise("relative_error", "xp.$(a, b)", kinds="f", moderate=True, uniform=True)
SMOOTH = {"kinds": "f", "moderate": True, "uniform": True}
elementwise("erf erfc erfcx ndtr log_ndtr expit log_expit exp10 i0 entr", "xp.special.$(a)", **SMOOTH)
elementwise("erfinv erfcinv ndtri logit", "xp.special.$(a / 8)", **SMOOTH)
elementwise("gamma gammaln digamma psi", "xp.special.$(abs(a))", **SMOOTH)
elementwise("xlogy xlog1py", "xp.special.$(a, b)", **SMOOTH)
layer("betaln gammainc gammaincc", "xp.special.$(abs(a) + 0.5, abs(b) + 0.5)")
layer("betainc", "xp.special.$(abs(a) + 0.5, abs(b) + 0.5, abs(c) / 16)")
ACTIVATIONS = """relu relu6 leaky_relu elu selu sigmoid logsigmoid silu softplus softsign mish hardtanh hardsigmoid gelu
    scaled_tanh rational_tanh rectified_tanh"""
elementwise(ACTIVATIONS, "xp.nn.$(a)", **SMOOTH)

# Reductions and scans.
exact("max min amax amin nanmax nanmin ptp", f"xp.$(a, {REDUCED})", kinds=REAL)
exact("any all count_nonzero", f"xp.$(a, {REDUCED})")
exact("any all max min", f"a.$({REDUCED})", moderate=True)
exact("max min", "xp.$(a, axis={axes}, where=m, initial=1)", kinds=REAL)
exact("aminmax minmax abs_max abs_min", f"xp.$(a, {REDUCED})", kinds="f")
exact("argmax argmin nanargmax nanargmin", "xp.$(a, axis={{axis}|None}, keepdims={flag})", kinds=REAL)
exact("abs_argmax abs_argmin first_index last_index", "xp.$(a, axis={axis}, keepdims={flag})", kinds="f")
exact("argmax argmin", "a.$({axis})", kinds=REAL)
exact("sum prod", f"xp.$(a, {REDUCED})", "a.$(axis={axes}, where=m)", kinds="biu")
exact("cumsum cumprod", "a.$({{axis}|None})", kinds="biu")
exact("maximum minimum fmax add bitwise_xor", "xp.$.{accumulate|reduce}(a, axis={axis})", kinds="biu")
exact("maximum fmin", "xp.$.accumulate(a, axis={axis})", "xp.$.reduce(a, axis={axes})", kinds="f")
exact("add maximum", "xp.$.reduceat(a, i[:9] % a.shape[{axis}], axis={axis})", kinds="biu")
exact("subtract less", "xp.$.outer(u, v)", kinds=REAL)
rounded("sum mean var std average", f"xp.$(a, {REDUCED})")
rounded("sum mean var std", "a.$(axis={axes}, where=m)", kinds="fc")
rounded("prod nanprod", "xp.$(n, axis={axis})", kinds="fc")
rounded("nansum nanmean nanvar nanstd nanmedian", f"xp.$(xp.where(m, a, nan), {REDUCED})", kinds="f")
rounded("average", "xp.$(a, axis={axis}, weights=abs(d) + 1)", kinds="f")
rounded("cumsum cumulative_sum", "xp.$(a, axis={axis})")
rounded("cumprod cumulative_prod nancumprod", "xp.$(n, axis={axis})", kinds="fc")
rounded("nancumsum", "xp.$(xp.where(m, a, nan), axis={axis})", kinds="f")
rounded("logaddexp", "xp.$.{reduce|accumulate}(p, axis={0|1})", kinds="f")
rounded("median", f"xp.$(a, {REDUCED})", kinds="iuf")
METHOD = "method='{linear|lower|higher|midpoint|hazen|weibull|median_unbiased}'"
rounded("quantile nanquantile", f"xp.$(p, {{0.25|[0, 0.625, 1]}}, axis={{0|1|None}}, {METHOD})", kinds="f")
rounded("percentile nanpercentile", "xp.$(a, 37.5, axis={axes})", kinds="if")
rounded("cov corrcoef", "xp.$(p + xp.arange(p.shape[1], dtype='int8'))")
layer("abs_sum abs_mean rms", f"xp.$(a, {REDUCED})")
layer("entropy", "xp.$(abs(a) / 16, axis={axis})")
layer("softmax log_softmax logsumexp", "xp.special.$(a, axis={axes})")

# Infinities and NaN among moderate values, which cannot overflow in one order and not in another.
SPOILT = "xp.where(j == 1, {nan|inf|-inf}, a)"
rounded("sum mean var std nansum nanmean nanvar median nanmedian", f"xp.$({SPOILT}, {REDUCED})", kinds="f")
rounded("cumsum nancumsum linalg.norm", f"xp.$({SPOILT}, axis={{axis}})", kinds="f")
rounded("matmul", "xp.$(xp.where(p == 1, {nan|inf}, p), q)", kinds="f")
layer("softmax log_softmax logsumexp", "xp.special.$(xp.where(j == 1, -inf, a), axis={axis})")
exact("sort argmax argmin max nanmin", f"xp.$({SPOILT}, axis={{axis}})", kinds="f")

# Options.
rounded("sum mean cumsum", "xp.$(a, axis={axis}, dtype='{float32|float64}')", kinds="if")
rounded("var std nanvar", "xp.$(a, axis={axes}, ddof=1)", kinds="fc")
rounded("sum", "xp.$(a, axis={axes}, initial=2, where=m)", "xp.cumulative_sum(a, axis={axis}, include_initial=True)")
exact("sum cumsum prod", "xp.$(a, axis={axis}, dtype='{int8|uint16|int32|bool}')", kinds="biu")
exact("add multiply maximum", "xp.$(a, b, dtype='{float32|float64}')", kinds=REAL)
exact("", "xp.add(a, b, out=xp.zeros(a.shape[::-1], 'complex128').T, where=m)")
exact("", "xp.max(a, axis=0, out=xp.zeros((*a.shape[1:], 2), a.dtype)[..., 1])", kinds=REAL)
exact("", "xp.concat([a, d], axis=None)", "xp.diff(a, axis={axis}, prepend=d)", "xp.rot90(a, {k}, (-1, 0)).copy()")
exact("", "xp.intersect1d(a, u, return_indices=True)", "xp.isin(u, a)", moderate=True)
exact("", "xp.searchsorted(u, a, sorter=xp.argsort(u))", "xp.nan_to_num(a, nan=1, posinf=2, neginf=3)", kinds=REAL)
rounded("", "xp.matmul(p, q, out=xp.zeros((q.shape[1], len(p)), 'complex128').T)", "a @ xp.resize(u, a.shape[-1])")
rounded("", "xp.pad(p, {k}, '{mean|median|linear_ramp}')", "xp.einsum('...i,...i', a, d)", kinds="f")

# Views.
plain("ravel squeeze transpose flip fliplr flipud rot90 matrix_transpose real asarray asanyarray", UNARY)
plain("atleast_1d atleast_2d atleast_3d ascontiguousarray asfortranarray require from_dlpack", UNARY, kinds=REAL)
plain("imag", UNARY, kinds="c")
plain("ravel squeeze transpose view copy flatten", "a.$()")
plain("diagonal", "xp.$(a, {0|1|-1})", "a.$()", "xp.linalg.$(a)")
plain("swapaxes moveaxis rollaxis", "xp.$(a, {axis}, 0)")
plain("", "a.swapaxes({axis}, -1)", "xp.linalg.matrix_transpose(a)", "xp.reshape(a, (1, -1), order='{C|F}')")
plain("", "xp.permute_dims(a, range(a.ndim)[::-1])", "xp.expand_dims(a, {axis})", "a.reshape(a.shape[::-1])")
plain("", "xp.broadcast_to(b, a.shape)", "xp.unstack(a[:3])[-1]", "xp.array_split(a, {k}, {axis})[-1]")
plain("split hsplit vsplit dsplit", "xp.$(a, [{k}])[{0|1}]")
plain("", "xp.lib.stride_tricks.sliding_window_view(a, {k}, {axis})")

# Shapes and copies.
exact("copy array tril triu", UNARY)
exact("asarray_chkfinite", "xp.$(a).copy()", moderate=True)
exact("zeros_like ones_like", UNARY)
exact("", "xp.full_like(a, {k})", "xp.full(a.shape, b)", "xp.stop_gradient(a).copy()", "a.byteswap().byteswap()")
exact("astype", "xp.$(a, '{bool|float16|float32|float64|complex64|complex128}', copy=True)", kinds=REAL)
exact("astype", "a.$('{int8|uint8|int16|uint16|int32|uint32|int64|uint64}')", kinds="biu")
exact("", "a.to_device('cpu').to_device(a.device).copy()", kinds="f", uniform=True)
exact("", "updated(lambda out: out.resize((3, 500), refcheck=False), a)", "[each for _, each in xp.ndenumerate(g)]")
exact("diag diagflat", "xp.$(u[:40], {0|2|-1})")
exact("", "xp.diag_embed(p)", "xp.trim_zeros(u).copy()", "xp.meshgrid(u, v, indexing='{xy|ij}')")
exact("", "xp.resize(a, ({k}, 700))", "xp.tile(a, ({k}, 1))", "xp.roll(a, {k}, {{axis}|None})")
exact("", "xp.repeat(a, {k}, {axis})", "u.repeat(xp.arange(len(u)) % 3)", "xp.append(a, b)")
exact("", "[each.copy() for each in xp.broadcast_arrays(a, b)]")
exact("concat concatenate stack", "xp.$([a, d, a], axis={axis})")
exact("hstack vstack dstack column_stack block", "xp.$([a, d])")
exact("", "xp.delete(a, i, {axis})", "xp.insert(a, i[:3], 1, {axis})", "xp.r_[u, v]", "xp.c_[u, w]")
exact("pad", "xp.$(a, ({k}, {0|2}), '{constant|edge|reflect|symmetric|wrap}')")
exact("pad", "xp.$(a, {k}, '{maximum|minimum}')", kinds=REAL)
exact("", "xp.apply_along_axis(xp.flip, {0|1}, p)", "xp.apply_over_axes(xp.max, a, [{axis}])", kinds=REAL)
exact("", "xp.packbits(m, {axis})", "xp.unpackbits(a.astype('uint8'), {axis})", kinds="iu")
exact("", "xp.zeros(a.shape, a.dtype) + a", "xp.ones(a.shape, a.dtype) + a", "xp.arange(a.shape[-1]) + a")
exact("eye tri", "xp.$(*p.shape, {0|1|-2}, dtype=p.dtype) + p")
exact("", "xp.identity(len(q), q.dtype) + q[:, :1]", "xp.indices(p.shape) + p")
exact("", "xp.fromfunction(lambda row, column: row - column, p.shape) + p")
rounded("linspace", "xp.$(u, w, 7)", kinds="f")
rounded("logspace geomspace", "xp.$(abs(u) / 8 + 1, 2, 7)", kinds="f")
rounded("bartlett blackman hamming hanning", "xp.$(len(u)) * u")
rounded("", "xp.kaiser(len(u), 3) * u", "xp.vander(u, 4)", kinds="f")

# Index arrays and masks.
exact("", "a[m]", "a[m.any(axis=-1)].copy()", "a.swapaxes(0, {axis})[i]", "xp.moveaxis(a, {axis}, -1)[..., None, i]")
exact("", "p[i[:, None] % len(p), i[:5] % p.shape[1]]", "a[xp.nonzero(m)]", "p[xp.ix_(i % len(p), [0, -1])]")
exact("take", "xp.$(a, i, {axis})", "a.$(j * 3, mode='{wrap|clip}')")
exact(
    "", "xp.take_along_axis(a, j, {axis})", "xp.extract(m, a)", "xp.choose(j % 3, [a, b, c])", "(j % 2).choose([a, b])"
)
exact("compress", "xp.$(m.ravel(), a)", "a.$(i[:1] > 0, {axis})")
exact("nonzero flatnonzero argwhere", UNARY)
exact("", "a.nonzero()", "xp.unravel_index(abs(j) % a.size, a.shape)")
exact("", "xp.ravel_multi_index((j, j + 1), (5, 7), mode='{wrap|clip}')")
exact("tril_indices_from triu_indices_from", "p[xp.$(p, {0|1})]")
exact("tril_indices triu_indices diag_indices", "s[0][xp.$(s.shape[-1])]")
exact("", "s[0][xp.diag_indices_from(s[0])]", "s[0][xp.mask_indices(s.shape[-1], xp.triu)]")

# Writes. `t` is the array `a` itself, and `e` is a fresh array of its shape and dtype.
plain("", "t[m] = 1", "t[m] = e[m]", "t[m] += e[m]", "t.swapaxes(0, {axis})[i] = e.swapaxes(0, {axis})[i]")
plain("", "t.swapaxes(0, {axis})[i] += t.dtype.type(1)", "t[xp.nonzero(m)] = e.ravel()[0]", "t.fill(1)")
plain("", "xp.put(t, i, e)", "t.put(i * 5, e, mode='{wrap|clip}')", "xp.putmask(t, m, e)", "xp.place(t, m, e)")
plain("", "xp.put_along_axis(t, j, xp.take_along_axis(e, j, {axis}), {axis})", "xp.copyto(t, e, where=m)")
plain("", "xp.fill_diagonal(t, 1)", "xp.add(t, e, out=t, where=m)", "xp.take(e, xp.arange(len(t))[::-1], 0, out=t)")
plain("", "t.sort({axis})", "xp.maximum.accumulate(e, {axis}, out=t)", "xp.clip(e, 0, 1, out=t)", kinds=REAL)
plain("add multiply bitwise_or", "xp.$.at(t.swapaxes(0, {axis}), i, e.swapaxes(0, {axis})[i])", kinds="biu")
plain("maximum minimum", "xp.$.at(t.swapaxes(0, {axis}), i, e.swapaxes(0, {axis})[i])", kinds=REAL)
plain("", "xp.cumsum(t, {axis}, dtype=t.dtype, out=t)", kinds="iu")
layer("add subtract", "updated(lambda out: xp.$.at(out, i % len(u), 0.25), u)")
layer("", "updated(lambda out: xp.scal(2, out), a)", "updated(lambda out: xp.axpy(2, b, out), a)")

# Order, sets and histograms.
exact("sort argsort", "xp.$(a, axis={{axis}|None}, stable=True)")
exact("", "a.argsort({axis}, stable=True)", "xp.lexsort((a, d), {axis})", "xp.sort_complex(u)", kinds=REAL)
exact("", "xp.partition(a, {k}, {axis}).swapaxes(0, {axis})[{k}]", kinds=REAL)
exact("", "updated(lambda out: out.partition({k}), u)[{k}]", "u[u.argpartition({k})[{k}]]", kinds=REAL)
exact("", "xp.take_along_axis(a, xp.argpartition(a, {k}, {axis}), {axis}).swapaxes(0, {axis})[{k}]", kinds=REAL)
exact("", "xp.top_k(a, 1 + {k} % a.shape[{axis}], axis={axis}, mode='{largest|smallest}')[0]", kinds=REAL)
exact("", "xp.searchsorted(xp.sort(u), a, side='{left|right}')", "xp.sort(u).searchsorted(a)", kinds=REAL)
exact("", "xp.digitize(a, xp.sort(u), {flag})", kinds=REAL, moderate=True)
exact("", "xp.unique(a, True, {flag}, True)", "xp.sort(xp.unique_values(a))", kinds=REAL)
exact("", "xp.unique(p, return_counts=True, axis={0|1})", kinds=REAL, moderate=True)
exact("unique_all unique_counts unique_inverse", UNARY, moderate=True)
exact("union1d intersect1d setdiff1d setxor1d", "xp.sort(xp.$(a, u))", moderate=True)
exact("isin", "xp.$(a, u, invert={flag})")
exact("bincount", "xp.$(abs(j).ravel(), minlength={k})")
exact("histogram", "xp.$(a, {8|32}, (-4, 4))", "xp.$(a, [-3, 0, 0.5, 7])", kinds="if", moderate=True)
exact("", "xp.histogram2d(u, w, 4, [(-4, 4), (0, 8)])", kinds="if", moderate=True)
exact("", "xp.histogramdd([u, w], 4, [(-4, 4), (0, 8)])[0]", kinds="if", moderate=True)
rounded("", "xp.histogram_bin_edges(a, 4)", "xp.bincount(abs(j).ravel(), a.ravel())", kinds="if")
rounded("interp", "xp.$(a, xp.arange(len(u)) - 4, u)", kinds="if")

# Differences, signals and polynomials.
exact("", "xp.diff(a, {k}, {axis})", "xp.ediff1d(a)")
rounded("", "xp.gradient(a, axis={axis})", "xp.trapezoid(a, axis={axis})", kinds="fc")
rounded("", "xp.unwrap(xp.floor(p), period=5)", kinds="f")
rounded("convolve correlate", "xp.$(u, v, '{full|same|valid}')")
rounded("polyadd polysub polymul", "xp.$(u, v)")
rounded("", "xp.polyval(u[:3], a)", "xp.polyder(u)", "xp.polyint(u)", "xp.poly(u[:3])", kinds="f")
rounded("", "xp.polydiv(u[:4], [2, 1])[0]", "xp.polyfit(xp.linspace(-1, 1, 9), xp.resize(u, 9), 2)", kinds="f")
factored("", "xp.sort(xp.roots(xp.poly(xp.resize(u, 3).astype('float64') / 64 + xp.arange(3))).real)", kinds="f")

# Products and distances.
EVERY = {"kinds": "biufc"}
rounded("matmul dot linalg.matmul", "xp.$({p, q|s, q|p, s|p[0], q|p, q[:, 0]})", **EVERY)
rounded("", "p.dot(q)", "xp.inner(p, q.T)", "xp.matvec(s, p[0])", "xp.vecmat(p[0], s)", "xp.vdot(a, d)", **EVERY)
rounded("vecdot linalg.vecdot", "xp.$(a, d, axis={axis})", **EVERY)
rounded("outer linalg.outer kron", "xp.$(u, v)", **EVERY)
rounded("tensordot linalg.tensordot", "xp.$(s, q, axes=({1|2}, 0))", **EVERY)
rounded("cross linalg.cross", "xp.$(xp.resize(a, (400, 3)), xp.resize(u, 3))")
rounded(
    "einsum", "xp.$({'ij,jk', p, q|'bij,kj->bki', s, p|'bii->b', s|'ij,bjk,kl->b', p / 8, s / 8, q}) + 0", kinds="fc"
)
rounded("trace linalg.trace", "xp.$(s)")
rounded("", "p.trace()", "xp.linalg.multi_dot([p / 8, s[0] / 8, q])")
layer("", "xp.gemm(p, q)", "xp.gemv(p, q[:, 0])", "xp.cosine_similarity(a, d)")
layer("cityblock euclidean sqeuclidean hamming", "xp.distance.$(a, d, axis={axis})")
layer("cityblock euclidean sqeuclidean hamming dot", "xp.distance.cdist(p, q.T, '$')")
# These are one minus a ratio, so their error is relative to 1.
layer(
    "cosine jaccard", "xp.distance.$(abs(a), abs(d), axis={axis}) + 1", "xp.distance.cdist(abs(p), abs(q.T), '$') + 1"
)

# Linear algebra. Factors that are not unique are multiplied together again.
factored("inv pinv svdvals eigvalsh cond matrix_rank slogdet", "xp.linalg.$(s)")
factored("", "xp.linalg.det(s / s.shape[-1] / 16)", "xp.linalg.cholesky(s, upper={flag})", "xp.linalg.svdvals(p)")
factored("", "xp.linalg.solve(s, {q|q[:, 0]})", "xp.linalg.lstsq(s[0], q)[0]", "xp.linalg.matrix_power(s, {2|-1|-2})")
factored("", "xp.linalg.tensorinv(s[0], 1)", "xp.linalg.tensorsolve(s[0], q[:, 0])")
factored("", "xp.matmul(*xp.linalg.qr(p, '{reduced|complete}'))", "xp.sort(xp.linalg.eigvals(s + s.mT.conj()).real)")
factored("", "(lambda U, S, V: U * S @ V)(*xp.linalg.svd(p, full_matrices=False))")
factored("", "(lambda W, V: V * W[:, None] @ V.mT.conj())(*xp.linalg.eigh(s))")
factored("", "(lambda W, V: (V * W[:, None] - s @ V) + s + 0j)(*xp.linalg.eig(s))", kinds="c")
rounded("", "xp.linalg.norm(a, axis={axis})", "xp.linalg.vector_norm(a, axis={axes}, ord={1|2|3|inf})")
factored("", "xp.linalg.matrix_norm(p, ord={'fro'|'nuc'|1|2|inf})")

# Neural networks.
layer("softmax log_softmax", "xp.nn.$(a, {axes})", "xp.nn.$_backward(a / 8, d, {axis})")
layer("", "xp.nn.poisson_nll_loss(a / 2, abs(d))", "xp.nn.cross_entropy(p, xp.arange(len(p)) % p.shape[1])")
layer("", "xp.nn.layer_norm(p, q[:, 0], q[:, -1])")
layer("", "xp.nn.layer_norm_backward(x.swapaxes(1, 3), g, y.swapaxes(1, 3))")
layer("", "xp.nn.batch_norm(x, g, h)", "xp.nn.batch_norm_backward(x + xp.tri(*x.shape[2:], dtype=bool), g, y)")
layer("", "xp.nn.fixed_batch_norm(x, g, h, h, abs(g) + 1)")
layer(
    "", "xp.nn.conv(x, f, g, {k}, 1)", "xp.nn.conv_transpose(x, f, g, 1, 1)", "xp.nn.conv_grad_w(x, y, f.shape, 1, 1)"
)
layer("max_pool avg_pool", "xp.nn.$(x, 2, {k}, {0|1})", "xp.nn.$_backward(x, xp.nn.$(x, 2), y[..., ::2, ::2], 2)")
layer("", "xp.nn.unfold(x, 2, {k})", "xp.nn.fold(xp.nn.unfold(x, 2), x.shape[2:], 2)")

# Draws, whose parameters are arrays of the program.
DRAW = "xp.random.default_rng({k}).$"
for names, arguments in [
    ("normal uniform laplace logistic gumbel lognormal vonmises", "-abs(a), abs(b) + 1"),
    ("exponential rayleigh weibull pareto power standard_gamma chisquare standard_t poisson zipf", "abs(a) + 2"),
    ("gamma beta f wald noncentral_chisquare", "abs(a) + 1, abs(b) + 1"),
    ("noncentral_f", "abs(a) + 1, abs(b) + 1, abs(c)"),
    ("triangular", "-abs(a) - 1, 0, abs(b) + 1"),
    ("geometric logseries", "(abs(a) + 1) / 16"),
    ("binomial negative_binomial", "9, (abs(a) + 1) / 16"),
    ("random standard_normal standard_exponential standard_cauchy", "a.shape"),
    ("integers", "0, abs(j) + 1"),
    ("hypergeometric", "abs(j) + 3, 5, 3"),
    ("multinomial", "9, [0.25, 0.75], len(u)"),
    ("multivariate_hypergeometric", "[4, 5, 6], 7, len(u)"),
    ("dirichlet", "abs(u) + 1"),
    ("permutation permuted", "a"),
    ("choice", "u, 1500"),
]:
    add(DRAWN, "f", names, f"{DRAW}({arguments})", moderate=True)
add(DRAWN, "f", "multivariate_normal", f"{DRAW}(g, xp.diag(abs(h)), 400)", moderate=True)
add(DRAWN, "f", "truncated_normal", f"{DRAW}(a, abs(b) + 1)", moderate=True)
add(DRAWN, "f", "bernoulli", f"{DRAW}(abs(a) / 16)", moderate=True)
add(DRAWN, "biufc", "shuffle", f"updated({DRAW}, a)")
add(DRAWN, "f", "", "xp.nn.dropout(a, generator=xp.random.default_rng({k}))", uniform=True)

# Gradients in every floating-point dtype and layout. `pulled_back` is given what it should find.
layer("", "pulled_back(lambda z: z * z * d, a, d, lambda: 2 * a * d * d)")
layer("", "pulled_back(lambda z: xp.tanh(z / 8) + d, a, d, lambda: d / xp.cosh(a / 8) ** 2 / 8)")
layer("", "pulled_back(lambda z: xp.cumsum(z, 0), a, d, lambda: xp.cumsum(d[::-1], 0)[::-1])")
layer("", "pulled_back(lambda z: z + z.sum({axis}, keepdims=True), a, d, lambda: d + d.sum({axis}, keepdims=True))")
layer("", "pulled_back(lambda z: xp.roll(z, {k}, {axis}), a, d, lambda: xp.roll(d, -{k}, {axis}))")
layer("", "pulled_back(lambda z: z @ q, p, p[:, :1] + q[0], lambda: (p[:, :1] + q[0]) @ q.T)")
layer("", "pulled_back(lambda z: z[m], a, d[m], lambda: d * m)")
layer("", "pulled_back(lambda z: updated(lambda out: xp.putmask(out, m, 0), z), a, d, lambda: d * ~m)")
layer("", "pulled_back(xp.sort, u, w, lambda: w[xp.argsort(xp.argsort(u, stable=True))])")
layer("", "pulled_back(xp.nn.softmax, a, d, lambda: xp.nn.softmax_backward(xp.nn.softmax(a), d))")

# Reasons that `gradient_table.py` gives, and that hold here too.
NOT_OPERATIONS = {
    "asks about shapes and types",
    "controls the library",
    "gives text",
    "not an operation on arrays",
    "reads or writes a file",
}
EXCUSED = {}


def excuse(reason, names):
    EXCUSED.update(dict.fromkeys(names.split(), reason))


excuse("its values are undefined", "empty empty_like")
excuse("the gradient programs call it", "grad value_and_grad vjp")
excuse("reads or writes a file or a buffer", "load frombuffer borrow Array.tobytes Array.to_numpy")
excuse("works on Python numbers", "base_repr binary_repr fromiter Array.item Array.tolist Array.is_integer")
excuse("draws as the generator's method does", "random.rand random.randn random.randint random.bytes")
excuse("draws as the generator's method does", "random.random_sample random.ranf random.sample")
excuse("gives bytes", "random.Generator.bytes")
