import itertools
from collections import Counter

import numpy as np
import pytest

from simulator.engine.deals import Deals
from simulator.games.dice import (
    DICE_HIGH,
    DICE_LOW,
    below,
    bits,
    deal_word,
    faces,
    seed_words,
    turn_address,
)

DEALS = np.arange(400_000)


def thrown(seed=1, deals=DEALS, seat=0, turn=1, roll=1, outcomes=36):
    low, high = (deal_word(seed_words(seed), deals, use) for use in (DICE_LOW, DICE_HIGH))
    return below(bits(low, high, turn_address(seat, turn) + roll), outcomes)


def deviation(values, outcomes):
    """Chi-squared, in standard deviations from what fair dice give."""
    expected = len(values) / outcomes
    chi_squared = ((np.bincount(values, minlength=outcomes) - expected) ** 2 / expected).sum()
    return abs(chi_squared - (outcomes - 1)) / np.sqrt(2 * (outcomes - 1))


def test_stored_runs_depend_on_these_dice():
    deals = Deals(2026, players=5, rotate=True)
    deals.open(123_456_789_012)
    rolls = [faces(deals.roll(turn_address(3, 7) + n, 5), 5) for n in (1, 2)]
    assert rolls == [(4, 4, 2, 2, 6), (2, 3, 1, 2, 6)]
    assert ([deals.slot(seat) for seat in range(5)], deals.luck_low) == (
        [4, 1, 2, 0, 3],
        3221698721,
    )


@pytest.mark.parametrize("outcomes", [6, 36, 7776])
def test_every_roll_is_equally_likely(outcomes):
    assert deviation(thrown(outcomes=outcomes), outcomes) < 4


@pytest.mark.parametrize(
    "neighbour",
    [
        *({"seed": 2}, {"deals": DEALS + 1}, {"deals": DEALS + 2**32}),
        *({"seat": 1}, {"turn": 2}, {"roll": 2}, {"roll": 3}),
    ],
)
def test_neighbouring_addresses_are_independent(neighbour):
    assert deviation(36 * thrown() + thrown(**neighbour), 36 * 36) < 4


def test_rolls_within_one_deal_are_independent():
    turns = np.arange(1, 400_000)
    rolls = [thrown(deals=5, turn=turns, roll=n, outcomes=6) for n in range(1, 6)]
    assert deviation(sum(roll * 6**n for n, roll in enumerate(rolls)), 7776) < 4


@pytest.mark.parametrize("players", range(2, 9))
def test_rotation_gives_each_seat_equally_and_each_neighbour_about_equally(players):
    deals, seats, follows = Deals(1, players, rotate=True), Counter(), Counter()
    for game in range(2_000 * players):
        deals.open(game)
        order = [deals.slot(seat) for seat in range(players)]
        seats.update(enumerate(order))
        follows.update(itertools.pairwise([*order, order[0]]))
    assert set(seats.values()) == {2_000}
    assert len(follows) == players * (players - 1)
    assert max(follows.values()) < 1.4 * min(follows.values())
