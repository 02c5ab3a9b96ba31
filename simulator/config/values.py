"""Numbers, switches and words, from text as people type it or from Python values."""

import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from simulator.common.words import shortened, spelled_as, suggestion
from simulator.config.origin import Refusal

_NUMBER = re.compile(
    r"([-+]?(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d+(?:_\d+)*|(?=\.\d))"
    r"(?:\.\d*)?(?:e[-+]?\d{1,2})?) ?([km]?)",
    re.IGNORECASE | re.ASCII,
)
_SCALES = {"": 1, "k": 1_000, "m": 1_000_000}
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Quoted(str):
    """Text in quotes, which as a bot's parameter stays text."""


def shown(value: Any) -> str:
    if isinstance(value, list | Mapping):
        return "a list" if isinstance(value, list) else "a group of keys"
    return "empty" if value is None else f"`{shortened(str(value))}`"


def as_number(value: Any) -> Decimal | None:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        value = str(value)
    match = isinstance(value, str) and len(value) < 60 and _NUMBER.fullmatch(value.strip())
    if not match:
        return None
    digits, scale = Decimal(re.sub("[,_ ']", "", match[1])), _SCALES[match[2].lower()]
    return digits * scale if scale > 1 else digits


def as_switch(value: Any) -> bool | None:
    return value if isinstance(value, bool) else _SWITCHES.get(str(value).strip().lower())


def whole(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value):
        cure = f"Write {value.replace('.', '')} if that is what you mean."
        raise Refusal(f"`{name}` must be a whole number, and `{value}` has a point in it. {cure}")
    number = as_number(value)
    if number is None or not least <= number <= most or number != int(number):
        wanted = f"a whole number from {least:,} to {most:,}"
        raise Refusal(f"`{name}` must be {wanted}, but is {shown(value)}.")
    return int(number)


def seconds(name: str, value: Any) -> float:
    number = as_number(re.sub(r" ?s(ec(onds?)?)?$", "", value) if isinstance(value, str) else value)
    if number is None or number <= 0 or str(value).lower().endswith("m"):
        raise Refusal(f"`{name}` must be a number of seconds above 0, but is {shown(value)}.")
    return float(number)


def switch(name: str, value: Any) -> bool:
    if (setting := as_switch(value)) is None:
        raise Refusal(f"`{name}` must be true or false, but is {shown(value)}.")
    return setting


def word(name: str, value: Any, choices: Iterable[str]) -> str:
    choices = list(choices)
    if isinstance(value, str) and (choice := spelled_as(value, choices)):
        return choice
    raise Refusal(f"`{name}` cannot be {shown(value)}. {suggestion(str(value), choices)}")


def keyed(what: str, value: Any, keys: Iterable[str]) -> dict[str, Any]:
    """A mapping with its keys cleanly spelled. Any other key is refused."""
    keys, clean = list(keys), {}
    if not isinstance(value, Mapping | None):
        example = f"such as `{keys[0]}: ...`, with a space after the colon"
        raise Refusal(f"expected {what}s {example}, but found {shown(value)}.")
    for key, item in (value or {}).items():
        if (name := spelled_as(str(key), keys)) is None:
            raise Refusal(f"{shown(key)} is not a {what}. {suggestion(str(key), keys)}", (key,))
        if name in clean:
            raise Refusal(f"`{name}` is set twice. Remove one.", (key,))
        clean[name] = item
    return clean


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def unless_a_list(name: str, value: Any) -> Any:
    """Where a list is welcome, `300,400` could be two numbers as well as one."""
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,[1-9]\d\d)+", value.strip()):
        cure = f"Write [{value.replace(',', ', ')}] or {value.replace(',', '').lstrip('0')}."
        raise Refusal(f"`{name}: {value}` could be a list or one number. {cure}")
    return value


def parameter(value: Any, kind: str) -> Any:
    """A bot's parameter as the kind of value that it looks like, unless the bot wants text."""
    if isinstance(value, list):
        return [parameter(item, "") for item in value]
    if not isinstance(value, str):
        return value
    if kind == "str" or (isinstance(value, Quoted) and kind not in ("int", "float", "bool")):
        return str(value)
    if (number := as_number(value)) is not None:
        is_whole = number == int(number) and not re.fullmatch(r"[^a-zA-Z]*\.\d*", value)
        return int(number) if is_whole else float(number)
    return str(value) if as_switch(value) is None else as_switch(value)
