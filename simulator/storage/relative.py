"""Paths as a results folder gives them: relative and with `/`, so the same on every system."""

import copy
import dataclasses
import marshal
import os
import pickle
import pickletools
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from simulator.bots.loading.recipe import Recipe
from simulator.common.places import PACKAGE, SHIPPED_BOTS, is_above_homes, shared_by, users_home
from simulator.planning.plan import Plan
from simulator.planning.receipts import Receipt
from simulator.tournament.state import EntrantStatus, State

_START = r"(?:[A-Za-z]:[\\/]|\\\\|/(?=[^\s/'\"]+/))"
_ANY_PATH = re.compile(rf"(?<=['\"]){_START}[^'\"]+(?=['\"])|(?<![^\s(\[=,`'\"]){_START}[^\s'\"]+")
_OWN_PACKAGE = re.compile(r"\b_bot_[0-9a-f]{20}_[0-9a-f]{8}\.?")  # named after the bot's place


def recipes_of(plan: Plan) -> list[Recipe]:
    """Each with the files that it has read so far."""
    sources = {recipe.source for recipe in plan.recipes}
    completed = {source: source and plan.reads.completed(source) for source in sources}
    return [dataclasses.replace(recipe, source=completed[recipe.source]) for recipe in plan.recipes]


def with_relative_paths(state: State) -> State:
    """The same state, but for the paths in its faults and its reasons for slowness."""
    relative, change, status = Relative(state.plan), dataclasses.replace, EntrantStatus()
    for number, (fault, game_id) in state.status.faults.items():
        fault = change(fault, message=relative.text(fault.message), file=relative.path(fault.file))
        status.faults[number] = fault, game_id
    for number, mode in state.status.modes.items():
        reasons: dict[str, Any] = {
            name: relative.text(value) for name, value in vars(mode).items() if type(value) is str
        }
        status.modes[number] = change(mode, **reasons)
    state = copy.copy(state)
    state.status = status
    return state


def relative_receipts(plan: Plan) -> list[Receipt]:
    relative, receipts = Relative(plan), plan.receipts_by_now()
    return [r._replace(message=r.message and relative.text(r.message)) for r in receipts]


class Relative:
    """From the working folder, or for what lies elsewhere, from the folder that holds it."""

    def __init__(self, plan: Plan) -> None:
        sources = [recipe.source for recipe in recipes_of(plan) if recipe.source]
        self._roots = {SHIPPED_BOTS: "simulator/strategies", PACKAGE: "simulator"}
        if not is_above_homes(Path.cwd().resolve()):
            self._roots.setdefault(Path.cwd().resolve(), "")
        self._files = {file for source in sources for file in source.paths}
        far = {file.parent for file in self._files if not self._root_of(file)}
        far = {folder for folder in far if far.isdisjoint(folder.parents)}
        shared = shared_by(*far) if len(far) > 1 else None
        for folder in [shared] if shared else far:
            self._roots[folder] = "" if shared or folder == users_home() else folder.name

    def _root_of(self, path: Path) -> Path | None:
        return next((parent for parent in (path, *path.parents) if parent in self._roots), None)

    def path(self, file: Path | str) -> str:
        path = Path(file)
        if not path.anchor:
            return str(file)
        root = self._root_of(path)
        return Path(self._roots[root], path.relative_to(root)).as_posix() if root else path.name

    def text(self, text: str) -> str:
        if "/" in text or "\\" in text:
            for pattern in self._patterns(text):
                text = re.sub(pattern, self._replacement, text)
        return _OWN_PACKAGE.sub("", text)

    def _patterns(self, text: str) -> Iterator[str | re.Pattern[str]]:
        """Known paths come first, since only they can be told to have a space in them."""
        folders = {*self._roots, users_home(), Path(sys.prefix), Path(sys.base_prefix)}
        for paths, tail in ((self._files, ""), (folders, r"(?:[\\/][^\s'\"]*)?")):
            for path in sorted(paths, key=lambda path: -len(str(path))):
                for spelling in (str(path), path.as_posix(), str(path).replace("\\", "\\\\")):
                    if path.name and spelling in text:
                        yield rf"(?<![\w./]){re.escape(spelling)}(?![\w-]){tail}"
        yield _ANY_PATH

    def _replacement(self, found: re.Match[str]) -> str:
        if Path(found[0]).anchor:
            return self.path(found[0])
        return re.split(r"[\\/]", found[0])[-1]  # another system's

    def pickled(self, content: bytes) -> bytes:
        """A pickle of code, less where the code was. It is edited, since loading would run it."""
        steps = list(pickletools.genops(content))
        texts = {value for _, value, _ in steps if isinstance(value, str)}
        files = {text for text in texts if text.endswith((".py", ".pyc")) and Path(text).anchor}
        places = files | {str(Path(file).parent) for file in files}
        pieces, ends = [], [start for _, _, start in steps[1:]] + [len(content)]
        for (step, value, start), end in zip(steps, ends, strict=True):
            if isinstance(value, str) and value in places:
                pieces.append(_step(pickle.BINUNICODE, self.path(value).encode(errors="replace")))
            elif isinstance(value, bytes) and (inner := self._inner(value)) != value:
                pieces.append(_step(pickle.BINBYTES, inner))
            elif step.name != "FRAME":  # optional, and its length no longer holds
                pieces.append(content[start:end])
        return b"".join(pieces)

    def _inner(self, content: bytes) -> bytes:
        try:
            if content.startswith(pickle.PROTO) and content.endswith(pickle.STOP):
                return self.pickled(content)
            if content.startswith(b"c") and b".py" in content:
                return marshal.dumps(self._code(marshal.loads(content)), 2)
        except (ValueError, EOFError, TypeError):
            pass  # a bot's own data, which only begins alike
        return content

    def _code(self, code: CodeType) -> CodeType:
        constants = tuple(self._code(c) if isinstance(c, CodeType) else c for c in code.co_consts)
        return code.replace(co_filename=self.path(code.co_filename), co_consts=constants)


def _step(opcode: bytes, content: bytes) -> bytes:
    return opcode + len(content).to_bytes(4, "little") + content


def reached_from_here(path: Path) -> Path | None:
    """How a command in the working folder names the path, unless that is by way of the top."""
    here, there = Path.cwd().resolve(), path.resolve()
    if not path.anchor:
        return path
    return Path(os.path.relpath(there, here)) if shared_by(here, there) else None
