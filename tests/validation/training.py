"""Compares replayed training steps with published ones. As a program, fails if they miss the target."""

import csv
import json
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass

from runs import collsim, data_folder

SYSTEMS = {"H100": "dgx-h100", "GB200": "gb200-nvl72", "A100-80GB": "dgx-a100"}
# A workload's key for each column of the data.
KEYS = {
    "layers": "layers",
    "hidden": "hidden",
    "heads": "heads",
    "kv_heads": "kv_heads",
    "ffn": "feed_forward",
    "vocab": "vocabulary",
    "seq": "sequence",
    "precision": "precision",
    "tp": "tensor_parallel",
    "pp": "pipeline_parallel",
    "cp": "context_parallel",
    "dp": "data_parallel",
    "virtual_stages": "virtual_stages",
    "micro_batch": "microbatch",
    "global_batch": "batch",
    "recompute": "recompute",
}
# In percent.
MOST_MEDIAN = 8
MOST_WORST = 20
MOST_GPUS = 128  # keeps the check quick
SKIPPED = 77


@dataclass(frozen=True)
class Step:
    system: str
    model: str
    precision: str
    gpus: int
    measured: float
    predicted: float

    @property
    def error(self) -> float:
        """In percent."""
        return 100 * (self.predicted / self.measured - 1)


def replayed(row: dict[str, str]) -> Step:
    """NeMo's tables do not state the sharding. Its recipes shard the optimiser."""
    keys: dict[str, object] = {key: row[column] for column, key in KEYS.items() if row[column]}
    keys |= {"gated": row["model"].startswith("llama"), "shard_optimizer": row["sharding"] != "none"}
    system = SYSTEMS[row["gpu"]]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as workload:
        print("training:", json.dumps(keys), file=workload, flush=True)
        output = collsim("replay", workload.name, "--system", system, "--library", "nccl", "--format", "csv")
    seconds = float(next(csv.DictReader(output.splitlines()))["time_us"]) / 1e6
    return Step(system, row["model"], row["precision"], int(row["gpus"]), float(row["step_s"]), seconds)


def published_steps(most_gpus: int = sys.maxsize) -> list[Step]:
    with open(data_folder().with_name("applications") / "training.csv", encoding="utf-8") as file:
        return [replayed(row) for row in csv.DictReader(file) if int(row["gpus"]) <= most_gpus]


def median_and_worst(steps: list[Step]) -> tuple[float, float]:
    errors = [abs(step.error) for step in steps]
    return statistics.median(errors), max(errors)


def in_words(steps: list[Step]) -> str:
    median, worst = median_and_worst(steps)
    return f"Over all {len(steps)} runs, the median error is {median:.1f}% and the worst is {worst:.1f}%."


def span(values: list[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(value, form) for value in (min(values), max(values))))


def training_table(_: list[str]) -> str:
    steps = published_steps()
    series: dict[tuple[str, str, str], list[Step]] = defaultdict(list)
    for step in steps:
        series[step.system, step.model, step.precision].append(step)
    lines = ["| System | Model | Precision | GPUs | Published (s) | Predicted (s) | Error (%) |", "| --- " * 7 + "|"]
    for (system, model, precision), runs in series.items():
        cells = [
            span([run.gpus for run in runs], ".0f"),
            span([run.measured for run in runs], ".2f"),
            span([run.predicted for run in runs], ".2f"),
            span([run.error for run in runs], "+.1f"),
        ]
        lines.append(f"| `{system}` | {model} | {precision} | {' | '.join(cells)} |")
    return "\n".join([*lines, "", in_words(steps), ""])


def main() -> int:
    if "COLLSIM_REFERENCE_DATA" not in os.environ:
        return SKIPPED
    steps = published_steps(MOST_GPUS)
    print(in_words(steps))
    median, worst = median_and_worst(steps)
    return 0 if median <= MOST_MEDIAN and worst <= MOST_WORST else 1


if __name__ == "__main__":
    sys.exit(main())
