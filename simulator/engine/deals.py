"""From a game's number at its table to its dice and its seat order."""

from typing import Any

import numpy as np

from simulator.games.dice import (
    DICE_HIGH,
    DICE_LOW,
    LUCK_HIGH,
    LUCK_LOW,
    SEATING,
    WORD,
    below,
    deal_word,
    seed_words,
)

BLOCKS = 100  # deals are counted in this many independent groups, which give the intervals
_IN_ORDER = 0x76543210
_NO_SIGN = WORD >> 1  # so that an order fits a lane


class Deals:
    """An order has four bits for each seat, which say who of the table sits there: their slot."""

    def __init__(self, seed: int, players: int, rotate: bool) -> None:
        self.seed = np.array(seed_words(seed), np.int64)
        self.players = players
        self.rotations = players if rotate else 1
        self.key_low = self.key_high = self.luck_low = self.luck_high = 0
        self.game = self.deal = -1
        self.block = self.circle = self.order = 0

    def open(self, game: int) -> None:
        self.game, deal = game, game // self.rotations
        self.block = deal % BLOCKS
        if deal != self.deal:
            self.draw(deal)
        self.order = self.rotated(self.circle, game - deal * self.rotations)

    def draw(self, deal: int) -> None:
        self.deal = deal
        self.key_low = deal_word(self.seed, deal, DICE_LOW)
        self.key_high = deal_word(self.seed, deal, DICE_HIGH)
        self.luck_low = deal_word(self.seed, deal, LUCK_LOW)
        self.luck_high = deal_word(self.seed, deal, LUCK_HIGH)
        self.circle = self.circle_of(deal)

    def circle_of(self, deal: int) -> int:
        if self.rotations > 1 and self.players > 2:
            return shuffled_circle(deal_word(self.seed, deal, SEATING), self.players)
        return _first_seats(_IN_ORDER, self.players)

    def rotated(self, circle: int, rotation: int) -> int:
        """Also for a vector of rotations, which cannot be shifted by 32 in one go."""
        front = circle >> (4 * rotation)
        back = circle << 4 << (4 * (self.players - 1 - rotation))
        return (front | back) & _NO_SIGN

    def slot(self, seat: int) -> Any:
        return slot_at(self.order, seat)


def slot_at(order: Any, seat: Any) -> Any:
    """Each seat has four bits, of which it uses three. It serves arrays too."""
    return order >> (seat << 2) & 7


def shuffled_circle(random_bits: int, players: int) -> int:
    """The slots in a random order round the table: each in turn joins at a random place."""
    circle = 0x10
    for slot in range(2, players):
        seat = 1 + below(random_bits, slot)
        random_bits = random_bits * slot & WORD
        before, after = _first_seats(circle, seat), circle >> (4 * seat)
        circle = before | (slot | after << 4) << (4 * seat)
    return circle


def _first_seats(order: int, count: int) -> int:
    return order & ((1 << 4 * count) - 1)
