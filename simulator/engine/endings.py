"""How a turn has ended, in one word, so that a turn is packed, handed back or copied in one move.

While a turn is played, the word has the number of its game in place of its rolls.
All this serves vectors too.
"""

from typing import Any

from simulator.games.race import BUST, WIPED

_TOTAL_SHIFT, _OUTCOME_SHIFT = 12, 29
MOST_ROLLS = (1 << _TOTAL_SHIFT) - 1
LARGEST_TOTAL = (1 << _OUTCOME_SHIFT - _TOTAL_SHIFT) - 1


def ending_of(outcome: Any, total: Any, rolls: Any) -> Any:
    """Endings add up part by part."""
    return outcome << _OUTCOME_SHIFT | total << _TOTAL_SHIFT | rolls


NO_CHANGE, _FIRST_WIPE = ending_of(BUST, 0, 0), ending_of(WIPED, 0, 0)


def is_bank(ending: Any) -> Any:
    return ending < NO_CHANGE


def is_wipe(ending: Any) -> Any:
    return ending >= _FIRST_WIPE


def outcome_of(ending: Any) -> Any:
    return ending >> _OUTCOME_SHIFT


def total_of(ending: Any) -> Any:
    return banked(ending) & LARGEST_TOTAL


def banked(ending: Any) -> Any:
    """The total of a bank, or of a turn in play."""
    return ending >> _TOTAL_SHIFT


def rolls_of(ending: Any) -> Any:
    return ending & MOST_ROLLS


game_of = rolls_of
