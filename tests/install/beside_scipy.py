"""Imports the modules named on the command line in that order, and uses the BLAS of NumPy, SciPy and Strida.

Prints the libraries that the process has mapped, and each BLAS's threads before and after Strida changes its own.
"""

import importlib
import json
import sys
from pathlib import Path

for module in sys.argv[1:]:
    importlib.import_module(module)

import numpy  # noqa: E402
import scipy.linalg  # noqa: E402
import threadpoolctl  # noqa: E402

import strida  # noqa: E402


def compute():
    a = numpy.random.default_rng(0).normal(size=(400, 400)) + 50 * numpy.eye(400)
    x = strida.asarray(a)
    numpy.testing.assert_allclose(numpy.asarray(x @ x), a @ a, atol=1e-9)
    numpy.testing.assert_allclose(numpy.asarray(strida.linalg.inv(x)), scipy.linalg.inv(a), atol=1e-12)
    numpy.testing.assert_allclose(numpy.asarray(strida.linalg.svdvals(x)), scipy.linalg.svdvals(a))
    numpy.testing.assert_allclose(numpy.asarray(strida.exp(x)), numpy.exp(a))
    strida.eval(x @ x, strida.sort(x))
    return {Path(pool["filepath"]).parent.name: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}


strida.set_num_threads(2)
before = compute()
strida.set_num_threads(3)
after = compute()
mapped = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines() if ".so" in line}
print(json.dumps({"mapped": sorted(mapped), "threads": [before, after]}))
