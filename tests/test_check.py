"""`check` against another bot, at another table, and on a slow machine."""

import json
import time
from pathlib import Path

import pytest
from support import deciding, play

from simulator.commands.check import bot_check, trials
from simulator.commands.check.path_check import check_path
from simulator.common.observer import Observer
from simulator.errors import InputError, RunError

PONDERS = "for _ in range(1500): random.random()"


@pytest.fixture
def check(folder, monkeypatch):
    monkeypatch.setattr(bot_check, "_GAMES", 12)
    monkeypatch.setattr(bot_check, "_RATED_GAMES", 12_000)
    monkeypatch.setattr(trials, "_SIZES", [2])
    monkeypatch.setattr(trials.Trials, "edge_rules", lambda _: [])

    def check(path, rules=None, **keys):
        said, keys = [], {"workers": 0, "seed": 1, **keys}
        check_path(Path(path), None, [], rules or {}, keys, True, said.append, Observer())
        return json.loads(said[0])

    return check


@pytest.mark.slow
def test_a_rating_is_that_of_a_run_against_the_same_field(check, write):
    write("mine.py", deciding("Mine"))
    field = {"against": "hold_at(5)", "players": 3}
    rules = {"head_start": [0, 2, 4]}
    (found,) = check("mine.py", rules, **field)
    (run,) = play(
        "pig", ["mine"], load="mine.py", games=12_000, rules=rules, **field
    ).standings.rows(named=True)
    assert (found["against"], found["games"]) == ("hold_at(5)", 12_000)
    assert found["win_rate"] == pytest.approx(run["win_rate"], abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("rival", "verdict"), [("hold_at(10)", "better"), ("mine", "to call")])
def test_the_verdict_is_by_an_even_share(rival, verdict, check, write):
    (found,) = check(write("mine.py", deciding("Mine")), against=rival, players=7)
    assert found["win_rate"] < 0.4 and found["games"] % 7 == 0
    assert found["findings"][-1].endswith(f"{verdict}.")


@pytest.mark.slow
def test_a_rivals_fault_is_not_the_bots(check, write):
    write("strategies/bad.py", deciding("Bad", "1 / (turn.score - 50)"))
    with pytest.raises(RunError, match=r"bad, the bot to play against, failed: .*line 5"):
        check(write("mine.py", deciding("Mine")), against="bad")


@pytest.mark.slow
def test_no_hand_in_stands_in_for_the_rival_or_stops_the_class(check, write):
    write("class/ann.py", deciding("KeepPace", "return False"))
    write("class/ben.py", deciding("Bot"))
    write("class/cy.py", deciding("Bot", game="BasicDice"))
    ann, _, cy = check("class", against="keep_pace")
    assert ann["high"] < 0.4  # against itself it would win half
    assert cy["passed"] and cy["against"] == "stand_on"


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"players": "1"}, "from 2 to 8"),
        ({"players": "2,3"}, "from 2 to 8"),
        ({"against": "all"}, "takes one bot"),
        ({"against": "hold_att"}, "Did you mean `hold_at`"),
    ],
)
def test_a_bad_table_is_refused(keys, says, check, write):
    with pytest.raises(InputError, match=says):
        check(write("mine.py", deciding("Mine")), **keys)


@pytest.mark.slow
def test_the_command_takes_both_options_but_not_with_a_config(simulate, write):
    options = "--against", "keep_pace", "--players", 4, "--workers", 0
    said = simulate("check", write("mine.py", deciding("Mine")), *options).stdout
    assert "tables of 2, 3, 4 and 8" in said and "Against keep_pace" in said and "25.00%" in said
    config = write("c.yaml", "game: pig\nstrategies: [hold_at]")
    assert "`--against`" in simulate("check", config, *options, status=2).stderr


@pytest.mark.slow
def test_a_bot_that_banks_but_hardly_wins_is_warned(check, write):
    (found,) = check(write("mine.py", deciding("Mine", "return turn.score > 0")))
    assert found["passed"]
    assert found["warnings"] == ["it can hardly win: it won 0 games of 12,000."]


@pytest.mark.slow
def test_a_slow_bots_games_go_by_its_work_and_not_by_the_clock(check, write, monkeypatch):
    file = write("mine.py", deciding("Mine", PONDERS, top="import random"))
    monkeypatch.setattr(bot_check, "_RATED_GAMES", 400_000)
    monkeypatch.setattr(trials, "_SLACK", 1000)  # or a very busy machine would call in the clock
    (usual,) = check(file)
    assert usual["games"] == 250
    clock = time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() / 1000)
    assert check(file) == [usual]


@pytest.mark.slow
def test_where_a_clock_has_to_decide_it_says_so(check, write, monkeypatch):
    monkeypatch.setattr(trials, "_SLACK", 1e-9)
    (found,) = check(write("mine.py", deciding("Mine", "random.random()", top="import random")))
    assert found["passed"] and found["games"] < 300
    assert trials.BY_THE_CLOCK in found["findings"]
