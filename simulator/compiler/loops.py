"""Users' code, continued: its loops, comprehensions and searches."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

from simulator.compiler.arithmetic import whole
from simulator.compiler.arrays import Collection
from simulator.compiler.containers import Containers, is_list
from simulator.compiler.ir import INT, integer
from simulator.compiler.translator import Variable, range_of
from simulator.compiler.values import LONGEST_TUPLE, Items, is_short
from simulator.compiler.wording import described

Visit = Callable[[Any], None]
Loop = Callable[[Visit], None]  # writes a loop that visits each item
_NO_FIXED_LENGTH = (
    f"a list or tuple made in play compiles only with a fixed length, of up to {LONGEST_TUPLE}; "
    "write a `for` loop, or put the comprehension straight into `sum`, `len`, `min` or `max`"
)


class Loops(Containers):
    def expression(self, node: ast.expr) -> Any:
        if isinstance(node, ast.ListComp):
            return self.listed(self.generated(node, unrolled=True))
        return super().expression(node)

    def listed(self, unrolled: Loop) -> Items:
        items: list[Any] = []
        unrolled(items.append)
        return Items(items)

    def operate(self, operator: ast.AST, *sides: Any) -> Any:
        if isinstance(operator, ast.NotIn):
            return self.operate(ast.Not(), self._contains(*sides))
        if isinstance(operator, ast.In):
            return self._contains(*sides)
        return super().operate(operator, *sides)

    def _contains(self, sought: Any, holder: Any) -> Any:
        if isinstance(holder, Collection):
            found = self.counted(holder, lambda items: sought in items, sought)
            return self.as_number(self.truth(found))
        if type(holder) in (dict, set, frozenset):
            return self.as_number(self.any_of([*self.keys_matching(holder, sought).values()]))
        if not is_list(holder):
            self.refuse(f"it looks `in` {described(holder)}; a list, tuple, set or dict compiles")
        return self.exists(self.items_of(holder), lambda item: self.matches(item, sought))

    def exists(self, loop: Loop, test: Callable[[Any], Any]) -> Any:
        """Whether a loop visits an item that passes the test. It stops at the first."""
        found, after = Variable(), self.code.label()

        def stop() -> None:
            self.put(found, True)
            self.code.jump(after)

        self.put(found, False)
        loop(lambda item: self.either(test(item), stop))
        self.code.start(after)
        return self.get(found)

    def each(self, node: ast.expr, visit: Visit) -> None:
        self.loop_over(node)(visit)

    def loop_over(self, node: ast.expr, unrolled: bool = False) -> Loop:
        """Evaluate what Python does before the first item.

        An `unrolled` loop is written out in full, with one visit for each item.
        """
        if isinstance(node, ast.GeneratorExp):
            return self.generated(node, unrolled)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            callee, args = self.value(node.func), node.args
            if callee is range and 1 <= len(args) <= 3:
                return self._range(list(map(self.value, args)), unrolled)
            if callee is enumerate and len(args) == 1:
                return self._enumerated(self.loop_over(args[0], unrolled))
            if callee is zip and args:
                return self._zipped(list(map(self.value, args)), unrolled)
        return self.items_of(self.value(node), unrolled)

    def items_of(self, holder: Any, unrolled: bool = False) -> Loop:
        if is_short(holder):
            return self._written_out(holder)
        rows = self._zipped([holder], unrolled)
        return lambda visit: rows(lambda row: visit(row[0]))

    def _written_out(self, items: Iterable[Any]) -> Loop:
        def loop(visit: Visit) -> None:
            for item in items:
                if self.code.is_open:
                    visit(item)

        return loop

    def _range(self, args: list[Any], unrolled: bool) -> Loop:
        start, stop, step = range_of(*args)
        if type(step) is not int or not 0 < abs(step) < 2**31:
            self.refuse("this step of `range` does not compile; write it out, or use `while`")
        if not unrolled:
            start, stop = self.index(start), self.index(stop)
            return lambda visit: self.count(start, stop, step, lambda index: visit(whole(index)))
        is_fixed = type(start) is int and type(stop) is int
        if not is_fixed or range(start, stop, step)[LONGEST_TUPLE:]:
            self.refuse(_NO_FIXED_LENGTH)
        return self._written_out(range(start, stop, step))

    def _zipped(self, holders: list[Any], unrolled: bool) -> Loop:
        if any(type(holder) is dict for holder in holders):
            self.refuse("a loop over a dict does not compile; loop over a tuple of its keys")
        places = self._range([reduce(self._least, map(self.length, holders))], unrolled)
        return lambda visit: places(lambda n: visit(tuple(self.item(one, n) for one in holders)))

    def _least(self, a: Any, b: Any) -> Any:
        if type(a) is type(b) is int:
            return min(a, b)
        return whole(self.code.intrinsic(INT, "smin.i64", self.number(a).bits, self.number(b).bits))

    def _enumerated(self, loop: Loop) -> Loop:
        def counted(visit: Visit) -> None:
            def visit_counted(item: Any) -> None:
                place = self.code.load(INT, cell)
                self.code.store(self.code.reckon("add", place, integer(1)), cell)
                visit((whole(place), item))

            cell = self.code.cell(INT)
            self.code.store(integer(0), cell)
            loop(visit_counted)

        return counted

    @contextmanager
    def scope(self, names: dict[str, Any], is_nested: bool = True) -> Iterator[None]:
        frame = self.frame
        before = frame.names, frame.is_nested
        frame.names, frame.is_nested = names, is_nested
        yield
        frame.names, frame.is_nested = before

    def generated(self, node: ast.GeneratorExp | ast.ListComp, unrolled: bool = False) -> Loop:
        if unrolled and any(clause.ifs for clause in node.generators):
            self.refuse(_NO_FIXED_LENGTH)
        first = self.loop_over(node.generators[0].iter, unrolled)
        parts = (part for clause in node.generators for part in ast.walk(clause.target))
        own = (p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store))
        names = self.frame.names | {name: self.new_variable() for name in own}

        def nested(depth: int, loop: Loop, visit: Visit) -> None:
            clause, later = node.generators[depth], node.generators[depth + 1 :]

            def passing(tests: list[ast.expr]) -> None:
                if tests:
                    self.either(self.value(tests[0]), lambda: passing(tests[1:]))
                elif later:
                    nested(depth + 1, self.loop_over(later[0].iter, unrolled), visit)
                else:
                    visit(self.value(node.elt))

            def take(item: Any) -> None:
                with self.scope(names):
                    self.assign(clause.target, item)
                    passing(clause.ifs)

            loop(take)

        def loop(visit: Visit) -> None:
            callers = self.frame.names, self.frame.is_nested

            def visit_outside(item: Any) -> None:
                with self.scope(*callers):
                    visit(item)

            nested(0, first, visit_outside)

        return loop
