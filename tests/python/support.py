"""What the test files share: dtypes, sample data, layouts, and comparison with NumPy."""

import contextlib
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import strida

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("float16"), BFLOAT16, np.dtype("float32"), np.dtype("float64")]
COMPLEXES = [np.dtype("complex64"), np.dtype("complex128")]
DTYPES = [np.dtype("bool"), *INTEGERS, *FLOATS, *COMPLEXES]

# CPU arrays up to this size are computed at the call, by another path than larger ones.
SMALL_LIMIT = 1024

without_sanitizers = pytest.mark.skipif(
    bool(re.search(r"/lib(clang_rt\.)?[at]san", Path("/proc/self/maps").read_text())),
    reason="a sanitizer needs its own allocator, no cache in front of it, and all the address space",
)


def is_inexact(dtype):
    return dtype in FLOATS or dtype in COMPLEXES


def epsilon(dtype):
    return float(ml_dtypes.finfo(dtype).eps)


def host(x):
    """A NumPy copy of an array of either library. No export outlives the call."""
    return np.array(x.to_device("cpu") if isinstance(x, strida.Array) else x)


def on_gpu(x):
    return strida.asarray(x, device="cuda")


def sample(shape, dtype="float32", seed=0):
    """Repeatable values of modest size. Inexact ones are multiples of 1/4, so that short sums of them are exact."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(generator.random(shape) < 0.5)
    whole = np.asarray(generator.integers(0 if dtype.kind == "u" else -32, 33, shape))
    if dtype.kind == "c":
        return np.asarray((whole + 1j * generator.integers(-32, 33, shape)) / 4).astype(dtype)
    return np.asarray(whole / 4 if is_inexact(dtype) else whole).astype(dtype)


def noise(shape, dtype="float32", seed=0):
    """Repeatable normal values, which use every bit of the dtype."""
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def _padded(xp, x, before, after, step=1):
    """The values of `x`, in the middle of a larger array whose last axis is longer."""
    length = x.shape[-1] * step
    parent = np.zeros((*x.shape[:-1], before + length + after), x.dtype)
    window = (..., slice(before, before + length, step))
    parent[window] = x
    return xp.asarray(parent)[window]


# Each gives an array of the namespace `xp` with the values of the NumPy array `x`, laid out in its own way.
LAYOUTS = {
    "c_order": lambda xp, x: xp.asarray(x.copy()),
    "f_order": lambda xp, x: xp.asarray(x.T.copy()).T,
    "reversed": lambda xp, x: xp.flip(xp.asarray(np.flip(x).copy())),
    "unaligned": lambda xp, x: _padded(xp, x, 1, 2),
    "stepped": lambda xp, x: _padded(xp, x, 0, 0, step=3),
}


def _widened(x):
    return x.astype(np.float32) if x.dtype == BFLOAT16 else x


def _comparable(actual, expected):
    actual, expected = host(actual), host(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    return _widened(actual), _widened(expected)


def assert_equal(actual, expected, signed_zeros=False):
    """The same shape, dtype and values, where any NaN equals any other."""
    __tracebackhide__ = True
    actual, expected = _comparable(actual, expected)
    parts = (np.real, np.imag) if actual.dtype.kind == "c" else (np.real,)
    for part in parts:
        np.testing.assert_array_equal(part(actual), part(expected))
        if signed_zeros and actual.dtype.kind in "fc":
            zeros = part(expected) == 0
            np.testing.assert_array_equal(np.signbit(part(actual)) & zeros, np.signbit(part(expected)) & zeros)


def assert_close(actual, expected, epsilons=8, scale=0.0):
    """The same shape and dtype, and values within so many epsilons of the larger of their own size and `scale`."""
    __tracebackhide__ = True
    dtype = expected.dtype
    if not is_inexact(dtype):
        return assert_equal(actual, expected)
    actual, expected = _comparable(actual, expected)
    tolerance = epsilons * epsilon(dtype)
    floor = epsilons * float(ml_dtypes.finfo(dtype).smallest_subnormal)
    wide = np.complex128 if dtype.kind == "c" else np.float64
    np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), tolerance, tolerance * scale + floor)
    return None


def assert_same_as_numpy(function, *inputs, compare=assert_equal):
    """Runs `function(xp, *inputs)` with each library on its own copies, and compares the array or arrays it returns."""
    __tracebackhide__ = True
    expected = function(np, *(x.copy(order="K") for x in inputs))
    actual = function(strida, *map(strida.asarray, inputs))
    if not isinstance(expected, tuple | list):
        actual, expected = [actual], [expected]
    for result, reference in zip(actual, expected, strict=True):
        assert isinstance(result, strida.Array)
        assert result.device == strida.default_device()
        compare(result, reference)


def assert_matches(actual, expected, device, tolerance=1e-9):
    """What another library gave for Strida arrays is what it gave for NumPy's, and its arrays are on `device`."""
    __tracebackhide__ = True
    if isinstance(expected, tuple | list):
        for result, reference in zip(actual, expected, strict=True):
            assert_matches(result, reference, device, tolerance)
        return
    assert not isinstance(expected, strida.Array), "the reference must come from NumPy"
    if isinstance(actual, strida.Array) or np.ndim(expected) > 0:
        assert isinstance(actual, strida.Array), type(actual)
        assert actual.device == device
        if isinstance(expected, np.ndarray):
            assert actual.dtype == expected.dtype
    actual, expected = host(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    scale = np.abs(expected[np.isfinite(expected)] * 1.0).max(initial=0)
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale)


def stored(x):
    """A Strida copy of a NumPy array that is in memory already."""
    array = strida.asarray(x)
    strida.eval(array)
    return array


@contextlib.contextmanager
def setting(getter, setter, value):
    before = getter()
    setter(value)
    try:
        yield
    finally:
        setter(before)


def fusion(enabled):
    return setting(strida.fusion_enabled, strida.set_fusion_enabled, enabled)


def no_precompiling():
    """For CPU work that would only repeat kinds of GPU kernel that other tests compile."""
    return setting(strida.precompile_architecture, strida.set_precompile_architecture, "")


class Meter:
    """What has happened since it was made."""

    def __init__(self):
        strida.synchronize()
        strida.reset_stats()
        self._bytes_before = strida.stats()["bytes_in_use"]

    @property
    def launched(self):
        return strida.stats()["kernels_launched"]

    @property
    def built(self):
        return strida.stats()["kernels_compiled"] + strida.stats()["kernels_loaded"]

    @property
    def extra_bytes(self):
        return strida.stats()["bytes_in_use"] - self._bytes_before

    @property
    def peak_extra_bytes(self):
        return strida.stats()["peak_bytes"] - self._bytes_before


def run_python(source, environment=None):
    """Runs a program in a fresh interpreter, which must exit cleanly, and gives the finished process."""
    defaults = {"STRIDA_DEVICE": str(strida.default_device()), "STRIDA_CACHE_DIR": strida.cache_dir()}
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source)],
        env=os.environ | defaults | (environment or {}),
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process
