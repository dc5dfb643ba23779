"""Starting Toolcrib and its peers on the tree, with a scratch home."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

from .measure import InvalidRunError, Timed
from .rpc import Server

PEERS = Path(__file__).parent / "peers"
SERVER_FILESYSTEM = Path(__file__).parents[1] / "servers/node_modules/@modelcontextprotocol/server-filesystem"

# As a `limit` and as `result_chars`, it lets the timed call return everything, as ripgrep does.
UNLIMITED = 100_000_000

# These make ripgrep visit what Toolcrib visits: dot files, but not .git or the names that it hides.
HIDDEN = (".git", ".env", ".env.*", ".ssh", ".aws", ".netrc", "id_rsa", "id_ecdsa", "id_ed25519")
SAME_FILES = ("--hidden", "--no-require-git", "--no-ignore-parent", *(f"--glob=!{name}" for name in HIDDEN))


class Sides:
    def __init__(self, binary: Path, build: Path, tree: Path, scratch: Path, cache: Path) -> None:
        self.tree = tree
        self.scratch = scratch
        # Unlike the scratch folder, it outlasts the run.
        self.cache = cache
        self.binary = binary
        # Where cargo put the workspace's other programs.
        self.build = build
        self._rg = shutil.which("rg") or "rg"
        # A version manager's shim would add its own start to the peer's.
        self.node = _printed("node", "--print", "process.execPath")
        home, toolcrib_home = scratch / "home", scratch / "toolcrib"
        home.mkdir()
        toolcrib_home.mkdir()
        (toolcrib_home / "config.toml").write_text(f"[limits]\nresult_chars = {UNLIMITED}\n")
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TOOLCRIB_HOME": str(toolcrib_home)}
        self.compiled = toolcrib_home / "cache"
        # Every figure is for a warm start, so the packs are compiled into the cache here.
        with self.toolcrib() as server:
            server.call("fs_list")
            server.call("exec_list")

    def toolcrib(self, *flags: str, **variables: str) -> Server:
        return Server([str(self.binary), "serve", *flags], self.tree, self.environment | variables)

    def audited_calls(self, tool: str) -> int:
        """How many of a tool's calls Toolcrib's audit log has seen to their end."""
        files = Path(self.environment["TOOLCRIB_HOME"]).glob("data/audit/*")
        events = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
        return sum(event["tool"] == tool and event["event"] == "ended" for event in events)

    def server_filesystem(self) -> Server:
        command = [self.node, str(SERVER_FILESYSTEM / "dist/index.js"), str(self.tree)]
        return Server(command, self.tree, self.environment)

    def ripgrep(self, arguments: Sequence[str]) -> Timed[str]:
        """What it prints, timed from its start to its exit: it has no server to keep running."""
        return self.program([self._rg, *arguments, *SAME_FILES])

    def program(self, command: Sequence[str], **variables: str) -> Timed[str]:
        """What a program prints in the tree, timed from its start to its exit."""
        start = perf_counter()
        ran = subprocess.run(
            command, cwd=self.tree, env=self.environment | variables, stdin=subprocess.DEVNULL, capture_output=True
        )
        milliseconds = (perf_counter() - start) * 1000
        if ran.returncode != 0:
            raise InvalidRunError(f"{shlex.join(command)} exited with {ran.returncode}: {ran.stderr.decode()}")
        return Timed(ran.stdout.decode(errors="replace").removesuffix("\n"), milliseconds)

    def describe(self) -> str:
        version = json.loads((SERVER_FILESYSTEM / "package.json").read_text())["version"]
        return (
            f"Measured: {self.binary}, with result_chars = {UNLIMITED}\n"
            f"Peers: {_printed(self._rg, '--version')}; "
            f"server-filesystem {version} on Node.js {_printed(self.node, '--version')}\n"
            f"Every rg command ends with: {shlex.join(SAME_FILES)}"
        )


def _printed(*command: str) -> str:
    """The first line of a command's output."""
    return subprocess.check_output(command, text=True).splitlines()[0]
