"""Whose code is this: the user's, ours or a library's? It goes by the file that it is in."""

import inspect
import os
import sys
import sysconfig
from types import FunctionType, ModuleType
from typing import Any

from simulator.common.places import PACKAGE, SHIPPED_BOTS

_OURS, _SHIPPED = f"{PACKAGE}{os.sep}", f"{SHIPPED_BOTS}{os.sep}"
_LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))


def is_users(file: str) -> bool:
    """The shipped bots count as a user's."""
    is_others = file.startswith((_OURS, "<frozen", "<string>", *_LIBRARIES))
    return file.startswith(_SHIPPED) or not is_others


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
