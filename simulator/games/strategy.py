"""What every bot and handicap inherits: its parameters, and `prepare`."""

import inspect
import re
from inspect import Parameter
from typing import Any


def parameters(bot: type[Any]) -> dict[str, Parameter]:
    """The arguments of its `__init__`, then its annotated attributes, inherited ones first."""
    found = _init_parameters(bot)
    for ancestor in reversed(bot.__mro__):
        for name, kind in inspect.get_annotations(ancestor).items():
            if not name.startswith("_") and not re.match(r"(\w+\.)?ClassVar\b", str(kind)):
                default = getattr(bot, name, Parameter.empty)
                attribute = Parameter(
                    name, Parameter.KEYWORD_ONLY, default=default, annotation=kind
                )
                found.setdefault(name, attribute)
    return found


def _init_parameters(bot: type[Any]) -> dict[str, Parameter]:
    _, *arguments = inspect.signature(bot.__init__).parameters.values()
    return {a.name: a for a in arguments if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)}


def _bind(bot: type[Any], args: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    names = list(parameters(bot))
    if len(args) > len(names):
        raise TypeError(f"{bot.__name__} takes at most {len(names)} parameters, not {len(args)}")
    for name in named:
        if name not in names[len(args) :]:
            raise TypeError(f"{bot.__name__} has no parameter `{name}` left to set")
    return dict(zip(names, args, strict=False)) | named


class _TakesParameters(type):
    def __call__(cls: Any, *args: Any, **named: Any) -> Any:
        given = _bind(cls, args, named)
        bot = cls.__new__(cls)
        for_init = {name: given[name] for name in _init_parameters(cls) if name in given}
        attributes = {name: value for name, value in given.items() if name not in for_init}
        vars(bot).update(attributes, _called_with=(args, named))
        bot.__init__(**for_init)
        return bot


class Strategy(metaclass=_TakesParameters):
    _called_with: tuple[tuple[Any, ...], dict[str, Any]]

    def __init__(self, *args: Any, **named: Any) -> None:
        """Set parameters by name, for a subclass that calls `super().__init__(n=25)`."""
        inherited = [name for name in parameters(type(self)) if hasattr(type(self), name)]
        vars(self).update(zip(inherited, args, strict=False), **named)

    def prepare(self, rules: Any, players: int) -> None:
        """Build tables before play, in ordinary Python. Every game starts from the result."""
