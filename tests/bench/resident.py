"""A process's memory, in MiB."""

import re
from pathlib import Path


def _status(pid: int) -> dict[str, float]:
    sizes = re.findall(r"^(\w+):\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return {name: int(kib) / 1024 for name, kib in sizes}


def whole(pid: int) -> float:
    return _status(pid)["VmRSS"]


def own(pid: int) -> float:
    """Without the pages of the binary and of compiled packs, which are many, and would hide any growth."""
    return _status(pid)["RssAnon"]


def own_peak(pid: int) -> float:
    """The kernel keeps only the peak of the whole, so the pages of files are taken off that."""
    status = _status(pid)
    return max(status["VmHWM"] - status["RssFile"], status["RssAnon"])
