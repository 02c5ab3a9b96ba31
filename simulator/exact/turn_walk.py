"""Every way in which one bot's turn of a race can go, each with its chance."""

import copy
from collections.abc import Callable, Set
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.program import CompiledMethod
from simulator.exact.guard import require_equal
from simulator.exact.player import ExactPlayer
from simulator.exact.race_model import BANK, ROLL
from simulator.exact.steps import OF_THE_END, OF_THE_PATH, OF_THE_START, Heed, Steps
from simulator.games.board import CHOOSE, KEEP, SHOULD_ROLL
from simulator.games.race import BANKED, BUST, WIPED, RaceTurn, within
from simulator.games.throws import BUSTS, WIPES
from simulator.games.turn import words_of

TRACKED = OF_THE_START | OF_THE_END | OF_THE_PATH
UNLIKELY = 1e-15  # a position that is rarer than this is not followed
DROPPED = 3  # as an outcome: what was too rare
_TO_SPARE = 10  # so that a walk also serves a likelier start
_CHECKED_CHANCE = 0.002  # plain Python is slow, so it follows no position that is rarer
_CHECKED_PER_OPTION = 4e-5  # and fewer where a node has many options
_MOST_KEPT_ENDS = 12_000_000
_MOST_KEPT_CHOICES = 1 << 27
_TOO_TELLING = {"best_rival", "_rivals", "rolls"}  # to keep the choices that depend on them
NOT_KEPT = -1
_DECIDING, _ROLLING = range(2)
_TOO_LONG = -3
_WORDS = words_of(RaceTurn)
_HOT_AT, _ROLLS_AT, _NODE_AT, _TOTAL_AT = 2, 3, 15, 32  # the first bit of each part of a code
_LAST_OUTCOME, _MOST_ROLLS, _LAST_NODE = 2**2 - 1, 2**12 - 1, 2**17 - 1


def code_of(outcome: int, total: int, node: int, hot_dice: int, rolls: int) -> int:
    """A turn's end as one number."""
    code = outcome | hot_dice << _HOT_AT | min(rolls, _MOST_ROLLS) << _ROLLS_AT
    return code | node << _NODE_AT | total << _TOTAL_AT


def end_of(code: int) -> tuple[int, int, int, int, int]:
    outcome, hot_dice = code & _LAST_OUTCOME, (code >> _HOT_AT) & 1
    node, rolls = (code >> _NODE_AT) & _LAST_NODE, (code >> _ROLLS_AT) & _MOST_ROLLS
    return outcome, code >> _TOTAL_AT, node, hot_dice, rolls


class Ends(NamedTuple):
    """Those that the referees cannot tell apart are one."""

    codes: NDArray[Any]
    chances: NDArray[Any]
    unlikely: float  # what was too rare to follow
    addresses: tuple[int, int, int]  # of both arrays, and their length


class Midway(NamedTuple):
    """Where a walk begins, if not at the start of the turn. The first five may be arrays."""

    points: Any
    node: Any
    hot_dice: Any
    must_roll: Any
    chance: Any = 1.0
    rolls: int = 0
    banks: bool = False  # as soon as it may, whatever the bot would do


class TurnWalker:
    """It walks the turn that is open. Those that agree in all that the bot has read are one."""

    def __init__(self, steps: Steps, bot: ExactPlayer) -> None:
        self.steps, self.bot, self.heed = steps, bot, steps.heed()
        self._words = memoryview(steps.turn).cast("B").cast("q")
        self._walk = self._new_walk(8 * steps.model.longest_roll)
        self._known: dict[Any, Ends] = {}
        self._kept = 0
        self._midway: Midway | None = None
        self._reads: frozenset[str] | None = None
        self._sheets: dict[Any, int] = {}  # by what `keep` and `choose` can see of a start
        self._learn()

    @property
    def is_full(self) -> bool:
        return self._kept > _MOST_KEPT_ENDS

    def forget(self) -> None:
        self._known, self._kept = {}, 0

    def begin_at(self, midway: Midway) -> None:
        self._midway = midway
        self.forget()

    def ends(self, unlikely: float = UNLIKELY) -> Ends:
        ends = self._known.get(self._key())
        if ends is None or ends.unlikely > unlikely:
            unlikely = max(UNLIKELY, unlikely / _TO_SPARE)
            self._run(unlikely, np.inf)
            ends = self._known[self._key()] = self._walk.ends(unlikely)
            self._kept += len(ends.codes)
        return ends

    def choices(self, likelier: float) -> NDArray[Any]:
        """Rows of points, node, rolls, choice, kind, and the chance that the turn comes to it.

        Choices whose chance is below `likelier` are left out. A circle repeats those that it has.
        """
        self._run(max(UNLIKELY, likelier * 1e-6), likelier)
        return self._walk.choices().copy()

    def check(self, where: dict[str, Any]) -> None:
        """Walk the likelier part of a turn twice: as machine code, and as plain Python."""
        widest = np.bincount(self.steps.model.throws.source).max()
        rarest = float(np.clip(widest * _CHECKED_PER_OPTION, _CHECKED_CHANCE, 0.1))
        self._run(rarest, 0.0)
        self.bot.audit()
        found, plain = self._walk.figures(), self._walk.in_python()
        plain.run(self._counts_rolls, rarest, 0.0, self._midway, NOT_KEPT)
        figures = plain.figures()
        for what in found | figures:
            require_equal(what, where, found.get(what, 0), figures.get(what, 0))

    def _new_walk(self, rows: int) -> "Walk":
        return Walk(rows, self.steps, self.bot, self.heed)

    def _key(self) -> Any:
        return self._view()

    def _view_of(self, reads: Set[str], *others: str) -> Callable[[], Any]:
        """All that these fields tell of the start that is open."""
        names = {"players", *others, *reads & {*OF_THE_START, "turn_number"}}
        read, turn = itemgetter(*(_WORDS[name][0] for name in names)), self.steps.turn
        words, sees_gap = self._words, "would_lead" in reads or self.steps.model.is_exact
        return lambda: (read(words), turn.score > 0, (turn.need - turn.score) * sees_gap)

    def _sheet(self) -> int:
        """Starts that look alike to `keep` and `choose` share a sheet of their answers."""
        if not self.bot.is_compiled or self._reads_to_choose & _TOO_TELLING:
            return NOT_KEPT
        view = self._view_to_choose()
        if len(self._sheets) < self._walk.sheets:
            self._sheets.setdefault(view, len(self._sheets))
        return self._sheets.get(view, NOT_KEPT)

    def _learn(self) -> None:
        if (reads := self.bot.reads) != self._reads:
            self._reads, self._known = reads, {}
            self._reads_to_choose = self.bot.reads_for(KEEP, CHOOSE)
            self._view = self._view_of(reads, "_node")
            self._view_to_choose = self._view_of(self._reads_to_choose)
            self._counts_rolls = "rolls" in reads | self.heed.fields

    def _run(self, unlikely: float, noted: float) -> None:
        def walk() -> int:
            self._learn()
            return self._walk.run(self._counts_rolls, unlikely, noted, self._midway, self._sheet())

        while self.steps.settled(walk, self.bot) == _TOO_LONG:
            self._walk, self._sheets = self._new_walk(4 * self._walk.rows), {}
        self._learn()


class Walk:
    """Carries chances from few points to many.

    A *hand* is a node, by its place in the model's order, and whether its dice are hot. If rolls
    are counted, each has a layer to itself; otherwise one layer holds them all.
    """

    def __init__(self, rows: int, steps: Steps, bot: ExactPlayer, heed: Heed) -> None:
        self._model = model = steps.model
        self._bot, self._board, self._turn, self.rows = bot, steps.board, steps.turn, rows
        self._throws = throws = model.throws
        self._hots = 1 + int(throws.hot_dice.any())
        self._order, self._rank = np.array(model.order), np.zeros(model.nodes, np.int64)
        self._rank[model.order] = range(len(model.order))
        self._width = 2 * self._hots * len(model.order)
        model.refuse_if_long(8 * 2 * rows * self._width)
        self._waiting = np.zeros(2 * rows * self._width)  # by layer, points, hand and stage
        self._hands = self._rank[throws.node] * self._hots + throws.hot_dice  # by option
        self._moves = model.gains * self._width + 2 * self._hands + throws.must_roll
        self._classes, self._sees_total = steps.classes(heed)[1], np.array([*heed.totals, 0])
        self._sees_hot, self._sees_rolls = "hot_dice" in heed.fields, "rolls" in heed.fields
        # By class, hot dice and outcome: the last such end, and what was seen of it.
        self._latest = np.zeros((8 * (self._classes.max() + 1), 2), np.int64)
        ends = min(1024 * rows, 1 << 26)
        self._codes, self._chances = np.zeros(ends, np.int64), np.zeros(ends)
        self._limits = np.zeros(2)  # the least chance to follow, and to note
        self._onset = np.zeros(3, np.int64)  # the most points, the rolls made, and `Midway.banks`
        self._choices, self._counts = np.zeros((1 << 20, 6)), np.zeros(2, np.int64)  # and of ends
        # By sheet, points and kind of throw: the bot's answer plus 1, once it has given it.
        self._kinds, self._sheet = len(throws.kind_offer), np.zeros(1, np.int64)
        has_choices = bot.has_opinion(KEEP) or bot.has_opinion(CHOOSE)
        self.sheets = _MOST_KEPT_CHOICES // (rows * self._kinds) if has_choices else 0
        self._answers = np.zeros(self.sheets * rows * self._kinds + 1, np.uint8)
        self._compiled: Callable[..., int] = CompiledMethod(self._carry)

    def run(
        self, counts_rolls: bool, unlikely: float, noted: float, at: Midway | None, sheet: int
    ) -> int:
        self._sheet[0] = sheet
        self._limits[0], self._limits[1], node = unlikely, noted, self._turn._node
        if at is None:
            self._waiting[2 * self._hots * self._rank[node] + _ROLLING] = 1
        else:
            self._onset[:] = np.max(at.points), at.rolls, at.banks
            if self._onset[0] >= self.rows:
                return _TOO_LONG
            hands = self._rank[at.node] * self._hots + at.hot_dice
            np.add.at(self._waiting, at.points * self._width + 2 * hands + at.must_roll, at.chance)
        result = self._compiled(counts_rolls)
        self._turn._node = node
        if result < 0:
            self._waiting[:] = 0
        return result

    def ends(self, unlikely: float) -> Ends:
        codes, chances = (found[: self._counts[1]].copy() for found in (self._codes, self._chances))
        return Ends(codes, chances, unlikely, (codes.ctypes.data, chances.ctypes.data, len(codes)))

    def choices(self) -> NDArray[Any]:
        return self._choices[: self._counts[0]]

    def figures(self) -> dict[str, float]:
        """What the last run found, by name."""
        ends = self.ends(0.0)
        outcomes = "a bank", "a bust", "a wipe", "what is too rare to follow"
        found = {"the checksum of the turn's choices": float(self.choices().sum())}
        for code, chance in zip(ends.codes.tolist(), ends.chances.tolist(), strict=True):
            name = f"the chance of {outcomes[end_of(code)[0]]} at {end_of(code)[1]}"
            found[name] = found.get(name, 0) + chance
        return found

    def in_python(self) -> "Walk":
        """The same walk with no machine code. The two share their arrays."""
        plain = copy.copy(self)
        plain._bot, plain._compiled = self._bot.in_python(), plain._carry
        return plain

    # The rest is compiled.

    def _carry(self, counts_rolls: int) -> int:
        waiting, least = self._waiting, self._board.least()
        for slot in range(len(self._latest)):
            self._latest[slot, 1] = -1
        self._counts[0] = self._counts[1] = 0
        highest, made = self._onset[0], self._onset[1]
        points = layer = goes_on = hand = 0
        while True:
            here, following = (layer * self.rows + points) * self._width, hand + 1
            deciding = waiting[here + 2 * hand + _DECIDING]
            rolling = waiting[here + 2 * hand + _ROLLING]
            if deciding + rolling:
                waiting[here + 2 * hand + _DECIDING] = waiting[here + 2 * hand + _ROLLING] = 0
                node = self._show(points, hand, made if counts_rolls else 1)
                if deciding + rolling < self._limits[0]:
                    self._end(DROPPED, deciding + rolling)
                elif self._throws.is_end[node]:
                    self._end(BANKED if self._turn.total >= least else BUST, deciding)
                    self._end(BUST, rolling)
                else:
                    rolling += self._decide(points, least, deciding) if deciding else 0.0
                    if rolling:
                        moves_on = counts_rolls if self._throws.dice_left[node] else 0
                        highest = max(highest, points + self._model.longest_roll)
                        if highest >= self.rows:
                            return _TOO_LONG
                        row = ((layer ^ moves_on) * self.rows + points) * self._width
                        earliest, goes_on = self._roll(points, rolling, row), goes_on | moves_on
                        following = following if moves_on else min(following, earliest)
                if self._counts[1] + 8 > len(self._codes):
                    return _TOO_LONG
            hand = following
            if 2 * hand == self._width:
                hand, points = 0, points + 1
            if points > highest:
                if not goes_on:
                    return 0
                points, made, layer, goes_on = 0, made + 1, 1 - layer, 0

    def _show(self, points: int, hand: int, made: int) -> Any:
        node = self._order[hand // self._hots]
        total = points * self._model.step + self._throws.payout[node]
        self._board.come_to(node, total, hand % self._hots)
        self._turn.rolls = made
        return node

    def _decide(self, points: int, least: int, chance: float) -> float:
        """Returns the chance that goes on to roll."""
        if self._turn.total < least:
            return chance
        rolls_on = 0 if self._onset[2] else int(self._rolls_on())
        self._note(points, ROLL if rolls_on else BANK, 0, chance)
        if rolls_on:
            return chance
        self._end(BANKED, chance)
        return 0.0

    def _roll(self, points: int, rolling: float, row: int) -> Any:
        """Returns the earliest hand that it comes to with no more points."""
        throws, turn, node, earliest = self._throws, self._turn, self._turn._node, self._width
        hot_dice, is_thrown = turn.hot_dice, throws.dice_left[node] > 0
        busted = throws.fails[node, BUSTS]
        turn.rolls, turn.hot_dice = turn.rolls + is_thrown, False
        for kind in range(throws.first_kind[node], throws.first_kind[node + 1]):
            offer, chance = throws.kind_offer[kind], rolling * throws.kind_chance[kind]
            if self._model.is_exact:
                offer = within(throws, offer, turn.need - turn.score - turn.total)
            option = throws.first_option[offer]
            if offer == BUSTS:
                busted += throws.kind_chance[kind]
                continue
            if offer < throws.choices:
                turn._offer = offer
                option += self._recalled(KEEP if is_thrown else CHOOSE, points, kind)
                self._note(points, option, kind, chance)
            self._waiting[row + self._moves[option]] += chance
            earliest = earliest if self._model.gains[option] else min(earliest, self._hands[option])
        turn.hot_dice = hot_dice
        self._end(WIPED, rolling * throws.fails[node, WIPES])
        turn.rolls -= is_thrown
        self._end(BUST, rolling * busted)
        return earliest

    def _rolls_on(self) -> Any:
        return self._bot.ask(SHOULD_ROLL)

    def _recalled(self, question: int, points: int, kind: int) -> Any:
        if self._sheet[0] == NOT_KEPT:
            return self._choice(question)
        place = (self._sheet[0] * self.rows + points) * self._kinds + kind
        if not self._answers[place]:
            self._answers[place] = self._choice(question) + 1
        return self._answers[place] - 1

    def _choice(self, question: int) -> Any:
        return self._bot.ask(question) if self._bot.has_opinion(question) else 0

    def _end(self, outcome: int, chance: float) -> None:
        if not chance:
            return
        turn = self._turn
        hot_dice = int(turn.hot_dice)
        slot = 8 * self._classes[turn._node] + 4 * hot_dice * self._sees_hot + outcome
        latest, total = self._latest[slot], turn.total * self._sees_total[outcome]
        seen = code_of(0, total, 0, 0, turn.rolls * self._sees_rolls)
        if latest[1] != seen:
            latest[0], latest[1] = self._counts[1], seen
            self._codes[latest[0]] = code_of(outcome, turn.total, turn._node, hot_dice, turn.rolls)
            self._chances[latest[0]] = 0
            self._counts[1] += 1
        self._chances[latest[0]] += chance

    def _note(self, points: int, choice: int, kind: int, chance: float) -> None:
        if chance > self._limits[1] and self._counts[0] < len(self._choices):
            row = self._choices[self._counts[0]]
            row[0], row[1], row[2] = points, self._turn._node, self._turn.rolls
            row[3], row[4], row[5] = choice, kind, chance
            self._counts[0] += 1
