"""What a run says of its entrants, its seats and its play, in sentences that each stand alone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from simulator.analysis.verdicts import Entrant
from simulator.common.words import listed
from simulator.planning.house_rules import BASE
from simulator.report.findings import (
    at_size,
    base_finding,
    field_bot,
    game_of,
    has_rounds,
    last_rates,
    main_heat,
    rate_in,
    stalls,
    table_sizes,
)
from simulator.report.notation import (
    ORDINALS,
    Measured,
    games_to_tell,
    more_games,
    percent,
    rounded,
)
from simulator.storage.stored import Stored

MOST_NAMED = 4
TOO_FEW = "Too few games were played to tell"
_STOPS = {"banked": "banks", "stood": "stands"}


class Claim(NamedTuple):
    said: list[str]  # the answer first
    differences: Sequence[Measured] = ()  # of rates, on which it rests


def joined(*claims: Claim) -> Claim:
    said = [sentence for claim in claims for sentence in claim.said]
    return Claim(said, [one for claim in claims for one in claim.differences])


def games_for(stored: Stored, claim: Claim) -> int:
    """How many at each table would settle it, or 0 if it is settled."""
    unsettled = [one for one in claim.differences if not one.is_settled]
    return games_to_tell(unsettled, stored.run["config"]["games"]) if unsettled else 0


def wins(stored: Stored) -> str:
    return "is excused first in" if game_of(stored).forfeit else "wins"


def _leader(contenders: Mapping[str, Any], does: str, share: str, where: str) -> Claim:
    """`contenders` are the first, and those that it is not clear of, with how far each is back."""
    name, *close = contenders
    gaps = [Measured.of(contenders[other]) for other in close]
    said = f"{name} {does}{where}, in {share} of its games."
    if not close:
        return Claim([said])
    if all(gap.is_settled for gap in gaps):
        tie = "all but a tie" if any(gap.value for gap in gaps) else "a tie"
        return Claim([f"It is {tie} for who {does}{where}: {listed(contenders, MOST_NAMED)}."])
    names = listed(contenders, MOST_NAMED, "or")
    return Claim([f"{TOO_FEW} who {does}{where}: {names}.", f"So far, {said}"], gaps)


def _overlapping(rates: Mapping[str, Measured]) -> dict[str, Any]:
    """Contenders, for a run of format 1. The first of `rates` leads."""
    best = next(iter(rates.values()))
    close = (name for name, one in rates.items() if one.high >= best.low and best.high >= one.low)
    return {name: [0, None, None] for name in close}


def _win_rates(stored: Stored, players: int) -> dict[str, Measured]:
    rows = stored.tables["standings"].filter(variant=BASE, players=players).to_dicts()
    return {row["strategy"]: rate_in(row) for row in rows}


def most_wins(stored: Stored) -> Claim:
    players = table_sizes(stored)[0]
    rates = _win_rates(stored, players)
    best = next(iter(rates.values()))
    if not best.value:
        return Claim(["Nobody won a game."])
    does = "is excused first most often" if game_of(stored).forfeit else "wins most often"
    contenders = base_finding(stored).get("most_wins") or _overlapping(rates)
    return _leader(contenders, does, percent(best), at_size(stored, players))


def forfeits(stored: Stored) -> list[Claim]:
    """Who loses least and most, in a game that is played to find a loser."""
    rates, where, found = last_rates(stored), at_size(stored, table_sizes(stored)[0]), []
    for often, key, pick in (("least", "fewest_lasts", min), ("most", "most_lasts", max)):
        seen = pick(rates, key=lambda name: rates[name].value)
        contenders = base_finding(stored).get(key) or {seen: None}
        share = percent(rates[next(iter(contenders))])
        found.append(_leader(contenders, f"{game_of(stored).forfeit} {often} often", share, where))
    unsure = Claim(["This run is too old to tell whether that is luck."])
    return found if base_finding(stored) else [*found, unsure]


def best_of_sweep(stored: Stored, sweep: list[Entrant], players: int) -> Claim:
    members, every = {entrant["name"] for entrant in sweep}, _win_rates(stored, players)
    rates = {name: rate for name, rate in every.items() if name in members}
    best, rate = next(iter(rates.items()))
    known = (found for found in base_finding(stored, players).get("sweeps", []) if best in found)
    contenders, where = next(known, None) or _overlapping(rates), at_size(stored, players)
    of = "" if len(rates) == len(every) else " in its sweep"
    said, gaps = _leader(contenders, "wins most often", percent(rate), of + where)
    return Claim(said + at_the_edge(sweep, best), gaps)


def at_the_edge(sweep: list[Entrant], name: str) -> list[str]:
    members, further = {entrant["name"]: entrant["swept"] for entrant in sweep}, []
    for parameter, value in members.get(name, {}).items():
        tried = [swept[parameter] for swept in members.values()]
        if all(type(one) in (int, float) for one in tried) and min(tried) < max(tried):
            ways = (("lower", min(tried)), ("higher", max(tried)))
            further += [f"a {way} `{parameter}`" for way, edge in ways if value == edge]
    said = f"{name} lies at the edge of its sweep, so try {listed(further)} too."
    return [said] if further else []


def skill(stored: Stored, players: int) -> Claim:
    """How the best entrant does against the field."""
    name, rate = next(iter(_win_rates(stored, players).items()))
    field, where, edge = field_bot(stored), at_size(stored, players), rate.less(1 / players)
    even = f"A player as good as {field} {wins(stored)} {1 / players:.0%} of games{where}."
    share = f"{wins(stored)} {percent(rate)} of its games"
    if stalls(stored, players):
        return Claim([f"{name} {share} against {field}{where}."])
    if edge.is_negligible:
        return Claim([f"There is no difference to speak of between {name} and {field}{where}."])
    if not edge.is_clear:
        so_far = f"So far, {name} {share}{where}."
        return Claim([f"{TOO_FEW} whether {name} beats {field}{where}.", so_far, even], [edge])
    does = "may do" if edge.is_narrowly_clear else "does"
    does += " better" if edge.value > 0 else " worse"
    return Claim([f"{name} {does} than {field}{where}: it {share}.", even], [edge])


def seats(stored: Stored, players: int, variant: str = BASE) -> Claim:
    """Whether the game is fair."""
    where, heat = at_size(stored, players), {"variant": variant, "players": players}
    if stalls(stored, players, variant):
        return Claim([f"Too many games were unfinished to tell whether the game is fair{where}."])
    last = base_finding(stored, players).get("levels", {}).get("first_seat_last")
    if last and variant == BASE:
        does = f"{game_of(stored).forfeit} in"
        return _first_seat(stored, players, Measured.of(last), does, is_good=False)
    if "fairness" not in stored.tables:
        rate = rate_in(stored.tables["seats"].filter(**heat).row(0, named=True))
        return _first_seat(stored, players, rate, wins(stored), is_good=True)
    row = stored.tables["fairness"].filter(**heat).row(0, named=True)
    gap, best, worst = rate_in(row, "seat_gap"), row["best_seat"] - 1, row["worst_seat"] - 1
    if gap.is_negligible:
        return Claim([f"The game is fair{where}: no seat does noticeably better than another."])
    if not gap.is_clear:  # its interval stops at 0, which hides half of its margin
        unclear = gap._replace(low=min(2 * gap.value - gap.high, 0))
        return Claim([f"{TOO_FEW} whether any seat is favoured{where}."], [unclear])
    favours = f"{'may favour' if gap.is_narrowly_clear else 'favours'} the {ORDINALS[best]} seat"
    said = f"{wins(stored)} {more_games(gap)} than the {ORDINALS[worst]}"
    return Claim([f"The game {favours}:{where} it {said}."], [gap])


def _first_seat(stored: Stored, players: int, rate: Measured, does: str, is_good: bool) -> Claim:
    edge, where = rate.less(1 / players), at_size(stored, players)
    if edge.is_negligible:
        return Claim([f"Going first makes no difference to speak of{where}."])
    if not edge.is_clear:
        return Claim([f"{TOO_FEW} whether going first helps{where}."], [edge])
    effect = "help" if (edge.value > 0) == is_good else "hurt"
    effect = f"may {effect}" if edge.is_narrowly_clear else f"{effect}s"
    said = f"Going first {effect}{where}: whoever starts {does} {percent(rate)} of games."
    even = f"Where the seats are equal{where}, each {does} {1 / players:.0%} of games."
    return Claim([said, even], [edge])


def lengths(stored: Stored) -> list[str]:
    summary = main_heat(stored, "summary").row(0, named=True)
    turns = main_heat(stored, "turn_lengths")
    mean = base_finding(stored).get("levels", {}).get("turns", [summary["mean_turns"], None, None])
    said = [
        f"A game{at_size(stored, summary['players'])} lasts {rounded(Measured.of(mean))} turns on "
        "average, counting all players' turns."
    ]
    if not stalls(stored, summary["players"]):
        said.append(f"Nineteen games in twenty end within {summary['p95_turns']} turns.")
    said.append(f"A turn lasts {summary['rolls_per_turn']:.1f} rolls on average.")
    stop = game_of(stored).outcomes[0]
    share = turns.select(pl.col("turns").filter(outcome=stop).sum() / pl.col("turns").sum()).item()
    return [*said, f"A player {_STOPS[stop]} in {share:.0%} of turns."]


def halfway_leader(stored: Stored) -> str:
    if has_rounds(stored):
        return "The leader at the halfway point"
    return "The first player to get halfway"


def drama(stored: Stored, players: int) -> list[str]:
    levels, where = base_finding(stored, players).get("levels", {}), at_size(stored, players)
    if not levels.keys() >= {"comebacks", "lead_changes", "margin"}:
        return []
    comebacks, changes, margin = (
        Measured.of(levels[key]) for key in ("comebacks", "lead_changes", "margin")
    )
    return [
        f"{halfway_leader(stored)} loses {percent(comebacks)} of games{where}.",
        f"The lead changes hands {rounded(changes)} times in an average game.",
        f"The winner ends {rounded(margin)} points ahead on average.",
    ]


def upsets(stored: Stored) -> list[str]:
    config = stored.run["config"]
    rows = main_heat(stored, "catch_up").to_dicts() if "catch_up" in stored.tables else []
    if not rows or rows[0]["rule"] == "none" or stalls(stored, table_sizes(stored)[0]):
        return []
    rate = percent(rate_in(rows[0], "upset_rate"))
    said = [f"With the catch-up rule, the first player across the line loses {rate} of games."]
    if not any(rules.get("catch_up") == "none" for rules in config["compare"].values()):
        said.append("To see what the rule changes, add `compare: {catch_up: [none]}`.")
    return said
