"""`names: student`: from each site's zip to a row for each student. All names are made up."""

import json
from pathlib import Path

import pytest
from support import deciding, play
from test_handins import BARE, contest, entry, zipped

import simulator
from simulator.errors import InputError
from simulator.planning.handins import handins_at
from simulator.planning.students import students_in

BROKEN = "def should_roll(turn):\n    return turn.total <\n"
HELPED = "import tools\ndef should_roll(turn):\n    return turn.total < tools.LIMIT\n"
TESTS = "import no_such_tester\nfrom bot import should_roll\n"
FIRST, LAST = "attempt_2026-10-27-10-52-33", "attempt_2026-10-28-09-00-00"
METADATA = """\
---
submission_901:
  :submitters:
  - :name: Ann Lee
    :sid: 0071
    :email: ann@example.edu
  :created_at: 2026-10-27 10:52:33.000000000 Z

submission_902:
  :submitters:
  - :name: Bo Wu
    :sid:
    :email: bo@example.edu
"""


def notebook(*cells):
    """A cell that begins with `# ` is text."""
    kinds = ["markdown" if cell.startswith("# ") else "code" for cell in cells]
    made = zip(kinds, (cell.splitlines(keepends=True) for cell in cells), strict=True)
    return json.dumps({"cells": [{"cell_type": kind, "source": lines} for kind, lines in made]})


def class_of(ann, bo, extra=None):
    """Ann's bot is sound, and has a helper and much else. Bo's is broken."""
    files = {"bot.py": HELPED, "tools.py": "LIMIT = 20", "test_bot.py": TESTS, "README.md": ""}
    files |= {"essay.pdf": "%PDF", "scratch.ipynb": notebook(BROKEN)}
    entries = {ann.format(n) + name: text for n, (name, text) in enumerate(files.items())}
    return entries | {f"{bo}bot.py": BROKEN} | (extra or {})


MOODLE = class_of(
    "Ann Lee_4006831_assignsubmission_file/",
    "Bo Wu_4006832_assignsubmission_file_/",
    {"Ann Lee_4006831_assignsubmission_onlinetext/onlinetext.html": "Hello"},
)
CANVAS = class_of("leeann_340934_20849028{}_", "wubo_LATE_334244_394803489_")
BLACKBOARD = class_of(
    f"Pig: part_1_a_lee_{LAST}_",
    f"Pig: part_1_bwu_{LAST}_",
    {f"Pig: part_1_a_lee_{LAST}.txt": "Name: Ann Lee (a_lee)\r\nAssignment: Pig (part 1)\r\n"},
)
GRADESCOPE = class_of(
    "assignment_1_export/submission_901/",
    "assignment_1_export/submission_902/",
    {"assignment_1_export/submission_metadata.yml": METADATA},
)
SITES = {
    "Canvas": (CANVAS, [("leeann", "340934"), ("wubo", "334244")]),
    "Moodle": (MOODLE, [("Ann Lee", "4006831"), ("Bo Wu", "4006832")]),
    "Moodle, flat": (
        class_of("Ann Lee_1_assignsubmission_file_", "Bo Wu_2_assignsubmission_file_"),
        [("Ann Lee", "1"), ("Bo Wu", "2")],
    ),
    "Blackboard": (BLACKBOARD, [("Ann Lee", "a_lee"), ("bwu", "bwu")]),
    "Gradescope": (GRADESCOPE, [("Ann Lee", "0071"), ("Bo Wu", "bo@example.edu")]),
    "GitHub": (
        class_of("pig-1-submissions/pig-1-a-lee/", "pig-1-submissions/pig-1-bwu/"),
        [("a-lee", "a-lee"), ("bwu", "bwu")],
    ),
    "folders": (
        class_of("Pig/Lee, Ann/", "Pig/Wu, Bo/src/", {"README.md": ""}),
        [("Lee, Ann", "Lee, Ann"), ("Wu, Bo", "Wu, Bo")],
    ),
}


def by_student(entries, **keys):
    return contest(entries, names="student", **keys)


def chosen(entries):
    """Each student's likeliest file, and what is said of it."""
    Path("class.zip").write_bytes(zipped(entries))
    students = students_in([handins_at(Path("class.zip"), by_student=True)])
    firsts = [(student, student.candidates()[0]) for student in students]
    return {s.name: (first.label, " ".join(s.notes_on(first))) for s, first in firsts}


@pytest.mark.slow_cases
@pytest.mark.parametrize("site", SITES)
def test_each_site_gives_one_row_for_each_student(site, folder):
    entries, people = SITES[site]
    results = by_student(entries)
    students = results.students
    assert students.select("student", "id").rows() == people
    assert students["status"].to_list() == ["ranked", "disqualified"]
    assert students["message"][1].startswith("bot.py, line 2: SyntaxError")
    assert all(file in entries and file.endswith("bot.py") for file in students["file"])
    assert results.handins["strategy"].to_list() == [name for name, _ in people]


@pytest.mark.slow
@pytest.mark.parametrize("site", ["Canvas", "folders"])
def test_check_has_one_line_for_each_student_and_extras_fail_nobody(site, folder, simulate):
    entries, people = SITES[site]
    Path("class.zip").write_bytes(
        zipped(
            {n: BARE if "wu" in n.lower() or "902" in n else text for n, text in entries.items()}
        )
    )
    *lines, tally = simulate("check", "class.zip", "--workers", 1).stdout.splitlines()
    assert [name in line for line, (name, _) in zip(lines, people, strict=True)] == [True, True]
    assert "2 passed, 0 failed" in tally


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (["ann.py", "test_ann.py", "ann_report.pdf", "bo.pdf", "README.md"], ["ann", "bo"]),
        (["ann.py", "ann_v2.py", "ann_lee.py", "s1.py", "s2.py"], ["ann", "ann_lee", "s1", "s2"]),
        (["Pig/ann.py", "Pig/bo.py.txt", "Pig/Cy/", "Pig/marks.csv"], ["ann", "bo", "Cy"]),
        (["Ann/bold.py", "Ann/shy.py", "Bo/essay.pdf"], ["Ann", "Bo"]),
        (["hw_1_2_ann.py", "hw_1_2_bo.py"], ["hw_1_2_ann", "hw_1_2_bo"]),
        (["Section A/ann.py", "Section A/bo.py", "Class 7b/cy.py"], ["ann", "bo", "cy"]),
        (["Ann/index.py", "Bo/bot.py"], ["Ann", "Bo"]),
        (["a_2026_01_x.py", "a_2026_02_y.py"], ["a_2026_01_x", "a_2026_02_y"]),
        (["Ann/src/bot.py", "Ann/docs/essay.pdf"], ["Ann"]),
        (["Ann/attempt1/bot.py", "Ann/attempt2/bot.py"], ["Ann"]),
        (["Mon/Ann/bot.py", "Mon/Bo/bot.py", "Period 2/cy.py"], ["Ann", "Bo", "cy"]),
        (["Ann/bot_2026_10_final.py", "Bo/bot_2026_10_final.py"], ["Ann", "Bo"]),
        (["Ann/submission_1/bot.py", "Bo/submission_1/bot.py"], ["Ann", "Bo"]),
        (["Week 3/Al Sample/bot.py", "Week 3/Bo Old/bot.py"], ["Al Sample", "Bo Old"]),
        (["Week 3/player1.py", "Week 3/player2.py"], ["player1", "player2"]),
        (["Ann/bot.py", "Ann /bot.py"], ["Ann (1)", "Ann (2)"]),
        (["A_1_assignsubmission_file/a.py", "A_2_assignsubmission_file/a.py"], ["A (1)", "A (2)"]),
        (["leeann_1_7_bot.py", "wubo_2_text.html", "Zed/bot.py"], ["leeann", "wubo", "Zed"]),
    ],
)
def test_whose_each_file_is(files, students, folder):
    entries = {file: BARE * (file.endswith(".py") and "test" not in file) for file in files}
    assert list(chosen(entries)) == students


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (f"Pig_alee_{FIRST}_bot.py", f"Pig_alee_{LAST}_other.py"),
        ("leeann_34_99_bot.py", "leeann_34_100_bot-1.py"),
        ("Ann/bot.py", "Ann/bot (1).py"),
        ("Ann/v9/bot.py", "Ann/v10/bot.py"),
    ],
)
def test_the_last_attempt_counts_though_it_is_broken(earlier, later, folder):
    (row,) = by_student({later: BROKEN, earlier: BARE}).students.to_dicts()
    assert (row["file"], row["status"]) == (later, "disqualified")
    assert row["message"].startswith("The last of 2 attempts counts.")


def test_an_attempt_with_no_code_does_not_count(folder):
    bot = f"Pig_alee_{FIRST}_bot.py"
    file, note = chosen({bot: BARE, f"Pig_alee_{LAST}_essay.pdf": ""})["alee"]
    assert (file, note) == (bot, "Attempt 1 of 2 counts, as no later one has code.")


def test_a_later_load_is_a_later_attempt(write):
    write("first/Ann_1_assignsubmission_file/bot.py", BROKEN)
    write("late/Ann_1_assignsubmission_file/bot.py", BARE)
    results = play("pig", ["all", "hold_at"], load=["first", "late"], names="student", games=2)
    assert results.students.select("status", "message").rows() == [
        ("ranked", "The last of 2 attempts counts.")
    ]


def test_of_several_bots_one_counts_and_the_row_says_which(folder):
    results = by_student(
        [
            (entry("Ann/bold.py", date_time=(2026, 1, 2, 0, 0, 0)), BARE),
            (entry("Ann/shy.py", date_time=(2026, 1, 1, 0, 0, 0)), BARE),
            ("Bo/bot.py", deciding("Draft") + deciding("Final")),
            ("Cy/bot.py", BROKEN),
            ("Cy/example_bot.py", BARE),
            ("Di/bot.py", BARE),
            ("Di/draft.py", BROKEN),
        ]
    )
    rows = {row["student"]: row for row in results.students.to_dicts()}
    assert set(results.standings["strategy"]) == {"Ann", "Bo", "Di"}
    assert rows["Ann"]["message"] == "It counts in place of shy.py."
    assert rows["Bo"]["message"] == "The last of its 2 bots counts, `final`."
    assert rows["Cy"]["status"] == "disqualified"


def test_each_student_keeps_the_helper_that_the_site_has_renamed(folder):
    files = {"a_1_10_bot.py": HELPED, "a_1_11_tools-1.py": "LIMIT = 20"}
    files |= {"b_2_12_bot.py": HELPED, "b_2_13_tools.py": "LIMIT = 10**6"}
    results = by_student(files, games=20)
    assert results.students["win_rate"].to_list() == [1, 0]


def test_partners_share_a_bot_and_each_has_a_row(folder):
    together = METADATA.replace("  :created_at", "  - :name: Cy Ro\n    :sid: 9\n  :created_at")
    results = by_student(GRADESCOPE | {"assignment_1_export/submission_metadata.yml": together})
    assert results.students["student"].to_list() == ["Ann Lee", "Cy Ro", "Bo Wu"]
    assert results.handins["strategy"][0] == "Ann Lee and Cy Ro"


def test_one_name_twice_in_a_zip_is_told_and_counted(folder, capsys):
    entries = [("ann.py", BARE), ("ann.py", BARE), ("Bo/bot.py", BARE), ("Bo /bot.py", BARE)]
    assert "4 hand-ins, 4 entrants ranked" in repr(contest(entries, quiet=False))
    said = capsys.readouterr().err
    assert "`ann.py` is in the zip 2 times" in said
    assert "`Bo` is there twice" in said
    assert by_student(entries).students["student"].to_list() == ["ann", "Bo (1)", "Bo (2)"]


def test_the_table_is_stored_and_a_change_of_id_is_seen(folder):
    entries = {"Ann_007_assignsubmission_file/bot.py": BARE, "bo.py": BARE}
    results = by_student(entries, out="out")
    assert simulator.load("out").students.equals(results.students)
    assert results.students["id"][0] == "007"
    assert Path("to/students.csv") in results.export("to")
    assert contest(entries, out="out").students.is_empty()


MAGICS = "!pip install \\\n  dice\n%matplotlib inline\nfiles = !ls\nif True:\n    !echo it's\nlen?"
SUM = "%%writefile bot.py\nLIMIT = (50\n% 30)\nassert len('''\n!''') == 2"


@pytest.mark.slow
def test_a_notebook_plays_as_its_code_does_and_replays(folder):
    cells = "# Pig", MAGICS, "%%bash\nls -l", SUM, BARE.replace("20", "LIMIT")
    keys = {"against": "hold_at", "games": 40, "no_compile": False}
    results = by_student({"ann.ipynb": notebook(*cells), "bo.py": BARE}, out="out", **keys)
    ann, bo = results.students["win_rate"]
    assert 0 < ann == bo < 1
    assert json.loads(Path("out/run.json").read_text())["entrants"][0]["plays"] == "compiled"
    Path("class.zip").unlink()
    assert simulator.load("out").replay(1) == results.replay(1)


def test_a_fault_in_a_notebook_names_the_cell_and_the_line(folder):
    late = "def half(n):\n    return 1 / n", "def should_roll(turn):\n    return half(0) > 1"
    books = {
        "a.ipynb": notebook("# Pig", "%cd x\nLIMIT = 20", "\n" + BROKEN),
        "b.ipynb": notebook("# Pig", *late),
        "c.ipynb": notebook("x = 1", "\nclass Bot:\n    def should_roll(self, turn): ..."),
        "d.ipynb": "{",
        "e.ipynb": notebook("# Pig", ""),
        "f.ipynb": notebook("x = 1", deciding("Bot", "return 'yes'")),
    }
    messages = by_student(books | {"g.py": BARE}).students["message"]
    starts = [
        "a.ipynb, cell 3, line 3: SyntaxError",
        "b.ipynb, cell 2, line 2: ZeroDivisionError",
        "c.ipynb, cell 2, line 2: its class",
        "it is damaged",
        "the notebook has no code",
        "f.ipynb, cell 2, line ",
    ]
    assert [said[: len(start)] for said, start in zip(messages, starts, strict=False)] == starts


@pytest.mark.slow
def test_check_takes_a_notebook_alone_and_says_what_is_wrong_with_a_name(write, simulate):
    simulate("check", write("good.ipynb", notebook(MAGICS, BARE)))
    bad = simulate("check", write("bad.ipynb", notebook("# Pig", BROKEN)), status=1)
    assert "bad.ipynb, cell 2, line 2: SyntaxError" in bad.stdout
    assert "Rename it" in simulate("check", write("bot.py.txt", BARE), status=2).stderr
    assert "damaged" in simulate("check", write("cut.ipynb", "{"), status=2).stderr


@pytest.mark.slow
def test_each_student_has_one_page_under_their_name(folder, simulate):
    entries = {name: text for name, text in MOODLE.items() if "tools" not in name}
    by_student(entries | {"Cy Ro_3_assignsubmission_file/essay.pdf": ""}, out="out")
    simulate("feedback", "out")
    assert {page.stem for page in Path("out/feedback").iterdir()} == {"Ann_Lee", "Bo_Wu", "Cy_Ro"}


def test_check_has_one_line_for_each_student_of_a_plain_folder(write, simulate):
    for file in "Ann/bot.py", "Ann/old.py", "Ann/README.md", "Bo/bot_v2.py", "Cy/a.pdf", "Cy/b.pdf":
        write(f"class/{file}", "def should_roll(turn) oops")
    write("class/Bo/bot.py", BARE)
    *lines, tally = simulate("check", "class", "--workers", 0, status=1).stdout.splitlines()
    files = [line.split()[-1] for line in lines if line[0] != " "]
    assert files == ["Ann/bot.py", "Bo/bot_v2.py", "Cy/b.pdf"]
    assert tally.endswith("4 skipped files.")


def test_damaged_metadata_is_refused(folder):
    damaged = {"assignment_1_export/submission_metadata.yml": "submission_901:\n  :submitters: ["}
    with pytest.raises(InputError, match=r"submission_metadata\.yml is damaged"):
        by_student(GRADESCOPE | damaged)
