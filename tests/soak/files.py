"""Reading and changing files, and the packs that start no program."""

import hashlib

from .agent import Agent, WrongAnswerError
from .client import Answer
from .ledger import COUNTERS, SHARED_LOG
from .rig import LINES, MODULES

CHANGE = r"[Cc]hange (\d+)"


def read(agent: Agent) -> None:
    first = agent.rng.randrange(1, LINES - 50)
    lines = "".join(f"{number}\tline {number} of the long file\n" for number in range(first, first + 20))
    note = f"[Lines {first}-{first + 19} of {LINES}. Go on with offset={first + 20}.]"
    agent.says(lines + note, "fs_read", path="long.txt", offset=first, limit=20)


def grep(agent: Agent) -> None:
    number = agent.rng.randrange(MODULES)
    line = f"src/module_{number}.py:1:def handler_{number}(order):"
    agent.has(line, "fs_grep", pattern=rf"handler_{number}\(", glob="*.py")


def find(agent: Agent) -> None:
    name = f"module_{agent.rng.randrange(MODULES)}.py"
    if agent.rng.random() < 0.5:
        agent.has(f"src/{name}", "fs_glob", pattern=name)
    else:
        agent.has(name, "fs_list", path="src")


def mistake(agent: Agent) -> None:
    agent.expect("not-found", "", "fs_read", path=f"src/{agent.unique()}")
    agent.expect("invalid-arguments", "pattern", "fs_grep", path="src")


def change_own(agent: Agent) -> None:
    """Reads what the last change left, whichever session made it, and then changes it, and perhaps undoes that."""
    path = _own(agent)
    before = agent.tenant.ledger.own[path]
    old, word = before.splitlines()[0], agent.unique()
    agent.has(f"1\t{old}\n", "fs_read", path=path)
    if agent.rng.random() < 0.6:
        change = agent.expect("ok", CHANGE, "fs_edit", path=path, old_string=old, new_string=word)[1]
        _note(agent, before.replace(old, word))
    else:
        change = write_own(agent)
    if agent.rng.random() < 0.2:
        agent.has(f"Undid {change}", "fs_undo", id=change)
        _note(agent, before)


def write_own(agent: Agent) -> str:
    """Returns the change's id."""
    text = f"{agent.unique()}\n" + "filler\n" * 100
    change = agent.expect("ok", CHANGE, "fs_write", path=_own(agent), content=text)[1]
    _note(agent, text)
    return change


def _own(agent: Agent) -> str:
    return f"own/{agent.number}.txt"


def _note(agent: Agent, text: str) -> None:
    ledger = agent.tenant.ledger
    ledger.own[_own(agent)] = text
    if (found := (ledger.root / _own(agent)).read_text()) != text:
        raise WrongAnswerError("the disk", Answer("ok", found), repr(text))


def count_up(agent: Agent) -> None:
    """Of those who read one value, just one may be told that it set the next."""
    number = agent.rng.randrange(COUNTERS)
    path = f"counter-{number}.txt"
    value = int(agent.expect("ok", r"^1\tcount=(\d+);\s*$", "fs_read", path=path)[1])
    answer = agent.attempt("fs_edit", path=path, old_string=f"count={value};", new_string=f"count={value + 1};")
    if answer.kind == "ok":
        agent.tenant.ledger.counted[number].append(value + 1)
    elif answer.kind != "conflict":
        raise WrongAnswerError("fs_edit", answer, "ok or a conflict")


def append(agent: Agent) -> None:
    line = agent.unique()
    agent.expect("ok", CHANGE, "fs_write", path=SHARED_LOG, content=f"{line}\n", mode="append")
    agent.tenant.ledger.appended.append(line)


def abandon_a_write(agent: Agent) -> None:
    ledger, word, cancels = agent.tenant.ledger, agent.unique(), agent.rng.random() < 0.5
    if agent.rng.random() < 0.5:
        ledger.perhaps_appended.append(word)
        agent.abandon("fs_write", cancels=cancels, path=SHARED_LOG, content=f"{word}\n", mode="append")
    else:
        pair = (f"round/{word}.1", f"round/{word}.2")
        ledger.perhaps_made.append(pair)
        edits = [{"path": path, "old_string": "", "new_string": word} for path in pair]
        agent.abandon("fs_patch", cancels=cancels, edits=edits)


def remember(agent: Agent) -> None:
    subject, word = f"agent{agent.number}", agent.unique()
    if agent.memory:
        agent.has(f"The word is {agent.memory}", "memory_recall", query=agent.memory)
        agent.has("Forgot #", "memory_forget", subject=subject)
        agent.memory = None
    agent.has("Remembered as #", "memory_remember", content=f"The word is {word}", subject=subject)
    agent.memory = word


def look_at_code(agent: Agent) -> None:
    number = agent.rng.randrange(MODULES)
    name, path = f"handler_{number}", f"src/module_{number}.py"
    match agent.rng.randrange(3):
        case 0:
            agent.has(name, "code_outline", path=path)
        case 1:
            agent.has(path, "code_symbol", name=name)
        case _:
            agent.has(path, "code_search", query=name, path="src")


def ask_around(agent: Agent) -> None:
    match agent.rng.randrange(5):
        case 0:
            second = agent.rng.randrange(60)
            agent.has(f"1970-01-01T09:00:{second:02}+09:00", "time_convert", time=f"@{second}", to=["Asia/Tokyo"])
        case 1:
            agent.has(hashlib.sha256(b"alpha").hexdigest(), "sec_hash", path="a.txt")
        case 2:
            word = agent.unique()
            agent.has(f"Now: {word}", "agent_todo", todos=[{"content": word, "status": "in_progress"}])
        case 3:
            agent.has("blame", "tools_list", category="git")
        case _:
            agent.has("/git", "sys_which", names=["git"])
