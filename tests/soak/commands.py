"""Calls that start programs. Any of those may be killed under them."""

import re

from .agent import Agent
from .rig import MODULES

JOB = r"Job ([0-9a-f]+) "


def run(agent: Agent) -> None:
    word = agent.unique()
    if agent.rng.random() < 0.8:
        agent.says(word, "exec_run", command=f"echo {word}")
    else:
        agent.expect(
            "failed", rf"^{word}\n\[The command exited with code 3", "exec_run", command="cat && exit 3", stdin=word
        )


def linger(agent: Agent) -> None:
    """Commands that outstay their time, or their shell."""
    if agent.rng.random() < 0.5:
        agent.expect("timeout", "Timed out", "exec_run", command="sleep 600", timeout=0.2)
    else:
        word = agent.unique()
        agent.has(word, "exec_run", command=f"setsid sleep 600 & echo {word}")


def flood(agent: Agent) -> None:
    line = agent.rng.randrange(1, 20_000)
    saved = agent.expect("ok", r"tools_output id=(\w+)", "exec_run", command="seq 20000")[1]
    agent.expect("ok", rf"^(\d+\t)?{line}\b", "tools_output", id=saved, offset=line, limit=1)


def finish_a_job(agent: Agent) -> None:
    word = agent.unique()
    job = agent.expect("ok", JOB, "exec_start", command=f"sleep 0.1 && echo {word}")[1]
    # A wait also ends when the output pauses.
    while "is running" in agent.expect("ok", f"{word}|is running", "exec_tail", id=job, offset=0, wait=30).string:
        pass
    agent.expect("ok", rf"^{word}\n\[Job {job} exited with code 0", "exec_tail", id=job, offset=0)


def kill_a_job(agent: Agent) -> None:
    word = agent.unique()
    job = agent.expect("ok", JOB + "is running", "exec_start", command=f"echo {word} && sleep 600", ready=word)[1]
    try:
        agent.has(job, "exec_list")
    finally:
        # One in two is left for the end of its session.
        if agent.is_veteran or agent.rng.random() < 0.5:
            agent.has(f"Job {job} was killed", "exec_kill", id=job)


def cancel(agent: Agent) -> None:
    """If the command goes on, the ledger finds its file."""
    agent.abandon("exec_run", cancels=True, command=f"sleep 10 && touch round/{agent.unique()}")


def hang_up(agent: Agent) -> None:
    agent.abandon("exec_run", cancels=False, command="sleep 0.5")


def read_history(agent: Agent) -> None:
    number = agent.rng.randrange(MODULES)
    match agent.rng.randrange(3):
        case 0:
            agent.has("main", "git_status")
        case 1:
            agent.has("Start", "git_log", paths=[f"src/module_{number}.py"])
        case _:
            agent.has(f"def handler_{number}(", "git_show", revision=f"HEAD:src/module_{number}.py")


def commit(agent: Agent) -> None:
    ledger, word = agent.tenant.ledger, agent.unique()
    if not ledger.git_turn.acquire(blocking=False):
        return
    try:
        # A git that was killed leaves these, and its user would do the same.
        for lock in [*ledger.root.glob(".git/*.lock"), *ledger.root.glob(".git/refs/heads/*.lock")]:
            lock.unlink()
        (ledger.root / "notes.txt").write_text(word)
        agent.expect("ok", f"Committed .*{re.escape(word)}", "git_commit", message=word, paths=["notes.txt"])
        ledger.commits.append(word)
    finally:
        ledger.git_turn.release()
