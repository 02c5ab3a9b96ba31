"""A position as a user types it: fields of `turn`, checked against each other and the rules."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from simulator.common.words import shortened
from simulator.config import values
from simulator.errors import InputError
from simulator.exact.basic_dice_model import LEADING, Best
from simulator.exact.race_model import RaceModel, Start
from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.basic_dice_hands import DICE, FACES, HANDS, as_nibbles, hand_of
from simulator.games.race import RaceTurn
from simulator.games.turn import Turn, new_position, public_fields

_LARGEST = 10**12
_NO_BEARING = ("rolls", "turn_number")  # on best play in a race


class RacePosition(NamedTuple):
    start: Start
    total: int
    dice_left: int
    roll: tuple[int, ...]  # if one of its options is still to be taken


def race_position(model: RaceModel, typed: Mapping[str, str]) -> RacePosition:
    turn, step = new_position(RaceTurn, model.rules), model.step
    given = _fields(typed, turn, ["dice"])
    name = "best_rival" if "best_rival" in given else "rivals"
    answers_first = _steps(given, name, step) >= model.line and not model.is_answered(1, 1)
    seat, opening = _number(given, "seat", 1, 2, 1 + answers_first) - 1, model.opening[1:]
    score = _steps(given, "score", step, opening[seat])
    start = Start(seat, score, _steps(given, name, step, opening[1 - seat]))
    _require_unfinished(model, start)
    model.show(start, turn)
    turn.total = _steps(given, "total", model.throws.step) * model.throws.step
    turn.would_lead = turn.score + turn.total >= turn.need
    faces, counts = model.throws.dice.faces, model.throws.in_play
    roll = _dice(given.pop("dice"), faces, counts) if "dice" in given else ()
    _show_dice(model, given, roll, turn)
    _require_agreement({k: v for k, v in given.items() if k not in _NO_BEARING}, turn)
    return RacePosition(start, turn.total // step, turn.dice_left, roll)


def _show_dice(
    model: RaceModel, given: Mapping[str, str], roll: tuple[int, ...], turn: RaceTurn
) -> None:
    throws, most = model.throws, model.throws.dice.most
    is_hot = values.switch("hot_dice", given.get("hot_dice", False))
    if turn.total and len(throws.in_play) > 1 and not (roll or is_hot or "dice_left" in given):
        raise InputError("add `dice_left=3`, say, or the roll to keep from: `dice=1,5,2`.")
    turn.dice_left = len(roll) or _number(given, "dice_left", 1, most, most)
    if turn.dice_left not in throws.in_play:
        raise InputError(f"no turn of this game comes to `dice_left={turn.dice_left}`.")
    if not turn.total and turn.dice_left < most:
        raise InputError(f"a turn starts with {most} dice. With fewer, give the `total` so far.")
    if turn.total and turn.dice_left == most:
        can_be_hot = set(throws.hot_dice[throws.dice_left == most].tolist())
        if not can_be_hot:
            raise InputError(f"without `hot_dice`, only a turn's first roll has {most} dice.")
        turn.hot_dice = not roll and bool(is_hot if is_hot in can_be_hot else not is_hot)


def _require_unfinished(model: RaceModel, start: Start) -> None:
    leader = 1 - start.seat
    if start.score >= model.line and not model.is_answered(leader, start.seat):
        raise InputError("`score` is across the finish line, so this player has no more turns.")
    if start.score >= max(model.line, start.rival + 1 - model.margin):
        raise InputError("this player leads across the finish line, so it is the rival's turn.")
    if model.is_chasing(start) and not model.is_answered(leader, leader):
        raise InputError("`best_rival` is across the finish line, so the game is over.")


def basic_dice_position(rules: BasicDiceRules, typed: Mapping[str, str]) -> tuple[int, int, Best]:
    """The hand, the rolls made and the hand to beat."""
    turn = new_position(BasicDiceTurn, rules)
    given = _fields(typed, turn, [])
    if "dice" not in given:
        raise InputError("give the five dice, as in `dice=1,5,5,2,3`.")
    dice, best, allowed = _dice(given.pop("dice"), FACES, [DICE]), LEADING, rules.max_rolls
    if _number(given, "best_count", 0, DICE, 0):
        if "best_face" not in given or given.keys().isdisjoint(("best_rolls", "rolls_allowed")):
            raise InputError("a hand to beat needs `best_count`, `best_face` and `best_rolls`.")
        allowed = _number(
            given, "best_rolls" if "best_rolls" in given else "rolls_allowed", 1, allowed
        )
        best = _number(given, "best_count", 1, DICE), _number(given, "best_face", 1, 6), allowed
        if best[:2] not in {hand_of(hand, rules.ones_wild) for hand in HANDS}:
            raise InputError(
                f"no dice have `best_count={best[0]} best_face={best[1]}` as their hand."
            )
    turn.best_count, turn.best_face, turn.best_rolls = best
    turn.rolls, turn.rolls_allowed = _number(given, "rolls", 1, allowed, 1), allowed
    turn._dice, (turn.count, turn.face) = as_nibbles(dice), hand_of(dice, rules.ones_wild)
    turn.players, turn.players_left, turn.players_after = 2, 2, int(best == LEADING)
    _require_agreement(given, turn)
    return HANDS.index(dice), turn.rolls, best


def _fields(typed: Mapping[str, str], turn: Turn, more: list[str]) -> dict[str, Any]:
    given = values.keyed("field of the position", typed, public_fields(turn) + more)
    if _number(given, "players", 2, _LARGEST, 2) != 2:
        raise InputError("best play is solved for two. Give the strongest rival as `best_rival`.")
    return given


def _number(given: Mapping[str, str], name: str, least: int, most: int, default: int = 0) -> int:
    return values.whole(name, given[name], least, most) if name in given else default


def _steps(given: Mapping[str, str], name: str, step: int, default: int = 0) -> int:
    if (points := _number(given, name, 0, _LARGEST, default * step)) % step:
        raise InputError(f"`{name}` cannot be {points}: all points are multiples of {step}.")
    return points // step


def _dice(text: str, faces: Sequence[int], counts: Sequence[int]) -> tuple[int, ...]:
    """Faces of one digit need nothing between them."""
    sides = sorted(set(faces))
    face = r"\d" if sides[0] >= 0 and sides[-1] <= 9 else r"\d+" if sides[0] >= 0 else r"-?\d+"
    typed = re.findall(face, text)
    is_clean = re.fullmatch(r"[-,\s()\[\]0-9]*", text) and len(typed) in counts
    if not is_clean or not set(typed) <= set(map(str, sides)):
        count = counts[0] if len(counts) == 1 else f"up to {counts[-1]}"
        is_run = sides[-1] - sides[0] == len(sides) - 1
        which = f"from {sides[0]} to {sides[-1]}" if is_run else f"among {shortened(str(sides))}"
        example = ",".join(str(sides[die % len(sides)]) for die in range(counts[-1]))
        raise InputError(f"`dice` must be {count} faces {which}, as in `dice={example}`.")
    return tuple(sorted(map(int, typed)))


def _require_agreement(given: Mapping[str, str], turn: Turn) -> None:
    """A field that follows from the others, such as `chasing`, may be given only if it is right."""
    for name, text in given.items():
        actual = getattr(turn, name)[0] if name == "rivals" else getattr(turn, name)
        is_switch = isinstance(actual, bool)
        if actual != (
            values.switch(name, text) if is_switch else _number(given, name, 0, _LARGEST)
        ):
            shown = str(actual).lower()
            raise InputError(f"the other fields make `{name}` {shown}, not {text}. Change one.")
