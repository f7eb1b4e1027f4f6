"""The Ruby gem, built from the sources and installed in an empty folder."""

import pytest
from installing import KMEANS_RESULT, ROOT, VERSION, run, run_script
from snippets import snippet


@pytest.fixture(scope="module")
def output(clone, reusing):
    """Installs the gem as the manual says, and runs its example."""
    variables = reusing | {"RUBYLIB": "", "XDG_DATA_HOME": clone / "data"}
    return run_script(snippet("docs/ruby.md", "gem build"), clone, **variables)


@pytest.fixture(scope="module")
def gems(clone, output):
    (folder,) = clone.glob("data/gem/ruby/*")
    return folder


def test_the_gem_runs_kmeans(output):
    assert KMEANS_RESULT in output


def test_the_gem_has_the_library_s_version_and_its_own_copy_of_it(gems):
    script = 'require "strida/numo"; puts Strida::VERSION, File.read("/proc/self/maps")'
    version, *maps = run("ruby", "-e", script, variables={"GEM_HOME": gems, "RUBYLIB": ""}).splitlines()
    assert version == VERSION
    assert any(str(gems) in line and "libstrida" in line for line in maps)
    assert not any(str(ROOT) in line and "strida" in line.rpartition("/")[2] for line in maps)
