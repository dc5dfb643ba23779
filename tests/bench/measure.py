"""Taking samples from two sides, and judging their ratio."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from statistics import median, quantiles
from typing import Generic, TypeVar

T = TypeVar("T")

WARM_UP_ROUNDS = 3
# How much faster than its work a figure may grow, for noise and for the caches that a larger input outgrows.
ALLOWANCE = 1.5


class InvalidRunError(Exception):
    """A side failed, or the two did not do the same work, so a ratio would mean nothing."""


@dataclass(frozen=True)
class Timed(Generic[T]):
    value: T
    milliseconds: float


@dataclass(frozen=True)
class Comparison:
    title: str
    peer: str
    ours: Sequence[float]
    theirs: Sequence[float]
    target: float
    unit: str = "ms"
    notes: Sequence[str] = ()

    @property
    def ratio(self) -> float:
        return median(self.ours) / median(self.theirs)

    @property
    def is_met(self) -> bool:
        return self.ratio <= self.target

    def __str__(self) -> str:
        verdict = f"{self.ratio:.3f}x, target at most {self.target}x: {'met' if self.is_met else 'MISSED'}"
        lines = [_row("toolcrib", self.ours, self.unit), _row(self.peer, self.theirs, self.unit), *self.notes]
        return "\n  ".join([f"{self.title}: {verdict}", *lines])


@dataclass(frozen=True)
class Limit:
    """A figure that is judged by itself, with no peer."""

    title: str
    value: float
    most: float
    unit: str
    notes: Sequence[str] = ()

    @property
    def is_met(self) -> bool:
        return self.value <= self.most

    def __str__(self) -> str:
        verdict = f"{self.value:.3g} {self.unit}, target at most {self.most:g}: {'met' if self.is_met else 'MISSED'}"
        return "\n  ".join([f"{self.title}: {verdict}", *self.notes])


@dataclass(frozen=True)
class Share:
    """A part of 1, which must be above the peer's."""

    title: str
    peer: str
    ours: float
    theirs: float
    notes: Sequence[str] = ()

    @property
    def is_met(self) -> bool:
        return self.ours > self.theirs

    def __str__(self) -> str:
        verdict = f"{self.ours:.1%}, to beat {self.peer}'s {self.theirs:.1%}: {'met' if self.is_met else 'MISSED'}"
        return "\n  ".join([f"{self.title}: {verdict}", *self.notes])


class Work(IntEnum):
    """How many times as much there is to do, or to hold, at ten times the size."""

    CONSTANT = 1
    TENFOLD = 10


@dataclass(frozen=True)
class Rise:
    """One figure's samples at a size, and at ten times that size."""

    small: Sequence[float]
    large: Sequence[float]
    work: Work

    @property
    def is_met(self) -> bool:
        return median(self.large) <= median(self.small) * self.work * ALLOWANCE

    def describe(self, unit: str) -> str:
        small, large = median(self.small), median(self.large)
        return (
            f"{small:9.3f} to {large:9.3f} {unit:<3} {large / small:6.2f}x; the work is {self.work.name.lower()}, "
            f"so at most {self.work * ALLOWANCE:g}x: {'met' if self.is_met else 'MISSED'}"
        )


@dataclass(frozen=True)
class Growth:
    title: str
    time: Rise
    memory: Rise

    @property
    def is_met(self) -> bool:
        return self.time.is_met and self.memory.is_met

    def __str__(self) -> str:
        return f"{self.title}\n  time  {self.time.describe('ms')}\n  memory{self.memory.describe('MiB')}"


@dataclass(frozen=True)
class Figures:
    """Milliseconds that are reported, and not judged."""

    title: str
    rows: Mapping[str, Sequence[float]]

    def __str__(self) -> str:
        return "\n  ".join([f"{self.title}:", *(_row(name, samples, "ms") for name, samples in self.rows.items())])


def _row(name: str, samples: Sequence[float], unit: str) -> str:
    low, middle, high = quantiles(samples, n=4, method="inclusive")
    return f"{name:<18}{middle:10.3f} {unit}  (median of {len(samples)}; quartiles {low:.3f} to {high:.3f})"


def interleave(
    ours: Callable[[], T], theirs: Callable[[], T], rounds: int, warm_up: int = WARM_UP_ROUNDS
) -> tuple[list[T], list[T]]:
    """Each side's samples. They take turns to go first, so that drift and order favour neither."""
    samples: tuple[list[T], list[T]] = ([], [])
    for number in range(warm_up + rounds):
        for side in (0, 1) if number % 2 else (1, 0):
            samples[side].append((ours, theirs)[side]())
    return samples[0][warm_up:], samples[1][warm_up:]


def race(
    ours: Callable[[], Timed[list[str]]], theirs: Callable[[], Timed[list[str]]], rounds: int
) -> tuple[list[float], list[float], int]:
    """Each side's times, and the number of results. Every timed call must give the same results, in any order."""
    our_runs, their_runs = interleave(ours, theirs, rounds)
    expected = Counter(their_runs[0].value)
    if not expected:
        raise InvalidRunError("the peer found nothing")
    for run in our_runs + their_runs:
        if (found := Counter(run.value)) != expected:
            missing, extra = sorted(expected - found), sorted(found - expected)
            raise InvalidRunError(
                f"the results differ from the peer's: {len(missing)} missing {missing[:5]}, "
                f"{len(extra)} extra {extra[:5]}"
            )
    return [run.milliseconds for run in our_runs], [run.milliseconds for run in their_runs], expected.total()
