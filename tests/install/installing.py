"""What the tests of the packages share."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.search(r"project\(strida VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[1]
KMEANS_RESULT = "inertia: 1167859.384\nsizes: 179 120 89 178 163 370 181 199 164 154\n"
# Whatever could lead a program back to the checkout or its build.
LEADS = ("PYTHONPATH", "VIRTUAL_ENV", "LD_LIBRARY_PATH")


def run(*command, cwd="/", variables=None, inherit=True, succeeds=True):
    """Gives what a command wrote to standard output and error."""
    inherited = {name: value for name, value in os.environ.items() if inherit and name not in LEADS}
    environment = inherited | {name: str(value) for name, value in (variables or {}).items()}
    process = subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    assert (process.returncode == 0) == succeeds, process.stdout
    return process.stdout


def run_script(script, folder, **variables):
    """Runs a block of the manual in a folder, which is also its user's home."""
    return run("bash", "-ec", script, cwd=folder, variables={"HOME": folder} | variables)
