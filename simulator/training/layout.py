"""A position as numbers, and each answer as a numbered action. Trained policies depend on both."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from operator import attrgetter
from typing import Any

import numpy as np

from simulator.games.basic_dice_hands import DICE
from simulator.games.board import PASS_ON, REMEMBER, SHOULD_ROLL
from simulator.games.die import Dice, lowest_first
from simulator.games.race_rules import OUT_OF_REACH, RaceRules
from simulator.games.states import as_text
from simulator.games.throws import WIPES

Observation = dict[str, Any]
Legal = tuple[int, ...]  # actions, in the order in which the rules number the answers
Action = tuple[str, Any]  # a bot's method, and what it would return

_BANK_OR_ROLL = ("should_roll", False), ("should_roll", True)


class Layout:
    """It reads only what `exact` keeps track of, so that any policy can be put to that."""

    fields: tuple[str, ...]
    actions: tuple[Action, ...]

    def numbers(self, turn: Any) -> Sequence[int]:
        raise NotImplementedError

    def legal(self, turn: Any, question: int) -> Legal:
        raise NotImplementedError

    def require_fit(self, rules: Any, players: int) -> None:
        """Raises `ValueError` if its numbers would mean something else in such a game."""

    def observation(self, numbers: Sequence[int], legal: Legal) -> Observation:
        mask = bytearray(len(self.actions))
        for action in legal:
            mask[action] = 1
        return {"observation": np.array(numbers, np.int64), "action_mask": np.array(mask, np.int8)}


class BasicDiceLayout(Layout):
    _names = (
        *("count", "face", "rolls", "rolls_allowed", "best_count", "best_face", "best_rolls"),
        *("beats_best", "players", "players_after", "players_left"),
    )
    _read = attrgetter(*_names)
    fields = (*_names, *(f"dice.{place}" for place in range(DICE)))
    actions = (*_BANK_OR_ROLL, *(("keep", k[::-1]) for k in product((False, True), repeat=DICE)))
    _keeps = tuple(range(len(_BANK_OR_ROLL), len(actions)))

    def numbers(self, turn: Any) -> Sequence[int]:
        return *self._read(turn), *turn.dice

    def legal(self, turn: Any, question: int) -> Legal:
        return (0, 1) if question == SHOULD_ROLL else self._keeps


class RaceLayout(Layout):
    def __init__(self, rules: RaceRules, players: int) -> None:
        throws, race = rules._throws, rules._race
        names = ["score", "total", "best_rival", "would_lead", "chasing", "seat", "dice_left"]
        names.append("need")
        if race.bust_limit:
            names.append("busts")
        if race.rounds:
            names.append("turn_number")
        self._read, self._need = attrgetter(*names), names.index("need")
        self._digest = throws.digest
        self._rivals = players - 1 if players > 2 else 0
        names += [f"rivals.{place}" for place in range(self._rivals)]
        self._states: list[tuple[str, Any]] = []  # a field of the turn, and the rows that it picks
        for title, field, nodes, is_kept in (
            ("state", "_node", range(len(throws.states)), throws.has_state),
            ("memory", "_memory", throws.starts, REMEMBER in throws.rulings),
            ("table", "_table", throws.starts, PASS_ON in throws.rulings),
        ):
            if is_kept:
                columns, rows = _tabulated([throws.states[node] for node in nodes])
                names += [f"{title}.{column}" for column in columns]
                self._states.append((field, rows))
        self.fields = tuple(names)
        self._number_actions(throws)

    def _number_actions(self, throws: Any) -> None:
        offers = [_actions_of(throws, offer) for offer in range(WIPES + 1, throws.choices)]
        every = {order: action for offer in offers for order, action in offer.items()}
        numbers = {order: n for n, order in enumerate(sorted(every), len(_BANK_OR_ROLL))}
        self.actions = (*_BANK_OR_ROLL, *map(every.__getitem__, numbers))
        self._offers = ((), (), *(tuple(numbers[order] for order in offer) for offer in offers))

    def numbers(self, turn: Any) -> Sequence[int]:
        numbers = list(self._read(turn))
        if numbers[self._need] == OUT_OF_REACH:
            numbers[self._need] = 0
        if self._rivals:
            numbers += turn.rivals
        for field, rows in self._states:
            numbers += rows[getattr(turn, field)]
        return numbers

    def legal(self, turn: Any, question: int) -> Legal:
        return (0, 1) if question == SHOULD_ROLL else self._offers[turn._offer]

    def require_fit(self, rules: Any, players: int) -> None:
        if rules._throws.digest != self._digest:
            raise ValueError(
                "the policy's environment has other dice or other scoring than this game. "
                "Give `simulator.env` the same game and rules"
            )
        if self._rivals not in (0, players - 1):
            raise ValueError(f"the policy is for {self._rivals + 1} players, not for {players}")


def _actions_of(throws: Any, offer: int) -> dict[tuple[Any, ...], Action]:
    """Each under what tells it from the other actions of the game, and puts it in order."""
    if offer in throws.answers:
        return {("choose", *lowest_first(one)): ("choose", one) for one in throws.answers[offer]}
    options = throws.options(offer)
    return {("keep", *one, one.must_roll, one._node): ("keep", one) for one in options}


def _tabulated(states: list[Any]) -> tuple[list[str], tuple[tuple[int, ...], ...]]:
    """The names of the columns, and a row for each state."""
    counts = [_counted(state._asdict()) for state in states]
    columns = sorted({column for count in counts for column in count})
    return columns, tuple(tuple(count[column] for column in columns) for count in counts)


def _counted(values: dict[str, Any]) -> Counter[str]:
    found = Counter[str]()
    for name, value in values.items():
        if isinstance(value, int):
            found[name] = value
        elif isinstance(value, tuple) and not isinstance(value, Dice):
            found[name] = len(value)
            found.update(_counted({f"{name}.{place}": item for place, item in enumerate(value)}))
        else:
            members = value if isinstance(value, Dice | frozenset) else [value]
            found.update(f"{name}.{as_text(member)}" for member in members)
    return found
