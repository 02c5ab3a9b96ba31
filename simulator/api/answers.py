"""What the Python interface returns for each question: the JSON keys, shown as the text."""

import html
import json
from collections.abc import Iterable
from dataclasses import InitVar, asdict, dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simulator.exact.habits import Habit
    from simulator.exact.mistakes import Mistake


class Shown:
    """A notebook shows what a terminal would. Nothing in it is taken for markup."""

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(repr(self))}</pre>'


class Text(Shown, str):
    """Shown line by line at a prompt, and not in quotes."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Answer(Shown):
    _text: InitVar[str]

    def __post_init__(self, text: str) -> None:
        vars(self)["_shown"] = text

    def __repr__(self) -> str:
        return str(vars(self)["_shown"])


@dataclass(frozen=True, repr=False)
class Verdict(Answer):
    verdict: str
    games: int
    win_rate: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class Tuning(Answer):
    best: dict[str, Any]
    win_rate: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class HeadStart(Answer):
    players: int
    head_start: list[int]
    seat_gap_before: float
    seat_gap: float
    low: float
    high: float


class HeadStarts(Shown, list[HeadStart]):
    """One for each table size, smallest first."""

    def __init__(self, text: str, sizes: Iterable[HeadStart]) -> None:
        super().__init__(sizes)
        self._shown = text

    def __repr__(self) -> str:
        return self._shown


@dataclass(frozen=True, repr=False)
class Solution(Answer):
    first_player_wins: float


@dataclass(frozen=True)
class Choice:
    move: str
    win_rate: float


@dataclass(frozen=True, repr=False)
class Advice(Answer):
    best: str
    choices: list[Choice]


@dataclass(frozen=True, repr=False)
class Chances(Answer):
    win_rate: float
    as_first: float
    as_second: float
    mistakes: "list[Mistake]"
    habits: "list[Habit]"


@dataclass(frozen=True)
class Result:
    points: int
    chance: float


@dataclass(frozen=True, repr=False)
class TurnPoints(Answer):
    points: list[Result]
    mean: float


@dataclass(frozen=True, repr=False)
class RulesOfThumb(Answer):
    lines: list[str]
    win_rate: float


def printed(answer: Shown, as_json: bool) -> str:
    return json.dumps(answer, default=asdict) if as_json else repr(answer)
