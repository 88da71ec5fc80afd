"""Fails if a shipped site's or preset's error is larger than errors.tsv records."""

import csv
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from cases import PRESETS, SITES, Case
from runs import compare, error_of, logs_of, points_in

RECORD = Path(__file__).with_name("errors.tsv")
MOST_RANKS = 256  # keeps the check quick
SLACK = 0.2  # percentage points, for rounding and for other compilers
SKIPPED = 77


def present_errors() -> Iterator[tuple[str, str, float, float]]:
    for case in [*PRESETS, *(Case(site, site) for site in SITES)]:
        if case in PRESETS:
            points = case.points()
        else:
            points = points_in(compare(case.system, [log for log in logs_of(case.data) if log.ranks <= MOST_RANKS]))
        yield case.system, case.data, error_of(points), error_of(points, 90)


def write_record() -> None:
    rows = [f"{system}\t{data}\t{median:.1f}\t{tail:.1f}\n" for system, data, median, tail in present_errors()]
    RECORD.write_text("system\tdata\tmedian\t90th percentile\n" + "".join(rows))


def main() -> int:
    if "COLLSIM_REFERENCE_DATA" not in os.environ:
        return SKIPPED
    with open(RECORD, encoding="utf-8") as file:
        record = {(row["system"], row["data"]): row for row in csv.DictReader(file, delimiter="\t")}
    failures = [
        f"{system} on {data}: the {name} of the errors grew from {record[system, data][name]}% to {error:.1f}%."
        for system, data, median, tail in present_errors()
        for name, error in (("median", median), ("90th percentile", tail))
        if error > float(record[system, data][name]) + SLACK
    ]
    print(*failures, sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
