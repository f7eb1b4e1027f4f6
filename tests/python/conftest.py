"""Runs the tests on each device, and without a GPU has NVRTC compile the kernels that they would run on one.

STRIDA_TEST_PRECOMPILE=0 turns that compiling off, for a quick run.
"""

import functools
import os
import sys

import numpy as np
import pytest
from support import no_precompiling, setting

import strida

ARCHITECTURE = "sm_90"
TESTS = os.path.dirname(__file__)


@functools.cache
def why_not_precompiling():
    """The reason that CPU kernels cannot also be compiled for a GPU, or "" if they can."""
    if os.environ.get("STRIDA_TEST_PRECOMPILE") == "0":
        return "STRIDA_TEST_PRECOMPILE=0"
    try:
        with setting(strida.precompile_architecture, strida.set_precompile_architecture, ARCHITECTURE):
            strida.eval(strida.arange(5000, device="cpu") + 1)
    except strida.DeviceError as error:
        # Any other failure is a broken generator, which the tests must be left to find.
        if "found no NVRTC" in str(error):
            return str(error)
    return ""


@pytest.fixture(scope="session", autouse=True)
def _session_settings(request, tmp_path_factory):
    if "STRIDA_CACHE_DIR" not in os.environ:
        # One cache for all workers and all runs, apart from the user's own.
        cache = getattr(request.config, "cache", None)
        strida.set_cache_dir(cache.mkdir("kernels") if cache else tmp_path_factory.mktemp("kernels"))
    strida.set_default_device("cpu")
    strida.set_fusion_enabled(True)
    if not strida.cuda.is_available() and not why_not_precompiling():
        strida.set_precompile_architecture(ARCHITECTURE)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Makes each device the default in turn."""
    if request.param == "cuda" and not strida.cuda.is_available():
        pytest.skip("no GPU")
    with setting(strida.default_device, strida.set_default_device, request.param):
        yield request.param


@pytest.fixture
def place(device):
    """Each device in turn, while the default stays the CPU: as for a program that leaves STRIDA_DEVICE unset."""
    with setting(strida.default_device, strida.set_default_device, "cpu"), no_precompiling():
        yield device


@pytest.fixture
def gpu():
    if not strida.cuda.is_available():
        pytest.skip("no GPU")
    return "cuda"


@pytest.fixture
def compiler(device):
    """For tests that count GPU kernels as they are built, which on the CPU is done by precompiling."""
    if device == "cuda":
        yield
        return
    if reason := why_not_precompiling():
        pytest.skip(f"GPU kernels are not being compiled: {reason}")
    with setting(strida.precompile_architecture, strida.set_precompile_architecture, ARCHITECTURE):
        yield


@pytest.fixture
def sizes(device):
    """An odd length for each path that elementwise work takes on this device."""
    return (3001,) if device == "cuda" else (701, 3001)


@pytest.fixture
def numpy_dispatch():
    """For tests of what NumPy's functions do with Strida arrays. It lifts `_numpy_is_the_reference`."""


@pytest.fixture(autouse=True)
def _numpy_is_the_reference(request, monkeypatch):
    """Reports a test that calls a NumPy function on a Strida array, which would compare Strida with itself."""
    called = set()

    def guarded(protocol, is_named_call):
        def call(*arguments, **keywords):
            caller = sys._getframe(1).f_code.co_filename
            if (caller == "<string>" or caller.startswith(TESTS)) and is_named_call(arguments):
                called.add(str(arguments[1]))
            return protocol(*arguments, **keywords)

        return call

    def is_no_operator(arguments):
        return not any(isinstance(argument, np.ndarray | np.generic) for argument in arguments)

    if "numpy_dispatch" not in request.fixturenames:
        array = strida.Array
        monkeypatch.setattr(array, "__array_function__", guarded(array.__array_function__, lambda arguments: True))
        monkeypatch.setattr(array, "__array_ufunc__", guarded(array.__array_ufunc__, is_no_operator))
    yield
    if called:
        pytest.fail(f"Strida did the work of {sorted(called)}: pass host(x), or use numpy_dispatch")
