"""The k-means example, run as a user runs it, gives the figures that NumPy's arithmetic gives."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import strida

EXAMPLE = Path(__file__).parents[2] / "examples" / "kmeans.py"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
FASHION_MNIST_INERTIA = 1952608.8


def run(*arguments):
    settings = {"STRIDA_CACHE_DIR": strida.cache_dir(), "STRIDA_PRECOMPILE": strida.precompile_architecture()}
    command = [sys.executable, EXAMPLE, *arguments]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)


def report(*arguments):
    """The fields that the example prints, and the lines of its drawing."""
    process = run(*arguments)
    assert process.returncode == 0, process.stderr
    fields, _, drawing = process.stdout.partition("\n\n")
    return dict(line.split(": ", 1) for line in fields.splitlines()), drawing.splitlines()


@pytest.fixture(scope="module")
def fashion_mnist(tmp_path_factory):
    if not FASHION_MNIST.exists():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    path = tmp_path_factory.mktemp("data") / "fashion.npy"
    np.save(path, np.frombuffer(gzip.decompress(FASHION_MNIST.read_bytes()), np.uint8, offset=16).reshape(60_000, 784))
    return path


def test_digits(device):
    fields, drawing = report("--device", device)
    assert fields["device"].startswith(device)
    assert fields["inertia"] == "1167859.384"
    assert fields["sizes"] == "179 120 89 178 163 370 181 199 164 154"
    assert "@" in "".join(drawing)


def test_fashion_mnist_in_float64(device, fashion_mnist):
    fields, _ = report(fashion_mnist, "--scale", "255", "--device", device)
    assert round(float(fields["inertia"]), 1) == FASHION_MNIST_INERTIA


def test_fashion_mnist_in_float32_peaks_under_450_mb(device, fashion_mnist):
    fields, _ = report(fashion_mnist, "--scale", "255", "--dtype", "float32", "--device", device)
    assert float(fields["inertia"]) == pytest.approx(FASHION_MNIST_INERTIA, rel=1e-5)
    assert float(fields["peak memory"].removesuffix(" MB")) < 450


def test_an_empty_cluster_keeps_its_centre(device, tmp_path):
    np.save(tmp_path / "points.npy", np.array([[1, 1], [1, 1], [1, 1]]))
    fields, drawing = report(tmp_path / "points.npy", "--centres", "2", "--device", device)
    assert (fields["inertia"], fields["sizes"], drawing) == ("0.000", "3 0", [])


@pytest.mark.parametrize(
    ("values", "complaint"),
    [(None, "No such file"), (np.ones(20), "(20,)"), (np.ones((3, 2)), "too few"), (np.full((20, 2), np.nan), "NaN")],
)
def test_unusable_input_is_explained(tmp_path, values, complaint):
    if values is not None:
        np.save(tmp_path / "points.npy", values)
    process = run(tmp_path / "points.npy", "--device", "cpu")
    assert process.returncode == 1
    assert process.stderr.startswith("kmeans: ")
    assert complaint in process.stderr


def test_a_spreadsheets_text_clusters_as_its_numbers_do(device, tmp_path):
    path = tmp_path / "points.csv"
    path.write_bytes("\ufeffSurvey;\r\n;\r\nx;y\r\n0,5;1\r\n10;10\r\n1,5;1\r\n12;10\r\n".encode())
    fields, _ = report(path, "--centres", "2", "--device", device)
    assert (fields["points"], fields["inertia"], fields["sizes"]) == ("4 x 2 float64", "2.500", "2 2")


def test_flags_settle_what_a_message_asks(tmp_path):
    path = tmp_path / "points.txt"
    path.write_text("\tx\ty\n0\t1\t\n1\t3\t0\nTotal\t4\t0\n", encoding="utf-16")
    flags = [path, "--centres", "1", "--device", "cpu"]
    for asked, answer in [
        ("encoding='utf-16'", ["--encoding", "utf-16"]),
        ("usecols=(1, 2)", ["--usecols", "(1, 2)"]),
        ("filling_values", ["--filling-values", "0", "--max-rows", "2", "--delimiter", r"\t"]),
    ]:
        assert asked in run(*flags).stderr
        flags += answer
    assert report(*flags)[0]["inertia"] == "2.000"
