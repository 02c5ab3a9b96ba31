"""Positions and moves as `exact` and `advise` put them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simulator.bots.faults import Fault
from simulator.common.words import counted
from simulator.exact.basic_dice_model import LEADING, Best, kept_of
from simulator.exact.keys import PLAY_OFF, Start
from simulator.exact.race_model import BANK, ROLL
from simulator.games.basic_dice_hands import KEEP_ALL
from simulator.games.board import BEGIN, HANDICAP, REMEMBER
from simulator.games.dice import Throw
from simulator.games.die import lowest_first
from simulator.games.race import RaceRules, RaceTurn
from simulator.games.states import as_text, changes
from simulator.games.throws import Throws

COACH = "    coach: "  # how a story marks a verdict
MOVES = {BANK: "bank", ROLL: "roll"}
ROLLS_ON = "rolls on too often"
_FEW_VALUES = 10


def key_fields(rules: Any) -> tuple[str, ...]:
    """Those by which a fault's position is told."""
    if isinstance(rules, RaceRules):
        return "seat", "score", "best_rival", "total", "dice_left"
    return "rolls", "count", "face", "best_count", "best_face", "best_rolls"


def referee_name(rules: RaceRules, referee: int) -> str:
    return rules.handicap if referee == HANDICAP else rules._referees[referee].call.name


def failure_of(name: str, fault: Fault, position: Mapping[str, int] | None = None) -> str:
    return f"`{name}` failed: {fault}" + (f"\nThe position: {typed(position)}" if position else "")


def typed(position: Mapping[str, Any]) -> str:
    return " ".join(f"{field}={value}" for field, value in position.items())


def race_position(start: Start, total: int) -> dict[str, Any]:
    """Less what is kept between turns."""
    return {"seat": start.seat + 1, "score": start.score, "best_rival": start.rival, "total": total}


def position_of(turn: RaceTurn, start: Start, dice: Throw = ()) -> dict[str, Any]:
    """As `advise` takes it. `dice` is the throw, if one of its options is to be taken."""
    rules, throws, position = turn.rules, turn.rules._throws, race_position(start, turn.total)
    if rules._race.rounds:
        position["turn_number"] = turn.turn_number
    if start.phase >= PLAY_OFF:
        position["play_off"] = "true"
    for whose, kept in ("", start.kept), ("rival_", start.rival_kept):
        busts, memory = divmod(kept, memories_in(throws))
        if busts:
            position[f"{whose}busts"] = busts
        position |= _fields(throws, throws.starts[memory], f"{whose}memory")
    position |= _fields(throws, throws.starts[start.table], "table")
    position |= _fields(throws, turn._node, "state", is_whole=BEGIN in throws.rulings)
    if dice:
        position["dice"] = typed_dice(dice)
    elif throws.sets_aside and not throws.has_state:
        position["dice_left"] = turn.dice_left
    return position


def memories_in(throws: Throws) -> int:
    """How many states a player can carry from one turn to the next."""
    return len(throws.starts) if REMEMBER in throws.rulings else 1


def _fields(throws: Throws, node: int, name: str, is_whole: bool = False) -> dict[str, str]:
    """Unless it `is_whole`, less those that are as in the first state."""
    first = [object()] * len(throws.state_fields) if is_whole else throws.states[throws.start]
    found = changes(first, throws.states[node])
    return {f"{name}.{field}": text for field, text in found.items()}


def typed_dice(dice: Throw) -> Throw:
    """Where they are of several kinds, each face comes with its die."""
    if len(set(kinds := getattr(dice, "_kinds", ()))) > 1:
        return tuple(f"{die}:{face}" for die, face in zip(kinds, dice, strict=True))
    return tuple(sorted(dice, key=lowest_first))


def race_moves(throws: Throws, offer: int, throw: int) -> list[str]:
    """Each option of an offer in words. Unless it is a question, that needs a throw."""
    if offer in throws.answers:
        return [f"choose {as_text(answer)}" for answer in throws.answers[offer]]
    options = throws.offered(throw, offer)
    moves = [keeping(option.dice, option.points) for option in options]
    state = throws.states[throws.source[throws.first_option[offer]]]
    return [
        f"{move} ({typed(changes(state, option.state)) or 'as it is'})"
        if moves.count(move) > 1 and state
        else move
        for move, option in zip(moves, options, strict=True)
    ]


def race_choice(throws: Throws, kind: int, played: int, best: int) -> tuple[Throw, str, str]:
    """The throw, if there is one, and both moves. The highest throw of its kind stands for all."""
    if played < 0:
        return (), MOVES[played], MOVES[best]
    offer = int(throws.offer_of(played))
    throw = np.flatnonzero(throws.throw_offer == throws.kind_offer[kind]).max(initial=0)
    moves, first = race_moves(throws, offer, throw), throws.first_option[offer]
    return throws.throw(throw), moves[played - first], moves[best - first]


def traits(throws: Throws) -> dict[str, list[Any]]:
    """By node: `dice_left` and each field of the state, if it takes a few values at choices."""
    choosing = throws.source[: throws.first_option[throws.choices]].tolist()
    may_bank = throws.node[(throws.must_roll | throws.is_end[throws.node]) == 0].tolist()
    nodes = {*choosing, *may_bank} & {*throws.in_play}
    found = {"dice_left": throws.dice_left.tolist()}
    for name in throws.state_fields:
        values = [getattr(state, name) for state in throws.states]
        is_plain = all(isinstance(values[node], int | str) for node in nodes)
        if is_plain and any(values[node] != found["dice_left"][node] for node in nodes):
            found[f"state.{name}"] = values
    return {n: v for n, v in found.items() if 1 < len({v[node] for node in nodes}) <= _FEW_VALUES}


def keeping(dice: Throw, points: int) -> str:
    return f"keep {dashed(dice)} for {points}" if dice else f"take {points}"


def basic_dice_position(dice: tuple[int, ...], rolls: int, best: Best) -> dict[str, Any]:
    position = {"dice": dice, "rolls": rolls}
    if best != LEADING:
        position["best_count"], position["best_face"], position["best_rolls"] = best
    return position


def hand_in_words(position: Mapping[str, Any]) -> str:
    """A position in Basic Dice."""
    hand = f"{dashed(position['dice'])} after roll {position['rolls']}"
    if "best_count" not in position:
        return f"{hand}, leading"
    rolls = counted(position["best_rolls"], "roll")
    return f"{hand}, to beat {position['best_count']} {position['best_face']}s in {rolls}"


def basic_dice_move(dice: tuple[int, ...], keep: int) -> str:
    if keep == KEEP_ALL:
        return "stand"
    kept = kept_of(dice, keep)
    return f"keep {dashed(kept)} and roll" if kept else "roll all five"


def share(loss: float) -> str:
    """A chance that is given away, which is never nothing."""
    return f"{loss:.2%}" if loss >= 0.00005 else "under 0.01%"


def games_in(cost: float) -> str:
    """A share of all games, to two digits at most."""
    if cost >= 0.0105:
        return f"{100 * cost:.2g} games in 100"
    return f"one game in {float(f'{1 / cost:.2g}'):,.0f}"


def tally_of(losses: Sequence[float]) -> str:
    """Of one player's choices in a game."""
    best = f"the best move in {losses.count(0):,} of {len(losses):,}"
    return f"{best}, and {share(sum(losses))} given away in all" if any(losses) else best


def dashed(dice: Throw) -> str:
    return ("," if any("-" in str(face) for face in dice) else "-").join(map(str, dice))
