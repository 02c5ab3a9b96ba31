"""How figures are written: an interval as `[1.2, 1.4]`, a change as `+1.3`, a range as `2 to 5`."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from simulator.analysis.verdicts import NEGLIGIBLE

_MOST_DIGITS = 5
# A difference of this many margins shows as clear four times out of five.
_TELLING = 1.43


class Measured(NamedTuple):
    """A value with its 95% interval, which is endless where there is none."""

    value: float
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def of(cls, plain: Sequence[float | None]) -> "Measured":
        value, low, high = plain
        assert value is not None
        return cls(value) if low is None or high is None else cls(value, low, high)

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def is_narrowly_clear(self) -> bool:
        """So narrowly that among many such claims, one would be luck."""
        return self.is_clear and min(abs(self.low), abs(self.high)) < self.margin / 3

    @property
    def is_negligible(self) -> bool:
        return max(abs(self.low), abs(self.high)) <= NEGLIGIBLE


class Unit(NamedTuple):
    suffix: str = ""
    scale: int = 1

    def level(self, measured: Measured, digits: int = 2) -> str:
        return self._written(measured, digits, "")

    def change(self, measured: Measured, digits: int = 2) -> str:
        return self._written(measured, digits, "+")

    @property
    def bare(self) -> "Unit":
        """For a column whose heading names the unit."""
        return Unit("", self.scale)

    def _written(self, measured: Measured, digits: int, sign: str) -> str:
        value, low, high = (self.scale * number for number in measured)
        # An end that leaves out zero must not be rounded to it.
        nearest = min(abs(low), abs(high)) if sign and measured.is_clear else 1
        while digits < _MOST_DIGITS and not round(nearest, digits):
            digits += 1
        form = f"{sign}z,.{digits}f"
        interval = f" [{low:{form}}, {high:{form}}]" * math.isfinite(measured.margin)
        return f"{value:{form}}{self.suffix}{interval}"


PERCENT, POINTS, TURNS = Unit("%", 100), Unit(" pp", 100), Unit(" turns")
FIGURE = r"[-+]?\d[\d,.]*(?:%| [a-z]+| a game)? \[[-+\d,. ]+\]"  # as a `Unit` writes it
KEY = "Brackets hold 95% intervals, and pp are percentage points."


def listed(words: Iterable[str], most: int | None = None, joint: str = "and") -> str:
    words = list(words)
    if most and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} others"]
    comma, last = ("; ", f"; {joint} ") if any(", " in w for w in words) else (", ", f" {joint} ")
    return last.join(filter(None, (comma.join(words[:-1]), *words[-1:])))


def span(least: int, most: int) -> str:
    return f"{least:,}" + f" to {most:,}" * (most != least)


def sizes(players: Sequence[int], joint: str = "and") -> str:
    is_span = len(players) > 2 and players[-1] - players[0] == len(players) - 1
    said = span(players[0], players[-1]) if is_span else listed(map(str, players), joint=joint)
    return f"{said} players"


def games_to_tell(differences: Iterable[Measured], games: int) -> str:
    """What would settle unclear differences of rates, from `games` at each table.

    One is settled once it is clear, if it is as large as measured, or once it is negligible.
    """
    unsettled = [d for d in differences if not (d.is_clear or d.is_negligible)]
    if not unsettled:
        return f"They differ by {100 * NEGLIGIBLE:g} pp at most."
    growth = max(d.margin / max(abs(d.value) / _TELLING, NEGLIGIBLE / 2) for d in unsettled) ** 2
    if not math.isfinite(growth):
        return "It takes more games to tell."
    needed = games * max(growth, 2)
    step = 10 ** int(math.log10(needed))
    return f"About {math.ceil(needed / step) * step:,} games at each table could tell."
