"""Signals, exits and forks, each in an interpreter of its own."""

import signal
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import PATIENCE, PROBE, Sleeper

HOST = f"""\
import asyncio, os, signal, sys, threading, time, toolcrib
signal.signal(signal.SIGINT, signal.default_int_handler)
pack = toolcrib.NativePack("slow", "Waits")
waiting = threading.Semaphore(0)

@pack.tool(tier="safe", description="Waits.")
def plain():
    waiting.release()
    # Python misses a signal that comes just as a sleep begins.
    while True:
        time.sleep(0.1)

@pack.tool(tier="safe", description="Waits.")
async def later():
    waiting.release()
    await asyncio.sleep(9999)

host = toolcrib.Host(toolcrib.Folders.user(), packs=[pack, toolcrib.PackFile({str(PROBE)!r})])
"""
SESSION = HOST + "session = host.session('.')\n"


@contextmanager
def python(root: Path, program: str, start: str = SESSION) -> Iterator[subprocess.Popen[str]]:
    command, pipe = [sys.executable, "-B", "-c", start + textwrap.dedent(program)], subprocess.PIPE
    with subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process: subprocess.Popen[str]) -> tuple[str, str, int]:
    """Closes its stdin, and gives what it printed and its status."""
    return *process.communicate(timeout=PATIENCE), process.returncode


@pytest.mark.parametrize("call", ["session.call({})", "asyncio.run(session.acall({}))"])
def test_ctrl_c_ends_the_command_and_leaves_the_session_usable(root: Path, call: str) -> None:
    sleeper = Sleeper()
    program = f"""
        try:
            {call.format(f"'exec.run', dict(command={sleeper.command!r})")}
        except KeyboardInterrupt:
            sys.stdin.read()
            print(session.call("exec.run", dict(command="echo on")).text.strip())
    """
    with python(root, program) as process:
        sleeper.await_start()
        process.send_signal(signal.SIGINT)
        sleeper.await_end()
        assert process.poll() is None
        assert ending(process) == ("on\n", "", 0)


@pytest.mark.parametrize("wait", ["session.call('slow.plain')", "session.call('slow.later')", "next(events)"])
def test_ctrl_c_ends_any_other_wait(root: Path, wait: str) -> None:
    program = f"""
        events = session.events()
        threading.Thread(target=lambda: waiting.acquire() and os.kill(os.getpid(), signal.SIGINT)).start()
        try:
            {"waiting.release()" if "events" in wait else ""}
            {wait}
        except KeyboardInterrupt:
            print("interrupted")
    """
    with python(root, program) as process:
        assert ending(process) == ("interrupted\n", "", 0)


def test_the_interpreter_exits_quietly_whatever_is_running(root: Path) -> None:
    job, command = Sleeper(), Sleeper()
    program = f"""
        def behind(work, *arguments, **options):
            threading.Thread(target=work, args=arguments, kwargs=options, daemon=True).start()

        def busy():
            while True:
                session.call("fs.list")
                session.definitions("mcp")

        session.call("exec.start", dict(command={job.command!r}))
        behind(session.call, "exec.run", dict(command={command.command!r}))
        spin = dict(steps=[dict(do="progress"), dict(do="spin")])
        behind(session.call, "probe.safe", spin, on_progress=lambda _: waiting.release())
        for tool in "slow.plain", "slow.later":
            behind(session.call, tool)
            behind(asyncio.run, session.acall(tool))
        behind(list, host.events())
        behind(busy)
        for _ in range(5):
            waiting.acquire()
        sys.stdin.read()
        sys.exit(7)
    """
    with python(root, program) as process:
        job.await_start()
        command.await_start()
        assert ending(process) == ("", "", 7)
    job.await_end()
    command.await_end()


def test_no_python_code_runs_inside_the_native_module(root: Path) -> None:
    """A daemon thread that was there as the interpreter exited would crash it, though only now and then."""
    program = """
        depth, inside = 0, set()

        def watch(frame, event, function):
            global depth
            if event == "call" and depth:
                inside.add(frame.f_code.co_qualname)
            owner = type(getattr(function, "__self__", None))
            modules = owner.__module__, getattr(function, "__module__", None)
            if event.startswith("c_") and "toolcrib._native" in modules:
                depth += {"c_call": 1, "c_return": -1, "c_exception": -1}[event]
                inside.add("nothing else")

        import gc
        gc.disable()
        sys.setprofile(watch)
        host.tenant("a", packs=[pack]).session(session.root).call("fs.list")
        toolcrib.Folders.user()
        for fail in session.call, session.load, session.definitions, lambda name: asyncio.run(session.acall(name)):
            try:
                fail("absent")
            except toolcrib.ToolcribError:
                pass
        sys.setprofile(None)
        print(*inside)
    """
    with python(root, program) as process:
        assert ending(process) == ("nothing else\n", "", 0)


def test_commands_end_when_the_interpreter_is_killed(root: Path) -> None:
    sleeper = Sleeper()
    with python(root, f"session.call('exec.run', dict(command={sleeper.command!r}))"):
        sleeper.await_start()
    sleeper.await_end()


def test_a_call_from_a_late_exit_handler_is_an_error(root: Path) -> None:
    late = """\
        import atexit

        @atexit.register
        def late():
            try:
                session.call("fs.list")
            except toolcrib.Failed as error:
                print(error)
    """
    with python(root, "", textwrap.dedent(late) + SESSION) as process:
        assert ending(process) == ("The interpreter is exiting.\n", "", 0)


def test_a_fork_is_told_why_it_cannot_call_and_harms_nothing(root: Path) -> None:
    sleeper = Sleeper()
    program = f"""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        session.call("exec.start", dict(command={sleeper.command!r}))
        if os.fork() == 0:
            with host:
                try:
                    session.call("fs.list")
                except toolcrib.Failed as error:
                    print("spawn" in str(error))
            sys.exit()
        print(os.wait()[1], "running" in session.call("exec.list").text)
    """
    with python(root, program) as process:
        assert ending(process) == ("True\n0 True\n", "", 0)


def test_a_host_can_be_made_before_a_fork(root: Path) -> None:
    program = """
        if child := os.fork():
            os.wait()
        print(host.session(".").call("exec.run", dict(command="echo ran")).text.strip())
    """
    with python(root, program, HOST) as process:
        assert ending(process) == ("ran\nran\n", "", 0)


def test_the_example_runs(root: Path, tmp_path: Path) -> None:
    example = Path(__file__).parents[3] / "examples/embed-python/main.py"
    said = subprocess.check_output([sys.executable, "-B", example, root, tmp_path / "state"], text=True)
    assert "< REFUNDED ORDER 42.\n" in said
    assert "< denied: " in said
    assert sorted(file.name for file in root.iterdir()) == ["notes.md", "refunds.txt"]
