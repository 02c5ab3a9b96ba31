"""Pig: roll for points until you bank them, or a 1 takes them away."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from simulator.games.dice import OUTCOMES, faces
from simulator.games.game import ROLL_AGAIN, Game, Range, RollBook, RollEffect
from simulator.games.race import (
    BANKED,
    BUST,
    OUTCOME_NAMES,
    WIPED,
    Catch,
    CatchUp,
    Finish,
    Race,
    RaceRules,
    RaceTurn,
    Target,
)
from simulator.games.strategy import Strategy
from simulator.games.table import SHOULD_ROLL, Host
from simulator.games.turn import with_fields


@dataclass(frozen=True)
class PigRules(RaceRules):
    target: Target = 100
    finish: Finish = "over"
    catch_up: CatchUp = "chase"
    catch: Catch = "match"
    dice: Annotated[int, Range(1, 2)] = 2
    doubles_force_roll: bool = True
    double_ones_wipe: bool = True


@with_fields
class PigTurn(RaceTurn):
    """The position in which a Pig bot decides."""

    rules: PigRules


class PigStrategy(Strategy):
    """Subclass this to write a Pig bot."""

    def should_roll(self, turn: PigTurn) -> bool:
        """True to roll again, False to bank."""
        raise NotImplementedError("it has no should_roll method")


def roll_effect(rules: PigRules, dice: tuple[int, ...]) -> RollEffect:
    doubles = len(dice) == 2 and dice[0] == dice[1]
    if 1 in dice:
        return RollEffect(points=0, wipes=doubles and rules.double_ones_wipe)
    return RollEffect(sum(dice), rules.dice, must_roll=doubles and rules.doubles_force_roll)


class Pig(Race):
    def __init__(self, rules: PigRules, players: int, max_turns: int, turn: Any, host: Host):
        super().__init__(rules, players, max_turns, turn, host)
        self.dice = rules.dice
        effects = roll_book(rules).effects[rules.dice]
        self.points, _, _, self.must_roll, self.wipes = np.array(effects).T.copy()

    def play_turn(self) -> int:
        while True:
            roll = self.roll(self.dice)
            if not self.points[roll]:
                self.host.tell(": bust")
                return WIPED if self.wipes[roll] else BUST
            self.turn.total += self.points[roll]
            self.host.tell(": total {}", self.turn.total)
            if self.must_roll[roll]:
                self.host.tell(", and doubles must roll again")
            elif not self.ask(SHOULD_ROLL):
                return BANKED


def roll_book(rules: PigRules) -> RollBook:
    rolls = (faces(roll, rules.dice) for roll in range(OUTCOMES[rules.dice]))
    return RollBook(rules.dice, 0, {rules.dice: [roll_effect(rules, dice) for dice in rolls]})


STARTER_BOT = '''\
    """Bank at a limit, unless only a long turn can still win."""

    limit: int = 18

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.total < self.limit
'''

PIG = Game(
    name="pig",
    title="Pig",
    rules=PigRules,
    table=Pig,
    strategy=PigStrategy,
    turn=PigTurn,
    questions=(ROLL_AGAIN,),
    outcomes=OUTCOME_NAMES,
    reference_bot="hold_at",
    starter_bot=STARTER_BOT,
    presets={
        "classic": {"dice": 1, "finish": "reach", "catch_up": "none"},
        "two_dice": {"finish": "reach", "catch_up": "none", "doubles_force_roll": False},
    },
    roll_book=roll_book,
    has_catch_up=True,
)
