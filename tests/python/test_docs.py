"""Runs the Python, C and C++ snippets of the README and the docs, and follows their links."""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import run_python

import strida

ROOT = Path(__file__).parents[2]
PAGES = {str(page.relative_to(ROOT)): page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
BUILD = Path(os.environ.get("STRIDA_TEST_BUILD", Path(strida.__file__).parents[2]))
# Their C++ is quoted from the library's own source.
INSIDE_VIEWS = ("docs/adding-an-operation.md", "docs/cpu.md")


def blocks(*languages):
    return [
        pytest.param(page, language, source, id=f"{page}-{language}{number}")
        for page, text in sorted(PAGES.items())
        for language in languages
        for number, source in enumerate(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
        if ">>> " not in source
    ]


def skip_if_it_needs_a_gpu(source):
    if re.search(r"cuda\W", source) and "is_available" not in source and not strida.cuda.is_available():
        pytest.skip("no GPU")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", sorted(page for page, text in PAGES.items() if "\n>>> " in text))
def test_python_sessions(page):
    if "Kernel(" in PAGES[page] and not strida.cuda.is_available():
        pytest.skip("no GPU")
    result = doctest.testfile(str(ROOT / page), module_relative=False)
    assert (result.failed, result.attempted > 0) == (0, True)


@pytest.mark.parametrize(("page", "language", "source"), blocks("python"))
def test_python_programs(page, language, source):
    skip_if_it_needs_a_gpu(source)
    run_python(source)


@pytest.mark.parametrize(("page", "language", "source"), blocks("c", "cpp"))
def test_c_and_cpp_programs(page, language, source):
    if page in INSIDE_VIEWS:
        code = "".join("".join(file.read_text().split()) for file in ROOT.glob("src/**/*.cpp"))
        quoted = [line for line in source.splitlines() if not line.startswith("//")]
        assert [line for line in quoted if "".join(line.split()) not in code] == []
        return
    compiler, standard = ("cc", "c99") if language == "c" else ("c++", "c++20")
    if not (BUILD / "libstrida.so").exists() or shutil.which(compiler) is None:
        pytest.skip("it needs a compiler, and the build folder that the package is in or STRIDA_TEST_BUILD names")
    if "int main(" not in source:
        source = f"#include <strida/strida.hpp>\nusing namespace strida;\nint main() {{\n{source}}}\n"
    Path(f"snippet.{language}").write_text(source)
    options = [f"-std={standard}", f"-I{ROOT}/include", f"-L{BUILD}", "-lstrida", f"-Wl,-rpath,{BUILD}"]
    subprocess.run([compiler, f"snippet.{language}", *options, "-o", "snippet"], check=True)
    skip_if_it_needs_a_gpu(re.sub(r"//.*", "", source))
    subprocess.run(["./snippet"], check=True, capture_output=True)


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.M)}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target.read_text()), f"{path}#{anchor}"
