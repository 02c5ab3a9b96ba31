"""What a run's variants change, in sentences."""

from collections import defaultdict
from collections.abc import Sequence

from simulator.analysis.verdicts import NEGLIGIBLE
from simulator.common.words import capital, listed
from simulator.report.claims import MOST_NAMED, TOO_FEW, Claim, halfway_leader, joined, wins
from simulator.report.findings import at_size, has_rivals, is_league
from simulator.report.notation import Measured, amount, gap_words, more_games
from simulator.report.study import Finding, Study

_CATCH_UP = "The catch-up rule"
_PLAY = {  # what each measure is, and the largest change that nobody would notice
    "turns": ("the length of a game", 0.05),
    "comebacks": ("how often an early leader loses", NEGLIGIBLE),
    "lead_changes": ("how often the lead changes hands", 0.05),
}
_VERDICTS = {
    "idle": "{Rule} changed nothing{where}",
    "unchanged": "{Rule} makes no difference to how fair the game is{where}",
    "fairer": "{Rule} makes the game fairer{where}",
    "less fair": "{Rule} makes the game less fair{where}",
    "maybe fairer": "{Rule} may make the game fairer{where}",
    "maybe less fair": "{Rule} may make the game less fair{where}",
    "no fairer": "{Rule} makes the game no fairer{where}",
    "cannot tell": TOO_FEW + " whether {rule} makes the game fairer{where}",
    "unfinished": "Too many games were unfinished to tell whether {rule} is fairer{where}",
}


def title_of(study: Study, variant: str) -> str:
    is_the_only = study.is_against_no_catch_up and len(study.variants) == 2
    return _CATCH_UP if is_the_only else study.quoted(variant)


def name_of(study: Study, variant: str) -> str:
    title = title_of(study, variant)
    return title.lower() if title == _CATCH_UP else f"the rule {title}"


def _verdict(finding: Finding) -> str:
    return "idle" if finding.is_idle else finding.fairness


def _in_doubt(found: Sequence[Finding]) -> list[Measured]:
    doubtful = "cannot tell", "maybe fairer", "maybe less fair"
    return [finding.changes["seat_gap"] for finding in found if _verdict(finding) in doubtful]


def _gap_left(study: Study, found: Sequence[Finding]) -> str:
    gaps = [finding.levels["seat_gap"] for finding in found]
    more = gap_words(gaps[0] if len(gaps) == 1 else Measured(0, 0, max(gap.high for gap in gaps)))
    return f"the best seat {wins(study.stored)} {more} than the worst"


def _rounds_alike(study: Study, finding: Finding) -> bool:
    """Whether a sentence would give the same gap with the rule as without it."""
    before = study.at(finding.players)[0]
    return gap_words(finding.levels["seat_gap"]) == gap_words(before.levels["seat_gap"])


def on_fairness(study: Study, found: Sequence[Finding]) -> Claim:
    """Of one variant, at one table size or several."""
    rule, by_verdict, said = name_of(study, found[0].variant), defaultdict(list), []
    if not study.has_gaps:
        return _on_rate(f"With {rule}, the first seat wins", found[0].changes["edge"])
    for finding in found:
        by_verdict[_verdict(finding)].append(finding)
    for verdict, alike in by_verdict.items():
        where = at_size(study.stored, *(finding.players for finding in alike))
        text = _VERDICTS[verdict].format(rule=rule, Rule=capital(rule), where=where)
        if verdict in ("fairer", "less fair") and len(alike) == 1:
            is_slight = _rounds_alike(study, alike[0])
            text += ", but only slightly" if is_slight else f": with it, {_gap_left(study, alike)}"
        said.append(f"{text}.")
    return Claim(said + _reversals(study, found), _in_doubt(found))


def _reversals(study: Study, found: Sequence[Finding]) -> list[str]:
    """Of one variant."""
    rule = capital(name_of(study, found[0].variant))
    edges = {f.players: f.levels["edge"].value for f in found if f.edge_verdict == "reversed"}
    turns = {
        "advantage of going first into a drawback": [n for n in edges if edges[n] < 0],
        "drawback of going first into an advantage": [n for n in edges if edges[n] > 0],
    }
    return [
        f"{rule} turns the {what}{at_size(study.stored, *sizes)}."
        for what, sizes in turns.items()
        if sizes
    ]


def _on_rate(who_does: str, change: Measured) -> Claim:
    if change.is_negligible or not change.is_clear:
        return Claim([f"{who_does} neither clearly more nor clearly less."], [change])
    luck = ", though that may be luck" if change.is_narrowly_clear else ""
    return Claim([f"{who_does} {more_games(change)}{luck}."], [change])


def on_play(study: Study, finding: Finding) -> list[str]:
    """What it leaves as it was comes first."""
    known = {key: finding.changes[key] for key in _PLAY if key in finding.changes}
    changed = {
        key: change
        for key, change in known.items()
        if change.is_settled and abs(change.value) > _PLAY[key][1]
    }
    does = []
    if same := [key for key in known if key not in changed]:
        how_much = "hardly any" if all(known[key].is_settled for key in same) else "no clear"
        measures = listed((_PLAY[key][0] for key in same), joint="or")
        does.append(f"makes {how_much} difference to {measures}")
    if turns := changed.get("turns"):
        longer = f"{amount(turns, 'turn')} {'longer' if turns.value > 0 else 'shorter'}"
        does.append(f"makes a game {longer}, counting all players' turns")
    if change := changed.get("comebacks"):
        does.append(f"brings {'more' if change.value > 0 else 'fewer'} {_comebacks(study, change)}")
    if change := changed.get("lead_changes"):
        more = "more" if change.value > 0 else "fewer"
        does.append(f"brings {amount(change, f'{more} change')} of the lead in an average game")
    rule = name_of(study, finding.variant)
    where = at_size(study.stored, finding.players).lstrip()
    first = capital(f"{where}, {rule}" if where else rule)
    return [f"{'It' if number else first} {what}." for number, what in enumerate(does)]


def _comebacks(study: Study, change: Measured) -> str:
    return f"comebacks: {halfway_leader(study.stored).lower()} loses {more_games(change)}"


def on_bots(study: Study, finding: Finding) -> Claim:
    """Who gains most, and who loses most."""
    if not has_rivals(study.stored):
        return Claim([])
    ranked = sorted(finding.gains.items(), key=lambda pair: -pair[1].value)
    clear = [(name, gain) for name, gain in ranked if gain.is_clear and not gain.is_negligible]
    if not clear:
        said = "It makes no clear difference to any entrant's wins."
        return Claim([said], list(finding.gains.values()))
    most, does = " most" if is_league(study.stored) else "", wins(study.stored)
    (helped, gain), (hurt, loss), found = clear[0], clear[-1], []
    if gain.value > 0:
        found.append(_on_rate(f"It helps {helped}{most}, who {does}", gain))
    if loss.value < 0:
        found.append(_on_rate(f"It hurts {hurt}{most}, who {does}", loss))
    return joined(*found)


def fairest(study: Study, sizes: Sequence[int]) -> Claim:
    """What the best of several variants achieves at these table sizes."""
    best = study.fairest_at(sizes)
    if not best:
        return _none_fairer(study, sizes)
    names = list(dict.fromkeys(study.quoted(finding.variant) for finding in best))
    rules = f"rule tried, {names[0]}" if len(names) == 1 else "rules tried"
    before = {players: study.at(players)[0].levels["seat_gap"].value for players in sizes}
    others = [players for players in sizes if not study.fairest(players)]
    where = at_size(study.stored, *(finding.players for finding in best)) if others else ""
    if any(2 * finding.levels["seat_gap"].value < before[finding.players] for finding in best):
        said = f"With the fairest {rules}, {_gap_left(study, best)}{where}."
    else:
        said = f"Even with the fairest {rules}, most of the unfairness stays{where}."
    elsewhere = [_none_fairer(study, others)] if others else []
    return joined(Claim([said], _in_doubt(best)), *elsewhere, _just_as_fair(study, best))


def _none_fairer(study: Study, sizes: Sequence[int]) -> Claim:
    tried = [finding for finding in study.changed if finding.players in sizes]
    verdicts, where = set(map(_verdict, tried)), at_size(study.stored, *sizes)
    if "cannot tell" in verdicts:
        said = f"{TOO_FEW} whether any rule makes the game fairer{where}."
        return Claim([said], _in_doubt(tried))
    does = "changed anything" if verdicts == {"idle"} else "makes the game fairer"
    if verdicts - {"idle"} == {"unchanged"}:
        does = "makes a difference to how fair the game is"
    return Claim([f"None of the rules tried {does}{where}."])


def _just_as_fair(study: Study, best: Sequence[Finding]) -> Claim:
    close = [f for one in best for f in study.contenders(one.players) if f is not one]
    gaps = [finding.behind_fairest for finding in close if finding.behind_fairest]
    rivals = listed(dict.fromkeys(study.quoted(f.variant) for f in close), MOST_NAMED, "or")
    is_so = "is" if all(gap.is_settled for gap in gaps) else "may be"
    where = at_size(study.stored, *sorted({finding.players for finding in close}))
    return Claim([f"It {is_so} just as fair to play {rivals}{where}."] if close else [], gaps)


def most_drama(study: Study, players: int) -> list[str]:
    """Unless that is the fairest, whose comebacks have been told."""
    rises = [(f.changes.get("comebacks", Measured(0)), f) for f in study.at(players)]
    rise, finding = max(rises, key=lambda pair: pair[0].value)
    if rise.low <= NEGLIGIBLE or finding is study.fairest(players):
        return []
    rule = capital(name_of(study, finding.variant))
    return [f"{rule} brings the most {_comebacks(study, rise)}."]
