"""Runs collsim on the published measurements."""

import csv
import io
import os
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("COLLSIM_PROGRAM", str(ROOT / "build/release/collsim"))
WORK = ROOT / "build/validation"


@dataclass(frozen=True)
class Log:
    name: str
    nodes: int
    ranks: int
    argument: str


@dataclass(frozen=True)
class Point:
    log: str
    operation: str
    library: str
    asked: str
    memory: str
    nodes: int
    ranks: int
    size: int
    measured: float
    predicted: float
    low: float
    high: float

    @property
    def error(self) -> float:
        return self.predicted / self.measured - 1

    @property
    def is_in_range(self) -> bool:
        return self.low <= self.measured <= self.high


def percentile(values: Iterable[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def error_of(points: Iterable[Point], rank: int = 50) -> float:
    """In percent."""
    return percentile((100 * abs(point.error) for point in points), rank)


def data_folder() -> Path:
    if "COLLSIM_REFERENCE_DATA" not in os.environ:
        sys.exit("Set COLLSIM_REFERENCE_DATA to the folder that holds measured/INDEX.tsv.")
    return Path(os.environ["COLLSIM_REFERENCE_DATA"]).resolve() / "measured"


def split_by_nodes(runs: Path) -> list[Log]:
    """A log for each number of nodes, so that the largest can be held out."""
    header, *lines = runs.read_text().splitlines()
    rows = list(csv.DictReader([header, *lines]))
    folder = WORK / runs.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    logs = []
    for nodes, ranks in sorted({(int(row["nodes"]), int(row["ranks"])) for row in rows}):
        own = [line for line, row in zip(lines, rows) if (int(row["nodes"]), int(row["ranks"])) == (nodes, ranks)]
        path = folder / f"runs_{nodes}x{ranks // nodes}.csv"
        path.write_text("\n".join([header, *own, ""]))
        logs.append(Log(path.name, nodes, ranks, str(path)))
    return logs


def logs_of(site: str) -> list[Log]:
    """All but those that the index marks SUSPECT, each with what it may not state."""
    if (runs := data_folder() / site / "runs.csv").exists():
        return split_by_nodes(runs)
    with open(data_folder() / "INDEX.tsv", encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    logs = []
    for row in rows:
        if row["system"] != site or "SUSPECT" in row["notes"]:
            continue
        hints = f"@nodes={row['nodes']},ranks_per_node={row['ranks_per_node']}"
        if row["tool"] == "nccl-tests":
            hints += f",operation={row['collective']}"
        path = data_folder() / site / row["file"]
        argument = str(path) + ("" if row["tool"] == "csv" else hints)
        nodes = int(row["nodes"])
        logs.append(Log(row["file"], nodes, nodes * int(row["ranks_per_node"]), argument))
    return logs


def collsim(*arguments: str) -> str:
    run = subprocess.run([PROGRAM, *arguments], cwd=ROOT, text=True, capture_output=True, check=False)
    if run.returncode != 0:
        sys.exit(f"{shlex.join(['collsim', *arguments])}\n{run.stderr}")
    return run.stdout


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def calibrate(site: str, logs: list[Log], output: Path) -> float:
    """Returns the CPU seconds that it took, which other load on the machine hardly changes."""
    start = cpu_seconds()
    collsim("calibrate", "--system", f"{site}-base", "-o", str(output), *(log.argument for log in logs))
    return cpu_seconds() - start


def compare(system: str, logs: list[Log], *flags: str) -> str:
    return collsim("compare", "--system", system, "--format", "csv", *flags, *(log.argument for log in logs))


def points_in(table: str) -> list[Point]:
    """Without --range, a point's range is its prediction."""
    return [
        Point(
            Path(row["log"]).name,
            row["operation"],
            row["library"],
            row["asked"],
            row["memory"],
            int(row["nodes"]),
            int(row["ranks"]),
            int(row["bytes"]),
            float(row["measured_us"]),
            float(row["predicted_us"]),
            float(row.get("low_us", row["predicted_us"])),
            float(row.get("high_us", row["predicted_us"])),
        )
        for row in csv.DictReader(io.StringIO(table))
    ]
