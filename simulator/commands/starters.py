"""The files that `new-bot` and `new-game` write."""

import json
import os
from pathlib import Path

from simulator.common.words import camel_case
from simulator.games import Game
from simulator.games.families import FAMILIES

_BOTS = {
    "pig": '''\
    """Bank at a limit, unless only a long turn can still win."""

    limit: int = 18

    def should_roll(self, turn: PigTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.total < self.limit
''',
    "greedy": '''\
    """Bank at a limit, but always roll hot dice."""

    limit: int = 350

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.hot_dice or turn.total < self.limit
''',
    "hog": '''\
    """Throw a few dice, and one more when far behind."""

    dice: int = 5

    def choose(self, turn: HogTurn, choices: tuple[int, ...]) -> int:
        is_behind = turn.best_rival - turn.score > 20
        return min(self.dice + 1 if is_behind else self.dice, turn.rules.max_dice)
''',
    "zombie_dice": '''\
    """Bank at two shots, or at one with enough brains."""

    enough: int = 5

    def should_roll(self, turn: ZombieDiceTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.state.shots < (1 if turn.total >= self.enough else 2)
''',
    "race": '''\
    """Bank after a few rolls, unless only a long turn can still win."""

    rolls: int = 3

    def should_roll(self, turn: RaceTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.rolls < self.rolls
''',
    "basic_dice": '''\
    """Lead with a good enough hand, and follow until the best hand is beaten."""

    enough: int = 3

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        if turn.is_lead:
            return turn.count < self.enough
        return not turn.beats_best
''',
}
_GAME = '''\
    """Two dice score their pips. A 7 is a bust, and doubles bring a bonus."""

    dice = 2
    target = 150
    bonus: int = 5  # an annotated attribute is a house rule

    def score(self, throw: tuple[int, ...]) -> int:
        """`throw` has the faces, lowest first. Return points, 0 for a bust, WIPE, or Keeps."""
        if sum(throw) == 7:
            return 0
        if throw[0] == throw[-1]:
            return sum(throw) + self.bonus
        return sum(throw)
'''


def starter_bot(name: str, game: Game) -> str:
    family = FAMILIES[game.families[0]]
    base, turn = family.base.__name__, family.turn.__name__
    top = f"from simulator import {base}, {turn}\n\n\nclass {camel_case(name)}({base}):\n"
    return top + _BOTS[family.name]


def starter_config(name: str, game: Game) -> str:
    file = game.place[0] and Path(os.path.relpath(game.place[0], "configs")).as_posix()
    load = f"load: [{json.dumps(file)}]\n" if file else ""
    return (
        f"# {name} against the reference bot. `simulate list {game.name}` shows more rivals.\n"
        f"game: {game.name}\n{load}seed: 1\ngames: 1_000_000\n"
        f"strategies:\n  - {name}\n  - {game.reference_bot}\n"
    )


def starter_game(name: str) -> str:
    return f"from simulator import RaceGame\n\n\nclass {camel_case(name)}(RaceGame):\n{_GAME}"


def starter_game_config(name: str) -> str:
    return (
        f"# `simulate list {name}` shows its house rules, and the bots that can play it.\n"
        f"game: {name}\nload: [../games/{name}.py]\nseed: 1\ngames: 1_000_000\n"
        "compare:\n  bonus: [0]\n  catch_up: [one_turn]\n"
        "strategies:\n  - best_average\n  - hold_at(25)\n"
    )
