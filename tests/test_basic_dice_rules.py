"""A piddle is one die for each seat. `keep` has a bit for each sorted die, the lowest last."""

import itertools

import pytest
from scripted import BANK as STAND
from scripted import ROLL, Script

from simulator.games.basic_dice_hands import hand_of


def drinks(*steps, **rules):
    return Script("basic_dice", steps, **rules)


@pytest.mark.parametrize("ones_wild", [True, False])
def test_every_hand_is_the_best_that_its_1s_can_stand_for(ones_wild):
    for roll in itertools.product(range(1, 7), repeat=5):
        readings = itertools.product(*(range(2, 7) if ones_wild and d == 1 else [d] for d in roll))
        best = max((dice.count(face), face) for dice in readings for face in dice)
        assert hand_of(roll, ones_wild) == best


def test_the_highest_piddle_leads_and_ties_for_it_roll_again():
    game = drinks(5, 2, 5, 1, 3, 66666, STAND, 23456, 23456, 6, 1, 22234, STAND, 23456, players=3)
    assert [seat for seat, _, _ in game.turns] == [3, 1, 2, 1, 2]
    assert (game.board.first_seat, game.places, game.board.rounds) == (2, [2, 3, 1], 2)


def test_followers_may_roll_only_as_often_as_the_lead():
    game = drinks(6, 1, 23456, ROLL, [0], 22234, STAND, 23456, ROLL, [0], 23456)
    assert game.turns == [(1, "stood", 2), (2, "out_of_rolls", 2)]
    turn = game.asked[-1]
    assert (turn.is_lead, turn.rolls_allowed, turn.beats_best) == (False, 2, False)
    assert (turn.best_count, turn.best_face, turn.best_rolls, turn.players_after) == (3, 2, 2, 0)


def test_other_dice_may_be_kept_than_before():
    game = drinks(6, 1, 62234, ROLL, [0b00011], 555, ROLL, [0b11100], 51, 23456, STAND)
    assert [turn.dice for turn in game.asked[1:4:2]] == [(2, 2, 3, 4, 6), (2, 2, 5, 5, 5)]
    assert (game.asked[-1].best_count, game.asked[-1].best_face) == (5, 5)


def test_keeping_all_five_is_stopping():
    assert drinks(6, 1, 22234, ROLL, [0b11111], 23456).turns[0] == (1, "stood", 1)


def test_of_equal_hands_the_one_in_fewer_rolls_wins():
    assert drinks(6, 1, 23456, ROLL, [0], 44423, STAND, 44125, STAND).places == [2, 1]


def test_those_tied_for_high_hand_roll_off_and_the_rest_start_over():
    tied = 6, 2, 1, 44423, STAND, 23456, 44125
    roll_off = 1, 6, 55523, STAND, 23456
    game = drinks(*tied, *roll_off, 1, 6, 55523, STAND, 23456, players=3)
    assert (game.places, game.board.rounds) == ([3, 2, 1], 3)
    assert [(turn.players, turn.players_left) for turn in game.asked] == [(3, 3), (2, 3), (2, 2)]


def test_the_first_of_equal_hands_can_stand():
    assert drinks(1, 6, 44423, STAND, 44125, ties="first").places == [2, 1]


def test_1s_can_be_the_lowest_face():
    assert drinks(6, 1, 11123, 22234, ones_wild=False, max_rolls=1).places == [2, 1]
