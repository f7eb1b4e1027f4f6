"""Libraries that take any array through the Array API standard, and the namespace that they are given."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import run_python, setting

import strida


@pytest.mark.parametrize("cases", ["scipy_cases.py", "sklearn_cases.py"])
def test_library(cases, device):
    # In a process of its own, since the variable would change SciPy for the tests that use it as their reference.
    arguments = ["-q", "--tb=short", "-p", "no:cacheprovider", "-k", "cuda" if device == "cuda" else "not cuda"]
    program = f"""
        import os, sys, pytest
        del os.environ["STRIDA_DEVICE"]
        sys.exit(pytest.main({[*arguments, str(Path(__file__).with_name(cases))]!r}))
    """
    assert "skipped" not in run_python(program, {"SCIPY_ARRAY_API": "1"}).stdout


@pytest.mark.parametrize("default", ["cpu", "cuda"])
def test_a_namespace_makes_arrays_on_its_arrays_device(device, default):
    x = strida.ones(3)
    # Naming a default device does not need it to exist.
    with setting(strida.default_device, strida.set_default_device, default):
        xp = x.__array_namespace__()
        assert (xp is strida) == (device == default)
        assert xp is x[1:].__array_namespace__()
        made = [xp.arange(3), xp.asarray([1.0]), xp.asarray(np.ones(2)), xp.eye(2), xp.sqrt(2.0), xp.add.reduce([1, 2])]
        made += [xp.special.erf(0.5), xp.linalg.vector_norm([3, 4]), pickle.loads(pickle.dumps(xp.zeros))(2)]
        assert {array.device for array in made} == {x.device} == {xp.__array_namespace_info__().default_device()}
        elsewhere = xp.zeros(2, device="cpu")
        assert elsewhere.device == xp.asarray(elsewhere).device == "cpu"
        with pytest.raises(ValueError, match=r"^zeros: "):
            xp.zeros(-1)
        assert strida.default_device() == default
        assert (xp.__name__, xp.float32, xp.pi, xp.Array) == ("strida", strida.float32, strida.pi, strida.Array)
        assert inspect.signature(xp.sum) == inspect.signature(strida.sum)
        assert "matmul" in dir(xp)
        assert not hasattr(xp, "no_such_function")
