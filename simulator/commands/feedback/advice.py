"""Prove a change: play the bot with it and without, at its own tables of the contest."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from simulator.analysis.intervals import Estimate
from simulator.bots.loading.recipe import Recipe
from simulator.bots.players.player import COMPILED, PYTHON, PlayMode
from simulator.commands.feedback.changes import Changed, changed, likely_changes
from simulator.commands.feedback.studies import Studied
from simulator.commands.replay import Rerun
from simulator.commands.solve import Bar
from simulator.engine.counts import WINS, Counts
from simulator.engine.deals import BLOCKS
from simulator.engine.pace import Pace, at_a_sound_pace
from simulator.errors import RunError
from simulator.exact.progress import Progress
from simulator.games.board import REFEREES
from simulator.report.notation import Measured
from simulator.workers.jobs import Failed, Habits, Play, Study

_TO_CHOOSE, _TO_PROVE = 5_000, 20_000  # games of each version of a bot
_MOST_TABLES = 60  # of each bot. Any more are sampled
_USUAL_CHOICES = 100  # of one bot in a game, at most
_TOGETHER = 20  # bots whose tables share their jobs, and so their dice


class Advice(NamedTuple):
    tried: int = 0  # changes that were played
    best: Changed | None = None  # only if it clearly gains
    gain: Measured = Measured(0)
    games: int = 0


def advice_for(
    rerun: Rerun, studies: Mapping[str, Studied], bar: Bar, notice: Callable[[str], None]
) -> dict[str, Advice]:
    """Of each bot whose changes could be tried."""
    seen = {name: s for name, s in studies.items() if isinstance(s.seen, Habits)}

    def advise_all(pace: Pace) -> dict[str, Advice]:
        with bar("Trying changes") as show:
            field, names, found = _Field(rerun, pace, seen, show), list(seen), dict[str, Advice]()
            for first in range(0, len(names), _TOGETHER):
                found |= field.advise({n: seen[n] for n in names[first : first + _TOGETHER]})
            show(1)
            return found

    try:
        return at_a_sound_pace(advise_all, notice) if seen and rerun.schedule.heats else {}
    except RunError as error:
        notice(f"Warning: no changes to the bots could be tried: {error}")
        return {}


class _Field:
    """The contest's first heat. No deal is played twice, and none is the contest's own."""

    def __init__(
        self, rerun: Rerun, pace: Pace, studies: Mapping[str, Studied], show: Progress
    ) -> None:
        self._show, self._done, self._to_do = show, 0.0, 2 * len(studies)  # to choose, and to prove
        heat = min(rerun.schedule.heats, key=lambda heat: heat.setting.players)
        setting = rerun.setting(heat.variant, heat.setting.players, heat.setting.rotate)
        self._setting, self._pool, self._pace = setting, rerun.pool, pace
        self._names = [rerun.run["entrants"][number]["name"] for number in rerun.field]
        self._bots = [rerun.recipes[number] for number in rerun.field]
        ways = (rerun.run["entrants"][number].get("plays") or COMPILED for number in rerun.field)
        self._modes = {b.identity: PlayMode(way) for b, way in zip(self._bots, ways, strict=True)}
        self._tables, self._broken = heat.tables, set[Any]()
        self._next_deal = max(heat.deals, Study.games)
        # Bots in Python set the pace, so the more there are, the fewer games. So do long games.
        in_python = np.mean([mode.way == PYTHON for mode in self._modes.values()])
        seen = [study.seen for study in studies.values() if isinstance(study.seen, Habits)]
        length = np.median([habits.choices / max(habits.games, 1) for habits in seen])
        self._thrift = float((1 + 4 * in_python) * max(1, length / _USUAL_CHOICES))
        # With a slow bot about, all this should take no longer than a few contests.
        is_slow = any(study.is_slow for study in studies.values())
        self._most_deals = math.ceil(heat.deals / 4) if is_slow else _TO_PROVE

    def advise(self, studies: Mapping[str, Studied]) -> dict[str, Advice]:
        """The best of several owes something to luck, so it is measured again on other dice."""
        found, tried = {}, {}
        for name, study in studies.items():
            bot = self._bots[self._names.index(name)]
            changes = likely_changes(study.choices, self._setting)
            edits = [changed(bot, change, number) for number, change in enumerate(changes)]
            if not changes:
                found[name] = Advice()
            elif all(edits):
                tried[name] = list(filter(None, edits))
        first = self._gains(tried, _TO_CHOOSE)
        best = {
            name: max(results, key=lambda one: one.gain.value) for name, results in first.items()
        }
        chosen = {name: [one.best] for name, one in best.items() if one.best and one.gain.high > 0}
        proved = self._gains(chosen, _TO_PROVE)
        for name, results in first.items():
            (advice,) = proved.get(name, [Advice()])
            helps = advice.gain.low > advice.gain.margin / 3  # or a class would see one by luck
            found[name] = (advice if helps else Advice())._replace(tried=len(results))
        return found

    def _gains(self, edits: Mapping[str, list[Changed]], games: int) -> dict[str, list[Advice]]:
        """Of those that never failed. A bot's versions meet the same rivals and the same dice."""
        bots, tables = list(self._bots), defaultdict[int, list[list[int]]](list)
        numbers: dict[str, range] = {}  # the bot as it is comes first
        for name, own in edits.items():
            entrant = self._names.index(name)
            numbers[name] = range(len(bots), len(bots) + 1 + len(own))
            bots += [bots[entrant], *(edit.recipe for edit in own)]
            for edit in own:
                self._modes.setdefault(edit.recipe.identity, self._modes[bots[entrant].identity])
            for step, table in enumerate(self._tables_of(entrant)):
                seat = table.index(entrant)
                tables[step] += [[*table[:seat], n, *table[seat + 1 :]] for n in numbers[name]]
        wins, played = self._play(bots, list(tables.values()), games, len(edits))
        found = defaultdict(list)
        for name, (same, *others) in numbers.items():
            for edit, other in zip(edits[name], others, strict=True):
                if played[same] and self._are_sound(bots, (same, other)):
                    sums, shares = wins[other] - wins[same], np.full(BLOCKS, 1 / BLOCKS)
                    deals = played[same] // self._setting.rotations
                    gain = Estimate.of(sums, played[same], shares, deals)
                    measured = Measured(*map(float, (gain.value, *gain.interval())))
                    found[name].append(Advice(0, edit, measured, played[same]))
        return found

    def _are_sound(self, bots: list[Recipe], numbers: Iterable[int]) -> bool:
        return self._broken.isdisjoint(bots[number].identity for number in numbers)

    def _tables_of(self, entrant: int) -> list[tuple[int, ...]]:
        own = [table for table in self._tables if entrant in table]
        if len(own) <= _MOST_TABLES:
            return own
        return random.Random(self._next_deal).sample(own, _MOST_TABLES)

    def _play(
        self, bots: list[Recipe], steps: list[list[list[int]]], games: int, students: int
    ) -> tuple[dict[int, Any], Counter[int]]:
        """Each bot's wins by block, and its games. Each step's tables have deals of their own."""
        rotations = self._setting.rotations
        wanted = games / self._thrift / rotations / max(len(steps), 1)
        deals = min(math.ceil(wanted), self._most_deals)
        size = max((len({n for table in step for n in table}) for step in steps), default=0)
        waiting = [(step, self._next_deal + n * deals) for n, step in enumerate(steps)]
        self._next_deal += len(steps) * deals
        wins, played = defaultdict[int, Any](int), Counter[int]()
        while waiting:
            # A few at a time, so that a bot that hangs is waited for only once by each worker.
            now, waiting, jobs = waiting[: self._pool.size], waiting[self._pool.size :], []
            for step, deal in now:
                sound = [t for t in step if self._are_sound(bots, t)]
                if seated := sorted({n for table in sound for n in table}):
                    recipes = dict(enumerate(bots[n] for n in seated))
                    modes = {n: self._modes[recipe.identity] for n, recipe in recipes.items()}
                    tables: Any = dict(enumerate([*map(seated.index, table)] for table in sound))
                    span = deal * rotations, (deal + deals) * rotations
                    job = Play(self._setting, size, recipes, modes, tables, *span)
                    future = self._pool.submit(replace(job, pace=self._pace, is_bout=True))
                    jobs.append((sound, deal, seated, future))
            for sound, deal, seated, future in jobs:
                if isinstance(result := future.result(), Failed):
                    if result.entrant in REFEREES:
                        raise RunError(f"{REFEREES[result.entrant]} failed: {result.fault}")
                    self._broken.add(bots[seated[result.entrant]].identity)
                    waiting.append((sound, deal))
                    continue
                self._done += students / len(steps)
                self._show(self._done / self._to_do)
                counts = Counts(size, self._setting.max_turns)
                counts.add(result.increase)
                for place, number in enumerate(seated):
                    wins[number] += counts.results[place, :, WINS]
                    self._modes[bots[number].identity] = result.modes[place]
                for table, each in result.each.items():
                    played.update(dict.fromkeys(sound[table], each))
        return wins, played
