"""SciPy on Strida arrays, against SciPy on NumPy's. test_array_api_libraries.py runs these with SCIPY_ARRAY_API=1."""

import os

import numpy as np
import pytest
from scipy import integrate, special, stats
from scipy.cluster import vq
from support import assert_matches, host, noise

import strida

assert os.environ.get("SCIPY_ARRAY_API") == "1", "SciPy reads this when it is imported"


def inputs(dtype):
    x, y, m = noise(61, dtype, 1), noise(61, dtype, 2) + 0.25, noise((5, 23), dtype, 3)
    holes = m.copy()
    holes[1, 2] = holes[3, 4] = np.nan
    unit = (1 / (1 + np.exp(-x))).astype(dtype)
    return {"x": x, "y": y, "m": m, "holes": holes, "p": np.exp(x), "q": np.exp(y), "u": unit, "ties": np.round(x * 2)}


STATS = [
    "stats.describe(m, axis=1)[1:]",
    "stats.zscore(m, axis=1, ddof=1), stats.zmap(x, y), stats.gzscore(p)",
    "stats.zscore(holes, axis=1, nan_policy='omit'), stats.skew(holes, axis=1)",
    "stats.moment(m, order=3, axis=1), stats.moment(x, order=[2, 3])",
    "stats.skew(m, bias=False), stats.kurtosis(m, axis=None), stats.sem(m), stats.variation(p)",
    "stats.gmean(p, weights=q), stats.hmean(p), stats.pmean(p, 3), stats.gstd(p)",
    "stats.tmean(x, (-1, 1)), stats.tvar(x, (-1, 1)), stats.tmin(x, -1), stats.tmax(x, 1), stats.tsem(x)",
    "stats.kstat(x, 3), stats.kstatvar(x)",
    "stats.circmean(x), stats.circvar(x), stats.circstd(x)",
    "stats.entropy(p), stats.entropy(p, q, base=2), stats.differential_entropy(x)",
    "stats.quantile(m, 0.3, axis=1), stats.iqr(x), stats.median_abs_deviation(x), stats.trim_mean(x, 0.1)",
    "stats.rankdata(ties), tuple(stats.mode(ties))",
    "tuple(stats.ttest_1samp(m, 0.1, axis=1))",
    "tuple(stats.ttest_ind(x, y)), tuple(stats.ttest_ind(x, y, equal_var=False)), tuple(stats.ttest_rel(x, y))",
    "tuple(stats.ttest_1samp(x, 0.1).confidence_interval())",
    "tuple(stats.pearsonr(x, y)), tuple(stats.pearsonr(x, y).confidence_interval())",
    "tuple(stats.skewtest(x)), tuple(stats.kurtosistest(x)), tuple(stats.normaltest(x)), tuple(stats.jarque_bera(x))",
    "tuple(stats.chisquare(p)), tuple(stats.power_divergence(p, lambda_='log-likelihood'))",
    "tuple(stats.bartlett(x, y)), tuple(stats.f_oneway(x, y))",
    "tuple(stats.kruskal(x, y))",
    "tuple(stats.combine_pvalues(u)), tuple(stats.combine_pvalues(u, method='stouffer'))",
    "stats.boxcox_llf(0.5, p), stats.false_discovery_control(u)",
]
# Strida has these, or SciPy composes them from what it has.
SPECIAL = [
    "special.erf(x), special.erfc(x), special.erfinv(u), special.ndtr(x), special.ndtri(u), special.log_ndtr(x)",
    "special.gamma(p), special.gammaln(p), special.digamma(p), special.betaln(p, q), special.i0(x)",
    "special.gammainc(p, q), special.gammaincc(p, 2.0), special.betainc(p, q, u), special.betaincc(p, q, u)",
    "special.expit(x), special.logit(u), special.xlogy(x, p), special.entr(p), special.rel_entr(p, q)",
    "special.chdtr(p, q), special.chdtrc(p, q), special.stdtr(p, x)",
    "special.logsumexp(m, axis=1), special.logsumexp(x, b=y, return_sign=True)",
    "special.softmax(m, axis=0), special.log_softmax(m)",
]
OTHERS = [
    "integrate.trapezoid(m), integrate.cumulative_trapezoid(x, initial=0)",
    "vq.whiten(m)",
]
# SciPy computes these with NumPy.
ON_THE_HOST = [
    "special.j0(x)",
    "special.i1e(x)",
    "special.gammaincinv(p, u)",
    "tuple(stats.f_oneway(m, m**2, axis=1))",
]


def evaluate(source, arrays):
    return eval(source, {"stats": stats, "special": special, "integrate": integrate, "vq": vq, **arrays})


def check(source, place, dtype, tolerance):
    arrays = {name: strida.asarray(x, device=place) for name, x in inputs(dtype).items()}
    assert_matches(evaluate(source, arrays), evaluate(source, inputs(dtype)), place, tolerance)
    for name, x in inputs(dtype).items():
        np.testing.assert_array_equal(host(arrays[name]), x)


@pytest.mark.parametrize("source", STATS + SPECIAL + OTHERS)
def test_results_are_numpys(source, place):
    check(source, place, "float64", 1e-9)


@pytest.mark.parametrize("source", [STATS[1], STATS[12], SPECIAL[0], SPECIAL[5]])
def test_float32_stays_float32(source, place):
    check(source, place, "float32", 1e-4)


@pytest.mark.parametrize("source", ON_THE_HOST)
def test_what_scipy_does_with_numpy_needs_the_cpu(source, place):
    if place == "cpu":
        check(source, place, "float64", 1e-9)
    else:
        with pytest.raises(TypeError, match="to_device"):
            check(source, place, "float64", 1e-9)
