"""A handicap, in a batch of games. All but `__init__` is compiled."""

from typing import Any

from simulator.compiler.intrinsics import where
from simulator.compiler.trusted import vectors
from simulator.engine.asking import Asker, Question
from simulator.engine.endings import NO_CHANGE, outcome_of, rolls_of, total_of
from simulator.engine.grids import BANKS
from simulator.engine.scalar import slot_of
from simulator.games.board import HANDICAP, ON_BANK, ON_BUST
from simulator.games.race import BANKED, BUST, NO_POINTS, handicapped

_ZERO_POINTS = 64  # as an answer is found. Only what fits a byte is kept in a grid
_NOT_ASKED = BANKS  # a cell that is never empty


class Rulings:
    def __init__(self, asker: Asker) -> None:
        self.asker, self.batch = asker, asker.batch
        offset = _ZERO_POINTS - NO_POINTS
        self.questions = [Question(asker, number, self, offset) for number in (ON_BANK, ON_BUST)]
        self.on_bank, self.on_bust = self.questions

    def apply(self) -> None:
        """A turn that is ruled on gets its score here, and then counts as a bust."""
        if self.on_bust.turn_to(slot_of(HANDICAP)):
            self.rule(self.on_bust, BUST)
        if self.on_bank.turn_to(slot_of(HANDICAP)):
            self.rule(self.on_bank, BANKED)

    def rule(self, question: Question, outcome: int) -> None:
        batch, scores = self.batch, self.batch.scores[self.batch.seat]
        for games in vectors(batch.vectors_going, batch.going):
            score, rival, ending = batch.score(games), batch.rival(games), batch.ending[games]
            would_lead = score + batch.in_units(total_of(ending)) >= batch.need(rival)
            is_asked = batch.is_going(games) & (outcome_of(ending) == outcome)
            node, hot_dice = batch.node[games], batch.hot_dice[games]
            if outcome == BANKED:
                is_asked &= ~would_lead
            else:  # it sees the position before the throw that busts
                throws = min(self.asker.throws.dice_left[node], 1) if question.has_nodes else 1
                batch.ending[games] = ending = ending - (is_asked & throws)
            row = question.row_of(score, rival, 0) + question.after(rolls_of(ending))
            cell = question.cell_of(row, total_of(ending), would_lead, node, hot_dice)
            question.cell[games] = where(is_asked, cell, _NOT_ASKED)
        for games in vectors(batch.vectors_going, batch.going):
            question.look_up(games)
        question.ask_the_rest(batch.count)
        for games in vectors(batch.vectors_going, batch.going):
            is_asked, score = question.cell[games] != _NOT_ASKED, scores[games]
            points, need = question.found[games] - _ZERO_POINTS, batch.need(batch.rival(games))
            scores[games] = where(is_asked, handicapped(score, points, need, 0), score)
            batch.ending[games] = where(is_asked, NO_CHANGE, batch.ending[games])

    def ask(self, game: int) -> Any:
        batch = self.batch
        batch.sit_down(game)
        batch.host.turn.rolls = rolls_of(batch.ending[game])
        if self.on_bank.has_nodes:
            self.asker.show_dice(batch.node[game], batch.hot_dice[game])
        return self.asker.ask(game, total_of(batch.ending[game]))
