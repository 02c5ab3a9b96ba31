"""Do a calculation in a worker, where the bots and the handicap that it asks are watched."""

from typing import Any

from simulator.cards.finding import find_card
from simulator.engine.heartbeat import PROGRESS, Heartbeat
from simulator.errors import RunError
from simulator.exact.advice import advise
from simulator.exact.mistakes import LISTED_MISTAKES
from simulator.exact.odds import exact_odds, steps_to_follow
from simulator.exact.one_turn import turn_results
from simulator.exact.solutions import first_player_wins
from simulator.workers.jobs import Advise, Calculation, Compare, FindCard, OneTurn, Solve


def calculate(job: Calculation, heartbeat: Heartbeat) -> Any:
    try:
        match job:
            case Solve():
                if job.is_for_odds:
                    steps_to_follow(job.rules, heartbeat)
                return first_player_wins(job.rules, heartbeat)
            case FindCard():
                return find_card(job.rules, job.tried, heartbeat)
            case Advise():
                return advise(job.rules, job.fields, heartbeat)
            case Compare():
                listed = LISTED_MISTAKES if job.mistakes is None else job.mistakes
                return exact_odds(job.rules, job.bots, job.are_optimal, listed, heartbeat)
            case OneTurn():
                return turn_results(job.rules, *job.bots[0], job.fields, heartbeat)
    except RunError as error:
        return error
    finally:
        heartbeat[PROGRESS] = 0
