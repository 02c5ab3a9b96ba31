"""Hand-ins as they come: zips, bare functions, names by file, and the grade book."""

import os
import re
import stat
import struct
import warnings
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest
from support import bot_source, deciding, play, table_bytes

import simulator
from simulator import PigStrategy
from simulator.errors import InputError
from simulator.planning import archives

BARE = "def should_roll(turn):\n    return turn.total < 20 and not turn.would_lead\n"
BOT = deciding("Bot")


def zipped(entries):
    """`entries` has a name or a `ZipInfo` for each content."""
    with ZipFile(content := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in entries.items() if isinstance(entries, dict) else entries:
            with warnings.catch_warnings(action="ignore"):  # of a name that is there twice
                archive.writestr(name, text)
    return content.getvalue()


def contest(entries, **keys):
    Path("class.zip").write_bytes(entries if isinstance(entries, bytes) else zipped(entries))
    keys = {"names": "file", "on_fault": "disqualify", "games": 2, "no_compile": True, **keys}
    return play(strategies=keys.pop("strategies", ["all"]), load=["class.zip"], **keys)


def column(results, name):
    return dict(results.handins.select("file", name).iter_rows())


def entry(name, **facts):
    info = ZipInfo(name)
    for fact, value in facts.items():
        setattr(info, fact, value)
    return info


def test_every_file_that_is_no_helper_or_litter_has_a_row(folder):
    data = "from pathlib import Path; (Path(__file__).parent / 'n.txt').read_text()"
    results = contest(
        {
            "Ann/bot.py": deciding("Bot", top=f"import tools; {data}"),
            "Ann/tools.py": BARE,
            "Ann/n.txt": "1",
            "Ann/report.pdf": "%PDF",
            "Ann/plots/": "",
            "Ann/__pycache__/bot.pyc": "",
            "Ann/venv/pyvenv.cfg": "",
            "Ann/venv/lib/six.py": "",
            "Ben/bot.py": BARE,
            "Ben/test_bot.py": "from bot import should_roll",
            "Cy/bot.py": deciding("Bot", "tools.half(0)", top="import tools"),
            "Cy/tools.py": "def half(n):\n    return 1 / n",
            "Di/": "",
            "Ed/bot.py": deciding("Bot", game="Greedy"),
            "Flo/bot.py": "class Bot:\n    def should_roll(self, turn): ...",
            "Gus/_bot.py": BOT,
            "Hal/work.zip": zipped({"work/bot.py": BOT, "__MACOSX/work/._bot.py": ""}),
            "Ida/work.zip": zipped({"../bot.py": BOT}),
            "Jo/a.py": deciding("A", top="import b; 1 / 0"),
            "Jo/b.py": deciding("B", top="import a; 1 / 0"),
            "__MACOSX/Ann/._bot.py": "",
            "Thumbs.db": "",
        }
    )
    assert column(results, "status") == {
        "Ann/bot.py": "ranked",
        "Ann/report.pdf": "not_read",
        "Ben/bot.py": "ranked",
        "Ben/test_bot.py": "no_bot",
        "Cy/bot.py": "disqualified",
        "Di/": "no_bot",
        "Ed/bot.py": "no_bot",
        "Flo/bot.py": "no_bot",
        "Gus/_bot.py": "not_read",
        "Hal/work.zip/work/bot.py": "ranked",
        "Ida/work.zip": "not_read",
        "Jo/a.py": "disqualified",
        "Jo/b.py": "disqualified",
    }
    assert set(results.standings["strategy"]) == {"Ann", "Ben", "Hal"}
    messages, lines = column(results, "message"), column(results, "line")
    assert messages["Cy/bot.py"].startswith("in tools.py: ZeroDivisionError")
    assert (lines["Cy/bot.py"], lines["Ed/bot.py"], lines["Flo/bot.py"]) == (2, 3, 1)
    assert "plays Greedy, not Pig" in messages["Ed/bot.py"]
    assert "not a subclass of PigStrategy" in messages["Flo/bot.py"]
    assert "outside" in messages["Ida/work.zip"]
    assert results.faults["file"][0] == "class.zip/Cy/tools.py"


def test_names_come_out_as_they_were_typed(folder):
    content = zipped(
        [
            ("Zoe\u0301, B/bot.py", BOT),
            ("J##rg/bot.py", BOT),
            ("Ren#/bot.py", BOT),
            (entry("x", filename="Win\\bot.py"), BOT),
            ("What?: <a>./aux.py", BOT),
            ("ann/bot.py", BOT),
            ("Ann/bot.py", BOT),
            ("twice.py", BOT),
            ("twice.py", BARE),
            ("two\nlines.py", BARE),
        ]
    )
    # Neither of these has the flag for UTF-8.
    content = content.replace(b"J##rg", "Jörg".encode()).replace(b"Ren#", "René".encode("cp437"))
    assert set(contest(content).standings["strategy"]) == {
        *("Zoé, B", "Jörg", "René", "Win", "What?: <a>.", "ann", "Ann"),
        *("twice", "twice.py", "two\ufffdlines"),
    }


def encrypted(content):
    at = content.index(b"PK\1\2") + 8
    return content[:at] + struct.pack("<H", 1) + content[at + 2 :]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (zipped({"a/../../x.py": BOT}), "outside its folder"),
        (zipped({"..\\x.py": BOT}), "outside its folder"),
        (zipped({"/x.py": BOT}), "outside its folder"),
        (zipped({"C:\\x.py": BOT}), "outside its folder"),
        (zipped([(entry("x.py", external_attr=stat.S_IFLNK << 16), "y.py")]), "is a link"),
        (zipped({f"{n}.txt": "" for n in range(21)}), "the limit of 20 files"),
        (zipped({"x.py": " " * 3_000_000}), "3 MB, and the limit is 2 MB"),
        (encrypted(zipped({"x.py": BOT})), "password"),
        (zipped({"x.py": BOT})[:-30], "damaged"),
        (zipped([(entry("x.py"), BOT)]).replace(b"class", b"glass"), "damaged"),
        (b"", "not a zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_is_refused(content, says, folder, monkeypatch):
    monkeypatch.setattr(archives, "MOST_FILES", 20)
    monkeypatch.setattr(archives, "MOST_BYTES", 2_000_000)
    with pytest.raises(InputError, match=rf"class\.zip is refused: .*{says}"):
        contest(content)
    assert list(Path().iterdir()) == [Path("class.zip")]


def test_no_message_names_the_copy_that_a_zipped_bot_reads(folder, capsys):
    reads = "from pathlib import Path; Path(__file__).with_name('gone.txt').read_text()"
    files = {"Ann/bot.py": deciding("Bot", top=reads), "Ben/bot.py": bot_source("Bot", "pass")}
    contest(files | {"cy.py": BOT}, quiet=False)
    said = capsys.readouterr().err.replace("\\\\", "/").replace("\\", "/")
    assert "class.zip/Ann/gone.txt" in said
    assert "class.zip/Ben/bot.py, line 3" in said


def test_a_zip_with_no_bot_says_what_it_has(folder):
    with pytest.raises(InputError, match=r"(?s)has no Pig bot.*pig\.ipynb is left out.*notebook"):
        contest({"pig.ipynb": "{}"})


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    "late",
    [
        *(
            "ann.py",
            "Ann.py",
            "all/Ann.py",
            "all/bea.py/bot.py",
            "all/bea/bot.py",
            "AAA/Ann/bot.py",
        ),
        *("all/AAA/bot.py", "all/bot.py", "all/Cy/v3.py", "zzz.py"),
    ],
)
def test_a_late_handin_renames_nobody(late, folder):
    names = {
        "all/Ann/bot.py": "Ann",
        "all/bea.py": "bea",
        "all/Cy/v1.py": "Cy/v1",
        "all/Cy/v2.py": "Cy/v2",
        "all/Di/src/bot.py": "Di",
        "all/Ed_7_assignsubmission_file_/race/go.py": "Ed_7_assignsubmission_file_",
    }
    found = column(contest(dict.fromkeys([*names, late], BARE), tables=4), "strategy")
    assert found.pop(late) not in names.values()
    assert found == names


def test_of_two_files_that_want_one_name_the_older_keeps_it(write):
    files = [write("class/ann/bot.py", BOT), write("class/ann.py", BOT)]
    for older, newer in (files, files[::-1]):
        os.utime(older, (1e9, 1e9))
        os.utime(newer, (2e9, 2e9))
        names = column(play(strategies=["all"], load=["class"], names="file"), "strategy")
        assert names[older.relative_to("class").as_posix()] == "ann"
        assert len(set(names.values())) == 2


def test_one_hand_in_can_be_entered_by_its_name_and_the_rest_are_listed(folder):
    files = {"Ann, A/bot.py": BOT, "Ben/bot.py": "1 / 0", "Cy/bot.py": BOT + deciding("Two")}
    results = contest(files, strategies=["Ann, A", "two"], against="hold_at")
    assert column(results, "strategy") == {
        "Ann, A/bot.py": "Ann, A",
        "Ben/bot.py": None,
        "Cy/bot.py": "Cy.two",
    }


def test_ranks_are_those_of_the_base_rules_at_the_first_size(folder):
    files = {f"b{n}.py": BARE.replace("20", str(n)) for n in (3, 20, 60)}
    results = contest(files, games=60, players=[2, 3], compare={"target": [10]})
    first = results.standings.filter(variant="base", players=2)
    columns = "strategy", "rank", "win_rate"
    assert sorted(results.handins.select(columns).rows()) == sorted(first.select(columns).rows())


def test_a_run_is_shown_again_only_if_its_grade_book_still_holds(folder, capsys):
    files = {"ann.py": BOT, "ben.py": BARE, "cy.pdf": ""}
    contest(files, out="out")
    contest(files, out="out", quiet=False)
    assert "already finished" in capsys.readouterr().err
    contest(files | {"di.ipynb": ""}, out="out")
    assert "di.ipynb" in column(simulator.load("out"), "status")


KEEPING = {
    "Pig": "",
    "Greedy": "def keep(turn, options):\n    return options[0]\n",
    "Race": "def keep(turn, options):\n    return options[0]\n",
    "BasicDice": "def keep(turn):\n    return [True, True, False, False, False]\n",
}


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "base"),
    [("pig", "Pig"), ("greedy", "Greedy"), ("farkle", "Race"), ("basic_dice", "BasicDice")],
)
@pytest.mark.parametrize("step", ["pass", "{turn.rolls: 1}"], ids=["compiled", "remembered"])
def test_bare_functions_play_as_the_same_class_does(game, base, step, write):
    code = f"{KEEPING[base]}def should_roll(turn):\n    {step}\n    return turn.rolls < 2\n"
    methods = re.sub(r"(?m)^(?=.)", "    ", code.replace("(turn", "(self, turn"))
    write("bare/mine.py", code)
    write("full/mine.py", f"from simulator import *\nclass Mine({base}Strategy):\n{methods}")
    bare, full = (play(game, ["mine"], load=[name], out=f"{name}_") for name in ("bare", "full"))
    assert table_bytes(bare) == table_bytes(full)
    ways = [
        re.findall(r'"plays": "(\w+)"', Path(f, "run.json").read_text()) for f in ("bare_", "full_")
    ]
    assert ways[0] == ways[1] != ["python"]


def test_a_bare_function_with_self_is_told_so(folder):
    results = contest({"ann.py": "\n" + BARE.replace("(turn", "(self, turn"), "ben.py": BARE})
    assert "`def should_roll(turn):`" in column(results, "message")["ann.py"]
    assert column(results, "line")["ann.py"] == 2


class Holds(PigStrategy):
    n: int = 20

    def should_roll(self, turn):
        return turn.total < self.n


class Doubles(Holds):
    def __init__(self, n=10):
        self.n = 2 * n


def test_a_bot_is_listed_with_the_parameters_that_it_has_now():
    bots = [Holds(n=20), Holds(20), Holds(), Doubles(8), Holds(7), Doubles(9)]
    for bot in bots[:4]:
        bot.n = 5
    assert set(play(strategies=bots, games=2).standings["strategy"]) == {
        *("holds(n=5)", "holds(5)", "holds(n=5) #2", "doubles(5)", "holds(7)", "doubles(9)")
    }


def test_a_name_may_hold_any_emoji_but_is_one_line():
    name = "Nivi 👩\u200d🔬\u00a0🫨"
    assert play(strategies=[{"use": "hold_at", "name": name}]).standings["strategy"][0] == name
    with pytest.raises(InputError, match="one line"):
        play(strategies=[{"use": "hold_at", "name": "a\nb"}])


@pytest.mark.parametrize(
    ("top", "ann", "bob"),
    [
        ('"""ann.py"""', "ranked", "ranked"),
        ('PARTNER = "ann.py"', "ranked", "ranked"),
        ('if __name__ == "__main__":\n    import ann', "ranked", "ranked"),
        ("import ann\nif x", "ranked", "disqualified"),
        ("import ann", "ranked", "ranked"),
    ],
)
def test_a_handin_that_a_classmate_names_does_not_vanish(write, top, ann, bob):
    bot = "def should_roll(turn):\n    return turn.total < 20\n"
    for name, code in {"ann": bot, "bob": f"{top}\n{bot}", "cy": bot}.items():
        write(f"class/{name}.py", code)
    handins = play("pig", ["all"], load=["class"], names="file", on_fault="disqualify").handins
    assert handins["status"].to_list() == [ann, bob, "ranked"]


def test_all_leaves_out_the_bot_of_against(write):
    for name, limit in {"ann": 10, "bob": 30, "teacher": 20}.items():
        write(f"class/{name}.py", f"def should_roll(turn):\n    return turn.total < {limit}\n")
    results = play("pig", ["all"], load=["class"], against="teacher")
    assert sorted(results.standings["strategy"]) == ["ann", "bob"]
    assert results.handins["strategy"].to_list() == ["ann", "bob"]


def test_a_zip_of_too_many_files_is_refused_without_being_listed(folder, monkeypatch):
    Path("many.zip").write_bytes(zipped({f"{number}.py": "" for number in range(3)}))
    monkeypatch.setattr(archives, "MOST_FILES", 2)
    monkeypatch.setattr(archives, "ZipFile", lambda file: pytest.fail("it was listed"))
    with pytest.raises(InputError, match="limit of 2 files"):
        archives.Unpacker().unpack(Path("many.zip"), folder)
