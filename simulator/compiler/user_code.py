"""Users' code, concluded: the built-in functions and methods that it may call."""

import ast
import random
import re
from abc import ABCMeta
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType
from typing import Any, NoReturn

import numpy as np

from simulator.compiler.arithmetic import FUNCTIONS, Number, whole
from simulator.compiler.arrays import Collection, Record, Run
from simulator.compiler.loops import Loop, Loops
from simulator.compiler.numbers import TAGS
from simulator.compiler.translator import MISSING, Variable, unbound
from simulator.compiler.values import Bound, Composite, Items, is_short
from simulator.compiler.wording import CURES_OF_CALLS, IN_PREPARE


class UserCode(Loops):
    def attribute(self, holder: Any, name: str) -> Any:
        if (type(holder), name) in _METHODS:
            return Bound(_METHODS[type(holder), name], holder)
        self._require_no_generator(holder)
        return super().attribute(holder, name)

    def _require_no_generator(self, subject: Any) -> None:
        generators = random.Random, np.random.RandomState, np.random.Generator
        if subject is random or subject is np.random or isinstance(subject, generators):
            self.refuse("it draws from a module's random numbers; `turn.random()` compiles")

    def refuse_call(self, callee: Any, node: ast.Call) -> NoReturn:
        cures = (cure for function, cure in CURES_OF_CALLS.items() if function is callee)
        self.refuse_syntax(node, next(cures, IN_PREPARE))

    def special_call(self, callee: Any, node: ast.Call) -> Any:
        function, subjects = unbound(callee)
        if any(function is method for method in _METHODS.values()):
            args, named = self.arguments(node)
            if named or not 1 <= len(args) <= function.__code__.co_argcount - 2:
                self.refuse_syntax(node, "check its arguments")
            return function(self, *subjects, *args)
        is_built_in = isinstance(callee, BuiltinFunctionType)
        for subject in [callee.__self__] if is_built_in else subjects:
            self._require_no_generator(subject)
        if not is_built_in and type(callee) not in (type, np.ufunc):
            return MISSING
        if callee in (min, max):
            return self._extreme(ast.Lt() if callee is min else ast.Gt(), node)
        if callee is print:
            return self._print(node)
        if callee in FUNCTIONS:
            if node.keywords or not 1 <= len(node.args) <= 2:
                self.refuse_syntax(node, "give it one or two arguments, without names")
            return self._applied(callee, *self.arguments(node)[0])
        if callee is isinstance and len(node.args) == 2 and not node.keywords:
            return self._is_instance(*self.arguments(node)[0])
        return self._of_one(callee, node) if len(node.args) == 1 and not node.keywords else MISSING

    def _applied(self, function: Any, *args: Any) -> Any:
        is_truth = function is bool and len(args) == 1
        return self.as_number(self.truth(*args)) if is_truth else self.apply(function, *args)

    def _of_one(self, callee: Any, node: ast.Call) -> Any:
        (argument,) = node.args
        if callee is len and isinstance(argument, ast.ListComp):
            return self._sum(lambda add: self.generated(argument)(lambda _: add(1)))
        if callee is len:
            return self.length(self.value(argument))
        if callee is any:
            return self.exists(self.loop_over(argument), lambda item: item)
        if callee is all:
            fails = self.exists(self.loop_over(argument), lambda x: self.operate(ast.Not(), x))
            return self.operate(ast.Not(), fails)
        if callee is sum:
            return self._sum(self._loop_to_the_end(argument))
        if callee in (tuple, list):
            items = self.listed(self.loop_over(argument, unrolled=True))
            return tuple(items) if callee is tuple else items
        return MISSING

    def _loop_to_the_end(self, node: ast.expr) -> Loop:
        """For a function that takes every item and runs no code, a list need not be made."""
        return self.generated(node) if isinstance(node, ast.ListComp) else self.loop_over(node)

    def _sum(self, loop: Loop) -> Any:
        def add(item: Any) -> None:
            # Newer Pythons add floats with a correction that depends on the whole sum.
            reason = "it takes the `sum` of floats; add them up in a loop"
            self.fail_if(self.is_of_type(item, float), reason)
            self.put(total, self.operate(ast.Add(), self.get(total), item))

        total = Variable()
        self.put(total, 0)
        loop(add)
        return self.get(total)

    def _extreme(self, beats: ast.cmpop, node: ast.Call) -> Any:
        if not node.args or any(keyword.arg != "key" for keyword in node.keywords):
            self.refuse_syntax(node, "of its named arguments, only `key` does")
        if len(node.args) == 1:
            loop = (self.loop_over if node.keywords else self._loop_to_the_end)(node.args[0])
        else:
            loop = self.items_of(Items(map(self.value, node.args)))
        key = self._key(node.keywords[0].value) if node.keywords else lambda item: item
        best, best_key, has_any = Variable(), Variable(), Variable()

        def visit(item: Any) -> None:
            def take() -> None:
                self.put(best, item, "an item")
                self.put(has_any, True)
                self.put(best_key, rank)

            def compare() -> None:
                self.either(self.operate(beats, rank, self.get(best_key)), take)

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
                with self.scope(self.frame.names | {name: item}):
                    return self.value(node.body)

            return key
        function, subjects = unbound(self.value(node))
        if function is abs:
            return lambda item: self.apply(abs, item)
        if not isinstance(function, FunctionType) or function in _METHODS.values():
            self.refuse_syntax(node, "as `key`, a method or a lambda of one argument does")
        return lambda item: self.inline(function, [*subjects, item], {})

    def _is_instance(self, value: Any, classes: Any) -> Any:
        number, classes = self.number(value), classes if type(classes) is tuple else (classes,)
        if any(type(cls) not in (type, ABCMeta) for cls in classes):
            self.refuse("this `isinstance` does not compile; test for `int`, `float` or `str`")
        kinds = [kind for kind in TAGS if issubclass(kind, classes)]
        return self.as_number(self.any_of([self.is_of_type(number, kind) for kind in kinds]))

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
            self.numeric(value)


def _get(translator: UserCode, holder: dict[Any, Any], key: Any, default: Any = None) -> Any:
    return translator.looked_up(holder, key, default)


def _index(translator: UserCode, run: Run, record: Any) -> Any:
    """Every record that the code can hold comes from the run in hand, and those all differ."""
    if not isinstance(record, Record) or record.records is not run.records:
        translator.refuse("what it picks is not one of its options; take one as it is")
    index = translator.code.reckon("sub", record.index, run.start)
    translator.fail_if(translator.code.test("uge", index, run.length), "it is not an option")
    return whole(index)


def _count(translator: UserCode, collection: Collection, item: Any) -> Any:
    if not all(isinstance(items, tuple) for items in collection.values.value):
        translator.refuse("a set has no `count`; use `in`")
    return translator.counted(collection, lambda items: items.count(item), item)


_METHODS: dict[tuple[type, str], Any] = {
    (dict, "get"): _get,
    (Run, "index"): _index,
    (Collection, "count"): _count,
}
