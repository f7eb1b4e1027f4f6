"""Arrays of more than 2^31 and 2^32 elements. They run only when asked for, as by `make test-large`.

A test is skipped if it needs more than STRIDA_TEST_GIGABYTES: by default, two thirds of the device's free memory.
"""

import gc
import os

import numpy as np
import pytest
from support import assert_equal, host, no_precompiling, setting

import strida

pytestmark = pytest.mark.large

# Neither 2^31 nor 2^32 is a multiple of it, so a position that wraps around finds another value.
PERIOD = 251
WIDTH = 2**16 + 1


def value(position):
    return (position % PERIOD).astype("uint8")


def total_before(position):
    turns, rest = divmod(position, PERIOD)
    return turns * (PERIOD * (PERIOD - 1) // 2) + rest * (rest - 1) // 2


def counts(size):
    return size // PERIOD + (np.arange(PERIOD) < size % PERIOD)


def budget(device):
    if gigabytes := os.environ.get("STRIDA_TEST_GIGABYTES"):
        return int(float(gigabytes) * 1e9)
    if device == "cuda":
        return strida.cuda.free_bytes() * 2 // 3
    return os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGESIZE") * 2 // 3


@pytest.fixture(params=[2**15 + 3, 2**16 + 3], ids=["past31", "past32"])
def check(request, device):
    """Runs a function of the array whose element i is `value(i)`."""

    def run(function):
        try:
            size, turns = request.param * WIDTH, strida.asarray(value(np.arange(64 * PERIOD)))
            x = strida.tile(turns, size // turns.size + 1)[:size]
            strida.eval(x)
            function(x)
        except strida.OutOfMemoryError as error:
            pytest.skip(str(error))

    gc.collect()
    pool = strida.memory_pool()
    pool.release()
    with setting(pool.limit, pool.set_limit, pool.used_bytes() + budget(device)), no_precompiling():
        yield run


def assert_follows(y, formula):
    """Compares with a function of the position: around both powers of two, at both ends, and thinly all along."""
    __tracebackhide__ = True
    strida.eval(y)
    flat, size = y.reshape(-1), y.size
    windows = [slice(max(middle - 5000, 0), middle + 5000) for middle in (0, 2**31, 2**32, size)]
    for window in [*windows, slice(0, size, 100_003)]:
        assert_equal(flat[window], formula(np.arange(*window.indices(size))))


def matrix(x):
    return x.reshape(-1, WIDTH)


def transposed(i, n):
    return i % (n // WIDTH) * WIDTH + i // (n // WIDTH)


def sorted_value(i, n):
    return np.searchsorted(np.cumsum(counts(n)), i, "right").astype("uint8")


def running_total(i):
    return total_before(i + 1).astype("uint8")


def column_total(i):
    table = np.cumsum(value(np.arange(PERIOD)[:, None] * WIDTH + np.arange(PERIOD)), axis=0)
    row, column = i // WIDTH, i % WIDTH % PERIOD
    return (row // PERIOD * table[-1, column] + table[row % PERIOD, column]).astype("uint8")


# What is computed from x, and its element i when x has n.
RESULTS = {
    "map": (lambda x: x * 3 + 1, lambda i, n: value(i) * 3 + 1),
    "reversed": (lambda x: x[::-1] ^ x, lambda i, n: value(n - 1 - i) ^ value(i)),
    "shifted": (lambda x: x[1:] + x[:-1], lambda i, n: value(i + 1) + value(i)),
    "broadcast": (lambda x: matrix(x) + x[:WIDTH], lambda i, n: value(i) + value(i % WIDTH)),
    "outer": (
        lambda x: x[: x.size // WIDTH, None] + x[:WIDTH],
        lambda i, n: value(i // WIDTH) + value(i % WIDTH),
    ),
    "rows": (lambda x: matrix(x).max(axis=1, keepdims=True) - matrix(x), lambda i, n: PERIOD - 1 - value(i)),
    "transpose": (lambda x: strida.ascontiguousarray(matrix(x).T), lambda i, n: value(transposed(i, n))),
    "roll": (lambda x: strida.roll(x, 2**31 + 7), lambda i, n: value((i - 2**31 - 7) % n)),
    "concat": (lambda x: strida.concat([x[9:], x[:9]]), lambda i, n: value((i + 9) % n)),
    "tile": (lambda x: strida.tile(x[:WIDTH], x.size // WIDTH), lambda i, n: value(i % WIDTH)),
    "repeat": (lambda x: strida.repeat(x[:WIDTH], x.size // WIDTH), lambda i, n: value(i // (n // WIDTH))),
    "pad": (lambda x: strida.pad(x, 3, "wrap"), lambda i, n: value((i - 3) % n)),
    "through_the_host": (lambda x: strida.array(np.asarray(x.to_device("cpu"))), lambda i, n: value(i)),
    "take_rows": (
        lambda x: matrix(x)[strida.arange(x.size // WIDTH)[::-1]],
        lambda i, n: value(n - WIDTH - i // WIDTH * WIDTH + i % WIDTH),
    ),
    "take_columns": (
        lambda x: strida.take(matrix(x), strida.arange(WIDTH)[::-1], axis=1),
        lambda i, n: value(i // WIDTH * WIDTH + WIDTH - 1 - i % WIDTH),
    ),
    "take_all": (lambda x: (255 - x[:PERIOD])[x], lambda i, n: 255 - value(i)),
    "mask": (lambda x: x[strida.broadcast_to(strida.asarray(True), x.shape)], lambda i, n: value(i)),
    "flatnonzero": (lambda x: strida.flatnonzero(x == 7), lambda i, n: i * PERIOD + 7),
    "cumsum": (lambda x: strida.cumsum(x, dtype="uint8"), lambda i, n: running_total(i)),
    "cumsum_of_rows": (
        lambda x: strida.cumsum(matrix(x), axis=1, dtype="uint8"),
        lambda i, n: running_total(i) - running_total(i // WIDTH * WIDTH - 1),
    ),
    "cumsum_of_columns": (lambda x: strida.cumsum(matrix(x), axis=0, dtype="uint8"), lambda i, n: column_total(i)),
    "cumsum_widened": (strida.cumsum, lambda i, n: total_before(i + 1).astype("uint64")),
    "sort": (strida.sort, sorted_value),
    "sort_of_rows": (
        lambda x: strida.sort(x[: x.size // PERIOD * PERIOD].reshape(-1, PERIOD)[:, ::-1], axis=1),
        lambda i, n: value(i),
    ),
    "argsort": (
        lambda x: strida.argsort(x, stable=True),
        lambda i, n: (i - (np.cumsum(counts(n)) - counts(n))[sorted_value(i, n)]) * PERIOD + sorted_value(i, n),
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results(check, name):
    function, formula = RESULTS[name]
    check(lambda x: assert_follows(function(x), lambda i: formula(i, x.size)))


def test_reductions(check):
    def reduce(x):
        n, starts = x.size, np.arange(0, x.size, WIDTH)
        assert int(x.sum()) == total_before(n)
        assert float(x.mean()) == pytest.approx(total_before(n) / n, rel=1e-12)
        assert int(strida.count_nonzero(x)) == n - counts(n)[0]
        assert_equal(matrix(x).sum(axis=1), (total_before(starts + WIDTH) - total_before(starts)).astype("uint64"))
        assert_equal(matrix(x).sum(axis=0, dtype="uint8"), column_total(np.arange(n - WIDTH, n)))
        x[n - 5] = 255
        assert (int(x.argmax()), int(x[::-1].argmax()), int(x.max())) == (n - 5, 4, 255)
        assert int(matrix(x).T.argmax()) == (WIDTH - 4) * (n // WIDTH) - 1

    check(reduce)


def test_counting(check):
    check(lambda x: assert_equal(strida.bincount(x), counts(x.size)))


def test_searching(check):
    def search(x):
        x[...] = strida.arange(x.size) >= x.size - 9
        assert host(strida.searchsorted(x, strida.asarray([0, 1, 2], "uint8"))).tolist() == [0, x.size - 9, x.size]
        assert_equal(strida.nonzero(matrix(x))[1], np.arange(WIDTH - 9, WIDTH))

    check(search)


def test_writes(check):
    def write(x):
        n = x.size
        far = np.array([n - 1, 2**31 + 1, 5, 2**31 - n, n - 2])
        assert_equal(x[far], value(far % n))
        x[far] = 7
        strida.add.at(x, far, 1)
        x[3:] += 1
        assert_follows(x, lambda i: np.where(np.isin(i, far % n), np.uint8(9), value(i) + (i >= 3)))
        mask = x > 9
        strida.eval(mask)
        x[mask] = 0
        assert int(x.max()) == 9

    check(write)


def test_draws_do_not_repeat(check):
    def draw(x):
        x[...] = strida.random.default_rng(0).integers(0, 256, x.size, dtype="uint8")
        windows = [host(x[start:][:10_000]) for start in (0, 2**31, 2**32) if start < x.size]
        assert len({window.tobytes() for window in windows}) == len(windows)
        assert all(abs(window.mean() - 127.5) < 4 for window in windows)

    check(draw)
