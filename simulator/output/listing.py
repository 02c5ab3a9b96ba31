"""What `simulate list` shows."""

import dataclasses
from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from simulator.bots.catalog import Catalog, Found, Surveyor
from simulator.bots.faults import Fault
from simulator.config.house_rules import as_typed
from simulator.config.locating import bundled_configs
from simulator.games import Game
from simulator.output.columns import columns


def listing(games: list[Game], survey: Surveyor) -> str:
    lines = []
    for game in games:
        lines.append(f"{game.title} bots (game: {game.name})")
        for bot in sorted(Catalog(game, [], survey, print).available(), key=lambda bot: bot.name):
            lines += _bot(bot)
        rules = list(_rules(game.rules()))
        rules += [["preset", "", " | ".join(game.presets)]] * bool(game.presets)
        lines += ["", f"{game.title} house rules, with their defaults", *columns(rules, "<<<"), ""]
    configs = [
        [f"configs/{config.name}", config.read_text("utf-8").partition("\n")[0].lstrip("# ")]
        for config in bundled_configs()
    ]
    return "\n".join([*lines, "Bundled configs", *columns(configs, "<<")])


def _bot(found: Found) -> list[str]:
    if isinstance(found.bot, Fault):
        return [f"  {found.name}", f"      Broken: {found.bot}"]
    given = (f"{n}={p.default}" if p.default else n for n, p in found.bot.parameters.items())
    name = f"  {found.name}({', '.join(given)})".removesuffix("()")
    return [name] + [f"      {found.bot.summary}"] * bool(found.bot.summary)


def _rules(rules: Any, prefix: str = "") -> Iterator[list[str]]:
    for name, kind in get_type_hints(type(rules), include_extras=True).items():
        value = getattr(rules, name)
        if dataclasses.is_dataclass(value):
            yield from _rules(value, f"{name}.")
        elif get_origin(kind) is Annotated:
            limits = kind.__metadata__[0]
            yield [prefix + name, str(value), f"{limits.least:,} to {limits.most:,}"]
        else:
            yield [prefix + name, as_typed(value), " | ".join(get_args(kind) or ("true", "false"))]
