import csv
import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import play

import simulator
from simulator.report import workbook

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)"]
NAMES = [*FORMULAS, 'Würfel, "groß"', "<b>x</b>", "<r>x</r>", "a;b", "007", "https://example.org"]


@pytest.fixture(scope="module")
def run_folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("export") / "run"
    simulator.run(
        game="pig",
        strategies=[{"use": f"hold_at({n})", "name": name} for n, name in enumerate(NAMES, 15)],
        compare={"catch_up": ["none"]},
        games=20,
        seed=1,
        workers=0,
        no_compile=True,
        quiet=True,
        out=out,
    )
    return out


@pytest.fixture(scope="module")
def results(run_folder):
    return simulator.load(run_folder)


@pytest.fixture(scope="module")
def tables(run_folder, results):
    return {file.stem: getattr(results, file.stem) for file in run_folder.glob("*.csv")}


def contents(folder, pattern="*.*"):
    return {file.name: file.read_bytes() for file in folder.glob(pattern)}


READERS = {
    "csv": lambda file, schema: pl.read_csv(file, schema=schema),
    "parquet": lambda file, schema: pl.read_parquet(file),
    "json": lambda file, schema: pl.DataFrame(json.loads(file.read_bytes()), schema),
}


@pytest.mark.parametrize("format", READERS)
def test_an_export_reads_back_as_the_tables(results, tables, folder, format):
    files = results.export("new/folder", format=format)
    assert {file.name for file in files} == {f"{name}.{format}" for name in tables}
    for file in files:
        table = tables[file.stem]
        assert_frame_equal(READERS[format](file, table.schema), table, check_exact=True)


@pytest.mark.parametrize("semicolon", [False, True])
@pytest.mark.parametrize("decimal_comma", [False, True])
def test_excel_csv_reads_back_less_its_apostrophes(
    results, tables, folder, semicolon, decimal_comma
):
    files = results.export(".", "excel-csv", semicolon=semicolon, decimal_comma=decimal_comma)
    assert {file.stem for file in files} == set(tables)
    separator = ";" if semicolon else ","
    for file in files:
        assert file.read_bytes().startswith(b"\xef\xbb\xbf")
        table = tables[file.stem]
        read = pl.read_csv(
            file, schema=table.schema, separator=separator, decimal_comma=decimal_comma
        )
        plain = read.with_columns(pl.col(pl.String).str.strip_prefix("'"))
        assert_frame_equal(plain, table, check_exact=True)
    with (folder / "standings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=separator))
    assert {row["strategy"] for row in rows} == {"'" * (n in FORMULAS) + n for n in NAMES}
    assert all(("," in row["low"]) == decimal_comma for row in rows)


def test_xlsx_has_a_sheet_for_each_table_with_numbers_as_numbers(results, tables, folder):
    (file,) = results.export(".", "xlsx")
    book = openpyxl.load_workbook(file)
    assert set(book.sheetnames) == set(tables)
    for name, table in tables.items():
        assert list(book[name].values) == [tuple(table.columns), *table.rows()]
    cells = [cell for row in book["standings"] for cell in row if cell.value in NAMES]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_a_table_too_long_for_a_sheet_is_refused(results, folder, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 50)
    with pytest.raises(simulator.InputError, match=r"head_to_head.*parquet"):
        results.export(".", "xlsx")
    assert not contents(folder)


def test_tables_that_do_not_apply_are_left_out(folder):
    results = simulator.run(
        game="basic_dice", strategies=["stand_on"], games=10, seed=1, workers=0, no_compile=True
    )
    names = {file.stem for file in results.export(".")}
    assert "standings" in names
    assert not names & {"catch_up", "effects"}


def test_the_command_writes_csv_into_a_folder_of_the_run(simulate, run_folder):
    assert str(run_folder / "export" / "seats.csv") in simulate("export", run_folder).stdout
    assert contents(run_folder / "export") == contents(run_folder, "*.csv")


def test_the_command_writes_what_python_does(simulate, run_folder, results, folder):
    options = ["--format", "excel-csv", "--semicolon", "--decimal-comma"]
    simulate("export", run_folder, *options, "--to", "command")
    results.export("python", "excel-csv", semicolon=True, decimal_comma=True)
    assert contents(folder / "command") == contents(folder / "python") != {}


def test_an_export_never_changes_a_run(results, run_folder):
    before = contents(run_folder)
    with pytest.raises(simulator.InputError, match="holds a run"):
        results.export(run_folder, "excel-csv")
    results.export(run_folder, "csv")
    assert contents(run_folder) == before


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("out", {"format": "xslx"}, "Did you mean `xlsx`"),
        ("out", {"format": "json", "semicolon": True}, "Choose the format `excel-csv`"),
        ("out", {"decimal_comma": True}, "Choose the format `excel-csv`"),
        ("file", {}, "a file is in the way"),
        ("file/out", {}, "a file is in the way"),
    ],
)
def test_bad_input_is_refused(results, write, folder, to, options, message):
    write("file", "text")
    with pytest.raises(simulator.InputError, match=message):
        results.export(to, **options)
    assert [path.name for path in folder.iterdir()] == ["file"]


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_folder_without_a_run_is_refused(simulate, command):
    assert "is not a run" in simulate(command, ".", status=2).stderr


def test_the_hand_ins_are_in_every_export_and_stay_text(write):
    write("in/=1+1.py", "1 / 0")
    write("in/007.txt", "")
    keys = {"load": ["in"], "on_fault": "disqualify", "games": 2, "no_compile": True}
    results = play(strategies=["all", "hold_at"], **keys)
    for format in ("csv", "excel-csv", "parquet", "json"):
        assert "handins" in {file.stem for file in results.export(format, format)}
    assert "'=1+1.py" in Path("excel-csv/handins.csv").read_text("utf-8")
    sheet = openpyxl.load_workbook(*results.export(".", "xlsx"))["handins"]
    assert {(cell.value, cell.data_type) for cell in sheet["A"]} >= {("=1+1.py", "s")}
