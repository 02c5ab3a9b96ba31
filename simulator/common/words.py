"""Spelling and phrasing that messages and names share."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", class_name).lower()


def camel_case(name: str) -> str:
    return "".join(part.capitalize() for part in name.split("_"))


def folded(word: str) -> str:
    """What is left of a name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", word).casefold()


def spelled_as(word: str, names: Iterable[str]) -> str | None:
    """The one of `names` that `word` is a spelling of."""
    matches = [name for name in names if folded(name) == folded(word)]
    return word if word in matches else next(iter(matches), None)


def suggestion(word: str, names: Iterable[str]) -> str:
    """The cure for an unknown name: the nearest valid one, or else the whole choice."""
    names = list(dict.fromkeys(names))
    if nearest := difflib.get_close_matches(word.lower()[:100], names, n=1):
        return f"Did you mean `{nearest[0]}`?"
    if len(names) == 1:
        return f"Did you mean `{names[0]}`?"
    return f"Choose from {', '.join(names)}." if names else "There is none to choose from."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spelled(number: int) -> str:
    names = "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"
    return names[number] if number < len(names) else f"{number:,}"


def listed(words: Iterable[str], most: int | None = None, joint: str = "and") -> str:
    words = list(words)
    if most and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} others"]
    comma = "; " if any(", " in word for word in words) else ", "
    if len(words) < 2:
        return "".join(words)
    return f"{comma.join(words[:-1])} {joint} {words[-1]}"


def capital(text: str) -> str:
    return text[0].upper() + text[1:]


def shortened(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def is_one_line(text: str) -> bool:
    """Unlike `isprintable`, this lets through joiners, odd spaces and the newest emoji."""
    return not _UNSHOWABLE.search(text)


def legible(name: str) -> str:
    """A Mac writes an accent apart from its letter, and a name may hold anything."""
    return _UNSHOWABLE.sub("\ufffd", unicodedata.normalize("NFC", name))
