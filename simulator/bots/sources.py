"""A copy of a bot's file and of the files beside it that it needs, taken without running any."""

import ast
import hashlib
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

LARGEST_DATA_FILE = 50_000_000
# A classmate's `random.py` must not replace the module that everyone else means.
_NEVER_HELPERS = {*sys.stdlib_module_names, "numpy", "polars", "simulator"}


def is_python(file: Path | str) -> bool:
    """In any case, since some systems save `BOT.PY`."""
    return Path(file).suffix.lower() == ".py"


@dataclass(frozen=True)
class Source:
    path: Path
    files: dict[str, bytes]  # by path from the bot's folder
    # Files that a game or a handicap names from the working folder, each with its fingerprint.
    outside: tuple[tuple[str, str], ...] = ()

    @cached_property
    def digest(self) -> str:
        parts = [(name, hashlib.blake2b(content).digest()) for name, content in self.files.items()]
        facts = repr([*sorted(parts), *self.outside])
        return hashlib.blake2b(facts.encode(), digest_size=10).hexdigest()

    @cached_property
    def class_names(self) -> list[str]:
        """A guess that works on broken files too."""
        text = self.files[self.path.name].decode(errors="replace").lstrip("\ufeff")
        return re.findall(r"^\s*class\s+(\w+)", text, re.MULTILINE)

    def has_module(self, name: str) -> bool:
        return name not in _NEVER_HELPERS and any(
            file == f"{name}.py" or (file.startswith(f"{name}/") and file.endswith(".py"))
            for file in self.files
        )

    def __hash__(self) -> int:
        return hash((self.path, self.digest))


def read_source(path: Path) -> Source:
    files: dict[str, bytes] = {}
    pending = [path]
    while pending:
        file = pending.pop()
        name = file.relative_to(path.parent).as_posix()
        if name not in files:
            files[name] = file.read_bytes()
            if is_python(file):
                pending += _mentioned(files[name], file.parent, path.parent)
    codes = [content for name, content in files.items() if is_python(name)]
    is_rules = any(re.search(rb"RaceGame|Handicap|simulator\.games", code) for code in codes)
    texts = {text for code in codes * is_rules for text in _texts(code)}
    outside = ((text, fingerprint(text)) for text in sorted(texts))
    return Source(path, files, tuple(file for file in outside if file[1]))


def fingerprint(file: str) -> str:
    """Nothing, if there is no such file."""
    with suppress(OSError, ValueError):
        if Path(file).is_file():
            with Path(file).open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest()[:20]
    return ""


def _nodes(code: bytes) -> Iterator[ast.AST]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.walk(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return iter(())


def _texts(code: bytes) -> Iterator[str]:
    constants = (node.value for node in _nodes(code) if isinstance(node, ast.Constant))
    return (value for value in constants if isinstance(value, str))


def _mentioned(code: bytes, here: Path, top: Path) -> Iterator[Path]:
    """The modules that the code imports from its folder, and the data files that it names."""
    for node in _nodes(code):
        match node:
            case ast.Import(names=names):
                for alias in names:
                    yield from _modules(top, alias.name)
            case ast.ImportFrom(module=module, names=names, level=level):
                base = [top, here, *here.parents][min(level, len(here.parents))]
                for alias in names if base.is_relative_to(top) else ():
                    yield from _modules(base, f"{module or ''}.{alias.name}".strip("."))
            case ast.Constant(value=str(text)) if re.fullmatch(r"(\w[\w -]*/)*\w[\w .-]*", text):
                with suppress(OSError):
                    if (here / text).is_file() and (here / text).stat().st_size < LARGEST_DATA_FILE:
                        yield here / text


def _modules(folder: Path, dotted: str) -> Iterator[Path]:
    parts = dotted.split(".")
    for part in parts if parts[0] not in _NEVER_HELPERS else ():
        candidates = folder / f"{part}.py", folder / part / "__init__.py"
        yield from (file for file in candidates if file.is_file())
        folder /= part


def parsed(code: bytes | str) -> ast.Module:
    """Empty, for a broken file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
