"""What one heat's counts say."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.analysis.intervals import Estimate
from simulator.engine import counts as count
from simulator.engine.counts import Counts
from simulator.engine.deals import BLOCKS
from simulator.planning.schedule import Heat


class Measures:
    def __init__(self, heat: Heat, counts: Counts, names: list[str]) -> None:
        """`names` end with the bot of `against`, if there is one. It is not among `self.names`."""
        self.heat, self.counts, self.everyone = heat, counts, names
        self.names = names[:-1] if heat.has_field else names
        self.variant, self.players = heat.variant, heat.setting.players
        self.setting, self.game, self.rules = heat.setting, heat.setting.game, heat.setting.rules
        self.games = self.total(count.GAMES)
        self._blocks = min(BLOCKS, heat.deals)

    def total(self, column: int) -> int:
        return int(self.counts.totals[:, column].sum())

    def _estimate(self, sums: NDArray[Any], games: Any) -> Estimate:
        shares = self.counts.totals[: self._blocks, count.GAMES] / self.games
        return Estimate.of(sums[..., : self._blocks], games, shares, self.heat.deals)

    def per_game(self, column: int) -> Estimate:
        return self._estimate(self.counts.totals[:, column], self.games)

    @cached_property
    def seats_taken(self) -> NDArray[Any]:
        tables = np.bincount(np.ravel(self.heat.tables), minlength=len(self.names))
        return tables[: len(self.names)] * self.heat.table_games

    def per_seat_taken(self, column: int) -> Estimate:
        return self._estimate(self.counts.results[: len(self.names), :, column], self.seats_taken)

    @cached_property
    def win_rates(self) -> Estimate:
        return self.per_seat_taken(count.WINS)

    @cached_property
    def seat_win_rates(self) -> Estimate:
        return self._estimate(self.counts.seat_wins.T[: self.players], self.games)

    @cached_property
    def decided(self) -> int:
        """The games whose drama is known: the finished ones, if this is a race."""
        return int(self.counts.drama[:, count.DECIDED].sum())

    def _mean(self, sums: NDArray[Any], games: NDArray[Any]) -> Estimate:
        """Over some of the games, by block. It is NaN if there are none."""
        total = games.sum() or np.nan
        shares = games[: self._blocks] / total
        return Estimate.of(sums[: self._blocks], total, shares, self.heat.deals)

    def _per_decided_game(self, column: int) -> Estimate:
        return self._mean(self.counts.drama[:, column], self.counts.drama[:, count.DECIDED])

    @property
    def first_seat_last(self) -> Estimate | None:
        """In a game that is played to find a loser."""
        forfeits = self.counts.forfeits
        return self._mean(forfeits[:, 1], forfeits.sum(axis=1)) if forfeits.any() else None

    @property
    def comebacks(self) -> Estimate:
        return self._per_decided_game(count.COMEBACKS)

    @property
    def lead_changes(self) -> Estimate:
        return self._per_decided_game(count.LEAD_CHANGES)

    @property
    def margins(self) -> Estimate:
        return self._per_decided_game(count.MARGINS)

    def meetings(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], Estimate]:
        """Each two entrants that met, both ways round; their games; how often the first led."""
        tables = np.array(self.heat.tables)
        met = np.zeros((len(self.everyone),) * 2, np.int64)
        np.add.at(met, (tables[:, :, None], tables[:, None, :]), self.heat.table_games)
        np.fill_diagonal(met, 0)
        one, other = np.nonzero(met)
        pairs = met[one, other]
        games = pairs // (self.players - 1) if self.heat.has_field else pairs
        return one, other, games, self._estimate(self.counts.ahead[one, other], 2 * pairs)
