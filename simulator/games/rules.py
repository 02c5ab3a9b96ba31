"""House rules: what values each may take, and a set of them as a bot sees it."""

import dataclasses
import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

from simulator.games.die import Die

BILLION = 1_000_000_000
_OURS = "simulator.games."


@dataclass(frozen=True)
class Range:
    """The values that a house rule may take, as in `Annotated[int, Range(1, 5)]`."""

    least: int
    most: int
    or_none: bool = False

    def holds(self, value: Any) -> bool:
        return isinstance(value, int) and self.least <= value <= self.most


@dataclass(frozen=True)
class Rule:
    """Plain data, so that the rules of a user's game can be read without running it."""

    kind: str  # switch, whole, number, word, text, wholes, group, head_start or handicap
    default: Any
    limits: Range = Range(-BILLION, BILLION)
    choices: tuple[Any, ...] = ()
    members: "dict[str, Rule]" = field(default_factory=dict)


class NotARule(Exception):
    """An annotated attribute that no config could set."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"`{name}` {problem}")
        self.name = name


# These are worked out by the game where it makes them properties. `turn.rules` still has them.
_MAY_BE_COMPUTED = ("dice", "faces")
_TAKEN_NAMES = ("finish_line", "options", "preset", "of")


def rules_of(subject: Any, own: Collection[str] = ()) -> dict[str, Rule]:
    """An object's annotated attributes, with the values that it has as their defaults.

    The `own` names inherit nothing from our classes.
    """
    hints, rules = get_type_hints(type(subject), include_extras=True), {}
    for name, hint in hints.items():
        if name[0] == "_" or ClassVar in (hint, get_origin(hint)):
            continue
        if name in own and name not in annotated_by_user(subject):
            continue
        if isinstance(getattr(type(subject), name, None), property | cached_property):
            if name in _MAY_BE_COMPUTED:
                continue
            raise NotARule(name, "is a house rule, so it cannot be a property. Give it a value")
        if name in _TAKEN_NAMES:
            raise NotARule(name, "already has a meaning, so it cannot name a house rule")
        if not hasattr(subject, name):
            raise NotARule(name, "is annotated, so it is a house rule. Give it a default")
        if name == "faces" and needs_a_die(subject.faces):
            continue
        hint = hint if name in own else _inherited(subject, name, hint)
        rules[name] = _rule(name, hint, default_of(subject, name))
    return rules


def users_classes(subject: Any) -> list[type]:
    return [cls for cls in type(subject).__mro__ if not cls.__module__.startswith(_OURS)]


def annotated_by_user(subject: Any) -> set[str]:
    return {name for cls in users_classes(subject) for name in inspect.get_annotations(cls)}


def needs_a_die(faces: Any) -> bool:
    """Whether they have names or weights."""
    has_names = isinstance(faces, list | tuple) and any(isinstance(face, str) for face in faces)
    return has_names or isinstance(faces, Die | Mapping)


def default_of(subject: Any, name: str) -> Any:
    """A dict changes some members of the group that it stands for."""
    value = getattr(subject, name)
    inherited = [vars(cls).get(name) for cls in type(subject).__mro__]
    group: Any = next(filter(dataclasses.is_dataclass, inherited), None)
    if not (group and isinstance(value, Mapping)):
        return value
    changes: dict[str, Any] = {}
    for given in reversed([value, *inherited[: inherited.index(group)]]):
        changes |= given or {}
    for key in changes.keys() - values_of(group).keys():
        raise NotARule(name, f"has no `{key}`. Choose from {', '.join(values_of(group))}")
    return dataclasses.replace(group, **changes)


def _inherited(subject: Any, name: str, hint: Any) -> Any:
    """A rule of every race keeps its kind and its limits, which a game can only narrow."""
    limits = getattr(hint, "__metadata__", [None])[0]
    if isinstance(limits, Range) and limits.holds(getattr(subject, name)):
        return hint
    for cls in reversed(type(subject).__mro__):
        if cls.__module__.startswith(_OURS) and name in inspect.get_annotations(cls):
            return inspect.get_annotations(cls)[name]
    return hint


_KINDS = {
    bool: "switch",
    int: "whole",
    float: "number",
    str: "text",
    tuple: "wholes",
    list: "wholes",
}


def _rule(name: str, hint: Any, default: Any) -> Rule:
    if get_origin(hint) is Annotated:
        note = hint.__metadata__[0]
        if isinstance(note, Range):
            return Rule("whole", default, note)
        if note in ("head_start", "handicap"):
            return Rule(note, default)
        return _rule(name, hint.__origin__, default)
    if get_origin(hint) is Literal:
        return Rule("word", default, choices=get_args(hint))
    if dataclasses.is_dataclass(default):
        return Rule("group", None, members=rules_of(default))
    kind = _KINDS.get(get_origin(hint) or hint)
    if not kind:
        kinds = "int, float, bool, str, Literal[...] or tuple[int, ...]"
        cure = f"Make it one of {kinds}, or drop the annotation"
        raise NotARule(name, f"is annotated, so it is a house rule. {cure}")
    if kind == "wholes" and not isinstance(default, list | tuple | range):
        raise NotARule(name, "must be a list of whole numbers, such as `range(1, 9)`")
    return Rule(kind, tuple(default) if kind == "wholes" else default)


class Rules:
    """A frozen dataclass with a field for each rule, which any process can unpickle."""

    @classmethod
    def of(cls, title: str, values: Mapping[str, Any], **hidden: Any) -> Self:
        base: type = cls
        rules: Self = _record_class(base, title, tuple(values))(**values)
        vars(rules).update(hidden)
        return rules

    def _identity(self) -> Any:
        return tuple(values_of(self).items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __reduce__(self) -> tuple[Any, ...]:
        cls, values = type(self), values_of(self)
        hidden = {name: value for name, value in vars(self).items() if name not in values}
        return _made, (cls.__base__, cls.__name__, values, hidden)

    def __deepcopy__(self, memo: Any) -> Any:
        make, args = self.__reduce__()
        return make(*args)


def _made(base: type[Rules], title: str, values: Any, hidden: Any) -> Rules:
    return base.of(title, values, **hidden)


@cache
def _record_class(base: type, title: str, names: tuple[str, ...]) -> Any:
    return dataclasses.make_dataclass(title, names, bases=(base,), frozen=True, eq=False)


def values_of(rules: Any) -> dict[str, Any]:
    return {one.name: getattr(rules, one.name) for one in dataclasses.fields(rules)}


def flattened(rules: Any) -> dict[str, Any]:
    """Each rule's value, with dotted names for those within a group."""
    flat: dict[str, Any] = {}
    for name, value in values_of(rules).items():
        if dataclasses.is_dataclass(value):
            flat |= {f"{name}.{inner}": one for inner, one in flattened(value).items()}
        else:
            flat[name] = value
    return flat
