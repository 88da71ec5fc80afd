"""Each function beside the command of its name."""

import inspect
import pathlib
import re
import shutil

import numpy
import pytest

import collsim
from support import SOURCE, program, program_rows

STUDY = """system: hdr-cpu
set: {fabric.uplinks_per_leaf: [2, 20]}
operations: [alltoall]
algorithms: [pairwise]
sizes: [1M]
nodes: 40
"""


def without_comments(system):
    return re.sub("#.*", "", system)


@pytest.fixture(autouse=True)
def inputs(isolated):
    shutil.copytree(SOURCE / "traces/samples", "samples")
    pathlib.Path("study.yaml").write_text(STUDY)
    pathlib.Path("runs.csv").write_text(
        program("sim allreduce --system hdr-cpu --set nic.latency=1us --nodes 2,4 --size 8:64K --algorithm ring "
                "--format csv"))


@pytest.mark.parametrize("arguments, call", [
    ("sim allreduce --system dgx-h100 --nodes 2,4 --size 8:1M --library nccl --set node.gpudirect=false",
     lambda: collsim.sim("allreduce", system="dgx-h100", nodes=[2, 4], size="8:1M", library="nccl",
                         set={"node.gpudirect": False})),
    ("sim allreduce --system hdr-cpu --nodes 8 --size 1M",
     lambda: collsim.sim("allreduce", system="hdr-cpu", nodes=8, size=2**20)),
    ("sim bcast,reduce --system hdr-cpu --nodes 2,3 --ranks-per-node 2 --size 1024 --root 1 --datatype f64 "
     "--transport rc,dc --cold",
     lambda: collsim.sim(["bcast", "reduce"], system="hdr-cpu", nodes=numpy.arange(2, 4),
                         ranks_per_node=numpy.int64(2), size=1024.0, root=1, datatype="f64", transport=("rc", "dc"),
                         cold=True)),
    ("sim allreduce --system dgx-a100 --nodes 2 --size 4M --library nccl --env NCCL_ALGO=Ring --in-place --range",
     lambda: collsim.sim("allreduce", system="dgx-a100", nodes=2, size="4M", library="nccl",
                         env={"NCCL_ALGO": "Ring"}, in_place=True, range=True)),
    ("sim alltoall --system hdr-cpu --nodes 30 --size 1M --algorithm pairwise --placement random --seed 3 --explain",
     lambda: collsim.sim("alltoall", system="hdr-cpu", nodes=30, size="1M", algorithm="pairwise", placement="random",
                         seed=3, explain=True)),
    ("sim allreduce --system hdr-cpu --nodes 4 --size 1M --algorithm ring --sharing simgrid",
     lambda: collsim.sim("allreduce", system="hdr-cpu", nodes=4, size="1M", algorithm="ring", sharing="simgrid")),
    ("replay samples/overlap.goal --system hdr-cpu",
     lambda: collsim.replay(pathlib.Path("samples/overlap.goal"), system="hdr-cpu")),
    ("replay samples/halo.yaml --system hdr-cpu --algorithm allreduce=ring --rows rank",
     lambda: collsim.replay("samples/halo.yaml", system="hdr-cpu", algorithm={"allreduce": "ring"}, rows="rank")),
    ("compare runs.csv --system hdr-cpu", lambda: collsim.compare("runs.csv", system="hdr-cpu")),
    ("sweep study.yaml --state other", lambda: collsim.sweep("study.yaml")),
    ("tune bcast --system hdr-cpu --nodes 4 --size 8:4K -o a.table",
     lambda: collsim.tune("bcast", system="hdr-cpu", nodes=4, size="8:4K", output="b.table")),
    ("topo --system dgx-h100 --nodes 512 --set fabric.taper=3",
     lambda: collsim.topo(system="dgx-h100", nodes=512, set="fabric.taper=3")),
    ("topo --system hdr-cpu --nodes 60 --route 0,59", lambda: collsim.topo(system="hdr-cpu", nodes=60, route=(0, 59))),
    ("check bcast --ranks 1:3", lambda: collsim.check("bcast", ranks=range(1, 4))),
    ("list systems", lambda: collsim.list("systems")),
], ids=lambda value: value if isinstance(value, str) else "")
def test_rows_equal_the_programs(arguments, call):
    assert call().rows == program_rows(arguments)


def test_calibrate_fits_what_the_program_fits():
    program("calibrate runs.csv --system hdr-cpu -o fit.yaml")
    fitted = pathlib.Path("fit.yaml").read_text()
    results = collsim.calibrate(["runs.csv"], system="hdr-cpu")
    assert without_comments(results.text) == without_comments(fitted)
    assert results.rows


def test_validate_equals_the_programs():
    program("measure --ranks 2 -o measured")
    shutil.copytree("measured", "copy")
    program("validate measured --budget 1000")
    rows = collsim.validate("copy", budget=1000).rows
    assert without_comments(pathlib.Path("copy/fitted.yaml").read_text()) == without_comments(
        pathlib.Path("measured/fitted.yaml").read_text())
    assert rows == program_rows("compare copy/measurements.csv --system copy/fitted.yaml")


def test_files_equal_the_programs():
    assert collsim.export("bcast", system="ideal", nodes=4, algorithm="binomial").text == program(
        "export bcast --system ideal --nodes 4 --algorithm binomial")
    assert collsim.topo(system="hdr-cpu", nodes=4, format="dot").text == program(
        "topo --system hdr-cpu --nodes 4 --format dot")


@pytest.mark.parametrize("command", ["sim", "export", "replay", "compare", "calibrate", "validate", "sweep", "tune",
                                     "topo", "check", "list"])
def test_every_flag_has_a_keyword(command):
    flags = set(re.findall(r"^ +(?:-\w, *)?--([a-z-]+)", program(f"{command} --help"), re.MULTILINE))
    keywords = {name.replace("_", "-") for name in inspect.signature(getattr(collsim, command)).parameters}
    assert "help" in flags
    of_real_runs = {"emu", "provider", "interface", "timeout", "netns"}
    assert flags - keywords <= {"help", "format"} | of_real_runs


def test_a_dict_stands_for_a_yaml_file():
    def times(rows):
        return [row["time_us"] for row in rows]

    study = {"system": "hdr-cpu", "set": {"fabric.uplinks_per_leaf": numpy.array([2, 20])},
             "operations": ["alltoall"], "algorithms": ("pairwise",), "sizes": ["1M"], "nodes": 40}
    assert times(collsim.sweep(study).rows) == times(program_rows("sweep study.yaml"))
    assert times(collsim.sweep({"system": "hdr-cpu", "workloads": [pathlib.Path("samples/halo.yaml")]}).rows) == times(
        program_rows("replay samples/halo.yaml --system hdr-cpu"))
    pathlib.Path("step.yaml").write_text("training: {model: llama3.1-8b, batch: 8, tensor_parallel: 8}")
    step = {"training": {"model": "llama3.1-8b", "batch": numpy.int64(8), "tensor_parallel": 8}}
    assert times(collsim.replay(step, system="dgx-h100").rows) == times(
        program_rows("replay step.yaml --system dgx-h100"))


def test_time_follows_the_formula():
    # One message of 1 MB, over the two cables of a leaf.
    row, = collsim.sim("bcast", system="ideal", nodes=2, size=10**6, algorithm="binomial",
                       set={"fabric.link.bandwidth": "8Gb/s", "fabric.link.latency": "5us"}).rows
    assert row["time_us"] == pytest.approx(1000 + 2 * 5)


def test_pandas_has_a_column_for_each_field():
    results = collsim.sim("allreduce", system="hdr-cpu", nodes=[2, 4], size=[8, 64])
    table = results.to_pandas()
    assert list(table.columns) == list(results.rows[0])
    assert list(table["bytes"]) == [8, 64, 8, 64]


def test_notebook_shows_a_users_name_as_text():
    pathlib.Path("<b>.yaml").write_text("extends: hdr-cpu\n")
    page = collsim.sim("allreduce", system="<b>.yaml", size=[8, 64])._repr_html_()
    assert "<iframe" in page and "&lt;b&gt;" in page and "<b>" not in page


@pytest.mark.parametrize("keywords, message", [
    ({"system": "dgx-h101"}, "dgx-h100"),
    ({"nodes": 0}, "nodes"),
    ({"nodes": []}, "nodes"),
    ({"nodes": 2.5}, "nodes"),
    ({"ranks_per_node": [1, 2]}, "ranks_per_node takes one value"),
    ({"ranks_per_node": -1}, "^`?ranks_per_node"),
    ({"size": float("nan")}, "size"),
    ({"set": {"nic.latencyy": "1us"}}, "nic.latency"),
    ({"set": {"nic.latency": object()}}, "nic.latency cannot be"),
    ({"system": "a --b-c.yaml"}, "a --b-c.yaml"),
    ({"env": {"NCCL_ALGO": "Ring"}}, "`library`"),
    ({"in_flight": 1025}, "in_flight.*1024"),
    ({"overlap": True, "tests": 100_001}, "tests.*100000"),
    ({"exact": "no"}, "True or False"),
    ({"algorithm": "a\0b"}, "null character"),
])
def test_bad_input_raises_value_error(keywords, message):
    with pytest.raises(ValueError, match=message):
        collsim.sim("allreduce", **{"system": "hdr-cpu", "size": 8, **keywords})


def test_an_output_never_replaces_an_input():
    with pytest.raises(ValueError, match="study.yaml"):
        collsim.sweep("study.yaml", output="study.yaml")
    assert pathlib.Path("study.yaml").read_text() == STUDY


def test_a_failed_comparison_keeps_its_rows():
    with pytest.raises(collsim.RunError) as failure:
        collsim.compare("runs.csv", system="hdr-cpu", fail_above=1)
    assert failure.value.results.rows == program_rows("compare runs.csv --system hdr-cpu")


@pytest.mark.parametrize("jobs", [None, 2], ids=["in this process", "in a worker"])
def test_warnings_are_pythons_own(jobs):
    with pytest.warns(collsim.CollsimWarning, match="has no effect") as caught:
        collsim.sim("barrier", system="hdr-cpu", size=0, set={"gpu.launch_latency": "1us"}, jobs=jobs)
    assert [warning.filename for warning in caught] == [__file__]
