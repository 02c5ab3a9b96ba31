"""A run's tables as CSV files, with a second copy that no spreadsheet will save over."""

import io
import itertools
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from simulator.analysis.schemas import type_of
from simulator.common.files import patiently, write_whole
from simulator.storage.folder import Damaged, checksum
from simulator.storage.spreadsheets import difference

ORIGINALS = "tables.zip"
_CHANGED = "changed"


def write_table(folder: Path, name: str, table: pl.DataFrame) -> None:
    write_whole(folder / f"{name}.csv", table.write_csv())


def write_tables(folder: Path, tables: dict[str, pl.DataFrame]) -> dict[str, str]:
    """Gives each file's checksum."""
    files = {f"{name}.csv": table.write_csv().encode() for name, table in tables.items()}
    for name, content in files.items():
        write_whole(folder / name, content)
    return _keep(folder, files)


def _keep(folder: Path, files: dict[str, bytes]) -> dict[str, str]:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # with no date, so that its bytes never vary
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 1)
    write_whole(folder / ORIGINALS, packed.getvalue())
    return {name: checksum(content) for name, content in files.items()}


def _parsed(content: bytes) -> pl.DataFrame:
    columns = content.partition(b"\n")[0].decode().strip().split(",")
    return pl.read_csv(content, schema={column: type_of(column) for column in columns})


class TableFiles:
    """Figures only ever come from bytes that have the checksum with which they were written."""

    def __init__(self, folder: Path, checksums: dict[str, str]) -> None:
        self._folder = folder
        self._checksums = {name: sum for name, sum in checksums.items() if name.endswith(".csv")}

    def read(self, name: str) -> pl.DataFrame:
        file = f"{name}.csv"
        original = self._original(file)
        if change := self._change(file, original):
            raise Damaged(
                f"{self._folder / file} {change}",
                f"To put it right, copy {file} out of "
                f"{self._folder / ORIGINALS}, or run the config again, which does that.",
            )
        return _parsed(original)

    def original(self, name: str) -> pl.DataFrame:
        return _parsed(self._original(f"{name}.csv"))

    def restore(self) -> Iterator[str]:
        """Put back each table that is lost or changed, and say so. No edit is thrown away."""
        for file, original in self._originals().items():
            if change := self._change(file, original):
                path, kept = self._folder / file, ""
                if path.exists():
                    kept = f" Yours is now {self._set_aside(path)}."
                write_whole(path, original)
                yield f"{path} {change}, so it is restored.{kept}"

    def replace(self, name: str, table: pl.DataFrame) -> dict[str, str]:
        """Gives the new checksums."""
        files = self._originals() | {f"{name}.csv": table.write_csv().encode()}
        if not self._change(f"{name}.csv", self._original(f"{name}.csv")):
            write_table(self._folder, name, table)
        return _keep(self._folder, files)

    def _set_aside(self, path: Path) -> Path:
        (self._folder / _CHANGED).mkdir(exist_ok=True)
        names = (f"{path.stem}.{number}.csv" for number in itertools.count(1))
        aside = next(p for name in names if not (p := self._folder / _CHANGED / name).exists())
        patiently(lambda: path.rename(aside), path)
        return aside

    def _originals(self) -> dict[str, bytes]:
        return {file: self._original(file) for file in self._checksums if Path(file).name == file}

    def _original(self, file: str) -> bytes:
        for read in (self._beside, self._packed):
            content = read(file) or b""
            for spelling in (content, content.replace(b"\r\n", b"\n")):
                if checksum(spelling) == self._checksums.get(file):
                    return spelling
        raise Damaged(
            f"{self._folder / file} is missing or has changed, and so has its copy in {ORIGINALS}"
        )

    def _beside(self, file: str) -> bytes | None:
        try:
            return (self._folder / file).read_bytes()
        except OSError:
            return None

    def _packed(self, file: str) -> bytes | None:
        try:
            with zipfile.ZipFile(self._folder / ORIGINALS) as archive:
                return archive.read(file)
        except (
            OSError,
            KeyError,
            ValueError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ):
            return None

    def _change(self, file: str, original: bytes) -> str | None:
        if not (self._folder / file).is_file():
            return "is missing"
        content = self._beside(file)
        if content is None or content == original:  # a spreadsheet may have it to itself
            return None
        found = difference(content, _parsed(original))
        return found and f"has changed: {found}"
