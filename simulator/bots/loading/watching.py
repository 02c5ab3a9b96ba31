"""See which files a user's code reads, lists or looks for, while it runs.

Python announces what it opens and lists. It does not announce a look for a file, or a path that a
library passes on to C or Rust, so the functions on those ways are wrapped.
"""

import functools
import glob
import importlib.util
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple
from urllib.parse import unquote

from simulator.bots.loading import importing
from simulator.bots.loading.reads import ITS_TIME, Read, Report
from simulator.bots.ownership import is_hosts, is_users
from simulator.common.places import is_installed

_EVENTS = {
    *("open", "os.listdir", "os.scandir", "glob.glob/2", "pathlib.Path.glob", "pathlib.Path.rglob"),
    *("sqlite3.connect", "ctypes.dlopen", "subprocess.Popen"),
}
_WRAPPED = [(os, "fspath"), (os, "stat"), (os, "access")]
if os.name == "nt":  # elsewhere these go through `os.stat`
    _WRAPPED += [(os.path, name) for name in ("exists", "isfile", "isdir")]
_NOT_FILES = "/dev/", "/proc/", "/sys/"
_AT_A_BOTS_SERVICE = importing.__name__, "simulator.api", "simulator.storage"
# These list folders on the way to a pattern or a file that is announced itself.
_SEARCHES = re.compile(r"(^| )(glob\.|pathlib\S*\.r?glob |importlib\S*\._fill_cache)")
# These use `os.stat` only to tell what is there.
_LOOKS = re.compile(r"(pathlib\S*\.stat )?(genericpath|pathlib\S*)\.(l?exists|is|resolve)")
_unwatched_fspath = os.fspath
_watchers: list["Watcher"] = []


class _Caller(NamedTuple):
    loader: importing.Loader | None  # None for what was made in Python
    through: str  # the functions by way of which it came, innermost first
    libraries: frozenset[str]


class Watcher:
    """It reports each read once, before that is made."""

    def __init__(self, report: Report) -> None:
        self._report, self._start = functools.cache(report), Path.cwd()
        self._written: set[Path] = set()
        self._heard: set[tuple[object, ...]] = set()
        if not _watchers:  # or else a bot is being imported, and has called `simulator.env`
            importing.forget_readers()

    @contextmanager
    def watching(self) -> Iterator[None]:
        before = [getattr(*place) for place in _WRAPPED]
        for place, wrapper in zip(_WRAPPED, _wrappers(), strict=True):
            setattr(*place, wrapper)
        _watchers.append(self)
        try:
            yield
        finally:
            _watchers.remove(self)
            for place, function in zip(_WRAPPED, before, strict=True):
                setattr(*place, function)

    def hear(self, event: str, args: tuple[Any, ...]) -> None:
        with suppress(OSError, ValueError, TypeError, RuntimeError):  # it is no path
            if caller := _caller():
                name = _unwatched_fspath(args[0] or os.curdir)
                call = event, name, repr(args[1:]), caller, os.getcwd()  # noqa: PTH109
                if call not in self._heard:  # a bot may open a file at every decision
                    self._heard.add(call)
                    self._note(event, Path(os.fsdecode(name)), args, caller)

    def _note(self, event: str, path: Path, args: tuple[Any, ...], caller: _Caller) -> None:
        flags = args[2] if event == "open" else 0
        begins_anew = not path.exists() if flags & os.O_EXCL else flags & os.O_TRUNC
        if begins_anew:
            self._written.add(path.absolute())
        if path.absolute() not in self._written and not flags & os.O_WRONLY:
            for read in _reads(event, path, args, caller):
                self._tell(read, caller.loader)

    def _tell(self, read: Read, loader: importing.Loader | None) -> None:
        path = Path(file := os.path.normpath(read.path.absolute()))
        is_nobodys = not is_users(f"{file}{os.sep}") or f"{file}/".startswith(_NOT_FILES)
        if is_nobodys or is_installed(file):
            return
        if not read.path.anchor and Path.cwd() == self._start:
            path = Path(os.path.normpath(read.path))
        elif loader:
            path = loader.original(path)
            if not path.anchor:  # a stored run has nothing but its copies
                return
        if loader:
            loader.has_read = True
        self._report(loader.source.path if loader else None, Read(path, read.pattern))


def _caller() -> _Caller | None:
    """None if the simulator is at its own work, or a library is importing itself."""
    through, libraries, is_users_code = "", frozenset[str](), False
    frame: FrameType | None = sys._getframe(3)
    while frame:
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if loader := importing.loader_of(module):
            return _Caller(loader, through, libraries)
        through += f"{module}.{frame.f_code.co_name} "
        if is_users(file) and not is_installed(file):
            is_users_code = True
        elif is_hosts(file):
            if not module.startswith(_AT_A_BOTS_SERVICE):
                return _Caller(None, through, libraries) if is_users_code else None
        elif "importlib.metadata" in module or (through.endswith("<module> ") and file[0] != "<"):
            return None
        elif is_installed(file):
            libraries |= {module.partition(".")[0]}
        frame = frame.f_back
    is_bots_thread = threading.current_thread() is not threading.main_thread()
    return _Caller(importing.last_loader(), through, libraries) if is_bots_thread else None


def _reads(event: str, path: Path, args: tuple[Any, ...], caller: _Caller) -> list[Read]:
    match event:
        case "open" if path.parent.name == "__pycache__":
            return [Read(Path(importlib.util.source_from_cache(path)))]
        case "sqlite3.connect" if str(path).startswith("file:"):
            return [Read(Path(unquote(str(path).removeprefix("file:").partition("?")[0])))]
        case "os.listdir" | "os.scandir":
            return [] if _SEARCHES.search(caller.through) else [Read(path, "*")]
        case "glob.glob/2":
            return [_listing(Path(args[2] or "", path))]
        case "pathlib.Path.glob":
            return [Read(path, str(args[1]))]
        case "pathlib.Path.rglob":
            return [Read(path, f"**/{args[1]}")]
        case "fspath" if "polars" in caller.libraries and "expanduser" in caller.through:
            # Polars also takes a folder or a pattern.
            path = path.expanduser()
            listing = _listing(path / "**/*" if path.is_dir() else path)
            return [listing, *map(Read, listing.path.glob(listing.pattern))]
        case "fspath":  # a path that a library handles counts as read. NumPy opens it in Python
            return [Read(path.expanduser())] if caller.libraries - {"numpy"} else []
        case "subprocess.Popen":
            given = (Path(part) for part in args[1] if part != sys.executable)
            return [Read(file) for file in given if file.is_file()]
        case "open" | "sqlite3.connect" | "ctypes.dlopen":
            return [Read(path)]
        case "stat" if caller.through.startswith("genericpath.getsize "):
            return [Read(path)]
        case "stat" if not _LOOKS.match(caller.through):
            return [Read(path), Read(path, ITS_TIME)]
    return [Read(path.parent, glob.escape(path.name))]


def _listing(pattern: Path) -> Read:
    if pattern.is_file():
        return Read(pattern.parent, glob.escape(pattern.name))
    folder = next(up for up in [*pattern.parents, Path()] if not glob.has_magic(str(up)))
    return Read(folder, pattern.relative_to(folder).as_posix())


@functools.cache
def _wrappers() -> list[Callable[..., Any]]:
    """Made once, along with the hook, which Python does not let go of."""

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in _EVENTS and _watchers:
            _watchers[-1].hear(event, args)

    def wrapped(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*args: Any, **named: Any) -> Any:
            if args and _watchers:
                _watchers[-1].hear(function.__name__, args)
            return function(*args, **named)

        return wrapper

    sys.addaudithook(hook)
    return [wrapped(getattr(*place)) for place in _WRAPPED]
