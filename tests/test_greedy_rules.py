import itertools
from functools import cache

import pytest
from scripted import BANK, ROLL, Script
from support import rules_of

from simulator.games.greedy import Scoring
from simulator.strategies import BestAverage


def greedy(*steps, **rules):
    return Script("greedy", steps, **{"max_turns": 1, "entry": 0, **rules})


def rolls(dice):
    return itertools.product(range(1, 7), repeat=dice)


def partitions(dice):
    if not dice:
        yield []
    for smaller in partitions(dice[1:]) if dice else ():
        yield [[dice[0]], *smaller]
        for n, group in enumerate(smaller):
            yield [*smaller[:n], [dice[0], *group], *smaller[n + 1 :]]


@cache
def brute_force(dice, scoring):
    """The best sum over every way to split the dice, written apart from the game's own scorer."""
    worth = {"1": scoring.single_one, "5": scoring.single_five}
    worth |= dict.fromkeys(["12345", "23456"], scoring.straight)
    for a in "123456":
        worth[a * 3] = scoring.three_ones if a == "1" else scoring.three_of_a_kind * int(a)
        worth |= {a * 4: scoring.four_of_a_kind, a * 5: scoring.five_of_a_kind}
        worth |= {"".join(sorted(a * 3 + b * 2)): scoring.full_house for b in "123456" if b != a}
    splits = ([worth.get("".join(map(str, sorted(g))), 0) for g in p] for p in partitions(dice))
    return max((sum(split) for split in splits if all(split)), default=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "scoring",
    [
        Scoring(),
        Scoring(full_house=0, five_of_a_kind=0, three_ones=0),
        Scoring(single_five=0, single_one=600, four_of_a_kind=100, straight=0),
    ],
)
def test_every_selection_of_every_roll_is_offered_at_its_best_worth(scoring):
    rules = rules_of("greedy", scoring=vars(scoring))
    for dice in range(1, 6):
        for roll in rolls(dice):
            chosen = (
                c for n in range(1, dice + 1) for c in itertools.combinations(sorted(roll), n)
            )
            legal = {(brute_force(c, scoring), len(c)) for c in chosen if brute_force(c, scoring)}
            ordered = sorted(legal, key=lambda option: (-option[0], option[1]))
            expected = [(points, dice - n or 5, n == dice) for points, n in ordered]
            assert list(rules.options(roll)) == expected


@pytest.mark.parametrize(("dice", "blanks"), [(1, 4), (2, 16), (3, 60), (4, 204), (5, 600)])
def test_the_published_chances_of_no_score(dice, blanks):
    rules = rules_of("greedy")
    assert sum(not rules.options(roll) for roll in rolls(dice)) == blanks


def test_the_best_mean_turn():
    bot = BestAverage()
    bot.prepare(rules_of("greedy", entry=0), 2)
    assert bot.means[1, 5, 0] == pytest.approx(469.2242, abs=5e-5)


def test_a_roll_that_scores_nothing_loses_the_turn():
    game = greedy(12346, ROLL, 2346)
    assert (game.scores, game.turns) == ([0, 0], [(1, "bust", 2)])


def test_three_dice_may_be_taken_out_of_four_of_a_kind():
    game = greedy(44442, [1], BANK)
    assert (game.scores[0], game.asked[-1].dice_left) == (400, 2)
    assert (game.asked[0].total, game.asked[0].dice_left) == (0, 5)


def test_sets_do_not_join_across_rolls():
    assert greedy(11234, ROLL, 123, BANK).scores[0] == 300


def test_five_of_a_kind_is_not_a_full_house():
    assert greedy(33333, BANK).scores[0] == 2000


def test_hot_dice_roll_all_five_again_with_the_total_kept():
    game = greedy(12345, ROLL, 52234, BANK)
    assert (game.asked[0].hot_dice, game.asked[0].dice_left, game.scores[0]) == (True, 5, 2050)


def test_without_hot_dice_the_turn_ends_unasked():
    assert greedy(12345, hot_dice=False).turns == [(1, "banked", 1)]
    assert greedy(12345, hot_dice=False, entry=2100).turns == [(1, "bust", 1)]


def test_below_the_entry_a_player_rolls_on_unasked_but_only_until_in_the_game():
    game = greedy(12246, 3332, BANK, 23466, 52234, BANK, entry=400, max_turns=3)
    assert game.scores == [450, 0]


def test_the_line_is_reached_and_the_leader_must_be_beaten():
    game = greedy(12345, BANK, 23456, BANK, target=2000, max_turns=9)
    assert (game.finished, game.places) == (True, [1, 2])


@pytest.mark.parametrize(
    "rules",
    [
        {"scoring": vars(Scoring(0, 0, 0, 0, 0, 0, 0, 0))},
        {"hot_dice": False, "entry": 2550},
        {"scoring": vars(Scoring(0, 0, 0, 100, 0, 0, 0, 0)), "entry": 650},
    ],
)
def test_rules_under_which_nobody_can_finish_are_refused(rules):
    with pytest.raises(ValueError, match="nobody can"):
        rules_of("greedy", **rules)
