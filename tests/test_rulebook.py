"""The rules of a stored run in words."""

import inspect
import json
import re
from pathlib import Path

import pytest
from support import play

from simulator import strategies
from simulator.games import GAMES, Farkle, Pig
from simulator.games.strategy import parameters
from simulator.report.rule_words import HANDICAPS
from simulator.report.rulebook import full_rules, what_differs

RELEASES = Path(__file__).parent / "releases"
# Under these, every rule of a race has an effect.
ALL_IN_FORCE = {"catch_up": "one_turn", "ties": "leader", "bust_limit": 2, "bust_penalty": 5}


def flat(rules, prefix=""):
    found = {}
    for name, rule in rules.items():
        found |= flat(rule.members, f"{name}.") if rule.members else {prefix + name: rule}
    return found


def unplayed(game, changes, **base):
    """As much of `run.json` as the words need, with one variant called `other`."""
    rules = {name: rule.default for name, rule in flat(GAMES[game].house_rules).items()} | base
    config = {"game": game, "rules": rules, "compare": {"other": rules | changes}}
    return {"format": 2, "config": config}


def played(game, **keys):
    play(game, games=2, out="out", **keys)
    return json.loads(Path("out/run.json").read_bytes())


def book(run, variant="base"):
    return " ".join(line for part in full_rules(run, variant, [2]) for line in part.sentences)


def other_values(rule, value):
    if rule.kind == "word":
        return [choice for choice in rule.choices if choice != value]
    if rule.kind == "whole":
        near = (value or 0) + 1, (value or 0) - 1, 0
        return [other for other in near if other != value and rule.limits.holds(other)]
    return [{"switch": not value, "wholes": (1, 2, 2, 9), "head_start": 3}.get(rule.kind, "aid")]


@pytest.mark.parametrize("game", GAMES)
def test_every_shipped_rule_has_words_both_ways(game):
    base = ALL_IN_FORCE if GAMES[game].is_race else {}
    for name, rule in flat(GAMES[game].house_rules).items():
        for value in other_values(rule, base.get(name, rule.default)):
            run = unplayed(game, {name: value}, **base)
            for one, other in ("other", "base"), ("base", "other"):
                said = " ".join(what_differs(run, one, other, [2, 3]))
                is_idle = (game, name) == ("big_pig", "hot_dice")  # no die is ever set aside
                assert said and ("no difference" in said) == is_idle, (name, value)
                assert not re.search("setting|[_`=]|None", said + book(run, one)), (name, value)


@pytest.mark.parametrize(
    ("game", "changes", "expected"),
    [
        ("pig", {"catch_up": "none"}, ["The first to pass 100 wins at once."]),
        (
            "pig",
            {"head_start": 3},
            [
                "With two players, start on 0 and 3 points, in turn order.",
                "With three players, start on 0, 3 and 6 points, in turn order.",
            ],
        ),
        (
            "greedy",
            {"scoring.straight": 0},
            ["There is no special score for five numbers in a row."],
        ),
        ("farkle", {"scoring.straight": 900}, ["Score 900 points for six numbers in a row."]),
        ("hog", {"catch": "match"}, ["The change makes no difference to how the game is played."]),
        ("hog", {}, []),
    ],
)
def test_a_variant_is_told_by_what_differs(game, changes, expected):
    assert what_differs(unplayed(game, changes), "other", "base", [2, 3]) == expected


def test_a_rule_without_words_is_listed_as_a_setting():
    run = unplayed("pig", {"bump_back": True}, bump_back=False)
    assert what_differs(run, "other", "base", [2]) == ['The setting "bump back" is on.']


def test_a_book_leaves_out_the_rules_that_are_off():
    run = unplayed("farkle", {"scoring.doubling": True, "scoring.three_pairs": 0})
    assert "3,000 points for six of a kind" in book(run) and "three pairs" in book(run)
    assert not re.search("six of a kind|three pairs|handicap|penalty", book(run, "other"))


def test_every_shipped_handicap_has_words_with_its_defaults():
    files = Path(__file__).parent.parent.glob("strategies/*.py")
    assert set(HANDICAPS) == {file.stem for file in files if "(Handicap)" in file.read_text()}
    for name, speaker in HANDICAPS.items():
        cls = getattr(strategies, name.title().replace("_", ""))
        ours, theirs = inspect.signature(speaker).parameters, parameters(cls)
        assert [(n, p.default) for n, p in ours.items()] == [
            (n, p.default) for n, p in theirs.items()
        ]


@pytest.mark.parametrize("handicap", ["underdog(30)", strategies.Underdog(30)])
def test_a_shipped_handicap_gives_its_numbers(handicap, folder):
    run = played("pig", variants={"Kind": {"handicap": handicap}})
    said = (
        "If you bank while you are at least 30 points behind the highest score, add 5 extra points."
    )
    assert what_differs(run, "Kind", "base", [2]) == [said]
    assert what_differs(run, "base", "Kind", [2]) == ["There is no handicap."]
    del run["rule_words"]  # as an earlier release stored it, which cannot tell whose a pickle is
    unknown = 'Play with the handicap "underdog(30)".'
    assert what_differs(run, "Kind", "base", [2]) == [
        said if isinstance(handicap, str) else unknown
    ]


def test_a_users_game_and_handicap_speak_by_docstring_and_parameters(write):
    code = '''
        from simulator import Handicap, RaceGame

        class Pig(RaceGame):
            """A <b>1</b> is a bust.

            Anything else scores {rounds}.\\x1b
            """
            rounds: int = 4

            def score(self, throw):
                return self.rounds * (throw[0] > 1)

        class Underdog(Handicap):
            """A bust pays."""
            gap: int = 20
            bonus: int = 5

            def on_bust(self, turn):
                return self.bonus
    '''
    compare = {"handicap": ["underdog(bonus=2)"], "rounds": [6]}
    run = played("pig", load=[write("mine.py", code)], compare=compare, workers=1)
    assert full_rules(run, "base", [2])[0].sentences == [
        "A <b>1</b> is a bust.",
        "Anything else scores {rounds}.\ufffd",
        'The setting "rounds" is 4.',
    ]
    assert "The first to reach 100 wins" in book(run) and not re.search("spots|aside", book(run))
    assert what_differs(run, "rounds=6", "base", [2]) == ['The setting "rounds" is 6.']
    assert what_differs(run, "handicap=underdog(bonus=2)", "base", [2]) == [
        "A bust pays.",
        'The handicap\'s setting "gap" is 20.',
        'The handicap\'s setting "bonus" is 2.',
    ]


class Short(Farkle):
    """A quick game."""

    dice, target, scoring = 4, 1000, {"single_one": 200}


class Flat(Pig):
    """Every throw without a 1 scores 5."""

    def score(self, throw):
        return 0 if 1 in throw else 5


class Flatter(Flat):
    """The game is short."""

    target = 30


def test_a_subclass_keeps_the_shipped_words_that_still_hold(folder):
    short, flatter = book(played(Short)), book(played(Flatter))
    assert short.startswith("A quick game. Play with four dice.") and "setting" not in short
    assert "200 points for a single 1" in short and "set every die aside" in short
    assert flatter.startswith("Every throw without a 1 scores 5. The game is short.")
    assert "someone passes 30" in flatter and not re.search("spots|Two 1s", flatter)


@pytest.mark.parametrize(
    ("release", "variant", "expected"),
    [
        ("format_1/pig", "dice=1", "Play with one die. Each die is numbered 1 to 6."),
        ("format_1/greedy", "hot_dice=false", "set every die aside, you must bank."),
        ("format_1/basic_dice", "base", "1s are wild"),
        ("format_2/finished", "Kind", 'Play with the handicap "aid(3)".'),
    ],
)
def test_a_released_run_has_words(release, variant, expected):
    assert expected in book(json.loads((RELEASES / release / "run.json").read_bytes()), variant)
