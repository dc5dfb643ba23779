"""What a workspace must hold, going by the answers alone."""

import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

COUNTERS = 4
SHARED_LOG = "round/log.txt"


class Ledger:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Each file that only one agent writes, as its last acknowledged change left it.
        self.own: dict[str, str] = {}
        # For each counter, the values that an edit was told it had set.
        self.counted: list[list[int]] = [[] for _ in range(COUNTERS)]
        self.appended: list[str] = []
        # Lines whose call was abandoned, which may be there once or not at all.
        self.perhaps_appended: list[str] = []
        # Pairs of files that an abandoned patch was to create.
        self.perhaps_made: list[tuple[str, str]] = []
        self.commits: list[str] = []
        # git itself refuses two writers.
        self.git_turn = Lock()
        # How many acknowledged writes have been found again.
        self.found = 0
        for number in range(COUNTERS):
            (root / f"counter-{number}.txt").write_text("count=0;\n")
        self._begin_round()

    def settle(self) -> list[str]:
        """How the disk differs. No call may be running."""
        faults = [f"{self.root.name}: {fault}" for fault in self._differences()]
        self.found += len(self.appended)
        shutil.rmtree(self.root / "round")
        self._begin_round()
        return faults

    def _begin_round(self) -> None:
        self.appended, self.perhaps_appended, self.perhaps_made = [], [], []
        (self.root / "round").mkdir()
        (self.root / SHARED_LOG).touch()

    def _differences(self) -> Iterator[str]:
        for path, text in self.own.items():
            if (self.root / path).read_text() != text:
                yield f"{path} is not as its last change left it"
        for number, values in enumerate(self.counted):
            found = (self.root / f"counter-{number}.txt").read_text()
            if sorted(values) != list(range(1, len(values) + 1)) or found != f"count={len(values)};\n":
                yield f"counter {number} has {found!r} after {len(values)} edits, to {len(set(values))} values"
        lines, wanted = Counter((self.root / SHARED_LOG).read_text().splitlines()), Counter(self.appended)
        if lost := wanted - lines:
            yield f"the shared log lacks {list(lost)[:5]}"
        if surplus := lines - wanted - Counter(self.perhaps_appended):
            yield f"the shared log has too many of {list(surplus)[:5]}"
        for pair in self.perhaps_made:
            if sum((self.root / path).exists() for path in pair) == 1:
                yield f"an abandoned patch made just one of {pair}"
        known = {SHARED_LOG, *self.own, *(path for pair in self.perhaps_made for path in pair)}
        present = {
            str(path.relative_to(self.root)) for name in ("own", "round") for path in self.root.glob(f"{name}/*")
        }
        if strays := present - known:
            yield f"a cancelled or refused call left {sorted(strays)[:5]}"
        git = ["git", "log", "--format=%s"]
        subjects = subprocess.check_output(git, cwd=self.root, env={"PATH": os.environ["PATH"]}, text=True).splitlines()
        if lost_commits := set(self.commits) - set(subjects):
            yield f"git lacks the commits {sorted(lost_commits)[:5]}"
