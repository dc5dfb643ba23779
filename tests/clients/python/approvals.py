"""Usage: approvals.py REVISION SERVER...

Answers the server's questions through the official Python client. The server must have the probe pack.
"""

import asyncio
import os
import sys
from collections.abc import Callable
from pathlib import Path

from mcp import Client, MCPError, StdioServerParameters
from mcp.client import ClientRequestContext
from mcp.types import CallToolResult, ElicitRequestParams, ElicitResult, InputRequiredResult, TextContent

LAST_WITH_HANDSHAKE = "2025-11-25"
TOOL = "probe_sensitive"
LOG = Path("log")
PROTECTED = Path(".mcp.json")
ONCE = ElicitResult(action="accept", content={"answer": "once"})


class Person:
    """Gives the answers that were lined up, and keeps what it was shown."""

    def __init__(self) -> None:
        self.answers: list[Callable[[], ElicitResult]] = []
        self.shown: list[str] = []

    async def __call__(self, context: ClientRequestContext, params: ElicitRequestParams) -> ElicitResult:
        self.shown.append(params.message)
        return self.answers.pop(0)()


def midway(text: str) -> dict[str, object]:
    """Arguments that add a line to the log, and only then have to ask."""
    mark = {"path": str(LOG), "content": f"{text}\n", "mode": "append"}
    steps = [
        {"do": "call", "tool": "fs.write", "arguments": mark},
        {"do": "write", "path": str(PROTECTED), "text": text},
    ]
    return {"steps": steps}


def text_of(result: CallToolResult) -> str:
    [block] = result.content
    assert isinstance(block, TextContent), result
    return block.text


async def approve_and_decline(client: Client, person: Person) -> None:
    person.answers = [lambda: ElicitResult(action="decline"), lambda: ONCE]
    declined = await client.call_tool(TOOL, midway("declined"))
    assert declined.is_error and "the user declined" in text_of(declined) and not PROTECTED.exists(), declined

    approved = await client.call_tool(TOOL, midway("approved\x1b"))
    assert not approved.is_error and PROTECTED.read_text() == "approved\x1b", approved
    assert "+approved\\u{1b}" in person.shown[-1] and "\x1b" not in person.shown[-1], person.shown


async def change_the_file_meanwhile(client: Client, person: Person) -> None:
    def edit_then_approve() -> ElicitResult:
        PROTECTED.write_text("mine")
        return ONCE

    person.answers = [edit_then_approve]
    stale = await client.call_tool(TOOL, midway("stale"))
    assert stale.is_error and "changed while waiting" in text_of(stale) and PROTECTED.read_text() == "mine", stale


async def replay(client: Client, person: Person, has_state: bool) -> None:
    arguments = midway("replayed")
    if not has_state:
        # The client holds nothing that it could send again: the same call is a new question.
        person.answers = [lambda: ONCE, lambda: ElicitResult(action="cancel")]
        assert not (await client.call_tool(TOOL, arguments)).is_error
        PROTECTED.write_text("mine")
        assert (await client.call_tool(TOOL, arguments)).is_error
        return

    asked = await client.session.call_tool(TOOL, arguments, allow_input_required=True)
    assert isinstance(asked, InputRequiredResult) and asked.input_requests, asked
    [key] = asked.input_requests

    async def answer() -> CallToolResult:
        return await client.call_tool(TOOL, arguments, input_responses={key: ONCE}, request_state=asked.request_state)

    assert not (await answer()).is_error and PROTECTED.read_text() == "replayed"
    PROTECTED.write_text("mine")
    try:
        replayed = await answer()
    except MCPError as error:
        assert "used up" in str(error), error
    else:
        raise AssertionError(replayed)


async def main(revision: str, command: str, *args: str) -> None:
    server = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    has_state, person = revision > LAST_WITH_HANDSHAKE, Person()
    mode = "auto" if has_state else "legacy"
    async with Client(server, mode=mode, read_timeout_seconds=120, elicitation_callback=person) as client:
        assert client.protocol_version == revision, client.protocol_version
        await approve_and_decline(client, person)
        await change_the_file_meanwhile(client, person)
        await replay(client, person, has_state)

    assert not person.answers and PROTECTED.read_text() == "mine"
    # One line for each call, however many requests it took.
    calls = ["declined", "approved\x1b", "stale"] + ["replayed"] * (1 if has_state else 2)
    assert LOG.read_text().splitlines() == calls, LOG.read_text()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
