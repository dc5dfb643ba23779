"""A thin MCP client over stdio, the same for every server. An SDK's own time would hide theirs."""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from . import resident
from .measure import InvalidRunError, Timed

# The latest that every measured server speaks.
REVISION = "2025-11-25"


class Server:
    """A server's process, which runs for the length of a `with` block."""

    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self._name = " ".join(command)
        self._requests = 0
        # How many times it has told of its progress.
        self.reports = 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        self._process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )

    def __enter__(self) -> Self:
        client = {"name": "bench", "version": "1"}
        try:
            self.request("initialize", {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client})
            self._send({"method": "notifications/initialized"})
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def request(self, method: str, params: Mapping[str, object]) -> Timed[Any]:
        """The result. The clock stops when its last byte has arrived, before it is parsed."""
        assert self._process.stdout
        self._requests += 1
        start = perf_counter()
        self._send({"id": self._requests, "method": method, "params": params})
        while line := self._process.stdout.readline():
            milliseconds = (perf_counter() - start) * 1000
            message = json.loads(line)
            if "method" in message:
                self.reports += message["method"] == "notifications/progress"
                continue
            if message["id"] != self._requests or "result" not in message or message["result"].get("isError"):
                raise InvalidRunError(f"{self._name} answered {method} with {message}")
            return Timed(message["result"], milliseconds)
        raise self._ended()

    def call(self, tool: str, **arguments: object) -> Timed[str]:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        # A benchmark repeats its calls on purpose, so the notice about that is left out.
        text = re.sub(r"\n\[[^\n]*the same call [^\n]*times in a row[^\n]*\]$", "", result.value["content"][0]["text"])
        return Timed(text, result.milliseconds)

    def call_with_progress(self, tool: str, **arguments: object) -> Timed[str]:
        result = self.request("tools/call", {"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}})
        return Timed(result.value["content"][0]["text"], result.milliseconds)

    def resident_mib(self) -> float:
        return resident.whole(self._process.pid)

    def peak_mib(self) -> float:
        return resident.own_peak(self._process.pid)

    def _send(self, message: Mapping[str, object]) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._ended() from None

    def _ended(self) -> InvalidRunError:
        self._log.seek(0)
        return InvalidRunError(f"{self._name} ended early: {self._log.read().decode(errors='replace')}")
