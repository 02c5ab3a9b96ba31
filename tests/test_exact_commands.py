import json

import pytest

SHORT = ("--rule", "preset=classic", "--rule", "target=20")


def test_solve_and_advise_agree(simulate):
    solved = json.loads(simulate("solve", "pig", *SHORT, "--json").stdout)
    advice = json.loads(simulate("advise", "Pig", "score=0", *SHORT, "--json").stdout)
    opening = {"move": "roll", "win_rate": pytest.approx(solved["first_player_wins"])}
    assert advice == {"best": "roll", "choices": [opening]}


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


def test_a_listed_position_can_be_given_to_advise(simulate):
    listed = simulate("exact", "basic_dice", "stand_on", "optimal").stdout
    row = next(line for line in listed.splitlines() if "dice=" in line)
    position, _, best, *_ = (cell.strip() for cell in row.split("  ") if cell)
    assert f"best move: {best}." in simulate("advise", "basic_dice", *position.split()).stdout


def test_rules_too_large_exit_as_bad_input(simulate):
    assert "GB" in simulate("solve", "pig", "--rule", "target=1M", status=2).stderr
