"""Import a bot from its copied source, in a package of its own.

So two students can each have a `helpers.py`, and an edit during a run changes nothing in it.
"""

import builtins
import hashlib
import importlib
import importlib.abc
import importlib.util
import linecache
import os
import sys
import traceback
from collections import Counter
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from simulator.bots.loading.sources import NEVER_HELPERS, UP, Source, name_from, placed
from simulator.bots.notebooks import cells_of, notebook_of
from simulator.bots.purity.reset import own_random_states
from simulator.common.files import write_whole
from simulator.common.places import cache_folder, is_installed

_DOT = "<dot>"  # in a folder's name, which has to be one part of a module's
_ROOM_ABOVE = 3  # folders over a copy, in which a bot may look without leaving it


def import_source(source: Source) -> ModuleType:
    place = hashlib.blake2b(os.fsencode(source.home / source.path.name), digest_size=4).hexdigest()
    package = f"_bot_{source.digest}_{place}"
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    if package not in _FINDER.loaders:
        _FINDER.loaders[package] = Loader(package, source)
    loader = _FINDER.last = _FINDER.loaders[package]
    _FINDER.tidy()
    start = Path.cwd()
    try:
        with own_random_states():
            module = importlib.import_module(f"{package}.{source.path.stem.replace('.', '-')}")
    finally:
        if Path.cwd() != start:
            loader.working_folder = Path.cwd()
            os.chdir(start)
        claim_path()
        _FINDER.tidy()
    if loader.working_folder:  # for its `prepare`, whoever has been imported since
        _FINDER.enter(loader.working_folder)
    return module


def claim_path() -> None:
    """What has been added to `sys.path` since the last bot's import began is that bot's."""
    if _FINDER.last:
        _FINDER.last.claim_path()


def loader_of(module: str) -> "Loader | None":
    return _FINDER.loaders.get(module.partition(".")[0])


def last_loader() -> "Loader | None":
    return _FINDER.last


def forget_readers() -> None:
    """So that a later run in this process reads their files again."""
    for name in list(sys.modules):
        if (loader := loader_of(name)) and loader.has_read:
            del sys.modules[name]
    _FINDER.loaders = {name: one for name, one in _FINDER.loaders.items() if not one.has_read}
    _FINDER.last = None


class Loader(importlib.abc.Loader):
    """It takes a module from the source if that has it, and otherwise from the bot's folder."""

    def __init__(self, package: str, source: Source) -> None:
        self._package, self.source = package, source
        self._folder = _folder_with(source)
        self.working_folder: Path | None = None  # if its import changed to one
        self.has_read = False
        self._roots = [""]  # the folders that it imports from. Each but its own ends in `/`
        self._full_names: dict[str, str] = {}

    def original(self, path: Path) -> Path:
        """The file that this one stands for, if it is in the bot's copy."""
        is_copy = self._folder != self.source.home and self.source.digest in path.parts
        return placed(self.source.home, name_from(self._folder, path)) if is_copy else path

    def claim_path(self) -> None:
        """Its own folders become roots. One whose path it spells out in full is a library's."""
        source = self.source
        for entry in _FINDER.new_entries():
            places = [self.original(_absolute(entry))]
            if not Path(entry).anchor:
                places.append(source.home / entry)
            elif is_installed(entry) or os.fsencode(entry) in source.files[source.path.name]:
                continue
            names = [name_from(source.home, p) for p in places if source.is_near(_absolute(p))]
            roots = [f"{name}/".removeprefix("./") for name in names]
            is_in_front = sys.path.index(entry) < len(sys.path) / 2
            self._roots = roots + self._roots if is_in_front else self._roots + roots
            if roots:
                _FINDER.claimed.append(entry)

    def _has(self, name: str) -> bool:
        return name in self.source.files or placed(self._folder, name).is_file()

    def find(self, name: str) -> ModuleSpec | None:
        parts = name.split(".")[1:]
        if parts == [self.source.path.stem.replace(".", "-")]:
            return ModuleSpec(name, self, loader_state=self.source.path.name)
        stem = "/".join(parts).replace(_DOT, ".")
        start = f"{stem}/__init__.py"
        if any(root.startswith(f"{stem}/") for root in self._roots) or not stem:
            has_start = start in self.source.files
        elif self._has(f"{stem}.py"):
            return ModuleSpec(name, self, loader_state=f"{stem}.py")
        elif placed(self._folder, stem).is_dir():
            has_start = self._has(start)
        else:
            return None
        return ModuleSpec(name, self, loader_state=start if has_start else "", is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        name = getattr(module.__spec__, "loader_state", "")
        if not name:
            return
        shown = str(placed(self.source.path.parent, name))
        content = self.source.files.get(name) or placed(self._folder, name).read_bytes()
        module.__file__ = str(placed(self._folder, name))
        module.__spec__.origin = shown  # type: ignore[union-attr]
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        for file, text in (cells_of(shown, content) or {shown: content}).items():
            lines = _decoded(text, file).splitlines(keepends=True)
            code = compile(text, file, "exec", dont_inherit=True)
            linecache.cache[file] = (len(text), None, lines, file)
            exec(code, vars(module))

    def full_name(self, name: str) -> str | None:
        """The name within its package, if this is a module of the bot's own."""
        top, dot, rest = name.partition(".")
        if top in NEVER_HELPERS:
            return None
        if top not in self._full_names:
            self.claim_path()
            paths = [root + top for root in self._roots]
            codes = (p for p in paths if self._has(f"{p}.py") or self._has(f"{p}/__init__.py"))
            folders = (p for p in paths if placed(self._folder, p).is_dir() and not _is_known(top))
            if not (path := next(codes, None) or next(folders, None)):
                return None
            self._full_names[top] = path.replace(".", _DOT).replace("/", ".")
        return f"{self._package}.{self._full_names[top]}{dot}{rest}"

    def not_in_python(self, name: str) -> ModuleSpec | None:
        """A compiled or zipped module, from where the bot has asked for it."""
        added = [str(placed(self._folder, root)) for root in self._roots if root]
        spec = PathFinder.find_spec(name, added) if name not in NEVER_HELPERS else None
        return spec if spec and spec.origin else None

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if level or not (full_name := self.full_name(name)):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(full_name, globals, locals, fromlist)
        if fromlist == []:  # as C asks, for `pickle`; it then looks in `sys.modules` itself
            _FINDER.lend(name, sys.modules[full_name])
        return module if fromlist else sys.modules[str(self.full_name(name.partition(".")[0]))]


class _Finder(importlib.abc.Loader):
    """A library that imports for a bot, as `pickle` does, is lent the bot's module by its name."""

    def __init__(self) -> None:
        self.loaders: dict[str, Loader] = {}
        self.last: Loader | None = None
        self.claimed: list[str] = []  # of `sys.path`, and to be kept from other bots
        self._path = Counter[str]()
        self._displaced: dict[str, ModuleType | None] = {}
        self._way_back: dict[Path, Path] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if loader := self.loaders.get(name.partition(".")[0]):
            return loader.find(name)
        for frame, _ in traceback.walk_stack(sys._getframe()):
            home = str(frame.f_globals.get("__name__")).partition(".")[0]
            if loader := self.loaders.get(home):
                full_name = loader.full_name(name)
                if full_name and loader.find(full_name):
                    return ModuleSpec(name, self, loader_state=full_name)
                return None if path else loader.not_in_python(name)
            if frame.f_code.co_name == "<module>":  # a library that is importing for itself
                break
        return None

    def exec_module(self, module: ModuleType) -> None:
        del sys.modules[module.__name__]
        own = importlib.import_module(getattr(module.__spec__, "loader_state", ""))
        self.lend(module.__name__, own)

    def lend(self, name: str, module: ModuleType) -> None:
        self._displaced.setdefault(name, sys.modules.get(name))
        sys.modules[name] = module

    def new_entries(self) -> list[str]:
        before, self._path = self._path, Counter(map(str, sys.path))
        return list(self._path - before)

    def enter(self, folder: Path) -> None:
        self._way_back = {folder: Path.cwd()}
        os.chdir(folder)

    def tidy(self) -> None:
        """Take away what one bot has left where the next would find it."""
        if self._way_back:
            os.chdir(self._way_back.get(Path.cwd(), os.curdir))
            self._way_back = {}
        while self._displaced:
            name, before = self._displaced.popitem()
            sys.modules.pop(name, None)
            if before:
                sys.modules[name] = before
        while self.claimed:
            with suppress(ValueError):
                sys.path.remove(self.claimed.pop())
        self.new_entries()


_FINDER = _Finder()


def _decoded(content: bytes, file: str) -> str:
    with suppress(SyntaxError, UnicodeError):
        if "\0" not in (text := importlib.util.decode_source(content)):
            return text
    text = content.decode(errors="replace").replace("\0", "\ufffd").partition("\ufffd")[0]
    place = file, text.count("\n") + 1, 1, ""
    raise SyntaxError("this is not UTF-8 text. Save the file again, as UTF-8", place)


def _is_known(name: str) -> bool:
    """As in Python, a folder with no `__init__.py` hides no module that is installed."""
    spec = PathFinder.find_spec(name)
    return bool(spec and spec.origin)


def _absolute(entry: Path | str) -> Path:
    return Path(os.path.normpath(Path.cwd() / entry))


def _folder_with(source: Source) -> Path:
    """Where the bot finds its files: at home, unless they are gone or changed there."""
    home, main = source.home, source.path.name
    others = ((placed(home, n), c) for n, c in source.files.items() if notebook_of(n) != main)
    is_intact = all(file.is_file() and file.read_bytes() == content for file, content in others)
    if home.is_absolute() and (home / source.path.name).is_file() and is_intact:
        return home
    depth = max(_ROOM_ABOVE, *(name.count(f"{UP}/") for name in source.files))
    copy = cache_folder("bots").absolute().joinpath(source.digest, *["_"] * depth)
    for name, content in source.files.items():
        if not (file := placed(copy, name)).is_file() or file.read_bytes() != content:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, content)
    return copy
