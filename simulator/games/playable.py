"""Why a game cannot be played, and what its graph shows of that."""

import math
from typing import Any

import numpy as np

from simulator.common.words import shortened
from simulator.games.dice import Throw
from simulator.games.throws import Throws

_MOST_USUAL_POINTS = 25_000_000
_LONGEST_PATH = 300  # a total that still grows after so many throws is taken to have no bound


class BadGame(Exception):
    """The rules as a whole cannot be played."""


class BadCall(Exception):
    """A method of the game went wrong. If it raised, that is the cause of this."""

    def __init__(self, method: str, throw: Throw | None, state: Any, problem: str = "") -> None:
        super().__init__(problem)
        self.method, self.where = method, where(throw, state)


def where(throw: Throw | None, state: Any = None) -> str:
    """The start of a sentence."""
    parts = [f"for the throw {throw}"] if throw else []
    if state is not None:
        parts.append(f"in {shortened(repr(state), 200)}")
    return f"{' '.join(parts)}, " if parts else ""


def require_playable(throws: Throws) -> None:
    if not throws.points[np.isin(throws.source, throws.in_play)].any():
        raise BadGame("nothing scores, so nobody can finish. Give some throw a value")
    if endless := _endless_nodes(throws):
        node = endless[-1]
        if throws.question[node]:
            problem = "a turn need never end: some answers lead round in a circle"
            raise BadCall("choices", None, throws.states[node], problem)
        problem = (
            "a turn need never end: this throw, and every other that can follow, lets it go on"
        )
        throw = throws.throw(throws.first_throw[node])
        raise BadCall("score", throw, throws.states[node], f"{problem}. Make some throw a bust")
    if throws.usual_run[0] > _MOST_USUAL_POINTS:
        raise BadGame(
            f"a turn that rolls on makes over {_MOST_USUAL_POINTS:,} points on average, which is "
            "the limit. Use smaller points"
        )


def _endless_nodes(throws: Throws) -> list[int]:
    """Those from which some way of playing goes on for ever, with no risk."""
    safe = np.isin(np.arange(len(throws.states)), throws.in_play) & (throws.fails.sum(axis=1) == 0)
    while True:
        may_stay = throws.by_kind(np.logical_or, safe[throws.node])
        risky = throws.kind_node[~may_stay]
        if not safe[risky].any():
            return np.flatnonzero(safe).tolist()
        safe[risky] = False


def largest_bank(throws: Throws, enough: int) -> float:
    """The most that one turn can bank, or else `enough`. It is 0 if every roll is forced."""
    most = np.full(len(throws.states), -math.inf)
    at_once = np.where(throws.must_roll, -math.inf, 0)
    for _ in range(_LONGEST_PATH):
        before = most.copy()
        np.maximum.at(most, throws.source, throws.points + np.maximum(most[throws.node], at_once))
        best = most[throws.starts].max()
        if best >= enough:
            break
        if np.array_equal(most, before):
            return max(float(best), 0)
    return enough
