"""Questions for a person."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

Answer: TypeAlias = Literal["once", "session", "always", "no"]


@dataclass(frozen=True, slots=True)
class ApprovalRequest:
    """A question, worded by the host from resolved paths and real arguments, with control characters escaped."""

    id: str
    session: str
    chain: tuple[str, ...]
    """The tool that was called, then each that it called in turn. The last one is asking."""
    digest: str
    """Of the asking tool's pack."""
    rule: str
    question: str
    """What the tool wants, as one line."""
    detail: str
    """The command, the diff or the arguments."""
    subjects: tuple[str, ...]
    """What `session` and `always` would cover. With none, they count as `once`."""
    for_operator: bool
    """Whether a yes would reach past the session's tenant. Put such a question to the machine's operator."""
    prompt: str
    """All that a person should be shown, with the tool's own words set off from the host's."""


Approver: TypeAlias = Callable[[ApprovalRequest], Answer | bool | Awaitable[Answer | bool]]
"""True is `once`, and False is `no`."""


def read_request(body: str) -> ApprovalRequest:
    whole = json.loads(body)
    request, prompt = whole["request"], whole["prompt"]
    return ApprovalRequest(
        **{key: request[key] for key in ("id", "session", "digest", "rule", "question", "detail", "for_operator")},
        chain=tuple(request["chain"]),
        subjects=tuple(request["subjects"]),
        prompt=f"{prompt['question']}\n{prompt['detail']}{prompt['standing'] or ''}".rstrip("\n"),
    )


def write_answer(answer: object) -> str:
    """Nothing counts as a yes for merely being truthy: "no" is."""
    if isinstance(answer, bool):
        return "once" if answer else "no"
    if isinstance(answer, str) and answer in get_args(Answer):
        return answer
    raise TypeError(f"An approver returns True, False or one of {get_args(Answer)}, and this returned {answer!r}.")
