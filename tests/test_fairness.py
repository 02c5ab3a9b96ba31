"""Variants, a field to play against, and the tables of fairness and drama."""

import csv
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from support import deciding, play

import simulator
from simulator import InputError, RunError
from simulator.analysis.fairness import gap_change, seat_gap
from simulator.analysis.intervals import Estimate

DRAMA = "comeback_rate", "mean_lead_changes", "mean_margin"
with Path(__file__).with_name("races.csv").open() as file:
    REFERENCE = [row for row in csv.DictReader(file) if row["measure"] in DRAMA]


@pytest.mark.parametrize("players", [2, 4])
def test_drama_is_within_four_standard_errors_of_the_reference(players):
    games = 1_000_000
    rows = [row for row in REFERENCE if len(row["strategies"].split()) == players]
    assert [row["measure"] for row in rows] == list(DRAMA)
    bots, rules = rows[0]["strategies"].split(), yaml.safe_load(rows[0]["rules"])
    drama = play("pig", bots, rules=rules, players=players, seating="fixed", games=games).drama
    for row in rows:
        error = float(row["standard_error"]) * (1 + 10_000_000 / games) ** 0.5  # theirs and ours
        assert drama[row["measure"]].item() == pytest.approx(float(row["value"]), abs=4 * error)


def drama_from(turns, games, line, starts):
    winners = {
        row["game"]: [row[f"place_{seat + 1}"] for seat in range(len(starts))].index(1)
        for row in games.filter("finished").to_dicts()
    }
    found = []
    for (game,), its_turns in turns.filter(pl.col("game").is_in(list(winners))).group_by("game"):
        scores, leaders = list(starts), []
        halfway = [scores.index(max(scores))] * (max(scores) >= line / 2)
        for seat, score in its_turns.select(pl.col("seat") - 1, "score").rows():
            scores[seat] = score
            halfway += [seat] * (score >= line / 2)
            if scores.count(max(scores)) == 1 and [scores.index(max(scores))] != leaders[-1:]:
                leaders.append(scores.index(max(scores)))
        margin = scores.pop(winners[game]) - max(scores)
        found.append((halfway[0] != winners[game], max(len(leaders) - 1, 0), margin))
    return len(found), *np.mean(found, axis=0)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bots", "rules", "line", "starts", "max_turns"),
    [
        ("pig", ["hold_at(20)", "keep_pace"], {}, 101, [0, 0], 2000),
        ("pig", ["hold_at(8)", "hold_at(9)", "keep_pace"], {"target": 20}, 21, [0, 0, 0], 9),
        (
            "pig",
            ["hold_at"],
            {"head_start": [7, 0, 60], "handicap": "safety_net"},
            101,
            [7, 0, 60],
            99,
        ),
        ("greedy", ["bank_at"], {"target": 2050, "head_start": 50}, 2050, [0, 50, 100, 150], 2000),
    ],
)
def test_drama_agrees_with_the_turns(folder, game, bots, rules, line, starts, max_turns):
    keys = {"rules": rules, "players": len(starts), "games": 600, "max_turns": max_turns}
    recorded = play(game, bots, out="o", record_turns=True, record_games=True, **keys)
    turns, games = pl.read_parquet("o/turns.parquet"), pl.read_parquet("o/games.parquet")
    expected = drama_from(turns, games, line, starts)
    assert recorded.drama.select("games", *DRAMA).row(0) == pytest.approx(expected)
    assert play(game, bots, **keys).drama.equals(recorded.drama)  # which is from the other kernel


def test_the_turns_add_up_to_the_other_tables(folder):
    keys = {"players": [2, 3], "variants": {"Short": {"target": 30}}, "games": 4000}
    bots = ["hold_at(20)", "keep_pace", "coin_flip"]
    results = play("pig", bots, out="o", record_turns=True, record_games=True, **keys)
    turns, games = pl.read_parquet("o/turns.parquet"), pl.read_parquet("o/games.parquet")
    by = "variant", "players", "strategy", "rolls", "outcome"
    counted = turns.group_by(by).len().sort(by).rows()
    assert counted == results.turn_lengths.select(*by, "turns").sort(by).rows()
    last = turns.group_by("game", maintain_order=True).last()
    assert (
        last.select("game", "variant", "turn").rows()
        == games.select("game", "variant", "turns").rows()
    )
    before = pl.col("score").shift(fill_value=0).over("game", "seat")
    after = (
        pl.when(outcome="banked").then(before + pl.col("total")).when(outcome="bust").then(before)
    )
    assert turns.select((after.otherwise(0) == pl.col("score")).all()).item()
    assert not list(Path("o").glob("unfinished*"))


def test_turns_are_those_of_the_run_that_was_left_after_a_disqualification(write):
    write("strategies/late.py", deciding("Late", "assert turn.turn_number < 45"))
    keys = {"record_turns": True, "on_fault": "disqualify", "games": 20_000}
    assert len(play("pig", ["hold_at", "keep_pace", "late"], out="a", **keys).faults) == 1
    play("pig", ["hold_at", "keep_pace"], out="b", **keys)
    assert pl.read_parquet("a/turns.parquet").equals(pl.read_parquet("b/turns.parquet"))


@pytest.mark.slow
def test_an_interrupted_run_records_each_turn_once(folder, monkeypatch):
    from simulator.tournament.state import State

    keys = {"record_turns": True, "games": 40_000}
    play(out="whole", **keys)
    add, calls = State.add, iter(range(99))

    def add_until_interrupted(*args):
        if next(calls) == 2:
            raise KeyboardInterrupt
        add(*args)

    monkeypatch.setattr(State, "add", add_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        play(out="broken", **keys)
    monkeypatch.setattr("simulator.engine.engine._JOB_TURNS", 70_000)  # so the parts overlap
    play(out="broken", **keys)
    assert pl.read_parquet("broken/turns.parquet").equals(pl.read_parquet("whole/turns.parquet"))


def test_a_named_variant_is_its_rules_on_the_same_dice():
    rules = {"head_start": 4, "catch_up": "none"}
    keys = {"strategies": ["hold_at(20)", "keep_pace"], "games": 2000}
    study = play(rules={"target": 50}, compare={"dice": [1]}, variants={"Kind, é": rules}, **keys)
    alone = play(rules={"target": 50, **rules}, **keys)
    assert study.fairness["variant"].to_list() == ["base", "dice=1", "Kind, é"]
    for table in ("standings", "fairness", "drama"):
        its_rows = getattr(study, table).filter(variant="Kind, é")
        assert its_rows.drop("variant").equals(getattr(alone, table).drop("variant"))
    effects = study.effects.filter(variant="Kind, é")
    for table, measure in [("fairness", "seat_gap"), *(("drama", name) for name in DRAMA)]:
        base, _, value = getattr(study, table)[measure]
        row = effects.row(by_predicate=pl.col("measure") == measure, named=True)
        assert (row["base"], row["value"]) == (base, value)
        assert row["low"] < row["difference"] == pytest.approx(value - base)
        assert row["difference"] < row["high"]


def test_a_variant_keeps_its_name_as_typed(write):
    lines = "Variants:\n  Head-Start 4: {Head-Start: 4}\n  head start 4: {}\n  2024:\n"
    config = write("c.yaml", f"game: pig\nstrategies: [hold_at]\ngames: 10\n{lines}")
    names = simulator.run(config, workers=0, quiet=True).fairness["variant"]
    assert names.to_list() == ["base", "Head-Start 4", "head start 4", "2024"]


def test_fairness_is_the_range_of_the_seats():
    results = play("basic_dice", ["stand_on"], players=4, games=3000)
    rates, (row,) = results.seats["win_rate"], results.fairness.to_dicts()
    assert row["seat_gap"] == pytest.approx(rates.max() - rates.min())
    assert (row["best_seat"], row["worst_seat"]) == (rates.arg_max() + 1, rates.arg_min() + 1)
    assert row["mean_turns"] == results.summary["mean_turns"].item()
    assert results.drama.is_empty()


def test_a_race_that_nobody_finishes_has_no_drama():
    drama = play(rules={"target": 10_000}, max_turns=4).drama
    assert drama.select("games", *DRAMA).row(0) == (0, None, None, None)


def seats(random, chances):
    wins = random.multinomial(50, chances, 100).T
    return Estimate.of(wins, 5000, np.full(100, 0.01), 5000)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    "chances",
    [[0.5] * 2, [0.25] * 4, [0.125] * 8, [0.51, 0.49], [0.26, 0.26, 0.24, 0.24], [0.4, 0.35, 0.25]],
)
def test_the_interval_of_a_gap_holds_it_even_where_seats_are_equal(chances):
    random, gap, equal = (
        np.random.default_rng(1),
        np.ptp(chances),
        [1 / len(chances)] * len(chances),
    )
    gaps = [seat_gap(seats(random, chances)) for _ in range(1000)]
    assert np.mean([low <= gap <= high for _, low, high in gaps]) >= 0.93
    assert np.mean([high - low for _, low, high in gaps]) < 0.06
    changes = [gap_change(seats(random, chances), seats(random, equal)) for _ in range(300)]
    assert np.mean([low <= -gap <= high for _, low, high in changes]) >= 0.93


def test_each_entrant_meets_only_the_field(folder):
    bots = ["hold_at(10)", "hold_at(20)", "keep_pace"]
    keys = {"players": [2, 5], "games": 1000, "against": "hold_at(20)"}
    results = play("pig", bots, out="o", record_games=True, **keys)
    assert results.summary["games"].to_list() == [3000, 3000]
    assert sorted(results.standings["strategy"]) == sorted(bots * 2)
    assert results.standings.filter(strategy="hold_at(20)")["win_rate"].to_list() == [1 / 2, 1 / 5]
    met = results.head_to_head.filter(pl.col("strategy").is_in(bots))
    assert set(met.select("opponent", "games").rows()) == {("hold_at(20) (field)", 1000)}
    games = pl.read_parquet("o/games.parquet").filter(players=5)
    fielded = pl.sum_horizontal(pl.col("^strategy_.*$") == "hold_at(20) (field)")
    assert games.select(fielded).to_series().unique().to_list() == [4]
    row = results.standings.filter(strategy="keep_pace", players=5).drop("rank", "clear_of_next")
    assert row["wins"].item() == len(games.filter(winner="keep_pace"))
    alone = play("pig", ["keep_pace"], **keys).standings.filter(players=5)
    assert alone.drop("rank", "clear_of_next").equals(row)


def test_the_field_is_never_disqualified(write):
    write("strategies/late.py", deciding("Late", "assert turn.turn_number < 9"))
    with pytest.raises(RunError, match=r"late, the bot of `against`, failed: .*late.py, line 5"):
        play(against="late", on_fault="disqualify")
    assert play("pig", ["late"], against="hold_at", on_fault="disqualify").standings.is_empty()


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("variants: [a, b]", "line 3: give each variant a name"),
        ("variants:\n  base: {target: 5}", "line 4: `base` already stands for"),
        ("variants:\n  head_start: 4", "line 4: `head_start` is a rule. Name the variant first"),
        ("variants:\n  A:\n    targt: 5", "line 5: .*Did you mean `target`"),
        ("variants:\n  A: {head_start: [0, 1, 2]}", "line 4: .* is for 3 seats"),
        ("compare: {dice: [1]}\nvariants: {dice=1: {}}", "line 4: .*another variant"),
        ("against: [hold_at, keep_pace]", "line 3: `against` takes one bot"),
        ("against: {use: hold_at, params: {n: [1, 2]}}", "line 3: `against` takes one bot"),
        ("against: hold_it", "line 3: .*Did you mean `hold_at`"),
        ("against: hold_at\ntables: 3", "line 4: .*Remove `tables`"),
    ],
)
def test_refusals(write, lines, words):
    config = write("c.yaml", f"game: pig\nstrategies: [hold_at]\n{lines}\n")
    with pytest.raises(InputError, match=words):
        simulator.run(config, workers=0)


def test_turns_are_recorded_only_in_a_race(folder):
    with pytest.raises(InputError, match="only in a race"):
        play("basic_dice", ["stand_on"], record_turns=True, out="o")
