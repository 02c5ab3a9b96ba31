"""The facts of a stored run that its words and charts are made from, and its warnings."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from simulator.analysis.verdicts import MOST_UNFINISHED
from simulator.common.words import counted, listed
from simulator.games import GAMES
from simulator.games.game import Game
from simulator.planning.house_rules import BASE
from simulator.report.notation import Measured, sizes
from simulator.storage.stored import Stored

STATUSES = {
    "ranked": "ranked",
    "disqualified": "disqualified",
    "no_bot": "with no bot",
    "not_read": "not read",
}
EXCUSED = "Each round excuses the player with the best hand, and the last one left buys."


def game_of(stored: Stored) -> Game:
    name = stored.run["config"]["game"]
    return Game(name, stored.run["own_game"]) if stored.run.get("own_game") else GAMES[name]


def table_sizes(stored: Stored) -> list[int]:
    return sorted(set(stored.tables["summary"]["players"]))


def rows_of(stored: Stored, table: str) -> list[dict[str, Any]]:
    """Empty if the run lacks the table."""
    return stored.tables[table].to_dicts() if table in stored.tables else []


def has_rounds(stored: Stored) -> bool:
    return any("rounds" in finding for finding in stored.findings)


def main_heat(stored: Stored, table: str) -> pl.DataFrame:
    """A table's rows for the base rules at the smallest table size."""
    players = stored.tables["summary"]["players"].min() or 0  # nothing may have been played
    return stored.tables[table].filter(variant=BASE, players=players)


def is_league(stored: Stored) -> bool:
    """Whether there are entrants to compare with each other."""
    return len(main_heat(stored, "standings")) > 1


def field_bot(stored: Stored) -> str:
    """The bot that fills the other seats under `against`."""
    return str(stored.run["config"].get("against") or "")


def has_rivals(stored: Stored) -> bool:
    """Whether a win rate says anything: it does not for one entrant against its own copies."""
    return is_league(stored) or bool(field_bot(stored))


def wins_heading(stored: Stored) -> str:
    return "excused first" if game_of(stored).forfeit else "wins"


def rate_in(row: Mapping[str, Any], column: str = "win_rate") -> Measured:
    return Measured(row[column], row["low"], row["high"])


def at_size(stored: Stored, *players: int) -> str:
    """Nothing, where the run has only one table size."""
    return f" with {sizes(players)}" if len(stored.run["config"]["players"]) > 1 else ""


def base_finding(stored: Stored, players: int | None = None) -> dict[str, Any]:
    """Empty for a run of format 1, whose findings were of another kind."""
    heat = BASE, players or table_sizes(stored)[0]
    found = (f for f in stored.findings if "levels" in f and (f["variant"], f["players"]) == heat)
    return next(found, {})


def headline(stored: Stored) -> str:
    run, field, files = stored.run, field_bot(stored), len(handin_statuses(stored))
    ranked = sum(not entrant["disqualified"] for entrant in run["entrants"])
    entrants = counted(ranked, "entrant")
    if field:
        entrants = f"{counted(max(ranked - 1, 0), 'entrant')} against {field}"
    if files:
        entrants = f"{counted(files, 'hand-in')}, {entrants} ranked"
    seats = sizes(run["config"]["players"], "or", str)
    games = counted(run["games"], "game")
    return f"{game_of(stored).title}: {games}, {entrants}, {seats}, seed {run['seed']}"


def handin_statuses(stored: Stored) -> dict[tuple[str, str | None], str]:
    """The best that became of each file of a contest. One file alone is no contest."""
    rows = rows_of(stored, "handins")
    worst_first = sorted(rows, key=lambda row: -list(STATUSES).index(row["status"]))
    # A zip may have two files of one name, which the run has copied under two.
    recipes = zip(stored.run["entrants"], stored.run.get("recipes", ()), strict=False)
    copies = {entrant["name"]: recipe.get("file") for entrant, recipe in recipes}
    statuses = {(row["file"], copies.get(row["strategy"])): row["status"] for row in worst_first}
    return statuses if len(statuses) > 1 else {}


def handins(stored: Stored) -> list[str]:
    tally = Counter(handin_statuses(stored).values())
    parts = [f"{tally[status]:,} {words}" for status, words in STATUSES.items() if tally[status]]
    return [f"{counted(tally.total(), 'hand-in')}: {listed(parts)}."] if tally else []


def last_rates(stored: Stored, players: int | None = None) -> dict[str, Measured]:
    if rates := base_finding(stored, players).get("last_rates"):
        return {name: Measured.of(rate) for name, rate in rates.items()}
    heat = {"variant": BASE, "players": players or table_sizes(stored)[0]}
    rows = stored.tables["standings"].filter(**heat).select("strategy", "last_rate")
    return {name: Measured(rate) for name, rate in rows.iter_rows()}


def audit(stored: Stored) -> str:
    if not (found := stored.run.get("audit")) or not found["games"]:
        return "These games were played by a version that made no audit."
    games, processor = counted(found["games"], "game"), found["processor"]
    if found["agreed"]:
        return f"Played again as plain Python, {games} agreed with the machine code ({processor})."
    return (
        "The fastest way of playing disagreed with plain Python, so none of its games count. "
        f"These figures are from a slower way ({processor}), which agreed in {games}."
    )


def caveats(stored: Stored) -> list[str]:
    """What would make the other findings mislead."""
    config, said = stored.run["config"], list(stored.doubts)
    if "audit" in stored.run and not stored.run["audit"]["agreed"]:
        said.append(audit(stored))
    if unfinished := int(stored.tables["summary"]["unfinished"].sum()):
        said.append(
            f"{unfinished:,} of {stored.run['games']:,} games were unfinished after "
            f"{config['max_turns']:,} turns (`max_turns`). They count as that long and as won by "
            "nobody, which lowers every win rate, the seats' too."
        )
    idle = _idle_variants(stored)
    if 0 < len(idle) < len(config["compare"]):  # if all are, the answer says so
        said.append(f"Every figure is the same as under the base rules for {listed(idle, 5)}.")
    if config["seating"] == "fixed" and has_rivals(stored):
        said.append(
            "Seating is fixed, so what is said of a seat includes the skill of those who sat in "
            "it, and an entrant's rate includes its seat's luck."
        )
    return said


def _idle_variants(stored: Stored) -> list[str]:
    """Those whose other rules changed nothing, at any table."""
    config, effects = stored.run["config"], stored.tables.get("effects")
    if effects is None:
        return []
    changed = set(effects.filter(pl.col("base").ne_missing(pl.col("value")))["variant"])
    others = (name for name, rules in config["compare"].items() if rules != config["rules"])
    return [f"`{name}`" for name in others if name not in changed]


def stalls(stored: Stored, players: int, variant: str = BASE) -> bool:
    """Whether so many games were unfinished that a share of all games would mislead."""
    summary = stored.tables["summary"].filter(variant=variant, players=players).row(0, named=True)
    return bool(summary["unfinished"] > MOST_UNFINISHED * summary["games"])
