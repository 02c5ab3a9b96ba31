"""A run's tables. Those in `tables.zip` are the results, and the CSV files are for the user."""

import io
import itertools
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from simulator.analysis.schemas import type_of
from simulator.common.files import patiently, write_whole
from simulator.storage.integrity import Damaged, checksum

_ORIGINALS = "tables.zip"
Checksums = dict[str, str]  # by the name of the file


def write_table(folder: Path, name: str, table: pl.DataFrame) -> None:
    write_whole(folder / f"{name}.csv", table.write_csv())


def write_tables(folder: Path, tables: dict[str, pl.DataFrame]) -> Checksums:
    files = {f"{name}.csv": table.write_csv().encode() for name, table in tables.items()}
    for name, content in files.items():
        write_whole(folder / name, content)
    return _pack(folder, files)


def read_table(folder: Path, name: str, checksums: Checksums) -> pl.DataFrame:
    content = _original(folder, f"{name}.csv", checksums)
    columns = content.partition(b"\n")[0].decode().strip().split(",")
    return pl.read_csv(content, schema={column: type_of(column) for column in columns})


def replace_table(folder: Path, name: str, table: pl.DataFrame, checksums: Checksums) -> Checksums:
    """A CSV file that the user has changed stays as it is."""
    file, originals = f"{name}.csv", _originals(folder, checksums)
    if _loose(folder, file, checksums) or not (folder / file).exists():
        write_table(folder, name, table)
    return _pack(folder, originals | {file: table.write_csv().encode()})


def restore_tables(folder: Path, checksums: Checksums) -> Iterator[str]:
    """Put back each CSV file that is lost or changed, and say so. No edit is thrown away."""
    for file, original in _originals(folder, checksums).items():
        path = folder / file
        if not path.exists():
            write_whole(path, original)
            yield f"{path} is missing, so it is restored."
        elif _is_readable(path) and not _loose(folder, file, checksums):
            yours = _set_aside(path)
            write_whole(path, original)
            yield f"{path} has changed, so it is restored. Yours is now {yours}."


def _is_readable(path: Path) -> bool:
    """A spreadsheet may have it to itself."""
    with suppress(PermissionError), path.open("rb"):
        return True
    return False


def _set_aside(path: Path) -> Path:
    folder = path.with_name("changed")
    folder.mkdir(exist_ok=True)
    places = (folder / f"{path.stem}.{number}.csv" for number in itertools.count(1))
    aside = next(place for place in places if not place.exists())
    patiently(lambda: path.rename(aside), path)
    return aside


def _pack(folder: Path, files: dict[str, bytes]) -> Checksums:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # with no date, so that its bytes never vary
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 1)
    write_whole(folder / _ORIGINALS, packed.getvalue())
    return {name: checksum(content) for name, content in files.items()}


def _originals(folder: Path, checksums: Checksums) -> dict[str, bytes]:
    files = (file for file in checksums if file.endswith(".csv") and Path(file).name == file)
    return {file: _original(folder, file, checksums) for file in files}


def _original(folder: Path, file: str, checksums: Checksums) -> bytes:
    """Figures only ever come from bytes that have the checksum with which they were written."""
    # A damaged zip may raise anything.
    with suppress(Exception), zipfile.ZipFile(folder / _ORIGINALS) as archive:
        if checksum(content := archive.read(file)) == checksums[file]:
            return content
    if content := _loose(folder, file, checksums):
        return content
    raise Damaged(f"{folder / file} is missing or has changed, and so has its copy in {_ORIGINALS}")


def _loose(folder: Path, file: str, checksums: Checksums) -> bytes:
    """Nothing, unless the CSV file is as it was written. Git may change the ends of its lines."""
    with suppress(OSError):
        content = (folder / file).read_bytes()
        for spelling in (content, content.replace(b"\r\n", b"\n")):
            if checksum(spelling) == checksums.get(file):
                return spelling
    return b""
