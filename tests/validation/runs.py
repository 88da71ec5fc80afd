"""Runs collsim on the published measurements."""

import csv
import io
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(ROOT / "build/release/collsim")


@dataclass(frozen=True)
class Log:
    name: str
    nodes: int
    argument: str


@dataclass(frozen=True)
class Point:
    log: str
    operation: str
    asked: str
    nodes: int
    size: int
    measured: float
    predicted: float

    @property
    def error(self) -> float:
        return self.predicted / self.measured - 1


def data_folder() -> Path:
    if "COLLSIM_REFERENCE_DATA" not in os.environ:
        sys.exit("Set COLLSIM_REFERENCE_DATA to the folder that holds measured/INDEX.tsv.")
    return Path(os.environ["COLLSIM_REFERENCE_DATA"]).resolve() / "measured"


def logs_of(site: str) -> list[Log]:
    """All but those that the index marks SUSPECT, each with what it may not state."""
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
        logs.append(Log(row["file"], int(row["nodes"]), argument))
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


def compare(system: str, logs: list[Log]) -> str:
    return collsim("compare", "--system", system, "--format", "csv", *(log.argument for log in logs))


def points_in(table: str) -> list[Point]:
    return [
        Point(
            Path(row["log"]).name,
            row["operation"],
            row["asked"],
            int(row["nodes"]),
            int(row["bytes"]),
            float(row["measured_us"]),
            float(row["predicted_us"]),
        )
        for row in csv.DictReader(io.StringIO(table))
    ]
