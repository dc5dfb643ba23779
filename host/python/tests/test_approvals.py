"""Questions, and the callbacks that answer them."""

import asyncio
import threading
from pathlib import Path
from typing import Any

import pytest
import toolcrib
from support import Open, Style

PROTECTED = {"path": ".mcp.json", "content": "{}\n"}


def test_with_no_approver_a_question_is_a_refusal(open_session: Open, call: Style, root: Path) -> None:
    with pytest.raises(toolcrib.Denied, match="no way to ask"):
        call(open_session(), "fs.write", PROTECTED)
    assert not (root / ".mcp.json").exists()


@pytest.mark.parametrize("kind", ["plain", "async", "awaitable"])
@pytest.mark.parametrize("answer", [True, "once", False, "no"])
def test_the_answer_decides(open_session: Open, call: Style, root: Path, kind: str, answer: toolcrib.Answer) -> None:
    asked: list[toolcrib.ApprovalRequest] = []

    def plain(request: toolcrib.ApprovalRequest) -> toolcrib.Answer:
        asked.append(request)
        return answer

    async def later(request: toolcrib.ApprovalRequest) -> toolcrib.Answer:
        await asyncio.sleep(0)
        return plain(request)

    approvers: dict[str, toolcrib.Approver] = {"plain": plain, "async": later, "awaitable": lambda one: later(one)}
    session = open_session(approvers[kind])
    if answer in (True, "once"):
        call(session, "fs.write", PROTECTED)
        assert (root / ".mcp.json").read_text() == "{}\n"
    else:
        with pytest.raises(toolcrib.Denied, match="declined"):
            call(session, "fs.write", PROTECTED)
        assert not (root / ".mcp.json").exists()
    [request] = asked
    assert (request.chain, request.rule, request.session) == (("fs.write",), "protected", session.id)
    assert "+{}" in request.detail
    assert request.prompt.startswith(request.question)
    assert "  | +{}" in request.prompt


@pytest.mark.parametrize("answer", [None, 1, "yes", ["once"]])
def test_any_other_answer_is_no(open_session: Open, call: Style, answer: Any) -> None:  # noqa: ANN401
    with pytest.raises(toolcrib.Denied) as denied:
        call(open_session(lambda _: answer), "fs.write", PROTECTED)
    assert "An approver returns True, False or" in str(denied.value.__cause__)


def test_an_exception_is_no_and_is_not_lost(open_session: Open, call: Style, caplog: pytest.LogCaptureFixture) -> None:
    async def broken(_: toolcrib.ApprovalRequest) -> bool:
        raise ConnectionError("the user is away")

    with pytest.raises(toolcrib.Denied) as denied:
        call(open_session(broken), "fs.write", PROTECTED)
    assert isinstance(denied.value.__cause__, ConnectionError)
    assert "the user is away" in caplog.text


def test_an_answer_can_stand_for_the_session(open_session: Open) -> None:
    asked = []

    def approve(request: toolcrib.ApprovalRequest) -> toolcrib.Answer:
        asked.append(request.subjects)
        return "session"

    session = open_session(approve, config='[rules]\nask = ["fs.list"]')
    session.call("fs.list")
    session.call("fs.list", {"path": "."})
    assert len(asked) == 1
    assert asked[0]


def test_a_calls_approver_replaces_the_sessions(open_session: Open, call: Style, root: Path) -> None:
    call(open_session(lambda _: False), "fs.write", PROTECTED, approver=lambda _: True)
    assert (root / ".mcp.json").exists()


def test_an_approver_can_call_tools(open_session: Open, call: Style, root: Path) -> None:
    session: toolcrib.Session = open_session(
        lambda _: "ship it" in session.call("fs.read", {"path": "notes.md"}).text, config="[limits]\ncalls = 1"
    )
    call(session, "fs.write", PROTECTED)
    assert (root / ".mcp.json").exists()


def test_a_question_that_expires_cancels_its_approver(open_session: Open, call: Style) -> None:
    cancelled = threading.Event()

    async def never(_: toolcrib.ApprovalRequest) -> bool:
        try:
            return await asyncio.Future[bool]()
        finally:
            cancelled.set()

    with pytest.raises(toolcrib.Denied, match="no answer came"):
        call(open_session(never, config='[limits]\napproval_time = "2s"'), "fs.write", PROTECTED)
    cancelled.wait()
