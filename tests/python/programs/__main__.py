"""Checks many random programs in parallel, and prints each that fails as a script."""

import argparse
import concurrent.futures
import faulthandler
import functools
import multiprocessing
import os
import sys
import time

from .search import FAMILIES, check_seed

PROGRAMS_PER_REPORT = 500


def report(outcomes, options):
    # Seeds are handed out in order, so a run that was cut short can go on from its first seed plus this count.
    done = outcomes.index(None) if None in outcomes else len(outcomes)
    print(f"{done} programs on {options.device} from seed {options.seed}: {outcomes.count(False)} failed", flush=True)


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
    check = functools.partial(check_seed, families=options.families, device=options.device, deadline=deadline)
    # A forked child could not use a GPU.
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(options.jobs, context, faulthandler.enable) as pool:
        outcomes = []
        for outcome in pool.map(check, seeds):
            outcomes.append(outcome)
            if outcome is not None and len(outcomes) % PROGRAMS_PER_REPORT == 0 and len(outcomes) < len(seeds):
                report(outcomes, options)
    report(outcomes, options)
    return 1 if False in outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
