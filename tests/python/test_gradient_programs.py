"""Random programs of views, arithmetic and writes, whose gradients are compared with central differences."""

import random

import pytest
from gradient_check import check_gradients
from support import fusion, no_precompiling, noise

import strida
from strida.lib.stride_tricks import sliding_window_view

# The last two go through the planner, and their slices fall on both sides of the CPU's immediate path.
SHAPES = [(), (1, 1), (3, 1, 4), (5, 6), (1100,), (36, 60)]


def random_slice(rng, length):
    start, stop = sorted(rng.choice([0, length, rng.randint(0, length)]) for _ in range(2))
    return slice(start, stop, rng.choice([1, 1, 2])) if rng.random() < 0.5 else slice(None, None, rng.choice([1, -1]))


def random_view(rng, x):
    axis = rng.randrange(x.ndim) if x.ndim else None
    kind = rng.randrange(8) if x.ndim and x.size else 0
    if kind == 0:
        return x[None] if x.ndim < 3 else x[...]
    if kind == 1:
        return x.transpose(rng.sample(range(x.ndim), x.ndim))
    if kind == 2:
        return x.reshape(rng.choice([count for count in (1, 2, 3, 4) if x.size % count == 0]), -1)
    if kind == 3:
        return x[rng.randrange(len(x)), ...]
    if kind == 4 and x.ndim < 3:
        return sliding_window_view(x, min(x.shape[axis], 3), axis)
    if kind == 5 and x.ndim < 3:
        return strida.diagonal(x) if x.ndim == 2 else strida.broadcast_to(x, (2, len(x)))
    return x[tuple(random_slice(rng, length) for length in x.shape)]


def fitted(rng, target, source):
    """Parts of the two, of which the second broadcasts to the first."""
    while source.ndim > target.ndim:
        source = source.sum(0) / max(len(source), 1)
    for axis in range(-source.ndim, 0):
        if source.shape[axis] != 1:
            length = min(source.shape[axis], target.shape[axis])
            part = rng.choice([slice(length), slice(target.shape[axis] - length, None)])
            rest = (slice(None),) * (-1 - axis)
            target, source = target[(..., part, *rest)], source[(..., slice(length), *rest)]
    return target, source


def random_step(rng, arrays):
    a, b = rng.choice(arrays), rng.choice(arrays)
    kind = rng.randrange(12)
    if kind < 3:
        return random_view(rng, a)
    if kind == 3:
        return rng.choice([strida.sin, strida.tanh, strida.copy, strida.ones_like, lambda x: strida.roll(x, 1)])(a)
    if kind == 4:
        return a.mean(rng.randrange(a.ndim), keepdims=rng.random() < 0.5) if a.ndim and a.size else a.sum()
    a, b = fitted(rng, random_view(rng, a), random_view(rng, b))
    if kind == 5 or not a.flags.writeable:
        return strida.stack([a, a * b]) if a.ndim < 3 and rng.random() < 0.3 else strida.sin(a * b)
    if kind < 8:
        a[...] = b
    elif kind == 8:
        a[...] = 0.5
    elif kind == 9:
        a[...] *= strida.cos(b)
    elif kind == 10:
        strida.subtract(b, a, out=a)
    else:
        rng.choice([strida.eval, strida.explain, lambda _: strida.synchronize()])(a)
    return a


def check_program(seed):
    shape = SHAPES[seed % len(SHAPES)]

    def program(x, y):
        rng = random.Random(seed)
        arrays = [x.copy(), y.T.copy(order="K"), strida.full(shape, 0.25)]
        for _ in range(16):
            arrays.append(random_step(rng, arrays))
        return [arrays[0], *rng.sample(arrays, 5)]

    check_gradients(program, noise(shape), noise(shape[::-1], seed=1))


@pytest.mark.parametrize("seed", range(120))
def test_random_programs(seed):
    with no_precompiling(), fusion(seed % 5 != 0):
        check_program(seed)
