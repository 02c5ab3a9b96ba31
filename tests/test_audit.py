"""Every run plays some of its games again as plain Python, and keeps nothing that disagrees."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import llvmlite.binding as llvm
import planted
import polars as pl
import pytest
from nosy import Nosy, Sampler
from support import bot_source, csv_files, deciding, play, table_bytes
from test_own_games import ONE_DIE, game_source

import simulator
from simulator.commands.replay import replay
from simulator.compiler.program import CompiledMethod
from simulator.engine.engine import Engine
from simulator.engine.pace import Pace
from simulator.engine.plain import PlainEngine
from simulator.storage.folder import read_run_file, write_run_file
from simulator.tournament.state import State
from simulator.workers import audit

ONE_BY_ONE, IN_PYTHON, PLAIN = "one game at a time", "every bot as Python", "no machine code"
LEAGUE = {"strategies": ["hold_at", "pure", "hold_at(25)"], "compare": {"catch_up": ["none"]}}
SHARING = {"strategies": [f"hold_at({n})" for n in (10, 16, 22, 30)]}
REPEATING = {"strategies": [f"fixed_rolls({n})" for n in (1, 2, 3, 4)]}
ZOMBIES = {"game": "zombie_dice", "strategies": ["stop_at"], "compare": {}}
REFEREED = {"game": Sampler, "rules": {"referees": True}, "strategies": [Nosy], "compare": {}}
PURE = deciding("Pure", "return {'go': turn.total < 15 and not turn.would_lead}['go']")
DRAWS = deciding("Draws", "return random.random() < 0.7", top="import random")
COUNTS_ALL_GAMES = """
    def should_roll(self, turn):
        ASKED[0] += 1
        return turn.total < 10 + ASKED[0] % 17 and not turn.would_lead
"""


@pytest.fixture(autouse=True)
def bots(write, monkeypatch):
    planted.unhurried(monkeypatch.setattr)
    write("strategies/pure.py", PURE)
    write("strategies/draws.py", DRAWS)


def audit_of(results):
    return results._stored.run["audit"]


def site_with(write, fault):
    """A folder that gives this fault to every process that starts with it on its path."""
    tests = f"import sys; sys.path.append({str(Path(__file__).parent)!r})"
    file = write("site/sitecustomize.py", f"{tests}\nimport planted; planted.{fault}(setattr)")
    return str(file.parent.resolve())


def in_every_process(write, fault):
    folders = [site_with(write, fault), os.environ.get("PYTHONPATH", "")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def test_a_sound_run_says_so_and_repeats_its_audit_on_any_workers(write, monkeypatch):
    monkeypatch.syspath_prepend(site_with(write, "unhurried"))
    play(**LEAGUE, games=1000, out="here")
    found = read_run_file(Path("here"))["audit"]
    assert (found["agreed"], found["games"] >= 96) == (True, True)
    assert "LLVM" in found["processor"]
    line = f"plain Python, {found['games']} games agreed with the machine code"
    assert line in Path("here/report.html").read_text("utf-8")
    assert audit_of(play(**LEAGUE, games=1000, workers=2)) == found


slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.mark.planted
@pytest.mark.parametrize(
    ("fault", "way", "keys"),
    [
        ("dice", PLAIN, {"games": 60}),
        ("step", ONE_BY_ONE, {}),
        slow("counting", ONE_BY_ONE, {}),
        ("grid", ONE_BY_ONE, {"strategies": ["fixed_rolls"]}),
        ("shared_dice", ONE_BY_ONE, SHARING),
        slow("late_shared_deals", ONE_BY_ONE, SHARING | {"games": 5000}),
        slow("shared_seats", ONE_BY_ONE, SHARING),
        slow("repeated_turns", ONE_BY_ONE, REPEATING),
        ("remembered_answers", IN_PYTHON, {}),
        ("compiled_bot", IN_PYTHON, {}),
        slow("limits_of_one_entrant_late_in_one_variant", ONE_BY_ONE, {"games": 6000}),
        slow("step_of_late_lanes", ONE_BY_ONE, {"strategies": ["coin_flip"], "games": 20_000}),
        slow("alias", ONE_BY_ONE, ZOMBIES),
        slow("forgetful_table", IN_PYTHON, REFEREED),
        slow("position", PLAIN, {"strategies": ["draws"], "games": 40}),
    ],
)
def test_a_planted_fault_is_caught_and_changes_no_figure(fault, way, keys, monkeypatch, capsys):
    keys = LEAGUE | keys
    right = play(**keys)
    getattr(planted, fault)(monkeypatch.setattr)
    results = play(**keys, quiet=False)
    (warning,) = (line for line in capsys.readouterr().err.splitlines() if "dropped" in line)
    assert way in warning
    assert table_bytes(results) == table_bytes(right)
    assert results.drama.equals(right.drama)
    assert audit_of(results)["agreed"] is False
    assert "disagreed with plain Python" in " ".join(repr(results).split())


@pytest.mark.planted
@pytest.mark.skipif(not llvm.get_host_cpu_features().get("avx512vl"), reason="needs AVX-512")
def test_the_real_miscompile_would_have_been_caught(monkeypatch):
    planted.avx512(monkeypatch.setattr)
    results = play("greedy", ["bank_at", "keep_few"], games=2000)
    assert dict(results.standings.select("strategy", "wins").rows())["bank_at"] == 984


@pytest.mark.slow
@pytest.mark.planted
@pytest.mark.parametrize(("fault", "kind"), [("record", "games"), ("compiled_bot", "turns")])
def test_no_record_is_kept_from_a_way_that_disagreed(fault, kind, monkeypatch):
    keys = {"strategies": ["draws", "pure", "hold_at"], f"record_{kind}": True, "games": 300}
    right = getattr(play(**keys, out="right"), kind).collect()
    monkeypatch.setattr("simulator.tournament.dispatch._FIRST_JOB", 40)
    getattr(planted, fault)(monkeypatch.setattr)
    # So that some jobs are kept before the difference is seen.
    monkeypatch.setattr(audit, "_FIRST_LOOK", 1)
    monkeypatch.setattr(
        "simulator.tournament.dispatch.sample_of_run", lambda _: [audit.Stretch(850, 900)]
    )
    results = play(**keys, out="out")
    assert audit_of(results)["agreed"] is False
    assert getattr(results, kind).collect().equals(right)


@pytest.mark.planted
def test_a_resumed_run_keeps_to_the_way_that_agreed(monkeypatch):
    right = play(games=2000)
    with monkeypatch.context() as patch:
        planted.step(patch.setattr)

        def interrupt(observer, done, total):
            if done:
                raise KeyboardInterrupt

        patch.setattr("simulator.tournament.dispatch._FIRST_JOB", 100)
        patch.setattr("simulator.common.observer.Observer.progress", interrupt)
        with pytest.raises(KeyboardInterrupt):
            play(games=2000, out="out")
    results = play(games=2000, out="out")
    assert (audit_of(results)["agreed"], table_bytes(results)) == (False, table_bytes(right))


@pytest.mark.slow
@pytest.mark.planted
@pytest.mark.parametrize(
    "ask",
    [
        lambda **keys: simulator.duel("pig", "hold_at(14)", "hold_at(22)", **keys),
        lambda **keys: simulator.tune("pig", "hold_at", "hold_at", {"n": [10, 20]}, **keys),
        lambda **keys: simulator.balance("pig", players=2, bot="hold_at", **keys),
    ],
    ids=["duel", "tune", "balance"],
)
def test_a_question_starts_over_too(ask, monkeypatch, capsys):
    keys = {"seed": 1, "workers": 0, "margin": 0.02}
    right = ask(**keys, quiet=True)
    planted.step(monkeypatch.setattr)
    assert ask(**keys) == right
    assert ONE_BY_ONE in capsys.readouterr().err


@pytest.mark.planted
@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("fault", "source"),
    [("compiled_bot", deciding("Mine")), ("step", PURE), ("counting", game_source(ONE_DIE))],
    ids=["bot", "remembered", "game"],
)
def test_check_fails_on_a_disagreement(fault, source, write, simulate):
    file, variables = write("mine.py", source), in_every_process(write, fault)
    (found,) = json.loads(simulate("check", file, "--json", status=1, env=variables).stdout)
    assert found["win_rate"] is None
    assert found["findings"][-1].startswith("Fast and Python play agree: no.")
    assert "wins" not in " ".join(found["findings"])


@pytest.mark.planted
@pytest.mark.slow
def test_workers_audit_too_and_a_quiet_run_still_tells(write, simulate):
    config = write("c.yaml", "game: pig\nseed: 1\ngames: 50000\nstrategies: [hold_at, cushion]")
    simulate("run", config, "--out", "right")
    done = simulate("run", config, "--quiet", "--workers", 2, env=in_every_process(write, "step"))
    assert "disagreed with plain Python" in " ".join(done.stdout.split())
    assert csv_files("results/c") == csv_files("right")


@pytest.mark.slow
def test_check_gives_one_answer_for_a_seed(simulate):
    first, second = (simulate("check", "strategies/draws.py", "--seed", 1).stdout for _ in "12")
    assert first == second
    assert "of 10,000 games" in first


@pytest.mark.slow_cases
@pytest.mark.parametrize("game", ["pig", "greedy", "hog", "basic_dice"])
def test_the_audit_calls_no_machine_code(game, monkeypatch):
    auditing, played = [], []

    def play_plainly(engine, first, last, until):
        auditing.append(True)
        played.append(first)
        try:
            return Engine.play(engine, first, last, until)
        finally:
            auditing.pop()

    def call(method, *integers, call=CompiledMethod.__call__):
        assert not auditing
        return call(method, *integers)

    monkeypatch.setattr(PlainEngine, "play", play_plainly)
    monkeypatch.setattr(CompiledMethod, "__call__", call)
    results = play(game, [simulator.games.GAMES[game].reference_bot], games=1000)
    assert len(played) == audit_of(results)["games"]
    assert {0, 999} <= set(played)


def test_every_entrant_is_audited_early_and_late_in_every_variant(monkeypatch):
    seen = {}

    def note(engine, first, last, until):
        for entrant in engine._host.entrants[: engine._setting.players]:
            key = engine._setting.rules.catch_up, engine._setting.players, int(entrant)
            seen.setdefault(key, set()).add(first)
        return Engine.play(engine, first, last, until)

    monkeypatch.setattr(PlainEngine, "play", note)
    monkeypatch.setattr(audit, "_FREE_SECONDS", -1)  # even with no time to spare
    field = [f"hold_at({n})" for n in range(15, 21)]
    play(strategies=field, players=[2, 3], compare={"catch_up": ["none"]}, games=600)
    assert len(seen) == 2 * 2 * 6
    assert all(min(games) == 0 and max(games) > 590 for games in seen.values())


@pytest.mark.slow
def test_a_bot_with_state_between_games_neither_alarms_nor_is_disturbed(write, monkeypatch):
    write("strategies/counts.py", bot_source("Counts", COUNTS_ALL_GAMES, "ASKED = [0]"))
    audited = play(strategies=["counts", "hold_at"], workers=1)
    assert audit_of(audited)["agreed"]
    start = State.__init__  # at this pace nothing is played twice
    monkeypatch.setattr(State, "__init__", lambda *args: start(*args[:4], Pace.PLAIN))
    assert table_bytes(play(strategies=["counts", "hold_at"], workers=1)) == table_bytes(audited)


@pytest.mark.parametrize("where", ["file", "library"])
def test_a_bot_that_reads_what_another_changes_is_no_fault_of_the_engine(where, write, monkeypatch):
    top = "SEEN = [5]" if where == "file" else "from shared_state import SEEN"
    writer = deciding("Writer", "SEEN[0] += SEEN[0] < 30", top=top)
    reader = deciding("Reader", "return turn.total < SEEN[0]", top=top)
    monkeypatch.syspath_prepend(write("lib/shared_state.py", "SEEN = [5]").parent.resolve())
    write("strategies/writer.py", writer + reader * (where == "file"))
    write("strategies/reader.py", reader * (where == "library"))
    run = play(strategies=["hold_at", "cushion", "writer", "reader"])._stored.run
    assert run["audit"]["agreed"]
    assert [entrant["plays"] for entrant in run["entrants"]] == ["compiled"] * 2 + ["python"] * 2
    assert "reads what another bot changes" in run["entrants"][-1]["why_slow"]


@pytest.mark.planted
def test_a_bot_with_state_is_no_excuse_for_the_engine(write, monkeypatch):
    write("strategies/counts.py", bot_source("Counts", COUNTS_ALL_GAMES, "ASKED = [0]"))
    planted.step(monkeypatch.setattr)
    assert audit_of(play(strategies=["counts", "hold_at", "cushion"]))["agreed"] is False


def test_a_duel_that_is_out_of_time_audits_only_who_is_new(monkeypatch):
    played = []

    def note(engine, first, last, until):
        played.append(first)
        return Engine.play(engine, first, last, until)

    monkeypatch.setattr(PlainEngine, "play", note)
    monkeypatch.setattr(audit, "_FREE_SECONDS", -1000)
    assert simulator.duel("pig", "hold_at", "hold_at(23)", seed=1, workers=0).games > 10_000
    assert played == [0]


def test_no_compile_never_shows_or_resumes_a_compiled_run(capsys):
    for no_compile in (False, True):
        play(out="out", no_compile=no_compile, quiet=False)
    assert "played afresh" in capsys.readouterr().err
    ways = [read_run_file(Path(out))["entrants"][0]["plays"] for out in ("out.1", "out")]
    assert ways == ["compiled", "python"]
    play(out="out", no_compile=True, quiet=False)
    assert "already finished" in capsys.readouterr().err


def as_before_audits(folder, **changes):
    run = read_run_file(Path(folder))
    del run["audit"]
    write_run_file(Path(folder), run | changes)


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_run_that_may_have_met_avx512_is_played_afresh(is_finished, capsys):
    play("greedy", ["bank_at"], out="out")
    as_before_audits("out", finished=is_finished)
    assert audit_of(play("greedy", ["bank_at"], out="out", quiet=False))["agreed"]
    assert "AVX-512" in capsys.readouterr().err
    assert "audit" not in read_run_file(Path("out.1"))
    assert csv_files("out.1") == csv_files("out")


def test_such_a_run_opens_whole_with_a_warning(simulate):
    right = play("farkle", ["bank_at"], out="out")
    as_before_audits("out")
    with pytest.warns(UserWarning, match="AVX-512.*Run its config again"):
        assert table_bytes(simulator.load("out")) == table_bytes(right)
    for command in ("report", "export"):
        assert "AVX-512" in simulate(command, "out").stderr
    assert "AVX-512" in Path("out/report.html").read_text("utf-8")


@pytest.mark.slow
def test_so_do_its_feedback_pages(write, simulate):
    write("class/mine.py", deciding("Mine", game="Greedy"))
    play("greedy", ["mine", "bank_at"], load=["class"], rules={"target": 1000}, out="out")
    as_before_audits("out")
    (page,) = simulate("feedback", "out").stdout.splitlines()
    assert "AVX-512" in Path(page).read_text("utf-8")


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("source", "is_in_doubt"),
    [
        (game_source(ONE_DIE), False),
        ("from simulator.games import Greedy\nclass Mine(Greedy):\n    target = 900", True),
        (
            "import simulator as s\nclass Mine(s.RaceGame):\n    dice = 2\n"
            "    def score(self, throw):\n        return s.Keep(9, [6]) if 6 in throw else 0",
            True,
        ),
    ],
    ids=["plain", "inherits", "keeps"],
)
def test_a_users_game_is_in_doubt_only_if_it_could_set_dice_aside(source, is_in_doubt, write):
    write("games/mine.py", source)
    play("mine", out="out", games=20)
    as_before_audits("out")
    if is_in_doubt:
        with pytest.raises(UserWarning, match="AVX-512"):
            simulator.load("out")
    else:
        assert simulator.load("out").seed == 1


@pytest.mark.parametrize(
    ("kind", "column", "said"),
    [("games", "score_1", "won after"), ("turns", "rolls", "went otherwise in turn 1")],
)
def test_replay_compares_with_the_record(kind, column, said):
    play(out="out", games=20, **{f"record_{kind}": True})
    assert "Warning" not in replay(Path("out"), 7)
    file = Path(f"out/{kind}.parquet")
    pl.read_parquet(file).with_columns(pl.col(column) + (pl.col("game") == 7)).write_parquet(file)
    warning = replay(Path("out"), 7).splitlines()[0]
    assert "not the game that the run recorded" in warning
    assert said in warning
    file.write_bytes(b"broken")
    assert "was not compared" in replay(Path("out"), 7)


def test_results_do_not_compare_with_the_run_that_took_their_folder():
    results = play(out="out", games=20, record_games=True)
    shutil.rmtree("out")
    play(out="out", games=20, record_games=True, seed=2)
    assert "Warning" not in results.replay(7)
