"""The training example, run as a user runs it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import strida

EXAMPLE = Path(__file__).parents[2] / "examples" / "train.py"

pytestmark = pytest.mark.skipif(
    not Path("/usr/share/datasets/fashion-mnist").exists(), reason="Debian's dataset-fashion-mnist is not installed"
)


def accuracies(*arguments):
    settings = {"STRIDA_CACHE_DIR": strida.cache_dir(), "STRIDA_PRECOMPILE": strida.precompile_architecture()}
    command = [sys.executable, EXAMPLE, *arguments]
    process = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return [float(figure) for figure in re.findall(r"test accuracy ([\d.]+)%", process.stdout)]


def test_a_short_run_learns():
    (accuracy,) = accuracies("--device", "cpu", "--epochs", "1", "--images", "10000")
    assert accuracy > 80


def test_five_epochs_reach_ninety_percent(gpu):
    assert max(accuracies("--device", gpu)) >= 90
