from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

from simulator.games.die import Dice, Die
from simulator.games.race import RaceTurn
from simulator.games.race_game import Keep, Score
from simulator.games.rules import Range
from simulator.games.stateful_game import StatefulGame


class Hand(NamedTuple):
    sides: int = 6
    bacon: int = 0  # what throwing no dice would bank
    dice: int = 0  # once they are chosen


class Hog(StatefulGame):
    """Throw as many dice as you dare, once. Bank their pips, unless any shows a 1."""

    max_dice: Annotated[int, Range(1, 30)] = 10
    pig_out: Annotated[int, Range(0, 1000)] = 0
    free_bacon: bool = False
    hog_wild: bool = False
    swine_swap: bool = False

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "classroom": {"pig_out": 1, "free_bacon": True, "hog_wild": True, "swine_swap": True}
    }

    def objection(self) -> str | None:
        if self.swine_swap and self.catch_up != "none":
            return "under `swine_swap` whoever is across the line wins. Add `catch_up: none`"
        return None

    def starts(self) -> list[Hand]:
        kinds = [6, 4] if self.hog_wild else [6]
        bacons = range(1, 11) if self.free_bacon else [0]
        return [Hand(sides, bacon) for sides in kinds for bacon in bacons]

    def begin(self, turn: RaceTurn) -> Hand:
        is_wild = self.hog_wild and (turn.score + sum(turn.rivals)) % 7 == 0
        bacon = 1 + max(divmod(abs(turn.best_rival) % 100, 10)) if self.free_bacon else 0
        return Hand(4 if is_wild else 6, bacon)

    def choices(self, hand: Hand) -> dict[int, Any] | None:
        if hand.dice:
            return None
        throws = {dice: Hand(hand.sides, dice=dice) for dice in range(1, self.max_dice + 1)}
        return throws | ({0: Keep(hand.bacon, must_bank=True)} if self.free_bacon else {})

    def hand(self, hand: Hand) -> Dice:
        return hand.dice * Die(range(1, hand.sides + 1))

    def score(self, throw: tuple[int, ...], hand: Hand) -> Score:
        return 0 if 1 in throw else Keep(sum(throw), must_bank=True)

    def settle(self, turn: RaceTurn, scores: tuple[int, ...]) -> Sequence[int] | None:
        if not (self.pig_out or self.swine_swap):
            return None
        own, *rivals = scores
        if turn.outcome == "bust":
            own += self.pig_out
        best = max(rivals)
        if self.swine_swap and (own == 2 * best or best == 2 * own):
            rivals[rivals.index(best)], own = own, best
        return own, *rivals
