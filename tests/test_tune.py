import json
import re

import pytest
from support import SHORT_PIG

from benchmarks import calibration_duel as calibration
from simulator.bots.loading.survey import Parameter
from simulator.cli.options import assignments
from simulator.commands.duels.axes import axis_of
from simulator.commands.duels.space import Space
from simulator.commands.duels.text import tune_text
from simulator.commands.duels.tune import MOST_LISTED, tune
from simulator.errors import InputError


@pytest.fixture(scope="module")
def field():
    return calibration.Field("pig", "keep_pace", SHORT_PIG)


def space_of(field, bot, *params):
    return Space(field.match.lookup, bot, assignments(params, ""))


@pytest.mark.slow
def test_the_winner_is_within_the_margin_of_the_best(field):
    sizes, margin = range(10, 41), 0.003
    rates, _ = calibration.tune_rates(field, sizes, margin, seeds=10)
    assert rates.right >= 0.95
    assert rates.covered >= 0.95


@pytest.mark.slow
def test_and_so_it_is_at_a_full_table():
    rates, _ = calibration.tune_rates(calibration.FullTable(20, 4), range(12, 31), 0.005, seeds=10)
    assert rates.right >= 0.95
    assert rates.covered >= 0.95


@pytest.mark.parametrize(
    ("values", "beyond"), [("2..6:2", ["higher"]), ("45,16", ["lower"]), ("2,16,45", []), ("9", [])]
)
def test_a_best_value_at_the_edge_says_so(field, values, beyond):
    tuned = tune(next(field.arenas(1)), space_of(field, "hold_at", f"n={values}"), 0.01)
    assert (
        re.findall(r"at the edge.* a (\w+) one", tune_text(tuned, "rival", tuned.tried, 2))
        == beyond
    )


def test_losers_are_dropped_early_and_the_winner_gets_fresh_dice(field):
    arena, plays = next(field.arenas(1)), []
    play = arena.play

    def spy(bots, deals, status):
        plays.append(([bot.name for bot in bots], deals))
        return play(bots, deals, status)

    arena.play = spy
    tuned = tune(arena, space_of(field, "hold_at", "n=2,16,17"), 0.002)

    def deals_where(is_wanted):
        return sum(deals for names, deals in plays if is_wanted(names))

    raced = deals_where(lambda names: len(names) > 1)
    assert deals_where(lambda names: "hold_at(2)" in names) < raced / 4
    assert 2 * deals_where(lambda names: names == [tuned.name]) == tuned.fresh_games


def test_every_play_has_new_deals_which_all_its_bots_share(field):
    arena, bot = next(field.arenas(1)), space_of(field, "hold_at", "n=10").entrant((0,))
    first, second = (arena.play([bot, bot], 200, "").tolist() for _ in range(2))
    assert first[0] == first[1] != second[0]


@pytest.mark.slow
def test_a_space_too_large_to_list_is_searched(field):
    space, margin = space_of(field, "keep_pace(race=0)", "base=1..1000", "pace=1..1000"), 0.01
    tuned = tune(next(field.arenas(1)), space, margin)
    assert MOST_LISTED < space.size > 1000 * tuned.tried
    assert field.exact(tuned.name) > field.exact("keep_pace(25, 8, 0)") - margin


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("int", "-1..2", [-1, 0, 1, 2]),
        ("int", "10..22:5", [10, 15, 20]),
        ("int", "500..1,500:500", [500, 1000, 1500]),
        ("int", "[10, 20, 10]", [10, 20]),
        ("float", "0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("float", "0..1", [n / 100 for n in range(101)]),
        ("bool", "true,False", [True, False]),
        ("str", "bold,1", ["bold", "1"]),
    ],
)
def test_values_as_people_type_them(kind, text, expected):
    axis = axis_of("x", Parameter(kind, "", False), text)
    assert [axis.value(index) for index in range(len(axis))] == expected


@pytest.mark.parametrize(
    ("bot", "params", "message"),
    [
        ("hold_at", [], "say what to tune"),
        ("hold_at", ["m=1..3"], "Did you mean `n`"),
        ("hold_at(20)", ["n=1..3"], "fixed in `hold_at.20.` and also tuned"),
        ("hold_at", ["n=40..10"], "Write 10..40"),
        ("hold_at", ["n=10..40:0"], "must be a number above 0"),
        ("hold_at", ["n=10..40:0.5"], "must be a whole number"),
        ("hold_at", ["n=10,many"], "must be a whole number"),
        ("hold_at", ["n=10.."], "cannot read"),
        ("hold_at", ["n=10-40"], "cannot read"),
        ("hold_at", ["n=300,1,000"], "comma within a number"),
        ("hold_at", ["n=1..1e30"], "Raise its step"),
        ("optimal", ["n=1..3"], "no parameters"),
    ],
)
def test_bad_parameters_are_refused(field, bot, params, message):
    with pytest.raises(InputError, match=message):
        space_of(field, bot, *params)


def test_the_command_keeps_fixed_parameters_and_tunes_the_others(simulate, write):
    bot = """
        from simulator import PigStrategy

        class Mine(PigStrategy):
            limit: int
            share: float = 0.1
            timid: bool = True

            def should_roll(self, turn):
                return not self.timid and turn.total < self.limit * self.share
    """
    write("bots/mine.py", bot)
    params = "--param", "share=0.05,0.2,0.9", "--param", "timid=true,false"
    options = "--against", "hold_at", "--load", "bots", "--margin", 0.01, "--seed", 1, "--json"
    answer = json.loads(simulate("tune", "pig", "mine(100)", *params, *options).stdout)
    assert list(answer) == ["best", "win_rate", "low", "high"]
    assert answer["best"] == {"share": 0.2, "timid": False}
    assert answer["low"] < answer["win_rate"] < answer["high"]


@pytest.mark.slow
def test_a_candidate_that_fails_is_named(simulate):
    options = "--param", "pace=8,0", "--against", "hold_at", "--seed", 1
    done = simulate("tune", "pig", "keep_pace", *options, status=1)
    assert "keep_pace(pace=0) failed" in done.stderr
    assert "keep_pace.py, line" in done.stderr
