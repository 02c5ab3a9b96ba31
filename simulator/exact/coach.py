"""The moves that are open in a game as it is played, each with its chance under best play."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from simulator.engine.heartbeat import Heartbeat
from simulator.exact import phrases
from simulator.exact.basic_dice_model import hands_for, kept_of
from simulator.exact.keys import Start
from simulator.exact.solutions import basic_dice_solution
from simulator.exact.solved_play import Starts
from simulator.exact.turn_chances import BestPlay
from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.basic_dice_hands import HANDS, KEEP_ALL
from simulator.games.board import KEEP, SHOULD_ROLL
from simulator.games.dice import Throw
from simulator.games.race import RaceRules, RaceTurn

_REMEMBERED_NODES = 2000  # of all the turns whose chances are kept


class Decision(NamedTuple):
    """A move goes by the number that the rules take as its answer: in Basic Dice, the dice kept."""

    position: dict[str, Any]  # as `advise` takes it
    moves: dict[int, str]  # those that roll least come first
    kept: dict[int, Throw]  # the dice, where a move chooses some
    chances: dict[int, float]  # none, where best play is not known

    @property
    def best(self) -> int:
        return next(move for move in self.moves if not self.loss(move))

    def loss(self, move: int) -> float:
        most, chance = max(self.chances.values()), self.chances[move]
        return 0.0 if math.isclose(most, chance) else most - chance

    def verdict(self, move: int) -> str:
        words, chance = self.moves[move], self.chances[move]
        if not (loss := self.loss(move)):
            return f"{words} is best ({chance:.2%} to win)"
        best = f"best is {self.moves[self.best]} ({chance + loss:.2%} to win, against {chance:.2%})"
        return f"{words} gives away {phrases.share(loss)}; {best}"


# Takes the position, the question and the faces that were last thrown.
Coach = Callable[[Any, int, Throw], Decision]


def coach_for(rules: Any, heartbeat: Heartbeat, solves: bool) -> Coach:
    """Unless it `solves`, it only names the moves."""
    if isinstance(rules, BasicDiceRules):
        return _BasicDiceCoach(rules, solves)
    return _RaceCoach(rules, heartbeat, solves)


class _RaceCoach:
    """It sees a larger table as `optimal` does."""

    def __init__(self, rules: RaceRules, heartbeat: Heartbeat, solves: bool) -> None:
        self._throws, self._starts, self._solves = rules._throws, Starts(rules), solves
        if solves:
            best_play = BestPlay(rules, heartbeat)
            self._model = best_play.model
            turns = max(_REMEMBERED_NODES // self._model.nodes, 4)
            self._chances = lru_cache(turns)(best_play.chances)

    def __call__(self, turn: RaceTurn, question: int, faces: Throw) -> Decision:
        throws, start = self._throws, Start(*self._starts.of(turn))
        position = phrases.position_of(turn, start, faces if question == KEEP else ())
        moves, kept = phrases.MOVES, {}  # by choice, and by move
        if question != SHOULD_ROLL:
            named = phrases.race_moves(throws, turn._offer, turn._throw)
            moves = dict(zip(throws.option_numbers(turn._offer), named, strict=True))
        if question == KEEP:
            kept = {n: option.dice for n, option in enumerate(turn._options())}
            moves |= {n: f"{moves[n]} and roll" for n in moves if throws.must_roll[n]}
        chances = self._chances_of(turn, start, list(moves)) if self._solves else []
        return Decision(position, dict(enumerate(moves.values())), kept, dict(enumerate(chances)))

    def _chances_of(self, turn: RaceTurn, start: Start, choices: list[int]) -> Any:
        points, line = self._model.points_of(turn.total, turn._node), self._model.line
        # Rounded up, so that one calculation serves nearly every whole turn.
        chances = self._chances(start, 0, (points // line + 1) * line)
        return chances.of(points, turn._node, np.array(choices)).tolist()


class _BasicDiceCoach:
    """Only in a round between two does it know the chances."""

    def __init__(self, rules: BasicDiceRules, solves: bool) -> None:
        self._solves, self._hands = solves, hands_for(rules)
        if solves:
            solution = basic_dice_solution(rules)
            self._chances = cache(lambda best, rolls: solution.choices(self._hands, best, rolls))

    def __call__(self, turn: BasicDiceTurn, question: int, faces: Throw) -> Decision:
        best, dice = (turn.best_count, turn.best_face, turn.best_rolls), turn.dice
        is_known = self._solves and turn.players == 2
        chances = self._chances(best, turn.rolls)[HANDS.index(dice)].tolist() if is_known else []
        position = phrases.basic_dice_position(dice, turn.rolls, best)
        return Decision(position, *_ways_to_keep(dice), dict(enumerate(chances)))


@cache
def _ways_to_keep(dice: Throw) -> tuple[dict[int, str], dict[int, Throw]]:
    keeps = range(KEEP_ALL, -1, -1)
    kept = {keep: kept_of(dice, keep) for keep in keeps}
    return {keep: phrases.basic_dice_move(dice, keep) for keep in keeps}, kept
