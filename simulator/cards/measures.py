"""What a player can see at the table, each as a bot's code and in a card's words."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, NamedTuple

from simulator.common.words import legible, spelled
from simulator.games.die import Dice
from simulator.games.race import RaceRules
from simulator.games.states import as_text
from simulator.games.throws import Throws

MOST_VALUES = 8  # in a table


class Measure(NamedTuple):
    code: str
    words: str  # a clause. One with no `{}` for a count of `noun` is true or false
    noun: str = "points"
    opposite: str = ""  # of a clause that is true or false
    has_most: bool = True  # whether "at most" is clear in its words
    is_signed: bool = False

    def clause(self, bound: str, number: int) -> str:
        """`bound` is "at least", "at most" or empty."""
        if self.opposite:
            return self.words if number else self.opposite
        if number == 0 and bound != "at least" and not self.is_signed:
            return self.words.format(f"no {self.noun}")
        return self.words.format(f"{bound} {self._count(number)}".strip())

    def for_every(self, number: int) -> str:
        count = self._count(number)
        count = f"every full {count}" if number > 1 else count.replace("one", "each", 1)
        return f"for {count} that {self.words.replace(' {}', '')}"

    def table(self, keys: Sequence[int], amounts: Sequence[str]) -> str:
        """Such as "300 if you have one to three dice to throw, and 900 if four"."""
        parts: list[str] = []
        for amount, stretch in groupby(zip(keys, amounts, strict=True), itemgetter(1)):
            *others, last = (key for key, _ in stretch)
            case = self._number(last) if parts else self._count(last)
            if others:
                case = f"{self._number(others[0])} {'to' if others[1:] else 'or'} {case}"
            if not parts:
                case = self.words.format(case) if others else self.clause("", last)
            parts.append(f"{amount} if {case}")
        return f"{', '.join(parts[:-1])}, and {parts[-1]}"

    def _number(self, number: int) -> str:
        is_spelled = 1 <= number <= (1 if self.noun == "points" else 6)
        return spelled(number) if is_spelled else f"{number:,}"

    def _count(self, number: int) -> str:
        noun = self.noun.replace("dice", "die").removesuffix("s") if number == 1 else self.noun
        return f"{self._number(number)} {noun}"


BEHIND = Measure("max(turn.best_rival - turn.score, 0)", "you are {} behind", has_most=False)
AHEAD = Measure("max(turn.score - turn.best_rival, 0)", "you are {} ahead", has_most=False)
TOTAL = Measure("turn.total", "you have {} in this turn so far")
FORCES_A_ROLL = Measure("option.must_roll", "it forces a roll", opposite="it forces no roll")
REACHES_GOAL = Measure(
    "turn.total + option.points >= self.to_go(turn)",
    "its points would bring you to your goal",
    opposite="its points would leave you short of your goal",
)


@cache
def reader(code: str) -> Any:
    """The search goes by the very code that the bot will have."""
    return eval(f"lambda turn, option=None: {code}")


def of_the_scores(rules: RaceRules) -> Iterator[Measure]:
    """Those that hold for a whole turn."""
    yield from (BEHIND, AHEAD)
    is_signed = rules._race.lowest_score < 0
    yield Measure("turn.score", "you have {} banked", is_signed=is_signed)
    yield Measure("turn.best_rival", "your rival has {}", is_signed=is_signed)
    either = "max(turn.score, turn.best_rival)", "either player has {} banked"
    yield Measure(*either, has_most=False, is_signed=is_signed)
    if rules.catch_up != "none" and not rules._plays_off:
        line = f"{rules.finish_line:,}"
        there, short = f"your rival has reached {line}", f"your rival is short of {line}"
        yield Measure("turn.chasing", there, opposite=short)
    if rules._plays_off or rules.catch_up == "equal_turns":
        yield Measure("turn.seat == turn.players", "you play second", opposite="you play first")
    if rules._race.rounds:
        yield Measure("(turn.turn_number - 1)", "you have finished {}", "turns")
    if rules._race.bust_limit:
        yield Measure("turn.busts", "you have had {} in a row", "busts")


def of_the_dice(throws: Throws, nodes: list[int], holder: str) -> dict[Measure, list[int]]:
    """Those that tell these nodes apart, with their values. `holder` is "turn" or "option"."""
    shown = [SimpleNamespace(dice_left=throws.dice_left[n], state=throws.states[n]) for n in nodes]
    have = "you have" if holder == "turn" else "you would have"
    measures = [Measure(f"{holder}.dice_left", f"{have} {{}} to throw", "dice")]
    for field in throws.state_fields:
        values = {getattr(one.state, field) for one in shown}
        measures += _of_a_field(f"{holder}.state.{field}", field.replace("_", " "), values, have)
    found: dict[tuple[int, ...], Measure] = {}
    for measure in measures:
        found.setdefault(tuple(int(reader(measure.code)(one, one)) for one in shown), measure)
    return {measure: list(values) for values, measure in found.items() if len(set(values)) > 1}


def _of_a_field(code: str, name: str, values: set[Any], have: str) -> Iterator[Measure]:
    def flag(test: str, words: str) -> Measure:
        return Measure(test, f"{have} {legible(words)}", opposite=f"{have} no {legible(words)}")

    kinds = set(map(type, values))
    if kinds == {int}:
        yield Measure(code, f"{have} {{}}", name, is_signed=min(values) < 0)
    elif kinds == {Dice}:
        yield Measure(f"len({code})", f"{have} {{}} in the {name}", "dice")
        for die in sorted({die.name for dice in values for die in dice} - {""}):
            noun = f"{legible(die)} dice"
            yield Measure(f"{code}.count({die!r})", f"{have} {{}} in the {name}", noun)
    elif kinds <= {tuple, frozenset}:
        items = {item for value in values for item in value if type(item) in (int, str)}
        for item in sorted(items, key=repr)[:MOST_VALUES]:
            yield flag(f"{item!r} in {code}", f'"{item}" in the {name}')
        yield Measure(f"len({code})", f"{have} {{}} in the {name}", "items")
    elif kinds <= {bool, str, type(None)} and len(values) <= MOST_VALUES:
        for value in sorted(values - {False}, key=repr):
            said = f'"{name}"' if value is True else f'"{as_text(value)}" as the {name}'
            yield flag(f"{code} == {value!r}", said)
