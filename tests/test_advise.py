from itertools import product

import pytest
from exact_support import Gamble, Pickings, Rubber, choices, odds, solved

from simulator import InputError
from simulator.strategies import BankAt, HoldAt, StandOn

RULES = {
    "pig": {"target": 30},
    "greedy": {"target": 1000},
    "basic_dice": {},
    Gamble: {"least_bank": 4},
    Pickings: {"handicap": Rubber()},
}


def advice(game, position, **changes):
    fields = dict(field.split("=") for field in position.split())
    return dict(choices(game, fields, **(changes or RULES[game])))


@pytest.mark.slow_cases
@pytest.mark.parametrize("game", ["pig", "greedy", Gamble, Pickings])
def test_the_first_roll_is_forced_and_worth_the_game(game):
    assert advice(game, "score=0") == {"roll": pytest.approx(solved(game, **RULES[game]))}


def test_the_scores_are_by_default_those_at_the_start():
    rules = {"target": 30, "head_start": 4}
    assert advice("pig", "total=0", **rules) == {"roll": pytest.approx(solved("pig", **rules))}


def test_a_bank_is_worth_what_the_handicap_makes_of_it():
    rules = {"target": 30, "handicap": "underdog(10, 5)"}
    reply = advice("pig", "score=20 best_rival=15", **rules)["roll"]
    assert advice("pig", "score=2 best_rival=20 total=8", **rules)["bank"] == pytest.approx(
        1 - reply
    )


def test_neither_a_forced_option_nor_a_small_total_may_be_banked():
    moves = {"take 15 and roll", "take 2 and roll"}
    assert set(advice(Gamble, "dice=12")) == moves
    assert set(advice(Gamble, "dice=12 total=2")) == moves | {"take 2 and bank"}


@pytest.mark.parametrize("position", [(10, 20, 7), (25, 29, 9), (20, 35, 18), (5, 30, 400)])
def test_banking_is_worth_what_the_rival_is_left_without(position):
    score, rival, total = position
    own = advice("pig", f"score={score} best_rival={rival} total={total}")
    reply = advice("pig", f"score={rival} best_rival={score + total}")
    assert own["bank"] == pytest.approx(1 - reply["roll"], abs=1e-9)


def test_rolling_is_worth_the_mean_of_what_can_come():
    def best(position):
        return max(advice("pig", position, preset="classic").values())

    gains = [best(f"score=41 best_rival=49 total={22 + pips}") for pips in range(2, 7)]
    bust = 1 - best("score=49 best_rival=41")
    chances = advice("pig", "score=41 best_rival=49 total=22", preset="classic")
    assert chances["roll"] == pytest.approx((sum(gains) + bust) / 6)


@pytest.mark.slow
def test_in_greedy_rolling_is_worth_the_mean_over_the_best_keeps():
    position, bust = "score=500 best_rival=700 total=200", advice("greedy", "score=700 rivals=500")
    worths = [
        max(advice("greedy", f"{position} dice={a},{b}").values())
        if {a, b} & {1, 5}
        else 1 - bust["roll"]
        for a, b in product(range(1, 7), repeat=2)
    ]
    assert advice("greedy", f"{position} dice_left=2")["roll"] == pytest.approx(sum(worths) / 36)


def test_banking_is_offered_only_where_entry_allows():
    moves = advice("greedy", "dice=1,2,2,2,5")
    assert not any("bank" in move for move in moves)
    assert "keep 1-2-2-2-5 for 350 and bank" in advice("greedy", "dice=1,2,2,2,5 score=400")


def test_a_hopeless_chaser_rolls_on():
    assert list(advice("pig", "score=5 best_rival=1e9 total=22")) == ["roll", "bank"]


def test_a_follower_who_ties_has_the_roll_off():
    position = "dice=6,6,1,2,3 best_count=3 best_face=6 best_rolls=2 rolls=2"
    assert advice("basic_dice", position) == {"stand": 0.5}
    assert advice("basic_dice", position, ties="first") == {"stand": 0}


def test_a_follower_keeps_what_can_still_win():
    moves = advice("basic_dice", "dice=6,6,6,6,2 best_count=5 best_face=5 best_rolls=2")
    assert next(iter(moves.items())) == ("keep 6-6-6-6 and roll", pytest.approx(2 / 6))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "bot"),
    [
        ("pig", HoldAt(8)),
        ("greedy", BankAt()),
        ("basic_dice", StandOn()),
        (Gamble, HoldAt(8)),
        (Pickings, HoldAt(4)),
    ],
)
def test_advice_confirms_the_listed_mistakes(game, bot):
    mistakes = odds(game, bot, "optimal", mistakes=5, **RULES[game]).mistakes
    assert len(mistakes) == 5
    for mistake in mistakes:
        typed = {name: str(value) for name, value in mistake.position.items()}
        moves = choices(game, typed, **RULES[game])
        played = max(c.win_rate for c in moves if c.move.startswith(mistake.played))
        assert moves[0].move.startswith(mistake.best)
        assert moves[0].win_rate - played == pytest.approx(mistake.loss)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "position", "message"),
    [
        ("pig", "scor=4", "Did you mean `score`"),
        ("pig", "total=-1", "whole number"),
        ("pig", "players=3", "exact answers are for two"),
        ("pig", "score=40 best_rival=35", "rival's turn"),
        ("pig", "best_rival=10 chasing=true", "make `chasing` false"),
        ("greedy", "score=41", "multiples of 50"),
        ("greedy", "total=300", "dice_left"),
        ("greedy", "dice=2,2,3,4,6", "none of these dice scores"),
        ("greedy", "dice=1,7", "faces from 1 to 6"),
        ("greedy", "score=1000 best_rival=1200", "no more turns"),
        (Gamble, "dice=4", "faces among"),
        (Gamble, "dice=-1", "none of these dice scores"),
        ("basic_dice", "rolls=1", "give the five dice"),
        ("basic_dice", "dice=1,2,3,4,5 rolls=4", "from 1 to 3"),
        ("basic_dice", "dice=1,2,3,4,5 best_count=3", "best_face"),
        ("basic_dice", "dice=1,2,3,4,5 count=5", "make `count` 2"),
    ],
)
def test_an_impossible_position_is_refused(game, position, message):
    with pytest.raises(InputError, match=message):
        advice(game, position)
