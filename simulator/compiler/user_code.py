"""Users' code, concluded: its loops and comprehensions, and the built-in functions it may call."""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from simulator.compiler.arithmetic import FUNCTIONS, Number
from simulator.compiler.containers import Containers, is_short, whole
from simulator.compiler.ir import integer
from simulator.compiler.numbers import TAGS
from simulator.compiler.tables import Record, Run
from simulator.compiler.translator import MISSING, Variable
from simulator.compiler.values import Bound, Composite, Items

Visit = Callable[[Any], None]
Loop = Callable[[Visit], None]  # writes a loop that visits each item


class UserCode(Containers):
    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.ListComp(elt=element, generators=[ast.comprehension(ifs=[]) as clause]):
                if is_short(source := self.value(clause.iter)):
                    items: list[Any] = []
                    names = self._new_names(clause.target)
                    for item in source:
                        with self._scope(names):
                            self.assign(clause.target, item)
                            items.append(self.value(element))
                    return Items(items)
            case ast.Set(elts=parts) if all(isinstance(part, ast.Constant) for part in parts):
                return frozenset(map(self.value, parts))
        return super().value(node)

    def field(self, holder: Any, name: str, value: Any) -> Any:
        if (type(holder), name) in _METHODS:
            return Bound(_METHODS[type(holder), name], holder)
        return super().field(holder, name, value)

    # Loops.

    def _new_names(self, *targets: ast.expr) -> dict[str, Variable]:
        nodes = (node for target in targets for node in ast.walk(target))
        return {node.id: self.new_variable() for node in nodes if isinstance(node, ast.Name)}

    @contextmanager
    def _scope(self, names: dict[str, Any], around: dict[str, Any] | None = None) -> Iterator[None]:
        outer = self.frame.names
        self.frame.names = (outer if around is None else around) | names
        yield
        self.frame.names = outer

    def each(self, node: ast.expr, visit: Visit) -> None:
        self.loop_over(node)(visit)

    def loop_over(self, node: ast.expr) -> Loop:
        """Evaluate what Python does before the first item."""
        if isinstance(node, ast.GeneratorExp):
            return self._generated(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            callee = self.value(node.func)
            if callee is range and 1 <= len(node.args) <= 3:
                return self._range(*map(self.value, node.args))
            if callee is enumerate and len(node.args) == 1:
                return self._enumerated(self.loop_over(node.args[0]))
        holder = self.value(node)
        return lambda visit: self.each_of(holder, visit)

    def _range(self, *args: Any) -> Loop:
        start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        if type(step) is not int or not 0 < abs(step) < 2**31:
            self.refuse("the step of `range` is not a plain number; write it out, or use `while`")
        start, stop = (self.whole(end, "an end of `range`") for end in (start, stop))
        return lambda visit: self.count(start, stop, step, lambda index: visit(whole(index)))

    def _enumerated(self, loop: Loop) -> Loop:
        def counted(visit: Visit) -> None:
            def visit_counted(item: Any) -> None:
                self.put(index, self.operate(ast.Add(), self.get(index), 1))
                visit((self.get(index), item))

            self.put(index := Variable(), -1)
            loop(visit_counted)

        return counted

    def _generated(self, node: ast.GeneratorExp | ast.ListComp) -> Loop:
        first, around = self.loop_over(node.generators[0].iter), self.frame.names
        names = self._new_names(*(clause.target for clause in node.generators))

        def nested(depth: int, visit: Visit) -> None:
            clause, outside = node.generators[depth], self.frame.names

            def passing(tests: list[ast.expr]) -> None:
                if tests:
                    self.either(self.value(tests[0]), lambda: passing(tests[1:]), lambda: None)
                elif depth + 1 < len(node.generators):
                    nested(depth + 1, visit)
                else:
                    visit(self.value(node.elt))

            def take(item: Any) -> None:
                with self._scope(names, outside):
                    self.assign(clause.target, item)
                    passing(clause.ifs)

            (self.loop_over(clause.iter) if depth else first)(take)

        def loop(visit: Visit) -> None:
            caller = self.frame.names

            def visit_outside(item: Any) -> None:
                with self._scope({}, caller):
                    visit(item)

            with self._scope({}, around):
                nested(0, visit_outside)

        return loop

    # Calls.

    def special_call(self, callee: Any, node: ast.Call) -> Any:
        if isinstance(callee, Bound) and callee.function in _METHODS.values():
            args, named = self.arguments(node)
            if named or not 1 <= len(args) <= 2:
                self.refuse_syntax(node)
            return callee.function(self, callee.subject, *args)
        if not isinstance(callee, BuiltinFunctionType | MethodType | type):
            return MISSING
        if type(getattr(callee, "__self__", None)).__name__ in ("Random", "RandomState"):
            self.refuse("it draws from a module's random numbers; `turn.random()` compiles")
        if callee in (min, max):
            return self._extreme(ast.Lt() if callee is min else ast.Gt(), node)
        if callee is print:
            return self._print(node)
        if node.keywords or not 1 <= len(node.args) <= 2:
            return MISSING
        if callee in FUNCTIONS:
            args = self.arguments(node)[0]
            is_truth = callee is bool and len(args) == 1
            return self.as_number(self.truth(*args)) if is_truth else self.apply(callee, *args)
        if callee is isinstance and len(node.args) == 2:
            return self._is_instance(*self.arguments(node)[0])
        return self._of_one(callee, node) if len(node.args) == 1 else MISSING

    def _of_one(self, callee: Any, node: ast.Call) -> Any:
        (argument,) = node.args
        if callee is len:
            return self.length(self.value(argument))
        if callee is any:
            return self.exists(self.loop_over(argument), lambda item: item)
        if callee is all:
            fails = self.exists(self.loop_over(argument), lambda x: self.operate(ast.Not(), x))
            return self.operate(ast.Not(), fails)
        if callee is sum:
            return self._sum(self._loop_to_the_end(argument))
        if callee in (tuple, list) and is_short(items := self.value(argument)):
            return (tuple if callee is tuple else Items)(items)
        return MISSING

    def _loop_to_the_end(self, node: ast.expr) -> Loop:
        """For a function that takes every item and runs no code, a list need not be made."""
        return self._generated(node) if isinstance(node, ast.ListComp) else self.loop_over(node)

    def _sum(self, loop: Loop) -> Any:
        def add(item: Any) -> None:
            # Newer Pythons add floats with a correction that depends on the whole sum.
            is_float = self.code.test("eq", self.number(item).tag, integer(TAGS[float]))
            self.fail_if(is_float, "it takes the `sum` of floats; add them up in a loop")
            self.put(total, self.operate(ast.Add(), self.get(total), item))

        self.put(total := Variable(), 0)
        loop(add)
        return self.get(total)

    def _extreme(self, beats: ast.cmpop, node: ast.Call) -> Any:
        if not node.args or any(keyword.arg != "key" for keyword in node.keywords):
            self.refuse_syntax(node)
        if len(node.args) == 1:
            loop = (self.loop_over if node.keywords else self._loop_to_the_end)(node.args[0])
        else:
            loop = self.loop_over(ast.Tuple(node.args))
        key = self._key(node.keywords[0].value) if node.keywords else lambda item: item
        best, best_key, has_any = Variable(), Variable(), Variable()

        def visit(item: Any) -> None:
            def take() -> None:
                self.put(best, item, "an item")
                self.put(has_any, True)
                self.put(best_key, rank)

            def compare() -> None:
                self.either(self.operate(beats, rank, self.get(best_key)), take, lambda: None)

            rank = self.number(key(item))
            self.either(self.get(has_any), compare, take)

        self.put(has_any, False)
        self.put(best_key, None)
        loop(visit)
        self.either(self.get(has_any), lambda: None, lambda: self.fail("a sequence is empty"))
        return None if best.cells is MISSING else self.get(best)

    def _key(self, node: ast.expr) -> Callable[[Any], Any]:
        if isinstance(node, ast.Lambda) and re.fullmatch(r"\w+", name := ast.unparse(node.args)):

            def key(item: Any) -> Any:
                with self._scope({name: item}):
                    return self.value(node.body)

            return key
        function = self.value(node)
        if isinstance(function, Bound) and function.function not in _METHODS.values():
            return lambda item: self.inline(function.function, [function.subject, item], {})
        if not isinstance(function, FunctionType):
            self.refuse_syntax(node, "give `key` a lambda or a method")
        return lambda item: self.inline(function, [item], {})

    def _is_instance(self, value: Any, classes: Any) -> Any:
        try:
            tags = [tag for kind, tag in TAGS.items() if issubclass(kind, classes)]
        except TypeError:
            self.refuse("`isinstance` needs a class here; name one")
        matches = [self.code.test("eq", self.number(value).tag, integer(tag)) for tag in tags]
        return self.as_number(self._any(matches))

    def _print(self, node: ast.Call) -> None:
        """A run drops what is printed, so all that matters is that nothing raises."""
        if node.keywords:
            self.refuse_syntax(node, "`print(a, b)` compiles")
        for argument in node.args:
            for part in argument.values if isinstance(argument, ast.JoinedStr) else [argument]:
                self._printed(part)

    def _printed(self, node: ast.expr) -> None:
        if not isinstance(node, ast.FormattedValue):
            node = ast.FormattedValue(node, -1, None)
        value = self.lifted(self.value(node.value))
        if not all(isinstance(one, Number) for one in (value if is_short(value) else [value])):
            is_ours = isinstance(value, Composite) and not isinstance(value, Bound)
            if not is_ours:  # its `__str__` could do anything
                self.refuse_syntax(node.value, "print numbers and texts")
        if node.format_spec:
            is_number_format = re.fullmatch(r"f'\.\d[f%]'", ast.unparse(node.format_spec))
            if not is_number_format or node.conversion != -1:
                self.refuse_syntax(node, "print without this format")
            self._numeric(value)


def _get(translator: UserCode, holder: dict[Any, Any], key: Any, default: Any = None) -> Any:
    return translator.looked_up(holder, key, (default,))


def _index(translator: UserCode, run: Run, record: Any, start: Any = MISSING) -> Any:
    """Every record that the code can hold comes from the run in hand, and those all differ."""
    if not isinstance(record, Record) or start is not MISSING:
        translator.refuse("it does not always return one of its options; return one as it is")
    index = translator.code.reckon("sub", record.index, run.start)
    translator.fail_if(translator.code.test("uge", index, run.length), "it is not an option")
    return whole(index)


_METHODS: dict[tuple[type, str], Any] = {(dict, "get"): _get, (Run, "index"): _index}
