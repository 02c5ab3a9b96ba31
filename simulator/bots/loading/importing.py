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
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from simulator.bots.loading.sources import UP, Source, placed
from simulator.bots.purity.reset import own_random_states
from simulator.common.files import write_whole
from simulator.common.places import cache_folder

_DOT = "<dot>"  # in a folder's name, which has to be one part of a module's


def import_source(source: Source) -> ModuleType:
    place = hashlib.blake2b(os.fsencode(source.path), digest_size=4).hexdigest()
    package = f"_bot_{source.digest}_{place}"
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    if package not in _FINDER.loaders:
        _FINDER.loaders[package] = _Loader(package, source)
    loader = _FINDER.loaders[package]
    _FINDER.tidy()
    start = Path.cwd()
    try:
        with own_random_states():
            module = importlib.import_module(f"{package}.{source.path.stem.replace('.', '-')}")
    finally:
        if Path.cwd() != start:
            loader.working_folder = Path.cwd()
            os.chdir(start)
        _FINDER.tidy()
    if loader.working_folder:  # for its `prepare`, whoever has been imported since
        _FINDER.enter(loader.working_folder)
    return module


class _Loader(importlib.abc.Loader):
    def __init__(self, package: str, source: Source) -> None:
        self._package, self._source = package, source
        self._folder = _folder_with(source)
        self.working_folder: Path | None = None  # if its import changed to one
        # What the bot may add to `sys.path`. It needs none of that, and others must not have it.
        adds = any(b"sys.path" in code for code in source.files.values())
        self.own_path = {placed(self._folder, root) for root in source.roots if adds}
        self.own_path -= set(map(_absolute, sys.path))

    def find(self, name: str) -> ModuleSpec | None:
        files, parts = self._source.files, name.split(".")[1:]
        if parts == [self._source.path.stem.replace(".", "-")]:
            return ModuleSpec(name, self, loader_state=self._source.path.name)
        stem = "/".join(parts).replace(_DOT, ".")
        if f"{stem}.py" in files:
            return ModuleSpec(name, self, loader_state=f"{stem}.py")
        if not stem or any(file.startswith(f"{stem}/") for file in files):
            return ModuleSpec(name, self, loader_state=f"{stem}/__init__.py", is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = getattr(module.__spec__, "loader_state", "")
        if name not in self._source.files:
            return
        shown, content = str(placed(self._source.path.parent, name)), self._source.files[name]
        module.__file__ = str(placed(self._folder, name))
        module.__spec__.origin = shown  # type: ignore[union-attr]
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        lines = _decoded(content, shown).splitlines(keepends=True)
        code = compile(content, shown, "exec", dont_inherit=True)
        linecache.cache[shown] = (len(content), None, lines, shown)
        exec(code, vars(module))

    def full_name(self, name: str) -> str | None:
        """The name within its package, if this is a module of the bot's own."""
        top, dot, rest = name.partition(".")
        path = self._source.module(top)
        return path and f"{self._package}.{path.replace('.', _DOT).replace('/', '.')}{dot}{rest}"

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
        self.loaders: dict[str, _Loader] = {}
        self._displaced: dict[str, ModuleType | None] = {}
        self._way_back: dict[Path, Path] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if loader := self.loaders.get(name.partition(".")[0]):
            return loader.find(name)
        for frame, _ in traceback.walk_stack(sys._getframe()):
            home = str(frame.f_globals.get("__name__")).partition(".")[0]
            if loader := self.loaders.get(home):
                full_name = loader.full_name(name)
                is_own = full_name and loader.find(full_name)
                return ModuleSpec(name, self, loader_state=full_name) if is_own else None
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
            sys.modules.update({name: before} if before else {})
        added = set().union(*(loader.own_path for loader in self.loaders.values()))
        sys.path[:] = [entry for entry in sys.path if _absolute(entry) not in added]


_FINDER = _Finder()


def _decoded(content: bytes, file: str) -> str:
    with suppress(SyntaxError, UnicodeError):
        if "\0" not in (text := importlib.util.decode_source(content)):
            return text
    text = content.decode(errors="replace").replace("\0", "\ufffd").partition("\ufffd")[0]
    place = file, text.count("\n") + 1, 1, ""
    raise SyntaxError("this is not UTF-8 text. Save the file again, as UTF-8", place)


def _absolute(entry: str) -> Path:
    return Path(os.path.normpath(Path.cwd() / entry))


def _folder_with(source: Source) -> Path:
    """Where the bot finds its files: at home, unless they are gone or changed there."""
    home = source.path.parent
    others = ((placed(home, n), c) for n, c in source.files.items() if n != source.path.name)
    is_intact = all(file.is_file() and file.read_bytes() == content for file, content in others)
    if source.path.is_absolute() and source.path.is_file() and is_intact:
        return home
    depth = max(name.count(f"{UP}/") for name in source.files)
    copy = cache_folder("bots").absolute().joinpath(source.digest, *["_"] * depth)
    for name, content in source.files.items():
        if not (file := placed(copy, name)).is_file() or file.read_bytes() != content:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, content)
    return copy
