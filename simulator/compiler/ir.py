"""LLVM's assembly language as text, which is also the key to the cache of machine code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

INT, FLOAT, POINTER, BIT = "i64", "double", "ptr", "i1"


@dataclass(frozen=True)
class Word:
    """A value that is known only when the code runs."""

    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def integer(value: int) -> Word:
    return Word(INT, str(int(value)))


class Function:
    """Instructions go to the open block. After a jump there is none, until a label starts."""

    def __init__(self) -> None:
        self.is_open = True
        self.needs: dict[str, None] = {}  # definitions and declarations, in order
        self._cells: list[str] = []
        self._lines: list[str] = []
        self._numbers = count()
        self._reached: set[str] = set()

    def __len__(self) -> int:
        return len(self._lines)

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def value(self, type: str, instruction: str) -> Word:
        word = Word(type, f"%v{next(self._numbers)}")
        self.do(f"{word.name} = {instruction}")
        return word

    def cast(self, how: str, word: Word, type: str) -> Word:
        return word if word.type == type else self.value(type, f"{how} {word} to {type}")

    def intrinsic(self, type: str, name: str, *args: Word) -> Word:
        self.needs[f"declare {type} @llvm.{name}({', '.join(a.type for a in args)})"] = None
        return self.value(type, f"call {type} @llvm.{name}({', '.join(map(str, args))})")

    def select(self, condition: Word, chosen: Word, otherwise: Word) -> Word:
        return self.value(chosen.type, f"select {condition}, {chosen}, {otherwise}")

    def test(self, how: str, a: Word, b: Word) -> Word:
        return self.value(BIT, f"icmp {how} {a}, {b.name}")

    def negated(self, condition: Word) -> Word:
        return self.value(BIT, f"xor {condition}, true")

    def reckon(self, how: str, a: Word, b: Word) -> Word:
        return self.value(a.type, f"{how} {a}, {b.name}")

    def cell(self, type: str) -> Word:
        """Room for a local variable."""
        cell = Word(POINTER, f"%v{next(self._numbers)}")
        self._cells.append(f"{cell.name} = alloca {type}")
        return cell

    def at(self, base: Word, offset: Word | int, item: str = "i8") -> Word:
        offset = integer(offset) if isinstance(offset, int) else offset
        return self.value(POINTER, f"getelementptr {item}, {base}, {offset}")

    def load(self, type: str, place: Word) -> Word:
        return self.value(type, f"load {type}, {place}, align 1")

    def store(self, word: Word, place: Word) -> None:
        self.do(f"store {word}, {place}, align 1")

    def label(self) -> str:
        return f"b{next(self._numbers)}"

    def jump(self, label: str) -> None:
        if self.is_open:
            self.end(f"br label %{label}")
            self._reached.add(label)

    def branch(self, condition: Word, then: str, otherwise: str, hint: str = "") -> None:
        self.end(f"br {condition}, label %{then}, label %{otherwise}{hint}")
        self._reached |= {then, otherwise}

    def end(self, instruction: str) -> None:
        self.do(instruction)
        self.is_open = False

    def start(self, label: str, anyway: bool = False) -> None:
        """Go on at a label, if anything leads there."""
        self.jump(label)
        if anyway or label in self._reached:
            self.do(f"{label}:")
            self.is_open = True

    @contextmanager
    def rarely(self, condition: Word) -> Iterator[None]:
        then, after = self.label(), self.label()
        self.branch(condition, then, after, ', !prof !{!"branch_weights", i32 1, i32 2000}')
        self.start(then)
        yield
        self.start(after)

    def text(self, head: str) -> str:
        return "\n".join([f"define {head} {{", *self._cells, *self._lines, "}"])
