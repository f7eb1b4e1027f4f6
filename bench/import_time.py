"""Times what `import strida` adds to `import numpy`, in new processes: python -m bench.import_time."""

import os
import statistics
import subprocess
import sys
import tempfile

RUNS = 15
TARGET_MILLISECONDS = 100
PROGRAM = """
import time
start = time.perf_counter()
import numpy
middle = time.perf_counter()
import strida
print(middle - start, time.perf_counter() - middle)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed package has its bytecode. The first run, which writes it, is not counted.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        outputs = [subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment) for _ in range(RUNS + 1)]
    numpy, strida = (statistics.median(float(line.split()[part]) for line in outputs[1:]) * 1e3 for part in range(2))
    print(f"import numpy: {numpy:.0f} ms; import strida then adds {strida:.0f} ms (target: {TARGET_MILLISECONDS} ms)")


if __name__ == "__main__":
    main()
