"""The habits that `exact` names."""

import re

import pytest
from exact_support import Pickings, odds

from simulator import PigStrategy
from simulator.strategies import HoldAt

SHORT = {"preset": "classic", "target": 20}


class Insatiable(PigStrategy):
    def should_roll(self, turn):
        return turn.total < 25


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "rules", "words"),
    [
        ("pig", "hold_at(5)", SHORT, "banks too soon"),
        ("pig", Insatiable(), SHORT, "in front at the finish.*rolls on too often"),
        ("pig", "hold_at(9)", {"preset": "classic", "rounds": 2}, "banks too soon"),
        ("greedy", "bank_at(300)", {"target": 1000}, "keeps too many dice. From .* should keep"),
        ("hog", "throw_dice(1)", {"target": 20}, "too low a number.*should choose"),
        ("basic_dice", "stand_on", {}, "three of a kind, it rolls on too often"),
    ],
)
def test_a_few_habits_account_for_all_that_is_lost(game, bot, rules, words):
    found = odds(game, bot, "optimal", mistakes=1, **rules)
    costs = [habit.cost for habit in found.habits]
    assert sum(costs) == pytest.approx(0.5 - found.win_rate, abs=1e-9)
    assert costs == sorted(costs, reverse=True) and costs[-1] > 0 and len(costs) <= 6
    assert any(re.search(words, habit.text) for habit in found.habits)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "rules", "turns", "within"),
    [
        ("pig", HoldAt(8), {"target": 12, "dice": 1}, 10**6, 1e-4),
        ("pig", HoldAt(8), {"target": 30, "dice": 1}, 400, 0.03),
        (Pickings, HoldAt(4), {"target": 12}, 10**6, 1e-4),
    ],
)
def test_each_error_costs_what_its_mistakes_do(game, bot, rules, turns, within, monkeypatch):
    monkeypatch.setattr("simulator.exact.mistakes.LEAST_COST", 1e-11)
    monkeypatch.setattr("simulator.exact.habits._NARROWINGS", [1.01])
    monkeypatch.setattr("simulator.exact.habits._SMALL", 0)
    monkeypatch.setattr("simulator.exact.race_habits.JUDGED_TURNS", turns)
    monkeypatch.setattr("simulator.exact.race_habits.WEIGHED_TURNS", 10 * turns)
    found = odds(game, bot, "optimal", mistakes=10**6, **rules)
    assert found.is_sampled == (turns == 400)
    for move, words in ("bank", "banks too soon"), ("roll", "rolls on too often"):
        cost = sum(habit.cost for habit in found.habits if words in habit.text)
        listed = sum(mistake.cost for mistake in found.mistakes if mistake.played == move)
        assert cost == pytest.approx(listed, abs=within * (0.5 - found.win_rate))


def test_there_are_none_but_against_best_play():
    assert odds("pig", "hold_at(5)", "hold_at(9)", mistakes=1, **SHORT).habits == []
