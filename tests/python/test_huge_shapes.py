"""A shape whose size in bytes does not fit in 63 bits is refused, by whichever function would make it."""

import pytest
from support import no_precompiling

import strida

# With n one of LENGTHS, v and big vectors of n and 2^62 bytes that take no memory, and m a (4, 4) float64 matrix.
SOURCES = [
    *(f"xp.{name}((n, n))" for name in ("empty", "zeros", "ones", "indices")),
    *(f"xp.{name}(n)" for name in ("eye", "identity", "tri", "triu_indices", "tril_indices")),
    *(f"xp.{name}_like(m, shape=(n, n))" for name in ("empty", "zeros", "ones")),
    *(f"xp.{name}(m, (n, n))" for name in ("tile", "resize", "reshape")),
    *(f"xp.{name}(v, v)" for name in ("outer", "kron", "meshgrid", "add.outer", "linalg.outer")),
    *(f"xp.{name}(v)" for name in ("diag", "diagflat", "diag_embed", "vander", "tril", "triu")),
    *(f"xp.{name}([big] * 4)" for name in ("concat", "stack", "hstack", "vstack", "dstack", "column_stack", "block")),
    *(f"xp.pad(m, n, '{mode}')" for mode in ("constant", "edge", "wrap", "reflect", "mean", "linear_ramp")),
    *(f"rng.{name}(size=(n, n))" for name in ("random", "normal", "standard_normal", "uniform", "poisson")),
    "xp.full((n, n), 1.0)",
    "xp.zeros((n, n, 0))",
    "xp.zeros(0).reshape(n, n, 0)",
    "xp.zeros(0).reshape(n, n, -1)",
    "xp.fromfunction(xp.add, (n, n))",
    "xp.mgrid[:n, :n]",
    "xp.arange(2**62)",
    "xp.arange(-(2**63), 2**63 - 1, dtype='int8')",
    "xp.linspace(0, 1, 2**62)",
    "xp.linspace(v, 1, n)",
    "xp.logspace(0, 1, 2**62)",
    "xp.hanning(2**62)",
    "m.copy().resize((n, n))",
    "xp.broadcast_to(m[0, 0], (n, n))",
    "xp.broadcast_arrays(v[:, None], v)",
    "xp.lib.stride_tricks.as_strided(m, (n, n), (0, 0))",
    "xp.lib.stride_tricks.sliding_window_view(big, 2**31)",
    "v[:, None] + v",
    "v[:, None] < v",
    "xp.where(v[:, None], v, 0)",
    "xp.clip(v[:, None], v, 0)",
    "xp.isclose(v[:, None], v)",
    "xp.special.xlogy(v[:, None], v)",
    "big.astype('float64')",
    "xp.zeros_like(big, 'float64')",
    "big + 0.5",
    "big / big",
    "xp.exp(big)",
    "xp.asarray([big] * 4)",
    "xp.append(big, big)",
    "xp.diff(big, prepend=big, append=big)",
    "xp.pad(big, 2**62)",
    "xp.tile(v, n)",
    "xp.resize(v[:1600], 2**63 - 1)",
    "xp.tile(m, 2**62)",
    "xp.repeat(v, n)",
    "xp.repeat(m, 2**62, axis=0)",
    "xp.repeat(m, [2**62] * 4, axis=0)",
    "xp.repeat(m[0], [2**62, 2**62, 2**62, 2**62 + 1])",
    "xp.unpackbits(big.view('uint8'))",
    "xp.unpackbits(v[:4].view('uint8').reshape(4, 1), axis=1, count=2**62)",
    "xp.cumsum(big)",
    "xp.argsort(big)",
    "xp.searchsorted(v[:4], big)",
    "xp.sum(big[None], axis=0)",
    "xp.argmax(big[None], axis=0)",
    "xp.mean(big[None], axis=0)",
    "xp.sum(xp.zeros((0, 2**62), 'int8'), axis=0)",
    "m[v[:, None], v]",
    "m[big]",
    "xp.take(m, big)",
    "xp.take_along_axis(xp.broadcast_to(m[0, 0], (2**32, 1)), v[None], 1)",
    "v[:, None] @ v[None]",
    "xp.zeros((2**32, 0)) @ xp.zeros((0, 2**32))",
    "xp.tensordot(v, v, 0)",
    "xp.einsum('i,j', v, v)",
    "xp.dot(v[:, None], v[None])",
    "xp.inner(v[:, None], v[:, None])",
    "xp.cov(xp.broadcast_to(m[0], (2**32, 4)))",
    "xp.distance.cdist(*[xp.broadcast_to(m[0], (2**32, 4))] * 2)",
    "xp.polyint(m[0], 2**62)",
    "xp.bincount([1], minlength=2**62)",
    "xp.bincount([2**63 - 1])",
    "xp.histogram(m, 2**62)",
    "xp.histogramdd(m, 2**16)",
    "xp.linalg.qr(xp.zeros((2**32, 0)), 'complete')",
    "xp.linalg.svd(xp.zeros((2**32, 0)))",
    "xp.linalg.lstsq(xp.zeros((0, 2**32)), xp.zeros((0, 2**32)))",
    "xp.nn.conv(m[None, None], m[None, None], padding=2**31 - 1)",
    "xp.nn.conv_transpose(m[None, None], m[None, None], stride=2**31 - 1)",
    "xp.nn.conv_transpose(m[None, None], m[None, None], dilation=2**31 - 1)",
    "xp.nn.unfold(m[None, None], 2, padding=2**31 - 1)",
    "xp.nn.fold(m[None], (2**31 - 1,) * 2, 2, stride=2**30)",
    "rng.integers(0, 9, (n, n))",
    "rng.choice(5, (n, n))",
    "rng.normal(v[:, None], v)",
    "rng.permutation(2**62)",
    "rng.multivariate_normal(m[0], xp.eye(4), 2**60)",
    "rng.dirichlet(m[0], 2**60)",
    "rng.multinomial(3, m[0] / 4, 2**60)",
]
LENGTHS = [2**32, 2**62, 2**63 - 1]


def names(n):
    one = strida.ones((), "int8")
    vectors = {"v": strida.broadcast_to(one, n), "big": strida.broadcast_to(one, 2**62)}
    return {"xp": strida, "n": n, "m": strida.ones((4, 4)), "rng": strida.random.default_rng(0)} | vectors


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.usefixtures("device")
def test_it_is_refused(source):
    for n in LENGTHS:
        with no_precompiling(), pytest.raises(ValueError, match=r"is too (big|long)") as caught:
            eval(source, names(n))
        assert isinstance(caught.value, strida.Error)
