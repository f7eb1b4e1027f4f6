"""The controls of each device's allocator."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_equal, host, run_python, sample, setting, stored, without_sanitizers

import strida

MEGABYTE = 1 << 20


@pytest.fixture
def pool(device):
    gc.collect()
    strida.synchronize()
    pool = strida.memory_pool()
    pool.release()
    return pool


def block(megabytes):
    return strida.empty(megabytes * MEGABYTE, "uint8")


@without_sanitizers
def test_used_cached_and_peak_bytes(pool, device):
    assert pool.device == device
    pool.reset_peak()
    used, cached = pool.used_bytes(), pool.cached_bytes()
    assert (pool.peak_bytes(), pool.cached_blocks()) == (used, 0)
    x, y = block(64), block(32)
    assert pool.used_bytes() == used + 96 * MEGABYTE
    del y
    assert (pool.used_bytes(), pool.peak_bytes()) == (used + 64 * MEGABYTE, used + 96 * MEGABYTE)
    assert pool.cached_bytes() >= 32 * MEGABYTE
    assert pool.cached_blocks() == 1
    del x
    pool.release()
    assert (pool.used_bytes(), pool.cached_bytes(), pool.cached_blocks()) == (used, cached, 0)


def test_a_limit_is_an_error_that_harms_nothing(pool):
    x = stored(sample(MEGABYTE))
    assert pool.limit() is None
    with setting(pool.limit, pool.set_limit, pool.used_bytes() + 6 * MEGABYTE):
        y = x + 1
        strida.eval(y)
        z = x + 2
        with pytest.raises(strida.OutOfMemoryError, match=f"would pass the limit of {pool.limit()}"):
            strida.eval(z)
        del y
        strida.eval(z)
    assert_equal(z, sample(MEGABYTE) + 2)
    assert_equal(x, sample(MEGABYTE))


@without_sanitizers
def test_cached_blocks_make_way_under_a_limit(pool):
    with setting(pool.limit, pool.set_limit, pool.used_bytes() + 40 * MEGABYTE):
        block(16)
        assert pool.cached_blocks() == 1
        x = block(32)
        assert (x.size, pool.cached_blocks()) == (32 * MEGABYTE, 0)


@without_sanitizers
def test_a_pool_that_is_off_keeps_nothing(pool):
    cached = pool.cached_bytes()
    made_before = block(64)
    with setting(pool.enabled, pool.set_enabled, False):
        assert not pool.enabled()
        del made_before
        assert_equal(stored(sample(MEGABYTE)) * 2, sample(MEGABYTE) * 2)
        assert (pool.cached_bytes(), pool.cached_blocks()) == (cached, 0)
    block(1)
    assert pool.cached_blocks() == 1


def test_bad_arguments(pool):
    with pytest.raises(ValueError, match="set_limit: the limit is -1 bytes"):
        pool.set_limit(-1)
    with pytest.raises(TypeError, match="set_limit"):
        pool.set_limit("1 GB")
    with pytest.raises(ValueError, match="expected a CUDA device"):
        strida.cuda.memory_pool("cpu")


def test_the_gpus_pool_is_found_whatever_the_default_device(gpu):
    assert strida.cuda.memory_pool().device == gpu
    assert strida.memory_pool().device == "cpu"


def test_copies_stay_right_as_host_blocks_are_locked_freed_and_forked(gpu):
    run_python("""
        import os, numpy as np, strida
        for size in (1_000_000, 3_000_001):
            x = strida.arange(size, device="cpu")
            for step in range(5):
                there = x[step:].to_device("cuda")
                x += 1
                back = (there + 1).to_device("cpu")
                assert np.array_equal(back, x[step:])
                if step == 3:
                    if os.fork() == 0:
                        os._exit(0 if np.array_equal(back + 0, np.arange(step, size) + 4) else 1)
                    assert os.wait()[1] == 0
            del x, back
            strida.memory_pool("cpu").release()
    """)


@pytest.mark.parametrize("size", [MEGABYTE // 4 - 1, MEGABYTE // 4 + 7, 5 * MEGABYTE + 3, 65 * MEGABYTE + 5])
def test_threads_stage_copies_of_memory_that_changes_at_once(gpu, size):
    def round_trips(seed):
        original = np.random.default_rng(seed).integers(0, 200, size, "uint8")
        source = original.copy()
        uploads = []
        for _ in range(6):
            uploads.append(strida.asarray(source, device=gpu))
            source += 1
        return all(np.array_equal(host(x), original + step) for step, x in enumerate(uploads))

    assert round_trips(0)
    with ThreadPoolExecutor(3) as executor:
        assert all(executor.map(round_trips, [1, 2, 3]))
