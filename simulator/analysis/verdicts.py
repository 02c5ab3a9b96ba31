"""What each variant does, against one baseline and on the same dice.

Findings hold what the tables cannot: paired differences between any two variants or entrants.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from simulator.analysis.fairness import gap_change, seat_gap
from simulator.analysis.intervals import Estimate
from simulator.analysis.measures import Measures
from simulator.engine import counts as count
from simulator.games.rules import flattened
from simulator.planning.house_rules import BASE

NEGLIGIBLE = 0.002  # a difference of rates whose interval lies within this of zero
# Unfinished games lower every seat's win rate, so a variant with many would pass for fair.
MOST_UNFINISHED = 0.05
_PARAMETER = re.compile(r"(\w+)=([^,)]*)")

Entrant = dict[str, Any]  # as in `run.json`
Plain = list[float | None]  # a value and the ends of its interval, as JSON can hold them


def is_reversed(before: Estimate, after: Estimate) -> bool:
    """Whether the first seat's edge has clearly changed its sign, and is not merely gone."""
    change = after - before
    is_clear = before.is_clear and after.is_clear and change.is_clear
    is_slight = any(abs(one.value) + one.margin <= NEGLIGIBLE for one in (after, change))
    return bool(is_clear and not is_slight and before.value * after.value < 0)


def findings_of(heats: list[Measures], entrants: Sequence[Entrant] = ()) -> list[dict[str, Any]]:
    """Plain data for each heat. `entrants` says which of them are sweeps."""
    baseline = _baseline({heat.variant: flattened(heat.rules) for heat in heats})
    findings = []
    for size in sorted({heat.players for heat in heats}):
        rivals = {heat.variant: heat for heat in heats if heat.players == size}
        shortfalls = _behind_fairest(rivals.values())
        for variant, heat in rivals.items():
            found: dict[str, Any] = {"variant": variant, "players": size, "baseline": baseline}
            found |= {"levels": _levels(heat), "behind_fairest": shortfalls.get(variant)}
            if variant != baseline:
                found |= _changes(rivals[baseline], heat)
            if heat.game.is_race and heat.rules._race.rounds:
                found["rounds"] = True
            if variant == BASE:
                found |= _field(heat, entrants)
            findings.append(found)
    return findings


def sweeps_of(entrants: Iterable[Entrant]) -> list[list[Entrant]]:
    """The groups of entrants that differ only in their swept parameters."""
    families = defaultdict(list)
    for entrant in entrants:
        if (swept := entrant["swept"]) and not entrant["disqualified"]:
            stem, named = entrant["name"].partition("(")[0], _PARAMETER.findall(entrant["name"])
            fixed = tuple(pair for pair in named if pair[0] not in swept)
            families[entrant["class"], stem, tuple(swept), fixed].append(entrant)
    return [family for family in families.values() if len(family) > 1]


def catch_up_family(variants: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The first variant with no catch-up rule that others differ from in that alone, and those."""
    for name, rules in variants.items():
        others = [
            other
            for other, its_rules in variants.items()
            if its_rules != rules and {**its_rules, "catch_up": "none"} == rules
        ]
        if others:
            return [name, *others]
    return []


def _baseline(variants: Mapping[str, Mapping[str, Any]]) -> str:
    """The base rules, unless the run is about the catch-up rule alone: then, having none."""
    family = catch_up_family(variants)
    return family[0] if family and len(family) == len(variants) else BASE


def _plain(*numbers: Any) -> Plain:
    return [float(number) if math.isfinite(number) else None for number in numbers]


def _mean(estimate: Estimate) -> Plain:
    return _plain(estimate.value, *estimate.interval())


def _rate(estimate: Estimate, less: float = 0) -> Plain:
    return _plain(*(end - less for end in (estimate.value, *estimate.rate_interval())))


def _rates(heat: Measures) -> dict[str, Estimate]:
    if heat.game.is_race:
        return _counted(upsets=heat.per_game(count.UPSETS), comebacks=heat.comebacks)
    return _counted(first_seat_last=heat.first_seat_last)


def _means(heat: Measures) -> dict[str, Estimate]:
    means = {"turns": heat.per_game(count.TURNS)}
    if heat.game.is_race:
        return means | _counted(lead_changes=heat.lead_changes, margin=heat.margins)
    return means


def _counted(**estimates: Estimate | None) -> dict[str, Estimate]:
    """A run that an earlier release began lacks some counts."""
    return {name: e for name, e in estimates.items() if e is not None and math.isfinite(e.value)}


def _levels(heat: Measures) -> dict[str, Plain]:
    return {
        "seat_gap": _plain(*seat_gap(heat.seat_win_rates)),
        "edge": _rate(heat.seat_win_rates[0], less=1 / heat.players),
        **{name: _rate(estimate) for name, estimate in _rates(heat).items()},
        **{name: _mean(estimate) for name, estimate in _means(heat).items()},
    }


def _changes(baseline: Measures, heat: Measures) -> dict[str, Any]:
    before, after = (
        {"edge": m.seat_win_rates[0]} | _rates(m) | _means(m) for m in (baseline, heat)
    )
    changes = {name: _mean(after[name] - before[name]) for name in after if name in before}
    changes["seat_gap"] = _plain(*gap_change(baseline.seat_win_rates, heat.seat_win_rates))
    gains = heat.win_rates - baseline.win_rates
    found: dict[str, Any] = {"changes": changes}
    if is_reversed(_edge(baseline), _edge(heat)):
        found["edge_verdict"] = "reversed"
    return found | {"gains": {name: _mean(gains[n]) for n, name in enumerate(heat.names)}}


def _edge(heat: Measures) -> Estimate:
    first = heat.seat_win_rates[0]
    return replace(first, value=first.value - 1 / heat.players)


def _behind_fairest(heats: Iterable[Measures]) -> dict[str, Plain]:
    """How much wider each variant's seat gap is than the narrowest, whose own is [0, 0, 0]."""
    seats = {
        heat.variant: heat.seat_win_rates
        for heat in heats
        if heat.total(count.UNFINISHED) <= MOST_UNFINISHED * heat.games
    }
    fairest = min(seats, key=lambda variant: seat_gap(seats[variant]).value, default="")
    return {
        variant: _plain(*((0, 0, 0) if variant == fairest else gap_change(seats[fairest], rates)))
        for variant, rates in seats.items()
    }


def _field(heat: Measures, entrants: Sequence[Entrant]) -> dict[str, Any]:
    ranked = dict(enumerate(heat.names))
    sweeps = [{entrant["name"] for entrant in family} for family in sweeps_of(entrants)]
    found: dict[str, Any] = {
        "most_wins": _contenders(heat.win_rates, ranked),
        "sweeps": [
            _contenders(heat.win_rates, {n: name for n, name in ranked.items() if name in sweep})
            for sweep in sweeps
        ],
    }
    if heat.game.forfeit:
        shares = heat.per_seat_taken(count.LASTS)
        lasts = Estimate(
            shares.value / count.WHOLE_LAST, shares.errors / count.WHOLE_LAST, shares.deals
        )
        found["last_rates"] = {name: _rate(lasts[number]) for number, name in ranked.items()}
        found["most_lasts"] = _contenders(lasts, ranked)
        found["fewest_lasts"] = _contenders(lasts, ranked, sign=-1)
    return found


def _contenders(rates: Estimate, names: dict[int, str], sign: int = 1) -> dict[str, Plain]:
    """The highest and then those that it is not clear of, each with how far it falls short."""
    order = sorted(names, key=lambda number: -sign * rates.value[number])
    leads = {number: rates[order[0]] - rates[number] for number in order}
    return {names[number]: _mean(lead) for number, lead in leads.items() if not lead.is_clear}


def rank_ranges(heat: Measures) -> dict[str, list[int]]:
    """Its best and worst possible rank: those that it is not clear of may lie on either side."""
    rates, ranges = heat.win_rates, {}
    for entrant, name in enumerate(heat.names):
        lead = rates[entrant] - rates
        clear = lead.value[lead.is_clear]
        above, below = int((clear < 0).sum()), int((clear > 0).sum())
        ranges[name] = [1 + above, len(heat.names) - below]
    return ranges
