"""A copy of a bot's file and of the files that it needs, taken without running any."""

import ast
import hashlib
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property, lru_cache
from pathlib import Path

from simulator.bots.loading.matching import Reader, as_glob, matching, reached
from simulator.bots.loading.matching import is_python as is_python
from simulator.bots.loading.mentions import HOME, Mentions, nodes_of

LARGEST_DATA_FILE = 50_000_000
_MOST_IN_ALL = 500_000_000
UP = "__up__"  # stands for `..` in the name of a file, so that a copy stays within its folder
# A classmate's `random.py` must not replace the module that everyone else means.
_NEVER_HELPERS = {*sys.stdlib_module_names, "numpy", "polars", "simulator"}
_UNREADABLE = SyntaxError, ValueError, RecursionError, MemoryError
_MOST_LINES = 2000
# How a pickle names the module of a class, from protocol 4 and before it.
_PICKLED_MODULE = re.compile(
    rb"\x8c.([\w.]+)\x94(?:\x8c.[\w.]+\x94|h.)\x93|c([\w.]{1,99})\n\w+\n[pqr]", re.DOTALL
)


@dataclass(frozen=True)
class Source:
    path: Path
    files: dict[str, bytes]  # by path from the bot's folder
    # Fingerprints of the files that are too large to copy, or named from the working folder.
    outside: tuple[tuple[str, str], ...] = ()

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

    @cached_property
    def roots(self) -> list[str]:
        """The folders that it imports from, in order. Each ends in `/`, but its own is empty."""
        folders = sorted({f"{up.as_posix()}/" for name in self.files for up in Path(name).parents})
        wanted = (as_glob(root).replace("..", UP) for root in _mentions(self.files).roots())
        found = (
            folder
            for root in wanted
            for folder in (folders if root else [""])
            if not root or fnmatch(folder, f"{root}/") or f"{root}/".endswith(f"/{folder}")
        )
        return list(dict.fromkeys(folder.removeprefix("./") for folder in found))

    def module(self, name: str) -> str | None:
        """The path, less `.py`, of the helper that an `import` of this top-level name means."""
        paths = [root + name for root in self.roots if name not in _NEVER_HELPERS]
        codes = [file for file in self.files if file.endswith(".py")]
        return next(
            (p for p in paths if any(f == f"{p}.py" or f.startswith(f"{p}/") for f in codes)), None
        )

    def __hash__(self) -> int:
        return hash((self.path, self.digest))


def placed(folder: Path, name: str) -> Path:
    """Where one of a bot's files lies, if the bot lies in this folder."""
    return Path(os.path.normpath(folder / name.replace(f"{UP}/", "../")))


def read_source(path: Path, arguments: Iterable[str] = ()) -> Source:
    """With the files that it needs if its parameters are given any of these `arguments`."""
    home, files, found, texts = path.parent, dict[str, bytes](), {path}, list(arguments)
    large, room = set[Path](), _MOST_IN_ALL
    while new := {f: name for f in sorted(found - large) if (name := _name(f, home)) not in files}:
        for file, name in new.items():
            if file == path or file.stat().st_size < min(LARGEST_DATA_FILE, room):
                files[name] = file.read_bytes()
                room -= len(files[name])
            else:
                large.add(file)
        mentions = _mentions(files, texts)
        found = {placed(file.parent, file.name) for file in _needed(path, files, mentions)}
    marks = {_name(file, home): fingerprint(file) for file in large}
    marks |= fingerprints(mentions.files())
    return Source(path, files, tuple(sorted(marks.items())))


def with_arguments(source: Source, arguments: Iterable[object]) -> Source:
    """With the files that a bot's parameters name, as in `table(file="bold.csv")`."""
    texts = list(_texts_in(arguments))
    return read_source(source.path, texts) if texts and source.path.is_file() else source


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Iterable):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def fingerprints(patterns: Iterable[str]) -> dict[str, str]:
    """Of the files that these name from the working folder."""
    named = (p for p in patterns if HOME not in p and re.search(r"\w", p))
    files = (file for pattern in named for file in matching(Path(), pattern))
    return {file.as_posix(): mark for file in files if (mark := fingerprint(file))}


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


def _mentions(files: dict[str, bytes], arguments: Iterable[str] = ()) -> Mentions:
    codes = sorted(name for name in files if is_python(name))
    return Mentions({name.replace(UP, ".."): parsed(files[name]) for name in codes}, arguments)


def _name(file: Path, home: Path) -> str:
    return "/".join(UP if p == ".." else p for p in Path(os.path.relpath(file, home)).parts)


def _needed(path: Path, files: dict[str, bytes], mentions: Mentions) -> Iterator[Path]:
    home, roots = path.parent, list[Path]()
    for root in map(Path, mentions.roots()):
        roots += () if root.anchor else reached(home, root.parts)
        if root.parts and home in root.resolve().parents:  # named from the working folder
            roots.append(root.resolve())
    modules = mentions.modules()
    for name, content in files.items():
        if is_python(name):
            here = placed(home, name).parent
            yield from _named_files(parsed(content), here)
            for level, module in _imports(parsed(content)):
                base = [here, *here.parents][min(level - 1, len(here.parents))]
                if level and any(map(base.is_relative_to, roots)):
                    yield from _module_files(base, module)
                modules |= set() if level else {module}
        else:
            modules |= {(a or b).decode() for a, b in _PICKLED_MODULE.findall(content)}
    yield from (file for root in roots for name in modules for file in _module_files(root, name))
    for pattern in mentions.files():
        if pattern.startswith(f"{HOME}/"):
            yield from matching(home, pattern[2:], Reader(path.stem, files))


def _imports(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Each with the number of its leading dots."""
    for node in nodes_of(tree):
        match node:
            case ast.Import(names=names):
                yield from ((0, alias.name) for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                yield from ((level, f"{module or ''}.{alias.name}".strip(".")) for alias in names)


def _named_files(tree: ast.Module, folder: Path) -> Iterator[Path]:
    """Any text that is the name of a file there, whatever is done with it."""
    for text in (node.value for node in nodes_of(tree) if isinstance(node, ast.Constant)):
        if isinstance(text, str) and re.fullmatch(r"(\w[\w -]*/)*\w[\w .-]*", text):
            yield from filter(os.path.isfile, [folder / text])


def _module_files(folder: Path, dotted: str) -> Iterator[Path]:
    parts = dotted.split(".")
    for depth in range(len(parts)) if parts[0] not in _NEVER_HELPERS and all(parts) else ():
        module = "/".join(parts[: depth + 1])
        yield from matching(folder, f"{module}.py")
        yield from matching(folder, f"{module}/__init__.py")
