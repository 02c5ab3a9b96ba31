"""The moves that are open in a game as it is played, each with its chance under best play."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple

from simulator.engine.heartbeat import Heartbeat
from simulator.exact import phrases
from simulator.exact.basic_dice_model import hands_for
from simulator.exact.race_model import RaceModel, Start
from simulator.exact.solutions import basic_dice_solution
from simulator.exact.turn_chances import BestPlay, TurnChances
from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.basic_dice_hands import HANDS, KEEP_ALL
from simulator.games.board import KEEP
from simulator.games.dice import Throw
from simulator.games.race import RaceRules, RaceTurn

_REMEMBERED_TURNS = 256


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
    """As for `optimal`, at a larger table the rival is the strongest and the last seat second."""

    def __init__(self, rules: RaceRules, heartbeat: Heartbeat, solves: bool) -> None:
        self._throws, self._solves = rules._throws, solves
        if solves:
            self._model = RaceModel(rules)
            self._chances = lru_cache(_REMEMBERED_TURNS)(BestPlay(self._model, heartbeat).chances)

    def __call__(self, turn: RaceTurn, question: int, faces: Throw) -> Decision:
        seat, throws = 1 + (turn.seat == turn.players), self._throws
        position: dict[str, Any] = {"seat": seat, "score": turn.score}
        position |= {"best_rival": turn.best_rival, "total": turn.total}
        if question != KEEP:
            position |= {"dice_left": turn.dice_left} if throws.sets_aside else {}
            return Decision(position, {0: "bank", 1: "roll"}, {}, self._to_bank_or_roll(turn))
        options, kept = throws.options[throws.offered(faces)], dict(enumerate(throws.taken(faces)))
        moves = {n: phrases.keeping(kept[n], option.points) for n, option in enumerate(options)}
        for n, option in enumerate(options):
            moves[n] += " and roll" * option.must_roll
        position["dice"] = tuple(sorted(faces))
        return Decision(position, moves, kept, self._to_keep(turn, options))

    def _to_bank_or_roll(self, turn: RaceTurn) -> dict[int, float]:
        if not self._solves:
            return {}
        chances, total = self._in_turn(turn), turn.total // self._model.step
        rolled = chances.rolled[total, self._model.thrown.index(turn.dice_left)]
        return {0: float(chances.banked[total]), 1: float(rolled)}

    def _to_keep(self, turn: RaceTurn, options: Any) -> dict[int, float]:
        if not self._solves:
            return {}
        model, chances, worth = self._model, self._in_turn(turn), []
        for option in options:
            after = (turn.total + option.points) // model.step, model.thrown.index(option.dice_left)
            worth.append(float((chances.rolled if option.must_roll else chances.worth)[after]))
        return dict(enumerate(worth))

    def _in_turn(self, turn: RaceTurn) -> TurnChances:
        step, line = self._model.step, self._model.line
        start = Start(int(turn.seat == turn.players), turn.score // step, turn.best_rival // step)
        # Rounded up, so that one calculation serves nearly every whole turn.
        return self._chances(start, 0, (turn.total // step // line + 1) * line)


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
    kept = {k: tuple(compress(dice, (k >> place & 1 for place in range(len(dice))))) for k in keeps}
    return {keep: phrases.basic_dice_move(dice, keep) for keep in keeps}, kept
