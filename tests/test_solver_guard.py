"""A fault in a solver's machine code, or in a new solution, stops the command that meets it."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from exact_support import Gamble, Rubber, choices, odds, rules_of, solved
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from planted import plant
from support import deciding, play
from test_any_race import ENDINGS, Taxman, games

from simulator import BasicDiceStrategy, InputError, RaceStrategy, RunError
from simulator.compiler.machine_code import processor
from simulator.engine.heartbeat import unwatched
from simulator.errors import SimulatorFault
from simulator.exact import solutions
from simulator.exact.keys import FIRST_KEY
from simulator.exact.race_solver import Solver
from simulator.exact.solving import Solving
from simulator.games.race import NO_POINTS

# Each product of vectors is too large by a billionth, which no printed figure would show.
SLIGHTLY_MORE = (
    r"(%\w+) = (fmul (<16 x double>) .*)",
    r"\1.0 = \2\n\1 = fmul \3 \1.0, splat (double 1.000000001)",
)
POINT_TOO_FEW = f"(sub.* ){NO_POINTS}", rf"\g<1>{NO_POINTS + 1}"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """The folder of solutions, which starts empty."""
    monkeypatch.setenv("SIMULATOR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "solutions"


@pytest.mark.parametrize(
    ("game", "rules", "method", "fault"),
    [
        ("pig", {"target": 20}, "_induct", SLIGHTLY_MORE),
        ("pig", {"target": 20}, "_induct", (" fmul ", " fadd ")),  # it would never settle
        ("greedy", {"target": 600}, "_induct", ("fcmp ogt", "fcmp olt")),
        ("greedy", {"target": 600, "hot_dice": False}, "_induct", ("fcmp oeq", "fcmp one")),
        ("pig", {"target": 15, "handicap": Rubber()}, "_link", POINT_TOO_FEW),
    ],
)
def test_a_miscompiled_solver_stores_nothing(game, rules, method, fault, stored, monkeypatch):
    plant(monkeypatch.setattr, method, *fault)
    with pytest.raises(SimulatorFault):
        solved(game, **rules)
    assert list(stored.glob("*.bin")) == []


@pytest.mark.parametrize(
    ("method", "fault"), [("_induct", SLIGHTLY_MORE), ("_link", POINT_TOO_FEW)]
)
def test_advice_is_checked_though_the_game_is_solved(method, fault, monkeypatch):
    rules = {"target": 15, "handicap": Rubber()}
    solution = solutions.race_solution(rules_of("pig", **rules))
    monkeypatch.setattr("simulator.exact.turn_chances.race_solution", lambda *_: solution)
    plant(monkeypatch.setattr, method, *fault)
    with pytest.raises(SimulatorFault):
        choices("pig", {"score": "9", "total": "4"}, **rules)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bots", "rules", "method", "fault"),
    [
        ("big_pig", ("hold_at", "keep_pace"), {"target": 30}, "_sweep", (" fmul ", " fdiv ")),
        ("big_pig", ("hold_at", "keep_pace"), {"target": 30}, "_sweep", (" fdiv ", " fmul ")),
        ("greedy", ("bank_at", "keep_few"), {"target": 1000}, "_carry", ("icmp sge", "icmp sgt")),
        ("pig", ("optimal", "optimal"), {"target": 20}, "_carry", ("fcmp ogt", "fcmp olt")),
        ("basic_dice", ("stand_on", "go_high"), {}, "_ask", (r"i64 31\b", "i64 30")),
    ],
)
def test_miscompiled_odds_are_not_given(game, bots, rules, method, fault, monkeypatch):
    plant(monkeypatch.setattr, method, *fault)
    with pytest.raises(SimulatorFault):
        odds(game, *bots, **rules)


class ToTwelve(RaceStrategy):
    def should_roll(self, turn):
        return 100 * turn.total < 1177


class ToThreeOfAKind(BasicDiceStrategy):
    def should_roll(self, turn):
        return 400 * turn.count < 1177


@pytest.mark.parametrize(
    ("game", "bot", "rules"),
    [("pig", ToTwelve(), {"target": 30}), ("basic_dice", ToThreeOfAKind(), {})],
)
def test_nor_are_those_of_a_miscompiled_bot(game, bot, rules, monkeypatch):
    plant(monkeypatch.setattr, None, r"\b1177\b", "1277")
    with pytest.raises(SimulatorFault):
        odds(game, bot, bot, **rules)


# It has two sides, a wipe, forced rolls, several floors in the chase, and a handicap.
RICH = {"catch_up": "equal_turns", "least_bank": 7, "handicap": Rubber()}


@pytest.fixture(scope="module")
def rich():
    solving = Solving(rules_of(Gamble, **RICH), unwatched())
    return solving, solving.solution()


@pytest.mark.parametrize(
    "part", [np.s_[FIRST_KEY], np.s_[FIRST_KEY::3], np.s_[FIRST_KEY:200], np.s_[-2000:]], ids=str
)
@pytest.mark.parametrize("error", [-3e-7, 3e-7, np.nan])
def test_an_error_below_the_last_printed_digit_is_found(rich, part, error):
    solving, sound = rich
    wrong = sound.chances.copy()
    wrong[part] += error
    with pytest.raises(SimulatorFault):
        solving.check(sound._replace(chances=wrong))


def test_a_wrong_decision_is_found(rich):
    solving, sound = rich
    wrong = sound.decisions._replace(answers=np.zeros_like(sound.decisions.answers))
    with pytest.raises(SimulatorFault, match="best choice"):
        solving.check(sound._replace(decisions=wrong))


def test_a_wrong_solution_is_described_and_not_stored(stored, monkeypatch):
    def sweep_wrongly(solver, progress, sweeps=Solver.sweeps):
        yield from sweeps(solver, progress)
        solver.chances[FIRST_KEY] = 0.25

    monkeypatch.setattr(Solver, "sweeps", sweep_wrongly)
    with pytest.raises(RunError) as stop:
        solved("pig", target=20)
    assert "seat=1 score=0 best_rival=0 total=0" in str(stop.value)
    assert re.search(r"chance 0\.75, and plain Python makes it 0\.\d+\.", str(stop.value))
    assert processor() in str(stop.value)
    assert list(stored.glob("*.bin")) == []


def test_a_solution_that_a_release_cached_unchecked_is_not_used(stored, monkeypatch):
    with monkeypatch.context() as release:
        release.setattr(solutions, "VERSION", 2)
        release.setattr(Solving, "check", lambda *_: None)
        plant(release.setattr, "_induct", *SLIGHTLY_MORE)
        release.setattr("simulator.exact.best_turn.require_equal", lambda *_: None)
        wrong = solved("pig", target=20)
    assert solved("pig", target=20) == pytest.approx(0.5618968391262587, abs=1e-12)
    assert solved("pig", target=20) != pytest.approx(wrong, abs=1e-12)


@pytest.fixture
def faulty(write, tmp_path):
    """The variables under which every process, workers included, has a faulty method."""

    def variables(method, fault):
        planted = f"import planted\nplanted.plant(setattr, {method!r}, *{fault!r})"
        site = write("site/sitecustomize.py", planted).parent.resolve()
        path = site, Path(__file__).parent, Path(__file__).parents[1]
        return os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "SIMULATOR_CACHE": str(tmp_path / "cache"),
        }

    return variables


CONFIG = """
game: pig
rules: {target: 20}
games: 100
on_fault: disqualify
strategies: [optimal, hold_at, keep_pace]
"""
SHORT = "--rule", "target=20"


def assert_stopped(done):
    assert done.stderr.count("Error: the simulator has miscalculated") == 1
    assert processor() in done.stderr
    assert not re.search(r"\d\.\d", done.stdout)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    "command",
    [
        ("run", "league.yaml"),
        ("run", "league.yaml", "--workers", 0),
        ("solve", "pig", *SHORT),
        ("advise", "pig", "total=4", *SHORT),
        ("exact", "pig", "hold_at", "optimal", *SHORT),
        ("duel", "pig", "hold_at", "optimal", *SHORT),
        ("play", "pig", "--coach", *SHORT),
    ],
    ids=lambda command: " ".join(map(str, command)),
)
def test_every_command_stops_and_blames_no_bot(command, faulty, write, simulate, folder):
    write("league.yaml", CONFIG)
    variables = faulty("_induct", SLIGHTLY_MORE)
    assert_stopped(simulate(*command, status=1, env=variables, input=""))
    assert list(folder.rglob("standings.csv")) == []


@pytest.mark.slow
def test_feedback_does_not_pass_over_wrong_odds(faulty, write, simulate):
    write("class/steady.py", deciding("Bot"))
    write("class/timid.py", deciding("Bot", "return False"))
    play("pig", ["all"], rules={"target": 20}, load=["class"], names="file", out="out")
    variables = faulty("_sweep", (" fdiv ", " fmul "))
    assert_stopped(simulate("feedback", "out", status=1, env=variables))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=5)
@given(data=st.data(), handicap=st.sampled_from([None, None, Taxman(3)]))
def test_no_sound_calculation_is_stopped(ending, data, handicap):
    game = data.draw(games(2, ending).filter(lambda game: game.bust_limit < 2))
    try:
        chance = solved(game, handicap=handicap)
    except InputError:
        reject()
    (advice,) = choices(game, {}, handicap=handicap)
    assert advice.win_rate == pytest.approx(chance, abs=1e-7)
