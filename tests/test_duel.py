import json
import os
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHORT_PIG, deciding

import simulator
from benchmarks import calibration_duel as calibration
from simulator.commands.duels.duel import Duel, duel, verdict_on
from simulator.commands.duels.evidence import RISK, Evidence, WinRate, margin_of
from simulator.commands.duels.text import duel_text
from simulator.errors import InputError

BOT = """
from simulator import PigStrategy

class Mine(PigStrategy):
    def should_roll(self, turn):
        return {}
"""


@pytest.mark.parametrize(
    "chances",  # of a lead of -2, 0 and 2
    [(0.25, 0.5, 0.25), (0.5, 0, 0.5), (0, 0.999, 0.001), (0.01, 0.09, 0.9)],
)
def test_the_interval_holds_at_every_look(chances):
    random, leads, runs = np.random.default_rng(1), np.array([-2, 0, 2], np.int8), 200
    exact = 0.5 + np.dot(leads, chances) / 4

    def ever_misses():
        evidence = Evidence(1, 2)
        while evidence.deals < 10_000:
            evidence.add(random.choice(leads, (1, evidence.deals_to_next_look), p=chances))
            if not evidence.win_rate().low <= exact <= evidence.win_rate().high:
                return True
        return False

    assert sum(ever_misses() for _ in range(runs)) <= RISK * runs


@given(st.floats(0.45, 0.55), st.floats(1e-5, 0.02))
def test_a_narrow_interval_always_has_a_verdict(rate, margin):
    assert verdict_on(WinRate(rate, rate - margin / 4.01, rate + margin / 4.01), margin, 2)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.501, 0.56, "better"),
        (0.44, 0.499, "worse"),
        (0.491, 0.509, "even"),
        (0.501, 0.509, "even"),
        (0.499, 0.53, None),
        (0.501, 0.511, None),
        (0.507, 0.511, "better"),
    ],
)
@pytest.mark.parametrize("players", [2, 3, 8])
def test_verdicts(low, high, verdict, players):
    low, high = (end - 0.5 + 1 / players for end in (low, high))
    assert verdict_on(WinRate((low + high) / 2, low, high), 0.01, players) == verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    "chances",  # of winning 0, 1, 2 and more of a deal's games
    [
        (0.3, 0.45, 0.2, 0.05),
        (0.75, 0, 0, 0, 0.25),
        (0, 0.999, *[0] * 6, 0.001),
        (0.02, *[0] * 7, 0.98),
    ],
)
def test_the_intervals_hold_at_every_look_at_a_full_table(chances):
    random, players, runs = np.random.default_rng(1), len(chances) - 1, 200
    wins = np.arange(players + 1)
    leads, exact = (players * (wins - 1)).astype(np.int8), wins @ chances / players

    def ever_misses():
        """Its own rate, and the gap of 0 to a twin."""
        evidence, misses = Evidence(2, players), np.zeros(2, bool)
        while evidence.deals < 10_000:
            evidence.add(random.choice(leads, (2, evidence.deals_to_next_look), p=chances))
            rate = evidence.win_rate()
            misses |= [not rate.low <= exact <= rate.high, evidence.most_above_leader().min() < 0]
        return misses

    assert sum(ever_misses().astype(int) for _ in range(runs)).max() <= RISK * runs


def test_many_large_leads_at_once_add_up_as_they_do_in_parts():
    whole, parts, leads = Evidence(1, 8), Evidence(1, 8), np.full((1, 500_000), 56, np.int8)
    whole.add(np.hstack([leads, leads]))
    parts.add(leads)
    parts.add(leads)
    assert whole.win_rate() == parts.win_rate()


@pytest.mark.slow
def test_the_chances_for_a_full_table_are_those_of_the_solver_for_two():
    solved = calibration.Field("pig", "hold_at(12)", ["preset=classic", "target=50"])
    by_hand = calibration.FullTable(12, 2)
    assert by_hand.exact("hold_at(20)") == pytest.approx(solved.exact("hold_at(20)"), abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(("players", "bot", "rival"), [(3, 20, 12), (4, 15, 25), (8, 15, 25)])
def test_a_gap_is_found_at_a_full_table(players, bot, rival):
    field, name = calibration.FullTable(rival, players), f"hold_at({bot})"
    gap = field.exact(name) - 1 / players
    rates = calibration.duel_rates(field, name, abs(gap) / 2, 20, "better" if gap > 0 else "worse")
    assert rates.right >= 0.95
    assert rates.covered >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "bots", "players", "rules"),
    [
        ("pig", ("hold_at(8)", "keep_pace"), 3, {"target": 30}),
        ("pig", ("hold_at(8)", "hold_at(9)"), 8, {"rounds": 1, "catch_up": "none"}),
        ("basic_dice", ("stand_on(5)", "stand_on(4)"), 5, {}),
    ],
)
def test_a_duel_counts_the_wins_that_a_run_does(game, bots, players, rules):
    keys = {"players": players, "rules": rules, "seed": 1, "workers": 0, "quiet": True}
    found = simulator.duel(game, *bots, margin=0.02, **keys)
    run = simulator.run(game=game, strategies=bots[:1], against=bots[1], games=found.games, **keys)
    assert found.win_rate == pytest.approx(run.standings["win_rate"][0], abs=1e-6)
    twins = simulator.duel(game, bots[0], bots[0], margin=0.02, **keys)
    assert (twins.verdict, twins.win_rate) == ("even", 1 / players)


@pytest.mark.slow
def test_at_a_full_table_an_unfinished_game_is_shared(simulate, write):
    write("strategies/mine.py", BOT.format("True"))
    done = simulate("duel", "pig", "mine", "mine", "--players", 4, "--margin", 0.05, "--seed", 1)
    assert "are even" in done.stdout and "share of the wins is 25%" in done.stdout
    assert "counts as 1/4 of a win" in done.stderr


@pytest.mark.parametrize("players", [1, 9, 2.5, "2,3", [2, 3]])
def test_a_bad_table_is_refused(players):
    with pytest.raises(InputError, match="`players` must be a whole number from 2 to 8"):
        simulator.duel("pig", "hold_at", "keep_pace", players=players, workers=0)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "rules", "bot", "rival"),
    [
        ("pig", SHORT_PIG, "hold_at(8)", "hold_at(20)"),
        ("greedy", ["target=1000"], "bank_at(300)", "bank_at(1000)"),
        ("basic_dice", [], "stand_on(4)", "stand_on(5)"),
    ],
)
def test_a_gap_of_twice_the_margin_is_found(game, rules, bot, rival):
    field = calibration.Field(game, rival, rules)
    gap = field.exact(bot) - 0.5
    expected = "better" if gap > 0 else "worse"
    rates = calibration.duel_rates(field, bot, abs(gap) / 2, 20, expected)
    assert rates.right >= 0.95
    assert rates.covered >= 0.95


def test_different_bots_of_about_equal_strength_are_even():
    field, margin = calibration.Field("pig", "hold_at(19)", SHORT_PIG), 0.01
    assert 0 < abs(field.exact("hold_at(18)") - 0.5) < margin / 4
    rates = calibration.duel_rates(field, "hold_at(18)", margin, 20, "even")
    assert rates.right >= 0.95
    assert rates.covered >= 0.95


def test_a_bot_is_even_with_itself_but_not_without_evidence():
    field, margin = calibration.Field("pig", "keep_pace"), 0.001
    found = duel(next(field.arenas(1)), field.match.lookup.one_bot("keep_pace"), margin)
    assert (found.verdict, found.rate.win_rate) == ("even", 0.5)
    # A rival that lost both games of one deal in 1 / (2 * margin) would have shown by then.
    assert (1 - 2 * margin) ** (found.games / 2) < RISK


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="cannot choose the cores")
def test_the_seed_shown_gives_the_same_answer_on_one_core(simulate):
    command = "duel", "pig", "hold_at(20)", "hold_at(23)", "--json"
    drawn = simulate(*command)
    seed = re.search(r"The seed is (\d+)", drawn.stderr)[1]
    one_core = [min(os.sched_getaffinity(0))]
    again = simulate(*command, "--seed", seed, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert again.stdout == drawn.stdout
    assert list(json.loads(again.stdout)) == ["verdict", "games", "win_rate", "low", "high"]


@pytest.mark.slow
def test_a_python_bot_plays_as_its_compiled_twin(simulate, write):
    write("fast/mine.py", BOT.format("turn.total < 8"))
    write("slow/mine.py", BOT.format("eval('turn.total < 8')"))
    fast, slow = (
        simulate("duel", "pig", "mine", "hold_at", "--load", path, "--seed", 1)
        for path in ("fast", "slow")
    )
    assert fast.stdout == slow.stdout
    assert fast.stdout.startswith("mine is worse than hold_at.")
    assert [run.stderr.count("runs as Python") for run in (fast, slow)] == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("pair", [("mine", "hold_at"), ("hold_at", "mine")])
def test_a_fault_names_the_bot_and_its_line(simulate, write, pair):
    write("strategies/mine.py", BOT.format("turn.total < 20 + 1 // (turn.score - 77)"))
    done = simulate("duel", "pig", *pair, "--seed", 1, status=1)
    assert re.search(r"mine failed: .*mine\.py, line 5: ZeroDivisionError", done.stderr)
    assert not done.stdout


@pytest.mark.slow
def test_unfinished_games_count_half_with_a_warning(simulate, write):
    write("strategies/mine.py", BOT.format("True"))
    done = simulate("duel", "pig", "mine", "mine", "--margin", 0.02, "--seed", 1, "--json")
    answer = json.loads(done.stdout)
    assert (answer["verdict"], answer["win_rate"]) == ("even", 0.5)
    assert f"{answer['games']:,} of {answer['games']:,} games were unfinished" in done.stderr


@pytest.mark.parametrize("text", ["0", "-0.01", "1", "1%", "nan", "small"])
def test_a_bad_margin_is_refused(text):
    with pytest.raises(InputError, match="`--margin` must be a fraction"):
        margin_of(text)


def test_an_unknown_bot_is_refused(simulate):
    assert (
        "Did you mean `hold_at`" in simulate("duel", "pig", "hold_att", "cushion", status=2).stderr
    )


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    "ask",
    [
        lambda **keys: simulator.duel("pig", "mine", "hold_at", **keys),
        lambda **keys: simulator.tune("pig", "hold_at", "mine", {"n": [5, 20]}, **keys),
        lambda **keys: simulator.balance("pig", players=2, bot="mine", **keys),
    ],
    ids=["duel", "tune", "balance"],
)
def test_a_bots_warning_is_passed_on(ask, write, capsys):
    write("strategies/mine.py", deciding("Mine", "ASKED[0] += 1", top="ASKED = [0]"))
    ask(rules={"target": 20}, margin=0.05, seed=1, workers=0)
    assert capsys.readouterr().err.count("keeps its changes from one game to the next") == 1


def test_a_narrow_win_is_not_rounded_to_a_tie():
    narrow = Duel("better", 10_000, WinRate(0.5045, 0.5001, 0.5089))
    assert "It wins just over an even share of their games." in duel_text(
        "a", "b", narrow, 0.001, 2
    )
