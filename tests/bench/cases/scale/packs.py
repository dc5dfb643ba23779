"""Ten times the installed packs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from ... import hello, stock
from ...measure import Growth, InvalidRunError, Rise, Work, interleave
from ...rpc import Server
from ...sides import Sides
from ...web import STATELESS, Service, Session
from .pair import Pair, Place, require

PACKS = 100
# One change installs no more than 256.
AT_ONCE = 250
WITH_A_SKILL = 10
TENANT = "acme"


def run(sides: Sides, folder: Path) -> Iterator[Growth]:
    component = hello.for_toolcrib(sides, "rust").read_bytes()
    pair = Pair(sides, "packs", *(_stocked(sides, folder, component, n) for n in (PACKS, 10 * PACKS)))
    yield pair.first("from the start to the tool list", _list, 21, with_start=True)
    # A server holds the store's state, which has a record for each pack.
    yield pair.warm("a call", _greet, 501, time=Work.CONSTANT, memory=Work.TENFOLD)
    yield _over_http(pair)
    for title, action in (
        ("search the tools", _search),
        ("list the categories", _categories),
        ("find skills", _skills),
    ):
        yield pair.warm(title, action, 11, time=Work.TENFOLD, memory=Work.TENFOLD)
    yield pair.first("find skills in a new server", _skills, 5)


def _stocked(sides: Sides, folder: Path, component: bytes, count: int) -> Place:
    home, names = stock.market(sides, f"scale-{count}", component, count, skill_every=WITH_A_SKILL)
    for start in range(0, count, AT_ONCE):
        stock.run(sides, home, "--yes", "install", "--no-compile", *names[start : start + AT_ONCE])
    return Place(folder, home, count)


def _name(number: int) -> str:
    return stock.manifest(number)[0]


def _list(server: Server, _: Place) -> float:
    listed = server.request("tools/list", {})
    require("tools_load", " ".join(tool["name"] for tool in listed.value["tools"]))
    return listed.milliseconds


def _greet(server: Server | Session, _: Place) -> float:
    return hello.greet(server, f"{_name(0)}_hello")


def _search(server: Server, place: Place) -> float:
    last = _name(place.count - 1)
    found = server.call("tools_list", query=f"{last} hello")
    require(f"{last}_hello", found.value.partition("\n")[0])
    return found.milliseconds


def _categories(server: Server, place: Place) -> float:
    found = server.call("tools_list")
    # Many are cut to the cap on a result, which keeps the last.
    require(f"\n{max(map(_name, range(place.count)))}: ", found.value)
    return found.milliseconds


def _skills(server: Server, place: Place) -> float:
    found = server.call("skill_list")
    expected = set(map(_name, range(0, place.count, WITH_A_SKILL)))
    if {line.partition(":")[0] for line in found.value.splitlines()} != expected:
        raise InvalidRunError(f"skill_list gave other skills: {found.value[:1000]}")
    return found.milliseconds


def _over_http(pair: Pair) -> Growth:
    """Without a handshake, each request starts afresh."""
    with ExitStack() as stack:
        services, calls = [], []
        for place in (pair.small, pair.large):
            service = stack.enter_context(Service(pair.sides, ""))
            token = service.token(TENANT, "--root", str(place.root))
            shutil.copytree(
                place.home / "data/packs", service.home / f"data/tenants/{TENANT}/packs", copy_function=os.link
            )
            services.append(service)
            calls.append(partial(_greet, stack.enter_context(closing(Session(service, token, "a", STATELESS))), place))
        times = interleave(calls[0], calls[1], 501)
        memory = Rise([services[0].peak_mib()], [services[1].peak_mib()], Work.TENFOLD)
    return pair.row(f"a call over HTTP, on {STATELESS}", Rise(*times, Work.CONSTANT), memory)
