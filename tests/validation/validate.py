"""Fits configs/sites/ to the published measurements, and rewrites the results in docs/validation.md.

Name sites to refit only those. The others keep their results from the last run.
"""

import re
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable

from runs import ROOT, Point, calibrate, compare, logs_of, points_in

SITES = [
    "abci-a100-hdr",
    "abci-v100-edr",
    "azure-ndv2-edr",
    "cirrus-fdr",
    "fulhame-edr-ud",
    "h100-10node-400g",
    "leonardo-hdr",
    "marenostrum5-h100-ndr200",
]
# The preset, the data, and how the names of its logs begin.
PRESETS = [
    ("dgx-a100", "hgx-single-node", "a100"),
    ("dgx-h100", "hgx-single-node", "h100"),
    ("dgx-a100", "azure-ndv4-a100-hdr", "nccl"),
    ("dgx-h100", "h100-10node-400g", "nccl"),
]
WORK = ROOT / "build/validation"
MIB = 1 << 20


def refit(site: str) -> None:
    logs = logs_of(site)
    most = max(log.nodes for log in logs)
    blind = WORK / f"{site}.yaml"
    seconds = calibrate(site, [log for log in logs if log.nodes < most], blind)
    held_out = compare(str(blind), [log for log in logs if log.nodes == most])
    (WORK / f"{site}.held-out.csv").write_text(held_out)
    shipped = ROOT / f"configs/sites/{site}.yaml"
    seconds = max(seconds, calibrate(site, logs, shipped))
    (WORK / f"{site}.all.csv").write_text(compare(str(shipped), logs))
    (WORK / f"{site}.seconds").write_text(f"{seconds:.0f}")


def results(site: str, kind: str) -> list[Point]:
    return points_in((WORK / f"{site}.{kind}.csv").read_text())


def percentile(points: list[Point], rank: int) -> float:
    errors = [100 * abs(point.error) for point in points]
    return statistics.quantiles(errors, n=100, method="inclusive")[rank - 1]


def judged(percent: float, most: float) -> str:
    return f"{percent:.1f}%" if percent <= most else f"**{percent:.1f}%, missed**"


def table(titles: list[str], rows: list[list[object]]) -> str:
    lines = [titles, ["---"] * len(titles), *([str(cell) for cell in row] for row in rows)]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def held_out_table() -> str:
    rows: list[list[object]] = []
    for site in SITES:
        points = results(site, "held-out")
        smaller = sorted({log.nodes for log in logs_of(site)})[:-1]
        median, ninetieth = (20, 60) if site == "leonardo-hdr" else (10, 35)
        rows.append(
            [
                f"`{site}`",
                f"{smaller[0]} to {smaller[-1]}",
                points[0].nodes,
                len(points),
                judged(percentile(points, 50), median),
                judged(percentile(points, 90), ninetieth),
            ]
        )
    return table(["Site", "Fitted on nodes", "Predicts", "Points", "Median", "90th percentile"], rows)


def shipped_table() -> str:
    rows: list[list[object]] = []
    for site in SITES:
        points = results(site, "all")
        rows.append(
            [
                f"`{site}`",
                (ROOT / f"configs/sites/{site}.yaml").read_text().count("# fitted:"),
                (WORK / f"{site}.seconds").read_text(),
                len(points),
                f"{percentile(points, 50):.1f}%",
                f"{percentile(points, 90):.1f}%",
            ]
        )
    return table(["Site", "Fitted values", "Longer fit (CPU s)", "Points", "Median", "90th percentile"], rows)


def presets_table() -> str:
    rows: list[list[object]] = []
    for preset, data, prefix in PRESETS:
        logs = [log for log in logs_of(data) if log.name.startswith(prefix)]
        points = [
            point
            for point in points_in(compare(preset, logs))
            if "superbench" not in point.log or point.size >= 16 * MIB
        ]
        large = [point for point in points if point.size >= 64 * MIB]
        rows.append(
            [
                f"`{preset}`",
                f"`{data}`",
                len(points),
                judged(percentile(points, 50), 15),
                judged(percentile(large, 50), 7),
                f"{percentile(points, 90):.1f}%",
            ]
        )
    return table(["Preset", "Data", "Points", "Median", "Median from 64 MiB", "90th percentile"], rows)


def choices_table() -> str:
    rows: list[list[object]] = []
    for site in SITES:
        rivals: dict[tuple[str, int], list[Point]] = defaultdict(list)
        for point in results(site, "all"):
            if point.asked != "auto":
                rivals[point.log, point.size].append(point)
        cases = [points for points in rivals.values() if len(points) > 1]
        good = sum(
            min(points, key=lambda point: point.predicted).measured
            <= 1.1 * min(point.measured for point in points)
            for points in cases
        )
        if cases:
            share = f"{100 * good / len(cases):.0f}%"
            rows.append([f"`{site}`", len(cases), share if good >= 0.8 * len(cases) else f"**{share}, missed**"])
    return table(["Site", "Cases", "Our choice is within 10% of the best"], rows)


def plot_held_out() -> None:
    script = [
        "set terminal svg size 1040,560 font 'sans,12' background 'white'",
        f"set output '{ROOT / 'docs/validation.svg'}'",
        "set multiplot layout 2,4",
        "set logscale xy; set xrange [0.3:3e7]; set yrange [0.3:3e7]; set size square; unset key",
        "set xtics ('1 µs' 1, '1 ms' 1e3, '1 s' 1e6); set ytics ('1 µs' 1, '1 ms' 1e3, '1 s' 1e6)",
        "set xlabel 'measured'; set ylabel 'predicted' offset 2; set samples 2",
    ]
    for site in SITES:
        points = results(site, "held-out")
        script += [
            f'set title "{site}\\n{points[0].nodes} nodes"',
            "plot x lc 'gray30', 2*x lc 'gray70', x/2 lc 'gray70', '-' pt 7 ps 0.35 lc '#1f5fbf'",
            *(f"{point.measured} {point.predicted}" for point in points),
            "e",
        ]
    subprocess.run(["gnuplot"], input="\n".join(script) + "\nunset multiplot\n", text=True, check=True)


def main() -> None:
    wanted = sys.argv[1:] or SITES
    if unknown := set(wanted) - set(SITES):
        sys.exit(f"{', '.join(sorted(unknown))}: the sites are {', '.join(SITES)}.")
    WORK.mkdir(parents=True, exist_ok=True)
    for site in SITES:
        if site in wanted or not (WORK / f"{site}.seconds").exists():
            print(f"validate: {site}", file=sys.stderr, flush=True)
            refit(site)
    tables: dict[str, Callable[[], str]] = {
        "held-out": held_out_table,
        "shipped": shipped_table,
        "presets": presets_table,
        "choices": choices_table,
    }
    page = ROOT / "docs/validation.md"
    marked = r"(<!-- (\S+) -->\n).*?(<!-- end -->)"
    page.write_text(re.sub(marked, lambda part: part[1] + tables[part[2]]() + part[3], page.read_text(), flags=re.S))
    plot_held_out()


if __name__ == "__main__":
    main()
