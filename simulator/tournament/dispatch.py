"""Hand a run's games to a pool, in jobs of about half a second, and gather the counts."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any

from simulator.bots.players.player import PYTHON
from simulator.games.board import REFEREES
from simulator.tournament.sample import sample_of_run
from simulator.tournament.spans import Box, Span, boxes_of, without
from simulator.tournament.state import State
from simulator.workers.jobs import Failed, Play, Played, Stretch, part_of
from simulator.workers.pool import Pool

JOB_SECONDS = 0.5
_FIRST_JOB = 20_000  # games; a worker hands a job in early if it turns out to be too long
_MOST_RECORDS = 200_000

Done = tuple[list[Span], Played]  # with the games that it is of, table after table


def dispatch(state: State, pool: Pool) -> Iterator[Done | Failed]:
    boxes = (
        box
        for heat in state.schedule.heats
        for box in boxes_of(
            (span for span in state.left if heat.first <= span[0] < heat.last),
            heat.first,
            heat.table_games,
        )
    )
    sample, is_in_order = sample_of_run(state.schedule), state.plan.config.record_turns
    return share_out(boxes, sample, partial(_job, state), pool, is_in_order)


def share_out(
    boxes: Iterable[Box],
    sample: Sequence[Stretch],
    job_for: Callable[[Box], Play],
    pool: Pool,
    is_in_order: bool = False,
) -> Iterator[Done | Failed]:
    """Yields results in any order. `is_in_order`: each is of games that follow one another.

    They are so anyway once a bot plays as Python, since it may keep state between games.
    A failure comes last, and is the one in the earliest game, whatever the pool's size.
    Raises `Disagreement`.
    """
    waiting, size = sorted(boxes), _FIRST_JOB
    handed_out: dict[Future[Any], tuple[Box, Play]] = {}
    failure: Failed | None = None
    limit = math.inf  # the first game that has failed
    while True:
        while waiting and len(handed_out) < pool.backlog:
            # Jobs shrink toward the end, so that no worker is left with a long last one.
            share = sum(box.games for box in waiting) // pool.backlog
            box, *rest = waiting[0].cut(min(size, max(share, size // 8, 1)), is_in_order)
            waiting = sorted(waiting[1:] + rest)
            job = job_for(box)
            parts = (part_of(sample, start, start + box.each, job.first) for start in box.starts)
            due = {table: part for table, part in enumerate(parts) if part}
            job = dataclasses.replace(job, sample=due, has_gaps=box.each < box.step)
            handed_out[pool.submit(job)] = box, job
        if not waiting and all(box.first >= limit for box, _ in handed_out.values()):
            break
        for future in wait(handed_out, timeout=1, return_when=FIRST_COMPLETED).done:
            (box, job), result = handed_out.pop(future), future.result()
            if isinstance(result, Failed):
                game = box.starts[result.table] + result.game - job.first
                if game < limit:
                    failure, limit = dataclasses.replace(result, game=game), game
                waiting.append(box._replace(tables=result.table))  # an earlier table may fail too
                continue
            is_in_order |= any(mode.way == PYTHON for mode in result.modes.values())
            spans = [
                (box.starts[n], box.starts[n] + each) for n, each in result.each.items() if each
            ]
            if result.games < box.games:
                left = without([(start, start + box.each) for start in box.starts], spans)
                waiting += boxes_of(left, box.first, box.step)
            size = 1 + int(result.games * min(8, 0.8 * JOB_SECONDS / max(result.seconds, 1e-6)))
            size = min(size, _MOST_RECORDS) if job.setting.record else size
            yield spans, result
        waiting = sorted(filter(None, (box.before(limit) for box in waiting)))
    for future in handed_out:
        future.cancel()
    if failure:
        yield failure


def _job(state: State, box: Box) -> Play:
    heat = state.schedule.heats[state.schedule.heat_number(box.first)]
    first_table, first = divmod(box.first - heat.first, heat.table_games)
    tables = heat.tables[first_table : first_table + box.tables]
    listed = {entrant: state.field[entrant] for table in tables for entrant in table}
    modes = state.status.modes
    return Play(
        heat.setting,
        entrants=len(state.field),
        recipes={entrant: state.plan.entrants[n].recipe for entrant, n in listed.items()},
        modes={e: modes[n] for e, n in (listed | {r: r for r in REFEREES}).items() if n in modes},
        tables=dict(enumerate(tables)),
        first=first,
        last=first + box.each,
        seconds=JOB_SECONDS,
        pace=state.audit.pace,
    )
