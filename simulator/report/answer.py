"""The words of a run, for the terminal and the report alike: its answer, and then the rest."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from simulator.analysis.verdicts import sweeps_of
from simulator.report import claims, effects, findings
from simulator.report.claims import Claim, joined
from simulator.report.findings import at_size, game_of, table_sizes
from simulator.report.rulebook import what_differs
from simulator.report.study import Finding, Study
from simulator.storage.stored import Stored

_MOST_SENTENCES = 3
_MOST_SWEEPS = 3  # in brief
_ENOUGH = "Enough games were played to tell."


class Answer(NamedTuple):
    said: list[str]
    rules: dict[str, list[str]]  # those that it speaks of, in a rule book's words
    certainty: str


def answer_of(study: Study) -> Answer:
    claim, rules = _of_rules(study) if study.is_the_point and study.has_gaps else _of_play(study)
    games = claims.games_for(study.stored, claim)
    certainty = f"To be sure, play more games: try `--games {games}`." if games else _ENOUGH
    return Answer(claim.said[:_MOST_SENTENCES], in_words(study, rules), certainty)


def _of_play(study: Study) -> tuple[Claim, list[Finding]]:
    """Who wins, whether the game is fair, and what a rule changes: a sentence for each."""
    stored, rules = study.stored, study.changed if len(study.variants) == 2 else []
    made = [*_of_entrants(stored), claims.seats(stored, table_sizes(stored)[0])]
    if rules:
        place = 0 if all(finding.is_idle for finding in rules) else _MOST_SENTENCES - 1
        made.insert(place, effects.on_fairness(study, rules))
    if len(made) == 1:
        made.append(Claim(claims.lengths(stored)))
    firsts = (claim._replace(said=claim.said[:1]) for claim in made[:_MOST_SENTENCES])
    return joined(*firsts), rules


def _of_entrants(stored: Stored) -> list[Claim]:
    made = []
    if findings.is_league(stored):
        best = findings.main_heat(stored, "standings")["strategy"][0]
        edges = (claims.at_the_edge(sweep, best) for sweep in sweeps_of(stored.run["entrants"]))
        made = [claims.most_wins(stored), *(Claim(said) for said in edges if said)]
    if findings.field_bot(stored):
        return [*made, claims.skill(stored, table_sizes(stored)[0])]
    return claims.forfeits(stored) if made and game_of(stored).forfeit else made


def _of_rules(study: Study) -> tuple[Claim, list[Finding]]:
    """A rule that helps follows what it cures. One that does not comes first."""
    best = study.fairest_at(study.sizes)
    if len(study.variants) == 2:
        change, rules = effects.on_fairness(study, study.changed), study.changed
    else:
        change, rules = effects.fairest(study, study.sizes), best
    before = _as_it_stands(study, study.sizes)
    return joined(before, change) if best else joined(change, before), rules


def _as_it_stands(study: Study, at: list[int]) -> Claim:
    """Whether the baseline is fair: at the table size where it is least so."""
    widest = max(at, key=lambda players: study.at(players)[0].levels["seat_gap"].value)
    (said, *_), differences = claims.seats(study.stored, widest, study.baseline)
    rules = "Without a catch-up rule" if study.is_against_no_catch_up else "As it stands"
    if not said.startswith(("Too few", "Too many")):
        said = f"{rules}, {said[0].lower()}{said[1:]}"
    return Claim([said], differences)


def in_words(study: Study, found: Iterable[Finding]) -> dict[str, list[str]]:
    """What sets each variant apart, at the table sizes of these findings."""
    at = defaultdict(list)
    for finding in found:
        at[finding.variant].append(finding.players)
    return {
        effects.title_of(study, variant): what_differs(
            study.stored.run, variant, study.baseline, players
        )
        for variant, players in at.items()
    }


def of_variant(study: Study, finding: Finding) -> list[Claim]:
    return [effects.on_fairness(study, [finding]), *_on_play_and_bots(study, finding)]


def _on_play_and_bots(study: Study, finding: Finding) -> list[Claim]:
    if finding.is_idle or findings.stalls(study.stored, finding.players, finding.variant):
        return []
    return [Claim(effects.on_play(study, finding)), effects.on_bots(study, finding)]


def _of_size(study: Study, players: int, is_brief: bool = False) -> list[Claim]:
    """What the variants do there: the only one, or else the fairest and the most dramatic."""
    if len(study.variants) == 2 or not study.has_gaps:
        return [claim for one in study.at(players)[1:] for claim in of_variant(study, one)]
    best = study.fairest(players)
    on_best = _on_play_and_bots(study, best) if best else []
    if is_brief:
        return on_best
    on_seats = joined(_as_it_stands(study, [players]), effects.fairest(study, [players]))
    return [on_seats, *on_best, Claim(effects.most_drama(study, players))]


def _who_wins(stored: Stored) -> list[Claim]:
    """Nothing if all entrants are of one sweep, whose best value says the same."""
    entrants, sweeps = findings.main_heat(stored, "standings"), sweeps_of(stored.run["entrants"])
    is_one_sweep = len(sweeps) == 1 and len(sweeps[0]) == len(entrants)
    return [claims.most_wins(stored)] if findings.is_league(stored) and not is_one_sweep else []


def _who_forfeits(stored: Stored) -> list[Claim]:
    return claims.forfeits(stored) if game_of(stored).forfeit and findings.is_league(stored) else []


def _skill(stored: Stored) -> list[Claim]:
    sizes = table_sizes(stored) if findings.field_bot(stored) else []
    return [claims.skill(stored, players) for players in sizes]


def _seats(study: Study) -> list[Claim]:
    sizes = [] if study.is_the_point else table_sizes(study.stored)
    return [claims.seats(study.stored, players) for players in sizes]


def topics(study: Study, answer: Answer) -> dict[str, list[str]]:
    """The report's paragraphs by heading, without what the answer has said."""
    stored, sizes = study.stored, table_sizes(study.stored)
    sweeps = sweeps_of(stored.run["entrants"])
    made = {
        f"Who {game_of(stored).forfeit}": _who_forfeits(stored),
        "Who wins": _who_wins(stored),
        "The best value": [claims.best_of_sweep(stored, one, n) for n in sizes for one in sweeps],
        "Skill": _skill(stored),
        "The seats": _seats(study),
    }
    for players in study.sizes:
        made[f"What changes{at_size(stored, players)}"] = _of_size(study, players)
    under = " under the base rules" if study.changed else ""
    drama = [claims.drama(stored, players) for players in sizes]
    made[f"Drama{under}"] = [Claim(said) for said in (*drama, claims.upsets(stored))]
    made[f"Length{under}"] = [Claim(claims.lengths(stored))]
    found = {heading: _unsaid(its, answer) for heading, its in made.items()}
    found["What is still open"] = _still_open(stored, [*chain(*made.values())], answer)
    return {heading: paragraphs for heading, paragraphs in found.items() if paragraphs}


def in_brief(study: Study, answer: Answer) -> list[str]:
    """The terminal's paragraphs, which keep to the smallest table where they can."""
    stored, players = study.stored, table_sizes(study.stored)[0]
    made = _who_forfeits(stored) or _who_wins(stored)
    for sweep in sweeps_of(stored.run["entrants"])[:_MOST_SWEEPS]:
        made.append(claims.best_of_sweep(stored, sweep, players))
    made += _skill(stored) + _seats(study)
    if study.sizes:
        made += _of_size(study, study.sizes[0], is_brief=True)
    lengths = claims.lengths(stored)
    if study.changed:  # what the rules change needs the room
        made.append(Claim(lengths[:1]))
    else:
        made += [Claim(claims.drama(stored, players)), Claim(claims.upsets(stored)), Claim(lengths)]
    return _unsaid(made, answer) + _still_open(stored, made, answer)


def _unsaid(made: list[Claim], answer: Answer) -> list[str]:
    """A paragraph for each claim that adds something to the answer."""
    news = ([said for said in claim.said if said not in answer.said] for claim in made)
    return [" ".join(new) for new in news if new]


def _still_open(stored: Stored, made: list[Claim], answer: Answer) -> list[str]:
    if answer.certainty == _ENOUGH and (games := claims.games_for(stored, joined(*made))):
        return [f"To be sure of the rest too, try `--games {games}`."]
    return []
