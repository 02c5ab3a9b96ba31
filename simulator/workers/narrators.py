"""Narrators that do more than tell: one judges every choice, and one has a person at its table."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from simulator.bots.players.player import NEW_GAME, PythonPlayer
from simulator.common.words import counted
from simulator.engine.heartbeat import Heartbeat
from simulator.engine.narrator import Narrator
from simulator.exact.coach import Coach
from simulator.exact.phrases import COACH, tally_of, typed
from simulator.games.basic_dice_hands import counts_toward
from simulator.games.board import CHOOSE, KEEP
from simulator.games.race_rules import OUT_OF_REACH
from simulator.games.states import as_text, changes
from simulator.workers.jobs import PlayOn, Prompt, Replay


class Commentator(Narrator):
    """A verdict goes below the line that its choice was made on."""

    def __init__(
        self,
        job: Replay,
        players: Mapping[int, PythonPlayer],
        heartbeat: Heartbeat,
        write: Callable[[str], object],
        coach: Coach,
    ) -> None:
        super().__init__(job.setting, players, job.names, heartbeat, self._after_verdicts)
        self._coach, self._to_story, self._verdicts = coach, write, ""
        self._losses = defaultdict[int, list[float]](list)  # by seat

    def narrate(self, game: int, position: Any) -> bool:
        is_sound = super().narrate(game, position)
        self._to_story(self._verdicts)
        if is_sound and self._losses:
            self._to_story("\n\nTheir choices:")
            for seat, losses in sorted(self._losses.items()):
                self._to_story(f"\n  {self._who(seat)}: {tally_of(losses)}")
        return is_sound

    def chose(self, seat: int, question: int, move: int) -> None:
        decision = self._coach(self._turn, question, self._faces)
        if decision.chances:
            self._verdicts += f"\n{COACH}{decision.verdict(move)}"
            self._losses[seat].append(decision.loss(move))

    def _after_verdicts(self, text: str) -> None:
        if text.startswith("\n"):
            text, self._verdicts = self._verdicts + text, ""
        self._to_story(text)


class _PersonAsked(Exception):
    pass


class Compere(Narrator):
    """Goes through the game again in silence, by the answers so far, and then plays on aloud.

    The bots are not asked again about the first `heard` answers. They are about the rest, which
    brings bots that a new worker has just made to the state in which the game left them.
    """

    def __init__(
        self,
        job: PlayOn,
        players: Mapping[int, PythonPlayer],
        heartbeat: Heartbeat,
        write: Callable[[str], object],
        coach: Coach,
        heard: int,
    ) -> None:
        super().__init__(job.setting, players, job.names, heartbeat, self._if_new)
        self._job, self._to_story, self._coach, self._heard = job, write, coach, heard
        self._answers: list[int] = []
        self.person = job.recipes.index(None)

    def play_on(self, position: Any) -> Prompt | int | None:
        """See `PlayOn`. None if a bot failed."""
        try:
            if not self.narrate(self._job.game, position):
                return None
        except _PersonAsked as asked:
            return self._prompt(*asked.args)
        return self.place_of(self._job.recipes.index(None))

    def _if_new(self, text: str) -> None:
        if len(self._answers) >= len(self._job.answers):
            self._to_story(text)

    def _ask(self, slot: int, question: int) -> int:
        number, given = len(self._answers), self._job.answers
        if slot == self.person:
            if question == NEW_GAME:
                return 0
            if number >= len(given):
                raise _PersonAsked(question)
        elif number >= self._heard:
            answer = super()._ask(slot, question)
        self._answers.append(given[number] if number < len(given) else answer)
        return self._answers[-1]

    def _prompt(self, question: int) -> Prompt:
        turn, answers = self._turn, tuple(self._answers)
        decision = self._coach(turn, question, self._faces)
        if self._setting.game.is_race:
            parts = self._scores(), self._goal(), self._state(decision.position)
            standing, sequels = "; ".join(filter(None, parts)), self._sequels(question)
            return Prompt(answers, question, decision, standing, sequels, 0, turn._address)
        wild = self._setting.rules.ones_wild
        usual = sum(counts_toward(die, turn.face, wild) << n for n, die in enumerate(turn.dice))
        return Prompt(answers, question, decision, self._hand_to_beat(), {}, usual, turn._address)

    def _scores(self) -> str:
        turn, board = self._turn, self.board
        rivals = (seat for seat in range(board.players) if seat != board.seat)
        scores = ", ".join(f"{self._who(seat)} {board.scores[seat]}" for seat in rivals)
        if turn.total:
            return f"you {turn.score} + {turn.total} = {turn.score + turn.total}, {scores}"
        return f"you {turn.score}, {scores}"

    def _goal(self) -> str:
        turn, board = self._turn, self.board
        if board.has_line():
            goal = "catch up" if turn.chasing else "finish"
            return f"exactly {turn.need} to {goal}" if board.is_exact else f"{turn.need} to {goal}"
        stage = f"round {turn.turn_number} of {board.last_round}"
        stage = "play-off" if board.contenders else stage
        return stage if turn.need == OUT_OF_REACH else f"{stage}, {turn.need} to win"

    def _state(self, position: Mapping[str, Any]) -> str:
        """All of the turn's own, and whatever has been kept from earlier turns."""
        state = self._turn.state._asdict() if self._turn.state else {}
        kept = {k: v for k, v in position.items() if k.startswith(("busts", "memory.", "table."))}
        return typed({name: as_text(value) for name, value in state.items()} | kept)

    def _sequels(self, question: int) -> dict[int, str]:
        turn, throws = self._turn, self._setting.rules._throws
        if question == CHOOSE or (question == KEEP and (throws.sets_aside or throws.has_state)):
            options = enumerate(throws.options(turn._offer))
            return {move: self._sequel(option, question) for move, option in options}
        return {}

    def _sequel(self, option: Any, question: int) -> str:
        if not option.state:
            left = f"{option.dice_left or 'no'} {'die' if option.dice_left == 1 else 'dice'} left"
            return f"hot dice: all {option.dice_left} again" if option.hot_dice else left
        if not self._setting.rules._throws.is_end[option._node]:
            gain = f"{option.points:+} points, " if option.points and question == CHOOSE else ""
            return gain + (typed(changes(self._turn.state, option.state)) or "the same state")
        total = self._turn.total + option.points
        is_lost = option.must_roll or total < self.board.least()
        return "the turn is lost" if is_lost else f"the turn ends on {total}"

    def _hand_to_beat(self) -> str:
        turn = self._turn
        left = f"{counted(turn.rolls_allowed - turn.rolls, 'roll')} left"
        if turn.is_lead:
            return f"you lead; {left}"
        best = f"{turn.best_count} {turn.best_face}s in {counted(turn.best_rolls, 'roll')}"
        return f"{'you beat' if turn.beats_best else 'to beat:'} {best}; {left}"
