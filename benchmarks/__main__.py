"""Every speed and memory target, each as a ratio within this run.

`python -m benchmarks` takes under half an hour. Name sections to run only those.
"""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml

import simulator
from benchmarks import contest as class_contest
from benchmarks import solving
from benchmarks.audit import audit_share
from benchmarks.costs import ON_ONE_CORE, USER_BOTS, Cost, python_cost, run_cost
from benchmarks.exact import exact_costs
from benchmarks.jobs import Match, relative_speed
from benchmarks.yardsticks import baseline, python_loop, zombiedice_package
from simulator.common.places import PACKAGE
from simulator.games import GAMES

M = 1_000_000
HOLD_AT = ["my_hold_at(20)", "my_hold_at(25)"]
BANK_AT = ["my_bank_at(300)", "my_bank_at(600)"]
SWEEP = [
    {"use": "my_keep_pace", "params": {"base": {"from": 14, "to": 33}, "pace": [*range(4, 14)]}}
]


def show(what: str, ratio: float, target: str = "", detail: str = "") -> None:
    """`target` is like `>= 1.5`."""
    sign, _, limit = target.partition(" ")
    is_met = not target or (ratio >= float(limit) if sign == ">=" else ratio <= float(limit))
    print(
        f"{what:<58} {ratio:6.2f}  {target:<8}{'' if is_met else 'MISSED':<7}{detail}", flush=True
    )


def rate(cost: Cost) -> float:
    return cost.games / cost.cpu


def rolls_rate(cost: Cost) -> float:
    return cost.rolls / cost.cpu


def against_c(
    what: str, target: str, strategies: list[Any], games: int, game: str = "pig", **keys: Any
) -> Cost:
    before = baseline(game)
    cost, after = run_cost(strategies, games, game=game, **keys), baseline(game)
    c_rate = (before + after) / 2
    detail = f"{rate(cost) / M:.2f}M against {c_rate / M:.2f}M games per CPU-second"
    show(f"{what} / baseline.c", rate(cost) / c_rate, target, detail)
    return cost


def leagues() -> None:
    compiled = [f"my_{bot}({n})" for bot in ("hold_at", "keep_pace") for n in (18, 20, 22, 24)]
    against_c("A league of eight compiled bots", ">= 4", compiled, 10 * M)
    mixed = [*compiled[1::2], "bands", "best_action", "careful_ratio", "memo_odds"]
    against_c("A league of eight, two of them remembered", ">= 4", mixed, 10 * M)
    for name, target, games in (
        ("pig_league", ">= 3", 3 * M),
        ("greedy_league", ">= 3", 5 * M),
        ("fairness_study", "", 2 * M),
    ):
        keys = yaml.safe_load(Path(f"configs/{name}.yaml").read_text("utf-8"))
        against_c(name, target, **keys | {"games": games})
    sweep = [{"use": "my_hold_at", "params": {"n": {"from": 10, "to": 40}}}]
    against_c("A sweep of 31 values", "", sweep, 400_000)


def pig() -> None:
    against_c("Pig, hold_at", ">= 1.5", HOLD_AT, 100 * M)
    against_c("Pig, keep_pace", ">= 1.5", ["my_keep_pace", "my_keep_pace(23)"], 20 * M)
    against_c("Pig, optimal", ">= 1.5", ["optimal"], 20 * M)
    against_c("Pig, slow_start (state)", ">= 0.6", ["slow_start"], 20 * M)
    against_c("Pig, coin_flip (chance)", "", ["coin_flip"], 20 * M)


def everyday() -> None:
    for bot in ("bands", "best_action", "careful_ratio", "memo_odds", "moods", "pack_runner"):
        against_c(f"Pig, {bot}", ">= 1.2", [bot], 20 * M)


def greedy() -> None:
    against_c("Greedy, bank_at", ">= 0.8", BANK_AT, 20 * M, "greedy")
    against_c("Greedy, best_average", ">= 0.6", ["best_average"], 20 * M, "greedy")
    for bot in ("threshold_dict", "key_picker", "odds_tuple", "rule_list"):
        against_c(f"Greedy, {bot}", ">= 0.8", [bot], 20 * M, "greedy")


def tables() -> None:
    two, six = run_cost(["my_hold_at"], 60 * M), run_cost(["my_hold_at"], 20 * M, players=6)
    show("Rolls a second, six seats / two", rolls_rate(six) / rolls_rate(two), ">= 0.7")
    compiled, in_python = (
        rate(run_cost([f"{bot}(3)", f"{bot}(4)"], 50 * M, game="basic_dice"))
        for bot in ("my_stand_on", "stand_by_dict")
    )
    detail = f"{in_python / M:.1f}M against {compiled / M:.1f}M games per CPU-second"
    show("Basic Dice, a remembered bot / stand_on", in_python / compiled, ">= 0.5", detail)


def races() -> None:
    shipped = run_cost(HOLD_AT, 50 * M)
    own = run_cost(HOLD_AT, 50 * M, game="my_pig")
    show("A user's copy of Pig / Pig", rate(own) / rate(shipped), ">= 0.9")
    for handicap in ("underdog", "leader_tax", "safety_net"):
        helped = run_cost(HOLD_AT, 50 * M, rules={"handicap": handicap})
        show(
            f"Rolls a second, {handicap} / none", rolls_rate(helped) / rolls_rate(shipped), ">= 0.7"
        )
    five, six = (rolls_rate(run_cost(BANK_AT, 15 * M, game=g)) for g in ("greedy", "farkle"))
    show("Rolls a second, Farkle / Greedy", six / five, ">= 0.7")
    seconds = float(subprocess.check_output([sys.executable, "-c", _TIME_TABULATING]))
    show("Tabulating Farkle's six dice, in seconds", seconds, "<= 1")


_TIME_TABULATING = """
import time
from simulator.games import Farkle
from simulator.games.tabulating import tabulate
began = time.perf_counter()
tabulate(Farkle())
print(time.perf_counter() - began)
"""


def states() -> None:
    pig, farkle = Match("pig", HOLD_AT), Match("farkle", BANK_AT)
    hog = Match("hog", ["throw_dice(5)", "throw_dice(7)"])
    zombies = Match("zombie_dice", ["stop_at(2)", "stop_at(1)"])
    show("Rolls a second, Hog / Pig", relative_speed(hog, pig), ">= 0.5")
    show("Rolls a second, Zombie Dice / Farkle", relative_speed(zombies, farkle), ">= 0.5")
    for match, penalty in (pig, 10), (farkle, 500):
        for lowest in 0, -5 * penalty:
            rules = {"bust_limit": 3, "bust_penalty": penalty, "lowest_score": lowest}
            share = relative_speed(match._replace(rules=rules), match)
            show(f"{match.game.title()}, bust_limit down to {lowest} / none", share, ">= 0.8")
    ours, theirs = rate(run_cost(zombies.bots, 20 * M, game=zombies.game)), zombiedice_package()
    detail = f"{ours:,.0f} against {theirs:,.0f} games per CPU-second"
    show("Zombie Dice / the zombiedice package", ours / theirs, "", detail)


def python() -> None:
    ours, loop = rate(run_cost(HOLD_AT, 500_000, "--no-compile")), python_loop()
    show(
        "Bots as Python / a plain Python loop",
        ours / loop,
        ">= 1",
        f"{ours:,.0f} against {loop:,.0f}",
    )


def scaling() -> None:
    one, two = (run_cost(HOLD_AT, 300 * M, workers=workers) for workers in (1, 2))
    show("Two workers / one, by the clock", one.wall / two.wall, ">= 1.7")
    short, long = (run_cost(HOLD_AT, games, workers=2) for games in (10 * M, 100 * M))
    detail = f"{long.memory / M:.0f} MB in three processes"
    show("Peak memory, 100M games / 10M", long.memory / short.memory, "<= 1.1", detail)


def guards() -> None:
    """Both play at once on one core, since the machine's speed drifts by more than they differ."""

    def cpu(games: int, guarded: bool) -> float:
        with tempfile.TemporaryDirectory() as folder:
            keys = {"game": "pig", "load": [str(USER_BOTS)], "strategies": HOLD_AT, "seed": 1}
            keys |= {"games": games, "workers": int(guarded), "out": folder if guarded else None}
            return python_cost("-c", f"{ON_ONE_CORE}; simulator.run(**{keys}, quiet=True)").cpu

    def ratio() -> float:
        with ThreadPoolExecutor() as pool:
            start, whole = (list(pool.map(cpu, [n, n], (True, False))) for n in (10_000, 30 * M))
        return (whole[0] - start[0]) / (whole[1] - start[1])

    cpu(10_000, True)  # compiles
    ratios = [ratio() for _ in range(5)]
    detail = f"the median of five, from {min(ratios):.2f} to {max(ratios):.2f}"
    show("With checkpoints and the watch / without", statistics.median(ratios), "<= 1.05", detail)


def audit() -> None:
    league = "run", "configs/pig_league.yaml", "--games"
    for what, limit, *command in (
        ("the Pig league at 1,000 games", 20, *league, "1000"),
        (
            "the Greedy league at 1,000 games",
            20,
            "run",
            "configs/greedy_league.yaml",
            "--games",
            "1000",
        ),
        ("a short duel", 20, "duel", "pig", "hold_at(20)", "hold_at(25)"),
        ("the Pig league at 56 million games in all", 3, *league, "1000000"),
        ("balance", 3, "balance", "pig"),
    ):
        show(
            f"The audit, in percent of {what}", 100 * audit_share(*map(str, command)), f"<= {limit}"
        )


def small() -> None:
    def median(measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(7))

    def league() -> float:
        with tempfile.TemporaryDirectory() as folder:
            options = "--games", "1000", "--out", folder, "--quiet"
            return python_cost("-m", "simulator", "run", "configs/pig_league.yaml", *options).wall

    league()  # fills the caches
    imports = median(lambda: python_cost("-c", "import numpy, polars").wall)
    run = median(league)
    show(
        "The warm league of 1,000 games / importing NumPy and Polars",
        run / imports,
        "<= 5",
        f"{run:.2f} s",
    )
    with tempfile.TemporaryDirectory() as folder:
        simulator.run("configs/pig_league.yaml", games=10_000, out=folder, quiet=True)
        command = [sys.executable, "-c", _TIME_REPORT, folder]
        report = median(lambda: float(subprocess.check_output(command)))
    show(
        "The league's report / importing NumPy and Polars",
        report / imports,
        "<= 2",
        f"{report:.2f} s",
    )


_TIME_REPORT = """
import pathlib, sys, time
from simulator.storage.stored import read_stored
stored, began = read_stored(pathlib.Path(sys.argv[1])), time.perf_counter()
from simulator.report.page import write_report
write_report(stored, pathlib.Path(sys.argv[1]))
print(time.perf_counter() - began)
"""


def wide() -> None:
    field = run_cost(SWEEP, 2_000)
    table = run_cost(["my_keep_pace", "my_keep_pace(23)"], field.games)
    show("19,900 tables of 2,000 games / one long table", rate(field) / rate(table), ">= 0.5")
    tenfold = run_cost(SWEEP, 20_000)
    show("Ten times the games: time", tenfold.cpu / field.cpu, "<= 10")
    show("Ten times the games: memory", tenfold.memory / field.memory, "<= 1.1")


def memory() -> None:
    """At three seats these bots meet new positions without end, so their answers fill up."""

    def peak(games: int, *options: str) -> int:
        field = [{"use": "wide_bands", "params": {"n": {"from": 1, "to": 200}}}]
        return run_cost(field, games, *options, players=3, tables=200).memory

    none, some, more = peak(30, "--no-compile"), peak(1_000), peak(2_000)
    show("200 entrants: remembered answers, in 256 MB", (more - none) / (256 * M), "<= 1")
    show("200 entrants, twice the games: memory", more / some, "<= 1.1")


def drama() -> None:
    for game, bot, seats in ("pig", "hold_at", 2), ("pig", "hold_at", 6), ("greedy", "bank_at", 2):
        match = Match(game, [bot] * seats, rotate=False)
        share = relative_speed(match, match._replace(drama=False))
        show(f"{game.title()} for {seats}, with drama / without", share, ">= 0.9")


def turns() -> None:
    short, long = (run_cost(HOLD_AT, games, record_turns=True) for games in (M, 10 * M))
    detail = f"{long.memory / M:.0f} MB, {long.wall:.0f} s"
    show("record_turns: peak memory, 10M games / 1M", long.memory / short.memory, "<= 1.1", detail)


def contest() -> None:
    ours, released = class_contest.check_seconds(), class_contest.released_check_seconds()
    for cache, seconds, before in zip(("cold", "warm"), ours, released or (), strict=False):
        detail = f"{seconds:.0f} s against {before:.0f} s"
        show(
            f"check on thirty hand-ins, {cache} / the first release",
            seconds / before,
            "<= 0.33",
            detail,
        )
    if not released:
        show("check on thirty hand-ins, cold, in seconds", ours[0], "", "see RELEASED_SIMULATE")
    show("feedback on thirty hand-ins, in minutes", class_contest.feedback_seconds() / 60, "<= 1")


def balance() -> None:
    command = "-m", "simulator", "balance", "pig", "--players", "2,3,4", "--seed", "1"
    show("balance for two to four players, in minutes", python_cost(*command).wall / 60, "<= 1")


def solvers() -> None:
    for game, limit in (("pig", 10), ("greedy", 50)):
        seconds, peak, _ = solving.measure(game)
        detail = f"{seconds:.1f} s, {peak / M:.0f} MB"
        games = seconds * baseline(game) / M
        show(f"Solving {game}, in millions of baseline.c's games", games, f"<= {limit}", detail)
    seconds, peak, size = solving.measure("farkle")
    detail = f"solved in {seconds:.1f} s, {peak / M:.0f} MB"
    show("Farkle's solution on disk, in MB", size / M, "<= 20", detail)


def exact() -> None:
    exact_costs()


def environments() -> None:
    from benchmarks.training import against_blackjack  # it needs the `env` extra

    for name, game in GAMES.items():
        for library, against in ("Gymnasium", game.reference_bot), ("PettingZoo", None):
            ratio, steps = against_blackjack(name, against)
            what = f"{game.title} for {library}, steps / Blackjack's"
            show(what, ratio, ">= 0.5", f"{steps:,.0f} a second")


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, platform.processor())


def main() -> None:
    speeds = leagues, pig, everyday, greedy, tables, races, states, python, scaling, guards, small
    others = wide, audit, drama, turns, contest, balance, memory, solvers, exact, environments
    sections = {section.__name__: section for section in (*speeds, *others)}
    if unknown := set(sys.argv[1:]) - set(sections):
        sys.exit(f"No section is called {unknown.pop()}. Choose from {', '.join(sections)}.")
    compileall.compile_dir(PACKAGE, quiet=1)  # as installing does
    print(f"{_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or sections:
        sections[name]()


if __name__ == "__main__":
    main()
