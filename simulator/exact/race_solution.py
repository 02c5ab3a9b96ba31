"""The tables of a solved race, and a player who reads them."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class RaceSolution(NamedTuple):
    """Chances of winning under best play. Scores are in steps, and `reached` is score + total.

    The seat has a place of its own only under `equal_turns`; elsewhere both seats share place 0.
    """

    step: int
    cut_off: int  # from this `reached` on, a player who is not chasing banks
    depth: int  # the chase tables begin this far behind the leader
    banked: NDArray[Any]  # by seat, rival and reached
    rolled: NDArray[Any]  # by seat, rival, `first_row(score) + total` and dice thrown - 1
    chase_banked: NDArray[Any]  # by depth + reached - rival
    chase_rolled: NDArray[Any]  # by that and dice thrown - 1

    @property
    def first_player_wins(self) -> float:
        return 1 - float(self.banked[-1, 0, 0])


def first_row(score: int, cut_off: int) -> int:
    """Each score has a row for each total up to the cut-off, so higher scores have fewer."""
    return score * cut_off - score * (score - 1) // 2
