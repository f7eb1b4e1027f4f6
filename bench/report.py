"""Writes the tables of docs/performance.md, and draws its charts, from the results of `python -m bench`.

Each device has a section between two markers. The rest of the page is left as it is.
"""

import argparse
import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from bench.results import Results, Row
from bench.targets import standings

SECTIONS = {
    "Main workloads": ("single", "shape", "composite", "small", "library"),
    "Sorting, selection, draws and distances": ("operation",),
    "Variants": ("variant",),
    "Applications": ("application",),
    "Neural networks": ("network",),
}
STYLES = {
    "numpy": ("#0072b2", "o"),
    "cupy": ("#009e73", "o"),
    "torch": ("#d55e00", "s"),
    "torch.compile": ("#e69f00", "D"),
    "jax.jit": ("#cc79a7", "^"),
}


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def number(value: float | None, scale: float = 1) -> str:
    if value is None:
        return ""
    value *= scale
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def time_cells(row: Row, libraries: list[str]) -> list[str]:
    ours, peer = row.steady.get("strida"), row.fastest_peer()
    return [
        *(number(row.steady.get(name), 1e6) for name in libraries),
        f"{ours / peer:.2f}" if ours and peer else "",
        number(row.floor_bytes / ours, 1e-9) if ours and row.floor_bytes else "",
        number(row.kernels),
    ]


def section(results: Results, chart_name: str) -> str:
    libraries = list(results.versions)
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    checked = sum(row.mismatch == "" for row in results.rows.values())
    parts = [
        f"## On the {'CPU' if results.device == 'cpu' else 'GPU'}",
        f"Measured on {results.hardware}, with {versions}. "
        f"Strida's outputs for {checked} workloads were checked against NumPy in float64.",
        "\n".join(["```sh", *results.commands, "```"]),
        "\n".join(f"- {note}" for note in results.notes),
        f"![Each peer's time over Strida's, for each main workload]({chart_name})",
        "### Targets",
        table(["", "measured", "target", ""], [standing.cells() for standing in standings(results)]),
    ]
    for title, groups in SECTIONS.items():
        chosen = {name: row for name, row in results.rows.items() if row.group in groups}
        ran = [library for library in libraries if any(library in row.steady for row in chosen.values())]
        if rows := [[f"`{name}`", *time_cells(row, ran)] for name, row in chosen.items()]:
            header = ["microseconds", *ran, "Strida / fastest peer", "Strida's GB/s", "Strida's kernels"]
            parts += [f"### {title}", table(header, rows)]
    first_calls = [
        [f"`{name}`", number(row.warm_first, 1e3), *(number(row.first.get(library), 1e3) for library in libraries)]
        for name, row in results.rows.items()
        if row.warm_first
    ]
    if first_calls:
        parts += [
            "### First calls",
            "Each library starts the run with an empty disk cache, except in the first column.",
            table(["milliseconds", "strida, warm cache", *libraries], first_calls),
        ]
    return "\n\n".join(filter(None, parts))


def draw_chart(results: Results, path: Path) -> None:
    rows = {n: r for n, r in results.rows.items() if r.group not in ("variant", "network") and "strida" in r.steady}
    figure = Figure(figsize=(8, 1.5 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="black", label="strida")
    for library, (colour, marker) in STYLES.items():
        points = [
            (r.steady[library] / r.steady["strida"], y) for y, r in enumerate(rows.values()) if library in r.steady
        ]
        if points:
            ratios, positions = zip(*points, strict=True)
            axes.scatter(ratios, positions, s=28, color=colour, marker=marker, label=library, zorder=3)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}x"))
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_ylim(len(rows), -1)
    axes.set_xlabel("time over Strida's (right of the line, Strida is faster)")
    axes.set_title(results.hardware, fontsize=10)
    axes.grid(color="#e6e6e6")
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    # These keep the file small, and the same for the same figures.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "strida"}):
        figure.savefig(path, metadata={"Date": None})


def with_section(page: str, device: str, text: str) -> str:
    begin, end = f"<!-- begin {device}: written by bench.report -->", f"<!-- end {device} -->"
    marked = f"{begin}\n{text}\n{end}"
    replaced, count = re.subn(f"{re.escape(begin)}.*{re.escape(end)}", lambda _: marked, page, flags=re.DOTALL)
    return replaced if count else f"{page}\n{marked}\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="JSON files; a later one's rows replace an earlier one's")
    parser.add_argument("--page", type=Path, default=Path("docs/performance.md"))
    options = parser.parse_args()

    by_device: dict[str, Results] = {}
    for results in map(Results.load, options.results):
        if results.device in by_device:
            by_device[results.device].extend(results)
        else:
            by_device[results.device] = results
    page = options.page.read_text() if options.page.exists() else "# Performance\n"
    for device, results in by_device.items():
        if wrong := [name for name, row in results.rows.items() if row.mismatch]:
            raise SystemExit(f"not reporting times for wrong answers: {', '.join(wrong)}")
        chart = options.page.with_name(f"{options.page.stem}-{device}.svg")
        draw_chart(results, chart)
        page = with_section(page, device, section(results, chart.name))
    options.page.write_text(page)


if __name__ == "__main__":
    main()
