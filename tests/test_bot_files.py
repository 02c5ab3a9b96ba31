"""The files that a bot needs go with it, however it names them, and nobody else's do."""

import dataclasses
import importlib
import pickle
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import bot_source, play, table_bytes

from simulator.bots.loading import sources
from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe, recipe_of
from simulator.bots.loading.sources import read_source

TOP = (
    "import glob, importlib, os, pickle, sys, numpy as np; from pathlib import Path; "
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
    "class/results/old/limit_2.txt": "1",
}


def reader(work, below=""):
    """`work` sets `n` in `prepare`."""
    lines = "".join(f"    {line}\n" for line in work.splitlines())
    body = f"def prepare(self, rules, players):\n{lines}    self.n = int(n)\n"
    body += "def should_roll(self, turn):\n    return turn.total < self.n and not turn.would_lead"
    return bot_source("Mine", body, TOP) + below


def limit_of(source):
    return Recipe(Call("Mine"), source).prepared(None, 2).n


def elsewhere(source):
    return dataclasses.replace(source, path=Path("gone", source.path.name))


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
    "rglob": ("a/b/limit_2.txt", "n = min(HERE.rglob('limit_*.txt')).read_text()"),
    "a listing": ("t/a.csv", "for f in os.listdir(HERE / 't'): n = np.loadtxt(HERE / 't' / f)"),
    "a listing of its folder": (
        "x.dat",
        "n = [f for f in HERE.iterdir() if f.suffix == '.dat'][0].read_text()",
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


@pytest.mark.parametrize("way", WAYS)
def test_a_file_goes_with_its_bot_alone(way, write):
    file, *code = WAYS[way]
    Path("class").mkdir()
    data, path = write(f"class/{file}", "17"), write("class/mine.py", reader(*code)).resolve()
    source = read_source(path)
    assert set(source.paths) == {path, data.resolve()}
    for name, text in CLASSMATES.items():
        write(name, text)
    assert read_source(path).digest == source.digest
    data.write_text("23")
    assert read_source(path).digest != source.digest
    assert limit_of(source) == 17
    data.unlink()
    assert limit_of(elsewhere(source)) == 17


def test_a_helper_reads_from_its_own_folder(write):
    write("kit/io.py", f"{TOP}\ndef limit(n): return np.load(HERE / f'q{{n}}.npy')")
    np.save("kit/q2.npy", 17)
    path = write("mine.py", reader("from kit.io import limit\nn = limit(players)")).resolve()
    assert limit_of(elsewhere(read_source(path))) == 17


def test_a_file_that_another_file_names(write):
    write("index.txt", "table.csv")
    write("table.csv", "17")
    write("essay.pdf", "")
    path = write("mine.py", reader("n = np.loadtxt(HERE / (HERE / 'index.txt').read_text())"))
    assert set(read_source(path.resolve()).files) == {"mine.py", "index.txt", "table.csv"}


def test_a_change_of_working_folder_is_the_bots_own(write, folder):
    code, found = reader("n = open(f'n{players}.txt').read()", "os.chdir(HERE)"), []
    for name, limit in (("ann", "11"), ("bob", "22")):
        write(f"{name}/n2.txt", limit)
        found.append(read_source(write(f"{name}/mine.py", code).resolve()))
    plain = read_source(write("mine.py", reader("n = 9")).resolve())
    turns = [*found, *found, elsewhere(found[0]), plain]
    assert [limit_of(source) for source in turns] == [11, 22, 11, 22, 11, 9]
    assert Path.cwd() == folder


def test_a_broken_file_keeps_its_helpers(write):
    write("helpers.py", "")
    path = write("mine.py", reader("import helpers\nif n")).resolve()
    assert set(read_source(path).files) == {"mine.py", "helpers.py"}


def test_what_a_bot_only_writes_is_no_part_of_it(write):
    path = write("mine.py", reader("n = 9\nopen(HERE / f'log{players}.txt', 'a').close()"))
    before = read_source(path.resolve())
    assert limit_of(before) == 9 and Path("log2.txt").exists()
    assert read_source(path.resolve()) == before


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
def test_an_edit_is_seen_in_a_file_that_is_not_copied(work, write, monkeypatch):
    monkeypatch.setattr(sources, "LARGEST_DATA_FILE", 2)
    path, digests = write("mine.py", reader(work)).resolve(), set()
    for limit in ("17", "23"):
        write("data/n2.txt", limit)
        assert list(read_source(path).files) == ["mine.py"]
        digests.add(read_source(path).digest)
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("lib", "work"),
    [
        ("lib", "sys.path.insert(0, str(HERE / 'lib'))\nimport helpers"),
        ("v1.0", "sys.path.append(os.path.dirname(__file__) + '/v1.0')\nimport helpers"),
        ("../lib", "sys.path += [str(HERE.parent / 'lib')]\nimport helpers"),
        (".", "sys.path.append(str(HERE))\nhelpers = importlib.import_module('helpers')"),
    ],
)
def test_each_student_has_their_own_helpers(lib, work, write):
    found = []
    for name, limit in (("ann", 11), ("bob", 22), ("cy", None)):
        path = write(f"{name}/src/mine.py", reader(f"{work}\nn = helpers.N")).resolve()
        if limit:
            write(f"{name}/src/{lib}/helpers.py", "from knobs import N")
            write(f"{name}/src/{lib}/knobs.py", f"N = {limit}")
        found.append(read_source(path))
    assert [limit_of(source) for source in found[:2]] == [11, 22]
    with pytest.raises(Exception, match="No module named 'helpers'"):
        limit_of(found[2])
    shutil.rmtree("ann")
    assert limit_of(elsewhere(found[0])) == 11


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("load", ["pickle.load(file)", "np.load(file, allow_pickle=True)"])
def test_a_pickle_finds_its_class_beside_the_bot(load, protocol, write):
    found = []
    for name, limit in (("ann", 11), ("bob", 22)):
        write(f"{name}/model.py", f"class Model:\n    def limit(self): return {limit}")
        save = f"import model, pickle; pickle.dump(model.Model(), open('m.pkl', 'wb'), {protocol})"
        subprocess.run([sys.executable, "-Sc", save], cwd=name, check=True)
        work = f"with open(HERE / 'm.pkl', 'rb') as file:\n    n = {load}.limit()"
        found.append(read_source(write(f"{name}/mine.py", reader(work)).resolve()))
    assert [limit_of(source) for source in [*found, *map(elsewhere, found)]] == [11, 22] * 2


@pytest.mark.parametrize(
    ("file", "text", "work"),
    [
        ("knobs_of_a_test.py", "N = {}", "from knobs_of_a_test import N as n"),
        ("n.txt", "{}", "n = int(open('n.txt').read())"),
        ("n2.txt", "{}", "n = int((Path(__file__).parent / f'n{turn.players}.txt').read_text())"),
    ],
)
def test_an_edit_changes_what_was_made_in_python(file, text, work, write, monkeypatch):
    script = write(
        "script.py",
        f"from pathlib import Path\nclass Made:\n    def on_bank(self, turn):\n        {work}\n"
        "Path('other.txt').read_text()",
    )
    monkeypatch.syspath_prepend(Path.cwd())
    write("other.txt", "")
    made = runpy.run_path(str(script.resolve()))["Made"]()
    digests = []
    for limit, other in ((1, "a"), (1, "b"), (2, "b")):
        write(file, text.format(limit))
        write("other.txt", other)
        importlib.invalidate_caches()
        digests.append(recipe_of(made).digest)
    assert digests[0] == digests[1] != digests[2]
