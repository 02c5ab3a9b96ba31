"""The words of a run, for the terminal and the report alike: its answer, and then the rest."""

from collections import defaultdict
from collections.abc import Iterable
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
    claim, rules = (_of_rules if study.is_the_point and study.has_gaps else _of_play)(study)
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
    made += [Claim(claims.lengths(stored))] * (len(made) == 1)
    firsts = (claim._replace(said=claim.said[:1]) for claim in made[:_MOST_SENTENCES])
    return joined(*firsts), rules


def _of_entrants(stored: Stored) -> list[Claim]:
    best = findings.main_heat(stored, "standings")["strategy"][0]
    sweeps = sweeps_of(stored.run["entrants"])
    edges = [Claim(said) for sweep in sweeps if (said := claims.at_the_edge(sweep, best))]
    made = [claims.most_wins(stored), *edges] if findings.is_league(stored) else []
    if findings.field_bot(stored):
        return [*made, claims.skill(stored, table_sizes(stored)[0])]
    return claims.forfeits(stored) if made and game_of(stored).forfeit else made


def _of_rules(study: Study) -> tuple[Claim, list[Finding]]:
    """A rule that helps follows what it cures. One that does not comes first."""
    best = [found for found in map(study.fairest, study.sizes) if found]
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
    if not said.startswith(claims.TOO_FEW[:4]):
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


def _of_size(study: Study, players: int, is_brief: bool) -> list[Claim]:
    """What the variants do there: the only one, or else the fairest and the most dramatic."""
    if len(study.variants) == 2 or not study.has_gaps:
        return [claim for one in study.at(players)[1:] for claim in of_variant(study, one)]
    on_best = _on_play_and_bots(study, best) if (best := study.fairest(players)) else []
    if is_brief:
        return on_best
    on_seats = joined(_as_it_stands(study, [players]), effects.fairest(study, [players]))
    return [on_seats, *on_best, Claim(effects.most_drama(study, players))]


def _claims(study: Study, is_brief: bool) -> dict[str, list[Claim]]:
    stored, forfeit, first = study.stored, game_of(study.stored).forfeit, 1 if is_brief else None
    every, is_league = table_sizes(stored), findings.is_league(stored)
    sweeps = sweeps_of(stored.run["entrants"])[: _MOST_SWEEPS if is_brief else None]
    is_one_sweep = [*map(len, sweeps)] == [len(findings.main_heat(stored, "standings"))]
    has_winner = is_league and not is_one_sweep and not (forfeit and is_brief)
    made = {
        f"Who {forfeit}": claims.forfeits(stored) if forfeit and is_league else [],
        "Who wins": [claims.most_wins(stored)] if has_winner else [],
        "The best value": [
            claims.best_of_sweep(stored, s, n) for n in every[:first] for s in sweeps
        ],
        "Skill": [claims.skill(stored, n) for n in every if findings.field_bot(stored)],
        "The seats": [claims.seats(stored, n) for n in every if not study.is_the_point],
    }
    for players in study.sizes[:first]:
        made[f"What changes{at_size(stored, players)}"] = _of_size(study, players, is_brief)
    under = " under the base rules" * bool(study.changed)
    if not (is_brief and study.changed):  # which leaves room for what the rules change
        drama = [*(claims.drama(stored, n) for n in every[:first]), claims.upsets(stored)]
        made[f"Drama{under}"] = [*map(Claim, drama)]
    lengths = claims.lengths(stored)[: first if study.changed else None]
    return made | {f"Length{under}": [Claim(lengths)]}


def topics(study: Study, answer: Answer, is_brief: bool = False) -> dict[str, list[str]]:
    """Paragraphs by heading, without what the answer has said."""
    made, found = _claims(study, is_brief), defaultdict(list)
    for name, its in made.items():
        for claim in its:
            if new := [said for said in claim.said if said not in answer.said]:
                found[name].append(" ".join(new))
    rest = joined(*(claim for its in made.values() for claim in its))
    if answer.certainty == _ENOUGH and (games := claims.games_for(study.stored, rest)):
        found["What is still open"].append(f"To be sure of the rest too, try `--games {games}`.")
    return found
