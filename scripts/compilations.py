"""Reads, from a finished Ninja build, how each source was compiled and which files that read."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple


class Compilation(NamedTuple):
    source: str
    arguments: list[str]
    output: str
    inputs: list[str]
    """The source and every header, the system's too. Empty if the source has not been compiled yet."""


def _inputs_by_output(build: Path) -> dict[str, list[str]]:
    listing = subprocess.run(["ninja", "-C", build, "-t", "deps"], check=True, capture_output=True, text=True).stdout
    records = {}
    for record in listing.strip().split("\n\n"):
        heading, *paths = record.split("\n")
        if heading.endswith("(VALID)"):
            output = heading.rpartition(": #deps")[0]
            records[output] = sorted({os.path.normpath(os.path.join(build, path.strip())) for path in paths})
    return records


def compilations(build: Path) -> list[Compilation]:
    """All paths are absolute."""
    build = build.resolve()
    inputs = _inputs_by_output(build)
    found = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        arguments = shlex.split(entry["command"])
        output = arguments[arguments.index("-o") + 1]
        found.append(Compilation(entry["file"], arguments, str(build / output), inputs.get(output, [])))
    return found
