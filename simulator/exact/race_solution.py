"""The tables of a solved race."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from simulator.exact.race_model import Start


class RaceSolution(NamedTuple):
    """Chances of winning under best play. Scores are in steps, and `reached` is score + total.

    A seat has a place of its own only where it matters; elsewhere both seats share place 0.
    """

    step: int
    cut_off: int  # from this `reached` on, a player who is not chasing banks
    depth: int  # the chase tables begin this far behind the leader
    banked: NDArray[Any]  # by seat, rival and the score on which the turn ends
    rolled: NDArray[Any]  # by seat, rival, `first_row(score) + total` and dice thrown - 1
    chase_banked: NDArray[Any]  # by depth + reached - rival
    chase_rolled: NDArray[Any]  # by that, dice thrown - 1 and floor
    landings: NDArray[Any] | None  # under a handicap: see `Landings.table`

    def chance_at(self, start: Start) -> float:
        """Of the player whose turn it is, while nobody is across."""
        other_seat = (1 - start.seat) % len(self.banked)
        return 1 - float(self.banked[other_seat, start.score, start.rival])


def first_row(score: int, cut_off: int) -> int:
    """Each score has a row for each total up to the cut-off, so higher scores have fewer."""
    return score * cut_off - score * (score - 1) // 2
