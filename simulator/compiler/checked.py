"""Users' code, with Python's meaning: its numbers. Each subclass adds one more part of Python.

Where Python would raise, or a value leaves what a tag can hold, the code gives up and returns the
negative number of a `Limit`. Whoever called it then has Python play the game.
"""

import ast
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

from simulator.compiler import numbers
from simulator.compiler.arithmetic import PAIR, Number, Python, plain_way, subroutine
from simulator.compiler.block import Block
from simulator.compiler.ir import BIT, INT, Word, integer
from simulator.compiler.numbers import BOOL, KIND, NONE, TAGS, UNKNOWN, WHOLE
from simulator.compiler.operators import OPERATORS
from simulator.compiler.translator import BLOCK, Translator, Variable
from simulator.compiler.values import is_short
from simulator.compiler.wording import IN_PREPARE, described

_MOST_ROUNDS = 1_000_000  # of all loops in one call: machine code cannot be interrupted
_NO_TAG = (
    "it comes to a new text, a complex number, the sign of NaN or an integer past 2 ** 53; "
    "floats compile, however large"
)


class Limit(NamedTuple):
    reason: str
    file: str
    line: int


@dataclass
class Context:
    """What the functions that share a block have in common."""

    block: Block
    owned: Container[int]  # the ids of the objects that the code may change
    is_users: Callable[[str], bool]  # of a file
    is_host: Callable[[str], bool]  # of a file whose functions users' code may call
    python: Python = field(default_factory=Python)
    limits: list[Limit] = field(default_factory=list)  # the first is returned as -2
    reads: dict[str, tuple[str, int]] = field(default_factory=dict)  # fields of structures
    tables: dict[int, Any] = field(default_factory=dict)


class Checked(Translator):
    def __init__(self, context: Context, home: tuple[str, int]) -> None:
        """`home` is the place to name while none of the user's functions is running."""
        super().__init__(context.block)
        self.context, self._home = context, home
        self._rounds = self.code.cell(INT)
        self.code.store(integer(0), self._rounds)

    def is_cited(self, function: FunctionType) -> bool:
        return self.context.is_users(function.__code__.co_filename)

    def place(self) -> tuple[str, int]:
        file, line = super().place()
        return (file, line) if line else self._home

    def refuse_syntax(self, node: ast.AST, cure: str = "") -> NoReturn:
        """Only the user's own code is quoted."""
        cited = [depth for depth, frame in enumerate(self.frames) if self.is_cited(frame.function)]
        if cited and cited[-1] + 1 < len(self.frames):
            called = self.frames[cited[-1] + 1].function
            self.refuse(f"`{called.__name__}` does not compile; {IN_PREPARE}")
        super().refuse_syntax(node, cure)

    def fail(self, reason: str) -> None:
        self.context.limits.append(Limit(reason, *self.place()))
        self.code.end(f"ret i64 {-1 - len(self.context.limits)}")

    def fail_if(self, condition: Word, reason: str) -> None:
        with self.code.rarely(condition):
            self.fail(reason)

    def new_variable(self) -> Variable:
        is_set = self.code.cell(BIT)
        self.code.store(Word(BIT, "false"), is_set)
        return Variable(is_set)

    def loop_again(self) -> None:
        rounds = self.code.reckon("add", self.code.load(INT, self._rounds), integer(1))
        self.code.store(rounds, self._rounds)
        reason = "its loops go round over a million times; work more out in `prepare`"
        self.fail_if(self.code.test("sgt", rounds, integer(_MOST_ROUNDS)), reason)

    def inline(self, function: FunctionType, args: list[Any], named: dict[str, Any]) -> Any:
        file = function.__code__.co_filename
        if not (self.context.is_users(file) or self.context.is_host(file)):
            self.refuse(f"`{function.__name__}` does not compile; {IN_PREPARE}")
        if reason := vars(function).get("why_not_compiled"):
            self.refuse(reason)
        if vars(function).get("is_unchecked"):  # from integers to an integer, as trusted code
            return self._subroutine(function, (), [self.number(arg).bits for arg in args])
        return super().inline(function, args, named)

    # Numbers.

    def number(self, value: Any) -> Number:
        if isinstance(value, Number):
            return value
        tag, bits = self.context.python.tagged(value)
        if tag == UNKNOWN:
            self.refuse(f"it reckons with {described(value)}; numbers, texts and None compile")
        return Number(integer(tag), integer(bits))

    def lifted(self, value: Any) -> Any:
        if is_short(value):
            return type(value)(map(self.lifted, value))
        return self.number(value) if type(value) in TAGS else value

    def as_number(self, condition: Word | bool) -> Any:
        if isinstance(condition, bool):
            return condition
        return Number(integer(BOOL), self.code.cast("zext", condition, INT))

    def truth(self, value: Any) -> Word | bool:
        if isinstance(value, Word):
            return value
        if type(value) in TAGS:
            return bool(value)
        return self.code.test("ne", self.reckon(bool, value).bits, integer(0))

    def is_of_kind(self, value: Any, kind: int) -> Word:
        found = self.code.reckon("and", self.number(value).tag, integer(KIND))
        return self.code.test("eq", found, integer(kind))

    def is_of_type(self, value: Any, cls: type) -> Word:
        return self.code.test("eq", self.number(value).tag, integer(TAGS[cls]))

    def numeric(self, value: Any) -> Number:
        reason = "a text or None stands for a number; keep to numbers"
        self.fail_if(self.is_of_kind(value, NONE), reason)
        return self.number(value)

    def index(self, value: Any, takes_bools: bool = True) -> Word:
        """As a list or a `range` takes it. To an array, a bool is a mask."""
        fits = self.is_of_kind(value, WHOLE)
        if takes_bools:
            fits = self.code.reckon("or", fits, self.is_of_type(value, bool))
        self.fail_if(self.code.negated(fits), "an index is no integer; put `int(...)` round it")
        return self.number(value).bits

    def load_number(self, place: Word) -> Number:
        return Number(self.code.load(INT, place), self.code.load(INT, self.code.at(place, 8)))

    def store_number(self, value: Any, place: Word) -> None:
        number = self.number(value)
        self.code.store(number.tag, place)
        self.code.store(number.bits, self.code.at(place, 8))

    def reckon(self, operation: Callable[..., Any], *values: Any) -> Number:
        a, b = self.number(values[0]), self.number(values[-1])
        python, plainly = self.context.python, plain_way(operation, len(values))
        offset = self.block.offset("python", lambda: [python.line.ctypes.data])
        line = self.code.load(INT, self.code.at(BLOCK, offset))
        words = [line, integer(python.number_of(operation, len(values))), a.tag, a.bits]
        result = self._subroutine(numbers.reckoned, (plainly,), [*words, b.tag, b.bits])
        self.fail_if(self.code.test("eq", result.tag, integer(UNKNOWN)), _NO_TAG)
        return result

    def _subroutine(self, function: Any, fixed: tuple[Any, ...], words: list[Word]) -> Number:
        symbol, needs = subroutine(function, fixed, len(words))
        self.code.needs |= dict.fromkeys(needs)
        pair = self.code.value(PAIR, f"call {PAIR} {symbol}({', '.join(map(str, words))})")
        return Number(*(self.code.value(INT, f"extractvalue {pair}, {n}") for n in (0, 1)))

    def apply(self, operation: Callable[..., Any], *values: Any) -> Any:
        """At once if the values are known, and raise nothing."""
        is_cheap = operation not in (pow, OPERATORS[ast.Pow], OPERATORS[ast.LShift]) or (
            type(values[-1]) is int and values[-1] < 64
        )
        if is_cheap and all(type(value) in TAGS for value in values):
            try:
                if type(result := operation(*values)) in TAGS:
                    return result
            except Exception:  # it is a fault only if play comes here
                pass
        return self.reckon(operation, *values)

    def operate(self, operator: ast.AST, *sides: Any) -> Any:
        if isinstance(operator, ast.Not):
            truth = self.truth(sides[0])
            return self.as_number(
                self.code.negated(truth) if isinstance(truth, Word) else not truth
            )
        if isinstance(operator, ast.IsNot):
            return self.operate(ast.Not(), self.operate(ast.Is(), *sides))
        if isinstance(operator, ast.Is):
            return self._is(*sides)
        if type(operator) not in OPERATORS:
            self.refuse("`@` does not compile; write a loop")
        return self.apply(OPERATORS[type(operator)], *sides)

    def _is(self, value: Any, other: Any) -> Any:
        if not (other is None or type(other) is bool):
            self.number(other)  # or else `==` would be no cure
            self.refuse("`is` compiles only before None, True or False; write `==`")
        if not isinstance(value, Number):
            return value is other
        is_type = self.is_of_type(value, type(other))
        is_value = self.code.test("eq", value.bits, integer(bool(other)))
        return self.as_number(self.code.reckon("and", is_type, is_value))
