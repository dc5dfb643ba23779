"""From starting the process to having its tool list, against server-filesystem."""

from collections.abc import Callable, Iterator
from time import perf_counter

from ..measure import Comparison, InvalidRunError, interleave
from ..rpc import Server
from ..sides import Sides

TARGET = 0.05
ROUNDS = 21


def run(sides: Sides) -> Iterator[Comparison]:
    ours, theirs = interleave(
        lambda: until_listed(sides.toolcrib, "fs_read"),
        lambda: until_listed(sides.server_filesystem, "read_text_file"),
        ROUNDS,
    )
    yield Comparison("start to tool list, warm", "server-filesystem", ours, theirs, TARGET)


def until_listed(launch: Callable[[], Server], tool: str) -> float:
    start = perf_counter()
    with launch() as server:
        tools = server.request("tools/list", {}).value["tools"]
        milliseconds = (perf_counter() - start) * 1000
    if not any(listed["name"] == tool for listed in tools):
        raise InvalidRunError(f"{tool} is not in the tool list")
    return milliseconds
