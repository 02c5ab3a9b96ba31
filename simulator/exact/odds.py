"""One bot's exact chance against another, in any of the games."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from simulator.bots.loading.recipe import Recipe
from simulator.engine.heartbeat import Heartbeat
from simulator.exact import basic_dice_odds, turn_walk
from simulator.exact.basic_dice_odds import Contender, play_round
from simulator.exact.cut_offs import refuse_if_large
from simulator.exact.habits import Habit, basic_dice_habits
from simulator.exact.links import StartOver
from simulator.exact.mistakes import Mistake, Turns, basic_dice_mistakes, race_mistakes
from simulator.exact.player import ExactPlayer
from simulator.exact.progress import told_to
from simulator.exact.race_habits import race_habits
from simulator.exact.race_model import RaceModel
from simulator.exact.race_odds import race_odds
from simulator.exact.solved_walk import SolvedWalker
from simulator.exact.steps import Steps
from simulator.exact.turn_walk import TurnWalker
from simulator.exact.visited import MOST_VISITED
from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.turn import new_position


@dataclass(frozen=True)
class Odds:
    as_first: float
    as_second: float
    mistakes: list[Mistake]
    habits: list[Habit]
    is_sampled: bool = False  # how the cost is shared among the habits
    mean_turns: tuple[float, ...] = ()  # in a race: going first, and going second

    @property
    def win_rate(self) -> float:
        return (self.as_first + self.as_second) / 2


def exact_odds(
    rules: Any,
    bots: Sequence[tuple[str, Recipe]],
    are_optimal: list[bool],
    mistakes: int,
    heartbeat: Heartbeat,
) -> Odds:
    """Of the first of two named bots.

    `mistakes` is how many to list. They and the habits are found only against best play.
    """
    if are_optimal != [False, True]:
        mistakes = 0
    # All are prepared before any is seated, since they may share a module.
    steps = None if isinstance(rules, BasicDiceRules) else steps_to_follow(rules, heartbeat)
    exact_players = [ExactPlayer(n, *bot, rules, heartbeat) for n, bot in enumerate(bots)]
    if steps:
        odds = _in_a_race(steps, exact_players, are_optimal, mistakes)
        steps.audit()
    else:
        odds = _in_basic_dice(rules, exact_players, mistakes, heartbeat)
    for exact_player in exact_players:
        exact_player.audit()
    return odds


def steps_to_follow(rules: Any, heartbeat: Heartbeat) -> Steps:
    """Of a race, unless it is too large."""
    steps = Steps(RaceModel(rules), heartbeat)
    refuse_if_large(steps, seats=2, most=MOST_VISITED // 2)
    return steps


def _in_a_race(
    steps: Steps, exact_players: list[ExactPlayer], are_optimal: list[bool], mistakes: int
) -> Odds:
    tracked = turn_walk.TRACKED | ({"turn_number"} if steps.board.has_rounds else set())
    steps.seat(tracked)
    for exact_player in exact_players:
        exact_player.seat(steps.turn, tracked)
    while True:
        own, other = (
            (SolvedWalker if is_optimal else TurnWalker)(steps, bot)
            for bot, is_optimal in zip(exact_players, are_optimal, strict=True)
        )
        with suppress(StartOver):
            first = race_odds(steps, [own, other], told_to(steps.heartbeat, 0, 2))
            second = race_odds(steps, [other, own], told_to(steps.heartbeat, 1, 2))
            break
    mean_turns = float(first.visits.sum()), float(second.visits.sum())
    odds = Odds(first.wins[0], second.wins[1], [], [], mean_turns=mean_turns)
    if not mistakes:
        return odds
    turns = Turns(own, [first, second])
    worst = race_mistakes(turns, mistakes)
    habits, is_sampled = race_habits(turns, 0.5 - odds.win_rate)
    return replace(odds, mistakes=worst, habits=habits, is_sampled=is_sampled)


def _in_basic_dice(
    rules: BasicDiceRules, exact_players: list[ExactPlayer], mistakes: int, heartbeat: Heartbeat
) -> Odds:
    turn = new_position(BasicDiceTurn, rules)
    for exact_player in exact_players:
        exact_player.seat(turn, basic_dice_odds.TRACKED)
    bot, rival = (Contender(exact_player, turn, heartbeat) for exact_player in exact_players)
    led, followed = play_round(rules, bot, rival), play_round(rules, rival, bot)
    decided = 2 - led.ties - followed.ties
    # A roll-off is the same game again, from its piddle.
    win_rate = (led.lead_wins + followed.follower_wins) / decided
    as_first = led.lead_wins + led.ties * win_rate
    as_second = followed.follower_wins + followed.ties * win_rate
    odds = Odds(float(as_first), float(as_second), [], [])
    if not mistakes:
        return odds
    decisions = led.lead_decisions + followed.follower_decisions
    every = basic_dice_mistakes(rules, decisions, 1 / decided)
    habits = basic_dice_habits(rules, every, float(0.5 - win_rate))
    return replace(odds, mistakes=every[:mistakes], habits=habits)
