"""The Ruby gem, built from the sources and installed in an empty folder."""

import pytest
from installing import KMEANS_RESULT, ROOT, VERSION, run


@pytest.fixture(scope="module")
def gems(repository, reusing, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gem")
    package, home = folder / f"strida-{VERSION}.gem", folder / "home"
    run("gem", "build", "strida.gemspec", "--output", package, cwd=repository)
    run("gem", "install", "--local", "--no-document", "--install-dir", home, package, variables=reusing)
    return home


def test_the_gem_runs_kmeans(gems, project):
    assert KMEANS_RESULT in run("ruby", project / "examples" / "kmeans.rb", variables={"GEM_HOME": gems, "RUBYLIB": ""})


def test_the_gem_has_the_library_s_version_and_its_own_copy_of_it(gems):
    script = 'require "strida/numo"; puts Strida::VERSION, File.read("/proc/self/maps")'
    version, *maps = run("ruby", "-e", script, variables={"GEM_HOME": gems, "RUBYLIB": ""}).splitlines()
    assert version == VERSION
    assert any(str(gems) in line and "libstrida" in line for line in maps)
    assert not any(str(ROOT) in line and "strida" in line.rpartition("/")[2] for line in maps)
