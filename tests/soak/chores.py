"""What the operator does meanwhile."""

import json
import shutil
from itertools import count
from threading import Event

from bench.measure import InvalidRunError
from bench.web import STATELESS

from .client import Client, Server
from .rig import Rig

PAUSE = 1.0


class Operator:
    def __init__(self, rig: Rig, server: Server) -> None:
        self._rig, self._server, self._turns = rig, server, count()
        self.changes = self.tokens = 0

    def cycle(self, hurry: Event) -> None:
        """Leaves the packs and the tokens as it found them."""
        turn = next(self._turns)
        tenants = [self._rig.tenants[(turn + step) % len(self._rig.tenants)].name for step in (0, 1)]

        def change(command: str, version: str | None) -> None:
            for tenant in tenants:
                self._rig.binary.run("--tenant", tenant, "--yes", command, "churn")
                packs = self._rig.binary.run("--tenant", tenant, "--json", "packs")
                found = next((pack["version"] for pack in json.loads(packs)["packs"] if pack["name"] == "churn"), None)
                if found != version:
                    raise InvalidRunError(f"after {command}, {tenant} has churn {found} and not {version}")
                self.changes += 1
            hurry.wait(PAUSE)

        self._rig.operate("yank", "churn@1.1.0")
        change("install", "1.0.0")
        self._rig.operate("yank", "churn@1.1.0", "--undo")
        change("update", "1.1.0")
        change("rollback", "1.0.0")
        change("remove", None)
        self._host_a_guest(tenants[0], turn)

    def _host_a_guest(self, tenant: str, turn: int) -> None:
        """A token for a workspace with a config of its own, which gets a host of its own."""
        root = self._rig.scratch / f"guest-{turn}"
        (root / ".toolcrib").mkdir(parents=True)
        (root / ".toolcrib/config.toml").write_text(f"[files]\nhidden = ['guest-{turn}']\n")
        token = self._rig.binary.run("token", "add", "guest", "--tenant", tenant, "--root", root)
        guest = Client(self._server, token, "guest", STATELESS)
        guest.call("probe_safe", steps=[{"do": "list", "path": "."}])
        guest.close()
        self._rig.binary.run("token", "revoke", "guest")
        shutil.rmtree(root)
        self.tokens += 1
