import json
import os
import re

import pytest
from support import deciding

from simulator import RunError
from simulator.commands.arguments import match_of
from simulator.commands.solve import odds_between
from simulator.common.observer import Observer

SHORT = ("--rule", "preset=classic", "--rule", "target=20")


@pytest.mark.slow
def test_solve_and_advise_agree(simulate):
    solved = json.loads(simulate("solve", "pig", *SHORT, "--json").stdout)
    advice = json.loads(simulate("advise", "Pig", "score=0", *SHORT, "--json").stdout)
    opening = {"move": "roll", "win_rate": pytest.approx(solved["first_player_wins"])}
    assert advice == {"best": "roll", "choices": [opening]}


@pytest.mark.slow
def test_exact_takes_a_users_bot_and_keeps_its_prints_out_of_the_answer(simulate, write):
    bot = write(
        "chatty.py",
        """
        from simulator.strategies import StandOn

        class Chatty(StandOn):
            def should_roll(self, turn):
                print(turn)
                return super().should_roll(turn)
        """,
    )
    done = simulate("exact", "basic_dice", "chatty(3)", "optimal", "--load", bot, "--json")
    odds = json.loads(done.stdout)
    assert odds["as_second"] < odds["win_rate"] < 0.5 < odds["as_first"]
    assert len(odds["mistakes"]) == 10


def test_only_the_released_keys_are_in_the_answer(simulate):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = simulate("exact", "pig", "hold_at(5)", "optimal", *SHORT, "--json", env=environment)
    assert list(json.loads(done.stdout)) == [
        "win_rate",
        "as_first",
        "as_second",
        "mistakes",
        "habits",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("os._exit(0)", "it called os._exit"),
        ("faulthandler._sigsegv()", "it crashed its worker process"),
        ("raise SystemExit", "it called sys.exit"),
        ("return None", "it returned None"),
    ],
)
def test_a_bot_that_dies_is_named_with_its_line_and_position(simulate, write, action, message):
    where = "if (turn.score, turn.best_rival, turn.total) == (0, 8, 9):"
    bot = write("dies.py", deciding("Dies", where, f"    {action}", top="import faulthandler, os"))
    said = simulate("exact", "pig", "hold_at(5)", "dies", "--load", bot, *SHORT, status=1).stderr
    assert re.search(rf"`dies` failed: .*dies.py, line \d: {message}", said)
    assert "score=0 best_rival=8 total=9" in said


@pytest.mark.slow
@pytest.mark.parametrize("wait", ["sleep(1000)", "while True: pass"])
def test_a_hang_is_a_fault(write, wait):
    bot = write(
        "hangs.py",
        deciding("Hangs", "if turn.total == 9:", f"    {wait}", top="from time import sleep"),
    )
    with (
        match_of("pig", {"target": 20}, [bot], Observer(), workers=1, bot_timeout=2) as match,
        pytest.raises(RunError, match=r"(?s)`hangs` failed: .*line 6: one decision took.*total=9"),
    ):
        odds_between(match, match.sound_bot("hold_at"), match.sound_bot("hangs"))


COIN = """
    import os
    from simulator import Handicap, RaceGame

    class Coin(RaceGame):
        faces = (0, 1)
        target = 2

        def score(self, throw):
            return throw[0]

    class Gift(Handicap):
        def on_bust(self, turn):
            return 0
    """


@pytest.mark.slow
def test_an_edit_to_a_game_or_a_handicap_is_seen(simulate, write):
    def first_wins(source, *rules):
        done = simulate("solve", "coin", "--load", write("coin.py", source), *rules, "--json")
        return json.loads(done.stdout)["first_player_wins"]

    gift = "--rule", "handicap=gift"
    assert first_wins(COIN) == first_wins(COIN, *gift) == pytest.approx(4 / 7)
    # One head now wins, so the first to throw it does.
    assert first_wins(COIN.replace("throw[0]", "2 * throw[0]")) == pytest.approx(2 / 3)
    # A bust leaves a player one head short: 1/4 at once, or 3/4 of 1 less the reply, 1/2.
    assert first_wins(COIN.replace("return 0", "return 1"), *gift) == pytest.approx(5 / 8)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    "command", [["solve"], ["advise", "total=1"], ["exact", "hold_at", "hold_at"]]
)
def test_a_handicap_that_dies_is_named(simulate, write, command):
    file = write("coin.py", COIN.replace("return 0", "os._exit(0)"))
    arguments = command[0], "coin", *command[1:], "--load", file, "--rule", "handicap=gift"
    assert re.search(r"`gift` failed: .*coin.py, line 13", simulate(*arguments, status=1).stderr)


def test_rules_too_large_exit_as_bad_input(simulate):
    assert "too large" in simulate("solve", "pig", "--rule", "target=1M", status=2).stderr
