"""A game's house rules and their variants, from what a user typed to what the engine plays."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from simulator.bots.faults import Fault, said_at
from simulator.bots.loading.recipe import Recipe, recipe_of
from simulator.common.words import counted, is_one_line
from simulator.config.origin import Refusal, at
from simulator.config.values import keyed, listed, shown, unless_a_list, word
from simulator.errors import InputError
from simulator.games import Game
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.house_ruling import graph_rules, throws_under
from simulator.games.playable import largest_bank
from simulator.games.race import RaceRules
from simulator.games.race_game import RaceGame
from simulator.games.rule_reader import RuleReader
from simulator.games.rule_reader import as_typed as as_typed
from simulator.games.rules import flattened
from simulator.games.throws import Throws

BASE = "base"
MOST_VARIANTS = 100
_READ_ANY_NAME = {"getattr", "vars", "__dict__", "attrgetter"}


def _no_handicaps(given: Any) -> tuple[str, Recipe]:
    raise InputError("no handicap can be looked up here.")


class Rulebook(RuleReader):
    """`find_handicap` gives a name and a recipe. `tabulate` runs a user's game, in a worker."""

    def __init__(
        self,
        game: Game,
        find_handicap: Callable[[Any], tuple[str, Recipe]] = _no_handicaps,
        tabulate: Callable[[Recipe, dict[str, Any]], Throws | Fault] | None = None,
    ) -> None:
        self.game, self._find_handicap, self._tabulate = game, find_handicap, tabulate
        self._handicaps: dict[str, Recipe] = {}
        self._graphs: dict[str, Throws] = {}
        try:
            super().__init__(game.title, game.house_rules, game.presets)
        except InputError as error:
            raise InputError(said_at(game.place, str(error))) from None

    def rules(self, given: Any, base: Any = None) -> Any:
        values = self.values(given, base)
        return self._race_rules(values) if self.game.is_race else BasicDiceRules(**values)

    def variants(self, base: Any, compare: Any) -> dict[str, Any]:
        """The rules by the name of each variant, `base` first."""
        found = {BASE: base}
        for key, values in self._known(compare).items():
            with at(key):
                for change in _changes(key, values):
                    rules = self.rules(change, base)
                    found[self._name(rules, change)] = rules
                    _require_few(found)
        return found

    def named_variants(
        self, variants: dict[str, Any], given: Any, sizes: Sequence[int]
    ) -> dict[str, Any]:
        """After these variants, the given ones, each of which changes the base rules."""
        found = dict(variants)
        if not isinstance(given, Mapping | None):
            example = "`Kind: {head_start: 4}`"
            raise Refusal(f"give each variant a name and its rules, as in {example}.")
        for key, changes in (given or {}).items():
            with at(key):
                if not (name := str(key).strip()) or not is_one_line(name) or len(name) > 100:
                    raise Refusal("a variant's name must be one line, of at most 100 characters.")
                if name in found:
                    taken = "the rules without any change" if name == BASE else "another variant"
                    raise Refusal(f"`{name}` already stands for {taken}. Choose another name.")
                if name in self.game.house_rules and not isinstance(changes, Mapping):
                    example = f"`Other: {{{name}: ...}}`"
                    raise Refusal(f"`{name}` is a rule. Name the variant first, as in {example}.")
                found[name] = self.rules(changes, variants[BASE])
                require_fit(found[name], sizes)
                _require_few(found)
        return found

    def _name(self, rules: Any, change: dict[str, Any]) -> str:
        ((key, value),) = change.items()
        if key == "preset":
            return f"preset={word(key, value, self.game.presets)}"
        flat = flattened(rules)
        if key in flat:
            return f"{key}={as_typed(flat[key])}"
        inner = keyed(key, value, self.game.house_rules[key].members)
        return (
            ",".join(f"{key}.{name}={as_typed(flat.get(f'{key}.{name}'))}" for name in inner) or key
        )

    def _handicap(self, given: Any) -> str:
        name, recipe = self._find_handicap(given)
        while self._handicaps.setdefault(name, recipe).identity != recipe.identity:
            name += "'"
        return name

    def _race_rules(self, values: dict[str, Any]) -> RaceRules:
        game, handicap = self.game, self._handicaps.get(values["handicap"])
        # Variants share a graph with a state, which is slow to find, unless the game may tell.
        key = graph_rules(values, values if game.read & _READ_ANY_NAME else game.read)
        throws = self._graphs.get(key) or self._throws(values)
        if throws.has_state:
            self._graphs[key] = throws
        is_shipped = isinstance(game.scorer, RaceGame) and throws.rulings
        referee = recipe_of(game.scorer) if is_shipped else game.scorer
        rules = RaceRules._of(game.title, values, throws, game.own_names, handicap, referee)
        _require_a_bank(rules, game)
        return rules

    def _throws(self, values: dict[str, Any]) -> Throws:
        scorer = self.game.scorer
        if isinstance(scorer, RaceGame):
            return throws_under(scorer, values)
        assert self._tabulate
        if isinstance(throws := self._tabulate(scorer, values), Fault):
            raise Refusal(f"{self.game.title} cannot be played. {throws}".rstrip(".") + ".")
        return throws


def _require_few(variants: dict[str, Any]) -> None:
    if len(variants) > MOST_VARIANTS:
        raise Refusal(f"a run can have at most {MOST_VARIANTS} variants.")


def require_fit(rules: Any, sizes: Sequence[int]) -> None:
    """Refuse a head start that does not suit a table size."""
    for size in sizes if isinstance(rules, RaceRules) else ():
        starts, typed = rules._starts(size), f"`head_start: {as_typed(rules.head_start)}`"
        if len(starts) != size:
            cure = "List a score for each seat, or give one number, which suits any size"
            raise Refusal(
                f"{typed} is for {counted(len(starts), 'seat')}, but {size} play. {cure}."
            )
        _require_a_hit(rules, starts)
        if max(starts) >= rules.finish_line and not rules._race.rounds:
            seat = starts.index(max(starts)) + 1
            problem = (
                f"{typed} starts seat {seat} of {size} on {max(starts):,}, across the finish line"
            )
            raise Refusal(f"{problem}. Lower it, or raise `target`.")


def _require_a_hit(rules: RaceRules, starts: Sequence[int]) -> None:
    step = math.gcd(rules._throws.step, rules._race.bust_penalty, rules._race.lowest_score)
    missing = [rules.target - start for start in starts if (rules.target - start) % step]
    if rules.finish == "exact" and missing and not rules._referees:
        problem = f"all points are multiples of {step:,}, so nobody can make exactly {missing[0]:,}"
        raise Refusal(f"{problem}. Change `target` or `head_start`, or drop `finish: exact`.")


def _require_a_bank(rules: RaceRules, game: Game) -> None:
    most = largest_bank(rules._throws, max(rules.entry, rules.least_bank, 1))
    where = " ({}, line {})".format(*game.place) if game.place[1] else ""
    if not most:
        problem = f"every option forces another roll{where}, so nobody can bank"
        raise Refusal(f"{problem}. Leave `must_roll` out of some.")
    entry = 0 if any(rules._starts(2)) else rules.entry
    for name, least in ("entry", entry), ("least_bank", rules.least_bank):
        if most < least:
            raise Refusal(
                f"no turn can make more than {most:,.0f} points{where}, so nobody can reach "
                f"{'an' if name == 'entry' else 'a'} `{name}` of {least:,}. Lower `{name}`."
            )


def _changes(key: str, values: Any) -> Iterator[dict[str, Any]]:
    if isinstance(values, Mapping) and key != "handicap":
        for inner, choices in values.items():
            yield from ({key: change} for change in _changes(inner, choices))
    elif not listed(values):
        raise Refusal(f"`{key}` needs a list of values to compare, but is {shown(None)}.")
    else:
        yield from ({key: value} for value in listed(unless_a_list(key, values)))
