"""A call of each operation, with what plain Python says that it gives."""

import dataclasses
import functools
import itertools
import math
import random
import statistics
from collections.abc import Callable
from math import exp, fsum, log, pi, sqrt

from formulas import ANY, BYTE, FORMULAS, HALVES, ODD_ONES, POSITIVE, SHARE, SMALL, UNIT, WHOLE, nearly_equal
from interface import DType, Host

# More than the 1,024 elements below which the CPU defers nothing.
SHAPE = (6, 7, 29)
GAPPY = "float64", lambda draws: math.nan if draws.random() < 0.1 else draws.uniform(0.5, 1.5)
# So rare that some sub-arrays have none.
RARELY = "int64", lambda draws: int(draws.random() < 0.004)
MOSTLY = "int64", lambda draws: int(draws.random() > 0.004)
ODD_RARELY = "float64", lambda draws: draws.choice([math.nan, math.inf, 1.0, -1.0]) if draws.random() < 0.01 else 0.0


@dataclasses.dataclass
class Case:
    inputs: list
    keywords: dict
    # Gives a Host for each result. It is None for random draws.
    expected: Callable | None = None
    tolerance: float = 1e-10


@functools.cache
def sample(domain, seed=0, shape=SHAPE):
    draws = random.Random(seed)
    return Host(shape, [domain[1](draws) for _ in range(math.prod(shape))], domain[0])


def typed(shape, values):
    """With the dtype that goes with the Python type of the values."""
    return Host(shape, values, {bool: "bool", int: "int64", float: "float64", complex: "complex128"}[type(values[0])])


def as_results(shape, values):
    parts = zip(*values, strict=True) if isinstance(values[0], tuple) else [values]
    return [typed(shape, list(part)) for part in parts]


@functools.cache
def groups(shape, axes):
    """The flat positions of each sub-array along `axes`, all in C order."""
    found = {}
    for position, index in enumerate(itertools.product(*map(range, shape))):
        found.setdefault(tuple(i for axis, i in enumerate(index) if axis not in axes), []).append(position)
    return list(found.values())


def subarrays(x, axes):
    return [[x.values[position] for position in group] for group in groups(x.shape, axes)]


def reduced(function, inputs, axes):
    shape = tuple(length for axis, length in enumerate(inputs[0].shape) if axis not in axes)
    return as_results(shape, list(map(function, *(subarrays(x, axes) for x in inputs))))


def transformed(function, inputs, axes):
    """`function` turns each sub-array into another as long."""
    values = [None] * len(inputs[0].values)
    for group, *parts in zip(groups(inputs[0].shape, axes), *(subarrays(x, axes) for x in inputs), strict=True):
        for position, value in zip(group, function(*parts), strict=True):
            values[position] = value
    return [typed(inputs[0].shape, values)]


def split(details):
    """The inputs and the parameters of a row."""
    keywords = details[-1] if isinstance(details[-1], dict) else {}
    domains = [one for one in details if one is not keywords]
    return [sample(domain, seed) for seed, domain in enumerate(domains)], keywords


def skipping_nan(function):
    return lambda xs: function([x for x in xs if x == x])


def position_of(best, key=None):
    return lambda xs: xs.index(best((x for x in xs if x == x), key=key))


def where_true(truths, end):
    return ([position for position, truth in enumerate(truths) if truth] or [-1])[end]


def entropy(xs):
    return -fsum(x * log(x) for x in xs)


def dot(us, vs):
    return fsum(u * v for u, v in zip(us, vs, strict=True))


def cosine(us, vs):
    return dot(us, vs) / (math.hypot(*us) * math.hypot(*vs))


def softmax(xs):
    total = fsum(map(exp, xs))
    return [exp(x) / total for x in xs]


PLAIN = {
    "sum": fsum,
    "prod": math.prod,
    "mean": statistics.fmean,
    "var": statistics.pvariance,
    "std": statistics.pstdev,
    "min": min,
    "max": max,
}
REDUCTIONS = {
    **{f"nan{name}": (skipping_nan(function), GAPPY) for name, function in PLAIN.items()},
    **{name: (function, ANY) for name, function in PLAIN.items()},
    "std": (statistics.stdev, ANY, {"correction": 1}),
    "any": (any, RARELY),
    "all": (all, MOSTLY),
    "ptp": (lambda xs: max(xs) - min(xs), WHOLE),
    "aminmax": (lambda xs: (min(xs), max(xs)), ANY),
    "median": (statistics.median, ANY),
    "count_nonzero": (lambda xs: sum(map(bool, xs)), SMALL),
    "count_zero": (lambda xs: xs.count(0), SMALL),
    "abs_max": (lambda xs: max(map(abs, xs)), ANY),
    "abs_min": (lambda xs: min(map(abs, xs)), ANY),
    "abs_sum": (lambda xs: sum(map(abs, xs)), WHOLE),
    "abs_mean": (lambda xs: statistics.fmean(map(abs, xs)), ANY),
    "rms": (lambda xs: sqrt(dot(xs, xs) / len(xs)), ANY),
    "linalg.vector_norm": (lambda xs: math.cbrt(fsum(abs(x) ** 3 for x in xs)), ANY, {"ord": 3}),
    "squared_norm": (lambda xs: dot(xs, xs), BYTE),
    "special.logsumexp": (lambda xs: log(fsum(map(exp, xs))), ANY),
    "entropy": (lambda xs: entropy(xs) / log(10), SHARE, {"base": 10}),
    "shannon_entropy": (lambda xs: entropy(xs) / log(2), SHARE),
    "log_entropy": (lambda xs: log(entropy(xs)), SHARE),
    "wavelet_entropy": (lambda xs: entropy([x * x for x in xs]), UNIT),
    "any_nan": (lambda xs: any(map(math.isnan, xs)), ODD_RARELY),
    "any_inf": (lambda xs: any(map(math.isinf, xs)), ODD_RARELY),
    "any_not_finite": (lambda xs: not all(map(math.isfinite, xs)), ODD_RARELY),
    "any_positive": (lambda xs: any(x > 0 for x in xs), ODD_RARELY),
    "any_negative": (lambda xs: any(x < 0 for x in xs), ODD_RARELY),
    "all_finite": (lambda xs: all(map(math.isfinite, xs)), ODD_RARELY),
    "count_matches": (lambda xs: sum(x > 1 for x in xs), ODD_ONES, {"mode": "greater", "value": 1}),
    "argmax": (position_of(max), WHOLE),
    "argmin": (position_of(min), WHOLE),
    "nanargmax": (position_of(max), GAPPY),
    "nanargmin": (position_of(min), GAPPY),
    "abs_argmax": (position_of(max, abs), WHOLE),
    "abs_argmin": (position_of(min, abs), WHOLE),
    "first_index": (lambda xs: where_true(xs, 0), RARELY),
    "last_index": (lambda xs: where_true(xs, -1), RARELY),
    "first_match": (lambda xs: where_true([x > 97 for x in xs], 0), WHOLE, {"mode": "greater", "value": 97}),
    "last_match": (lambda xs: where_true([x > 97 for x in xs], -1), WHOLE, {"mode": "greater", "value": 97}),
}
PAIRS = {
    "vecdot": (dot, ANY, ANY),
    "cosine_similarity": (cosine, ANY, ANY),
    "distance.cosine": (lambda us, vs: 1 - cosine(us, vs), ANY, ANY),
    "distance.euclidean": (math.dist, ANY, ANY),
    "distance.sqeuclidean": (lambda us, vs: math.dist(us, vs) ** 2, ANY, ANY),
    "distance.cityblock": (lambda us, vs: fsum(map(lambda u, v: abs(u - v), us, vs)), ANY, ANY),
    "distance.jaccard": (lambda us, vs: 1 - fsum(map(min, us, vs)) / fsum(map(max, us, vs)), POSITIVE, POSITIVE),
    "distance.hamming": (lambda us, vs: statistics.fmean(map(int.__ne__, us, vs)), SMALL, SMALL),
    "count_not_close": (
        lambda us, vs: sum(not nearly_equal(u, v, 0.25) for u, v in zip(us, vs, strict=True)),
        *(ODD_ONES, ODD_ONES, {"eps": 0.25}),
    ),
}
ALONG_AXES = {
    "nn.softmax": (softmax, ANY),
    "nn.log_softmax": (lambda xs: list(map(log, softmax(xs))), ANY),
    "nn.softmax_derivative": (lambda xs: [s * (1 - s) for s in softmax(xs)], ANY),
    "nn.softmax_backward": (lambda ys, gs: [y * (g - dot(ys, gs)) for y, g in zip(ys, gs, strict=True)], SHARE, ANY),
    "is_max": (lambda xs: [position == xs.index(max(xs)) for position in range(len(xs))], HALVES),
    "flip": (reversed, ANY),
}
ALONG_AN_AXIS = {
    "cumsum": (itertools.accumulate, WHOLE),
    "cumprod": (lambda xs: itertools.accumulate(xs, float.__mul__), ANY),
    "sort": (lambda xs: sorted(xs, reverse=True), ANY, {"descending": True}),
    "argsort": (lambda xs: sorted(range(len(xs)), key=xs.__getitem__), SMALL),
    "roll": (lambda xs: xs[-2:] + xs[:-2], ANY, {"shift": 2}),
}

CASES = {}
for name, (formula, *details) in FORMULAS.items():
    arrays, parameters = split(details)
    tolerance = 1e-6 if name.endswith(("_derivative", "digamma")) else 0 if name in ("nextafter", "spacing") else 1e-10
    expected = functools.partial(
        lambda f, xs: as_results(SHAPE, list(map(f, *(x.values for x in xs)))), formula, arrays
    )
    CASES[name] = Case(arrays, parameters, expected, tolerance)
for table, evaluate, along in [
    (REDUCTIONS | PAIRS, reduced, (0, 2)),
    (ALONG_AXES, transformed, (0, 2)),
    (ALONG_AN_AXIS, transformed, (1,)),
]:
    for name, (formula, *details) in table.items():
        arrays, parameters = split(details)
        CASES[name] = Case(arrays, {**parameters, "axes": along}, functools.partial(evaluate, formula, arrays, along))


def add(name, inputs, keywords, *results):
    CASES[name] = Case(inputs, keywords, lambda: results)


MATRIX = Host((2, 3), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
IMAGE = Host((1, 1, 2, 3), MATRIX.values)
COLUMNS = Host((1, 4, 2), [1.0, 2.0, 2.0, 3.0, 4.0, 5.0, 5.0, 6.0])
COUNTED = typed((4,), [2, 0, 2, 3])
add("astype", [Host((2,), [-1.5, 2.5])], {"dtype": DType("int8")}, Host((2,), [-1, 2], "int8"))
add("array_equal", [MATRIX, MATRIX], {}, typed((), [True]))
add("quantile", [MATRIX, 0.25], {"axes": [1]}, Host((2,), [1.5, 4.5]))
add("zeros", [], {"shape": [2, 1]}, Host((2, 1), [0.0, 0.0]))
add("ones", [], {"shape": 2, "dtype": DType("uint8")}, Host((2,), [1, 1], "uint8"))
add("full", [7], {"shape": 2}, typed((2,), [7, 7]))
add("zeros_like", [COUNTED], {}, typed((4,), [0] * 4))
add("ones_like", [MATRIX], {}, Host((2, 3), [1.0] * 6))
add("linspace", [], {"start": 1, "stop": 6, "shape": [2, 3]}, MATRIX)
add("sequence", [], {"start": 5, "step": -2, "shape": [2, 2]}, typed((2, 2), [5, 3, 1, -1]))
add("eye", [], {"shape": [2, 3], "k": 1}, Host((2, 3), [0.0, 1.0, 0.0, 0.0, 0.0, 1.0]))
add("concat", [MATRIX] * 3, {}, Host((6, 3), MATRIX.values * 3))
add("stack", [COUNTED] * 2, {"axes": [1]}, typed((4, 2), [2, 2, 0, 0, 2, 2, 3, 3]))
add("take", [MATRIX, COUNTED], {"axes": [1], "mode": "wrap"}, Host((2, 4), [3.0, 1.0, 3.0, 1.0, 6.0, 4.0, 6.0, 4.0]))
add("flatnonzero", [COUNTED], {}, typed((3,), [0, 2, 3]))
add("bincount", [COUNTED], {"minlength": 5}, typed((5,), [1, 0, 2, 1, 0]))
add("histogram", [MATRIX], {"bins": 2, "low": 0, "high": 5}, typed((2,), [2, 3]), Host((3,), [0.0, 2.5, 5.0]))
add("matmul", [typed((1, 2), [1, 10]), typed((2, 2), [1, 2, 3, 4])], {}, typed((1, 2), [31, 42]))
add("linalg.solve", [Host((2, 2), [2.0, 1.0, 1.0, 3.0]), Host((2,), [4.0, 7.0])], {}, Host((2,), [1.0, 2.0]))
add("nn.unfold", [IMAGE], {"kernel": 2}, COLUMNS)
add("nn.fold", [COLUMNS], {"out_size": [2, 3], "kernel": 2}, Host(IMAGE.shape, [1.0, 4.0, 3.0, 4.0, 10.0, 6.0]))
add("nn.max_pool", [IMAGE], {"kernel": 2, "stride": 1}, Host((1, 1, 1, 2), [5.0, 6.0]))
add("nn.avg_pool", [IMAGE], {"kernel": [2, 1]}, Host((1, 1, 1, 3), [2.5, 3.5, 4.5]))
add("nn.conv", [IMAGE, IMAGE, Host((1,), [0.5])], {}, Host((1, 1, 1, 1), [91.5]))

DRAWS = 4000
ONES = Host((DRAWS,), [1.0] * DRAWS)
TRUNCATED = 1 - 4 * exp(-2) / sqrt(2 * pi) / math.erf(sqrt(2))
LOGSERIES = 1 / log(2)
SATURATION = -1.7580993408473766
ALPHA_SCALE = (0.75 + SATURATION**2 * 0.75 * 0.25) ** -0.5
# For each name: the inputs, the mean and the variance of the draws, and perhaps a function to apply to them first.
DISTRIBUTIONS = {
    "random": ([], 1 / 2, 1 / 12),
    "uniform": ([1, 4], 2.5, 0.75),
    "integers": ([2, 5], 3, 2 / 3),
    "standard_normal": ([], 0, 1),
    "normal": ([ONES, 2.0], 1, 4),
    "truncated_normal": ([1, 2], 1, 4 * TRUNCATED),
    "lognormal": ([1, 0.5], 1, 0.25, log),
    "standard_exponential": ([], 1, 1),
    "exponential": ([2], 2, 4),
    "standard_gamma": ([3], 3, 3),
    "gamma": ([3, 2], 6, 12),
    "beta": ([2, 3], 0.4, 0.04),
    "chisquare": ([3], 3, 6),
    "noncentral_chisquare": ([3, 2], 5, 14),
    "f": ([4, 20], 10 / 9, 2 * 400 * 22 / (4 * 324 * 16)),
    "noncentral_f": ([4, 20, 2], 20 * 6 / (4 * 18), 2 * (36 + 8 * 18) / (324 * 16) * 25),
    "standard_t": ([12], 0, 1.2),
    "standard_cauchy": ([], 0, pi**2 / 12, math.atan),
    "laplace": ([1, 2], 1, 8),
    "logistic": ([1, 2], 1, 4 * pi**2 / 3),
    "gumbel": ([1, 2], 1 + 2 * 0.5772156649, 4 * pi**2 / 6),
    "triangular": ([0, 1, 5], 2, 21 / 18),
    "weibull": ([2], 1, 1, lambda x: x * x),
    "pareto": ([2], 0.5, 0.25, math.log1p),
    "power": ([2], 2 / 3, 1 / 18),
    "rayleigh": ([2], 8, 64, lambda x: x * x),
    "wald": ([2, 8], 2, 1),
    "vonmises": ([1, 400], 1, 1 / 400),
    "bernoulli": ([0.25], 0.25, 0.1875),
    "binomial": ([10, 0.25], 2.5, 1.875),
    "negative_binomial": ([3, 0.5], 3, 6),
    "poisson": ([3], 3, 3),
    "geometric": ([0.25], 4, 12),
    "hypergeometric": ([5, 15, 4], 1, 4 * 0.25 * 0.75 * 16 / 19),
    "logseries": ([0.5], LOGSERIES, 2 * LOGSERIES - LOGSERIES**2),
    "zipf": ([2], 6 / pi**2, 6 / pi**2 * (1 - 6 / pi**2), lambda k: k == 1),
    "choice": ([Host((2,), [10.0, 20.0]), Host((2,), [0.25, 0.75])], 17.5, 18.75),
}
MOMENTS = {}
for name, (arrays, *moments) in DISTRIBUTIONS.items():
    CASES[f"random.{name}"] = Case(arrays, {"size": DRAWS})
    MOMENTS[f"random.{name}"] = moments
for name, arrays, parameters, *moments in [
    ("nn.dropout", [ONES], {"p": 0.25}, 1, 1 / 3),
    ("random.plain_dropout", [ONES], {"keep": 0.75}, 0.75, 0.1875),
    ("random.inverted_dropout", [ONES], {"keep": 0.75}, 1, 1 / 3),
    (
        "random.alpha_dropout",
        [ONES],
        {"keep": 0.75},
        0.75 * ALPHA_SCALE,
        0.1875 * (ALPHA_SCALE * (1 - SATURATION)) ** 2,
    ),
    ("random.merge", [ONES, 5], {"p": 0.25}, 2, 3),
    ("random.permutation", [Host((DRAWS,), [k / DRAWS for k in range(DRAWS)])], {}, 1 / 2, 1 / 12),
]:
    CASES[name] = Case(arrays, parameters)
    MOMENTS[name] = moments
