"""What each shipped rule says in a rule book. A function speaks for the rules that it takes.

Every sentence must make sense alone, since a variant is told by those that it does not share.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from simulator.common.words import counted, listed, spelled

Words = Iterator[str]
Speaker = Callable[..., Words]


class Off(str):
    """Says that a rule is off. That is news in a variant, but a rule book leaves it out."""


class Detail(str):
    """Belongs in a rule book, but is too small to tell a variant by."""


def _many(number: int, one: str, several: str = "") -> str:
    return f"{spelled(number)} {one if number == 1 else several or f'{one}s'}"


def _either(is_on: Any, on: str, off: str) -> str:
    return on if is_on else Off(off)


# Every race.


def starting_scores(starts: Sequence[int]) -> str:
    scores = listed(f"{score:,}" for score in starts)
    start = f"start on {scores} points, in turn order" if any(starts) else "everyone starts on 0"
    return f"With {_many(len(starts), 'player')}, {start}."


def start(players: Sequence[int], /, head_start: Any) -> Words:
    tables = [head_start]
    if isinstance(head_start, int):  # a step from each seat to the next
        tables = [[head_start * seat for seat in range(size)] for size in players]
    yield Detail("Choose who goes first, and take turns round the table.")
    if any(any(starts) for starts in tables):
        yield from map(starting_scores, tables)
    else:
        yield "Everyone starts on 0."


def dice_used(dice: int | None, faces: Sequence[int] | None) -> Words:
    if dice:
        yield f"Play with {_many(dice, 'die', 'dice')}."
    if faces and sorted(faces) == list(range(1, len(faces) + 1)):
        yield f"Each die is numbered 1 to {len(faces)}."
    elif faces:
        sides = (f"{f:,} ({n} times)" if n > 1 else f"{f:,}" for f, n in Counter(faces).items())
        yield f"The sides of each die show {listed(sides)}."


def push_your_luck() -> Words:
    yield Detail("Start your turn with a throw.")
    yield Detail("What a throw scores goes into your total for the turn.")
    yield Detail("After a throw, you may throw again or bank.")
    yield Detail("To bank, add the turn's total to your score and pass the dice.")
    yield Detail("If you bust, you lose the turn's total and pass the dice.")


def last_die(hot_dice: bool | None) -> Words:
    if hot_dice:
        yield "Once you have set every die aside, you may throw them all again and keep your total."
    elif hot_dice is not None:
        yield "Once you have set every die aside, you must bank."


def banking(
    entry: int, least_bank: int, bust_limit: int, bust_penalty: int, lowest_score: int
) -> Words:
    no_points = "While your score is 0 or less" if lowest_score < 0 else "While your score is 0"
    yield _either(
        entry,
        f"{no_points}, you need at least {counted(entry, 'point')} in one turn to bank.",
        "You need no opening score to start banking.",
    )
    yield _either(
        least_bank,
        f"You may never bank less than {counted(least_bank, 'point')}.",
        "Once you have a score, you may bank any total, however small.",
    )
    if entry or least_bank:
        yield Detail("With too little to bank, you must throw again. If you cannot, you bust.")
    has_penalty = bust_limit and bust_penalty
    in_a_row = f" {spelled(bust_limit)} times in a row" if bust_limit > 1 else ""
    yield _either(
        has_penalty,
        f"If you bust{in_a_row}, take {counted(bust_penalty, 'point')} off your score.",
        "There is no penalty for busts in a row.",
    )
    if has_penalty and in_a_row:
        yield Detail("The count of busts starts again after a penalty or a bank.")
    floor = f"No score can fall below {lowest_score:,}."
    yield _either(has_penalty or lowest_score, floor, floor)


def _goal(target: int, finish: str) -> tuple[str, str]:
    """What a player must do, and what one who has done it does."""
    verbs = {"over": ("pass", "passes"), "reach": ("reach", "reaches")}
    one, other = verbs.get(finish, ("score exactly", "scores exactly"))
    return f"{one} {target:,}", f"{other} {target:,}"


def ending(
    target: int, finish: str, catch_up: str, catch: str, ties: str, rounds: int | None
) -> Words:
    goal, crosses = _goal(target, finish)
    if rounds:
        yield f"The game ends when everyone has had {_many(rounds, 'turn')}."
    elif catch_up == "none":
        yield f"The first to {goal} wins at once."
    else:
        last_turns = {
            "equal_turns": "finish the round, so that everyone has had the same number of turns",
            "one_turn": "everyone else has one last turn",
            "chase": "that player is the leader, and everyone else has a turn to catch up",
        }
        yield f"When someone {crosses}, {last_turns[catch_up]}."
    if catch_up == "chase":
        catches = "equals or beats" if catch == "match" else "beats"
        yield f"Whoever {catches} the leader's score takes over, and all the others go again."
        yield Detail("The leader wins when the dice come back to them.")
    elif rounds or catch_up != "none":
        yield Detail("The highest score then wins.")
    if rounds or ties == "play_off":
        yield "Players who tie for the highest score play extra rounds, until one of them is ahead."
    elif catch_up != "none" and (catch_up, catch) != ("chase", "match"):
        who = "last" if catch == "match" else "first"
        yield f"A tie for the win goes to whoever got there {who}."
    if finish == "exact":
        yield f"You may not take points that would carry your score and total past {target:,}."
        yield Detail("If that leaves you nothing to take from a throw, you bust.")
    yield Detail("Points count only once they are in your score.")


def handicap_limits(target: int, finish: str, catch_up: str, rounds: int | None) -> Words:
    feat = "win on the very last turn" if rounds else "win"
    if catch_up != "none":
        feat = f"be the first to {_goal(target, finish)[0]}, or to catch a leader who has"
    yield Detail(f"Ignore the handicap when you bank enough to {feat}.")
    yield Detail("If only the handicap would get you that far, stop one point short.")


# The shipped handicaps. The defaults are for stored runs that do not list the parameters.


def _if_you_are(gap: int, where: str) -> str:
    return f"you are at least {counted(gap, 'point')} {where}"


def _underdog(gap: int = 20, bonus: int = 5) -> str:
    behind = _if_you_are(gap, "behind the highest score")
    return f"If you bank while {behind}, add {counted(bonus, 'extra point')}."


def _leader_tax(gap: int = 20, percent: int = 25) -> str:
    ahead = _if_you_are(gap, "ahead of everyone else")
    return f"If you bank while {ahead}, first give up {percent}% of the total, rounded down."


def _safety_net(gap: int = 20, percent: int = 50) -> str:
    behind = _if_you_are(gap, "behind the highest score")
    return f"If you bust while {behind}, still score {percent}% of the total, rounded down."


HANDICAPS: dict[str, Callable[..., str]] = {
    "underdog": _underdog,
    "leader_tax": _leader_tax,
    "safety_net": _safety_net,
}


# What a throw is worth in each shipped race.


def _pig(
    dice: int, doubles_force_roll: bool, double_ones_wipe: bool, bust_limit: int, handicap: str
) -> Words:
    yield Detail("A throw without a 1 scores the spots that it shows.")
    yield Detail(
        "If you throw a single 1, you bust." if dice == 2 else "A throw with a 1 is a bust."
    )
    if dice != 2:
        return
    if double_ones_wipe:
        yield "Two 1s end your turn, and you lose your whole score as well as the turn's total."
        if bust_limit or handicap != "none":
            yield Detail("Two 1s do not count as a bust.")
    else:
        yield "Two 1s are an ordinary bust, and you keep your score."
    yield _either(
        doubles_force_roll,
        "After doubles from 2s up, you must throw again.",
        "You may bank after doubles, as after any other scoring throw.",
    )


def _big_pig(dice: int, snake_eyes: int) -> Words:
    yield Detail("A throw without a 1 scores the spots that it shows.")
    if dice != 1:
        yield Detail("If all the dice show the same number, it scores twice its spots.")
        ones = f"score {counted(snake_eyes, 'point')}" if snake_eyes else "bust"
        yield f"If all the dice show 1, you {ones}."
    yield Detail(f"{'A' if dice == 1 else 'Any other'} throw with a 1 is a bust.")


_SETS = {
    "single_one": "a single 1",
    "single_five": "a single 5",
    "three_ones": "three 1s",
    "three_of_a_kind": "three of a kind, other than 1s",
    "four_of_a_kind": "four of a kind",
    "five_of_a_kind": "five of a kind",
    "six_of_a_kind": "six of a kind",
    "small_straight": "five numbers in a row",
    "straight": "five numbers in a row",
    "full_house": "three of one number with two of another",
    "three_pairs": "three pairs",
    "four_and_pair": "four of one number with two of another",
    "two_triples": "three each of two numbers",
    "no_score": "a throw of six dice in which nothing else scores, and set all six aside",
}


def _greedy(scoring: dict[str, int], sets: dict[str, str] = _SETS) -> Words:
    yield Detail("From each throw, set aside one or more of the sets below.")
    yield Detail("You need not take every die that scores.")
    yield Detail("If you throw again, use only the dice that are left.")
    yield Detail("If nothing in a throw scores, you bust.")
    yield Detail("A set must come from one throw, and dice count in the way that scores most.")
    for name, dice in sets.items():
        if name not in scoring:
            continue
        worth = scoring[name]
        times = f"{worth:,} times the number shown" if name == "three_of_a_kind" else ""
        yield _either(
            worth,
            f"Score {times or counted(worth, 'point')} for {dice}.",
            f"There is no special score for {dice.partition(', and')[0]}.",
        )


def _farkle(scoring: dict[str, int]) -> Words:
    sets = _SETS | {"straight": "six numbers in a row"}
    if doubling := scoring.get("doubling"):
        del sets["four_of_a_kind"], sets["five_of_a_kind"], sets["six_of_a_kind"]
    yield from _greedy(scoring, sets)
    if doubling:
        yield "Each matching die beyond three of a kind doubles the points for that set."


def _hog(max_dice: int, pig_out: int, free_bacon: bool, hog_wild: bool, swine_swap: bool) -> Words:
    some = f"as many dice as you like, up to {spelled(max_dice)}" if max_dice > 1 else "one die"
    yield f"On your turn, make one throw of {some}."
    yield Detail("The dice are numbered 1 to 6.")
    yield Detail("If any die shows a 1, you bust, and the throw scores nothing.")
    yield Detail("Otherwise you bank the spots: add them to your score.")
    yield _either(
        pig_out,
        f"When you bust, add {counted(pig_out, 'point')} to your score.",
        "You get no points for a bust.",
    )
    yield _either(
        free_bacon,
        "Instead of throwing, you may bank 1 more than the larger of the last two digits of your "
        "best opponent's score.",
        "You must throw at least one die.",
    )
    yield _either(
        hog_wild,
        "If all the scores add up to 0 or a multiple of 7, throw dice numbered 1 to 4 that turn.",
        "The dice have six sides, whatever the scores.",
    )
    yield _either(
        swine_swap,
        "If your turn ends with your score twice or half your best opponent's, swap scores.",
        "Players never swap scores.",
    )
    if swine_swap:
        yield Detail("If your best opponents are level, swap with the next of them to play.")
        yield Detail("See who has won only after any swap.")


def _zombie_dice(green: int, yellow: int, red: int, shots: int) -> Words:
    colours = {"green": (green, 3, 1), "yellow": (yellow, 2, 2), "red": (red, 1, 3)}
    used = {colour: sides for colour, sides in colours.items() if sides[0]}
    cup = listed(_many(count, f"{c} die", f"{c} dice") for c, (count, _, _) in used.items())
    yield f"Each turn starts with {cup} in a cup."
    for colour, (_, brains, hits) in used.items():
        sides = f"{_many(brains, 'brain')}, two runners and {_many(hits, 'shot')}"
        yield Detail(f"A {colour} die shows {sides}.")
    yield Detail("Every throw is of three dice: your last throw's runners, and others drawn blind.")
    yield Detail("Set brains and shots aside. Each brain scores 1 point.")
    yield f"You bust as soon as you have {_many(shots, 'shot')} in one turn."
    yield Detail("If the cup runs short, put your brain dice back first, and keep their points.")


SCORING: dict[str, Speaker] = {
    "pig": _pig,
    "big_pig": _big_pig,
    "greedy": _greedy,
    "farkle": _farkle,
    "hog": _hog,
    "zombie_dice": _zombie_dice,
}


# Basic Dice.


def basic_round(max_rolls: int) -> Words:
    yield Detail("Play in rounds, with five dice numbered 1 to 6.")
    yield Detail(
        "To start a round, everyone throws one die. Those who tie for highest throw again."
    )
    yield Detail("The highest goes first, and the others follow round the table.")
    yield f"The first player of a round has at most {_many(max_rolls, 'throw')}."
    yield Detail("Nobody may throw more often than the first player did.")
    yield Detail("Throw all five dice first. After that, throw any of them again, or stop.")


def basic_hands(ones_wild: bool) -> Words:
    yield Detail("Your hand is your largest set of matching dice, at the highest number it can be.")
    yield "1s are wild, and five 1s count as five 6s." if ones_wild else "1s are low, and not wild."
    yield Detail("More matching dice beat fewer. Then the higher number wins, then fewer throws.")


def basic_ending(ties: str) -> Words:
    yield Detail("The player with the best hand is safe, and leaves the game.")
    if ties == "roll_off":
        yield "Players who tie for the best hand play rounds among themselves, until one is safe."
    else:
        yield "A tie for the best hand goes to whoever made it first."
    yield Detail("The others then start a new round. The last player left buys the drinks.")
