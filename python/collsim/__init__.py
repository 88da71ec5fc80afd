"""Predicts how long collective communication takes, and checks its algorithms.

Each function is the `collsim` command of the same name, with its flags as keywords:

    results = collsim.sim("allreduce", system="dgx-h100", nodes=[2, 4], size="8:1G", library="nccl")
    results.rows         # a list of dicts, with the fields of the command's JSON output
    results.to_pandas()

docs/commands.md describes each flag. Bad input raises ValueError, and a run that fails raises RunError.
"""

from ._algorithms import Algorithm, algorithm, unregister
from ._commands import calibrate, check, compare, export, replay, sim, sweep, topo, tune, validate
from ._commands import list_
from ._core import Blocks, Buffer, Call, Comm, Job, Op, Remote, Request
from ._core import version as __version__
from ._results import CollsimWarning, Results, RunError

__all__ = [
    "Algorithm", "Blocks", "Buffer", "Call", "CollsimWarning", "Comm", "Job", "Op", "Remote", "Request", "Results",
    "RunError", "__version__", "algorithm", "calibrate", "check", "compare", "export", "replay", "sim",
    "sweep", "topo", "tune", "unregister", "validate",
]

# Not in __all__, so that `import *` leaves the built-in list alone.
list = list_
