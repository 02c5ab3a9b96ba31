"""A game's house rules and their variants, from what a user typed to what the engine plays."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from simulator.bots.faults import Fault, said_at
from simulator.bots.loading.recipe import Recipe
from simulator.common.words import counted, is_one_line
from simulator.config.origin import Refusal, at
from simulator.config.values import (
    as_number,
    as_switch,
    keyed,
    listed,
    shown,
    switch,
    unless_a_list,
    whole,
    word,
)
from simulator.errors import InputError
from simulator.games import Game
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.house_ruling import under
from simulator.games.race import RaceRules
from simulator.games.race_game import RaceGame
from simulator.games.rules import BILLION, Rule, Rules, flattened, values_of
from simulator.games.tabulating import BadGame, BadThrow, largest_bank, tabulate
from simulator.games.throws import Throws

BASE = "base"
MOST_VARIANTS = 100


def _no_handicaps(given: Any) -> tuple[str, Recipe]:
    raise InputError("no handicap can be looked up here.")


class Rulebook:
    """`find_handicap` gives a name and a recipe. `tabulate` runs a user's game, in a worker."""

    def __init__(
        self,
        game: Game,
        find_handicap: Callable[[Any], tuple[str, Recipe]] = _no_handicaps,
        tabulate: Callable[[Recipe, dict[str, Any]], Throws | Fault] | None = None,
    ) -> None:
        self.game, self._find_handicap, self._tabulate = game, find_handicap, tabulate
        self._handicaps: dict[str, Recipe] = {}
        try:
            self._defaults = self._read(game.house_rules, {}, _defaults_of(game.house_rules))
        except InputError as error:
            raise InputError(said_at(game.place, str(error))) from None

    def rules(self, given: Any, base: Any = None) -> Any:
        """`base`, or the default rules, changed first by `preset` and then by the other keys."""
        given = self._known(given)
        if "preset" in given:
            with at("preset"):
                preset = self.game.presets[word("preset", given.pop("preset"), self.game.presets)]
            given = self._known(preset) | given
        before = values_of(base) if base else self._defaults
        values = self._read(self.game.house_rules, before, given)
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

    def _known(self, given: Any) -> dict[str, Any]:
        game = self.game
        if isinstance(given, Mapping):
            grouped: dict[Any, Any] = {}
            for key, value in given.items():
                group, _, inner = str(key).partition(".")
                if group in grouped and not (inner and isinstance(grouped[group], Mapping)):
                    raise Refusal(f"`{group}` is set twice. Remove one.", (key,))
                grouped[group] = {**grouped.get(group, {}), inner: value} if inner else value
            given = grouped
            for group, rule in game.house_rules.items():
                for inner in (rule.members.keys() & given.keys()) - game.house_rules.keys():
                    raise Refusal(
                        f"`{inner}` belongs in a group. Write `{group}.{inner}`.", (inner,)
                    )
        return keyed(
            f"{game.title} rule", given, [*game.house_rules, *["preset"] * bool(game.presets)]
        )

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

    def _read(
        self, rules: Mapping[str, Rule], before: dict[str, Any], given: Mapping[str, Any]
    ) -> dict[str, Any]:
        values = dict(before)
        for name, value in given.items():
            with at(name):
                values[name] = self._value(name, rules[name], before.get(name), value)
        return values

    def _value(self, name: str, rule: Rule, before: Any, value: Any) -> Any:
        match rule.kind:
            case "switch":
                return switch(name, value)
            case "whole":
                return whole(name, value, rule.limits.least, rule.limits.most)
            case "number" if (number := as_number(value)) is not None:
                return float(number)
            case "text" if isinstance(value, str):
                return str(value)
            case "word":
                return _choice(name, rule, value)
            case "wholes":
                return _wholes(name, value, -BILLION)
            case "head_start" if isinstance(value, list | tuple) or re.search(
                r"\[|,(?!000\b)", str(value)
            ):
                return _wholes(name, unless_a_list(name, value), 0)
            case "head_start":
                return whole(name, value, 0, BILLION)
            case "handicap":
                return self._handicap(value)
            case "group":
                given = keyed(f"{name} rule", value, rule.members)
                members = self._read(rule.members, values_of(before) if before else {}, given)
                return Rules.of(name.title(), members)
        wanted = "a number" if rule.kind == "number" else "text"
        raise Refusal(f"`{name}` must be {wanted}, but is {shown(value)}.")

    def _handicap(self, given: Any) -> str:
        if given is None or str(given).strip().lower() == "none" or as_switch(given) is False:
            return "none"
        name, recipe = self._find_handicap(given)
        while self._handicaps.setdefault(name, recipe).identity != recipe.identity:
            name += "'"
        return name

    def _race_rules(self, values: dict[str, Any]) -> RaceRules:
        handicap = self._handicaps.get(values["handicap"])
        rules = RaceRules._of(self.game.title, values, self._throws(values), handicap)
        _require_a_bank(rules, self.game)
        return rules

    def _throws(self, values: dict[str, Any]) -> Throws:
        scorer = self.game.scorer
        if isinstance(scorer, RaceGame):
            try:
                return tabulate(under(scorer, values))
            except BadGame as error:
                raise Refusal(f"{error}.") from None
            except BadThrow as error:
                raise Refusal(f"for the throw {error.throw}, {error}.") from None
        assert self._tabulate
        if isinstance(throws := self._tabulate(scorer, values), Fault):
            raise Refusal(f"{self.game.title} cannot be played. {throws}".rstrip(".") + ".")
        return throws


def _require_few(variants: dict[str, Any]) -> None:
    if len(variants) > MOST_VARIANTS:
        raise Refusal(f"a run can have at most {MOST_VARIANTS} variants.")


def as_typed(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(as_typed, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def require_fit(rules: Any, sizes: Sequence[int]) -> None:
    """Refuse a head start that does not suit a table size."""
    for size in sizes if isinstance(rules, RaceRules) else ():
        starts, typed = rules._starts(size), f"`head_start: {as_typed(rules.head_start)}`"
        if len(starts) != size:
            cure = "List a score for each seat, or give one number, which suits any size"
            raise Refusal(
                f"{typed} is for {counted(len(starts), 'seat')}, but {size} play. {cure}."
            )
        if max(starts) >= rules.finish_line:
            seat = starts.index(max(starts)) + 1
            problem = (
                f"{typed} starts seat {seat} of {size} on {max(starts):,}, across the finish line"
            )
            raise Refusal(f"{problem}. Lower it, or raise `target`.")


def _require_a_bank(rules: RaceRules, game: Game) -> None:
    most = largest_bank(rules._throws)
    where = " ({}, line {})".format(*game.place) * bool(game.place[1])
    if not most:
        problem = f"every option forces another roll{where}, so nobody can bank"
        raise Refusal(f"{problem}. Leave `must_roll` out of some.")
    for name, least in (
        ("entry", rules.entry * (not any(rules._starts(2)))),
        ("least_bank", rules.least_bank),
    ):
        if most < least:
            raise Refusal(
                f"no turn can make more than {most:,.0f} points{where}, so nobody can reach "
                f"{'an' if name == 'entry' else 'a'} `{name}` of {least:,}. Lower `{name}`."
            )


def _defaults_of(rules: Mapping[str, Rule]) -> dict[str, Any]:
    return {
        n: _defaults_of(r.members) if r.kind == "group" else r.default for n, r in rules.items()
    }


def _choice(name: str, rule: Rule, value: Any) -> Any:
    choices = {as_typed(choice): choice for choice in rule.choices}
    if "none" in choices and as_typed(value) not in choices and as_switch(value) is not None:
        if as_switch(value) and rule.default == "none":
            raise Refusal(
                f"`{name}` needs a name, not {shown(value)}. Choose from {', '.join(choices)}."
            )
        return rule.default if as_switch(value) else "none"
    return choices[
        word(name, as_typed(value) if isinstance(value, int | float) else value, choices)
    ]


def _wholes(name: str, value: Any, least: int) -> tuple[int, ...]:
    if isinstance(value, str):
        value = [part for part in re.split(r"[,\s]+", value.strip("[]() ")) if part]
    items = list(value) if isinstance(value, range) else listed(value)
    return tuple(whole(name, item, least, BILLION) for item in items)


def _changes(key: str, values: Any) -> Iterator[dict[str, Any]]:
    if isinstance(values, Mapping) and key != "handicap":
        for inner, choices in values.items():
            yield from ({key: change} for change in _changes(inner, choices))
    elif not listed(values):
        raise Refusal(f"`{key}` needs a list of values to compare, but is {shown(None)}.")
    else:
        yield from ({key: value} for value in listed(unless_a_list(key, values)))
