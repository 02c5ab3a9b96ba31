"""A game, its rules and its bots as a command or a Python function is given them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simulator.common.observer import Observer
from simulator.config.model import Config, read_config, seed_of
from simulator.config.values import listed
from simulator.engine.setting import Setting
from simulator.errors import InputError, RunError
from simulator.games import Game
from simulator.planning.entrants import Entrant
from simulator.planning.house_rules import BASE, require_fit
from simulator.planning.lookup import Lookup
from simulator.planning.plan import Plan
from simulator.tournament.idle import warn_of_idle_rules
from simulator.workers.jobs import Timeouts
from simulator.workers.pool import Pool, local_pool
from simulator.workers.spawning import stop_unused

Paths = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class Match:
    """A tournament's defaults, such as its limits on turns and time, hold here too."""

    config: Config
    pool: Pool
    lookup: Lookup
    rules: Any

    @property
    def game(self) -> Game:
        return self.lookup.game

    def plan(self, entrants: Sequence[Entrant]) -> Plan:
        return Plan(self.config, self.game, {BASE: self.rules}, list(entrants))

    def setting(self, rotate: bool = False) -> Setting:
        """At its smallest table. Without a seed, each call draws one."""
        config, seed = self.config, seed_of(self.config)
        return Setting(self.game, self.rules, config.players[0], seed, rotate, config.max_turns)

    def sound_bot(self, entry: Any) -> Entrant:
        if isinstance(entry, Mapping) and len(self.lookup.entrants([entry])) > 1:
            raise InputError("a sweep is not one bot. Give each parameter one value.")
        bot = self.lookup.one_bot(entry)
        if bot.fault:
            raise RunError(f"{bot.name} failed: {bot.fault}")
        return bot


@contextmanager
def match_of(
    game: Any,
    rules: Mapping[str, Any] | None,
    load: Paths,
    observer: Observer,
    **keys: Any,
) -> Iterator[Match]:
    """`keys` are those of a config, such as `seed`, or `players` where there are not two."""
    config, _ = read_config(None, {"game": game, "strategies": [], **keys})
    with pool_for(config, None, observer) as pool:
        lookup = Lookup(game, listed(load), Path(), pool, observer.notice)
        chosen = lookup.rulebook.rules(rules)
        require_fit(chosen, config.players)
        match = Match(config, pool, lookup, chosen)
        if rules:
            warn_of_idle_rules(match.plan([]), observer)
        yield match


def pool_for(config: Config, scheduler: str | None, observer: Observer) -> Pool:
    timeouts = Timeouts(config.bot_timeout, config.prepare_timeout)
    if scheduler is not None or config.workers == 0:
        stop_unused()
    if scheduler is None:
        return local_pool(config.workers, timeouts, observer.compiling)
    from simulator.workers.cluster import ClusterPool

    return ClusterPool(scheduler, timeouts, observer.notice)
