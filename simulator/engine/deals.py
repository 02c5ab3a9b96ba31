"""From a game's number at its table to its dice and its seat order."""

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
        self.key_low, self.key_high = self.dice_key(deal)
        self.luck_low, self.luck_high = self.luck_key(deal)
        self.circle = self.circle_of(deal)

    def dice_key(self, deal: int) -> tuple[int, int]:
        return deal_word(self.seed, deal, DICE_LOW), deal_word(self.seed, deal, DICE_HIGH)

    def luck_key(self, deal: int) -> tuple[int, int]:
        return deal_word(self.seed, deal, LUCK_LOW), deal_word(self.seed, deal, LUCK_HIGH)

    def circle_of(self, deal: int) -> int:
        if self.rotations > 1 and self.players > 2:
            return shuffled_circle(deal_word(self.seed, deal, SEATING), self.players)
        return 0x76543210 & (1 << 4 * self.players) - 1

    def rotated(self, circle: int, rotation: int) -> int:
        """Also for a vector of rotations, which cannot be shifted by 32."""
        return (
            circle >> 4 * rotation | circle << 4 << 4 * (self.players - 1 - rotation)
        ) & WORD >> 1

    def slot(self, seat: int) -> int:
        return slot_at(self.order, seat)


def slot_at(order: int, seat: int) -> int:
    return order >> (seat << 2) & 7


def shuffled_circle(random_bits: int, players: int) -> int:
    """The slots in a random order round the table: each in turn joins at a random place."""
    circle = 0x10
    for slot in range(2, players):
        shift = 4 + 4 * below(random_bits, slot)
        random_bits = random_bits * slot & WORD
        circle = circle & (1 << shift) - 1 | slot << shift | circle >> shift << shift + 4
    return circle
