"""State that outlives a game, and chance that does not, get a warning."""

import re

import pytest
from support import bot_source, play, table_bytes

IMPORTS = "import collections, functools, itertools, random, numpy as np"
SAME_DRAWS = r"line 7: `self.rng` .* every game gets the same draws\. .*`turn.random\(\)`"


def bot(work, prepare="pass", below=""):
    """The lines of `work` may set `limit`, and start on line 7."""
    lines = "".join(f"    {line}\n" for line in work.splitlines())
    body = (
        f"def prepare(self, rules, players):\n    {prepare}\ndef should_roll(self, turn):\n{lines}"
        "    return not turn.would_lead and turn.total < limit"
    )
    return bot_source("Mine", body, IMPORTS) + below


@pytest.fixture
def warned(write, capsys):
    def warned(*parts, **keys):
        write("strategies/mine.py", bot(*parts))
        results = play("pig", ["mine", "hold_at"], games=60, quiet=False, **keys)
        assert results.faults.is_empty()
        return [line for line in capsys.readouterr().err.splitlines() if "Warning" in line]

    return warned


@pytest.mark.parametrize(
    "made", ["random.Random(1)", "random.Random()", "np.random.default_rng(1)"]
)
def test_a_generator_of_its_own_gets_a_warning(made, warned):
    (warning,) = warned("limit = 15 + 10 * self.rng.random()", f"self.rng = {made}")
    assert re.search(rf"mine: .*mine.py, {SAME_DRAWS}", warning)


OUTLIVES = {
    "Mine.seen": (
        "Mine.seen[turn.total] = Mine.seen.get(turn.total, 0) + 1\nlimit = 20",
        "pass",
        "Mine.seen = {}",
    ),
    "Mine.n": ("type(self).n += 1\nlimit = 15 + self.n % 9", "pass", "Mine.n = 0"),
    "Mine.past": (
        "self.past.append(turn.total)\nlimit = 20",
        "pass",
        "Mine.past = collections.deque()",
    ),
    "PAST": ("PAST.append(turn.total)\nlimit = 15 + len(PAST) % 9", "pass", "PAST = []"),
    "BEST": (
        "global BEST; BEST = max(BEST, turn.total)\nlimit = BEST",
        "pass",
        "BEST = 5",
    ),
    "FIRST": (
        "if turn.seat not in FIRST: FIRST[turn.seat] = turn.total\nlimit = 20",
        "pass",
        "FIRST = {}",
    ),
    "TALLY": ("mine = TALLY; mine[0] += 1\nlimit = 20", "pass", "TALLY = np.zeros(900)"),
    "MEMO": ("limit = MEMO.setdefault(turn.score, 25 - turn.score // 9)", "pass", "MEMO = {}"),
    "seen": ("seen().append(1)\nlimit = 20", "pass", "seen = functools.cache(lambda: [])"),
    "RNG": ("limit = RNG.randint(15, 25)", "pass", "RNG = random.Random(1)"),
    "LIMITS": ("limit = next(LIMITS)", "pass", "LIMITS = (n % 30 for n in itertools.count())"),
}


@pytest.mark.slow_cases
@pytest.mark.parametrize("name", OUTLIVES)
def test_state_that_outlives_a_game_gets_a_warning(name, warned):
    (warning,) = warned(*OUTLIVES[name])
    cure = "`turn.random()`" if name == "RNG" else "on `self`"
    assert f"line 7: `{name}` keeps its changes from one game" in warning and cure in warning


@pytest.mark.parametrize(
    ("source", "follows_from"), [("self.n", "`self.n`"), ("random.randint(0, 9)", "chance")]
)
def test_a_cache_of_state_or_of_chance_gets_a_warning(source, follows_from, warned):
    below = f"Mine.f = functools.cache(lambda self, n: 15 + {source} % 9)"
    (warning,) = warned("self.n += 1\nlimit = self.f(turn.score)", "self.n = 0", below)
    assert "line 10: `Mine.f` keeps its changes" in warning
    assert f"a cache of what follows from {follows_from}" in warning


HARMLESS = {
    "state on self": ("self.past.append(1)\nlimit = 15 + len(self.past)", "self.past = []"),
    "a dict on the class, through self": (
        "self.seen[turn.total] = 1\nlimit = 15 + len(self.seen)",
        "pass",
        "Mine.seen = {}",
    ),
    "a generator for prepare alone": (
        "limit = self.n",
        "self.rng = random.Random(1); self.n = self.rng.randint(15, 25)",
    ),
    "a generator that it seeds": (
        "self.rng.seed(turn.random())\nlimit = self.rng.randint(15, 25)",
        "self.rng = random.Random()",
    ),
    "the global generator": ("limit = random.randint(15, 25) + np.random.randint(2)",),
    "lru_cache": ("limit = f(turn.score)", "pass", "f = functools.cache(lambda n: 25 - n // 9)"),
    "a cached method beside state": (
        "self.n += 1\nlimit = self.f(turn.score) + self.n % 2",
        "self.n, self.top = 0, 25",
        "Mine.f = functools.cache(lambda self, n: self.top - n // 9)",
    ),
    "sets whose order cannot show": ("limit = 20 + ('a' in {'a', 'b'}) + len(set('abc'))",),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_what_is_harmless_gets_no_warning(case, warned):
    assert warned(*HARMLESS[case], no_compile=True) == []


def test_a_dict_on_the_class_is_reset_when_it_is_changed_through_self(write):
    work = "self.seen[len(self.seen)] = 1\nlimit = 10 + len(self.seen)"
    write("strategies/mine.py", bot(work, below="Mine.seen = {}"))
    on_the_class = play("pig", ["mine", "hold_at"])
    write("strategies/mine.py", bot(work, "self.seen = {}"))
    assert table_bytes(on_the_class) == table_bytes(play("pig", ["mine", "hold_at"]))


@pytest.mark.parametrize(
    ("made", "used"),
    [
        ("(n for n in range(10, 9999))", "self.limits"),
        ("{'a': map(abs, (n for n in range(9999)))}", "self.limits['a']"),
    ],
)
def test_a_generator_on_self_is_a_fault_that_names_it(made, used, write):
    write("strategies/mine.py", bot(f"limit = next({used})", f"self.limits = {made}"))
    (fault,) = play(
        "pig", ["mine", "hold_at", "keep_pace"], on_fault="disqualify"
    ).faults.to_dicts()
    assert fault["line"] == 7 and "`self.limits` is a generator" in fault["message"]


def test_an_iterator_that_can_be_reset_is(write):
    write("strategies/mine.py", bot("limit = next(self.n)", "self.n = itertools.count(10)"))
    counted = play("pig", ["mine", "hold_at"])
    write("strategies/mine.py", bot("limit = self.n = self.n + 1", "self.n = 9"))
    assert table_bytes(counted) == table_bytes(play("pig", ["mine", "hold_at"]))


@pytest.mark.slow
def test_hash_order_gets_a_warning_only_where_it_is_not_pinned(warned, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    parts = "limit = self.n", "self.n = 5 * len(list(set(['one', 'three', 'four']))[0])"
    (warning,) = warned(*parts)
    assert "line 5: hash order is not pinned" in warning
    assert warned(*parts, workers=1) == []
