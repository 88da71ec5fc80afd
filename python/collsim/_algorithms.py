"""Algorithms that are written in Python."""

import inspect
import linecache
import re
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from . import _core

AsyncFunction = Callable[..., Coroutine[Any, Any, None]]
Refusal = Callable[[_core.Job], str | None]


@dataclass(frozen=True)
class Algorithm:
    """What `@collsim.algorithm` makes. Pass it, or its name, as the keyword `algorithm`."""

    operation: str
    name: str
    summary: str
    parameters: dict[str, int]
    needs: str | None
    refusal: Refusal | None
    function: AsyncFunction

    def __call__(self, comm: _core.Comm, call: _core.Call, **parameters: int) -> Coroutine[Any, Any, None]:
        """Lets another algorithm await this one."""
        return self.function(comm, call, **parameters)

    def __str__(self) -> str:
        return self.name


# By operation and name, so that running a notebook's cell again replaces its algorithm.
registered: dict[tuple[str, str], Algorithm] = {}


def _parameters_of(function: AsyncFunction) -> dict[str, int]:
    arguments = list(inspect.signature(function).parameters.values())
    if not inspect.iscoroutinefunction(function) or len(arguments) < 2:
        raise ValueError(f"an algorithm must be written as `async def {function.__name__}(comm, call)`.")
    for argument in arguments[2:]:
        if type(argument.default) is not int or argument.default < 0:
            raise ValueError(f"the parameter {argument.name} needs a default that is an integer from 0.")
    return {argument.name: argument.default for argument in arguments[2:]}


def algorithm(operation: str, *, name: str | None = None, refusal: Refusal | None = None,
              needs: str | None = None) -> Callable[[AsyncFunction], Algorithm]:
    """Registers an `async def name(comm, call)` as an algorithm for the operation.

    Further arguments of the function are its parameters, and need integer defaults. `refusal(job)` returns the reason
    why the algorithm cannot serve a job, or None. `needs` names the offload that it uses, such as "sharp".
    """
    if not isinstance(operation, str):
        raise ValueError('the decorator needs an operation, as in @collsim.algorithm("allreduce").')
    if refusal is not None and not callable(refusal):
        raise ValueError("refusal must be a function that takes the job, and returns a reason or None.")

    def register(function: AsyncFunction) -> Algorithm:
        summary = (inspect.getdoc(function) or "written in Python").splitlines()[0]
        entry = Algorithm(operation, name or function.__name__, summary, _parameters_of(function), needs, refusal,
                          function)
        registered[_core.require_valid(entry), entry.name] = entry
        return entry

    return register


def unregister(algorithm: Algorithm | str) -> None:
    """Removes an algorithm that is written in Python, or all such algorithms of that name."""
    keys = [key for key, entry in registered.items() if algorithm in (entry, entry.name)]
    if not keys:
        raise ValueError(f"no algorithm in Python is registered as {algorithm}.")
    for key in keys:
        del registered[key]


def with_source_lines(report: str) -> str:
    """Quotes the lines of Python that a report names, as a notebook's cells have no useful file names."""
    files = [entry.function.__code__.co_filename for entry in registered.values()]
    for place, name, number in dict.fromkeys(re.findall(r" at (([^\n:]+):(\d+))", report)):
        file = next((each for each in files + list(linecache.cache) if each.endswith(name)), "")
        linecache.checkcache(file)
        if line := linecache.getline(file, int(number)).strip():
            report += f"\n{place}:  {line}"
    return report
