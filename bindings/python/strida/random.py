"""Random numbers with NumPy's names. One seed gives the same values on every device, though not NumPy's.

>>> import strida
>>> rng = strida.random.default_rng(0)
>>> x, y = rng.random(1_000_000), rng.random(1_000_000)
>>> f"{4 * (x * x + y * y < 1).mean():.2f}"  # one kernel, which stores no draw
'3.14'

Each distribution also takes `dtype` and `device`. The functions of this module draw from one shared `RandomState`.
"""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

from strida import _core
from strida._generator import Generator as Generator

if TYPE_CHECKING:
    from numpy.random import SeedSequence as SeedSequence
    from numpy.typing import DTypeLike

    from strida._annotations import ArrayLike, ShapeLike
    from strida._core import Array, Device


def default_rng(seed: object = None) -> Generator:
    """The generator for an integer or a sequence of them, an unpredictable one for None, or `seed` if it is one."""
    return seed if isinstance(seed, Generator) else Generator(seed)


class RandomState(Generator):
    """A `Generator` that also has the methods of NumPy's older interface."""

    def seed(self, seed: object = None) -> None:
        """Starts again from `seed`."""
        self.state = Generator(seed).state

    def get_state(self, legacy: bool = True) -> dict[str, Any]:
        """The state for `set_state`, which is a dict whatever `legacy` is."""
        return self.state

    def set_state(self, state: dict[str, Any]) -> None:
        """Continues from a result of `get_state`."""
        self.state = state

    def rand(self, *shape: int, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Uniform in [0, 1), with one argument for each axis."""
        return self.random(shape, dtype, device=device)

    def randn(self, *shape: int, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
        """Standard normal, with one argument for each axis."""
        return self.standard_normal(shape, dtype, device=device)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = int,
        *,
        device: Device | str | None = None,
    ) -> Array:
        """Integers from `low` up to but not including `high`, or from 0 up to `low`."""
        return self.integers(low, high, size, dtype, device=device)

    random_sample = Generator.random

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: Device | str | None = None,
    ) -> Array:
        """Uniform between `low` and `high`, which may be in either order."""
        if not (isinstance(low, numbers.Real) and isinstance(high, numbers.Real)):
            low, high = _core.minimum(low, high), _core.maximum(low, high)
            if device is not None:
                low, high = low.to_device(device), high.to_device(device)
        elif high < low:
            low, high = high, low
        return super().uniform(low, high, size, dtype=dtype, device=device)


_shared = RandomState()

bernoulli = _shared.bernoulli
beta = _shared.beta
binomial = _shared.binomial
bytes = _shared.bytes
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
get_state = _shared.get_state
gumbel = _shared.gumbel
hypergeometric = _shared.hypergeometric
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
logseries = _shared.logseries
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
noncentral_chisquare = _shared.noncentral_chisquare
noncentral_f = _shared.noncentral_f
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_sample = _shared.random_sample
rayleigh = _shared.rayleigh
seed = _shared.seed
set_state = _shared.set_state
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
truncated_normal = _shared.truncated_normal
uniform = _shared.uniform
vonmises = _shared.vonmises
wald = _shared.wald
weibull = _shared.weibull
zipf = _shared.zipf
ranf = sample = random

if not TYPE_CHECKING:
    __all__ = ["Generator", "RandomState", "SeedSequence", "default_rng"]
    __all__ += [name for name, value in globals().items() if getattr(value, "__self__", None) is _shared]
    __dir__ = __all__.copy

    def __getattr__(name: str) -> object:
        # Importing `numpy.random` would slow every start.
        if name == "SeedSequence":
            import numpy.random

            return numpy.random.SeedSequence
        raise AttributeError(f"module 'strida.random' has no attribute {name!r}")
