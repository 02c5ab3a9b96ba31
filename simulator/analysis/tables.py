"""The tables of a run. Rates are quotients of integer counts, so their bytes never vary."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis.fairness import gap_change, seat_gap
from simulator.analysis.intervals import Estimate
from simulator.analysis.measures import Measures
from simulator.analysis.schemas import empty, type_of
from simulator.engine import counts as count
from simulator.games import Game
from simulator.planning.house_rules import BASE


def tables_of(game: Game, heats: list[Measures]) -> dict[str, pl.DataFrame]:
    """The tables that apply, except for `faults`."""
    makers: list[Callable[[Measures], pl.DataFrame]]
    makers = [standings, head_to_head, seats, turn_lengths, game_lengths, summary, fairness]
    if game.is_race:
        makers += [catch_up, drama]
    frames = {make.__name__: [make(heat) for heat in heats] for make in makers}
    bases = {heat.players: heat for heat in heats if heat.variant == BASE}
    if others := [heat for heat in heats if heat.variant != BASE]:
        frames["effects"] = [part for h in others for part in effects(bases[h.players], h)]
    return {name: pl.concat(parts) if parts else empty(name) for name, parts in frames.items()}


def _frame(heat: Measures, **columns: Any) -> pl.DataFrame:
    columns = {"variant": heat.variant, "players": heat.players, **columns}
    rows = max((len(values) for values in columns.values() if _is_many(values)), default=1)
    return pl.DataFrame(
        pl.Series(name, values if _is_many(values) else [_plain(values)] * rows, type_of(name))
        for name, values in columns.items()
    ).fill_nan(None)


def _is_many(values: Any) -> bool:
    return isinstance(values, list | pl.Series) or np.ndim(values) > 0


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray | np.generic) else value


def _rate(name: str, estimate: Estimate) -> dict[str, Any]:
    low, high = estimate.rate_interval()
    return {name: estimate.value, "low": low, "high": high}


def _names(heat: Measures, entrants: Any) -> pl.Series:
    return pl.Series(heat.everyone).gather(entrants)


def standings(heat: Measures) -> pl.DataFrame:
    order = np.argsort(-heat.win_rates.value, kind="stable")
    rates = heat.win_rates[order]
    return _frame(
        heat,
        rank=1 + (rates.value[None, :] > rates.value[:, None]).sum(axis=1),
        strategy=_names(heat, order),
        games=heat.seats_taken[order],
        wins=heat.counts.results[order, :, count.WINS].sum(axis=1),
        **_rate("win_rate", rates),
        clear_of_next=[*(rates[:-1] - rates[1:]).is_clear.tolist(), None],
        mean_place=heat.per_seat_taken(count.PLACES).value[order],
        last_rate=heat.counts.results[order, :, count.LASTS].sum(axis=1)
        / (count.WHOLE_LAST * heat.seats_taken[order]),
    )


def head_to_head(heat: Measures) -> pl.DataFrame:
    one, other, games, ahead = heat.meetings()
    names = {"strategy": _names(heat, one), "opponent": _names(heat, other)}
    return _frame(heat, **names, games=games, **_rate("ahead_rate", ahead)).sort(*names)


def seats(heat: Measures) -> pl.DataFrame:
    numbers = np.arange(1, heat.players + 1)
    return _frame(heat, seat=numbers, games=heat.games, **_rate("win_rate", heat.seat_win_rates))


def turn_lengths(heat: Measures) -> pl.DataFrame:
    lengths = heat.counts.turn_lengths
    entrant, outcome, rolls = np.nonzero(lengths)
    frame = _frame(
        heat,
        strategy=_names(heat, entrant),
        rolls=rolls,
        outcome=pl.Series(heat.game.outcomes).gather(outcome),
        turns=lengths[entrant, outcome, rolls],
    )
    share = pl.col("turns") / pl.col("turns").sum().over("strategy")
    return frame.with_columns(share=share).sort("strategy", "rolls", "outcome")


def game_lengths(heat: Measures) -> pl.DataFrame:
    turns = np.flatnonzero(heat.counts.game_lengths)
    games = heat.counts.game_lengths[turns]
    return _frame(heat, turns=turns, games=games, share=games / heat.games)


def summary(heat: Measures) -> pl.DataFrame:
    so_far = heat.counts.game_lengths.cumsum()
    rolls = heat.counts.turn_lengths.sum(axis=(0, 1)) @ np.arange(count.LONGEST_TURN + 1)
    rolls += heat.counts.later_rolls.sum()
    frame = _frame(
        heat,
        games=heat.games,
        unfinished=heat.total(count.UNFINISHED),
        mean_turns=heat.per_game(count.TURNS).value,
        median_turns=np.searchsorted(2 * so_far, heat.games),
        p95_turns=np.searchsorted(20 * so_far, 19 * heat.games),
        rolls_per_turn=rolls / heat.total(count.TURNS),
    )
    if not heat.game.is_race:
        return frame.with_columns(mean_rounds=heat.total(count.ROUNDS) / heat.games)
    return frame


def catch_up(heat: Measures) -> pl.DataFrame:
    return _frame(
        heat,
        rule=heat.rules.catch_up,
        **_rate("upset_rate", heat.per_game(count.UPSETS)),
        mean_extra_turns=heat.per_game(count.EXTRA_TURNS).value,
        mean_catches=heat.per_game(count.CATCHES).value,
        first_seat_edge=heat.seat_win_rates.value[0] - 1 / heat.players,
    )


def fairness(heat: Measures) -> pl.DataFrame:
    rates, (gap, low, high) = heat.seat_win_rates.value, seat_gap(heat.seat_win_rates)
    return _frame(
        heat,
        seat_gap=gap,
        low=low,
        high=high,
        best_seat=rates.argmax() + 1,
        worst_seat=heat.players - rates[::-1].argmin(),
        mean_turns=heat.per_game(count.TURNS).value,
    )


def drama(heat: Measures) -> pl.DataFrame:
    return _frame(
        heat,
        games=heat.decided,
        **_rate("comeback_rate", heat.comebacks),
        mean_lead_changes=heat.lead_changes.value,
        mean_margin=heat.margins.value,
    )


def effects(base: Measures, heat: Measures) -> Iterator[pl.DataFrame]:
    def compared(measure: str, subject: Any, of: Callable[[Measures], Estimate]) -> pl.DataFrame:
        before, after = of(base), of(heat)
        low, high = (after - before).interval()
        if measure.endswith("_rate"):
            low, high = np.maximum(low, -1), np.minimum(high, 1)
        values = {"base": before.value, "value": after.value, "difference": (after - before).value}
        return _frame(heat, measure=measure, subject=subject, **values, low=low, high=high)

    numbers = [str(seat + 1) for seat in range(heat.players)]
    yield compared("win_rate", heat.names, lambda m: m.win_rates).sort("subject")
    yield compared("seat_win_rate", numbers, lambda m: m.seat_win_rates)
    yield compared("mean_turns", None, lambda m: m.per_game(count.TURNS))
    if heat.game.is_race:
        yield compared("upset_rate", None, lambda m: m.per_game(count.UPSETS))
    gaps = {
        "base": seat_gap(base.seat_win_rates).value,
        "value": seat_gap(heat.seat_win_rates).value,
    }
    change, low, high = gap_change(base.seat_win_rates, heat.seat_win_rates)
    yield _frame(
        heat, measure="seat_gap", subject=None, **gaps, difference=change, low=low, high=high
    )
    if heat.game.is_race:
        yield compared("comeback_rate", None, lambda m: m.comebacks)
        yield compared("mean_lead_changes", None, lambda m: m.lead_changes)
        yield compared("mean_margin", None, lambda m: m.margins)


def bank_map(heat: Measures) -> list[dict[str, Any]]:
    """How much each entrant banks on average, by bands of its score and of its best rival's."""
    if not heat.setting.mapped_games:
        return []
    width, banks = count.band_width(heat.rules), heat.counts.banks
    return [
        {
            "strategy": name,
            "band": width,
            "banks": mine[..., 0].tolist(),
            "points": mine[..., 1].tolist(),
        }
        for name, mine in zip(heat.everyone, banks, strict=True)
    ]
