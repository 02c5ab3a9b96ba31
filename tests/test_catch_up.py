"""In these games of Pig, any 8 points cross the line."""

import pytest
from scripted import BANK, ROLL, Script

BUST = (12,)


def bank(dice):
    return dice, BANK


def race(catch_up, *turns, **rules):
    steps = [step for turn in turns for step in turn]
    game = Script("pig", steps, **{"target": 7, "players": 3, "catch_up": catch_up, **rules})
    assert game.finished
    return game


def test_none_ends_at_once():
    assert race("none", BUST, bank(45)).places == [2, 1, 2]


def test_equal_turns_ends_when_the_last_seat_has_played():
    assert race("equal_turns", BUST, bank(45), bank(56)).places == [3, 2, 1]
    assert race("equal_turns", BUST, BUST, bank(45)).board.extra_turns == 0


def test_one_turn_gives_everyone_else_one_turn_and_a_catch_adds_none():
    game = race("one_turn", BUST, bank(45), bank(46), BUST)
    assert (game.places, game.board.upset, game.board.extra_turns) == ([3, 2, 1], True, 2)


def test_chase_goes_on_until_the_turn_comes_round_to_the_leader():
    game = race("chase", bank(45), BUST, bank(46), BUST, bank(56), BUST, BUST)
    assert (game.places, game.board.catches, game.board.extra_turns) == ([3, 1, 2], 2, 6)


def test_the_first_across_who_wins_the_lead_back_is_no_upset():
    game = race("chase", bank(45), bank(46), bank(23), BUST, players=2)
    assert (game.places, game.board.upset, game.board.catches) == ([1, 2], False, 2)


@pytest.mark.parametrize(("catch", "need", "places"), [("match", 9, [2, 1]), ("beat", 10, [1, 2])])
def test_a_level_score_is_never_a_draw(catch, need, places):
    game = race("one_turn", bank(45), bank(36), players=2, catch=catch)
    assert (game.asked[-1].need, game.asked[-1].chasing, game.places) == (need, True, places)


def test_a_player_may_bank_without_catching():
    game = race("chase", bank(56), bank(45), (23, ROLL, 11))
    assert (game.scores, game.places, game.board.catches) == ([11, 9, 0], [1, 2, 3], 0)


def test_equal_scores_share_the_better_place():
    assert race("none", bank(23), bank(23), BUST, bank(56), players=4).places == [2, 2, 4, 1]


def test_a_game_may_end_on_its_very_last_turn():
    assert Script("pig", [12, 56, BANK], target=7, catch_up="none", max_turns=2).finished
