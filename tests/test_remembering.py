"""A pure bot plays from remembered answers, and any other is found out, however late."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from support import bot_source, play, table_bytes

from simulator.bots.players.answers import Budget
from simulator.bots.purity.probe import Impure, Purity
from simulator.bots.purity.reset import own_random_states
from simulator.common.places import SHIPPED_BOTS
from simulator.games import GAMES
from simulator.workers import bot_cache

EVERYDAY = Path(__file__).with_name("everyday_bots.py")
IMPORTS = (
    "import collections, dataclasses, enum, functools, heapq, itertools, json, logging, math, "
    "pathlib, random, re, statistics, time, numpy as np"
)
RARE = "turn.score > 90 and turn.best_rival == 0 and turn.total > 8"


def entered(source, write, game="pig", games=2000, **keys):
    """How the bot has played, once its tables are seen to be those of `--no-compile`."""
    write("strategies/mine.py", source)
    field = ["mine", GAMES[game].reference_bot]
    results = play(game, field, games=games, out="out", **keys)
    # Another file, so that its module starts afresh in this process.
    write("strategies/mine.py", source + "\n# again\n")
    assert table_bytes(results) == table_bytes(
        play(game, field, games=games, no_compile=True, **keys)
    )
    return json.loads(Path("out/run.json").read_text())["entrants"][0]


def limited(work, top="", prepare="pass"):
    """A bot that does not compile, whose lines of `work` may change `limit` and start on line 9."""
    body = (
        f"def prepare(self, rules, players):\n    {prepare}\n"
        "def should_roll(self, turn):\n    try: limit = 20\n    finally: pass\n"
        + "".join(f"    {line}\n" for line in work.splitlines())
        + "    return not turn.would_lead and (turn.chasing or turn.total < limit)\n"
    )
    return bot_source("Mine", body, IMPORTS) + top


PURE = {
    "an enum": (
        "limit = Mood(turn.score > 50).limit()",
        "class Mood(enum.Enum):\n    CALM, WILD = True, False\n"
        "    def limit(self): return 15 + 9 * (self is Mood.WILD)",
    ),
    "lru_cache": (
        "limit = wanted(turn.best_rival)",
        "@functools.lru_cache\ndef wanted(n): return 15 + n // 9",
    ),
    "a cache of lists and objects, which it only reads": (
        "limit = row(turn.score // 9)[0] + gap(turn.best_rival).limit + solver(3)(turn.seat)",
        "row = functools.cache(lambda n: [9 + n])\n"
        "gap = functools.lru_cache(4)(lambda n: Gap(n // 9))\n"
        "solver = functools.cache(lambda n: functools.cache(lambda m: (n, [m])[0]))\n"
        "@dataclasses.dataclass\nclass Gap:\n    limit: int",
    ),
    "arrays and lists of its own, beside a large table": (
        "h = np.dot(self.w, [turn.score, 1])\nh[h < 0] = 0\nlimit += np.add(h.mean(), 1) // 9\n"
        "note(seen := [])",
        "def note(seen):\n    seen.append(1)",
        "self.w = np.linspace(-1, 1, 1200).reshape(600, 2)",
    ),
    "a defaultdict that has every key": (
        "limit = 18 + self.q[turn.seat]",
        "",
        "self.q = collections.defaultdict(int, {1: 7, 2: 0})",
    ),
    "a cached property": (
        "limit = self.wanted[0]",
        "Mine.wanted = functools.cached_property(lambda self: [17])\n"
        "Mine.wanted.__set_name__(Mine, 'wanted')",
    ),
    "a large table, and lists of its own": (
        "seen = []\nseen.append(self.q[f'{turn.score}'])\nlimit = max(seen)",
        "",
        "self.q = {str(n): 14 + n % 9 for n in range(900)}",
    ),
    "learning that is switched off": (
        "if self.learns:\n    self.q[0] = random.random()\nlimit = self.q[turn.score]",
        "",
        "self.q, self.learns = [16 + n % 7 for n in range(900)], False",
    ),
    "helper objects": (
        "limit = Gap(turn.score, turn.best_rival).limit",
        "class Gap:\n    def __init__(self, a, b):\n        self.limit = 20 + (b - a) // 9",
    ),
    "printing and logging": ("print(turn.total)\nlogging.getLogger('bot').debug('asked')",),
    "printing the whole position": ("print('at', turn, f'{turn!r}', str(turn), sep='/')",),
    "sleeping": ("time.sleep(0)",),
    "the standard library": (
        "limit = statistics.median([15, 25, turn.best_rival])\n"
        "limit += len(re.findall('1', str(turn.score)))",
    ),
    "a late field": (f"if {RARE}:\n    limit = turn.turn_number + turn.rolls + turn.seat",),
    "a field by its name": ("limit = 15 + getattr(turn, 'best_' + 'rival') // 10",),
    "scikit-learn": (
        "limit = self.tree.predict([[turn.score // 20]])[0]",
        "from sklearn.tree import DecisionTreeRegressor",
        "self.tree = DecisionTreeRegressor().fit([[0], [2], [4]], [25, 20, 15])",
    ),
}


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", PURE)
def test_a_pure_bot_is_remembered_whatever_python_it_uses(case, write):
    entrant = entered(limited(*PURE[case]), write, games=150 if "scikit" in case else 2000)
    assert (entrant["plays"], entrant["why_slow"]) == ("remembered", "")
    assert "line 7: `try` does not compile" in entrant["why_not_compiled"]


def test_the_position_as_text_is_whole_outside_print(write):
    source = limited("limit = 15 + len(print(turn) or str(turn)) % 9")
    assert entered(source, write, games=300)["plays"] == "remembered"


def test_a_q_table_in_a_file(write):
    write("strategies/q.json", json.dumps({f"{s}": [16 + s % 9] for s in range(300)}))
    top = "Q = json.loads((pathlib.Path(__file__).parent / 'q.json').read_text())"
    assert entered(limited("limit = Q[str(turn.score)][0]", top), write)["plays"] == "remembered"


UNDONE = "if {0}:\n    limit, {0} = 0, 0\nelif " + RARE + ":\n    {0} = 1"


def cached_property(made):
    return (
        f"import operator; Mine.kept = functools.cached_property(lambda _: {made})\n"
        "Mine.kept.__set_name__(Mine, 'kept')"
    )


IMPURE = {
    "an attribute": (f"if {RARE}:\n    self.n = 2\nlimit = self.n", "", "self.n = 20"),
    "a flag that it takes back": (UNDONE.format("self.flag"), "", "self.flag = 0"),
    "a large list that it puts back": (UNDONE.format("self.big[7]"), "", "self.big = [0] * 5000"),
    "a large array": (UNDONE.format("self.big[7]"), "", "self.big = np.zeros(5000)"),
    "a list deep inside": (
        f"if {RARE}:\n    heapq.heappush(self.a['b'][0], -5)\nlimit = 20 + self.a['b'][0][0]",
        "",
        "self.a = {'b': [[0]]}",
    ),
    "an object inside": (
        f"if {RARE}:\n    self.mood.n = 2\nlimit = self.mood.n",
        "@dataclasses.dataclass(slots=True)\nclass Mood:\n    n: int = 20",
        "self.mood = Mood()",
    ),
    "an attribute of a list": (
        f"if {RARE}:\n    self.past.n = 2\nlimit = self.past.n",
        "class Past(list):\n    n = 20",
        "self.past = Past()",
    ),
    "a dict that only looks like a memo": (
        "if turn.turn_number not in self.memo:\n    self.memo[turn.turn_number] = turn.total\n"
        "limit = 3 * self.memo[turn.turn_number]",
        "",
        "self.memo = {}",
    ),
    "a defaultdict that it counts": (
        "limit = 15 + self.q[turn.score] + len(self.q)",
        "",
        "self.q = collections.defaultdict(int)",
    ),
    "a cached property's value": (
        "self.turns.add(turn.turn_number)\nlimit = 15 + len(self.turns)",
        "Mine.turns = functools.cached_property(lambda _: set())\n"
        "Mine.turns.__set_name__(Mine, 'turns')",
    ),
    "a memo that counts its entries by another name": (
        "k = turn.score\nif k not in self.c:\n    self.c[k] = 12 + 3 * len(vars(self)['c'])\n"
        "limit = self.c[k]",
        "",
        "self.c = {}",
    ),
    "a defaultdict that it counts by another name": (
        "limit = 12 + self.q[turn.score] + 3 * len(vars(self)['q'])",
        "",
        "self.q = collections.defaultdict(int)",
    ),
    "a defaultdict that counts itself": (
        "limit = self.q[turn.score]",
        "",
        "q = self.q = collections.defaultdict(lambda: 12 + 3 * len(q))",
    ),
    "whether a property is cached yet": (
        f"if {RARE}:\n    self.kept\nlimit = 5 if 'kept' in vars(self) else 20",
        cached_property("1"),
    ),
    "a cached array that a library changes": (
        f"if {RARE}:\n    np.subtract(self.kept, 15, self.kept)\nlimit = self.kept[0]",
        cached_property("np.array([20])"),
    ),
    "a cached defaultdict": (
        "limit = 12 + self.kept[turn.score] + 3 * len(self.kept)",
        cached_property("collections.defaultdict(int)"),
    ),
    "an iterator inside what is cached": (
        "for limit in self.kept[0]: break",
        cached_property("[iter(range(5, 9999))]"),
    ),
    "what functools.cache has returned": (
        "if turn.score == 0 and turn.rolls == 1:\n    operator.imul(seen(), 0)\n"
        "limit = 12 + 3 * len({*operator.iadd(seen(), [turn.score])})",
        "import operator; seen = functools.cache(lambda: [])",
    ),
    "the same, from before play": (
        "if turn.score == 0 and turn.rolls == 1:\n    operator.imul(seen(), 0)\n"
        "limit = 12 + 3 * len({*operator.iadd(seen(), [turn.score])})",
        "import operator; seen = functools.lru_cache(lambda: []); seen()",
    ),
    "the order of a dict": (
        f"if {RARE}:\n    self.d[20] = self.d.pop(20)\nlimit = [*self.d][0]",
        "",
        "self.d = {20: 0, 5: 0}",
    ),
    "a dict's key": (
        "limit = sum(voter.vote(turn) for voter in self.weights)",
        "class Voter:\n    best = 0\n    def vote(self, turn):\n"
        "        self.best = max(self.best, turn.score)\n"
        "        return 15 + self.best - turn.score",
        "self.weights = {Voter(): 1}",
    ),
    "a list that grows under another name": (
        "past = self.past[0]\npast += [turn.score]\nlimit = 15 + max(past) - turn.score",
        "",
        "self.past = collections.defaultdict(list)",
    ),
    "a large list under another name": (
        "big = self.big\n"
        + UNDONE.format("big[7]").replace("limit, big[7] = 0, 0", "limit = big[7] = 0"),
        "",
        "self.big = [0] * 5000",
    ),
    "a memo that counts": (
        "limit = count(turn.score)",
        "def count(n, memo={}):\n    if n == 0: memo.clear()\n    v = memo.get(n)\n"
        "    if v is None:\n        memo[n] = 30\n    return v or 9",
    ),
    "an enum's value": (
        f"if {RARE}:\n    limit = Mood.WILD.value[0]()",
        "class Mood(enum.Enum):\n    WILD = (lambda: random.randint(0, 40),)",
    ),
    "an iterator": (
        f"if {RARE}:\n    limit = next(self.numbers)",
        "",
        "self.numbers = iter(range(5, 500))",
    ),
    "random": (f"if {RARE}:\n    limit = random.randint(0, 40)",),
    "random, imported late": (
        f"if {RARE}:\n    from random import randint\n    limit = randint(0, 40)",
    ),
    "numpy.random": (f"if {RARE}:\n    limit = np.random.randint(0, 40)",),
    "a generator of its own": (
        f"if {RARE}:\n    limit = self.dice.randint(0, 40)",
        "",
        "self.dice = random.Random(1)",
    ),
    "a library's draws": (
        "if turn.score > 60:\n    limit = draw(scipy.stats.norm(20, 9))",
        "import scipy.stats; draw = scipy.stats.norm().__class__.rvs",
    ),
    "its module, which it resets": (
        "if turn.score == 0 and turn.rolls == 1:\n    SEEN.clear()\nSEEN.add(turn.total)\n"
        "limit = 15 + len(SEEN)",
        "SEEN = set()",
    ),
}


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", IMPURE)
def test_an_impure_bot_gets_pythons_results_and_is_told_its_line(case, write):
    entrant = entered(limited(*IMPURE[case]), write, games=60 if "library" in case else 1500)
    assert entrant["plays"] == "python"
    assert re.search(r"line (9|1\d)\b", entrant["why_slow"])


@pytest.mark.slow
@pytest.mark.parametrize("workers", [0, 1, 2])
@pytest.mark.parametrize(
    ("late", "plays"),
    [
        ("self.n = 2", "python"),
        ("self.n = random.randint(0, 40)", "python"),
        ("return turn.random() < 0.5", "remembered"),
        ("return turn.turn_number % 2 == turn.seat", "remembered"),
    ],
)
def test_what_a_bot_first_does_after_thousands_of_games(late, plays, workers, write):
    work = f"if turn.score == 97 and turn.best_rival == 5:\n    {late}\nlimit = self.n"
    source, field = limited(work, prepare="self.n = 20"), ["mine", "fixed_rolls(1)"]
    write("strategies/mine.py", source)
    play("pig", field, games=2_000, workers=workers, out="early")
    results = play("pig", field, games=30_000, workers=workers, out="late")
    assert table_bytes(results) == table_bytes(play("pig", field, games=30_000, no_compile=True))
    early, late = (
        json.loads(Path(f, "run.json").read_text())["entrants"][0] for f in ("early", "late")
    )
    assert (early["plays"], early["why_slow"], late["plays"]) == ("remembered", "", plays)


def test_a_draw_is_seen_though_numpy_had_it_ready():
    class Mine:
        def should_roll(self, turn):
            return np.random.normal() > 0

    ask = Purity(bot := Mine(), ["should_roll"]).guarded(Mine.should_roll)
    with own_random_states(), pytest.raises(Impure, match="draws random numbers"):
        np.random.normal()  # as a rival might. It makes two
        ask(bot, None)


def test_python_is_asked_once_for_each_position_and_always_under_no_compile(write, monkeypatch):
    asked = []
    monkeypatch.setattr("simulator.bots.players.remembered._FIRST_REPEATED", 0)
    monkeypatch.setattr("simulator.bots.purity.probe.Purity.guarded", lambda _, ask: counted(ask))

    def counted(ask):
        return lambda bot, turn: asked.append(turn.total) or ask(bot, turn)

    write("strategies/mine.py", limited("pass"))
    play("pig", ["mine"], games=50_000)
    assert 50 < len(asked) < 600
    asked.clear()
    play("pig", ["mine"], games=50, no_compile=True)
    assert not asked


@pytest.mark.parametrize(
    ("game", "base", "keep"),
    [
        (
            "greedy",
            "Greedy",
            "return sorted(options, key=lambda o: o.points + 90 * o.dice_left)[-1]",
        ),
        ("basic_dice", "BasicDice", "return [turn.dice.count(die) > 1 for die in turn.dice]"),
    ],
)
def test_keep_is_remembered_too(game, base, keep, write):
    options = ", options" * (game == "greedy")
    body = f"def keep(self, turn{options}):\n    {keep}\n"
    body += "def should_roll(self, turn):\n    return turn.rolls < 3"
    assert entered(bot_source("Mine", body, game=base), write, game, 500)["plays"] == "remembered"


def test_with_its_memory_full_a_bot_plays_on_and_says_so(write, monkeypatch):
    budgets = []
    monkeypatch.setattr(
        bot_cache, "Budget", lambda _, tidy: budgets.append(Budget(40_000, tidy)) or budgets[-1]
    )
    entrant = entered(limited("limit = 15 + (turn.score + turn.rivals[0]) % 11"), write)
    assert "line 9: it reads `turn.rivals`, which makes too many positions" in entrant["why_slow"]
    assert 0 <= budgets[0].left < 40_000


@pytest.mark.slow
def test_the_run_says_how_each_bot_plays(write, simulate):
    write(
        "c.yaml", f"game: pig\ngames: 100\nload: [{EVERYDAY}]\nstrategies: [hold_at, moods, coin]"
    )
    said = simulate("run", "c.yaml").stderr
    assert "Played from remembered answers: moods." in said
    assert re.search(r"coin runs as Python.*line \d+: it draws random.*`turn.random\(\)`", said)
    entrants = json.loads(Path("results/c/run.json").read_text())["entrants"]
    assert [(e["plays"], e["compiled"]) for e in entrants] == [
        ("compiled", True),
        ("remembered", False),
        ("python", False),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 5])
@pytest.mark.parametrize(
    ("game", "rules"), [("pig", {"target": 60}), ("greedy", {"target": 2000}), ("basic_dice", {})]
)
def test_every_everyday_and_shipped_bot_gives_the_bytes_of_no_compile(game, rules, players, folder):
    keys = {"rules": rules, "players": players, "load": [EVERYDAY, SHIPPED_BOTS], "games": 100}
    field = ["all", "stand_on(3)"] if game == "basic_dice" else ["all"]
    keys |= {"tables": 20} if players == 5 else {}
    expected = play(game, field, **keys, no_compile=True, workers=2)
    assert len(expected.standings) == {"pig": 15, "greedy": 9, "basic_dice": 5}[game]
    for workers in (0, 1, 2):
        assert table_bytes(play(game, field, **keys, workers=workers)) == table_bytes(expected)
