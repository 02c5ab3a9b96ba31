"""Unpack a zip from a course site, within limits, under names that any system can hold."""

import itertools
import re
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from simulator.common.words import legible, shortened
from simulator.errors import InputError

MOST_FILES, MOST_BYTES = 10_000, 250_000_000
_ENCRYPTED, _UTF_8 = 0x1, 0x800  # among an entry's flags
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
_DAMAGE = BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError
_AGAIN = "Unpack it yourself, and use the folder."


class Member(NamedTuple):
    """A file or a folder on disk, and what the user calls it."""

    name: str
    arrived: tuple[float, int]  # its time, and its place in the zip


def is_zip(file: PurePath) -> bool:
    return file.suffix.lower() == ".zip"


def safe_name(name: str) -> str:
    return _NOT_ON_WINDOWS.sub("_", name)


def numbered(stem: str, suffix: str) -> Iterator[str]:
    """`bot.py`, `bot (2).py`, and so on."""
    yield f"{stem}{suffix}"
    yield from (f"{stem} ({number}){suffix}" for number in itertools.count(2))


class Unpacker:
    """One zip and the zips within it share the limits."""

    def __init__(self) -> None:
        self.members: dict[Path, Member] = {}
        self._files, self._bytes = MOST_FILES, MOST_BYTES

    def unpack(self, file: Path, folder: Path) -> None:
        """Into an empty folder. Raises `InputError`, whose message calls the zip "it"."""
        try:
            self._require_room(_stated_count(file))
            with ZipFile(file) as archive:
                self._admit(archive.infolist())
                self._write(archive, folder)
        except InputError:
            raise
        except _DAMAGE:
            raise InputError("it is damaged, or is not a zip. Get it again.") from None
        except OSError as error:
            raise InputError(f"it cannot be unpacked: {error.strerror}. {_AGAIN}") from None

    def _require_room(self, files: int) -> None:
        if files > self._files:
            raise InputError(f"it passes the limit of {MOST_FILES:,} files in all. {_AGAIN}")

    def _admit(self, entries: list[ZipInfo]) -> None:
        self._require_room(len(entries))
        size = sum(entry.file_size for entry in entries)
        if size > self._bytes:
            limit = f"the limit is {MOST_BYTES // 10**6} MB in all"
            raise InputError(f"it unpacks to {size / 10**6:,.0f} MB, and {limit}. {_AGAIN}")
        for entry in entries:
            if problem := _problem_with(entry):
                raise InputError(f"its `{shortened(_name_of(entry))}` {problem}")
        self._files, self._bytes = self._files - len(entries), self._bytes - size

    def _write(self, archive: ZipFile, top: Path) -> None:
        folders: dict[tuple[str, ...], Path] = {(): top}
        taken: set[str] = set()

        def placed(name: str, folder: Path, time: float) -> Path:
            """Two names may differ only in case, or not at all."""
            safe = Path(safe_name(name))
            stem, suffix = safe.stem.encode()[:200].decode(errors="ignore"), safe.suffix[:10]
            paths = (folder / name for name in numbered(stem, suffix))
            path = next(path for path in paths if str(path).casefold() not in taken)
            taken.add(str(path).casefold())
            self.members[path] = Member(name, (time, len(self.members)))
            return path

        for entry in archive.infolist():
            name, time = _name_of(entry), _time_of(entry)
            parts, is_folder = PurePosixPath(name).parts, name.endswith("/")
            deepest = len(parts) if is_folder else len(parts) - 1
            for depth in range(1, deepest + 1):
                if parts[:depth] not in folders:
                    folder = placed(parts[depth - 1], folders[parts[: depth - 1]], time)
                    folders[parts[:depth]] = folder
                    folder.mkdir()
            if parts and not is_folder:
                file = placed(parts[-1], folders[parts[:-1]], time)
                with archive.open(entry) as packed, file.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)


def _stated_count(file: Path) -> int:
    """From a zip's last bytes, unless it has a comment. To list a huge one would take seconds."""
    with file.open("rb") as content:
        content.seek(max(0, file.stat().st_size - 22))
        end = content.read()
    return int.from_bytes(end[10:12], "little") if end.startswith(b"PK\5\6") else 0


def _problem_with(entry: ZipInfo) -> str:
    name = _name_of(entry)
    if re.match(r"/.|[A-Za-z]:/", name) or ".." in name.split("/"):
        return "would land outside its folder. Make the zip again without that."
    if stat.S_ISLNK(entry.external_attr >> 16):
        return "is a link. Make the zip again with the file itself."
    if entry.flag_bits & _ENCRYPTED:
        return f"is encrypted with a password. {_AGAIN}"
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others cannot be held to a size
        return f"is packed by an unusual method. {_AGAIN}"
    return ""


def _name_of(entry: ZipInfo) -> str:
    name = entry.orig_filename
    if not entry.flag_bits & _UTF_8:
        with suppress(UnicodeError):  # many programs write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return legible(name.replace("\\", "/"))


def _time_of(entry: ZipInfo) -> float:
    try:
        return datetime(*entry.date_time).timestamp()
    except (ValueError, OSError):
        return 0
