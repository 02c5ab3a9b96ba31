"""What went wrong with a bot, and where in its own code."""

import inspect
import re
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from simulator.bots.cures import hint_for, illegal_return, test_line, usual_cure
from simulator.bots.ownership import is_part_of, is_users
from simulator.common.words import shortened
from simulator.games.families import IllegalAnswer

Place = tuple[str, int]


@dataclass(frozen=True)
class Fault:
    kind: str  # import, prepare, error, illegal, exit, timeout or crash
    message: str
    file: str
    line: int

    def __str__(self) -> str:
        return said_at((self.file, self.line), self.message)

    def cure(self, code: str) -> str:
        """What to do, unless the message says that already. `code` is the line at fault."""
        return usual_cure(f"{self.kind}: {self.message}", code)


def said_at(place: Place, text: str) -> str:
    return f"{place[0]}, line {place[1]}: {text}"


class BotFailed(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


def innermost(places: Sequence[Place], otherwise: Place) -> Place:
    """The last place of a call stack that is in the bot's own code, as `otherwise` is."""
    home = otherwise[0]
    own = [place for place in places if is_part_of(home, place[0])]
    if not own and home.isidentifier():  # of a bot that was made in Python, only the name is known
        home = next((file for file, _ in places if is_users(file)), home)
        own = [place for place in places if is_part_of(home, place[0])]
    return own[-1] if own else otherwise


def place_of(bot: type, method: str) -> Place:
    """Where the bot defines the method, or else where it is defined itself."""
    # A module's own `__file__` may be a copy in the cache.
    spec = getattr(sys.modules.get(bot.__module__), "__spec__", None)
    file = spec.origin if spec and bot.__module__.startswith("_bot_") else None
    codes = (_code_of(member) for member in vars(bot).values() if inspect.isfunction(member))
    home = file or next((code.co_filename for code in codes if code), "")
    code = _code_of(getattr(bot, method, None))
    if code and (not home or is_part_of(home, code.co_filename)):
        return code.co_filename, code.co_firstlineno
    try:
        return file or inspect.getfile(bot), inspect.getsourcelines(bot)[1]
    except (OSError, TypeError):
        return file or bot.__name__, 1


def _code_of(member: Any) -> CodeType | None:
    code = getattr(inspect.unwrap(member), "__code__", None)
    return code if code and is_users(code.co_filename) else None


def fault_from(
    error: BaseException,
    kind: str,
    otherwise: Place,
    ask_again: Callable[[], object] = lambda: None,
) -> Fault:
    """Lets a real Ctrl-C through instead. Workers ignore those, so there it is the bot's doing."""
    if isinstance(error, KeyboardInterrupt) and signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        raise error
    frames = list(traceback.walk_tb(error.__traceback__))
    place = innermost([(frame.f_code.co_filename, line) for frame, line in frames], otherwise)
    message, cure = f"{type(error).__name__}: {_text_of(error)}".removesuffix(": "), ""
    if isinstance(error, SyntaxError) and error.filename and is_part_of(place[0], error.filename):
        place, message = (error.filename, error.lineno or 1), f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, SystemExit):
        kind, message = "exit", "it called sys.exit"
    elif isinstance(error, IllegalAnswer):
        kind, message = "illegal", f"it {error}"
        cure, line = illegal_return(error.answer, frames, place, ask_again)
        place = place[0], line
    else:
        cure = hint_for(error, frames)
    if kind in ("import", "exit") and not isinstance(error, FileNotFoundError | ImportError):
        cure = test_line(frames) or cure
    message = shortened(" ".join(_at_home(message, frames).split()), 300)
    return Fault(kind, f"{message.removesuffix('.')}. {cure}" if cure else message, *place)


def _at_home(message: str, frames: list[tuple[FrameType, int]]) -> str:
    """With the user's names for files, where a bot from a zip or a stored run reads copies."""
    for frame, _ in frames:
        if (
            str(frame.f_globals.get("__name__")).startswith("_bot_")
            and "__file__" in frame.f_globals
        ):
            copy, home = Path(frame.f_globals["__file__"]), Path(frame.f_code.co_filename)
            for spelling in (str(copy.parent), repr(str(copy.parent))[1:-1]):
                message = message.replace(spelling, str(home.parent)) if home.anchor else message
    return re.sub(r"\b_bot_[0-9a-f]{20}_[0-9a-f]{8}\.", "", message)


def _text_of(error: Any) -> str:
    try:
        return str(error).encode(errors="replace").decode()
    except Exception:  # a bot's own exception may not even print
        return ""
