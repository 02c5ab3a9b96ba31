"""A position as a user types it: fields of `turn`, checked against each other and the rules."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from simulator.common.words import shortened
from simulator.config import values
from simulator.errors import InputError
from simulator.exact.basic_dice_model import LEADING, Best, show
from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.basic_dice_hands import DICE, FACES, HANDS, hand_of
from simulator.games.turn import Turn, new_position, public_fields

LARGEST = 10**12


def basic_dice_position(rules: BasicDiceRules, typed: Mapping[str, str]) -> tuple[int, int, Best]:
    """The hand, the rolls made and the hand to beat."""
    turn = new_position(BasicDiceTurn, rules)
    given = known_fields(typed, turn, [])
    if "dice" not in given:
        raise InputError("give the five dice, as in `dice=1,5,5,2,3`.")
    dice, best, allowed = numbered_dice(given.pop("dice"), FACES, [DICE]), LEADING, rules.max_rolls
    if number(given, "best_count", 0, DICE, 0):
        if "best_face" not in given or given.keys().isdisjoint(("best_rolls", "rolls_allowed")):
            raise InputError("a hand to beat needs `best_count`, `best_face` and `best_rolls`.")
        name = "best_rolls" if "best_rolls" in given else "rolls_allowed"
        allowed = number(given, name, 1, allowed)
        best = number(given, "best_count", 1, DICE), number(given, "best_face", 1, 6), allowed
        if best[:2] not in {hand_of(hand, rules.ones_wild) for hand in HANDS}:
            raise InputError(
                f"no dice have `best_count={best[0]} best_face={best[1]}` as their hand."
            )
    hand, rolls = HANDS.index(dice), number(given, "rolls", 1, allowed, 1)
    show(turn, best, rolls, hand)
    require_agreement(given, turn)
    return hand, rolls, best


def known_fields(typed: Mapping[str, str], turn: Turn, more: list[str]) -> dict[str, Any]:
    given = values.keyed("field of the position", typed, public_fields(turn) + more)
    if number(given, "players", 2, LARGEST, 2) != 2:
        raise InputError("exact answers are for two. Give the strongest rival as `best_rival`.")
    return given


def number(given: Mapping[str, str], name: str, least: int, most: int, default: int = 0) -> int:
    return values.whole(name, given[name], least, most) if name in given else default


def faces_in(text: str, faces: Sequence[int]) -> list[str]:
    """Faces of one digit need nothing between them. There are none if anything else is typed."""
    if not re.fullmatch(r"[-,\s()\[\]0-9]*", text):
        return []
    if min(faces) < 0:
        return re.findall(r"-?\d+", text)
    return re.findall(r"\d" if max(faces) <= 9 else r"\d+", text)


def numbered_dice(text: str, faces: Sequence[int], counts: Sequence[int]) -> tuple[int, ...]:
    sides, typed = sorted(set(faces)), faces_in(text, faces)
    if len(typed) not in counts or not set(typed) <= set(map(str, sides)):
        count = counts[0] if len(counts) == 1 else f"up to {counts[-1]}"
        is_run = sides[-1] - sides[0] == len(sides) - 1
        which = f"from {sides[0]} to {sides[-1]}" if is_run else f"among {shortened(str(sides))}"
        example = ",".join(str(sides[die % len(sides)]) for die in range(counts[-1]))
        raise InputError(f"`dice` must be {count} faces {which}, as in `dice={example}`.")
    return tuple(sorted(map(int, typed)))


def require_agreement(given: Mapping[str, str], turn: Turn) -> None:
    """A field that follows from the others, such as `chasing`, may be given only if it is right."""
    for name, text in given.items():
        actual = getattr(turn, name)[0] if name == "rivals" else getattr(turn, name)
        if isinstance(actual, bool):
            said: int = values.switch(name, text)
        else:
            said = number(given, name, -LARGEST, LARGEST)
        if said != actual:
            shown = str(actual).lower()
            raise InputError(f"the other fields make `{name}` {shown}, not {text}. Change one.")
