"""Runs the snippets of the README and the docs, and checks the links, files and `make` targets that they name.

tests/install runs the snippets that install Strida, and bindings/ruby/test/documentation_test.rb those in Ruby.
"""

import contextlib
import doctest
import inspect
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from snippets import BLOCKS, FENCED, PAGES, ROOT, blocks_of, snippet
from support import run_python

import strida

BUILD = Path(os.environ.get("STRIDA_TEST_BUILD", Path(strida.__file__).parents[2])).resolve()
# Its C++ is quoted from the library's own source.
INSIDE_VIEW = "docs/adding-an-operation.md"
MAKE = r"(\w+=\S+ )*make [^;|&]*"
BENCHMARK = r"python -m bench (cpu|cuda).*"
# The commands that no test runs, and why.
NOT_RUN = {
    r"python -m bench\.network (cpu|cuda)": "It needs PyTorch, and takes minutes. `make bench` runs it.",
    r".*ruby .* examples/iris/iris\.rb": "It needs a checkout of Red Chainer.",
}


def each(items):
    return pytest.mark.parametrize("block", items, ids=str)


def written_in(*languages):
    return [block for block in BLOCKS if block.language in languages]


def commands_like(pattern):
    commands = {command for block in written_in("sh") for command in block.commands()}
    return sorted(command for command in commands if re.fullmatch(pattern, command))


def untested(blocks):
    """The blocks that no test takes, by their language, by their commands or through `snippet`."""
    tests = "".join(file.read_text() for file in [Path(__file__), *ROOT.glob("tests/install/*.py")])
    named = {(page, snippet(page, start)) for page, start in re.findall(r'\bsnippet\("(.+?)", "(.+?)"\)', tests)}

    def is_tested(block):
        if block.language in ("python", "c", "cpp", "ruby") or (block.page, block.source) in named:
            return True
        known = "|".join([MAKE, BENCHMARK, *NOT_RUN])
        return block.language == "sh" and all(re.fullmatch(known, command) for command in block.commands())

    return [str(block) for block in blocks if not is_tested(block)]


def test_every_block_is_tested_or_has_a_reason():
    assert untested(BLOCKS) == []
    assert [pattern for pattern in NOT_RUN if not commands_like(pattern)] == []
    assert [page for page, text in PAGES.items() if re.search("```|~~~", FENCED.sub("", text))] == []


@pytest.mark.parametrize(
    "text",
    ["```sh\nmake demo && ls\n```", "```\nmake demo\n```", "1. So:\n\n   ```go\n   f()\n   ```", "~~~js\n1\n~~~"],
)
def test_a_new_block_is_noticed(text):
    assert len(untested(blocks_of("new.md", text))) == 1


def skip_if_it_needs_a_gpu(source):
    if re.search(r"cuda\W", source) and "is_available" not in source and not strida.cuda.is_available():
        pytest.skip("no GPU")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


SESSIONS = [block for block in written_in("python") if block.source.startswith(">>> ")]


@pytest.mark.parametrize("page", sorted({block.page for block in SESSIONS}))
def test_python_sessions(page):
    if "Kernel(" in PAGES[page] and not strida.cuda.is_available():
        pytest.skip("no GPU")
    result = doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8")
    assert (result.failed, result.attempted > 0) == (0, True)


@each([block for block in written_in("python") if block not in SESSIONS])
def test_python_programs(block):
    skip_if_it_needs_a_gpu(block.source)
    run_python(block.source)


@each([block for block in written_in("c", "cpp") if block.page == INSIDE_VIEW])
def test_quotations_are_in_the_source(block):
    files = [file for folder in ("src", "include", "bindings") for file in (ROOT / folder).rglob("*.*")]
    code = "".join(
        "".join(file.read_text().split()) for file in files if file.suffix in (".cpp", ".hpp", ".def", ".cuh")
    )
    assert [part for part in block.source.split("\n\n") if "".join(part.split()) not in code] == []


@each([block for block in written_in("c", "cpp") if block.page != INSIDE_VIEW])
def test_c_and_cpp_programs(block):
    compiler, standard = ("cc", "c99") if block.language == "c" else ("c++", "c++20")
    if not (BUILD / "libstrida.so").exists() or shutil.which(compiler) is None:
        pytest.skip("it needs a compiler, and the build folder that the package is in or STRIDA_TEST_BUILD names")
    source = block.source
    if "int main(" not in source:
        source = f"#include <strida/strida.hpp>\nusing namespace strida;\nint main() {{\n{source}}}\n"
    Path(f"snippet.{block.language}").write_text(source)
    options = [f"-std={standard}", f"-I{ROOT}/include", f"-L{BUILD}", "-lstrida", f"-Wl,-rpath,{BUILD}"]
    subprocess.run([compiler, f"snippet.{block.language}", *options, "-o", "snippet"], check=True)
    skip_if_it_needs_a_gpu(re.sub(r"//.*", "", source))
    printed = subprocess.run(["./snippet"], check=True, capture_output=True, text=True).stdout
    # The comment after a line that prints is its output.
    for expected in re.findall(r"(?:cout|printf).*; +/[/*] (.*?)(?: \*/)?$", source, re.MULTILINE):
        assert expected in " ".join(printed.split())


def test_the_call_in_a_pickle():
    function, arguments = strida.ones(2).__reduce_ex__(5)[:2]
    parameters = inspect.signature(function).bind(*arguments).arguments
    expected = f"{function.__module__}.{function.__name__}({', '.join(parameters)})\n"
    assert snippet("docs/ecosystem.md", "strida._pickling") == expected


def bash(script):
    """The command line for a script in which `python` and `dask` are this interpreter's."""
    path = os.pathsep.join([str(Path(strida.__file__).parents[1]), str(ROOT), os.environ.get("PYTHONPATH", "")])
    functions = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}; dask() {{ python -m dask "$@"; }}'
    return [
        "env",
        f"PYTHONPATH={path}",
        f"STRIDA_CACHE_DIR={strida.cache_dir()}",
        "bash",
        "-ec",
        f"{functions}\n{script}",
    ]


def run_script(script):
    process = subprocess.run(bash(script), capture_output=True, text=True, timeout=600, check=False)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.mark.parametrize("command", commands_like(MAKE))
def test_make_knows_the_command(command):
    # Most of these would run this test again, or take hours.
    if shutil.which("make") is None:
        pytest.skip("no make")
    assert "scripts/setup.sh" in run_script(f"cd {shlex.quote(str(ROOT))}; export MAKEFLAGS=-n; {command}")
    for variable in re.findall(r" (\w+)=", command.partition("make")[2]):
        assert f"$({variable})" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("command", commands_like(BENCHMARK))
def test_benchmarks_on_one_small_workload(command):
    skip_if_it_needs_a_gpu(f"{command} ")
    assert "checked 1 workloads" in run_script(f"{command} --only add --size 512 --no-timing")


def test_scikit_learn_and_scipy():
    pytest.importorskip("sklearn")
    printed = run_script(snippet("docs/ecosystem.md", "SCIPY_ARRAY_API=1"))
    assert printed.startswith("cuda" if strida.cuda.is_available() else "cpu")


def test_kmeans_with_dask():
    pytest.importorskip("distributed")
    Path("examples").symlink_to(ROOT / "examples")
    script = snippet("docs/dask.md", "python examples/kmeans_dask.py").replace("--make 32", "--make 1")
    lines = [line for line in script.splitlines() if "cuda" not in line or strida.cuda.is_available()]
    assert run_script("\n".join(lines)).count("points: 500000 x 16 float32") == len(lines) > 0


def test_a_dask_worker_for_each_gpu(monkeypatch):
    distributed = pytest.importorskip("distributed")
    # Dask's monitor of GPUs would stop a worker whose GPU this machine lacks.
    monkeypatch.setenv("DASK_DISTRIBUTED__DIAGNOSTICS__NVML", "False")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    script = snippet("docs/dask.md", "dask scheduler").replace("8786", str(port))
    with subprocess.Popen(bash(f"{script}wait"), start_new_session=True) as shell:
        try:
            with distributed.Client(f"127.0.0.1:{port}", timeout=300, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=300)
                assert sorted(client.run(os.getenv, "CUDA_VISIBLE_DEVICES").values()) == ["0", "1"]
                assert client.submit(strida.arange, 3, device="cpu").result().tolist() == [0, 1, 2]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.M)}


def links(page):
    """The file and the anchor of each link within the project."""
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", PAGES[page]))
    return [
        (((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    ]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target.read_text()), f"{target}#{anchor}"


def test_every_page_is_in_the_index():
    listed = {target for target, _ in links("README.md") + links("docs/architecture.md")}
    assert [page for page in PAGES if page != "README.md" and not {ROOT / page, (ROOT / page).parent} & listed] == []


def test_the_files_and_targets_that_pages_name_exist():
    folders = ("bench", "bindings", "cmake", "examples", "include", "scripts", "src", "tests")
    paths = "".join(f"{path}\n" for folder in folders for path in (ROOT / folder).rglob("*"))
    name_of_file = rf"(?:{'|'.join(folders)})/[\w./-]*\w|\w[\w/-]*\.(?:cpp|hpp|cuh|def|py|rb|sh)"
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    missing = []
    for page, text in PAGES.items():
        prose = FENCED.sub("", text)
        missing += [(page, name) for name in re.findall(f"`({name_of_file})`", prose) if f"/{name}\n" not in paths]
        missing += [(page, name) for name in re.findall(r"`make ([a-z][\w-]*)", prose) if name not in targets]
    assert missing == []
