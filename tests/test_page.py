"""The pages in real browsers and on paper, and the words of their charts."""

import base64
import json
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import test_report
from playwright.sync_api import expect, sync_playwright
from support import play
from test_report import NAMES, RUNS

import simulator
from simulator.report.charts import figures_of
from simulator.report.labels import LINE, lines_of
from simulator.storage.stored import read_stored

DESKTOP, PHONE = 1000, 360
played = test_report.played


class Firefox:
    """Stock Firefox, which Playwright cannot drive, through its Marionette protocol."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters])
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        *_, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def goto(self, url):
        self.send("Navigate", url=url)

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def press(self, selector, key):
        (element,) = self.send("FindElement", using="css selector", value=selector).values()
        code = {"ArrowLeft": "\ue012", "ArrowRight": "\ue014", "Escape": "\ue00c"}[key]
        self.send("ElementSendKeys", id=element, text=code)

    def pdf(self):
        return base64.b64decode(self.send("Print"))


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    choices = {"marionette.port": 0, "layout.css.prefers-color-scheme.content-override": 0}
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {v});' for k, v in choices.items()))
    flags = "--headless", "--offline", "--marionette", "--profile", profile
    with subprocess.Popen([program("firefox-esr", "firefox"), *flags]) as process:
        try:
            file = profile / "MarionetteActivePort"
            port = int(soon(lambda: file.exists() and file.read_text()))
            with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


def soon(found):
    deadline = time.monotonic() + 120
    while not (result := found()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser")
    off = ("gpu", "quic", "background-networking", "component-update", "sync")
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in off]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def opened(browser, played):
    """A run's report, drawn offline. It must ask for nothing, and complain of nothing."""
    pages, complaints = [], []

    def opened(name, width=DESKTOP, **device):
        page = browser.new_page(offline=True, viewport={"width": width, "height": 800}, **device)
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda r: r.is_navigation_request() or complaints.append(r.url))
        page.goto((played(name) / "report.html").as_uri())
        wait_until_drawn(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert complaints == []


def wait_until_drawn(page):
    is_drawn = "document.body.dataset.drawn == document.querySelector('main').clientWidth"
    soon(lambda: page.evaluate(is_drawn))


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_every_chart_is_drawn_offline(dark, played, name):
    marks = dark(name).evaluate(
        "[...document.querySelectorAll('.chart')]"
        ".map(c => [c.id, c.querySelectorAll('.role-mark > *').length])"
    )
    assert {chart for chart, _ in marks} == set(simulator.load(played(name)).charts)
    assert {chart for chart, count in marks if count} >= RUNS[name][1]


@pytest.mark.slow
def test_charts_are_laid_out_again_for_a_phone(opened):
    page = opened("sweeps_at_two_sizes")
    page.set_viewport_size({"width": PHONE, "height": 800})
    wait_until_drawn(page)
    widths = page.locator(".chart svg").evaluate_all("all => all.map(c => c.width.baseVal.value)")
    assert max(widths) < 1.05 * PHONE  # the page shrinks a chart by what is left over
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


@pytest.mark.slow
@pytest.mark.parametrize("name", ["names", "against"])
def test_no_cell_is_cut_off_on_a_phone(opened, name):
    page = opened(name, width=390)
    page.locator("details").evaluate_all("all => all.forEach(d => d.open = true)")
    rights = page.locator("td").evaluate_all("all => all.map(c => c.getBoundingClientRect().right)")
    assert 0 < max(rights) <= 390
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.slow
def test_a_tap_near_a_mark_shows_its_values_until_the_next_tap(opened, played):
    page = opened("drinks", width=390, has_touch=True, is_mobile=True)
    best = simulator.load(played("drinks")).standings.row(0, named=True)
    mark = page.locator("#standings .mark-symbol path").first
    mark.scroll_into_view_if_needed()
    box, tip = mark.bounding_box(), page.locator("#tip")
    page.touchscreen.tap(box["x"] - 8, box["y"] - 4)
    expect(tip).to_be_visible()
    expect(tip).to_contain_text(f"{best['win_rate']:.2%}")
    assert 0 <= tip.bounding_box()["x"] <= 390 - tip.bounding_box()["width"]
    page.evaluate("scrollBy(0, 800)")
    expect(tip).not_to_be_in_viewport()
    page.locator("h2", has_text="Standings").tap()
    expect(tip).to_be_empty()


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


@pytest.mark.slow
def test_labels_stand_out_in_either_theme(opened):
    page = opened("against", color_scheme="dark")
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (brightness(paper) < 60) == (theme == "dark")
        expect(page.locator(".chart svg").last).to_have_css("background-color", paper)
        wait_until_drawn(page)
        inks = page.locator(".chart text").evaluate_all("t => t.map(t => getComputedStyle(t).fill)")
        assert min(abs(brightness(ink) - brightness(paper)) for ink in inks) > 150


@pytest.mark.slow
def test_every_chart_is_saved_from_the_page_as_it_would_be_printed(opened):
    page = opened("drinks", width=390, color_scheme="dark")
    for name in RUNS["drinks"][1]:
        page.wait_for_timeout(250)  # Chromium drops an eleventh download within a second
        saved = {}
        for format in ("png", "svg"):
            with page.expect_download() as download:
                page.locator(f"[data-chart={name}]").get_by_text(format).click()
            assert download.value.suggested_filename == f"drinks_{name}.{format}"
            saved[format] = Path(download.value.path()).read_bytes()
        picture = ElementTree.fromstring(saved["svg"])
        assert picture[0].get("fill") == "white"
        assert any(text.startswith("Basic Dice: ") for text in picture.itertext())
        assert saved["png"].startswith(b"\x89PNG")
        assert int.from_bytes(saved["png"][16:20]) == 2 * int(picture.get("width"))


@pytest.mark.slow
def test_names_and_faults_stay_text(opened):
    page = opened("names")
    for place in ("td", "#standings text", "#head_to_head text", "#bank_map text"):
        assert set(page.locator(place).all_text_contents()) >= set(NAMES)
    fault = {"ValueError: <b>broken</b>", 'raise ValueError("<b>broken</b>")'}
    assert fault <= set(page.locator("td").all_text_contents())
    page.locator("#standings .mark-symbol path[aria-label*='<b>x']").hover()
    assert "<b>x</b>" in page.locator("#tip").inner_text()
    assert page.locator("b").count() == 0


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def dark(request, played):
    """A run's report in each browser, in a dark theme."""

    def dark(name):
        if request.param == "chromium":
            page = request.getfixturevalue("opened")(name, color_scheme="dark")
        else:
            page = request.getfixturevalue("firefox")
            page.goto((played(name) / "report.html").as_uri())
            wait_until_drawn(page)
        assert brightness(page.evaluate("getComputedStyle(document.body).backgroundColor")) < 60
        return page

    return dark


def printed(page):
    """Each sheet's words, and the darkest grey in the place of each."""
    Path("page.pdf").write_bytes(page.pdf())
    subprocess.run([program("pdftoppm"), "-gray", "-r", "144", "page.pdf", "sheet"], check=True)
    boxes = subprocess.check_output(["pdftotext", "-bbox", "page.pdf", "-"])
    sheets, pictures = ElementTree.fromstring(boxes).findall(".//{*}page"), Path().glob("sheet-*")
    for sheet, picture in zip(sheets, sorted(pictures), strict=True):
        _, size, _, pixels = picture.read_bytes().split(b"\n", 3)
        greys = np.frombuffer(pixels, np.uint8).reshape(-1, int(size.split()[0]))
        assert np.median(greys) == 255
        for word in sheet:
            left, top, right, bottom = (int(2 * float(edge)) for edge in word.attrib.values())
            yield word.text, greys[top : bottom + 1, left : right + 1].min()


@pytest.mark.slow
def test_a_dark_report_prints_legibly_with_its_tables(dark, played, folder):
    page = dark("drinks")
    words = list(printed(page))
    assert [word for word, grey in words if grey > 170 and word.isalpha()] == []
    results, texts = simulator.load(played("drinks")), {word for word, _ in words}
    assert {f"{rate:.2%}" for rate in results.standings["win_rate"]} <= texts
    assert "opponent" in texts  # which only a chart says
    assert "PNG" not in texts
    assert page.evaluate("document.querySelectorAll('details[open]').length") == 0


@pytest.mark.slow
def test_no_row_is_split_between_sheets(dark, folder):
    page = dark("fairness_study")
    page.evaluate(
        "document.querySelectorAll('td').forEach(c => c.innerHTML = `TOP ${c.innerHTML} END`)"
    )
    Path("page.pdf").write_bytes(page.pdf())
    text = subprocess.check_output([program("pdftotext"), "page.pdf", "-"], text=True)
    tops, ends = ([sheet.count(word) for sheet in text.split("\f")] for word in ("TOP", "END"))
    assert sum(map(bool, tops)) > 2
    assert tops == ends


def test_keys_step_through_the_numbers_of_a_chart(dark, played):
    page, tip = dark("drinks"), "document.getElementById('tip').textContent"
    cells = simulator.load(played("drinks")).charts["head_to_head"].data["values"]
    for key, at in ("ArrowRight", 0), ("ArrowRight", 1), ("ArrowLeft", 0), ("ArrowLeft", -1):
        page.press("#head_to_head", key)
        said = page.evaluate(tip)
        assert f"against: {cells[at]['opponent']}" in said
        assert f"likely range (95%), from: {cells[at]['low']:.2%}" in said
    page.press("#head_to_head", "Escape")
    assert page.evaluate(tip) == ""


@pytest.mark.slow
def test_long_names_can_be_told_apart_on_a_phone(browser, folder):
    stem = "Alexandra Montgomery-Smith's very careful bot of last Tuesday, "
    bots = [{"use": "hold_at", "name": f'{stem}{n} try, "datum.value"'} for n in ("1st", "2nd")]
    play(
        "pig", [*bots, test_report.sweep("keep_pace", base=[21], pace=[4, 8])], games=24, out="out"
    )
    page = browser.new_page(offline=True, viewport={"width": PHONE, "height": 800})
    page.goto((folder / "out" / "report.html").as_uri())
    wait_until_drawn(page)
    for chart in "standings", "head_to_head", "turn_lengths":
        said = " ".join(page.locator(f"#{chart} text").all_text_contents())
        assert all(part in said for part in ("1st", "2nd", "pace=4)", "pace=8)"))
    assert page.locator("#head_to_head text").all_text_contents().count("4") == 2  # row and column
    page.close()


def test_a_name_too_long_for_three_lines_keeps_the_words_that_differ():
    same = ", ".join(f"limit_{n}=1000" for n in range(6))
    swept = [f"bot({same}, a={a}, {same}, b={b})" for a in (1, 10) for b in (2, 20)]
    lines = lines_of([*swept, "x" * 99, "x" * 99 + "y", "short"])
    assert len({tuple(label) for label in lines.values()}) == 6
    assert all(len(label) <= 3 and max(map(len, label)) <= LINE for label in lines.values())
    assert " ".join(lines[swept[1]]).endswith("… a=1, … b=20)")


def test_the_seat_charts_of_drinks_say_who_buys_and_who_is_excused(folder):
    results = play(
        "basic_dice", ["stand_on(4)"], players=3, games=300, record_games=True, out="out"
    )
    charts = results.charts
    lead, others = charts["last_by_seat"].data["values"]
    games = results.games.collect().to_dicts()
    bought = sum(game[f"place_{game['first_lead']}"] == 3 for game in games)
    assert lead["rate"] == pytest.approx(bought / 300, abs=1e-5)
    assert lead["rate"] + 2 * others["rate"] == pytest.approx(1, abs=1e-5)
    assert others["low"] < others["rate"] < others["high"]
    assert "games won" not in charts["seats"].to_json()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pig_league", "against", "drinks"])
def test_charts_use_no_jargon_and_say_when_the_table_has_the_other_sign(played, name):
    figures = figures_of(read_stored(played(name)))
    assert not re.findall(r"\b(?:pp|intervals?|mean)\b", str(figures))
    warned = {figure.name for figure in figures if "opposite sign" in figure.caption}
    assert warned == ({"catch_up", "effects"} if name == "pig_league" else set())


@pytest.mark.slow
def test_a_contest_leads_with_standings_that_fill_a_projector(browser, write):
    for limit in range(10, 30):
        write(f"class/Sample {limit}.py", f"def should_roll(turn): return turn.total < {limit}")
    write("class/broken.py", "def should_roll(turn): return oops")
    keys = {"load": ["class"], "names": "file", "on_fault": "disqualify", "games": 20}
    results = play("pig", ["all"], out="out", **keys)
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(Path("out/report.html").resolve().as_uri())
    names = page.locator("#board strong + span")
    assert names.all_text_contents() == results.standings["strategy"].to_list()
    for box in (name.bounding_box() for name in names.all()):
        assert 28 < box["height"] < 720 - box["y"]
    assert "oops" in page.content()
    assert not re.search("oops|broken", page.locator("main").inner_text())
    page.close()
