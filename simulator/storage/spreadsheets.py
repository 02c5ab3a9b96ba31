"""Read a CSV file that a spreadsheet has saved, and tell whether it still holds its table."""

import codecs
import csv
import io
import re
from decimal import Decimal, InvalidOperation

import polars as pl

from simulator.common.words import counted, shortened

_COARSEST = Decimal("0.005")  # a figure that is further off than this was not merely rounded
# A spreadsheet takes such a name for a formula, a number, a date or a truth, and rewrites it.
_CONVERTED = re.compile(r"\s*([=+\-@'.$#].*|\d[\d\s.,:/%eE+-]*|true|false)", re.I)


def rows_of(content: bytes) -> list[list[str]]:
    """The header and the rows, in whatever encoding and with whichever separator."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    separator = max(";\t,", key=text.partition("\n")[0].count)
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        # Where commas separate nothing, a spreadsheet has each line in one cell.
        rows = [next(csv.reader(row)) if len(row) == 1 else row for row in rows if any(row)]
    except csv.Error:
        return []
    return rows


def number_in(cell: str) -> Decimal | None:
    try:
        number = Decimal(cell.removesuffix("%").replace(",", "."))
    except InvalidOperation:
        return None
    return number.scaleb(-2) if cell.endswith("%") else number


def difference(content: bytes, table: pl.DataFrame) -> str | None:
    """The first thing in the file that saving the table from a spreadsheet does not explain."""
    header, *rows = rows_of(content) or [[]]
    if list(filter(None, header)) != table.columns:
        return "its columns are not the run's"
    if len(rows) != len(table):
        return f"it has {counted(len(rows), 'row')}, and the run wrote {len(table):,}"
    for line, (cells, values) in enumerate(zip(rows, table.iter_rows(), strict=True), 2):
        cells += [""] * table.width
        for column, cell, value in zip(table.columns, cells, values, strict=False):
            if not _shows(cell, value):
                now, then = (shortened(str("" if x is None else x)) for x in (cell, value))
                return f"on line {line}, `{column}` is `{now}`, and the run wrote `{then}`"
    return None


def _shows(cell: str, value: object) -> bool:
    if value is None or not cell:
        return not cell and value in (None, "")
    if isinstance(value, bool):  # in any language
        return cell.lower() not in (str(not value).lower(), str(int(not value)))
    if isinstance(value, str):
        if (number := number_in(value)) is not None and number.is_finite():
            return _shows(cell, float(number)) or cell == value
        return _plain(cell) == _plain(value) or _is_converted(cell, value)
    return _rounds_to(Decimal(repr(value)), number_in(cell))


def _plain(text: str) -> str:
    """What is left of it in every encoding."""
    return re.sub(r"[^!->@-~]", "", text)


def _is_converted(cell: str, value: str) -> bool:
    is_result = cell[0] == "#" or re.search(r"\d", cell) or cell.isupper()
    return bool(_CONVERTED.fullmatch(value) and is_result)


def _rounds_to(exact: Decimal, shown: Decimal | None) -> bool:
    if shown is None or not (shown.is_finite() and exact.is_finite()):
        return str(shown) == str(exact)
    _, digits, exponent = shown.as_tuple()
    if abs(int(exponent)) > 400:
        return False
    if len(digits) > 15:
        return float(shown) == float(exact)
    allowed = Decimal(5).scaleb(int(exponent) - 1)
    allowed = allowed if int(exponent) > 0 and len(digits) > 2 else min(allowed, _COARSEST)
    return abs(shown - exact) <= allowed + abs(exact) / 10**14  # Excel cuts off after 15 digits
