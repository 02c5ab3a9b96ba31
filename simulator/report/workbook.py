"""Tables as the sheets of an Excel workbook."""

from io import BytesIO
from typing import Any

import polars as pl

from simulator.errors import InputError

_MOST_ROWS = 2**20 - 1  # Excel's limit, less the header


class _AllDigits(float):
    """XlsxWriter formats numbers to 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def workbook_of(tables: dict[str, pl.DataFrame]) -> bytes:
    from xlsxwriter import Workbook

    for name, table in tables.items():
        if len(table) > _MOST_ROWS:
            raise InputError(
                f"`{name}` has {len(table):,} rows, and a sheet holds {_MOST_ROWS:,}. "
                "Choose the format `csv` or `parquet`."
            )
    file = BytesIO()
    with Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, table.columns, bold)
            for row, values in enumerate(table.iter_rows(), 1):
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value)
            sheet.freeze_panes(1, 0)
            sheet.autofit(300)
    return file.getvalue()


def _write_cell(sheet: Any, row: int, column: int, value: object) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, _AllDigits(value) if isinstance(value, float) else value)
    elif value.startswith("<r>"):
        # In one piece, XlsxWriter would take this for its own markup.
        sheet.write_rich_string(row, column, value[0], value[1], value[2:])
    else:
        sheet.write_string(row, column, value)  # `write` would make formulas and links
