"""A trained policy as a bot."""

from collections.abc import Callable, Sequence
from typing import Any

from simulator.common.words import shortened
from simulator.config.values import shown
from simulator.errors import InputError
from simulator.games.basic_dice import BasicDiceStrategy
from simulator.games.board import CHOOSE, KEEP, SHOULD_ROLL
from simulator.games.families import IllegalAnswer
from simulator.games.race import RaceStrategy
from simulator.training.layout import Layout, Legal, Observation, RaceLayout

Policy = Callable[[Observation], Any]


def answer_for(action: Any, legal: Legal) -> int:
    try:
        return legal.index(action)
    except ValueError:
        allowed = shortened(", ".join(map(str, sorted(legal))), 200)
        raise IllegalAnswer(action, f"an action that `action_mask` allows: {allowed}") from None


class _Trained:
    _layout: Layout
    _policy: Policy

    def prepare(self, rules: Any, players: int) -> None:
        self._layout.require_fit(rules, players)

    def should_roll(self, turn: Any) -> bool:
        return bool(self._answer(turn, SHOULD_ROLL))

    def _answer(self, turn: Any, question: int) -> int:
        layout = self._layout
        legal = layout.legal(turn, question)
        return answer_for(self._policy(layout.observation(layout.numbers(turn), legal)), legal)


class _InARace(_Trained, RaceStrategy):
    def keep(self, turn: Any, options: Sequence[Any]) -> Any:
        return options[self._answer(turn, KEEP)]

    def choose(self, turn: Any, choices: Sequence[Any]) -> Any:
        return choices[self._answer(turn, CHOOSE)]


class _InBasicDice(_Trained, BasicDiceStrategy):
    def keep(self, turn: Any) -> Any:
        action = self._layout.legal(turn, KEEP)[self._answer(turn, KEEP)]
        return self._layout.actions[action][1]


def entrant_of(policy: Policy, layout: Layout) -> type[Any]:
    """It has the function's name and module, by which results and faults go."""
    if not callable(policy):
        wanted = "a function from an observation to an action"
        raise InputError(f"a policy must be {wanted}, but found {shown(policy)}.")
    name = getattr(policy, "__name__", "")
    members = {"_layout": layout, "_policy": staticmethod(policy)}
    members |= {"__module__": getattr(policy, "__module__", __name__), "__doc__": policy.__doc__}
    base = _InARace if isinstance(layout, RaceLayout) else _InBasicDice
    return type(name if name.isidentifier() else "policy", (base,), members)
