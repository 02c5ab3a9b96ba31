"""What `simulate list` shows."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path

from simulator.bots.faults import Fault
from simulator.common.words import shortened
from simulator.config.locating import bundled_configs
from simulator.errors import InputError
from simulator.games import GAMES
from simulator.games.rules import BILLION, Rule
from simulator.planning.catalog import Catalog, Found
from simulator.planning.house_rules import as_typed
from simulator.planning.lookup import Lookup
from simulator.report.columns import columns
from simulator.workers.pool import Pool

_VALUES = {
    "switch": "true | false",
    "number": "a number",
    "text": "text",
    "wholes": "a list of whole numbers",
    "head_start": "points for each seat over the one before, or a list of scores",
    "handicap": "none, or a handicap",
}


def listing(game: str | None, load: list[Path], pool: Pool) -> str:
    first = Lookup(game or "pig", load, Path(), pool, print)
    own = [found.name for found in first.own_games if not isinstance(found.bot, Fault)]
    lines = []
    for name in [game] if game else dict.fromkeys([*GAMES, *own]):
        try:
            lines += _game(first.for_game(name), lists_bots=bool(game))
        except InputError as error:
            lines += [f"{name} is broken: {error}", ""]
    if first.game.is_race:
        lines += ["Handicaps, for any race", *_entries(first.handicaps), ""]
    configs = [
        [f"configs/{config.name}", config.read_text("utf-8").partition("\n")[0].lstrip("# ")]
        for config in bundled_configs()
    ]
    return "\n".join([*lines, "Bundled configs", *columns(configs, "<<")])


def _game(lookup: Lookup, lists_bots: bool) -> list[str]:
    game = lookup.game
    bots = [f"  Any bot for a race, for Greedy or for Pig: see `simulate list {game.name}`."]
    if lists_bots or game.families[0] != "race":
        bots = _entries(lookup.bots)
    rules = list(_rules(game.house_rules))
    if game.presets:
        rules.append(["preset", "", " | ".join(game.presets)])
    summary = [f"{game.title}: {game.summary}"] if game.summary else []
    return [
        *summary,
        f"{game.title} bots (game: {game.name})",
        *bots,
        "",
        f"{game.title} house rules, with their defaults",
        *columns(rules, "<<<"),
        "",
    ]


def _entries(catalog: Catalog) -> list[str]:
    found = sorted(catalog.available(), key=lambda one: one.name)
    return [line for one in found for line in _entry(one, shows_broken=bool(catalog.kind.title))]


def _entry(found: Found, shows_broken: bool) -> list[str]:
    if isinstance(found.bot, Fault):
        return [f"  {found.name}", f"      Broken: {found.bot}"] if shows_broken else []
    given = (f"{n}={p.default}" if p.default else n for n, p in found.bot.parameters.items())
    name = f"  {found.name}({', '.join(given)})".removesuffix("()")
    return [name, f"      {found.bot.summary}"] if found.bot.summary else [name]


def _rules(rules: Mapping[str, Rule], prefix: str = "") -> Iterator[list[str]]:
    for name, rule in rules.items():
        values = _VALUES.get(rule.kind) or " | ".join(map(as_typed, rule.choices))
        if rule.kind == "whole":
            least, most, or_none = astuple(rule.limits)
            values = "a whole number" if -least == most == BILLION else f"{least:,} to {most:,}"
            if or_none:
                values = f"none, or {values}"
        if rule.kind == "group":
            yield from _rules(rule.members, f"{name}.")
        else:
            yield [prefix + name, shortened(as_typed(rule.default), 40), values]
