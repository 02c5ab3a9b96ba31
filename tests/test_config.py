"""Configs as people type and save them."""

import itertools
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import bot_source, deciding

from simulator.bots.loading.naming import parse_call
from simulator.common.observer import Observer
from simulator.config.model import read_config
from simulator.errors import InputError
from simulator.planning.plan import plan_of
from simulator.planning.sampling import balanced_sample
from simulator.workers.pool import InProcessPool

CREW = InProcessPool(lambda: None)
PIG = "game: pig\nstrategies: [hold_at, keep_pace]\n"
GREEDY = "game: greedy\nstrategies: [bank_at]\n"


class Heard(Observer):
    def __init__(self):
        super().__init__()
        self.notices = []
        self.say = self.notices.append


def read(content, observer=None, name="c.yaml"):
    Path(name).write_bytes(
        content.encode(errors="replace") if isinstance(content, str) else content
    )
    config, origin = read_config(Path(name), {})
    return plan_of(config, origin, CREW, observer or Observer()).resolved() | {"seed": config.seed}


def field(entry):
    return f"game: pig\nstrategies:\n  - {entry}\n"


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        *(
            (f"{PIG}games: {n}", f"{PIG}games: 1000000")
            for n in [
                "1e6",
                "1,000,000",
                "1_000_000",
                '"1000000"',
                "1M",
                "1000k",
                "1 000 000",
                "1000000.0",
            ]
        ),
        (f"{PIG}seed: 010", f"{PIG}seed: 10"),
        (PIG.replace("pig", "Pig"), PIG),
        *(
            (f"game: {g}\nstrategies: stand_on", "game: basic_dice\nstrategies: [stand_on]")
            for g in ["Basic Dice", "basic-dice"]
        ),
        (f"{PIG}Rules: {{catch-up: One Turn}}", f"{PIG}rules: {{catch_up: one_turn}}"),
        (field("Hold_At( 20 )"), field("hold_at(20)")),
        (field("HoldAt(20.0)"), field("hold_at(20)")),
        *(
            (f"{PIG}rules: {{catch_up: {off}}}", f"{PIG}rules: {{catch_up: none}}")
            for off in ["off", "no", "false", "None"]
        ),
        (
            f"{PIG}rules: {{preset: classic, catch_up: on}}",
            f"{PIG}rules: {{dice: 1, finish: reach}}",
        ),
        (f"{GREEDY}rules: {{catch_up: true}}", GREEDY),
        (
            f"{GREEDY}rules: {{target: 5,000, entry: 0}}",
            f"{GREEDY}rules: {{target: 5000, entry: 0}}",
        ),
        (f"{GREEDY}rules: {{scoring.straight: 0}}", f"{GREEDY}rules: {{scoring: {{straight: 0}}}}"),
        (b"\xef\xbb\xbf" + PIG.encode(), PIG),
        *((PIG.encode(encoding), PIG) for encoding in ["utf-16", "utf-16-be", "utf-16-le"]),
        (f"# W\xfcrfel\n{PIG}".encode("cp1252"), PIG),
        (PIG.replace("\n", "\t\r\n"), PIG),
        (f"---\n{PIG}...\n", PIG),
        (f"{PIG}rules:\n\ttarget:\t50", f"{PIG}rules: {{target: 50}}"),
        (f"{PIG}rules:\ncompare:\nseed:\n", PIG),
    ],
)
def test_reads_as_the_clean_spelling(typed, clean, folder):
    assert read(typed, name="c.yml") == read(clean)


@pytest.mark.parametrize(
    ("config", "names"),
    [
        ("game: pig\nstrategies: [keep_pace(21, 8), hold_at]", ["keep_pace(21, 8)", "hold_at"]),
        (field("{use: keep_pace(21, pace=7), name: Granny}"), ["Granny"]),
        (field("hold_at(20)\n  - hold_at(20)"), ["hold_at(20)", "hold_at(20) #2"]),
        (
            field("{use: hold_at, params: {n: {from: 15, to: 26, step: 5}}}"),
            ["hold_at(15)", "hold_at(20)", "hold_at(25)"],
        ),
        (field("{use: hold_at, params: {n: [100,200]}}"), ["hold_at(100)", "hold_at(200)"]),
        (
            field("{use: coin_flip, params: {chance: {from: .1, to: .3, step: .1}}}"),
            ["coin_flip(0.1)", "coin_flip(0.2)", "coin_flip(0.3)"],
        ),
        (
            field("{use: keep_pace(20), params: {Race: [9, 8]}}"),
            ["keep_pace(20, race=9)", "keep_pace(20, race=8)"],
        ),
        (field("{use: hold_at, params: {n: [1, 2]}, name: A}"), ["A(n=1)", "A(n=2)"]),
    ],
)
def test_entrants_are_named(config, names, folder):
    assert read(config)["strategies"] == names


def test_variants_are_named_and_change_one_thing_each(folder):
    compare = read(f"{GREEDY}compare:\n  catch_up: off\n  scoring: {{full_house: [0, 9]}}")[
        "compare"
    ]
    assert list(compare) == ["catch_up=none", "scoring.full_house=0", "scoring.full_house=9"]
    assert compare["scoring.full_house=9"]["catch_up"] == "one_turn"


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("config", "line", "says"),
    [
        (f"{PIG}rules:\n  catch_up: chase\n  catch-up: none", 5, "on line 4"),
        (field("{use: hold_at, params: {n: [300, 1,000]}}"), 3, "Write 1000"),
        (field("{use: hold_at, params: {n: [300, 1,500]}}"), 3, "Write 1500"),
        (field("keep_pace(1,000)"), 3, "comma within a number"),
        ("game: pig\nstratgies: [hold_at]", 2, "Did you mean `strategies`"),
        (field("hold_att(20)"), 3, "Did you mean `hold_at`"),
        (field("hold_at(limit=20)"), 3, "Did you mean `n`"),
        (field("hold_at(1, 2)"), 3, "takes 1 parameter"),
        (field("hold_at(2.5)"), 3, "whole number"),
        (field("use: hold_at\n    params:\n      n: 20:25"), 5, "whole number"),
        (field("bank_at"), 3, "plays Greedy, not Pig"),
        (f"{PIG}rules:\n  hot_dice: no", 4, "`hot_dice` is not a Pig rule"),
        *(
            (f"{PIG}games: {n}", 3, "whole number")
            for n in ["0", "-5", "2.5", "true", "", "1.000", "[1]", "2026-13-45"]
        ),
        (f"{PIG}players: 9", 3, "from 2 to 8"),
        (f"{PIG}players: 3", 3, "2 entrants cannot fill 3 seats"),
        (f"{PIG}seed: x", 3, "whole number"),
        (f"{PIG}bot_timeout: 0", 3, "seconds"),
        ("", 1, "empty"),
        ("game: pig", 1, "`strategies` is missing"),
        ("game: pig\nstrategies: all", 2, "`load`"),
        ("game:pig", 1, "space after the colon"),
        (f"{PIG}rules: {{target: 5\n", 3, "not valid YAML"),
        (f"{PIG}---\n{PIG}", 4, "second config"),
        (f"{PIG}load: [bots/typo.py]", 3, "bots/typo.py"),
        (f"{GREEDY}rules: {{hot_dice: off, entry: 9000}}", 3, "nobody can"),
        (f"{GREEDY}compare:\n  entry: [0]\n  hot_dice: [maybe]", 5, "true or false"),
        (field('hold_at(__import__("os").mkdir("ran"))'), 3, "can only be numbers"),
        (f"{PIG}seed: !!python/object/apply:os.mkdir [ran]", 3, "tags"),
        (PIG + "#" * 1_000_001, 1, "1 MB"),
        (f"{PIG}rules: {'[' * 5000}{']' * 5000}", 3, "over 50 deep"),
        (f"{PIG}rules: &a [*a]", 3, "over 50 deep"),
        (BOMB, 1, "1 MB"),
        (field("{use: hold_at, params: {n: {from: 1, to: 1e9}}}"), 3, "limit is 500"),
        (
            field("{use: keep_pace, params: {base: &r {from: 1, to: 99}, pace: *r}}"),
            3,
            "at most 500",
        ),
        (
            field("{use: hold_at, params: {n: {from: 1, to: 200}}}") + "players: 5",
            4,
            "tables: 1000",
        ),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_refusals_give_the_file_the_line_and_the_cause(config, line, says, folder):
    with pytest.raises(InputError, match=rf"^c\.yaml, line {line}: ") as refusal:
        read(config)
    assert says in str(refusal.value)
    assert not Path("ran").exists()


def test_a_refusal_exits_2_before_anything_is_written(write, simulate):
    done = simulate("run", write("c.yaml", f"{PIG}load: [bots/typo.py]"), status=2)
    assert "c.yaml, line 3" in done.stderr
    assert (done.stdout, Path("results").exists()) == ("", False)


WORDS = st.sampled_from(
    [
        "game",
        "pig",
        "greedy",
        "strategies",
        "rules",
        "compare",
        "load",
        "players",
        "seed",
        "games",
        "tables",
        "use",
        "params",
        "name",
        "n",
        "from",
        "to",
        "step",
        "all",
        "preset",
        "classic",
        "target",
        "scoring",
        "scoring.straight",
        "catch_up",
        "head_start",
        "handicap",
        "underdog",
        "faces",
        "hold_at",
        "hold_at(1,2)",
        "0",
        "3",
        "-1",
        "1e99",
        "1,000",
        ".5",
        "null",
        "~",
        "on",
        "<<",
        "*a",
        "&a",
        "!",
        ".",
        "/",
        "é",
        "\\U99999999",
        "''",
        '"\\ud800"',
        '"\\0"',
    ]
)
YAML = st.recursive(
    WORDS | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.lists(st.tuples(WORDS, inner), max_size=3).map(
            lambda pairs: "{" + ", ".join(f"{k}: {v}" for k, v in pairs) + "}"
        )
    ),
)
KEYS = st.sampled_from(
    ["rules", "compare", "load", "players", "seed", "tables", "bot_timeout", "seating"]
)
CONFIGS = st.one_of(
    st.binary(),
    st.text(),
    YAML,
    st.builds("{}{}: {}".format, st.sampled_from([PIG, GREEDY]), KEYS, YAML),
    YAML.map(field),
    YAML.map(lambda value: field(f"{{use: hold_at, params: {{n: {value}}}}}")),
    YAML.map(lambda value: field(f"{{use: hold_at, name: {value}}}")),
)


@pytest.mark.slow
@settings(max_examples=1500, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    CONFIGS.filter(
        lambda c: not (isinstance(c, str) and "load:" in c and ("/" in c or "~" in c or ".." in c))
    )
)
def test_any_text_is_a_config_or_a_clear_refusal(folder, config):
    try:
        assert read(config)["strategies"]
    except InputError as refusal:
        assert str(refusal).startswith("c.yaml, line ")


@settings(max_examples=1000)
@given(st.text() | st.text("hold_at()[]{},=-.01e'\"* \n\\#\0").map("hold_at({})".format))
def test_any_text_is_a_bots_name_or_a_clear_refusal(text):
    try:
        assert parse_call(text).name
    except InputError as refusal:
        assert "Write" in str(refusal)


def test_two_bots_of_one_name_are_told_apart(write):
    for student in ("alice", "bob"):
        write(f"bots/{student}.py", deciding("Cautious"))
    start = "game: pig\nload: [bots/, bots/bob.py]\nstrategies: "
    assert read(f"{start}all")["strategies"] == ["alice.cautious", "bob.cautious"]
    assert read(f"{start}[bob.cautious]")["strategies"] == ["bob.cautious"]
    with pytest.raises(InputError, match=r"Write `alice\.cautious` or `bob\.cautious`"):
        read(f"{start}[cautious]")


def test_load_is_relative_to_the_config_and_hiding_a_bot_gets_a_notice(write):
    write("contest/mine.py", deciding("HoldAt"))
    heard = Heard()
    read("game: pig\nload: mine.py\nstrategies: [hold_at]", heard, "contest/c.yaml")
    assert len(heard.notices) == 1
    assert "contest/mine.py hides" in heard.notices[0]


def test_parameters_are_init_arguments_and_public_annotations(write):
    body = """
        shared: ClassVar[int] = 1
        _own: int = 2
        label: str = ""
        def __init__(self, first):
            self.first = first
        def should_roll(self, turn):
            return False
    """
    write("strategies/mine.py", bot_source("Mine", body, "from typing import ClassVar"))
    assert read(field("{use: mine(3), params: {label: 010}}"))["strategies"] == [
        "mine(3, label='010')"
    ]
    with pytest.raises(InputError, match=r"takes 2 parameters \(first, label\)"):
        read(field("mine(1, a, 3)"))
    with pytest.raises(InputError, match="needs a value for `first`"):
        read(field("mine"))


@pytest.mark.parametrize(
    ("entrants", "players", "tables"),
    [(30, 4, 300), (30, 4, 8), (7, 3, 30), (9, 2, 18), (12, 8, 50)],
)
def test_a_sample_of_tables_is_balanced(entrants, players, tables):
    sample = balanced_sample(entrants, players, tables, seed=1)
    seated = Counter(entrant for table in sample for entrant in table)
    met = Counter(pair for table in sample for pair in itertools.combinations(table, 2))
    assert (len(set(sample)), len(seated)) == (tables, entrants)
    assert max(seated.values()) - min(seated.values()) <= 1
    assert max(met.values()) - min(met.values()) <= 4


@pytest.mark.parametrize(
    ("config", "cure"),
    [
        (field("use: hold_at\n    params:\n      n: 300,400,500"), r"\[300, 400, 500\] or"),
        (f"{GREEDY}compare:\n  entry: 0,500", r"\[0, 500\] or 500"),
        (f"{GREEDY}rules:\n  entry: 0,500", "whole number"),
        (f"{GREEDY}rules:\n  full_house: 0", "scoring.full_house"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cure(config, cure, folder):
    with pytest.raises(InputError, match=cure):
        read(config)
