import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from support import TABLES, bot_source, deciding, play, table_bytes

import simulator
from simulator.commands.replay import replay

SAMPLE = Path(__file__).parent / "releases" / "format_1" / "contest"
RAISES_ITS_LIMIT = """
    limit: int = 10
    def should_roll(self, turn):
        self.limit += 1
        return turn.total < self.limit + random.random() and not turn.would_lead
"""


def assert_tells_the_recorded_game(folder, number):
    row = pl.read_parquet(f"{folder}/games.parquet").row(number - 1, named=True)
    story, seats = replay(Path(folder), number), range(1, row["players"] + 1)
    assert row["game"] == number
    assert f"variant {row['variant']}" in story
    assert f"Result, after {row['turns']} turns:\n  1. {row['winner']}" in story
    assert re.findall(r"Seat \d: (.*)", story) == [row[f"strategy_{seat}"] for seat in seats]
    for seat in seats:
        score = f", with {row[f'score_{seat}']}" if "score_1" in row else ""
        line = f"{row[f'place_{seat}']}. {row[f'strategy_{seat}']}{score}"
        assert line in story.replace(f" in seat {seat}", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "strategies", "compare"),
    [
        ("pig", ["mine", "coin_flip", "hold_at", "cushion"], {"dice": [1]}),
        ("greedy", ["bank_at", "keep_few", "bank_at(900)", "by_dice_left"], {"entry": [0]}),
        ("basic_dice", ["stand_on", "go_high", "stand_on(3)", "weigh_odds"], {"max_rolls": [2]}),
    ],
)
def test_replay_tells_the_game_that_was_played_even_after_an_edit(game, strategies, compare, write):
    file = write("strategies/mine.py", bot_source("Mine", RAISES_ITS_LIMIT, "import random"))
    keys = {"players": [2, 3], "tables": 3, "compare": compare, "record_games": True, "games": 600}
    results = play(game, strategies, **keys, out="out")
    file.write_text("broken")
    for number in (500, 2999, 7200):
        assert_tells_the_recorded_game("out", number)
    games = pl.read_parquet("out/games.parquet")
    wins = games.group_by("variant", "players", strategy="winner").len()
    assert set(wins.rows()) == set(
        results.standings.select("variant", "players", "strategy", "wins").rows()
    )


@pytest.mark.slow
def test_house_rules_reach_the_workers_and_replay(write):
    asserts = "assert turn.rolls > 1 or turn.dice_left != 2 or turn.total != 2500"
    write("strategies/once.py", deciding("Once", asserts, "return False", game="Greedy"))
    rules = {"scoring": {"full_house": 0}, "entry": 0}
    play("greedy", ["once"], rules=rules, workers=2, games=60, record_games=True, out="out")
    told = (
        (n, re.search(r"rolls ([23-]{9}): keeps 2-2-2 for (\d+)", replay(Path("out"), n)))
        for n in range(1, 61)
    )
    number, found = next((n, found) for n, found in told if found and found[1].count("3") == 2)
    assert found[2] == "200"
    assert_tells_the_recorded_game("out", number)


@pytest.mark.slow
def test_replay_under_against_seats_the_field_bot_after_a_disqualification(write):
    write("strategies/broken.py", deciding("Broken", "1 / 0"))
    keys = {"players": [2, 3], "on_fault": "disqualify", "record_games": True, "games": 6}
    play("pig", ["broken", "cushion", "coin_flip"], against="hold_at(15)", out="out", **keys)
    for number in (2, 12, 23):
        assert_tells_the_recorded_game("out", number)
    assert "Seat 2: hold_at(15)" in (story := replay(Path("out"), 25))
    assert "broken fails here" in story


@pytest.mark.slow
def test_a_game_that_is_not_there_is_refused(folder, simulate):
    play(out="out")
    assert "games 1 to 200" in simulate("replay", "out", 201, status=2).stderr
    assert "not a run" in simulate("replay", "nowhere", 1, status=2).stderr


def test_the_first_results_format_still_opens_and_replays():
    results = simulator.load(SAMPLE)
    for table in TABLES:
        assert getattr(results, table).write_csv() == (SAMPLE / f"{table}.csv").read_text("utf-8")
    assert "keep_pace     60.00%" in repr(results)
    assert "catch_up" in results.charts
    assert_tells_the_recorded_game(SAMPLE, 77)
    assert "fails here" in replay(SAMPLE, int(results.faults["replay"].item().split()[-1]))


def test_a_seed_still_gives_the_games_of_the_first_format():
    stored = simulator.load(SAMPLE)
    field = ["hold_at(20)", "keep_pace", "coin_flip"]
    again = play(
        "pig", field, seed=stored.seed, games=60, players=[2, 3], compare={"catch_up": ["none"]}
    )
    assert table_bytes(again)["turn_lengths"] == table_bytes(stored)["turn_lengths"]


def test_a_newer_format_is_refused(folder, simulate):
    shutil.copytree(SAMPLE, "newer")
    run = json.loads(Path("newer/run.json").read_text())
    Path("newer/run.json").write_text(json.dumps(run | {"format": 99}))
    assert "Upgrade" in simulate("replay", "newer", 1, status=2).stderr
    with pytest.raises(simulator.InputError, match="Upgrade"):
        simulator.load("newer")
