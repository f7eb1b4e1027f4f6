"""Each distribution against SciPy's, with fixed seeds, and its parameters against NumPy's rules."""

import numpy as np
import pytest
from scipy import stats
from support import assert_close, assert_equal, host, no_precompiling

import strida
from strida.random import default_rng

# The chance that a correct distribution fails one test, had its seed been another.
LEVEL = 1e-4
nan, inf = np.nan, np.inf

CONTINUOUS = {
    "random()": stats.uniform(),
    "random(dtype='float32')": stats.uniform(),
    "uniform(-3, 5)": stats.uniform(-3, 8),
    "standard_normal()": stats.norm(),
    "standard_normal(dtype='float32')": stats.norm(),
    "normal(3, 2)": stats.norm(3, 2),
    "truncated_normal(3, 2)": stats.truncnorm(-2, 2, 3, 2),
    "truncated_normal(dtype='float32')": stats.truncnorm(-2, 2),
    "lognormal(1, 0.5)": stats.lognorm(0.5, scale=np.e),
    "standard_exponential(dtype='float32')": stats.expon(),
    "exponential(3)": stats.expon(scale=3),
    "standard_gamma(0.05)": stats.gamma(0.05),
    "standard_gamma(1)": stats.gamma(1),
    "gamma(2.5, 3)": stats.gamma(2.5, scale=3),
    "gamma(1e18)": stats.norm(1e18, 1e9),
    "beta(2, 5)": stats.beta(2, 5),
    "beta(0.1, 0.6)": stats.beta(0.1, 0.6),
    "chisquare(3)": stats.chi2(3),
    "noncentral_chisquare(0.5, 4)": stats.ncx2(0.5, 4),
    "noncentral_chisquare(2, 1e20)": stats.norm(1e20, 2e10),
    "f(3, 7)": stats.f(3, 7),
    "noncentral_f(3, 7, 2)": stats.ncf(3, 7, 2),
    "standard_t(1.5)": stats.t(1.5),
    "standard_cauchy()": stats.cauchy(),
    "laplace(1, 2)": stats.laplace(1, 2),
    "logistic(1, 2)": stats.logistic(1, 2),
    "gumbel(1, 2)": stats.gumbel_r(1, 2),
    "triangular(1, 2, 5)": stats.triang(0.25, 1, 4),
    "triangular(1, 1, 5)": stats.triang(0, 1, 4),
    "weibull(1.5)": stats.weibull_min(1.5),
    "pareto(3)": stats.lomax(3),
    "power(3)": stats.powerlaw(3),
    "rayleigh(2)": stats.rayleigh(scale=2),
    "wald(3, 2)": stats.invgauss(1.5, scale=2),
    "vonmises(0, 0)": stats.uniform(-np.pi, 2 * np.pi),
    "vonmises(0, 1.5)": stats.vonmises(1.5),
    "vonmises(1, 1e14)": stats.norm(1, 1e-7),
    "poisson(1e17)": stats.norm(1e17, 1e17**0.5),
    "binomial(2**60, 0.75)": stats.norm(0.75 * 2**60, (3 * 2**56) ** 0.5),
}

DISCRETE = {
    "integers(-3, 40)": stats.randint(-3, 40),
    "integers(0, 16_000_000)": stats.randint(0, 16_000_000),
    "bernoulli(0.3, dtype=int)": stats.bernoulli(0.3),
    "binomial(12, 0.3)": stats.binom(12, 0.3),
    "binomial(20, 0.5)": stats.binom(20, 0.5),
    "binomial(1000, 0.9)": stats.binom(1000, 0.9),
    "binomial(10**12, 2e-12)": stats.poisson(2),
    "negative_binomial(2.5, 0.2)": stats.nbinom(2.5, 0.2),
    "poisson(0.1)": stats.poisson(0.1),
    "poisson(9.9)": stats.poisson(9.9),
    "poisson(10)": stats.poisson(10),
    "poisson(5000)": stats.poisson(5000),
    "geometric(0.2)": stats.geom(0.2),
    "hypergeometric(1, 30, 2)": stats.hypergeom(31, 1, 2),
    "hypergeometric(15, 7, 16)": stats.hypergeom(22, 15, 16),
    "hypergeometric(400, 900, 300)": stats.hypergeom(1300, 400, 300),
    "logseries(0.9)": stats.logser(0.9),
    "zipf(2.5)": stats.zipf(2.5),
}


def draw(call, size, seed=0, **where):
    name, arguments = call.split("(", 1)
    arguments, keywords = eval(f"(lambda *a, **k: (a, k))({arguments}")
    return getattr(default_rng(seed), name)(*arguments, size=size, **keywords, **where)


def fit(values, distribution):
    """The p-value of a chi-square test, in bins of equal chance and in finer ones for the tails."""
    tails = np.array([1e-4, 1e-3])
    edges = np.unique(distribution.ppf([*tails, *np.linspace(0, 1, 101)[1:-1], *(1 - tails)]))
    expected = np.diff([0, *distribution.cdf(edges), 1]) * values.size
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(expected))
    assert not counts[expected == 0].any()
    return stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue


@pytest.mark.parametrize("call", CONTINUOUS | DISCRETE)
def test_distribution(call):
    with no_precompiling():
        values = host(draw(call, 500_000))
    assert fit(values, (CONTINUOUS | DISCRETE)[call]) > LEVEL
    if call in CONTINUOUS:
        assert stats.kstest(values[:20_000], CONTINUOUS[call].cdf).pvalue > LEVEL
    else:
        assert values.dtype == np.int64
    ranks = stats.rankdata(values[:50_000])
    for lag in (1, 2, 4):
        assert abs(np.corrcoef(ranks[lag:], ranks[:-lag])[0, 1]) < 4.5 / np.sqrt(ranks.size)


@pytest.mark.parametrize("call", CONTINUOUS | DISCRETE)
def test_devices_agree(device, call):
    with no_precompiling():
        expected = host(draw(call, 3000, device="cpu"))
    assert_close(draw(call, 3000), expected, epsilons=200, scale=np.median(np.abs(expected)))


def test_normal_tails():
    with no_precompiling():
        size = abs(default_rng(0).standard_normal(10**8, "float32"))
        beyond = [(size > limit).sum() for limit in (4, 5)]
        for limit, count in zip((4, 5), beyond, strict=True):
            assert stats.binomtest(int(count), 10**8, 2 * stats.norm.sf(limit)).pvalue > LEVEL


@pytest.mark.parametrize("name", ["random", "uniform", "standard_normal", "normal"])
def test_complex_draws_have_independent_components(device, name):
    values = host(draw(f"{name}(dtype='complex64')", 20_000))
    assert values.dtype == np.complex64
    for part in (values.real, values.imag):
        assert stats.kstest(part, "norm" if "normal" in name else "uniform").pvalue > LEVEL
    assert abs(np.corrcoef(values.real, values.imag)[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("uniform", [(0, 1), (-2, 7)]),
        ("normal", [(0, 1), (5, 0.5)]),
        ("exponential", [(1,), (3,)]),
        ("gamma", [(0.3, 1), (4, 2), (0, 1)]),
        ("f", [(5, 1), (1, 5)]),
        ("poisson", [(0,), (3,), (300,)]),
        ("binomial", [(5, 0.9), (500, 0.2)]),
        ("hypergeometric", [(5, 9, 3), (500, 20, 400)]),
    ],
)
def test_arrays_of_parameters_act_as_their_elements_do(device, name, columns):
    size = (700, len(columns))
    together = getattr(default_rng(0), name)(*map(list, zip(*columns, strict=True)), size=size)
    for column, parameters in enumerate(columns):
        assert_equal(host(together)[:, column], host(getattr(default_rng(0), name)(*parameters, size=size))[:, column])


CERTAIN = """
    normal(2, 0); normal(nan); normal(0, nan); normal([[1], [2]], [0, 0, 0]); uniform(3, 3); uniform(0, 1, (0, 3))
    exponential(0); gamma(0); gamma(2, 0); gamma(nan); gamma(inf); weibull(0); rayleigh(0); laplace(1, 0); beta(nan, 1)
    vonmises(0, nan); poisson(0); poisson([]); binomial(0, 0.5); binomial(7, 0); binomial(2**63 - 1, 1); geometric(1)
    binomial(3.9, 1); negative_binomial(3, 1); hypergeometric(4, 0, 3); hypergeometric(4, 5, 9); zipf(2000)
    hypergeometric(0, 0, 0); logseries(0); geometric(1e-300); integers(5, 6, ()); integers(3, 3, 0); integers(1.9)
    integers(7, 7, 2, endpoint=True); noncentral_chisquare(1, nan); dirichlet([0, 0]); dirichlet([], 2)
    multinomial(5, [0, 1, 0]); multinomial(5, [0, 0, 0]); multinomial([0, 3], [1]); multinomial(2, [[1, 0], [0, 1]])
    multinomial(3, [0.5, 0.5], 0); choice(1, 3); choice(0, 0); choice([4.5]); choice(3, 2, p=[0, 1, 0])
    choice([[1, 2]], (2, 3)); choice([[1], [2]], 3, axis=1); choice(3, 1, False, [0, 0, 1]); choice([], (0, 2))
    permutation(0); permutation(-1); permutation([[1, 2]]); permuted([[1], [2]], axis=1); permuted([], axis=0)
    multivariate_normal([1, 2], [[0, 0], [0, 0]], 3); multivariate_hypergeometric([2, 0, 3], 5, 2)
    multivariate_hypergeometric([], 0)
"""


def calls(text):
    return [call.strip() for line in text.strip().splitlines() for call in line.split(";")]


@pytest.mark.parametrize("call", calls(CERTAIN))
def test_results_that_are_certain(device, call):
    expected = np.asarray(eval(f"np.random.default_rng(0).{call}"))
    assert_equal(eval(f"default_rng(0).{call}"), expected)


WRONG = """
    random(-1); random(2.5); random(dtype=int); random((2**40, 2**40)); standard_normal(dtype=bool); uniform(1, 0)
    uniform([0, 1], 0.5); uniform(0, inf); uniform([nan], 1); uniform(-1e308, 1e308); uniform(1j); normal(0, -1)
    normal(0, [1, -1]); normal([1, 2], [1, 2, 3]); normal([1, 2], size=3); normal([[1]], size=1); normal(1j)
    lognormal(0, -1); exponential(-1); gamma(-1); gamma(1, [-1]); standard_gamma(-1); beta(0, 1); beta(1, -1)
    chisquare(0); noncentral_chisquare(1, -1); f(0, 1); f(1, 0); noncentral_f(1, 1, -1); standard_t(0); laplace(0, -1)
    logistic(0, -1); gumbel(0, -1); triangular(1, 0, 2); triangular(0, [3], 2); triangular(1, 1, 1); weibull(-1)
    pareto(0); power(0); rayleigh(-1); wald(0, 1); wald(1, 0); vonmises(0, -1); binomial(-1, 0.5); binomial(1, 1.5)
    binomial(1, [nan]); binomial(np.ones(2), 0.5); binomial(2**64, 0.5); negative_binomial(0, 0.5); poisson(-1)
    negative_binomial(1, 0); negative_binomial(1e18, 1e-9); poisson(nan); poisson([1e19]); geometric(0); zipf(1)
    hypergeometric(1, 1, 3); hypergeometric([-1], 5, 1); hypergeometric(10**9, 1, 1); logseries(1); zipf(nan)
    integers(0); integers(3, 3); integers(3, 2, endpoint=True); integers(5, dtype=float); integers(3, dtype=bool)
    integers(2**64 + 1, dtype='uint64'); integers(nan); dirichlet([1, -1]); dirichlet([[1]]); multinomial(-1, [1])
    multinomial(1, [0.7, 0.7, 0]); multinomial(1, [nan, 0]); multinomial(1, []); multinomial([1, 2], [1], 3)
    multivariate_normal([0], [1]); multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='raise'); choice(0)
    multivariate_normal([0], [[1]], method='qr'); choice([]); choice(2.5); choice(3, 4, False); choice(2, p=[1])
    choice(2, p=[0.5, 0.6]); choice(2, p=[-1, 2]); choice(2, p=[nan, 1]); choice(2, 2, False, [1, 0]); choice(2, -1)
    choice([1], axis=1); permutation([1], axis=1); permuted([1], axis=2); shuffle((1, 2)); bytes(-9)
    multivariate_hypergeometric([1, 2], 4); multivariate_hypergeometric([-1, 2], 1)
"""


@pytest.mark.parametrize("call", calls(WRONG))
def test_wrong_arguments_raise_as_in_numpy_and_draw_nothing(device, call):
    with pytest.raises(Exception) as theirs:
        eval(f"np.random.default_rng(0).{call}")
    builtin = next(base for base in theirs.type.__mro__ if base.__module__ == "builtins")
    rng = default_rng(0)
    with pytest.raises(builtin, match=f"^{call.split('(')[0]}: "):
        eval(f"rng.{call}")
    assert rng.state == default_rng(0).state


def test_errors_give_the_offending_value(device):
    with pytest.raises(ValueError, match=r"^gamma: scale must not be negative, but got -2\.5$"):
        default_rng(0).gamma(strida.ones((2, 1)), [1, -2.5, -3])


def test_tiny_shapes_give_no_nan(device):
    rng = default_rng(0)
    assert stats.binomtest(int(rng.beta(1e-200, 3e-200, 4000).sum()), 4000, 0.25).pvalue > LEVEL
    assert_equal(rng.dirichlet([1e-200] * 3, 2000).sum(-1), np.ones(2000))


def test_dirichlet(device):
    alpha = np.array([0.3, 2, 5])
    shares = host(default_rng(0).dirichlet(alpha, (100, 100))).reshape(-1, 3)
    assert_close(shares.sum(1), np.ones(10_000))
    for column, part in zip(shares.T, alpha, strict=True):
        assert stats.kstest(column, stats.beta(part, alpha.sum() - part).cdf).pvalue > LEVEL


def test_multinomial(device):
    chances = np.array([0.1, 0.25, 0.05, 0.4, 0.2])
    counts = host(default_rng(0).multinomial(60, chances, 20_000))
    assert_equal(counts.sum(1), np.full(20_000, 60))
    for column, chance in zip(counts.T, chances, strict=True):
        assert fit(column, stats.binom(60, chance)) > LEVEL
    np.testing.assert_allclose(np.cov(counts.T), stats.multinomial(60, chances).cov(), atol=0.5)


def test_multivariate_hypergeometric(device):
    colors = [30, 5, 100, 12, 53]
    counts = host(default_rng(0).multivariate_hypergeometric(colors, 80, 10_000))
    assert_equal(counts.sum(1), np.full(10_000, 80))
    for column, items in zip(counts.T, colors, strict=True):
        assert fit(column, stats.hypergeom(200, items, 80)) > LEVEL


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal(device, method):
    mean, cov = [1, -2, 0], [[2, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 0.5]]
    values = host(default_rng(0).multivariate_normal(mean, cov, 30_000, method=method))
    np.testing.assert_allclose(values.mean(0), mean, atol=0.04)
    np.testing.assert_allclose(np.cov(values.T), cov, atol=0.06)
    assert_close(default_rng(0).multivariate_normal(mean, cov, method=method, device="cpu"), values[0], 100, scale=1)


def test_an_invalid_covariance_warns(device):
    with pytest.warns(RuntimeWarning, match="positive semidefinite"):
        assert default_rng(0).multivariate_normal([0, 0], [[1, 2], [2, 1]], 3).shape == (3, 2)
