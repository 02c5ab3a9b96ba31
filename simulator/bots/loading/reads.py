"""The files that a run's bots were seen to read, each as it was at that time."""

import dataclasses
import functools
import glob
import hashlib
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simulator.bots.loading import sources
from simulator.bots.loading.sources import Source, fingerprint, is_python, name_from, placed
from simulator.bots.loading.spares import is_made

ITS_TIME = "/"  # in place of a pattern: the code asked when the file was changed


class Read(NamedTuple):
    path: Path  # in full, or as the code gave it from the working folder
    pattern: str = ""  # if it only asked which names in that folder fit this


Report = Callable[[Path | None, Read], None]  # with the bot's path, unless it was made in Python


class Sight(NamedTuple):
    mark: str  # it differs once the bot would find something else
    content: bytes | None = None  # unless it is too large to copy
    names: tuple[str, ...] = ()  # a folder's ends in `/`
    is_folder: bool = False


def sight_of(read: Read, room: int = 0) -> Sight:
    """As things are now. A file that is smaller than `room` comes with its content."""
    with suppress(OSError, ValueError):
        if read.pattern == ITS_TIME:
            return Sight(str(read.path.stat().st_mtime_ns))
        if read.pattern:
            names = tuple(sorted(_names(read)))
            mark = hashlib.sha256(ascii(names).encode()).hexdigest()[:20]
            return Sight(mark, names=names, is_folder=read.path.is_dir())
        if read.path.is_file() and read.path.stat().st_size < room:
            content = read.path.read_bytes()
            return Sight(hashlib.sha256(content).hexdigest()[:20], content)
    return Sight(fingerprint(read.path))


def _names(read: Read) -> Iterator[str]:
    """Less what is hidden, and the folders that Python or a run has made."""

    @functools.cache
    def is_left_out(name: Path) -> bool:
        inside = list((read.path / name).glob("*"))
        return is_made(read.path / name) or (bool(inside) and all(map(is_made, inside)))

    for name in map(Path, glob.glob(read.pattern, root_dir=read.path, recursive=True)):  # noqa: PTH207
        if "*" not in read.pattern or not any(map(is_left_out, [name, *name.parents[:-1]])):
            yield f"{name.as_posix()}/" if (read.path / name).is_dir() else name.as_posix()


class Reads:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self.lock, self.is_closed = threading.RLock(), False
        self._by_bot: dict[Path | None, dict[Read, Sight]] = defaultdict(dict)
        self._room = self._room_for_spares = sources.MOST_IN_ALL
        self._worked_out: dict[Source | None, dict[Read, Sight]] = {}
        self._spares: dict[Path, bytes | None] = {}

    def add(self, bot: Path | None, read: Read) -> None:
        if read.pattern and _is_in_a_made_folder(read.path, bot):
            return
        with self.lock:
            seen = self._by_bot[bot]
            if self.is_closed or read in seen:
                return
            for one in _with_its_like(read, bot):
                if one not in seen:
                    seen[one] = sight_of(one, min(sources.LARGEST_DATA_FILE, self._room))
                    self._room -= len(seen[one].content or b"")
                    self._worked_out.clear()

    def of(self, source: Source | None) -> dict[Read, Sight]:
        """What may decide its play, beyond its own `files`."""
        with self.lock:
            if source not in self._worked_out:
                seen = self._by_bot[source.path if source else None]
                self._worked_out[source] = _deciding(seen, source)
            return self._worked_out[source]

    def _spare(self, file: Path) -> bytes | None:
        with self.lock:
            if file not in self._spares:
                room = min(sources.LARGEST_DATA_FILE, self._room_for_spares)
                self._spares[file] = content = sight_of(Read(file), room).content
                self._room_for_spares -= len(content or b"")
            return self._spares[file]

    def completed(self, source: Source, whole: bool = False) -> Source:
        """With its spares, what it has read, and an empty file for each that it has only listed.

        Of all that lies beside the bot, only the kinds that it opens are named, unless `whole`.
        """
        spares = {name: self._spare(placed(source.home, name)) for name in source.spares}
        files = {name: kept for name, kept in spares.items() if kept is not None} | source.files
        large, names, seen = dict(source.outside), list[str](), self.of(source)
        kinds = {read.path.suffix for read in seen if not read.pattern}
        for read, sight in sorted(seen.items()):
            if sight.mark and source.is_near(read.path):
                name = name_from(source.home, read.path)
                if sight.content is not None:
                    files[name] = sight.content
                elif not read.pattern:
                    large[name] = sight.mark
                elif not source.home.is_relative_to(read.path):
                    names += [f"{name}/{one}" for one in ("", *sight.names) if sight.is_folder]
                else:  # the folder may be Downloads
                    keeps_all = whole or Path(read.pattern).name != "*"
                    kept = (one for one in sight.names if keeps_all or Path(one).suffix in kinds)
                    names += [f"{name}/{one}".removeprefix("./") for one in kept]
        for name in sorted(set(names) - large.keys(), reverse=True):  # a folder after its files
            if not name.endswith("/"):
                files.setdefault(name, b"")
            elif not any(file.startswith(name) for file in files):
                files[f"{name}.keep"] = b""
        return dataclasses.replace(source, files=files, outside=tuple(sorted(large.items())))


def paths_in(read: Read, sight: Sight) -> set[Path]:
    return {read.path / name for name in sight.names} if read.pattern else {read.path}


def _is_in_a_made_folder(path: Path, bot: Path | None) -> bool:
    """A bot that walks its own folder comes to the results, which change with every run."""
    start, path = (bot or Path()).absolute(), path.absolute()
    return any(is_made(up) for up in (path, *path.parents) if not start.is_relative_to(up))


def _with_its_like(read: Read, bot: Path | None) -> Iterator[Read]:
    """`limit_2.txt` goes with `limit_3.txt`, since `feedback` meets other tables and positions."""
    yield read
    if bot and not read.pattern and not is_python(read.path) and os.access(read.path, os.R_OK):
        own = re.findall(r"\d+", bot.stem)  # `s17.py` has nothing to do with `s18.json`
        parts = re.split(r"(\d+)", read.path.name)
        like = "".join(r"\d+" if p.isdecimal() and p not in own else re.escape(p) for p in parts)
        others = read.path.parent.glob("*") if r"\d" in like else ()
        yield from (Read(other) for other in others if re.fullmatch(like, other.name))


def _deciding(seen: dict[Read, Sight], source: Source | None) -> dict[Read, Sight]:
    """A look for a file that a listing has shown adds nothing to that listing."""
    own = {source.home, *source.home.parents, *source.at_home} if source else set()
    listings = {read: sight for read, sight in seen.items() if "*" in read.pattern}
    listed = own.union(*(paths_in(*listing) for listing in listings.items()))
    return listings | {
        read: sight
        for read, sight in seen.items()
        if not (listed & paths_in(read, sight) if read.pattern else read.path in own)
    }
