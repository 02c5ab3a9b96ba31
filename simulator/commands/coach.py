"""Whether best play can judge the choices at a table, and what its figures then mean."""

from typing import NamedTuple

from simulator.commands.solve import Bar, result_of
from simulator.engine.setting import Setting
from simulator.errors import InputError, RunError, SimulatorFault
from simulator.workers.jobs import Solve
from simulator.workers.pool import Pool


class Coaching(NamedTuple):
    is_possible: bool = False
    note: str = ""


def coaching_for(setting: Setting, pool: Pool, bar: Bar) -> Coaching:
    """Solves the game, if that has not been done."""
    try:
        result_of(pool, Solve(setting.rules), bar("Solving"))
    except SimulatorFault:
        raise
    except (InputError, RunError) as refusal:
        return Coaching(False, f"No choice is judged, since best play is not known: {refusal}")
    if setting.players == 2:
        return Coaching(True, "The coach's chances assume best play by both from then on.")
    if setting.game.is_race:
        return Coaching(
            True,
            "Best play is solved for two. The coach's chances are those of a game against the "
            f"strongest rival alone, not of winning at this table of {setting.players}, so its "
            "best move is only a guide.",
        )
    return Coaching(
        True,
        "Best play is solved for two. The coach judges only rounds between two players, and its "
        "chances are those of winning that round, with best play by both.",
    )
