"""`play`, and the coach that it shares with `replay`."""

import io
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import psutil
import pytest
from support import bot_source, deciding, play

import simulator
from simulator.commands.arguments import match_of
from simulator.commands.play.session import play_against
from simulator.commands.replay import replay, told
from simulator.common.observer import Observer
from simulator.engine.setting import Setting
from simulator.errors import InputError, RunError
from simulator.workers.jobs import PlayOn, Prompt
from simulator.workers.pool import InProcessPool

SHORT = {"target": 30}
DICE_GAME = """
    from simulator import Keep, RaceGame

    class Evens(RaceGame):
        dice = 2
        target = 25

        def score(self, throw):
            return [Keep(face, [face]) for face in set(throw) if face % 2 == 0]
"""
TIRING = """
    asked = 0
    def should_roll(self, turn):
        self.asked += 1
        return self.asked % 3 > 0 and not turn.would_lead
"""


@pytest.fixture
def sit(folder, monkeypatch, capsys):
    def sit(game, lines, *rivals, rules=SHORT, load=None, seed=3, coach=False):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        play_against(game, rivals, rules, load, seed, coach)
        return capsys.readouterr().out

    return sit


def result_in(story):
    return re.search(r"Result, after.*(\n  \d\..*)+", story)[0]


def test_a_person_who_plays_as_a_bot_does_gets_its_game(sit, write):
    write("strategies/timid.py", deciding("Timid", "return False"))
    write("strategies/tiring.py", bot_source("Tiring", TIRING))
    play("pig", ["timid", "tiring"], seed=3, games=1, seating="fixed", rules=SHORT, out="out")
    slips = ["", "x", "1", "?", "h", "roll on", "9" * 5000]
    story = sit("pig", [*slips, " BANK ", *"b" * 50], "tiring")
    assert result_in(story) == result_in(replay(Path("out"), 1)).replace("timid", "you")
    assert story.count("That is not a move here") == 4
    assert "coach:" not in story


def test_a_new_worker_takes_up_the_game_where_it_was(write):
    write("strategies/tiring.py", bot_source("Tiring", TIRING))

    def story(pool_for):
        job, told_so_far = PlayOn(setting, [None, bot], ["you", "tiring"], 0), ""
        while isinstance((part := told(job, pool_for()))[1], Prompt):
            job = PlayOn(setting, job.recipes, job.names, 0, answers=(*part[1].answers, 0))
            told_so_far += part[0]
        return told_so_far + part[0]

    with match_of("pig", {"target": 60}, None, Observer(), workers=0) as match:
        bot = match.sound_bot("tiring").recipe
        setting = Setting(match.game, match.rules, 2, 1, False, 100)
        assert story(lambda: InProcessPool(lambda: None)) == story(lambda: match.pool)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("line", "kept"),
    [("2", "5 for 50"), ("keep 5", "5 for 50"), ("5-5", "5-5 for 100"), ("k55 r", "5-5 for 100")],
)
def test_dice_are_kept_by_number_or_by_face(sit, line, kept):
    story = sit("greedy", ["5", "6 5", "2x", line, "q"], rules={})
    assert "you roll 6-5-3-5\n" in story
    assert story.count("That is not a move here") == 3
    assert f"  you keep {kept}" in story
    assert story.endswith("You leave the table.\n")


def test_basic_dice_at_a_table_of_three_is_coached_once_two_are_left(sit):
    story = sit(
        "basic_dice", ["6", "r", "6 6"], "go_high", "stand_on", rules={}, seed=5, coach=True
    )
    assert "only rounds between two players" in story
    assert story.count("That is not a move here") == 1
    assert "keep 6-6 and roll gives away 29.63%; best is keep 1-6-6 and roll (55.56%" in story
    assert "You come second." in story


def test_a_game_of_ones_own_is_played_to_its_end(sit, write):
    story = sit("evens", "b" * 99, rules={}, load=[write("evens.py", DICE_GAME)], coach=True)
    assert "Seat 2: best_average" in story
    assert re.search(r"Your choices: the best move in \d+ of \d+", story)


def test_a_bots_fault_is_traced_to_its_line(sit, write):
    write("strategies/quits.py", deciding("Quits", "os._exit(3)", top="import os"))
    with pytest.raises(RunError, match=r"quits fails here: .*quits\.py, line 5"):
        sit("pig", "b" * 50, "quits")


def test_too_many_rivals_are_refused(sit):
    with pytest.raises(InputError, match="at most 7"):
        sit("pig", [], *["hold_at"] * 8)


def test_the_command_leaves_cleanly_at_the_end_of_input(simulate):
    done = simulate("play", "pig", "--seed", 3, input="r\n")
    assert done.stdout.endswith("You leave the table.\n")
    assert "you roll 6-5: total 16" in done.stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_leaves_cleanly(folder):
    command = [sys.executable, "-Pm", "simulator", "play", "pig", "--seed", "3"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        while process.stdout.read(1) != "[":
            assert process.poll() is None
        # Python misses a signal that comes between its prompt and its read, as no person's can.
        while psutil.Process(process.pid).status() != psutil.STATUS_SLEEPING:
            pass
        process.send_signal(2)
        assert process.wait(60) == 130
        assert "You leave the table." in process.stdout.read()
        assert "Traceback" not in process.stderr.read()


def without_the_coach(story):
    title, _, *lines = story.split("\n\nTheir choices:")[0].split("\n")
    return "\n".join([title, *(line for line in lines if not line.startswith("    coach: "))])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "rival", "rules"),
    [
        ("pig", "coin_flip", {"target": 30, "handicap": "safety_net(5)", "head_start": 3}),
        pytest.param("greedy", "bank_at(1000)", {"target": 1500}, marks=pytest.mark.slow),
        ("basic_dice", "stand_on(5)", {}),
    ],
)
def test_the_coach_only_adds_lines_and_never_faults_best_play(folder, game, rival, rules):
    play(game, ["optimal", rival], rules=rules, games=20, record_games=True, out="out")
    longest = pl.read_parquet("out/games.parquet").sort("turns", "game")["game"][-1]
    plain, coached = (replay(Path("out"), longest, coach) for coach in (False, True))
    assert without_the_coach(coached) == plain
    assert re.search(r"optimal: the best move in (\d+) of \1\b", coached)
    assert "gives away" in coached


@pytest.mark.slow
def test_the_coach_agrees_with_advise(folder):
    rules = {"target": 30, "catch_up": "equal_turns"}
    play("pig", ["hold_at(6)", "coin_flip"], rules=rules, seating="fixed", games=2, out="out")
    scores, checked = [0, 0], 0
    for turn in replay(Path("out"), 1, coach=True).split("\nTurn ")[1:]:
        seat = (int(turn.split(":")[0]) - 1) % 2
        for total, move, verdict in re.findall(r"total (\d+)\n    coach: (\w+) (.*)", turn)[-1:]:
            position = {"score": scores[seat], "best_rival": scores[1 - seat], "total": total}
            advice = simulator.advise("pig", rules=rules, seat=seat + 1, workers=0, **position)
            chances = {choice.move: choice.win_rate for choice in advice.choices}
            assert f"{chances[advice.best]:.2%} to win" in verdict
            assert f"{chances[move]:.2%}" in verdict
            assert ("is best" in verdict) == (move == advice.best)
            checked += 1
        if "whole score is lost" in turn:
            scores[seat] = 0
        for score in re.findall(r"score (\d+)", turn):
            scores[seat] = int(score)
    assert checked >= 4


@pytest.mark.slow
def test_the_coach_says_what_it_cannot_know(folder):
    play("pig", ["hold_at"], players=3, rules=SHORT, games=3, out="three")
    assert "not of winning at this table of 3" in replay(Path("three"), 1, coach=True)
    play("pig", ["hold_at"], rules={"target": 2000}, games=2, out="long")
    story = replay(Path("long"), 1, coach=True)
    assert "too large to solve" in story
    assert without_the_coach(story) == replay(Path("long"), 1)
