from scripted import BANK, ROLL, Script


def pig(*steps, **rules):
    """The script is one turn for each of its `max_turns`, unless the game ends."""
    return Script("pig", steps, **{"max_turns": 1, **rules})


def test_a_turn_has_at_least_one_roll_and_banking_scores_it():
    game = pig(34, ROLL, 56, BANK)
    assert (game.scores, game.turns) == ([18, 0], [(1, "banked", 2)])


def test_one_1_loses_the_turn_total_only():
    game = pig(34, BANK, 12, 56, ROLL, 51, max_turns=3)
    assert game.scores == [7, 0]
    assert game.turns[-1] == (1, "bust", 2)


def test_two_1s_wipe_the_score():
    game = pig(34, BANK, 12, 11, max_turns=3)
    assert (game.scores, game.turns[-1]) == ([0, 0], (1, "wiped", 1))


def test_two_1s_only_bust_without_the_wipe():
    game = pig(34, BANK, 12, 11, max_turns=3, double_ones_wipe=False)
    assert (game.scores, game.turns[-1]) == ([7, 0], (1, "bust", 1))


def test_doubles_roll_again_unasked_even_past_the_line():
    assert pig(66, 12, target=5).scores == [0, 0]


def test_doubles_can_be_like_any_other_roll():
    assert pig(66, BANK, doubles_force_roll=False).scores == [12, 0]


def test_the_game_never_banks_for_a_player():
    game = pig(56, ROLL, 13, target=5)
    assert game.asked[0].would_lead
    assert (game.finished, game.scores) == (False, [0, 0])


def test_the_line_is_over_the_target_unless_it_is_reached():
    assert not pig(46, BANK, target=10, catch_up="none").finished
    assert pig(46, BANK, target=10, catch_up="none", finish="reach").finished
    assert pig(56, BANK, target=10, catch_up="none").finished


def test_one_die_has_no_doubles_and_no_wipe():
    game = pig(6, ROLL, 6, BANK, 1, 1, dice=1, max_turns=3)
    assert (game.scores, game.turns[-1]) == ([12, 0], (1, "bust", 1))


def test_the_view_shows_the_position():
    game = pig(34, BANK, 56, BANK, 23, BANK, 12, 22, 23, BANK, players=3, max_turns=5)
    turn = game.asked[-1]
    assert (turn.total, turn.score, turn.best_rival, turn.rivals) == (9, 11, 7, (5, 7))
    assert (turn.need, turn.would_lead, turn.chasing) == (101, False, False)
    assert (turn.rolls, turn.turn_number, turn.seat, turn.players) == (2, 2, 2, 3)
