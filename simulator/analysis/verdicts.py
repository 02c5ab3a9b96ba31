"""What each catch-up rule does, always as against `none` on the same dice."""

from typing import Any, NamedTuple

from simulator.analysis.intervals import Estimate
from simulator.analysis.measures import Measures
from simulator.engine import counts as count
from simulator.games.rules import flattened

NEGLIGIBLE = 0.002  # an edge, or a change in one, whose interval lies within this of zero


class Range(NamedTuple):
    value: float
    margin: float

    @property
    def is_clear(self) -> bool:
        return abs(self.value) > self.margin

    @property
    def is_negligible(self) -> bool:
        return abs(self.value) + self.margin <= NEGLIGIBLE


def verdict(before: Range, after: Range, change: Range) -> str:
    """What became of the first seat's edge."""
    if change.is_negligible:
        return "unchanged"
    if not (before.is_clear and change.is_clear):
        return "cannot tell"
    if after.is_negligible:
        return "removed"
    if after.is_clear and after.value * before.value < 0:
        return "reversed"
    return "reduced" if change.value * before.value < 0 else "increased"


def findings_of(heats: list[Measures]) -> list[dict[str, Any]]:
    """Plain data, for each heat that differs from another in its catch-up rule alone."""
    by_rules: dict[Any, Measures] = {}
    for heat in (heat for heat in heats if heat.heat.setting.game.is_race):
        by_rules.setdefault(_key(heat), heat)
    pairs = ((by_rules.get(_key(heat, catch_up="none")), heat) for heat in by_rules.values())
    return [_finding(none, heat) for none, heat in pairs if none and none is not heat]


def _key(heat: Measures, **changes: str) -> Any:
    return heat.players, *(flattened(heat.rules) | changes).values()


def _range(estimate: Estimate, less: float = 0) -> Range:
    return Range(float(estimate.value) - less, min(float(estimate.margin), 1e6))


def _finding(none: Measures, heat: Measures) -> dict[str, Any]:
    before, after = (_range(m.seat_win_rates[0], 1 / heat.players) for m in (none, heat))
    change = _range(heat.seat_win_rates[0] - none.seat_win_rates[0])
    gains = heat.win_rates - none.win_rates
    clear = zip(heat.names, gains.value.tolist(), gains.is_clear, strict=True)
    return {
        "variant": heat.variant,
        "players": heat.players,
        "rule": heat.rules.catch_up,
        "verdict": verdict(before, after, change),
        "edge_before": list(before),
        "edge_after": list(after),
        "edge_change": list(change),
        "upset_rate": list(_range(heat.per_game(count.UPSETS))),
        "added_turns": list(_range(heat.per_game(count.TURNS) - none.per_game(count.TURNS))),
        "gains": {name: gain for name, gain, is_clear in clear if is_clear},
    }
