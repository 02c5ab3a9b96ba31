"""The rules of a stored run as a rule book. It goes by `run.json`, and runs no user's code."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from simulator.bots.loading.naming import parse_call
from simulator.common.words import legible
from simulator.errors import InputError
from simulator.games import GAMES, Greedy
from simulator.games.race_game import FIRST_RULES, LATER_RULES, RaceGame
from simulator.planning.house_rules import BASE, as_typed
from simulator.report import rule_words as words
from simulator.report.rule_words import Detail, Off, Speaker, Words

_NO_HANDICAP = Off("There is no handicap.")


class Section(NamedTuple):
    heading: str
    sentences: list[str]  # plain text; a paragraph of a user's docstring counts as one


def full_rules(run: dict[str, Any], variant: str, players: Sequence[int]) -> list[Section]:
    """All that it takes to play this variant at these table sizes."""
    book = _book(run, variant, players).items()
    printed = ((title, [str(s) for s in said if not isinstance(s, Off)]) for title, said in book)
    return [Section(title, said) for title, said in printed if said]


def what_differs(
    run: dict[str, Any], variant: str, baseline: str, players: Sequence[int]
) -> list[str]:
    """The sentences that hold in `variant` and not in `baseline`. Empty if no rule is changed."""
    ours, theirs = (
        [sentence for said in _book(run, name, players).values() for sentence in said]
        for name in (variant, baseline)
    )
    new = [str(s) for s in ours if s not in theirs and not isinstance(s, Detail)]
    before = _rules_of(run, baseline)
    changed = {key: value for key, value in _rules_of(run, variant).items() if value != before[key]}
    if new or not changed:
        return new
    if run.get("own_game") or "handicap" in changed:  # a user's code may make something of it
        return _settings(changed)
    return ["The change makes no difference to how the game is played."]


def _rules_of(run: dict[str, Any], variant: str) -> dict[str, Any]:
    config = run["config"]
    return dict(config["rules"] if variant == BASE else config["compare"][variant])


class _Voice:
    """Hands each speaker the rules that it takes, and notes which have had no words."""

    def __init__(self, given: dict[str, Any], known: dict[str, Any]) -> None:
        self.unsaid, self._known = dict(given), known

    def __call__(self, speaker: Speaker, *context: Any) -> list[str]:
        names = list(inspect.signature(speaker).parameters)[len(context) :]
        taken = {name: self._known[name] for name in names if name in self._known}
        for name, value in taken.items():
            keys = [f"{name}.{member}" for member in value] if isinstance(value, dict) else [name]
            for key in keys:
                self.unsaid.pop(key, None)
        return list(speaker(*context, **taken))


def _book(run: dict[str, Any], variant: str, players: Sequence[int]) -> dict[str, list[str]]:
    given = _rules_of(run, variant)
    if not run.get("own_game") and not GAMES[run["config"]["game"]].is_race:
        say = _Voice(given, given)
        return {
            "A round": say(words.basic_round),
            "Hands": say(words.basic_hands),
            "Who buys": say(words.basic_ending),
            "Other rules": _settings(say.unsaid),
        }
    game = _game_of(run, variant)
    own = {key: given.pop(key) for key in game["own_names"] if key in given}
    say, scoring = _Voice(given, _known(given, game, variant)), words.SCORING.get(game["scores_as"])
    if game["scores_as"] == "hog":  # its one throw is the whole turn
        turn, worth = say(words.SCORING["hog"]), []
    else:
        turn, worth = say(words.push_your_luck), say(scoring) if scoring else []
    if game["text"] and not scoring:
        turn.append(Detail("Where the game's own description says otherwise, follow that."))
    # These two are said even where they do not apply, so as not to be listed as settings.
    last_die, limits = say(words.last_die), say(words.handicap_limits)
    say.unsaid.pop("handicap", None)
    handicap = given.get("handicap", "none")
    book: dict[str, list[str]] = {
        "The game": [*map(legible, game["text"])],
        "Setting up": say(words.dice_used) + say(words.start, players),
        "Your turn": turn,
        "Scoring": worth + last_die if game["sets_aside"] else worth,
        "Banking": say(words.banking),
        "Handicap": [_NO_HANDICAP] if handicap == "none" else [*_handicap(run, handicap), *limits],
        "Winning": say(words.ending),
    }
    if not (scoring or game["text"]):
        book["The game"] = ["The run holds no description of what a throw scores in this game."]
    book["The game"] += _settings(own | say.unsaid)
    return book


def _game_of(run: dict[str, Any], variant: str) -> dict[str, Any]:
    """As under `rule_words`, which has no shipped game, and which older runs lack."""
    if stored := run.get("rule_words", {}).get("game"):
        return dict(stored)
    name = "" if run.get("own_game") else run["config"]["game"]
    scorer = GAMES[name].scorer if name else None
    is_early = not {"bust_limit", "lowest_score"} <= run["config"]["rules"].keys()
    return {
        "text": [],
        "scores_as": name,
        "own_names": LATER_RULES if is_early else (),
        "dice": {variant: scorer.dice} if isinstance(scorer, Greedy) else {},
        "faces": RaceGame.faces if run["format"] == 1 else None,  # it had no such rule
        "sets_aside": isinstance(scorer, Greedy),
    }


def _known(given: dict[str, Any], game: dict[str, Any], variant: str) -> dict[str, Any]:
    """With the defaults of rules that the run lacks, and a shipped game's `scoring` as one."""
    known = {name: getattr(RaceGame, name) for name in (*FIRST_RULES, *LATER_RULES)}
    known |= {"dice": game["dice"].get(variant), "faces": game.get("faces"), "hot_dice": None}
    known |= given
    shipped = GAMES.get(game["scores_as"])
    if shipped and (group := shipped.house_rules.get("scoring")):
        known["scoring"] = {key: given.get(f"scoring.{key}", 0) for key in group.members}
    return known


def _handicap(run: dict[str, Any], name: str) -> Words:
    if about := run.get("rule_words", {}).get("handicaps", {}).get(name):
        values, speaker = about["parameters"], words.HANDICAPS.get(about["shipped"])
        if speaker and all(isinstance(value, int) and value >= 0 for value in values.values()):
            yield speaker(**values)
        else:
            yield from [*map(legible, about["text"])] or [_named(name)]
            yield from _settings(values, "handicap's setting")
    else:
        yield _from_its_name(run, name)


def _from_its_name(run: dict[str, Any], name: str) -> str:
    """In an older run, the name has the parameters, and the recipes tell whether it is shipped."""
    files = {recipe.get("file") for recipe in run.get("recipes", ())}
    with suppress(InputError, KeyError, TypeError, ValueError):
        call = parse_call(name)
        if f"simulator/strategies/{call.name}.py" in files:
            return words.HANDICAPS[call.name](*call.args, **call.named)
    return _named(name)


def _named(handicap: str) -> str:
    return f'Play with the handicap "{legible(handicap)}".'


def _settings(values: dict[str, Any], noun: str = "setting") -> list[str]:
    """For rules that have no words of their own."""

    def shown(value: Any) -> str:
        if isinstance(value, bool):
            return "on" if value else "off"
        return f"{value:,}" if isinstance(value, int) else as_typed(value)

    names = (name.replace("_", " ").replace(".", ": ") for name in values)
    pairs = zip(names, map(shown, values.values()), strict=True)
    return [legible(f'The {noun} "{name}" is {value}.') for name, value in pairs]
