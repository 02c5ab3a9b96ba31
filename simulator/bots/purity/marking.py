"""Lists, dicts and sets on which a write leaves a mark, even if it is undone."""

from collections.abc import Callable
from typing import Any

WRITING_METHODS = (
    *("__setitem__", "__delitem__", "__iadd__", "__imul__", "__ior__", "__iand__", "__isub__"),
    *("__ixor__", "add", "append", "clear", "discard", "extend", "insert", "pop", "popitem"),
    *("remove", "reverse", "setdefault", "sort", "update", "difference_update"),
    *("intersection_update", "symmetric_difference_update"),
)


def _marking(write: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **named: Any) -> Any:
        self.was_written = True
        return write(self, *args, **named)

    return method


class _List(list[Any]): ...


class _Dict(dict[Any, Any]): ...


class _Set(set[Any]): ...


for _kind in (_List, _Dict, _Set):
    for _name in set(WRITING_METHODS) & set(dir(_kind)):
        setattr(_kind, _name, _marking(getattr(_kind, _name)))


def marking_writes(value: Any) -> Any:
    """The same value, made of those."""
    kind = type(value)
    if kind is dict:
        return _Dict(zip(value, map(marking_writes, value.values()), strict=True))
    if kind in (list, tuple):
        return (_List if kind is list else tuple)(map(marking_writes, value))
    return _Set(value) if kind is set else value
