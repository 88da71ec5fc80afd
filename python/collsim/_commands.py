"""A function for each command. A keyword that is None takes the default of the command's flag."""

import os
from collections.abc import Iterable, Mapping

from ._algorithms import Algorithm
from ._core import Op
from ._results import Results
from ._run import run

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Names = str | Iterable[str]
# A number, a list of numbers, or a range as the command line writes it, such as "2:64".
Counts = int | str | Iterable[int]
# Bytes, or text with a unit, such as "1M".
Size = int | str
Sizes = Size | Iterable[Size]
# {"node.gpudirect": False}, or text such as "node.gpudirect=false".
Assignments = Mapping[str, object] | Names
# A file, or the content of a YAML file as a dict.
Document = Path | Mapping[str, object]
# "auto", "all", a name with its parameters, an MSCCL program, a selection table, or an algorithm in Python.
Choice = Path | Algorithm


def sim(
    operation: Names, *, system: Path | None = None, set: Assignments | None = None, nodes: Counts | None = None,
    ranks_per_node: int | None = None, size: Sizes | None = None, counts: Path | None = None,
    algorithm: Choice | None = None, rival: Choice | None = None, library: str | None = None,
    env: Assignments | None = None, plugin: Paths | None = None, unchecked: bool = False,
    datatype: str | None = None, op: Op | str | None = None, root: int | None = None, in_place: bool = False,
    tokens: int | None = None, experts: int | None = None, top_k: int | None = None, max_nodes: int | None = None,
    skew: float | None = None, timing: str | None = None, in_flight: int | None = None, overlap: bool = False,
    progress: str | None = None, tests: int | None = None, memory: str | None = None, placement: Path | None = None,
    seed: int | None = None, transport: Names | None = None, cold: bool = False, strided: Size | None = None,
    exact: bool = False, sharing: str | None = None, range: bool = False, explain: bool = False,
    report: Path | None = None, timeline: Path | None = None, jobs: int | None = None,
) -> Results:
    """Predicts the time of a collective, with a row for each size and number of nodes."""
    if size is None and counts is None:
        size = "8:1G"
    return run("sim", locals())


def export(
    operation: str, *, system: Path | None = None, set: Assignments | None = None, nodes: int | None = None,
    ranks_per_node: int | None = None, size: Size | None = None, counts: Path | None = None,
    algorithm: Choice | None = None, library: str | None = None, env: Assignments | None = None,
    plugin: Paths | None = None, unchecked: bool = False, datatype: str | None = None,
    op: Op | str | None = None, root: int | None = None, in_place: bool = False, tokens: int | None = None,
    experts: int | None = None, top_k: int | None = None, max_nodes: int | None = None, skew: float | None = None,
    memory: str | None = None, placement: Path | None = None, seed: int | None = None, output: Path | None = None,
) -> Results:
    """Writes an algorithm's messages as a GOAL trace: to `output`, or else as the text of the results."""
    if size is None and counts is None:
        size = "1M"
    return run("export", locals())


def replay(
    trace: Document, *, system: Path | None = None, set: Assignments | None = None, nodes: int | None = None,
    ranks_per_node: int | None = None, memory: str | None = None, placement: Path | None = None,
    seed: int | None = None, ranks: int | None = None, groups: Path | None = None,
    algorithm: Choice | Iterable[Choice] | Mapping[str, Choice] | None = None, library: str | None = None,
    env: Assignments | None = None, plugin: Paths | None = None, unchecked: bool = False, flops: str | None = None,
    eager_limit: Size | None = None, progress: str | None = None, bcast: Choice | None = None,
    non_blocking: bool = False, panel_flops: str | None = None, transport: str | None = None, cold: bool = False,
    exact: bool = False, sharing: str | None = None, loggops: str | None = None, rows: str | None = None,
    explain: bool = False, report: Path | None = None, timeline: Path | None = None, jobs: int | None = None,
) -> Results:
    """Plays a trace or a whole workload. `algorithm` may map operations to algorithms."""
    return run("replay", locals())


def compare(
    logs: Paths, *, system: Path | None = None, set: Assignments | None = None, env: Assignments | None = None,
    plugin: Paths | None = None, unchecked: bool = False, fail_above: float | None = None, range: bool = False,
    exact: bool = False, sharing: str | None = None, report: Path | None = None, jobs: int | None = None,
) -> Results:
    """Sets predictions beside the measurements of benchmark logs."""
    return run("compare", locals())


def calibrate(
    logs: Paths, *, system: Path | None = None, set: Assignments | None = None, env: Assignments | None = None,
    plugin: Paths | None = None, unchecked: bool = False, exact: bool = False, budget: int | None = None,
    output: Path | None = None, jobs: int | None = None,
) -> Results:
    """Fits a system to benchmark logs. The text is the fitted system file, and the rows are the fitted values."""
    return run("calibrate", locals())


def validate(folder: Path, *, budget: int | None = None, jobs: int | None = None) -> Results:
    """Fits a system to a folder that `collsim measure` wrote. The rows are those of `compare`."""
    return run("validate", locals())


def sweep(
    study: Document, *, state: Path | None = None, shard: str | None = None, merge: bool = False,
    stored: bool = False, exact: bool = False, output: Path | None = None, format: str | None = None,
    report: Path | None = None, jobs: int | None = None,
) -> Results:
    """Runs every point of a study file that `state` does not yet keep. `format` is that of the file `output`."""
    return run("sweep", locals())


def tune(
    operation: Names | None = None, *, emit: str | None = None, output: Path | None = None,
    table: Path | None = None, commutative: bool = False, system: Path | None = None,
    set: Assignments | None = None, nodes: Counts | None = None, ranks_per_node: int | None = None,
    size: Sizes | None = None, library: str | None = None, env: Assignments | None = None, plugin: Paths | None = None,
    unchecked: bool = False, datatype: str | None = None, timing: str | None = None, memory: str | None = None,
    placement: Path | None = None, seed: int | None = None, transport: str | None = None, exact: bool = False,
    sharing: str | None = None, report: Path | None = None, jobs: int | None = None,
) -> Results:
    """Finds the fastest algorithm for each size and scale, and writes the choices to `output` if that is given."""
    size = "8:64M" if size is None else size
    return run("tune", locals())


def topo(
    *, system: Path | None = None, set: Assignments | None = None, nodes: int | None = None,
    ranks_per_node: int | None = None, memory: str | None = None, placement: Path | None = None,
    seed: int | None = None, route: str | tuple[int, int] | None = None, format: str | None = None,
) -> Results:
    """Describes a system. With `format` "dot" or "simgrid", the text is such a file, and there are no rows."""
    return run("topo", locals())


def check(
    operation: str | Algorithm | None = None, *, algorithm: Choice | None = None, plugin: Paths | None = None,
    ranks: Counts | None = None, jobs: int | None = None,
) -> Results:
    """Checks algorithms symbolically, and raises RunError with the report if one is wrong.

    `check(my_algorithm)` checks one that is written in Python.
    """
    if isinstance(operation, Algorithm):
        if algorithm is not None:
            raise ValueError("check was given two algorithms.")
        algorithm = operation
    if isinstance(algorithm, Algorithm) and not isinstance(operation, str):
        operation = algorithm.operation
    algorithm = "all" if algorithm is None else algorithm
    return run("check", locals())


def list_(
    what: str | None = None, *, system: Path | None = None, set: Assignments | None = None,
    plugin: Paths | None = None,
) -> Results:
    """Lists the "algorithms", the preset "systems", or the "parameters" of a system."""
    return run("list", locals())
