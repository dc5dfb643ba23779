"""What the server holds, and the rule for whether that levels off."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .processes import descendants
from .rig import AUDIT_FILE_SIZE, TENANTS, Rig

MIB = 1 << 20

Reading = Mapping[str, float]

# How much each gauge may rise from the middle third of the rounds to the last.
SLACK = {
    "resident MiB": 16,
    "anonymous MiB": 8,
    "mappings": 64,
    "descriptors": 8,
    "threads": 2,
    "processes": 0,
    "mounts": 0,
    "namespaces": 0,
    "cgroups": 0,
    "files": 100,
    "disk MiB": 4,
    # Each tenant's goes up and down by one file.
    "audit MiB": TENANTS * AUDIT_FILE_SIZE / MIB / 2,
}


class Trend(NamedTuple):
    gauge: str
    middle: float
    last: float

    @property
    def is_level(self) -> bool:
        return self.last - self.middle <= SLACK[self.gauge]


def trends(readings: Sequence[Reading]) -> list[Trend]:
    """The first third is left out, since caches and heaps are filling then."""
    third = len(readings) // 3
    parts = (readings[-2 * third : -third], readings[-third:])
    return [Trend(gauge, *(median(reading[gauge] for reading in part) for part in parts)) for gauge in SLACK]


def of_process(server: int) -> dict[str, float]:
    """Those that are cheap enough to read under load."""
    proc = Path(f"/proc/{server}")
    status = dict(re.findall(r"^(\w+):\s+(\d+)", (proc / "status").read_text(), re.MULTILINE))
    return {
        "resident MiB": int(status["VmRSS"]) / 1024,
        "anonymous MiB": int(status["RssAnon"]) / 1024,
        "descriptors": sum(1 for _ in (proc / "fd").iterdir()),
        "threads": int(status["Threads"]),
    }


def at_rest(rig: Rig, server: int) -> Reading:
    proc = Path(f"/proc/{server}")
    others = [pid for pid in descendants(os.getpid()) if pid != server]
    held = _targets([*(proc / "fd").iterdir(), *(Path(f"/proc/{pid}/ns/mnt") for pid in others)])
    sizes = _sizes((rig.home, rig.temporary, rig.cache))
    audit = sum(size for path, size in sizes.items() if path.parent.name == "audit")
    groups = (group for _, names, _ in os.walk("/sys/fs/cgroup") for group in names)
    return of_process(server) | {
        "mappings": len((proc / "maps").read_bytes().splitlines()),
        "processes": len(others),
        "mounts": len((proc / "mountinfo").read_bytes().splitlines()),
        # A sandbox's mounts are in a namespace of its own, and last as long as that does.
        "namespaces": len({target for target in held if target.startswith("mnt:")}),
        "cgroups": sum(group.startswith(f"toolcrib-{server}-") for group in groups),
        "files": sum(not path.is_dir() for path in sizes),
        "disk MiB": (sum(sizes.values()) - audit) / MIB,
        "audit MiB": audit / MIB,
    }


def _targets(links: Iterable[Path]) -> list[str]:
    targets = []
    for link in links:
        with suppress(OSError):
            targets.append(str(link.readlink()))
    return targets


def _sizes(folders: Iterable[Path]) -> dict[Path, int]:
    sizes = {}
    for folder in folders:
        for parent, inner, files in os.walk(folder):
            for path in (Path(parent, name) for name in inner + files):
                with suppress(FileNotFoundError):
                    sizes[path] = path.lstat().st_size
    return sizes
