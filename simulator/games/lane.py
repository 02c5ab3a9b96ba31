"""One game of a race among many that are played side by side: its position, and the rest of it."""

from simulator.games.race import RaceTurn
from simulator.games.turn import with_fields


@with_fields
class Lane(RaceTurn):
    """Here a bool is any non-zero number."""

    dice_left: int
    hot_dice: bool
    playing: bool
    game: int  # counted from the first of this call
    block: int
    key_low: int
    key_high: int
    order: int
    turns: int
    extra_turns: int
    catches: int
    leader: int
    first_across: int
    closing: int
    roll: int  # where its effect is in the table
    effect: int
    asked: int  # the slot of the bot that has a choice, or -1
    said: int  # by the bot that was last asked, be it its turn or not
    answer: int
    counter: int  # which count of turn lengths goes up
