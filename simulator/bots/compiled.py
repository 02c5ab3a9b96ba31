"""A prepared bot as machine code."""

import dataclasses
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from simulator.bots.fresh import SMALL
from simulator.bots.players import ACROSS_LANES, NEW_GAME, Player
from simulator.games import Game
from simulator.games.lane import Lane
from simulator.games.strategy import Strategy
from simulator.games.table import SHOULD_ROLL
from simulator.native.compiled_object import CompiledObject
from simulator.native.entry import Entry
from simulator.native.layout import Block, Record, constants, position, row_offset
from simulator.native.machine_code import machine_code
from simulator.native.reach import WRITES_ARRAY, Reach, Uncompilable
from simulator.native.restore import Saved


class CompiledBot:
    """Raises `Uncompilable`. `on_compile` is called if the code is not in the cache."""

    def __init__(
        self, game: Game, bot: Strategy, rules: Any, on_compile: Callable[[], None]
    ) -> None:
        self._game, self._bot, self._rules, self._on_compile = game, bot, rules, on_compile
        self._questions = game.questions_for(type(bot))
        asks = [question.ask for question in self._questions.values()]
        self.reach = Reach(asks, [bot, game.turn(), rules])
        self._owned: set[str] = set()
        if not self._compiles_owning(set()):
            self._find_written_arrays()
        self.keeps_state = self._block().changes
        self.suits_lanes = str(ACROSS_LANES) in self._addresses

    def player(self) -> Player:
        """A player with a state of its own."""
        return _CompiledPlayer(self._addresses, self._block(), self._on_compile)

    def _block(self) -> Block:
        return Block(self._bot, self.reach.attributes, self.reach.stored, self._owned)

    def _find_written_arrays(self) -> None:
        """An array that the bot writes is copied for each game, so own as few as will compile."""
        arrays: dict[str, NDArray[Any]] = self._block().arrays
        self._compile(set(arrays))
        for name, array in arrays.items():
            if array.nbytes > SMALL and len(self._owned) > 1:
                self._compiles_owning(self._owned - {name})

    def _compiles_owning(self, arrays: set[str]) -> bool:
        try:
            self._compile(arrays)
        except Uncompilable as refusal:
            if refusal.reason != WRITES_ARRAY:
                raise
            return False
        return True

    def _compile(self, owned: set[str]) -> None:
        block = Block(self._bot, self.reach.attributes, self.reach.stored, owned)
        entries = {
            str(number): Entry(question.ask, (block.record, self._view()))
            for number, question in self._questions.items()
        }
        # Lanes interleave games and ask in positions where the rules would not, and nothing
        # watches them for hangs.
        is_pure = not block.changes and not self.reach.loops
        if self._game.roll_book and is_pure and list(self._questions) == [SHOULD_ROLL]:
            entries[str(ACROSS_LANES)] = Entry(
                self._questions[SHOULD_ROLL].ask,
                (block.record, self._view(lanes=1, within=Lane)),
                row=row_offset(Lane, "said"),
            )
        self._addresses = machine_code(entries, self.reach, self._on_compile)
        self._owned = owned

    def _view(self, **layout: Any) -> Record:
        view = position(self._game.turn, writable=False, **layout)
        rules = constants(self._rules, self.reach.attributes)
        return dataclasses.replace(view, fields=(*view.fields, ("rules", rules)))


class _CompiledPlayer(Player):
    def __init__(
        self, addresses: dict[str, int], block: Block, on_compile: Callable[[], None]
    ) -> None:
        super().__init__()
        self._block = block
        for number, address in addresses.items():
            self.calls[int(number)] = address, block.words.ctypes.data
        if block.changes:
            self._restorer = CompiledObject(Saved(block.words), Saved.restore, on_compile)
            self.calls[NEW_GAME] = self._restorer.address, self._restorer.state
