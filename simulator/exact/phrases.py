"""Positions and moves as `exact` and `advise` put them."""

from typing import Any

from simulator.exact.basic_dice_model import LEADING, Best
from simulator.exact.race_model import BANK, ROLL, RaceModel, Start
from simulator.games.basic_dice_hands import KEEP_ALL


def race_position(model: RaceModel, start: Start, total: int) -> dict[str, Any]:
    score, rival, total = (steps * model.step for steps in (start.score, start.rival, total))
    return {"seat": start.seat + 1, "score": score, "best_rival": rival, "total": total}


def race_move(model: RaceModel, choice: int) -> str:
    if choice in (BANK, ROLL):
        return "bank" if choice == BANK else "roll"
    return keeping(model.taken[choice], model.rolls.steps[choice] * model.step)


def keeping(dice: tuple[int, ...], points: int) -> str:
    return f"keep {_listed(dice)} for {points}"


def basic_dice_position(dice: tuple[int, ...], rolls: int, best: Best) -> dict[str, Any]:
    to_beat = zip(("best_count", "best_face", "best_rolls"), best, strict=True)
    return {"dice": dice, "rolls": rolls, **({} if best == LEADING else dict(to_beat))}


def basic_dice_move(dice: tuple[int, ...], keep: int) -> str:
    if keep == KEEP_ALL:
        return "stand"
    kept = tuple(die for place, die in enumerate(dice) if keep >> place & 1)
    return f"keep {_listed(kept)} and roll" if kept else "roll all five"


def _listed(dice: tuple[int, ...]) -> str:
    return "-".join(map(str, dice))
