"""`simulator.env`."""

from collections.abc import Mapping
from importlib.util import find_spec
from inspect import isroutine
from typing import Any

from simulator.commands.arguments import match_of
from simulator.commands.progress import observer_for
from simulator.config import values
from simulator.errors import InputError
from simulator.games.board import MAX_PLAYERS


def env(
    game: Any, players: int = 2, rules: Mapping[str, Any] | None = None, against: Any = None
) -> Any:
    """A game as a PettingZoo `AECEnv`, or as a Gymnasium `Env` for one seat `against` a bot.

    The game and the bot are each a name, a class or an instance. They run in this process.
    """
    if not all(map(find_spec, ("greenlet", "gymnasium", "pettingzoo"))):
        raise InputError(
            "`simulator.env` needs Gymnasium, PettingZoo and greenlet. Install the simulator with "
            'its `env` extra: `pip install ".[env]"` in its folder.'
        )
    from simulator.training.environments import EverySeat, OneSeat
    from simulator.training.sitting import Sitting

    if isroutine(against):
        raise InputError("`against` must be a bot. `env.entrant(policy)` makes one of a function.")
    players = values.whole("players", players, 2, MAX_PLAYERS)
    with match_of(game, rules, None, observer_for(False), players=players, workers=0) as match:
        rival = None if against is None else match.sound_bot(against)
    if rival:
        return OneSeat(Sitting(match.setting(rotate=True), (rival.name, rival.recipe)))
    return EverySeat(Sitting(match.setting(), None))
