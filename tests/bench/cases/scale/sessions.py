"""Ten times the open sessions of the HTTP service."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from time import perf_counter

from ...measure import Growth, InvalidRunError, Rise, Work, interleave
from ...rpc import REVISION
from ...sides import Sides
from ...web import STATELESS, Service, Session
from .pair import require

# Ten times these, with a connection each, stay under the usual limit of 1,024 descriptors.
SESSIONS = 60
TOKENS = 4
ROUNDS = 1001
# A connection that waits for its turn must not be closed.
CONFIG = "http.header_time = '10m'"


class Crowd:
    """A service whose sessions have each made a call, and stay open."""

    def __init__(self, sides: Sides, root: Path, count: int, stack: ExitStack) -> None:
        self._stack, self._turn = stack, 0
        self.service = stack.enter_context(Service(sides, CONFIG))
        self._tokens = [self.service.token(f"tenant-{n}", "--root", str(root)) for n in range(TOKENS)]
        self._sessions: list[Session] = []
        # What a tenant and a revision cost once is no session's.
        for _ in range(2 * TOKENS):
            self.open()
        self._before, self._first = self.service.own_mib(), len(self._sessions)
        for _ in range(count - SESSIONS):
            self.open()

    def open(self) -> float:
        number, start = len(self._sessions), perf_counter()
        revision = (REVISION, STATELESS)[number // TOKENS % 2]
        session = Session(self.service, self._tokens[number % TOKENS], f"agent {number}", revision)
        milliseconds = (perf_counter() - start) * 1000
        self._sessions.append(self._stack.enter_context(closing(session)))
        _read(session)
        return milliseconds

    def call(self) -> float:
        self._turn += 1
        return _read(self._sessions[self._turn % len(self._sessions)])

    def mib_for_each(self) -> float:
        if (counted := self.service.metric("sessions")) < len(self._sessions):
            raise InvalidRunError(f"the service has {counted} sessions, and not {len(self._sessions)}")
        return (self.service.own_mib() - self._before) / (len(self._sessions) - self._first)


def run(sides: Sides, folder: Path) -> Iterator[Growth]:
    (folder / "a.txt").write_text("one line\n")
    title = f"{SESSIONS} to {10 * SESSIONS} sessions"
    with ExitStack() as stack:
        few, many = (Crowd(sides, folder, count, stack) for count in (SESSIONS, 10 * SESSIONS))
        opening = Rise(*interleave(few.open, many.open, SESSIONS, warm_up=0), Work.CONSTANT)
        each = Rise([few.mib_for_each()], [many.mib_for_each()], Work.CONSTANT)
        calls = Rise(*interleave(few.call, many.call, ROUNDS), Work.CONSTANT)
        peaks = Rise([few.service.peak_mib()], [many.service.peak_mib()], Work.TENFOLD)
    yield Growth(f"{title}: opening one, and the memory for each", opening, each)
    yield Growth(f"{title}: a read", calls, peaks)


def _read(session: Session) -> float:
    read = session.call("fs_read", path="a.txt")
    require("1\tone line", read.value)
    return read.milliseconds
