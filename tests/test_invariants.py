"""What holds in every game, under any house rules, in both kernels and in plain Python."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st
from support import play, table_bytes

from simulator import PigStrategy
from simulator import strategies as shipped
from simulator.bots.compiled import CompiledBot
from simulator.bots.players import PythonPlayer
from simulator.config.house_rules import house_rules
from simulator.engine import counts as count
from simulator.engine.engine import Engine, PlayerFailed
from simulator.engine.narrator import Narrator
from simulator.engine.setting import Setting
from simulator.engine.watch import unwatched
from simulator.errors import InputError
from simulator.games import GAMES
from simulator.games.greedy_scoring import Scoring
from simulator.games.turn import new_position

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
    rules = draw(st.fixed_dictionaries(RULES[game]))
    try:
        checked = house_rules(GAMES[game], rules)
    except InputError:
        reject()
    bots = draw(st.lists(st.sampled_from(BOTS[game]), min_size=2, max_size=8))
    seed, rotate = draw(st.integers(0, 2**64)), draw(st.booleans())
    max_turns = draw(st.sampled_from([7, 2000]))
    setting = Setting(game, checked, len(bots), seed, rotate, max_turns, record=True)
    bots = [getattr(shipped, name)() for name in bots]
    for bot in bots:
        bot.prepare(checked, len(bots))
    return rules, setting, bots


def kernel(setting, bots, games, lanes):
    position = new_position(setting.game.turn, None)
    engine = Engine(setting, position, len(bots), unwatched(), lambda: None)
    compiled = [CompiledBot(setting.game, bot, setting.rules, lambda: None) for bot in bots]
    assert not lanes or all(bot.suits_lanes for bot in compiled)
    players = [bot.player() for bot in compiled]
    engine.seat(players, range(len(bots)), lanes)
    engine.play(0, games, until=np.inf)
    return engine.counts.all, np.concatenate(engine.records)


@pytest.mark.parametrize("game", ["pig", "greedy"])
@settings(max_examples=120)
@given(data=st.data(), games=st.integers(32, 300))
def test_games_side_by_side_are_the_games_of_the_readable_rules(game, data, games):
    _, setting, bots = data.draw(tables(game))
    one_by_one, side_by_side = (kernel(setting, bots, games, lanes) for lanes in (False, True))
    for expected, found in zip(one_by_one, side_by_side, strict=True):
        np.testing.assert_array_equal(found, expected)


class Reckoner(PigStrategy):
    a: int
    b: int

    def should_roll(self, turn):
        mixed = (turn.score - turn.best_rival) * self.a // self.b + int(turn.total * self.a / 7)
        return turn.total < 15 + mixed % 11 and not turn.would_lead


@settings(max_examples=60)
@given(*[st.builds(lambda n, shift: n << shift, st.integers(-99, 99), st.integers(0, 40))] * 2)
@example(-37, 5)
@example(3 << 20, 1)
@example(1 << 32, 1)
def test_narrow_lanes_reckon_right_or_hand_the_games_back(a, b):
    table = Setting("pig", GAMES["pig"].rules(), 2, 1, True, 2000, record=True)
    bots = [Reckoner(a, b or 1), shipped.HoldAt()]
    try:
        side_by_side = kernel(table, bots, 200, lanes=True)
    except PlayerFailed:
        assert max(abs(a), abs(b)) > 1000
        return
    np.testing.assert_array_equal(side_by_side[1], kernel(table, bots, 200, lanes=False)[1])


def test_scores_too_large_for_lanes_are_played_all_the_same():
    rules = {"target": 10**9, "scoring": {"three_of_a_kind": 10**6}, "hot_dice": False}
    keys = {"rules": rules, "games": 6000, "max_turns": 20_000}
    results = play("greedy", ["bank_at(300)", "bank_at(350)"], **keys)
    assert results.summary["unfinished"].item() == 0
    assert 0.3 < results.seats["win_rate"][0] < 0.7


@pytest.mark.parametrize("game", GAMES)
def test_a_position_prints_its_public_fields(game):
    shown = repr(GAMES[game].turn.from_buffer_copy(bytes([2]).ljust(4096, b"\0")))
    assert "rolls=2" in shown
    assert not re.search(r"[( ]_", shown)


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=25)
@given(data=st.data())
def test_the_compiled_rules_play_as_they_do_in_python(game, data):
    _, setting, bots = data.draw(tables(game))
    position = new_position(setting.game.turn, None)
    players = [PythonPlayer(setting.game, bot, setting.rules, position) for bot in bots]
    _, records = kernel(setting, bots, 3, lanes=False)
    for number, record in enumerate(records):
        story = []
        names = [f"bot{slot}" for slot in range(len(bots))]
        assert Narrator(setting, players, names, unwatched(), story.append).narrate(
            number, position
        )
        assert f"after {record[count.R_TURNS]} turn" in "".join(story)
        seats = range(len(bots) * record[count.R_FINISHED])
        places = {
            (
                str(1 + (record[count.R_PLACES] >> 4 * s & 7)),
                str(record[count.R_ORDER] >> 4 * s & 7),
            )
            for s in seats
        }
        assert set(re.findall(r"(\d)\. bot(\d)", "".join(story))) == places


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=20)
@given(data=st.data())
def test_the_tables_add_up(game, data):
    rules, setting, bots = data.draw(tables(game))
    players = data.draw(st.integers(2, len(bots)))
    keys = {"rules": rules, "players": players, "max_turns": setting.max_turns, "games": 24}
    names = [type(bot).__name__ for bot in bots[: max(players, 5)]]
    results = play(game, names, seed=setting.seed, **keys)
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
    assert results.game_lengths["turns"].max() <= setting.max_turns
    assert results.turn_lengths["turns"].sum() == pytest.approx(summary["mean_turns"] * games)
    assert standings["mean_place"].is_between(1, players).all()
    for table, rate in [
        (standings, "win_rate"),
        (results.seats, "win_rate"),
        (pairs, "ahead_rate"),
    ]:
        assert table.select((pl.col(rate).is_between("low", "high")).all()).item()
        assert 0 <= table["low"].min() <= table["high"].max() <= 1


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
