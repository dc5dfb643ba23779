"""One of the agents, which goes through sessions and judges each answer."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from time import sleep

from bench.rpc import REVISION
from bench.web import STATELESS

from .client import Answer, Client, Server
from .rig import SECRET, Tenant

REPEATED = re.compile(r"\n\[[^\n]*the same call [^\n]*times in a row[^\n]*\]$")


class WrongAnswerError(Exception):
    def __init__(self, tool: str, answer: Answer, wanted: object) -> None:
        super().__init__(f"{tool} answered {answer.kind}: {answer.text[:400]!r}, and not {str(wanted)[:200]}")
        self.answer = answer


@dataclass
class Agent:
    number: int
    server: Server
    tenant: Tenant
    rng: random.Random
    # A veteran has one session for the whole run, so that what a session leaks adds up.
    is_veteran: bool
    # By tool and outcome.
    calls: Counter[tuple[str, str]] = field(default_factory=Counter)
    sessions: int = 0
    client: Client | None = None
    # What it last had remembered, which a later session must still find.
    memory: str | None = None
    _serials: "count[int]" = field(default_factory=count)

    def unique(self) -> str:
        return f"a{self.number}n{next(self._serials)}x"

    def session(self) -> Client:
        if not self.client:
            revision = self.rng.choice((REVISION, STATELESS))
            self.sessions += 1
            self.client = Client(self.server, self.tenant.token, self.unique(), revision)
        return self.client

    def leave(self) -> None:
        """Without a word, as most clients do. The server has to end the session and its jobs by itself."""
        if self.client:
            self.client.close()
        self.client = None

    def attempt(self, tool: str, /, **arguments: object) -> Answer:
        answer = self.session().ask(tool, arguments)
        self.calls[tool, answer.kind] += 1
        if SECRET in answer.text:
            raise WrongAnswerError(tool, answer, "one without the hidden file's content")
        return Answer(answer.kind, REPEATED.sub("", answer.text))

    def expect(self, kind: str, pattern: str, tool: str, /, **arguments: object) -> re.Match[str]:
        answer = self.attempt(tool, **arguments)
        if answer.kind != kind or not (found := re.search(pattern, answer.text)):
            raise WrongAnswerError(tool, answer, f"{kind}: /{pattern}/")
        return found

    def has(self, text: str, tool: str, /, **arguments: object) -> None:
        self.expect("ok", re.escape(text), tool, **arguments)

    def says(self, text: str, tool: str, /, **arguments: object) -> None:
        if (answer := self.attempt(tool, **arguments)) != Answer("ok", text):
            raise WrongAnswerError(tool, answer, repr(text))

    def abandon(self, tool: str, /, *, cancels: bool, **arguments: object) -> None:
        """Gives up on a call: before it has begun, or well into it."""
        client = self.session()
        client.start(tool, **arguments)
        sleep(self.rng.choice((0, 0.001, 0.01, 0.1)))
        if cancels:
            client.cancel()
        else:
            client.close()
        self.calls[tool, "cancelled" if cancels else "dropped"] += 1
