"""Every way in which one bot's turn of a race can go, each with its chance."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.exact.compiled import compiled
from simulator.exact.race_model import BANK, ROLL, RaceModel, Rolls, Start
from simulator.exact.witness import Witness
from simulator.games.greedy import GreedyTurn, packed
from simulator.games.greedy_scoring import DICE, Option
from simulator.games.table import KEEP, SHOULD_ROLL
from simulator.native.structs import call

UNLIKELY = 1e-15  # a position that is rarer than this is not followed
BUST, WIPE, DROPPED = range(3)

# A Pig position is the first part of a Greedy position.
TOTAL, ROLLS, DICE_LEFT, HOT_DICE, OPTION_COUNT, OPTIONS = (
    getattr(GreedyTurn, name).offset // 8
    for name in ("total", "rolls", "dice_left", "hot_dice", "_option_count", "_options")
)
DECIDING, ROLLING = range(2)


class Ends(NamedTuple):
    """The chances of a turn's ends."""

    banks: NDArray[Any]  # by total
    bust: float
    wipe: float
    dropped: float


class _Sheets(NamedTuple):
    """What the compiled walk writes on."""

    waiting: NDArray[Any]  # chances by layer, total, dice left, and DECIDING or ROLLING
    banks: NDArray[Any]
    fails: NDArray[Any]  # by BUST, WIPE or DROPPED
    choices: NDArray[Any]  # rows of total, dice, rolls, choice and chance
    lengths: NDArray[Any]  # how much of `banks` and of `choices` is in use
    answer: NDArray[Any]
    asked: NDArray[Any]  # how many questions so far
    next_check: NDArray[Any]  # the one that Python is asked too


class TurnWalker:
    def __init__(self, model: RaceModel, witness: Witness) -> None:
        self.model, self.witness, rolls = model, witness, model.rolls
        most_rolls = math.log(UNLIKELY) / math.log(1 - model.least_risk)
        totals = int(most_rolls + 3) * model.longest_roll
        waiting, choices = np.zeros((2, totals, model.dice + 1, 2)), np.zeros((1 << 20, 5))
        counters = np.zeros(2, int), np.zeros(1, int), witness.beats, np.zeros(1, int)
        self.sheets = _Sheets(waiting, np.zeros(totals), np.zeros(3), choices, *counters)
        options = map(Option, rolls.steps * model.step, rolls.dice_left, rolls.hot_dice.tolist())
        self.options = np.array(list(map(packed, options)))

    def ends(self, start: Start, unlikely: float = UNLIKELY) -> Ends:
        self._walk(start, unlikely, math.inf)
        return Ends(self.sheets.banks[: self.sheets.lengths[0]].copy(), *self.sheets.fails.tolist())

    def choices(self, start: Start, likelier: float) -> NDArray[Any]:
        """Rows of total, dice, rolls, choice, and the chance that the turn comes to it.

        Choices whose chance is below `likelier` are left out.
        """
        self._walk(start, max(UNLIKELY, likelier * 1e-6), likelier)
        return self.sheets.choices[: self.sheets.lengths[1]].copy()

    def _walk(self, start: Start, unlikely: float, noted: float) -> None:
        model, witness, sheets = self.model, self.witness, self.sheets
        model.show(start, witness.position)
        counts_rolls, entry = witness.reads_rolls, 0 if start.score else model.entry
        bot = witness.words, witness.code, witness.state, KEEP in witness.questions, counts_rolls
        walk = _walk(model.rolls, self.options, model.step, entry, bot, sheets, unlikely, noted)
        witness.is_deciding = True
        try:
            for question in walk:
                sheets.answer[0] = witness.answer(question)
        finally:
            witness.is_deciding = False
        witness.end_turn()
        if witness.reads_rolls and not counts_rolls:
            self._walk(start, unlikely, noted)


@compiled
def _walk(
    rolls: Rolls,
    options: Any,
    step: int,
    entry: int,
    bot: tuple[Any, Any, int, bool, bool],
    sheets: _Sheets,
    unlikely: float,
    noted: float,
) -> Iterator[int]:
    """Carry chances from low totals to high. Yields each question that Python must answer.

    If the bot counts rolls, each roll has a layer to itself; otherwise one layer holds them all.
    """
    position, code, state, keeps, counts_rolls = bot
    waiting, banks, fails, _, lengths, answer = sheets[:6]
    for total in range(lengths[0]):
        banks[total] = 0
    fails[BUST] = fails[WIPE] = fails[DROPPED] = lengths[0] = lengths[1] = 0
    most_dice = waiting.shape[2] - 1
    waiting[0, 0, most_dice, ROLLING] = 1
    total = highest = made = layer = 0
    while True:
        for dice in range(most_dice + 1):
            deciding = waiting[layer, total, dice, DECIDING]
            rolling = waiting[layer, total, dice, ROLLING]
            waiting[layer, total, dice, DECIDING] = waiting[layer, total, dice, ROLLING] = 0
            if deciding + rolling < unlikely:
                fails[DROPPED] += deciding + rolling
                continue
            position[TOTAL], position[DICE_LEFT] = total * step, dice

            rolls_on = int(dice > 0)
            if deciding and dice and total >= entry:
                position[ROLLS], position[HOT_DICE] = made if counts_rolls else 1, dice == DICE
                rolls_on = _ask(code[SHOULD_ROLL], state, position, sheets)
                if rolls_on < 0:
                    yield SHOULD_ROLL
                    rolls_on = answer[0]
                if deciding > noted:
                    _note(sheets, total, dice, made, ROLL if rolls_on else BANK, deciding)
            if rolls_on:
                rolling += deciding
            elif total >= entry:
                banks[total] += deciding
                lengths[0] = max(lengths[0], total + 1)
            else:
                fails[BUST] += deciding
            if not rolling:
                continue

            fails[BUST] += rolling * rolls.bust[dice]
            fails[WIPE] += rolling * rolls.wipe[dice]
            position[ROLLS], position[HOT_DICE] = made + 1, False
            for kind in range(rolls.kinds_from[dice], rolls.kinds_from[dice + 1]):
                option, chance = rolls.options_from[kind], rolling * rolls.chance[kind]
                offered = rolls.options_from[kind + 1] - option
                if offered > 1:
                    kept = 0
                    if keeps:
                        position[OPTION_COUNT] = offered
                        for index in range(offered):
                            position[OPTIONS + index] = options[option + index]
                        kept = _ask(code[KEEP], state, position, sheets)
                        if kept < 0:
                            yield KEEP
                            kept = answer[0]
                    option += kept
                    if chance > noted:
                        _note(sheets, total, dice, made + 1, option, chance)
                reached, left = total + rolls.steps[option], rolls.dice_left[option]
                then = ROLLING if rolls.must_roll[option] else DECIDING
                waiting[layer ^ counts_rolls, reached, left, then] += chance
                highest = max(highest, reached)
        total += 1
        if total > highest:
            if not counts_rolls or not waiting[1 - layer, : highest + 1].any():
                return
            total, made, layer = 0, made + 1, 1 - layer


@compiled
def _ask(address: int, state: int, position: Any, sheets: _Sheets) -> int:
    """A compiled bot's answer, or a negative number to leave the question to Python."""
    sheets.asked[0] += 1
    if not address or sheets.asked[0] > sheets.next_check[0]:
        sheets.next_check[0] = sheets.asked[0] * 1.01
        return -1
    return int(call(address, state, position.ctypes.data))


@compiled
def _note(sheets: _Sheets, total: int, dice: int, rolls: int, choice: int, chance: float) -> None:
    if sheets.lengths[1] < len(sheets.choices):
        row = sheets.choices[sheets.lengths[1]]
        row[0], row[1], row[2], row[3], row[4] = total, dice, rolls, choice, chance
        sheets.lengths[1] += 1
