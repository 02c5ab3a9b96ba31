"""The commands on games with state and the later house rules, and warnings of idle rules."""

import io
import re
import sys
from pathlib import Path

import pytest
from support import bot_source, csv_files, deciding, play, rules_of

import simulator
from simulator.commands.feedback.pages import write_pages
from simulator.commands.play.session import play_against
from simulator.commands.run import Options, run_config
from simulator.common.observer import Observer
from simulator.engine.counts import BANDS, band_width
from simulator.storage.stored import read_stored

EXAMPLES = Path(__file__).parent.parent / "docs" / "examples"
ROUNDS = {"rounds": 3, "catch_up": "none"}
UNREAD = "nothing in the game reads the house rule `bonus`. Use it, or remove it."
HANDICAPS = """
    from simulator import Handicap

    class NoWin(Handicap):
        def on_bank(self, turn):
            return 0 if turn.would_lead else turn.total

    class Keeps(Handicap):
        def on_bust(self, turn):
            return turn.total
"""
LAZY = """
    from simulator import RaceGame

    class Lazy(RaceGame):
        target, faces = 20, [*range(1, 7)] * 200
        bonus: int = 5

        def score(self, throw):
            return 0 if 1 in throw else sum(throw)
"""
FRUIT = """
    from simulator import Keep, RaceGame

    class Fruit(RaceGame):
        dice, faces = 3, ["kiwi", "ripe pear", "worm"]

        def score(self, throw):
            return [Keep(len(face), [face]) for face in sorted(set(throw) - {"worm"})]
"""


@pytest.fixture
def sit(folder, monkeypatch, capsys):
    def sit(game, lines, *rivals, rules=None, load=None, seed=3, coach=False):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        play_against(game, rivals, rules or {}, load, seed, coach)
        return capsys.readouterr().out

    return sit


@pytest.fixture
def warnings_of(folder, capsys):
    def warnings_of(*args, **keys):
        play(*args, quiet=False, **keys)
        return re.findall("Warning: (.*)", capsys.readouterr().err)

    return warnings_of


def result_in(story):
    return re.search(r"Result, after.*(\n  \d\..*)+", story)[0]


def test_a_person_who_chooses_as_a_bot_does_gets_its_game(sit):
    rules, bots = {"preset": "classroom"}, ["throw_dice(3)", "throw_dice"]
    results = play("hog", bots, seed=3, games=1, seating="fixed", rules=rules)
    story = sit("hog", ["11", "r", "choose 3", *"3" * 99], rules=rules)
    assert result_in(story) == result_in(results.replay(1)).replace(bots[0], "you")
    assert story.count("That is not a move here") == 2
    assert "100 to finish; sides=4 bacon=1 dice=0] choose 1, 2," in story
    assert re.search(r"0 +the turn ends on 1\n", story)
    assert "b banks" not in story


def test_a_person_answers_in_the_games_own_words_and_sees_its_memory(sit):
    story = sit("reroll_pig", ["r", "reroll"] * 40, "hold_at", load=[EXAMPLES / "reroll_pig.py"])
    before, after = story.split("you choose reroll")
    assert "rerolls=1 shows_one=true] choose bust or reroll?" in before
    assert "rerolls=0 shows_one=false memory.rerolls=0] (r)oll" in after


def test_an_answer_shows_the_points_that_it_brings(sit):
    load = [EXAMPLES / "piggyback_farkle.py"]
    story = sit("piggyback_farkle", ["b", "?"] * 20, "bank_at", load=load)
    assert re.search(r"piggyback +\+\d+ points", story)


def test_named_faces_are_kept_by_name(sit, write):
    write("games/fruit.py", FRUIT)
    story = sit("fruit", ["keep Ripe Pear r", "kiwi b", "b"] * 9, "hold_at")
    assert "you keep ripe pear for 9" in story
    assert "you keep kiwi for 4" in story


def test_play_says_how_the_game_ends(sit):
    story = sit("pig", "b" * 20, rules=ROUNDS)
    assert "The game ends when everyone has had three turns. The highest score then wins." in story
    assert re.search(r"; round \d of 3]", story)
    assert "finish" not in story
    story = sit("pig", "b", rules={"preset": "classic", "finish": "exact"})
    assert "The first to score exactly 100 wins at once." in story
    assert "; exactly 100 to finish]" in story


class Interrupting(Observer):
    def progress(self, done, total):
        if 0 < done < total:
            raise KeyboardInterrupt


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "bot", "rules"),
    [
        ("hog", "take_bacon", {"preset": "classroom", "target": 40}),
        ("farkle", "bank_at", {"preset": "zilch", "target": 2000}),
        ("reroll_pig", "best_average", ROUNDS),
    ],
)
def test_a_stored_run_resumes_reopens_and_replays(game, bot, rules, folder):
    load = [EXAMPLES / "reroll_pig.py"] * (game == "reroll_pig")
    keys = {"game": game, "rules": rules, "load": load, "strategies": [bot], "seed": 1}
    keys |= {"players": [2, 5], "games": 20, "workers": 0, "record_turns": True}
    with pytest.raises(KeyboardInterrupt):
        run_config(None, keys, Options(Path("cut")), Interrupting())
    for out in "cut", "whole":
        run_config(None, keys, Options(Path(out)), Observer())
    assert csv_files("cut") == csv_files("whole")
    results = simulator.load("cut")
    for number in range(1, 41, 5):
        story = results.replay(number)
        assert "Warning" not in story
        assert story.count("\nTurn ") == len(results.turns.filter(game=number).collect())


def test_a_run_of_rounds_speaks_of_no_line_and_maps_its_scores(folder):
    results = play("farkle", ["bank_at"], rules=ROUNDS | {"rounds": 50}, out="out")
    assert "The leader at the halfway point loses" in " ".join(str(results).split())
    assert "line" not in str(results)
    banks = sum(map(sum, read_stored(Path("out")).bank_map[0]["banks"]))
    assert banks > 0.7 * results.turn_lengths.filter(outcome="banked")["turns"].sum()
    assert BANDS * band_width(rules_of("farkle", **ROUNDS)) < 3000


def test_a_turn_of_no_rolls_is_charted():
    results = play("hog", ["take_bacon"], rules={"free_bacon": True})
    assert '"domain": [0, 1]' in results.charts["turn_lengths"].to_json(indent=None)


def test_a_head_start_under_rounds_may_pass_the_target():
    rules = {"rounds": 4, "catch_up": "none", "target": 1}
    keys = {"players": 2, "margin": 0.02, "seed": 1, "workers": 0, "quiet": True}
    (found,) = simulator.balance("pig", rules=rules, **keys)
    assert found.head_start[0] > 5
    assert found.seat_gap < found.seat_gap_before / 3


def test_nothing_is_claimed_of_games_that_all_stall(write):
    write("strategies/handicaps.py", HANDICAPS)
    write("strategies/never.py", deciding("Never", "return True"))
    said = str(play("pig", ["never"], rules={"handicap": "keeps"}, games=20, max_turns=100))
    assert "20 of 20 games were unfinished" in said
    assert "unfinished to tell whether the game is fair" in said
    assert not re.search("across|favours", said)


@pytest.mark.parametrize(
    ("rules", "idle"),
    [
        ({"bust_limit": 3}, ["bust_limit: 3"]),
        ({"bust_penalty": 5, "lowest_score": -5}, ["bust_penalty: 5", "lowest_score: -5"]),
        ({"preset": "classic", "catch": "beat"}, ["catch: beat"]),
        (ROUNDS | {"target": 50, "ties": "play_off"}, ["target: 50", "ties: play_off"]),
        ({"entry": 5, "least_bank": 9}, ["entry: 5"]),
        (ROUNDS, []),
        ({"bust_limit": 3, "bust_penalty": 5, "lowest_score": -5}, []),
        ({"lowest_score": -5, "handicap": "underdog"}, []),
    ],
)
def test_a_rule_that_cannot_matter_gets_a_warning(rules, idle, warnings_of):
    found = warnings_of(rules=rules, games=2, no_compile=True)
    assert [re.match("`(.*?)` has no effect", warning)[1] for warning in found] == idle


@pytest.mark.slow
def test_a_rule_that_matters_in_one_variant_gets_none(warnings_of):
    assert not warnings_of(rules={"bust_limit": 2}, compare={"bust_penalty": [9]}, games=2)


def test_a_rule_that_nothing_reads_gets_a_warning(warnings_of, write):
    write("games/lazy.py", LAZY)
    write("strategies/nosy.py", deciding("Nosy", "assert turn.rules.bonus"))
    assert warnings_of("lazy") == [UNREAD]
    assert not warnings_of("lazy", ["nosy"])
    said = " ".join(str(play("lazy", compare={"bonus": [0, 5], "target": [9]})).split())
    assert "the same as under the base rules for `bonus=0`." in said


def test_a_handicap_that_changes_no_score_gets_a_warning(warnings_of, write):
    write("strategies/handicaps.py", HANDICAPS)
    (warning,) = warnings_of(compare={"handicap": ["no_win", "keeps", "leader_tax"]})
    assert warning.startswith("the handicap `no_win` changed no score in a sample of 200 games.")


@pytest.mark.slow
def test_check_and_list_take_a_game_with_many_faces(simulate, write):
    write("games/lazy.py", LAZY)
    checked = simulate("check", "games/lazy.py", "--workers", 0).stdout
    assert "A first throw busts 16.7% of the time." in checked
    assert re.findall("Warning: (.*)", checked) == [UNREAD]
    listed = simulate("list", "lazy").stdout
    assert max(map(len, (checked + listed).splitlines())) < 400
    assert re.search(r"rounds +none +none, or 1 to 1,000", listed)


@pytest.mark.slow
@pytest.mark.parametrize("game", ["hog", "zombie_dice"])
def test_a_new_bot_passes_its_check(game, simulate):
    simulate("new-bot", "mine", "--game", game)
    checked = simulate("check", "strategies/mine.py", "--workers", 0).stdout
    assert "Compiles: yes" in checked
    assert "Warning" not in checked


@pytest.mark.slow
def test_feedback_judges_answers_to_a_question(write):
    for name, dice in ("one", 1), ("five", 5):
        body = f"def choose(self, turn, choices):\n    return {dice}"
        write(f"class/{name}.py", bot_source(name.title(), body, game="Hog"))
    play("hog", ["all"], load=["class"], rules={"target": 20}, out="out")
    write_pages(read_stored(Path("out")), Path("pages"), pytest.fail)
    page = Path("pages/one.html").read_text("utf-8")
    assert "It gives another answer to" in page
    assert "never chooses to roll on" not in page
