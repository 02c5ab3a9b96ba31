"""`simulator.duel` and its like, and what `Results` has beyond its first tables."""

import importlib
import json
import pkgutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import play

import simulator
from simulator import InputError, PigStrategy
from simulator.strategies import HoldAt

Optimal = importlib.import_module("simulator.strategies.optimal_pig").Optimal
HERE = {"rules": {"preset": "classic", "target": 20}, "workers": 0, "quiet": True}
ROUGHLY = {**HERE, "margin": 0.01, "seed": 1}
RELEASED = Path(__file__).parent / "releases" / "format_1"


class Scaled(PigStrategy):
    bonus = 0

    def __init__(self, n: int = 1, times: int = 1):
        self.limit = n * times

    def should_roll(self, turn):
        return turn.total < self.limit + self.bonus and not turn.would_lead


def test_no_module_hides_a_public_name():
    modules = {module.name for module in pkgutil.iter_modules(simulator.__path__)}
    assert not modules & set(simulator.__all__)
    assert all(hasattr(simulator, name) for name in simulator.__all__)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("command", "ask"),
    [
        (
            "duel pig hold_at(5) hold_at --margin 0.01 --seed 1 --workers 2",
            lambda: simulator.duel("pig", HoldAt(5), HoldAt, **ROUGHLY),
        ),
        (
            "tune pig hold_at --against hold_at --param n=4..9 --margin .01 --seed 1 --workers 2",
            lambda: simulator.tune("pig", HoldAt, "hold_at", {"n": range(4, 10)}, **ROUGHLY),
        ),
        ("solve pig", lambda: simulator.solve(simulator.games.Pig, **HERE)),
        ("exact pig hold_at(5) optimal", lambda: simulator.odds("pig", HoldAt(5), Optimal, **HERE)),
        ("advise pig score=3 total=9", lambda: simulator.advise("pig", score=3, total=9, **HERE)),
        ("turn pig hold_at(9) total=4", lambda: simulator.turn("pig", HoldAt(9), total=4, **HERE)),
    ],
    ids=["duel", "tune", "solve", "odds", "advise", "turn"],
)
def test_a_function_answers_as_its_command_does(simulate, capsys, command, ask):
    answer, rules = ask(), ("--rule", "preset=classic", "--rule", "target=20")
    assert json.loads(simulate(*command.split(), *rules, "--json").stdout) == asdict(answer)
    assert capsys.readouterr() == ("", "")


def test_a_listed_mistake_can_be_given_to_advise():
    keys = {"workers": 0, "quiet": True}
    mistake = simulator.odds("basic_dice", "stand_on", "optimal", **keys).mistakes[0]
    advice = simulator.advise("basic_dice", mistake.position, **keys)
    assert advice.best == advice.choices[0].move == mistake.best


def test_tuning_an_instance_keeps_all_that_it_was_given():
    def best(bot):
        return simulator.tune("pig", bot, "hold_at", {"n": np.array([1, 3, 20])}, **ROUGHLY).best

    assert best(Scaled) == {"n": 20}
    timid = Scaled(times=-1)
    timid.bonus = 21
    assert best(timid) == {"n": 1}
    assert json.dumps(best(timid))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: simulator.tune("pig", HoldAt(5), HoldAt, {"n": [1]}, **HERE), "also tuned"),
        (lambda: simulator.tune("pig", HoldAt, HoldAt, {"n": range(0)}, **HERE), "no values"),
        (lambda: simulator.tune("pig", HoldAt, HoldAt, {"n": [1.5]}, **HERE), "whole number"),
        (lambda: simulator.tune("pig", 20, HoldAt, {"n": [1]}, **HERE), "the bot to tune"),
        (lambda: simulator.duel("pig", HoldAt, None, **HERE), "must be a name"),
        (lambda: simulator.duel("pig", HoldAt, HoldAt, workers=-1), "`workers` must be"),
        (lambda: simulator.solve("pig", rules="target=5", workers=0), "expected Pig rules"),
        (lambda: simulator.advise("pig", "score=3", **HERE), "as fields"),
        (lambda: simulator.advise("pig", scor=3, **HERE), "Did you mean `score`"),
        (
            lambda: simulator.odds("pig", {"use": HoldAt, "params": {"n": [1, 2]}}, HoldAt, **HERE),
            "a sweep is not one bot",
        ),
    ],
)
def test_bad_input_is_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask()


NOTEBOOK = """
import simulator

class Coin(simulator.RaceGame):
    faces, target = (0, 1), 2
    def score(self, throw):
        return throw[0]

class Gift(simulator.Handicap):
    def on_bust(self, turn):
        return 1

class Bot(simulator.RaceStrategy):
    n: int = 2
    def should_roll(self, turn):
        return turn.total < self.n and not turn.would_lead

keys = dict(margin=0.02, seed=1, workers=2)
print(round(simulator.solve(Coin, rules={"handicap": Gift}).first_player_wins, 6))
print(round(simulator.odds(Coin(), Bot, Bot()).win_rate, 6))
print(simulator.duel(Coin(target=20), Bot(1), Bot(9), **keys).verdict)
print(simulator.tune(Coin(target=20), Bot, Bot(), {"n": [1, 9]}, **keys).best)
print(simulator.balance(Coin, bot=Bot, players=2, rules={"handicap": Gift()}, **keys)[0].players)
"""


@pytest.mark.slow
def test_classes_from_a_notebook_reach_the_workers(folder):
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["0.625", "0.5", "better", "{'n': 1}", "2"], done.stderr


def test_names_stay_text_in_a_notebook():
    bot = {"use": "hold_at(5)", "name": "<b>&"}
    results = play(strategies=[bot, "hold_at"])
    for shown in (results, results.replay(1), simulator.duel("pig", bot, "hold_at", **ROUGHLY)):
        assert "<b>&" in repr(shown) and "\n" in repr(shown)
        assert "&lt;b&gt;&amp;" in shown._repr_html_() and "<b>" not in shown._repr_html_()


@pytest.mark.slow
def test_records_are_lazy_frames_that_agree_with_a_replay(folder):
    results = play(strategies=["hold_at", HoldAt(9)], record_games=True, out="run [1]")
    for one in (results, simulator.load("run [1]")):
        assert isinstance(one.games, pl.LazyFrame)
        games = one.games.collect()
        assert len(games) == 200
        assert one.replay(games["game"][7]) == results.replay(np.int64(8))
    assert play(strategies=["hold_at", HoldAt(9)]).replay(8) == results.replay(8)
    for number in (0, 201, 1.5):
        with pytest.raises(InputError):
            results.replay(number)


@pytest.mark.parametrize("name", ["games", "turns"])
def test_records_that_were_not_kept_say_how_to_keep_them(name):
    with pytest.raises(InputError, match=f"`record_{name}: true`"):
        getattr(play(), name)


def test_a_run_of_the_first_release_has_the_new_tables_empty():
    results = simulator.load(RELEASED / "contest")
    assert results.fairness.is_empty() and results.drama.is_empty() and results.handins.is_empty()
    assert results.fairness.schema["seat_gap"] == pl.Float64
    assert len(results.games.collect()) == results.summary["games"].sum()
    assert results.replay(1).startswith("Game 1 of Pig")
