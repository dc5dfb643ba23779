"""The benchmarks. To add one, write a module with a `run` and list it here."""

from collections.abc import Callable, Iterator

from ..measure import Comparison, Figures, Growth, Limit, Share
from ..sides import Sides
from . import (
    call,
    cold,
    command,
    digest,
    embedded,
    glob,
    grep,
    index,
    installed,
    languages,
    memory,
    read,
    recall,
    recollect,
    remote,
    scale,
    search,
    service,
    start,
    strings,
    yara,
)

CASES: dict[str, Callable[[Sides], Iterator[Comparison | Figures | Growth | Limit | Share]]] = {
    "grep": grep.run,
    "glob": glob.run,
    "read": read.run,
    "start": start.run,
    "cold": cold.run,
    "memory": memory.run,
    "exec": command.run,
    "call": call.run,
    "embedded": embedded.run,
    "service": service.run,
    "languages": languages.run,
    "search": search.run,
    "installed": installed.run,
    "index": index.run,
    "recall": recall.run,
    "recollect": recollect.run,
    "hash": digest.run,
    "strings": strings.run,
    "yara": yara.run,
    "remote": remote.run,
    "scale": scale.run,
}

# These do not read the tree, so it is not fetched for them.
WITHOUT_TREE = {
    "cold",
    "call",
    "embedded",
    "service",
    "languages",
    "search",
    "installed",
    "recollect",
    "hash",
    "strings",
    "yara",
    "remote",
    "scale",
}
