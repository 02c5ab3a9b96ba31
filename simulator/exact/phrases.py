"""Positions and moves as `exact` and `advise` put them."""

from collections.abc import Mapping, Sequence
from typing import Any

from simulator.bots.faults import Fault
from simulator.exact.basic_dice_model import LEADING, Best
from simulator.exact.race_model import BANK, ROLL, RaceModel, Start
from simulator.games.basic_dice_hands import KEEP_ALL
from simulator.games.dice import Throw
from simulator.games.race import RaceRules

COACH = "    coach: "  # how a story marks a verdict


def key_fields(rules: Any) -> tuple[str, ...]:
    """Those by which a fault's position is told."""
    if isinstance(rules, RaceRules):
        return "seat", "score", "best_rival", "total", "dice_left"
    return "rolls", "count", "face", "best_count", "best_face", "best_rolls"


def failure_of(name: str, fault: Fault, position: Mapping[str, int] | None = None) -> str:
    return f"`{name}` failed: {fault}" + (f"\nThe position: {typed(position)}" if position else "")


def typed(position: Mapping[str, Any]) -> str:
    return " ".join(f"{field}={value}" for field, value in position.items())


def race_position(model: RaceModel, start: Start, total: int) -> dict[str, Any]:
    score, rival, total = (steps * model.step for steps in (start.score, start.rival, total))
    return {"seat": start.seat + 1, "score": score, "best_rival": rival, "total": total}


def race_move(model: RaceModel, choice: int, throw: Throw = ()) -> str:
    """An option needs a throw that offers it."""
    if choice in (BANK, ROLL):
        return "bank" if choice == BANK else "roll"
    first = model.rolls.options_from[model.rolls.options_from <= choice][-1]
    taken = model.throws.taken(throw)[choice - first]
    return keeping(taken, model.rolls.steps[choice] * model.step)


def keeping(dice: Throw, points: int) -> str:
    return f"keep {_listed(dice)} for {points}" if dice else f"take {points}"


def basic_dice_position(dice: tuple[int, ...], rolls: int, best: Best) -> dict[str, Any]:
    to_beat = zip(("best_count", "best_face", "best_rolls"), best, strict=True)
    return {"dice": dice, "rolls": rolls, **({} if best == LEADING else dict(to_beat))}


def basic_dice_move(dice: tuple[int, ...], keep: int) -> str:
    if keep == KEEP_ALL:
        return "stand"
    kept = tuple(die for place, die in enumerate(dice) if keep >> place & 1)
    return f"keep {_listed(kept)} and roll" if kept else "roll all five"


def share(loss: float) -> str:
    """A chance that is given away, which is never nothing."""
    return f"{loss:.2%}" if loss >= 0.00005 else "under 0.01%"


def tally_of(losses: Sequence[float]) -> str:
    """Of one player's choices in a game."""
    best = f"the best move in {losses.count(0):,} of {len(losses):,}"
    return f"{best}, and {share(sum(losses))} given away in all" if any(losses) else best


def _listed(dice: tuple[int, ...]) -> str:
    return ("-" if min(dice) >= 0 else ",").join(map(str, dice))
