"""What may befall a run's folder: a spreadsheet, an edit, damage, and another run."""

import csv
import io
import json
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal
from support import TABLES, csv_files, play

import simulator
from simulator.commands.replay import replay
from simulator.storage.folder import Folder

FORMAT_1 = Path(__file__).parent / "releases" / "format_1"
NAMES = ["Zoë, the bold", "007", "=1+1"]
KEYS = {
    "strategies": [{"use": f"hold_at({n})", "name": name} for n, name in enumerate(NAMES, 15)],
    "compare": {"catch_up": ["none"]},
    "games": 14,
    "record_games": True,
    "no_compile": True,
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    play(**KEYS, out=(out := tmp_path_factory.mktemp("original") / "out"))
    return out


@pytest.fixture
def out(original, folder):
    return Path(shutil.copytree(original, "out"))


@pytest.fixture
def again(capsys):
    """Run the same config again, and return what it says."""
    return lambda **keys: (play(**KEYS | keys, out="out", quiet=False), capsys.readouterr().err)[1]


def saved_again(file, encoding="utf-8-sig", separator=",", digits=None):
    def cell(text):
        if re.fullmatch(r"-?\d+\.\d+(e-\d+)?", text):
            text = f"{float(text):.{digits}G}" if digits else text.removesuffix(".0")
            return text.replace(".", ",") if separator == ";" else text
        return {"true": "TRUE", "false": "FALSE", "007": "7", "=1+1": "2"}.get(text, text)

    rows = csv.reader(file.read_text("utf-8").splitlines())
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(map(cell, r) for r in rows)
    file.write_bytes(text.getvalue().encode(encoding))


@pytest.mark.slow
@pytest.mark.parametrize(
    "how", [("utf-8-sig", ",", 15), ("cp1252", ";", 9), ("utf-16", "\t", 6), ("utf-8", ",", None)]
)
def test_tables_that_a_spreadsheet_saved_again_give_the_exact_figures(how, out, original, again):
    for file in out.glob("*.csv"):
        saved_again(file, *how)
    theirs = csv_files(out)
    simulator.load(out).export("exported")
    assert csv_files("exported") == csv_files(original)
    assert "already finished" in again()
    now = {name: content.replace(b"\r\n", b"\n") for name, content in csv_files(out).items()}
    assert now == csv_files(original)
    assert (out / "changed/standings.1.csv").read_bytes() == theirs["standings.csv"]


def without_last_row(text):
    return "".join(text.splitlines(keepends=True)[:-1])


def with_another_figure(text):
    return re.sub(r"(?<=,0\.)\d", lambda digit: str((int(digit[0]) + 3) % 10), text, count=1)


EDITS = {
    "a row less": without_last_row,
    "a row more": lambda text: text + text.splitlines()[-1],
    "a figure": with_another_figure,
    "a count": lambda text: text.replace("base,2,", "base,3,", 1),
    "a name": lambda text: text.replace("Zoë", "Ann"),
    "a verdict": lambda text: text.replace("false", "true"),
    "a column": lambda text: text.replace("wins,", "", 1),
    "nothing left": lambda text: "",
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_table_changes_no_figure_and_is_restored(edit, out, original, again):
    file = out / "standings.csv"
    file.write_bytes(theirs := EDITS[edit](file.read_text("utf-8")).encode())
    assert simulator.load(out).standings.equals(simulator.load(original).standings)
    said = again()
    assert "restored" in said and "already finished" in said
    assert csv_files(out) == csv_files(original)
    assert (out / "changed/standings.1.csv").read_bytes() == theirs


def test_without_the_zip_every_table_is_watched(out, original):
    (out / "tables.zip").unlink()
    assert simulator.load(out).standings.equals(simulator.load(original).standings)
    for file in out.glob("*.csv"):
        content = file.read_bytes()
        file.write_bytes(without_last_row(content.decode()).encode())
        with pytest.raises(simulator.InputError, match=file.name):
            simulator.load(out)
        file.write_bytes(content)


@pytest.mark.slow_cases
@pytest.mark.parametrize("lost", ["seats.csv", "report.html", "bots"])
def test_what_is_lost_is_written_again_without_playing(lost, out, again):
    (out / lost).rename("elsewhere")
    assert "already finished" in again()
    assert (out / lost).exists()
    assert "Result" in replay(out, 1)


@pytest.mark.slow_cases
@pytest.mark.parametrize("lost", [["details.json"], ["games.parquet"], ["seats.csv", "tables.zip"]])
def test_what_is_lost_for_good_is_played_again(lost, out, original, again):
    for name in lost:
        (out / name).unlink()
    assert re.search(f"played again, since .*{lost[0]} is missing", again())
    assert csv_files(out) == csv_files(original)


def flips(file, times):
    content, chance = file.read_bytes(), random.Random(1)
    for _ in range(times):
        damaged = bytearray(content)
        damaged[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        file.write_bytes(damaged)
        yield


@pytest.mark.slow_cases
@pytest.mark.parametrize("name", ["run.json", "details.json", "tables.zip"])
def test_a_damaged_bit_is_refused_or_harmless(name, out):
    whole = simulator.load(out)._stored
    saved_again(out / "seats.csv", digits=9)
    for _ in flips(out / name, 60):
        try:
            stored = simulator.load(out)._stored
        except simulator.InputError as error:
            assert re.search("config again|Upgrade", str(error))
        else:
            assert (stored.run, stored.findings) == (whole.run, whole.findings)
            assert stored.tables["seats"].equals(whole.tables["seats"])


def test_an_edited_copy_of_a_bot_is_not_replayed(out):
    (file,) = out.glob("bots/*/hold_at.py")
    file.write_bytes(file.read_bytes().replace(b"<", b">"))
    with pytest.raises(simulator.InputError, match=r"hold_at\.py has changed.*config again"):
        replay(out, 1)


@pytest.fixture
def old(folder):
    return Path(shutil.copytree(FORMAT_1 / "contest", "old"))


@pytest.mark.slow
def test_format_1_notices_a_lost_row_or_a_changed_rate(old):
    rates = ["standings", "seats", "head_to_head", "turn_lengths", "game_lengths", "effects"]
    for file in old.glob("*.csv"):
        content = file.read_bytes()
        for edit in [without_last_row, *[with_another_figure] * (file.stem in rates)]:
            file.write_bytes(edit(content.decode()).encode())
            with pytest.raises(simulator.InputError, match=file.name):
                simulator.load(old)
        file.write_bytes(content)


@pytest.mark.parametrize("how", [("utf-8-sig", ";", None), ("utf-8", ",", 15), ("cp1252", ";", 9)])
def test_format_1_outlives_a_spreadsheet(old, how):
    for file in old.glob("*.csv"):
        saved_again(file, *how)
    saved, whole = simulator.load(old), simulator.load(FORMAT_1 / "contest")
    for name in TABLES:
        assert_frame_equal(getattr(saved, name), getattr(whole, name), rel_tol=1e-8, abs_tol=0)


@pytest.mark.parametrize("name", ["run.json", "bots/recipes.pickle"])
def test_a_damaged_bit_of_format_1_raises_nothing_but_a_refusal(name, old):
    stored, refusals = simulator.load(old)._stored, 0
    for _ in flips(old / name, 40):
        try:
            repr(simulator.load(old)) if name == "run.json" else stored.recipes
        except simulator.InputError:
            refusals += 1
    assert refusals > 20


@pytest.mark.parametrize("sample", ["pig", "greedy", "basic_dice"])
def test_a_damaged_rule_of_format_1_is_refused(sample, folder):
    file = shutil.copytree(FORMAT_1 / sample, Path("old")) / "run.json"
    text = file.read_text()
    rules = json.loads(text)["config"]["rules"]
    choices = [value for name, value in rules.items() if name in ("catch_up", "finish")]
    for word in [*(name.partition(".")[0] for name in rules), *choices]:
        file.write_text(text.replace(f'"{word}', f'"{word.title()}'))
        with pytest.raises(simulator.InputError, match=r"run\.json"):
            simulator.load("old")


def test_format_1_is_not_replayed_with_a_damaged_parameter(old):
    file = old / "bots/recipes.pickle"
    file.write_bytes(file.read_bytes().replace(b"K\x14", b"K\x15"))
    with pytest.raises(simulator.InputError, match=r"recipes\.pickle has changed"):
        replay(old, 1)


def test_a_run_of_format_1_that_is_moved_aside_names_its_new_folder(old):
    play(out=old, games=2)
    assert simulator.load("old.1").faults["replay"].item() == "simulate replay old.1 481"


def test_the_working_folder_is_never_moved(out, original, monkeypatch):
    monkeypatch.chdir(out)
    with pytest.raises(simulator.InputError, match=r"the working folder.*--out"):
        play(out=".")
    assert csv_files(".") == csv_files(original)
    assert [path.name for path in Path("..").iterdir()] == ["out"]


def test_a_folder_that_holds_the_config_is_never_moved(out, write):
    config = write("out/c.yaml", "game: pig\ngames: 2\nworkers: 0\nstrategies: [hold_at]")
    with pytest.raises(simulator.InputError, match=r"c\.yaml too"):
        simulator.run(config, out=out, quiet=True)


def test_what_a_file_manager_leaves_is_not_in_the_way(write):
    for name in ("desktop.ini", "Thumbs.db", ".DS_Store"):
        write(f"out/{name}", "")
    play(out="out", games=2)


def test_a_folder_is_held_by_one_run_even_as_it_is_moved_aside(out):
    with Folder(out, []) as held:
        held.move_aside()
        with pytest.raises(simulator.InputError, match="another run is writing"):
            play(out=out)
    play(out=out, games=2)
    assert not list(Path().rglob(".lock"))


@pytest.fixture
def excel(monkeypatch):
    """Open a file as Excel does. Where that stops nothing, renaming is refused as on Windows."""
    held = []

    def guarded(rename):
        def unless_open(path, to):
            for file in (Path(file.name) for file in held if not file.closed):
                if file.is_relative_to(path.absolute()) or file == Path(to).absolute():
                    raise PermissionError(13, "Access is denied")
            if (path / ".lock").exists():
                raise PermissionError(13, "Access is denied")
            return rename(path, to)

        return unless_open

    # Wine refuses to replace an open file, but does rename its folder.
    for name in ["rename"] if sys.platform == "win32" else ["rename", "replace"]:
        monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))
    return lambda file: held.append(Path(file).absolute().open("ab")) or held[-1]


def test_a_run_with_an_open_table_is_not_moved_aside(out, original, excel, again):
    with excel(out / "seats.csv"), pytest.raises(simulator.RunError, match=r"Close .* Excel"):
        again(seed=2)
    assert csv_files(out) == csv_files(original)
    assert "is now out.1" in again(seed=2)


@pytest.mark.slow
def test_a_table_that_is_open_as_a_run_ends_costs_no_game(
    folder, original, excel, again, monkeypatch
):
    from simulator.commands import finish

    files, write_report = [], finish.write_report
    with monkeypatch.context() as patch, pytest.raises(simulator.RunError) as error:
        opening = lambda *args: (write_report(*args), files.append(excel("out/seats.csv")))  # noqa: E731
        patch.setattr(finish, "write_report", opening)
        again()
    assert re.search(r"seats\.csv is .* Excel .* same command", str(error.value))
    files[0].close()
    assert "Resuming: 84 of 84" in again()
    assert csv_files("out") == csv_files(original)


def test_an_export_over_an_open_file_says_to_close_it(out, excel):
    (file,) = simulator.load(out).export("exported", "xlsx")
    before = file.read_bytes()
    with excel(file), pytest.raises(simulator.RunError, match=r"tables\.xlsx is .* must be closed"):
        simulator.load(out).export("exported", "xlsx")
    assert (list(Path("exported").iterdir()), file.read_bytes()) == ([file], before)


def test_results_do_not_read_from_a_folder_that_another_run_has_taken(out):
    results = simulator.load(out)
    play(**KEYS, seed=2, out=out)
    with pytest.raises(simulator.InputError, match="now holds another run"):
        results.games  # noqa: B018
