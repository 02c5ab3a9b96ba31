"""A beginner's slip is told with what to do about it."""

import ast
import inspect
import io
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import pytest
import slips
from support import bot_source, deciding, play

from simulator.bots import cures
from simulator.bots.loading import functions
from simulator.bots.players import warnings
from simulator.commands.check import bot_check, path_check, trials
from simulator.commands.check.path_check import check_path
from simulator.common.observer import Observer
from simulator.compiler import wording
from simulator.errors import InputError
from simulator.planning.receipts import why_no_bot
from simulator.workers.jobs import Timeouts

EVERY_SLIP = slips.FAULTS | slips.WARNINGS | slips.APART | slips.SLOW
SOURCES_OF_CURES = cures, functions, why_no_bot, warnings, wording
# What these say besides: the cause, to which a cure is added.
CAUSES = (
    *("That was when", "does not compile;", "keeps its changes", "takes the wrong", "a value of"),
    *("a whole array", "an integer past", "is not a subclass", "nothing in it", "file is empty"),
)

GUARD = 'Line 7 runs on import. If it is only a test, put it under `if __name__ == "__main__":`'
NO_RETURN = "def should_roll(self, turn):\n    n = 20\n    if turn.total < n:\n        return True"
# The source; then the fault's line and a part of its message.
SLIPS = {
    "a test that raises": (deciding("Bad") + "\nprint(Bad().should_roll(None))", 5, GUARD),
    "a test that asks": (deciding("Bad") + "\ninput('Go?')", 7, GUARD),
    "a test that exits": (deciding("Bad") + "\nraise SystemExit", 7, GUARD),
    "turn_total": (deciding("Bad", "turn.turn_total"), 5, "Did you mean `total`?"),
    "opponent_score": (deciding("Bad", "turn.opponent_score"), 5, "Did you mean `best_rival`?"),
    "a misspelt field": (deciding("Bad", "turn.chasng"), 5, "Did you mean `chasing`?"),
    "no such field": (deciding("Bad", "turn.xyz"), 5, "It has best_rival, busts, chasing, "),
    "a misspelt rule": (deciding("Bad", "turn.rules.targt"), 5, "Did you mean `target`?"),
    "a bare field": (deciding("Bad", "score"), 5, "Did you mean `turn.score`?"),
    "no return": (
        bot_source("Bad", NO_RETURN),
        6,
        r"There is no return when turn.score is 0, turn.total is 2",
    ),
    "Optimal": (
        deciding("Bad", top="from simulator.strategies import Optimal"),
        2,
        "optimal_basic_dice, optimal_greedy, optimal_pig",
    ),
}


def fault_of(source, write):
    write("strategies/bad.py", source)
    results = play("pig", ["hold_at", "bad", "keep_pace"], games=20, on_fault="disqualify")
    (fault,) = results.faults.to_dicts()
    return fault


@pytest.mark.parametrize("case", SLIPS)
def test_a_slip_gets_its_cure(case, write):
    source, line, says = SLIPS[case]
    fault = fault_of(source, write)
    assert fault["line"] == line and says in fault["message"]


@pytest.mark.parametrize(
    "source", [deciding("Bad", top="1 / 0"), deciding("Bad") + "class B:\n    n = 1 / 0"]
)
def test_what_is_no_test_is_not_called_one(source, write):
    assert fault_of(source, write)["message"] == "ZeroDivisionError: division by zero"


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("latin-1", 5)])
def test_a_file_in_another_encoding(encoding, line, folder):
    (folder / "bad.py").write_bytes(deciding("Bad", "# caf\xe9").encode(encoding))
    results = play("pig", ["all", "hold_at", "keep_pace"], load=["bad.py"], on_fault="disqualify")
    (fault,) = results.faults.to_dicts()
    assert fault["line"] == line and "Save the file again, as UTF-8" in fault["message"]


def test_the_import_of_optimal_that_the_error_gives_works():
    from simulator.strategies.optimal_pig import Optimal

    assert Optimal.__doc__.startswith("Best play")


def checked(path, workers=0):
    said = []
    keys = {"workers": workers, "seed": 1}
    with suppress(InputError):  # a file with no bot, which is told after its JSON
        check_path(Path(path), None, [], {}, keys, True, said.append, Observer())
    (found,) = (one for one in json.loads(said[0]) if one["status"] != "skipped")
    return found


def put(files):
    for name, content in files.items():
        Path("ann", name).parent.mkdir(parents=True, exist_ok=True)
        Path("ann", name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture
def briefly(folder, monkeypatch):
    monkeypatch.setattr(bot_check, "_GAMES", 6)
    monkeypatch.setattr(bot_check, "_RATED_GAMES", 4_000)
    monkeypatch.setattr(trials, "_SIZES", [2])
    monkeypatch.setattr(trials, "MAX_TURNS", 200)
    monkeypatch.setattr(trials.Trials, "edge_rules", lambda _: [])
    monkeypatch.setattr(path_check, "Timeouts", lambda: Timeouts(1, 1))
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    monkeypatch.setattr(sys, "stdin", io.StringIO())


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", EVERY_SLIP)
def test_a_cure_works_when_it_is_applied(case, briefly):
    slip, workers = EVERY_SLIP[case], int(case in slips.APART)
    put({"bot.py": slip.source, **dict(slip.files)})
    before = checked("ann/bot.py", workers)
    said = next((t for t in [*before["findings"], before["message"]] if slip.says in str(t)), "")
    assert said, before
    assert slip.line in (None, before["line"])

    quoted = re.findall("`(.*?)`", said[said.index(slip.says) :])
    new, top = (re.sub(r"\$(\d)", lambda n: quoted[int(n[1])], t) for t in (slip.new, slip.top))
    assert slip.old in slip.source
    put({"bot.py": f"{top}\n{slip.source.replace(slip.old, new)}", **dict(slip.brings)})
    after = checked("ann/bot.py", workers)
    assert after["passed"], after
    assert slip.says not in " ".join(after["findings"])
    assert case not in slips.SLOW or after["plays"] == "compiled", after


def texts_in(node):
    """Each text that the code can say, with {} for its gaps. Docstrings and patterns are not."""
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.JoinedStr(parts):
            return ["".join(p.value if isinstance(p, ast.Constant) else "{}" for p in parts)]
        case ast.Expr(ast.Constant()) | ast.Call(ast.Attribute(ast.Name("re"))):
            return []
        case ast.Dict(values=values):
            return [text for value in values for text in texts_in(value)]
    return [text for child in ast.iter_child_nodes(node) for text in texts_in(child)]


def untried(sources):
    """A slip vouches for the text that it is told only if its words fit no other."""
    texts = {text for source in sources for text in texts_in(ast.parse(source))}
    sentences = {text for text in texts if len(re.findall(r"[\w`] [\w`]", text)) > 1}
    sentences -= {text for text in sentences for cause in CAUSES if cause in text}
    fits = ([text for text in sentences if slip.says in text] for slip in EVERY_SLIP.values())
    return sentences - {min(fit, key=len) for fit in fits if fit}


def test_every_cure_has_a_slip():
    assert untried(map(inspect.getsource, SOURCES_OF_CURES)) == set()


def test_a_new_cure_is_noticed():
    assert untried(['_USUAL = {"a b c": f"Turn {it} off and on"}']) == {"Turn {} off and on"}


def test_a_path_is_found_in_a_zip_too(briefly):
    slip = slips.FAULTS["Data/ as data/"]
    with ZipFile("class.zip", "w") as archive:
        for name, text in {"bot.py": slip.source, **slip.files}.items():
            archive.writestr(f"ann/{name}", text)
    assert "parent / 'Data/limit.txt'`" in checked("class.zip/ann/bot.py")["message"]
