"""A position in a race as a user types it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from simulator.config import values
from simulator.engine.heartbeat import unwatched
from simulator.errors import InputError
from simulator.exact.keys import CHASING, PLAY_OFF, RACING, Start
from simulator.exact.phrases import memories_in, typed, typed_dice
from simulator.exact.positions import (
    LARGEST,
    known_fields,
    number,
    numbered_dice,
    require_agreement,
)
from simulator.exact.race_model import RaceModel
from simulator.exact.steps import OF_THE_END, OF_THE_PATH, OF_THE_START, Steps
from simulator.games.board import PASS_ON, REMEMBER
from simulator.games.die import throws_of
from simulator.games.race import RaceRules, closing_seat, within
from simulator.games.states import as_text, changes, matching
from simulator.games.throws import WIPES, Throws

_NO_BEARING = "rolls", "turn_number"  # on best play, beyond the start
_RECORDS = "state", "memory", "rival_memory", "table"
_OF_THE_START = "busts", "rival_busts", "play_off"


class RacePosition(NamedTuple):
    start: Start
    total: int
    node: int
    offer: int  # if one of its options is still to be taken
    throw: int
    hot_dice: bool
    counts: dict[str, str]  # `rolls` and `turn_number`, if they are given


def race_position(model: RaceModel, fields: Mapping[str, str]) -> RacePosition:
    steps, throws = Steps(model, unwatched()), model.throws
    steps.seat(OF_THE_START | OF_THE_END | OF_THE_PATH)
    records: dict[str, dict[str, str]] = {name: {} for name in _RECORDS}
    plain: dict[str, str] = {}
    for name, text in fields.items():
        record, _, field = name.partition(".")
        (records[record] if field and record in records else plain)[field or name] = text
    given = known_fields(plain, steps.turn, ["dice", *_OF_THE_START])
    start, turn = _start(steps, given, records), steps.turn
    steps.in_python().open(start)
    total = _points(given, "total", model.step)
    dice, is_hot = given.pop("dice", ""), values.switch("hot_dice", given.get("hot_dice", False))
    if throws.has_state:
        node = _node_of(throws, turn._node, records["state"], list(range(model.nodes)))
    else:
        matching(throws.states, records["state"])
        node, is_hot = _dice_left(throws, given, total, len(_typed_faces(dice, throws)), is_hot)
    steps.board.come_to(node, total, is_hot)
    if total < throws.payout[node] or model.points_of(total, node) > model.most_points:
        raise InputError(f"no turn comes to this state with `total={total}`.")
    if model.is_exact and turn.score + total > turn.need:
        raise InputError("`score` and `total` are past the target, which must be hit exactly.")
    require_agreement(
        {k: v for k, v in given.items() if k not in _NO_BEARING + _OF_THE_START}, turn
    )
    throw = _throw(throws, node, dice) if dice else 0
    offer = int(throws.throw_offer[throw] if dice else throws.question[node])
    if offer and model.is_exact:
        offer = int(within(throws, offer, turn.need - turn.score - total))
    if (dice or throws.question[node]) and offer <= WIPES:
        raise InputError("none of these dice scores, so the turn is over.")
    counts = {name: given[name] for name in _NO_BEARING if name in given}
    return RacePosition(start, total, node, offer, throw, is_hot, counts)


def _start(steps: Steps, given: Mapping[str, str], records: Mapping[str, Any]) -> Start:
    rules, throws, lowest = steps.model.rules, steps.model.throws, steps.board.lowest_score
    grain, rounds = steps.unit, rules._race.rounds
    name = "best_rival" if "best_rival" in given else "rivals"
    is_play_off = values.switch("play_off", given.get("play_off", False))
    if is_play_off and not rules._plays_off:
        raise InputError("these rules have no play-off.")
    has_line = not (rounds or is_play_off)
    is_chasing = has_line and _points(given, name, grain, least=lowest) >= rules.finish_line
    must_be_second = is_chasing and not _is_answered(steps, 1, 1)
    seat = number(given, "seat", 1, 2, 2 if must_be_second else 1) - 1
    score = _points(given, "score", grain, steps.opening[1 + seat], lowest)
    rival = _points(given, name, grain, steps.opening[2 - seat], lowest)
    last = LARGEST if is_play_off else rounds
    turns = 2 * (number(given, "turn_number", 1, last, 1) - 1) + seat if rounds else 0
    memories, kept = memories_in(throws), []
    for whose in ("", "rival_"):
        busts = number(given, f"{whose}busts", 0, max(rules._race.bust_limit - 1, 0))
        kept.append(busts * memories + _remembered(rules, records[f"{whose}memory"], REMEMBER))
    phase = CHASING if is_chasing else RACING
    if is_play_off:
        phase = PLAY_OFF
    table = _remembered(rules, records["table"], PASS_ON)
    start = Start(seat, score, rival, phase, turns, kept[0], kept[1], table)
    if has_line:
        _require_unfinished(steps, start)
    return start


def _remembered(rules: RaceRules, given: Mapping[str, str], question: int) -> int:
    throws = rules._throws
    if given and question not in throws.rulings:
        raise InputError("this game remembers no such thing between turns.")
    starts = throws.starts.tolist()
    return int(starts.index(_node_of(throws, throws.start, given, starts)))


def _node_of(throws: Throws, usual: int, given: Mapping[str, str], nodes: list[int]) -> int:
    """Fields that are left out are as at the turn's start, unless they follow from the rest."""
    if not given:
        return usual
    nodes = [node for node in nodes if not throws.is_end[node]]
    found = [nodes[place] for place in matching([throws.states[n] for n in nodes], given)]
    for start in usual, throws.start:
        for node in found:
            if changes(throws.states[start], throws.states[node]).keys() <= given.keys():
                return node
    if len(found) > 1:
        one = throws.states[found[0]]
        differ = {name for node in found for name in changes(one, throws.states[node])}
        example = {
            f"state.{n}": as_text(getattr(one, n)) for n in throws.state_fields if n in differ
        }
        raise InputError(f"that fits {len(found):,} states. Say more, as in `{typed(example)}`.")
    return found[0]


def _dice_left(
    throws: Throws, given: Mapping[str, str], total: int, thrown: int, is_hot: bool
) -> tuple[int, bool]:
    most = throws.start
    if total and len(throws.in_play) > 1 and not (thrown or is_hot or "dice_left" in given):
        raise InputError("add `dice_left=3`, say, or the roll to keep from: `dice=1,5,2`.")
    left = thrown or number(given, "dice_left", 1, most, most)
    if left not in throws.in_play:
        raise InputError(f"no turn of this game comes to `dice_left={left}`.")
    if not total and left < most and throws.points.all():
        raise InputError(f"a turn starts with {most} dice. With fewer, give the `total` so far.")
    if not total or left < most:
        return left, False
    can_be_hot = set(throws.hot_dice[throws.node == most].tolist())
    if not can_be_hot:
        raise InputError(f"without `hot_dice`, only a turn's first roll has {most} dice.")
    if thrown:
        return left, False
    return left, is_hot if is_hot in can_be_hot else not is_hot


def _typed_faces(text: str, throws: Throws) -> Any:
    if not text:
        return ()
    dice = {die for hand in throws.dice.hands for cup, _ in hand.cups for die in cup}
    faces: Any = [face for die in dice for face, _ in die.weights]
    if len(dice) == 1 and all(isinstance(face, int) for face in faces):
        return numbered_dice(
            text, faces, sorted({*throws.dice_left[throws.in_play].tolist()} - {0})
        )
    return re.split(r"\s*,\s*", text.strip("()[] "))


def _throw(throws: Throws, node: int, text: str) -> int:
    """A face may come with its die, as in `red:shot`. It must, where that matters."""
    wanted, every = sorted(map(str, _typed_faces(text, throws))), throws_of(throws.dice.hands[node])
    found = []
    for place, (throw, _) in enumerate(every if throws.dice_left[node] else ()):
        with_dice = [f"{die}:{face}" for die, face in zip(throw._kinds, throw, strict=False)]
        if wanted in (sorted(map(str, throw)), sorted(with_dice)):
            found.append(int(throws.first_throw[node]) + place)
    if len({throws.throw_offer[number] for number in found}) != 1:
        example = ",".join(map(str, typed_dice(throws.throw(found[0]) if found else every[-1][0])))
        problem = "say which die shows each face" if found else "these dice cannot be thrown here"
        raise InputError(f"{problem}. One throw is `dice={example}`." if example else f"{problem}.")
    return found[0]


def _is_answered(steps: Steps, leader: int, first_across: int) -> bool:
    """Whether the rival gets a turn after this seat takes the lead."""
    return closing_seat(steps.board.catch_up, 1 - leader, first_across, leader) != 1 - leader


def _require_unfinished(steps: Steps, start: Start) -> None:
    leader, line = 1 - start.seat, steps.board.finish_line
    if start.score >= line and not _is_answered(steps, leader, start.seat):
        raise InputError("`score` is across the finish line, so this player has no more turns.")
    if start.score >= max(line, start.rival + 1 - steps.board.catch_by):
        raise InputError("this player leads across the finish line, so it is the rival's turn.")
    if start.phase == CHASING and not _is_answered(steps, leader, leader):
        raise InputError("`best_rival` is across the finish line, so the game is over.")


def _points(
    given: Mapping[str, str], name: str, step: int, default: int = 0, least: int = 0
) -> int:
    if (points := number(given, name, least, LARGEST, default)) % step:
        raise InputError(f"`{name}` cannot be {points}: all points are multiples of {step}.")
    return points
