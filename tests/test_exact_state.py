"""Calculation in games with state and under every house rule, held to play and to itself."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from exact_support import Gamble, Pickings, Piglet, choices, loads, odds, solved
from support import play

from simulator import WIPE, Die, InputError, Keep, RaceGame, StatefulGame
from simulator.games.hog import Hand

ROOT = Path(__file__).parent.parent
BUSTS = {"bust_limit": 2, "bust_penalty": 3, "lowest_score": -4}
PLAY_OFF = {"catch_up": "equal_turns", "catch": "beat", "ties": "play_off"}
SMALL_CUP = {"target": 4, "green": 2, "yellow": 2, "red": 1}
RACES = [
    ("hog", "throw_dice(3)", {"preset": "classroom", "target": 20, "max_dice": 4}),
    ("zombie_dice", "stop_at", SMALL_CUP),
    (Gamble, "hold_at(7)", BUSTS | PLAY_OFF | {"target": 15, "entry": 6}),
    (Piglet, "hold_at(2)", {"rounds": 3, "handicap": "underdog(1, 1)"}),
    (Pickings, "best_average", BUSTS | {"finish": "exact", "target": 12}),
    ("reroll_pig", "saver(5)", {"target": 25}),
    ("ship_captain_crew", "best_average", {"rounds": 2}),
    ("piggyback_farkle", "best_average", {"target": 600, "largest_pot": 100, "catch_up": "none"}),
]
each_race = pytest.mark.parametrize(("game", "bot", "rules"), RACES)


def first_wins(game, bots, **rules):
    """By play, with its error."""
    keys = {"games": 200_000, "seating": "fixed", "load": loads(game), "rules": rules}
    rate = play(game, bots, **keys).seats["win_rate"][0]
    return pytest.approx(rate, abs=4 * math.sqrt(0.25 / keys["games"]))


@pytest.mark.slow
@each_race
def test_best_play_is_worth_what_the_solver_says_and_play_agrees(game, bot, rules):
    chance = odds(game, "optimal", "optimal", **rules).as_first
    assert solved(game, **rules) == pytest.approx(chance, abs=1e-7)
    assert choices(game, {}, **rules)[0].win_rate == pytest.approx(chance, abs=1e-7)
    played = first_wins(game, [bot, "optimal"], **rules)
    assert odds(game, bot, "optimal", **rules).as_first == played


@pytest.mark.slow
@each_race
def test_advice_confirms_the_mistakes(game, bot, rules):
    mistakes = odds(game, bot, "optimal", mistakes=6, **rules).mistakes
    assert len(mistakes) == 6
    for mistake in mistakes:
        moves = choices(game, {name: str(v) for name, v in mistake.position.items()}, **rules)
        played = max(move.win_rate for move in moves if move.move.startswith(mistake.played))
        assert moves[0].win_rate - played == pytest.approx(mistake.loss)


class Toss(NamedTuple):
    is_odd: bool = False


class Uneven(StatefulGame):
    """One throw a turn, of another die after a chase or on an odd score."""

    target = 4
    by_memory: bool = False
    bonus: int = 0

    def starts(self):
        return [Toss(), Toss(True)]

    def begin(self, turn):
        return turn.memory if self.by_memory else Toss(turn.score % 2 == 1)

    def remember(self, turn):
        return Toss(self.by_memory and turn.chasing)

    def hand(self, toss):
        return Die({0: 1, 2: 4, 3: 1} if toss.is_odd else {0: 1, 2: 30, 3: 3})

    def score(self, throw, toss):
        return throw[0] and Keep(throw[0], must_bank=True)

    def settle(self, turn, scores):
        return (scores[0] + self.bonus, scores[1]) if self.bonus and turn.total == 3 else None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "bot", "rules"),
    [
        (Uneven, "hold_at", {"catch_up": "chase", "catch": "match"}),
        (Uneven, "hold_at", {"catch_up": "one_turn", "ties": "play_off", "by_memory": True}),
        (Uneven, "hold_at", {"rounds": 3, "bonus": 500, "head_start": 2}),
        ("hog", "throw_dice", {"max_dice": 1}),
        ("hog", "throw_dice", BUSTS | PLAY_OFF | {"max_dice": 1, "target": 5, "entry": 6}),
    ],
)
def test_with_no_choice_to_make_the_short_cuts_change_nothing(game, bot, rules):
    """The chances of an ordinary bot are followed with no short cut."""
    chance = pytest.approx(odds(game, bot, bot, **rules).as_first, abs=1e-7)
    assert solved(game, **rules) == chance
    assert odds(game, "optimal", "optimal", **rules).as_first == chance


@pytest.mark.slow
def test_advice_far_past_the_line_still_goes_by_the_real_scores():
    def chance(score):
        position = {"score": str(score), "best_rival": str(score + 2)}
        return choices(Uneven, position, catch_up="chase", catch="match")[0].win_rate

    assert [chance(1000), chance(1001)] == pytest.approx([chance(10), chance(11)], abs=1e-7)
    assert chance(10) != pytest.approx(chance(11), abs=1e-3)


class Levelled(Uneven):
    def settle(self, turn, scores):
        return [min(score, 3) for score in scores]


class Misspelt(Uneven):
    def pas_on(self, turn):
        return Toss(True)


class Bare(Uneven):
    def score(self, throw, toss):
        return toss


@pytest.mark.parametrize(
    ("game", "message"),
    [(Levelled, "no game ever ends"), (Misspelt, "mean `pass_on`"), (Bare, "Toss.*then=state")],
)
def test_a_slip_gets_a_message_and_no_figure(game, message):
    with pytest.raises(InputError, match=message):
        solved(game)


class HighDice(RaceGame):
    target, dice = 30, 3

    def score(self, throw):
        high = [face for face in throw if face > 3]
        keeps = [Keep(2 * sum(dice), dice) for dice in (high, high[-1:]) if dice]
        return WIPE if throw == (1, 1, 1) else keeps


@pytest.mark.slow
def test_optimal_breaks_a_chasers_ties_as_it_always_has():
    results = play(HighDice, ["optimal"], rules={"catch_up": "equal_turns"}, games=20_000)
    assert results.seats["win_rate"][0] == 0.40275


@pytest.mark.slow
def test_and_so_it_does_in_a_game_as_heavy_as_zilch(monkeypatch, tmp_path):
    monkeypatch.setenv("SIMULATOR_CACHE", str(tmp_path))
    monkeypatch.setattr("simulator.exact.decisions._HEAVY", 0)
    results = play(HighDice, ["optimal"], rules={"catch_up": "equal_turns"}, games=20_000)
    assert results.seats["win_rate"][0] == 0.4024


class Bumping(StatefulGame):
    """Pig with one die, in which a player who lands on a rival's score sends it back to 0."""

    target = 40

    def starts(self):
        return [Hand()]

    def hand(self, state):
        return Die(range(1, 7))

    def score(self, throw, state):
        return 0 if 1 in throw else sum(throw)

    def settle(self, turn, scores):
        return scores[0], *(0 if rival == scores[0] else rival for rival in scores[1:])


WITH_A_NEW_RULE = """
import json, simulator
keys = dict(rules={"preset": "classic", "target": 40, "bump": True}, workers=0, quiet=True)
bots = ["hold_at(8)", "optimal"]
run = simulator.run(game="pig", strategies=bots, seating="fixed", games=20000, seed=1, **keys)
best, odds = simulator.solve("pig", **keys), simulator.odds("pig", *bots, **keys)
print(json.dumps([best.first_player_wins, odds.as_first, run.seats["win_rate"][0]]))
"""


@pytest.mark.slow
def test_the_new_rule_of_the_manual_needs_no_other_change(tmp_path):
    for folder in "simulator", "strategies", "configs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    manual = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    for name, line, added in re.findall(r"^@@ (\S+)\n (.*\n)((?:\+.*\n)+)", manual, re.MULTILINE):
        file = tmp_path / "simulator" / name
        before, after = file.read_text("utf-8").split(line)
        file.write_text(before + line + re.sub(r"(?m)^\+", "", added) + after, "utf-8")
    variables = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", WITH_A_NEW_RULE]
    best, exact, played = json.loads(subprocess.check_output(command, cwd=tmp_path, env=variables))
    assert best == pytest.approx(solved(Bumping), abs=1e-9)
    assert best != pytest.approx(solved("pig", preset="classic", target=40), abs=1e-4)
    assert exact == pytest.approx(odds(Bumping, "hold_at(8)", "optimal").as_first, abs=1e-9)
    assert played == pytest.approx(exact, abs=0.015)
