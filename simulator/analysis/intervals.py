"""95% intervals from the spread between blocks of deals.

Games that share a deal are not independent, at one table or across tables, so a binomial
interval over games is wrong. Blocks of deals are independent.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_SMALL_T = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764, 5: 2.5706}


def t_quantile(freedom: int) -> float:
    """Student's t at 97.5%: by the Cornish-Fisher expansion, where that holds to 0.1%."""
    return _SMALL_T.get(freedom, _expansion(freedom, 0.975))


def _expansion(freedom: int, level: float) -> float:
    z = NormalDist().inv_cdf(level)
    terms = z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96
    last = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return math.fsum(t / freedom**n for n, t in enumerate((*terms, last)))


@dataclass(frozen=True)
class Estimate:
    """Means, of any shape. `errors` has one more axis: each block's part in the error."""

    value: Floats
    errors: Floats
    deals: int

    @classmethod
    def of(cls, sums: NDArray[Any], games: Any, shares: Floats, deals: int) -> "Estimate":
        """From sums by block, over `games` games that are spread over the blocks by `shares`."""
        games = np.asarray(games, float)
        value = sums.sum(axis=-1) / games
        return cls(value, sums / games[..., None] - value[..., None] * shares, deals)

    def __getitem__(self, index: Any) -> "Estimate":
        return Estimate(self.value[index], self.errors[index], self.deals)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Paired: the luck that both had in a block cancels."""
        return Estimate(self.value - other.value, self.errors - other.errors, self.deals)

    @property
    def margin(self) -> Floats:
        blocks = self.errors.shape[-1]
        if blocks < 2:
            return np.full(np.shape(self.value), np.inf)
        spread = np.sqrt((self.errors**2).sum(axis=-1) * blocks / (blocks - 1))
        # No spread at all shows only that exceptions are rarer than 3 in so many deals.
        return np.where(spread > 1e-14, t_quantile(blocks - 1) * spread, 3 / self.deals)

    def joint_margin(self, claims: int) -> Floats:
        """Wide enough that so many intervals all hold at once, by Bonferroni's inequality."""
        freedom = max(self.errors.shape[-1] - 1, 1)
        return self.margin * _expansion(freedom, 1 - 0.025 / claims) / _expansion(freedom, 0.975)

    def interval(self) -> tuple[Floats, Floats]:
        return self.value - self.margin, self.value + self.margin

    def rate_interval(self) -> tuple[Floats, Floats]:
        """Wilson's interval at the sample size that the spread implies: it stays within 0 to 1."""
        rate, margin = self.value, np.minimum(self.margin, 1e3)
        variance = rate * (1 - rate)
        pull = np.where(variance > 0, margin**2 / np.maximum(variance, 1e-300), margin)
        half = np.sqrt(pull * variance + pull**2 / 4)
        low, high = ((rate + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
        return np.clip(low, 0, rate), np.clip(high, rate, 1)

    @property
    def is_clear(self) -> NDArray[np.bool_]:
        """Whether the interval leaves out 0."""
        return np.abs(self.value) > self.margin
