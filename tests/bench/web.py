"""The HTTP service, and a thin MCP client for it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from time import perf_counter
from typing import IO, Any, Self
from urllib.parse import urlsplit

from . import resident
from .measure import InvalidRunError, Timed
from .rpc import REVISION
from .sides import Sides

STATELESS = "2026-07-28"
TIMEOUT = 120


class Serving:
    """`serve --http`, which runs for the length of a `with` block. `watcher` is a token for its metrics."""

    def __init__(
        self,
        binary: Path,
        flags: Sequence[str],
        environment: Mapping[str, str],
        watcher: str,
        log: IO[bytes] | None = None,
    ) -> None:
        self._watcher = watcher
        command = [str(binary), "serve", "--http", "0", *flags]
        self._process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log)

    def __enter__(self) -> Self:
        assert self._process.stdout
        self._address = urlsplit(self._process.stdout.readline().decode()).netloc
        if not self._address:
            self.__exit__()
            raise InvalidRunError("the service did not start")
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def connect(self) -> HTTPConnection:
        return HTTPConnection(self._address, timeout=TIMEOUT)

    def metric(self, name: str) -> int:
        """Summed over its labels."""
        connection = self.connect()
        connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {self._watcher}"})
        lines = connection.getresponse().read().decode().splitlines()
        return sum(int(line.split()[-1]) for line in lines if line.startswith(f"toolcrib_{name}"))

    def own_mib(self) -> float:
        return resident.own(self._process.pid)

    def peak_mib(self) -> float:
        return resident.own_peak(self._process.pid)

    def processor_seconds(self) -> float:
        user, system = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Service(Serving):
    """One with a home of its own."""

    def __init__(self, sides: Sides, config: str, *flags: str) -> None:
        self._sides = sides
        self.home = Path(tempfile.mkdtemp(prefix="service-", dir=sides.scratch))
        (self.home / "config.toml").write_text(config)
        self._variables = {"TOOLCRIB_HOME": str(self.home), "TOOLCRIB_CACHE": str(sides.compiled)}
        super().__init__(sides.binary, flags, sides.environment | self._variables, self.token("watcher", "--metrics"))

    def token(self, name: str, *flags: str) -> str:
        return self._sides.program([str(self._sides.binary), "token", "add", name, *flags], **self._variables).value


class Session:
    """A named session of a token, on a connection of its own."""

    def __init__(self, service: Serving, token: str, name: str, revision: str) -> None:
        self._connection = service.connect()
        self._requests = 0
        self._meta: dict[str, object] = {"toolcrib/session": name}
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": revision,
        }
        if revision == STATELESS:
            self._meta["io.modelcontextprotocol/protocolVersion"] = revision
            self._meta["io.modelcontextprotocol/clientCapabilities"] = {}
        else:
            hello = {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
            self._send({"id": 0, "method": "initialize", "params": hello})
            self._receive()
            self._send({"method": "notifications/initialized"})
            self._receive()
        # The server makes a session at the first request that names it.
        self._send({"id": "list", "method": "tools/list", "params": {"_meta": self._meta}})
        self._receive()

    def start(self, tool: str, **arguments: object) -> None:
        """Sends a call without waiting for it."""
        self._requests += 1
        params = {"name": tool, "arguments": arguments, "_meta": self._meta}
        self._send({"id": self._requests, "method": "tools/call", "params": params}, {"Mcp-Name": tool})

    def call(self, tool: str, **arguments: object) -> Timed[str]:
        """The clock stops when the answer's last byte has arrived, before it is parsed."""
        start = perf_counter()
        self.start(tool, **arguments)
        body = self._receive()
        milliseconds = (perf_counter() - start) * 1000
        events = [line.removeprefix("data:") for line in body.splitlines() if line.startswith("data:")]
        message = json.loads(events[-1] if events else body)
        if message.get("id") != self._requests or "result" not in message or message["result"].get("isError"):
            raise InvalidRunError(f"the service answered {tool} with {message}")
        return Timed(message["result"]["content"][0]["text"], milliseconds)

    def close(self) -> None:
        self._connection.close()

    def _send(self, message: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> None:
        headers = {**self._headers, "Mcp-Method": message["method"], **(headers or {})}
        try:
            self._connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}).encode(), headers)
        except OSError as error:
            raise InvalidRunError(f"cannot send to the service: {error!r}") from error

    def _receive(self) -> str:
        try:
            response = self._connection.getresponse()
            body = response.read().decode()
        except (OSError, HTTPException) as error:
            raise InvalidRunError(f"the service did not answer: {error!r}") from error
        if response.status not in (200, 202):
            raise InvalidRunError(f"the service answered {response.status}: {body}")
        if given := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = given
        return body
