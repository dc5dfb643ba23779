"""Has a binary write each of its stored formats, and keeps them in a new folder for its version."""

import getpass
import json
import os
import pty
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from bench.sshd import ALIAS, sshd

HERE = Path(__file__).resolve().parent
# Stored files name real paths. This one says nothing of the machine, and the test puts its own in its place.
BASE = Path("/tmp/toolcrib-fixture")
SHOP, HOME = BASE / "shop", BASE / "toolcrib"
# An index lasts a year at most, so it is signed with the clock set ahead.
FAR_AHEAD = "2200-01-01 00:00:00"
SIGNER = "Test fixture, never trust"
OPERATOR, RETIRED, AUTHOR = (f"keys/fixture-only-{name}.key" for name in ("operator", "retired", "author"))
# What only this script needs, or is made again when it is missing.
LEFT_OUT = ("home", "sshd", "keeper", ".git", ".env", "sandboxes", "machines", "swept", "*.html", "site.*")


class Maker:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary = binary
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(BASE / "home"),
            "TOOLCRIB_HOME": str(HOME),
            "TOOLCRIB_CACHE": os.environ.get("TOOLCRIB_CACHE", str(scratch / "cache")),
        }

    def run(self, *words: str | Path, typed: str = "", environment: Mapping[str, str] | None = None) -> str:
        ran = subprocess.run(
            words, cwd=SHOP, env=environment or self.environment, input=typed, capture_output=True, text=True
        )
        if ran.returncode != 0:
            sys.exit(f"{' '.join(map(str, words))} exited with {ran.returncode}: {ran.stdout}{ran.stderr}")
        return ran.stdout

    def cli(self, *words: str | Path, typed: str = "") -> str:
        return self.run(self.binary, *words, typed=typed)

    def call(self, tool: str, **arguments: object) -> str:
        return self.cli("--yes", "call", tool, "--args", json.dumps(arguments))

    def on_terminal(self, words: Sequence[str], typed: str) -> None:
        """For what only a person may grant."""
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed.encode())
        subprocess.run(
            [self.binary, *words], cwd=SHOP, env=self.environment, stdin=terminal, stderr=terminal, check=True
        )
        os.close(keyboard)
        os.close(terminal)

    def pack(self) -> Path:
        folder = BASE / "keeper"
        self.cli("pack", "new", "--lang", "rust", folder)
        shutil.copytree(HERE / "pack", folder, dirs_exist_ok=True)
        # A panic's message names its source file.
        cargo = os.environ.get("CARGO_HOME", Path.home() / ".cargo")
        sources = [*Path(cargo).glob("registry/src/*"), self.run("rustc", "--print", "sysroot", environment=os.environ)]
        flags = [f"--remap-path-prefix={str(path).strip()}=src" for path in (folder, *sources)]
        own = {name: self.environment[name] for name in ("TOOLCRIB_HOME", "TOOLCRIB_CACHE")}
        own["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(flags)
        self.run(self.binary, "pack", "build", folder, environment={**os.environ, **own})
        return folder / "keeper.wasm"

    def market(self, pack: Path) -> None:
        (SHOP / "keys").mkdir()
        for key in (OPERATOR, RETIRED):
            self.cli("key", "new", key, "--name", SIGNER)
        self.cli("key", "rotate", RETIRED, AUTHOR)
        self.cli("pack", "sign", pack, "--key", AUTHOR)
        self.cli("market", "init", "market", "--name", "attic", "--key", OPERATOR)
        self.cli("market", "publish", "market", pack, "--key", OPERATOR)
        self.run(
            "faketime", "--exclude-monotonic", FAR_AHEAD, self.binary, "market", "renew", "market", "--key", OPERATOR
        )

    def store(self) -> None:
        self.cli("--yes", "market", "add", "attic", "market", "--key", f"{OPERATOR}.pub")
        self.cli("--yes", "install", "keeper@^1", "--tier", "safe", "--set", "greeting=Welcome")
        self.cli("lock", "--grants", BASE / "grants.toml")

    def decisions(self) -> None:
        self.on_terminal(["trust"], "y\n")
        self.on_terminal(["call", "keeper.tally"], "a\n")
        self.cli("secret", "set", "TOKEN", "--host", "127.0.0.1", typed="made-up-for-the-fixture\n")
        (BASE / "token.txt").write_text(self.cli("token", "add", "acme"))
        self.cli("--yes", "mcp", "add", "bell", "--", "sh", "server.sh")
        with sshd(BASE / "sshd") as config:
            # With no key known, the machine's is pinned.
            (BASE / "sshd/known_hosts").write_text("")
            flags = ("--plain", "--ssh-config", str(config), "--description", "A fixture")
            self.cli("--yes", "machine", "add", "lab", ALIAS, *flags)

    def work(self) -> None:
        self.call("fs.edit", path="notes.txt", old_string="first", new_string="second")
        self.call("fs.write", path="docs/plan.md", content="# Plan\n")
        self.call("memory.remember", content="The shop uses npm", subject="package manager")
        self.call("memory.remember", content="The shop uses pnpm", subject="package manager")
        self.call("agent.todo", todos=[{"content": "Oil the hinges", "status": "in_progress"}])
        self.call("agent.plan", title="Reopen the shop", steps=["Sweep", "Unlock"])
        self.call("exec.run", command="seq 1000")

    def cases(self, pack: Path) -> None:
        class Teapot(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.send_response_only(418)
                self.send_header("Content-Length", "0")
                self.end_headers()

        with HTTPServer(("127.0.0.1", 0), Teapot) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            (BASE / "author").mkdir()
            (BASE / "author/cases.toml").write_text(
                'format = 1\ngenerate.count = 0\n\n[[case]]\nname = "a recorded reply"\ntool = "visit"\n'
                f'args = {{ url = "http://127.0.0.1:{server.server_port}/" }}\nexpect = {{ contains = "Status 418" }}\n'
            )
            self.cli("pack", "test", pack, "--cases", BASE / "author/cases.toml", "--record")
            server.shutdown()

    def everything(self) -> None:
        shutil.copytree(HERE / "seed", BASE, dirs_exist_ok=True)
        (BASE / "home").mkdir()
        (SHOP / ".env").write_text("MADE_UP=1\n")
        self.run("git", "init", "--quiet")
        self.run("git", "add", ".env")
        pack = self.pack()
        self.market(pack)
        self.store()
        self.decisions()
        self.cases(pack)
        self.work()


def check_anonymous(folder: Path) -> None:
    names = {socket.gethostname(), getpass.getuser()} - {"root", "localhost"}
    places = {"/home/", "/Users/", "/root", "root@", "/tmp/", ".cargo", str(Path.home()), str(HERE.parents[2])} - {"/"}
    telling = re.compile("|".join([*map(re.escape, places), *(rf"\b{re.escape(name)}\b" for name in names)]).encode())
    for file in filter(Path.is_file, folder.rglob("*")):
        if found := telling.search(file.read_bytes().replace(bytes(BASE), b"")):
            sys.exit(f"{file.relative_to(folder)} has {found[0]!r}, which is this machine's. Nothing was kept.")


def main(binary: Path) -> None:
    version = subprocess.check_output([binary, "--version"], text=True).split()[-1]
    target = HERE.parent / version
    if target.exists():
        sys.exit(f"{target} exists, and what a version wrote is never made again. Raise the version first.")
    if BASE.exists():
        sys.exit(f"{BASE} is in the way. Remove it, unless this script is running already.")
    BASE.mkdir(mode=0o700)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            Maker(binary, Path(scratch)).everything()
            kept = Path(scratch, "kept")
            shutil.copytree(BASE, kept, ignore=shutil.ignore_patterns(*LEFT_OUT))
            check_anonymous(kept)
            shutil.move(kept, target)
    finally:
        shutil.rmtree(BASE)
    print(f"Wrote {target}. Add it to RELEASES in tests/e2e/released/mod.rs, whose test prints its digest.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
