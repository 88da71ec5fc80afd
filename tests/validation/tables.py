"""The tables and the plot of docs/validation.md."""

import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable

from cases import FITTED_UP_TO, INFINIBAND_SITES, KIB, MIB, OTHER_SITES, PRESETS, SITES
from power_law import extrapolated
from runs import ROOT, WORK, Point, error_of, percentile, points_in
from training import training_table

# In percent, where it is not 10.
TARGETS = {
    "alps-gh200-slingshot": 15,
    "aws-hpc6a-efa": 20,
    "cirrus-fdr": 20,
    "leonardo-hdr": 20,
    "marenostrum5-h100-ndr200": 20,
    "polaris-a100-slingshot": 20,
}


def results(site: str, kind: str) -> list[Point]:
    return points_in((WORK / f"{site}.{kind}.csv").read_text())


def judged(percent: float, most: float) -> str:
    return f"{percent:.1f}%" if percent <= most else f"**{percent:.1f}%, missed**"


def table(titles: list[str], rows: list[list[object]]) -> str:
    lines = [titles, ["---"] * len(titles), *([str(cell) for cell in row] for row in rows)]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def power_law_beside(points: list[Point], smaller: list[Point]) -> list[object]:
    pairs = [(point, law) for point in points if (law := extrapolated(point, smaller))]
    if len(pairs) < 2:
        return [0, "", ""]
    return [len(pairs), f"{error_of(law for _, law in pairs):.1f}%", f"{error_of(own for own, _ in pairs):.1f}%"]


def held_out_table(sites: list[str]) -> str:
    rows: list[list[object]] = []
    for site in sites:
        if not (WORK / f"{site}.held-out.csv").exists():
            continue
        points = results(site, "held-out")
        most = FITTED_UP_TO.get(site, points[0].nodes - 1)
        smaller = [point for point in results(site, "all") if point.nodes <= most]
        counts = sorted({point.nodes for point in smaller})
        rows.append(
            [
                f"`{site}`",
                f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0],
                points[0].nodes,
                len(points),
                judged(error_of(points), TARGETS.get(site, 10)),
                f"{error_of(points, 90):.1f}%",
                *power_law_beside(points, smaller),
            ]
        )
    titles = ["Site", "Fitted on nodes", "Predicts", "Points", "Median", "90th percentile"]
    return table([*titles, "Points with a power law", "Its median", "Ours on those"], rows)


def ranges_table(sites: list[str]) -> str:
    def row(name: str, points: list[Point]) -> list[object]:
        inside = statistics.mean(point.is_in_range for point in points)
        width = statistics.median(point.high / point.low for point in points)
        return [name, f"{100 * inside:.0f}%", f"{width:.2f}"]

    rows = [row(f"`{site}`", results(site, "held-out")) for site in sites]
    rows.append(row("All points together", [point for site in sites for point in results(site, "held-out")]))
    return table(["Site", "Measurements in their range", "Median of high / low"], rows)


def record_table(sites: list[str]) -> str:
    """Each machine weighs the same, however many points it has."""
    machines = [results(site, "base") for site in sites]
    machines += [case.points() for case in PRESETS if case.data not in SITES]
    sizes = {"small": (0, 64 * KIB), "middle": (64 * KIB + 1, 64 * MIB - 1), "large": (64 * MIB, 1 << 60)}
    rows: list[list[object]] = []
    for memory in ("host", "gpu"):
        for name, (least, most) in sizes.items():
            ratios = [
                [each.measured / each.predicted for each in own if each.memory == memory and least <= each.size <= most]
                for own in machines
            ]
            ratios = [own for own in ratios if len(own) >= 5]
            pooled = [percentile(own, rank) for own in ratios for rank in range(1, 100)]
            ends = (f"{percentile(pooled, rank):.2f}" for rank in (10, 90))
            rows.append([f"`range.{memory}.{name}`", len(ratios), *ends])
    return table(["Key", "Machines", "10th percentile", "90th percentile"], rows)


def shipped_table(sites: list[str]) -> str:
    rows: list[list[object]] = []
    for site in sites:
        points = results(site, "all")
        rows.append(
            [
                f"`{site}`",
                (ROOT / f"configs/sites/{site}.yaml").read_text().count("# fitted:"),
                (WORK / f"{site}.seconds").read_text(),
                len(points),
                f"{error_of(points):.1f}%",
                f"{error_of(points, 90):.1f}%",
            ]
        )
    return table(["Site", "Fitted values", "Longer fit (CPU s)", "Points", "Median", "90th percentile"], rows)


def presets_table(_sites: list[str]) -> str:
    rows: list[list[object]] = []
    for case in PRESETS:
        points = case.points()
        rows.append(
            [
                f"`{case.system}`",
                f"`{case.data}`",
                len(points),
                judged(error_of(points), 15),
                f"{error_of(point for point in points if point.size >= 64 * MIB):.1f}%",
                f"{error_of(points, 90):.1f}%",
            ]
        )
    return table(["Preset", "Data", "Points", "Median", "Median from 64 MiB", "90th percentile"], rows)


def choices_table(sites: list[str]) -> str:
    rows: list[list[object]] = []
    for site in sites:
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
        "set terminal svg size 1040,840 font 'sans,12' background 'white'",
        f"set output '{ROOT / 'docs/validation.svg'}'",
        "set multiplot layout 3,4",
        "set logscale xy; set xrange [0.3:3e7]; set yrange [0.3:3e7]; set size square; unset key",
        "set xtics ('1 µs' 1, '1 ms' 1e3, '1 s' 1e6); set ytics ('1 µs' 1, '1 ms' 1e3, '1 s' 1e6)",
        "set xlabel 'measured'; set ylabel 'predicted' offset 2; set samples 2",
    ]
    for site in INFINIBAND_SITES:
        points = results(site, "held-out")
        script += [
            f'set title "{site}\\n{points[0].nodes} nodes"',
            "plot x lc 'gray30', 2*x lc 'gray70', x/2 lc 'gray70', '-' pt 7 ps 0.35 lc '#1f5fbf'",
            *(f"{point.measured} {point.predicted}" for point in points),
            "e",
        ]
    subprocess.run(["gnuplot"], input="\n".join(script) + "\nunset multiplot\n", text=True, check=True)


# Each with the sites whose results it needs.
TABLES: dict[str, tuple[list[str], Callable[[list[str]], str]]] = {
    "held-out": (INFINIBAND_SITES, held_out_table),
    "ranges": (INFINIBAND_SITES, ranges_table),
    "record": (INFINIBAND_SITES, record_table),
    "shipped": (INFINIBAND_SITES, shipped_table),
    "presets": ([], presets_table),
    "training": ([], training_table),
    "choices": (INFINIBAND_SITES, choices_table),
    "other-held-out": (OTHER_SITES, held_out_table),
    "other-shipped": (OTHER_SITES, shipped_table),
}
