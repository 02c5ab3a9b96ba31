"""From YAML to dicts, lists and text, with the line of each.

YAML's own guesses at types are left out: it reads `010` as 8, `off` as false and `1e6` as text.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from simulator.common.words import shortened
from simulator.config.origin import Origin, Where, at_line
from simulator.config.text import MOST_BYTES, read_text
from simulator.config.values import Quoted
from simulator.errors import InputError

DEEPEST = 50
MOST_VALUES = 50_000


def read_tree(file: Path) -> tuple[Any, Origin]:
    reader = _Reader(file)
    text = read_text(file)
    try:
        reader.check_events(text)
        documents = [node for node in yaml.compose_all(text, yaml.BaseLoader) if node.value]
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(file, text, error) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise at_line(file, line, "there is an invisible control character. Remove it.") from None
    except InputError:
        raise
    except (ValueError, OverflowError):
        raise at_line(file, 1, "an escape in quotes is not a character. Remove it.") from None
    if len(documents) > 1:
        raise reader.refusal(documents[1], "a second config starts here. Remove the `---` above.")
    tree = reader.value(documents[0], ()) if documents else None
    return tree, Origin(file, reader.lines)


def _not_yaml(file: Path, text: str, error: yaml.MarkedYAMLError) -> InputError:
    unclosed = re.search("flow|quoted|simple key", error.context or "")
    mark = error.context_mark if unclosed else error.problem_mark
    line = min(mark.line + 1, text.count("\n")) if mark else 1
    cure = "Check the indentation, the brackets and quotes, and the space after each `:`."
    return at_line(file, line, f"this is not valid YAML ({error.problem}). {cure}")


def clean_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip()).lower()


class _Reader:
    def __init__(self, file: Path) -> None:
        self._file = file
        self.lines: dict[Where, int] = {}
        self._size = 0

    def refusal(self, thing: Any, message: str) -> InputError:
        return at_line(self._file, thing.start_mark.line + 1, message)

    def check_events(self, text: str) -> None:
        depth = 0
        for number, event in enumerate(yaml.parse(text, yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            self._check_limits(event, depth, number)
            if tag := getattr(event, "tag", None):
                tag = shortened(tag.replace("tag:yaml.org,2002:", "!!"))
                raise self.refusal(event, f"tags such as `{tag}` are not allowed. Remove it.")

    def _check_limits(self, thing: Any, depth: int, values: int) -> None:
        if depth > DEEPEST:
            raise self.refusal(thing, f"this is nested over {DEEPEST} deep. Flatten it.")
        if values > MOST_VALUES or self._size > MOST_BYTES:
            limit = f"1 MB and {MOST_VALUES:,} values"
            raise self.refusal(
                thing, f"with its aliases expanded, a config can have at most {limit}."
            )

    def value(self, node: Any, where: Where) -> Any:
        self.lines.setdefault(where, node.start_mark.line + 1)
        self._size += len(node.value)
        self._check_limits(node, len(where), len(self.lines))
        if isinstance(node, yaml.SequenceNode):
            items = self._rejoined_items(node) if node.flow_style else node.value
            return [self.value(item, (*where, index)) for index, item in enumerate(items)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, where)
        if node.style:
            return Quoted(node.value)
        if quoted := re.fullmatch("[\u201c\u201e\u2018](.*)[\u201c\u201d\u2019]", node.value):
            return Quoted(quoted[1])
        return None if node.value in ("", "~", "null", "Null", "NULL") else node.value

    def _mapping(self, node: Any, where: Where) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in _rejoined_pairs(node) if node.flow_style else node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.refusal(key, "a key must be a word. Check the brackets.")
            is_users_name = where == ("variants",)
            name = key.value.strip() if is_users_name else clean_key(key.value)
            if name in mapping:
                first = self.lines[(*where, name)]
                message = f"`{shortened(name)}` is set here and on line {first}. Remove one."
                raise self.refusal(key, message)
            self._size += len(name)
            self.lines[(*where, name)] = key.start_mark.line + 1
            mapping[name] = self.value(value, (*where, name))
        merged = mapping.pop("<<", {})
        if not isinstance(merged, dict):
            raise self.refusal(node, "`<<` takes one alias of a mapping.")
        return merged | mapping

    def _rejoined_items(self, node: Any) -> Iterator[Any]:
        """Between brackets YAML cuts at every comma, also in `keep_pace(21, 8)` and `1,000`."""
        items = list(node.value)
        neighbours = list(pairwise(items))
        is_spaced = any(not _touch(a, b) for a, b in neighbours)
        for a, b in neighbours:
            if _is_thousands(a, b) and (is_spaced or b.value[0] == "0"):
                cure = f"Write {a.value}{b.value}, or put a space after the comma."
                raise self.refusal(b, f"`{a.value},{b.value}` could be one number or two. {cure}")
        items.reverse()
        while items:
            item = items.pop()
            while items and _is_open_call(item) and _is_plain(items[-1]):
                item = _joined(item, items.pop())
            yield item


def _rejoined_pairs(node: Any) -> list[tuple[Any, Any]]:
    """The same between braces, where what was cut off becomes a key with no value."""
    pairs: list[tuple[Any, Any]] = []
    for key, value in node.value:
        before = pairs[-1][1] if pairs and value.value == "" and _is_plain(key) else None
        if before and (_is_open_call(before) or _is_thousands(before, key)):
            pairs[-1] = pairs[-1][0], _joined(before, key)
        else:
            pairs.append((key, value))
    return pairs


def _is_plain(node: Any) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_open_call(node: Any) -> bool:
    return (
        _is_plain(node)
        and len(node.value) < 2_000
        and node.value.count("(") > node.value.count(")")
    )


def _touch(a: Any, b: Any) -> bool:
    return bool(b.start_mark.index - a.end_mark.index == 1)


def _is_thousands(a: Any, b: Any) -> bool:
    if not (_is_plain(a) and _is_plain(b) and _touch(a, b)):
        return False
    return bool(re.fullmatch(r"-?\d{1,3}(,\d{3}){1,6}", f"{a.value},{b.value}"))


def _joined(a: Any, b: Any) -> Any:
    comma = "," if _touch(a, b) else ", "
    return yaml.ScalarNode(a.tag, f"{a.value}{comma}{b.value}", a.start_mark, b.end_mark)
