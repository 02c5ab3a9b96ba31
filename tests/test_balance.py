import json
import re

import numpy as np
import pytest
from support import deciding

import simulator
from simulator import Handicap, InputError, RaceGame, RunError
from simulator.commands.duels.balance import Search
from simulator.strategies import HoldAt

SHORT = {"catch_up": "none", "target": 40}


def balance(game="pig", **keys):
    keys = {"players": 2, "margin": 0.01, "seed": 1, "workers": 0, "quiet": True, **keys}
    return simulator.balance(game, **keys)


def exact_gap(game, bot, rules, starts):
    rules = {**rules, "head_start": starts}
    return abs(2 * simulator.odds(game, bot, bot, rules=rules, workers=0, quiet=True).as_first - 1)


class Fifties(RaceGame):
    faces = (0, 50, 50, 100, 200)
    target = 1500
    entry = 400

    def score(self, throw):
        return throw[0]


class SecondWind(Handicap):
    def on_bank(self, turn):
        return turn.total + 6 * (turn.seat == 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bot", "rules"), [("hold_at(20)", {"catch_up": "none"}), ("optimal", {"preset": "classic"})]
)
def test_the_second_seat_of_pig_should_start_on_4(bot, rules):
    (size,) = simulator.balance("pig", players=2, bot=bot, rules=rules, seed=7, quiet=True)
    assert size.head_start == [0, 4]


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "rules", "step", "helped"),
    [
        ("pig", HoldAt(10), SHORT, 1, 1),
        ("pig", "hold_at(10)", {**SHORT, "handicap": SecondWind}, 1, 0),
        (Fifties, "hold_at(250)", {}, 50, 1),  # this bot loses by having the entry waived
        (Fifties, "hold_at(400)", {"entry": 1200}, 50, None),  # and this one gains too much
    ],
)
def test_the_answer_is_the_fairest_by_exact_chances(game, bot, rules, step, helped):
    (size,) = balance(game, bot=bot, rules=rules, margin=0.005)
    lead = size.head_start[1] - size.head_start[0]
    gaps = [
        exact_gap(game, bot, rules, [max(-other, 0), max(other, 0)])
        for other in (lead, lead - step, lead + step)
    ]
    assert [score > 0 for score in size.head_start] == [helped == 0, helped == 1]
    assert lead % step == 0 and gaps[0] <= min(gaps) + 0.005
    width = size.high - size.low
    assert size.seat_gap == pytest.approx(gaps[0], abs=width) and width < 0.02
    assert size.seat_gap_before == pytest.approx(exact_gap(game, bot, rules, 0), abs=0.015)


@pytest.mark.parametrize("jump", [0, 0.05, 0.2])
@pytest.mark.parametrize(
    "edges", [(0.3, 0), (0.2, 0.1, 0), (0, 0.25, 0.1), (0.3, 0.28, 0.1, 0), (0, 0, 0)]
)
def test_the_search_agrees_with_trying_everything(edges, jump):
    players = len(edges)

    def rates(points):
        strengths = np.exp(edges + 0.03 * np.array(points) + jump * (np.array(points) > 0))
        return strengths / strengths.sum(axis=-1, keepdims=True)

    def wins(points, deals):
        return np.repeat(rates(points)[..., None], 100, axis=-1) * len(deals) / 100

    found = Search(wins, players, 99, [10**4, 10**5, 10**6, 10**7], 0.001).run(has_entry=jump > 0)
    every = np.indices([14] * players).reshape(players, -1).T
    least = np.ptp(rates(every[every.min(axis=1) == 0]), axis=1).min()
    assert min(found) == 0 and np.ptp(rates(found)) <= least + 0.001


def test_the_check_plays_deals_that_the_search_never_did(monkeypatch):
    from simulator.commands.duels.seats import Seats

    played, wins = [], Seats.wins
    monkeypatch.setattr(Seats, "wins", lambda *args: played.append(args[-1]) or wins(*args))
    balance(rules=SHORT, margin=0.02)
    assert played[-1].start >= max(deals.stop for deals in played[:-1])


@pytest.mark.slow
def test_the_lines_work_when_pasted_and_give_the_gap_that_was_stated(write):
    rules = {"target": 1500, "scoring.straight": 500, "handicap": "underdog(300, 50)", "entry": 0}
    (size,) = balance("greedy", players=3, rules={**rules, "catch_up": "none"})
    lines = "\n".join(repr(size).splitlines()[-2:])
    assert "straight: 500" in lines and "underdog(300, 50)" in lines
    config = write("c.yaml", f"game: greedy\nstrategies: [bank_at]\n{lines}")
    run = simulator.run(config, games=30_000, seed=2, workers=0, quiet=True)
    rates = run.seats["win_rate"]
    assert len(rates) == 3 and size.seat_gap_before > 0.06
    assert rates.max() - rates.min() == pytest.approx(size.seat_gap, abs=0.025)


def test_where_no_start_is_below_the_line_nothing_helps():
    class OneThrow(RaceGame):
        faces, target = (0, 5), 5

        def score(self, throw):
            return throw[0]

    (size,) = answer = balance(OneThrow, bot="hold_at")
    assert size.head_start == [0, 0] and size.seat_gap == size.seat_gap_before
    assert size.seat_gap == pytest.approx(1 / 3, abs=0.03)
    assert "no head start" in repr(answer)


def test_the_gap_before_is_that_of_a_head_start_already_given():
    (size,) = balance(rules={**SHORT, "head_start": 30}, bot="hold_at(10)")
    assert size.seat_gap_before > 0.3 and size.head_start[1] < 10


@pytest.mark.slow
def test_the_command_gives_the_same_figures_with_any_workers(simulate):
    options = "--players", "3,2", "--rule", "target=30", "--margin", 0.03, "--seed", 1, "--json"
    printed = json.loads(simulate("balance", "pig", *options, "--workers", 2).stdout)
    keys = ["players", "head_start", "seat_gap_before", "seat_gap", "low", "high"]
    sizes = balance(players=range(2, 4), rules={"target": 30}, margin=0.03)
    assert printed == [{key: getattr(size, key) for key in keys} for size in sizes]
    assert [size.players for size in sizes] == [2, 3] and list(printed[0]) == keys


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"game": "basic_dice"}, "no scores.*no seat has an edge"),
        ({"players": "2,9"}, "from 2 to 8"),
        ({"players": ""}, "from 2 to 8"),
        ({"players": [2, 3], "rules": {"head_start": [0, 4]}}, "for 2 seats, but 3 play"),
        ({"bot": "stand_on"}, "plays Basic Dice"),
    ],
)
def test_bad_input_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        balance(**keys)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 // (turn.score - 1)", r"mine failed, from the starting scores \[0, 1\].*line 5"),
        ("return True", "no game of 2 ended"),
    ],
)
def test_a_bot_that_cannot_play_ends_it(write, line, message):
    bot = write("mine.py", deciding("Mine", line))
    with pytest.raises(RunError) as error:
        balance(bot="mine", load=bot, rules=SHORT)
    assert re.search(message, str(error.value))


def test_the_text_leads_with_the_rule_to_print():
    (size,) = answer = balance(rules=SHORT, bot="hold_at(10)")
    rule, before, after = repr(answer).splitlines()[:3]
    assert rule == f"With two players, start on 0 and {size.head_start[1]} points, in turn order."
    assert f"wins about {100 * size.seat_gap_before:.0f} more games in 100 than the worst" in before
    assert after.startswith("With these scores it wins at most ")
