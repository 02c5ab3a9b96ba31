"""A config with its entrants found: all that decides a run's results, but for the seed."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from simulator.bots.catalog import Catalog
from simulator.config.entrants import Entrant, entrants_of, files_to_load
from simulator.config.house_rules import BASE, flattened
from simulator.config.model import Config
from simulator.config.origin import Origin
from simulator.games import GAMES
from simulator.places import SHIPPED_BOTS
from simulator.tournament.observer import Observer
from simulator.tournament.schedule import check_size
from simulator.version import __version__
from simulator.workers.crew import Crew


@dataclass(frozen=True)
class Plan:
    config: Config
    entrants: list[Entrant]

    def resolved(self) -> dict[str, Any]:
        """The config as plain data, with every default and rule spelled out."""
        variants = {name: flattened(rules) for name, rules in self.config.compare.items()}
        return self.config.model_dump(exclude=_NOT_AS_GIVEN) | {
            "rules": variants.pop(BASE),
            "compare": variants,
            "strategies": [entrant.name for entrant in self.entrants],
        }

    @cached_property
    def digest(self) -> str:
        """The same for two plans only if, with one seed, they must give the same results."""
        recipes = [entrant.recipe for entrant in self.entrants]
        facts: list[Any] = [__version__, self.resolved(), [recipe.digest for recipe in recipes]]
        files = {file for r in recipes if r.source for file in r.source.files.values()}
        if any(b"simulator.strategies" in f for f in [*files, *(r.pickled for r in recipes)]):
            facts.append([path.read_bytes() for path in sorted(SHIPPED_BOTS.glob("*.py"))])
        return hashlib.blake2b(repr(facts).encode(errors="replace"), digest_size=16).hexdigest()


_NOT_AS_GIVEN = {"seed", "rules", "compare", "load", "strategies", "workers"}


def plan_of(config: Config, origin: Origin, crew: Crew, observer: Observer) -> Plan:
    """Raises `InputError` for whatever is still wrong with the config."""
    game = GAMES[config.game]
    folder = origin.file.parent if origin.file and "load" not in origin.overridden else Path()
    with origin.cited():
        catalog = Catalog(game, files_to_load(config.load, folder), crew.survey, observer.notice)
        entrants = entrants_of(config.strategies, game, catalog)
        check_size(config, len(entrants))
    return Plan(config, entrants)
