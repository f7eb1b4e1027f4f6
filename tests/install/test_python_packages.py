"""The wheel in a new environment, and pip's builds from a git repository and from the source distribution."""

import importlib.metadata
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from installing import KMEANS_RESULT, ROOT, VERSION, run
from snippets import snippet

# What every manylinux system has. libmvec is part of glibc.
SYSTEM_LIBRARIES = r"(libc|libm|libmvec|libdl|librt|libpthread|libgcc_s|libstdc\+\+|libz)[.-].*"


@pytest.fixture(scope="module")
def wheel():
    wheels = ROOT.glob(f"dist/strida-{VERSION}-cp{sys.version_info.major}{sys.version_info.minor}-*.whl")
    return max(wheels, key=lambda path: path.stat().st_mtime)


def pip_install(python, *arguments, variables=None):
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *arguments, variables=variables)


@pytest.fixture(scope="module")
def after_make_wheel(wheel, tmp_path_factory):
    """A folder with the wheel in `dist`, and a new `.venv`."""
    folder = tmp_path_factory.mktemp("environment")
    (folder / "dist").mkdir()
    shutil.copy(wheel, folder / "dist")
    run(sys.executable, "-m", "venv", folder / ".venv")
    return folder


@pytest.fixture(scope="module")
def python(after_make_wheel):
    """The interpreter of a new environment, into which the README's commands have installed the wheel."""
    script = snippet("README.md", "make wheel").removeprefix("make wheel")
    output = run("bash", "-ec", script, cwd=after_make_wheel)
    assert f"({after_make_wheel}/.venv/" in output
    return after_make_wheel / ".venv" / "bin" / "python"


def run_bare(*command, **variables):
    """With no environment variables but these, and so no compiler within reach."""
    return run(*command, variables={"PATH": "/nonexistent"} | variables, inherit=False)


def test_the_wheel_is_small_and_portable(wheel):
    assert wheel.stat().st_size < 40e6
    assert re.search(r"-manylinux_2_\d+_", wheel.name)


def test_the_wheel_holds_the_package_and_its_licences(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        notices = {Path(name).stem: archive.read(name).decode() for name in names if "/licenses/" in name}
    assert {name.partition("/")[0] for name in names} == {"strida", "strida.libs", f"strida-{VERSION}.dist-info"}
    assert {"strida/py.typed", "strida/_core.pyi"} <= set(names)
    for name in ("LICENSE", "fmt", "nlohmann_json", "fast_float", "robin_map"):
        assert "Permission is hereby granted" in notices[name], name
    for name in ("openblas", "nanobind"):
        assert "Redistribution and use in source and binary forms" in notices[name], name
    assert "TERMS AND CONDITIONS FOR USE" in notices["highway"]


def test_the_wheel_runs_kmeans(python, project):
    assert KMEANS_RESULT in run_bare(python, project / "examples" / "kmeans.py", "--device=cpu")


def test_the_wheel_reports_its_own_blas(python):
    assert re.search(r"BLAS: +OpenBLAS .*/site-packages/strida\.libs/", run_bare(python, "-m", "strida"))


@pytest.mark.parametrize("modules", ["strida, scipy.linalg", "scipy.linalg, strida"])
def test_the_wheel_keeps_apart_from_the_system_and_from_other_blas_libraries(python, project, modules):
    pip_install(python, "scipy", "threadpoolctl")
    seen = json.loads(run_bare(python, project / "beside_scipy.py", *modules.split(", ")))
    outside = [path for path in seen["mapped"] if not Path(path).is_relative_to(python.parents[1])]
    baseline = run_bare(python, "-c", "import json, scipy.linalg, threadpoolctl; print(open('/proc/self/maps').read())")
    assert [
        path for path in outside if path not in baseline and not re.fullmatch(SYSTEM_LIBRARIES, Path(path).name)
    ] == []
    assert not any(re.search("blas|lapack|hwy|libfmt", Path(path).name) for path in outside)

    before, after = seen["threads"]
    assert sorted(before) == ["numpy.libs", "scipy.libs", "strida.libs"]
    assert after == before | {"strida.libs": before["strida.libs"] + 1}


def test_the_manual_s_command_asks_for_nvidia_s_libraries(python, after_make_wheel):
    script = "source .venv/bin/activate; " + snippet("docs/install.md", "pip install")
    # With no index, pip stops at the first of the extra's large libraries.
    variables = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "dist"}
    output = run("bash", "-ec", script, cwd=after_make_wheel, variables=variables, succeeds=False)
    assert "No matching distribution found for nvidia-" in output


def test_nvrtc_from_the_cuda_extra_is_found_with_no_variable(python, tmp_path):
    # The extra's other libraries, which are found in the same way, are over a gigabyte.
    program = "import importlib.metadata as m; print(*m.requires('strida'), sep='\\n')"
    requirements = [line.partition(";") for line in run_bare(python, "-c", program).splitlines()]
    extras = {
        name: [requirement.strip() for requirement, _, marker in requirements if name in re.findall(r"\w+", marker)]
        for name in ("cuda", "cuda12", "cuda13")
    }
    assert extras["cuda"] == ["strida[cuda13]"]
    for name in ("nvrtc", "cublas", "cusolver", "cudnn"):
        assert all(name in " ".join(extras[extra]) for extra in ("cuda12", "cuda13")), name
    pip_install(python, *(requirement for requirement in extras["cuda13"] if "nvrtc" in requirement))

    assert re.search(rf"NVRTC: +13\.\d+ \({re.escape(str(python.parents[1]))}/", run_bare(python, "-m", "strida"))
    program = f"""
import strida
strida.set_cache_dir({str(tmp_path)!r})
strida.set_precompile_architecture("sm_90")
strida.eval(strida.arange(5000) * 2)
print(strida.stats()["kernels_compiled"])
"""
    assert run_bare(python, "-c", program) == "1\n"


@pytest.fixture
def check_pip_build(project, reusing, tmp_path):
    def check(source):
        # pip's isolated build gets the versions that the objects to be reused were compiled with.
        pins = tmp_path / "pins.txt"
        pins.write_text("".join(f"{name}=={importlib.metadata.version(name)}\n" for name in ("nanobind", "numpy")))
        target = tmp_path / "target"
        variables = reusing | {"PIP_CONSTRAINT": pins, "PIP_BUILD_CONSTRAINT": pins}
        # With its cache, pip could take the wheel that an earlier run built from the same path.
        pip_install(sys.executable, "--no-cache-dir", "--no-deps", "--target", target, source, variables=variables)

        assert {path.name for path in target.iterdir()} == {"strida", f"strida-{VERSION}.dist-info"}
        assert f"({target}/strida)" in run_bare(sys.executable, "-m", "strida", PYTHONPATH=target)
        kmeans = project / "examples" / "kmeans.py"
        assert KMEANS_RESULT in run_bare(sys.executable, kmeans, "--device=cpu", PYTHONPATH=target)

    return check


def test_pip_installs_from_git(repository, check_pip_build):
    check_pip_build(f"git+file://{repository}")


def test_pip_installs_the_source_distribution(repository, check_pip_build, tmp_path):
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", tmp_path, repository)
    check_pip_build(tmp_path / f"strida-{VERSION}.tar.gz")
