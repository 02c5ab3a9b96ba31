import json
import mmap
import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from random import Random

import numpy as np
import pytest
from exact_support import ODD_RACES, Pickings, Piglet, odds, reference_rows, rules_of, solved
from support import play

from simulator import Handicap, InputError, Keep, RaceGame
from simulator.engine.heartbeat import unwatched
from simulator.exact import store
from simulator.exact.best_mean import BestMean
from simulator.exact.best_turn import BY_ROLLING, BestTurn
from simulator.exact.keys import FIRST_KEY, Start
from simulator.exact.race_model import RaceModel
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import SolvedPlay, WorkedOut
from simulator.exact.solving import Solving
from simulator.games.race import BANKED
from simulator.strategies import BestAverage, optimal_race

HOUSE_RULES = [
    ("pig", {"target": 30}),
    ("pig", {"target": 30, "catch_up": "none"}),
    ("pig", {"target": 30, "catch_up": "equal_turns", "catch": "beat"}),
    ("pig", {"target": 1, "catch_up": "one_turn", "dice": 1}),
    ("greedy", {"target": 1000}),
    ("greedy", {"target": 1020, "catch_up": "equal_turns", "hot_dice": False}),
    ("greedy", {"target": 600, "entry": 1010, "catch_up": "none"}),
    (
        "greedy",
        {"target": 1500, "catch_up": "chase", "scoring": {"single_one": 0, "single_five": 0}},
    ),
]


@pytest.mark.slow_cases
@pytest.mark.parametrize(("game", "rules", "bots", "values"), reference_rows(optimal=True))
def test_best_play_has_the_reference_value(game, rules, bots, values):
    assert solved(game, **rules) == pytest.approx(values["first_wins"], abs=1e-6)


def test_piglet_has_the_published_value():
    assert solved(Piglet) == pytest.approx(4 / 7, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "rules"), [("pig", {}), *HOUSE_RULES, *ODD_RACES])
def test_doubling_the_cut_offs_moves_no_chance(game, rules):
    solving = Solving(rules_of(game, **rules), unwatched())
    plain = race_solution(solving.model.rules)
    solving.cut_offs.stretch = 2 * int(plain.cut_offs[0])
    both = [(found, SolvedPlay(solving.model, found)) for found in (plain, solving.solution())]
    (_, one), (_, other) = both
    assert other.rows.sum() > one.rows.sum() or solving.model.most_points < one.rows.max()
    scores = range(0, solving.model.rules.finish_line, solving.steps.grain)
    for start in (Start(0, *pair) for pair in product(scores, scores)):
        found, doubled = (s.chances[p.place_of(p.keys.key(start))] for s, p in both)
        assert found == pytest.approx(doubled, abs=1e-7)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "rules"),
    [
        *HOUSE_RULES,
        *ODD_RACES,
        ("basic_dice", {"max_rolls": 4, "ones_wild": False, "ties": "first"}),
    ],
)
def test_the_optimal_bot_wins_as_often_as_the_solver_says(game, rules):
    played = odds(game, "optimal", "optimal", **rules)
    assert played.as_first == pytest.approx(solved(game, **rules), abs=1e-7)


class Asked(optimal_race.Optimal):
    """To `exact` this is any bot, which must be asked."""


@pytest.mark.slow
@pytest.mark.parametrize(("game", "rules"), [*HOUSE_RULES, *ODD_RACES])
def test_it_does_so_when_asked_and_makes_no_mistake(game, rules):
    played = odds(game, Asked(), "optimal", mistakes=3, **rules)
    assert played.as_first == pytest.approx(solved(game, **rules), abs=1e-7)
    assert played.win_rate == pytest.approx(0.5, abs=1e-7)
    assert [mistake for mistake in played.mistakes if mistake.cost > 1e-7] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "rules"), [("greedy", {"target": 1000}), ("big_pig", {"target": 30}), *ODD_RACES[:5]]
)
def test_optimal_and_best_average_compile(game, rules, folder):
    play(game, ["optimal", "best_average", "bank_at"], rules=rules, players=[2, 3], out="o")
    entrants = json.loads((folder / "o" / "run.json").read_text())["entrants"]
    assert [entrant["plays"] for entrant in entrants] == ["compiled"] * 3


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("greedy", {"target": 500, "hot_dice": False}),
        (Pickings, {"target": 12, "catch_up": "equal_turns"}),
        (Pickings, {"target": 12, "finish": "exact", "catch_up": "none"}),
        ("hog", {"target": 10, "max_dice": 3}),
    ],
)
def test_stored_decisions_are_those_that_the_chances_make(game, rules):
    model = RaceModel(made := rules_of(game, **rules))
    solution, throws, draw = race_solution(made), model.throws, Random(0)
    stored, best = SolvedPlay(model, solution), BestTurn(model)
    for at in draw.choices(range(FIRST_KEY, len(solution.chances)), k=20):
        turn, rows = WorkedOut(best, solution, at), int(stored.rows[at])
        for points in (0, draw.randrange(rows), rows - 1, rows, rows + 3 * model.longest_roll):
            for offer in range(2, throws.choices):
                first, stop = throws.first_option[offer : offer + 2]
                total = model.total_of(points, node := throws.source[first])
                chances = [turn.by_taking(total, *e) for e in model.edges[first:stop].tolist()]
                row = stored.row(at, total, node)
                assert stored.answer(row, model.nodes + offer) == np.argmax(chances)
                gains = turn.by_rolling(total, node) > turn.by_ending(BANKED, total, node)
                assert stored.answer(row, node) == (gains and points < rows)


class Picky(optimal_race.Optimal):
    def keep(self, turn, options):
        return super().keep(turn, [options[-1], options[0]])


class Backwards(optimal_race.Optimal):
    def keep(self, turn, options):
        return super().keep(turn, options[::-1])


@pytest.mark.slow
@pytest.mark.parametrize(("bot", "chance"), [(Picky, 0.4995959939), (Backwards, 0.5)])
def test_optimal_can_be_asked_about_other_options_than_those_on_offer(bot, chance):
    found = odds(Pickings, bot(), "optimal", target=12).win_rate
    assert found == pytest.approx(chance, abs=1e-9)


class Long(RaceGame):
    """It busts so rarely that the best turn is worth many times the best throw."""

    faces = (0, *[1] * 49)

    def score(self, throw):
        return throw[0]


class EightDice(RaceGame):
    dice = 8

    def score(self, throw):
        return Keep(1) if 6 in throw else 0


@pytest.mark.parametrize(
    ("game", "rules", "mean"),
    [
        ("farkle", {"entry": 0}, 542.063244),
        (Long, {}, 49 * 0.98**49),
        (Long, {"least_bank": 70}, 70 * 0.98**70),
        (EightDice, {}, 4 * (1 - (5 / 6) ** 8) ** 4),
    ],
)
def test_best_average_finds_the_best_mean_turn(game, rules, mean):
    bot = BestAverage()
    bot.prepare(rules_of(game, **rules), 2)
    assert bot.means[0, -1, 0] == pytest.approx(mean, abs=1e-6)
    by_graph = BestMean(made := rules_of(game, **rules)).means
    assert by_graph[0, 0, made._throws.start, BY_ROLLING] == pytest.approx(mean, abs=1e-6)


class ByRolls(Handicap):
    def on_bust(self, turn):
        return turn.rolls


def test_a_handicap_that_the_solver_cannot_follow_is_refused():
    with pytest.raises(InputError, match=r"line \d+: .* reads `turn.rolls`"):
        solved(Pickings, handicap=ByRolls())


class Clumsy(Handicap):
    def on_bust(self, turn):
        return -500 if turn.dice_left == 6 else 0


@pytest.mark.slow
def test_a_handicap_that_keeps_farkle_on_its_steps_is_solved():
    rules = {"target": 2000, "handicap": Clumsy()}
    chance = solved("farkle", **rules)
    assert odds("farkle", "optimal", "optimal", **rules).as_first == pytest.approx(chance, abs=1e-7)
    assert chance != pytest.approx(solved("farkle", target=2000), abs=1e-4)


@pytest.mark.parametrize(
    ("game", "rules", "size"),
    [
        ("pig", {"target": 10**9}, "1,000,000,002,000,000,001 positions"),
        ("greedy", {"scoring": {"single_five": 1}}, "100,000,000 positions"),
        ("greedy", {"handicap": "underdog"}, "multiples of 50"),
        ("pig", {"target": 5, "least_bank": 700}, "reach `least_bank`"),
        ("greedy", {"target": 50, "entry": 10**9}, "reach `entry`"),
        ("greedy", {"target": 50, "entry": 10**5}, "one turn in"),
        ("greedy", {"target": 5, "scoring": {"single_five": 1, "straight": 10**6}}, "1,000,000"),
    ],
)
def test_rules_too_large_are_refused_with_their_size(game, rules, size):
    with pytest.raises(InputError, match=f"too large to solve.*{size}"):
        solved(game, **rules)


def test_a_cached_solution_is_not_solved_again(monkeypatch):
    first = solved("pig", target=12)
    monkeypatch.setattr("simulator.exact.solving.Solving.solution", None)
    assert solved("pig", target=12) == first
    assert solved("pig", target=12, head_start=3) < first


class Maker:
    def __init__(self):
        self.calls = 0

    def __call__(self):
        self.calls += 1
        time.sleep(0.05)
        return {"table": np.arange(1000.0), "size": 7}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMULATOR_CACHE", str(tmp_path))
    return tmp_path / "solutions"


def test_solutions_are_small_and_those_of_older_versions_are_removed(cache):
    cache.mkdir()
    names = f"race-{'a' * 24}.rolled.npy", f"race-1-{'a' * 24}.json", f"race-99-{'a' * 24}.json"
    for name in (*names, "notes.txt"):
        (cache / name).touch()
    solved("greedy", target=500)
    assert [(cache / name).exists() for name in (*names, "notes.txt")] == [False, False, True, True]
    assert sum(file.stat().st_size for file in cache.iterdir()) < 1_000_000


def test_a_solution_is_made_once_and_shared(cache):
    make = Maker()
    with ThreadPoolExecutor(3) as threads:
        tables = [f["table"] for f in threads.map(store.stored, ["key"] * 3, [make] * 3)]
    assert make.calls == 1
    for table in tables:
        assert not table.flags.writeable and table.ctypes.data % 64 == 0
        while isinstance(table, np.ndarray):
            table = table.base
        assert isinstance(table.obj, mmap.mmap)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"7", b"8").replace(b"@", b"A"),
        lambda content: content[:-1] + b"?",
    ],
)
def test_a_broken_solution_is_made_again(cache, damage):
    make, file = Maker(), cache / "key.bin"
    store.stored("key", make)
    file.write_bytes(damage(file.read_bytes()))
    again = store.stored("key", make)
    assert make.calls == 2
    assert (again["size"], again["table"].tolist()) == (7, list(range(1000)))


def test_a_full_disk_only_costs_the_cache(cache, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert store.stored("key", Maker())["size"] == 7
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}
