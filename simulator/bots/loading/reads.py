"""The files that a run's bots were seen to read, each as it was at that time."""

import dataclasses
import functools
import glob
import hashlib
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from simulator.bots.loading import sources
from simulator.bots.loading.sources import Source, fingerprint, is_python, name_from

_OF_A_MADE_FOLDER = [
    f"{up}{mark}" for up in ("", "*/") for mark in ("run.json", ".lock", "pyvenv.cfg")
]


class Read(NamedTuple):
    path: Path  # in full, or as the code gave it from the working folder
    pattern: str = ""  # if it only asked which names in that folder fit this


Report = Callable[[Path | None, Read], None]  # with the bot's path, unless it was made in Python


class Sight(NamedTuple):
    mark: str  # it differs once the bot would find something else
    content: bytes | None = None  # unless it is too large to copy
    names: tuple[str, ...] = ()  # a folder's ends in `/`


def sight_of(read: Read, room: int = 0) -> Sight:
    """As things are now. A file that is smaller than `room` comes with its content."""
    with suppress(OSError, ValueError):
        if read.pattern:
            return _listed(_names(read))
        if read.path.is_file() and read.path.stat().st_size < room:
            content = read.path.read_bytes()
            return Sight(hashlib.sha256(content).hexdigest()[:20], content)
    return Sight(fingerprint(read.path))


def _listed(names: Iterable[str]) -> Sight:
    listed = tuple(sorted(names))
    return Sight(hashlib.sha256(ascii(listed).encode()).hexdigest()[:20], names=listed)


def _names(read: Read) -> Iterator[str]:
    """Less what is hidden, and the folders that Python or a run has made."""

    @functools.cache
    def is_made(name: Path) -> bool:
        marks = (found for mark in _OF_A_MADE_FOLDER for found in (read.path / name).glob(mark))
        return name.name == "__pycache__" or ((read.path / name).is_dir() and any(marks))

    for name in map(Path, glob.glob(read.pattern, root_dir=read.path, recursive=True)):  # noqa: PTH207
        if "*" not in read.pattern or not any(map(is_made, [name, *name.parents[:-1]])):
            yield name.as_posix() + "/" * (read.path / name).is_dir()


class Reads:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self.lock, self.is_closed = threading.RLock(), False
        self._by_bot: dict[Path | None, dict[Read, Sight]] = defaultdict(dict)
        self._room = sources.MOST_IN_ALL
        self._worked_out: dict[tuple[Source | None, bool], dict[Read, Sight]] = {}

    def add(self, bot: Path | None, read: Read) -> None:
        with self.lock:
            seen = self._by_bot[bot]
            for one in () if self.is_closed or read in seen else _with_its_like(read, bot):
                if one not in seen:
                    seen[one] = sight_of(one, min(sources.LARGEST_DATA_FILE, self._room))
                    self._room -= len(seen[one].content or b"")
                    self._worked_out.clear()

    def of(self, source: Source | None, whole: bool = False) -> dict[Read, Sight]:
        """What may decide its play, beyond its own `files`. `whole` has each listing in full."""
        with self.lock:
            if (source, whole) not in self._worked_out:
                seen = self._by_bot[source.path if source else None]
                self._worked_out[source, whole] = _deciding(seen, source, whole)
            return self._worked_out[source, whole]

    def completed(self, source: Source, whole: bool = False) -> Source:
        """With what it has read, and an empty file for each that it has only seen the name of."""
        files, large, names = dict(source.files), dict(source.outside), list[str]()
        for read, sight in sorted(self.of(source, whole).items()):
            if sight.mark and source.is_near(read.path):
                name = name_from(source.home, read.path)
                if sight.content is not None:
                    files[name] = sight.content
                elif not read.pattern:
                    large[name] = sight.mark
                elif not source.home.is_relative_to(read.path):
                    is_there = os.access(read.path, os.R_OK) and read.path.is_dir()
                    names += [f"{name}/{one}" for one in ("", *sight.names) if is_there]
                elif whole or Path(read.pattern).name != "*":  # not all that is in Downloads
                    names += [f"{name}/{one}".removeprefix("./") for one in sight.names]
        for name in sorted(names, reverse=True):  # a folder after what is in it
            if not name.endswith("/"):
                files |= {} if name in files or name in large else {name: b""}
            elif not any(file.startswith(name) for file in files):
                files[f"{name}.keep"] = b""
        return dataclasses.replace(source, files=files, outside=tuple(sorted(large.items())))


def paths_in(read: Read, sight: Sight) -> set[Path]:
    return {read.path / name for name in sight.names} if read.pattern else {read.path}


def _with_its_like(read: Read, bot: Path | None) -> Iterator[Read]:
    """`limit_2.txt` goes with `limit_3.txt`, since `feedback` meets other tables and positions."""
    yield read
    if bot and not read.pattern and not is_python(read.path) and os.access(read.path, os.R_OK):
        own = re.findall(r"\d+", bot.stem)  # `s17.py` has nothing to do with `s18.json`
        parts = re.split(r"(\d+)", read.path.name)
        like = "".join(r"\d+" if p.isdecimal() and p not in own else re.escape(p) for p in parts)
        others = read.path.parent.glob("*") if r"\d" in like else ()
        yield from (Read(other) for other in others if re.fullmatch(like, other.name))


def _deciding(seen: dict[Read, Sight], source: Source | None, whole: bool) -> dict[Read, Sight]:
    """A look for a file that a listing has shown adds nothing to that listing."""
    own = {source.home, *source.home.parents, *source.at_home} if source else set()
    listings = {read: sight for read, sight in seen.items() if "*" in read.pattern}
    listed = own.union(*(paths_in(*listing) for listing in listings.items()))
    found: dict[Read, Sight] = {}
    for read, sight in seen.items():
        if read in listings:
            found |= {read: sight} if whole else _narrowed(read, sight, seen)
        elif not (listed & paths_in(read, sight) if read.pattern else read.path in own):
            found[read] = sight
    return found


def _narrowed(read: Read, sight: Sight, seen: dict[Read, Sight]) -> dict[Read, Sight]:
    """If the bot listed everything and opened only some kinds of file, only those kinds count."""
    paths = paths_in(read, sight)
    kinds = {f"*{glob.escape(path.suffix)}" for path in paths if Read(path) in seen}
    if Path(read.pattern).name != "*" or not kinds:
        return {read: sight}
    if any(paths.intersection(other.path.parents) for other in seen):
        kinds.add("*/")
    return {
        Read(read.path, read.pattern[:-1] + kind): _listed(
            name for name in sight.names if fnmatch(name, kind) or fnmatch(name, f"{kind}/")
        )
        for kind in kinds
    }
