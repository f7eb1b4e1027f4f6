"""The manual's ways to use Strida from C++: the checkout, `cmake --install`, moved afterwards, and a subfolder."""

import re
import shutil

import pytest
from installing import KMEANS_RESULT, ROOT, VERSION, run, run_script
from snippets import snippet


@pytest.fixture(scope="module")
def prefix(clone, reusing, tmp_path_factory):
    run_script(snippet("docs/install.md", "cmake -S"), clone, **reusing)
    return (clone / ".local").rename(tmp_path_factory.mktemp("prefix") / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    (path,) = prefix.rglob("libstrida.so")
    return path


def test_a_program_builds_against_the_checkout(build, project, tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "release").symlink_to(build)
    (tmp_path / "include").symlink_to(ROOT / "include")
    shutil.copy(project / "app.cpp", tmp_path)
    run_script(snippet("docs/install.md", "c++ -std=c++20 app.cpp -I"), tmp_path)
    run(tmp_path / "app")


def test_find_package_builds_kmeans(prefix, project, tmp_path):
    (project / "finder" / "snippet.cmake").write_text(snippet("docs/install.md", "find_package"))
    run("cmake", "-S", project / "finder", "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run(tmp_path / "app")
    assert KMEANS_RESULT in run(tmp_path / "kmeans")
    assert str(prefix) in run("ldd", tmp_path / "kmeans")


def test_find_package_serves_a_project_in_c(prefix, project, tmp_path):
    run("cmake", "-S", project / "c_finder", "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run(tmp_path / "families")


def test_pkg_config_builds_a_program(library, project, tmp_path):
    variables = {"PKG_CONFIG_PATH": library.parent / "pkgconfig"}
    assert run("pkg-config", "--modversion", "strida", variables=variables).split() == [VERSION]
    shutil.copy(project / "app.cpp", tmp_path)
    run_script(snippet("docs/install.md", "c++ -std=c++20 app.cpp $"), tmp_path, **variables)
    run(tmp_path / "app")


def test_nothing_installed_names_the_checkout_or_the_first_prefix(prefix, library, clone):
    texts = [path.read_text() for path in prefix.rglob("*") if path.suffix in (".cmake", ".pc")]
    assert len(texts) >= 4
    for text in [*texts, run("readelf", "--dynamic", library)]:
        assert not any(str(folder) in text for folder in (ROOT, clone))


def test_the_library_has_a_version(library):
    assert f"soname: [libstrida.so.{VERSION.rpartition('.')[0]}]" in run("readelf", "--dynamic", library)
    assert library.resolve().name == f"libstrida.so.{VERSION}"


def test_public_headers_need_only_the_standard_library(prefix):
    for header in (prefix / "include" / "strida").rglob("*.*"):
        for name in re.findall(r"#include [<\"](.*)[>\"]", header.read_text()):
            assert re.fullmatch(r"strida/.*|[a-z_]+|std[a-z]+\.h", name), header


def scopes_of(mangled):
    """The parts of a mangled name in a namespace, up to its template arguments or its operator."""
    rest = re.sub(r"^_Z(T[ISV])?N[KRO]*", "", mangled)
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        yield rest[length.end() : end]
        rest = rest[end:]


def test_the_library_exports_only_the_public_api(prefix, library):
    headers = "\n".join(path.read_text() for path in (prefix / "include" / "strida").rglob("*.*"))
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", headers)
    words = set(re.findall(r"\w+", code))
    scopes = set(re.findall(r"\w+", " ".join(re.findall(r"(?:namespace|class|struct) ([\w: ]+?) ?(?:\{|: )", code))))

    def is_public(symbol):
        if not symbol.startswith("_Z"):
            return symbol.startswith("strida_") and symbol in words
        parts = list(scopes_of(symbol))
        return parts[:1] == ["strida"] and set(parts[:-1]) <= scopes and parts[-1] in words

    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert len(symbols) > 500
    assert [symbol for symbol in symbols if not is_public(symbol)] == []
    for internal in [
        "LAPACKE_sgetrf_work",
        "_ZN3fmt2v97vformatE",
        "_ZNSt6vectorIiE5clearEv",
        "_ZN6strida6engine4evalEv",
    ]:
        assert not is_public(internal)


def test_add_subdirectory_leaves_the_parent_alone(project, repository, reusing, tmp_path):
    folder, prefix = tmp_path / "build", tmp_path / "prefix"
    source = project / "parent" / "strida"
    source.symlink_to(repository)
    (project / "parent" / "snippet.cmake").write_text(snippet("docs/install.md", "add_subdirectory"))
    run("cmake", "-S", project / "parent", "-B", folder, "-G", "Ninja", variables=reusing)
    commands = [line.split() for line in run("ninja", "-C", folder, "-t", "commands").splitlines() if " -c " in line]
    (theirs,) = (flags for flags in commands if flags[-1].endswith("app.cpp"))
    ours = [flags for flags in commands if flags is not theirs]
    assert [flag for flag in theirs if re.match("-[fOWD]|-isystem", flag)] == ["-ffast-math"]
    assert all("-O3" in flags and not {"-ffast-math", "-Werror"} & set(flags) for flags in ours)
    assert not any(re.search("/(tests|examples|python)/", flags[-1].removeprefix(str(source))) for flags in ours)
    assert "\nCMAKE_BUILD_TYPE:STRING=\n" in (folder / "CMakeCache.txt").read_text()
    assert not (folder / "compile_commands.json").exists()

    run("cmake", "--build", folder)
    assert "0 tests failed out of 1\n" in run("ctest", "--test-dir", folder)
    run("cmake", "--install", folder, "--prefix", prefix)
    assert [path.name for path in prefix.rglob("*") if path.is_file()] == ["app"]


def test_the_manual_lists_the_system_packages():
    listed = snippet("docs/install.md", "sudo apt-get install").replace("\\", "").split()[3:]
    needed = re.findall(r"^ *strida_require\(.* (\S+)\)$", (ROOT / "cmake" / "dependencies.cmake").read_text(), re.M)
    assert set(listed) == {"g++", "cmake", "ninja-build", *needed}
    assert run("dpkg-query", "--show", "--showformat=${db:Status-Status} ", *listed).split() == ["installed"] * len(
        listed
    )


def test_missing_system_packages_are_named_together(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "hwy", "OpenBLAS")]
    output = run("cmake", "-S", ROOT, "-B", tmp_path, *hidden, succeeds=False)
    assert "Highway" in output
    assert "sudo apt-get install libfmt-dev libhwy-dev libopenblas-dev\n" in output
