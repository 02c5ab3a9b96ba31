import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import simulator
from simulator.common.cache import cached_bytes
from simulator.common.places import BUNDLED_CONFIGS
from simulator.report.page import write_report
from simulator.report.pictures import save_charts
from simulator.storage.stored import read_stored

NAMES = [
    'Würfel, "groß"',
    "=1+1",
    "<b>x</b>",
    "</script><!--",
    "$specs",
    "constructor",
    "`{{ x }}`",
]
FORMAT_1 = Path(__file__).parent / "releases" / "format_1"


class Broken(simulator.PigStrategy):
    def should_roll(self, turn):
        raise ValueError("<b>broken</b>")


def sweep(bot, **params):
    return {"use": bot, "params": params}


def bundled(name):
    return {"config": BUNDLED_CONFIGS / f"{name}.yaml"}


def pig(*strategies, **keys):
    return {"game": "pig", "strategies": list(strategies), **keys}


PLAY = {"seats", "turn_lengths", "game_lengths"}
LEAGUE = PLAY | {"standings", "head_to_head"}
RACE = LEAGUE | {"bank_map"}
OF_A_RULE = {"fairness", "catch_up", "effects"}
STUDY = PLAY | {"variants", "fairness", "catch_up", "bank_map"}
# Each run's config, and the charts that its report must have.
RUNS = {
    "pig_league": (bundled("pig_league"), RACE | OF_A_RULE),
    "greedy_league": (bundled("greedy_league"), RACE | OF_A_RULE),
    "drinks": (bundled("drinks"), LEAGUE | {"last_place", "last_by_seat"}),
    "catch_up_study": (bundled("catch_up_study"), STUDY),
    "fairness_study": (bundled("fairness_study"), STUDY),
    "against": (
        pig(
            "hold_at(25)",
            against="hold_at(20)",
            players=[2, 3],
            variants={"kind": {"head_start": 4}},
        ),
        STUDY - {"catch_up"} | {"standings", "effects"},
    ),
    "names": (
        pig(*({"use": "hold_at", "name": name} for name in NAMES), Broken, on_fault="disqualify"),
        RACE,
    ),
    "sweeps_at_two_sizes": (
        pig(
            sweep("hold_at", n=[15, 25]),
            sweep("keep_pace", base=[18, 21], pace=[4, 8]),
            players=[2, 3],
            compare={"target": [50]},
            games=6,
        ),
        RACE | {"sweep_hold_at", "sweep_keep_pace", "effects", "variants", "fairness"},
    ),
    "200_entrants": (
        pig(sweep("hold_at", n={"from": 1, "to": 200}), games=2, tables=400, rules={"target": 9}),
        PLAY | {"standings", "sweep_hold_at"},
    ),
    "one_unfinished_deal": (
        pig("hold_at(20)", "hold_at(25)", games=1, max_turns=2, compare={"catch_up": ["none"]}),
        LEAGUE - {"game_lengths"} | {"catch_up", "effects"},
    ),
    "no_games": (pig(Broken, Broken, on_fault="disqualify"), set()),
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The folder of one of `RUNS`."""
    root = tmp_path_factory.mktemp("reports")

    def played(name):
        if not (root / name).exists():
            keys = {"games": 24, "seed": 1} | RUNS[name][0]
            simulator.run(**keys, workers=0, no_compile=True, quiet=True, out=root / name)
        return root / name

    return played


@pytest.mark.parametrize("name", ["pig_league", "drinks", "against", "sweeps_at_two_sizes"])
def test_the_charts_that_apply_are_valid_vega_lite(played, name):
    charts = simulator.load(played(name)).charts
    assert set(charts) == RUNS[name][1]
    for chart in charts.values():
        assert chart.to_dict(validate=True)["title"]["text"]


@pytest.mark.parametrize(
    ("name", "charts"),
    [
        ("pig", RACE | {"effects"}),
        ("greedy", RACE | {"effects"}),
        ("contest", RACE | {"catch_up", "effects"}),
        ("basic_dice", LEAGUE | {"last_place"}),
    ],
)
def test_a_run_of_format_1_keeps_its_charts_and_gives_a_whole_report(name, charts, folder):
    results = simulator.load(FORMAT_1 / name)
    assert set(results.charts) == charts
    page = write_report(read_stored(FORMAT_1 / name), folder).read_text(encoding="utf-8")
    for said in (page[: page.index("<script")], repr(results)):
        assert all(entrant in said for entrant in results.standings["strategy"])
        assert not re.search(r"\b(None|nan|inf)\b", said)
        assert name == "basic_dice" or "first seat" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("no_games", "2 entrants disqualified"),
        ("one_unfinished_deal", "4 of 4 games were unfinished"),
        ("one_unfinished_deal", "Nobody won a game."),
        ("200_entrants", "of 200 entrants; standings.csv has all"),
    ],
)
def test_the_report_says_what_is_missing(played, name, words):
    assert words in (played(name) / "report.html").read_text(encoding="utf-8")


def rows_of(chart):
    return chart.data["values"]


@pytest.mark.slow
def test_gains_are_those_of_the_rule_against_none(played):
    results = simulator.load(played("pig_league"))
    rates = {(r["variant"], r["strategy"]): r["win_rate"] for r in results.standings.to_dicts()}
    rows = rows_of(results.charts["effects"])
    assert any(row["change"] for row in rows)
    for row in rows:
        gain = rates["base", row["subject"]] - rates["catch_up=none", row["subject"]]
        assert row["change"] == pytest.approx(100 * gain, abs=1e-5)
        assert row["low"] <= row["change"] <= row["high"]


def test_the_bank_map_has_the_bots_own_score_across(played):
    rows = rows_of(simulator.load(played("pig_league")).charts["bank_map"])
    early = [row for row in rows if row["panel"] == "hold_at(20)" and row["own"] < 80]
    assert min(row["banked"] for row in early) >= 20
    assert not any(row["own"] == 10 for row in early)


def test_tips_and_legends_tell_bins_and_caps(played):
    results = simulator.load(played("pig_league"))
    lengths = results.game_lengths.filter(variant="base")
    for bar in rows_of(results.charts["game_lengths"]):
        least, most = map(int, bar["turns"].split(" to "))
        share = lengths.filter(lengths["turns"].is_between(least, most))["share"].sum()
        assert bar["share"] == pytest.approx(share, abs=1e-6)
    colour = results.charts["bank_map"].to_dict()["spec"]["layer"][0]["encoding"]["color"]
    most = max(cell["banked"] for cell in rows_of(results.charts["bank_map"]))
    assert ("or more" in colour["legend"]["labelExpr"]) == (most > colour["scale"]["domain"][1])


@pytest.mark.slow
def test_every_variant_is_drawn_at_every_table_size(played):
    results = simulator.load(played("fairness_study"))
    heats = set(results.summary.select("variant", "players").rows())
    assert len(heats) == 30
    for name in ("seats", "fairness"):
        assert {(r["variant"], r["players"]) for r in rows_of(results.charts[name])} == heats


def test_a_sweep_puts_each_entrant_at_its_parameters(played):
    rows = rows_of(simulator.load(played("sweeps_at_two_sizes")).charts["sweep_keep_pace"])
    assert len(rows) == 8
    assert all(r["strategy"] == f"keep_pace(base={r['x']:g}, pace={r['y']:g})" for r in rows)


def test_the_command_writes_the_same_bytes_again_without_the_bots(simulate, played):
    shutil.copytree(played("pig_league"), "copy", ignore=shutil.ignore_patterns("bots", "*.html"))
    assert simulate("report", "copy").stdout == "copy/report.html\n"
    original = played("pig_league") / "report.html"
    assert Path("copy/report.html").read_bytes() == original.read_bytes()


@pytest.mark.slow
def test_the_command_saves_the_charts(simulate, played):
    shutil.copytree(played("names"), "copy")
    assert "Choose `png` or `svg`" in simulate("report", "copy", "--charts", "gif", status=2).stderr
    simulate("report", "copy", "--charts", "svg")
    save_charts(read_stored(Path("copy")), Path("copy/charts"), "png")
    charts = Path("copy/charts")
    assert {file.name for file in charts.iterdir()} == {
        f"{name}.{format}" for name in RACE for format in ("png", "svg")
    }
    assert (charts / "seats.png").read_bytes().startswith(b"\x89PNG")
    assert set(ElementTree.parse(charts / "standings.svg").getroot().itertext()) >= set(NAMES)


def test_a_damaged_cache_is_made_again(folder, monkeypatch):
    monkeypatch.setenv("SIMULATOR_CACHE", str(folder))
    assert cached_bytes("kind", "name", lambda: b"first") == b"first"
    assert cached_bytes("kind", "name", lambda: b"second") == b"first"
    (cached,) = (folder / "kind").iterdir()
    cached.write_bytes(cached.read_bytes()[:-1])
    assert cached_bytes("kind", "name", lambda: b"third") == b"third"


def test_the_commands_import_nothing_slow_until_they_run():
    slow = "{'altair', 'llvmlite', 'polars'} & set(sys.modules)"
    code = f"import sys, simulator.cli.app; print(*{slow})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_a_worker_can_start_before_the_command_imports_anything_slow():
    code = "import sys, simulator.cli; print(*{'numpy', 'typer'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_the_page_is_written_without_altair(played, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "altair", None)
    assert '"mark"' in write_report(read_stored(played("drinks")), tmp_path).read_text("utf-8")
