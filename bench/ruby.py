"""Times fused expressions from Ruby and from Python, by turns: `python -m bench.ruby [cpu|cuda]`.

`ruby` must find the gem, or the build through RUBYLIB. The exit status is 1 if Ruby takes over 1.1 times as long.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import strida
from bench.libraries import as_tuple
from bench.workloads import Workload, workloads

NAMES = ("gelu", "adam", "squared_error", "softmax", "layer_norm", "stencil")
BATCH_SECONDS = 0.05
LIMIT = 1.1


def python_seconds(workload: Workload, inputs: list[strida.Array], count: int) -> float:
    """Seconds for one of `count` calls. Reading an element waits for the device."""
    start = time.perf_counter()
    for _ in range(count):
        outputs = as_tuple(workload.run(strida, *inputs))
        strida.eval(*outputs)
    float(outputs[-1].reshape(-1)[0])
    return (time.perf_counter() - start) / count


def ruby_seconds(ruby: subprocess.Popen[str], workload: Workload, count: int) -> float:
    assert ruby.stdin is not None
    assert ruby.stdout is not None
    print(workload.name, count, file=ruby.stdin, flush=True)
    return float(ruby.stdout.readline())


def compare(ruby: subprocess.Popen[str], workload: Workload, device: str, rounds: int) -> tuple[float, float]:
    """The best seconds for a call from Python, and from Ruby."""
    assert not callable(workload.inputs)
    generator = strida.random.default_rng(0)
    inputs = [generator.random(shape, dtype=dtype, device=device) + 0.5 for shape, dtype in workload.inputs]
    strida.eval(*inputs)
    python_seconds(workload, inputs, 1)
    count = max(4, round(BATCH_SECONDS / python_seconds(workload, inputs, 2)))
    times = [(python_seconds(workload, inputs, count), ruby_seconds(ruby, workload, count)) for _ in range(rounds)]
    return min(python for python, _ in times), min(other for _, other in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="cpu")
    parser.add_argument("--size", type=int, help="the side of each matrix (default: 4096 on the CPU, 8192 on a GPU)")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    n = options.size or (4096 if options.device == "cpu" else 8192)

    command = ["ruby", str(Path(__file__).with_name("fused.rb")), options.device, str(n)]
    ratios = []
    print(f"| float32, {n} x {n} | Python (ms) | Ruby (ms) | Ratio |\n|---|---|---|---|")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ruby:
        for workload in workloads(n):
            if workload.name in NAMES:
                python, other = compare(ruby, workload, options.device, options.rounds)
                ratios.append(other / python)
                print(f"| {workload.name} | {python * 1e3:.3f} | {other * 1e3:.3f} | {ratios[-1]:.2f} |", flush=True)
    sys.exit(max(ratios) > LIMIT)


if __name__ == "__main__":
    main()
