"""Faulty files, each with the edit that `check` tells its writer to make."""

from typing import Any, NamedTuple

from support import bot_source, deciding


class Slip(NamedTuple):
    """In `new`, $0 and $1 stand for the code that the cure quotes, just as it is printed."""

    source: str
    says: str  # the start of the cure
    old: str
    new: str
    line: int | None = None
    top: str = ""  # a line that the cure puts first
    files: Any = ()  # beside the bot
    brings: Any = ()  # the files that the cure adds


def bare(*lines, takes="turn", top=""):
    """The first of `lines` is line 3."""
    return "\n    ".join([f"{top}\ndef should_roll({takes}):", *lines]) + "\n"


def answering(answer, says, old, new, **more):
    return Slip(bare(f"return {answer}"), says, old, new, 3, **more)


def method(*lines, top="", game="Pig"):
    return bot_source("Bot", "\n".join(lines), top, game)


def reading(path, says="Write its path", through="open({}).read()", **more):
    top = f"import numpy, pathlib; N = int({through.format(path)})"
    return Slip(bare("return turn.total < N", top=top), says, path, "$0", 1, "$1", **more)


HOLD = "return turn.total < 20"
ROLL = f"def should_roll(self, turn):\n    {HOLD}"
DATA = {"Data/limit.txt": "20"}
MEANT = "Did you mean"
YES_OR_NO = "Return True to roll"
FINISH = "Finish the comparison"
ITEM = "Return an item"
IN_MAIN = b"c__main__\nLimit\n)\x81."
UNPICKLE = "import pickle; N = pickle.load(open(__file__.replace('bot.py', 'n'), 'rb'))"

FAULTS = {
    "Data/ as data/": reading("pathlib.Path(__file__).parent / 'data/limit.txt'", files=DATA),
    "from the working folder": reading("'data/Limit.TXT'", files=DATA),
    "from another computer": reading(r"r'C:\Users\ann\data\limit.txt'", files=DATA),
    "through NumPy": reading("'data/limit.txt'", through="numpy.loadtxt({})", files=DATA),
    "a file left at home": reading("'Data/n.txt'", "Put the file beside", brings={"n.txt": "20"}),
    "a file opened below the bot": Slip(
        bare("return turn.total < N") + "N = int(open('data/limit.txt').read())",
        *("Write its path", "'data/limit.txt'", "$0", 4, "$1", DATA),
    ),
    "a pickle from a script": Slip(
        bare("return turn.total < N.n", top=UNPICKLE),
        *("Put the pickled class", "import pickle", "import limit, pickle", 1),
        files={"n": IN_MAIN},
        brings={"n": IN_MAIN.replace(b"__main__", b"limit"), "limit.py": "class Limit: n = 20"},
    ),
    "self in no class": Slip(
        bare(HOLD, takes="self, turn"), "Write `def ", "def should_roll(self, turn):", "$0", 2
    ),
    "self in no class, and used": Slip(
        bare("return turn.total < self.limit", takes="self, turn"),
        "It is in no class",
        "self, turn):\n    return turn.total < self.limit",
        f"turn):\n    {HOLD}",
        2,
    ),
    "no turn": Slip(bare(HOLD, takes=""), "Write `def ", "def should_roll():", "$0", 2),
    "no self": Slip(
        method(ROLL.replace("self, ", "")), "In a class, write", "def should_roll(turn):", "$0", 4
    ),
    "a helper with no self": Slip(
        method("def limit(): return 20", ROLL.replace("20", "self.limit()")),
        *("Match the call", "limit():", "limit(self):", 6),
    ),
    "prepare takes nothing": Slip(
        method("def prepare(self): pass", ROLL), "Write `def prepare", "def prepare(self):", "$0", 4
    ),
    "shouldRoll": Slip(method(ROLL.replace("_r", "R")), "Name the method", "shouldRoll", "$0", 3),
    "a method outside its class": Slip(
        method("n = 20") + "def should_roll(self, turn): return turn.total < self.n",
        *("Name the method", "def ", "    def ", 3),
    ),
    "no default": Slip(method("n: int", ROLL), "` a default value", "n: int", "n: int = 20"),
    "no base": Slip(
        "class Bot:\n    def should_roll(self, turn): return turn.total < 20",
        *("Write `class Name(", "class Bot:", "$0", 1, "$1"),
    ),
    "a private class": Slip(deciding("_Bot"), "is not entered. Rename it", "_Bot", "Bot", 3),
    "a class in a function": Slip(
        "from simulator import PigStrategy\ndef main():\n class Bot(PigStrategy):\n"
        "  def should_roll(self, turn): return turn.total < 20",
        *("Move it to the left", "def main():\n ", "", 3),
    ),
    "another name": Slip(
        bare(HOLD).replace("should_", ""), "Write a subclass of", "roll(turn)", "$0", 2
    ),
    "a base not imported": Slip(
        deciding("Bot").partition("\n")[2], "Add `from simulator", "", "", 2, "$0"
    ),
    "random not imported": answering("random.random() < 0.7", "Add `import", "", "", top="$0"),
    "a helper in capitals": Slip(
        bare("return turn.total < N", top="from Limits import N"),
        *("Check the import's", "Limits", "limits", 1),
        files={"limits.py": "N = 20"},
    ),
    "true": answering("turn.total < 20 and true", MEANT, "true", "$0"),
    "a bare field": answering("total < 20", f"{MEANT} `turn.", "total", "$0"),
    "a bare guess": answering("turn_total < 20", f"{MEANT} `turn.", "turn_total", "$0"),
    "a guessed field": answering("turn.pot < 20", MEANT, "pot", "$0"),
    "a guessed list": answering("turn.total < 9 + max(turn.opponents)", MEANT, "opponents", "$0"),
    "no such field": answering("turn.xyz < 20", "It has ", "xyz", "total"),
    "a field on self": Slip(
        method(ROLL.replace("turn.", "self.")), f"{MEANT} `turn.", "self.total", "$0", 5
    ),
    "an attribute without self": Slip(
        method("n = 20", ROLL.replace("20", "n")), f"{MEANT} `self.", "< n", "< $0", 6
    ),
    "no such name": answering("turn.total < xyz", "Check the name's", "", "", top="xyz = 20"),
    "no such attribute": Slip(
        method("pass", ROLL.replace("20", "self.xyz")), "Check the name's", "pass", "xyz = 20", 6
    ),
    "half a comparison": answering("turn.total <", FINISH, "<", "< 20"),
    "half a range": answering("turn.total > 1 and < 20", FINISH, "and", "and turn.total"),
    "half a test": Slip(bare("if turn.total >= : return False", HOLD), FINISH, ">=", ">= 9", 3),
    "=<": answering("turn.total =< 20", "Write it as Python", "=<", "$0"),
    "&&": answering("turn.total < 20 && turn.rolls < 9", "Write it as Python", "&&", "$3"),
    "no colon": Slip(bare("if turn.chasing", "    pass", HOLD), "Look on this", "ing", "ing:", 3),
    "= for ==": Slip(bare("if turn.rolls = 1: pass", HOLD), "Maybe you meant", "= 1", "== 1", 3),
    "curly quotes": Slip(bare("print(“hi”)", HOLD), "Type each curly", "“hi”", '"hi"', 3),
    "curly single quotes": Slip(
        bare("print(\u2018hi\u2019)", HOLD), "Type each curly", "\u2018hi\u2019", "'hi'", 3
    ),
    "≤": answering("turn.total ≤ 20", "Delete that character", "≤", "$1"),
    "a hard space": answering("turn.total <\xa020", "Delete that character", "\xa0", " "),
    "no indent": Slip(f"def should_roll(turn):\n{HOLD}", "Indent each", "return", "    return", 2),
    "a return outside": Slip(bare("pass") + HOLD, "Indent each", "return", "    return", 4),
    "a word": answering("'roll'", YES_OR_NO, "'roll'", "$0"),
    "a word, second": Slip(
        bare("if turn.total < 20:", "    return True", "return 'bank'"),
        *(YES_OR_NO, "'bank'", "False", 5),
    ),
    "one of two numbers": Slip(
        bare("if turn.rolls > 1:", "    return turn.total", "return turn.rolls"),
        *(YES_OR_NO, "return turn.total", "return $0", 4),
    ),
    "the other of two numbers": Slip(
        bare("if turn.rolls < 2:", "    return turn.rolls", "return (", "    turn.total)"),
        *(YES_OR_NO, "turn.total)", "$0)", 5),
    ),
    "a number, once": Slip(
        method(
            *("n = 0", "def should_roll(self, turn):", "    self.n += 1", "    if self.n == 3:"),
            *("        return self.n", f"    {HOLD}"),
        ),
        *(YES_OR_NO, "return self.n", "return True", 8),
    ),
    "a printed answer": Slip(
        bare("if turn.total < 20:", "    return True", "else:", "    return print('bank')"),
        *(YES_OR_NO, "print('bank')", "False", 6),
    ),
    "no return": Slip(
        bare("if turn.total < 20:", "    return turn.rolls > 0"),
        *("There is no return", "> 0\n", "> 0\n    return False", 3),
    ),
    "no option": Slip(
        method("def keep(self, turn, options):", "    return 0", ROLL, game="Greedy"),
        *(ITEM, "return 0", "return options$0", 5),
    ),
    "no choice": Slip(
        method("def choose(self, turn, choices):", "    return 99", game="Hog"),
        *(ITEM, "99", "choices$0", 5),
    ),
    "self in a function": answering("self.total < 20", "There is no `self`", "self.", "$1"),
    "a field as a key": answering("turn['total'] < 20", "Write a field", "turn['total']", "$0"),
    "<>": answering("turn.rolls <> 3", "Write it as Python", "<>", "$2"),
    "a count in a function": Slip(
        method("def should_roll(self, turn):", "    n += 1", f"    {HOLD}", top="n = 0"),
        *(
            "To keep it between",
            "n += 1",
            "$0 += 1; return turn.total < 20\n    n = 0\n    def f():",
            5,
        ),
    ),
    "a called field": answering("turn.total() < 20", "Remove the `()`", "turn.total()", "$1"),
    "a list for a number": answering("turn.rivals > turn.total", "Print each", "ls", "ls[0]"),
    "by zero": answering("turn.total / turn.score < 1", "Check for 0", "turn.score", "max(1, 20)"),
    "a short list": answering("[1, 1, 0][turn.rolls * 2]", "Make the list", "* 2", "> 3 and 2"),
    "for ever": answering("should_roll(turn)", "Give the function", "return", f"{HOLD} #"),
    "unset": Slip(
        bare("if turn.score: n = 20", "return turn.total < n"),
        *("Give the variable", "if ", "n = 25\n    if ", 4),
    ),
    "a written field": Slip(bare("turn.n = 20", HOLD), "Do not assign", "turn.n", "n", 3),
    "input": Slip(bare("input()", HOLD), "Remove `input()`", "input()", "", 3),
    "exit": Slip(bare("raise SystemExit", HOLD), "Remove the call", "raise SystemExit", "", 3),
    "a test below": Slip(
        bare(HOLD) + "print(should_roll(5))", "If it is only a test", "print", "$0 print", 3
    ),
    "never banks": Slip(bare("return True"), "it never banks", "True", "turn.total < 20"),
    "never reaches its limit": Slip(
        bare("return turn.total < 2000"), "it never banks", "2000", "20"
    ),
    "a generator": Slip(
        method(
            "def prepare(self, rules, players): self.n = (n for n in [20] * 9999)",
            ROLL.replace("20", "next(self.n)"),
        ),
        "` is a generator",
        f"(n for n in [20] * 9999)\n    {ROLL.replace('20', 'next(self.n)')}".replace(
            ":\n", ":\n    "
        ),
        "[20] * 9999; self.at = 0\n    def should_roll(self, turn):\n"
        "        self.at += 1\n        return turn.total < self.n[self.at % 9999]",
    ),
}

OWN_RNG = "def prepare(self, rules, players): self.rng = random.Random(1)"
STREAM = "Draw from `turn.random()` instead"
CACHED = bare("return turn.total < limit(turn.score)", top="MEMO = {}") + (
    "def limit(n):\n    MEMO[n] = MEMO.get(n) or 20 + n % 2\n    return MEMO[n]"
)
WARNINGS = {
    "the same draws": Slip(
        method(OWN_RNG, ROLL.replace("20", "20 + self.rng.random()"), top="import random"),
        *(f"draws. {STREAM}", "self.rng.random()", "$0"),
    ),
    "draws that run on": Slip(
        bare("return RNG.random() < 0.7", top="import random; RNG = random.Random(1)"),
        *(STREAM, "RNG.random()", "$0"),
    ),
    "a count in the module": Slip(
        method("def should_roll(self, turn):", "    N[0] += 1", f"    {HOLD}", top="N = [0]"),
        "To start it afresh",
        "N[0] += 1",
        "self.n += 1; return turn.total < 20\n"
        "    def prepare(self, rules, players):\n        self.n = 0\n    def unused(self, turn):",
    ),
    "a cache by hand": Slip(
        CACHED,
        "If it is only a cache",
        CACHED[CACHED.index("def limit") :],
        "$1\ndef limit(n): return 20 + n % 2",
        top="import functools",
    ),
    "a cache of chance": Slip(
        bare("return turn.total < limit()", top="import functools, random")
        + "@functools.cache\ndef limit(): return 20 + random.random()",
        *("so take the cache off", "@functools.cache", ""),
    ),
    "hash order": Slip(
        bare("return turn.total < len(list({'a', 'b'})[0]) * 20"), "Use `sorted`", "list", "$0"
    ),
}

# These take a worker with them, or need a second one to show.
APART = {
    "a loop for the turn": Slip(
        bare("while turn.total < 20:", "    pass", HOLD), "See that the loop", "while", "if"
    ),
    "a loop in prepare": Slip(
        method("def prepare(self, rules, players):", "    while players: pass", ROLL),
        *("Do less work", "pass", "players -= 1", 5),
    ),
    "a loop on import": Slip(
        bare(HOLD) + "while True: pass", "Put trials under", "while", "$0\n    while", 4
    ),
    "a crash": Slip(
        bare("ctypes.string_at(0)", HOLD, top="import ctypes"),
        *("Remove what reaches", "ctypes.string_at(0)", "", 3),
    ),
    "state in the module": Slip(
        method("pass", "def should_roll(self, turn):", "    N.append(1)", top="N = []")
        + "        return turn.total < 9 + len(N) % 23",
        "Keep state on `self`",
        "pass\n    def should_roll(self, turn):",
        "def prepare(self, rules, players): self.n = []\n"
        "    def should_roll(self, turn):\n        N = self.n",
    ),
}


def counting(code, says, new, old="", top=""):
    """A bot with a state has to compile to be fast."""
    lines = "self.n += 1", *code.split("\n"), "return turn.total < 20 + self.n % 2"
    prepare = "def prepare(self, rules, players):\n    self.n, self.row = 0, [1, 2]"
    source = method(prepare, "\n    ".join(["def should_roll(self, turn):", *lines]), top=top)
    return Slip(source, says, (old or code).replace("\n", "\n" + " " * 8), new)


def prepared(code, says, made, use, top=""):
    """Its cure makes something in `prepare`, and uses that."""
    slip = counting(code, says, "", top=top)
    rest = slip.source[slip.source.index("[1, 2]") :]
    new = rest.replace("[1, 2]", f"[1, 2]; self.made = {made}", 1).replace(code, use)
    return slip._replace(old=rest, new=new)


SLOW = {
    "try": counting(
        "try: self.n += 9 // turn.score\nexcept Exception: pass",
        "test with `if`",
        "if turn.score: self.n += 9 // turn.score",
    ),
    "global": counting("global G\nG = 1", "keep it on `self` instead", "self.n += 1"),
    "import": counting(
        "import math\nself.n += math.floor(1.5)", "import at the top", "", "import math"
    )._replace(top="import math"),
    "def": counting(
        "def one(): return 1\nself.n += one()",
        "make it a method",
        "self.n += self.one()\n        return turn.total < 20\n"
        "    def one(self):\n        return 1\n    def unused(self, turn):",
    ),
    "dict": prepared(
        "self.n += len({self.n: 1})",
        "make it in `prepare`",
        "{0: 1, 1: 2}",
        "self.n += self.made[self.n % 2]",
    ),
    "match": counting(
        "match self.n:\n    case 1: self.n += 1",
        "write `if` and `elif`",
        "if self.n == 1: self.n += 1",
    ),
    "generator": counting(
        "xs = (x for x in self.row)\nself.n += sum(xs)",
        "put it straight into",
        "self.n += sum(x for x in self.row)",
    ),
    "f-string": counting(
        "self.n += f'{self.n % 2}' == '1'",
        "keep to texts",
        "self.n += ('1' if self.n % 2 else '0') == '1'",
    ),
    "walrus": counting("self.n += (x := 2) * x", "assign on a line", "x = 2; self.n += x * x"),
    "slice": counting(
        "self.n += sum(self.row[self.n % 2:])",
        "take one item at a time",
        "for i in range(self.n % 2, 2): self.n += self.row[i]",
    ),
    "star": counting(
        "self.n += max(*self.row)", "name each item", "self.n += max(self.row[0], self.row[1])"
    ),
    "getattr": counting(
        "self.n = getattr(self, 'n', 0)", "give it a starting value", "self.n = self.n"
    ),
    "range": counting(
        "xs = range(self.n % 3)\nfor x in xs: self.n += x",
        "with no named arguments",
        "for x in range(self.n % 3): self.n += x",
    ),
    "enumerate": counting(
        "for i, x in enumerate(self.row, self.n): self.n += i % 2",
        "counting from 0",
        "for i, x in enumerate(self.row): self.n += i % 2",
    ),
    "sorted": counting(
        "self.n += sorted(turn.rivals)[0] % 2",
        "write a `for` loop",
        "low = 999\n        for x in turn.rivals: low = min(low, x)\n        self.n += low % 2",
    ),
    "sum": counting(
        "self.n = sum(self.row, self.n)", "give it one sequence", "self.n = sum(self.row) + self.n"
    ),
    "divmod": counting(
        "a, b = divmod(self.n, 2)", "write `//` and `%`", "a, b = self.n // 2, self.n % 2"
    ),
    "type": counting(
        "self.n += type(self.n) == int", "`isinstance` does", "self.n += isinstance(self.n, int)"
    ),
    "a library": prepared(
        "self.n += statistics.mode([self.n % 2, 1])",
        "use it in `prepare`",
        "[statistics.mode([n, 1]) for n in (0, 1)]",
        "self.n += self.made[self.n % 2]",
        "import statistics",
    ),
    "a library's object": prepared(
        "self.n += DAY.day",
        "keep what it needs",
        "DAY.day",
        "self.n += self.made",
        "import datetime; DAY = datetime.date(2000, 1, 1)",
    ),
    "append": counting("self.row.append(1)", "keep counts, or a list", "self.row[0] += 1"),
    "a method of a number": counting(
        "self.n += self.n.bit_count() % 2",
        "write it with numbers",
        "x = self.n\n        while x: self.n += x % 2; x //= 2",
    ),
    "random": Slip(
        bare("return random.random() < 0.7", top="import random"),
        "draw from `turn.random()` instead",
        "random.random()",
        "$0",
    ),
}
