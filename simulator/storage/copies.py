"""`bots/`: a copy of each bot, handicap and game of a run, from which it can be made again."""

import ast
import hashlib
import pickle
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import UP, Source, is_python, placed
from simulator.common.files import write_whole
from simulator.planning.plan import Plan
from simulator.storage.integrity import checksum, read_inside
from simulator.storage.relative import Relative, recipes_of

BOTS = "bots"
# What every system takes as a name, and every zip program leaves as it is.
_PLAIN = re.compile(
    r"(?!(con|prn|aux|nul|com\d|lpt\d) *(\.|$))[\w(][\w .()-]*(?<![ .])", re.I | re.A
)
_LONGEST = 80  # Windows takes 260 for a whole path
_NOT_NUMBERS = {"inf": float("inf"), "nan": float("nan")}


class Copies:
    """`entries` go into `run.json`, and say which of the `files` make each recipe."""

    def __init__(self, plan: Plan) -> None:
        self.files: dict[str, bytes] = {}
        self._relative = Relative(plan)
        self._sources: dict[Source, dict[str, Any]] = {}
        self.entries = [self._entry(recipe) for recipe in recipes_of(plan)]

    def _entry(self, recipe: Recipe) -> dict[str, Any]:
        entry: dict[str, Any] = {"class": recipe.call.name}
        if not recipe.source:
            return entry | {"pickle": self._pickle(recipe.pickled)}
        arguments = recipe.call.args, recipe.call.named
        if _is_literal(arguments):
            entry["arguments"] = repr(arguments)
        else:  # only Python can give such
            entry["pickled_arguments"] = self._pickle(pickle.dumps(arguments, protocol=5))
        if recipe.source not in self._sources:
            self._sources[recipe.source] = self._source(recipe.source)
        return entry | self._sources[recipe.source]

    def _source(self, source: Source) -> dict[str, Any]:
        # Laid out as they were, with folders for any that lie above, so that `check` takes it.
        home = Path(*["_"] * max(name.count(f"{UP}/") for name in source.files))
        places = {name: placed(home, name).as_posix() for name in sorted(source.files)}
        copies = _legal_names(list(places.values()))
        files = {
            name: self._add(f"{source.digest}/{copies[place]}", source.files[name])
            for name, place in places.items()
        }
        return {"file": self._relative.path(source.path), "files": files}

    def _pickle(self, content: bytes) -> list[str]:
        content = self._relative.pickled(content)
        return self._add(f"{checksum(content)}.pickle", content)

    def _add(self, name: str, content: bytes) -> list[str]:
        self.files[f"{BOTS}/{name}"] = content
        return [f"{BOTS}/{name}", _checksum_of(name, content)]

    def write(self, folder: Path) -> None:
        for name, content in self.files.items():
            file = folder / name
            if not (file.is_file() and file.read_bytes() == content):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_whole(file, content)

    def remove_others(self, folder: Path) -> None:
        needed = {folder / name for file in self.files for name in _with_parents(file)}
        for path in (folder / BOTS).iterdir():
            if path.is_dir() and path not in needed:
                shutil.rmtree(path, ignore_errors=True)


def _checksum_of(name: str, content: bytes) -> str:
    """Git may change the ends of lines, which Python does not mind."""
    return checksum(content.replace(b"\r\n", b"\n") if is_python(name) else content)


def _legal_names(names: list[str]) -> dict[str, str]:
    """Each name itself where any system can hold it beside the others."""
    paths = {path for name in names for path in _with_parents(name)}
    alike = Counter(path.lower() for path in paths)

    def legal(name: str) -> str:
        is_alone = all(alike[path.lower()] == 1 for path in _with_parents(name))
        if is_alone and len(name) <= _LONGEST and all(map(_PLAIN.fullmatch, name.split("/"))):
            return name
        mark = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
        return f"{mark}_{re.sub(r'[^A-Za-z0-9.]+', '_', name)[-40:]}".rstrip(".")

    return {name: legal(name) for name in names}


def _with_parents(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[: length + 1]) for length in range(len(parts))]


class _Numbers(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_NOT_NUMBERS[node.id]) if node.id in _NOT_NUMBERS else node


def _literal(text: str) -> Any:
    return ast.literal_eval(_Numbers().visit(ast.parse(text, mode="eval")))


def _is_literal(value: Any) -> bool:
    try:
        return repr(_literal(repr(value))) == repr(value)
    except (SyntaxError, ValueError, TypeError):
        return False


def source_of(path: Path, files: dict[str, bytes]) -> Source:
    for name in files:  # data files are laid out under these names for the bot to read
        if Path(name).anchor or ".." in Path(name).parts:
            raise ValueError(f"`{name}` leads outside the folder")
    if path.name not in files:
        raise ValueError(f"{path.name} is missing")
    return Source(path, files)


def read_copies(folder: Path, entries: list[dict[str, Any]]) -> dict[str, bytes]:
    """Runs nothing. Raises `ValueError` for a file that is not as it was written."""
    kinds = "pickle", "pickled_arguments"
    listed = (
        copy
        for entry in entries
        for copy in (*entry.get("files", {}).values(), *(entry[k] for k in kinds if k in entry))
    )
    files = {}
    for name, then in dict(listed).items():
        files[name] = read_inside(folder, name)
        if _checksum_of(name, files[name]) != then:
            raise ValueError(f"{name} has changed")
    return files


def recipes_in(folder: Path, entries: list[dict[str, Any]]) -> list[Recipe]:
    copies = read_copies(folder, entries)

    def recipe(entry: dict[str, Any]) -> Recipe:
        if "pickle" in entry:
            return Recipe(Call(entry["class"]), pickled=copies[entry["pickle"][0]])
        if "arguments" in entry:
            arguments = _literal(entry["arguments"])
        else:
            arguments = pickle.loads(copies[entry["pickled_arguments"][0]])
        files = {name: copies[copy] for name, (copy, _) in entry["files"].items()}
        return Recipe(Call(entry["class"], *arguments), source_of(Path(entry["file"]), files))

    return list(map(recipe, entries))
