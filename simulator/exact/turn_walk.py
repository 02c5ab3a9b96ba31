"""Every way in which one bot's turn of a race can go, each with its chance."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.program import CompiledMethod
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.guard import require_equal
from simulator.exact.landings import OF_THE_DICE, OF_THE_SCORES, landing
from simulator.exact.phrases import race_position
from simulator.exact.player import ExactPlayer, settled
from simulator.exact.race_model import BANK, ROLL, RaceModel, Start
from simulator.games.board import KEEP, ON_BANK, ON_BUST, SHOULD_ROLL
from simulator.games.race import RaceTurn

TRACKED = OF_THE_SCORES | OF_THE_DICE | {"rolls", "_offer"}
UNLIKELY = 1e-15  # a position that is rarer than this is not followed
_TO_SPARE = 10  # so that a walk also serves a likelier start
_CHECKED_CHANCE = 0.002  # plain Python is slow, so it follows no position that is rarer
_WIPE, _DROPPED = range(2)
_DECIDING, _ROLLING = range(2)
_TOO_LONG = -2


class Ends(NamedTuple):
    """The chances of a turn's ends. All the rest leave the score as it is."""

    lowest: int  # the least gain, in steps
    gains: NDArray[Any]  # by gain - `lowest`
    wipe: float
    dropped: float
    moved: float  # the sum of `gains`
    possible: int  # a bit for each of `gains` that can happen
    unlikely: float  # what was too rare to follow

    def chance_of(self, score: int, landed: int) -> float:
        """That a turn which starts on `score` ends on `landed`."""
        place, stays = landed - score - self.lowest, 1 - self.moved - self.wipe - self.dropped
        gained = float(self.gains[place]) if 0 <= place < len(self.gains) else 0.0
        return gained + self.wipe * (landed == 0) + stays * (landed == score)


class TurnWalker:
    """Turns that agree in all that the bot and the handicap have read are walked once."""

    def __init__(
        self,
        model: RaceModel,
        bot: ExactPlayer,
        handicap: ExactPlayer | None,
        turn: RaceTurn,
        heartbeat: Heartbeat,
    ) -> None:
        self.model, self.bot, self._turn, self._heartbeat = model, bot, turn, heartbeat
        self._exact_players = [bot, handicap] if handicap else [bot]
        self._handicap = handicap
        self._walk = self._new_walk(64 * model.longest_roll)
        self._known: dict[tuple[Any, ...], Ends] = {}
        self._reads: frozenset[str] = frozenset()
        self._learn()

    @property
    def counts_rolls(self) -> bool:
        return "rolls" in self._reads

    def ends(self, start: Start, unlikely: float = UNLIKELY) -> Ends:
        """Of a chaser's turn, only the gains that catch."""
        ends = self._known.get(self._key(start))
        if ends is None or ends.unlikely > unlikely:
            unlikely = max(UNLIKELY, unlikely / _TO_SPARE)
            self._run(start, unlikely, np.inf)
            ends = self._known[self._key(start)] = self._walk.ends(unlikely)
        return ends

    def choices(self, start: Start, likelier: float) -> NDArray[Any]:
        """Rows of total, dice, rolls, choice, and the chance that the turn comes to it.

        Choices whose chance is below `likelier` are left out.
        """
        self._run(start, max(UNLIKELY, likelier * 1e-6), likelier)
        return self._walk.choices()

    def check(self, start: Start) -> None:
        """Walk the likelier part of a turn twice: as machine code, and as plain Python."""
        self._run(start, _CHECKED_CHANCE, 0.0)
        for exact_player in self._exact_players:
            exact_player.audit()
        found, plain = self._walk.figures(), self._walk.in_python()
        plain.run(start, self.counts_rolls, _CHECKED_CHANCE, 0.0)
        figures, where = plain.figures(), race_position(self.model, start, 0)
        for what in found | figures:
            require_equal(what, where, found.get(what, 0), figures.get(what, 0))

    def _new_walk(self, totals: int) -> "Walk":
        return Walk(self.model, self.bot, self._handicap, self._turn, totals)

    def _key(self, start: Start) -> tuple[Any, ...]:
        model, reads, (seat, score, rival) = self.model, self._reads, start
        need, is_chasing = model.need(start), rival >= model.line
        return (
            is_chasing,
            model.least(score),
            seat * ("seat" in reads),
            score * ("score" in reads),
            rival * ("best_rival" in reads or "_rivals" in reads),
            need * ("need" in reads),
            (need - score) * (is_chasing or "would_lead" in reads),
        )

    def _learn(self) -> None:
        # Where a handicap is held between 0 and the line depends on the score.
        clamps = ["score"] * bool(self._handicap)
        reads = frozenset(clamps).union(
            *(exact_player.reads for exact_player in self._exact_players)
        )
        if reads != self._reads:
            self._reads, self._known = reads, {}

    def _run(self, start: Start, unlikely: float, noted: float) -> None:
        def walk() -> int:
            self._learn()
            return self._walk.run(start, self.counts_rolls, unlikely, noted)

        self.model.show(start, self._turn)
        while settled(walk, self._exact_players, self._heartbeat) == _TOO_LONG:
            self._walk = self._new_walk(4 * self._walk.totals)
        self._learn()


class Walk:
    """Carries chances from low totals to high.

    A *hand* is the dice left, or one more than all of them for hot dice. If rolls are counted, each
    has a layer to itself; otherwise one layer holds them all.
    """

    def __init__(
        self,
        model: RaceModel,
        bot: ExactPlayer,
        handicap: ExactPlayer | None,
        turn: RaceTurn,
        totals: int,
    ) -> None:
        self._model, self._bot, self._turn, self.totals = model, bot, turn, totals
        self._handicap, self._has_handicap = handicap or bot, handicap is not None
        self._rolls, self._step, self._longest = model.rolls, model.step, model.longest_roll
        self._most, self._hands = model.dice, model.dice + 1 + int(model.rolls.hot_dice.any())
        self._thrown = np.array([*model.thrown, model.thrown[-1]])
        model.refuse_if_long(8 * totals * (4 * self._hands + 1))
        self._waiting = np.zeros(2 * totals * self._hands * 2)  # by layer, total, hand and stage
        hands = model.rolls.dice_left + model.rolls.hot_dice
        self._moves = (model.rolls.steps * self._hands + hands) * 2 + model.rolls.must_roll
        self._zero = model.line  # the place of no gain, since a handicap's may be negative
        self._gains = np.zeros(2 * model.line + totals)
        self._span = np.zeros(2, np.int64)  # of `_gains` in use
        self._fails = np.zeros(2)
        self._limits = np.zeros(2)  # the least chance to follow, and to note
        self._choices, self._noted = np.zeros((1 << 20, 5)), np.zeros(1, np.int64)
        self._compiled: Callable[..., int] = CompiledMethod(self._carry)

    def run(self, start: Start, counts_rolls: bool, unlikely: float, noted: float) -> int:
        self._limits[0], self._limits[1] = unlikely, noted
        result = self._compiled(self._model.least(start.score), counts_rolls)
        if result < 0:
            self._waiting[:] = 0
        return result

    def ends(self, unlikely: float) -> Ends:
        low, high = self._span.tolist()
        gains = self._gains[low:high].copy()
        possible = int.from_bytes(np.packbits(gains > 0, bitorder="little").tobytes(), "little")
        wipe, dropped = self._fails.tolist()
        lowest = (low - self._zero) * (low < high)
        return Ends(lowest, gains, wipe, dropped, float(gains.sum()), possible, unlikely)

    def choices(self) -> NDArray[Any]:
        return self._choices[: self._noted[0]].copy()

    def figures(self) -> dict[str, float]:
        """What the last run found, by name."""
        ends, choices = self.ends(0.0), self._choices[: self._noted[0]]
        gains = enumerate(ends.gains.tolist(), ends.lowest)
        return {f"the chance of gaining {gain * self._step}": chance for gain, chance in gains} | {
            "the chance of a wipe": ends.wipe,
            "the chance that is too rare to follow": ends.dropped,
            "the checksum of the turn's choices": float(choices.sum()),
        }

    def in_python(self) -> "Walk":
        """The same walk with no machine code. The two share their arrays."""
        plain = copy.copy(self)
        plain._bot, plain._handicap = self._bot.in_python(), self._handicap.in_python()
        plain._compiled = plain._carry
        return plain

    # The rest is compiled.

    def _carry(self, least: int, counts_rolls: int) -> int:
        waiting, width = self._waiting, 2 * self._hands
        for place in range(self._span[0], self._span[1]):
            self._gains[place] = 0
        self._span[0], self._span[1] = len(self._gains), 0
        self._fails[_WIPE] = self._fails[_DROPPED] = self._noted[0] = 0
        waiting[2 * self._most + _ROLLING] = 1
        total = highest = made = layer = goes_on = 0
        while True:
            for hand in range(self._hands):
                place = (layer * self.totals + total) * width + 2 * hand
                deciding, rolling = waiting[place + _DECIDING], waiting[place + _ROLLING]
                waiting[place + _DECIDING] = waiting[place + _ROLLING] = 0
                if deciding + rolling < self._limits[0]:
                    self._fails[_DROPPED] += deciding + rolling
                    continue
                self._show(total, hand, made if counts_rolls else min(total, 1))
                if deciding:
                    rolling += self._decide(total, hand, least, deciding)
                if rolling:
                    highest, goes_on = max(highest, total + self._longest), counts_rolls
                    if highest >= self.totals:
                        return _TOO_LONG
                    row = ((layer ^ counts_rolls) * self.totals + total) * width
                    self._roll(total, min(hand, self._most), rolling, row)
            total += 1
            if total > highest:
                if not goes_on:
                    return 0
                total, made, layer, goes_on = 0, made + 1, 1 - layer, 0

    def _show(self, total: int, hand: int, made: int) -> None:
        turn = self._turn
        turn.total, turn.rolls = total * self._step, made
        turn.would_lead = turn.score + turn.total >= turn.need
        turn.dice_left, turn.hot_dice = self._thrown[hand], hand > self._most

    def _decide(self, total: int, hand: int, least: int, chance: float) -> float:
        """Returns the chance that goes on to roll."""
        if total < least:
            if hand:
                return chance
            self._end(ON_BUST, 0, chance)
            return 0.0
        if hand:
            dice = min(hand, self._most)
            rolls_on = self._rolls_on(total, dice)
            self._note(total, dice, ROLL if rolls_on else BANK, chance)
            if rolls_on:
                return chance
        if self._turn.would_lead:
            self._gain(total, chance)
        else:
            self._end(ON_BANK, total, chance)
        return 0.0

    def _roll(self, total: int, dice: int, rolling: float, row: int) -> None:
        rolls, turn = self._rolls, self._turn
        if rolls.bust[dice]:
            self._end(ON_BUST, 0, rolling * rolls.bust[dice])
        self._fails[_WIPE] += rolling * rolls.wipe[dice]
        turn.rolls, turn.hot_dice = turn.rolls + 1, False
        for kind in range(rolls.kinds_from[dice], rolls.kinds_from[dice + 1]):
            option, chance = rolls.options_from[kind], rolling * rolls.chance[kind]
            if rolls.options_from[kind + 1] > option + 1:
                option = self._kept(total, kind)
                self._note(total, dice, option, chance)
            self._waiting[row + self._moves[option]] += chance

    def _rolls_on(self, total: int, dice: int) -> int:
        return self._bot.ask(SHOULD_ROLL)

    def _kept(self, total: int, kind: int) -> int:
        first: int = self._rolls.options_from[kind]
        self._turn._offer = self._rolls.offer[kind]
        return first + (self._bot.ask(KEEP) if self._bot.has_opinion(KEEP) else 0)

    def _end(self, how: int, gain: int, chance: float) -> None:
        """Short of the lead. A chaser has then lost, whatever a handicap adds."""
        turn = self._turn
        if not turn.chasing:
            if self._has_handicap:  # and so a step is one point
                gain = landing(self._handicap, how, turn, turn.score + gain) - turn.score
            if gain:
                self._gain(gain, chance)

    def _gain(self, gain: int, chance: float) -> None:
        place = self._zero + gain
        self._gains[place] += chance
        self._span[0], self._span[1] = min(self._span[0], place), max(self._span[1], place + 1)

    def _note(self, total: int, dice: int, choice: int, chance: float) -> None:
        if chance > self._limits[1] and self._noted[0] < len(self._choices):
            row = self._choices[self._noted[0]]
            row[0], row[1], row[2], row[3], row[4] = total, dice, self._turn.rolls, choice, chance
            self._noted[0] += 1
