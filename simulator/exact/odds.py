"""One bot's exact chance against another, in any of the games."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from simulator.exact.basic_dice_odds import play_round
from simulator.exact.mistakes import Mistake, basic_dice_mistakes, race_mistakes
from simulator.exact.progress import Progress, part_of, unwatched
from simulator.exact.race_model import RaceModel
from simulator.exact.race_odds import chain_bytes, race_odds
from simulator.exact.solutions import basic_dice_solution, race_solution
from simulator.exact.turn_walk import TurnWalker
from simulator.exact.witness import Miscompiled, Witness
from simulator.games.basic_dice import BasicDiceRules


@dataclass(frozen=True)
class Odds:
    as_first: float
    as_second: float
    mistakes: list[Mistake]

    @property
    def win_rate(self) -> float:
        return (self.as_first + self.as_second) / 2


def exact_odds(
    rules: Any, bot: Witness, rival: Witness, mistakes: int = 0, progress: Progress = unwatched
) -> Odds:
    """`mistakes` is how many to list. Their costs hold only if the rival plays best."""
    while True:
        with suppress(Miscompiled):
            if isinstance(rules, BasicDiceRules):
                odds = _in_basic_dice(rules, bot, rival, mistakes)
            else:
                odds = _in_a_race(RaceModel(rules), bot, rival, mistakes, progress)
            bot.audit()
            rival.audit()
            return odds


def _in_a_race(
    model: RaceModel, bot: Witness, rival: Witness, mistakes: int, progress: Progress
) -> Odds:
    model.refuse_if_large(chain_bytes(model))
    own, other = TurnWalker(model, bot), TurnWalker(model, rival)
    seatings = [
        race_odds(model, seats, part_of(progress, seat, 2))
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
        worst = race_mistakes(own, race_solution(model.rules), visits, mistakes)
    return Odds(float(seatings[0].wins[0]), float(seatings[1].wins[1]), worst)


def _in_basic_dice(rules: BasicDiceRules, bot: Witness, rival: Witness, mistakes: int) -> Odds:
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
