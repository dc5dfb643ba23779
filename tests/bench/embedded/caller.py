"""Embeds the host, and calls `greet.hello` of the pack in its argument with each name on stdin.

For each it prints the call's milliseconds, a space, and the result. src/main.rs does the same from Rust.
"""

import asyncio
import sys
from time import perf_counter

import toolcrib


def call_each(session: toolcrib.Session) -> None:
    for line in sys.stdin:
        name, start = line.rstrip("\n"), perf_counter()
        output = session.call("greet_hello", {"name": name})
        print((perf_counter() - start) * 1000, output.text, flush=True)


async def await_each(session: toolcrib.Session) -> None:
    for line in sys.stdin:
        name, start = line.rstrip("\n"), perf_counter()
        output = await session.acall("greet_hello", {"name": name})
        print((perf_counter() - start) * 1000, output.text, flush=True)


def main(style: str, pack: str) -> None:
    with toolcrib.Host(toolcrib.Folders.user(), packs=[toolcrib.PackFile(pack)], audit_log=True) as host:
        if style == "asyncio":
            asyncio.run(await_each(host.session(".")))
        else:
            call_each(host.session("."))


if __name__ == "__main__":
    main(*sys.argv[1:])
