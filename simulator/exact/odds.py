"""One bot's exact chance against another, in any of the games."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simulator.bots.loading.recipe import Recipe
from simulator.engine.heartbeat import Heartbeat
from simulator.exact import basic_dice_odds, turn_walk
from simulator.exact.basic_dice_odds import Contender, play_round
from simulator.exact.mistakes import Mistake, basic_dice_mistakes, race_mistakes
from simulator.exact.player import ExactPlayer, handicap_of
from simulator.exact.progress import told_to
from simulator.exact.race_model import RaceModel
from simulator.exact.race_odds import chain_bytes, race_odds
from simulator.exact.solutions import basic_dice_solution
from simulator.exact.solved_walk import SolvedWalker
from simulator.exact.turn_chances import BestPlay
from simulator.exact.turn_walk import TurnWalker
from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.race import RaceTurn
from simulator.games.turn import new_position


@dataclass(frozen=True)
class Odds:
    as_first: float
    as_second: float
    mistakes: list[Mistake]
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

    `mistakes` is how many to list. They are listed only against best play, where their costs hold.
    """
    mistakes *= are_optimal == [False, True]
    model = None if isinstance(rules, BasicDiceRules) else RaceModel(rules)
    if model:
        model.refuse_if_large(chain_bytes(model))
    # All are prepared before any is seated, since they may share a module.
    exact_players = [ExactPlayer(n, *bot, rules, heartbeat) for n, bot in enumerate(bots)]
    exact_players += filter(None, [handicap_of(rules, heartbeat)])
    if model:
        odds = _in_a_race(model, exact_players, are_optimal, mistakes, heartbeat)
    else:
        odds = _in_basic_dice(rules, exact_players, mistakes, heartbeat)
    for exact_player in exact_players:
        exact_player.audit()
    return odds


def _in_a_race(
    model: RaceModel,
    exact_players: list[ExactPlayer],
    are_optimal: list[bool],
    mistakes: int,
    heartbeat: Heartbeat,
) -> Odds:
    turn = new_position(RaceTurn, model.rules)
    for exact_player in exact_players:
        exact_player.seat(turn, turn_walk.TRACKED)
    handicap = exact_players[2] if model.rules._handicap else None
    own, other = (
        (SolvedWalker if is_optimal else TurnWalker)(model, bot, handicap, turn, heartbeat)
        for bot, is_optimal in zip(exact_players, are_optimal, strict=False)
    )
    seatings = [
        race_odds(model, seats, told_to(heartbeat, seat, 2))
        for seat, seats in enumerate(([own, other], [other, own]))
    ]
    worst = []
    if mistakes:
        visits = {
            start: often / 2
            for seat, seating in enumerate(seatings)
            for start, often in seating.visits.items()
            if start.seat == seat
        }
        worst = race_mistakes(own, BestPlay(model, heartbeat), visits, mistakes)
    mean_turns = tuple(sum(seating.visits.values()) for seating in seatings)
    return Odds(seatings[0].wins[0], seatings[1].wins[1], worst, mean_turns)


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
    worst = []
    if mistakes:
        decisions = led.lead_decisions + followed.follower_decisions
        solution = basic_dice_solution(rules)
        worst = basic_dice_mistakes(rules, solution, decisions, 1 / decided, mistakes)
    as_first = led.lead_wins + led.ties * win_rate
    return Odds(float(as_first), float(followed.follower_wins + followed.ties * win_rate), worst)
