"""The types of `strida.random.Generator`."""

# fmt: off
# ruff: noqa: E501

import builtins
from typing import Any, Self, SupportsIndex

from numpy.typing import DTypeLike

from strida._annotations import ArrayLike, ShapeLike
from strida._core import Array, Device

class Generator:
    """A Philox stream of random numbers, which gives the same values on every device."""

    state: dict[str, Any]
    @property
    def bit_generator(self) -> Self: ...

# Everything below is written by bindings/python/tools/write_stubs.py.
    def __init__(self, seed: object = None) -> None: ...
    def __reduce__(self) -> tuple[Any, ...]: ...
    def __repr__(self) -> str: ...
    def advance(self, delta: SupportsIndex) -> None:
        """Skips this many elements of the stream."""
    def bernoulli(self, p: ArrayLike = 0.5, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """True with chance `p`."""
    def beta(self, a: ArrayLike, b: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Beta, with mean `a / (a + b)`."""
    def binomial(self, n: ArrayLike, p: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """The successes in `n` trials that each succeed with chance `p`."""
    def bytes(self, length: SupportsIndex) -> builtins.bytes:
        """Random bytes."""
    def chisquare(self, df: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Chi-square, with `df` degrees of freedom."""
    def choice(self, a: ArrayLike, size: ShapeLike | None = None, replace: bool = True, p: ArrayLike | None = None, axis: SupportsIndex = 0, shuffle: bool = True, *, device: Device | str | None = None) -> Array:
        """A sample, in random order, of the slices of `a` along `axis` or of `arange(a)`, with chances `p`."""
    def dirichlet(self, alpha: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Shares that add up to 1, with means in proportion to the vector `alpha`."""
    def exponential(self, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Exponential, with mean `scale`."""
    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """The ratio of two chi-square draws, each divided by its degrees of freedom."""
    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Gamma, with mean `shape * scale`."""
    def geometric(self, p: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """The trials up to and including the first success, where each succeeds with chance `p`."""
    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Gumbel's distribution of maxima, with mode `loc`."""
    def hypergeometric(self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """The good items among `nsample` taken, without replacement, from `ngood` good and `nbad` bad ones."""
    def integers(self, low: ArrayLike, high: ArrayLike | None = None, size: ShapeLike | None = None, dtype: DTypeLike | None = None, endpoint: bool = False, *, device: Device | str | None = None) -> Array:
        """Integers from `low` up to `high`, or from 0 up to `low`, each exactly as likely as another."""
    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Exponential on both sides of `loc`."""
    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Logistic, with mean `loc`."""
    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """The exponential of a normal draw with this `mean` and standard deviation `sigma`."""
    def logseries(self, p: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Each `k` from 1 on, with a chance in proportion to `p ** k / k`."""
    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """How often each outcome occurs in `n` trials, where the last has the chance that the others leave."""
    def multivariate_hypergeometric(self, colors: ArrayLike, nsample: SupportsIndex, size: ShapeLike | None = None, method: str = 'marginals', *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """How many of each kind are among `nsample` items taken from so many `colors`; `method` has no effect."""
    def multivariate_normal(self, mean: ArrayLike, cov: ArrayLike, size: ShapeLike | None = None, check_valid: str = 'warn', tol: float = 1e-08, *, method: str = 'svd', dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Normal vectors with this mean and covariance matrix."""
    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """The failures before `n` successes, in trials that each succeed with chance `p`."""
    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Chi-square, for normal terms whose squared means add up to `nonc`."""
    def noncentral_f(self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """`f` with a noncentral numerator."""
    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Normal, with mean `loc` and standard deviation `scale`."""
    def pareto(self, a: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Pareto of the second kind, which starts at 0, with shape `a`."""
    def permutation(self, x: ArrayLike, axis: SupportsIndex = 0, *, device: Device | str | None = None) -> Array:
        """A copy of `x`, or `arange(x)`, with its slices along `axis` in random order."""
    def permuted(self, x: ArrayLike, *, axis: SupportsIndex | None = None, out: Array | None = None) -> Array:
        """A copy of `x` in which each line along `axis` has a random order of its own."""
    def poisson(self, lam: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Poisson, with mean `lam`."""
    def power(self, a: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """With density `a * x ** (a - 1)` between 0 and 1."""
    def random(self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, *, device: Device | str | None = None) -> Array:
        """Uniform in [0, 1)."""
    def rayleigh(self, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Rayleigh, with mode `scale`."""
    def shuffle(self, x: object, axis: SupportsIndex = 0) -> None:
        """Puts the slices of an array along `axis`, or the items of a list, in random order, in place."""
    def spawn(self, n_children: SupportsIndex) -> list[Generator]:
        """New generators, independent of this one and of each other."""
    def standard_cauchy(self, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Cauchy, with median 0 and quartiles at -1 and 1."""
    def standard_exponential(self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, method: str = 'zig', out: Array | None = None, *, device: Device | str | None = None) -> Array:
        """Exponential, with mean 1; `method` has no effect."""
    def standard_gamma(self, shape: ArrayLike, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, *, device: Device | str | None = None) -> Array:
        """Gamma, with scale 1."""
    def standard_normal(self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None, *, device: Device | str | None = None) -> Array:
        """Normal, with mean 0 and standard deviation 1."""
    def standard_t(self, df: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Student's t, with `df` degrees of freedom."""
    def triangular(self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """With a density that rises in a line from `left` to `mode`, and falls in one to `right`."""
    def truncated_normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Normal, but restricted to two standard deviations on either side of `loc`."""
    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Uniform in [`low`, `high`)."""
    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Angles in [-pi, pi], about `mu` with concentration `kappa`."""
    def wald(self, mean: ArrayLike, scale: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Inverse Gaussian, with variance `mean ** 3 / scale`."""
    def weibull(self, a: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Weibull, with shape `a` and scale 1."""
    def zipf(self, a: ArrayLike, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Each `k` from 1 on, with a chance in proportion to `k ** -a`."""
