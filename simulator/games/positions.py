"""Positions that users build for unit tests: what is left out follows from what is given."""

from collections.abc import Collection, Mapping
from typing import Any

from simulator.common.words import suggestion
from simulator.errors import InputError
from simulator.games.rules import Rule
from simulator.games.tabulating import is_whole


def require_known(what: str, given: Collection[str], known: Collection[str]) -> None:
    for name in (name for name in given if name not in known):
        raise InputError(f"`{name}` is not a {what}. {suggestion(name, known)}")


def require_rules(given: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    require_known("house rule", given, rules)
    for name, value in given.items():
        rule = rules[name]
        if rule.kind == "word" and value not in rule.choices:
            choices = suggestion(str(value), map(str, rule.choices))
            raise InputError(f"`{name}` cannot be {value!r}. {choices}")
        if rule.kind == "whole" and not rule.limits.holds(value):
            wanted = f"a whole number from {rule.limits.least:,} to {rule.limits.most:,}"
            raise InputError(f"`{name}` must be {wanted}, but is {value!r}.")


def count_of(given: Mapping[str, Any], name: str, default: int, most: int = 2**62) -> int:
    if not is_whole(value := given.get(name, default)) or not 0 <= value <= most:
        limit = f" to {most}" * (most < 2**62)
        raise InputError(f"`{name}` must be a whole number from 0{limit}, but is {value!r}.")
    return int(value)


def require_agreement(turn: object, given: Mapping[str, Any]) -> None:
    """A field that follows from the others, such as `chasing`, may be given only if it is right."""
    for name, value in given.items():
        if getattr(turn, name) != (tuple(value) if isinstance(value, list) else value):
            actual = f"`{name}` {getattr(turn, name)!r}, not {value!r}"
            raise InputError(f"the other fields make {actual}. Change one.")
