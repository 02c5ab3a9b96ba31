"""What `load` brings: each file of a folder or a zip, read if it is Python, and none run."""

import atexit
import dataclasses
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from simulator.bots.loading.sources import Source, is_python, read_source
from simulator.common.words import legible, suggestion
from simulator.errors import InputError
from simulator.planning.archives import Unpacker, is_zip

_LITTER = re.compile(r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|Icon\r|~\$.*", re.I)
_DEEPEST_ZIP = 3
BOT_CLASS = rb"class +[^_\s(]\w* *\([^)]*Strategy"
LIKE_A_BOT = re.compile(rb"def +should_roll\b|should_roll *=|simulator\.strategies|" + BOT_CLASS)
_WHY_NOT_READ = {
    r".*\.py\.\w+": "its name does not end in .py. Rename it so that it does.",
    r".*\.ipynb": "it is a notebook. Save the bot's code as a .py file.",
    r".*\.(zip|rar|7z|tar|t?gz)": "it is an archive. Unpack it where it is.",
    r".*": "it is not a Python file. A bot's file ends in .py.",
}


@dataclass(frozen=True)
class Handin:
    """A file, or an empty folder."""

    file: PurePosixPath  # from what was loaded
    path: Path  # in full, and through any zip: /course/handins.zip/Alice/bot.py
    source: Source | None = None
    problem: str = ""  # why it has no source
    is_folder: bool = False
    arrived: tuple[float, int] = (0, 0)  # its time, and its place in its zip

    @property
    def label(self) -> str:
        return f"{self.file}{'/' * self.is_folder}"


def handins_at(path: Path) -> list[Handin]:
    """The file itself, or all that is in a folder or a zip, and in its folders."""
    if path.is_dir():
        return list(_Walk(None).through(path, PurePosixPath(), path.resolve()))
    if not path.is_file():
        return _within_a_zip(path)
    if is_zip(path):
        unpacker, folder = Unpacker(), _folder_for_now()
        try:
            unpacker.unpack(path, folder)
        except InputError as error:
            raise InputError(f"{path} is refused: {error}") from None
        return list(_Walk(unpacker).through(folder, PurePosixPath(), path.resolve()))
    if not is_python(path):
        raise InputError(
            f"{path} is not a Python file, a folder or a zip. A bot's file ends in .py."
        )
    file, source = PurePosixPath(legible(path.name)), source_at(path.resolve())
    return [Handin(file, source.path, source, arrived=(path.stat().st_mtime, 0))]


def _folder_for_now() -> Path:
    """It stays while this process does, since a bot may read its files at any time."""
    folder = tempfile.mkdtemp(prefix="dice-simulator-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).resolve()


def holds_handins(path: Path) -> bool:
    return path.is_dir() or is_python(path) or is_zip(path) or bool(_zip_around(path))


def _zip_around(path: Path) -> Path | None:
    return next((parent for parent in path.parents if is_zip(parent) and parent.is_file()), None)


def _within_a_zip(path: Path) -> list[Handin]:
    """Messages name `handins.zip/Alice/bot.py`, so commands take that too."""
    if archive := _zip_around(path):
        wanted = archive.resolve() / legible(path.relative_to(archive).as_posix())
        if found := [one for one in handins_at(archive) if one.path.is_relative_to(wanted)]:
            depth = len(path.relative_to(archive).parts)
            return [
                dataclasses.replace(h, file=PurePosixPath(*h.file.parts[depth:] or [h.file.name]))
                for h in found
            ]
    nearby = [other.name for other in path.parent.glob("*") if is_python(other) or is_zip(other)]
    cure = suggestion(path.name, nearby) if nearby else "Check the path."
    raise InputError(f"there is no file or folder {path}. {cure}")


def source_at(path: Path) -> Source:
    try:
        return read_source(path)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}.") from None


class _Walk:
    def __init__(self, unpacker: Unpacker | None) -> None:
        """`unpacker` has written the folder, if that stands for a zip."""
        self._unpacker = unpacker
        self._members = unpacker.members if unpacker else {}
        self._wrapper = PurePosixPath()  # the innermost folder that holds everything

    def through(self, folder: Path, file: PurePosixPath, path: Path) -> Iterator[Handin]:
        """`folder` is on disk. `file` and `path` are the user's names for it."""
        inside = sorted((entry for entry in folder.iterdir() if _counts(entry)), key=self._order)
        if not inside and file.parts:
            yield Handin(file, path, problem="the folder is empty.", is_folder=True)
        # Beside a student's code an empty folder is no hand-in, unlike beside the whole class's.
        if len(inside) == 1 and file == self._wrapper:
            self._wrapper = file / legible(self._name(inside[0]))
        is_a_students = not self._wrapper.is_relative_to(file) and any(map(is_python, inside))
        spellings = Counter(self._name(entry).casefold() for entry in inside)
        for entry in inside:
            name = legible(self._name(entry))
            # Windows takes `ann` and `Ann` for one path, and `a:b` alone for a drive.
            keeps_name = (
                entry in self._members and entry.is_dir() and spellings[name.casefold()] == 1
            )
            known = Path(f"{path}/{name if keeps_name else entry.name}")
            try:
                found = list(self._at(entry, file / name, known))
            except OSError as error:
                found = [Handin(file / name, known, problem=f"{error.strerror}.")]
            except InputError as error:
                found = [Handin(file / name, known, problem=str(error))]
            yield from (one for one in found if not (one.is_folder and is_a_students))

    def _at(self, entry: Path, file: PurePosixPath, path: Path) -> Iterator[Handin]:
        if entry.is_dir():
            if entry.is_symlink():
                raise InputError("it is a link to a folder. Add that folder to `load`.")
            yield from self.through(entry, file, path)
        elif is_python(entry) and entry.is_file():
            yield self._read(entry, file, path)
        elif inner := self._unzipped(entry, file, path):
            yield from inner
        else:
            entry.stat()  # a link may lead nowhere
            whys = (
                why for name, why in _WHY_NOT_READ.items() if re.match(f"(?is){name}$", entry.name)
            )
            yield Handin(file, path, problem=next(whys))

    def _read(self, entry: Path, file: PurePosixPath, path: Path) -> Handin:
        if skipped := next((part for part in file.parts if part[0] in "._"), None):
            raise InputError(
                f"`{skipped}` begins with `{skipped[0]}`, so it is skipped. Rename it."
            )
        others = (one for one in entry.parent.rglob("*.py") if one != entry and one.is_file())
        is_own = not self._wrapper.is_relative_to(file.parent) and not any(map(_is_a_bots, others))
        source = read_source(entry.resolve(), is_own_folder=is_own and not entry.is_symlink())
        if member := self._members.get(entry):
            source = dataclasses.replace(source, path=path, unpacked=entry.parent)
            arrived = member.arrived
        else:
            arrived = entry.stat().st_mtime, 0
        return Handin(file, source.path, source, arrived=arrived)

    def _unzipped(self, entry: Path, file: PurePosixPath, path: Path) -> list[Handin]:
        """A student's own zip within the site's. One with no Python in it may be a bot's data."""
        depth = sum(is_zip(Path(part)) for part in file.parts)
        if not self._unpacker or not is_zip(entry) or depth > _DEEPEST_ZIP:
            return []
        self._unpacker.unpack(entry, folder := _folder_for_now())
        inner = list(self.through(folder, file, path))
        if not any(one.source for one in inner):
            raise InputError("there is no Python file in this zip.")
        return inner

    def _order(self, entry: Path) -> tuple[str, str]:
        return self._name(entry), entry.stem

    def _name(self, entry: Path) -> str:
        return self._members[entry].name if entry in self._members else entry.name


def _is_a_bots(file: Path) -> bool:
    return os.access(file, os.R_OK) and bool(LIKE_A_BOT.search(file.read_bytes()))


def _counts(entry: Path) -> bool:
    """Not what a system, an editor or a run leaves behind."""
    is_made = False
    with suppress(OSError):
        if is_python(entry) and not entry.name.startswith("._"):
            return entry.name != "__init__.py" or b"should_roll" in entry.read_bytes()
        marks = [("pyvenv.cfg",), ("run.json", "bots")]
        is_made = any(all((entry / name).exists() for name in names) for names in marks)
    return not is_made and not _LITTER.fullmatch(entry.name)


def from_here(text: str) -> str:
    """With the paths in it as they would be typed."""
    here = Path.cwd().resolve()
    return text.replace(f"{here}{os.sep}", "") if here.name else text
