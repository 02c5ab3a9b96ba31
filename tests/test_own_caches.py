"""A cache that is written by hand is state. It costs speed, but no figure and no command."""

import json
import re
from pathlib import Path

import pytest
from exact_support import odds
from support import play, table_bytes

import simulator
from simulator import InputError

SHORT = {"target": 24, "catch_up": "none"}
# Each makes `self.extra(n)` give `n // 8`.
CACHES = {
    "on self": """
        def extra(self, n):
            if n not in self.memo:
                self.memo[n] = n // 8
            return self.memo[n]
    """,
    "in the module": """
        def extra(self, n):
            found = MEMO.get(n)
            if found is None:
                found = MEMO[n] = n // 8
            return found
    """,
    "in a default argument, recursing": """
        def extra(self, n, known={0: 0}):
            try:
                return known[n]
            except KeyError:
                known[n] = self.extra(n - 1) + (n % 8 == 0)
                return known[n]
    """,
    "on self, made on first use": """
        lazy = functools.cached_property(lambda self: {})
        def extra(self, n):
            if n not in self.lazy:
                self.lazy[n] = n // 8
            return self.lazy[n]
    """,
    "a defaultdict": """
        def extra(self, n):
            return n // 8 + self.defaults[n]
    """,
}
CURES = {
    "functools.cache": """
        def extra(self, n):
            return cached(n)
    """,
    "prepare": """
        def prepare(self, rules, players):
            self.memo = {n: n // 8 for n in range(999)}
        def extra(self, n):
            return self.memo[n]
    """,
    "get": """
        def extra(self, n):
            return n // 8 + self.defaults.get(n, 0)
    """,
}
STATE = {
    "counts its entries": """
        def extra(self, n):
            if n not in self.memo:
                self.memo[n] = len(vars(self)["memo"])
            return self.memo[n]
    """,
    "counts its calls": """
        def extra(self, n):
            MEMO[0] = MEMO.get(0, 0) + 1
            return n // 8
    """,
    "keeps the first": """
        def extra(self, n):
            if 0 not in self.memo:
                self.memo[0] = n // 8
            return self.memo[0]
    """,
    "marks both ends, and looks in the middle": """
        def extra(self, n):
            if not 7 < n < 12:
                self.memo["mark"] = True
            return 3 * (7 < n < 12 and "mark" in self.memo)
    """,
    "counts its defaults": """
        def extra(self, n):
            return self.defaults[n] + len(self.defaults)
    """,
}
PLAIN = """
        def extra(self, n):
            return n // 8
"""


def source(extra):
    """A bot and a handicap that go by `extra`, whose text starts on line 8."""
    return f"""
    import collections, functools
    from simulator import Handicap, PigStrategy
    MEMO, cached = {{}}, functools.cache(lambda n: n // 8)
    class _Extra:
        def prepare(self, rules, players):
            self.memo, self.defaults = {{}}, collections.defaultdict(int)
        {extra.rstrip()}
    class Mine(_Extra, PigStrategy):
        def should_roll(self, turn):
            limit = 8 + self.extra(turn.best_rival)
            return not turn.would_lead and (turn.chasing or turn.total < limit)
    class Aid(_Extra, Handicap):
        def on_bank(self, turn):
            return turn.total + self.extra(turn.best_rival)
    """


def exact_chance(bot="hold_at", **rules):
    return odds("pig", bot, "hold_at(9)", **SHORT | rules).win_rate


def as_entrant(write, extra):
    write("strategies/mine.py", source(extra))
    results = play("pig", ["mine", "hold_at"], out="out")
    return table_bytes(results), json.loads(Path("out/run.json").read_text())["entrants"][0]


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", CACHES)
def test_a_bot_with_one_plays_as_python_and_is_told_its_line_and_the_cure(case, write):
    tables, entrant = as_entrant(write, CACHES[case])
    cure = r"`.get\(key" if "defaultdict" in case else "`prepare`.*`@functools.cache`"
    assert entrant["plays"] == "python"
    assert re.search(rf"line (9|1[0-2]):? it keeps state.*{cure}", entrant["why_slow"])
    assert bool(entrant["warnings"]) == case.startswith("in ")
    assert tables == as_entrant(write, PLAIN)[0]


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", CURES)
def test_the_cure_makes_it_fast(case, write):
    tables, entrant = as_entrant(write, CURES[case])
    assert (entrant["plays"], entrant["why_slow"], entrant["warnings"]) == ("remembered", "", [])
    assert tables == as_entrant(write, PLAIN)[0]


@pytest.mark.slow
def test_check_passes_a_bot_with_one_in_its_module(write, simulate):
    said = simulate("check", write("mine.py", source(CACHES["in the module"]))).stdout
    assert "`MEMO` keeps its changes from one game to the next. If they affect an answer" in said


@pytest.mark.slow
@pytest.mark.parametrize("case", CACHES)
def test_a_handicap_or_an_exact_chance_may_have_one(case, write, capsys):
    def figures(extra):
        write("strategies/mine.py", source(extra))
        tables = table_bytes(play(rules={"handicap": "aid"}, quiet=False))
        assert tables == table_bytes(play(rules={"handicap": "aid"}, no_compile=True))
        return tables, exact_chance("mine"), exact_chance(handicap="aid")

    assert figures(CACHES[case]) == figures(PLAIN)
    assert "The handicap runs as Python" in capsys.readouterr().err


@pytest.mark.parametrize("case", STATE)
def test_but_no_dict_that_is_more_than_a_cache(case, write):
    write("strategies/mine.py", source(STATE[case]))
    for no_compile in (False, True):
        with pytest.raises(InputError, match=r"mine\.py, line \d+: the handicap keeps state"):
            play(rules=SHORT | {"handicap": "aid"}, no_compile=no_compile)
    with pytest.raises(InputError, match=r"mine\.py, line \d+: `mine` keeps state"):
        exact_chance("mine")


def test_a_handicap_whose_state_the_trial_misses_has_pythons_figures(write):
    write("strategies/mine.py", source(STATE["marks both ends, and looks in the middle"]))
    keys = {"strategies": ["hold_at(8)"], "rules": {"handicap": "aid"}}
    fast, plain = table_bytes(play(**keys)), table_bytes(play(**keys, no_compile=True))
    assert fast == plain != table_bytes(play("pig", ["hold_at(8)"]))


def test_a_game_may_have_one(folder):
    class Memoised(simulator.games.Pig):
        def score(self, throw, known={}):  # noqa: B006
            if throw not in known:
                known[throw] = super().score(throw)
            return known[throw]

    assert table_bytes(play(Memoised)) == table_bytes(play("pig"))
