"""Whatever a bot does, `exact` gives the right number or says why it gives none."""

import functools
import itertools
import os
import random
import time
from typing import ClassVar

import numpy as np
import pytest
from exact_support import odds, solved

from simulator import Handicap, InputError, RaceStrategy, RunError
from simulator.strategies import BankAt, CoinFlip, FixedRolls, HoldAt, KeepFew, StandOn

SHORT = {"target": 25, "catch_up": "one_turn"}
SEEN = []
calls = 0


def is_rare(turn):
    return (turn.score, turn.best_rival, turn.total) == (21, 22, 5)


def count_call():
    global calls
    calls += 1


def rarely(action):
    """`hold_at`, but for something that it does in one position."""

    class Bot(HoldAt):
        tally: ClassVar = {}

        def prepare(self, rules, players):
            self.flag, self.large, self.nested = False, np.zeros(10_000), {"a": [[0]]}

        def should_roll(self, turn):
            if is_rare(turn):
                action(self, turn)
            return super().should_roll(turn)

    return Bot()


def imports_late(bot, turn):
    from secrets import randbelow

    randbelow(2)


def hides_its_draw(bot, turn):
    try:  # noqa: SIM105
        turn.random()
    except Exception:
        pass


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (lambda bot, turn: turn.random(), "draws random numbers"),
        (imports_late, "draws random numbers"),
        (hides_its_draw, "draws random numbers"),
        (lambda bot, turn: random.random(), "draws random numbers"),
        (lambda bot, turn: np.random.rand(), "draws random numbers"),
        (lambda bot, turn: np.random.default_rng().random(), "draws random numbers"),
        (lambda bot, turn: os.urandom(1), "draws random numbers"),
        (lambda bot, turn: time.time(), "reads the clock"),
        (lambda bot, turn: turn.turn_number, "reads `turn.turn_number`"),
        (lambda bot, turn: getattr(turn, "turn_" + "number"), "reads `turn.turn_number`"),
        (lambda bot, turn: setattr(bot, "flag", not bot.flag), "keeps state, in `self.flag`"),
        (lambda bot, turn: bot.large.fill(1), "keeps state, in `bot.large`"),
        (lambda bot, turn: bot.nested["a"][0].append(1), "keeps state, in `self.nested`"),
        (lambda bot, turn: bot.tally.update(a=1), "keeps state, in `self.tally`"),
        (lambda bot, turn: SEEN.append(1), "keeps state, in `SEEN`"),
        (lambda bot, turn: count_call(), "keeps state, in `calls`"),
        (lambda bot, turn, n=itertools.count(): next(n), "keeps state"),  # noqa: B008
    ],
)
def test_a_bot_that_depends_on_more_than_the_position_is_refused(action, reason):
    with pytest.raises(InputError, match=rf"bots.py, line \d+: `bot.*` {reason}.*simulate duel"):
        odds("pig", HoldAt(), rarely(action), **SHORT)


class Bolder(HoldAt):
    def should_roll(self, turn):
        self.n += turn.total > 22
        return turn.total < self.n


class Tires(BankAt):
    def should_roll(self, turn):
        return turn.total < self.n - turn.turn_number


class Flips(StandOn):
    def should_roll(self, turn):
        return turn.random() < 0.5


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "reason"),
    [
        ("pig", CoinFlip, "random"),
        ("pig", Bolder, "state, in `self.n`"),
        ("greedy", Tires, "turn_number"),
        ("basic_dice", Flips, "random"),
    ],
)
def test_so_is_one_that_compiles(game, bot, reason):
    with pytest.raises(InputError, match=reason):
        odds(game, bot(), bot())


@functools.cache
def limit_for(score):
    return {0: 20}.get(score, 20)


class UsesPython(HoldAt):
    def should_roll(self, turn):
        if self.n < 0:
            return random.random() < turn.turn_number
        return not turn.would_lead and (turn.chasing or turn.total < limit_for(turn.score))


class Overflows(HoldAt):
    def should_roll(self, turn):
        return not turn.would_lead and (turn.chasing or turn.total * 2**60 < self.n * 2**60)


class RollsInPython(FixedRolls):
    def should_roll(self, turn):
        return {True: True, False: False}[super().should_roll(turn)]


class KeepsInPython(KeepFew):
    def worth(self, option):
        return option._asdict()["points"] + self.die_worth * option.dice_left


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "twin", "rules"),
    [
        ("pig", UsesPython, HoldAt, SHORT),
        ("pig", Overflows, HoldAt, SHORT),
        ("pig", RollsInPython, FixedRolls, SHORT | {"target": 8, "dice": 1}),
        ("greedy", KeepsInPython, KeepFew, {"target": 500}),
    ],
)
def test_a_python_bot_has_the_chances_of_its_compiled_twin(game, bot, twin, rules):
    expected = odds(game, twin(), twin(), **rules).as_first
    assert odds(game, bot(), twin(), **rules).as_first == pytest.approx(expected, abs=1e-9)


class GivesUpLate(HoldAt):
    def should_roll(self, turn):
        return turn.total * 2**60 > 0 if is_rare(turn) else super().should_roll(turn)


class CountsRollsLate(HoldAt):
    """It could divide by zero only in a position that cannot come up."""

    def should_roll(self, turn):
        if turn.score > 15 and turn.total > 12 and not turn.chasing:
            return not turn.would_lead and 6 // (turn.rolls - 1) > 2
        return super().should_roll(turn)


class CountsRollsInPython(CountsRollsLate):
    def should_roll(self, turn):
        return bool(str(self.n)) and super().should_roll(turn)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bot", "twin"), [(GivesUpLate, HoldAt), (CountsRollsInPython, CountsRollsLate)]
)
def test_what_a_bot_does_late_spoils_nothing(bot, twin):
    expected = odds("pig", twin(), HoldAt(), **SHORT | {"target": 30}).win_rate
    found = odds("pig", bot(), HoldAt(), **SHORT | {"target": 30}).win_rate
    assert found == pytest.approx(expected, abs=1e-9)


def test_a_fault_names_its_line_and_position():
    with pytest.raises(RunError, match=r"(?s)test_exact_bots.py, line \d+: ZeroDiv.*score=21"):
        odds("pig", rarely(lambda bot, turn: 1 / 0), HoldAt(), **SHORT)


class Counts(Handicap):
    def on_bank(self, turn):
        SEEN.append(1)
        return turn.total


class Draws(Handicap):
    def on_bust(self, turn):
        return int(turn.random() < 0.5)


class Ages(Handicap):
    def on_bust(self, turn):
        return turn.turn_number


@pytest.mark.parametrize(
    "calculate", [solved, lambda game, **r: odds(game, "hold_at", "hold_at", **r)]
)
@pytest.mark.parametrize(
    ("handicap", "reason"),
    [(Counts, "keeps state"), (Draws, "draws random"), (Ages, "reads `turn.turn_number`")],
)
def test_so_is_such_a_handicap(calculate, handicap, reason):
    with pytest.raises(InputError, match=rf"bots.py, line \d+: .*{reason}"):
        calculate("pig", handicap=handicap(), **SHORT)


class KeepsByTheGap(RaceStrategy):
    def should_roll(self, turn):
        return turn.total < 300 + (turn.best_rival - turn.score) // 4

    def keep(self, turn, options):
        is_near = turn.need - turn.score - turn.total <= 200 + 100 * turn.seat
        return options[0] if is_near or turn.chasing else options[-1]


class KeepsByTheRolls(KeepsByTheGap):
    def keep(self, turn, options):
        return options[0] if turn.rolls > 1 else options[-1]


@pytest.mark.slow
@pytest.mark.parametrize("bot", [KeepsByTheGap, KeepsByTheRolls])
def test_recalling_what_a_bot_keeps_changes_no_digit(bot, monkeypatch):
    found = set()
    for room in 0, 200_000, 1 << 27:  # for no start, for a few, and for all
        monkeypatch.setattr("simulator.exact.turn_walk._MOST_KEPT_CHOICES", room)
        answer = odds("greedy", bot, "bank_at", target=600)
        found.add((answer.as_first, answer.as_second))
    assert len(found) == 1
