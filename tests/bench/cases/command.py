"""A confined command that does nothing, against bubblewrap."""

from collections.abc import Iterator
from statistics import median

from ..measure import Comparison, InvalidRunError, interleave
from ..rpc import Server
from ..sides import Sides

TARGET = 1.5
ROUNDS = 200
WARM_UP = 10
FIRST_ROUNDS = 5
BUBBLEWRAP = ("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true")


def run(sides: Sides) -> Iterator[Comparison]:
    firsts = []
    for _ in range(FIRST_ROUNDS):
        with sides.toolcrib() as server:
            firsts.append(true(server))
    with sides.toolcrib() as server:
        ours, theirs = interleave(lambda: true(server), lambda: sides.program(BUBBLEWRAP).milliseconds, ROUNDS, WARM_UP)
    notes = [
        f"exec_run command=true, and {' '.join(BUBBLEWRAP)} ({sides.program(['bwrap', '--version']).value})",
        f"a new server's first command, which also surveys the tree: {median(firsts):.1f} ms (median of {len(firsts)})",
    ]
    yield Comparison("a confined true, warm", "bubblewrap", ours, theirs, TARGET, notes=notes)


def true(server: Server) -> float:
    # Below full confinement the call would ask, and fail, since this client cannot answer.
    ran = server.call("exec_run", command="true")
    # The notice about repeated calls may follow.
    if not ran.value.startswith("[No output.]"):
        raise InvalidRunError(f"exec_run answered: {ran.value}")
    return ran.milliseconds
