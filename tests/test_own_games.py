"""A designer's own games and handicaps, through the commands."""

import itertools
import json
import re
from abc import ABC
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pytest
from support import csv_files, deciding, play, rules_of, table_bytes

import simulator
from simulator import Handicap, InputError, Keep, RaceGame, RaceStrategy, RaceTurn, StatefulGame
from simulator.common.places import SHIPPED_BOTS
from simulator.games import Farkle, Greedy, Pig

BIG_PIG = '''
    from simulator import RaceGame


    class BigPig(RaceGame):
        """Pig in which doubles score twice."""

        dice: int = 2
        snake_eyes: int = 25

        def score(self, throw):
            low, high = throw
            if low == high:
                return self.snake_eyes if low == 1 else 4 * low
            return 0 if low == 1 else low + high
'''


def game_source(*lines, rules="pass"):
    """`rules` is line 3, and the lines of `score` start on line 5."""
    body = "".join(f"        {line}\n" for line in lines)
    top = "from simulator import *; import os, random\nclass Mine(RaceGame):"
    return f"{top}\n    {rules}\n    def score(self, throw):\n{body}"


def going_to(state, dice=1):
    """A game with a state. `hand` is line 6, and `score` line 7."""
    return f"""
        from simulator import *; import typing
        class State(typing.NamedTuple): a: int = 0; b: tuple = ()
        class Mine(StatefulGame):
            "A game."
            def starts(self): return [State()]
            def hand(self, state): return {dice} * Die(range(1, 7))
            def score(self, throw, state): return 0 if 1 in throw else Keep(1, then={state})
    """


def handicap_source(*lines):
    """The lines of `on_bank` start on line 4."""
    body = "".join(f"        {line}\n" for line in (*lines, "return turn.total + 1"))
    top = "from simulator import *; import random; SEEN = []\nclass Aid(Handicap):"
    return f"{top}\n    def on_bank(self, turn):\n{body}"


ONE_DIE = "return throw[0] * (throw[0] > 1)"


@pytest.mark.slow
def test_a_game_in_a_file_plays_as_the_shipped_one_and_hides_it(write, simulate):
    write("mine.py", BIG_PIG)
    config = "game: big_pig\nseed: 1\ngames: 3000\nstrategies: [hold_at, bank_at(30)]\n"
    config += "compare: {snake_eyes: [50]}\n"
    simulate("run", write("shipped.yaml", config))
    assert (
        "hides the shipped game"
        in simulate("run", write("own.yaml", f"{config}load: mine.py")).stderr
    )
    assert csv_files("results/own") == csv_files("results/shipped")
    assert simulator.load("results/own").effects["variant"][0] == "snake_eyes=50"


@pytest.mark.slow
def test_results_of_an_own_game_need_its_file_no_more(write, simulate):
    write("games/mine.py", game_source(ONE_DIE))
    write("games/aid.py", handicap_source())
    play("mine", ["hold_at"], compare={"handicap": ["aid", "safety_net(0)"]}, out="out")
    for file in Path("games").iterdir():
        file.unlink()
    assert "Mine: " in Path(simulate("report", "out").stdout.strip()).read_text("utf-8")
    assert "by the handicap" not in simulate("replay", "out", 1).stdout
    assert re.search(r"banks \d+, \+1 by the handicap", simulate("replay", "out", 201).stdout)
    assert re.search(r"bust, \+\d+ by the handicap", simulate("replay", "out", 401).stdout)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("file", "edit"), [("mine", ("> 1", "> 2")), ("aid", ("total + 1", "total + 9"))]
)
def test_an_edit_to_a_game_or_a_handicap_is_always_seen(file, edit, write):
    write("games/mine.py", game_source(ONE_DIE))
    write("games/aid.py", handicap_source())
    before = play("mine", ["hold_at"], rules={"handicap": "aid"}, out="out")
    path = Path("games", f"{file}.py")
    path.write_text(path.read_text().replace(*edit))
    after = play("mine", ["hold_at"], rules={"handicap": "aid"}, out="out")
    assert after.summary["mean_turns"].item() != before.summary["mean_turns"].item()
    assert table_bytes(simulator.load("out.1")) == table_bytes(before)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["mine", "aid"])
def test_so_is_an_edit_to_a_file_that_they_read_from_the_working_folder(file, write, simulate):
    read = "\nN = int(open('data/n.txt').read())"
    write("games/mine.py", game_source("return N * (throw[0] > 1)") + read * (file == "mine"))
    write("games/aid.py", handicap_source("return turn.total + N") + read)
    write("data/n.txt", "3")
    game, keys = ("mine", {}) if file == "mine" else ("pig", {"rules": {"handicap": "aid"}})
    before = play(game, ["hold_at"], out="out", **keys)
    assert "Warning" not in simulate("replay", "out", 1).stdout
    write("data/n.txt", "9")
    assert "Warning: the rules name `data/n.txt`" in simulate("replay", "out", 1).stdout
    after = play(game, ["hold_at"], out="out", **keys)
    assert after.summary["mean_turns"].item() < before.summary["mean_turns"].item()


class Plain(RaceGame):
    sides: int = 6

    def score(self, throw):
        return throw[0] * (1 < throw[0] <= self.sides)


class TableInInit(Plain):
    def __init__(self, **rules):
        super().__init__(**rules)
        self.points = {face: face for face in range(2, self.sides + 1)}

    def score(self, throw):
        return self.points.get(throw[0], 0)


class ArgumentOfInit(TableInInit):
    def __init__(self, sides=6):
        self.sides, self.points = sides, {face: face for face in range(2, sides + 1)}


@dataclass
class TableInPostInit(TableInInit):
    sides: int = 6

    def __post_init__(self):
        TableInInit.__init__(self)


class CachedTable(Plain):
    points = cached_property(lambda self: {face: face for face in range(2, self.sides + 1)})
    score = TableInInit.score


@pytest.mark.slow_cases
@pytest.mark.parametrize("game", [TableInInit, ArgumentOfInit, TableInPostInit, CachedTable])
def test_what_a_game_works_out_from_a_rule_follows_that_rule(game):
    keys = {"strategies": ["hold_at"], "compare": {"sides": [4]}}
    expected = play(Plain, **keys)
    assert expected.summary["mean_turns"].n_unique() == 2
    assert table_bytes(play(game, **keys)) == table_bytes(expected)


def test_faces_may_follow_from_a_rule_only_as_a_property():
    class Computed(Plain):
        faces = property(lambda self: range(1, self.sides + 1))

    class Assigned(Plain):
        def __init__(self):
            self.faces = range(1, self.sides + 1)

    expected = play(Plain, rules={"sides": 8, "faces": [*range(1, 9)]})
    assert table_bytes(play(Computed, rules={"sides": 8})) == table_bytes(expected)
    with pytest.raises(InputError, match="`faces` is a house rule, but the game sets it"):
        play(Assigned, rules={"sides": 8})


@pytest.mark.slow
def test_scoring_is_heeded_in_any_subclass_of_greedy():
    @dataclass(frozen=True)
    class Frozen(Greedy):
        target: int = 3000

    class Generous(Greedy, ABC):
        target, scoring = 3000, {"single_one": 500}
        handicap: str = "underdog(50, 300)"

    keys = {"strategies": ["bank_at"], "compare": {"scoring.single_five": [200]}}
    rules = {"target": 3000}
    assert table_bytes(play(Frozen, **keys)) == table_bytes(play("greedy", **keys, rules=rules))
    rules |= {"scoring.single_one": 500, "handicap": "underdog(50, 300)"}
    assert table_bytes(play(Generous, **keys)) == table_bytes(play("greedy", **keys, rules=rules))


def test_a_handicap_with_neither_method_is_refused(write):
    write("strategies/aid.py", handicap_source().replace("on_bank", "on_banked"))
    with pytest.raises(InputError, match="line 2: the handicap does nothing"):
        play(rules={"handicap": "aid"})


@pytest.mark.slow
def test_games_handicaps_and_bots_made_in_python(folder):
    class Sevens(RaceGame):
        dice = 2
        bonus: float = 1.5
        style: str = "plain"

        def score(self, throw):
            return 0 if sum(throw) == 7 else int(sum(throw) * self.bonus)

    class Nothing(Handicap):
        def on_bank(self, turn):
            return turn.total

        def on_bust(self, turn):
            return 0

    class Reader(RaceStrategy):
        def should_roll(self, turn):
            return turn.total < 20 * turn.rules.bonus and turn.rules.style == "plain"

    keys = {"rules": {"catch_up": "chase", "catch": "match"}, "games": 3000, "workers": 1}
    plain = play(Sevens(bonus=2), [Reader, "hold_at"], **keys)
    keys["rules"] |= {"bonus": 2, "handicap": Nothing}
    assert table_bytes(play(Sevens, [Reader, "hold_at"], **keys, out="out")) == table_bytes(plain)
    assert repr(plain).startswith("Sevens: 3,000 games")


@pytest.mark.slow
def test_the_shipped_games_can_be_subclassed():
    class ShortPig(Pig):
        target = 30

    class SixDice(Greedy):
        dice = 6

    class ThreeDicePig(Pig):
        dice = 3

    assert table_bytes(play(ShortPig)) == table_bytes(play("pig", rules={"target": 30}))
    assert table_bytes(play(Farkle, ["bank_at"])) == table_bytes(play("farkle", ["bank_at"]))
    five, six = (play(game, ["bank_at"]).summary["mean_turns"].item() for game in (Greedy, SixDice))
    assert six < five
    assert "wiped" not in play(ThreeDicePig).turn_lengths["outcome"]


def test_farkle_scores_as_the_box_does():
    rules = rules_of("farkle")
    assert (
        sum(not rules.options(throw) for throw in itertools.product(range(1, 7), repeat=6)) == 1080
    )
    best = {
        **{"111234": 300, "222346": 200, "444423": 1000, "666662": 2000, "333333": 3000},
        **{"123456": 1500, "223344": 1500, "444466": 1500, "222333": 2500, "234566": 50},
        **{"11115": 1050, "22233": 200},
    }
    assert {dice: rules.options(tuple(map(int, dice)))[0].points for dice in best} == best


@pytest.mark.parametrize(
    ("scoring", "best"),
    [
        ({"doubling": True}, {"222234": 400, "555552": 2000, "111111": 2400, "222233": 1500}),
        ({"small_straight": 750}, {"123452": 750, "234565": 800, "23456": 750, "123466": 100}),
        ({"no_score": 500}, {"223466": 500, "22346": 0, "223465": 50}),
    ],
)
def test_more_of_farkles_scoring(scoring, best):
    rules = rules_of("farkle", scoring=scoring)
    options = {dice: rules.options(tuple(map(int, dice))) for dice in best}
    assert {dice: found[0].points if found else 0 for dice, found in options.items()} == best
    assert "no_score" not in scoring or options["223466"] == ((500, 6, True),)


def test_a_throw_may_be_safe_and_score_nothing_and_have_ten_dice():
    class Sixes(RaceGame):
        dice, rounds = 10, 1

        def score(self, throw):
            return Keep(throw.count(6)) if throw.count(1) < 3 else 0

    lengths = play(Sixes, ["hold_at(0)"], games=20_000, max_turns=1).turn_lengths
    safe = (5**10 + 10 * 5**9 + 45 * 5**8) / 6**10
    banked = lengths.filter(outcome="banked", rolls=1)["turns"].sum()
    assert banked / lengths["turns"].sum() == pytest.approx(safe, abs=0.015)


class Older(RaceGame):
    """It was written before the race had rules of these names."""

    rounds: int = 2
    ties, bust_limit = "are lucky", 1
    lowest_score = property(lambda self: 3)

    def score(self, throw):
        points = [face * self.rounds * self.bust_penalty() for face in throw if self.ties]
        return max(*points, self.lowest_score) * all(face > self.bust_limit for face in throw)

    def bust_penalty(self):
        return 1


@pytest.mark.slow
def test_a_game_keeps_its_own_attribute_that_is_named_like_a_rule():
    class Same(RaceGame):
        factor: int = 2

        def score(self, throw):
            return throw[0] * self.factor * (throw[0] > 1)

    class Counting(Same):
        rounds = 3

        def score(self, throw):
            return sum(super(Counting, self).score(throw) for _ in range(self.rounds))

    assert table_bytes(play(Older)) == table_bytes(play(Same))
    expected = table_bytes(play(Same, rules={"factor": 6}))
    assert table_bytes(play(Older, rules={"rounds": 6})) == table_bytes(play(Counting)) == expected
    assert (RaceTurn(game=Older).rules.rounds, RaceTurn(game=Counting).need) == (2, 100)


def test_an_eight_sided_die_is_a_house_rule():
    rules = {"preset": "classic", "faces": [1, 2, 3, 4, 5, 6, 7, 8], "target": 1}
    assert play("pig", rules=rules, games=40_000).seats["win_rate"][0] == pytest.approx(
        8 / 9, abs=0.007
    )


@pytest.mark.slow
def test_very_long_turns_count_in_full():
    class Marathon(RaceGame):
        faces = tuple(range(400))
        target = 10**6

        def score(self, throw):
            return int(throw[0] > 0)

    keys = {"games": 200, "max_turns": 20}
    results = play(Marathon, ["hold_at(1000000)"], **keys)
    assert results.summary["rolls_per_turn"].item() == pytest.approx(400, rel=0.08)
    assert table_bytes(results) == table_bytes(
        play(Marathon, ["hold_at(1000000)"], **keys, no_compile=True)
    )


@pytest.mark.slow
def test_who_may_enter(write):
    write("bots/a.py", deciding("Piggy"))
    write("bots/b.py", deciding("Grabby", game="Greedy"))
    write("bots/c.py", deciding("Racer", game="Race"))
    write("bots/d.py", game_source(ONE_DIE))

    def entered(game, *names):
        return set(play(game, names, load=["bots"], games=2).standings["strategy"])

    assert entered("pig", "all") == {"piggy"}
    assert entered("greedy", "all") == {"grabby"}
    assert entered("mine", "all") == entered("farkle", "all") == {"piggy", "grabby", "racer"}
    assert entered("pig", "racer") == {"racer"}
    for name, refusal in {"grabby": "plays Greedy, not Pig", "underdog": "is a handicap"}.items():
        with pytest.raises(InputError, match=refusal):
            entered("pig", name)


BAD_GAMES = {
    "raises": (
        game_source("return 6 // (throw[0] - 4) ** 2"),
        r"line 5: for the throw \(4,\), ZeroDiv",
    ),
    "hangs": (
        game_source("while throw == (3,): pass", ONE_DIE),
        r"line 5: for the throw \(3,\), `score` took over",
    ),
    "exits": (
        game_source("throw == (5,) and os._exit(0)", ONE_DIE),
        r"line 5: for the throw \(5,\), it called os._exit",
    ),
    "forgets to return": (
        game_source("if throw[0] < 6: return throw[0] - 1"),
        r"line 4: for the throw \(6,\), `score` returns None",
    ),
    "returns text": (game_source("return 'six'"), r"\(1,\), `score` returns 'six'"),
    "returns a bool": (game_source("return throw[0] > 1"), r"\(1,\), `score` returns False"),
    "returns a fraction": (game_source("return throw[0] / 2"), r"\(1,\), `score` returns 0.5"),
    "returns less than nothing": (
        game_source("return 3 - throw[0]"),
        r"\(4,\), `score` offers -1 points",
    ),
    "offers without end": (game_source("while True: yield Keep(1)"), "over 250 options"),
    "is left to chance": (game_source("return random.randint(0, 9)"), "two different answers"),
    "keeps dice not thrown": (
        game_source("return Keep(5, dice=(1, 1))"),
        r"\(1,\), a `Keep` sets aside \(1, 1\)",
    ),
    "never scores": (game_source("return 0"), "line 4: nothing scores"),
    "never banks": (
        game_source("return [Keep(2, must_roll=True)] * (throw[0] > 1)"),
        r"line 2\), so nobody can bank",
    ),
    "cannot reach its least bank": (
        game_source(
            "return [Keep(2, throw)] * (throw[0] > 1)", rules="hot_dice, least_bank = False, 3"
        ),
        "`least_bank` of 3",
    ),
    "never ends a turn": (
        game_source("return throw[0]"),
        r"line 4: for the throw \(1,\), a turn need never end",
    ),
    "has too many dice": (
        game_source(ONE_DIE, rules="dice = 31"),
        "line 2: `dice` must be a whole number from 1 to 30",
    ),
    "has too many throws": (
        game_source(ONE_DIE, rules="dice, faces = 8, range(20)"),
        "3,108,104 different throws, and the limit is 3,000,000",
    ),
    "has no faces": (game_source(ONE_DIE, rules="faces = ()"), "a die needs a face"),
    "misspells a rule": (
        game_source(ONE_DIE, rules="targett = 50"),
        "line 3: `targett` .* `target`",
    ),
    "misspells an annotated rule": (game_source(ONE_DIE, rules="taget: int = 50"), "`target`"),
    "sets what is no rule": (game_source(ONE_DIE, rules="sides = 20"), "line 3: `sides` is no"),
    "has a handicap's method": (game_source(ONE_DIE, rules="on_bank = abs"), "`Handicap`"),
    "takes a name": (game_source(ONE_DIE, rules="finish_line: int = 9"), "line 3: `finish_line`"),
    "counts its faces": (game_source(ONE_DIE, rules="faces = 8"), "line 3: `faces` must be a list"),
    "works out 31 dice": (game_source(ONE_DIE, rules="dice = property(lambda _: 31)"), "1 to 30"),
    "has a rule of no kind": (
        game_source(ONE_DIE, rules="prizes: dict = {}"),
        "line 3: `prizes` is annotated",
    ),
    "has a bad default": (
        game_source(ONE_DIE, rules="finish = 'exceed'"),
        "line 2: `finish` cannot be `exceed`",
    ),
    "cannot be imported": (game_source("return ("), "line 5: SyntaxError"),
    "counts without end": (going_to("State(state.a + 1)"), "line 7: .*`a` keeps growing.* 500 "),
    "lists without end": (going_to("State(0, (*state.b, 1))"), "line 7: .*`b` keeps growing.* 100"),
    "cannot be hashed": (going_to("State(0, [1])"), "line 7: .* cannot be hashed .* Use tuples"),
    "has too many states": (
        going_to("State(0, (*state.b, *throw)[-8:])"),
        "line 7: .* over 50,000 states",
    ),
    "has too many throws in all": (going_to("State(0, throw)", 11), "line 7: .* 3,000,000 throws"),
    "has no named state": (going_to("5"), "line 7: .* must be a `NamedTuple`"),
    "has a state and sets `hot_dice`": (
        going_to("state").replace('"A game."', "hot_dice = False"),
        "line 4: `hot_dice` is no house rule",
    ),
    "has a state and the wrong base": (
        going_to("state").replace("StatefulGame", "RaceGame"),
        "subclasses `StatefulGame`",
    ),
    "throws no dice": (going_to("state", "'six' or 1"), "line 6: .* is not dice"),
}


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", BAD_GAMES)
def test_a_bad_game_is_refused_before_play_with_its_line_and_throw(case, write):
    source, says = BAD_GAMES[case]
    write("games/mine.py", source)
    with pytest.raises(InputError, match=rf"mine\.py.*{says}|{says}.*mine\.py"):
        play("mine", workers=int(case in ("hangs", "exits")), bot_timeout=1, out="out")
    assert not Path("out").exists()


@pytest.mark.parametrize("no_compile", [False, True])
@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("self.banks = 1", "keeps state, in `self.banks`"),
        ("turn.total > 90 and SEEN.append(1)", "keeps state, in `SEEN`"),
        ("turn.total > 90 and turn.random()", "draws random numbers"),
        ("turn.total > 90 and random.randint(1, 2)", "draws random numbers"),
    ],
)
def test_a_handicap_that_keeps_state_or_draws_lots_is_refused(line, says, no_compile, write):
    write("strategies/aid.py", handicap_source(line))
    with pytest.raises(InputError, match=rf"aid\.py, line 4: the handicap {says}"):
        play(rules={"handicap": "aid"}, no_compile=no_compile)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("return turn.total / 2", "line 4: it returned .*whole number"),
        ("1 // turn.score", "line 4: ZeroDiv"),
    ],
)
def test_a_handicap_that_fails_is_blamed_and_no_bot_is(line, says, write):
    write("strategies/aid.py", handicap_source(line))
    with pytest.raises(simulator.RunError, match=f"the handicap `aid` failed: .*{says}"):
        play(rules={"handicap": "aid"}, on_fault="disqualify")


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        (
            "rules: {head_start: [0, 4]}\nplayers: [2, 3]",
            r"line 3: `head_start: \[0, 4\]` is for 2 seats, but 3",
        ),
        ("rules: {head_start: 51}\nplayers: 3", "line 3: .* starts seat 3 of 3 on 102, across"),
        ("compare: {head_start: [4, 101]}", "line 3: .* across the finish line"),
        ("rules: {head_start: -1}", "line 3: `head_start` must be a whole number from 0"),
        ("rules: {handicap: underdgo}", "line 3: no handicap is called .* Did you mean `underdog`"),
        ("rules: {handicap: underdog(gapp=3)}", "line 3: .* Did you mean `gap`"),
        ("rules: {handicap: hold_at}", "line 3: `hold_at` is a bot, not a handicap"),
    ],
)
def test_a_bad_head_start_or_handicap_is_refused(rules, says, write):
    with pytest.raises(InputError, match=says):
        simulator.run(write("c.yaml", f"game: pig\nstrategies: [hold_at]\n{rules}"), workers=0)


def test_variants_are_named_after_head_starts_and_handicaps():
    compare = {
        "head_start": [4, [0, 9]],
        "handicap": ["Underdog(30)", {"use": "leader_tax", "params": {"gap": 5}}],
    }
    assert play(compare=compare).summary["variant"].to_list() == [
        *("base", "head_start=4", "head_start=[0, 9]"),
        *("handicap=underdog(30)", "handicap=leader_tax(5)"),
    ]


@pytest.mark.slow
def test_a_forced_option_says_so():
    class Gamble(RaceGame):
        def score(self, throw):
            return [Keep(9, must_roll=True), Keep(2)] * (throw[0] > 1)

    class Careful(RaceStrategy):
        def keep(self, turn, options):
            return min(options, key=lambda option: option.must_roll)

        def should_roll(self, turn):
            return False

    assert play(Gamble, [Careful]).turn_lengths["rolls"].max() == 1


@pytest.mark.slow
def test_a_new_game_works_with_every_command(folder, simulate):
    simulate("new-game", "Lucky Sevens")
    simulate("new-bot", "rookie", "--game", "lucky_sevens")
    assert "busts 16.7%" in simulate("check", "games/lucky_sevens.py").stdout
    assert "a Lucky Sevens bot" in simulate("check", "strategies/rookie.py").stdout
    assert "Legal: yes, in Lucky Sevens" in simulate("check", SHIPPED_BOTS / "underdog.py").stdout
    assert re.search(r"bonus +5 +a whole number", simulate("list").stdout)
    for config in ("lucky_sevens", "rookie"):
        assert "Lucky Sevens: " in simulate("run", f"configs/{config}.yaml", "--games", 1000).stdout
    quick = "--seed", 1, "--margin", 0.02, "--json", "--rule", "bonus=9", "--rule", "head_start=0,5"
    duel = simulate("duel", "lucky_sevens", "rookie(1)", "best_average", *quick)
    assert json.loads(duel.stdout)["verdict"] == "worse"
    tuned = simulate(
        "tune", "lucky_sevens", "rookie", "--param", "rolls=1,5", "--against", "hold_at", *quick
    )
    assert json.loads(tuned.stdout)["best"] == {"rolls": 5}
    assert "shipped game" in simulate("new-game", "farkle", status=2).stderr


class TwoCalls(StatefulGame):
    """The player calls twice, and wins at once unless the calls match."""

    target = 1

    def starts(self):
        return [Calls()]

    def choices(self, calls):
        if calls.first is None:
            return {call: Calls(call) for call in ("heads", "tails")}
        won = Keep(1, must_bank=True)
        return {call: 0 if call == calls.first else won for call in ("heads", "tails")}


class Calls(NamedTuple):
    first: str | None = None


class Tosser(RaceStrategy):
    def choose(self, turn, choices):
        return choices[turn.random() < 0.5]


def test_two_questions_with_no_throw_between_them_draw_apart():
    results = play(TwoCalls, [Tosser()], games=4000, seating="fixed")
    assert results.seats["win_rate"][0] == pytest.approx(2 / 3, abs=0.03)
