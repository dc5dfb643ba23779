"""The run: rounds of load, each followed by a rest in which the server is measured and the disk is checked."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock
from time import monotonic, sleep

from bench.measure import InvalidRunError

from . import commands, files, gauges, hostile, mix
from .agent import Agent, WrongAnswerError
from .chores import Operator
from .client import Server
from .processes import Killer
from .rig import Rig

ROUNDS = 12
VETERAN_EVERY = 8
# The mean number of deeds in any other agent's session.
SESSION_LENGTH = 150
KILL_EVERY = 0.5
MOST_FAULTS = 50
# Ending sessions takes threads, which the server keeps for 10 idle seconds. It trims its heaps every 5.
SETTLING = 12
# The documented bounds, for a workspace and for a session.
JOURNAL_CALLS, SAVED_OUTPUTS, ENDED_JOBS = 1000, 200, 100
# How a success tells of a process that was killed.
TELLS_OF_A_KILL = re.compile(r"signal|killed|no longer running|exit(ed with code)? 137")


class Soak:
    def __init__(self, rig: Rig, server: Server, sessions: int, seed: int, deadline: float) -> None:
        self._rig, self._server, self._deadline = rig, server, deadline
        tenants = rig.tenants
        self.agents = [
            Agent(number, server, tenants[number % len(tenants)], random.Random(f"{seed} {number}"), is_veteran)
            for number in range(sessions)
            for is_veteran in [number // len(tenants) % VETERAN_EVERY == 0]
        ]
        self.operator, self.killer = Operator(rig, server), Killer(server.pid, random.Random(seed))
        self.faults: list[str] = []
        self.readings: list[gauges.Reading] = []
        self.peaks: dict[str, float] = {}
        self.seconds_under_load = 0.0
        self._made, self._counting = 0, Lock()

    def calls(self) -> Counter[tuple[str, str]]:
        return sum((agent.calls for agent in self.agents), Counter())

    def prime(self) -> None:
        """Fills what has a bound that the run would be slow to reach, so that any later growth is a leak."""
        share = len(self.agents) // len(self._rig.tenants)

        def fill(agent: Agent) -> None:
            for _ in range(JOURNAL_CALLS // share + 1):
                files.write_own(agent)
            for _ in range(SAVED_OUTPUTS // share + 1):
                agent.has("tools_output", "probe_safe", steps=[{"do": "say", "text": agent.unique(), "count": 15_000}])
            if agent.is_veteran:
                for _ in range(ENDED_JOBS):
                    agent.expect("ok", commands.JOB, "exec_start", command=f"echo {agent.unique()}")
                # A session makes each of its sandboxes and stores when it first needs it.
                agent.has("handler_0", "code_search", query="handler_0", path="src")
                for deed in (commands.read_history, files.remember, hostile.keep_state):
                    deed(agent)
                while not agent.calls["git_commit", "ok"]:
                    commands.commit(agent)
                    agent.session().keep_alive()
                    sleep(0.1)
            agent.calls.clear()

        self._beside(lambda agent: self._guarded(lambda: fill(agent)), [])
        if self.faults:
            raise InvalidRunError(f"the server cannot be primed: {self.faults[0]}")
        self.rest()

    def load(self, until: int) -> None:
        """Until so many calls have been made in all."""

        def work(agent: Agent) -> None:
            while self._made < until and not self.is_over():
                before = agent.calls.total()
                self._guarded(lambda: self._act(agent))
                with self._counting:
                    self._made += agent.calls.total() - before

        def kill(done: Event) -> None:
            self.killer.strike()
            for gauge, value in gauges.of_process(self._server.pid).items():
                self.peaks[gauge] = max(value, self.peaks.get(gauge, 0))
            done.wait(KILL_EVERY)

        start = monotonic()
        self._beside(work, [self.operator.cycle, kill])
        self.seconds_under_load += monotonic() - start

    def rest(self) -> gauges.Reading:
        """Waits until the server has ended every session but the veterans'."""
        kept = [agent.client for agent in self.agents if agent.client]
        wanted = len(self._rig.tenants) + sum(1 + client.has_handshake for client in kept)
        start = monotonic()
        while True:
            self._keep_alive(self.agents)
            found = (self._server.metric("sessions"), self._server.metric("calls_running"))
            sleep(1)
            if found == (wanted, 0):
                break
            if monotonic() - start > 4 * self._rig.idle:
                self.faults.append(f"at rest there are {found[0]} sessions, not {wanted}, and {found[1]} calls")
                break
        settled = monotonic() + SETTLING
        for ledger in self._rig.ledgers:
            self.faults += ledger.settle()
        while monotonic() < settled:
            self._keep_alive(self.agents)
            sleep(1)
        return gauges.at_rest(self._rig, self._server.pid)

    def plant_a_leak(self) -> None:
        """A job that never ends, with a log and a sandbox, and a pack's state: in a session that never ends either."""
        agent = Agent(len(self.agents), self._server, self._rig.tenants[0], random.Random(0), is_veteran=True)
        self.agents.append(agent)
        files.write_own(agent)
        agent.has("Ready", "exec_start", command="seq 400000 && echo done && sleep 7200", ready="done")
        agent.says("ok", "probe_safe", steps=[{"do": "store", "path": "key", "text": "leak", "count": 2 << 20}])

    def is_over(self) -> bool:
        return len(self.faults) >= MOST_FAULTS or monotonic() > self._deadline or self._server.status() is not None

    def _act(self, agent: Agent) -> None:
        if not agent.is_veteran and agent.rng.randrange(SESSION_LENGTH) == 0:
            agent.leave()
        deed, start = mix.choose(agent), monotonic()
        try:
            deed.do(agent)
        except WrongAnswerError as error:
            is_failure = error.answer.kind != "ok" or TELLS_OF_A_KILL.search(error.answer.text)
            if not (deed.starts_programs and is_failure and self.killer.claim(start)):
                raise
        except InvalidRunError:
            # Its connection may be part way through an answer.
            agent.leave()
            raise

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except (WrongAnswerError, InvalidRunError) as error:
            self.faults.append(str(error))

    def _beside(self, work: Callable[[Agent], None], chores: list[Callable[[Event], None]]) -> None:
        """Has every agent work, and repeats each chore until they are done."""
        done, waiting = Event(), list[Agent]()

        def work_and_wait(agent: Agent) -> None:
            work(agent)
            if not agent.is_veteran:
                agent.leave()
            waiting.append(agent)

        def repeat(chore: Callable[[Event], None]) -> None:
            while not done.is_set() and not self.is_over():
                self._guarded(lambda: chore(done))

        with ThreadPoolExecutor(len(self.agents) + len(chores)) as pool:
            working = [pool.submit(work_and_wait, agent) for agent in self.agents]
            helping = [pool.submit(repeat, chore) for chore in chores]
            while not all(future.done() for future in working + helping):
                if all(future.done() for future in working):
                    done.set()
                self._keep_alive(list(waiting))
                sleep(0.5)
            for future in working + helping:
                future.result()

    def _keep_alive(self, agents: Iterable[Agent]) -> None:
        for agent in agents:
            if agent.client and self._server.status() is None:
                self._guarded(agent.client.keep_alive)
