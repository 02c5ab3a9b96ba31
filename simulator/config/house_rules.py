"""A game's house rules and their variants, read by the types in its rules class."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from simulator.config.origin import Refusal, at
from simulator.config.values import (
    as_switch,
    keyed,
    listed,
    shown,
    switch,
    unless_a_list,
    whole,
    word,
)
from simulator.games import Game

BASE = "base"
MOST_VARIANTS = 100


def house_rules(game: Game, given: Any, base: Any = None) -> Any:
    """`base`, or the default rules, changed first by `preset` and then by the other keys."""
    given = _known_rules(game, given)
    if "preset" in given:
        with at("preset"):
            given = {**game.presets[word("preset", given.pop("preset"), game.presets)], **given}
    return _changed(base or game.rules(), given)


def variants(game: Game, base: Any, compare: Any) -> dict[str, Any]:
    """The rules by the name of each variant, `base` first."""
    found = {BASE: base}
    for key, values in _known_rules(game, compare).items():
        with at(key):
            for change in _changes(key, values):
                rules = house_rules(game, change, base)
                found[_name(game, rules, change)] = rules
                if len(found) > MOST_VARIANTS:
                    raise Refusal(f"a run can have at most {MOST_VARIANTS} variants.")
    return found


def flattened(rules: Any) -> dict[str, Any]:
    """Each rule's value, with dotted names for those within a group."""
    flat: dict[str, Any] = {}
    for name, value in dataclasses.asdict(rules).items():
        flat |= (
            {f"{name}.{k}": v for k, v in value.items()} if type(value) is dict else {name: value}
        )
    return flat


def as_typed(value: Any) -> str:
    return str(value).lower()


def _known_rules(game: Game, given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        grouped: dict[Any, Any] = {}
        for key, value in given.items():
            group, _, inner = str(key).partition(".")
            if group in grouped and not (inner and isinstance(grouped[group], Mapping)):
                raise Refusal(f"`{group}` is set twice. Remove one.", (key,))
            grouped[group] = {**grouped.get(group, {}), inner: value} if inner else value
        given = grouped
        for name in flattened(game.rules()):
            if (inner := name.partition(".")[2]) and inner in given:
                raise Refusal(f"`{inner}` belongs in a group. Write `{name}`.", (inner,))
    names = [field.name for field in dataclasses.fields(game.rules)]
    return keyed(f"{game.title} rule", given, names + ["preset"] * bool(game.presets))


def _changes(key: str, values: Any) -> Iterator[dict[str, Any]]:
    if isinstance(values, Mapping):
        for inner, choices in values.items():
            yield from ({key: change} for change in _changes(inner, choices))
    elif not listed(values):
        raise Refusal(f"`{key}` needs a list of values to compare, but is {shown(None)}.")
    else:
        yield from ({key: value} for value in listed(unless_a_list(key, values)))


def _name(game: Game, rules: Any, change: dict[str, Any]) -> str:
    ((key, value),) = change.items()
    if key == "preset":
        return f"preset={word(key, value, game.presets)}"
    flat = flattened(rules)
    if key in flat:
        return f"{key}={as_typed(flat[key])}"
    inner = keyed(key, value, vars(getattr(rules, key)))
    return ",".join(f"{key}.{name}={as_typed(flat[f'{key}.{name}'])}" for name in inner) or key


def _changed(rules: Any, given: dict[str, Any]) -> Any:
    kinds = get_type_hints(type(rules), include_extras=True)
    changes = {}
    for name, value in given.items():
        with at(name):
            changes[name] = _value(rules, name, kinds[name], value)
    try:
        return dataclasses.replace(rules, **changes)
    except ValueError as error:
        raise Refusal(f"{error}.") from None


def _value(rules: Any, name: str, kind: Any, value: Any) -> Any:
    if kind is bool:
        return switch(name, value)
    if get_origin(kind) is Annotated:
        return whole(name, value, kind.__metadata__[0].least, kind.__metadata__[0].most)
    if dataclasses.is_dataclass(kind):
        group = getattr(rules, name)
        return _changed(group, keyed(f"{name} rule", value, vars(group)))
    if "none" in get_args(kind) and as_switch(value) is not None:
        return getattr(type(rules), name) if as_switch(value) else "none"
    return word(name, value, get_args(kind))
