"""Rules and bots as they are named on the command line, for commands that take no config."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from simulator.bots.catalog import Catalog, Surveyor
from simulator.config.entrants import Entrant, entrants_of, files_to_load
from simulator.config.house_rules import house_rules
from simulator.config.values import word
from simulator.errors import InputError, RunError
from simulator.games import GAMES, Game


def game_and_rules(game: str, rules: Sequence[str]) -> tuple[Game, Any]:
    """From GAME and each `--rule KEY=VALUE`."""
    chosen = GAMES[word("GAME", game, GAMES)]
    return chosen, house_rules(chosen, assignments(rules, "target=50"))


def assignments(texts: Sequence[str], example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise InputError(f"`{text}` is not KEY=VALUE. Write it like `{example}`.")
        if key in pairs:
            raise InputError(f"`{key}` is set twice. Remove one.")
        pairs[key] = value
    return pairs


def sound_entrants(
    game: Game,
    entries: Sequence[Any],
    load: Sequence[Path],
    survey: Surveyor,
    notice: Callable[[str], None],
) -> list[Entrant]:
    """From entries as in a config's `strategies`, and each `--load PATH`."""
    catalog = Catalog(game, files_to_load(list(load), Path()), survey, notice)
    entrants = entrants_of(list(entries), game, catalog)
    for entrant in entrants:
        if entrant.fault:
            raise RunError(f"{entrant.name} failed: {entrant.fault}")
    return entrants
