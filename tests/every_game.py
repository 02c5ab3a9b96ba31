"""Every shipped game in machine code, against the rules as plain Python.

`python tests/every_game.py ARM64 [two|more]` fails unless that instruction set plays, and is right.
It starts no other process and needs no pytest, so that it can run under qemu.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from nosy import Fickle, Nosy, RememberedNosy, Sampler
from plain_race import Played, by_the_rules, in_slots, same_games
from support import play, rules_of, table_bytes

import simulator
from simulator.compiler.machine_code import instruction_set
from simulator.engine.pace import Pace
from simulator.games import GAMES
from simulator.strategies import (
    BankAt,
    ByDiceLeft,
    ByLivesLeft,
    GoHigh,
    HoldAt,
    JustEnough,
    KeepFew,
    KeepPace,
    LastStand,
    LeaderTax,
    LongShot,
    SafetyNet,
    StandOn,
    StopAt,
    TakeBacon,
    Underdog,
    WeighOdds,
    optimal_basic_dice,
    optimal_greedy,
    optimal_pig,
    optimal_race,
)
from simulator.tournament.state import State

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


class RememberedHog(TakeBacon):
    def choose(self, turn, choices):
        try:
            return super().choose(turn, choices)
        finally:
            pass


class RememberedZombie(StopAt):
    def should_roll(self, turn):  # nor does a loop over dice compile
        reds = sum(die.name == "red" for die in turn.state.runners)
        return super().should_roll(turn) and reds < 2


class Case(NamedTuple):
    game: object
    rules: dict
    bots: list  # the first is remembered, and the rest compile
    handicap: object = None
    solved: float | None = None  # the first player's chance, where `optimal` plays


DEBTS = {"bust_limit": 2, "bust_penalty": 7, "lowest_score": -60}
TIES = {"ties": "play_off", "catch": "beat", "catch_up": "one_turn"}
NOSY = [RememberedNosy, Nosy, Fickle]
SAMPLES = [
    Case(Sampler, DEBTS | TIES, NOSY),
    Case(Sampler, DEBTS | TIES | {"referees": True}, NOSY),
    Case(Sampler, {"first": 2, "least_bank": 5}, NOSY[:2]),
    Case(Sampler, {"referees": True, "finish": "exact"}, NOSY[::2]),
]
CASES = [
    *SAMPLES,
    Case("pig", {"target": 30}, [RememberedPig, optimal_pig.Optimal], solved=0.543316),
    Case("pig", {}, [RememberedPig, HoldAt, KeepPace], Underdog()),
    Case("big_pig", {"target": 40}, [RememberedPig, optimal_race.Optimal], solved=0.569744),
    Case("big_pig", {}, [RememberedPig, HoldAt, KeepPace, HoldAt], LeaderTax()),
    Case("greedy", {"target": 1500}, [RememberedGreedy, optimal_greedy.Optimal], solved=0.545100),
    Case("greedy", {"target": 4000}, [RememberedGreedy, BankAt, ByDiceLeft], SafetyNet(50)),
    Case("farkle", {"target": 1500}, [RememberedGreedy, optimal_race.Optimal], solved=0.560425),
    Case("farkle", {"target": 3000}, [RememberedGreedy, BankAt, ByDiceLeft, KeepFew, BankAt]),
    Case("pig", DEBTS | TIES | {"target": 20}, [RememberedPig, KeepPace]),
    Case("big_pig", {"rounds": 3}, [RememberedPig, HoldAt, KeepPace]),
    Case("hog", {}, [RememberedHog, LongShot]),
    Case("hog", {"preset": "classroom"}, [RememberedHog, JustEnough, TakeBacon]),
    Case("zombie_dice", {}, [RememberedZombie, ByLivesLeft]),
    Case("zombie_dice", {"green": 3, "red": 2}, [RememberedZombie, StopAt, LastStand]),
    Case("basic_dice", {}, [RememberedBasicDice, optimal_basic_dice.Optimal], solved=0.578197),
    Case("basic_dice", {}, [RememberedBasicDice, StandOn, WeighOdds, GoHigh]),
]


def played(case, pace=Pace.FASTEST, **keys):
    """Every run of this check goes through here."""
    field, start = in_slots(case.bots), State.__init__
    rules = case.rules | ({"handicap": case.handicap} if case.handicap else {})
    keys |= {"seed": SEED, "games": GAMES_EACH, "max_turns": MAX_TURNS}
    with patch.object(State, "__init__", lambda *args: start(*args[:4], pace)):
        results = play(case.game, field, rules=rules, players=len(field), **keys)
    run = results._stored.run
    # Or a slower way would have hidden the fault.
    assert run["audit"]["agreed"] or pace != Pace.FASTEST, run["audit"]
    ways = ["remembered", *["compiled"] * (len(field) - 1)]
    ways = ["python"] * len(field) if keys.get("no_compile") or pace == Pace.PLAIN else ways
    assert [entrant["plays"] for entrant in run["entrants"]] == ways, run["entrants"]
    return results


def hold_to_the_manual(case, recorded, out):
    game, bots = type(GAMES[case.game].scorer)(**case.rules), [cls() for cls in case.bots]
    for bot in bots:
        bot.prepare(rules_of(case.game, **case.rules), len(bots))
    players = [by_the_rules(game, bot) for bot in bots]
    same_games(recorded, out, lambda n: Played(game, players, SEED, n, MAX_TURNS, case.handicap))


def check(case, out):
    if case.solved:
        solution = simulator.solve(case.game, rules=case.rules, workers=0, quiet=True)
        assert abs(solution.first_player_wins - case.solved) < 1e-6, solution
    recorded = played(case, record_games=True, out=out / "fast")
    if case.game in ("pig", "big_pig", "greedy", "farkle"):
        hold_to_the_manual(case, recorded, out / "fast")
    else:
        plain = played(case, Pace.PLAIN, record_games=True, out=out / "plain")
        assert plain.games.collect().equals(recorded.games.collect())
        assert table_bytes(plain) == table_bytes(recorded)
    for keys in ({}, {"pace": Pace.ONE_BY_ONE}, {"no_compile": True}):
        results = played(case, **keys)
        assert table_bytes(results) == table_bytes(recorded), keys
        assert results.drama.equals(recorded.drama), keys


def check_league():
    """Its tables share their dice, but for those of the last bot, whose turns are repeated."""
    field = [RememberedPig, "keep_pace", "hold_at(9)", "hold_at(14)", "fixed_rolls"]
    keys = {"rules": {"target": 30}, "games": GAMES_EACH, "max_turns": MAX_TURNS}
    fast, slow = (play("pig", field, **keys, no_compile=way) for way in (False, True))
    assert fast._stored.run["audit"]["agreed"]
    assert table_bytes(fast) == table_bytes(slow)
    assert fast.drama.equals(slow.drama)


def main(expected, tables="all"):
    assert instruction_set().name == expected, f"{instruction_set().name} plays here"
    sizes = {"two": [2], "more": range(3, 9), "all": range(2, 9)}[tables]
    cases = [case for case in CASES if len(case.bots) in sizes]
    assert {case.game for case in cases} == {*GAMES, Sampler}
    # Under qemu the report would take longer than all the rest.
    with tempfile.TemporaryDirectory() as folder, patch("simulator.commands.finish.write_report"):
        os.environ["SIMULATOR_CACHE"] = folder  # so that all is compiled and solved afresh
        for number, case in enumerate(cases):
            print(f"{expected}: {case.game} for {len(case.bots)}", flush=True)
            check(case, Path(folder, f"run {number}"))
        if 2 in sizes:
            check_league()


if __name__ == "__main__":
    main(*sys.argv[1:])
