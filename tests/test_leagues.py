"""Tables of a league share their dice and their bots' turns. No figure may show it."""

from unittest.mock import patch

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from support import deciding, play, table_bytes
from test_any_race import FIELDS, Compiled, Meddler, Remembered, Simple, Taxman, WithState, games

from simulator import InputError, RaceGame, RaceStrategy
from simulator.engine.engine import Engine
from simulator.engine.pace import Pace
from simulator.tournament import dispatch
from simulator.tournament.spans import Box, boxes_of, without
from simulator.tournament.state import State


class Steady(RaceStrategy):
    """It goes by the total and the scores, and may roll on above a total at which it banks."""

    fields: int = 0

    def should_roll(self, turn):
        limit = 4 + self.fields % 19 + (turn.best_rival - turn.score) // (3 + self.fields % 5)
        is_lucky = self.fields % 2 and turn.total % 7 == 3
        return is_lucky or (not turn.would_lead and (turn.chasing or turn.total < limit))


class Forgetful(Steady):
    """Its answers are remembered, and only late in a game does it turn out to read more."""

    def should_roll(self, turn):
        try:
            if turn.score % 16 == 15:
                return turn.rolls + turn.turn_number % 2 < 3
            return super().should_roll(turn)
        finally:
            pass


class Blind(RaceStrategy):
    """Its answers are remembered, and only now and then does it look at a rival."""

    fields: int = 0

    def should_roll(self, turn):
        try:
            most = turn.best_rival % 4 if turn.score % 32 == self.fields else 2
            return not turn.would_lead and (turn.chasing or turn.rolls <= most)
        finally:
            pass


def as_one_by_one(game, field, out, **keys):
    """Require the figures and records of one game at a time. Gives how tables were seated."""
    ways, seat, start = set(), Engine.seat, State.__init__

    def noting(engine, tables, is_shared=False):
        seat(engine, tables, is_shared)
        if engine.way.uses_lanes:
            ways.add("shared" if len(tables) > 1 else "alone")
            ways.update(["repeated"] * bool(engine._fitting._notes))

    # On a busy machine, jobs that go by the clock could be too small to share.
    with patch.object(Engine, "seat", noting), patch.object(dispatch, "JOB_SECONDS", 1e6):
        fast = play(game, field, **keys, record_games=True, out=out / "fast")
    with patch.object(State, "__init__", lambda *args: start(*args[:4], Pace.ONE_BY_ONE)):
        slow = play(game, field, **keys, record_games=True, out=out / "slow")
    assert table_bytes(fast) == table_bytes(slow)
    assert fast.drama.equals(slow.drama)
    assert fast.games.collect().equals(slow.games.collect())
    for file in (out / "slow").glob("*.csv"):
        assert (out / "fast" / file.name).read_bytes() == file.read_bytes(), file.name
    return ways


def named(bots):
    return [{"use": bot, "name": f"bot {number}"} for number, bot in enumerate(bots)]


LEAGUE = named([*map(Steady, (8, 16, 22, 30, 37)), Forgetful(13), Blind(9), WithState(1)])
DEBTS = {"bust_limit": 2, "bust_penalty": 7, "lowest_score": -60}


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "keys"),
    [
        ("pig", {"games": 1501}),
        ("pig", {"seating": "fixed", "games": 20_001}),
        ("pig", {"max_turns": 21}),
        ("pig", {"rules": {"handicap": "safety_net", "head_start": 9}}),
        ("pig", {"rules": {"handicap": Meddler(63), "catch_up": "equal_turns"}}),
        ("pig", {"rules": DEBTS | {"entry": 25, "least_bank": 9}}),
        ("pig", {"rules": {"target": 12, "ties": "play_off", "catch": "beat"}}),
        ("big_pig", {}),
    ],
)
def test_a_league_that_shares_its_dice(game, keys, tmp_path):
    ways = as_one_by_one(game, LEAGUE, tmp_path, **{"games": 3000} | keys)
    assert ways >= {"shared", "alone"}


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "field", "keys"),
    [
        ("greedy", ["bank_at", "bank_at(600)", "keep_few", "by_dice_left"], {"games": 1001}),
        ("pig", ["coin_flip", "fixed_rolls", "hold_at", Blind(3)], {"games": 40_000}),
        ("pig", named(map(Blind, range(5))), {"players": 3, "seating": "fixed", "games": 999}),
        ("pig", named(map(Simple, range(4))), {"rules": {"handicap": "underdog"}, "games": 999}),
        ("greedy", named([Forgetful(9), Blind(0), Simple(1), Simple(2)]), {"games": 999}),
        ("hog", [f"throw_dice({n})" for n in range(3, 7)], {"games": 999}),
    ],
)
def test_a_league_that_repeats_turns(game, field, keys, tmp_path):
    assert "repeated" in as_one_by_one(game, field, tmp_path, **keys)


@pytest.mark.slow
def test_more_tables_than_a_batch_holds(tmp_path):
    assert "shared" in as_one_by_one("pig", named(map(Steady, range(24))), tmp_path, games=45)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["line", "play_off"])
@settings(max_examples=10)
@given(data=st.data(), seed=st.integers(0, 2**32), count=st.integers(1, 700))
def test_any_league(ending, data, seed, count, tmp_path_factory):
    game = data.draw(games(2, ending))
    others = st.sampled_from([Compiled, Remembered, Simple, WithState, Blind, Forgetful])
    kinds = [Steady, Steady, Forgetful, Forgetful, *data.draw(st.lists(others, max_size=2))]
    handicap = data.draw(st.none() | st.builds(Meddler, FIELDS) | st.builds(Taxman, FIELDS))
    keys = {"rules": {"handicap": handicap}, "games": count, "seed": seed, "max_turns": 150}
    field = named(kind(data.draw(FIELDS)) for kind in kinds)
    try:
        as_one_by_one(game, field, tmp_path_factory.mktemp("run"), **keys)
    except InputError as refusal:
        assert "nobody can" in str(refusal)
        reject()


class TwoOrNine(RaceGame):
    dice, faces = 1, (0, 2, 9)

    def score(self, throw):
        return throw[0]


class Timid(RaceStrategy):
    def should_roll(self, turn):
        return 10 // (turn.total - 4) > 99


def test_a_bot_is_not_blamed_for_a_total_that_it_never_has():
    run = play(TwoOrNine, named([Timid(), *map(Steady, range(3))]))._stored.run
    assert [entrant["plays"] for entrant in run["entrants"]] == ["compiled"] * 4


@pytest.mark.slow
@pytest.mark.parametrize("top", ["", "try: pass\n    finally: pass"])
def test_a_fault_at_a_shared_table_is_that_of_the_earliest_game(top, write):
    line = "if turn.score == 22 and turn.best_rival == 47: raise ValueError"
    write("strategies/frail.py", deciding("Frail", top or "pass", line))
    field = ["hold_at(10)", "hold_at(15)", "frail", "hold_at(25)", "keep_pace"]
    keys = {"strategies": field, "games": 3000, "on_fault": "disqualify"}
    fast, slow = (play(**keys, no_compile=way) for way in (False, True))
    assert fast.faults["strategy"].to_list() == ["frail"]
    assert table_bytes(fast) == table_bytes(slow)


@pytest.mark.slow
@pytest.mark.parametrize("rivals", [4, 1])
def test_a_batch_that_is_broken_off_leaves_nothing_behind(rivals, write):
    """Machine code cannot hold so large a number, and the bot goes on in a slower way."""
    line = "if turn.score == 77 and turn.best_rival == 41: return turn.total * 2**52 < 7"
    write("strategies/vast.py", deciding("Vast", line))
    field = [*(f"hold_at({15 + 4 * n})" for n in range(rivals)), "vast"]
    fast, slow = (play(strategies=field, games=6000, no_compile=way) for way in (False, True))
    assert fast._stored.run["entrants"][-1]["plays"] == "remembered"
    assert table_bytes(fast) == table_bytes(slow)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [8, 9])
def test_a_fault_in_a_play_off_hides_no_earlier_one(seed, write):
    in_a_play_off = "if turn.score == turn.best_rival >= 30: raise ValueError"
    before = "if turn.seat == 2 and turn.score == 13 and turn.best_rival == 27: raise KeyError"
    write("strategies/frail.py", deciding("Frail", in_a_play_off, before, "return turn.total < 12"))
    write("strategies/plain.py", deciding("Plain", "return turn.total < 14"))
    rules = {"target": 30, "catch_up": "equal_turns", "catch": "beat", "ties": "play_off"}
    keys = {"rules": rules, "games": 3000, "seed": seed, "on_fault": "disqualify"}
    field = ["frail", "plain", "hold_at"]
    fast, slow = (play("pig", field, **keys, no_compile=way) for way in (False, True))
    assert fast.faults.equals(slow.faults)
    assert len(fast.faults) == 1


def test_a_bot_in_python_meets_its_games_in_order_whatever_the_jobs(write, monkeypatch):
    lines = "ASKED[0] += 1", "return turn.total < 10 + ASKED[0] % 17"
    field, found = ["hold_at(15)", "hold_at(25)", "learner"], []
    for first_job in (700, 20_000):
        top = f"ASKED = [0]  # a new module for jobs of {first_job}"
        write("strategies/learner.py", deciding("Learner", *lines, top=top))
        monkeypatch.setattr("simulator.tournament.dispatch._FIRST_JOB", first_job)
        found.append(table_bytes(play(strategies=field, games=1200)))
    assert found[0] == found[1]


class Evens(RaceStrategy):
    def should_roll(self, turn):
        return turn.total < 16 or turn.total % 2 == 1


def test_a_bot_that_its_limits_do_not_describe_stops_sharing(monkeypatch):
    sharing, groups = [], Engine.groups

    def noting(engine, tables, stripe):
        found = groups(engine, tables, stripe)
        if len(tables) == 10:
            sharing.append({e for its, shares in found for t in its for e in t.entrants if shares})
        return found

    monkeypatch.setattr(Engine, "groups", noting)
    play(strategies=[Evens, *(f"hold_at({n})" for n in range(20, 24))], games=40_000)
    assert (sharing[0], sharing[-1]) == ({0, 1, 2, 3, 4}, {1, 2, 3, 4})


class Gentle(RaceGame):
    dice, faces, target = 1, tuple(range(100)), 3000

    def score(self, throw):
        return throw[0] and 1 + throw[0] % 3


@pytest.mark.slow
def test_turns_of_hundreds_of_rolls_are_repeated_too(tmp_path):
    field = [f"hold_at({n})" for n in (100, 300, 600, 900)]
    assert "repeated" in as_one_by_one(Gentle, field, tmp_path, games=100)


@pytest.mark.slow
def test_a_league_resumes_from_a_part_of_every_table(folder, monkeypatch):
    keys = {"strategies": LEAGUE[:4], "games": 9000, "record_games": True}
    whole = play(**keys, out="whole")

    def interrupt(observer, done, total):
        if done:
            raise KeyboardInterrupt

    with monkeypatch.context() as changes, pytest.raises(KeyboardInterrupt):
        changes.setattr("simulator.common.observer.Observer.progress", interrupt)
        play(**keys, out="out")
    resumed = play(**keys, out="out")
    assert table_bytes(resumed) == table_bytes(whole)
    assert resumed.games.collect().equals(whole.games.collect())


def games_of(boxes):
    return sorted(start + game for box in boxes for start in box.starts for game in range(box.each))


@st.composite
def boxes(draw):
    each = draw(st.integers(1, 1200))
    step = each + draw(st.sampled_from([0, 3]))
    return Box(draw(st.integers(0, 99)), each, draw(st.integers(1, 9)), step)


@given(boxes(), st.integers(1, 9000), st.booleans())
def test_the_parts_of_a_box_have_each_of_its_games_once(box, size, is_in_order):
    part, *rest = box.cut(size, is_in_order)
    assert games_of([part, *rest]) == games_of([box])
    assert 0 < part.games <= size
    if is_in_order:
        assert games_of([part]) == list(range(box.first, box.first + part.games))


@given(st.sets(st.integers(5, 90), max_size=12), st.integers(1, 30))
def test_boxes_hold_what_is_left_of_a_heat(edges, step):
    played = list(zip(sorted(edges)[::2], sorted(edges)[1::2], strict=False))
    found = list(boxes_of(without([(5, 90)], played), 5, step))
    assert games_of(found) == [n for n in range(5, 90) if not any(a <= n < b for a, b in played)]
    assert all((box.first - 5) % step + box.each <= step for box in found)
