"""A bot that was made in Python, as bytes with the user's code in them.

A worker cannot import a script or a notebook, and a replay must not.
"""

import importlib.util
import io
import linecache
import marshal
import operator
import pickle
import sys
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from simulator.bots.loading.sources import read_source
from simulator.bots.ownership import is_own, is_users
from simulator.common.bytecode import steps_of
from simulator.errors import InputError

_PYTHON = "{}.{}".format(*sys.version_info)  # each version has its own bytecode
_TRACKING_ID = 4  # among the arguments from which cloudpickle makes a class


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.lines: dict[str, list[str]] = {}
        self.codes: list[CodeType] = []
        self.by_value: list[ModuleType] = []

    def _take_whole(self, module: ModuleType | None) -> None:
        file = getattr(module, "__file__", None) or ""
        is_new = module and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
        if module and is_new and file.endswith(".py") and is_users(file):
            cloudpickle.register_pickle_by_value(module)
            self.by_value.append(module)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # cloudpickle would drop the file's name, which a fault has to give.
            self.lines[value.co_filename] = linecache.getlines(value.co_filename)
            self.codes.append(value)
            return _reduced_code(value)
        if isinstance(value, cached_property):  # in Python 3.11 it holds a lock
            return cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, type(lru_cache(abs))) and is_own(value.__wrapped__):
            # It would be pickled by its name, which a worker cannot import.
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, type | FunctionType):
            self._take_whole(sys.modules.get(value.__module__))
        elif isinstance(value, ModuleType):
            self._take_whole(sys.modules.get(value.__name__))
        reduced = super().reducer_override(value)
        if isinstance(reduced, tuple) and reduced[0].__name__ == "_make_skeleton_class":
            # With its id, unpickling in this process would rewrite the user's own class.
            arguments = (*reduced[1][:_TRACKING_ID], None, *reduced[1][_TRACKING_ID + 1 :])
            _keep_annotations(value, reduced[2][0])
            return (reduced[0], arguments, *reduced[2:])
        return reduced


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _reduced_code(code: CodeType) -> tuple[Any, ...]:
    """In marshal's version 2, since later ones may give other bytes for the same code."""
    try:
        return marshal.loads, (marshal.dumps(code, 2),)
    except ValueError:  # from Python 3.14 a slice can be a constant, which that version lacks
        put_back = operator.methodcaller("replace", co_consts=code.co_consts)
        return operator.call, (put_back, code.replace(co_consts=(None,) * len(code.co_consts)))


def _keep_annotations(cls: type, members: dict[str, Any]) -> None:
    """From Python 3.14 cloudpickle drops them, and with them a game's house rules."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format, get_annotations

        try:
            members["__annotations__"] = get_annotations(cls)
        except NameError:
            members["__annotations__"] = get_annotations(cls, format=Format.STRING)
        for name in ("__annotations_cache__", "__annotate_func__"):  # set by that very look
            members.pop(name, None)


def pickled(bot: object) -> bytes:
    pickler = _Pickler(content := io.BytesIO())
    try:
        pickler.dump(bot)
    except (pickle.PicklingError, TypeError) as error:
        cure = "Make what cannot be pickled in `prepare`."
        raise InputError(f"{type(bot).__name__} cannot be sent to play: {error}. {cure}") from None
    finally:
        for module in pickler.by_value:
            cloudpickle.unregister_pickle_by_value(module)
    # The fingerprints are never read back: they make it another bot once a module is edited.
    marks = sorted(_fingerprints(pickler))
    return pickle.dumps((content.getvalue(), pickler.lines, _PYTHON, *marks))


def _fingerprints(pickler: _Pickler) -> set[str]:
    """Of what its code imports only when it runs, and so is not in the pickle."""
    steps = steps_of(*pickler.codes)
    names = {step.argval.partition(".")[0] for step in steps if step.opname == "IMPORT_NAME"}
    return {read_source(helper).digest for name in names for helper in _own_files(name)}


def _own_files(package: str) -> list[Path]:
    """None, if it is a library."""
    try:
        spec = importlib.util.find_spec(package) if package != "__main__" else None
    except (ImportError, ValueError):
        return []
    if not spec:
        return []
    folders = filter(is_users, spec.submodule_search_locations or ())
    if files := [file for folder in folders for file in Path(folder).rglob("*.py")]:
        return files
    return (
        [Path(spec.origin)] if spec.has_location and spec.origin and is_users(spec.origin) else []
    )


def unpickled(content: bytes) -> Any:
    pickled_bot, lines, python, *_ = pickle.loads(content)
    if python != _PYTHON:
        raise InputError(f"a bot that was made in Python {python} cannot play in Python {_PYTHON}.")
    linecache.cache.update({file: (0, None, text, file) for file, text in lines.items() if text})
    return pickle.loads(pickled_bot)
