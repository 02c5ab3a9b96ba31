"""Steps per CPU-second of the environments, against those of Gymnasium's Blackjack."""

import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

import simulator

_STEPS, _PAIRS = 2_000, 15


def _any_legal(observation: Any) -> Any:
    return random.choice(observation["action_mask"].nonzero()[0])


def _one_seat(env: Any, policy: Callable[[Any], Any]) -> None:
    observation, _ = env.reset()
    for _ in range(_STEPS):
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        if terminated or truncated:
            observation, _ = env.reset()


def _every_seat(env: Any) -> None:
    """Only steps with an action count."""
    env.reset()
    for _ in range(_STEPS):
        env.step(_any_legal(env.last()[0]))
        if env.terminations[env.agent_selection] or env.truncations[env.agent_selection]:
            env.reset()


def _seconds(play: Callable[[], None]) -> float:
    began = time.process_time()
    play()
    return time.process_time() - began


def against_blackjack(game: str, against: str | None) -> tuple[float, float]:
    """The ratio, and our steps a second. Both act at random, and their resets count."""
    env = simulator.env(game, against=against)
    env.reset(seed=1)
    ours = partial(_one_seat, env, _any_legal) if against else partial(_every_seat, env)
    theirs = partial(_one_seat, gymnasium.make("Blackjack-v1"), lambda _: random.choice((0, 1)))
    pairs = [(_seconds(theirs), _seconds(ours)) for _ in range(_PAIRS)]
    ratio = statistics.median(blackjack / seconds for blackjack, seconds in pairs)
    return ratio, _STEPS / statistics.median(seconds for _, seconds in pairs)
