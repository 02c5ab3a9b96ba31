"""Users' code, continued: its tuples, lists, arrays and dicts. None of them can change its size."""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from simulator.compiler.arithmetic import Number, whole
from simulator.compiler.arrays import (
    TAGGED,
    Array,
    Collection,
    Record,
    Records,
    Run,
    View,
    table_of,
)
from simulator.compiler.ir import BIT, FLOAT, INT, POINTER, Word, integer
from simulator.compiler.numbers import REAL, TAGS
from simulator.compiler.objects import Objects
from simulator.compiler.translator import BLOCK, MISSING
from simulator.compiler.trusted import load_item
from simulator.compiler.values import Items, Known, is_short, merged
from simulator.compiler.wording import described

_MOST_KEYS = 32
_TABLES = (list, tuple, np.ndarray, np.memmap)


class Containers(Objects):
    def expression(self, node: ast.expr) -> Any:
        match node:
            case ast.List(elts=parts):
                return Items(map(self.value, parts))
            case ast.Set() | ast.Dict() if (literal := _literal(node)) is not MISSING:
                return literal
            case ast.Slice(lower=lower, upper=upper, step=step):
                ends = [end and self.value(end) for end in (lower, upper, step)]
                if all(end is None or type(end) is int for end in ends) and ends[2] != 0:
                    return slice(*ends)
        return super().expression(node)

    def lifted(self, value: Any) -> Any:
        is_long = type(value) is tuple and not is_short(value)
        return self._view(value) if is_long else super().lifted(value)

    def truth(self, value: Any) -> Word | bool:
        has_length = is_list(value) or type(value) in (dict, Run, Collection)
        return super().truth(self.length(value) if has_length else value)

    def require_plain(self, holder: Any, name: str) -> None:
        if not isinstance(holder, Record):
            super().require_plain(holder, name)
        elif name not in holder.records.kinds | holder.records.collections:
            known = ", ".join(f"`.{field}`" for field in holder.records.kinds if field[0] != "_")
            self.refuse(f"`.{name}` of {holder.records.noun} does not compile; {known} do")

    def field(self, holder: Any, name: str, value: Any) -> Any:
        if isinstance(holder, Record):
            self.require_plain(holder, name)
            if values := holder.records.collections.get(name):
                return Collection(Known(values), holder.index)
            column, kind = holder.records.columns[name], holder.records.kinds[name]
            place = self.code.at(self._constant_array(column), holder.index, INT)
            bits = self.code.load(INT, place)
            return Number(integer(TAGS[kind]), bits) if kind in TAGS else Record(kind, bits)
        if name == "shape" and type(holder) in (np.ndarray, np.memmap):
            return tuple(map(whole, self._view(holder).shape))
        return super().field(holder, name, value)

    def unpacked(self, value: Any, wanted: int) -> tuple[Any, ...]:
        if isinstance(value, Record):
            return tuple(self.field(value, name, None) for name in value.records.fields)
        if type(value) in (list, np.ndarray, View):
            is_wrong = self.code.test("ne", self.number(self.length(value)).bits, integer(wanted))
            self.fail_if(is_wrong, "there are more or fewer items than names")
            return tuple(self.item(value, place) for place in range(wanted))
        return super().unpacked(value, wanted)

    def counted(self, collection: Collection, count: Callable[[Any], int], *sought: Any) -> Any:
        """It is counted beforehand, for every record."""
        if any(type(item) not in (int, str) for item in sought):
            self.refuse("what it looks for in the state is not written out; write it out")
        column = np.array([count(value) for value in collection.values.value], np.int64)
        place = self.code.at(self._constant_array(column), collection.index, INT)
        return whole(self.code.load(INT, place))

    # Tables.

    def _constant_array(self, array: Any) -> Word:
        self.block.borrowed.append(array)
        offset = self.block.offset(("address", id(array)), lambda: [array.ctypes.data])
        return self.code.load(POINTER, self.code.at(BLOCK, offset))

    def _table(self, value: Any) -> Array:
        tables, written = self.context.tables, self.block.written
        if type(value) not in _TABLES:
            self.refuse(f"it takes items of {described(value)}; a list, tuple or array compiles")
        table = tables.get(id(value)) or table_of(value, self.context.python)
        if not table:
            self.refuse(
                "this table does not compile; one does whose rows are of one length, and hold "
                "floats, bools or integers below 2 ** 53 (in an array, not float16 or uint64)"
            )
        tables[id(value)] = table
        others = (other for key, other in tables.items() if written & {key, id(value)})
        if any(map(table.overlaps, others)):
            self.refuse("a table that it changes has two names, or a row twice; make copies")
        return table

    def _view(self, value: Any) -> View:
        if isinstance(value, View):
            return value
        table = self._table(value)
        if id(value) in self.block.written:
            address = self.code.at(BLOCK, self.block.offset(id(value), lambda: table.array))
        else:
            address = self._constant_array(table.array)
        offset = self.block.offset(("shape", id(value)), lambda: table.array.shape)
        places = (self.code.at(BLOCK, offset + 8 * axis) for axis in range(table.array.ndim))
        return View(address, tuple(self.code.load(INT, place) for place in places), Known(table))

    def _bounded(self, index: Any, length: Word, takes_bools: bool = True) -> Word:
        if isinstance(index, slice):
            self.refuse("this slice does not compile; take one item at a time")
        code, word = self.code, self.index(index, takes_bools)
        is_from_end = code.test("slt", word, integer(0))
        word = code.select(is_from_end, code.reckon("add", word, length), word)
        self.fail_if(code.test("uge", word, length), "an index is out of range")
        return word

    def _within(self, holder: Any, index: Any) -> View:
        view = self._view(holder)
        table, address, shape = view.table.value, view.address, view.shape
        indices = index if type(index) is tuple else (index,)
        if not 0 < len(indices) <= len(shape) or (indices is index and not table.is_array):
            self.refuse("this index does not fit the table; write `[row][column]`")
        for one in indices:
            offset, shape = self._bounded(one, shape[0], not table.is_array), shape[1:]
            for length in (*shape, integer(table.array.itemsize)):
                offset = self.code.reckon("mul", offset, length)
            address = self.code.at(address, offset)
        return View(address, shape, view.table)

    def length(self, value: Any) -> Any:
        if isinstance(value, Collection):
            return self.counted(value, len)
        if type(value) in (tuple, list, dict, Items):
            return len(value)
        return whole(value.length if isinstance(value, Run) else self._view(value).shape[0])

    def item(self, holder: Any, index: Any) -> Any:
        if type(holder) is dict:
            return self.looked_up(holder, index)
        if isinstance(holder, Records):
            place = self.code.at(self._constant_array(holder.starts), self.number(index).bits, INT)
            start, end = self.code.load(INT, place), self.code.load(INT, self.code.at(place, 8))
            return Run(holder, start, self.code.reckon("sub", end, start))
        if isinstance(holder, Run):
            index = self.code.reckon("add", holder.start, self._bounded(index, holder.length))
            return Record(holder.records, index)
        if isinstance(holder, Record):
            holder = self.unpacked(holder, len(holder.records.fields))
        if is_short(holder):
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
        word, result = self._bounded(index, integer(len(items))), items[0] if items else None
        for place, item in enumerate(items[1:], start=1):
            result = self._selected(self.code.test("eq", word, integer(place)), item, result)
        return result

    def _selected(self, condition: Word, chosen: Any, otherwise: Any) -> Any:
        with self.one_shape("an item"):
            sides = self.lifted(chosen), self.lifted(otherwise)
            return merged(*sides, lambda a, b: self.code.select(condition, a, b))

    def set_item(self, holder: Any, index: Any, value: Any) -> None:
        if type(holder) is dict:
            return self._set_entry(holder, index, value)
        if type(holder) is Items:
            self.refuse("it changes a list that it made in play; one made in `prepare` compiles")
        if is_short(holder) or not (table := self._view(holder).table.value).is_mutable:
            self.refuse("it changes a tuple, a list of tuples or a read-only array; use lists")
        self._require_own(id(table.original), *table.lists)
        self.block.written.add(id(table.original))
        view, dtype = self._within(holder, index), table.array.dtype
        if view.shape:
            self.refuse("it replaces a whole row; set one item at a time")
        if dtype == TAGGED:
            return self.store_number(value, view.address)
        if dtype == np.float64:
            return self.code.store(self.reckon(float, self.numeric(value)).bits, view.address)
        if dtype != np.int64:
            self.refuse(f"it changes an array of {dtype}; a list, int64 or float64 compiles")
        reason = "it puts a float into an array of integers; put `int(...)` round it"
        self.fail_if(self.is_of_kind(value, REAL), reason)
        return self.code.store(self.numeric(value).bits, view.address)

    def _require_own(self, *identities: int) -> None:
        if not all(identity in self.context.owned for identity in identities):
            self.refuse("it changes a table that is not on `self`; make it there, in `prepare`")

    # Dicts and sets.

    def matches(self, a: Any, b: Any) -> Word:
        """As `in` and dicts compare, but for NaN, which they find by its identity."""
        real = self.code.cast("bitcast", self.number(b).bits, FLOAT)
        is_nan = self.code.value(BIT, f"fcmp uno {real}, 0.0")
        is_nan = self.code.reckon("and", self.is_of_kind(b, REAL), is_nan)
        self.fail_if(is_nan, "it searches for NaN; test with `math.isnan`")
        return self.code.test("ne", self.number(self.operate(ast.Eq(), a, b)).bits, integer(0))

    def any_of(self, conditions: list[Word]) -> Word:
        return reduce(lambda a, b: self.code.reckon("or", a, b), conditions, Word(BIT, "false"))

    def keys_matching(self, holder: Any, key: Any) -> dict[Any, Word]:
        """Whether each member of a dict or a set is this key."""
        if len(holder) > _MOST_KEYS or any(type(one) not in (int, str, bool) for one in holder):
            self.refuse(
                f"a dict or a set compiles only with up to {_MOST_KEYS} integers or texts as keys; "
                "use a list"
            )
        # It can equal an integer whose hash is another.
        self.fail_if(self.is_of_type(key, np.float32), "a key is a float32; make it a `float`")
        members = holder if type(holder) is dict else sorted(holder, key=repr)  # for the cache
        return {one: self.matches(one, key) for one in members}

    def _entry(self, holder: dict[Any, Any], key: Any) -> Any:
        if (id(holder), key) in self.block.written:
            return self.load_number(self.slot(holder, key, holder[key]))
        return holder[key]

    def looked_up(self, holder: dict[Any, Any], key: Any, default: Any = MISSING) -> Any:
        if type(key) in (int, str) and key in holder:
            return self._entry(holder, key)
        matches = self.keys_matching(holder, key)
        if default is MISSING:
            self.fail_if(self.code.negated(self.any_of([*matches.values()])), "a key is missing")
            default = next(iter(holder.values()), None)
        for one, match in matches.items():
            default = self._selected(match, self._entry(holder, one), default)
        return default

    def _set_entry(self, holder: dict[Any, Any], key: Any, value: Any) -> None:
        self._require_own(id(holder))
        if type(key) in (int, str) and key in holder:
            self.set_slot(holder, key, holder[key], value)
            return
        matches = self.keys_matching(holder, key)
        reason = "it adds a key to a dict; give the dict all its keys in `prepare`"
        self.fail_if(self.code.negated(self.any_of([*matches.values()])), reason)
        for one, match in matches.items():
            with self.code.rarely(match):
                self.set_slot(holder, one, holder[one], value)


def is_list(value: Any) -> bool:
    """Or a tuple. NumPy's arrays have their own ways with `in` and `if`."""
    if isinstance(value, View):
        return not value.table.value.is_array
    return type(value) in (tuple, list, Items)


def _literal(node: ast.expr) -> Any:
    """A set or a dict of constants, which may be shared since the code cannot change it."""
    try:
        return ast.literal_eval(node)
    except (TypeError, ValueError):
        return MISSING
