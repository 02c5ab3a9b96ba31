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
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from simulator.bots.fresh import own_random_states
from simulator.bots.sources import Source, is_python
from simulator.files import write_whole
from simulator.places import cache_folder


def import_source(source: Source) -> ModuleType:
    place = hashlib.blake2b(os.fsencode(source.path), digest_size=4).hexdigest()
    package = f"_bot_{source.digest}_{place}"
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    _FINDER.loaders.setdefault(package, _Loader(package, source))
    with own_random_states():
        return importlib.import_module(f"{package}.{source.path.stem.replace('.', '-')}")


class _Loader(importlib.abc.Loader):
    def __init__(self, package: str, source: Source) -> None:
        self._package, self._source = package, source
        self._folder = _folder_with(source)

    def find(self, name: str) -> ModuleSpec | None:
        files, stem = self._source.files, "/".join(name.split(".")[1:])
        if stem == self._source.path.stem.replace(".", "-"):
            return ModuleSpec(name, self, loader_state=self._source.path.name)
        if f"{stem}.py" in files:
            return ModuleSpec(name, self, loader_state=f"{stem}.py")
        if not stem or any(file.startswith(f"{stem}/") for file in files):
            return ModuleSpec(name, self, loader_state=f"{stem}/__init__.py", is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = getattr(module.__spec__, "loader_state", "")
        if name not in self._source.files:
            return
        shown, content = str(self._source.path.parent / name), self._source.files[name]
        module.__file__ = str(self._folder / name)
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        code = compile(content, shown, "exec", dont_inherit=True)
        lines = importlib.util.decode_source(content).splitlines(keepends=True)
        linecache.cache[shown] = (len(content), None, lines, shown)
        exec(code, vars(module))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self._source.has_module(top):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self._package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self._package}.{top}"]


class _Finder:
    def __init__(self) -> None:
        self.loaders: dict[str, _Loader] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        loader = self.loaders.get(name.partition(".")[0])
        return loader.find(name) if loader else None


_FINDER = _Finder()


def _folder_with(source: Source) -> Path:
    """Where the bot finds its data files: at home, unless they are gone or changed there."""
    home = source.path.parent
    data = {name: content for name, content in source.files.items() if not is_python(name)}
    if all((home / name).is_file() and (home / name).read_bytes() == data[name] for name in data):
        return home
    copy = cache_folder("bots") / source.digest
    for name, content in data.items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(copy / name, content)
    return copy
