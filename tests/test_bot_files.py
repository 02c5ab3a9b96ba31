"""The files that a bot reads count and go with it, however it finds them, and nobody else's do."""

import importlib
import os
import pickle
import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import bot_source, deciding, play, table_bytes

import simulator
from simulator.bots.loading import sources
from simulator.bots.loading.recipe import recipe_of
from simulator.bots.loading.sources import read_source
from simulator.commands.replay import replay
from simulator.storage.checkpoints import Checkpoints
from simulator.storage.folder import read_run_file, write_run_file

TOP = (
    "import glob, importlib, os, pickle, sqlite3, sys, numpy as np; from pathlib import Path; "
    "HERE = Path(__file__).resolve().parent"
)
CLASSMATES = {
    "class/bob.py": bot_source("Bob", "notes = 'bold.txt'"),
    "class/bob.txt": "1",
    "class/bold.txt": "1",
    "class/essay.pdf": "1",
    "class/dee.java": "1",
    "class/eve.py.txt": bot_source("Eve", "pass"),
    "class/cy/bot.py": bot_source("Cy", "pass"),
    "class/cy/limit_2.txt": "1",
    "class/results/old/run.json": "{}",
    "class/results/old/bots/a.py": "",
    "class/results/old/limit_2.txt": "1",
    "class/.git/HEAD": "1",
    "class/run.log": "1",
    "class/export/standings.xlsx": "1",
}


def reader(work, below=""):
    """`work` sets `n` in `prepare`."""
    lines = "".join(f"    {line}\n" for line in work.splitlines())
    body = (
        f"def prepare(self, rules, players):\n{lines}    self.n = int(n)\n    print('n', self.n)\n"
    )
    body += "def should_roll(self, turn):\n    return turn.total < self.n and not turn.would_lead"
    return bot_source("Mine", body, TOP) + below


def lazy_reader(work):
    """`work` sets `n` late in a game."""
    late = ["if turn.score > 10:", *(f"    {line}" for line in work.splitlines())]
    late += ["    return turn.total < int(n) and not turn.would_lead"]
    return deciding("Mine", "players = turn.players", *late, top=TOP)


@pytest.fixture
def run(folder, capsys):
    """Run into `out`, and say whether that was `fresh`, `resumed` or `finished` already."""

    def run(bots=("mine", "hold_at"), **keys):
        keys = {"load": ["class/mine.py"], "rules": {"target": 40}, "games": 20, **keys}
        run.results = play("pig", bots, out="out", no_compile=True, quiet=False, **keys)
        said = capsys.readouterr().err
        return "finished" if "already" in said else "resumed" if "Resuming: " in said else "fresh"

    return run


def copied(folder="out"):
    """The content of the first bot's files, by name."""
    files = read_run_file(Path(folder))["recipes"][0]["files"]
    return {name: Path(folder, copy).read_bytes() for name, (copy, _) in files.items()}


def limits_in(folder="out"):
    """Of each entrant that has told its `n`, when played from the run's copies."""
    return [int(line.split()[-1]) for line in replay(Path(folder), 1).splitlines() if "| n" in line]


# The file that holds the limit, and how the bot reads it.
WAYS = {
    "an f-string": ("limit_2.txt", "n = (HERE / f'limit_{players}.txt').read_text()"),
    "a number alone": ("2.txt", "n = (HERE / f'{players}.txt').read_text()"),
    "os.path and +": (
        "limit_2.txt",
        "name = 'limit_' + str(players)\nname += '.txt'\n"
        "n = open(os.path.join(os.path.dirname(os.path.abspath(__file__)), name)).read()",
    ),
    "%": ("limit_02.txt", "n = HERE.joinpath('limit_%02d.txt' % players).read_text()"),
    "format": ("limit_3.txt", "n = open('{}/limit_{}.txt'.format(HERE, players + 1)).read()"),
    "its own name": ("mine.txt", "n = Path(__file__).with_suffix('.txt').read_text()"),
    "its own name, cut": ("mine.txt", "n = open(__file__[:-3] + '.txt').read()"),
    "its class's name": (
        "mine.txt",
        "n = (HERE / f'{type(self).__name__.lower()}.txt').read_text()",
    ),
    "glob": ("limit_9.txt", "n = sorted(HERE.glob('limit_*'))[-1].read_text()"),
    "the glob module": ("t/a.txt", "for f in glob.glob(f'{HERE}/t/*.txt'): n = open(f).read()"),
    "rglob": ("a/b/q_2.txt", "n = min(HERE.rglob('q_*.txt')).read_text()"),
    "a listing": ("t/a.csv", "for f in os.listdir(HERE / 't'): n = np.loadtxt(HERE / 't' / f)"),
    "a listing of its folder": (
        "x.dat",
        "n = [f for f in HERE.iterdir() if f.suffix == '.dat'][0].read_text()",
    ),
    "the first of a listing": (
        "x.json",
        "n = open(HERE / [f for f in sorted(os.listdir(HERE)) if f.endswith('.json')][0]).read()",
    ),
    "a library": (
        "n2.dat",
        "import linecache as c\nn = c.updatecache(f'{HERE}/n{players}.dat')[0]",
    ),
    "a thread": (
        "n2.txt",
        "from concurrent.futures import ThreadPoolExecutor as T\n"
        "n = T().submit(np.loadtxt, HERE / f'n{players}.txt').result()",
    ),
    "read_csv": (
        "n2.csv",
        "import polars\nn = polars.read_csv(f'{HERE}/n{players}.csv', has_header=False).item()",
    ),
    "scan_csv of a pattern": (
        "t/a.csv",
        "import polars\nn = polars.scan_csv(HERE / 't/*.csv', has_header=False).collect().item()",
    ),
    "another program": (
        "n2.txt",
        "import subprocess as s\nshow = 'import sys; print(open(sys.argv[1]).read())'\n"
        "n = s.check_output([sys.executable, '-Sc', show, HERE / f'n{players}.txt'])",
    ),
    "brackets": ("n [2].txt", "n = (HERE / f'n [{players}].txt').read_text()"),
    "a lambda": ("n2.txt", "at = lambda name: HERE / name\nn = at(f'n{players}.txt').read_text()"),
    "a subfolder": ("data/2/n.txt", "n = (HERE / 'data' / str(players) / 'n.txt').read_text()"),
    "the folder above": ("../data/n.txt", "n = (HERE.parent / 'data' / 'n.txt').read_text()"),
    "a function": (
        "few.txt",
        "n = fetch('few' if players < 4 else 'many')",
        "def fetch(kind):\n    with open(place(kind + '.txt')) as file:\n"
        "        return file.read()\ndef place(name):\n    return HERE / name",
    ),
}
LIST_THEIR_FOLDER = "a listing of its folder", "the first of a listing"


@pytest.mark.slow_cases
@pytest.mark.parametrize("way", WAYS)
def test_a_file_counts_and_goes_with_its_bot_alone(way, write, run):
    file, *code = WAYS[way]
    write("class/mine.py", reader(*code))
    data = write(f"class/{file}", "17")
    assert run() == "fresh"
    for name, text in CLASSMATES.items():
        write(name, text)
    assert run() == ("fresh" if way in LIST_THEIR_FOLDER else "finished")
    data.write_text("23")
    assert run() == "fresh"
    assert list(copied()) == sorted(["mine.py", file.replace("..", "__up__")])
    data.unlink()
    shutil.rmtree("class")
    assert (limits_in("out.1"), limits_in()) == ([17], [23])


@pytest.mark.slow_cases
@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("way", ["the first of a listing", "read_csv", "a subfolder"])
def test_so_does_one_that_is_read_in_play(way, workers, write, run):
    file, work = WAYS[way]
    write("class/mine.py", lazy_reader(work))
    write(f"class/{file}", "3")
    assert [run(workers=workers), run(workers=workers)] == ["fresh", "finished"]
    before, story = table_bytes(run.results), replay(Path("out"), 1)
    write(f"class/{file}", "30")
    assert run(workers=workers) == "fresh"
    assert table_bytes(run.results) != before
    shutil.rmtree("class")
    assert replay(Path("out.1"), 1) == story


def test_and_one_that_is_read_on_import(write, run):
    write("class/mine.py", reader("n = N", "N = (HERE / f'n{1 + 1}.txt').read_text()"))
    for limit in ("17", "23"):
        write("class/n2.txt", limit)
        assert [run(), run()] == ["fresh", "finished"]
        assert limits_in() == [int(limit)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["f'{HERE}/n{players}.db'", "f'file:{HERE}/n{players}.db?mode=ro'"]
)
def test_a_database_counts(name, write, run):
    work = f"n = sqlite3.connect({name}, uri=True).execute('pragma user_version').fetchone()[0]"
    write("class/mine.py", reader(work))
    for limit in (17, 23):
        with closing(sqlite3.connect("class/n2.db")) as database:
            database.execute(f"pragma user_version = {limit}")
        assert [run(), run()] == ["fresh", "finished"]
    shutil.rmtree("class")
    assert limits_in("out.1") == [17]


@pytest.mark.slow_cases
@pytest.mark.parametrize("make", [reader, lazy_reader])
@pytest.mark.parametrize(
    ("file", "work"),
    [
        ("bold2", "n = 30 if os.path.exists(f'{HERE}/bold{players}') else 5"),
        ("n2.txt", "try: n = open(HERE / f'n{players}.txt').read()\nexcept OSError: n = 5"),
        ("b.cfg", "n = 5 + 25 * len(list(HERE.glob('*.cfg')))"),
        ("t/b", "n = 5 * len(os.listdir(HERE / 't')) ** 3"),
        ("t/0.txt", "n = min((HERE / 't').iterdir()).read_text()"),
        ("knobs.py", "try: n = importlib.import_module('knobs') and 30\nexcept ImportError: n = 5"),
    ],
)
def test_a_file_that_comes_or_goes_makes_a_fresh_run(file, work, make, write, run):
    write("class/mine.py", make(work))
    write("class/t/a.txt", "5")
    assert [run(), run()] == ["fresh", "finished"]
    without, added = table_bytes(run.results), write(f"class/{file}", "30")
    assert [run(), run()] == ["fresh", "finished"]
    assert table_bytes(run.results) != without
    story = replay(Path("out"), 1)
    added.unlink()
    assert run() == "fresh"
    assert table_bytes(run.results) == without
    assert replay(Path("out.2"), 1) == story


READ_P = "\nn = p.read_text()"
OF_TWO_KINDS = "[f for f in sorted(HERE.iterdir()) if f.suffix in ('.json', '.txt')]"


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("work", "file", "text"),
    [
        ("open(p, 'a').close()" + READ_P, "2.json", "30"),
        ("try: open(p, 'x').close()\nexcept OSError: pass" + READ_P, "2.json", "30"),
        (f"p = {OF_TWO_KINDS}[-1]" + READ_P, "b.txt", "30"),
        ("n = os.path.getsize(p)", "2.json", "x" * 30),
        ("n = p.stat().st_size", "2.json", "x" * 30),
        ("p = max(HERE.glob('*.json'), key=os.path.getmtime)" + READ_P, "1.json", "30"),
    ],
)
def test_what_a_bot_learns_of_a_file_in_play_counts(work, file, text, write, run):
    write("class/mine.py", lazy_reader(f"p = HERE / f'{{players}}.json'\n{work}"))
    os.utime(write("class/1.json", "30"), (1e9, 1e9))
    os.utime(write("class/2.json", "3"), (1.1e9, 1.1e9))
    assert [run(), run()] == ["fresh", "finished"]
    before = table_bytes(run.results)
    write(f"class/{file}", text)
    assert run() == "fresh"
    assert table_bytes(run.results) != before


@pytest.mark.slow
@pytest.mark.parametrize(
    "found",
    ["HERE.rglob('n.txt')", "Path(d, 'n.txt') for d, _, fs in os.walk(HERE) if 'n.txt' in fs"],
)
def test_a_bot_that_walks_its_folder_passes_over_the_results(found, write, run):
    write("mine.py", reader(f"n = min({found}).read_text()"))
    for limit in (17, 23, 29):
        write("d/n.txt", str(limit))
        assert [run(load=["mine.py"]), run(load=["mine.py"])] == ["fresh", "finished"]
        assert list(copied()) == ["d/n.txt", "mine.py"]
        assert limits_in() == [limit]


def test_a_file_that_two_bots_read_goes_with_both(write, run):
    for name in ("ann", "bob"):
        write(f"class/{name}.py", reader("n = (HERE / f'{players}.txt').read_text()"))
    write("class/2.txt", "17")
    run(["all"], load=["class"])
    shutil.rmtree("class")
    assert limits_in() == [17, 17]


BY_SIZE = "['two', 'three'][players - 2]"


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("home", "data", "work"),
    [
        ("kim/", "t/two.json", f"n = open(HERE / 't' / ({BY_SIZE} + '.json')).read()"),
        ("", "t/two.json", f"n = open(HERE / 't' / ({BY_SIZE} + '.json')).read()"),
        ("", "two.json", f"n = open(HERE / ({BY_SIZE} + '.json')).read()"),
        ("kim/", "two.json", "n = sorted(HERE.glob('*.json'))[3 - players].read_text()"),
        ("kim/", "t/two.json", "n = sorted((HERE / 't').iterdir())[3 - players].read_text()"),
        ("kim/", "t/two.json", "n = 5 + len(list(HERE.rglob('*.json')))"),
        ("", "t/two.json", f"n = open(HERE / 't' / ({BY_SIZE} + '.json')).read()\nif n"),
    ],
)
def test_data_that_a_run_never_opens_is_copied_and_is_no_hand_in(home, data, work, write, run):
    write(f"class/{home}kim.py", reader(work))
    own = [data, data.replace("two", "three")]
    extras = [f"{home}{name}" for name in ("README.md", "essay.pdf", "a.ipynb", "marks.csv")]
    extras += ["bob.json", "cy/two.json"]
    for name in [*(home + name for name in own), *extras]:
        write(f"class/{name}", "17")
    for name in ("bob.py", "cy/bot.py", "di.py"):
        write(f"class/{name}", deciding("Bot"))
    run(["all"], load=["class"], players=3, on_fault="disqualify", names="file")
    rows = run.results.handins
    assert set(rows.filter(status="not_read")["file"]) == set(extras)
    files = read_run_file(Path("out"))["recipes"][-1]["files"]
    assert files.keys() == {"kim.py", *own}
    assert Path("out", files[data][0]).read_text() == "17"


def test_only_what_no_bot_reads_is_said_to_be_left_out(write, capsys):
    write("class/mine.py", lazy_reader("n = (HERE / f'{players}.txt').read_text()"))
    write("class/bob.py", deciding("Bob"))
    for name in ("2.txt", "eve.pdf"):
        write(f"class/{name}", "17")
    for _ in ("played", "shown again"):
        play("pig", ["all"], load=["class"], out="out", no_compile=True, quiet=False)
        said = capsys.readouterr().err
        assert said.count("is left out") == said.count("eve.pdf is left out") == 1


@pytest.mark.slow
def test_a_path_from_the_environment(write, run, monkeypatch):
    write("class/mine.py", reader("n = open(os.environ['TABLE']).read()"))
    first, second = (write(f"private/{name}.txt", "17").resolve() for name in "ab")
    monkeypatch.setenv("TABLE", str(first))
    assert [run(), run()] == ["fresh", "finished"]
    monkeypatch.setenv("TABLE", str(second))
    assert run() == "fresh"
    assert "Warning" not in replay(Path("out"), 1)
    second.write_text("23")
    assert "b.txt`, which is gone or has changed" in replay(Path("out"), 1)
    assert run() == "fresh"


@pytest.mark.parametrize("make", [reader, lazy_reader])
def test_a_bot_in_the_working_folder_resumes_beside_what_a_run_leaves(
    make, write, run, monkeypatch
):
    write("mine.py", make(WAYS["the first of a listing"][1]))
    write("x.json", "17")
    write("taxes.pdf", "private")

    def interrupted():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("simulator.commands.finish.finished", interrupt)
            run(load=["mine.py"])

    def interrupt(state, *_):
        Checkpoints(Path("out")).checkpoint(state)
        raise KeyboardInterrupt

    interrupted()
    for name in ("venv/pyvenv.cfg", "__pycache__/a.pyc", ".git/HEAD", "results/a/.lock"):
        write(name, "")
    assert [run(load=["mine.py"]), run(load=["mine.py"])] == ["resumed", "finished"]
    assert list(copied()) == ["mine.py", "x.json"]
    assert "taxes" not in Path("out/run.json").read_text()
    shutil.rmtree("out")
    interrupted()
    write("x.json", "23")
    assert run(load=["mine.py"]) == "fresh"


@pytest.mark.slow
def test_a_file_counts_that_made_its_bot_die(write, run):
    write("class/mine.py", reader(WAYS["an f-string"][1] + "\nif n == '0': os._exit(1)"))
    for limit, faults in (("0", 1), ("17", 0)):
        write("class/limit_2.txt", limit)
        assert run(workers=1, on_fault="disqualify") == "fresh"
        assert len(run.results.faults) == faults


def test_a_handicap_and_a_bot_made_in_python_count_their_files(write, run):
    bonus = "int((Path(__file__).parent / f'n{turn.players}.txt').read_text())"
    write(
        "games/aid.py",
        "from pathlib import Path\nfrom simulator import Handicap\nclass Aid(Handicap):\n"
        "    def prepare(self, rules, players):\n"
        f"        self.n = {bonus.replace('turn.', '')}\n"
        "    def on_bank(self, turn):\n        return turn.total + self.n",
    )
    script = write("games/script.py", deciding("Made", f"return turn.total < {bonus}", top=TOP))
    made = runpy.run_path(str(script.resolve()))["Made"]
    for bots, keys in ((["hold_at"], {"rules": {"handicap": "aid"}}), ([made, "hold_at"], {})):
        for limit in ("17", "23"):
            write("games/n2.txt", limit)
            assert [run(bots, load=[], **keys) for _ in "ab"] == ["fresh", "finished"]


def test_an_edit_during_a_run_is_told(write, run, capsys):
    write(
        "class/mine.py",
        reader(WAYS["an f-string"][1] + "\n(HERE / f'limit_{2}.txt').write_text('9')"),
    )
    write("class/limit_2.txt", "17")
    play(strategies=["mine"], load=["class/mine.py"], out="out", no_compile=True, quiet=False)
    assert "limit_2.txt changed during the run" in capsys.readouterr().err


def test_a_file_that_another_file_names(write, run):
    write("class/index.txt", "table.csv")
    write("class/table.csv", "17")
    write("class/mine.py", reader("n = np.loadtxt(HERE / (HERE / 'index.txt').read_text())"))
    run()
    assert set(copied()) == {"mine.py", "index.txt", "table.csv"}


def test_numbered_files_go_together_but_a_students_number_is_their_own(write, run):
    write("class/s17.py", reader("n = open(f'{__file__[:-3]}_{players}.txt').read()"))
    for name in ("s17_2", "s17_3", "s18_2"):
        write(f"class/{name}.txt", "17")
    run(load=["class/s17.py"])
    assert list(copied()) == ["s17.py", "s17_2.txt", "s17_3.txt"]


def test_a_change_of_working_folder_is_the_bots_own(write, run, folder):
    for name, limit in (("ann", "11"), ("bob", "22")):
        write(f"class/{name}/n2.txt", limit)
        write(
            f"class/{name}/mine.py", reader("n = open(f'n{players}.txt').read()", "os.chdir(HERE)")
        )
    run(["all"], load=["class"])
    assert Path.cwd() == folder
    shutil.rmtree("class")
    assert limits_in() == [11, 22]


def test_a_broken_file_keeps_its_helpers(write):
    write("helpers.py", "")
    path = write("mine.py", reader("import helpers\nif n")).resolve()
    assert set(read_source(path).files) == {"mine.py", "helpers.py"}


@pytest.mark.parametrize("work", ["np.savetxt(log, [os.getpid()])", "open(log, 'a').write('x')"])
def test_what_a_bot_only_writes_is_no_part_of_it(work, write, run):
    write("class/mine.py", reader(f"n, log = 9, HERE / f'log{{players}}.txt'\n{work}"))
    assert run() == "fresh"
    write("class/log2.txt", "more")
    assert run() == "finished"
    assert list(copied()) == ["mine.py"]


@pytest.mark.slow
def test_an_edited_file_makes_a_fresh_run_and_the_old_one_still_replays(write, simulate):
    write("class/mine.py", reader(WAYS["an f-string"][1]))
    for limit in (5, 20):
        write("class/limit_2.txt", str(limit))
        write("strategies/mine.py", reader(f"n = {limit}"))
        results = play("pig", ["mine", "keep_pace"], load=["class"], out="out")
        assert table_bytes(results) == table_bytes(play("pig", ["mine", "keep_pace"]))
    story = simulate("replay", "out.1", 1).stdout
    shutil.rmtree("class")
    assert simulate("replay", "out.1", 1).stdout == story != simulate("replay", "out", 1).stdout


def test_a_file_that_a_parameter_names(write):
    code = reader("n = (HERE / f'{self.table}.txt').read_text()")
    write(
        "strategies/mine.py", code.replace("    def prep", "    table: str = 'shy'\n    def prep")
    )
    write("strategies/shy.txt", "5")
    seen = []
    for limit in (10, 20):
        write("strategies/bold.txt", str(limit))
        seen.append(table_bytes(play("pig", ["mine(table='bold')", "hold_at"], out="out")))
    assert seen[0] != seen[1]


@pytest.mark.parametrize(
    "work", ["n = open(f'data/n{players}.txt').read()", "n = (HERE / 'data/n2.txt').read_text()"]
)
def test_an_edit_is_seen_in_a_file_that_is_not_copied(work, write, run, monkeypatch):
    monkeypatch.setattr(sources, "LARGEST_DATA_FILE", 2)
    write("mine.py", reader(work))
    for limit in ("17", "23"):
        write("data/n2.txt", limit)
        assert [run(load=["mine.py"]), run(load=["mine.py"])] == ["fresh", "finished"]
        assert list(copied()) == ["mine.py"]


def test_a_file_that_is_spelled_out_counts_where_a_library_may_read_it_unseen(write):
    path, digests = write("class/mine.py", "import ctypes\nNAME = 'n.bin'").resolve(), set()
    for limit in ("17", "23"):
        write("n.bin", limit)
        digests.add(read_source(path).digest)
    assert len(digests) == 2


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("lib", "work"),
    [
        ("lib", "sys.path.insert(0, str(HERE / 'lib'))\nimport helpers"),
        ("v1.0", "sys.path.append(os.path.dirname(__file__) + '/v1.0')\nimport helpers"),
        ("../lib", "sys.path += [str(HERE.parent / 'lib')]\nimport helpers"),
        (".", "sys.path.append(str(HERE))\nhelpers = importlib.import_module('helpers')"),
    ],
)
def test_each_student_has_their_own_helpers(lib, work, write, run):
    for name, limit in (("ann", 11), ("bob", 22), ("cy", None)):
        write(f"class/{name}/src/mine.py", reader(f"{work}\nn = helpers.N"))
        if limit:
            write(f"class/{name}/src/{lib}/helpers.py", "from knobs import N")
            write(f"class/{name}/src/{lib}/knobs.py", f"N = {limit}")
    keys = {"load": ["class"], "on_fault": "disqualify"}
    assert [run(["all"], **keys), run(["all"], **keys)] == ["fresh", "finished"]
    assert run.results.handins["status"].to_list() == ["ranked", "ranked", "disqualified"]
    assert "No module named 'helpers'" in run.results.faults["message"].item()
    write(f"class/bob/src/{lib}/knobs.py", "N = 33")
    assert run(["all"], **keys) == "fresh"
    shutil.rmtree("class")
    assert (limits_in("out.1"), limits_in()) == ([11, 22], [11, 33])


@pytest.mark.slow_cases
@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("load", ["pickle.load(file)", "np.load(file, allow_pickle=True)"])
def test_a_pickle_finds_its_class_beside_the_bot(load, protocol, write, run):
    for name, limit in (("class/ann", 11), ("class/bob", 22)):
        write(f"{name}/model.py", f"class Model:\n    def limit(self): return {limit}")
        save = f"import model, pickle; pickle.dump(model.Model(), open('m.pkl', 'wb'), {protocol})"
        subprocess.run([sys.executable, "-Sc", save], cwd=name, check=True)
        work = f"with open(HERE / 'm.pkl', 'rb') as file:\n    n = {load}.limit()"
        write(f"{name}/mine.py", reader(work))
    run(["all"], load=["class"])
    shutil.rmtree("class")
    assert limits_in() == [11, 22]


def test_a_zipped_bot_reads_in_play_and_its_data_is_no_hand_in(write, run, simulate):
    write("class/Ann/mine.py", lazy_reader(WAYS["an f-string"][1]))
    write("class/Bob/mine.py", deciding("Mine"))
    for limit in ("3", "30"):
        write("class/Ann/limit_2.txt", limit)
        keys = {"load": [shutil.make_archive("class", "zip", "class")], "names": "file"}
        assert [run(["all"], **keys), run(["all"], **keys)] == ["fresh", "finished"]
        assert run.results.handins["status"].to_list() == ["ranked", "ranked"]
        assert copied()["limit_2.txt"].decode() == limit


@pytest.mark.slow
def test_check_takes_no_file_that_a_bot_reads_for_a_hand_in(write, simulate):
    work = "sys.path.append(str(HERE / 'lib'))\nimport helpers\nn = open(f'{HERE}/n{2}.txt').read()"
    write("class/mine.py", reader(work))
    write("class/bob.py", deciding("Bob"))
    write("class/n2.txt", "17")
    write("class/lib/helpers.py", "N = 1")
    assert "2 files: 2 passed" in simulate("check", "class").stdout


def test_a_hand_in_that_a_classmate_opens_does_not_vanish(write, run):
    write("class/mine.py", reader("n = len([file.read_bytes() for file in HERE.iterdir()])"))
    write("class/bob.py", "def should_roll(turn):\n    return turn.total < 20")
    write("class/eve.py.txt", deciding("Eve"))
    run(["all"], load=["class"])
    assert run.results.handins["status"].to_list() == ["ranked", "not_read", "ranked"]


@pytest.mark.parametrize("is_copied", [True, False])
def test_a_run_of_a_release_is_the_same_until_a_file_is_edited(is_copied, write, run):
    """A release has no `reads`, and may or may not have found a file."""
    write("class/mine.py", lazy_reader(WAYS["the first of a listing"][1]))
    os.utime(write("class/x.json", "17"), (1e9, 1e9))
    run()
    stored = read_run_file(Path("out"))
    del stored["reads"]
    if is_copied:
        stored["digest"] = "with the file in it"
        Path("class/x.json").touch()
    else:
        del stored["recipes"][0]["files"]["x.json"]
    write_run_file(Path("out"), stored)
    assert run() == "finished"
    write("class/x.json", "23")
    assert run() == "fresh"


def test_results_know_that_their_folder_now_holds_a_run_with_other_data(write, run):
    write("class/mine.py", reader(WAYS["an f-string"][1]))
    write("class/limit_2.txt", "17")
    run()
    first = simulator.load("out")
    write("class/limit_2.txt", "23")
    run()
    with pytest.raises(simulator.InputError, match="now holds another run"):
        first.replay(1)


def test_an_edit_to_a_module_changes_what_was_made_in_python(write, monkeypatch):
    code = "class Made:\n    def on_bank(self, turn):\n        from knobs_of_a_test import N"
    monkeypatch.syspath_prepend(Path.cwd())
    made, digests = runpy.run_path(str(write("script.py", code).resolve()))["Made"](), []
    for limit in (1, 1, 2):
        write("knobs_of_a_test.py", f"N = {limit}")
        importlib.invalidate_caches()
        digests.append(recipe_of(made).digest)
    assert digests[0] == digests[1] != digests[2]
