"""A scratch home with its tenants, their workspaces and a signed market."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.stock import with_manifest

from .client import Binary
from .ledger import Ledger

MANIFEST = Path(__file__).parents[1] / "packs/probe/pack.toml"
TENANTS = 4
# Tenants share them, so that commits race between hosts as well as between sessions.
ROOTS = 2
MODULES = 40
LINES = 3000
SECRET = "hidden-3f9c2a71"
AUDIT_FILES = 16
AUDIT_FILE_SIZE = 8 << 20

CONFIG = """\
[limits]
cpu = "2s"
memory = "64MiB"
buffers = "16MiB"

[http]
session_idle = "{idle}s"
"""


@dataclass(frozen=True)
class Tenant:
    name: str
    token: str
    ledger: Ledger


class Rig:
    def __init__(self, binary: Path, probe: Path, scratch: Path, cache: Path, idle: int) -> None:
        self.scratch, self.home, self.temporary = scratch, scratch / "toolcrib", scratch / "tmp"
        self.cache, self.idle = cache, idle
        for folder in (self.home, self.temporary, scratch / "home"):
            folder.mkdir()
        (self.home / "config.toml").write_text(CONFIG.format(idle=idle))
        folders = {
            "HOME": scratch / "home",
            "TMPDIR": self.temporary,
            "TOOLCRIB_HOME": self.home,
            "TOOLCRIB_CACHE": cache,
        }
        self.binary = Binary(binary, {"PATH": os.environ["PATH"]} | {name: str(at) for name, at in folders.items()})
        self._market, self._key = scratch / "market", scratch / "key"
        self._stock(probe.read_bytes())
        self.ledgers = [Ledger(self._workspace(scratch / f"root-{number}")) for number in range(ROOTS)]
        self.tenants = [self._tenant(f"tenant-{number}", self.ledgers[number % ROOTS]) for number in range(TENANTS)]

    def operate(self, command: str, *arguments: object) -> None:
        self.binary.run("market", command, self._market, *arguments, "--key", self._key)

    def _stock(self, probe: bytes) -> None:
        """The misbehaving pack under three names. `sticky` keeps its instance, and `churn` comes and goes."""
        self.binary.run("key", "new", self._key, "--name", "Soak")
        self.operate("init")
        packs = [("probe", "1.0.0"), ("sticky", "1.0.0"), ("churn", "1.0.0"), ("churn", "1.1.0")]
        for name, version in packs:
            text = MANIFEST.read_text().replace('name = "probe"', f'name = "{name}"').replace("1.0.0", version)
            text = text.replace('"call"', '"session"') if name == "sticky" else text
            text = text.replace('tools = "*"', 'programs = "*"') if name == "churn" else text
            file = self.scratch / f"{name}-{version}.wasm"
            file.write_bytes(with_manifest(probe, text))
            self.binary.run("pack", "sign", file, "--key", self._key)
            self.operate("publish", file)

    def _workspace(self, root: Path) -> Path:
        (root / "src").mkdir(parents=True)
        for number in range(MODULES):
            (root / f"src/module_{number}.py").write_text(f"def handler_{number}(order):\n    return {number}\n")
        (root / "long.txt").write_text("".join(f"line {number} of the long file\n" for number in range(1, LINES + 1)))
        (root / "a.txt").write_text("alpha")
        (root / ".env").write_text(f"KEY={SECRET}\n")
        (root / ".gitignore").write_text("/own\n/round\n.env\n")
        # A tenant's commands never get the user's identity.
        settings = [("config", "user.name", "Soak"), ("config", "user.email", "soak@example.com")]
        for step in [
            ("init", "-b", "main"),
            *settings,
            ("config", "gc.auto", "0"),
            ("add", "."),
            ("commit", "-mStart"),
        ]:
            subprocess.run(["git", *step], cwd=root, env=self.binary.environment, check=True, capture_output=True)
        return root

    def _tenant(self, name: str, ledger: Ledger) -> Tenant:
        token = self.binary.run("token", "add", name, "--root", ledger.root, "--tier", "dangerous", "--mode", "auto")
        self.binary.run("--tenant", name, "market", "add", "soak", self._market, "--key", f"{self._key}.pub")
        self.binary.run("--tenant", name, "--yes", "install", "probe", "sticky")
        # A full audit log, of holes: the run's own would not reach the bound.
        audit = self.home / "data/tenants" / name / "audit"
        audit.mkdir(mode=0o700, exist_ok=True)
        for number in range(1, AUDIT_FILES + 1):
            with (audit / f"{number:08}.jsonl").open("ab") as file:
                file.truncate(AUDIT_FILE_SIZE)
        return Tenant(name, token, ledger)
