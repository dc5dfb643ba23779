"""The first start after an install, when nothing is compiled: the tool list, and the first answer."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

from ..measure import Comparison, InvalidRunError, interleave
from ..rpc import Server
from ..sides import Sides
from .start import until_listed

# A new home has folders to make, but waiting for even the smallest pack to compile would cost many warm starts.
LIST_TARGET = 2.0
LIST_ROUNDS = 21
READ_TARGET = 3.0
READ_ROUNDS = 11
LINES = [f"line {number}" for number in range(1, 201)]


def run(sides: Sides) -> Iterator[Comparison]:
    root = sides.scratch / "cold"
    root.mkdir()
    (root / "notes.txt").write_text("".join(f"{line}\n" for line in LINES))
    launch = partial(sides.toolcrib, "--root", str(root))

    def cold(measure: Callable[[Callable[[], Server]], float]) -> float:
        with tempfile.TemporaryDirectory(dir=sides.scratch) as folder:
            empty = {name: Path(folder, name) for name in ("HOME", "TOOLCRIB_HOME", "TOOLCRIB_CACHE")}
            for place in empty.values():
                place.mkdir()
            return measure(partial(launch, **{name: str(place) for name, place in empty.items()}))

    listed = partial(until_listed, tool="fs_read")
    times = interleave(partial(cold, listed), partial(listed, launch), LIST_ROUNDS)
    yield Comparison("start to tool list, on an empty cache", "warm", *times, LIST_TARGET)

    peer = partial(until_listed, sides.server_filesystem, "read_text_file")
    times = interleave(partial(cold, _until_read), peer, READ_ROUNDS, warm_up=1)
    notes = ["the peer is timed only to its tool list; each of our starts has a new, empty home and cache"]
    yield Comparison("start to first read, on an empty cache", "server-filesystem", *times, READ_TARGET, notes=notes)


def _until_read(launch: Callable[[], Server]) -> float:
    start = perf_counter()
    with launch() as server:
        server.request("tools/list", {})
        read = server.call("fs_read", path="notes.txt")
        milliseconds = (perf_counter() - start) * 1000
    if read.value.splitlines() != [f"{number}\t{line}" for number, line in enumerate(LINES, start=1)]:
        raise InvalidRunError(f"fs_read gave other lines: {read.value}")
    return milliseconds
