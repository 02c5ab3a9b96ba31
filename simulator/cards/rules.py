"""A card's lines. Each works out a number in three ways: on arrays, in words and as code."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

from simulator.cards.measures import Measure
from simulator.common.words import capital, legible

NEVER = 10**9  # as a total to bank at
Columns = Mapping[Measure, Any]


class Dial(NamedTuple):
    """A number that a player works out for one kind of choice."""

    name: str
    answers: tuple[Any, ...] = ()  # that its values stand for, unless they are numbers
    noun: str = ""  # if the card has a better word than its name

    def words(self, amount: int) -> str:
        if self.answers:
            return f'"{legible(str(self.answers[amount]))}"'
        return "endless" if amount == NEVER else f"{amount:,}"

    def code(self, amount: int) -> str:
        if self.answers:
            return repr(self.answers[amount])
        return f"{amount:_}" if amount == NEVER else str(amount)


class Condition(NamedTuple):
    measure: Measure
    is_least: bool
    number: int

    def holds(self, columns: Columns) -> Any:
        column = columns[self.measure]
        return column >= self.number if self.is_least else column <= self.number

    def words(self) -> str:
        return self.measure.clause("at least" if self.is_least else "at most", self.number)

    def code(self) -> str:
        if self.measure.opposite:
            code = self.measure.code
            denial = f"not ({code})" if " " in code else f"not {code}"
            return code if self.is_least else denial
        return f"{self.measure.code} {'>=' if self.is_least else '<='} {self.number}"


class Start(NamedTuple):
    """A dial's first line: one amount, or one for each value of a measure."""

    amounts: tuple[int, ...]
    measure: Measure | None = None
    keys: tuple[int, ...] = ()

    @property
    def numbers(self) -> int:
        """Each stretch of equal amounts is one thing to learn."""
        return len(list(groupby(self.amounts)))

    def words(self, dial: Dial) -> str:
        if self.measure is None or len(set(self.amounts)) == 1:
            return dial.words(self.amounts[0])
        return self.measure.table(self.keys, [dial.words(amount) for amount in self.amounts])

    def code(self, dial: Dial) -> list[str]:
        amounts = [dial.code(amount) for amount in self.amounts]
        if self.measure is None or len(set(amounts)) == 1:
            return [f"{dial.name} = {amounts[0]}"]
        pairs = ", ".join(map("{}: {}".format, self.keys, amounts))
        return [f"{dial.name} = {{{pairs}}}[{self.measure.code}]"]


class Change(NamedTuple):
    """A later line. It sets the dial, or else `adds`: once, or for every `step` of a measure."""

    amount: int
    when: tuple[Condition, ...] = ()
    adds: bool = True
    measure: Measure | None = None
    step: int = 1

    @property
    def numbers(self) -> int:
        bounds = sum(not condition.measure.opposite for condition in self.when)
        return bounds + (2 if self.step > 1 else 1)

    @property
    def clauses(self) -> int:
        return len(self.when) + (1 if self.measure else 0)

    def applied(self, values: Any, columns: Columns) -> Any:
        change = self.amount if self.adds else self.amount - values
        if self.measure:
            change = change * (columns[self.measure] // self.step)
        for condition in self.when:
            change = change * condition.holds(columns)
        return values + change

    def words(self, dial: Dial) -> str:
        noun = dial.noun or dial.name
        effect = f"{'raise' if self.amount > 0 else 'lower'} the {noun} by {abs(self.amount):,}"
        effect += f" {self.measure.for_every(self.step)}" if self.measure else ""
        when = " and ".join(condition.words() for condition in self.when)
        if not self.adds:
            return f"But if {when}, the {noun} is {dial.words(self.amount)}."
        return f"If {when}, {effect}." if when else f"{capital(effect)}."

    def code(self, dial: Dial) -> list[str]:
        size = str(abs(self.amount))
        if self.measure:
            count = f"{self.measure.code} // {self.step}" if self.step > 1 else self.measure.code
            size = count if size == "1" else f"{count} * {size}"
        effect = f"{dial.name} {'+' if self.amount > 0 else '-'}= {size}"
        effect = effect if self.adds else f"{dial.name} = {dial.code(self.amount)}"
        when = " and ".join(condition.code() for condition in self.when)
        return [f"if {when}:", f"    {effect}"] if when else [effect]


class Lines(NamedTuple):
    """All that a card says of one dial, in the order in which it is applied."""

    dial: Dial
    start: Start
    changes: tuple[Change, ...] = ()

    @property
    def numbers(self) -> int:
        return self.start.numbers + sum(change.numbers for change in self.changes)

    @property
    def is_zero(self) -> bool:
        return not (self.changes or any(self.start.amounts))
