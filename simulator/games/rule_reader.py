"""House rules as a user gives them, in a config or to a position, checked and made clean."""

import re
from collections.abc import Mapping
from typing import Any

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
from simulator.games.rules import BILLION, Rule, Rules, values_of

_A_LIST = re.compile(r"\[|,(?!000\b)")  # so not `1,000`


class RuleReader:
    def __init__(
        self, title: str, rules: Mapping[str, Rule], presets: Mapping[str, Mapping[str, Any]]
    ) -> None:
        self._title, self._rules, self._presets = title, rules, presets
        self._defaults = self._read(rules, {}, _defaults_of(rules))

    def values(self, given: Any, base: Any = None) -> dict[str, Any]:
        """`base`, or the default rules, changed first by `preset` and then by the other keys."""
        given = self._known(given)
        if "preset" in given:
            with at("preset"):
                preset = self._presets[word("preset", given.pop("preset"), self._presets)]
            given = self._known(preset) | given
        return self._read(self._rules, values_of(base) if base else self._defaults, given)

    def _handicap(self, given: Any) -> Any:
        """The value of a `handicap` other than none."""
        raise NotImplementedError

    def _known(self, given: Any) -> dict[str, Any]:
        if isinstance(given, Mapping):
            given = _grouped(given)
            for group, rule in self._rules.items():
                for inner in (rule.members.keys() & given.keys()) - self._rules.keys():
                    problem = f"`{inner}` belongs in a group"
                    raise Refusal(f"{problem}. Write `{group}.{inner}`.", (inner,))
        known = [*self._rules, "preset"] if self._presets else [*self._rules]
        return keyed(f"{self._title} rule", given, known)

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
            case "whole" if rule.limits.or_none and (value is None or _is_none(value)):
                return None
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
            case "head_start" if isinstance(value, list | tuple) or _A_LIST.search(str(value)):
                return _wholes(name, unless_a_list(name, value), 0)
            case "head_start":
                return whole(name, value, 0, BILLION)
            case "handicap":
                return "none" if _is_none(value) else self._handicap(value)
            case "group":
                given = keyed(f"{name} rule", value, rule.members)
                members = self._read(rule.members, values_of(before) if before else {}, given)
                return Rules.of(name.title(), members)
        wanted = "a number" if rule.kind == "number" else "text"
        raise Refusal(f"`{name}` must be {wanted}, but is {shown(value)}.")


def as_typed(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(as_typed, value))}]"
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def _grouped(given: Mapping[Any, Any]) -> dict[str, Any]:
    """With a key such as `scoring.straight` moved into its group."""
    grouped: dict[str, Any] = {}
    for key, value in given.items():
        group, _, inner = str(key).partition(".")
        if group in grouped and not (inner and isinstance(grouped[group], Mapping)):
            raise Refusal(f"`{group}` is set twice. Remove one.", (key,))
        grouped[group] = {**grouped.get(group, {}), inner: value} if inner else value
    return grouped


def _is_none(value: Any) -> bool:
    return str(value).strip().lower() == "none" or as_switch(value) is False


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
    typed = as_typed(value) if isinstance(value, int | float) else value
    return choices[word(name, typed, choices)]


def _wholes(name: str, value: Any, least: int) -> tuple[int, ...]:
    if isinstance(value, str):
        value = [part for part in re.split(r"[,\s]+", value.strip("[]() ")) if part]
    items = list(value) if isinstance(value, range) else listed(value)
    return tuple(whole(name, item, least, BILLION) for item in items)
