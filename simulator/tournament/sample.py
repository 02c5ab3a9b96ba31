"""Which games are audited. That follows from the plan alone, so a run repeats its audit too."""

import math
from collections.abc import Callable, Collection

from simulator.planning.schedule import Schedule
from simulator.workers.jobs import Stretch

# The games that are shared among the stretches at the ends of tables.
_IN_A_RUN = 96  # for two players: a larger table's games take longer
_IN_A_BOUT = 16  # of which a duel has many
_BATCH, _GAMES_TO_A_BATCH = 4_096, 10_000_000


def sample_of_run(schedule: Schedule) -> list[Stretch]:
    """In every heat, each entrant's first games and its last."""
    opening, closing = set[int](), set[int]()
    for heat in schedule.heats:
        firsts, lasts = dict[int, int](), dict[int, int]()  # each entrant's tables, by first game
        starts = range(heat.first, heat.last, heat.table_games)
        for start, table in zip(starts, heat.tables, strict=True):
            for entrant in table:
                firsts.setdefault(entrant, start)
                lasts[entrant] = start
        opening.update(firsts.values())
        closing.update(lasts.values())

    def table_at(game: int) -> range:
        heat, _, number = schedule.locate(game)
        return range(game - number, game - number + heat.table_games)

    players = max((heat.setting.players for heat in schedule.heats), default=2)
    return _sample(schedule.games, table_at, opening, closing, _IN_A_RUN * 2 // players)


def sample_of_tables(tables: int, games: int) -> list[Stretch]:
    """The last games at each of some tables. Workers look at the first unasked."""

    def table_at(game: int) -> range:
        return range(game - game % games, game - game % games + games)

    return _sample(tables * games, table_at, (), range(0, tables * games, games), _IN_A_BOUT)


def _sample(
    games: int,
    table_at: Callable[[int], range],
    opening: Collection[int],
    closing: Collection[int],
    at_the_ends: int,
) -> list[Stretch]:
    """Tables go by their first games. Whole batches are looked into at even intervals."""
    size = max(1, at_the_ends // max(1, len(opening) + len(closing)))
    ends = {table_at(game)[:size] for game in opening} | {table_at(g)[-size:] for g in closing}
    sample = [Stretch(end.start, end.stop) for end in ends]
    batches = math.ceil(games / _GAMES_TO_A_BATCH)
    for number in range(batches):
        middle = games * (2 * number + 1) // (2 * batches)
        between = table_at(middle)[size:-size]
        if batch := between[max(0, middle - between.start - _BATCH) :][:_BATCH]:
            sample.append(Stretch(batch.start, batch.stop, is_thin=True))
    return sorted(sample)
