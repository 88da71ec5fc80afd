"""The compiled part of the package. collsim/comm.hpp describes each operation of Comm in full."""

from collections.abc import Callable, Coroutine, Generator, Iterator, Mapping, Sequence
from typing import IO, Any, ClassVar

version: str


def run(command: str, values: Mapping[str, Sequence[bytes]], call: str, algorithms: Sequence[object],
        printed: IO[str] | None, /) -> str: ...


def require_valid(algorithm: object, /) -> str:
    """Returns the usual spelling of its operation."""


def plots_page(command: str, rows: str, /) -> str: ...


class Op:
    sum: ClassVar[Op]
    prod: ClassVar[Op]
    min: ClassVar[Op]
    max: ClassVar[Op]
    name: str


class Buffer:
    """A run of elements in one rank's memory. An algorithm never sees their values."""

    count: int
    bytes: int
    memory: str

    def slice(self, first: int, count: int) -> Buffer: ...
    def first(self, count: int) -> Buffer: ...

    def split(self, blocks: int) -> Blocks:
        """Nearly equal blocks, the larger ones first."""

    def cut(self, blocks: int, count: int) -> Blocks:
        """Blocks of `count` elements. Those past the end are short or empty."""

    def segments(self, bytes: int) -> Blocks:
        """Segments of at most `bytes`; 0 means no limit."""


class Blocks:
    """A buffer cut into consecutive blocks. A negative index counts from the end."""

    largest: int

    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> Buffer: ...
    def __iter__(self) -> Iterator[Buffer]: ...

    def range(self, first: int, last: int) -> Buffer:
        """Blocks `first` up to, but not including, `last`."""


class Remote:
    """A buffer that another rank has exposed. Make an empty one, and pass it to `Comm.attach`."""

    count: int

    def slice(self, first: int, count: int) -> Remote: ...


class Request:
    """An operation in flight. It must be awaited."""

    def __await__(self) -> Generator[Any, None, None]: ...


class Call:
    """One rank's arguments."""

    input: Buffer
    output: Buffer
    op: Op
    root: int

    def input_blocks(self, ranks: int) -> Blocks: ...
    def output_blocks(self, ranks: int) -> Blocks: ...
    def with_buffers(self, input: Buffer, output: Buffer, root: int | None = None) -> Call: ...


class Job:
    """What all ranks are asked to do."""

    ranks: int
    nodes: int
    ranks_per_node: int
    min_ranks_per_node: int
    count: int
    bytes: int
    root: int
    in_place: bool


class Comm:
    """One rank's view of a group of ranks. An operation starts when it is called, and returns a Request."""

    rank: int
    size: int
    rails: int

    def send(self, data: Buffer, to: int) -> Request: ...
    def recv(self, data: Buffer, source: int) -> Request: ...
    def sendrecv(self, outgoing: Buffer, to: int, incoming: Buffer, source: int) -> Request: ...
    def recv_reduce(self, source: int, operand: Buffer, into: Buffer, op: Op) -> Request: ...

    def sendrecv_reduce(self, outgoing: Buffer, to: int, source: int, operand: Buffer, into: Buffer,
                        op: Op) -> Request:
        """Sends `outgoing`, and sets `into` to `operand` op the message from `source`."""

    def expose(self, data: Buffer, to: int) -> Request: ...
    def attach(self, handle: Remote, source: int) -> Request: ...
    def put(self, data: Buffer, target: Remote) -> Request: ...
    def get(self, source: Remote, into: Buffer) -> Request: ...
    def signal(self, to: int) -> Request: ...
    def wait_signal(self, source: int) -> Request: ...

    def copy(self, source: Buffer, into: Buffer) -> Request: ...
    def reduce(self, left: Buffer, right: Buffer, into: Buffer, op: Op) -> Request: ...

    def scratch(self, like: Buffer, count: int, memory: str | None = None) -> Buffer:
        """Uninitialised memory, which lasts until the algorithm returns."""

    def fork(self, branch: Callable[..., Coroutine[Any, Any, None]], /, *arguments: object) -> Request:
        """Runs `branch(comm, *arguments)` concurrently. All ranks must fork in the same order."""

    def run(self, operation: str, algorithm: str, call: Call) -> Request:
        """Forks a built-in algorithm."""

    def repeat(self, count: int, lead_in: int = 1) -> Iterator[int]:
        """Like range(count), but a simulation may skip iterations, which must therefore be alike."""

    def tagged(self, tag: int) -> Comm: ...
    def subgroup(self, first: int, stride: int, size: int) -> Comm: ...
    def within_node(self) -> Comm: ...
    def across_nodes(self) -> Comm: ...
    def node_of(self, rank: int) -> int: ...
    def torus_dimensions(self) -> list[int]: ...
    def torus_coordinates(self, rank: int) -> list[int]: ...
    def dragonfly_group(self, rank: int) -> int: ...
    def on_rail(self, rail: int) -> Comm: ...
    def on_channel(self, channel: int, protocol: str = "simple") -> Comm: ...
    def ring_through_node(self, ring: int) -> list[int]: ...
    def nodes_in_domain(self) -> int: ...

    def offers(self, engine: str) -> bool: ...
    def offload_allreduce(self, engine: str, input: Buffer, into: Buffer, op: Op) -> Request: ...
    def offload_reduce_scatter(self, engine: str, input: Buffer, into: Buffer, op: Op) -> Request: ...
    def offload_allgather(self, engine: str, input: Buffer, into: Buffer) -> Request: ...
    def offload_bcast(self, engine: str, data: Buffer, root: int) -> Request: ...
    def on_adapter(self) -> Comm: ...
