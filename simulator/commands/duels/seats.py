"""One bot in every seat, to count the seats' wins under different starting scores."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players.player import PYTHON
from simulator.commands.arguments import Match
from simulator.commands.duels.arena import Venue
from simulator.common.observer import Observer
from simulator.engine import counts as count
from simulator.engine.counts import Counts
from simulator.engine.deals import BLOCKS
from simulator.errors import RunError
from simulator.games.board import REFEREES
from simulator.planning.entrants import Entrant
from simulator.tournament.dispatch import JOB_SECONDS
from simulator.tournament.spans import Box
from simulator.workers.jobs import Failed, Play

Starts = tuple[int, ...]  # a score for each seat


class Seats(Venue):
    """Each game is a deal of its own, and all starting scores meet the same dice in it."""

    def __init__(
        self, match: Match, bot: Entrant, observer: Observer, show: Callable[[str], None]
    ) -> None:
        super().__init__(match, observer, show)
        self.bot, self.turns = bot, 0

    def rules_for(self, starts: Starts) -> Any:
        """As a config with this head start would have them."""
        return self._match.lookup.rulebook.rules({"head_start": starts}, self._match.rules)

    def quick_rules_for(self, starts: Starts) -> Any:
        """Without asking the game about every throw again."""
        rules = copy.copy(self._match.rules)
        vars(rules)["head_start"] = starts
        return rules

    def wins(self, players: int, variants: Sequence[Any], deals: range) -> NDArray[np.int64]:
        """By each of these sets of rules, then by seat and by block."""
        self._ready([self.bot])
        setting, each = replace(self._setting, players=players), len(deals)
        counts = [Counts(1, setting.max_turns) for _ in variants]

        def job_for(box: Box) -> Play:
            variant, game = divmod(box.first, each)
            begin, end = deals[game], deals[game] + box.each
            under = replace(setting, rules=variants[variant])
            recipes, modes = {0: self.bot.recipe}, {0: self._mode(self.bot)}
            return Play(under, 1, recipes, modes, {0: (0,) * players}, begin, end, JOB_SECONDS)

        boxes = [Box(variant * each, each, 1, each) for variant in range(len(variants))]
        for event in self._play_boxes(boxes, job_for):
            if isinstance(event, Failed):
                name = REFEREES.get(event.entrant, self.bot.name)
                starts = list(variants[event.game // each]._starts(players))
                raise RunError(f"{name} failed, from the starting scores {starts}: {event.fault}")
            [(first, _)], played = event
            counts[first // each].add(played.increase)
            self._learn(self.bot, played.modes[0])
            if self._mode(self.bot).way == PYTHON:
                self._observer.notice("That can take many minutes. A larger `--margin` is quicker.")
            starts = list(variants[first // each]._starts(players))
            self._count(played.games, f"trying {starts}")
        self.unfinished += sum(int(one.totals[:, count.UNFINISHED].sum()) for one in counts)
        self.turns += sum(int(one.totals[:, count.TURNS].sum()) for one in counts)
        wins = np.array([one.seat_wins.T[:players] for one in counts], np.int64)
        return wins.reshape(len(variants), players, BLOCKS)
