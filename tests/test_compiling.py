"""Bots as people write them: each plays the same compiled or not, and compiles if it can."""

import json
import os
import re
from pathlib import Path
from typing import ClassVar

import pytest
from support import bot_source, csv_files, deciding, play, table_bytes

from simulator import InputError, PigStrategy, RunError
from simulator.bots.purity.reset import Resetter
from simulator.compiler.user_code import UserCode

TOP = (
    "import enum, math, random, re, types, numpy as np, polars as pl; "
    "from simulator.strategies import HoldAt; BYTES = np.full(4, 255, np.uint8); "
    "TABLE = np.arange(25); LIMITS = {'usual': 20}; halved = lambda n: n // 2"
)
RIVALS = {"zombie_dice": "stop_at", "pig": "hold_at", "greedy": "bank_at", "basic_dice": "stand_on"}
FAULT = "a fault"
pure_and_with_state = pytest.mark.parametrize("has_state", [False, True], ids=["pure", "state"])


def outcome(game="pig", **keys):
    """The tables, or the fault."""
    field = ["mine", RIVALS[game], f"{RIVALS[game]}(3)"][: keys.get("players", 2)]
    try:
        return table_bytes(play(game, field, **{"games": 300, **keys}))
    except RunError as error:
        return str(error).replace(" --no-compile", "").partition("\n")[0]


def both_ways(source, write, game="pig", **keys):
    """What run.json says of the bot. For a fault, `plays` is FAULT."""
    write("strategies/mine.py", source)
    fast = outcome(game, out="out", **keys)
    assert fast == outcome(game, no_compile=True, **keys)
    if isinstance(fast, str):
        return {"plays": FAULT, "fault": fast}
    entrant = json.loads(Path("out/run.json").read_text())["entrants"][0]
    assert entrant["compiled"] == (entrant["plays"] == "compiled")
    return entrant


def rarely(start, lines, has_state, more=""):
    """A bot that runs `lines`, from line 10, only late in a game. They may set `limit`."""
    rare = "".join(f"        {line}\n" for line in lines.split("\n"))
    body = (
        f"def prepare(self, rules, players):\n    self.asked = 0; {start}\n"
        f"def should_roll(self, turn):\n    {'self.asked += 1' if has_state else 'pass'}\n"
        f"    limit = 20 + self.asked % 2\n    if turn.turn_number > 12:\n{rare}"
        f"    return bool(turn.total < limit) and not turn.would_lead\n{more}"
    )
    return bot_source("Mine", body, TOP)


COMPILES = {
    "state": """
        limit: int = 12
        _asked = 0
        def should_roll(self, turn):
            self._asked += 1
            self.limit += self._asked % 3 == 0
            return turn.total < self.limit and not turn.would_lead
    """,
    "helpers": """
        def __init__(self, bold=1.5):
            self.bold = bold
        @property
        def limit(self):
            return 12 * self.bold
        @staticmethod
        def gap(turn):
            return turn.best_rival - turn.score
        def wanted(self, turn, per=8):
            return self.limit + halved(self.gap(turn)) // per
        def should_roll(self, turn):
            return turn.total < self.wanted(turn, per=3) and not turn.would_lead
    """,
    "tables": """
        steps = [15, 18, 21]
        def prepare(self, rules, players):
            self.table = np.full((300, 300), 20) - np.arange(300) // 20
            self.unused = {"a": object()}
        def should_roll(self, turn):
            limit = self.table[turn.best_rival, turn.score] + self.steps[turn.rolls % 3] + TABLE[-1]
            return 3 * turn.total < limit and not turn.would_lead
    """,
    "written tables": """
        def prepare(self, rules, players):
            self.seen, self.fixed, self.last = np.zeros(1000), np.arange(1000), [0, 0]
        def should_roll(self, turn):
            self.seen[turn.total] += 1
            self.last[1] = self.last[0]
            self.last[0] = turn.rolls
            limit = self.fixed[20] + self.seen[turn.total] - self.last[1]
            return turn.total < limit and not turn.would_lead
    """,
    "rules and rivals": """
        mood: str = "bold"
        def should_roll(self, turn):
            if turn.rules.catch_up == "chase" and self.mood == "bold":
                mean = sum(turn.rivals) / len(turn.rivals)
                limit = math.sqrt(turn.rules.target + mean + turn.rivals[0])
                return turn.total < limit and not turn.would_lead
            elif turn.total > 0:
                return False
    """,
    "a variable that branches set": """
        def should_roll(self, turn):
            if turn.score < 50:
                limit = 22
            elif turn.score >= 50:
                limit = 18
            for rival in turn.rivals:
                last = rival
            return turn.total < limit + last // 30 and not turn.would_lead
    """,
    "another bot inside": """
        def __init__(self):
            self.inner = HoldAt(17)
        def should_roll(self, turn):
            print("asked", turn.total)
            return self.inner.should_roll(turn) and turn.random() < 0.9 + turn.random() / 10
    """,
    "state that starts as None": """
        allowed, expected, seen = 1, None, 0
        def should_roll(self, turn):
            if turn.turn_number != self.seen:
                self.seen = turn.turn_number
                banked = self.expected is not None and turn.score == self.expected
                self.allowed, self.expected = self.allowed + 1 if banked else 2, None
            if not turn.would_lead and (turn.chasing or turn.rolls < self.allowed):
                return True
            self.expected = turn.score + turn.total
            return False
    """,
    "counts in a dict": """
        def __init__(self):
            self.times = {"behind": 0, "ahead": 0}
        def should_roll(self, turn):
            self.times["behind" if turn.score < turn.best_rival else "ahead"] += 1
            return turn.total < 15 + self.times["behind"] and not turn.would_lead
    """,
    "comprehensions": """
        weights, limits = [3, 2], [(18, 1), (24, 2)]
        def should_roll(self, turn):
            ahead = sum(1 for other in turn.rivals if other > turn.score)
            close = len([other for other in turn.rivals if abs(other - turn.score) < 9])
            limit, more = self.limits[turn.chasing]
            limit += more + sum(w * x for w, x in zip(self.weights, (ahead, close)))
            return any([turn.total < limit, turn.chasing]) and not turn.would_lead
    """,
    "a tuple padded with None": """
        RISK = (None, 2 / 3, 11 / 36)
        def should_roll(self, turn):
            return self.RISK[turn.dice_left] * turn.total < 6 and not turn.would_lead
    """,
    "a closure": """
        def prepare(self, rules, players):
            self.limit = 10
            self.enough = lambda total: total >= self.limit
        def should_roll(self, turn):
            self.limit += 1
            return not self.enough(turn.total) and not turn.would_lead
    """,
}


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", COMPILES)
def test_compiles(case, write):
    # Enough games that the last of them are played side by side, if the bot allows.
    entrant = both_ways(bot_source("Mine", COMPILES[case], TOP), write, games=4_300)
    assert entrant["plays"] == "compiled", entrant


# What `prepare` does, what play rarely does, and then the outcome: None if it compiles, or else a
# part of the reason why not, or the exception.
CORNERS = {
    "a sorted copy": (
        "self.limits = [30, 5]",
        "ranked = self.limits[:]\nranked.sort()\nlimit = self.limits[0] + ranked[0]",
        "slice",
    ),
    "a changed copy": ("self.a = [20]", "b = self.a[:]\nb[0] = 2\nlimit = self.a[0]", "slice"),
    "NumPy bools": (
        "self.m = np.mean([18, 22])",
        "limit = 12 * ((turn.total < self.m) + (turn.score < self.m))",
        None,
    ),
    "a slice of the rivals": ("", "limit = 3 if turn.rivals[1:] else 30", None),
    "a float in a set": ("", "limit = 40 if turn.total / 5 in {2, 3} else 9", None),
    "a method of a tuple": ("", "limit = turn.rivals.max()", AttributeError),
    "writing to a tuple": ("self.pair = (1, 2)", "self.pair[0] = 3", TypeError),
    "writing to a long tuple": ("self.many = (1,) * 99", "self.many[0] = 3", TypeError),
    "two indices of a list": ("self.rows = [[9, 9], [9, 9]]", "limit = self.rows[0, 1]", TypeError),
    "is": ("self.n = 1000", "limit = 5 if turn.total * 0 + 1000 is self.n else 30", "`==`"),
    "int32": ("self.a = np.int32([2**30])", "limit = 25 + self.a[0] * 4", None),
    "uint8": ("", "limit = BYTES[3] + 10", None),
    "float32": ("self.a = np.float32([0.1])", "limit = 9 if self.a[0] == 0.1 else 30", None),
    "a longer list": ("", "x = [1]\nx += [turn.total / 4]\nlimit = 9 + x[1] * 3", "whole list"),
    "float powers": ("", "limit = 9 + (turn.total * 1.1) ** 3 * 1e15 % 17 + 2**-1", None),
    "a complex power": ("", "limit = 9 + abs((turn.total - 9) ** 0.5)", "complex"),
    "a dict": ("", "limit = {0: 25}.get(turn.score, LIMITS['usual'])", None),
    "a regex": ("", "limit = 25 if re.match('1.', str(turn.score)) else 20", "`str(turn.score)`"),
    "polars": ("", "limit = pl.Series([turn.rolls, 20]).max()", "`pl.Series("),
    "whole arrays": ("", "limit = (TABLE[:2] * np.array([1, turn.rolls])).sum()", "slice"),
    "big integers": ("", "limit = 15 + 3**turn.total * 7**30 % 11", "2 ** 53"),
    "rarely big integers": ("", "limit = 20 + (2**turn.score * 4 > 0)", "2 ** 53"),
    "a key": ("", "limit = 20 + max([1, 2], key=lambda n: turn.score % n)", None),
    "round to digits": ("", "limit = 20 + round(turn.score / 20, 1)", None),
    "invert": ("", "limit = 20 + 9 * ~int(turn.total > 0)", None),
    "a repeated tuple": ("", "limit = len(turn.rivals * 2)", "whole tuple"),
    "a float range": ("", "limit = len(range(turn.rolls / 2))", TypeError),
    "hasattr": ("", "limit = 20 + hasattr(self, 'prepare')", "starting value"),
    "isinstance of a list": ("self.a = [1]", "limit = 9 * isinstance(self.a, list)", "whole list"),
    "a bool as a mask": ("", "limit = len(TABLE[turn.chasing]) + 9", "items of"),
    "a sum of floats": ("", "limit = sum((0.1, turn.rolls, 9.2))", "in a loop"),
    "an enum": ("self.e = enum.IntEnum('E', 'A B').B", "limit = 9 + self.e", "an enum"),
    "a private name": ("self.__n = 9", "limit = self.__n", "one underscore"),
    "a name that is bound later": ("", "limit = math.pi\nif False: import math", UnboundLocalError),
    "super in a generator": ("", "any(super().prepare(0, 0) for _ in (1,))", TypeError),
    "a read-only member": ("self.r = slice(9)", "self.r.stop = 3", AttributeError),
    "keys as attributes": (
        "self.d = type('D', (dict,), {'__getattr__': dict.get})(n=9)",
        "limit = self.d.n",
        "`.n` of",
    ),
    "no names to unpack into": ("", "() = 5", TypeError),
    "a NumPy function": ("", "limit = 9 + np.sqrt(turn.score)", None),
    "a method of the rules": ("", "limit = turn.rules.options((2, 3))[0].points", "`options` does"),
    "a second line": ("", "limit = (20 +\n  len(str(turn.total)))", "line 11"),
}


@pytest.mark.slow_cases
@pure_and_with_state
@pytest.mark.parametrize("case", CORNERS)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_rare_corner_has_pythons_meaning(case, has_state, write):
    start, lines, expected = CORNERS[case]
    entrant = both_ways(rarely(start, lines, has_state), write, players=3, games=100)
    if expected is None:
        assert entrant["plays"] == "compiled", entrant
    elif isinstance(expected, str):
        assert entrant["plays"] == ("python" if has_state else "remembered"), entrant
        assert re.search(r"mine\.py, line 1[01]: .*; ", entrant["why_not_compiled"])
        assert expected in entrant["why_not_compiled"]
        assert (expected in entrant["why_slow"]) == has_state
    else:
        assert re.search(f"line 10: {expected.__name__}", entrant["fault"])


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("start", "lines", "reason"),
    [
        ("self.b = [20, 20]", "self.b[0] = 0.9\nlimit = 20 * self.b[0]", ""),
        ("self.n = 20", "self.n *= 1.04\nlimit = self.n", ""),
        ("self.n = False", "self.n += 2\nlimit = self.n", ""),
        ("", "limit = self.made_later = 9", ""),
        ("", "x = self.fewer(turn)\nif x is not None: self.limit = x\nlimit = self.limit", ""),
        ("self.a = self.b = [20]", "self.b[0] = 2\nlimit = self.a[0]", ""),
        ("self.a = [[20, 20]] * 2", "self.a[0][0] = 2\nlimit = self.a[1][0]", "a row twice"),
        ("self.a = [[20]]; self.b = self.a[0]", "self.b[0] = 2\nlimit = self.a[0][0]", "two names"),
        (
            "self.a = np.ones(2); self.b = self.a[1:]",
            "self.b[0] = 9; limit = self.a[1]",
            "two names",
        ),
        ("self.a = np.array([20])", "self.a[0] *= 0.9\nlimit = self.a[0]", "`int(...)`"),
        ("self.a = {}", "self.a[turn.rolls] = 1\nlimit = 9 + len(self.a)", "all its keys"),
        ("self.a = []", "self.a.append(1)\nlimit = 9 + len(self.a)", "fixed length"),
        ("", "limit = random.randint(15, 25)", "turn.random()"),
        ("", "limit = np.random.randint(15, 25)", "turn.random()"),
        ("self.rng = random.Random(1)", "limit = self.rng.randint(15, 25)", "turn.random()"),
    ],
)
def test_a_rare_change_of_state_has_pythons_meaning(start, lines, reason, write):
    more = "limit = 20\ndef fewer(self, turn):\n    return 12.5 if turn.rolls > 1 else None"
    entrant = both_ways(rarely(start, lines, False, more), write)
    assert entrant["plays"] == ("python" if reason else "compiled"), entrant
    assert reason in entrant["why_not_compiled"]


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "answer", "plays"),
    [
        ("greedy", "options[-1]", "compiled"),
        ("greedy", "super().keep(turn, options)", "compiled"),
        ("greedy", "max(options, key=lambda o: o.points + 90 * o.dice_left)", "compiled"),
        ("greedy", "super().keep(turn, options[-2:])", "remembered"),
        ("greedy", "tuple(options[0])", FAULT),
        ("basic_dice", "[die > 4 for die in turn.dice]", "compiled"),
        ("basic_dice", "[turn.dice[i] == turn.face for i in range(5)]", "compiled"),
        ("basic_dice", "np.array(turn.dice) == turn.face", "remembered"),
        ("basic_dice", "[die // 3 for die in turn.dice]", FAULT),
    ],
)
def test_a_bot_with_its_own_keep(game, answer, plays, write):
    base, options = ("Greedy", "options") if game == "greedy" else ("BasicDice", "")
    body = f"""
        def keep(self, turn, {options}):
            return {answer}
        def should_roll(self, turn):
            return turn.rolls < 2
    """
    assert both_ways(bot_source("Mine", body, TOP, base), write, game)["plays"] == plays


def test_a_reason_is_given_for_the_line_that_causes_it(write):
    body = """
        def should_roll(self, turn):
            return turn.rolls < 2
        def keep(self, turn, options):
            best = max(options, key=lambda o: o.points)
            return min(sorted(options), key=lambda o: o.dice_left - best.dice_left)
    """
    entrant = both_ways(bot_source("Mine", body, game="Greedy"), write, "greedy")
    reason = "mine.py, line 8: `sorted(options)` does not compile; write a `for` loop"
    assert entrant["why_not_compiled"].endswith(reason)


def test_a_bot_plays_on_if_the_compiler_itself_fails(write, monkeypatch):
    monkeypatch.setattr(UserCode, "special_call", lambda *_: 1 / 0)
    entrant = both_ways(deciding("Mine"), write)
    assert entrant["plays"] == "remembered"
    assert "mine.py, line 4: the compiler fails on it" in entrant["why_not_compiled"]


@pytest.mark.parametrize("no_compile", [False, True])
def test_a_numpy_bool_is_no_number_of_points(no_compile, write):
    source = """
        import numpy as np
        from simulator import Handicap
        class Pity(Handicap):
            low = np.int64(50)
            def on_bust(self, turn):
                return turn.score < self.low
    """
    write("strategies/pity.py", source)
    with pytest.raises((InputError, RunError), match="a whole number of points"):
        play(rules={"handicap": "pity"}, no_compile=no_compile)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("start", "change", "count"),
    [
        ("[]", "self.memory.append(1)", "len(self.memory)"),
        ("dict.fromkeys(range(5000), 0)", "self.memory[0] += 1", "self.memory[0]"),
        ("[[0] for _ in range(5000)]", "self.memory[7][0] += 1", "self.memory[7][0]"),
        ("np.zeros(5000)", "self.memory += 1", "self.memory[9]"),
        ("lambda: self.count", "self.count += 1", "self.memory()"),
        ("lambda bot=self: bot.count", "self.count += 1", "self.memory()"),
        ("(lambda f: lambda: f())(lambda: self.count)", "self.count += 1", "self.memory()"),
        ("[lambda: self.count] * 200", "self.count += 1", "self.memory[3]()"),
        ("iter(range(1, 9999)).__next__", "count = self.memory()", "count"),
        ("(seen := []).append; self.seen = seen", "self.memory(1)", "len(self.seen)"),
        ("self.counter()", "self.memory[0]()", "self.memory[1]()"),
        ("(lambda table: lambda: table)([0] * 999)", "self.memory()[0] += 1", "self.memory()[0]"),
        ("self.counted; self.table = [0] * 999", "self.count += 1", "self.memory()"),
        ("self.counted; self.steps = (n for n in ())", "self.count += 1", "self.memory()"),
        ("[self, *range(999)]", "self.count += 1", "self.memory[0].count"),
        ("[[0]] * 999; self.row = self.memory[0]", "self.row[0] += 1", "self.memory[5][0]"),
        ("np.zeros(999); self.row = self.memory[5:7]", "self.row[0] += 1", "self.memory[5]"),
        ("np.zeros((2, 2)); self.row = self.memory.T[1]", "self.row[0] += 1", "self.memory[0, 1]"),
        ("types.SimpleNamespace(a=np.zeros(999))", "self.memory.a[0] += 1", "self.memory.a[0]"),
    ],
)
def test_every_game_starts_from_the_prepared_state(start, change, count, write):
    def bot(start, change, count, no_compile):
        body = f"""
            def prepare(self, rules, players):
                self.count = 0
                self.memory = {start}
            def counter(self, count=0):
                def add():
                    nonlocal count
                    count += 1
                return add, lambda: count
            def counted(self):
                return self.count
            def should_roll(self, turn):
                {change}
                return bool(turn.total < 10 + {count}) and not turn.would_lead
        """
        write("strategies/mine.py", bot_source("Mine", body, TOP))
        return table_bytes(play("pig", ["mine", "hold_at"], games=40, no_compile=no_compile))

    plain = bot("0", "self.memory += 1", "self.memory", no_compile=True)
    assert bot(start, change, count, no_compile=True) == plain
    assert bot(start, change, count, no_compile=False) == plain


def test_a_bot_that_cannot_be_copied_is_at_fault(write):
    start = "self.d = type('D', (dict,), {'__getattr__': dict.__getitem__})()"
    fault = both_ways(rarely(start, "pass", False), write)["fault"]
    assert "line 4: it cannot be copied for each game (KeyError" in fault


def test_a_subclass_can_replace_a_list_of_its_base():
    class Base(PigStrategy):
        limits: ClassVar = [1, 2]

    class Mine(Base):
        limits = (20,)

    assert Resetter(Mine()).bot.limits == (20,)


def test_a_helper_starts_afresh_but_its_large_table_is_not_copied():
    class Helper:
        pass

    bot = PigStrategy()
    bot.helper = Helper()
    bot.helper.is_bold, bot.helper.table = False, [0] * 900
    fresh = Resetter(bot)
    fresh.new_game(0, 0)
    fresh.bot.helper.is_bold, table = True, fresh.bot.helper.table
    fresh.new_game(0, 0)
    assert not fresh.bot.helper.is_bold
    assert fresh.bot.helper.table is table


@pytest.mark.parametrize("table", ["[0] * 900", "dict.fromkeys(range(900), 0)"])
def test_a_write_to_a_large_table_is_noticed_although_it_is_undone(table):
    bot = PigStrategy()
    bot.tables = [eval(table)]
    fresh = Resetter(bot)
    fresh.new_game(0, 0)
    assert fresh.bot.tables[0][5] == 0
    assert not fresh.leaked((False, False), None)
    fresh.bot.tables[0][5] = 1
    fresh.bot.tables[0][5] = 0
    assert fresh.leaked((False, False), None)


@pytest.mark.parametrize("otherwise", ["", "elif turn.best_rival > 120:\n        limit = 99"])
def test_a_variable_that_is_rarely_unset_is_a_fault_also_when_compiled(otherwise, write):
    lines = "if turn.best_rival != 120:", "    limit = 20", otherwise, "return turn.total < limit"
    write("strategies/mine.py", deciding("Mine", "if turn.would_lead: return False", *lines))
    with pytest.raises(RunError, match="UnboundLocalError"):
        play("pig", ["mine", "hold_at"], games=20_000)


def test_the_same_code_in_two_folders_is_two_bots(write):
    top = "import pathlib; N = int(pathlib.Path(__file__).with_suffix('.txt').read_text())"
    for folder, limit in (("alice", "20"), ("bob", "2")):
        write(f"{folder}/mine.py", deciding("Mine", "return turn.total < N", top=top))
        write(f"{folder}/mine.txt", limit)
    standings = play("pig", ["all"], load=["bob", "alice"], games=2000).standings
    assert standings.select("strategy", "clear_of_next").row(0) == ("alice/mine.mine", True)


def test_one_class_is_compiled_once_for_a_whole_sweep(write, monkeypatch, tmp_path):
    monkeypatch.setenv("SIMULATOR_CACHE", str(tmp_path / "cache"))
    play("pig", ["hold_at(19)", "hold_at(21)"])
    before = set((tmp_path / "cache").rglob("*"))
    body = "n: int = 1\ndef should_roll(self, turn):\n    return turn.total + 1234 < self.n"
    write("strategies/mine.py", bot_source("Mine", body))
    play("pig", [{"use": "mine", "params": {"n": range(1250, 1260)}}])
    assert (
        len([path for path in set((tmp_path / "cache").rglob("*")) - before if path.is_file()]) == 1
    )


@pytest.mark.slow
@pure_and_with_state
def test_an_edit_to_the_name_of_an_argument_is_played(has_state, write):
    more = "def limit(self, more=0, less=0):\n    return 20 + more - less"
    tables = []
    for name in ("more", "less"):
        source = rarely("", f"limit = self.limit({name}=10)", has_state, more)
        assert both_ways(source, write)["plays"] == "compiled"
        tables.append(outcome())
    assert tables[0] != tables[1]


@pytest.mark.slow
def test_numbas_settings_harm_no_run_then_or_later(write, simulate, tmp_path):
    for name, has_state in (("pure", False), ("keen", True)):
        source = rarely("", "limit = TABLE[turn.score]", has_state)
        write(f"strategies/{name}.py", source.replace("Mine", name.title()))
    config = "strategies: [pure, keen, hold_at, keep_pace]\non_fault: disqualify\nworkers: 0"
    write("pig.yaml", f"game: pig\ngames: 300\nseed: 1\n{config}")
    usual = os.environ | {"SIMULATOR_CACHE": str(tmp_path / "cache")}
    careless = {"NUMBA_DISABLE_JIT": "1", "NUMBA_BOUNDSCHECK": "0"}
    simulate("run", "pig.yaml", "--out", "then", env=usual | careless)
    simulate("run", "pig.yaml", "--out", "later", env=usual)
    then, later = csv_files("then"), csv_files("later")
    assert then["standings.csv"] == later["standings.csv"]
    assert then["faults.csv"].count(b"IndexError") == later["faults.csv"].count(b"IndexError") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "plays"),
    [
        ('len(state.cup) - 3 * state.runners.count("red") + (not state.brains)', "compiled"),
        ('4 + ("red" in state.cup) + state.cup.count("blue")', "compiled"),
        ('state.cup.count("red" if turn.score else "green")', "remembered"),
        ("3 + (state.brains == state.runners)", "remembered"),
        ("3 + len(state.cup[:2])", "remembered"),
    ],
)
def test_the_dice_of_a_state_are_counted_as_in_python(limit, plays, write):
    body = f"def should_roll(self, turn):\n    state = turn.state\n    return turn.total < {limit}"
    source, rules = bot_source("Mine", body, game="ZombieDice"), {"green": 2, "yellow": 1, "red": 2}
    assert both_ways(source, write, "zombie_dice", rules=rules)["plays"] == plays
