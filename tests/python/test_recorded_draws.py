"""Values that users may have relied on since the first release. A failure here is never fixed by recording again."""

import numpy as np
import pytest
from support import host, no_precompiling

from strida.random import default_rng

# For each call, the mean of its values with weights 1, 2, 3 and so on.
RECORDED = {
    "random(N)": 0.525936437369,
    "random(N, 'float32')": 0.488627244254,
    "random(N, 'float16')": 0.488379744417,
    "uniform(1, 3, N)": 2.05187287474,
    "standard_normal(N)": -0.00262027357394,
    "standard_normal(N, 'float32')": 0.0324137966189,
    "standard_normal(N, 'complex128').imag": 0.10733645745,
    "normal(1, 2, N)": 0.994759452852,
    "integers(10, size=N)": 4.33755688623,
    "integers(10**9, size=N)": 514858886.018,
    "integers([10], size=N)": 4.65484231537,
    "integers(2**63 + 2**61, size=N, dtype='uint64')": 5.83711123704e18,
    "truncated_normal(size=N)": 0.0747578593405,
    "lognormal(size=N)": 1.70882616725,
    "exponential(size=N)": 1.05038614233,
    "standard_exponential(N, 'float32')": 1.05038614854,
    "gamma(0.5, 2, N)": 1.04823637985,
    "gamma(3, 2, N)": 6.12490403484,
    "beta(2, 3, N)": 0.401231964881,
    "chisquare(3, N)": 3.09149329255,
    "noncentral_chisquare(3, 2, N)": 4.96781183453,
    "f(3, 9, N)": 1.28393212376,
    "noncentral_f(3, 9, 2, N)": 2.08062887906,
    "standard_t(5, N)": -0.00281455947901,
    "standard_cauchy(N)": 0.53999210409,
    "laplace(size=N)": 0.011632064769,
    "logistic(size=N)": 0.142419149561,
    "gumbel(size=N)": 0.526878972923,
    "triangular(0, 1, 3, N)": 1.38736577311,
    "weibull(2, N)": 0.90491083254,
    "pareto(3, N)": 0.546244948753,
    "power(3, N)": 0.742896736124,
    "rayleigh(2, N)": 2.55947434423,
    "wald(1, 2, N)": 0.998818454247,
    "vonmises(1, 2, N)": 0.970203062487,
    "bernoulli(0.3, N)": 0.279528942116,
    "binomial([9, 900], 0.6, (N, 2))": 272.807206793,
    "negative_binomial(3, 0.4, N)": 4.58394411178,
    "poisson([3, 300], (N, 2))": 152.068103896,
    "geometric(0.1, N)": 10.4687744511,
    "hypergeometric(50, 70, 30, N)": 12.5318562874,
    "logseries(0.8, N)": 2.7550499002,
    "zipf(3, N)": 1.32156487026,
    "dirichlet([1, 2, 3], 5)": 0.347908023142,
    "multinomial(90, [0.2, 0.3, 0.5], 5)": 31.275,
    "multivariate_hypergeometric([20, 30, 50], 40, 5)": 13.85,
    "multivariate_normal([0, 1], [[2, 1], [1, 3]], 5)": -0.380465105779,
    "choice(99, N)": 47.4722954092,
    "choice(3, N, p=[0.2, 0.3, 0.5])": 1.31932934132,
    "choice(999, N, replace=False)": 509.16762475,
    "choice(10**6, N, replace=False)": 484408.774371,
    "choice(40, 20, False, np.arange(40) / 780)": 24.1142857143,
    "permutation(N)": 250.295321357,
    "permuted(np.arange(60).reshape(3, 20), axis=1)": 38.1879781421,
}


def summary(call):
    values = host(eval(f"rng.{call}", {"rng": default_rng(42), "np": np, "N": 500})).ravel().astype(float)
    return np.average(values, weights=np.arange(1, values.size + 1))


@pytest.mark.parametrize("call", RECORDED)
def test_the_stream_has_not_changed(call):
    with no_precompiling():
        assert summary(call) == pytest.approx(RECORDED[call], rel=1e-9)


def test_seeds_and_children_have_not_changed():
    seeds = [0, 2**100, [1, 2, 3]]
    assert [default_rng(seed).bytes(4).hex() for seed in seeds] == ["c99fc0d4", "4a5d2a68", "c54289e5"]
    assert default_rng(0).spawn(2)[1].bytes(4).hex() == "3d2c90f1"
