"""What a bot was seen to do, in plain words and as a chart."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from simulator.commands.feedback import changes
from simulator.commands.feedback.studies import Studied
from simulator.engine.setting import Setting
from simulator.exact.phrases import ROLLS_ON
from simulator.games.board import CHOOSE, KEEP
from simulator.workers.jobs import Habits

_ENOUGH = 20  # choices, before it is said never or always to do a thing
_WORTH_SAYING = 0.001  # of the chance of winning, in each game
_MOST_HABITS = 3
_MOST_BARS, _FEWEST_IN_A_BAR = 10, 5
_OTHER_QUESTIONS = {
    KEEP: "It keeps other dice than best play would, in {}. A `keep` method decides that.",
    CHOOSE: "It gives another answer to `choose` than best play would, in {}.",
}


def remarks_on(seen: Habits, study: Studied, setting: Setting) -> Iterator[str]:
    own, stops = _own_choices(study), "banks" if setting.game.is_race else "stands"
    if len(own) >= _ENOUGH and own["rolled"].all():
        yield f"It never {stops}: it rolled on all {len(own):,} times that it had the choice."
    if len(own) >= _ENOUGH and not own["rolled"].any():
        yield f"It never chooses to roll on: it {stops} at once, all {len(own):,} times."
    if study.odds:
        yield from (habit.text for habit in study.odds.habits if habit.cost >= _WORTH_SAYING)
    else:  # the sample is enough to choose and order these, but too small to put a price on one
        habits = list(_leanings(own, setting, stops)) if len(own) else []
        for question, losses in seen.losses.items():
            times = _times(sum(map(bool, losses)), len(losses))
            habits.append((sum(losses), _OTHER_QUESTIONS[question].format(times)))
        costliest = sorted(habits, reverse=True)[:_MOST_HABITS]
        yield from (text for lost, text in costliest if lost > _WORTH_SAYING * seen.games)
    if seen.unfinished:
        yield f"{seen.unfinished:,} of these games ran out of turns, and nobody won them."


def _own_choices(study: Studied) -> pl.DataFrame:
    return study.choices.filter("is_own") if len(study.choices) else study.choices


def _leanings(own: pl.DataFrame, setting: Setting, stops: str) -> Iterator[tuple[float, str]]:
    """Only the costlier error of each situation, and no choice is in two: so none contradict."""
    situations = [changes.LEADS, changes.BEATS, changes.BEATEN]
    if setting.game.is_race:
        situations = [changes.WOULD_LEAD, changes.CHASING, *changes.situations(setting)]
        situations.append(changes.Condition("", "the scores are close", pl.lit(True)))
    for _, words, holds in situations:
        here, own = own.filter(holds), own.filter(~holds)
        rolls = here.filter("rolled", pl.col("gain") < 0)["gain"]
        banks = here.filter(~pl.col("rolled"), pl.col("gain") > 0)["gain"]
        errors = (
            (-rolls.sum(), ROLLS_ON, len(rolls)),
            (banks.sum(), f"{stops} too soon", len(banks)),
        )
        lost, error, times = max(errors)
        yield float(lost), f"When {words}, your bot {error}. Seen in {_times(times, len(here))}."


def _times(made: int, choices: int) -> str:
    return f"{made:,} of {choices:,} such choices"


def bars_of(study: Studied, setting: Setting) -> list[dict[str, Any]]:
    """By turn total or by hand: how often the bot stopped, and how often best play would have."""
    if (own := _own_choices(study)).is_empty():
        return []
    held, step, width = "count", 1, 1
    if setting.game.is_race:
        held, step = "total", int(setting.rules._throws.step)
        most = own[held].quantile(0.98) or 0
        width = step * (math.floor(most / step / _MOST_BARS) + 1)
    bars = own.group_by(start=pl.col(held) // width * width).agg(
        choices=pl.len(), own=1 - pl.col("rolled").mean(), best=(pl.col("gain") < 0).mean()
    )
    bars = bars.filter(pl.col("choices") >= _FEWEST_IN_A_BAR).sort("start").head(_MOST_BARS)
    return bars.with_columns(end=pl.col("start") + width - step).to_dicts()
