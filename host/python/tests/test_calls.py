"""Calling the built-in packs, and packs from files."""

import asyncio
import contextlib
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import toolcrib
from support import PATIENCE, PROBE, Open, Style, probe, steps


def test_a_tool_runs_by_either_name_with_an_object_or_its_json(open_session: Open, call: Style) -> None:
    session = open_session()
    assert call(session, "fs.grep", {"pattern": "TODO"}).text.strip() == "notes.md:1:TODO: ship it"
    assert call(session, "fs_grep", '{"pattern": "ship"}').text.strip() == "notes.md:1:TODO: ship it"
    assert "ship it" in call(session, "fs_read", {"path": Path("notes.md")}).text
    assert "notes.md" in call(session, "fs_list", "").text


def test_a_command_is_confined(open_session: Open, call: Style, root: Path, home: Path) -> None:
    (root / ".env").write_text("hidden-value\n")
    (home / "private").write_text("private-value\n")
    command = f"echo made > made.txt; cat .env {home}/private; echo out > {home}/out; echo pid $$"
    output = call(open_session(), "exec.run", {"command": command})
    assert output.data["exit_code"] == 0
    assert "pid 2\n" in output.text + "\n"
    assert "-value" not in output.text
    assert (root / "made.txt").read_text() == "made\n"
    assert not (home / "out").exists()


def test_a_command_does_not_inherit_the_signals_that_python_ignores(open_session: Open) -> None:
    ignored = int(open_session().call("exec.run", {"command": "grep SigIgn /proc/self/status"}).text.split()[1], 16)
    assert signal.getsignal(signal.SIGPIPE) == signal.SIG_IGN
    # The valid ones leave out those that the C library keeps for itself.
    assert [number for number in signal.valid_signals() if ignored >> (number - 1) & 1] == []


def test_an_error_has_its_kind_rule_and_data(open_session: Open, call: Style) -> None:
    session = open_session()
    with pytest.raises(toolcrib.NotFound, match="Did you mean `fs_read`"):
        call(session, "fs_raed")
    with pytest.raises(toolcrib.InvalidArguments, match="pattern") as invalid:
        call(session, "fs_grep")
    assert not invalid.value.ran
    with pytest.raises(toolcrib.Failed) as failed:
        call(session, "exec.run", {"command": "exit 3"})
    assert failed.value.data["exit_code"] == 3
    with pytest.raises(toolcrib.Denied) as denied:
        call(session, "fs.write", {"path": ".env", "content": ""})
    copy = pickle.loads(pickle.dumps(denied.value))
    assert (type(copy), copy.rule, copy.ran) == (toolcrib.Denied, "hidden", True)
    assert copy.for_model() == f"denied: {denied.value}"


@pytest.mark.parametrize("value", [object(), float("nan"), "\ud800", b"bytes"])
def test_arguments_that_are_not_json_are_refused(open_session: Open, value: object) -> None:
    with pytest.raises(toolcrib.InvalidArguments, match="Cannot write the arguments as JSON"):
        open_session().call("fs.read", {"path": value})


def test_progress_data_and_images_arrive(open_session: Open, call: Style, root: Path) -> None:
    picture = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    (root / "a.png").write_bytes(picture)
    seen: list[toolcrib.Progress] = []
    work = steps(
        {"do": "progress", "text": "half", "count": 5}, {"do": "data", "text": "[1]"}, {"do": "image", "path": "a.png"}
    )
    output = call(open_session(packs=[probe()]), "probe.safe", work, on_progress=seen.append)
    assert seen == [toolcrib.Progress("half", 5, 10)]
    assert (output.data, output.images) == ([1], (toolcrib.Image("image/png", picture),))


@pytest.mark.parametrize("data", ["[" * 50_000 + "]" * 50_000, "9" * 5000], ids=["deep", "long"])
def test_data_that_python_cannot_read_is_left_out(
    open_session: Open, call: Style, caplog: pytest.LogCaptureFixture, data: str
) -> None:
    output = call(open_session(packs=[probe()]), "probe.safe", steps({"do": "data", "text": data}))
    assert output == toolcrib.Output("ok")
    assert "data was left out" in caplog.text


def test_a_loop_that_was_interrupted_still_gets_its_results(open_session: Open) -> None:
    session = open_session(packs=[probe()])

    def interrupt(_: toolcrib.Progress) -> None:
        raise KeyboardInterrupt

    def block() -> None:
        """Holds up the loop, so that the progress and the result arrive together."""
        next(event for event in events if event.kind == "ended")
        session.call("fs.list")

    with contextlib.closing(asyncio.new_event_loop()) as loop, session.events() as events:
        task = loop.create_task(session.acall("probe.safe", steps({"do": "progress"}), on_progress=interrupt))
        loop.call_soon(block)
        with pytest.raises(KeyboardInterrupt):
            loop.run_until_complete(task)
        assert loop.run_until_complete(asyncio.wait_for(task, PATIENCE)).text == "ok"


def test_a_pack_from_a_file_holds_only_its_grant(open_session: Open, root: Path) -> None:
    (root / "open").mkdir()
    (root / "open/a").write_text("visible")
    session = open_session(packs=[toolcrib.PackFile(PROBE, allow=["read=open"])])
    assert session.call("probe.safe", steps({"do": "read", "path": "open/a"})).text == "visible"
    for tool, path in ("probe.safe", "notes.md"), ("probe.sensitive", "open/a"):
        with pytest.raises(toolcrib.Denied) as denied:
            session.call(tool, steps({"do": "read", "path": path}))
        assert denied.value.rule == "grant"


def test_a_guest_that_traps_fails_only_its_call(open_session: Open) -> None:
    session = open_session(packs=[probe()])
    with pytest.raises(toolcrib.Failed):
        session.call("probe.safe", steps({"do": "panic", "text": "oh"}))
    with pytest.raises(toolcrib.Limit):
        session.call("probe.safe", steps({"do": "recurse"}))
    assert session.call("probe.safe", steps({"do": "say", "text": "well"})).text == "well"


def test_a_call_releases_the_gil(open_session: Open, root: Path) -> None:
    """The guest waits for a file that only another Python thread can write, once it has heard from the guest."""
    running = threading.Event()
    work = steps({"do": "progress"}, {"do": "await", "path": "go"})
    with ThreadPoolExecutor() as pool:
        session = open_session(packs=[probe()])
        result = pool.submit(session.call, "probe.safe", work, on_progress=lambda _: running.set())
        running.wait()
        (root / "go").touch()
        assert result.result().text == "ok\nok"


def test_many_threads_and_loops_share_a_session(open_session: Open) -> None:
    session = open_session(packs=[probe()])

    async def many(name: str) -> list[str]:
        calls = (session.acall("probe.safe", steps({"do": "say", "text": f"{name}{n}"})) for n in range(100))
        return [output.text for output in await asyncio.gather(*calls)]

    with ThreadPoolExecutor(4) as pool:
        said = list(pool.map(lambda name: asyncio.run(many(name)), "abcd"))
    assert said == [[f"{name}{n}" for n in range(100)] for name in "abcd"]
