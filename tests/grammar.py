"""Bots made of all that the compiler allows.

In a form, `«num»` stands for any form of that kind, and `«a|b»` for one of the words. The first
forms of a kind end the recursion. Kinds are there only so that most programs raise nothing.
"""

import re
import textwrap

DTYPES = ["bool", "int64", "float32", "float64"]
DTYPES += [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32)]
ARRAYS = "|".join(dtype.upper() for dtype in DTYPES)
VARIABLES = "a, b, i, j, t, pair = 0.5, turn.rolls / 4, turn.players, -3, None, (2, 1.5)"

# Comprehensions, lambdas and helpers use the same few names, so that they hide one another.
FORMS = {
    "int": (
        "«i|j|i|j|0|1|2|3|7|-1|-4|True|False|turn.rolls|turn.players|self.count|self.n|LIMIT»",
        "«field»",
        ...,
        "(«int» «+|-|*|&|^» «int»)",
        "(«int» | «int»)",
        "(«int» «//|%» «3|-3|5|1|-1|turn.rolls|-turn.rolls»)",
        "(«int» «<<|>>» «0|1|5|turn.rolls»)",
        "(«-|+|~»(«int» + 0))",
        "(«int» ** «0|2|3»)",
        "«int|round|math.floor|math.ceil|math.trunc»(«finite»)",
        "«abs|int|round»(«int»)",
        "math.gcd(«int», «int»)",
        "«min|max»(«int», «int»)",
        "len(«sequence»)",
        "len([«any» «clauses»])",
        "sum(«int» «clauses»)",
        "sum([«int» «clauses»])",
        "sum(«ints»)",
        "«ints»[«index»]",
        "(«int» if «any» else «int»)",
        "self.tally[«word»]",
        "self.«next_count|inner.bumped»()",
        "INT64.shape[0]",
        "(not «any»)",
    ),
    "finite": (
        "«0.5|-2.5|1.5|-0.0|0.0|0.1|3.0|self.rate|Base.rate|self.point.x|turn.random()|math.pi»",
        "«int»",
        ...,
        "(«int» / «2|-4|3|turn.rolls»)",
        "(«finite» «+|-|*» «finite»)",
    ),
    "numpy": (f"«{ARRAYS}»[«place»]", "self.«mean|small|sure|reals[1]|wholes[-1]|strided[2]»"),
    "num": (
        "«a|b|a|b|self.level|self.inner.level|self.slotted.level|pair[0]|pair[-1]»",
        "«finite»",
        "«numpy»",
        ...,
        "«finite»",
        "«numpy»",
        "«edge»",
        "(«num» «+|-|*» «num»)",
        "(«num» «+|-|*» «num»)",
        "(«num» «/|//|%» «divisor»)",
        "(«-|+»(«num» + 0))",
        "(abs(«finite») ** «0.5|2|1.5|0»)",
        "(«num» ** 2)",
        "«abs|float»(«num»)",
        "round(«finite», «1|0|-1»)",
        "math.«tanh|atan|fabs»(«num»)",
        "math.«sqrt|log|log2»(abs(«finite») + 1)",
        "np.«abs|tanh|floor»(«num» * 1.0)",
        "np.«minimum|maximum»(«num», «finite»)",
        "math.«hypot|atan2|copysign»(«num», «finite»)",
        "«min|max»(«num», «num», «num»)",
        "«min|max»(«nums»)",
        "«min|max»(«num» for i in «ints»)",
        "«min|max»([«num» for a in «nums»])",
        "«min|max»(«nums», key=«key»)",
        "«min|max»((«num» for b in «nums»), key=«key»)",
        "«min|max»(«num», «num», key=«key»)",
        "max(((«num», «int»), («num», «int»)), key=lambda pair: «num»)[«0|1»]",
        "«nums»[«index»]",
        "self.«rows|grid»[«place»][«0|1|-1»]",
        "self.grid[«place», «0|1|-2»]",
        "LIMITS[«word»]",
        "LIMITS.get(«any», «num»)",
        "{1: 2.5, 0: 7}.get(«any», «num»)",
        "(«num» «and|or» «num»)",
        "(«num» if «any» else «num»)",
        "«test»",
        "«call»",
        "self.«double|half(a)|scaled(i)»",
    ),
    "edge": (
        "«math.inf|-math.inf|math.nan|1e308|5e-324|9007199254740991|-4503599627370497|2.0**53»",
    ),
    "divisor": ("«2|-3|0.5|-1.5|turn.rolls|self.mean|INT64[0]|UINT8[0]|FLOAT32[0]»", ..., "«num»"),
    "place": ("«0|1|-1|turn.rolls % 3»", ..., "(«int» + 0) % 3"),
    "index": ("«0|-1|turn.rolls % 2»", ..., "«int» % 2", "«int» % 2 - 2", "«UINT8|INT8»[1]"),
    "word": (
        "«'low'|'high'|self.mood|WORDS[turn.rolls % 2]»",
        ...,
        "(«word» if «any» else «word»)",
    ),
    "test": (
        "(«self.flag|turn.rolls > 2|t is None|t is not None|a is True|b is not False»)",
        ...,
        "(«num» «<|<=|>|>=|==|!=» «num»)",
        "(«num» «<|<=|>|>=|==|!=» «num»)",
        "(«num» «<|<=|!=» «num» «<|>=|==» «num»)",
        "(«any» «==|!=» «any»)",
        "(«word» «<|>=» «word»)",
        "((«any») «is|is not» «None|True|False»)",
        "(«any» «in|not in» «collection»)",
        "(«not |bool»(«any»))",
        "(«not |bool»(«list»))",
        "((«test») «&|^» («test»))",
        "((«test») | («test»))",
        "«any|all»(«any» «clauses»)",
        "«any|all»(«sequence»)",
        "isinstance(«any», «int|float|bool|str|(int, float)|np.integer|numbers.Real»)",
        "math.«isnan|isfinite»(«num»)",
    ),
    "any": (
        "«t|self.last|None|''|MIXED[turn.rolls % 5]»",
        "«word»",
        "«num»",
        ...,
        "«num»",
        "«num»",
        "«test»",
        "«test»",
        "(«any» «and|or» «any»)",
        "(«any» if «any» else «any»)",
        "LIMITS.get(«any»)",
        "(«any», «any», «any»)[«place»]",
        "«wild»",
    ),
    # Python may well raise here.
    "wild": (
        "(«any» «+|-|*|/|//|%|&|^|>>|<|>=» «any»)",
        "(«numpy» «+|-|*|/|//|%|&|^|>>|<<» «numpy»)",
        "«-|~|abs|int|float|round|math.floor|math.sqrt»(«any»)",
        "«sequence»[«any»]",
        "LIMITS[«any»]",
        "self.later",
    ),
    "ints": (
        "«LONG|self.steps|STEPS|(i, j)»",
        ...,
        "(«int», «int», «int»)",
        "[«int», «int»]",
        "[«int» for i in «range(3)|self.steps|(j, i)»]",
        "«tuple|list»((«int», «int», 4))[«1:|::-1|:2»]",
    ),
    "nums": (
        f"«pair|self.items|self.reals|self.wholes|self.strided|self.rows[1]|self.grid[0]|{ARRAYS}»",
        "«ints»",
        ...,
        "(«num», «num»)",
        "«tuple|list»(«self.items|self.steps»)",
        "«tuple|list»(«num» for b in self.items)",
        "[«num» for a, b in zip(pair, self.items)]",
        "[«num» for a in pair for j in range(2)]",
    ),
    "list": ("«MIXED|self.items|self.rows[0]|LONG|()|[]|pair[2:]»", "«row»", "«ints»"),
    "sequence": ("«nums»", "«list»"),
    "collection": ("«{1, 2, -3}|LIMITS|self.tally|WORDS|{'low', 0}»", "«list»"),
    "key": ("«abs|self.half|halved|self.scaled»", ..., "lambda a: «num»", "lambda b: «num»"),
    "clause": (
        "for i in range(«3|turn.rolls|0»)",
        "for j in «ints»",
        "for a in «nums»",
        "for j in «row»",
        "for t in MIXED",
        "for a, b in self.«rows|grid»",
        ...,
        "for j in range(«int» % 5, «-2|6», «1|2|-1|-3»)",
        "for i, b in enumerate(«nums»)",
        "for j, a in zip(«ints», «nums»)",
        "for a in («num» «clauses»)",
        "for i, (j, a) in enumerate((«int», «num») «clauses»)",
    ),
    "clauses": ("«clause»", ..., "«clause» if «any»", "«clause» «clause» if «any» if «test»"),
    "place to keep": (
        "«a|b|self.level|self.inner.level|self.slotted.level»",
        "self.«items|reals|rows[1]»[«index»]",
        "self.«rows|grid»[«place»][«0|-1»]",
    ),
    "statement": (
        "self.see(«any»)",
        "self.see(«num»)",
        "«place to keep» «=|=|+=|-=|*=» «num»",
        "«i|j|self.count» «=|+=|-=|^=» «int» % 50",
        "«t|self.last|self.later» = «any»",
        "self.mood = «word»",
        "self.flag = «test»",
        "self.«wholes|steps»[«index»] «=|+=» «int» % 50",
        "self.tally[«word»] «=|+=» «int» % 50",
        "a, «place to keep» = «b, a|pair|self.rows[0]|self.grid[1]»",
        "i, self.steps[i % 2], j = «int» % 9, «int» % 9, i",
        "pair = («num», «num»)",
        "a = self.level = «num»",
        "b: float = «num»",
        "row = self.rows[«place»]\nrow[«0|1»] = «num»",
        "print(«any», f'{a:.2f} {t}')",
        ...,
        "if «any»:\n«block»",
        "if «any»:\n«block»\nelse:\n«block»",
        "if «test»:\n«block»\nelif «test»:\n«block»\n    «way out»",
        "«clause»:\n«block»",
        "«clause»:\n    if «test»:\n        «break|continue»\n«block»\nelse:\n«block»",
        "«clause»:\n«block»\n    if «test»:\n        «way out»",
        "k = 0\nwhile k < 3 and «any»:\n    k += 1\n    self.see(«any»)\nelse:\n«block»",
        "k = 0\nwhile True:\n    k += 1\n    if k > 2 or «test»:\n        break\n    a += «num»",
        "if turn.rolls < 6 or «test»:\n    rare = «any»\nself.see(rare)",
        "assert turn.rolls < 6 or «test»",
        "if turn.rolls > 5 and «test»:\n    raise ValueError",
    ),
}
_RACE = {
    "field": ("turn.«total|score|best_rival|need|chasing|would_lead|rivals[-1]|rules.target»",),
    "row": ("turn.«rivals|rivals[1:]»",),
}
GAME_FORMS = {
    "pig": _RACE,
    "greedy": _RACE,
    "basic_dice": {
        "field": ("turn.«count|face|is_lead|beats_best|dice[2]|best_count|rules.ones_wild»",),
        "row": ("turn.«dice|dice[::2]»",),
    },
}
# What each method calls and returns. It calls only those above it, so none is recursive.
METHODS = {
    "first": {"call": ("halved(«num»)",), "way out": ("return «num»",)},
    "second": {
        "call": ("self.first(turn, «num»)", "super().first(turn, by=«num», x=«num»)"),
        "way out": ("return «num»",),
    },
    "should_roll": {
        "call": ("self.«first|second»(turn«|, a|, b, by=i»)", "Base.first(self, turn, «num»)"),
        "way out": ("return bool(«any»)", "return «num» < «num»"),
    },
}
KEEPS = {
    "greedy": (
        "return options[«0|-1»]",
        "return options[«int» % len(options)]",
        "return «min|max»(options, key=lambda o: o.points * «num» + o.dice_left * «num»)",
        "return max((o for o in options if o.dice_left or «test»), key=lambda o: o[1] + «num»)",
        "return super().keep(turn, options) if «any» else options[-1]",
        "for i, o in enumerate(options):\n    j, _, t = o\n    self.see(o.hot_dice + o.must_roll)\n"
        "    if «test»:\n        return o\nreturn options[options.index(o)]",
    ),
    "basic_dice": (
        "return tuple(bool(«any») for i in turn.dice)",
        "return tuple([turn.dice[j] > «num» for j in range(5)])",
        "return tuple([j < «num» for i, j in enumerate(turn.dice)])",
        "return super().keep(turn) if «any» else (True, False, a < b, «num» > 1, not «any»)",
    ),
}
SEEN = 24
SOURCE = """
import collections, math, numbers
import numpy as np
from simulator import {base}

{arrays}
LIMIT, STEPS, LONG, WORDS = 20, (3, 0, -2), tuple(range(-5, 15)), ("low", "high")
MIXED = [None, "low", 0, 2.5, np.float32(0.1)]
LIMITS = {{"low": 15, "high": 25.5, 2: -1}}
Point = collections.namedtuple("Point", "x y")

def halved(a, by=2):
    return a / by

class Inner:
    level, calls = 1, 0
    def bumped(self):
        self.calls += 1
        return self.calls

class Slotted:
    __slots__ = ("level",)

class Base({base}):
    rate, count, flag, steps = 0.25, 0, False, [1, 2, 3]
    def prepare(self, rules, players):
        self.n, self.level, self.last, self.mood = 4, 20, None, "low"
        self.mean, self.small, self.sure = np.mean([1, 2]), np.int8(100), np.True_
        self.items, self.rows = [1, 2.5, True], [[1, 2], [0.5, -3], [0, 0]]
        self.reals, self.wholes = np.array([0.5, -1, 3]), np.array([4, 0, -7])
        self.grid, self.strided = np.arange(6.0).reshape(2, 3).T, np.arange(9)[::-3]
        self.inner, self.slotted, self.point = Inner(), Slotted(), Point(1.25, 2)
        self.slotted.level = 2
        self.tally = {{"low": 0, "high": 3}}
        self.seen, self.sights = [None] * {seen}, 0
    def see(self, value):
        self.seen[self.sights % {seen}] = value
        self.sights += 1
    def next_count(self):
        self.count += 1
        return self.count
    @property
    def double(self):
        return 2 * self.level
    @staticmethod
    def half(a):
        return a / 2
    @classmethod
    def scaled(cls, a):
        return cls.rate * a
{first}

class Bot(Base):
    rate = -0.75
{others}
"""


class Writer:
    """`choose` picks one of a sequence."""

    def __init__(self, game, choose):
        self.game, self.choose = game, choose
        self.forms = FORMS | GAME_FORMS[game]

    def bot(self):
        first = self.method("first", "x=1, *, by=2.0")
        others = [self.method("second", "a=0, by=1"), self.method("should_roll")]
        if self.game in KEEPS:
            self.forms |= {"way out": KEEPS[self.game][:1], "keep": KEEPS[self.game]}
            others.append(self.method("keep", "options" * (self.game == "greedy")))
        base = self.game.title().replace("_", "") + "Strategy"
        arrays = (f"{name.upper()} = np.array([3, 1, 0, 127], '{name}')" for name in DTYPES)
        fractions = "FLOAT32 /= 10; FLOAT64 /= -10; INT8[3] = INT64[3] = -128"
        return SOURCE.format(
            base=base,
            arrays="\n".join([*arrays, fractions]),
            seen=SEEN,
            first=first,
            others="\n".join(others),
        )

    def method(self, name, parameters=""):
        self.forms |= METHODS.get(name, {})
        depth = 2 if "by" in parameters else 3
        start = "b += by" if "by" in parameters else "pass"
        statements = [self.one("statement", depth) for _ in range(depth)]
        sights = "self.see(«a|b|i|j|t»)\nself.see(«any»)"
        end = self.one("keep" if name == "keep" else "way out", 2)
        lines = [VARIABLES, start, *statements, self.filled(sights, 3), end]
        body = textwrap.indent("\n".join(lines), "    ")
        return textwrap.indent(f"def {name}(self, turn, {parameters}):\n{body}", "    ")

    def one(self, kind, depth):
        if kind == "block":
            count = self.choose([1, 2])
            lines = "\n".join(self.one("statement", depth) for _ in range(count))
            return textwrap.indent(lines, "    ")
        forms = self.forms[kind]
        if ... in forms and depth <= 0:
            forms = forms[: forms.index(...)]
        return self.filled(self.choose([form for form in forms if form is not ...]), depth - 1)

    def filled(self, form, depth):
        def fill(found):
            words = found[1].split("|")
            return self.choose(words) if len(words) > 1 else self.one(found[1], depth)

        return re.sub("«(.*?)»", fill, form)
