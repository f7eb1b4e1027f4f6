"""The nearest-image example, run as a user runs it."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "nearest_image.py"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def run(*arguments):
    return subprocess.run([sys.executable, EXAMPLE, *arguments], capture_output=True, text=True, check=False)


@pytest.mark.skipif(not FASHION_MNIST.exists(), reason="Debian's dataset-fashion-mnist is not installed")
def test_accuracy(device):
    process = run("--device", device)
    assert process.returncode == 0, process.stderr
    counts = [line.partition(" of 10000 right")[0] for line in process.stdout.splitlines()]
    assert counts == ["euclidean: 8497", "cityblock: 8526"]


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [(None, "install dataset-fashion-mnist"), (b"text", "damaged"), (gzip.compress(b"\0\0\x08\x03"), "not an IDX")],
    ids=["missing", "not_gzip", "truncated"],
)
def test_unusable_files_are_explained(tmp_path, contents, complaint):
    if contents is not None:
        (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(contents)
    process = run(tmp_path, "--device", "cpu")
    assert process.returncode == 1
    assert process.stderr.startswith("nearest_image: ")
    assert complaint in process.stderr
