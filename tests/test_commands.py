import re
from pathlib import Path

import pytest
from support import bot_source, deciding, play

import simulator
from simulator.games import GAMES


@pytest.mark.slow_cases
@pytest.mark.parametrize("game", GAMES)
def test_from_nothing_to_the_standings_in_three_commands(game, simulate):
    simulate("new-bot", "My-Bot", "--game", game)
    checked = simulate("check", "strategies/my_bot.py").stdout
    for finding in ("Legal: yes", "Reproducible: yes", "Compiles: yes", "agree: yes", "Against"):
        assert finding in checked
    assert "my_bot" in simulate("run", "configs/my_bot.yaml", "--games", 100).stdout
    assert "my_bot(" in simulate("list", game).stdout
    assert "already there" in simulate("new-bot", "my_bot", "--game", game, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "status", "says"),
    [
        (deciding("Mine", "{turn.total: 1}"), 0, "it plays from remembered answers"),
        (
            deciding("Mine", "random.random()", top="import random"),
            0,
            "mine.py, line 5: it draws random numbers; draw from `turn.random()`",
        ),
        (deciding("Mine", "1 / (turn.players - 8)"), 1, "at a table of 8"),
        (deciding("Mine", "1 / (turn.rules.dice - 1)"), 0, "fails under the house rule dice=1"),
        (
            deciding(
                "Mine", "SEEN.append(1)", "return turn.total < len(SEEN) % 37", top="SEEN = []"
            ),
            1,
            "Reproducible: no",
        ),
        (deciding("Mine", "return turn.total < 15 + 7**turn.total % 9"), 0, "agree: yes"),
        (deciding("Mine", "if"), 1, "cannot be imported"),
        (
            bot_source("Mine", "n: int\ndef should_roll(self, turn):\n    return False"),
            1,
            "give `n` a default",
        ),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_check_finds(source, status, says, write, simulate):
    assert says in simulate("check", write("mine.py", source), status=status).stdout


@pytest.mark.slow
def test_check_shows_a_configs_plan_and_plays_nothing(write, simulate):
    sweep = "[{use: hold_at, params: {n: {from: 1, to: 30}}}]"
    config = write(
        "c.yaml", f"game: pig\nstrategies: {sweep}\nplayers: 4\ncompare: {{dice: 1}}\ngames: 10"
    )
    plan = simulate("check", config).stdout
    assert "2 variants: base, dice=1" in plan
    assert "27,405 tables of 12 games (rounded up from 10)" in plan
    assert "657,720 games" in plan
    assert not Path("results").exists()


@pytest.mark.slow
def test_three_copies_get_equal_time_in_every_seat_and_the_rounding_is_announced(write, simulate):
    config = write(
        "c.yaml", "game: pig\nplayers: 3\ngames: 1000\nstrategies: [hold_at, hold_at, hold_at]"
    )
    assert "rounded up to 1,002" in simulate("run", config).stderr
    assert simulator.load("results/c").standings["wins"].to_list() == [334] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "says"),
    [
        ("pig_league", "The catch-up rule: When someone passes 100"),
        ("greedy_league", "The catch-up rule: When someone reaches 10,000"),
        ("drinks", "buys the drinks most often"),
        ("catch_up_study", "Without a catch-up rule, the game favours the first seat"),
    ],
)
def test_a_bundled_config_runs_anywhere_and_its_summary_fits_a_screen(config, says, simulate):
    done = simulate("run", f"configs/{config}.yaml", "--games", 20_000)
    assert "bundled config" in done.stderr
    assert "games/s" in done.stderr
    assert says in done.stdout
    assert len(done.stdout.splitlines()) <= 25
    assert max(map(len, done.stdout.splitlines())) <= 100


@pytest.mark.slow
def test_names_stay_text_in_the_terminal_and_quiet_is_quiet(write, simulate):
    names = ['Würfel, "groß"', "=1+1", "<b>x</b>", "[red]x{0}"]
    entries = "".join(
        f"\n  - {{use: hold_at({20 + n}), name: '{name}'}}" for n, name in enumerate(names)
    )
    done = simulate(
        "run", write("c.yaml", f"game: pig\ngames: 10\nstrategies:{entries}"), "--quiet"
    )
    assert all(f"  {name}  " in done.stdout for name in names)
    assert done.stderr == ""
    assert set(simulator.load("results/c").standings["strategy"]) == set(names)


def test_init_copies_the_configs_and_overwrites_nothing(write, simulate):
    mine = write("configs/drinks.yaml", "mine")
    simulate("init")
    assert mine.read_text() == "mine"
    assert "game: pig" in Path("configs/pig_league.yaml").read_text()


def test_version(simulate):
    assert simulate("--version").stdout == f"simulate {simulator.__version__}\n"


def test_the_summary_says_when_its_figures_would_mislead():
    results = play("pig", ["hold_at", "hold_at(5)"], seating="fixed", max_turns=20)
    said = " ".join(repr(results).split())
    assert "Seating is fixed" in said
    assert "games were unfinished" in said
    assert "95% end within" not in said
    assert "Seating" not in repr(play("pig", ["hold_at"], seating="fixed"))


def test_the_summary_tells_of_the_lead_at_each_table_size():
    said = repr(play("basic_dice", ["stand_on"], players=[2, 4]))
    said = " ".join(said.split())
    assert re.findall(r"[Gg]oing first [\w ]*with (\w+) players", said) == ["two", "four"]


@pytest.mark.slow
def test_a_bot_file_is_found_in_any_case_and_is_not_taken_for_a_config(write, simulate):
    write("class/UP.PY", deciding("Up"))
    assert play(strategies=["all"], load=["class"]).standings["strategy"].item() == "up"
    assert "not a config" in simulate("run", "class/UP.PY", status=2).stderr
