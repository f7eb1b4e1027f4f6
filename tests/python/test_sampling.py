"""Samples and permutations."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import LAYOUTS, assert_equal, host, no_precompiling

import strida
from strida.random import default_rng

LEVEL = 1e-4


def test_every_order_is_as_likely(device):
    rows = host(default_rng(0).permuted(strida.broadcast_to(strida.arange(4), (12_000, 4)), axis=1))
    counts = Counter(map(tuple, rows.tolist()))
    assert set(counts) == set(itertools.permutations(range(4)))
    assert stats.chisquare(list(counts.values())).pvalue > LEVEL


@pytest.mark.parametrize("count", [1, 2, 700, 20_000])
def test_permutation(device, count):
    order = default_rng(0).permutation(count)
    assert order.device == device
    assert_equal(np.sort(host(order)), np.arange(count))
    assert_equal(order, default_rng(0).permutation(count, device="cpu"))
    assert count < 3 or stats.spearmanr(host(order), np.arange(count)).pvalue > LEVEL


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("axis", [0, -1])
def test_slices_move_whole(device, layout, axis):
    values = np.arange(40 * 50, dtype="float32").reshape(40, 50)
    expected = values.take(host(default_rng(0).permutation(values.shape[axis])), axis)
    x = LAYOUTS[layout](strida, values)
    assert_equal(default_rng(0).permutation(x, axis), expected)
    before = x + 0
    assert default_rng(0).shuffle(x, axis) is None
    assert_equal(x, expected)
    assert_equal(before, values)


def test_lists_and_numpy_arrays_are_shuffled_in_place():
    order = default_rng(0).permutation(6).tolist()
    letters, table = list("abcdef"), np.array([list("abcdef"), list("ABCDEF")])
    default_rng(0).shuffle(letters)
    default_rng(0).shuffle(table, axis=1)
    assert letters == table[0].tolist() == ["abcdef"[i] for i in order]
    with pytest.raises(ValueError, match=r"^shuffle: "):
        default_rng(0).shuffle(strida.broadcast_to(strida.arange(3), (2, 3)))


def test_permuted(device):
    values = np.arange(60).reshape(3, 20)
    x = strida.asarray(values)
    everywhere = host(default_rng(0).permuted(x))
    assert_equal(np.sort(everywhere, None), values.ravel())
    assert everywhere[0].max() >= 20
    assert default_rng(0).permuted(x, axis=1, out=x) is x
    assert_equal(np.sort(host(x)), values)
    assert len({tuple(row % 20) for row in host(x)}) == 3


def test_choice_with_replacement(device):
    chances = np.array([0, 0.5, 0.125, 0, 0.375, 0])
    drawn = default_rng(0).choice(6, 20_000, p=chances)
    assert_equal(drawn, default_rng(0).choice(6, 20_000, p=chances, device="cpu"))
    counts = np.bincount(host(drawn), minlength=6)
    assert not counts[chances == 0].any()
    assert stats.chisquare(counts[chances > 0], 20_000 * chances[chances > 0]).pvalue > LEVEL
    values = np.arange(24.0).reshape(2, 4, 3)
    positions = host(default_rng(0).choice(4, (5, 6)))
    assert_equal(default_rng(0).choice(values, (5, 6), axis=1), values.take(positions, 1))


@pytest.mark.parametrize(("items", "size"), [(10, 10), (5000, 4000), (24_000, 3000), (10**18, 500)])
def test_choice_without_replacement(device, items, size):
    drawn = host(default_rng(0).choice(items, size, replace=False))
    assert (len(set(drawn)), drawn.min() >= 0, drawn.max() < items) == (size, True, True)
    assert_equal(drawn, default_rng(0).choice(items, size, replace=False, device="cpu"))
    assert stats.kstest(drawn[: size // 2] / items, "uniform").pvalue > LEVEL


def test_weighted_choice_without_replacement_draws_in_turn():
    rng, chances, rounds = default_rng(0), [0.5, 0, 0.3, 0.2], 3000
    with no_precompiling():
        counts = Counter(tuple(rng.choice(4, 2, replace=False, p=chances).tolist()) for _ in range(rounds))
    assert set(counts) == set(itertools.permutations([0, 2, 3], 2))
    expected = [rounds * chances[i] * chances[j] / (1 - chances[i]) for i, j in counts]
    assert stats.chisquare(list(counts.values()), expected).pvalue > LEVEL


def test_bytes():
    assert [len(default_rng(0).bytes(length)) for length in (0, 1, 8, 13)] == [0, 1, 8, 13]
    with no_precompiling():
        counts = np.bincount(np.frombuffer(default_rng(0).bytes(100_000), "uint8"), minlength=256)
    assert stats.chisquare(counts).pvalue > LEVEL
