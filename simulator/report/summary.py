"""A run on one screen of a terminal."""

import re

import polars as pl
from rich.cells import cell_len

from simulator.common.words import counted, listed, shortened
from simulator.report import findings, notation
from simulator.report.answer import Answer, answer_of, in_brief
from simulator.report.columns import columns, height, width, wrapped
from simulator.report.findings import game_of, main_heat
from simulator.report.labels import on_one_line
from simulator.report.notation import AS_IT_IS, IN_100, PERCENT
from simulator.report.study import MEASURES, Study
from simulator.storage.stored import Stored

_MOST_ROWS = 10
_LONGEST_NAME = 36
_CLOSING_LINES = 2  # in which the command names the results folder


def summary_of(stored: Stored) -> str:
    parts, faults = [_wrapped([findings.headline(stored)])], _faults(stored)
    if not stored.tables["summary"].is_empty():
        study = Study(stored)
        answer = answer_of(study)
        parts += _findings(study, answer)
        used = sum(len(part) + 1 for part in (*parts, faults) if part)
        parts.append(_cut_to_fit(in_brief(study, answer), height() - used - _CLOSING_LINES))
    return "\n\n".join("\n".join(part) for part in (*parts, faults) if part)


def _findings(study: Study, answer: Answer) -> list[list[str]]:
    stored = study.stored
    rules = [f"{name}: {' '.join(said)}" for name, said in answer.rules.items()]
    tables = [_variants(study)] if len(study.changed) > 1 else []
    if findings.is_league(stored):
        tables.append(_standings(stored, study))
    if tables:
        tables[-1] += _wrapped([notation.KEY], "  ")
    return [
        _wrapped(answer.said) + _wrapped(rules, "  ", "    ") + _wrapped([answer.certainty]),
        _wrapped(findings.caveats(stored)),
        *tables,
    ]


def _cut_to_fit(paragraphs: list[str], lines: int) -> list[str]:
    """Without their last sentences, if those would push the answer off the screen."""
    text = "\n".join(paragraphs)
    ends = [found.end() for found in re.finditer(r"\.(?= [A-Z]|$)", text, re.MULTILINE)]
    shorter = (_wrapped(text[:end].split("\n")) for end in reversed(ends))
    return next((cut for cut in shorter if len(cut) <= lines), [])


def _wrapped(paragraphs: list[str], first: str = "", later: str = "") -> list[str]:
    return [line for paragraph in paragraphs for line in wrapped(paragraph, first, later)]


def _table(rows: list[list[str]], align: str) -> list[str]:
    """Without its empty columns, or those at the right for which there is no room.

    `align` is as for `columns`, but its last sign holds for all further columns.
    """
    align = align.ljust(len(rows[0]), align[-1])
    kept = [number for number in range(len(rows[0])) if any(row[number] for row in rows[1:])]
    while True:
        sides = "".join(align[number] for number in kept)
        lines = columns([[row[number] for number in kept] for row in rows], sides)
        if len(kept) <= 3 or max(map(cell_len, lines)) <= width():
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
    wins, gain = findings.wins_heading(stored), "rule's gain per 100"
    rows = [["", title, wins, gain, forfeit or "last", "could rank", "rolls a turn"]]
    labels = on_one_line([row["strategy"] for row in shown], _LONGEST_NAME)
    for label, row in zip(labels, shown, strict=True):
        name, rank = row["strategy"], str(row["rank"])
        best, worst = stored.ranks.get(name, (0, 0))
        if not stored.ranks:  # format 1 knows only whether each is clear of the next
            rank += "~" if row["clear_of_next"] is False else " "
        last = f"{row['last_rate']:.1%}" if players > 2 else ""
        rows.append(
            [
                rank,
                label,
                PERCENT.level(findings.rate_in(row)),
                IN_100.change(gains[name]) if name in gains else "",
                PERCENT.level(lasts[name]) if forfeit else last,
                notation.span(best, worst) if best != worst else "",
                f"{rolls[name]:.2f}" if name in rolls else "",
            ]
        )
    notes = []
    if more := len(standings) - len(shown):
        notes.append(f"{more:,} more are in standings.csv.")
    if any("~" in row[0] for row in rows):
        notes.append("~ is too close to call against the next.")
    if forfeit:
        notes.append(findings.EXCUSED)
    return _table(rows, "><>") + _wrapped([" ".join(notes)], "  ")


def _variants(study: Study) -> list[str]:
    """With several table sizes, there is room only for the seats."""
    key = "seat_gap" if study.has_gaps else "edge"
    written = IN_100.level if study.has_gaps else IN_100.change
    by_variant = [[f for f in study.findings if f.variant == v] for v in study.variants]
    by_variant.sort(key=lambda found: sum(abs(f.levels[key].value) for f in found))
    shown = [
        found
        for place, found in enumerate(by_variant)
        if place < _MOST_ROWS or found[0].variant == study.baseline
    ]
    prefix = "catch_up=" if study.is_of_catch_up else ""
    labels = [study.label(found[0].variant).removeprefix(prefix) for found in shown]
    names = on_one_line(labels, _LONGEST_NAME)
    if len(study.sizes) == 1:
        rows = [["rule", MEASURES[key].name, "", "turns added"]]
        for name, (one,) in zip(names, shown, strict=True):
            turns = AS_IT_IS.change(one.changes["turns"]) if one.changes else ""
            rows.append([name, written(one.levels[key]), one.fairness, turns])
    else:
        digits = 2 if len(study.sizes) < 4 else 1
        rows = [["rule", *(f"{players} players" for players in study.sizes)]]
        for name, found in zip(names, shown, strict=True):
            rows.append([name, *(written(one.levels[key], digits) for one in found)])
    table, notes = _table(rows, "<>"), ["The report says each rule in words."]
    if more := len(by_variant) - len(shown):
        notes.append(f"It has {counted(more, 'more rule')}.")
    if len(study.sizes) > 1 and not table[0].endswith(rows[0][-1]):
        notes.append("It has the larger tables too.")
    return _wrapped([MEASURES[key].meaning]) + table + _wrapped([" ".join(notes)], "  ")


def _faults(stored: Stored) -> list[str]:
    said = [f"{tally} See handins.csv." for tally in findings.handins(stored)]
    if names := stored.tables["faults"]["strategy"].to_list():
        who = shortened(listed(names), 200)
        said.append(f"{counted(len(names), 'entrant')} disqualified (see faults.csv): {who}")
    return _wrapped(said)
