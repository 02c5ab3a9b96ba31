"""A game's state as plain data, which any process can hold, and as a user types it."""

from collections import namedtuple
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from simulator.common.words import shortened, suggestion
from simulator.errors import InputError
from simulator.games.die import Die

_EXAMPLES = 8


@cache
def record_class(title: str, fields: tuple[str, ...]) -> Any:
    """Stands in for the game's own class, and is equal to it."""
    make: Any = namedtuple
    cls = make(title, fields)
    cls.__reduce__ = lambda state: (_record, (title, fields, tuple(state)))
    return cls


def _record(title: str, fields: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return record_class(title, fields)(*values)


def is_plain(value: Any) -> bool:
    if type(value) in (tuple, frozenset):
        return all(map(is_plain, value))
    is_ours = type(value).__module__ == Die.__module__
    return is_ours or type(value) in (int, bool, float, str, type(None))


def as_text(value: Any) -> str:
    """With no spaces, so that it can be pasted into a command."""
    if type(value).__name__ in ("tuple", "Throw", "frozenset"):
        texts = list(map(as_text, value))
        return ",".join(sorted(texts) if isinstance(value, frozenset) else texts) or "none"
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def changes(before: Any, after: Any) -> dict[str, str]:
    """The fields in which a state differs from another."""
    triples = zip(after._fields, before, after, strict=True) if after else ()
    return {name: as_text(new) for name, old, new in triples if old != new}


def matching(states: Sequence[Any], given: Mapping[str, Any]) -> list[int]:
    """The places of the states with these values. Raises `InputError` if there is none."""
    places, fields = list(range(len(states))), getattr(states[0], "_fields", ())
    for name, value in given.items():
        if name not in fields:
            cure = suggestion(name, fields) if fields else "This game keeps none."
            raise InputError(f"the state has no `{shortened(name)}`. {cure}")
        texts = {place: as_text(getattr(states[place], name)) for place in places}
        places = [place for place in places if _folded(texts[place]) == _folded(as_text(value))]
        if not places:
            examples = list(dict.fromkeys(texts.values()))[:_EXAMPLES]
            some = ", ".join(f"`{text}`" for text in examples)
            problem = f"no turn comes to such a state with `{name}={shortened(as_text(value))}`"
            raise InputError(f"{problem}. It can be {some}, for example.")
    return places


@cache
def _folded(text: str) -> list[str]:
    return sorted("".join(text.lower().split()).split("+"))
