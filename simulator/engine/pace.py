"""The ways of playing the same games, and what is raised when one disagrees with plain Python."""

from collections.abc import Callable
from enum import IntEnum
from typing import TypeVar

from simulator.errors import SimulatorFault

T = TypeVar("T")


class Pace(IntEnum):
    """Each does without more machine code than the one before."""

    FASTEST = 0  # in lanes, where the game and the bots allow
    ONE_BY_ONE = 1
    BOTS_IN_PYTHON = 2
    PLAIN = 3


_HOW = {
    Pace.ONE_BY_ONE: "one game at a time",
    Pace.BOTS_IN_PYTHON: "with every bot as Python",
    Pace.PLAIN: "as plain Python, with no machine code",
}


class Disagreement(SimulatorFault):
    """Machine code and plain Python played the same games differently. At `pace` they agree."""

    def __init__(self, processor: str, pace: Pace) -> None:
        super().__init__(processor, pace)
        self.processor, self.pace = processor, pace

    def __str__(self) -> str:
        return (
            f"The machine code ({self.processor}) and plain Python played the same games "
            "differently. Please report this."
        )

    @property
    def starting_over(self) -> str:
        return (
            f"Warning: {self} The games so far are dropped. "
            f"They are played again {_HOW[self.pace]}, which agrees but is slower."
        )


def at_a_sound_pace(work: Callable[[Pace], T], notice: Callable[[str], None]) -> T:
    """Do the work, and all of it again at a slower pace whenever the audit asks for that."""
    pace = Pace.FASTEST
    while True:
        try:
            return work(pace)
        except Disagreement as disagreement:
            notice(disagreement.starting_over)
            pace = disagreement.pace
