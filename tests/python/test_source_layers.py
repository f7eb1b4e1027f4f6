"""Each layer of the source includes only those below it, as docs/architecture.md lays them out."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# What each folder of src may include, besides itself and the public headers.
BELOW = {"core": set()}
BELOW["program"] = {"core"}
BELOW["cpu"] = BELOW["cuda"] = {"core", "program"}
BELOW["engine"] = {"core", "program", "cpu", "cuda"}
BELOW["ops"] = {"core", "program", "engine"}
BELOW["autodiff"] = BELOW["executor"] = BELOW["ops"] | {"ops"}
BELOW["io"] = BELOW["engine"] | {"engine", "ops"}
BELOW["custom"] = BELOW["io"] | {"io"}

DEVICE_HEADER = re.compile(r"hwy/|cblas|lapack|cuda\.h$|cuda_runtime|nvrtc|cublas|cudnn|entry_points|cuda/driver")


def includes(folder):
    """Each file's name, with each thing that it includes."""
    files = [file for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".hpp", ".cpp", ".cuh", ".def")]
    assert files
    return [
        (str(file.relative_to(ROOT)), header)
        for file in files
        for header in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', file.read_text(), re.MULTILINE)
    ]


def layer_of(header):
    folder = header.removeprefix("src/").partition("/")[0]
    return folder if folder in BELOW or folder == ".." else None


def test_every_folder_has_its_place():
    assert {folder.name for folder in (ROOT / "src").iterdir()} == BELOW.keys()
    page = (ROOT / "docs/architecture.md").read_text()
    assert [layer for layer in BELOW if f"`src/{layer}`" not in page] == []


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_includes_only_those_below(layer):
    allowed = {*BELOW[layer], layer, None}
    assert [entry for entry in includes(f"src/{layer}") if layer_of(entry[1]) not in allowed] == []


@pytest.mark.parametrize("folder", ["bindings", "examples", "include"])
def test_the_outside_includes_no_layer(folder):
    assert [entry for entry in includes(folder) if layer_of(entry[1]) is not None] == []


@pytest.mark.parametrize("folder", ["include", "src/core", "src/program", "src/engine", "src/ops", "src/autodiff"])
def test_device_headers_stay_in_the_back_ends(folder):
    assert [entry for entry in includes(folder) if DEVICE_HEADER.search(entry[1])] == []


def test_public_headers_need_only_the_standard_library():
    assert [entry for entry in includes("include") if not re.fullmatch(r"strida/.*|\w+|std\w+\.h", entry[1])] == []
