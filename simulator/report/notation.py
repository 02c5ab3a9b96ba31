"""How figures are written: rounded in a sentence, and with their interval in a table."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from simulator.analysis.verdicts import NEGLIGIBLE
from simulator.common.words import listed, spelled

_MOST_DIGITS = 5
_COARSEST_PERCENT = 5
# A difference of this many margins shows as clear four times out of five.
_TELLING = 1.43
_FEWEST_GAMES = 1_000  # that are worth trying
ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"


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

    @property
    def is_settled(self) -> bool:
        return self.is_negligible or (self.is_clear and not self.is_narrowly_clear)

    def less(self, share: float) -> "Measured":
        return Measured(*(end - share for end in self))


class Unit(NamedTuple):
    suffix: str = ""
    scale: int = 1

    def level(self, measured: Measured, digits: int = 2) -> str:
        return self._written(measured, digits, "")

    def change(self, measured: Measured, digits: int = 2) -> str:
        return self._written(measured, digits, "+")

    def _written(self, measured: Measured, digits: int, sign: str) -> str:
        value, low, high = (self.scale * number for number in measured)
        # An end that leaves out zero must not be rounded to it.
        nearest = min(abs(low), abs(high)) if sign and measured.is_clear else 1
        while digits < _MOST_DIGITS and not round(nearest, digits):
            digits += 1
        form = f"{sign}z,.{digits}f"
        figure, start, end = f"{value:{form}}{self.suffix}", f"{low:{form}}", f"{high:{form}}"
        has_interval = math.isfinite(measured.margin) and start != end
        return f"{figure} [{start}, {end}]" if has_interval else figure


PERCENT, IN_100, AS_IT_IS = Unit("%", 100), Unit("", 100), Unit()
KEY = "Brackets hold the likely range (95%). The true figure lies within it 19 times in 20."


def rounded(measured: Measured, scale: int = 1) -> str:
    """Its size, with no more digits than its interval supports, or than a reader wants."""
    size, margin = scale * abs(measured.value), scale * measured.margin
    step = _finest_step(size, scale)
    is_rough = not math.isfinite(margin)  # with no interval at all, whole numbers will do
    if is_rough:
        step = 1
    elif margin > 0:
        supported = 10 ** math.floor(math.log10(3 * margin))
        is_rough = supported >= 1
        step = max(step, min(supported, _COARSEST_PERCENT) if scale > 1 else supported)
    # Something is never rounded to nothing, nor nearly all to all.
    ends = (0, 100) if scale > 1 else (0,)
    while size not in ends and round(size / step) * step in ends:
        step /= 10
    figure = f"{round(size / step) * step:,.10g}"
    return f"about {figure}" if is_rough else figure


def _finest_step(size: float, scale: int) -> float:
    if size < 0.2:
        return 0.01
    return 1 if size >= 10 and scale == 1 else 0.1


def at_most(rate: Measured) -> Measured:
    """The top of its range, rounded up."""
    step = 0.01 if rate.high > 0.02 else 0.001
    top = math.ceil(rate.high / step) * step
    return Measured(top, top, top)


def percent(rate: Measured) -> str:
    return f"{rounded(rate, 100)}%"


def amount(measured: Measured, noun: str, scale: int = 1) -> str:
    size = rounded(measured, scale)
    return f"{size} {noun}" if size in ("1", "about 1") else f"{size} {noun}s"


def gap_words(gap: Measured) -> str:
    """How far the best seat is ahead, which may be not at all."""
    if gap.is_clear and gap.is_settled:
        return more_games(gap)
    return f"at most {more_games(at_most(gap))}"


def more_games(change: Measured) -> str:
    """Such as `3.6 more games in 100`."""
    return f"{amount(change, 'more game' if change.value > 0 else 'fewer game', 100)} in 100"


def span(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def sizes(players: Sequence[int], joint: str = "and", form: Callable[[int], str] = spelled) -> str:
    is_span = len(players) > 2 and players[-1] - players[0] == len(players) - 1
    if is_span:
        return f"{form(players[0])} to {form(players[-1])} players"
    return f"{listed(map(form, players), joint=joint)} players"


def games_to_tell(differences: Iterable[Measured], games: int) -> int:
    """How many would settle these differences of rates, from `games` at each table.

    One is settled once it is clear, if it is as large as measured, or once it is negligible.
    """
    too_wide = max(d.margin / max(abs(d.value) / _TELLING, NEGLIGIBLE / 2) for d in differences)
    growth = max(too_wide**2, 2) if math.isfinite(too_wide) else 10
    needed = max(games * growth, _FEWEST_GAMES)
    step = 10 ** int(math.log10(needed))
    return int(math.ceil(needed / step) * step)
