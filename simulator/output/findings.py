"""A run's findings in plain words, for the terminal and the report alike."""

from collections import defaultdict
from typing import Any

import polars as pl

from simulator.analysis.verdicts import Range
from simulator.config.house_rules import BASE
from simulator.games import GAMES
from simulator.games.game import Game
from simulator.storage.stored import Stored
from simulator.words import counted

_VERDICTS = {
    "unchanged": "leaves {} all but unchanged",
    "cannot tell": "has no clear effect on {}",
    "removed": "removes {}",
    "reversed": "reverses {}",
    "reduced": "reduces {}",
    "increased": "increases {}",
}


def game_of(stored: Stored) -> Game:
    name = stored.run["config"]["game"]
    return Game(name, stored.run["own_game"]) if stored.run.get("own_game") else GAMES[name]


def main_heat(stored: Stored, table: str) -> pl.DataFrame:
    """A table's rows for the base rules at the smallest table size."""
    players = stored.tables["summary"]["players"].min()
    return stored.tables[table].filter(variant=BASE, players=players)


def is_league(stored: Stored) -> bool:
    """Whether there are entrants to compare, and not just one against its own copies."""
    return len(main_heat(stored, "standings")) > 1


def headline(stored: Stored) -> str:
    run, seats = stored.run, _sizes(stored.run["config"]["players"], "or")
    entrants = counted(sum(not entrant["disqualified"] for entrant in run["entrants"]), "entrant")
    title = game_of(stored).title
    return (
        f"{title}: {counted(run['games'], 'game')}, {entrants}, {seats} players, seed {run['seed']}"
    )


def _sizes(sizes: list[int], joint: str) -> str:
    is_span = len(sizes) > 2 and sizes[-1] - sizes[0] == len(sizes) - 1
    return f"{sizes[0]} to {sizes[-1]}" if is_span else f" {joint} ".join(map(str, sizes))


def points(rate: float) -> str:
    """A difference of rates, in percentage points."""
    return f"{100 * rate:+.2f}"


def winner(stored: Stored) -> str:
    """Who wins; or who loses, in a game that is played to find a loser."""
    game, standings = game_of(stored), main_heat(stored, "standings")
    if len(standings) == 1:
        return f"{standings['strategy'][0]} sits in every seat."
    if game.forfeit:
        most, *_, least = standings.sort(
            "last_rate", descending=True, maintain_order=True
        ).to_dicts()
        return (
            f"{most['strategy']} {game.forfeit} most often{_at_size(stored, most['players'])}, "
            f"in {most['last_rate']:.1%} of its "
            f"games, and {least['strategy']} least often, in {least['last_rate']:.1%}."
        )
    return most_wins(stored)


def most_wins(stored: Stored) -> str:
    first, second = main_heat(stored, "standings").head(2).to_dicts()
    if not first["wins"]:
        return "Nobody won a game."
    if first["win_rate"] == second["win_rate"]:
        tied = f"{first['strategy']} and {second['strategy']}"
        return f"{tied} tie for first place, with {first['win_rate']:.2%} of their games."
    lead = "clear" if first["clear_of_next"] else "too close to call"
    return (
        f"{first['strategy']} wins most, {first['win_rate']:.2%} of its games. "
        f"Its lead over {second['strategy']}, with {second['win_rate']:.2%}, is {lead}."
    )


def caveats(stored: Stored) -> list[str]:
    """What would make the other findings mislead."""
    config, said = stored.run["config"], []
    if unfinished := int(stored.tables["summary"]["unfinished"].sum()):
        said.append(
            f"{unfinished:,} of {stored.run['games']:,} games were unfinished after "
            f"{config['max_turns']:,} turns (`max_turns`). They count as that long and as won by "
            "nobody, which lowers every win rate, the seats' too."
        )
    if config["seating"] == "fixed" and is_league(stored):
        said.append(
            "Seating is fixed, so what is said of a seat includes the skill of those who sat in "
            "it, and an entrant's rate includes its seat's luck."
        )
    return said


def _at_size(stored: Stored, players: int) -> str:
    return f" at {players} players" * (len(stored.run["config"]["players"]) > 1)


def first_seat(stored: Stored) -> list[str]:
    """A sentence for each table size."""
    sentences = []
    for seat in stored.tables["seats"].filter(variant=BASE, seat=1).to_dicts():
        fair = 1 / seat["players"]
        worth = f"which is worth {points(seat['win_rate'] - fair)} points against"
        if seat["low"] <= fair <= seat["high"]:
            worth = "which the data cannot tell from"
        sentences.append(
            f"{game_of(stored).first_seat.capitalize()} wins {seat['win_rate']:.2%}"
            f"{_at_size(stored, seat['players'])} ({seat['low']:.2%} to {seat['high']:.2%}), "
            f"{worth} a fair {fair:.1%}."
        )
    return sentences


def lengths(stored: Stored) -> str:
    summary, turns = (
        main_heat(stored, "summary").row(0, named=True),
        main_heat(stored, "turn_lengths"),
    )
    ends = ", ".join(
        f"{int(turns.filter(outcome=outcome)['turns'].sum()) / int(turns['turns'].sum()):.0%} "
        + outcome.replace("_", " ")
        for outcome in game_of(stored).outcomes
        if outcome in turns["outcome"]
    )
    most_end: bool = 20 * summary["unfinished"] <= summary["games"]
    return (
        f"A turn lasts {summary['rolls_per_turn']:.2f} rolls ({ends}). "
        f"A game{_at_size(stored, summary['players'])} lasts {summary['mean_turns']:.1f} turns"
        + f", and 95% end within {summary['p95_turns']}" * most_end
        + "."
    )


def catch_up_effect(finding: dict[str, Any]) -> list[str]:
    """What one catch-up rule changes against `none`, a sentence for each thing."""
    upsets, turns = finding["upset_rate"][0], finding["added_turns"][0]
    return [
        _edge(finding),
        f"The first across the line loses {upsets:.1%} of games. "
        f"The rule adds {turns:.2f} turns a game.",
        *_gains(finding["gains"]),
    ]


def _edge(finding: dict[str, Any]) -> str:
    before, after, change = (Range(*finding[f"edge_{k}"]) for k in ("before", "after", "change"))
    start = (
        f"The first seat's edge goes from {points(before.value)} to {points(after.value)} points"
    )
    if not (before.is_clear and change.is_clear):
        if finding["verdict"] == "unchanged":
            return f"{start}: unchanged."
        return f"{start}: the data cannot tell whether the rule removes any of it."
    share, margin = -change.value / before.value, change.margin / abs(before.value)
    if finding["verdict"] == "reversed":
        return f"{start}: the rule reverses it."
    effect = f"removes {share:.0%} of it" if share > 0 else f"adds {-share:.0%} to it"
    nearly = ", which leaves it all but unchanged" if finding["verdict"] == "unchanged" else ""
    return f"{start}: the rule {effect} (give or take {max(margin, 0.01):.0%}){nearly}."


def _gains(gains: dict[str, float]) -> list[str]:
    def listed(sign: int) -> str:
        names = sorted((n for n in gains if gains[n] * sign > 0), key=lambda n: -abs(gains[n]))
        more = f" and {len(names) - 2} more" if len(names) > 2 else ""
        return ", ".join(f"{name} {points(gains[name])}" for name in names[:2]) + more or "none"

    return [f"Bots that gain: {listed(1)}. Bots that lose: {listed(-1)}."] if gains else []


def rule_label(finding: dict[str, Any]) -> str:
    """The rule, with the variant's name if that is about something else."""
    is_plain = finding["variant"] in (BASE, f"catch_up={finding['rule']}")
    return str(finding["rule"]) if is_plain else f"{finding['rule']} ({finding['variant']})"


def catch_up_by_rule(stored: Stored) -> list[str]:
    """What each catch-up rule changes against `none`, over all the table sizes."""
    by_rule = defaultdict(list)
    for finding in stored.findings:
        by_rule[rule_label(finding)].append(finding)
    return [
        f"`{rule}` {_verdicts(found)}. "
        f"The first across the line loses {_span(found, 'upset_rate', '.1%')} of games, "
        f"and a game takes {_span(found, 'added_turns', '.1f')} turns more."
        for rule, found in by_rule.items()
    ]


def _verdicts(found: list[dict[str, Any]]) -> str:
    sizes = defaultdict(list)
    for finding in found:
        sizes[_VERDICTS[finding["verdict"]]].append(finding["players"])
    clauses = (
        verdict.format("it" if number else "the first seat's edge")
        + f" at {_sizes(players, 'and')} players"
        for number, (verdict, players) in enumerate(sizes.items())
    )
    before, after = (_span(found, f"edge_{when}", "+.1f", 100) for when in ("before", "after"))
    return f"{', and '.join(clauses)}. The edge is {after} points with it, and {before} without"


def _span(found: list[dict[str, Any]], key: str, format: str, unit: int = 1) -> str:
    values = [unit * finding[key][0] for finding in found]
    return " to ".join(dict.fromkeys(f"{end(values):{format}}" for end in (min, max)))


def uncompared_catch_up(stored: Stored) -> list[str]:
    """What can be said of a catch-up rule that was not played against `none`."""
    rows = main_heat(stored, "catch_up").to_dicts() if "catch_up" in stored.tables else []
    return [
        f"Under `{row['rule']}` the first across the line loses {row['upset_rate']:.1%} of games. "
        "To see what the rule changes, add `compare: {catch_up: [none]}`."
        for row in rows
        if row["rule"] != "none" and not stored.findings
    ]


def other_variants(stored: Stored) -> list[str]:
    """A sentence for each variant that the catch-up findings do not cover."""
    if "effects" not in stored.tables:
        return []
    effects = stored.tables["effects"].filter(players=pl.col("players").min())
    sentences = []
    for (variant,), rows in effects.group_by("variant", maintain_order=True):
        if stored.findings and str(variant).startswith("catch_up="):
            continue
        turns = rows.filter(measure="mean_turns")["difference"][0]
        seat = rows.filter(measure="seat_win_rate").row(0, named=True)
        clear = rows.filter((pl.col("low") > 0) | (pl.col("high") < 0), measure="win_rate")
        length = f"{abs(turns):.2f} turns {'shorter' if turns < 0 else 'longer'}"
        game = f"a game{_at_size(stored, seat['players'])}"
        sentence = (
            f"With {variant}, {game} is {length}, and {game_of(stored).first_seat}'s win rate "
            f"changes by {points(seat['difference'])} points "
            f"({points(seat['low'])} to {points(seat['high'])})."
        )
        gains = dict(zip(clear["subject"], clear["difference"], strict=True))
        sentences.append(" ".join([sentence, *_gains(gains)]))
    return sentences
