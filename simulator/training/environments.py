"""A sitting behind PettingZoo's interface, and behind Gymnasium's."""

import warnings
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import spaces

from simulator.common.words import suggestion
from simulator.config.values import shown
from simulator.errors import InputError
from simulator.training.entrant import Policy, entrant_of
from simulator.training.layout import Observation
from simulator.training.sitting import Sitting, checked_seed

_LARGEST = 2**53  # no rule limits a score or a turn's total
Info = dict[str, Any]


class _Environment:
    render_mode: str | None = None

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self.fields, self.actions = sitting.layout.fields, sitting.layout.actions
        self.metadata = {"name": sitting.setting.game.name, "render_modes": []}

    def entrant(self, policy: Policy) -> type[Any]:
        """A bot that plays `policy`, which is a function from an observation to an action."""
        return entrant_of(policy, self._sitting.layout)

    def _spaces(self) -> tuple[Any, Any]:
        numbers = spaces.Box(-_LARGEST, _LARGEST, (len(self.fields),), np.int64)
        mask = spaces.Box(0, 1, (len(self.actions),), np.int8)
        actions = spaces.Discrete(len(self.actions))
        return spaces.Dict(observation=numbers, action_mask=mask), actions


def _reward(result: Info) -> float:
    return float(result.get("place") == 1)


def _ending(result: Info) -> tuple[bool, bool]:
    """Whether the game was terminated, and whether it was truncated."""
    return "place" in result, "place" not in result


class EverySeat(_Environment, pettingzoo.AECEnv[str, Observation, Any]):  # type: ignore[misc]
    """`player_0` has the first seat in every game."""

    def __init__(self, sitting: Sitting) -> None:
        super().__init__(sitting)
        self.possible_agents = [f"player_{seat}" for seat in range(sitting.setting.players)]
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = {}, {}
        self.agent_selection = self.possible_agents[0]
        for agent in self.possible_agents:
            self.observation_spaces[agent], self.action_spaces[agent] = self._spaces()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> Observation:
        if agent not in (agents := self.possible_agents):
            raise InputError(f"there is no agent {shown(agent)}. {suggestion(str(agent), agents)}")
        return self._sitting.observation(agents.index(agent))

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        self._sitting.next_game(checked_seed(seed))
        self.agents = agents = self.possible_agents.copy()
        self.rewards, self._cumulative_rewards = (dict.fromkeys(agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(agents, False) for _ in range(2))
        self.infos: dict[str, Info] = {agent: {} for agent in agents}
        self.agent_selection = agents[self._sitting.seat]

    def step(self, action: Any) -> None:
        sitting = self._sitting
        if self.agents and not sitting.legal:
            self._was_dead_step(action)
            return
        sitting.act(action)
        self.agent_selection = self.agents[sitting.seat]
        for seat, agent in enumerate(() if sitting.legal else self.agents):
            self.infos[agent] = result = sitting.result(seat)
            self.rewards[agent] = self._cumulative_rewards[agent] = _reward(result)
            self.terminations[agent], self.truncations[agent] = _ending(result)


class OneSeat(_Environment, gymnasium.Env[Observation, Any]):
    """The learner takes each seat in turn, as an entrant does in a run."""

    def __init__(self, sitting: Sitting) -> None:
        super().__init__(sitting)
        self.observation_space, self.action_space = self._spaces()

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=(seed := checked_seed(seed)))
        self._sitting.next_game(seed)
        return self._seen()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        sitting = self._sitting
        try:
            sitting.act(action)
        except InputError:
            if not sitting.legal or action not in self.action_space:
                raise
            return self._forfeit()
        observation, info = self._seen()
        if sitting.legal:
            return observation, 0.0, False, False, info
        result = sitting.result(sitting.seat)
        return observation, _reward(result), *_ending(result), info | result

    def _seen(self) -> tuple[Observation, Info]:
        observation = self._sitting.observation(self._sitting.seat)
        return observation, {"action_mask": observation["action_mask"]}

    def _forfeit(self) -> tuple[Observation, float, bool, bool, Info]:
        """Gymnasium lets no action of the space raise an error, and its checker tries them."""
        message = "an action that `action_mask` rules out was taken, so that game is lost."
        warnings.warn(message, stacklevel=3)
        self._sitting.legal = ()
        observation, info = self._seen()
        return observation, 0.0, True, False, info
