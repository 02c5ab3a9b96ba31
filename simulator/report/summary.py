"""A run on one screen of a terminal."""

import re
import shutil
import textwrap

import polars as pl
from rich.cells import cell_len

from simulator.common.words import counted, shortened
from simulator.report import findings, notation
from simulator.report.columns import columns
from simulator.report.findings import game_of, main_heat
from simulator.report.notation import PERCENT, POINTS
from simulator.report.study import MEASURES, Finding, Study
from simulator.storage.stored import Stored

_MOST_ROWS = 10
_MOST_NAMED = 3
_MOST_SWEEPS = 3
_LONGEST_NAME = 36
_GLUE = "\0"


def summary_of(stored: Stored) -> str:
    parts = [_wrapped([findings.headline(stored)])]
    if not stored.tables["summary"].is_empty():
        parts += _findings(stored, Study(stored))
    parts.append(_faults(stored))
    return "\n\n".join("\n".join(part) for part in parts if part)


def _findings(stored: Stored, study: Study) -> list[list[str]]:
    players, is_study = findings.table_sizes(stored)[0], len(study.changed) > 1
    said = findings.forfeits(stored, _MOST_NAMED) + findings.skill(stored)
    said += findings.sweeps(stored, players, _MOST_NAMED)[:_MOST_SWEEPS]
    play = [findings.lengths(stored)]
    if not study.changed:
        play += [findings.first_seat(stored, size) for size in findings.table_sizes(stored)]
        play += findings.drama(stored, players) + findings.upsets(stored)
        play += [notation.KEY] * (not findings.is_league(stored))
    elif not is_study and game_of(stored).forfeit:
        play.append(findings.first_seat(stored, players))
    return [
        *([_fairest(study), _variants(study)] if is_study else []),
        _wrapped(said),
        _standings(stored, study) if findings.is_league(stored) else [],
        _wrapped(play),
        [] if is_study else _one_variant(stored, study),
        _wrapped(findings.caveats(stored)),
    ]


def _width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 110)


def _wrapped(sentences: list[str], indent: str = "") -> list[str]:
    """A figure stays on one line with its interval."""
    wrapper = textwrap.TextWrapper(_width(), indent, indent, break_on_hyphens=False)
    glued = (
        re.sub(notation.FIGURE, lambda found: found[0].replace(" ", _GLUE), s) for s in sentences
    )
    return [line.replace(_GLUE, " ") for sentence in glued for line in wrapper.wrap(sentence)]


def _table(rows: list[list[str]], align: str) -> list[str]:
    """Without its empty columns, or those at the right for which there is no room."""
    kept = [number for number in range(len(rows[0])) if any(row[number] for row in rows[1:])]
    while True:
        sides = "".join(align[min(number, len(align) - 1)] for number in kept)
        lines = columns([[row[number] for number in kept] for row in rows], sides)
        if len(kept) <= 3 or max(map(cell_len, lines)) <= _width():
            return lines
        kept.pop()


def _standings(stored: Stored, study: Study) -> list[str]:
    standings, turns = main_heat(stored, "standings"), main_heat(stored, "turn_lengths")
    mean_rolls = (pl.col("rolls") * pl.col("turns")).sum() / pl.col("turns").sum()
    rolls = dict(turns.group_by("strategy").agg(mean_rolls).iter_rows())
    room = _MOST_ROWS if len(study.changed) < 2 else _MOST_ROWS // 2
    players, shown = standings["players"][0], standings.head(room).to_dicts()
    forfeit, lasts = game_of(stored).forfeit, findings.last_rates(stored)
    gains = study.changed[0].gains if len(study.changed) == 1 else {}
    title = f"at {players} players" if len(stored.run["config"]["players"]) > 1 else "strategy"
    wins = "excused first" if forfeit else "wins"
    rows = [["", title, wins, "rule's effect, pp", forfeit or "last", "could rank", "rolls a turn"]]
    for row in shown:
        name, ranks = row["strategy"], stored.ranks.get(row["strategy"], [0, 0])
        is_close = ranks[0] != ranks[1] or (not stored.ranks and row["clear_of_next"] is False)
        rows.append(
            [
                str(row["rank"]) + " ~"[is_close] * (not stored.ranks),
                shortened(name, _LONGEST_NAME),
                PERCENT.level(findings.rate_in(row)),
                POINTS.bare.change(gains[name]) if name in gains else "",
                PERCENT.level(lasts[name])
                if forfeit
                else f"{row['last_rate']:.1%}" * (players > 2),
                notation.span(*ranks) if stored.ranks and is_close else "",
                f"{rolls[name]:.2f}" if name in rolls else "",
            ]
        )
    more = len(standings) - len(shown)
    notes = [f"{more:,} more are in standings.csv."] * bool(more)
    notes += ["~ is too close to call against the next."] * any("~" in row[0] for row in rows)
    notes += [notation.KEY] * (len(study.changed) < 2)
    return _table(rows, "><>") + _wrapped([" ".join(notes)], "  ")


def _one_variant(stored: Stored, study: Study) -> list[str]:
    """What it does to each entrant is a column of the standings."""
    lines = []
    for finding in study.changed:
        said = [" ".join(study.effect(finding))]
        if not findings.is_league(stored):
            said += [*study.on_bots(finding), notation.KEY]
        lines += _wrapped([f"{study.title(finding.variant)}:"]) + _wrapped(said, "  ")
    return lines


def _name(study: Study, finding: Finding) -> str:
    label = study.label(finding.variant)
    return shortened(
        label.removeprefix("catch_up=") if study.is_of_catch_up else label, _LONGEST_NAME
    )


def _costs(study: Study, finding: Finding) -> list[str]:
    return [
        MEASURES[key].unit.bare.change(finding.changes[key]) if key in finding.changes else ""
        for key in ("turns", "comebacks")
    ]


_COSTS = [MEASURES[key].heading for key in ("turns", "comebacks")]


def _fairest(study: Study) -> list[str]:
    if len(study.sizes) == 1 or not study.has_gaps:
        said = study.conclusion() + study.fairest(study.sizes[0], _MOST_NAMED)
        return _wrapped([" ".join(said)])
    rows, close = [["players", "fairest", "seat gap, pp", *_COSTS]], []
    for players in study.sizes:
        for best, *rivals in filter(None, [study.contenders(players)]):
            gap = POINTS.bare.level(best.levels["seat_gap"])
            name = _name(study, best) + " ~" * bool(rivals)
            rows.append([str(players), name, gap, *_costs(study, best)])
            close += rivals
    if not rows[1:]:
        return _wrapped(study.conclusion())
    title = f"The fairest variant, and what it changes against {study.quoted(study.baseline)}:"
    names = notation.listed(dict.fromkeys(_name(study, f) for f in close), _MOST_NAMED, "or")
    note = [f"~ Too close to call against {names}. {study.settling(close)}"] * bool(close)
    return _wrapped([title]) + _table(rows, "><>") + _wrapped(note, "  ")


def _variants(study: Study) -> list[str]:
    """With several table sizes, there is room only for the seats."""
    key = "seat_gap" if study.has_gaps else "edge"
    written = POINTS.bare.level if study.has_gaps else POINTS.bare.change
    by_variant = [[f for f in study.findings if f.variant == v] for v in study.variants]
    by_variant.sort(key=lambda found: sum(abs(f.levels[key].value) for f in found))
    shown = [
        found
        for place, found in enumerate(by_variant)
        if place < _MOST_ROWS or found[0].variant == study.baseline
    ]
    if len(study.sizes) == 1:
        rows = [["variant", MEASURES[key].heading, *_COSTS, "seats"]]
        rows += [
            [_name(study, f), written(f.levels[key]), *_costs(study, f), f.fairness]
            for (f,) in shown
        ]
    else:
        digits = 2 if len(study.sizes) < 4 else 1
        rows = [[MEASURES[key].heading, *(f"{players} players" for players in study.sizes)]]
        rows += [
            [_name(study, found[0]), *(written(f.levels[key], digits) for f in found)]
            for found in shown
        ]
    against = [f"Changes are against {study.quoted(study.baseline)}."] * (len(study.sizes) == 1)
    notes = [*study.reversals(), *against, notation.KEY]
    table = _table(rows, "<>")
    if more := len(by_variant) - len(shown):
        notes.insert(0, f"The report has {counted(more, 'more variant')}.")
    if len(study.sizes) > 1 and not table[0].endswith(rows[0][-1]):
        notes.insert(0, "The report has the larger tables too.")
    return table + _wrapped([" ".join(notes)], "  ")


def _faults(stored: Stored) -> list[str]:
    names = stored.tables["faults"]["strategy"].to_list()
    listed = shortened(notation.listed(names), 200)
    text = f"{counted(len(names), 'entrant')} disqualified (see faults.csv): {listed}"
    handins = [f"{said} See handins.csv." for said in findings.handins(stored)]
    return _wrapped(handins + [text] * bool(names))
