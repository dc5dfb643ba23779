"""What the agents do, and how often."""

from collections.abc import Callable
from typing import NamedTuple

from . import commands, files, hostile
from .agent import Agent


class Deed(NamedTuple):
    weight: float
    do: Callable[[Agent], None]
    starts_programs: bool = False


MIX = [
    Deed(220, files.read),
    Deed(80, files.grep),
    Deed(40, files.find),
    Deed(10, files.mistake),
    Deed(60, files.change_own),
    Deed(40, files.count_up),
    Deed(30, files.append),
    Deed(8, files.abandon_a_write),
    Deed(10, files.remember),
    Deed(15, files.look_at_code),
    Deed(40, files.ask_around),
    Deed(20, commands.run, starts_programs=True),
    Deed(2, commands.linger, starts_programs=True),
    Deed(2, commands.flood, starts_programs=True),
    Deed(2, commands.finish_a_job, starts_programs=True),
    Deed(2, commands.kill_a_job, starts_programs=True),
    Deed(3, commands.cancel),
    Deed(2, commands.hang_up),
    Deed(4, commands.read_history, starts_programs=True),
    Deed(1, commands.commit, starts_programs=True),
    Deed(15, hostile.flood),
    Deed(0.1, hostile.spin),
    Deed(20, hostile.trespass),
    Deed(10, hostile.keep_handles),
    Deed(15, hostile.keep_state),
    Deed(6, hostile.say_too_much),
    Deed(5, hostile.cancel),
    Deed(10, hostile.call_what_comes_and_goes, starts_programs=True),
]


def choose(agent: Agent) -> Deed:
    return agent.rng.choices(MIX, [deed.weight for deed in MIX])[0]
