"""Whole processes over a kernel cache that is raced, damaged, unwritable or another user's."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import run_python

import strida

NOBODY = 65534
KERNELS = 2
pytestmark = pytest.mark.usefixtures("compiler")


@pytest.fixture
def cache():
    """Unlike pytest's own folders, its parent is open to every user."""
    parent = Path(tempfile.mkdtemp())
    parent.chmod(0o777)
    yield parent / "cache"
    if (parent / "cache").exists():
        (parent / "cache").chmod(0o700)
    shutil.rmtree(parent)


def run(cache, preparation=""):
    """Checks the kernels' values in a new process, and gives how many it compiled and how many it loaded."""
    program = f"""
        import os, resource, numpy, strida
        values = numpy.arange(5000, dtype="int32")
        x = strida.asarray(values)
        os.umask(0)
        {preparation}
        assert numpy.array_equal((x * 3 + 1).to_device("cpu"), values * 3 + 1)
        assert numpy.array_equal((x ^ 5).to_device("cpu"), values ^ 5)
        print(strida.stats()["kernels_compiled"], strida.stats()["kernels_loaded"])
    """
    environment = {"STRIDA_CACHE_DIR": str(cache), "STRIDA_PRECOMPILE": strida.precompile_architecture()}
    process = run_python(program, environment)
    assert process.stderr == ""
    return tuple(map(int, process.stdout.split()))


def as_an_ordinary_user(cache):
    """Root may write anywhere. It first compiles elsewhere, since NVRTC may be in a folder of root's own."""
    if os.geteuid() != 0:
        return ""
    elsewhere = f"strida.set_cache_dir('{cache}.root'); strida.eval(x - 1); strida.set_cache_dir('{cache}')"
    return f"{elsewhere}; strida.reset_stats(); os.seteuid({NOBODY})"


def test_eight_processes_race_to_fill_it(cache):
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(run, [cache] * 8))
    assert all(sum(pair) == KERNELS for pair in counts)
    assert [path.stat().st_mode & 0o777 for path in (cache, *cache.iterdir())] == [0o700] + [0o600] * KERNELS
    assert run(cache) == (0, KERNELS)


def test_damaged_entries_are_replaced(cache):
    run(cache)
    first, second = cache.iterdir()
    first.write_bytes(first.read_bytes()[:-100] + b"\xff" * 100)
    second.unlink()
    os.mkfifo(second)
    assert run(cache) == (KERNELS, 0)
    assert run(cache) == (0, KERNELS)


def test_a_read_only_cache_is_still_read(cache):
    user = as_an_ordinary_user(cache)
    run(cache, user)
    first, second = cache.iterdir()
    first.unlink()
    second.chmod(0o400)
    cache.chmod(0o500)
    assert run(cache, user) == (1, 1)
    assert list(cache.iterdir()) == [second]


def test_a_full_disk_leaves_no_half_entries(cache):
    assert run(cache, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))") == (KERNELS, 0)
    assert list(cache.iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="needs two users")
def test_another_users_entries_are_never_run(cache):
    run(cache, as_an_ordinary_user(cache))
    assert {path.stat().st_uid for path in cache.iterdir()} == {NOBODY}
    assert run(cache) == (KERNELS, 0)
