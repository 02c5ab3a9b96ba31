"""`export --roster`. All names are made up."""

import csv
import io
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_handins import BARE, contest

from simulator.errors import InputError
from simulator.report.roster import with_results


def graded(roster, *people, decimal_comma=False, file=Path("roster.csv")):
    """The people are ranked in their order. Gives the grade book, and what was said."""
    file.write_bytes(roster if isinstance(roster, bytes) else roster.encode())
    result = {"file": "bot.py", "status": "ranked", "win_rate": 0.5}
    rows = [{"student": p[0], "id": p[1], "rank": n} | result for n, p in enumerate(people, 1)]
    said = []
    return with_results(file, pl.DataFrame(rows), decimal_comma, said.append), said


def ranks(roster, *people):
    book, _ = graded(roster, *people)
    return [row["rank"] or row["status"] for row in csv.DictReader(io.StringIO(book.decode()))]


def test_canvas_keeps_its_lines_of_settings_and_everyone_unmatched_is_listed(folder):
    book, said = graded(
        "Student,ID,SIS User ID,Section\n,,,Manual Posting\n    Points Possible,,,\n"
        '"Lee, Ann",0034,9,=A1\n"Wu, Bo",35,99,"B"',
        *(("leeann", "0034"), ("rocy", "99")),
    )
    assert book.decode() == (
        "Student,ID,SIS User ID,Section,status,rank,win_rate\n,,,Manual Posting,,,\n"
        '    Points Possible,,,,,,\n"Lee, Ann",0034,9,=A1,ranked,1,0.5\n'
        '"Wu, Bo",35,99,"B",no_handin,,'
    )
    assert said == ["No hand-in: Wu, Bo (35)", "Not in the roster: rocy (99), bot.py"]


@pytest.mark.parametrize(
    ("encoding", "mark", "separator"),
    [
        ("utf-16-le", "\ufeff", "\t"),
        ("utf-16-be", "\ufeff", "\t"),
        ("utf-8", "\ufeff", ","),
        ("cp1252", "", ";"),
    ],
)
def test_the_encoding_and_the_separator_stay(encoding, mark, separator, folder):
    def saved(text):
        return (mark + text.replace("|", separator)).encode(encoding)

    roster = '"Last Name"|"First Name"|"Pig, 1, 2, 3"{}\r\n"Lée"|"Zoë"|"1,5"{}\r\n\r\n'
    book, _ = graded(saved(roster.format("", "")), ("Zoë Lée", "z"), decimal_comma=True)
    assert book == saved(roster.format("|status|rank|win_rate", '|ranked|1|"0,5"'))


def test_the_bytes_of_an_unknown_encoding_stay(folder):
    roster = "ID,Name\r\n7,あ、見本\r\n".encode("cp932")
    book, _ = graded(roster, ("Sample", "7"))
    assert book.replace(b",status,rank,win_rate", b"").replace(b",ranked,1,0.5", b"") == roster
    assert b",ranked,1,0.5" in book


@pytest.mark.parametrize(
    ("roster", "people", "found"),
    [
        (
            "Identifier,Full name,Status\nParticipant 2,A B,x\nParticipant 1,A B,x",
            "A B=1;A B=2",
            "21",
        ),
        ("ID,Vollständiger Name\nTeilnehmer/in2,A B\nTeilnehmer/in1,C D", "C D=1;A B=2", "21"),
        ("Name,SID\nBo Wu,1\nAnn Lee,2", "Ann Lee=1;Bo Wu=2", "12"),
        ("Name,SID,Email\nX,,b@example.edu\nY,007,\nZ,7,", "Ann=007;Bo=b@example.edu", "21-"),
        ("Username,Student ID\nALee,5\nbwu,6", "Ann Lee=alee", "1-"),
        ("identifier,github_username,github_id\nAnn,alee,5", "alee=alee", "1"),
        ("First name,Surname,ID number\nAnn,Lee,2\nBo,Wu,1", "Ann Lee=1;Bo Wu=2", "12"),
        ("Name,SIS Login ID\nAnn Lee,alee", "alee=alee", "1"),
        ('Student\n"O\'Día, Ann Mae"', "odiaannmae=5", "1"),
        ("Name\nLee Ann\nAnn Lee", "Lee, Ann=x;Lee Ann=y", "21"),
        ("Name\nAnn Lee\nAnn Lee", "Ann Lee=1", "??"),
        ("Name\nAnn Lee", "Ann Lee=1;Ann Lee=2", "?"),
        ("Name\nAnn Lee\nAnn Lee", "Ann Lee (1)=Ann Lee (1);Ann Lee (2)=Ann Lee (2)", "??"),
        ("Name\nAnn", "Ann (1)=Ann (1);Ann (2)=Ann (2)", "?"),
        ("Name,ID\nAnn Lee,1\nAnn Lee,2", "Ann Lee=2", "-1"),
        ("Name,ID\nAnn Lee,1\nAnn Lee,2", "Ann Lee=1;Ann Lee=late", "1?"),
        ("Name,ID\nAnn Lee,1\nBo Wu,2", "Ann Lee=1;Bo Wu=9", "12"),
        ("Name\nकिरण\nकरण", "करण=1", "-1"),
    ],
)
def test_matching_is_by_id_then_by_name_and_never_a_guess(roster, people, found, folder):
    words = {"-": "no_handin", "?": "unmatched"}
    people = (person.split("=") for person in people.split(";"))
    assert ranks(roster, *people) == [words.get(sign, sign) for sign in found]


@pytest.mark.parametrize(
    ("people", "doubted"),
    [
        ([("Ann Lee", "1"), ("wubo", "2")], []),
        ([("Ann Lee", "8"), ("Bo Wu", "9")], []),  # ids of another kind than the roster's
        ([("Ann Lee", "1"), ("Bo Wu", "9")], ["Bo Wu (2) has the result of Bo Wu (9)"]),
        ([("Bo Wu", "1")], ["Ann Lee (1) has the result of Bo Wu (1)"]),
    ],
)
def test_a_match_is_told_if_the_id_and_the_name_disagree(people, doubted, folder):
    _, said = graded("Name,ID\nAnn Lee,1\nBo Wu,2", *people)
    assert [line.partition(": ")[2] for line in said if line.startswith("Check")] == doubted


def test_results_that_were_added_before_are_replaced(folder):
    first, _ = graded("Name,Mark\nAnn\nBo,3\n", ("Ann", "a"), ("Bo", "b"))
    again, _ = graded(first, ("Bo", "b"))
    assert again == b"Name,Mark,status,rank,win_rate\nAnn,,no_handin,,\nBo,3,ranked,1,0.5\n"


@given(st.lists(st.lists(st.text('a,;\t"\r\n=é '), min_size=2, max_size=2), max_size=4))
def test_no_cell_changes(tmp_path_factory, rows):
    rows = [["Name", "Note", "Mark"], *(["x", *row] for row in rows)]
    csv.writer(text := io.StringIO()).writerows(rows)
    file = tmp_path_factory.getbasetemp() / "roster.csv"
    book, _ = graded(text.getvalue(), ("Ann", "1"), file=file)
    assert [row[:-3] for row in csv.reader(io.StringIO(book.decode(), newline=""))] == rows


@pytest.mark.parametrize(
    ("roster", "says"),
    [
        (b"", "no column of names"),
        (b"Ann Lee,3\n", "no column of names"),
        (b"PK\3\4", "is a workbook"),
        (b"Name,rank\nAnn,captain", "a column `rank` of its own"),
    ],
)
def test_a_bad_roster_is_refused(roster, says, folder):
    with pytest.raises(InputError, match=says):
        graded(roster, ("Ann", "1"))


def test_from_python_the_unmatched_are_warnings(write):
    roster, files = write("roster.csv", "Name\nAnn\nBo\nCy\n"), {"ann.py": BARE, "bo.py": BARE}
    with pytest.warns(UserWarning, match="No hand-in: Cy"):
        written = contest(files, names="student").export("to", roster=roster)
    assert pl.read_csv(written[-1])["status"].to_list() == ["ranked", "ranked", "no_handin"]
    with pytest.raises(InputError, match="names: student"):
        contest(files).export("to", roster=roster)
