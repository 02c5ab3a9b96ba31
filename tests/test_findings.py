"""What the summary and the report say, held against the tables."""

import html
import math
import re
from pathlib import Path

import polars as pl
import pytest
import yaml
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import simulator
from simulator.report.answer import answer_of, topics
from simulator.report.effects import on_bots
from simulator.report.notation import IN_100, Measured, games_to_tell, percent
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
    page = Path(keys["out"], "report.html").read_text(encoding="utf-8")
    body = page.partition("<body>")[2].partition("<script")[0]
    return results, " ".join(html.unescape(re.sub("<.*?>", "", body)).split())


def answer(results):
    """The first lines of the summary, which the report must begin with too."""
    return " ".join(repr(results).split("\n\n")[1].replace("`", "").split())


def answered(*strategies, **keys):
    results, page = run(*strategies, **keys)
    said = answer(results)
    assert all(sentence in page for sentence in re.split(r"(?<=[.:]) ", said)[:2])
    return results, said, page


STARTS = {"Fair": {"head_start": 4}, "Twin": {"head_start": 4}, "Lavish": {"head_start": 30}}
NO_CATCH_UP = {"rules": {"catch_up": "none"}, "games": 40_000}


def test_a_study_opens_with_the_flaw_and_its_cure_in_a_rule_books_words(folder):
    results, said, page = answered("hold_at(20)", **NO_CATCH_UP, variants=STARTS)
    gaps = {row["variant"]: row for row in results.fairness.to_dicts()}
    assert said == (
        "As it stands, the game favours the first seat: it wins about "
        f"{100 * gaps['base']['seat_gap']:.0f} more games in 100 than the second. "
        "With the fairest rule tried, Fair, the best seat wins at most "
        f"{math.ceil(1000 * gaps['Fair']['high']) / 10} more games in 100 than the worst. "
        "It is just as fair to play Twin. "
        "Fair: With two players, start on 0 and 4 points, in turn order. "
        "Enough games were played to tell."
    )
    change = results.effects.filter(variant="Fair", measure="mean_turns")["difference"].item()
    assert f"makes a game {-change:.1f} turns shorter, counting all players' turns" in page
    assert page.index("start on 0 and 30 points") < page.index("seat gap")
    assert "The first to pass 100 wins at once." in page.partition("rules in full")[2]


def test_a_rule_that_helps_a_little_is_not_called_a_cure(folder):
    _, said, _ = answered("hold_at(20)", **NO_CATCH_UP, compare={"head_start": [1, 12]})
    assert "Even with the fairest rule tried, head_start=1, most of the unfairness stays." in said


def test_long_names_keep_the_part_that_differs_in_the_terminal(folder):
    bots = [f"by_dice_left(one=250, two=250, three=400, four={n})" for n in (500, 900)]
    results, _ = run(*bots, game="greedy", rules={"target": 2000}, games=100)
    names = re.findall(r"^  \d +(by_dice_left.*?)  ", repr(results), re.MULTILINE)
    assert sorted(name[-9:] for name in names) == ["four=500)", "four=900)"]
    assert all(len(name) <= 36 for name in names)


def test_a_change_that_rounding_hides_is_called_slight(folder):
    run("hold_at(20)", **NO_CATCH_UP, compare={"head_start": [2]})
    study = Study(read_stored(Path("out")))
    before, after = study.at(2)
    before.levels["seat_gap"] = Measured(0.064, 0.058, 0.070)
    after.levels["seat_gap"] = Measured(0.060, 0.054, 0.066)
    assert answer_of(study).said[1].endswith("makes the game fairer, but only slightly.")


@pytest.mark.parametrize("field", [["hold_at(20)"], ["hold_at(20)", "hold_at(9)"]])
def test_a_rule_that_changes_nothing_is_said_first(field, folder):
    _, said, _ = answered(*field, compare={"entry": [1]})
    assert said.startswith("The rule entry=1 changed nothing.")


def test_too_few_games_are_said_with_how_many_would_do(folder):
    keys = {"rules": {"catch_up": "none"}, "compare": {"head_start": [1]}}
    _, said, _ = answered("hold_at(20)", **keys, games=1000)
    assert said.startswith("Too few games were played to tell whether the rule head_start=1 makes")
    games = int(re.search(r"try --games (\d+)\.$", said)[1])
    _, said, _ = answered("hold_at(20)", **keys, games=games, out="more")
    assert "The rule head_start=1 makes the game fairer" in said
    assert said.endswith("Enough games were played to tell.")


def test_a_variant_whose_games_do_not_end_is_not_the_fairest(folder):
    _, said, _ = answered("hold_at(20)", compare={"target": [50_000]}, max_turns=200, games=300)
    assert said.startswith("Too many games were unfinished to tell whether the rule target=50000")


def test_every_bots_gain_is_given_with_its_interval_at_every_size(folder):
    bots = [f"hold_at({n})" for n in (8, 14, 20, 26, 40)]
    results, page = run(*bots, players=[2, 3], compare={"target": [30]}, games=600)
    assert page.startswith("out Pig: ")
    assert "600 games at each table for each variant, and 24,000 in all" in page
    gains = results.effects.filter(measure="win_rate")
    for name, *ends in gains.select("subject", "difference", "low", "high").rows():
        assert "{}{:+.2f} [{:+.2f}, {:+.2f}]".format(name, *(100 * end for end in ends)) in page
    ranked = gains.filter(players=2).sort("difference")["subject"]
    assert f"It helps {ranked[-1]} most" in page
    assert f"It hurts {ranked[0]} most" in page


def test_catch_up_rules_are_all_held_against_none(folder):
    results, page = run("hold_at(20)", compare={"catch_up": ["none", "one_turn"]})
    turns = dict(results.summary.select("variant", "mean_turns").rows())
    assert "Changes are against catch_up=none" in page
    assert f"{turns['base'] - turns['catch_up=none']:+.2f} [" in page
    assert "catch_up=one_turn makes a game 1 turn longer" in page
    assert "[+1.00, +1.00]" not in page


def test_a_league_says_who_wins_before_a_rule_that_changes_little(folder):
    bots = "hold_at(20)", "hold_at(8)"
    results, said, _ = answered(*bots, compare={"catch_up": ["none"]}, games=100_000)
    rate = 100 * results.standings["win_rate"][0]
    (shown,) = re.findall(r"^hold_at\(20\) wins most often, in (?:about )?([\d.]+)% of its", said)
    assert float(shown) in (round(rate), round(rate, 1))
    assert "The catch-up rule: When someone passes 100" in said
    assert "fairest" not in said


@pytest.mark.parametrize(
    ("value", "margin", "said"),
    [
        (0.52991, 0.0008, "53%"),
        (0.5476, 0.0009, "54.8%"),
        (0.0326, 0.0041, "about 3%"),
        (0.536, 0.035, "about 55%"),
        (0.0045, 0.0041, "about 0.4%"),
        (0.9997, 0.0001, "99.97%"),
        (0, 0.001, "0%"),
    ],
)
def test_a_sentence_has_only_the_digits_that_the_interval_supports(value, margin, said):
    assert percent(Measured(value, value - margin, value + margin)) == said


@given(st.floats(1e-7, 1), st.floats(1e-7, 1))
def test_rounding_stays_near_and_never_makes_something_of_nothing(value, margin):
    shown = float(percent(Measured(value, value - margin, value + margin))[:-1].split()[-1]) / 100
    assert shown > 0
    assert abs(shown - value) <= max(1.5 * margin, 0.0005) + 1e-12


def test_a_claim_that_barely_holds_is_hedged_and_its_interval_is_not_rounded_to_zero(folder):
    run("hold_at(20)", "hold_at(25)", games=10)
    gains = {"barely": Measured(-0.002, -0.004, -0.00002), "surely": Measured(0.02, 0.01, 0.03)}
    assert on_bots(
        Study(read_stored(folder / "out")), Finding("base", 2, {}, gains=gains)
    ).said == [
        "It helps surely most, who wins about 2 more games in 100.",
        "It hurts barely most, who wins 0.2 fewer games in 100, though that may be luck.",
    ]
    assert IN_100.change(gains["barely"]) == "-0.200 [-0.400, -0.002]"


@pytest.mark.parametrize(
    ("value", "margin", "games"),
    [
        (0.01, 0.02, 9_000),  # for a margin of 0.7 of the value
        (0, 0.0205, 500_000),  # for a margin of 0.001, as nothing makes it clear
        (0.5, float("inf"), 10_000),
    ],
)
def test_how_many_games_could_tell(value, margin, games):
    assert games_to_tell([Measured(value, value - margin, value + margin)], 1_000) == games


def test_a_sweep_names_the_values_that_are_too_close_to_call(folder):
    results, page = run({"use": "hold_at", "params": {"n": [2, 20, 21, 60]}}, "keep_pace")
    best, close = results.standings.filter(pl.col("strategy").str.contains(r"\(2[01]"))["strategy"]
    for said in (page, " ".join(repr(results).split())):
        assert f"to tell who wins most often in its sweep: {best} or {close}." in said
        assert "edge of its sweep" not in said


@pytest.mark.parametrize(("values", "way"), [([30, 45, 60], "lower"), ([2, 6, 10], "higher")])
def test_a_best_value_at_the_edge_of_a_sweep_says_so(values, way, folder):
    _, said, _ = answered({"use": "hold_at", "params": {"n": values}})
    assert f"lies at the edge of its sweep, so try a {way} n too." in said


def test_skill_against_a_field_is_held_against_an_even_share(folder):
    results, said, page = answered("hold_at(20)", against="hold_at(4)", players=[2, 4])
    assert "1 entrant against hold_at(4)" in page
    assert said.startswith("hold_at(20) does better than hold_at(4) with two players")
    assert f"four players: it wins about {results.standings['win_rate'][1]:.0%}" in page
    assert "A player as good as hold_at(4) wins 25% of games with four players." in page


def test_the_drinks_say_who_buys_and_that_leading_helps(folder):
    bots = ("stand_on(4)", "weigh_odds", "stand_on(5)")
    results, said, page = answered(*bots, game="basic_dice", players=3, games=30_000)
    assert "stand_on(5) buys the drinks most often" in said
    assert "Going first helps: whoever starts buys the drinks in" in said
    for name, rate in results.standings.select("strategy", "last_rate").rows():
        low, high = re.search(rf"{re.escape(name)}{rate:.2%} \[(.*?), (.*?)\]", page).groups()
        assert float(low) < 100 * rate < float(high) < float(low) + 8


@pytest.mark.slow
@pytest.mark.parametrize(
    "config", sorted(Path(ROOT, "configs").glob("*.yaml")), ids=lambda p: p.stem
)
def test_every_bundled_config_answers_in_a_few_plain_sentences(config, folder):
    keys = yaml.safe_load(config.read_text("utf-8")) | {"games": 2000}
    bots = [bot for bot in keys.pop("strategies") if bot != "optimal"]
    run(*bots, **keys)
    study = Study(read_stored(folder / "out"))
    lead = answer_of(study)
    rest = [paragraph for its in topics(study, lead).values() for paragraph in its]
    assert 2 <= len(lead.said) <= 3
    for sentence in re.split(r"(?<=\.) ", " ".join([*lead.said, lead.certainty, *rest])):
        words = re.sub(r"`.*?`|\w+\(.*?\)|in 100", "", sentence)
        assert len(re.findall(r"\d[\d.,]*", words)) <= 1, sentence
        assert not re.search(r"\bpp\b|interval|\[|\bcost|seat gap", words), sentence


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
