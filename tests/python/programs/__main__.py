"""Checks many random programs in parallel, and prints each that fails as a script."""

import argparse
import concurrent.futures
import functools
import multiprocessing
import os
import sys
import time

from .search import FAMILIES, check_seeds


def main():
    parser = argparse.ArgumentParser(prog="python -m programs", description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no program after this long")
    options = parser.parse_args()
    seeds, deadline = range(options.seed, options.seed + options.count), time.time() + options.seconds
    # A forked child could not use a GPU.
    with concurrent.futures.ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        check = functools.partial(check_seeds, families=options.families, device=options.device, deadline=deadline)
        counts = list(pool.map(check, [seeds[job :: options.jobs] for job in range(options.jobs)]))
    done, failed = map(sum, zip(*counts, strict=True))
    print(f"{done} programs on {options.device} from seed {options.seed}: {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
