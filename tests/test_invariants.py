"""What holds in every game, under any house rules, in both kernels and in plain Python."""

import re

import polars as pl
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from support import play, rules_of, table_bytes

from simulator.commands.replay import replay
from simulator.errors import InputError
from simulator.games import GAMES
from simulator.games.greedy import Scoring

RACE = {
    "finish": st.sampled_from(["over", "reach"]),
    "catch_up": st.sampled_from(["none", "equal_turns", "one_turn", "chase"]),
    "catch": st.sampled_from(["match", "beat"]),
}
POINTS = st.sampled_from([0, 50, 175, 1000])
RULES = {
    "pig": {
        **RACE,
        "target": st.integers(1, 120),
        "dice": st.integers(1, 2),
        "doubles_force_roll": st.booleans(),
        "double_ones_wipe": st.booleans(),
    },
    "greedy": {
        **RACE,
        "target": st.integers(1, 4000),
        "entry": st.sampled_from([0, 400, 1000]),
        "hot_dice": st.booleans(),
        "scoring": st.fixed_dictionaries({}, optional=dict.fromkeys(vars(Scoring()), POINTS)),
    },
    "basic_dice": {
        "max_rolls": st.integers(1, 5),
        "ones_wild": st.booleans(),
        "ties": st.sampled_from(["roll_off", "first"]),
    },
}
BOTS = {
    "pig": ["HoldAt", "KeepPace", "CoinFlip", "FixedRolls", "Cushion", "SnakeShy"],
    "greedy": ["BankAt", "ByDiceLeft"],
    "basic_dice": ["StandOn", "WeighOdds"],
}


@st.composite
def tables(draw, game):
    """The bots, and the keys of a config in which all of them sit at one table."""
    rules = draw(st.fixed_dictionaries(RULES[game]))
    try:
        rules_of(game, **rules)
    except InputError:
        reject()
    bots = draw(st.lists(st.sampled_from(BOTS[game]), min_size=2, max_size=8))
    return bots, {
        "rules": rules,
        "players": len(bots),
        "seed": draw(st.integers(0, 2**64)),
        "seating": draw(st.sampled_from(["rotate", "fixed"])),
        "max_turns": draw(st.sampled_from([7, 2000])),
    }


@pytest.mark.slow
@pytest.mark.parametrize("game", RULES)
@settings(max_examples=30)
@given(data=st.data(), games=st.integers(1, 200))
def test_fast_play_is_that_of_python_bots_under_the_readable_rules(game, data, games):
    bots, keys = data.draw(tables(game))
    fast, slow = (play(game, bots, games=games, no_compile=way, **keys) for way in (False, True))
    assert table_bytes(fast) == table_bytes(slow)


@pytest.mark.slow
@pytest.mark.parametrize("scoring", [{}, {"single_five": 51}])
def test_scores_too_large_for_lanes_are_played_all_the_same(scoring):
    rules = {"target": 10**9, "scoring": {"three_of_a_kind": 10**6, **scoring}, "hot_dice": False}
    keys = {"rules": rules, "games": 12, "max_turns": 20_000}
    results = play("greedy", ["bank_at(300)", "bank_at(350)"], **keys)
    assert results.summary["unfinished"].item() == 0
    assert table_bytes(results) == table_bytes(
        play("greedy", ["bank_at(300)", "bank_at(350)"], **keys, no_compile=True)
    )


@pytest.mark.parametrize("game", GAMES)
def test_a_position_prints_its_public_fields(game):
    shown = repr(GAMES[game].turn.from_buffer_copy(bytes([2]).ljust(4096, b"\0")))
    assert "rolls=2" in shown
    assert not re.search(r"[( ]_", shown)


@pytest.mark.slow
@pytest.mark.parametrize("game", RULES)
@settings(max_examples=6)
@given(data=st.data())
def test_the_compiled_rules_play_as_they_do_in_python(game, data, tmp_path_factory):
    bots, keys = data.draw(tables(game))
    out = tmp_path_factory.mktemp("run")
    play(game, bots, games=8, record_games=True, out=out, **keys)
    row = pl.read_parquet(out / "games.parquet").row(-1, named=True)
    story, seats = replay(out, row["game"]), range(1, len(bots) * row["finished"] + 1)
    assert f"after {row['turns']} turn" in story
    places = {(str(row[f"place_{seat}"]), row[f"strategy_{seat}"]) for seat in seats}
    assert set(re.findall(r"^  (\d)\. ([^,\n]+)", story, re.MULTILINE)) == places


@pytest.mark.slow
@pytest.mark.parametrize("game", RULES)
@settings(max_examples=20)
@given(data=st.data())
def test_the_tables_add_up(game, data):
    bots, keys = data.draw(tables(game))
    players = data.draw(st.integers(2, len(bots)))
    results = play(game, bots[: max(players, 5)], games=24, **keys | {"players": players})
    summary, standings = results.summary.row(0, named=True), results.standings
    games, finished = summary["games"], summary["games"] - summary["unfinished"]

    assert standings["games"].sum() == games * players
    assert standings["wins"].sum() == finished
    assert (standings["last_rate"] * standings["games"]).sum() == pytest.approx(finished)
    assert results.seats["win_rate"].sum() == pytest.approx(finished / games)
    pairs = results.head_to_head
    assert (pairs["ahead_rate"] * pairs["games"]).sum() == pytest.approx(
        finished * players * (players - 1) / 2
    )
    assert results.game_lengths["games"].sum() == games
    assert results.game_lengths["turns"].max() <= keys["max_turns"]
    assert results.turn_lengths["turns"].sum() == pytest.approx(summary["mean_turns"] * games)
    assert standings["mean_place"].is_between(1, players).all()
    for table, rate in [
        (standings, "win_rate"),
        (results.seats, "win_rate"),
        (pairs, "ahead_rate"),
    ]:
        assert table.select((pl.col(rate).is_between("low", "high")).all()).item()
        assert 0 <= table["low"].min() <= table["high"].max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "strategies", "compare"),
    [
        ("pig", ["hold_at", "keep_pace", "coin_flip", "cushion"], {"catch_up": ["none"]}),
        ("greedy", ["bank_at", "keep_few", "by_dice_left"], {"entry": [0]}),
        ("basic_dice", ["stand_on", "go_high", "weigh_odds"], {"ties": ["first"]}),
    ],
)
def test_one_seed_gives_the_same_bytes_on_any_workers_compiled_or_not(game, strategies, compare):
    keys = {"players": [2, 3], "compare": compare, "games": 1_500}
    expected = table_bytes(play(game, strategies, **keys))
    for way in [{"workers": 1}, {"workers": 2, "no_compile": True}, {"workers": 3}]:
        assert table_bytes(play(game, strategies, **keys, **way)) == expected
    assert table_bytes(play(game, strategies, **keys, seed=2)) != expected


@pytest.mark.parametrize("seating", ["rotate", "fixed"])
def test_a_new_entrant_leaves_the_other_pairs_as_they_were(seating):
    before = play("pig", ["hold_at", "coin_flip", "keep_pace"], seating=seating).head_to_head
    after = play(
        "pig", ["hold_at", "cushion", "coin_flip", "keep_pace"], seating=seating
    ).head_to_head
    assert after.filter(pl.col("strategy") != "cushion", pl.col("opponent") != "cushion").equals(
        before
    )
