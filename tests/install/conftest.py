"""Tests of each way to install Strida, as a user would, outside the checkout. `make test-packages` runs them."""

import shutil
import sys
from pathlib import Path

import pytest
import reuse_objects
from installing import ROOT, run

sys.path += [str(ROOT / "scripts"), str(ROOT / "tests" / "python")]
from compilations import compilations


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, required=True, help="a finished build of the library and the extension")


@pytest.fixture(scope="session")
def build(request):
    return request.config.getoption("--build").resolve()


@pytest.fixture(scope="session")
def reusing(build, tmp_path_factory):
    """The environment in which a build takes its objects from `build`."""
    index = tmp_path_factory.mktemp("objects")
    reuse_objects.write_index(index, compilations(build))
    return {"CMAKE_CXX_COMPILER_LAUNCHER": f"{sys.executable};-I;-S;{reuse_objects.__file__};{index}"}


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A user's folder, with the projects beside this file and the examples."""
    folder = tmp_path_factory.mktemp("user") / "project"
    shutil.copytree(Path(__file__).parent, folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree as it stands, without the files that git ignores."""
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", "--quiet", folder)
    git = ("git", f"--git-dir={folder}/.git")
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run(
        *git,
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "--no-gpg-sign",
        "-m",
        "All",
        cwd=folder,
    )
    run("git", "checkout", ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def clone(repository, tmp_path_factory):
    """A checkout that a test may build in."""
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", repository, folder)
    return folder
