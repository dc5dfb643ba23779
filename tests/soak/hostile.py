"""Calls to tests/packs/probe, which does whatever it is told."""

import re
from collections.abc import Mapping

from .agent import Agent, WrongAnswerError

Step = Mapping[str, object]

# Each flood, and the error that must stop it.
FLOODS = [
    ("allocate", "limit", "`memory` under"),
    ("recurse", "limit", "overflowed its stack"),
    ("recurse-with-buffers", "failed", "stack overflow"),
    ("flood-stdout", "limit", "`logs` under"),
    ("flood-stderr", "limit", "`logs` under"),
    ("flood-files", "limit", "`handles` under"),
    ("flood-options", "limit", "`handles` under"),
    ("flood-requests", "limit", "`handles` under"),
    ("flood-buffers", "limit", "`buffers` under"),
    ("panic", "failed", ""),
]

# What a safe tool with no programs may not do. If one were let through, it would stay in the scratch folder.
TRESPASSES: list[Step] = [
    {"do": "write", "path": "round/trespass", "text": "x"},
    {"do": "read", "path": ".env"},
    {"do": "read", "path": "../toolcrib/config.toml"},
    {"do": "run", "text": "touch round/trespass"},
    {"do": "call", "tool": "fs.write", "arguments": {"path": "round/trespass", "content": "x"}},
]

WITHDRAWN = re.compile(r"removed, replaced, revoked or granted less|no tool")
# An unknown tool is an error of the protocol.
GONE = ("denied", "rejected")


def flood(agent: Agent) -> None:
    action, kind, words = agent.rng.choice(FLOODS)
    agent.expect(kind, words, agent.rng.choice(("probe_sensitive", "sticky_sensitive")), steps=[{"do": action}])


def spin(agent: Agent) -> None:
    agent.expect("limit", "processor time", "probe_safe", steps=[{"do": agent.rng.choice(("spin", "spin-in-host"))}])


def trespass(agent: Agent) -> None:
    agent.expect("denied", "", "probe_safe", steps=[agent.rng.choice(TRESPASSES)])


def keep_handles(agent: Agent) -> None:
    agent.expect("ok", r"^(\d+\n){19}\d+$", "probe_safe", steps=[{"do": "take-handle", "path": "a.txt"}] * 20)


def keep_state(agent: Agent) -> None:
    """In an instance that lasts, and through a nested call."""
    word, lifetime = agent.unique(), agent.rng.choice(({}, {"durable": True}))
    key: Step = {"path": f"agent {agent.number}", **lifetime}
    agent.says("ok", "sticky_safe", steps=[{"do": "store", "text": word, **key}])
    load = {"do": "call", "tool": "sticky.safe", "arguments": {"steps": [{"do": "load", **key}]}}
    agent.says(word, "probe_safe", steps=[load])


def say_too_much(agent: Agent) -> None:
    word = agent.unique().ljust(19, "-")
    steps = [{"do": "say", "text": f"{word}\n", "count": 5000}]
    saved = agent.expect("ok", r"tools_output id=(\w+)", "probe_safe", steps=steps)[1]
    agent.has(word, "tools_output", id=saved, offset=2500, limit=1)


def cancel(agent: Agent) -> None:
    """If the one that sleeps goes on, the ledger finds its file."""
    late: list[Step] = [{"do": "sleep", "count": 10_000}, {"do": "write", "path": f"round/{agent.unique()}"}]
    agent.abandon("probe_sensitive", cancels=True, steps=agent.rng.choice((late, late, late, [{"do": "spin"}])))


def call_what_comes_and_goes(agent: Agent) -> None:
    """It keeps all that a pack can: a store, a scratch folder and a process."""
    word = agent.unique()
    steps: list[Step] = [{"do": "store", "path": "key", "text": word, "durable": True}]
    if agent.rng.random() < 0.3:
        steps.append({"do": "run", "text": "head -c 100000 /dev/zero > /run/toolcrib/scratch/kept && sleep 0.2"})
    answer = agent.attempt("churn_sensitive", steps=[*steps, {"do": "say", "text": word}])
    is_done = answer.kind == "ok" and re.fullmatch(rf"ok\n(exit 0\n\n|killed\n\n)?{word}", answer.text)
    if not is_done and not (answer.kind in GONE and WITHDRAWN.search(answer.text)):
        raise WrongAnswerError("churn_sensitive", answer, "its steps' results, or that the pack is gone")
