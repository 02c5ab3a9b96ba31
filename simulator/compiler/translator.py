"""The statements and expressions that compile, whatever numbers mean. Every call is inlined.

This is a list of what is allowed: a kind of syntax with no case here is refused.
"""

import ast
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

from simulator.compiler.block import Block
from simulator.compiler.ir import BIT, POINTER, Function, Word
from simulator.compiler.syntax import syntax_of, variables_of
from simulator.compiler.values import (
    Bound,
    Composite,
    Items,
    Mismatch,
    Parent,
    Struct,
    Uncompilable,
    merged,
)
from simulator.compiler.wording import PLAINLY, not_compiling

Writer = Callable[[], Any]  # of one branch
BLOCK = Word(POINTER, "%block")
MISSING: Any = object()
_MOST_INSTRUCTIONS = 40_000
_DEEPEST_ECHO = 6  # one method may serve a bot and the bot inside it, without being recursive
_METHODS = (FunctionType, staticmethod, classmethod)
_NOT_PLAIN = (
    inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
    | inspect.CO_VARKEYWORDS
)


class Variable:
    """It keeps the shape of its first value."""

    def __init__(self, is_set: Word | None = None) -> None:
        self.cells: Any = MISSING  # that value, with a cell's name in place of each word's
        self.is_set = is_set


@dataclass
class Frame:
    function: FunctionType
    names: dict[str, Any]  # a `Variable`, or the value of a parameter that is never assigned
    end: str
    line: int
    is_nested: bool = False  # within a comprehension or a `key`
    result: Variable = field(default_factory=Variable)
    loops: list[tuple[str, str]] = field(default_factory=list)  # for `continue` and for `break`


class Translator:
    def __init__(self, block: Block) -> None:
        self.block, self.code = block, Function()
        self.frames: list[Frame] = []

    # What a subclass decides.

    def lifted(self, value: Any) -> Any:
        """The value with its constant numbers as words, so that a variable can hold it."""
        raise NotImplementedError

    def truth(self, value: Any) -> Word | bool:
        raise NotImplementedError

    def operate(self, operator: ast.AST, *sides: Any) -> Any:
        raise NotImplementedError

    def field(self, holder: Any, name: str, value: Any) -> Any:
        """An attribute that holds data, given what it holds now."""
        raise NotImplementedError

    def set_attribute(self, holder: Any, name: str, value: Any) -> None:
        raise NotImplementedError

    def item(self, holder: Any, index: Any) -> Any:
        raise NotImplementedError

    def set_item(self, holder: Any, index: Any, value: Any) -> None:
        raise NotImplementedError

    def each(self, node: ast.expr, visit: Callable[[Any], None]) -> None:
        """Write a loop that visits what the expression iterates over."""
        raise NotImplementedError

    def special_call(self, callee: Any, node: ast.Call) -> Any:
        """The result of a call that is not to be inlined, or else `MISSING`."""
        raise NotImplementedError

    def fail(self, reason: str) -> None:
        raise NotImplementedError

    def is_cited(self, function: FunctionType) -> bool:
        """Whether a refusal may name a line of this function."""
        return True

    def fitted(self, word: Word, type: str) -> Word:
        if word.type != type:
            raise Mismatch
        return word

    def new_variable(self) -> Variable:
        return Variable()

    def loop_again(self) -> None:
        """Comes at the start of every round of a loop."""

    # Refusals.

    def place(self) -> tuple[str, int]:
        cited = (frame for frame in reversed(self.frames) if self.is_cited(frame.function))
        return next(((f.function.__code__.co_filename, f.line) for f in cited), ("", 0))

    def refuse(self, reason: str) -> NoReturn:
        raise Uncompilable(reason, *self.place())

    def refuse_syntax(self, node: ast.AST, cure: str = "") -> NoReturn:
        self.refuse(not_compiling(node, cure))

    @contextmanager
    def one_shape(self, what: str) -> Iterator[None]:
        try:
            yield
        except Mismatch:
            cure = "keep to numbers, texts and None, to one table, or to tuples of one length"
            self.refuse(f"{what} varies in a way that does not compile; {cure}")

    # Variables.

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def put(self, variable: Variable, value: Any, what: str = "a result") -> None:
        def store(cell: Word, word: Word) -> Word:
            self.code.store(self.fitted(word, cell.type), Word(POINTER, cell.name))
            return cell

        value = self.lifted(value)
        if variable.cells is MISSING:
            variable.cells = merged(
                value, value, lambda word, _: Word(word.type, self.code.cell(word.type).name)
            )
        with self.one_shape(what):
            merged(variable.cells, value, store)
        if variable.is_set:
            self.code.store(Word(BIT, "true"), variable.is_set)

    def get(self, variable: Variable) -> Any:
        if variable.is_set:
            with self.code.rarely(self.code.negated(self.code.load(BIT, variable.is_set))):
                self.fail("a variable has no value yet")
        cells = variable.cells
        return merged(cells, cells, lambda c, _: self.code.load(c.type, Word(POINTER, c.name)))

    def _public(self, name: str) -> str:
        """Within a class, Python changes a name that starts with two underscores."""
        if name.startswith("__") and not name.endswith("__"):
            self.refuse(f"`{name}` does not compile; start its name with one underscore")
        return name

    def _named(self, name: str) -> Any:
        function, found = self.frame.function, self.frame.names.get(self._public(name), MISSING)
        if isinstance(found, Variable):
            if found.cells is MISSING:
                self.refuse(f"`{name}` is read above where it is set; give it a value first")
            return self.get(found)
        if found is not MISSING:
            return found
        if name in function.__code__.co_freevars and function.__closure__:
            cell = function.__closure__[function.__code__.co_freevars.index(name)]
            try:
                return cell.cell_contents
            except ValueError:
                self.refuse(f"`{name}` has no value; give it one")
        built_in = function.__builtins__  # type: ignore[attr-defined,unused-ignore]
        scope = function.__globals__ if name in function.__globals__ else built_in
        if name not in scope:
            self.refuse(f"`{name}` is not defined; check its spelling")
        return scope[name]

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(id=name):
                self.put(self.frame.names[name], value, f"`{name}`")
            case ast.Attribute(value=holder, attr=name):
                self.set_attribute(self.value(holder), self._public(name), value)
            case ast.Subscript(value=holder, slice=index):
                self.set_item(self.value(holder), self.value(index), value)
            case ast.Tuple(elts=[_, *_] as parts):
                ones = self.unpacked(value, len(parts))
                if len(ones) != len(parts):
                    self.refuse_syntax(target, f"give it a tuple or a list of {len(parts)} items")
                for part, one in zip(parts, ones, strict=True):
                    self.assign(part, one)
            case _:
                self.refuse_syntax(target, "assign one thing at a time")

    def unpacked(self, value: Any, wanted: int) -> tuple[Any, ...]:
        return value if type(value) in (tuple, Items) else ()

    # Statements.

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if self.code.is_open:
                self.frame.line = statement.lineno
                self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.AnnAssign(value=None, target=ast.Name()):
                pass
            case ast.Expr(value=value):
                self.value(value)
            case ast.Assign(targets=targets, value=value):
                result = self.value(value)
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self.assign(target, self.value(value))
            case ast.AugAssign():
                self._augment(node)
            case ast.Return(value=value):
                self.put(self.frame.result, self.value(value) if value else None)
                self.code.jump(self.frame.end)
            case ast.If(test=test, body=body, orelse=orelse):
                self.either(self.value(test), lambda: self.run(body), lambda: self.run(orelse))
            case ast.While():
                self._while(node)
            case ast.For():
                self._for(node)
            case ast.Continue() | ast.Break():
                end_of_round, after_loop = self.frame.loops[-1]
                self.code.jump(after_loop if isinstance(node, ast.Break) else end_of_round)
            case ast.Raise():
                self.fail("it raises")
            case ast.Assert(test=test):
                holds = self.value(test) if __debug__ else True
                self.either(holds, lambda: None, lambda: self.fail("it asserts wrongly"))
            case _:
                self.refuse_syntax(node)

    def either(self, test: Any, then: Writer, otherwise: Writer = lambda: None) -> None:
        truth = self.truth(test)
        if isinstance(truth, bool):
            (then if truth else otherwise)()
            return
        *labels, after = (self.code.label() for _ in range(3))
        self.code.branch(truth, *labels)
        for label, write in zip(labels, (then, otherwise), strict=True):
            self.code.start(label)
            write()
            self.code.jump(after)
        self.code.start(after)

    def chosen(self, test: Any, then: Writer, otherwise: Writer) -> Any:
        """The value of one of two expressions."""
        truth = self.truth(test)
        if isinstance(truth, bool):
            return then() if truth else otherwise()
        result = Variable()
        self.either(truth, lambda: self.put(result, then()), lambda: self.put(result, otherwise()))
        return self.get(result)

    def _augment(self, node: ast.AugAssign) -> None:
        def changed(before: Any) -> Any:
            return self.operate(node.op, before, self.value(node.value))

        match node.target:
            case ast.Attribute(value=owner, attr=name):
                holder = self.value(owner)
                self.set_attribute(holder, name, changed(self.attribute(holder, name)))
            case ast.Subscript(value=owner, slice=where):
                holder, index = self.value(owner), self.value(where)
                self.set_item(holder, index, changed(self.item(holder, index)))
            case target:
                self.assign(target, changed(self.value(target)))

    def _while(self, node: ast.While) -> None:
        again, otherwise, after = (self.code.label() for _ in range(3))
        self.code.start(again)
        self.loop_again()
        self.either(self.value(node.test), lambda: None, lambda: self.code.jump(otherwise))
        self._round(node.body, after)
        self.code.jump(again)
        self.code.start(otherwise)
        self.run(node.orelse)
        self.code.start(after)

    def _for(self, node: ast.For) -> None:
        def visit(value: Any) -> None:
            self.assign(node.target, value)
            self._round(node.body, after)

        after = self.code.label()
        self.each(node.iter, visit)
        self.run(node.orelse)
        self.code.start(after)

    def _round(self, body: list[ast.stmt], after: str) -> None:
        end = self.code.label()
        self.frame.loops.append((end, after))
        self.run(body)
        self.frame.loops.pop()
        self.code.start(end)

    def count(self, start: Word, stop: Word, step: int, visit: Callable[[Word], None]) -> None:
        code, cell = self.code, self.code.cell(start.type)
        again, body, after = (code.label() for _ in range(3))
        code.store(start, cell)
        code.start(again)
        index = code.load(start.type, cell)
        code.branch(code.test("slt" if step > 0 else "sgt", index, stop), body, after)
        code.start(body)
        self.loop_again()
        visit(index)
        if code.is_open:
            code.store(code.value(index.type, f"add nsw {index}, {step}"), cell)
        code.jump(again)
        code.start(after)

    # Expressions.

    def value(self, node: ast.expr) -> Any:
        frame = self.frame
        outer, frame.line = frame.line, node.lineno
        if len(self.code) > _MOST_INSTRUCTIONS:
            self.refuse("it is too long to compile; work more of it out in `prepare`")
        result = self.expression(node)
        frame.line = outer
        return result

    def expression(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return self._named(name)
            case ast.Attribute(value=holder, attr=name):
                return self.attribute(self.value(holder), name)
            case ast.Subscript(value=holder, slice=index):
                return self.item(self.value(holder), self.value(index))
            case ast.Tuple(elts=parts):
                return tuple(map(self.value, parts))
            case ast.BinOp(left=left, op=operator, right=right):
                return self.operate(operator, self.value(left), self.value(right))
            case ast.UnaryOp(op=operator, operand=operand):
                return self.operate(operator, self.value(operand))
            case ast.BoolOp(op=operator, values=values):
                return self._first_to_settle(operator, values)
            case ast.Compare(left=left, ops=operators, comparators=rights):
                return self._compared(self.value(left), operators, rights)
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return self.chosen(
                    self.value(test), lambda: self.value(then), lambda: self.value(otherwise)
                )
            case ast.Call():
                return self._call(node)
        return self.refuse_syntax(node)

    def _first_to_settle(self, operator: ast.boolop, nodes: list[ast.expr]) -> Any:
        first = self.value(nodes[0])
        if len(nodes) == 1:
            return first
        rest = partial(self._first_to_settle, operator, nodes[1:])
        if isinstance(operator, ast.Or):
            return self.chosen(first, lambda: first, rest)
        return self.chosen(first, rest, lambda: first)

    def _compared(self, left: Any, operators: list[ast.cmpop], rights: list[ast.expr]) -> Any:
        right = self.value(rights[0])
        holds = self.operate(operators[0], left, right)
        if len(rights) == 1:
            return holds
        return self.chosen(
            holds, lambda: self._compared(right, operators[1:], rights[1:]), lambda: holds
        )

    def attribute(self, holder: Any, name: str) -> Any:
        self._public(name)
        if isinstance(holder, Parent):
            ancestors = _class_of(holder.subject).__mro__
            above = ancestors[ancestors.index(holder.below) + 1 :]
            member = next((vars(cls)[name] for cls in above if name in vars(cls)), MISSING)
            return self._member(holder.subject, name, member)
        if isinstance(holder, ModuleType | type):
            return self._static_member(holder, name)
        if isinstance(holder, Struct) and name in holder.fixed:
            return holder.fixed[name]
        self.require_plain(holder, name)
        member = class_member(_class_of(holder), name)
        own = getattr(holder, "__dict__", {}) if not isinstance(holder, Composite) else {}
        if type(member) is property or (type(member) in _METHODS and name not in own):
            return self._member(holder, name, member)
        return self.field(holder, name, own.get(name, member))

    def _static_member(self, holder: ModuleType | type, name: str) -> Any:
        member = inspect.getattr_static(holder, name, MISSING)
        runs_code = isinstance(holder, type) and hasattr(type(member), "__get__")
        if member is MISSING or (runs_code and type(member) not in _METHODS):
            self.refuse(f"`{holder.__name__}.{name}` does not compile; {PLAINLY}")
        return getattr(holder, name)

    def require_plain(self, holder: Any, name: str) -> None:
        """Refuse an object whose attributes may not be what they seem."""

    def _member(self, subject: Any, name: str, member: Any) -> Any:
        if type(member) is property and isinstance(member.fget, FunctionType):
            return self.inline(member.fget, [subject], {})
        if type(member) is staticmethod:
            return member.__func__
        if type(member) is classmethod:
            member, subject = member.__func__, _class_of(subject)
        if not isinstance(member, FunctionType):
            self.refuse(f"`{name}` is not a plain method; make it one")
        return Bound(member, subject)

    # Calls.

    def _call(self, node: ast.Call) -> Any:
        callee = self.value(node.func)
        if callee is super:
            return self._parent(node)
        if (result := self.special_call(callee, node)) is not MISSING:
            return result
        function, args = unbound(callee)
        if not isinstance(function, FunctionType):
            self.refuse_call(function, node)
        more, named = self.arguments(node)
        return self.inline(function, args + more, named)

    def refuse_call(self, callee: Any, node: ast.Call) -> NoReturn:
        self.refuse_syntax(node)

    def _parent(self, node: ast.Call) -> Parent:
        code = self.frame.function.__code__
        is_method = code.co_argcount and "__class__" in code.co_freevars
        if not is_method or node.args or node.keywords or self.frame.is_nested:
            self.refuse_syntax(node, "a bare `super()` does, in a method, outside comprehensions")
        parent = Parent(self._named(code.co_varnames[0]), self._named("__class__"))
        if parent.below not in _class_of(parent.subject).__mro__:
            self.refuse_syntax(node, "call the method on an object of its class")
        return parent

    def arguments(self, node: ast.Call) -> tuple[list[Any], dict[str, Any]]:
        if any(keyword.arg is None for keyword in node.keywords):
            self.refuse_syntax(node, "name each argument")
        args = list(map(self.value, node.args))
        return args, {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}

    def inline(self, function: FunctionType, args: list[Any], named: dict[str, Any]) -> Any:
        code, title = function.__code__, function.__name__
        if any(frame.function.__code__ is code for frame in self.frames[:-_DEEPEST_ECHO]):
            self.refuse(f"`{title}` calls itself; write a loop")
        if code.co_flags & _NOT_PLAIN or "__signature__" in vars(function):
            self.refuse(
                f"`{title}` is not a plain function; drop its `yield`, `async`, `**` or `@`"
            )
        try:
            given = inspect.signature(function, follow_wrapped=False).bind(*args, **named)
        except TypeError:
            self.refuse(f"the call does not fit `{title}`; check its arguments, and its `self`")
        given.apply_defaults()
        frame = Frame(function, dict(given.arguments), self.code.label(), code.co_firstlineno)
        self.frames.append(frame)
        if (node := syntax_of(code)) is None:
            self.refuse(f"the source of `{title}` is not to be found; make it a `def` in a file")
        for name, binding in variables_of(node).items():
            if not isinstance(binding, ast.Name):  # it decides what a name means, even if not run
                frame.line = binding.lineno
                self.refuse_syntax(binding)
            frame.names[name] = self.new_variable()
            if name in given.arguments:
                self.put(frame.names[name], given.arguments[name], f"`{name}`")
        result = self.value(node.body) if isinstance(node, ast.Lambda) else self._body(node.body)
        self.frames.pop()
        return result

    def _body(self, body: list[ast.stmt]) -> Any:
        *rest, last = body
        self.run(rest if isinstance(last, ast.Return) else body)
        if self.code.is_open:
            self.frame.line = last.lineno
            result = self.value(last.value) if isinstance(last, ast.Return) and last.value else None
            if self.frame.result.cells is MISSING:
                return result  # the only way out, so a constant stays one
            self.put(self.frame.result, result)
        self.code.start(self.frame.end, anyway=True)
        return None if self.frame.result.cells is MISSING else self.get(self.frame.result)


def unbound(callee: Any) -> tuple[Any, list[Any]]:
    """The function that a call runs, and the arguments that it starts with."""
    if isinstance(callee, Bound):
        return callee.function, [callee.subject]
    return (callee.__func__, [callee.__self__]) if isinstance(callee, MethodType) else (callee, [])


def range_of(first: Any, stop: Any = MISSING, step: Any = 1) -> tuple[Any, Any, Any]:
    """The start, stop and step that these arguments of `range` stand for."""
    return (0, first, step) if stop is MISSING else (first, stop, step)


def class_member(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), MISSING)


def struct_field(struct: Struct, name: str) -> tuple[int, Any] | None:
    """The offset and the C type of a field."""
    for cls in struct.cls.__mro__:
        kinds = dict(vars(cls).get("_fields_", ()))
        if name in kinds:
            return getattr(cls, name).offset, kinds[name]
    return None


def _class_of(holder: Any) -> type:
    return holder.cls if isinstance(holder, Struct) else type(holder)
