"""The command line, and the report."""

import argparse
import os
import platform
import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import monotonic

from bench.measure import InvalidRunError

from . import gauges, processes
from .client import Server
from .rig import TENANTS, Rig
from .rounds import ROUNDS, Soak

FAULTS_SHOWN = 20
STOPPING = "toolcrib: stopping once"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/soak",
        description="Makes many mixed calls to one server, and checks that nothing crashes, is lost or leaks.",
        epilog="Exit status: 0 if it passes, 1 if it fails, 2 if it could not be set up.",
        allow_abbrev=False,
    )
    parser.add_argument("--binary", type=Path, metavar="PATH", help="use this instead of building toolcrib")
    parser.add_argument("--probe", type=Path, metavar="PATH", help="use this instead of building tests/packs/probe")
    parser.add_argument("--calls", type=int, default=200_000, help="how many to make (%(default)s)")
    parser.add_argument("--sessions", type=int, default=64, help="how many make them at once (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="for each agent's choices (%(default)s)")
    parser.add_argument("--minutes", type=float, default=60, help="fail if the calls take longer (%(default)s)")
    parser.add_argument(
        "--idle", type=int, default=15, metavar="SECONDS", help="the server's session_idle (%(default)s)"
    )
    parser.add_argument("--plant-leak", action="store_true", help="leak on purpose, to see the run fail")
    # These are for scripts/soak to pass.
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.sessions < TENANTS or args.calls < ROUNDS:
        parser.error(f"it takes {TENANTS} sessions and {ROUNDS} calls at least")
    for path in filter(None, (args.binary, args.probe)):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    return args


def run(soak: Soak, args: argparse.Namespace) -> None:
    soak.prime()
    print("calls", *gauges.SLACK, sep=" | ", flush=True)
    for number in range(1, ROUNDS + 1):
        soak.load(args.calls * number // ROUNDS)
        if soak.is_over():
            soak.faults.append(f"the run ended in round {number} of {ROUNDS}: out of time, or after the faults above")
            return
        if args.plant_leak:
            soak.plant_a_leak()
        soak.readings.append(soak.rest())
        print(soak.calls().total(), *(f"{soak.readings[-1][name]:.0f}" for name in gauges.SLACK), sep=" | ", flush=True)


def report(soak: Soak, rig: Rig) -> None:
    calls, outcomes = soak.calls(), Counter[str]()
    for (_, outcome), count in calls.items():
        outcomes[outcome] += count
    tools = {tool for tool, _ in calls}
    print(f"\n{calls.total()} calls to {len(tools)} tools, in {soak.seconds_under_load:.0f} s under load")
    print("Outcomes:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    print(f"Sessions: {sum(agent.sessions for agent in soak.agents)}; tokens revoked: {soak.operator.tokens}")
    print(f"Changes to packs: {soak.operator.changes}, with {calls['churn_sensitive', 'ok']} calls to that pack done")
    print(f"Processes killed: {soak.killer.kills}, which {soak.killer.claimed} failures were put down to")
    counted = sum(len(values) for ledger in rig.ledgers for values in ledger.counted)
    appended, commits = sum(one.found for one in rig.ledgers), sum(len(one.commits) for one in rig.ledgers)
    print(f"Looked for on the disk: {counted} contended edits, {appended} contended appends, {commits} git commits")
    if len(soak.readings) == ROUNDS:
        print("\ngauge | middle third | last third | slack | peak under load")
        for trend in gauges.trends(soak.readings):
            peak = f"{soak.peaks[trend.gauge]:.0f}" if trend.gauge in soak.peaks else ""
            print(trend.gauge, f"{trend.middle:.1f}", f"{trend.last:.1f}", gauges.SLACK[trend.gauge], peak, sep=" | ")
            if not trend.is_level:
                soak.faults.append(f"{trend.gauge} did not level off")


def soak_in(scratch: Path, args: argparse.Namespace) -> list[str]:
    """Returns the faults."""
    start, log = monotonic(), scratch / "log"
    print(f"Machine: {platform.machine()}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.2f}")
    rig = Rig(args.binary.resolve(), args.probe, scratch, args.cache.resolve() / "soak", args.idle)
    # It compiles the built-in packs.
    rig.binary.run("--root", rig.ledgers[0].root, "doctor")
    processes.adopt_orphans()
    with Server(rig.binary, log) as server:
        soak = Soak(rig, server, args.sessions, args.seed, monotonic() + args.minutes * 60)
        try:
            run(soak, args)
        except OSError as error:
            soak.faults.append(f"the run broke off: {error!r}")
        if (status := server.status()) is not None:
            soak.faults.insert(0, f"the server ended by itself, with {status}")
        elif (status := server.stop()) != 0:
            soak.faults.append(f"the server stopped with {status}")
    if left := processes.descendants(os.getpid()):
        soak.faults.append(f"{len(left)} processes outlived the server")
    logged = log.read_text(errors="replace").splitlines()
    soak.faults += [f"the server logged: {line}" for line in logged if not line.startswith(STOPPING)]
    report(soak, rig)
    print(f"\nIt took {(monotonic() - start) / 60:.1f} minutes.")
    return soak.faults


def main() -> int:
    args = arguments()
    if args.check_arguments:
        print(*(name for name in ("binary", "probe") if not getattr(args, name)))
        return 0
    try:
        with tempfile.TemporaryDirectory(prefix="soak-") as scratch:
            faults = soak_in(Path(scratch).resolve(), args)
    except InvalidRunError as error:
        print(f"soak: {error}", file=sys.stderr)
        return 2
    print(*faults[:FAULTS_SHOWN], f"FAILED, with {len(faults)} faults." if faults else "Passed.", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
