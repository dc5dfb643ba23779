"""The benchmarks. To add one, write a module with a `run` and list it here."""

from collections.abc import Callable, Iterator

from ..measure import Comparison
from ..sides import Sides
from . import command, glob, grep, memory, read, start

CASES: dict[str, Callable[[Sides], Iterator[Comparison]]] = {
    "grep": grep.run,
    "glob": glob.run,
    "read": read.run,
    "start": start.run,
    "memory": memory.run,
    "exec": command.run,
}
