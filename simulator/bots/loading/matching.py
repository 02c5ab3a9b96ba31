"""The files that fit a pattern, less a classmate's hand-in and a run's results."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from simulator.bots.loading.mentions import ANY, NUMBER, is_plain

_OF_A_HAND_IN = re.compile(rb"def should_roll|class \w+\(.*Strategy|simulator\.strategies")


class Reader(NamedTuple):
    name: str  # of the bot's file, less `.py`
    files: dict[str, bytes]  # those that it is known to need


def is_python(file: Path | str) -> bool:
    """In any case, since some systems save `BOT.PY`."""
    return Path(file).suffix.lower() == ".py"


def matching(folder: Path, pattern: str, reader: Reader | None = None) -> list[Path]:
    """The files. To a `reader`, a folder that is named means all that is in it."""
    with suppress(OSError, ValueError):
        parts = Path(pattern).parts
        found = list(reached(folder, parts, reader))
        if reader and parts and parts[-1] != ".." and re.search(r"\w", parts[-1]):
            inner = (path for path in found if path != folder and _may_be_data(path))
            found += [file for path in list(inner) for file in reached(path, ("**", "*"))]
        return [path for path in found if _is_readable(path)]
    return []


def reached(path: Path, parts: tuple[str, ...], reader: Reader | None = None) -> Iterator[Path]:
    """As `glob`, but what is not spelled out is never another's hand-in, or a run's results."""
    if not parts:
        yield path
    elif is_plain(parts[0]):
        yield from reached(path / parts[0], parts[1:], reader)
    elif os.access(path, os.R_OK) and path.is_dir():
        if parts[0] == "**":
            yield from reached(path, parts[1:], reader)
        for child in _children(path, parts[0], reader):
            if parts[0] != "**":
                yield from reached(child, parts[1:], reader)
            elif not child.is_symlink():
                yield from reached(child, parts, reader)


def _children(folder: Path, pattern: str, reader: Reader | None) -> list[Path]:
    children, literal = sorted(folder.iterdir()), pattern.replace("[", "[[]")
    fitting = [
        child
        for child in children
        if (fnmatch(child.name, as_glob(pattern)) or fnmatch(child.name, as_glob(literal)))
        and not child.name.startswith((".", "__"))
        and (pattern.endswith(".py") or not is_python(child))
        and _may_be_data(child)
    ]
    hand_ins = [child for child in children if pattern[0] == ANY and _is_hand_in(child)]
    if not hand_ins:
        return fitting
    # Almost any name would fit, in a folder that a whole class may share.
    others = {h.stem: h.read_bytes() for h in hand_ins if not reader or h.stem != reader.name}
    return [
        child
        for child in fitting
        if not any(_goes_with(child, name, code) for name, code in others.items())
        and (pattern.strip(ANY) or not reader or child.is_dir() or _is_hinted(child, reader))
    ]


def _goes_with(file: Path, name: str, code: bytes) -> bool:
    return bool(re.match(rf"{re.escape(name)}[\W_]", file.name)) or os.fsencode(file.name) in code


def _is_hinted(file: Path, reader: Reader) -> bool:
    """Whether the bot has the file's ending, or the start of its name."""
    hints = [file.suffix, *re.findall(r"^[^\W\d_]{3,}", file.name)]
    hints += [quote + file.name[:n] + quote for n in range(1, len(file.name)) for quote in "'\""]
    return any(os.fsencode(h) in text for h in hints if h for text in reader.files.values())


def as_glob(pattern: str) -> str:
    return re.sub(f"{NUMBER}+", "[-0-9]*", pattern.replace(ANY, "*"))


def _is_readable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK)


def _is_hand_in(path: Path) -> bool:
    is_code = re.search(r"(?i)\.(py|ipynb)\b", path.name) and _is_readable(path)
    return bool(is_code and _OF_A_HAND_IN.search(path.read_bytes()))


def _may_be_data(path: Path) -> bool:
    if not path.is_dir():
        return not _is_hand_in(path)
    is_made = any((path / mark).exists() for mark in ("run.json", "pyvenv.cfg"))
    return not is_made and not any(map(_is_hand_in, [*path.glob("*"), *path.glob("*/*.py")]))
