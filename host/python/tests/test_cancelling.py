"""Ending a call early, and all that it started."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import toolcrib
from support import Open, Sleeper, Style, probe, steps, until


def test_cancelling_a_task_ends_the_commands_whole_tree(open_session: Open) -> None:
    session, sleeper = open_session(), Sleeper()

    async def main() -> None:
        task = asyncio.create_task(session.acall("exec.run", {"command": sleeper.command}))
        await asyncio.to_thread(sleeper.await_start)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        sleeper.await_end()
        assert (await session.acall("exec.run", {"command": "echo on"})).text.strip() == "on"

    asyncio.run(main())


def test_cancelling_a_task_stops_a_guest_that_spins(open_session: Open) -> None:
    session = open_session(packs=[probe()], config='[limits]\ncpu = "1h"')

    async def main() -> None:
        spinning = asyncio.Event()
        work = steps({"do": "progress"}, {"do": "spin"})
        task = asyncio.create_task(session.acall("probe.safe", work, on_progress=lambda _: spinning.set()))
        await spinning.wait()
        until(running_threads)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        until(lambda: not running_threads())

    asyncio.run(main())


def running_threads() -> int:
    """The runtime's threads that are not asleep."""
    count = 0
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            count += "(toolcrib) R" in (task / "stat").read_text()
    return count


@pytest.mark.parametrize("way", ["token", "session", "host"])
def test_another_thread_can_end_a_call(open_session: Open, call: Style, way: str) -> None:
    session, sleeper, token = open_session(), Sleeper(), toolcrib.CancelToken()
    with ThreadPoolExecutor() as pool:
        result = pool.submit(lambda: call(session, "exec.run", {"command": sleeper.command}, cancel=token))
        sleeper.await_start()
        {"token": token.cancel, "session": session.close, "host": open_session.hosts[0].close}[way]()
        assert isinstance(result.exception(), toolcrib.Failed)
    assert token.cancelled == (way == "token")
    sleeper.await_end()


def test_a_timeout_ends_a_call(open_session: Open, call: Style) -> None:
    session = open_session(packs=[probe()])
    with pytest.raises(toolcrib.Timeout, match="No result came in"):
        call(session, "probe.safe", steps({"do": "await", "path": "never"}), timeout=0.2)
    with pytest.raises(toolcrib.InvalidArguments, match="`timeout` is a finite number"):
        call(session, "fs.list", timeout=-1)


def test_closing_a_session_ends_its_jobs(open_session: Open) -> None:
    sleeper = Sleeper()

    async def main() -> None:
        async with open_session() as session:
            await session.acall("exec.start", {"command": sleeper.command})
            sleeper.await_start()
        with pytest.raises(toolcrib.Failed, match="The session was closed"):
            await session.acall("exec.list")

    asyncio.run(main())
    sleeper.await_end()


@pytest.mark.parametrize("tool", ["later", "polling", "nested", "again"])
def test_cancelling_reaches_a_native_tool(open_session: Open, tool: str) -> None:
    pack, sleeper = toolcrib.NativePack("slow", "Waits"), Sleeper()
    started, ended = threading.Event(), threading.Event()
    add = pack.tool(tier="dangerous", description="Waits.", allow=["tools=*", "programs=*", "read=.", "write=."])

    @contextlib.contextmanager
    def noted() -> Iterator[None]:
        started.set()
        try:
            yield
        finally:
            ended.set()

    @add
    async def later() -> None:
        with noted():
            await asyncio.Future()

    @add
    def polling(call: toolcrib.NativeCall) -> None:
        with noted():
            until(lambda: call.cancelled)

    @add
    def nested(call: toolcrib.NativeCall) -> None:
        with noted():
            call.call("exec.run", {"command": sleeper.command})

    @add
    def again() -> None:
        with noted():
            session.call("exec.run", {"command": sleeper.command})

    async def main() -> None:
        task = asyncio.create_task(session.acall(f"slow.{tool}"))
        await asyncio.to_thread(sleeper.await_start if tool in ("nested", "again") else started.wait)
        task.cancel()
        await asyncio.to_thread(until, ended.is_set)
        assert task.cancelled()

    session = open_session(lambda _: True, packs=[pack])
    asyncio.run(main())
    sleeper.await_end()
