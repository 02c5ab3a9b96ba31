"""A config with its game, rules and entrants found: all but the seed that decides its results."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from dataclasses import field as attribute
from functools import cached_property
from pathlib import Path
from typing import Any

from simulator.bots.loading.reads import Reads
from simulator.bots.loading.recipe import Recipe
from simulator.common.observer import Observer
from simulator.common.places import SHIPPED_BOTS
from simulator.config.model import KEYS, Config, is_all
from simulator.config.origin import Origin, Refusal, at
from simulator.engine.setting import Setting
from simulator.games import Game
from simulator.games.farkle import LATER_SCORING, Scoring
from simulator.games.race_game import RaceGame
from simulator.games.rules import flattened
from simulator.planning.entrants import Entrant
from simulator.planning.house_rules import BASE, require_fit
from simulator.planning.lookup import Lookup
from simulator.planning.receipts import Receipt, left_out, less_what_was_read
from simulator.planning.sampling import Table
from simulator.planning.schedule import Schedule, check_size, schedule_of
from simulator.workers.pool import Pool

_RESULTS_VERSION = 1  # raise it when a correction changes what a seed gives
_NOT_AS_GIVEN = {
    *("game", "seed", "rules", "compare", "variants", "load", "strategies", "against", "names"),
    *("record_turns", "workers"),
}


@dataclass(frozen=True)
class Plan:
    config: Config
    game: Game
    variants: dict[str, Any]  # the rules by name, `base` first
    entrants: list[Entrant]  # with the bot of `against` last
    receipts: tuple[Receipt, ...] = ()  # what became of each file in `load`
    reads: Reads = attribute(default_factory=Reads)  # it grows as the bots play

    def schedule(
        self, seed: int, entrants: int, tables: dict[int, list[Table]] | None = None
    ) -> Schedule:
        return schedule_of(self.config, self.game, self.variants, seed, entrants, tables)

    def unseeded_settings(self) -> Iterator[Setting]:
        """One for each variant and table size, in which to prepare the bots."""
        for rules, players in itertools.product(self.variants.values(), self.config.players):
            yield Setting(self.game, rules, players, 0, False, self.config.max_turns)

    def is_field(self, number: int) -> bool:
        return self.config.against is not None and number == len(self.entrants) - 1

    @property
    def handicaps(self) -> dict[str, Recipe]:
        races = self.variants.values() if self.game.is_race else ()
        return {rules.handicap: rules._handicap for rules in races if rules._handicap}

    @property
    def rule_recipes(self) -> list[Recipe]:
        """Each handicap as the variants come to it, then the game if it is a user's."""
        own_game = [self.game.scorer] if isinstance(self.game.scorer, Recipe) else []
        return [*self.handicaps.values(), *own_game]

    @property
    def recipes(self) -> list[Recipe]:
        return [*(entrant.recipe for entrant in self.entrants), *self.rule_recipes]

    def receipts_by_now(self) -> list[Receipt]:
        sources = {recipe.source for recipe in self.recipes if recipe.source}
        return less_what_was_read(self.receipts, map(self.reads.completed, sources))

    def tell_left_out(self, observer: Observer) -> None:
        """Best done late, when the bots have shown which files are theirs."""
        if any(map(is_all, self.config.strategies)):
            for notice in left_out(self.receipts_by_now()):
                observer.notice(notice)
        for receipt in (receipt for receipt in self.receipts if receipt.note):
            observer.notice(f"{receipt.handin.label}: {receipt.note}")

    def resolved(self) -> dict[str, Any]:
        """The config as plain data, with every default and rule spelled out."""
        variants = {name: flattened(rules) for name, rules in self.variants.items()}
        # Left out unless they are set, as in the runs of releases that did not have them.
        later = {
            "against": self.config.against is not None and self.entrants[-1].name,
            "record_turns": self.config.record_turns,
        }
        return {
            "game": self.game.name,
            **{key: getattr(self.config, key) for key in KEYS if key not in _NOT_AS_GIVEN},
            "rules": variants.pop(BASE),
            "compare": variants,
            "strategies": [entrant.name for entrant in self.entrants],
            **{key: value for key, value in later.items() if value},
        }

    @cached_property
    def digest(self) -> str:
        """The same for two plans only if one seed, and the same `reads`, give the same results."""
        recipes = [*(entrant.recipe for entrant in self.entrants), *self.handicaps.values()]
        facts: list[Any] = [
            _RESULTS_VERSION,
            beyond_defaults(self.resolved()),
            [recipe.digest for recipe in recipes],
        ]
        facts += [rules._throws.digest for rules in self.variants.values() if self.game.is_race]
        if self.game.is_race and any(rules._throws.rulings for rules in self.variants.values()):
            facts += [recipe.digest for recipe in self.rule_recipes]  # no graph shows these
        files = {file for r in recipes if r.source for file in r.source.files.values()}
        if any(b"simulator.strategies" in f for f in [*files, *(r.pickled for r in recipes)]):
            facts.append([path.read_bytes() for path in sorted(SHIPPED_BOTS.glob("*.py"))])
        return hashlib.blake2b(repr(facts).encode(errors="replace"), digest_size=16).hexdigest()


def beyond_defaults(resolved: dict[str, Any]) -> dict[str, Any]:
    """So that a config key or a rule of every race that is added later changes no earlier run."""

    def without(values: dict[str, Any], defaults: type) -> dict[str, Any]:
        plain = {n: list(v) if isinstance(v, tuple) else v for n, v in vars(defaults).items()}
        plain |= {f"scoring.{key}": getattr(Scoring, key) for key in LATER_SCORING}
        given = {n: list(v) if isinstance(v, tuple) else v for n, v in values.items()}
        return {n: v for n, v in given.items() if n not in plain or v != plain[n]}

    variants = {name: without(rules, RaceGame) for name, rules in resolved["compare"].items()}
    rules = {"rules": without(resolved["rules"], RaceGame), "compare": variants}
    return without(resolved, Config) | rules


def plan_of(config: Config, origin: Origin, pool: Pool, observer: Observer) -> Plan:
    """Raises `InputError` for whatever is still wrong with the config."""
    folder = origin.file.parent if origin.file and "load" not in origin.overridden else Path()
    with origin.cited():
        lookup = Lookup(config.game, config.load, folder, pool, observer.notice, config.names)
        with at("rules"):
            base = lookup.rulebook.rules(config.rules)
            with at("head_start"):
                require_fit(base, config.players)
        with at("compare"):
            variants = lookup.rulebook.variants(base, config.compare)
            for rules in variants.values():
                require_fit(rules, config.players)
        with at("variants"):
            variants = lookup.rulebook.named_variants(variants, config.variants, config.players)
        if config.record_turns and not lookup.game.is_race:
            problem = f"turns are recorded only in a race, and {lookup.game.title} is none"
            raise Refusal(f"{problem}. Use `record_games`.", ("record_turns",))
        entrants = lookup.entrants(config.strategies)
        if config.against is not None:
            entrants = _with_field(entrants, config, lookup)
        check_size(config, len(variants), len(entrants))
    plan = Plan(config, lookup.game, variants, entrants, reads=pool.reads)
    entered = [entrant for number, entrant in enumerate(entrants) if not plan.is_field(number)]
    return replace(plan, receipts=tuple(lookup.receipts(entered, plan.recipes)))


def _with_field(entrants: list[Entrant], config: Config, lookup: Lookup) -> list[Entrant]:
    field = _field(config.against, lookup)
    listed = [entry for entry in config.strategies if not is_all(entry)]
    if len(listed) < len(config.strategies):  # `all` does not mean the field itself
        named = {e.name for e in lookup.entrants(listed)} if listed else set()
        entrants = [e for e in entrants if e.recipe != field.recipe or e.name in named]
    while field.name in {entrant.name for entrant in entrants}:
        field = replace(field, name=f"{field.name} (field)")
    return [*entrants, field]


def _field(given: Any, lookup: Lookup) -> Entrant:
    try:
        found = [] if is_all(given) or isinstance(given, list) else lookup.entrants([given])
    except Refusal as refusal:
        raise Refusal(str(refusal), ("against",)) from None
    if len(found) != 1:
        raise Refusal(
            f"`against` takes one bot, such as `{lookup.game.reference_bot}`.", ("against",)
        )
    field = found[0]
    if field.fault:
        raise Refusal(f"`{field.name}` cannot be loaded. {field.fault}", ("against",))
    return field
