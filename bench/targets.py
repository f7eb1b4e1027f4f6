"""Strida's speed targets, and how a run stands against each."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from bench.operations import operations
from bench.results import Results
from bench.workloads import workloads

MAIN = workloads(1024)
LARGE = [workload.name for workload in MAIN if workload.group != "small"]
COMPOSITE = [workload.name for workload in MAIN if workload.group == "composite"]
OPERATIONS = [workload.name for workload in operations(1024)]
FASTEST = "fastest peer"


@dataclass(frozen=True)
class Standing:
    what: str
    value: float
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )

    def cells(self) -> list[str]:
        target = f"at most {self.at_most:g}" if self.at_most is not None else f"at least {self.at_least:g}"
        return [self.what, f"{self.value:.3g}", target, "met" if self.met else "MISSED"]


def time_ratios(results: Results, names: list[str], peer: str) -> dict[str, float]:
    """Strida's time over the peer's, for those of `names` that both ran."""
    ratios = {}
    for name in names:
        row = results.rows.get(name)
        if (
            row
            and "strida" in row.steady
            and (theirs := row.fastest_peer() if peer == FASTEST else row.steady.get(peer))
        ):
            ratios[name] = row.steady["strida"] / theirs
    return ratios


def _standing(label: str, peer: str, ratio: float, at_most: float | None, speedup: float | None) -> Standing:
    if speedup is None:
        return Standing(f"{label}: time / {peer}'s", ratio, at_most=at_most)
    return Standing(f"{label}: speed / {peer}'s", 1 / ratio, at_least=speedup)


def _each(
    results: Results, names: list[str], peer: str, at_most: float | None = None, speedup: float | None = None
) -> list[Standing]:
    return [_standing(name, peer, r, at_most, speedup) for name, r in time_ratios(results, names, peer).items()]


def _mean(
    results: Results, kind: str, names: list[str], peer: str, at_most: float | None = None, speedup: float | None = None
) -> Iterator[Standing]:
    if ratios := time_ratios(results, names, peer):
        label = f"geometric mean of {len(ratios)} {kind} workloads"
        yield _standing(label, peer, statistics.geometric_mean(ratios.values()), at_most, speedup)


def _misses_or_closest(standings: list[Standing]) -> list[Standing]:
    if missed := [standing for standing in standings if not standing.met]:
        return missed
    return sorted(standings, key=lambda s: s.value if s.at_most is None else -s.value)[:1]


def _fusion(results: Results) -> Iterator[Standing]:
    for name in ("gelu", "black_scholes", "stencil"):
        if (row := results.rows.get(name)) and row.kernels is not None:
            yield Standing(f"{name}: kernels", row.kernels, at_most=1)
    if (row := results.rows.get("squared_error")) and row.peak_bytes is not None:
        yield Standing("squared_error: MB beyond its inputs", (row.peak_bytes - row.input_bytes) / 1e6, at_most=0.01)
    if (row := results.rows.get("kmeans")) and row.peak_bytes is not None:
        yield Standing("kmeans: peak MB", row.peak_bytes / 1e6, at_most=450)


def _gpu(results: Results, variants: list[str]) -> Iterator[Standing]:
    yield from _mean(results, "large", LARGE, FASTEST, at_most=1.0)
    others = [name for name in LARGE if name != "nearest_centre"]
    yield from _misses_or_closest(_each(results, others, FASTEST, at_most=1.1))
    yield from _each(results, ["nearest_centre"], FASTEST, at_most=1.5)
    yield from _mean(results, "variant", variants, FASTEST, at_most=1.0)
    yield from _misses_or_closest(_each(results, variants, FASTEST, at_most=1.1))
    yield from _each(results, ["gelu", "black_scholes", "stencil", "squared_error"], "torch.compile", at_most=1.25)
    yield from _each(results, OPERATIONS, FASTEST, at_most=1.15)
    yield from _each(results, ["cdist_cityblock"], "torch", speedup=10)
    yield from _each(results, ["small_steps"], "torch", speedup=10)
    yield from _each(results, ["tiny_operation"], "torch", at_most=0.6)
    yield from _each(results, ["cavity_128", "cavity_2048", "kmeans"], "cupy", speedup=3)
    if timed := [(row.first["strida"], row.warm_first) for row in results.rows.values() if row.warm_first]:
        cold, warm = zip(*timed, strict=True)
        yield Standing("median first call, empty cache: ms", 1e3 * statistics.median(cold), at_most=150)
        yield Standing("median first call, warm cache: ms", 1e3 * statistics.median(warm), at_most=5)


def _cpu(results: Results, variants: list[str]) -> Iterator[Standing]:
    yield from _mean(results, "composite", COMPOSITE, "numpy", speedup=5)
    yield from _mean(results, "composite", COMPOSITE, "jax.jit", speedup=1)
    yield from _misses_or_closest(_each(results, [*LARGE, "small_steps"], "numpy", speedup=0.9))
    yield from _misses_or_closest(_each(results, variants, "numpy", speedup=0.9))
    yield from _each(results, OPERATIONS, "numpy", speedup=1)
    yield from _each(results, ["tiny_operation"], "numpy", at_most=1.5)
    yield from _each(results, ["cavity_128"], "numpy", speedup=1)
    yield from _each(results, ["cavity_2048"], "numpy", speedup=3)


def _network(results: Results) -> Iterator[Standing]:
    if results.device == "cpu":
        yield from _each(results, ["train_step"], "torch", at_most=1.5)
        return
    yield from _each(results, ["train_step"], "torch", speedup=1.5)
    if (row := results.rows.get("train_step")) and row.peak_bytes and row.peer_peak_bytes:
        yield Standing(
            "train_step: peak MB, against torch's", row.peak_bytes / 1e6, at_most=round(row.peer_peak_bytes / 1e6)
        )
    convolutions = [name for name in results.rows if name.startswith("conv_")]
    yield from _misses_or_closest(_each(results, convolutions, "torch", at_most=1.1))


def standings(results: Results) -> list[Standing]:
    """Every target that the run has figures for. One that binds many workloads lists its misses, or its closest."""
    variants = [name for name, row in results.rows.items() if row.group == "variant"]
    return [*(_cpu if results.device == "cpu" else _gpu)(results, variants), *_fusion(results), *_network(results)]
