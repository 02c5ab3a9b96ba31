"""Intervals that hold however often they are looked at: an empirical Bernstein sequence.

For independent d from -1 to 1 with mean m, and a stake s from 0 to 1, log(1 + s d) is at least
s d - cost(s) d², where cost(s) = -log(1 - s) - s. So exp(s Σ(d - m) - cost(s) Σd²) is a
supermartingale, and by Ville's inequality its chance of ever reaching 1 / risk is at most risk.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.config import values
from simulator.errors import InputError

RISK = 0.05
_MARGINS = "0.00001", "0.25"
_STAKES = 0.9 / 2 ** np.arange(20)  # high ones suit few deals, or little variance
_COSTS = -np.log1p(-_STAKES) - _STAKES
_SURPRISE = np.log(2 * len(_STAKES) / RISK)  # both sides and all stakes share the risk

_FIRST_LOOK = 128  # deals
_GROWTH = 0.25
_MOST_AT_ONCE = 1 << 22  # deals of all bots together, which are held in memory


def margin_of(given: float | str) -> float:
    number, (least, most) = values.as_number(given), _MARGINS
    if number is None or not float(least) <= float(number) <= float(most):
        wanted = f"a fraction from {least} to {most}, such as 0.001 for a tenth of a point"
        raise InputError(f"`--margin` must be {wanted}, but is {values.shown(given)}.")
    return float(number)


def radius(squares: Any, count: int) -> Any:
    """How far the mean of `count` values from -1 to 1 may be off, given their sum of squares."""
    return ((_SURPRISE + np.multiply.outer(squares, _COSTS)) / _STAKES).min(axis=-1) / count


@dataclass(frozen=True)
class WinRate:
    win_rate: float
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low


class Evidence:
    """Sums of some bots' leads over one rival, in each shared deal.

    A deal has a game for each seat, and each game's winner takes 1 from every other player. A lead
    is what the bot gains. So it is 0 for an even share, and each further win adds `players`.
    """

    def __init__(self, bots: int, players: int) -> None:
        self.deals, self._players = 0, players
        self._largest = players * (players - 1)  # the lead from winning every game
        self._span = players**2  # from winning none to that
        self._sums = np.zeros(bots, np.int64)
        self._products = np.zeros((bots, bots), np.int64)

    @property
    def deals_to_next_look(self) -> int:
        wanted = max(_FIRST_LOOK, int(self.deals * _GROWTH))
        return min(wanted, _MOST_AT_ONCE // len(self._sums))

    def add(self, leads: NDArray[np.int8]) -> None:
        self.deals += leads.shape[1]
        self._sums += leads.sum(axis=1)
        kind = np.int32 if self._largest**2 * leads.shape[1] < 2**31 else np.int64  # for speed
        self._products += np.einsum("id,jd->ij", leads, leads, dtype=kind)

    def keep(self, bots: NDArray[Any]) -> None:
        self._sums, self._products = self._sums[bots], self._products[np.ix_(bots, bots)]

    @property
    def leader(self) -> int:
        return int(self._sums.argmax())

    def win_rate(self) -> WinRate:
        """The first bot's. As a share of the largest, a lead is within -1 to 1."""
        rate = 1 / self._players + float(self._sums[0]) / self._span / self.deals
        squares = self._products[0, 0] / self._largest**2
        error = float(radius(squares, self.deals)) * self._largest / self._span
        return WinRate(rate, max(rate - error, 0.0), min(rate + error, 1.0))

    def most_above_leader(self) -> NDArray[np.float64]:
        """How far each bot's true win rate may be above the leader's. Shared luck cancels."""
        leader, own = self.leader, self._products.diagonal()
        squares = (own - 2 * self._products[leader] + own[leader]) / self._span**2
        gaps = (self._sums - self._sums[leader]) / self._span / self.deals
        most: NDArray[np.float64] = gaps + radius(squares, self.deals)
        return most
