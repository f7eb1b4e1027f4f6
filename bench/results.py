"""What a run measured, and its JSON form. Times are in seconds."""

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self


def describe_hardware(device: str) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'an unnamed CPU'}"
    if device == "cpu":
        return cpu
    import strida

    return f"{strida.cuda.device_name()}, with {cpu}"


@dataclass
class Row:
    group: str
    floor_bytes: int = 0
    flops: int = 0
    steady: dict[str, float] = field(default_factory=dict)  # by library
    first: dict[str, float] = field(default_factory=dict)  # by library, with an empty disk cache
    warm_first: float | None = None  # Strida's first call in a new process whose disk cache is warm
    kernels: int | None = None  # that Strida launches in one call
    peak_bytes: int | None = None  # of Strida's arrays in one call, inputs included
    peer_peak_bytes: int | None = None
    input_bytes: int = 0
    mismatch: str | None = None  # "" if Strida's outputs were checked and are right

    def fastest_peer(self) -> float | None:
        return min((time for name, time in self.steady.items() if name != "strida"), default=None)


@dataclass
class Results:
    device: str
    commands: list[str]
    hardware: str
    versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        fields = json.loads(path.read_text())
        fields["rows"] = {name: Row(**row) for name, row in fields["rows"].items()}
        return cls(**fields)

    def extend(self, other: Self) -> None:
        """Takes whole rows from a later run, so that the times within a row are always from one run."""
        if other.hardware != self.hardware:
            raise ValueError(f"cannot combine results from {self.hardware} and from {other.hardware}")
        self.commands += other.commands
        self.versions |= other.versions
        self.notes += [note for note in other.notes if note not in self.notes]
        self.rows |= other.rows
