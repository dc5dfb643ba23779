"""Config, tenants, sub-sessions, definitions and events."""

import asyncio
import json
from pathlib import Path

import pytest
import toolcrib
from support import Open, Style
from toolcrib import Bounds, Folders, Host, NativeCall, NativePack, Secret


def test_no_config_is_read_unless_asked_for(folders: Folders, root: Path, home: Path) -> None:
    assert Folders.user() == folders
    folders.config.mkdir()
    (folders.config / "config.toml").write_text('mode = "plan"')
    assert Host(folders).session(root).mode == "execute"
    assert Host(folders, read_config=True).session(root).mode == "plan"
    assert Host(folders, config='mode = "auto"').session(root).mode == "auto"
    assert not list(home.iterdir())


def test_the_audit_log_is_written_if_asked_for(open_session: Open, folders: Folders) -> None:
    open_session().call("fs.list")
    assert not (folders.data / "audit").exists()
    open_session(audit_log=True).call("fs.list")
    lines = [json.loads(line) for file in folders.data.glob("audit/*") for line in file.read_text().splitlines()]
    assert [line["tool"] for line in lines if line["event"] == "ended"] == ["fs.list"]


def test_a_mistake_names_its_cause(folders: Folders, root: Path) -> None:
    host = Host(folders)
    with pytest.raises(toolcrib.InvalidArguments, match="`mode`"):
        Host(folders, config='mdoe = "plan"')
    with pytest.raises(ValueError, match="not both"):
        Host(folders, config="", read_config=True)
    with pytest.raises(TypeError, match="`pack` is not an option"):
        Host(folders, pack=[])  # type: ignore[call-arg]
    with pytest.raises(TypeError, match="write PackFile"):
        Host(folders, packs=["a.wasm"])  # type: ignore[list-item]
    with pytest.raises(toolcrib.ToolcribError, match=r"absent\.wasm"):
        Host(folders, packs=[toolcrib.PackFile(root / "absent.wasm")])
    with pytest.raises(toolcrib.ToolcribError, match="absent"):
        host.session(root / "absent")
    with pytest.raises(toolcrib.ToolcribError, match="plan"):
        host.session(root, mode="plam")
    with pytest.raises(toolcrib.InvalidArguments, match="not a dialect: use"):
        host.session(root, dialect="nobody")
    with pytest.raises(toolcrib.InvalidArguments, match="not a shape: use openai"):
        host.session(root).definitions("gemini")  # type: ignore[arg-type]
    with pytest.raises(toolcrib.InvalidArguments, match="not a tenant's name"):
        host.tenant("../up")
    with pytest.raises(TypeError, match=r"write \['docs'\]"):
        Bounds(write="docs")
    with pytest.raises(toolcrib.InvalidArguments, match="must be one line"):
        host.set_secrets([Secret("KEY", "a")])


def test_a_host_can_do_without_the_built_in_packs(folders: Folders, root: Path) -> None:
    assert {"fs", "exec", "git"} < set(Host(folders).packs())
    assert Host(folders, built_in=False).session(root).tools() == []


def test_a_pack_can_be_compiled_ahead(tmp_path: Path) -> None:
    Host(tmp_path / "new").precompile("tools")
    assert any(path.is_file() for path in (tmp_path / "new/cache").rglob("*"))


def test_another_server_is_reached_through_the_gateway(open_session: Open, call: Style) -> None:
    program = Path(__file__).parents[3] / "tests/servers/.venv/bin/mcp-server-time"
    server = {"name": "clock", "command": str(program), "confirm": True}
    call(open_session(lambda _: True, gateway=True), "mcp.add_server", server)
    now = {"timezone": "Asia/Tokyo"}
    assert "+09:00" in call(open_session(gateway=True), "clock.get_current_time", now).text
    with pytest.raises(toolcrib.NotFound):
        call(open_session(), "clock.get_current_time", now)


def test_definitions_come_in_each_shape(open_session: Open) -> None:
    session = open_session()
    [read] = [tool for tool in session.tools() if tool.name == "fs.read"]
    about = {"name": "fs_read", "description": read.description}
    assert (read.tier, read.parameters["type"]) == ("safe", "object")
    assert {**about, "input_schema": read.parameters} in session.definitions("anthropic")
    assert {"type": "function", "function": {**about, "parameters": read.parameters}} in session.definitions("openai")
    flat = {"type": "function", **about, "parameters": read.parameters, "strict": False}
    assert flat in session.definitions("openai-responses")
    [mcp] = [tool for tool in session.definitions("mcp") if tool["name"] == "fs_read"]
    assert (mcp["inputSchema"], mcp["annotations"]["readOnlyHint"]) == (read.parameters, True)


def test_a_keyword_preloads_a_pack(open_session: Open) -> None:
    many = NativePack("shop", "Too many to list", keywords=["invoice"])
    for number in range(40):
        many.tool(tier="safe", name=f"t{number}", description="Does nothing.")(lambda: None)
    session = open_session(packs=[many])

    def listed() -> set[str]:
        return {tool["name"] for tool in session.definitions("anthropic")}

    assert not {"shop_t0", "git_log"} & listed()
    assert session.preload("Where are my invoices?") == ["shop"]
    assert {"shop_t0", "git_log"} & listed() == {"shop_t0"}
    assert all(tool.loaded for tool in session.load("git"))
    assert "git_log" in listed()


def test_a_sub_session_never_has_more_than_its_parent(open_session: Open, root: Path) -> None:
    parent = open_session()
    writer = parent.sub_session(bounds=Bounds(tools=["fs"], write=["docs"]))
    wider = writer.sub_session(bounds=Bounds(write=["."]), mode="auto")
    wider.call("fs.write", {"path": "docs/a.md", "content": "a"})
    assert (root / "docs/a.md").exists()
    for tool, arguments in ("exec.run", {"command": "ls"}), ("fs.write", {"path": "b", "content": ""}):
        with pytest.raises(toolcrib.Denied) as denied:
            wider.call(tool, arguments)
        assert denied.value.rule == "bounds"
    parent.mode = "plan"
    with pytest.raises(toolcrib.Denied, match="plan"):
        wider.call("fs.write", {"path": "docs/c.md", "content": ""})
    parent.close()
    with pytest.raises(toolcrib.Failed, match="closed"):
        wider.call("fs.list")


def test_tenants_have_their_own_tools_secrets_and_events(folders: Folders, root: Path) -> None:
    pack = NativePack("vault", "Secrets")

    @pack.tool(tier="safe")
    def size(call: NativeCall) -> int:
        """Measures the key."""
        return len(call.secret("KEY"))

    with Host(folders, secrets=[Secret("KEY", "the operator's")]) as host:
        acme = host.tenant("acme", packs=[pack], secrets=[Secret("KEY", "four")], share=50)
        bolt = host.tenant("bolt", packs=[pack])
        streams = [one.events() for one in (host, acme, bolt)]
        assert acme.session(root).call("vault.size").data == 4
        with pytest.raises(toolcrib.Failed, match="not set"):
            bolt.session(root).call("vault.size")
        bolt.set_secrets([Secret("KEY", "sesame")])
        assert bolt.session(root).call("vault.size").data == 6
        with pytest.raises(toolcrib.NotFound):
            host.tenant("cork").session(root).call("vault.size")
    assert [sum(event.kind == "ended" for event in stream) for stream in streams] == [0, 1, 2]
    with pytest.raises(toolcrib.Failed, match="closed"):
        acme.session(root)


def test_events_tell_what_a_session_did(open_session: Open, root: Path) -> None:
    with open_session(lambda _: True) as session:
        events = session.events()
        open_session.hosts[0].session(root).call("fs.list")
        session.call("fs.write", {"path": ".mcp.json", "content": "{}"})
    seen = {event.kind: event for event in events if event.kind != "allowed"}
    assert list(seen) == ["started", "asked", "committed", "ended"]
    assert {(event.session, event.tool) for event in seen.values()} == {(session.id, "fs.write")}
    assert seen["committed"].details["changes"][0]["path"] == ".mcp.json"
    assert events.missed == 0


def test_events_arrive_live_and_a_cancelled_wait_loses_none(open_session: Open) -> None:
    session = open_session()

    async def main() -> None:
        with session.events() as events:
            waiting = asyncio.ensure_future(anext(events))
            await asyncio.sleep(0)
            session.call("fs.list")
            waiting.cancel()
            assert (await anext(events)).kind == "started"
        assert [event.kind async for event in events][-1] == "ended"

    asyncio.run(main())


def test_a_reader_that_falls_behind_is_told(open_session: Open) -> None:
    session = open_session()
    with session.events() as events:
        for number in range(2100):
            with pytest.raises(toolcrib.NotFound):
                session.call(f"no.t{number}")
    assert sum(1 for _ in events) == 4096
    assert events.missed == 104


def test_a_dialect_renames_tools_and_tagged_text_calls_them(folders: Folders, root: Path) -> None:
    session = Host(folders).session(root, dialect="sourcecraft")
    assert "## search_files" in session.tagged_prompt()
    [(tool, arguments)] = session.parse_tagged("Let me look. <search_files><regex>TODO</regex></search_files>")
    assert session.call(tool, arguments).text.strip() == "notes.md:1:TODO: ship it"
    with pytest.raises(toolcrib.InvalidArguments, match="Nothing was run"):
        session.parse_tagged("<search_files><regex>TO")
