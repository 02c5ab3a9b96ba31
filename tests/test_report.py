import html
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

import simulator
from simulator.output import findings
from simulator.output.pictures import save_charts
from simulator.output.report import write_report
from simulator.output.vega import vega_script
from simulator.places import BUNDLED_CONFIGS
from simulator.storage.stored import read_stored

NAMES = ['Würfel, "groß"', "=1+1", "<b>x</b>", "</script><!--", "$specs", "constructor"]
DESKTOP, PHONE = 1000, 360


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
# Each run's config, and the charts that its report must have.
RUNS = {
    "pig_league": (bundled("pig_league"), RACE | {"catch_up", "effects"}),
    "greedy_league": (bundled("greedy_league"), RACE | {"catch_up", "effects"}),
    "drinks": (bundled("drinks"), LEAGUE | {"last_place"}),
    "catch_up_study": (bundled("catch_up_study"), PLAY | {"catch_up", "bank_map"}),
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
        RACE | {"sweep_hold_at", "sweep_keep_pace", "effects"},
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


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    off = ("gpu", "quic", "background-networking", "component-update", "sync")
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in off]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def opened(browser, played):
    """A run's report, drawn offline. It must ask for nothing, and complain of nothing."""
    context, complaints = browser.new_context(offline=True), []

    def opened(name):
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda r: r.is_navigation_request() or complaints.append(r.url))
        page.set_viewport_size({"width": DESKTOP, "height": 800})
        page.goto((played(name) / "report.html").as_uri())
        wait_until_drawn(page)
        return page

    yield opened
    context.close()
    assert complaints == []


def wait_until_drawn(page):
    width = page.locator("main").evaluate("main => main.clientWidth")
    page.wait_for_selector(f"body[data-drawn='{width}']")


@pytest.mark.parametrize("name", RUNS)
def test_every_chart_is_drawn_offline(opened, played, name):
    page = opened(name)
    marks = page.locator(".chart").evaluate_all(
        "charts => charts.map(c => [c.id, c.querySelectorAll('.role-mark > *').length])"
    )
    assert {chart for chart, _ in marks} == set(simulator.load(played(name)).charts)
    assert {chart for chart, count in marks if count} >= RUNS[name][1]


def test_charts_are_laid_out_again_for_a_phone(opened):
    page = opened("sweeps_at_two_sizes")
    page.set_viewport_size({"width": PHONE, "height": 800})
    wait_until_drawn(page)
    widths = page.locator(".chart svg").evaluate_all("all => all.map(c => c.width.baseVal.value)")
    assert max(widths) < 1.15 * PHONE  # the page shrinks a chart by what is left over
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


@pytest.mark.parametrize("name", ["pig_league", "drinks", "catch_up_study", "sweeps_at_two_sizes"])
def test_the_charts_that_apply_are_valid_vega_lite(played, name):
    charts = simulator.load(played(name)).charts
    assert set(charts) == RUNS[name][1]
    for chart in charts.values():
        assert chart.to_dict(validate=True)["title"]["text"]


def test_names_and_faults_stay_text(opened):
    page = opened("names")
    for place in ("td", "#standings text", "#head_to_head text", "#bank_map text"):
        assert set(page.locator(place).all_text_contents()) >= set(NAMES)
    assert "ValueError: <b>broken</b>" in page.locator("td").all_text_contents()
    page.locator("#standings .mark-symbol path[aria-label*='<b>x']").hover()
    assert "<b>x</b>" in page.locator("#vg-tooltip-element").inner_text()
    assert page.locator("b").count() == 0


def test_the_findings_come_before_the_charts(played):
    text = html.unescape((played("pig_league") / "report.html").read_text(encoding="utf-8"))
    stored = read_stored(played("pig_league"))
    lead = text[: text.index("<section>")]
    assert findings.winner(stored) in lead
    assert " ".join(findings.catch_up_effect(stored.findings[0])) in lead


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


def test_a_sweep_puts_each_entrant_at_its_parameters(played):
    rows = rows_of(simulator.load(played("sweeps_at_two_sizes")).charts["sweep_keep_pace"])
    assert len(rows) == 8
    assert all(r["strategy"] == f"keep_pace(base={r['x']:g}, pace={r['y']:g})" for r in rows)


def test_the_command_writes_the_same_bytes_again_without_the_bots(simulate, played):
    shutil.copytree(played("pig_league"), "copy", ignore=shutil.ignore_patterns("bots", "*.html"))
    assert simulate("report", "copy").stdout == "copy/report.html\n"
    original = played("pig_league") / "report.html"
    assert Path("copy/report.html").read_bytes() == original.read_bytes()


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


def test_a_damaged_cache_is_made_again(played, folder, monkeypatch):
    stored, script = read_stored(played("drinks")), vega_script()
    monkeypatch.setenv("SIMULATOR_CACHE", str(folder))
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda: script)
    whole = write_report(stored, folder).read_bytes()
    (cached,) = (folder / "report").iterdir()
    cached.write_bytes(cached.read_bytes()[:-10])
    assert write_report(stored, folder).read_bytes() == whole


def test_the_commands_import_nothing_slow_until_they_run():
    slow = "{'altair', 'llvmlite', 'polars'} & set(sys.modules)"
    code = f"import sys, simulator.cli; print(*{slow})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
