"""Operations that are not fused maps or reductions. Libraries spell them differently, so `xp` is `Library.routines`."""

from functools import partial

import numpy as np

from bench.workloads import HostArray, Workload

# 2^26 elements, and 4096 x 4096 distances, on either device.
FULL_SIZE = 8192
FEATURES = 784


def values_and_positions(count: int) -> list[HostArray]:
    rng = np.random.default_rng(0)
    return [rng.random(count, dtype=np.float32), rng.integers(count, size=count)]


def why_not_normal(draws: HostArray) -> str:
    """Checks the first four moments, each to six of its standard errors."""
    wide = draws.astype(np.float64)
    power = np.ones_like(wide)
    for order, (expected, variance) in enumerate([(0, 1), (1, 2), (0, 15), (3, 96)], start=1):
        power *= wide
        if not abs(power.mean() - expected) <= 6 * np.sqrt(variance / draws.size):
            return f"moment {order} is {power.mean()}, expected {expected}"
    return ""


def operations(n: int) -> list[Workload]:
    count, group = n * n, "operation"
    size, vector, points = 4 * count, ((count,), "float32"), ((n // 2, FEATURES), "float32")
    return [
        Workload("sort", group, lambda xp, a: xp.sort(a), [vector], 2 * size),
        Workload("cumsum", group, lambda xp, a: xp.cumsum(a), [vector], 2 * size),
        Workload("mask_selection", group, lambda _, a: a[a > 1], [vector], size * 3 // 2),
        Workload("gather", group, lambda _, a, at: a[at], partial(values_and_positions, count), 4 * size),
        Workload("normal_draws", group, lambda xp: xp.normal(count), [], size, verify=why_not_normal),
        Workload("cdist_euclidean", group, lambda xp, a, b: xp.cdist(a, b, "euclidean"), [points] * 2),
        Workload("cdist_cityblock", group, lambda xp, a, b: xp.cdist(a, b, "cityblock"), [points] * 2),
    ]
