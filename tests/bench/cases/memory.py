"""Resident memory after many reads, against server-filesystem."""

from collections.abc import Callable, Iterator

from ..measure import Comparison, interleave
from ..rpc import Server
from ..sides import Sides
from .read import Reads

TARGET = 0.5
ROUNDS = 3
READS = 2000


def run(sides: Sides) -> Iterator[Comparison]:
    reads = Reads(sides)
    ours, theirs = interleave(
        lambda: _after_reads(sides.toolcrib, reads.toolcrib),
        lambda: _after_reads(sides.server_filesystem, reads.server_filesystem),
        ROUNDS,
        warm_up=0,
    )
    notes = ["VmRSS of a new process each time, after a warm start"]
    yield Comparison(f"memory after {READS:,} reads", "server-filesystem", ours, theirs, TARGET, "MiB", notes)


def _after_reads(launch: Callable[[], Server], read: Callable[[Server], float]) -> float:
    with launch() as server:
        for _ in range(READS):
            read(server)
        return server.resident_mib()
