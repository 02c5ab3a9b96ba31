"""What to do about the slips that beginners make most. `tests/test_cures.py` applies each cure.

One that needs the bot's own names or files is a hint, which is found as it fails and joins the
message. The usual ones follow from the message and the line, so they serve a stored fault too.
"""

import ast
import difflib
import linecache
import re
import sys
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from types import FrameType

from simulator.bots.returns import method_at, way_out
from simulator.games.families import FAMILIES
from simulator.games.options import Option
from simulator.games.race_game import RaceGame
from simulator.games.rules import Rules
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn, public_fields

Frames = list[tuple[FrameType, int]]  # each with its line, outermost first

_SIGN = r"([<>]=?|[=!]=)"
_HALF_A_COMPARISON = rf"{_SIGN}\s*([:)#]|$|and\b|or\b)|\b(and|or|if|elif|return)\s*{_SIGN}"
# The first pattern that is found in "kind: message", with the line of code below it, has the cure.
_USUAL = {
    r"^timeout: `prepare`": "Do less work in `prepare`, and see that each of its loops ends.",
    r"^timeout: one": "See that the loop at this line can end. `turn` does not change while "
    "`should_roll` runs, so write `if` in place of `while`: the game asks again after each roll.",
    r"\A.*\. (?!That was)[A-Z]": "",  # it has a hint
    r"^exit": "Remove the call that ends the program. A bot only returns its answer.",
    r"^crash": "Remove what reaches outside Python at this line, or uses up memory or the stack.",
    r"^illegal: .*True or False": "Return True to roll again and False to stop, without quotes. "
    "A comparison such as `turn.total < 20` gives one of the two.",
    r"^illegal: .*one of (the options|its choices)": "Return an item of the list that the method "
    "is given, such as the one at `[0]`.",
    r": (Indentation|Tab)Error|'return' outside": "Indent each block by four spaces more than the "
    "line that opens it, and use no tabs.",
    r"invalid character '[\u2018-\u201f]": "Type each curly quote again as a straight one. "
    "A word processor curls them, so use a code editor.",
    r"invalid (non-printable )?character": "Delete that character, which may look like a space or "
    "a sign, and type it again with plain keys, such as `-` or `<=`.",
    rf": SyntaxError.*\n.*({_HALF_A_COMPARISON})": "Finish the comparison. "
    "It needs a value on each side, as in `turn.total > 5 and turn.total < 20`.",
    r": SyntaxError.*\n.*(=<|=>|<>|&&|\|\||else if)": "Write it as Python does: `<=`, `>=`, `!=`, "
    "`and`, `or`, `elif`.",
    r": SyntaxError": "Look on this line, and on the one before, for a missing colon, bracket or "
    "quote, or for `=` in place of `==`.",
    r": (ModuleNotFound|Import)Error": "Check the import's spelling and capitals. A file of your "
    "own must be handed in too, and a library must be installed.",
    r": EOFError": "Remove `input()`. Nobody is at the keyboard: decide from `turn`.",
    r": ZeroDivisionError": "Check for 0 before you divide. Scores and totals start at 0.",
    r": RecursionError": "Give the function that calls itself a case in which it stops.",
    r": UnboundLocalError": "Give the variable a value on every path before it is used. "
    "To keep it between calls, write a class, and use an attribute such as `self.n`.",
    r"name 'self' is not": "There is no `self` outside a class. A field begins with `turn.`.",
    r"Turn' object is not subscriptable": "Write a field with a dot, as in `turn.total`.",
    r": (Name|Attribute)Error: (name|.* has no attribute)": "Check the name's spelling, and give "
    "it a value before it is used.",
    r"turn is read-only": "Do not assign to `turn`. Use a variable of your own.",
    r": (Index|Key)Error": "Make the list or dictionary cover every value that can come up. "
    "Scores and totals can pass the finish line.",
    r"no should_roll": "Name the method exactly `should_roll`, and indent it inside the class.",
    r"\.should_roll\(\) (takes|missing)": "In a class, write `def should_roll(self, turn):`.",
    r"\.prepare\(\) (takes|missing)": "Write `def prepare(self, rules, players):`.",
    r"'(int|bool|tuple)' object is not callable": "Remove the `()` after a value, as in "
    "`turn.total`. To multiply, write `*`.",
    r": TypeError: .*argument": "Match the call to the definition. A method's first parameter is "
    "`self`.",
    r": TypeError": "Print each value on this line. One is not of the kind that is needed.",
}
# By parts of the names that people guess, which are not always near the real ones in spelling.
_MEANT = {
    "(opp|other|enemy|their).*scores|opponents$": "rivals",
    "opp|other|enemy|their": "best_rival",
    "(round|turn)_?(num|count)": "turn_number",
    "turn_?(total|score|points)|round|pot|current|running": "total",
    "bank|my_|player_score": "score",
    "goal|target": "rules.finish_line",
}


def usual_cure(said: str, code: str) -> str:
    found = (cure for pattern, cure in _USUAL.items() if re.search(pattern, f"{said}\n{code}"))
    return next(found, "")


def hint_for(error: BaseException, frames: Frames) -> str:
    if isinstance(error, FileNotFoundError):
        return _file_hint(str(error.filename or error).removesuffix(" not found."), frames)
    if isinstance(error, AttributeError) and re.search("Can't get attribute.*__main__", str(error)):
        return "Put the pickled class in a module beside the bot, import it, and pickle it again"
    if isinstance(error, AttributeError) and error.name and not error.name.startswith("_"):
        return _attribute_hint(error.obj, error.name, frames[-1][0].f_locals.get("turn"))
    if isinstance(error, NameError) and error.name and not isinstance(error, UnboundLocalError):
        return _name_hint(error.name, *frames[-1])
    return ""


def _file_hint(wanted: str, frames: Frames) -> str:
    modules = (frame.f_globals for frame, _ in reversed(frames))
    own = [m["__file__"] for m in modules if str(m.get("__name__")).startswith("_bot_")]
    parts = PureWindowsPath(wanted).parts  # which takes either slash
    if not own or not parts:
        return ""
    # It may be there under other capitals, or without the folders of another computer.
    tails = (_in_any_case(Path(own[0]).parent, parts[start:]) for start in range(len(parts)))
    name = next(filter(None, tails), "")
    path = f"Path(__file__).parent / {name or parts[-1]!r}"
    cure = f"Write its path as `{path}`, with `from pathlib import Path` at the top"
    return f"{cure}. Capitals count" if name else f"Put the file beside the bot. {cure}"


def _in_any_case(folder: Path, parts: tuple[str, ...]) -> str:
    """The path within the folder, as it is really spelled. It is empty if there is none."""
    found = folder
    for part in parts:
        alike = [path for path in found.glob("*") if path.name.casefold() == part.casefold()]
        if not alike:
            return ""
        found = min(alike)
    return found.relative_to(folder).as_posix()


def _name_hint(name: str, frame: FrameType, line: int) -> str:
    seen, code = frame.f_locals, linecache.getline(frame.f_code.co_filename, line)
    if any(name in (family.base.__name__, family.turn.__name__) for family in FAMILIES.values()):
        return f"Add `from simulator import {name}` at the top"
    if name in sys.stdlib_module_names and f"{name}." in code:
        return f"Add `import {name}` at the top"
    if name in dir(seen.get("self")):
        return f"Did you mean `self.{name}`?"
    if field := _field(seen.get("turn"), name):
        return f"Did you mean `turn.{field}`?"
    return _nearest(name, [*seen, *frame.f_globals, "True", "False"])


def _attribute_hint(subject: object, name: str, turn: object) -> str:
    if not isinstance(subject, Turn | Rules | Option | Strategy) or name in dir(subject):
        return ""
    names = [one for one in dir(subject) if one[:1].isalpha()]
    if not isinstance(subject, Turn):
        field = isinstance(subject, Strategy) and _field(turn, name)
        return _nearest(name, names) or (f"Did you mean `turn.{field}`?" if field else "")
    if field := _field(subject, name):
        return f"Did you mean `{field}`?"
    return _nearest(name, names) or f"It has {', '.join(names)}"


def _field(turn: object, name: str) -> str:
    names = dir(turn) if isinstance(turn, Turn) else []
    if name in names:
        return name
    meant = (field for parts, field in _MEANT.items() if re.search(parts, name.lower()))
    return next(meant, "") if "total" in names else ""


def _nearest(name: str, names: list[str]) -> str:
    nearest = difflib.get_close_matches(name, [one for one in names if one[:1].isalpha()], 1)
    return f"Did you mean `{nearest[0]}`?" if nearest else ""


def test_line(frames: Frames) -> str:
    """For a fault in a line that stands by itself, below a bot, a handicap or a game."""
    for frame, line in frames:
        members = frame.f_globals if frame.f_code.co_name == "<module>" else {}
        is_below = "should_roll" in members or any(
            isinstance(value, type)
            and issubclass(value, Strategy | RaceGame)
            and value.__module__ == members["__name__"]
            for value in members.values()
        )
        if is_below and not re.match(
            r"(class|def|import|from) |@", _statement(frame.f_code.co_filename, line)
        ):
            guard = '`if __name__ == "__main__":`'
            return f"Line {line} runs on import. If it is only a test, put it under {guard}"
    return ""


def _statement(file: str, line: int) -> str:
    """The first line of the top-level statement that this line is part of."""
    return next((text for text in linecache.getlines(file)[line - 1 :: -1] if text[0] > " "), "")


def illegal_return(
    answer: object, frames: Frames, place: tuple[str, int], ask_again: Callable[[], object]
) -> tuple[str, int]:
    """The line that gave the answer, and if that was None, in which position."""
    turns = [turn for frame, _ in frames if isinstance(turn := frame.f_locals.get("turn"), Turn)]
    if not turns or not (method := method_at(*place)):
        return "", place[1]
    way = way_out(method, answer, ask_again)
    if answer is not None:
        return "", way.lineno
    read = {node.attr for node in ast.walk(method) if isinstance(node, ast.Attribute)}
    fields = public_fields(turns[-1])
    shown = [name for name in fields if name in read | {"total", "score", "dice"}]
    position = ", ".join(f"turn.{name} is {getattr(turns[-1], name)}" for name in shown)
    if way is method or isinstance(way, ast.Return):
        return f"That was when {position}", way.lineno
    return f"There is no return when {position}. End `{method.name}` with one", way.lineno
