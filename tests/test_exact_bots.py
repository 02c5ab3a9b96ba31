"""Whatever a bot does, `exact` gives the right number or says why it gives none."""

import functools
import itertools
import os
import random
import threading
import time
from typing import ClassVar

import numpy as np
import pytest
from exact_support import odds, rules_of, witness

from simulator import InputError, RunError
from simulator.exact.odds import exact_odds
from simulator.exact.watchdog import watched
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
        (lambda bot, turn: bot.large.fill(1), "keeps state, in `self.large`"),
        (lambda bot, turn: bot.nested["a"][0].append(1), "keeps state, in `self.nested`"),
        (lambda bot, turn: bot.tally.update(a=1), "keeps state, in `Bot.tally`"),
        (lambda bot, turn: SEEN.append(1), "keeps state, in `SEEN`"),
        (lambda bot, turn: count_call(), "keeps state, in `calls`"),
        (lambda bot, turn, n=itertools.count(): next(n), "keeps state"),  # noqa: B008
    ],
)
def test_a_bot_that_depends_on_more_than_the_position_is_refused(action, reason):
    with pytest.raises(InputError, match=f"`Bot` {reason}.*simulate duel"):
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


def test_machine_code_that_parts_from_python_is_dropped():
    rules = rules_of("pig", **SHORT)
    bot, wrong = witness("pig", HoldAt(20), rules), witness("pig", HoldAt(5), rules)
    bot.state = wrong.state
    assert exact_odds(rules, bot, witness("pig", HoldAt(20), rules)).win_rate == pytest.approx(0.5)


def test_a_fault_names_its_line_and_position():
    with pytest.raises(RunError, match=r"(?s)test_exact_bots.py, line \d+: ZeroDiv.*score=21"):
        odds("pig", rarely(lambda bot, turn: 1 / 0), HoldAt(), **SHORT)


def test_a_hang_is_a_fault():
    rules, release = rules_of("pig", **SHORT), threading.Lock()
    hangs = rarely(lambda bot, turn: release.acquire() and 1 / 0)
    bots = [witness("pig", bot, rules) for bot in (HoldAt(), hangs)]
    with release, pytest.raises(RunError, match=r"`Bot` failed: .*one decision took over"):
        watched(lambda: exact_odds(rules, *bots), bots, timeout=1)
