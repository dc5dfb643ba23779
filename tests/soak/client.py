"""The benchmarks' server and client, with what a soak needs besides: failures as answers, cancels and a clean stop."""

import json
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from bench.measure import InvalidRunError
from bench.web import STATELESS, TIMEOUT, Serving, Session


@dataclass(frozen=True)
class Answer:
    # `ok`, a kind of error, or `rejected` for an error of the protocol.
    kind: str
    text: str


@dataclass(frozen=True)
class Binary:
    path: Path
    environment: Mapping[str, str]

    def run(self, *arguments: object) -> str:
        command = [str(self.path), *map(str, arguments)]
        home = self.environment["HOME"]
        ran = subprocess.run(command, cwd=home, env=self.environment, input="", capture_output=True, text=True)
        if ran.returncode != 0:
            raise InvalidRunError(f"{shlex.join(command)} exited with {ran.returncode}: {ran.stdout}{ran.stderr}")
        return ran.stdout.strip()


class Server(Serving):
    """One in a home that is set up already."""

    def __init__(self, binary: Binary, log: Path) -> None:
        watcher = binary.run("token", "add", "watcher", "--metrics")
        with log.open("wb") as errors:
            super().__init__(binary.path, [], binary.environment, watcher, errors)
        self.pid = self._process.pid

    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def stop(self) -> int:
        self._process.terminate()
        return self._process.wait(TIMEOUT)


class Client(Session):
    def __init__(self, server: Server, token: str, name: str, revision: str) -> None:
        super().__init__(server, token, name, revision)
        self._server = server
        self.has_handshake = revision != STATELESS

    def ask(self, tool: str, arguments: Mapping[str, object]) -> Answer:
        self.start(tool, **arguments)
        body = self._receive()
        events = [line.removeprefix("data:") for line in body.splitlines() if line.startswith("data:")]
        messages = [json.loads(event) for event in events or [body] if event.strip()]
        answers = [message for message in messages if message.get("id") == self._requests]
        if len(answers) != 1:
            raise InvalidRunError(f"{tool} got {len(answers)} answers: {body[:500]}")
        if error := answers[0].get("error"):
            return Answer("rejected", error["message"])
        result = answers[0]["result"]
        text = result["content"][0]["text"]
        return Answer(*text.split(": ", 1)) if result.get("isError") else Answer("ok", text)

    def cancel(self) -> None:
        """Of the call that was started. With no handshake, hanging up is how."""
        if not self.has_handshake:
            self.close()
            return
        try:
            # Once its stream has begun the server has the call, so the notice cannot overtake it.
            stream = self._connection.getresponse()
        except (OSError, HTTPException) as error:
            raise InvalidRunError(f"the service did not answer: {error!r}") from error
        calling, self._connection = self._connection, self._server.connect()
        self._send({"method": "notifications/cancelled", "params": {"requestId": self._requests}})
        self._receive()
        stream.close()
        calling.close()

    def keep_alive(self) -> None:
        """On a new connection, since the server closes one that has been quiet."""
        self.close()
        self._send({"id": "list", "method": "tools/list", "params": {"_meta": self._meta}})
        self._receive()
        self.close()
