"""Users' code, with Python's meaning: its numbers and the attributes of its objects.

Where Python would raise, or a value leaves what a tag can hold, the code gives up and returns the
negative number of a `Limit`. Whoever called it then has Python play the game.
"""

import ast
import ctypes
import inspect
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

from simulator.compiler import numbers
from simulator.compiler.arithmetic import PAIR, Number, Python, plain_way, subroutine
from simulator.compiler.block import Block
from simulator.compiler.ir import BIT, INT, Word, integer
from simulator.compiler.numbers import BOOL, KIND, NONE, TAGS, UNKNOWN, UNSET, WHOLE
from simulator.compiler.operators import OPERATORS
from simulator.compiler.translator import (
    BLOCK,
    MISSING,
    Translator,
    Variable,
    class_member,
    struct_field,
)
from simulator.compiler.values import Composite, Items, Struct

_MOST_ROUNDS = 1_000_000  # of all loops in one call: machine code cannot be interrupted
_HOOKS = ("__getattr__", "__getattribute__")
_TOO_LARGE = "it fails here, or makes a new text or an integer past 2 ** 53; a float compiles"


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
    def __init__(self, context: Context) -> None:
        super().__init__(context.block)
        self.context = context
        self._rounds = self.code.cell(INT)
        self.code.store(integer(0), self._rounds)

    def is_cited(self, function: FunctionType) -> bool:
        return self.context.is_users(function.__code__.co_filename)

    def fail(self, reason: str) -> None:
        self.context.limits.append(Limit(reason, *self.place()))
        self.code.end(f"ret i64 {-1 - len(self.context.limits)}")

    def fail_if(self, condition: Word, reason: str) -> None:
        with self.code.rarely(condition):
            self.fail(reason)

    def new_variable(self) -> Variable:
        self.code.store(Word(BIT, "false"), is_set := self.code.cell(BIT))
        return Variable(is_set)

    def loop_again(self) -> None:
        rounds = self.code.reckon("add", self.code.load(INT, self._rounds), integer(1))
        self.code.store(rounds, self._rounds)
        reason = "its loops go round over a million times; work more out in `prepare`"
        self.fail_if(self.code.test("sgt", rounds, integer(_MOST_ROUNDS)), reason)

    def inline(self, function: FunctionType, args: list[Any], named: dict[str, Any]) -> Any:
        file = function.__code__.co_filename
        if not (self.context.is_users(file) or self.context.is_host(file)):
            self.refuse_library(function)
        if vars(function).get("is_unchecked"):  # from integers to an integer, as trusted code
            return self._subroutine(function, (), [self.number(arg).bits for arg in args])
        return super().inline(function, args, named)

    def refuse_library(self, function: Any) -> NoReturn:
        name = getattr(function, "__name__", type(function).__name__)
        self.refuse(
            f"`{name}` does not compile; use it in `prepare`, and keep the result in a list"
        )

    # Numbers.

    def refuse_value(self, value: Any) -> NoReturn:
        kind = "an integer past 2 ** 53" if type(value) is int else "more than a single number"
        self.refuse(f"it works with {kind} here; numbers, texts and None compile")

    def number(self, value: Any) -> Number:
        if isinstance(value, Number):
            return value
        tag, bits = self.context.python.tagged(value)
        if tag == UNKNOWN:
            self.refuse_value(value)
        return Number(integer(tag), integer(bits))

    def lifted(self, value: Any) -> Any:
        if type(value) is Items or (type(value) is tuple and len(value) <= LONGEST_TUPLE):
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

    def whole(self, value: Any, what: str) -> Word:
        """As Python takes an index, but for bools."""
        number = self.number(value)
        kind = self.code.reckon("and", number.tag, integer(KIND))
        reason = f"{what} is not always a whole number; put `int(...)` round it"
        self.fail_if(self.code.test("ne", kind, integer(WHOLE)), reason)
        return number.bits

    def reckon(self, operation: Callable[..., Any], *values: Any) -> Number:
        a, b = self.number(values[0]), self.number(values[-1])
        python, plainly = self.context.python, plain_way(operation, len(values))
        offset = self.block.offset("python", lambda: [python.line.ctypes.data])
        line = self.code.load(INT, self.code.at(BLOCK, offset))
        words = [line, integer(python.number_of(operation, len(values))), a.tag, a.bits]
        result = self._subroutine(numbers.reckoned, (plainly,), [*words, b.tag, b.bits])
        self.fail_if(self.code.test("eq", result.tag, integer(UNKNOWN)), _TOO_LARGE)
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
            flipped = isinstance(truth, Word) and self.code.value(BIT, f"xor {truth}, true")
            return self.as_number(flipped or not truth)
        if isinstance(operator, ast.IsNot):
            return self.operate(ast.Not(), self.operate(ast.Is(), *sides))
        if isinstance(operator, ast.Is):
            return self._is(*sides)
        if type(operator) not in OPERATORS:
            self.refuse("this operator does not compile; write a loop")
        return self.apply(OPERATORS[type(operator)], *sides)

    def _is(self, value: Any, other: Any) -> Any:
        if not (other is None or type(other) is bool):
            self.refuse("`is` compiles only before None, True or False; write `==`")
        if not isinstance(value, Number):
            return value is other
        is_type = self.code.test("eq", value.tag, integer(NONE if other is None else BOOL))
        is_value = self.code.test("eq", value.bits, integer(bool(other)))
        return self.as_number(self.code.reckon("and", is_type, is_value))

    # Attributes.

    def require_plain(self, holder: Any, name: str) -> None:
        if isinstance(holder, Struct):
            return
        cls = type(holder)
        if isinstance(holder, Composite) or type(holder) in (*TAGS, Items):
            self.refuse(f"`.{name}` does not compile here; use plain numbers and loops")
        hooks = (class_member(cls, hook) for hook in _HOOKS)
        if any(isinstance(hook, FunctionType) for hook in hooks):
            self.refuse(f"`{cls.__name__}` has `__getattr__`; give it plain attributes")

    def _slot(self, holder: Any, name: str, value: Any) -> Word:
        def content() -> tuple[int, int]:
            tag, bits = (UNSET, 0) if value is MISSING else self.context.python.tagged(value)
            if tag == UNKNOWN:
                self.refuse(
                    f"`{name}` is set in play, but holds more than a number; change its items"
                )
            return tag, bits

        self.block.borrowed.append(holder)
        return self.code.at(BLOCK, self.block.offset((id(holder), name), content))

    def load_number(self, place: Word) -> Number:
        return Number(self.code.load(INT, place), self.code.load(INT, self.code.at(place, 8)))

    def store_number(self, value: Any, place: Word) -> None:
        number = self.number(value)
        self.code.store(number.tag, place)
        self.code.store(number.bits, self.code.at(place, 8))

    def _data(self, holder: Any, name: str) -> Any:
        self.require_plain(holder, name)
        member, own = class_member(type(holder), name), getattr(holder, "__dict__", {})
        if inspect.ismemberdescriptor(member) or type(member).__name__ == "_tuplegetter":
            return getattr(holder, name, MISSING)
        if hasattr(type(member), "__get__") and (
            name not in own or inspect.isdatadescriptor(member)
        ):
            self.refuse(f"`.{name}` does not compile; use numbers, and lists of a fixed length")
        return own.get(name, member)

    def field(self, holder: Any, name: str, value: Any) -> Any:
        if isinstance(holder, Struct):
            return self._struct_field(holder, name)
        value = self._data(holder, name)
        if value is MISSING or (id(holder), name) in self.block.written:
            number = self.load_number(self._slot(holder, name, value))
            reason = f"`{name}` is not there yet; give it a starting value, or check its spelling"
            self.fail_if(self.code.test("eq", number.tag, integer(UNSET)), reason)
            return number
        if type(value) in TAGS and TAGS[type(value)] & KIND > BOOL:
            tag = self.number(value).tag
            return Number(tag, self.load_number(self._slot(holder, name, value)).bits)
        return value

    def _struct_field(self, holder: Struct, name: str) -> Any:
        if not (found := struct_field(holder, name)):
            self.refuse(f"`{holder.cls.__name__}` has no `{name}`; check its spelling")
        offset, kind = found
        self.context.reads.setdefault(name, self.place())

        def word(index: int) -> Number:
            bits = self.code.load(INT, self.code.at(holder.address, offset + 8 * index))
            return Number(integer(BOOL if kind is ctypes.c_bool else WHOLE), bits)

        return Items(map(word, range(kind._length_))) if issubclass(kind, ctypes.Array) else word(0)

    def set_attribute(self, holder: Any, name: str, value: Any) -> None:
        found = isinstance(holder, Struct) and struct_field(holder, name)
        if found and not self.is_cited(self.frame.function):
            self.code.store(self.number(value).bits, self.code.at(holder.address, found[0]))
            return
        if isinstance(holder, Composite) or id(holder) not in self.context.owned:
            self.refuse(f"it sets `{name}` on something that is not its own; keep it on `self`")
        member, hook = (class_member(type(holder), n) for n in (name, "__setattr__"))
        is_slot = inspect.ismemberdescriptor(member)
        is_plain = is_slot or (hasattr(holder, "__dict__") and not hasattr(type(member), "__get__"))
        if isinstance(hook, FunctionType) or not is_plain:
            self.refuse(f"setting `{name}` runs code of its own; make it a plain attribute")
        if not isinstance(self.lifted(value), Number):
            self.refuse(f"it keeps more than a number in `{name}`; keep each number by itself")
        self.block.written.add((id(holder), name))
        self.store_number(value, self._slot(holder, name, self._data(holder, name)))


LONGEST_TUPLE = 16  # a longer one is a table in memory
