"""Runs clang-tidy on each source of a finished build that has not already passed as it now stands.

A pass is remembered by a hash of the tool's version, its configuration, the compile command, and the contents of the
source and all its headers. Paths are hashed relative to the checkout, so every clone on a machine shares the record.
"""

import argparse
import contextlib
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compilations import Compilation, compilations

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("src", "bindings", "examples", "tests")
# Version 22 takes a third of the time, since it does not search system headers for findings that it would then hide.
TOOLS = ("clang-tidy-22", "clang-tidy-19")
RECORD = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "strida-tidy"
RECORD_SECONDS = 30 * 24 * 3600


@functools.cache
def digest(path: str) -> str:
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except FileNotFoundError:
        return "absent"


def fingerprint(compilation: Compilation, version: str) -> str:
    configurations = [str(folder / ".clang-tidy") for folder in Path(compilation.source).parents]
    files = [path for path in configurations if os.path.exists(path)] + compilation.inputs
    command = [argument.replace(str(ROOT), "") for argument in compilation.arguments]
    contents = sorted((path.removeprefix(str(ROOT)), digest(path)) for path in files)
    return hashlib.sha256(repr([version, command, contents]).encode()).hexdigest()


def check(tool: str, build: Path, compilation: Compilation, mark: Path) -> bool:
    started = time.time()
    process = subprocess.run([tool, "--quiet", "-p", build, compilation.source], capture_output=True, text=True)
    if process.returncode != 0:
        print(f"{compilation.source}:\n{process.stdout}{process.stderr}", flush=True)
        return False
    # A file that was edited after the build may have gained headers, or differ from what was hashed.
    with contextlib.suppress(OSError):
        built = min(started, os.path.getmtime(compilation.output))
        if compilation.inputs and all(os.path.getmtime(path) <= built for path in compilation.inputs):
            RECORD.mkdir(parents=True, exist_ok=True)
            mark.touch()
    return True


def forget_old_passes() -> None:
    for mark in RECORD.glob("*"):
        with contextlib.suppress(OSError):
            if mark.stat().st_mtime < time.time() - RECORD_SECONDS:
                mark.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: all)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    tool = next(filter(shutil.which, TOOLS), None) or sys.exit(f"Install {' or '.join(TOOLS)}")
    version = subprocess.run([tool, "--version"], check=True, capture_output=True, text=True).stdout

    paths = [path.resolve() for path in options.paths] or [ROOT / folder for folder in FOLDERS]
    chosen = [each for each in compilations(options.build) if any(map(Path(each.source).is_relative_to, paths))]
    if not chosen:
        sys.exit(f"{options.build} compiles no source under {', '.join(map(str, paths))}")
    forget_old_passes()
    marked = [(each, RECORD / fingerprint(each, version)) for each in chosen]
    pending = [(each, mark) for each, mark in marked if not mark.exists()]
    with ThreadPoolExecutor(options.jobs) as pool:
        failures = sum(not passed for passed in pool.map(lambda pair: check(tool, options.build, *pair), pending))
    print(
        f"{tool}: {len(pending)} checked, {failures} failed, {len(chosen) - len(pending)} unchanged since they passed"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
