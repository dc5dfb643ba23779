"""The model that packs may use."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ._values import to_json


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that the model asks for."""

    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it."""


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a chat."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: Sequence[ToolCall] = ()
    """What the assistant asked for."""
    call_id: str | None = None
    """Which of those a tool's message answers."""


@dataclass(frozen=True, slots=True)
class OfferedTool:
    """A tool that the model may ask for."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Chat:
    """What a pack asks of the model. The secrets that its session knows are redacted from it."""

    messages: Sequence[Message]
    tools: Sequence[OfferedTool] = ()
    json_schema: dict[str, Any] | None = None
    max_tokens: int | None = None
    temperature: float | None = None


@dataclass(frozen=True, slots=True)
class Completion:
    """The model's answer."""

    text: str
    calls: Sequence[ToolCall] = ()
    cut: bool = False
    """Whether it stopped at the limit on tokens."""
    tokens: tuple[int, int] | None = None
    """In and out."""


Model: TypeAlias = Callable[[Chat], Completion | str | Awaitable[Completion | str]]


def read_chat(body: str) -> Chat:
    chat = json.loads(body)
    messages = (
        Message(turn["role"], turn["text"], tuple(ToolCall(**c) for c in turn.get("calls", ())), turn.get("call_id"))
        for turn in chat["messages"]
    )
    tools = (OfferedTool(**tool) for tool in chat["tools"])
    return Chat(tuple(messages), tuple(tools), chat["json_schema"], chat["max_tokens"], chat["temperature"])


def write_completion(answer: object) -> str:
    if isinstance(answer, str):
        answer = Completion(answer)
    if not isinstance(answer, Completion):
        raise TypeError(f"A model returns a str or a Completion, and this returned {type(answer).__name__}.")
    calls = [(call.id, call.name, call.arguments) for call in answer.calls]
    return to_json({"text": answer.text, "calls": calls, "cut": answer.cut, "tokens": answer.tokens})
