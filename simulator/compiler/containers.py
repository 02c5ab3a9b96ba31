"""Users' code, continued: its tuples, lists, arrays and dicts. None of them can change its size."""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any, NoReturn

import numpy as np

from simulator.compiler.arithmetic import Number
from simulator.compiler.checked import LONGEST_TUPLE, Checked
from simulator.compiler.ir import BIT, FLOAT, INT, POINTER, Word, integer
from simulator.compiler.numbers import KIND, REAL, TAGS, WHOLE
from simulator.compiler.tables import TAGGED, Record, Records, Run, Table, View, table_of
from simulator.compiler.translator import BLOCK, Variable
from simulator.compiler.trusted import load_item
from simulator.compiler.values import Items, Known, merged

LARGEST_DICT = 32


def is_short(value: Any) -> bool:
    """Whether its items are held one by one, rather than in memory."""
    return type(value) is Items or (type(value) is tuple and len(value) <= LONGEST_TUPLE)


class Containers(Checked):
    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.List(elts=parts):
                return Items(map(self.value, parts))
            case ast.Slice(lower=lower, upper=upper, step=step):
                ends = [end and self.value(end) for end in (lower, upper, step)]
                if all(end is None or type(end) is int for end in ends) and ends[2] != 0:
                    return slice(*ends)
        return super().value(node)

    def truth(self, value: Any) -> Word | bool:
        table = value.table.value.original if isinstance(value, View) else value
        if type(table) in (tuple, list, dict, Items, Run):
            return super().truth(self.length(value))
        return super().truth(value)

    def operate(self, operator: ast.AST, *sides: Any) -> Any:
        if isinstance(operator, ast.NotIn):
            return self.operate(ast.Not(), self.operate(ast.In(), *sides))
        if isinstance(operator, ast.In):
            return self._contains(sides[1], sides[0])
        return super().operate(operator, *sides)

    def field(self, holder: Any, name: str, value: Any) -> Any:
        if isinstance(holder, Record) and name in holder.records.kinds:
            column = self._constant_array(holder.records.columns[name])
            bits = self.code.load(INT, self.code.at(column, holder.index, INT))
            return Number(integer(TAGS[holder.records.kinds[name]]), bits)
        if name == "shape" and type(holder) in (np.ndarray, np.memmap):
            return tuple(Number(integer(WHOLE), length) for length in self._view(holder).shape)
        return super().field(holder, name, value)

    def unpacked(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, Record):
            return tuple(self.field(value, name, None) for name in value.records.fields)
        return super().unpacked(value)

    # Tables.

    def _constant_array(self, array: Any) -> Word:
        self.block.borrowed.append(array)
        offset = self.block.offset(("address", id(array)), lambda: [array.ctypes.data])
        return self.code.load(POINTER, self.code.at(BLOCK, offset))

    def _refuse_container(self, value: Any) -> NoReturn:
        kind = type(value).__name__.lower()
        self.refuse(f"this {kind} does not compile; a list or an array of numbers does")

    def _view(self, value: Any) -> View:
        if isinstance(value, View):
            return value
        tables = self.context.tables
        if id(value) not in tables:
            tables[id(value)] = table_of(value, self.context.python) or self._refuse_container(
                value
            )
        table: Table = tables[id(value)]
        written = [other for key, other in tables.items() if key in self.block.written]
        if any(
            map(table.overlaps, tables.values() if id(value) in self.block.written else written)
        ):
            self.refuse(
                "a table that it changes goes by two names, or has a row twice; make copies"
            )
        if id(value) in self.block.written:
            address = self.code.at(BLOCK, self.block.offset(id(value), lambda: table.array))
        else:
            address = self._constant_array(table.array)
        offset = self.block.offset(("shape", id(value)), lambda: table.array.shape)
        places = (self.code.at(BLOCK, offset + 8 * axis) for axis in range(table.array.ndim))
        return View(address, tuple(self.code.load(INT, place) for place in places), Known(table))

    def _bounded(self, index: Any, length: Word) -> Word:
        code, word = self.code, self.whole(index, "an index")
        word = code.select(
            code.test("slt", word, integer(0)), code.reckon("add", word, length), word
        )
        self.fail_if(code.test("uge", word, length), "an index is out of range")
        return word

    def _within(self, holder: Any, index: Any) -> View:
        view = self._view(holder)
        array, address, shape = view.table.value.array, view.address, view.shape
        indices = index if type(index) is tuple and array.dtype != TAGGED else (index,)
        if not 0 < len(indices) <= len(shape) or any(isinstance(one, slice) for one in indices):
            self.refuse("this index does not compile; take one item at a time")
        for one in indices:
            offset, shape = self._bounded(one, shape[0]), shape[1:]
            for length in (*shape, integer(array.itemsize)):
                offset = self.code.reckon("mul", offset, length)
            address = self.code.at(address, offset)
        return View(address, shape, view.table)

    def length(self, value: Any) -> Any:
        if type(value) in (tuple, list, dict, Items):
            return len(value)
        length = value.length if isinstance(value, Run) else self._view(value).shape[0]
        return Number(integer(WHOLE), length)

    def item(self, holder: Any, index: Any) -> Any:
        if type(holder) is dict:
            return self.looked_up(holder, index, None)
        if isinstance(holder, Records):
            place = self.code.at(self._constant_array(holder.starts), self.number(index).bits, INT)
            start, end = self.code.load(INT, place), self.code.load(INT, self.code.at(place, 8))
            return Run(holder, start, self.code.reckon("sub", end, start))
        if isinstance(holder, Run):
            index = self.code.reckon("add", holder.start, self._bounded(index, holder.length))
            return Record(holder.records, index)
        if isinstance(holder, Record):
            holder = self.unpacked(holder)
        if is_short(holder) and holder:
            return self._one_of(holder, index)
        view = self._within(holder, index)
        dtype = view.table.value.array.dtype
        if view.shape:
            return view
        if dtype == TAGGED:
            return self.load_number(view.address)
        word = load_item(self, dtype.name, view.address)
        return Number(integer(TAGS[dtype.type]), self.code.cast("bitcast", word, INT))

    def _one_of(self, items: tuple[Any, ...], index: Any) -> Any:
        if isinstance(index, slice):
            return type(items)(items[index])
        if type(index) is int and -len(items) <= index < len(items):
            return items[index]
        word, result = self._bounded(index, integer(len(items))), self.lifted(items[0])
        for place, item in enumerate(items[1:], start=1):
            result = self.selected(self.code.test("eq", word, integer(place)), item, result)
        return result

    def selected(self, condition: Word, chosen: Any, otherwise: Any) -> Any:
        with self.one_shape("an item"):
            sides = self.lifted(chosen), self.lifted(otherwise)
            return merged(*sides, lambda a, b: self.code.select(condition, a, b))

    def set_item(self, holder: Any, index: Any, value: Any) -> None:
        if type(holder) is dict or is_short(holder):
            kind = "dict" if type(holder) is dict else "tuple, or a list made in play"
            self.refuse(f"it changes a {kind}; a list of numbers on `self` compiles")
        table = self._view(holder).table.value
        owners = table.lists or [id(table.original)]
        if not (table.is_mutable and all(owner in self.context.owned for owner in owners)):
            self.refuse("it changes a table that is not its own; keep the table on `self`")
        self.block.written.add(id(table.original))
        view, dtype = self._within(holder, index), table.array.dtype
        if view.shape:
            self.refuse("it replaces a whole row; set one item at a time")
        if dtype == TAGGED:
            self.store_number(value, view.address)
        elif dtype == np.int64:
            self.code.store(self._integral(value), view.address)
        elif dtype == np.float64:
            self.code.store(self.reckon(float, self._numeric(value)).bits, view.address)
        else:
            self.refuse(f"it changes an array of {dtype}; a list, int64 or float64 compiles")

    def _kind(self, value: Any) -> Word:
        return self.code.reckon("and", self.number(value).tag, integer(KIND))

    def _numeric(self, value: Any) -> Number:
        is_other = self.code.test("eq", self._kind(value), integer(0))
        self.fail_if(is_other, "a text or None stands for a number; keep to numbers")
        return self.number(value)

    def _integral(self, value: Any) -> Word:
        is_real = self.code.test("eq", self._kind(value), integer(REAL))
        self.fail_if(is_real, "a float stands for an integer; put `int(...)` round it")
        return self._numeric(value).bits

    # Searches and loops.

    def _matches(self, a: Any, b: Any) -> Word:
        """As `in` and dicts compare, but for NaN, which they find by its identity."""
        number = self.number(b)
        real = self.code.cast("bitcast", number.bits, FLOAT)
        is_real = self.code.test("eq", self._kind(number), integer(REAL))
        is_nan = self.code.reckon("and", is_real, self.code.value(BIT, f"fcmp uno {real}, 0.0"))
        self.fail_if(is_nan, "it searches for NaN; test with `math.isnan`")
        return self.code.test("ne", self.number(self.operate(ast.Eq(), a, b)).bits, integer(0))

    def _keys(self, holder: Any, key: Any) -> list[Word]:
        """Whether each member of a dict or a set is this key."""
        if len(holder) > LARGEST_DICT or any(type(one) not in (int, str, bool) for one in holder):
            self._refuse_container(holder)
        is_small_float = self.code.test("eq", self.number(key).tag, integer(TAGS[np.float32]))
        self.fail_if(is_small_float, "a key is a float32; put `float(...)` round it")
        return [self._matches(one, key) for one in holder]

    def _any(self, conditions: list[Word]) -> Word:
        return reduce(lambda a, b: self.code.reckon("or", a, b), conditions, Word(BIT, "false"))

    def looked_up(self, holder: dict[Any, Any], key: Any, default: tuple[Any] | None) -> Any:
        if type(key) in (int, str) and key in holder:
            return holder[key]
        matches, values = self._keys(holder, key), list(holder.values())
        if not default:
            self.fail_if(
                self.code.value(BIT, f"xor {self._any(matches)}, true"), "a key is missing"
            )
        result = (default or values or [None])[0]
        for match, value in zip(matches, values, strict=True):
            result = self.selected(match, value, result)
        return result

    def _contains(self, holder: Any, sought: Any) -> Any:
        if type(holder) in (dict, set, frozenset):
            return self.as_number(self._any(self._keys(holder, sought)))
        if type(holder) not in (tuple, list, Items):
            self._refuse_container(holder)
        return self.exists(
            lambda visit: self.each_of(holder, visit), lambda x: self._matches(x, sought)
        )

    def exists(
        self, loop: Callable[[Callable[[Any], None]], None], test: Callable[[Any], Any]
    ) -> Any:
        """Whether a loop visits an item that passes the test. It stops at the first."""
        found, after = Variable(), self.code.label()

        def stop() -> None:
            self.put(found, True)
            self.code.jump(after)

        self.put(found, False)
        loop(lambda item: self.either(test(item), stop, lambda: None))
        self.code.start(after)
        return self.get(found)

    def each_of(self, holder: Any, visit: Callable[[Any], None]) -> None:
        if is_short(holder):
            for item in holder:
                if self.code.is_open:
                    visit(item)
        elif type(holder) is dict:
            self._refuse_container(holder)
        else:
            length = self.number(self.length(holder)).bits
            self.count(integer(0), length, 1, lambda n: visit(self.item(holder, whole(n))))


def whole(word: Word) -> Number:
    return Number(integer(WHOLE), word)
