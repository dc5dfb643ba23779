"""Doing the same thing at a size and at ten times that size, in turns."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

from ...measure import Growth, InvalidRunError, Rise, Work, interleave
from ...rpc import Server
from ...sides import Sides


@dataclass(frozen=True)
class Place:
    """A workspace and a home, with `count` of whatever grows."""

    root: Path
    home: Path
    count: int


# It checks its answer, and returns its milliseconds.
Action = Callable[[Server, Place], float]


def require(wanted: str, text: str) -> None:
    if wanted not in text:
        raise InvalidRunError(f"{wanted[:200]!r} is not in the answer: {text[:1000]}")


@dataclass(frozen=True)
class Pair:
    """Each row gets servers of its own, so that their peaks are that row's."""

    sides: Sides
    what: str
    small: Place
    large: Place

    def serve(self, place: Place) -> Server:
        return self.sides.toolcrib(
            "--root", str(place.root), TOOLCRIB_HOME=str(place.home), TOOLCRIB_CACHE=str(self.sides.compiled)
        )

    def warm(self, title: str, action: Action, rounds: int, *, time: Work, memory: Work) -> Growth:
        """In two servers that have done it before."""
        self._compile(action)
        with ExitStack() as stack:
            few, many = (stack.enter_context(self.serve(place)) for place in (self.small, self.large))
            times = interleave(partial(action, few, self.small), partial(action, many, self.large), rounds, warm_up=1)
            return self.row(title, Rise(*times, time), Rise([few.peak_mib()], [many.peak_mib()], memory))

    def first(self, title: str, action: Action, rounds: int, *, with_start: bool = False) -> Growth:
        """In a new server each time. It meets all that there is, so both its time and its memory may be tenfold."""

        def once(place: Place) -> tuple[float, float]:
            start = perf_counter()
            with self.serve(place) as server:
                starting = (perf_counter() - start) * 1000 if with_start else 0
                return starting + action(server, place), server.peak_mib()

        self._compile(action)
        few, many = interleave(partial(once, self.small), partial(once, self.large), rounds, warm_up=0)
        time, memory = (Rise([run[n] for run in few], [run[n] for run in many], Work.TENFOLD) for n in (0, 1))
        return self.row(title, time, memory)

    def row(self, title: str, time: Rise, memory: Rise) -> Growth:
        return Growth(f"{self.small.count:,} to {self.large.count:,} {self.what}: {title}", time, memory)

    def _compile(self, action: Action) -> None:
        """The compiler's memory would hide all other."""
        with self.serve(self.small) as server:
            action(server, self.small)
