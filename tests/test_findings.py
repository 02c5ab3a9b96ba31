"""What the summary and the report say, held against the tables."""

import html
import re
from pathlib import Path

import polars as pl
import pytest

import simulator
from simulator.report.notation import POINTS, Measured, games_to_tell
from simulator.report.study import Finding, Study
from simulator.storage.stored import read_stored

BOT = """from simulator import PigStrategy

class Bot(PigStrategy):
    def should_roll(self, turn):
        return turn.total < {}
"""


def run(*strategies, game="pig", **keys):
    """The results, and the words of their report."""
    keys = {"seed": 3, "games": 4_000, "workers": 0, "quiet": True, "out": "out"} | keys
    results = simulator.run(game=game, strategies=list(strategies) or "all", **keys)
    page = Path("out/report.html").read_text(encoding="utf-8")
    body = page.partition("<body>")[2].partition("<script")[0]
    return results, " ".join(html.unescape(re.sub("<.*?>", "", body)).split())


def written(row, column, unit=" pp", sign="", scale=100):
    value, low, high = (f"{scale * row[key]:{sign}.2f}" for key in (column, "low", "high"))
    return f"{value}{unit} [{low}, {high}]"


def test_a_study_opens_with_the_fairest_variant_and_its_cost(folder):
    variants = {"Fair": {"head_start": 4}, "Twin": {"head_start": 4}, "Lavish": {"head_start": 30}}
    results, page = run("hold_at(20)", rules={"catch_up": "none"}, variants=variants, games=40_000)
    gap = results.fairness.filter(variant="Fair").row(0, named=True)
    cost = results.effects.filter(variant="Fair", measure="mean_turns").row(0, named=True)
    for said in (page, " ".join(repr(results).replace("`", "").split())):
        opening = said[: said.index("Lavish")]
        assert "Fair and Twin are fairest, too close to call" in opening
        assert f"Fair has the narrowest seat gap, {written(gap, 'seat_gap')}" in opening
        assert f"length {written(cost, 'difference', ' turns', '+', 1)}" in opening
        assert "Too close to it to call: Twin. They differ by 0.2 pp at most." in opening


def test_a_variant_whose_games_do_not_end_is_not_the_fairest(folder):
    _, page = run("hold_at(20)", compare={"target": [50_000]}, max_turns=200, games=300)
    assert "base is fairest" in page
    assert "of games unfinished: target=50000" in page


def test_every_bot_is_named_with_its_interval_at_every_size(folder):
    bots = [f"hold_at({n})" for n in (8, 14, 20, 26, 40)]
    results, page = run(*bots, players=[2, 3], compare={"target": [30]}, games=600)
    assert page.startswith("out Pig: ")
    assert "600 games at each table for each variant, and 24,000 in all" in page
    for row in results.effects.filter(measure="win_rate").to_dicts():
        name, change = map(re.escape, (row["subject"], written(row, "difference", sign="+")))
        assert re.search(f"{name} [a-z ]+: {change}", page)


def test_catch_up_rules_are_all_held_against_none(folder):
    results, page = run("hold_at(20)", compare={"catch_up": ["none", "one_turn"]})
    turns = dict(results.summary.select("variant", "mean_turns").rows())
    assert "change against catch_up=none" in page
    for variant in ("base", "catch_up=one_turn"):
        assert f"length {turns[variant] - turns['catch_up=none']:+.2f} turns" in page


def test_a_claim_that_barely_holds_is_hedged_and_its_interval_is_not_rounded_to_zero(folder):
    run("hold_at(20)", "hold_at(25)", games=10)
    gains = {"barely": Measured(-0.002, -0.004, -0.00002), "surely": Measured(-0.02, -0.03, -0.01)}
    assert Study(read_stored(folder / "out")).on_bots(Finding("base", 2, {}, gains=gains)) == [
        "barely may lose: -0.200 pp [-0.400, -0.002].",
        "surely loses: -2.00 pp [-3.00, -1.00].",
    ]
    assert POINTS.change(Measured(0.01)) == "+1.00 pp"


@pytest.mark.parametrize(
    ("value", "margin", "said"),
    [
        (0.01, 0.02, "About 9,000 games"),  # for a margin of 0.7 of the value
        (0, 0.0205, "About 500,000 games"),  # for a margin of 0.001, as nothing makes it clear
        (0.0005, 0.001, "0.2 pp at most"),
        (0.5, float("inf"), "more games"),
    ],
)
def test_how_many_games_could_tell(value, margin, said):
    assert said in games_to_tell([Measured(value, value - margin, value + margin)], 1_000)


def test_a_sweep_states_its_best_value_and_those_too_close_to_call(folder):
    results, page = run({"use": "hold_at", "params": {"n": [2, 20, 21, 60]}}, "keep_pace")
    best, close = results.standings.filter(pl.col("strategy").str.contains(r"\(2[01]"))["strategy"]
    for said in (page, " ".join(repr(results).split())):
        named = re.search(r"sweep is (\S+), .*? Too close to it to call: (.*?)\. About", said)
        assert named.groups() == (best, close)


def test_skill_against_a_field_is_held_against_a_fair_share(folder):
    results, page = run("hold_at(20)", against="hold_at(4)", players=[2, 4])
    assert "1 entrant against hold_at(4)" in page
    for row in results.standings.to_dicts():
        fair = 1 / row["players"]
        edge = {key: row[key] - fair for key in ("win_rate", "low", "high")}
        assert f"{written(edge, 'win_rate', sign='+')} on a fair {fair:.1%}" in page


def test_buying_the_drinks_has_intervals(folder):
    bots = ("stand_on(4)", "weigh_odds", "stand_on(5)")
    results, page = run(*bots, game="basic_dice", players=3, games=900, record_games=True)
    for name, rate in results.standings.select("strategy", "last_rate").rows():
        low, high = re.search(rf"{re.escape(name)}{rate:.2%} \[(.*?), (.*?)\]", page).groups()
        assert float(low) < 100 * rate < float(high) < float(low) + 8
    assert re.search(r"The lead, .* buys the drinks in \d+\.\d\d% \[", page)


def test_a_contest_counts_every_handin_and_gives_the_ranks_that_each_could_have(write):
    for name, limit in {"a": 20, "b": 21, "c": 2, "d": "1 / 0"}.items():
        write(f"class/{name}.py", BOT.format(limit))
    write("class/e.py", "print(1)\n")
    write("class/f.docx", "An essay.")
    keys = {"load": ["class"], "names": "file", "on_fault": "disqualify", "games": 400}
    results, page = run(**keys)
    for said in (page, repr(results)):
        assert "6 hand-ins: 3 ranked, 1 disqualified, 1 with no bot and 1 not read." in said
    assert all(text in page for text in ("e.py", "f.docx", "return turn.total < 1 / 0"))
    assert page.count("could be 1 to 2") == 2
    ranks = [row["ranks"] for row in results.charts["standings"].data["values"]]
    assert ranks == ["1 (1 to 2)", "2 (1 to 2)", "3"]
