"""A run's tables, as files for other tools."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import polars as pl

from simulator.common.files import save_all
from simulator.common.words import spelled_as, suggestion
from simulator.errors import InputError
from simulator.report.roster import with_results
from simulator.report.workbook import workbook_of
from simulator.storage.folder import RUN_FILE
from simulator.storage.stored import Stored

FORMATS = ("csv", "excel-csv", "xlsx", "parquet", "json")
_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def export_tables(
    stored: Stored,
    to: Path,
    format: str,
    semicolon: bool,
    decimal_comma: bool,
    roster: Path | None,
    notice: Callable[[str], None],
) -> list[Path]:
    known = spelled_as(str(format), FORMATS)
    if known is None:
        raise InputError(f"there is no format `{format}`. {suggestion(str(format), FORMATS)}")
    if (semicolon or decimal_comma) and known != "excel-csv":
        raise InputError(
            f"a semicolon and a decimal comma are not options of `{known}`. "
            "Choose the format `excel-csv`, or leave them out."
        )
    files = _files(stored.tables, known, semicolon, decimal_comma)
    _spare_a_run(to, files)
    if roster:
        if "students" not in stored.tables:
            raise InputError("this run has no students. Run it again with `names: student`.")
        files["grades.csv"] = with_results(roster, stored.tables["students"], decimal_comma, notice)
    return save_all(to, files)


def _files(
    tables: dict[str, pl.DataFrame], format: str, semicolon: bool, decimal_comma: bool
) -> dict[str, bytes]:
    if format == "xlsx":
        return {"tables.xlsx": workbook_of(tables)}
    files = {}
    for name, table in tables.items():
        file = BytesIO()
        if format == "parquet":
            table.write_parquet(file)
        elif format == "json":
            table.write_json(file)
        elif format == "csv":
            table.write_csv(file)
        else:
            table.with_columns(pl.col(pl.String).str.replace(_FORMULA_START, "'$1")).write_csv(
                file,
                include_bom=True,
                separator=";" if semicolon else ",",
                decimal_comma=decimal_comma,
            )
        files[f"{name}.{format.removeprefix('excel-')}"] = file.getvalue()
    return files


def _spare_a_run(folder: Path, files: dict[str, bytes]) -> None:
    """The CSV files beside a `run.json` are that run's own."""
    if not (folder / RUN_FILE).exists():
        return
    for name, content in files.items():
        file = folder / name
        if file.suffix == ".csv" and not (file.is_file() and file.read_bytes() == content):
            raise InputError(
                f"{folder} holds a run, and the export would change its tables. "
                f"Choose another folder, such as {folder / 'export'}."
            )
