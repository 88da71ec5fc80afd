"""A thousand calls of each of a few small predictions. Exits with 1 if one costs 5 ms or more."""

import resource
import sys
import time
from typing import Any

import collsim

CALLS = 1000
LIMIT_MS = 5
REQUESTS: dict[str, dict[str, Any]] = {
    "ring, 8 ranks": dict(system="hdr-cpu", nodes=8, size="1M", algorithm="ring"),
    "auto, 8 ranks": dict(system="hdr-cpu", nodes=8, size="1M"),
    "Open MPI, 64 ranks": dict(system="hdr-cpu", nodes=4, ranks_per_node=16, size="1K", library="openmpi"),
    "NCCL, 16 GPUs": dict(system="dgx-h100", nodes=2, size="1M", library="nccl"),
}


def peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def milliseconds_for(keywords: dict[str, Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        collsim.sim("allreduce", **keywords)
    return 1e3 * (time.perf_counter() - start) / calls


def main() -> int:
    print(f"{'allreduce':<20}{'ms a call':>10}{'KiB grown':>11}")
    slowest = 0.0
    for name, keywords in REQUESTS.items():
        milliseconds_for(keywords, 20)
        before = peak_kib()
        milliseconds = milliseconds_for(keywords, CALLS)
        print(f"{name:<20}{milliseconds:>10.2f}{peak_kib() - before:>11}")
        slowest = max(slowest, milliseconds)
    return int(slowest >= LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
