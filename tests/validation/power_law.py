"""What a user without a simulator would do: extend time = a * nodes ** b through the smaller runs."""

import math
import statistics
from dataclasses import replace

from runs import Point


def series_of(point: Point) -> tuple[str, str, str, str, int]:
    return point.operation, point.library, point.asked, point.memory, point.ranks // point.nodes


def extrapolated(point: Point, smaller: list[Point]) -> Point | None:
    """None unless the same benchmark ran on two smaller numbers of nodes."""
    alike = [other for other in smaller if series_of(other) == series_of(point)]
    # A benchmark's sizes are the same either for the whole buffer or for each rank's block.
    same_buffer = [other for other in alike if other.size == point.size]
    same_block = [other for other in alike if other.size * point.ranks == point.size * other.ranks]
    runs = max(same_buffer, same_block, key=lambda runs: len({run.nodes for run in runs}))
    # One node uses no network, so it is off the line, and counts only where it is needed.
    for fewest in (2, 1):
        used = [run for run in runs if run.nodes >= fewest]
        if len({run.nodes for run in used}) >= 2:
            slope, intercept = statistics.linear_regression(
                [math.log(run.nodes) for run in used], [math.log(run.measured) for run in used]
            )
            return replace(point, predicted=math.exp(intercept + slope * math.log(point.nodes)))
    return None
