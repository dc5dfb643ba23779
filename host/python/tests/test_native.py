"""Tools that are Python functions."""

import asyncio
import contextvars
import threading
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pytest
import toolcrib
from support import Open, Style, probe, steps
from toolcrib import NativeCall, NativePack, Secret

PROTECTED = {"path": ".mcp.json", "content": "{}\n"}


class Line(TypedDict):
    item: str
    count: NotRequired[int]


@pytest.fixture
def pack() -> NativePack:
    return NativePack("shop", "The shop")


def test_annotations_make_the_schema_that_arguments_are_held_to(
    open_session: Open, call: Style, pack: NativePack
) -> None:
    @pack.tool(tier="safe")
    def place_order(
        lines: list[Line],
        customer: Annotated[int, "Their number"],
        speed: Literal["slow", "fast"] = "slow",
        note: str | None = None,
    ) -> list[object]:
        """Places an order."""
        return [lines, customer, speed, note]

    session = open_session(packs=[pack])
    [tool] = [tool for tool in session.definitions("anthropic") if tool["name"] == "shop_place_order"]
    properties = tool["input_schema"]["properties"]
    assert (tool["description"], tool["input_schema"]["required"]) == ("Places an order.", ["lines", "customer"])
    assert properties["customer"] == {"type": "integer", "description": "Their number"}
    assert (properties["speed"]["enum"], properties["speed"]["default"]) == (["slow", "fast"], "slow")
    assert properties["lines"]["items"]["required"] == ["item"]

    output = call(session, "shop_place_order", {"lines": [{"item": "tea", "count": "2"}], "customer": "7"})
    assert output.data == [[{"item": "tea", "count": 2}], 7, "slow", None]
    assert '"tea"' in output.text
    mistakes: list[dict[str, object]] = [{"speed": "warp"}, {"lines": [{}]}, {"colour": "red"}]
    for wrong in mistakes:
        with pytest.raises(toolcrib.InvalidArguments):
            call(session, "shop.place_order", {"lines": [], "customer": 7, **wrong})


def test_a_schema_can_be_given(open_session: Open, pack: NativePack) -> None:
    schema = {"type": "object", "properties": {"from": {"type": "integer", "minimum": 1}}}
    pack.tool(tier="safe", name="echo", description="Echoes.", parameters=schema)(lambda **given: given)
    session = open_session(packs=[pack])
    assert session.call("shop.echo", {"from": "3"}).data == {"from": 3}
    with pytest.raises(toolcrib.InvalidArguments, match="from"):
        session.call("shop.echo", {"from": 0})


def test_a_bad_definition_says_what_to_do(open_session: Open, pack: NativePack) -> None:
    def dated(day: Path) -> None:
        """Has a type that JSON lacks."""

    def positional(*days: int) -> None:
        """Has no names."""

    add = pack.tool(tier="safe")
    with pytest.raises(TypeError, match=r"shop.dated: `day` has the type .*Path.*give `parameters`"):
        add(dated)
    with pytest.raises(TypeError, match="`days` is positional"):
        add(positional)
    with pytest.raises(ValueError, match="needs a docstring"):
        add(lambda: None)
    with pytest.raises(TypeError, match=r"write \['read=.'\]"):
        pack.tool(tier="safe", allow="read=.")
    pack.tool(tier="safe", name="Bad", description="Is misnamed.")(lambda: None)
    with pytest.raises(ValueError, match="Two tools are named"):
        pack.tool(tier="safe", name="Bad", description="Again.")(lambda: None)
    with pytest.raises(toolcrib.InvalidArguments, match="not a tool name"):
        open_session(packs=[pack])


def test_it_takes_the_same_path_as_any_tool(open_session: Open, call: Style, pack: NativePack) -> None:
    @pack.tool(tier="dangerous", output_cap=400)
    def charge(call: NativeCall) -> str:
        """Charges a card."""
        return f"{call.tool} {call.approved} {call.secret('KEY')}\n" + "line\n" * 1000

    session = open_session(packs=[pack], secrets=[toolcrib.Secret("KEY", "sesame-1234")])
    with pytest.raises(toolcrib.Denied, match="no way to ask"):
        call(session, "shop.charge")
    text = call(session, "shop.charge", approver=lambda _: True).text
    assert text.startswith("shop.charge True ")
    assert "sesame" not in text
    assert len(text) < 1000
    session.mode = "plan"
    with pytest.raises(toolcrib.Denied) as denied:
        call(session, "shop.charge", approver=lambda _: True)
    assert denied.value.rule == "mode"


def test_it_can_report_progress_and_return_pictures(open_session: Open, call: Style, pack: NativePack) -> None:
    drawn = toolcrib.Output("drawn", {"size": 1}, (toolcrib.Image("image/gif", b"GIF89a\xff"),))

    @pack.tool(tier="safe", allow=["env=COLOUR"])
    async def draw(call: NativeCall) -> toolcrib.Output:
        """Draws."""
        call.progress(call.variable("COLOUR") or "", 1, 2)
        return drawn

    seen: list[toolcrib.Progress] = []
    session = open_session(packs=[pack], variables={"COLOUR": "red"})
    assert call(session, "shop.draw", on_progress=seen.append) == drawn
    assert seen == [toolcrib.Progress("red", 1, 2)]
    assert call(session, "shop.draw", on_progress=lambda _: 1 / 0) == drawn


@pytest.mark.parametrize("is_async", [False, True])
def test_what_it_raises_fails_its_call(open_session: Open, call: Style, pack: NativePack, is_async: bool) -> None:
    def fail(how: str) -> object:
        """Fails."""
        if how == "unwritable":
            return object()
        raise {"known": toolcrib.NotFound("No such order.", [7]), "exit": SystemExit(3)}.get(how, ValueError(how))

    async def fail_later(how: str) -> object:
        """Fails."""
        return fail(how)

    pack.tool(tier="safe", name="fail")(fail_later if is_async else fail)
    session = open_session(packs=[pack])
    with pytest.raises(toolcrib.NotFound, match="No such order") as known:
        call(session, "shop.fail", {"how": "known"})
    assert (known.value.data, known.value.ran) == ([7], True)
    with pytest.raises(SystemExit):
        call(session, "shop.fail", {"how": "exit"})
    with pytest.raises(toolcrib.Failed, match="raised ValueError: oops") as unknown:
        call(session, "shop.fail", {"how": "oops"})
    assert isinstance(unknown.value.__cause__, ValueError)
    with pytest.raises(toolcrib.Failed, match="object is not a JSON type"):
        call(session, "shop.fail", {"how": "unwritable"})


def test_it_cannot_name_a_rule_that_did_not_refuse_it(open_session: Open, pack: NativePack) -> None:
    @pack.tool(tier="safe", allow=["tools=fs.read", "read=."])
    def refuse(call: NativeCall, claims: str) -> None:
        """Passes a refusal on."""
        try:
            call.call("fs.read", {"path": ".env"})
        except toolcrib.Denied as denied:
            denied.rule = claims
            raise

    session = open_session(packs=[pack])
    for claims, rule in ("hidden", "hidden"), ("mode", None):
        with pytest.raises(toolcrib.Denied) as denied:
            session.call("shop.refuse", {"claims": claims})
        assert denied.value.rule == rule


def test_it_gets_no_secret_that_is_kept_for_another_pack_or_host(open_session: Open, pack: NativePack) -> None:
    @pack.tool(tier="safe")
    def size(call: NativeCall, name: str, host: str | None = None) -> int:
        """Measures a secret."""
        return len(call.secret(name, host))

    secrets = [Secret("BANK", "sesame", pack="bank"), Secret("SHOP", "four", pack="shop", host="shop.example")]
    session = open_session(packs=[pack], secrets=secrets)
    assert session.call("shop.size", {"name": "SHOP", "host": "shop.example:8443"}).data == 4
    for arguments in {"name": "BANK"}, {"name": "SHOP"}, {"name": "SHOP", "host": "other.example"}:
        with pytest.raises(toolcrib.Failed, match="not set"):
            session.call("shop.size", arguments)


def test_a_transient_failure_is_retried_if_it_says_so(open_session: Open, call: Style, pack: NativePack) -> None:
    runs = iter(range(9))

    @pack.tool(tier="safe", retry_transient=True)
    def flaky() -> int:
        """Works the third time."""
        if (run := next(runs)) < 2:
            raise toolcrib.Transient("Busy.")
        return run

    assert call(open_session(packs=[pack]), "shop.flaky").data == 2


def test_it_runs_where_its_caller_would_expect(open_session: Open, pack: NativePack) -> None:
    user = contextvars.ContextVar[str]("user")

    @pack.tool(tier="safe")
    def plain() -> list[object]:
        """Says where it is."""
        return [user.get(), threading.get_ident()]

    @pack.tool(tier="safe")
    async def later() -> list[object]:
        """Says where it is."""
        return [user.get(), id(asyncio.get_running_loop())]

    async def from_a_loop() -> None:
        user.set("bo")
        assert (await session.acall("shop.later")).data == ["bo", id(asyncio.get_running_loop())]
        name, thread = (await session.acall("shop.plain")).data
        assert (name, thread == threading.get_ident()) == ("bo", False)
        # As in a notebook.
        assert session.call("shop.later").data[0] == "bo"

    session = open_session(packs=[pack])
    user.set("al")
    assert session.call("shop.plain").data == ["al", threading.get_ident()]
    assert session.call("shop.later").data[0] == "al"
    asyncio.run(from_a_loop())


@pytest.mark.parametrize("tool", ["plain", "later", "own_loop"])
def test_a_nested_call_is_held_to_the_tools_authority_and_can_ask(
    open_session: Open, call: Style, pack: NativePack, root: Path, tool: str
) -> None:
    add = pack.tool(tier="sensitive", allow=["tools=fs.write", "read=.", "write=."])

    @add
    def plain(call: NativeCall, tool: str, arguments: dict[str, Any]) -> toolcrib.Output:
        """Calls a tool."""
        return call.call(tool, arguments)

    @add
    async def later(call: NativeCall, tool: str, arguments: dict[str, Any]) -> toolcrib.Output:
        """Calls a tool."""
        return await call.acall(tool, arguments)

    @add
    def own_loop(call: NativeCall, tool: str, arguments: dict[str, Any]) -> toolcrib.Output:
        """Calls a tool."""
        return asyncio.run(call.acall(tool, arguments))

    session = open_session(lambda request: request.chain == (f"shop.{tool}", "fs.write"), packs=[pack])
    call(session, f"shop.{tool}", {"tool": "fs.write", "arguments": PROTECTED})
    assert (root / ".mcp.json").exists()
    with pytest.raises(toolcrib.Denied) as denied:
        call(session, f"shop.{tool}", {"tool": "fs.list", "arguments": {}})
    assert denied.value.rule is not None


def test_packs_and_native_tools_call_each_other(open_session: Open, call: Style, pack: NativePack) -> None:
    @pack.tool(tier="safe", allow=["tools=*"])
    def count(call: NativeCall, left: int) -> str:
        """Counts down, through a guest each time."""
        step = steps({"do": "call", "tool": "shop.count", "arguments": {"left": left - 1}})
        return f"{left} {call.call('probe.safe', step).text}" if left else "go"

    session = open_session(packs=[pack, probe()])
    assert call(session, "shop.count", {"left": 3}).text == "3 2 1 go"
    with pytest.raises(toolcrib.Limit, match="nesting"):
        call(session, "shop.count", {"left": 30})


@pytest.mark.parametrize("tool", ["shop.plain", "shop.later"])
def test_it_can_call_its_session_when_it_holds_the_only_slot(
    open_session: Open, call: Style, pack: NativePack, tool: str
) -> None:
    @pack.tool(tier="safe")
    def plain(left: int) -> str:
        """Starts again."""
        return session.call(*next_call(left)).text

    @pack.tool(tier="safe")
    async def later(left: int) -> str:
        """Starts again."""
        return (await session.acall(*next_call(left))).text

    def next_call(left: int) -> tuple[str, dict[str, object]]:
        return (tool, {"left": left - 1}) if left else ("fs.read", {"path": "notes.md"})

    session = open_session(packs=[pack], config="[limits]\ncalls = 1")
    assert "ship it" in call(session, tool, {"left": 3}).text


def test_a_call_that_would_block_its_own_loop_is_an_error(open_session: Open, call: Style, pack: NativePack) -> None:
    @pack.tool(tier="safe", allow=["tools=*"])
    async def careless(call: NativeCall) -> toolcrib.Output:
        """Forgets to await."""
        return call.call("fs.list")

    with pytest.raises(toolcrib.Failed, match="Use `await acall`"):
        call(open_session(packs=[pack]), "shop.careless")


def test_a_call_that_was_kept_can_do_nothing(open_session: Open, call: Style, pack: NativePack) -> None:
    kept = []

    @pack.tool(tier="safe", allow=["tools=*", "read=."])
    def keep(call: NativeCall) -> None:
        """Keeps its call."""
        kept.append(call)

    call(open_session(packs=[pack]), "shop.keep")
    assert kept[0].cancelled
    with pytest.raises(toolcrib.Failed, match="has ended"):
        kept[0].call("fs.list")


def test_it_can_close_its_own_host(open_session: Open, call: Style, pack: NativePack) -> None:
    @pack.tool(tier="safe")
    def leave() -> None:
        """Closes the host."""
        open_session.hosts[0].close()

    with pytest.raises(toolcrib.Failed, match="closed"):
        call(open_session(packs=[pack]), "shop.leave")
