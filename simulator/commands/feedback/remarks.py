"""What a bot was seen to do, in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

from simulator.common.words import counted
from simulator.exact.mistakes import Mistake
from simulator.exact.odds import Odds
from simulator.exact.phrases import hand_in_words, share, typed
from simulator.workers.jobs import Habits

_IN_WORDS = "seat", "score", "best_rival", "total", "rolls", "dice_left", "dice"
_ENOUGH = 20  # choices, before it is said never or always to do a thing
_WORTH_SAYING = 0.001  # of the chance of winning, in each game
# By kind of choice: the remark in a race, the one in Basic Dice, and when it could be made.
_BLUNDERS = {
    "spurns a win": (
        "It rolls on when banking would win. There `turn.would_lead` is true.",
        "It rolls on, at a risk, when standing would win. There `turn.beats_best` is true.",
    ),
    "spurns the lead": (
        "It rolls on when banking would win (unless the rival then caught up) and is the best "
        "move. There `turn.would_lead` is true.",
        "",
    ),
    "gives up": (
        "It banks when that is sure to lose: this is its last turn, and the bank "
        "does not catch up. There `turn.chasing` is true, and `turn.would_lead` is not.",
        "It stands on a hand that is already beaten, with a roll left. See `turn.beats_best`.",
    ),
}
_LEANINGS = {
    "stops too soon": "It {stops} where best play rolls on",
    "rolls too long": "It rolls on where best play {stops}",
    "keeps badly": "It keeps other dice than best play would",
    "chooses badly": "It gives another answer to `choose` than best play would",
}


def remarks_on(seen: Habits, is_race: bool, odds: Odds | None) -> Iterator[str]:
    could, did, stops = seen.could, seen.did, "banks" if is_race else "stands"
    if could["stops"] >= _ENOUGH and did["stops"] == 0:
        yield f"It never {stops}: it rolled on all {could['stops']:,} times that it had the choice."
    if could["stops"] >= _ENOUGH and did["stops"] == could["stops"]:
        yield f"It never chooses to roll on: it {stops} at once, all {could['stops']:,} times."
    for kind, remarks in _BLUNDERS.items():
        if did[kind]:
            yield f"{remarks[not is_race]} Seen {_times(seen, kind)}."
    if odds:
        yield from (habit.text for habit in odds.habits if habit.cost >= _WORTH_SAYING)
    for kind in () if odds else sorted(_LEANINGS, key=lambda kind: -seen.lost.get(kind, 0)):
        # The sample is enough to choose and order these, but too small to put a price on one.
        if seen.games and seen.lost.get(kind, 0) / seen.games >= _WORTH_SAYING:
            yield f"{_LEANINGS[kind].format(stops=stops)}, {_times(seen, kind)}."
    if could["takes most"] == did["takes most"] >= _ENOUGH and did["keeps badly"]:
        yield "It always takes the most points that a throw offers. A `keep` method can take fewer."
    if seen.unfinished:
        yield f"{seen.unfinished:,} of these games ran out of turns, and nobody won them."


def _times(seen: Habits, kind: str) -> str:
    return f"in {seen.did[kind]:,} of {counted(seen.could[kind], 'such position')}"


def position_in_words(position: Mapping[str, Any]) -> str:
    dice = " ".join(map(str, position.get("dice", ())))
    if "score" not in position:
        return hand_in_words(position)
    words = "seat {seat}, score {score} against {best_rival}, turn total {total}".format(**position)
    if "rolls" in position:
        words += f" after {counted(position['rolls'], 'roll')}"
    if more := {name: value for name, value in position.items() if name not in _IN_WORDS}:
        words += f", with {typed(more)}"
    if left := position.get("dice_left"):
        return f"{words}, {left} {'die' if left == 1 else 'dice'} to roll"
    return words + f", then rolls {dice}" * bool(dice)


def mistake_rows(mistakes: list[Mistake]) -> list[tuple[str, ...]]:
    return [(position_in_words(m.position), m.played, m.best, share(m.loss)) for m in mistakes]
