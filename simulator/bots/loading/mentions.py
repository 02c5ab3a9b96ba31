"""The paths that a bot's code may read, worked out from its text without running it.

Each is a pattern, with a mark for the bot's folder and for each part that cannot be known. Names
are followed whatever their scope or order, so there may be more patterns than are ever used.
"""

import ast
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, product

from simulator.bots.purity.writes import last_name

HOME, ANY, NUMBER = "\1", "\2", "\3"
Patterns = set[str]

_MOST, _MOST_ITEMS, _LONGEST, _ROUNDS = 100, 1000, 250, 8
_HOLES = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[-+ #\d.]*[sdrif]")
_TO_HOME = ("__file__", "getfile", "getsourcefile")
_THE_SAME = {
    *("str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix"),
    *("sorted", "list", "tuple", "set", "next", "iter", "reversed", "max", "min", "enumerate"),
    *("values", "items", "keys", "get", "zip", "choice"),
}
_LISTINGS = {"iterdir": ANY, "scandir": ANY, "walk": f"**/{ANY}"}
_NUMBERS = ("int", "len", "round", "range")
_STEPS = {
    *("Path", "PurePath", "joinpath", "join", "format", "append", "replace", "dirname", "basename"),
    *("chdir", "split", "splitext", "with_name", "with_suffix", *_THE_SAME),
}  # on the way to a path, which is read by some other call
_READS = re.compile(r"open|.*load.*|read.*|.*glob|.*from_?(txt|file).*|connect|.*dir|walk|run_path")
_WRITES = re.compile(r"print|write.*|save.*|dump|to_\w+|mkdir|makedirs|basicConfig|\w*FileHandler")


class Mentions:
    """`trees` are by path from the bot's folder. `arguments` may be given for any parameter."""

    def __init__(self, trees: Mapping[str, ast.Module], arguments: Iterable[str] = ()) -> None:
        self._nodes = [(file, node) for file, tree in trees.items() for node in nodes_of(tree)]
        self._calls = [(file, node) for file, node in self._nodes if isinstance(node, ast.Call)]
        self._arguments = [ast.Constant(text) for text in arguments]
        self._bound: dict[str, list[tuple[str, ast.expr | None]]] = defaultdict(list)
        self._bind()
        aliases = (node for _, node in self._nodes if isinstance(node, ast.alias))
        self._imported = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
        self._values: dict[str, Patterns] = {}
        self._file = ""

    def files(self, lines: Container[int | None] = range(sys.maxsize)) -> Patterns:
        """What calls on these lines read: from `HOME`, or else from the working folder."""
        found: Patterns = set()
        on_the_path = {part for _, _, added in self._path_changes() for part in ast.walk(added)}
        knows_home = any(last_name(node) in _TO_HOME for _, node in self._nodes)
        for file, call in self._calls:
            reads = bool(_READS.fullmatch(name := last_name(call.func)))
            is_step = name in _STEPS or (self._bound.get(f"{name}()") and not reads)
            if is_step or call in on_the_path or _only_writes(call) or call.lineno not in lines:
                continue
            parts = [*call.args, *(one.value for one in call.keywords)]
            if not reads and not knows_home:
                parts = [part for part in parts if isinstance(part, ast.Constant)]
            elif "glob" in name or name in _LISTINGS:
                parts = [call]
            else:
                parts += self._receiver(call)
            for pattern in self._settled(file, parts):
                if reads and re.match(f"{ANY}/.*[A-Za-z]", pattern):  # home, found some other way
                    found.add(HOME + pattern[1:])
                elif pattern.startswith(HOME) or reads or is_plain(pattern):
                    found.add(pattern)
        for file, call in self._calls:
            if last_name(call.func) == "chdir":
                folders = self._settled(file, call.args)
                found |= {f"{to}/{one}" for to in folders for one in found if HOME not in one}
        return found

    def reads(self, lines: Container[int | None]) -> bool:
        """Whether any file seems to be read on these lines."""
        calls = (call for _, call in self._calls if call.lineno in lines and not _only_writes(call))
        return any(_READS.fullmatch(last_name(call.func)) for call in calls)

    def roots(self) -> list[str]:
        """The folders that it imports from, in order, as patterns from its own."""
        roots = [""]
        for file, is_first, added in self._path_changes():
            for pattern in sorted(self._settled(file, [added])):
                root = posixpath.normpath(re.sub(f"^[{HOME}{ANY}]/?", "", pattern))
                roots.insert(0 if is_first else len(roots), "" if root == "." else root)
        return list(dict.fromkeys(roots))

    def modules(self) -> Patterns:
        """Those that it imports by a call."""
        return {
            pattern
            for file, call in self._calls
            if last_name(call.func) in ("import_module", "__import__")
            for pattern in self._settled(file, call.args[:1])
        }

    def _path_changes(self) -> Iterator[tuple[str, bool, ast.expr]]:
        """What is added to `sys.path`, and whether in front."""
        for file, node in self._nodes:
            match node:
                case ast.Call(ast.Attribute(value=path, attr=how), [*_, added]):
                    is_added = last_name(path) == "path" and how in ("insert", "append", "extend")
                    if is_added or how == "addsitedir":
                        yield file, how == "insert", added
                case ast.Assign([path], added) | ast.AugAssign(path, _, added):
                    if ast.unparse(path).startswith("sys.path"):
                        for part in ast.walk(added):
                            if isinstance(part, ast.List):
                                yield file, isinstance(node, ast.Assign), part

    def _bind(self) -> None:
        """Each name to all that it is given, or to None for what cannot be followed."""
        calls = defaultdict(list)
        for file, call in self._calls:
            calls[last_name(call.func)].append((file, call))
        for file, node in self._nodes:
            given: list[tuple[ast.AST, ast.expr | None]] = []
            match node:
                case ast.Assign([ast.Name(id=name)], ast.Lambda(signature, body)):
                    self._bind_function(file, name, signature, [body], calls[name])
                case ast.Assign(targets, value):
                    given = [(target, value) for target in targets]
                case ast.AnnAssign(target, kind, value):
                    given = [(target, one) for one in (value, *self._arguments) if one]
                    given += [(target, None)] * (not value or last_name(kind) == "bool")
                case ast.AugAssign(target, operator, value):
                    given = [(target, ast.BinOp(target, operator, value))]
                case ast.NamedExpr(target, value) | ast.For(target, value):
                    given = [(target, value)]
                case ast.comprehension(target, value):
                    given = [(target, value)]
                case ast.Call(ast.Attribute(value=target, attr="append"), [value]):
                    given = [(target, value)] * (last_name(target) != "path")
                case ast.ImportFrom(names=names):
                    renamed = [(a.asname, a.name) for a in names if a.asname and a.name.isupper()]
                    given = [(ast.Name(new), ast.Name(old)) for new, old in renamed]
                case ast.FunctionDef(name, signature):
                    returned = [n.value for n in ast.walk(node) if isinstance(n, ast.Return)]
                    self._bind_function(file, name, signature, returned, calls[name])
                    if node.decorator_list:  # it may be a property
                        given = [(ast.Name(name), value) for value in returned]
            for whole, part in given:
                for name in _names_in(whole):
                    self._bound[name].append((file, part))

    def _bind_function(
        self,
        file: str,
        function: str,
        signature: ast.arguments,
        returned: list[ast.expr | None],
        calls: list[tuple[str, ast.Call]],
    ) -> None:
        self._bound[f"{function}()"] += [(file, value) for value in returned or [None]]
        names = [one.arg for one in signature.args if one.arg not in ("self", "cls")]
        named = [one.arg for one in signature.kwonlyargs]
        defaults = dict(zip(reversed(names), reversed(signature.defaults), strict=False))
        defaults |= {n: d for n, d in zip(named, signature.kw_defaults, strict=True) if d}
        for place, name in enumerate([*names, *named]):
            given: list[tuple[str, ast.expr | None]] = [
                (where, value)
                for where, call in calls
                for value in (
                    *call.args[place : place + 1],
                    *(one.value for one in call.keywords if one.arg == name),
                )
            ]
            given += [(file, defaults[name])] if name in defaults else []
            given += [(file, a) for a in self._arguments if function == "__init__"]
            self._bound[name] += given or [(file, ast.Constant(0) if name == "players" else None)]

    def _settled(self, file: str, nodes: list[ast.expr]) -> Patterns:
        """A name's values grow in rounds, from the first time that it is asked for."""
        for _ in range(_ROUNDS):
            before = self._values.copy()
            self._file = file
            found = self._of(*nodes)
            if self._values == before:
                break
            self._grow()
        return found

    def _grow(self) -> None:
        for _ in range(_ROUNDS):
            before = self._values.copy()
            for name in reversed(before):
                for file, node in self._bound[name]:
                    self._file = file
                    self._values[name] = _capped(self._values[name] | self._of(node))
            if self._values == before:
                break

    def _named(self, name: str) -> Patterns:
        if name == "__file__":
            return {f"{HOME}/{self._file}"}
        if not self._bound.get(name):
            return {NUMBER if name == "players" else ANY}
        return self._values.setdefault(name, set())

    def _of(self, *nodes: ast.AST | None) -> Patterns:
        try:
            return {pattern for node in nodes[:_MOST_ITEMS] for pattern in self._patterns(node)}
        except RecursionError:
            return {ANY}

    def _patterns(self, node: ast.AST | None) -> Iterable[str]:
        """A container stands for all that it holds."""
        match node:
            case ast.Constant(value=str(text)):
                return (
                    [text.replace("\\", "/")] if len(text) < _LONGEST and text.isprintable() else []
                )
            case ast.Constant(value=value):
                return [NUMBER] * isinstance(value, int | float)
            case ast.JoinedStr(values=parts):
                return _joined("", [self._of(part) for part in parts])
            case ast.BinOp(left, ast.Div(), right):
                return _joined("/", [self._of(left), self._of(right)])
            case ast.BinOp(left, ast.Add(), right):
                is_list = isinstance(left, ast.List) or isinstance(right, ast.List)
                parts_ = [self._of(left), self._of(right)]
                return self._of(left, right) if is_list else _joined("", parts_)
            case ast.BinOp(left, ast.Mod(), right):
                return self._filled(left, getattr(right, "elts", [right]))
            case ast.BinOp() | ast.UnaryOp():
                return [NUMBER]
            case ast.Attribute(value=path, attr="parent"):
                return map(_parent, self._of(path))
            case ast.Attribute(value=path, attr="stem" | "name") if last_name(path) != "self":
                names = map(posixpath.basename, self._of(path))
                return map(_stem, names) if node.attr == "stem" else names
            case ast.Attribute(attr="sep"):
                return ["/"]
            case ast.Name() | ast.Attribute():
                return self._named(last_name(node))
            case ast.Subscript(ast.Attribute(value=path, attr="parents"), ast.Constant(int(up))):
                return (_parent(one) + "/.." * min(up, 9) for one in self._of(path))
            case ast.Subscript(value=text, slice=ast.Slice()):
                return _cut(self._of(text))
            case ast.Subscript(value=part) | ast.FormattedValue(part) | ast.Starred(part):
                return self._of(part)
            case ast.ListComp(part) | ast.GeneratorExp(part) | ast.DictComp(_, part):
                return self._of(part)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts) | ast.BoolOp(_, parts):
                return self._of(*parts)
            case ast.Dict(keys, values):
                return self._of(*keys, *values)
            case ast.IfExp(_, either, other):
                return self._of(either, other)
            case ast.Call():
                return self._returned(node)
        return [ANY]

    def _returned(self, call: ast.Call) -> Iterable[str]:
        name, receiver = last_name(call.func), self._receiver(call)
        if self._bound.get(f"{name}()"):
            return self._named(f"{name}()")
        if name == "format" and receiver:
            return self._filled(receiver[0], [*call.args, *(one.value for one in call.keywords)])
        parts = [self._of(part) for part in (*receiver, *call.args)]
        if name in _NUMBERS or not parts:
            return ["." if name in ("cwd", "getcwd", "Path") else NUMBER if parts else ANY]
        first, last = parts[0], parts[-1]
        match name:
            case "join" if receiver:
                return _joined(next(iter(first), ""), [self._of(e) for e in _items(call.args[-1])])
            case "join" | "Path" | "PurePath" | "joinpath" | "glob" | "iglob":
                return _joined("/", parts)
            case "rglob":
                return _joined("/**/", parts)
            case "iterdir" | "scandir" | "walk":
                return _joined("/", [first, {_LISTINGS[name]}])
            case "dirname" | "split" if not receiver:
                return map(_parent, first)
            case "removesuffix" | "rstrip" | "split" | "rsplit" | "rpartition":
                return [*_cut(first), *(_parent(one) for one in first if HOME in one)]
            case "basename":
                return map(posixpath.basename, first)
            case "splitext":
                return map(_stem, first)
            case "with_name":
                return _joined("/", [set(map(_parent, first)), last])
            case "with_suffix":
                return _joined("", [set(map(_stem, first)), last])
            case "replace" if len(parts) == 3:
                return (a.replace(b, c) for a, b, c in islice(product(*map(sorted, parts)), _MOST))
            case "getfile" | "getsourcefile":
                return self._named("__file__")
        return set().union(*parts) if name in _THE_SAME else [ANY]

    def _receiver(self, call: ast.Call) -> list[ast.expr]:
        """What a method is called on, unless that is a module or a library's class."""
        if not isinstance(call.func, ast.Attribute):
            return []
        name = last_name(subject := call.func.value)
        is_library = name in self._imported and not self._bound.get(name)
        is_os_path = name == "path" and last_name(getattr(subject, "value", subject)) == "os"
        return [] if is_library or is_os_path else [subject]

    def _filled(self, template: ast.expr, values: list[ast.expr]) -> Iterator[str]:
        given = self._of(*values)
        for text in self._of(template):
            pieces = _HOLES.sub("\0", text).split("\0")
            yield from _joined("", [one for piece in pieces for one in (given, {piece})][1:])


@lru_cache(16)
def nodes_of(tree: ast.Module) -> list[ast.AST]:
    """Less the bulk of a table that is written out, since they are gone through several times."""
    return [
        node
        for node in ast.walk(tree)
        if not isinstance(node, ast.expr_context | ast.Tuple | ast.UnaryOp | ast.unaryop)
        and not (isinstance(node, ast.Constant) and not isinstance(node.value, str))
    ]


def is_plain(pattern: str) -> bool:
    return not re.search(f"[*?{ANY}{NUMBER}]", pattern)


def _items(node: ast.expr) -> list[ast.expr]:
    return getattr(node, "elts", [ast.Name("")])


def _names_in(target: ast.AST) -> list[str]:
    match target:
        case ast.Tuple(parts) | ast.List(parts):
            return [name for part in parts for name in _names_in(part)]
        case ast.Subscript(value=part) | ast.Starred(value=part):
            return _names_in(part)
    return [name] if (name := last_name(target)) else []


def _only_writes(call: ast.Call) -> bool:
    name, given = last_name(call.func), [*call.args, *(one.value for one in call.keywords)]
    modes = (one.value for one in given if isinstance(one, ast.Constant))
    is_output = name == "open" and any(mode in ("w", "a", "wb", "ab", "wt", "at") for mode in modes)
    return is_output or bool(_WRITES.fullmatch(name))


def _joined(between: str, parts: list[Patterns]) -> Iterator[str]:
    for pieces in islice(product(*map(sorted, parts)), _MOST):
        text = between.join(pieces)
        text = text[max(text.rfind(HOME), 0) :]  # a whole path takes the place of what is before
        if len(text) < _LONGEST and text.count("**") < 3:
            yield NUMBER if re.fullmatch(f"[{NUMBER}/]+", text) and NUMBER in text else text


def _capped(patterns: Patterns) -> Patterns:
    if len(patterns) <= _MOST:
        return patterns
    return {ANY, *sorted(patterns, key=lambda one: (HOME not in one, len(one), one))[: _MOST - 1]}


def _cut(texts: Patterns) -> Iterator[str]:
    """What is likely to be left of each, once its end is cut off."""
    for text in texts:
        yield from (text, _stem(text), f"{_stem(text)}.") if HOME in text else (text, ANY)


def _parent(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{path}/.." if name in (HOME, "..") else folder or (ANY if name == ANY else ".")


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0]
