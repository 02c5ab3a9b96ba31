"""Every shipped game in machine code, against the rules as plain Python.

`python tests/every_game.py ARM64 [two|more]` fails unless that instruction set plays, and is right.
It starts no other process and needs no pytest, so that it can run under qemu.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from plain_race import play_game
from support import play, rules_of, table_bytes

import simulator
from simulator.bots.players.player import PythonPlayer
from simulator.compiler.machine_code import instruction_set
from simulator.engine.heartbeat import unwatched
from simulator.engine.narrator import Narrator
from simulator.engine.setting import Setting
from simulator.games import GAMES
from simulator.games.turn import new_position
from simulator.strategies import (
    BankAt,
    ByDiceLeft,
    GoHigh,
    HoldAt,
    KeepFew,
    KeepPace,
    LeaderTax,
    SafetyNet,
    StandOn,
    Underdog,
    WeighOdds,
    optimal_basic_dice,
    optimal_greedy,
    optimal_pig,
    optimal_race,
)

SEED, GAMES_EACH, MAX_TURNS = 1, 120, 500


# A `try` does not compile, so these have their answers remembered.
class RememberedPig(KeepPace):
    def should_roll(self, turn):
        try:
            return super().should_roll(turn)
        finally:
            pass


class RememberedGreedy(KeepFew):
    def keep(self, turn, options):
        try:
            return super().keep(turn, options)
        finally:
            pass


class RememberedBasicDice(GoHigh):
    def keep(self, turn):
        try:
            return super().keep(turn)
        finally:
            pass


class Case(NamedTuple):
    game: str
    rules: dict
    bots: list  # the first is remembered, and the rest compile
    handicap: object = None
    solved: float | None = None  # the first player's chance, where `optimal` plays


CASES = [
    Case("pig", {"target": 30}, [RememberedPig, optimal_pig.Optimal], solved=0.543316),
    Case("pig", {}, [RememberedPig, HoldAt, KeepPace], Underdog()),
    Case("big_pig", {"target": 40}, [RememberedPig, optimal_race.Optimal], solved=0.569744),
    Case("big_pig", {}, [RememberedPig, HoldAt, KeepPace, HoldAt], LeaderTax()),
    Case("greedy", {"target": 1500}, [RememberedGreedy, optimal_greedy.Optimal], solved=0.545100),
    Case("greedy", {"target": 4000}, [RememberedGreedy, BankAt, ByDiceLeft], SafetyNet(50)),
    Case("farkle", {"target": 1500}, [RememberedGreedy, optimal_race.Optimal], solved=0.560425),
    Case("farkle", {"target": 3000}, [RememberedGreedy, BankAt, ByDiceLeft, KeepFew, BankAt]),
    Case("basic_dice", {}, [RememberedBasicDice, optimal_basic_dice.Optimal], solved=0.578197),
    Case("basic_dice", {}, [RememberedBasicDice, StandOn, WeighOdds, GoHigh]),
]


class Counting(Narrator):
    def count_turn(self, seat, outcome, rolls):
        self.turn_ends[self._deals.slot(seat), rolls, self._setting.game.outcomes[outcome]] += 1


def plain_games(case):
    """For each game: facts as in `games.parquet`, and its turns by slot, rolls and outcome."""
    game, rules, bots = GAMES[case.game], rules_of(case.game, **case.rules), []
    for cls in case.bots:
        bots.append(cls())
        bots[-1].prepare(rules, len(case.bots))
    for number in range(GAMES_EACH):
        if game.is_race:
            race = type(game.scorer)(**case.rules)
            played, _ = play_game(race, lambda: bots, case.handicap, SEED, number, MAX_TURNS)
            facts = by_seat("score", played.scores) | by_seat("place", played.places())
            yield facts | {"turns": played.turns}, played.turn_ends
        else:
            position = new_position(game.turn, rules)
            players = {slot: PythonPlayer(bot, rules, position) for slot, bot in enumerate(bots)}
            setting = Setting(game, rules, len(bots), SEED, True, MAX_TURNS)
            narrator = Counting(setting, players, [""] * len(bots), unwatched(), len)
            narrator.turn_ends = Counter()
            assert narrator.narrate(number, position)
            facts = by_seat("place", narrator.board.places[: len(bots)].tolist())
            yield facts | {"turns": narrator.board.turns}, narrator.turn_ends


def by_seat(fact, values):
    return {f"{fact}_{seat}": value for seat, value in enumerate(values, start=1)}


def played(case, **keys):
    """Every run of this check goes through here."""
    field = [{"use": cls, "name": f"slot {slot}"} for slot, cls in enumerate(case.bots)]
    rules = case.rules | ({"handicap": case.handicap} if case.handicap else {})
    keys |= {"seed": SEED, "games": GAMES_EACH, "max_turns": MAX_TURNS}
    results = play(case.game, field, rules=rules, players=len(field), **keys)
    run = results._stored.run
    assert run["audit"]["agreed"], run["audit"]  # or a slower way would have hidden the fault
    ways = ["remembered", *["compiled"] * (len(field) - 1)]
    ways = ["python"] * len(field) if keys.get("no_compile") else ways
    assert [entrant["plays"] for entrant in run["entrants"]] == ways, run["entrants"]
    return results


def check(case, out):
    if case.solved:
        solution = simulator.solve(case.game, rules=case.rules, workers=0, quiet=True)
        assert abs(solution.first_player_wins - case.solved) < 1e-6, solution
    recorded, turn_ends = played(case, record_games=True, out=out), Counter()
    rows = recorded.games.collect().to_dicts()
    for row, (facts, ends) in zip(rows, plain_games(case), strict=True):
        assert facts.items() <= row.items(), f"Python has {facts}, and machine code {row}"
        turn_ends += ends
    lengths = recorded.turn_lengths.select("strategy", "rolls", "outcome", "turns").rows()
    assert {(int(name[5:]), rolls, end): turns for name, rolls, end, turns in lengths} == turn_ends
    for keys in ({}, {"no_compile": True}):
        assert table_bytes(played(case, **keys)) == table_bytes(recorded), keys


def main(expected, tables="all"):
    assert instruction_set().name == expected, f"{instruction_set().name} plays here"
    sizes = {"two": [2], "more": range(3, 9), "all": range(2, 9)}[tables]
    cases = [case for case in CASES if len(case.bots) in sizes]
    assert {case.game for case in cases} == set(GAMES)
    # Under qemu the report would take longer than all the rest.
    with tempfile.TemporaryDirectory() as folder, patch("simulator.commands.finish.write_report"):
        os.environ["SIMULATOR_CACHE"] = folder  # so that all is compiled and solved afresh
        for number, case in enumerate(cases):
            print(f"{expected}: {case.game} for {len(case.bots)}", flush=True)
            check(case, Path(folder, f"run {number}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
