"""What each elementwise operation computes, for one element, in plain Python."""

import cmath
import math
import operator
import statistics
from math import exp, inf, log, nan, pi, sqrt, tanh

# Domains: a dtype, and how to draw one element.
ANY = "float64", lambda draws: draws.uniform(-3, 3)
WIDE = "float64", lambda draws: draws.uniform(-9, 9)
POSITIVE = "float64", lambda draws: draws.uniform(0.1, 3)
ABOVE_ONE = "float64", lambda draws: draws.uniform(1.1, 4)
UNIT = "float64", lambda draws: draws.uniform(-0.9, 0.9)
SHARE = "float64", lambda draws: draws.uniform(0.05, 0.9)
HALVES = "float64", lambda draws: draws.randint(-5, 5) / 2
ODD_ONES = "float64", lambda draws: draws.choice([-2.0, -1.0, -0.0, 0.5, 1.0, 1.25, 2.0, inf, -inf, nan])
WHOLE = "int64", lambda draws: draws.randint(-99, 99)
SMALL = "int64", lambda draws: draws.randint(0, 3)
BYTE = "uint8", lambda draws: draws.randint(0, 255)
COMPLEX = "complex128", lambda draws: complex(draws.uniform(-3, 3), draws.uniform(-3, 3))

quantile = statistics.NormalDist().inv_cdf


def slope(function, x, step=1e-7):
    return (function(x + step) - function(x - step)) / (2 * step)


def sigmoid(x):
    return 1 / (1 + exp(-x))


def ndtr(x):
    return math.erfc(-x / sqrt(2)) / 2


def series(first, ratio, count=400):
    """The sum of terms, where term `n + 1` is `ratio(n)` times term `n`."""
    total, term = 0.0, first
    for n in range(count):
        total, term = total + term, term * ratio(n)
        if abs(term) < 1e-18 * total:
            break
    return total


def betaln(a, b):
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def gammainc(a, x):
    return series(x**a * exp(-x) / math.gamma(a + 1), lambda n: x / (a + n + 1))


def betainc(a, b, x):
    return series(x**a * (1 - x) ** b / (a * exp(betaln(a, b))), lambda n: x * (a + b + n) / (a + 1 + n))


def bessel(x):
    return series(1.0, lambda n: (x / 2 / (n + 1)) ** 2)


def relative_error(x, y):
    return 0.0 if x == y else abs(x - y) / (abs(x) + abs(y))


def nearly_equal(x, y, eps):
    return x == y or abs(x - y) <= eps * max(1, abs(x), abs(y)) < inf


def rational_tanh(x):
    v = 2 * x / 3
    return math.copysign(1.7159, v) * (1 - 1 / (1 + abs(v) + v**2 + 1.41645 * v**4))


def stirling(z):
    return z * log(z) - z + log(2 * pi * z) / 2


# In the order of their numbers. Each takes an element, the value and eps.
MODES = {
    "close": lambda x, v, eps: abs(x - v) <= eps,
    "not_close": lambda x, v, eps: abs(x - v) > eps,
    "less": lambda x, v, _: x < v,
    "greater": lambda x, v, _: x > v,
    "less_equal": lambda x, v, _: x <= v,
    "greater_equal": lambda x, v, _: x >= v,
    "abs_less": lambda x, v, _: abs(x) < v,
    "abs_greater": lambda x, v, _: abs(x) > v,
    "inf": lambda x, *_: math.isinf(x),
    "nan": lambda x, *_: math.isnan(x),
    "equal": lambda x, v, _: x == v,
    "not_equal": lambda x, v, _: x != v,
    "abs_greater_equal": lambda x, v, _: abs(x) >= v,
    "abs_less_equal": lambda x, v, _: abs(x) <= v,
    "finite": lambda x, *_: math.isfinite(x),
    "not_finite": lambda x, *_: not math.isfinite(x),
}

# For each name, the function, the domain of each input, and perhaps the parameters.
ACTIVATIONS = {
    "nn.relu": (lambda x: max(x, 0.5), ANY, {"cutoff": 0.5}),
    "nn.relu6": (lambda x: min(max(x, 0.0), 6.0), WIDE),
    "nn.leaky_relu": (lambda x: max(x, 0.2 * x), ANY, {"negative_slope": 0.2}),
    "nn.elu": (lambda x: x if x > 0 else 2 * math.expm1(x), ANY, {"alpha": 2}),
    "nn.selu": (lambda x: 1.0507009873554805 * (x if x > 0 else 1.6732632423543773 * math.expm1(x)), ANY),
    "nn.sigmoid": (sigmoid, ANY),
    "nn.logsigmoid": (lambda x: log(sigmoid(x)), ANY),
    "nn.silu": (lambda x: x * sigmoid(x), ANY),
    "nn.gelu": (lambda x: x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3))) / 2, ANY, {"approximate": "tanh"}),
    "nn.softplus": (lambda x: math.log1p(exp(2 * x)) / 2, ANY, {"beta": 2.0}),
    "nn.softsign": (lambda x: x / (1 + abs(x)), ANY),
    "nn.mish": (lambda x: x * tanh(math.log1p(exp(x))), ANY),
    "nn.hardtanh": (lambda x: min(max(x, -1.0), 2.0), ANY, {"max_val": 2}),
    "nn.hardsigmoid": (lambda x: min(max(0.2 * x + 0.5, 0.0), 1.0), ANY, {"slope": 0.2}),
    "nn.scaled_tanh": (lambda x: 2 * tanh(x / 2), ANY, {"b": 0.5, "a": 2}),
    "nn.rational_tanh": (rational_tanh, ANY),
    "nn.rectified_tanh": (lambda x: max(tanh(x), 0.0), ANY),
}

FORMULAS = {
    **{name: (getattr(math, name), ANY) for name in ["exp", "exp2", "expm1", "sin", "cos", "tan", "atan"]},
    **{name: (getattr(math, name), ANY) for name in ["sinh", "cosh", "tanh", "asinh"]},
    **{name: (getattr(math, name), POSITIVE) for name in ["sqrt", "log", "log2", "log10", "log1p"]},
    **{name: (getattr(math, name), UNIT) for name in ["asin", "acos", "atanh"]},
    **{name: (getattr(math, name), ANY) for name in ["cbrt", "fabs", "modf", "frexp"]},
    **{name: (getattr(math, name), ANY, ANY) for name in ["hypot", "copysign", "atan2", "fmod"]},
    **{name: (getattr(math, name), ODD_ONES) for name in ["isnan", "isinf", "isfinite"]},
    **{name: (getattr(math, name), WHOLE, WHOLE) for name in ["gcd", "lcm"]},
    **{f.__name__: (lambda x, f=f: float(f(x)), ANY) for f in (math.floor, math.ceil, math.trunc)},
    **{name: (lambda x: float(round(x)), HALVES) for name in ("rint", "round")},
    **dict.fromkeys(("pow", "float_power"), (operator.pow, POSITIVE, ANY)),
    **dict.fromkeys(("i0", "special.i0"), (bessel, ANY)),
    **dict.fromkeys(("positive", "copy"), (operator.pos, ANY)),
    "acosh": (math.acosh, ABOVE_ONE),
    "add": (operator.add, ANY, ANY),
    "subtract": (operator.sub, ANY, ANY),
    "multiply": (operator.mul, COMPLEX, ANY),
    "divide": (operator.truediv, ANY, POSITIVE),
    "divide_no_nan": (lambda x, y: x / y if y else 0.0, ANY, HALVES),
    "floor_divide": (operator.floordiv, ANY, POSITIVE),
    "remainder": (operator.mod, ANY, POSITIVE),
    "divmod": (divmod, ANY, POSITIVE),
    "trunc_divide": (lambda x, y: int(x / y) if y else 0, WHOLE, SMALL),
    "ieee_remainder": (math.remainder, ANY, POSITIVE),
    "negative": (operator.neg, WHOLE),
    "abs": (abs, COMPLEX),
    "sign": (lambda x: (x > 0) - (x < 0), WHOLE),
    "heaviside": (lambda x, y: float(x > 0) if x else y, HALVES, ANY),
    "square": (lambda x: x * x, WHOLE),
    "reciprocal": (lambda x: 1 / x, POSITIVE),
    "rsqrt": (lambda x: x**-0.5, POSITIVE),
    "ldexp": (math.ldexp, ANY, SMALL),
    "nextafter": (math.nextafter, ANY, ANY),
    "spacing": (math.ulp, POSITIVE),
    "relative_error": (relative_error, HALVES, HALVES),
    "round_half_away": (lambda x: math.copysign(math.floor(abs(x) + 0.5), x), HALVES),
    "logaddexp": (lambda x, y: log(exp(x) + exp(y)), ANY, ANY),
    "logaddexp2": (lambda x, y: math.log2(2**x + 2**y), ANY, ANY),
    "deg2rad": (math.radians, ANY),
    "rad2deg": (math.degrees, ANY),
    "sinc": (lambda x: math.sin(pi * x) / (pi * x), ANY),
    "sinc_unnormalized": (lambda x: math.sin(x) / x if x else 1.0, HALVES),
    "real": (lambda z: z.real, COMPLEX),
    "imag": (lambda z: z.imag, COMPLEX),
    "conj": (complex.conjugate, COMPLEX),
    "angle": (lambda z: math.degrees(cmath.phase(z)), COMPLEX, {"deg": True}),
    "signbit": (lambda x: math.copysign(1, x) < 0, HALVES),
    "equal": (operator.eq, ODD_ONES, ODD_ONES),
    "not_equal": (operator.ne, ODD_ONES, ODD_ONES),
    "less": (operator.lt, ODD_ONES, ODD_ONES),
    "less_equal": (operator.le, ODD_ONES, ODD_ONES),
    "greater": (operator.gt, ODD_ONES, ODD_ONES),
    "greater_equal": (operator.ge, ODD_ONES, ODD_ONES),
    "maximum": (lambda x, y: x if x != x else max(x, y), ODD_ONES, ANY),
    "minimum": (lambda x, y: x if x != x else min(x, y), ODD_ONES, ANY),
    "fmax": (lambda x, y: y if x != x else max(x, y), ODD_ONES, ANY),
    "fmin": (lambda x, y: y if x != x else min(x, y), ODD_ONES, ANY),
    "maxmag": (lambda x, y: x if abs(x) > abs(y) else y, HALVES, HALVES),
    "minmag": (lambda x, y: x if abs(x) < abs(y) else y, HALVES, HALVES),
    "clip": (lambda x, low, high: min(max(x, low), high), ANY, UNIT, ABOVE_ONE),
    "where": (lambda test, x, y: x if test else y, SMALL, ANY, ANY),
    "logical_not": (operator.not_, SMALL),
    "logical_and": (lambda x, y: bool(x and y), SMALL, SMALL),
    "logical_or": (lambda x, y: bool(x or y), SMALL, SMALL),
    "logical_xor": (lambda x, y: bool(x) != bool(y), SMALL, SMALL),
    "logical_nand": (lambda x, y: not (x and y), SMALL, SMALL),
    "logical_not_with": (lambda x: x == 2, SMALL, {"false_value": 2}),
    "logical_and_with": (lambda x, y: x != 2 and y != 2, SMALL, SMALL, {"false_value": 2}),
    "logical_or_with": (lambda x, y: x != 2 or y != 2, SMALL, SMALL, {"false_value": 2}),
    "logical_xor_with": (lambda x, y: (x != 2) != (y != 2), SMALL, SMALL, {"false_value": 2}),
    "bitwise_invert": (operator.invert, WHOLE),
    "bitwise_and": (operator.and_, WHOLE, WHOLE),
    "bitwise_or": (operator.or_, WHOLE, WHOLE),
    "bitwise_xor": (operator.xor, WHOLE, WHOLE),
    "bitwise_left_shift": (operator.lshift, WHOLE, SMALL),
    "bitwise_right_shift": (operator.rshift, WHOLE, SMALL),
    "bitwise_count": (int.bit_count, WHOLE),
    "rotl": (lambda x, n: (x << n | x >> 8 - n) & 255, BYTE, SMALL),
    "rotr": (lambda x, n: (x >> n | x << 8 - n) & 255, BYTE, SMALL),
    "special.erf": (math.erf, ANY),
    "special.erfc": (math.erfc, ANY),
    "special.erfcx": (lambda x: exp(x * x) * math.erfc(x), ANY),
    "special.erfinv": (lambda x: quantile((x + 1) / 2) / sqrt(2), UNIT),
    "special.erfcinv": (lambda x: -quantile(x / 2) / sqrt(2), SHARE),
    "special.ndtr": (ndtr, ANY),
    "special.ndtri": (quantile, SHARE),
    "special.log_ndtr": (lambda x: log(ndtr(x)), ANY),
    "special.gamma": (math.gamma, POSITIVE),
    "special.gammaln": (math.lgamma, POSITIVE),
    "special.digamma": (lambda x: slope(math.lgamma, x), POSITIVE),
    "special.betaln": (betaln, POSITIVE, POSITIVE),
    "special.gammainc": (gammainc, POSITIVE, POSITIVE),
    "special.gammaincc": (lambda a, x: 1 - gammainc(a, x), POSITIVE, POSITIVE),
    "special.betainc": (betainc, POSITIVE, POSITIVE, SHARE),
    "special.expit": (sigmoid, ANY),
    "special.log_expit": (lambda x: log(sigmoid(x)), ANY),
    "special.logit": (lambda x: log(x / (1 - x)), SHARE),
    "special.xlogy": (lambda x, y: x * log(y), ANY, POSITIVE),
    "special.xlog1py": (lambda x, y: x * math.log1p(y), ANY, POSITIVE),
    "special.entr": (lambda x: -x * log(x), POSITIVE),
    "special.exp10": (lambda x: 10**x, ANY),
    "cube": (lambda x: x**3, ANY),
    "one_minus": (lambda x: 1 - x, ANY),
    "times_one_minus": (lambda x: x * (1 - x), ANY),
    "affine": (lambda x, a, b: a * x + b, ANY, ANY, ANY),
    "nn.step": (lambda x: float(x > 0.5), HALVES, {"cutoff": 0.5}),
    "isposinf": (lambda x: x == inf, ODD_ONES),
    "isneginf": (lambda x: x == -inf, ODD_ONES),
    "is_not_finite": (lambda x: not math.isfinite(x), ODD_ONES),
    "is_positive": (lambda x: x > 0, ODD_ONES),
    "is_negative": (lambda x: x < 0, ODD_ONES),
    "reverse_subtract": (lambda x, y: y - x, ANY, ANY),
    "reverse_divide": (lambda x, y: y / x, POSITIVE, ANY),
    "reverse_fmod": (lambda x, y: math.fmod(y, x), POSITIVE, ANY),
    "reverse_remainder": (lambda x, y: y % x, POSITIVE, ANY),
    "reverse_pow": (lambda x, y: y**x, ANY, POSITIVE),
    "squared_difference": (lambda x, y: (x - y) ** 2, ANY, ANY),
    "log_base": (log, POSITIVE, ABOVE_ONE),
    "axpy": (lambda x, y: 2.5 * x + y, ANY, ANY, {"alpha": 2.5}),
    "replace_nan": (lambda x, y: y if x != x else x, ODD_ONES, ANY),
    "nn.poisson_nll_loss": (lambda c, z: exp(c) - z * c + stirling(z), ANY, ABOVE_ONE, {"full": True}),
    "match": (lambda x: abs(x - 1) <= 0.25, ODD_ONES, {"mode": "close", "value": 1, "eps": 0.25}),
    "replace_matches": (lambda x, y: y if x < 1 else x, ANY, ANY, {"mode": "less", "value": 1}),
    "copy_matches": (lambda x, y: y if abs(y) >= 1 else x, ANY, ANY, {"mode": 12, "value": 1}),
    "isclose": (lambda x, y: abs(x - y) <= 0.25 + 0.5 * abs(y), ANY, ANY, {"rtol": 0.5, "atol": 0.25}),
    "within_epsilon": (lambda x, y: abs(x - y) <= 40, BYTE, BYTE, {"eps": 40}),
    "nearly_equal": (lambda x, y: nearly_equal(x, y, 0.25), ODD_ONES, ODD_ONES, {"eps": 0.25}),
    "relative_error_exceeds": (
        lambda x, y: relative_error(x, y) > 0.5 and abs(x - y) >= 2,
        *(ANY, ANY, {"threshold": 0.5, "min_absolute": 2}),
    ),
    **ACTIVATIONS,
}
for differentiated in [*ACTIVATIONS, "tan", "sinh", "tanh", "asinh", "acosh", "cube", "pow"]:
    formula, *details = FORMULAS[differentiated]
    FORMULAS[f"{differentiated}_derivative"] = (
        lambda x, *others, f=formula: slope(lambda at: f(at, *others), x),
        *([UNIT] if differentiated == "tan" else details),
    )
