"""The HTTP service under many sessions at once, and beside guests that spin."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from threading import Barrier
from time import perf_counter, sleep

from .. import hello
from ..measure import InvalidRunError, Limit
from ..rpc import REVISION
from ..sides import Sides
from ..web import STATELESS, TIMEOUT, Service, Session

SESSIONS = 200
TOKENS = 4
READS_EACH = 25
SPINNERS = 8
P99_TARGET = 50.0
ROUNDS = 1000
WARM_UP = 50
# An agent's calls find the server's threads asleep, and calls in a tight loop would not.
PAUSE = 0.005
LINES = 200

MANIFEST = """\
format = 1
name = "busy"
version = "0.1.0"
description = "Use the processor"

[tools.spin]
description = "Never end"
tier = "safe"
"""

SOURCE = """\
use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn spin(_: SpinArgs) -> Result<Output> {
        loop {
            std::hint::black_box(());
        }
    }
}
"""


def run(sides: Sides) -> Iterator[Limit]:
    pack, root = hello.build(sides, "busy", "rust", MANIFEST, SOURCE), sides.scratch / "served"
    root.mkdir()
    for number in range(SESSIONS):
        (root / f"{number}.txt").write_text("".join(f"file {number}, line {line}\n" for line in range(LINES)))
    with Service(sides, "[limits]\ncpu = '1h'\n", "--pack", str(pack)) as service:
        tokens = [service.token(f"tenant-{number}", "--root", str(root)) for number in range(TOKENS)]
        yield _crowd(service, tokens)
        yield from _beside_spinners(service, tokens)


def _read(session: Session, number: int) -> float:
    read = session.call("fs_read", path=f"{number}.txt")
    if not read.value.startswith("".join(f"{line + 1}\tfile {number}, line {line}\n" for line in range(LINES - 1))):
        raise InvalidRunError(f"fs_read gave other lines: {read.value}")
    return read.milliseconds


def _crowd(service: Service, tokens: list[str]) -> Limit:
    """Every session is open before the first read, and until after the last."""
    together, times, errors = Barrier(SESSIONS, timeout=TIMEOUT), list[float](), list[str]()

    def agent(number: int) -> Session | None:
        revision = (REVISION, STATELESS)[number // TOKENS % 2]
        try:
            try:
                session = Session(service, tokens[number % TOKENS], f"agent {number}", revision)
            finally:
                together.wait()
            times.extend([_read(session, (number + turn) % SESSIONS) for turn in range(READS_EACH)])
        except InvalidRunError as error:
            errors.append(str(error))
            return None
        return session

    start = perf_counter()
    with ThreadPoolExecutor(SESSIONS) as pool:
        sessions = list(pool.map(agent, range(SESSIONS)))
    seconds = perf_counter() - start
    # One of the connections is the one that asks.
    if not errors and (connections := service.metric("http_connections") - 1) < SESSIONS:
        raise InvalidRunError(f"only {connections} connections were still open at the end")
    for session in filter(None, sessions):
        session.close()
    notes = [
        f"{READS_EACH} reads each, under {TOKENS} tokens; half speak {REVISION}, and half {STATELESS}",
        *([f"{len(times) / seconds:.0f} reads a second; {_spread(times)}"] if times else []),
        *errors[:3],
    ]
    return Limit(f"{SESSIONS} HTTP sessions at once", len(errors), 0, "errors", notes)


def _beside_spinners(service: Service, tokens: list[str]) -> Iterator[Limit]:
    alone = _reads(Session(service, tokens[1], "alone", STATELESS))
    spinners = [Session(service, tokens[0], f"spinner {number}", STATELESS) for number in range(SPINNERS)]
    before, deadline = service.processor_seconds(), perf_counter() + TIMEOUT
    for spinner in spinners:
        spinner.start("busy_spin")
    # Long enough for the pack to have been compiled.
    while service.processor_seconds() - before < 5:
        if perf_counter() > deadline:
            raise InvalidRunError("the guests do not spin")
        sleep(0.05)
    for whose, token, revision in (("another tenant", tokens[1], STATELESS), ("the same token", tokens[0], REVISION)):
        start, before = perf_counter(), service.processor_seconds()
        times = _reads(Session(service, token, "reader", revision))
        cores = (service.processor_seconds() - before) / (perf_counter() - start)
        if (running := service.metric("calls_running")) != SPINNERS:
            raise InvalidRunError(f"{running} guests still spun at the end")
        notes = [f"on {revision}: {_spread(times)}; the server used {cores:.1f} cores", f"with none: {_spread(alone)}"]
        title = f"a read's p99 for {whose}, with {SPINNERS} guests spinning"
        yield Limit(title, _p99(times), P99_TARGET, "ms", notes)
    for spinner in spinners:
        spinner.close()


def _reads(session: Session) -> list[float]:
    times = []
    for turn in range(WARM_UP + ROUNDS):
        times.append(_read(session, turn % SESSIONS))
        sleep(PAUSE)
    session.close()
    return times[WARM_UP:]


def _p99(times: list[float]) -> float:
    return quantiles(times, n=100, method="inclusive")[-1]


def _spread(times: list[float]) -> str:
    return f"median {median(times):.2f} ms, p99 {_p99(times):.2f} ms, most {max(times):.2f} ms, of {len(times)}"
