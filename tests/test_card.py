"""`card`: its sentences, its bot and its win rate all tell of the same play."""

import json
import re
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from exact_support import Gamble, loads, rules_of

import simulator
from simulator import Die, InputError, Keep, RaceGame, RaceStrategy, StatefulGame
from simulator.cards.card import ANSWER, BONUS, LIMIT, MARGIN, Card, goal_of
from simulator.cards.finding import find_card
from simulator.cards.measures import AHEAD, BEHIND, REACHES_GOAL, TOTAL, of_the_dice
from simulator.cards.rules import NEVER, Change, Condition, Dial, Lines, Start
from simulator.engine.heartbeat import unwatched

SHORT = {"preset": "classic", "target": 30}
MANUAL = (Path(__file__).parent.parent / "docs" / "card.md").read_text("utf-8")


def card(game, rules=None, **keys):
    return simulator.card(game, rules=rules, load=loads(game), workers=0, quiet=True, **keys)


def win_rate(game, bot, rules, *files):
    keys = {"rules": rules, "load": [*loads(game), *files], "workers": 0, "quiet": True}
    return simulator.odds(game, bot, "optimal", **keys).win_rate


def class_of(made):
    exec(made.bot("Saved"), names := {"__name__": __name__})
    return names["Saved"]


def test_the_saved_bot_wins_exactly_what_the_card_says(folder):
    found = card("pig", SHORT, save="my_card.py")
    assert found.win_rate == win_rate("pig", "my_card", SHORT, "my_card.py")
    assert 0.495 < found.win_rate <= 0.5
    comments = " ".join(re.findall(r"  # (.*)", Path("my_card.py").read_text()))
    assert comments == " ".join(found.lines)


class FromTheClassicCard(RaceStrategy):
    """Written from the sentences in the manual."""

    def should_roll(self, turn):
        if turn.score + turn.total >= 100:
            return False
        if turn.score >= 70 or turn.best_rival >= 70:
            return True
        lead = turn.score - turn.best_rival
        limit = 22 - lead // 7 if lead > 0 else 22 + -lead // 8
        return turn.total < limit - 3 * (turn.score >= 55) + 6 * (lead >= 55)


@pytest.mark.slow
def test_a_reader_of_the_manual_wins_what_it_says(simulate):
    printed = simulate("card", "pig", "--rule", "preset=classic", "--json").stdout
    found, rules = json.loads(printed), {"preset": "classic"}
    assert list(found) == ["lines", "win_rate"] and found["win_rate"] > 0.495
    assert all(line in " ".join(MANUAL.split()) for line in found["lines"])
    assert found["win_rate"] == pytest.approx(win_rate("pig", FromTheClassicCard, rules), abs=1e-12)


class FromTheGreedyCard(RaceStrategy):
    def should_roll(self, turn):
        ahead, goal = turn.score - turn.best_rival, 1000
        if turn.best_rival >= 1000:
            goal = turn.best_rival + 1
        if turn.score + turn.total >= goal:
            has_margin = turn.best_rival < 1000 and ahead < 500
            return turn.score + turn.total < goal + 150 * has_margin
        if turn.best_rival >= 1000 or (turn.dice_left == 5 or ahead <= -700):
            return True
        limit = 250 if turn.dice_left <= 3 else 600
        limit += 50 * (-ahead // 200) if ahead < 0 else 0
        return turn.total < limit - (100 if ahead >= 100 and turn.dice_left <= 2 else 0)

    def keep(self, turn, options):
        best, most = options[0], 0
        for option in options:  # they come most points first, which settles a tie
            bonus = 75 * option.dice_left if turn.total <= 300 else 0
            if turn.score + turn.total + option.points >= max(1000, turn.best_rival + 1):
                bonus = 500
            if option.points + bonus > most:
                best, most = option, option.points + bonus
        return best


@pytest.mark.slow
def test_every_kind_of_line_plays_as_it_reads(write):
    rules = rules_of("greedy", target=1000)
    (left,), (after,) = (of_the_dice(rules._throws, [1, 2], who) for who in ("turn", "option"))
    limit = (
        Change(50, measure=BEHIND, step=200),
        Change(-100, (Condition(AHEAD, True, 100), Condition(left, False, 2))),
        Change(NEVER, (Condition(BEHIND, True, 700),), adds=False),
    )
    bonus = (
        Change(75, (Condition(TOTAL, False, 300),), measure=after),
        Change(500, (Condition(REACHES_GOAL, True, 1),), adds=False),
    )
    dials = {
        LIMIT: (Start((250, 250, 250, 600, NEVER), left, (1, 2, 3, 4, 5)), limit),
        MARGIN: (Start((150,)), (Change(0, (Condition(AHEAD, True, 500),), adds=False),)),
        BONUS: (Start((0,)), bonus),
    }
    made = Card(goal_of(rules), {name: Lines(Dial(name), *rest) for name, rest in dials.items()})
    assert made.sentences() == [
        "Roll until your turn total reaches your limit, which is 250 if you have one to three dice "
        "to throw, 600 if four, and endless if five.",
        "Raise the limit by 50 for every full 200 points that you are behind.",
        "If you are at least 100 points ahead and you have at most two dice to throw, lower the "
        "limit by 100.",
        "But if you are at least 700 points behind, the limit is endless.",
        "Your goal is a score of 1,000. If your rival is there already, your goal is to pass their "
        "score: roll until you can, and then bank.",
        "Once a bank would reach your goal first, forget the limit. Roll until it would pass the "
        "goal by your margin, which is 150.",
        "But if you are at least 500 points ahead, the margin is 0.",
        "To choose what to keep, add a bonus to each option's points. Take the highest, and on a "
        "tie the one that scores more. The bonus is 0.",
        "If you have at most 300 points in this turn so far, raise the bonus by 75 for each die "
        "that you would have to throw.",
        "But if its points would bring you to your goal, the bonus is 500.",
    ]
    saved = write("saved.py", made.bot("Saved"))
    keys = {"rules": {"target": 1000}, "load": saved, "workers": 0, "quiet": True}
    ours, theirs = (
        simulator.odds("greedy", bot, "bank_at", **keys) for bot in ("saved", FromTheGreedyCard)
    )
    assert (ours.as_first, ours.as_second) == pytest.approx(
        (theirs.as_first, theirs.as_second), abs=1e-12
    )


@pytest.mark.parametrize(
    ("catch_up", "seat", "chasing", "rolls_on"),
    [
        ("one_turn", 2, True, False),
        ("one_turn", 2, False, True),
        ("equal_turns", 2, False, False),
        ("equal_turns", 1, False, True),
        ("chase", 2, True, True),
    ],
)
def test_there_is_a_margin_only_if_the_rival_can_answer(catch_up, seat, chasing, rolls_on):
    dials = {name: Lines(Dial(name), Start((20,))) for name in (LIMIT, MARGIN)}
    bot = class_of(Card(goal_of(rules_of("pig", catch_up=catch_up)), dials))()
    turn = SimpleNamespace(score=95, total=10, need=103, chasing=chasing, seat=seat, players=2)
    assert bot.should_roll(turn) == rolls_on


@pytest.mark.slow
def test_a_card_whose_tables_could_fill_it_keeps_room_for_the_standing():
    made, promise, _ = find_card(rules_of("farkle"), [], unwatched())
    assert promise > 0.49 and sum(lines.numbers for lines in made.dials.values()) < 20
    assert any("limit" in line and "behind" in line for line in made.sentences())


@pytest.mark.parametrize(("wanted", "chosen"), [(-3, 1), (2, 1), (3, 3), (5, 6), (99, 6)])
def test_an_answer_is_the_nearest_on_offer_and_the_lower_on_a_tie(wanted, chosen):
    made = Card(goal_of(rules_of("pig")), {ANSWER: Lines(Dial(ANSWER), Start((wanted,)))})
    assert class_of(made)().choose(None, (6, 3, 1)) == chosen


class Bet(NamedTuple):
    stake: str = ""


class Markup(StatefulGame):
    """Its answers are words that a page or a program could take for its own."""

    target = 12

    def starts(self):
        return [Bet()]

    def choices(self, bet):
        return None if bet.stake else {word: Bet(word) for word in ("<b>{}\n'", 'safe"""')}

    def hand(self, bet):
        return Die(range(1, 7))

    def score(self, throw, bet):
        points = 2 if bet.stake[0] == "s" else 9 * (throw[0] > 4)
        return points and Keep(points, must_bank=True)


class NoChoice(RaceGame):
    target = 10

    def score(self, throw):
        return Keep(throw[0], must_bank=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "rules", "least", "words"),
    [
        (Markup, {}, 0.49, "<b>{}"),
        (NoChoice, {}, 0.5 - 1e-9, "nothing to decide"),
        (Gamble, {}, 0.48, "forces no roll"),
        ("greedy", {"finish": "exact", "catch_up": "none", "target": 600}, 0.3, "bonus"),
        ("hog", {"target": 25}, 0.48, "number of dice"),
        ("reroll_pig", {"target": 20}, 0.48, '"reroll"'),
        ("ship_captain_crew", {"rounds": 2}, 0.48, "last turn"),
    ],
)
def test_any_race_has_a_short_card(game, rules, least, words, folder):
    found = card(game, rules, save="a_2.py", page="pages/card.html")
    assert found.win_rate == win_rate(game, "a_2", rules, "a_2.py") > least
    assert len(found.lines) <= 10 and words in " ".join(found.lines)
    page = Path("pages/card.html").read_text("utf-8")
    assert page.count("<li>") == len(found.lines) and "<b>" not in page and "<script" not in page
    assert ("Best play</th>" in page) == (game is not NoChoice)


@pytest.mark.slow
def test_a_card_replaces_its_own_files_until_they_are_edited(folder):
    for target in 5, 6:
        card(NoChoice, {"target": target}, save="mine.py", page="mine.html")
    assert "target=6" in Path("mine.html").read_text("utf-8")
    Path("mine.py").write_text(edited := "# Mine.\n" + Path("mine.py").read_text())
    with pytest.raises(InputError, match="already there"):
        card(NoChoice, save="mine.py")
    assert Path("mine.py").read_text() == edited


@pytest.mark.parametrize(
    ("game", "keys", "problem"),
    [
        ("basic_dice", {}, "is for a race"),
        ("pig", {"rules": {"target": 1050}}, "too large"),
        ("pig", {"save": "my-card.py"}, "is no name"),
        ("pig", {"save": "optimal.py"}, "is taken"),
        ("pig", {"save": "card.txt"}, "ends in .py"),
        ("pig", {"save": ""}, "ends in .py"),
        ("pig", {"save": "notes.html/card.py"}, "cannot write"),
        ("pig", {"save": "folder.py"}, "cannot write"),
        ("pig", {"page": "notes.html"}, "already there"),
    ],
)
def test_bad_input_is_refused_before_the_game_is_solved(game, keys, problem, write, monkeypatch):
    monkeypatch.setattr("simulator.workers.calculating.first_player_wins", None)
    notes = write("notes.html", "My notes")
    Path("folder.py").mkdir()
    with pytest.raises(InputError, match=problem):
        card(game, **keys)
    assert notes.read_text() == "My notes"
