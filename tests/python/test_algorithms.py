"""Algorithms that are written in Python."""

import asyncio
import os
import pathlib
import re
import runpy

import pytest

import collsim
from support import SOURCE

EXAMPLES = re.findall(r"```python\n(.*?)```", (SOURCE / "docs/python.md").read_text(), re.DOTALL)
RING = next(example for example in EXAMPLES if "my_ring" in example)


def run(script):
    pathlib.Path("script.py").write_text(script)
    return runpy.run_path("script.py")


def report_of(algorithm):
    with pytest.raises(collsim.RunError) as failure:
        collsim.check(algorithm, ranks=2)
    return str(failure.value)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_manual_runs(example, capsys):
    run(example)
    assert re.search(r"\d\.\d", capsys.readouterr().out)


def test_ring_is_verified_in_twenty_lines_and_follows_the_formula(capsys):
    assert len(RING.splitlines()) <= 20
    ring = run(RING)["my_ring"]
    assert re.search("my_ring +passed", capsys.readouterr().out)
    row, = collsim.sim("allreduce", algorithm=ring, system="ideal", nodes=8, size=8 * 10**6,
                       set={"fabric.link.bandwidth": "8Gb/s", "fabric.link.latency": "5us"}).rows
    assert row["time_us"] == pytest.approx(2 * (8 - 1) * (1000 + 2 * 5))


def test_report_gives_the_python_line():
    broken = RING.replace("range(size - 1):  # the sums", "range(size - 2):  # the sums")
    with pytest.raises(collsim.RunError, match=r"script.py:\d+:  await comm\."):
        run(broken)


def test_sim_gives_no_time_for_a_wrong_algorithm():
    @collsim.algorithm("allreduce")
    async def lazy(comm, call):
        await comm.copy(call.input, call.output)

    for choice in (lazy, "lazy", "all"):
        with pytest.raises(collsim.RunError, match="lazy"):
            collsim.sim("allreduce", algorithm=choice, system="ideal", nodes=2, size=8)


def test_deadlock_names_the_waiting_line():
    @collsim.algorithm("barrier")
    async def stuck(comm, call):
        await comm.wait_signal(1 - comm.rank)

    assert ":  await comm.wait_signal(1 - comm.rank)" in report_of(stuck)


def test_missing_await_is_a_fault():
    @collsim.algorithm("barrier")
    async def forgetful(comm, call):
        comm.signal(1 - comm.rank)
        await comm.wait_signal(1 - comm.rank)

    assert "never awaits" in report_of(forgetful)


@pytest.mark.parametrize("mistake, message", [
    (lambda comm, call: 1 // 0, "ZeroDivisionError"),
    (lambda comm, call: comm.send(call.input, 7), "7"),
    (lambda comm, call: comm.send(call.input, "1"), "TypeError"),
    (lambda comm, call: call.input.split(2)[2], "no block 2 among 2"),
    (lambda comm, call: asyncio.sleep(0), "asyncio"),
    (lambda comm, call: comm.fork(1), "fork takes a function"),
    (lambda comm, call: comm.run("allreduce", "rung", call), 'the built-in algorithm is "rung"'),
    (lambda comm, call: exit(), "SystemExit"),
    (lambda comm, call: os._exit(3), "3"),
])
def test_a_mistake_ends_only_the_run(mistake, message):
    @collsim.algorithm("allreduce")
    async def mistaken(comm, call):
        await mistake(comm, call)

    assert message in report_of(mistaken)


def test_an_unregistered_draft_is_no_rival():
    @collsim.algorithm("barrier")
    async def draft(comm, call):
        await asyncio.sleep(0)

    assert ":  await asyncio.sleep(0)" in report_of(draft)
    collsim.unregister("draft")
    assert "draft" not in collsim.check("barrier", ranks=2).text
    with pytest.raises(ValueError, match="draft"):
        collsim.unregister(draft)


def test_a_rank_cannot_use_anothers_buffer():
    seen = []

    @collsim.algorithm("bcast")
    async def cheat(comm, call):
        seen.append(call.output)
        await comm.copy(seen[0], call.output)

    assert "another rank" in report_of(cheat)


def test_parameters_refusals_and_prints(capsys):
    @collsim.algorithm("bcast", refusal=lambda job: None if job.ranks == 2 else "it needs a pair")
    async def pieces(comm, call, segment=1024):
        print("segment is", segment)
        for piece in call.output.segments(segment):
            await (comm.send if comm.rank == call.root else comm.recv)(piece, 1 - comm.rank)

    trace = collsim.export("bcast", algorithm="pieces:segment=2K", system="ideal", nodes=2, size="8K").text
    assert trace.count("send 2048b") == 4
    assert "segment is 2048" in capsys.readouterr().out
    with pytest.raises(ValueError, match="it needs a pair"):
        collsim.sim("bcast", algorithm=pieces, system="ideal", nodes=3, size=8)


def test_builtin_as_a_step_takes_its_own_time():
    @collsim.algorithm("allreduce")
    async def wrapped(comm, call):
        await comm.run("allreduce", "recursive_doubling", call)

    def time_of(algorithm):
        return collsim.sim("allreduce", algorithm=algorithm, system="hdr-cpu", nodes=6, size="64K").rows[0]["time_us"]

    assert time_of(wrapped) == time_of("recursive_doubling")


def test_forks_scratch_and_one_sided_operations():
    async def fetch(comm, call, peer):
        remote = collsim.Remote()
        exposing = comm.expose(call.input, peer)
        await comm.attach(remote, peer)
        await exposing
        other = comm.scratch(call.input, call.input.count)
        await comm.get(remote, other)
        done = comm.signal(peer)
        await comm.wait_signal(peer)
        await done
        await comm.reduce(call.input, other, call.output, call.op)

    @collsim.algorithm("allreduce", refusal=lambda job: None if job.ranks == 2 else "it needs a pair")
    async def pull(comm, call):
        await comm.fork(fetch, call, 1 - comm.rank)

    assert re.search("pull +passed", collsim.check(pull, ranks=2).text)


def test_declared_loop_is_skipped_with_the_same_time():
    ring = run(RING.replace("range(size - 1)", "comm.repeat(size - 1)"))["my_ring"]
    quick, exact = (collsim.sim("allreduce", algorithm=ring, system="ideal", nodes=160, size=160 * 4096,
                                unchecked=True, exact=exact).rows[0] for exact in (False, True))
    assert quick["time_us"] == pytest.approx(exact["time_us"], rel=1e-3)


def test_decorator_refuses_what_cannot_be_an_algorithm():
    async def ring(comm, call):
        pass

    async def untyped(comm, call, segment):
        pass

    for operation, function, message in [("allreduce", lambda comm, call: None, "async def"),
                                         ("allreduce", untyped, "segment needs a default"),
                                         ("allreduce", ring, "ring"), ("alreduce", ring, "allreduce")]:
        with pytest.raises(ValueError, match=message):
            collsim.algorithm(operation)(function)
