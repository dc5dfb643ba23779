"""A trivial call over MCP, against the same call in ACT."""

from collections.abc import Iterator

from .. import hello
from ..measure import Comparison, InvalidRunError, interleave
from ..rpc import Server
from ..sides import Sides

TARGET = 1.25
ROUNDS = 2000
WARM_UP = 200
TOOL = "greet_hello"


def run(sides: Sides) -> Iterator[Comparison]:
    pack, component = hello.for_toolcrib(sides, "rust"), hello.for_act(sides)
    act = Server([str(hello.ACT), "run", "--mcp", str(component)], sides.tree, sides.environment)
    with sides.toolcrib("--pack", str(pack)) as toolcrib, act as peer:
        ours, theirs = interleave(
            lambda: hello.greet(toolcrib, TOOL), lambda: hello.greet(peer, "hello"), ROUNDS, WARM_UP
        )
    if (logged := sides.audited_calls("greet.hello")) < ROUNDS:
        raise InvalidRunError(f"the audit log has only {logged} of the calls")
    notes = [
        f"a Rust tool that returns a greeting, in act {hello.act_version()} with act-sdk {hello.ACT_SDK}",
        "toolcrib makes a fresh instance for each call, and act keeps one; each writes its audit to a file",
    ]
    yield Comparison("a trivial call", "act", ours, theirs, TARGET, notes=notes)
