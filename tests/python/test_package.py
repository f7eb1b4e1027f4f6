"""The package as a whole: its names, documentation, stubs and settings."""

import doctest
import importlib
import inspect
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import pytest
from support import run_python

import strida

ROOT = Path(__file__).parents[2]


def test_everything_public_has_help():
    ours = [getattr(strida, name) for name in strida.__all__]
    ours = [item for item in ours if (getattr(item, "__module__", None) or "").startswith("strida")]
    members = [member for name, member in vars(strida.Array).items() if not name.startswith("_")]
    assert len(ours) > 140
    ours.remove(strida.ufunc)  # Its `__doc__` is the property that documents each instance.
    for item in ours + members:
        assert any(line.endswith(".") for line in item.__doc__.splitlines()), item
    assert "hyperbolic tangent" in pydoc.render_doc(strida.tanh)
    assert "keepdims" in pydoc.render_doc(strida.sum)
    assert "hyperbolic tangent" in pydoc.render_doc(strida)


def test_signatures_can_be_inspected():
    assert str(inspect.signature(strida.ones(1).to_device)) == "(device, *, stream=None)"
    assert list(inspect.signature(strida.add).parameters)[:3] == ["x1", "x2", "out"]
    assert inspect.signature(strida.linalg.vector_norm).parameters["ord"].default == 2
    for owner in (strida, strida.linalg, strida.special, strida.nn, strida.Array, strida.random.Generator(0)):
        for name in dir(owner):
            if name[0] != "_" and callable(member := getattr(owner, name)) and not isinstance(member, type):
                assert isinstance(inspect.signature(member), inspect.Signature), name


@pytest.mark.parametrize(
    "name",
    ["cuda", "distance", "exceptions", "lib.stride_tricks", "linalg", "nn", "random", "special", "testing", "typing"],
)
def test_submodules_list_only_their_public_names(name):
    module = importlib.import_module(f"strida.{name}")
    assert [entry for entry in dir(module) if not entry.startswith("_")] == sorted(module.__all__)


def test_ufuncs_describe_themselves():
    assert (strida.add.__name__, strida.add.nin, strida.add.nout) == ("add", 2, 1)
    assert pickle.loads(pickle.dumps(strida.add)) is strida.add
    assert strida.arctan2 is strida.atan2


def test_the_stubs_match_the_extension():
    subprocess.run([sys.executable, ROOT / "bindings/python/tools/write_stubs.py", "--check"], check=True)
    assert (Path(strida.__file__).parent / "py.typed").exists()


def test_the_reference_matches_the_source():
    subprocess.run([sys.executable, ROOT / "scripts/write_reference.py", "--check"], check=True)
    assert ": \n" not in (ROOT / "docs/reference/python.md").read_text(), "something public has no documentation"


@pytest.mark.parametrize("module", ["strida", "strida._borrow"])
def test_examples_in_docstrings(module):
    result = doctest.testmod(sys.modules[module])
    assert (result.failed, result.attempted > 0) == (0, True)


def test_importing_loads_no_more_than_it_needs():
    program = """
        import sys, strida
        assert float(strida.sum(strida.ones(5000, device="cpu"))) == 5000
        assert "ml_dtypes" not in sys.modules
        loaded = open("/proc/self/maps").read()
        assert "libcuda" not in loaded and "libnvrtc" not in loaded
        assert strida.ones(2, "bfloat16", device="cpu").dtype == strida.bfloat16
    """
    run_python(program, {"STRIDA_PRECOMPILE": "", "STRIDA_DEVICE": "cpu"})


def test_settings_start_from_the_environment(tmp_path, device):
    program = """
        import strida
        print(strida.default_device().kind, strida.fusion_enabled(), strida.num_threads(), strida.cache_dir())
        x = strida.ones(5000)
        strida.eval(x + x)
        strida.set_log_enabled(False)
        strida.eval(x * x)
    """
    environment = {
        "STRIDA_FUSION": "0",
        "STRIDA_NUM_THREADS": "3",
        "STRIDA_CACHE_DIR": str(tmp_path),
        "STRIDA_LOG": "1",
    }
    process = run_python(program, environment)
    assert process.stdout.split() == [device, "False", "3", str(tmp_path)]
    assert "add" in process.stderr
    assert "multiply" not in process.stderr


def test_libraries_in_nvidias_pip_packages_are_found(tmp_path, monkeypatch):
    folder = tmp_path / "nvidia" / "cu13" / "lib"
    folder.mkdir(parents=True)
    (tmp_path / "nvidia" / "__init__.py").touch()
    monkeypatch.setattr(sys, "path", [str(tmp_path / "missing"), str(tmp_path)])
    assert strida.cuda._pip_library_dirs() == [str(folder)]
