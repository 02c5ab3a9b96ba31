"""A race as the manual tells it, written apart from the simulator. Only the dice are shared."""

from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace

from simulator import WIPE, Keep
from simulator.engine.deals import Deals
from simulator.games.dice import Dice, turn_address


@dataclass
class Played:
    scores: list
    turns: int = 0
    leader: int | None = None
    first_across: int | None = None
    is_over: bool = False
    extra_turns: int = 0
    catches: int = 0
    turn_ends: Counter = field(default_factory=Counter)  # by slot, rolls and outcome

    def places(self):
        others = [score for seat, score in enumerate(self.scores) if seat != self.leader]
        place = [2 + sum(other > score for other in others) for score in self.scores]
        place[self.leader] = 1
        return place


def options_of(game, throw):
    answer = game.score(throw)
    if answer is WIPE:
        return WIPE
    keeps = [Keep(answer)] * (answer > 0) if isinstance(answer, int) else answer
    keeps = [keeps] if isinstance(keeps, Keep) else keeps
    options = {}
    for keep in sorted(keeps, key=lambda keep: (-keep.points, len(keep.dice), keep.must_roll)):
        is_hot = game.hot_dice and len(keep.dice) == len(throw)
        left = game.dice if is_hot else len(throw) - len(keep.dice)
        facts = {"points": keep.points, "dice_left": left, "hot_dice": is_hot}
        option = SimpleNamespace(**facts, must_roll=keep.must_roll)
        options.setdefault(tuple(facts.values()), option)
    return list(options.values())


def play_turn(game, bot, turn, throw):
    """Changes `turn`, and returns the outcome and the rolls made."""
    while True:
        options = options_of(game, throw(turn.rolls + 1, turn.dice_left))
        if options is WIPE or not options:
            return "wiped" if options is WIPE else "bust", turn.rolls + 1
        turn.rolls += 1
        turn.hot_dice = False
        option = bot.keep(turn, options) if len(options) > 1 else options[0]
        turn.total += option.points
        turn.dice_left, turn.hot_dice = option.dice_left, option.hot_dice
        turn.would_lead = turn.score + turn.total >= turn.need
        may_bank = turn.total >= game.least_bank and (turn.score > 0 or turn.total >= game.entry)
        if not turn.dice_left:
            return "banked" if may_bank else "bust", turn.rolls
        if may_bank and not option.must_roll and not bot.should_roll(turn):
            return "banked", turn.rolls


def new_score(turn, outcome, handicap):
    if outcome == "wiped":
        return 0
    if outcome == "banked" and (turn.would_lead or not handicap):
        return turn.score + turn.total
    if not handicap:
        return turn.score
    points = handicap.on_bank(turn) if outcome == "banked" else handicap.on_bust(turn)
    return max(0, min(turn.score + points, max(turn.need - 1, turn.score)))


def play_game(game, make_bots, handicap, seed, number, max_turns):
    """Game `number` of a table with rotating seats. Returns it, and the slot in each seat."""
    bots = make_bots()
    players, dice, deals = len(bots), Dice(game.faces, game.dice), Deals(seed, len(bots), True)
    deals.open(number)
    slots = [deals.slot(seat) for seat in range(players)]
    starts = game.head_start
    played = Played(
        list(starts) if isinstance(starts, tuple) else [starts * n for n in range(players)]
    )
    while not played.is_over and played.turns < max_turns:
        round_number, seat = divmod(played.turns, players)
        scores, chasing = played.scores, played.leader is not None
        rivals = (*scores[seat + 1 :], *scores[:seat])
        need = game.target + (game.finish == "over")
        if chasing:
            need = scores[played.leader] + (game.catch == "beat")
        turn = SimpleNamespace(
            **{"score": scores[seat], "rivals": rivals, "best_rival": max(rivals), "need": need},
            **{"chasing": chasing, "would_lead": scores[seat] >= need, "total": 0, "rolls": 0},
            **{"seat": seat + 1, "players": players, "turn_number": round_number + 1},
            **{"dice_left": game.dice, "hot_dice": False},
        )
        address = turn_address(seat, round_number + 1)

        def throw(roll, count, address=address):
            return tuple(
                sorted(dice.shown(dice.roll(deals.roll_bits(address, roll), count), count))
            )

        outcome, rolls = play_turn(game, bots[slots[seat]], turn, throw)
        scores[seat] = new_score(turn, outcome, handicap)
        played.turn_ends[slots[seat], rolls, outcome] += 1
        played.turns += 1
        played.extra_turns += chasing
        if outcome == "banked" and turn.would_lead:
            played.catches += chasing
            played.leader, played.first_across = seat, played.first_across if chasing else seat
        following = (seat + 1) % players
        played.is_over = (
            played.leader is not None
            and {
                "none": True,
                "equal_turns": following == 0,
                "one_turn": following == played.first_across,
                "chase": following == played.leader,
            }[game.catch_up]
        )
    return played, slots
