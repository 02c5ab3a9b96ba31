"""Faults such as a compiler might make: each changes machine code or its tables, and no Python.

Each takes `patch`, which is like `setattr`.
"""

import math
import re

from simulator.bots.players.remembered import RememberedPlayer
from simulator.compiler import machine_code, program
from simulator.engine import lanes, shared, tally, turns
from simulator.engine.batch import ROOM_AT
from simulator.engine.endings import NO_CHANGE
from simulator.engine.engine import Engine
from simulator.engine.fitting import Fitting
from simulator.engine.grids import BANKS, FIRST_CELL, ROLLS_ON
from simulator.engine.plain import PlainEngine
from simulator.engine.scalar import slot_of
from simulator.games.board import PASS_ON, THE_GAME
from simulator.games.dice import turn_address
from simulator.games.race import closing_seat
from simulator.workers import audit


def plant(patch, method, old, new):
    """Rewrite the assembly of each compiled method of this name, or with None, of each bot.

    `patch` is like `setattr`. Code is cached by its assembly, so no other test meets the fault.
    """
    make, load = program.CompiledMethod.__init__, program.addresses

    def load_faulty(assembly, *rest):
        faulty = re.sub(old, new, assembly)
        assert faulty != assembly, "the fault was not planted"
        return load(faulty, *rest)

    def make_faulty(self, compiled, *rest):
        before = program.addresses
        program.addresses = load_faulty if compiled.__name__ == method else load
        try:
            make(self, compiled, *rest)
        finally:
            program.addresses = before

    patch(program.CompiledMethod, "__init__", make_faulty)
    patch(program, "addresses", load if method else load_faulty)


def _in_lanes(patch, module, name, value):
    patch(module, name, value)
    source = program.own_source()
    patch(program, "own_source", lambda: f"{source} but for {name}")  # a cache's key


def _before_play(patch, spoil):
    play = Engine.play

    def spoilt(engine, first, last, until):
        if not isinstance(engine, PlainEngine):
            spoil(engine, first)
        return play(engine, first, last, until)

    patch(Engine, "play", spoilt)


def dice(patch):
    plant(patch, "play", str(0x7FEB352D), str(0x7FEB352F))


def _closes_at_once(catch_up, next_seat, first_across, leader):
    return closing_seat(0, next_seat, first_across, leader)


def step(patch):
    _in_lanes(patch, lanes, "closing_seat", _closes_at_once)


def _game_among_few(ending):
    return ending & 255


def step_of_late_lanes(patch):
    """In a small batch all is well."""
    _in_lanes(patch, turns, "game_of", _game_among_few)


def _first_seats_address(seat, turn_number):
    return turn_address(0, turn_number)


def shared_dice(patch):
    _in_lanes(patch, shared, "turn_address", _first_seats_address)


_THROW = shared.SharedTurns.throw


def _throws_only_the_first_wide_deal(self, deal, rolls):
    _THROW(self, deal if self.batch.width <= 8 else 0, rolls)


def late_shared_deals(patch):
    """With one table, or one deal, all is well."""
    _in_lanes(patch, shared.SharedTurns, "throw", _throws_only_the_first_wide_deal)


def shared_seats(patch):
    """Only where several tables share a batch: the last has the first one's bots."""

    def share(fitting, tables, games, share=Fitting._share_among):
        share(fitting, tables, games)
        guests = fitting.lanes.batch.guests
        guests[len(tables) - 1, :, ROOM_AT] = guests[0, :, ROOM_AT]

    patch(Fitting, "_share_among", share)


def repeated_turns(patch):
    """Every turn that has been noted is made a bust."""

    def spoil(engine, first):
        if engine.way.uses_lanes:
            notes = engine._fitting.lanes.repeats._memory[:100_000]
            notes[(notes > 4096) & (notes < NO_CHANGE)] |= NO_CHANGE

    _before_play(patch, spoil)


def counting(patch):
    _in_lanes(patch, tally, "SHARE_OF_LAST", [1] * len(tally.SHARE_OF_LAST))


def _spoil_grids(seats):
    for cells in (seated.grids[0].cells[FIRST_CELL:] for seated in seats):
        cells[cells == ROLLS_ON] = BANKS


def grid(patch):
    _before_play(patch, lambda engine, first: _spoil_grids(engine._seated.values()))


def limits_of_one_entrant_late_in_one_variant(patch):
    def spoil(engine, first):
        is_late = engine._setting.rules.catch_up == "none" and first > 5_000
        for slot, seated in engine._seated.items() if is_late and engine.way.uses_lanes else ():
            if engine._host.entrants[slot] == 2:
                limits = engine._fitting.lanes.limits
                room = limits.rooms_of([seated.player], 0)[seated.player]
                limits.cells[room:][: limits.side**2] &= 0xFF00  # so it banks at once

    _before_play(patch, spoil)


def remembered_answers(patch):
    def spoil(engine, first):
        for player in (seated.player for seated in engine._seated.values()):
            for answers in player._answers.values() if type(player) is RememberedPlayer else ():
                answers._entries[:, 1] &= ~1

    _before_play(patch, spoil)


def alias(patch):
    """A roll that stands for its alias has its own effect."""

    def spoil(engine, first):
        if engine.way.uses_lanes:
            aliases = engine._fitting.lanes.turns.effects.aliases
            aliases[:, -1] = aliases[:, -2]

    _before_play(patch, spoil)


def forgetful_table(patch):
    """The game's remembered rulings are wrong, and the bots' answers right."""

    def spoil(engine, first):
        player = engine._seated[slot_of(THE_GAME)].player
        if type(player) is RememberedPlayer:
            player._answers[PASS_ON]._entries[:, 1] &= ~1

    _before_play(patch, spoil)


def compiled_bot(patch):
    plant(patch, None, "icmp slt", "icmp sle")


def record(patch):
    def play(engine, first, last, until, play=Engine.play):
        reached = play(engine, first, last, until)
        if engine.way.uses_lanes:
            engine.records[engine._tables[0].number][-1][:, -1] += 1
        return reached

    patch(Engine, "play", play)


def position(patch):
    """Bots in Python are shown a wrong number, which changes no count unless they read it."""

    def spoil(engine, first):
        for player in (seated.player for seated in engine._seated.values()):
            if listener := getattr(player, "listener", None):
                player.listener = lambda *heard, listener=listener: (
                    setattr(engine._board.turn, "turn_number", 99),
                    listener(*heard),
                )

    _before_play(patch, spoil)


def unhurried(patch):
    """No fault: so that a busy machine does not cut an audit short."""
    patch(audit, "_FREE_SECONDS", math.inf)


def avx512(patch):
    """No mock: LLVM's own fault, on a host that can run it."""
    unsafe = machine_code.AVX2._replace(name="x86-64 with AVX-512", cpu="skylake-avx512")
    patch(machine_code, "instruction_set", lambda: unsafe)
