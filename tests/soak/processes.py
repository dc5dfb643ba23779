"""The server's descendants, and killing one of them."""

import ctypes
import os
import random
import signal
from pathlib import Path
from threading import Lock
from time import monotonic

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Makes a process that loses its parent a child of this one, so that it is still counted."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")


def descendants(ancestor: int) -> list[int]:
    """Zombies too."""
    parents = {int(name): _parent(int(name)) for name in os.listdir("/proc") if name.isdigit()}  # noqa: PTH208
    found = [ancestor]
    for pid in found:
        found.extend(child for child, parent in parents.items() if parent == pid)
    return found[1:]


def _parent(pid: int) -> int:
    """0 if it is gone."""
    try:
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return 0


class Killer:
    """Kills commands, their children and their supervisors. Each kill accounts for one failure at most."""

    def __init__(self, server: int, rng: random.Random) -> None:
        self._server, self._rng, self._lock = server, rng, Lock()
        self._unclaimed: list[float] = []
        self.kills = self.claimed = 0

    def strike(self) -> None:
        if not (victims := descendants(self._server)):
            return
        pid = ancestor = self._rng.choice(victims)
        try:
            # The descriptor names one process for good, so it is safe to check the id's ancestry and then signal.
            held = os.pidfd_open(pid)
        except OSError:
            return
        try:
            while (ancestor := _parent(ancestor)) not in (0, self._server):
                pass
            if ancestor == self._server:
                with self._lock:
                    signal.pidfd_send_signal(held, signal.SIGKILL)
                    self._unclaimed.append(monotonic())
                    self.kills += 1
        except ProcessLookupError:
            pass
        finally:
            os.close(held)

    def claim(self, since: float) -> bool:
        """Whether there has been a kill since then that no other failure has been put down to."""
        with self._lock:
            time = next((time for time in self._unclaimed if time >= since), None)
            if time is not None:
                self._unclaimed.remove(time)
                self.claimed += 1
            return time is not None
