import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from exact_support import odds, optimal, reference_rows, rules_of

from simulator import InputError
from simulator.exact import store
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solver import solve_race
from simulator.exact.solutions import solution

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


@pytest.mark.parametrize(("game", "rules", "bots", "value"), reference_rows(optimal=True))
def test_best_play_has_the_reference_value(game, rules, bots, value):
    assert solution(rules_of(game, **rules)).first_player_wins == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(("game", "rules"), [("pig", {}), *HOUSE_RULES], ids=str)
def test_doubling_the_cut_offs_moves_no_chance(game, rules):
    model = RaceModel(rules_of(game, **rules))
    plain, doubled = solution(model.rules), solve_race(model, stretch=2)
    assert doubled.cut_off == 2 * plain.cut_off
    assert doubled.depth == 2 * plain.depth
    moves = plain.banked[..., : model.line] - doubled.banked[..., : model.line]
    assert np.abs(moves).max() < 1e-7


@pytest.mark.parametrize(
    ("game", "rules"),
    [*HOUSE_RULES, ("basic_dice", {"max_rolls": 4, "ones_wild": False, "ties": "first"})],
    ids=str,
)
def test_the_optimal_bot_wins_as_often_as_the_solver_says(game, rules):
    played = odds(game, optimal(game), optimal(game), mistakes=3, **rules)
    solved = solution(rules_of(game, **rules))
    assert played.as_first == pytest.approx(solved.first_player_wins, abs=1e-7)
    assert played.mistakes == []


@pytest.mark.parametrize(
    ("game", "rules", "size"),
    [
        ("pig", {"target": 10**9}, "1,000,000,001 scores"),
        ("greedy", {"scoring": {"single_five": 1}}, "10,000 scores"),
        ("greedy", {"target": 50, "entry": 10**9}, "GB"),
        ("greedy", {"target": 50, "entry": 10**5}, "one turn in"),
        ("greedy", {"target": 5, "scoring": {"single_five": 1, "straight": 10**6}}, "1,000,000"),
    ],
)
def test_rules_too_large_are_refused_with_their_size(game, rules, size):
    with pytest.raises(InputError, match=f"too large to solve.*{size}"):
        optimal(game).prepare(rules_of(game, **rules), 2)


def test_a_cached_solution_needs_no_compiler():
    solved = solution(rules_of("pig", target=12))
    script = (
        "import sys; from simulator.games.pig import PigRules;"
        "from simulator.exact.solutions import solution;"
        "print(solution(PigRules(target=12)).first_player_wins, 'numba' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [str(solved.first_player_wins), "False"]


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


def test_a_solution_is_made_once_and_shared(cache):
    make = Maker()
    with ThreadPoolExecutor(3) as threads:
        tables = [f["table"] for f in threads.map(store.stored, ["key"] * 3, [make] * 3)]
    assert make.calls == 1
    assert all(isinstance(table.base, np.memmap) and not table.flags.writeable for table in tables)


@pytest.mark.parametrize("file", ["key.json", "key.table.npy"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"7", b"8").replace(b"@", b"A"),
    ],
)
def test_a_broken_solution_is_made_again(cache, file, damage):
    make = Maker()
    store.stored("key", make)
    (cache / file).write_bytes(damage((cache / file).read_bytes()))
    again = store.stored("key", make)
    assert make.calls == 2
    assert (again["size"], again["table"].tolist()) == (7, list(range(1000)))


def test_a_full_disk_only_costs_the_cache(cache, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", full)
    assert store.stored("key", Maker())["size"] == 7
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}
