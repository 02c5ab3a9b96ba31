"""Generated games, handicaps and tables: both kernels against a plain reading of the rules."""

import random
from collections import Counter

import polars as pl
import pytest
from hypothesis import event, given, reject, settings
from hypothesis import strategies as st
from plain_race import play_game
from support import play, table_bytes

from simulator import WIPE, Handicap, InputError, Keep, RaceGame, RaceStrategy

GAMES = 48


class Generated(RaceGame):
    luck: int = 0
    step: int = 1
    most_options: int = 1
    sets_aside: bool = False

    def score(self, throw):
        draw = random.Random(f"{self.luck}{throw}")
        if draw.random() < 0.3 or throw == (min(self.faces),) * len(throw):
            return WIPE if draw.random() < 0.15 else 0
        return [
            Keep(
                self.step * draw.randint(1, 9),
                draw.sample(throw, draw.randint(0, len(throw))) if self.sets_aside else (),
                must_roll=draw.random() < 0.15,
            )
            for _ in range(draw.randint(1, self.most_options))
        ]


def mixed(turn, fields):
    """A number that depends on each field whose bit is set."""
    mix = 0
    if fields & 1:
        mix += 3 * turn.score + 5 * turn.would_lead
    if fields & 2:
        mix += 7 * turn.best_rival
    if fields & 4:
        mix += turn.need + 2 * turn.rolls
    if fields & 8:
        mix += 11 * turn.dice_left + 4 * turn.hot_dice + turn.chasing
    if fields & 16:
        mix += turn.seat + 3 * turn.turn_number + turn.players
    if fields & 32:
        mix += turn.rivals[0] + 2 * turn.rivals[-1]
    return mix + turn.total


class Compiled(RaceStrategy):
    """It is taken to read every field."""

    fields: int = 0

    def should_roll(self, turn):
        return mixed(turn, self.fields) % 13 > (10 if turn.would_lead else 4)

    def keep(self, turn, options):
        return options[mixed(turn, self.fields) % len(options)]


class Remembered(Compiled):
    def should_roll(self, turn):
        try:
            return super().should_roll(turn)
        finally:
            pass


class WithState(RaceStrategy):
    fields: int = 0
    _asked = 0

    def should_roll(self, turn):
        self._asked += 1
        return (mixed(turn, self.fields) + self._asked) % 3 > 0 and not turn.would_lead


class Simple(RaceStrategy):
    fields: int = 0

    def should_roll(self, turn):
        return turn.rolls <= self.fields % 3 and not turn.would_lead


class Meddler(Handicap):
    fields: int = 0

    def on_bank(self, turn):
        return turn.total + mixed(turn, self.fields) % 17 - 6

    def on_bust(self, turn):
        try:
            return mixed(turn, self.fields) % 7 - 3
        finally:
            pass


class Taxman(Handicap):
    fields: int = 0

    def on_bank(self, turn):
        return turn.total - self.fields % 5 * (turn.score > turn.best_rival)


FIELDS = st.integers(0, 63)
BOTS = st.tuples(st.sampled_from([Compiled, Remembered, WithState, Simple]), FIELDS)


@st.composite
def games(draw, players):
    step = draw(st.sampled_from([1, 1, 5]))
    target = draw(st.integers(10, 50)) * step + draw(st.integers(0, 3))
    starts = st.tuples(*[st.integers(0, 9)] * players)
    return Generated(
        luck=draw(st.integers(0, 999)),
        step=step,
        most_options=draw(st.sampled_from([1, 4])),
        sets_aside=draw(st.booleans()),
        **draw(
            st.sampled_from(
                [
                    {"dice": 1, "faces": (1, 2, 3, 4, 5, 6, 7, 8)},
                    {"dice": 2},
                    {"dice": 3, "faces": (-1, 0, 0, 9)},
                    {"dice": 4},
                    {"dice": 8, "faces": (1, 2, 2, 3)},
                ]
            )
        ),
        target=target,
        finish=draw(st.sampled_from(["over", "reach"])),
        catch_up=draw(st.sampled_from(["none", "equal_turns", "one_turn", "chase"])),
        catch=draw(st.sampled_from(["match", "beat"])),
        hot_dice=draw(st.booleans()),
        entry=draw(st.sampled_from([0, 0, 8 * step + 1])),
        least_bank=draw(st.sampled_from([0, 0, 4 * step - 1])),
        head_start=draw(st.sampled_from([0, 0, 1]) | starts),
    )


@pytest.mark.slow
@settings(max_examples=40)
@given(data=st.data(), seed=st.integers(0, 2**32), max_turns=st.sampled_from([9, 150]))
def test_both_kernels_play_any_race_by_the_rules(data, seed, max_turns, tmp_path_factory):
    players = data.draw(st.sampled_from([2, 2, 2, 3, 4, 6, 8]))
    game, bots = (
        data.draw(games(players)),
        data.draw(st.lists(BOTS, min_size=players, max_size=players)),
    )
    handicap = data.draw(st.none() | st.builds(Meddler, FIELDS) | st.builds(Taxman, FIELDS))
    field = [{"use": cls(fields), "name": f"slot {n}"} for n, (cls, fields) in enumerate(bots)]
    keys = {"rules": {"handicap": handicap}, "players": players, "games": GAMES, "seed": seed}
    out = tmp_path_factory.mktemp("run")
    try:
        results = play(game, field, **keys, max_turns=max_turns, record_games=True, out=out)
    except InputError as refusal:
        assert "nobody can" in str(refusal)
        reject()

    turn_ends, totals = Counter(), Counter()
    for number, row in enumerate(pl.read_parquet(out / "games.parquet").to_dicts()):
        played, slots = play_game(
            game, lambda: [c(f) for c, f in bots], handicap, seed, number, max_turns
        )
        found = {
            fact: [row[f"{fact}_{n + 1}"] for n in range(players)]
            for fact in ("strategy", "score", "place")
        }
        assert found["strategy"] == [f"slot {slot}" for slot in slots]
        assert (found["score"], row["turns"], row["finished"]) == (
            played.scores,
            played.turns,
            played.is_over,
        )
        if played.is_over:
            assert (found["place"], row["upset"]) == (
                played.places(),
                played.leader != played.first_across,
            )
        turn_ends += played.turn_ends
        totals.update(mean_extra_turns=played.extra_turns, mean_catches=played.catches)
    event(f"finished: {row['finished']}")
    lengths = results.turn_lengths.select("strategy", "rolls", "outcome", "turns").rows()
    assert {(int(name[5:]), rolls, end): turns for name, rolls, end, turns in lengths} == turn_ends
    for column, total in totals.items():
        assert results.catch_up[column].item() == pytest.approx(total / GAMES)
    for way in ({}, {"no_compile": True}):
        assert table_bytes(play(game, field, **keys, max_turns=max_turns, **way)) == table_bytes(
            results
        )
