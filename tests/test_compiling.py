"""Bots as people write them: each plays the same compiled or not, and compiles if it can."""

import json
from pathlib import Path

import pytest
from support import bot_source, deciding, play, table_bytes

from simulator import PigStrategy, RunError
from simulator.bots.fresh import FreshBot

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
    "whole arrays": """
        def prepare(self, rules, players):
            self.weights, self.small = np.array([20.0, -0.1]), np.full(3, 25, np.uint8)
        def should_roll(self, turn):
            limit = (self.weights * np.array([1, turn.score])).sum()
            return bool(turn.total < min(limit, self.small[0])) and not turn.would_lead
    """,
    "another bot inside": """
        def __init__(self):
            self.inner = HoldAt(17)
        def should_roll(self, turn):
            print("asked", turn.total)
            return self.inner.should_roll(turn) and turn.random() < 0.9 + turn.random() / 10
    """,
}
RUNS_AS_PYTHON = {
    "dict": ("limit = {0: 25}.get(turn.score, LIMITS['usual'])", "`LIMITS` is a dict"),
    "regex": ("limit = 25 if re.match('1.', str(turn.score)) else 20", "line 5"),
    "polars": ("limit = pl.Series([turn.rolls, 20]).max()", "line 5"),
    "big integers": ("limit = 15 + 3**turn.total * 7**30 % 11", "64 bits"),
    "rarely big integers": ("limit = 20 + (turn.total > 55) * (2**turn.total * 4 > 0)", "64 bits"),
    "random": ("limit = random.randint(15, 25)", "turn.random()"),
    "numpy random": ("limit = np.random.randint(15, 25)", "turn.random()"),
    "key": ("limit = 20 + max([1, 2], key=lambda n: turn.score % n)", "`for` loop"),
    "new attribute": ("limit = self.made_later = 20", "starting value"),
    "round to digits": ("limit = 20 + round(turn.score / 20, 1)", "rounds to digits"),
    "invert": ("limit = 20 if turn.score < 95 else ~(turn.total > 0)", "`not`"),
    "list operator": ("limit = 20 if turn.score < 95 else len(turn.rivals * 2)", "whole list"),
    "small type": ("limit = 20 if turn.score < 95 else BYTES[3] - 240", "small NumPy type"),
    "float range": ("limit = 20 if turn.score < 999 else len(range(turn.rolls / 2))", "`//`"),
    "hasattr": ("limit = 20 + hasattr(self, 'prepare')", "`hasattr`"),
}
TOP = (
    "import math, random, re, numpy as np, polars as pl; from simulator.strategies import HoldAt; "
    "BYTES = np.full(4, 255, np.uint8); "
    "TABLE = np.arange(25); LIMITS = {'usual': 20}; halved = lambda n: n // 2"
)


def both_ways(source, write, game="pig", games=300):
    write("strategies/mine.py", source)
    field = ["mine", {"pig": "hold_at", "greedy": "bank_at", "basic_dice": "stand_on"}[game]]
    results = play(game, field, games=games, out="out")
    assert table_bytes(results) == table_bytes(play(game, field, games=games, no_compile=True))
    return json.loads(Path("out/run.json").read_text())["entrants"][0]


@pytest.mark.parametrize("case", COMPILES)
def test_compiles(case, write):
    # Enough games that the last of them are played side by side, if the bot allows.
    entrant = both_ways(bot_source("Mine", COMPILES[case], TOP), write, games=4_300)
    assert entrant["compiled"], entrant["why_not_compiled"]


@pytest.mark.parametrize("case", RUNS_AS_PYTHON)
def test_runs_as_python_and_says_why(case, write):
    line, reason = RUNS_AS_PYTHON[case]
    source = deciding("Mine", line, "return turn.total < limit and not turn.would_lead", top=TOP)
    entrant = both_ways(source, write, games=3000 if "rarely" in case else 60)
    assert not entrant["compiled"]
    assert reason in entrant["why_not_compiled"]


@pytest.mark.parametrize(
    ("start", "change", "reason"),
    [
        ("self.b = [20, 20]", "self.b[0] = 0.9", "wider kind"),
        ("self.b = self.a", "self.b[0] = 2", "one table"),
        ("pass", "b = self.a[:]; b[0] = 2", "slice"),
        ("self.n = 20", "self.n *= 1.04", "changes its type"),
        ("self.n = False", "self.n += 2", "changes its type"),
    ],
)
def test_a_rare_write_that_would_compile_otherwise_runs_as_python(start, change, reason, write):
    body = f"""
        def prepare(self, rules, players):
            self.a = [20, 20]
            {start}
        def should_roll(self, turn):
            if turn.score > 85 and turn.best_rival < 8:
                {change}
            return turn.total < self.a[0] and not turn.would_lead
    """
    assert reason in both_ways(bot_source("Mine", body), write)["why_not_compiled"]


@pytest.mark.parametrize(
    ("game", "base", "keep"),
    [
        ("greedy", "Greedy", "def keep(self, turn, options):\n    return options[-1]"),
        (
            "greedy",
            "Greedy",
            "def keep(self, turn, options):\n    return super().keep(turn, options[-2:])",
        ),
        (
            "basic_dice",
            "BasicDice",
            "def keep(self, turn):\n    return [die > 4 for die in turn.dice]",
        ),
        (
            "basic_dice",
            "BasicDice",
            "def keep(self, turn):\n    return np.array(turn.dice) == turn.face",
        ),
    ],
)
def test_a_bot_with_its_own_keep_compiles(game, base, keep, write):
    source = bot_source(
        "Mine", f"{keep}\ndef should_roll(self, turn):\n    return turn.rolls < 2", TOP, base
    )
    entrant = both_ways(source, write, game)
    assert entrant["compiled"], entrant["why_not_compiled"]


@pytest.mark.parametrize(
    ("start", "change", "count"),
    [
        ("[]", "self.memory.append(1)", "len(self.memory)"),
        ("dict.fromkeys(range(5000), 0)", "self.memory[0] += 1", "self.memory[0]"),
        ("[[0] for _ in range(5000)]", "self.memory[7][0] += 1", "self.memory[7][0]"),
        ("np.zeros(5000)", "self.memory += 1", "self.memory[9]"),
        ("lambda: self.count", "self.count += 1", "self.memory()"),
        ("[lambda: self.count] * 200", "self.count += 1", "self.memory[3]()"),
        ("iter(range(1, 9999)).__next__", "count = self.memory()", "count"),
        ("(seen := []).append; self.seen = seen", "self.memory(1)", "len(self.seen)"),
    ],
)
def test_every_game_starts_from_the_prepared_state(start, change, count, write):
    def bot(start, change, count):
        body = f"""
            def prepare(self, rules, players):
                self.count = 0
                self.memory = {start}
            def should_roll(self, turn):
                {change}
                return turn.total < 10 + {count} and not turn.would_lead
        """
        write("strategies/mine.py", bot_source("Mine", body, TOP))
        return table_bytes(play("pig", ["mine", "hold_at"], games=40, no_compile=True))

    assert bot(start, change, count) == bot("0", "self.memory += 1", "self.memory")


@pytest.mark.parametrize("table", ["[0] * 900", "dict.fromkeys(range(900), 0)"])
def test_a_write_to_a_large_table_is_noticed_although_it_is_undone(table):
    bot = PigStrategy()
    bot.tables = [eval(table)]
    fresh = FreshBot(bot)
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
