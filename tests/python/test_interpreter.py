"""What a call may not do to the interpreter."""

import concurrent.futures
import ctypes
import os
import pathlib
import signal
import subprocess
import threading

import pytest

import collsim
from support import SOURCE


def predict(nodes=8, **keywords):
    return collsim.sim("allreduce", system="hdr-cpu", nodes=nodes, size="1M", **keywords).rows


def children():
    return "".join(path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/children")).split()


def heap_bytes():
    class Mallinfo(ctypes.Structure):
        _fields_ = [("fields", ctypes.c_size_t * 10)]

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Mallinfo
    fields = mallinfo2().fields
    return fields[4] + fields[7]  # hblkhd and uordblks


def in_use():
    return len(os.listdir("/proc/self/fd")), len(pathlib.Path("/proc/self/maps").read_text().splitlines()), children()


def test_a_thousand_predictions_leak_nothing():
    for _ in range(50):
        predict()
    predict(jobs=2)
    heap, resources = heap_bytes(), in_use()
    for call in range(1000):
        predict(jobs=2 if call % 50 == 0 else None)
    # The smallest leak, one block in each call, would be 32 bytes a call.
    assert heap_bytes() - heap < 16 * 1000
    assert in_use() == resources


def test_another_thread_runs_during_a_call_and_can_interrupt_it():
    # The call waits for ever to read this pipe, and the thread's open returns once it has begun to.
    os.mkfifo("system.yaml")
    interrupted = threading.Event()

    def interrupt():
        with open("system.yaml", "w"):
            os.kill(os.getpid(), signal.SIGINT)
            interrupted.wait()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        collsim.sim("allreduce", system="system.yaml")
    interrupted.set()
    assert children() == []
    assert predict()


def test_threads_get_the_rows_of_calls_in_turn():
    def call(nodes):
        return predict(nodes, jobs=2 if nodes % 3 == 0 else None)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(2, 26))) == [predict(nodes) for nodes in range(2, 26)]


def test_a_plugin_runs_and_its_crash_is_an_exception():
    pathlib.Path("plugin.cpp").write_text("""
        #include <collsim/plugin.hpp>
        using namespace collsim;
        Task copy(Comm comm, Call call) { co_await comm.copy(call.input, into(call.output)); }
        Task crash(Comm, Call) { std::abort(); }
        COLLSIM_PLUGIN(registry) {
          registry.add({.operation = Operation::allreduce, .name = "copy", .summary = "a", .run = copy});
          registry.add({.operation = Operation::allreduce, .name = "crash", .summary = "b", .run = crash});
        }""")
    subprocess.run([os.environ["CXX"], "-std=c++20", "-shared", "-fPIC", f"-I{SOURCE}/algorithms/core", "plugin.cpp",
                    "-o", "plugin.so"], check=True)
    assert predict(1, plugin="plugin.so", algorithm="copy")[0]["algorithm"] == "copy"
    with pytest.raises(collsim.RunError, match="Abort"):
        predict(plugin="plugin.so", algorithm="crash")
