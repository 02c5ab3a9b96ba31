"""Whose code is this: the user's, ours or a library's? It goes by the file that it is in."""

import importlib.util
import inspect
import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from simulator.bots.notebooks import notebook_of
from simulator.common.places import PACKAGE, SHIPPED_BOTS

_OURS, _SHIPPED = f"{PACKAGE}{os.sep}", f"{SHIPPED_BOTS}{os.sep}"
_LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))


def is_users(file: str) -> bool:
    """Whether its code is looked into, compiled and sent along. The shipped bots' is.

    So is that of a library outside this Python's own folders, which `is_part_of` tells apart.
    """
    is_others = file.startswith((_OURS, "<frozen", "<string>", *_LIBRARIES))
    return file.startswith(_SHIPPED) or not is_others


def is_part_of(home: str, file: str) -> bool:
    """Whether a file holds the bot in `home` or one of its helpers, and not a library."""
    if not is_users(file):
        return False
    home, file = notebook_of(home), notebook_of(file)
    are_cells = file.startswith("<") and home.startswith("<")  # as a prompt names what is typed
    if file == home or are_cells or file.startswith(_SHIPPED) or _is_helper(file):
        return True
    path, bot = Path(file).resolve(), Path(home).resolve()
    if path.suffix.lower() != ".py":  # Cython and others make up files for their frames
        return False
    if package := _importable_as(path):
        script = Path(getattr(sys.modules["__main__"], "__file__", None) or home).resolve()
        own_folders = bot.parent, script.parent, Path.cwd().resolve()
        return bot.is_relative_to(package) or package.parent in own_folders
    return {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _is_helper(file: str) -> bool:
    """Whether this process has imported it as a bot's own module."""
    modules = (module for name, module in sys.modules.copy().items() if name.startswith("_bot_"))
    return any(getattr(module.__spec__, "origin", None) == file for module in modules)


def _importable_as(file: Path) -> Path | None:
    """The top-level module or package under which a plain `import` finds it. Nothing is run."""
    for top in (top for top in (file, *file.parents) if top.stem.isidentifier()):
        with suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(top.stem)
            found = [*(spec.submodule_search_locations or [spec.origin or ""])] if spec else []
            if any(Path(place).resolve() == top for place in found):
                return top
    return None


def is_hosts(file: str) -> bool:
    """Whether a file holds what bots inherit from, and are handed."""
    return file.startswith(_OURS)


def is_own(value: Any) -> bool:
    """Whether a function, a class, a module or an object's class is the user's, not a library's."""
    if isinstance(value, FunctionType):
        return is_users(value.__code__.co_filename)
    if isinstance(value, ModuleType):
        return _is_own_module(value.__name__, value)
    home = home_of(value if isinstance(value, type) else type(value))
    return _is_own_module(home, sys.modules.get(home))


def _is_own_module(name: str, module: ModuleType | None) -> bool:
    if name == "__main__" or name.startswith("_bot_"):
        return True
    if module is None:  # what was made in Python has no module in a worker
        return bool(name) and name.partition(".")[0] not in {*sys.modules, *sys.stdlib_module_names}
    return is_users(getattr(module, "__file__", None) or "<frozen")


def home_of(value: Any) -> str:
    """The module of a module, of code, or of an object's class."""
    if isinstance(value, ModuleType):
        return value.__name__
    if not is_code(value):
        return home_of(type(value))
    owner = getattr(value, "__objclass__", None) or getattr(value, "__self__", None)
    home = getattr(value, "__module__", None) or (owner is not None and home_of(owner))
    return home if isinstance(home, str) else ""


def is_code(value: Any) -> bool:
    return inspect.isroutine(value) or isinstance(value, type)


def is_from_a_library(value: Any) -> bool:
    """From one that is neither Python's own, nor NumPy, nor this."""
    package = (home := home_of(value)).partition(".")[0]
    is_known = package in {*sys.stdlib_module_names, "numpy", "simulator", ""}
    return not (is_known or is_own(value) or _is_own_module(home, sys.modules.get(home)))
