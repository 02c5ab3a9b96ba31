"""How far each entrant's true rank may lie from the one that it got."""

from simulator.analysis.measures import Measures


def rank_ranges(heat: Measures) -> dict[str, list[int]]:
    """Its best and worst possible rank: those that it is not clear of may lie on either side."""
    rates, ranges = heat.win_rates, {}
    for entrant, name in enumerate(heat.names):
        lead = rates[entrant] - rates
        above, below = (int((lead.is_clear & (side * lead.value > 0)).sum()) for side in (-1, 1))
        ranges[name] = [1 + above, len(heat.names) - below]
    return ranges
