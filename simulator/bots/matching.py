"""The files that fit a pattern, less a classmate's hand-in and a run's results."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from simulator.bots.mentions import ANY, NUMBER, is_plain

_OF_A_HAND_IN = re.compile(rb"def should_roll|class \w+\(.*Strategy|simulator\.strategies")
_DOCUMENTS = (".doc", ".docx", ".html", ".ipynb", ".log", ".md", ".odt", ".pdf", ".zip")


def is_python(file: Path | str) -> bool:
    """In any case, since some systems save `BOT.PY`."""
    return Path(file).suffix.lower() == ".py"


def matching(folder: Path, pattern: str, bot: str = "") -> list[Path]:
    """The files. If the name of the `bot` that reads them is given, a folder means all in it."""
    with suppress(OSError, ValueError):
        parts = Path(pattern).parts
        found = list(reached(folder, parts, bot))
        if bot and parts and parts[-1] != ".." and re.search(r"\w", parts[-1]):
            inner = (path for path in found if path != folder and _may_be_data(path))
            found += [file for path in list(inner) for file in reached(path, ("**", "*"))]
        return [path for path in found if path.is_file()]
    return []


def reached(path: Path, parts: tuple[str, ...], bot: str = "") -> Iterator[Path]:
    """As `glob`, but what is not spelled out is never another's hand-in, or a run's results."""
    if not parts:
        yield path
    elif is_plain(parts[0]):
        yield from reached(path / parts[0], parts[1:], bot)
    elif os.access(path, os.R_OK) and path.is_dir():
        if parts[0] == "**":
            yield from reached(path, parts[1:], bot)
        for child in _children(path, parts[0], bot):
            if parts[0] != "**":
                yield from reached(child, parts[1:], bot)
            elif not child.is_symlink():
                yield from reached(child, parts, bot)


def _children(folder: Path, pattern: str, bot: str) -> list[Path]:
    children = sorted(folder.iterdir())
    fitting = [
        child
        for child in children
        if fnmatch(child.name, as_glob(pattern))
        and not child.name.startswith((".", "__"))
        and (pattern.endswith(".py") or not is_python(child))
        and _may_be_data(child)
    ]
    if pattern[0] != ANY:
        return fitting
    # Any name may fit, so leave out what goes with the hand-ins here.
    hand_ins = {child.stem: child.read_bytes() for child in children if _is_hand_in(child)}
    return [
        child
        for child in fitting
        if not (hand_ins and child.suffix.lower() in _DOCUMENTS)
        and not any(_goes_with(child, stem, code) for stem, code in hand_ins.items() if stem != bot)
    ]


def _goes_with(file: Path, stem: str, code: bytes) -> bool:
    return bool(re.match(rf"{re.escape(stem)}[\W_]", file.name)) or os.fsencode(file.name) in code


def as_glob(pattern: str) -> str:
    return re.sub(f"{NUMBER}+", "[-0-9]*", pattern.replace(ANY, "*"))


def _is_hand_in(path: Path) -> bool:
    return is_python(path) and path.is_file() and bool(_OF_A_HAND_IN.search(path.read_bytes()))


def _may_be_data(path: Path) -> bool:
    if not path.is_dir():
        return not _is_hand_in(path)
    is_made = any((path / mark).exists() for mark in ("run.json", "pyvenv.cfg"))
    return not is_made and not any(map(_is_hand_in, [*path.glob("*"), *path.glob("*/*.py")]))
