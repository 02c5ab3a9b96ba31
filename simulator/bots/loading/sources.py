"""A bot's file, with the modules that it imports and the files that it names, read but not run.

Whatever else it needs is seen once it runs: see `watching.py`.
"""

import ast
import hashlib
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from simulator.bots.loading.spares import spares_of
from simulator.bots.notebooks import cells_of, is_notebook, script_of
from simulator.common.places import shared_by

LARGEST_DATA_FILE = 50_000_000
MOST_IN_ALL = 500_000_000
UP = "__up__"  # stands for `..` in the name of a file, so that a copy stays within its folder
# A classmate's `random.py` must not replace the module that everyone else means.
NEVER_HELPERS = {*sys.stdlib_module_names, "numpy", "polars", "simulator"}
_SEEN_THROUGH = NEVER_HELPERS - {"ctypes", "subprocess"}  # no file that these read is missed
_UNREADABLE = SyntaxError, ValueError, RecursionError, MemoryError
_MOST_LINES = 2000


@dataclass(frozen=True)
class Source:
    path: Path
    files: dict[str, bytes]  # by path from the bot's folder. A notebook's cells are among them
    # Fingerprints of the files that are too large to copy, or named from the working folder.
    outside: tuple[tuple[str, str], ...] = ()
    unpacked: Path | None = None  # its folder on disk, if its path leads through a zip
    spares: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        parts = [(name, hashlib.blake2b(content).digest()) for name, content in self.files.items()]
        others = [
            (name, mark)
            for name, mark in self.outside
            if name not in self.files or mark != _short(hashlib.sha256(self.files[name]))
        ]
        facts = repr([*sorted(parts), *others])
        return hashlib.blake2b(facts.encode(), digest_size=10).hexdigest()

    @cached_property
    def class_names(self) -> list[str]:
        """A guess that works on broken files too."""
        text = self.files[self.path.name].decode(errors="replace").lstrip("\ufeff")
        return re.findall(r"^\s*class\s+(\w+)", text, re.MULTILINE)

    @property
    def paths(self) -> list[Path]:
        return [placed(self.path.parent, name) for name in self.files]

    @property
    def home(self) -> Path:
        return self.unpacked or self.path.parent

    @property
    def at_home(self) -> list[Path]:
        return [placed(self.home, name) for name, content in self.files.items() if content]

    def is_near(self, path: Path) -> bool:
        """Whether the bot may have come to it from its own folder, by no hidden folder above."""
        if path.is_relative_to(home := self.home.absolute()):
            return True
        top = shared_by(path, home)
        return bool(top and not any(part[0] == "." for part in path.relative_to(top).parts))

    def __hash__(self) -> int:
        return hash((self.path, self.digest))


def is_python(file: Path | str) -> bool:
    """In any case, since some systems save `BOT.PY`."""
    return Path(file).suffix.lower() == ".py"


def placed(folder: Path, name: str) -> Path:
    """Where one of a bot's files lies, if the bot lies in this folder."""
    return Path(os.path.normpath(folder / f"{name}/".replace(f"{UP}/", "../")))


def name_from(folder: Path, file: Path) -> str:
    parts = Path(os.path.relpath(file, folder)).parts
    return "/".join(UP if part == ".." else part for part in parts) or "."


def read_source(path: Path, arguments: Iterable[str] = (), is_own_folder: bool = False) -> Source:
    """`arguments` are the texts among its parameters. An own folder is one student's alone."""
    home, files, marks = path.parent, dict[str, bytes](), dict[str, str]()
    waiting, room, texts, is_opaque = [path], MOST_IN_ALL, set(arguments), False
    for file in waiting:
        if (name := name_from(home, file)) in files or name in marks:
            continue
        if file != path and file.stat().st_size >= min(LARGEST_DATA_FILE, room):
            marks[name] = fingerprint(file)
            continue
        files[name] = file.read_bytes()
        room -= len(files[name])
        is_the_notebook = file == path and is_notebook(file)
        if is_the_notebook:
            files[name] = script_of(files[name])
            files |= cells_of(name, files[name])
        if is_python(file) or is_the_notebook:
            spelled, modules = _contents(parsed(files[name]))
            waiting += _named_files(spelled, file.parent)
            texts |= spelled
            for level, module in modules:
                own = _own_files(module, level, file, home)
                is_opaque |= not own and module.partition(".")[0] not in _SEEN_THROUGH
                waiting += own
            if is_opaque:
                waiting += _named_files(texts, home)
    if is_opaque:  # a library may open a file unseen, so any that is spelled out counts
        marks |= {text: mark for text in texts if (mark := fingerprint(text))}
    spares = spares_of(path, texts, is_own_folder)
    return Source(path, files, tuple(sorted(marks.items())), spares=spares)


def with_arguments(source: Source, arguments: Iterable[object]) -> Source:
    """With the files that a bot's parameters name, as in `table(file="bold.csv")`."""
    texts = list(_texts_in(arguments))
    if not texts or not source.path.is_file():
        return source
    named = read_source(source.path, texts)
    return replace(named, spares=tuple(sorted({*source.spares, *named.spares})))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Iterable):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def fingerprint(file: Path | str) -> str:
    """Nothing, if there is no such file."""
    with suppress(OSError, ValueError):
        if Path(file).is_file():
            with Path(file).open("rb") as content:
                return _short(hashlib.file_digest(content, "sha256"))
    return ""


def _short(hashed: "hashlib._Hash") -> str:
    return hashed.hexdigest()[:20]


@lru_cache(16)
def parsed(code: bytes | str) -> ast.Module:
    """Of a broken file, the lines that are sound by themselves."""
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
        return ast.parse(code)
    steps = []
    for line in code.splitlines()[:_MOST_LINES]:
        with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
            steps += ast.parse(line.strip()).body
    return ast.Module(steps, [])


def _contents(tree: ast.Module) -> tuple[set[str], list[tuple[int, str]]]:
    """Its texts, and its imports, each with the number of its leading dots."""
    texts, modules = set(), []
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)):
                texts.add(text)
            case ast.Import(names=names):
                modules += [(0, alias.name) for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                modules += [(level, f"{module or ''}.{alias.name}".strip(".")) for alias in names]
    return texts, modules


def _named_files(texts: set[str], folder: Path) -> list[Path]:
    """Any text that is the name of a file there, whatever is done with it."""
    names = (text for text in sorted(texts) if re.fullmatch(r"(\w[\w -]*/)*\w[\w .-]*", text))
    return [folder / name for name in names if _is_readable(folder / name)]


def _own_files(module: str, level: int, importer: Path, home: Path) -> list[Path]:
    """Those that an import runs. `level` is the number of its leading dots."""
    parts = module.split(".")
    if parts[0] in NEVER_HELPERS or not all(parts) or level > len(importer.relative_to(home).parts):
        return []
    place, files = importer.parents[level - 1] if level else home, list[Path]()
    for part in parts:
        files += place / f"{part}.py", place / part / "__init__.py"
        place /= part
    return list(filter(_is_readable, files))


def _is_readable(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file()
