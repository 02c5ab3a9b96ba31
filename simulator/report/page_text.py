"""The report's words and tables, as plain text for its template."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from simulator.common.words import counted, shortened
from simulator.planning.house_rules import as_typed
from simulator.report import findings, notation
from simulator.report.answer import answer_of, in_words, of_variant, topics
from simulator.report.findings import game_of
from simulator.report.notation import IN_100
from simulator.report.study import MEASURES, Finding, Study
from simulator.storage.stored import Stored

_UNDER_ROUNDS = "Under `rounds` there is no line, and halfway is after half of the rounds."
_EXCUSED = f"{findings.EXCUSED} To win is to be excused first. Seats count from whoever starts."


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Any]]


def warnings(stored: Stored) -> list[str]:
    if stored.tables["summary"].is_empty():
        return ["There are no results: too few entrants were left to fill a table."]
    return findings.caveats(stored)


def lead(stored: Stored, study: Study) -> dict[str, Any]:
    """The answer, and the topics that follow it."""
    handins = {"Hand-ins": said} if (said := findings.handins(stored)) else {}
    if stored.tables["summary"].is_empty():
        return {"answer": None, "topics": handins}
    answer = answer_of(study)
    return {"answer": answer, "topics": handins | topics(study, answer)}


def pieces(stored: Stored, text: str) -> list[str]:
    """A sentence, cut at its backticks. Every other piece is code."""
    names = (entrant["name"] for entrant in stored.run["entrants"])
    is_plain = text.count("`") % 2 or any("`" in name and name in text for name in names)
    return [text] if is_plain else text.split("`")


def key(stored: Stored) -> str:
    """How to read the charts and tables."""
    if stored.tables["summary"].is_empty():
        return ""
    said = [notation.KEY, "A figure with a sign is a difference."]
    if findings.has_rounds(stored):
        said.append(_UNDER_ROUNDS)
    if game_of(stored).forfeit:
        said.append(_EXCUSED)
    if len(stored.tables["summary"]) > 1:
        size = findings.at_size(stored, findings.table_sizes(stored)[0])
        said.append(f"Unless they say otherwise, findings and charts are for the base rules{size}.")
    return " ".join(said)


def variants(stored: Stored, study: Study) -> dict[str, Any] | None:
    if not study.changed:
        return None
    keys = study.measures("seat_gap" if study.has_gaps else "edge", "turns", "comebacks")
    keys += study.measures("lead_changes", "margin") or study.measures("upsets")
    header = ["rule", *(MEASURES[key].heading for key in keys)]
    return {
        "rules": in_words(study, study.changed),
        "terms": " ".join(MEASURES[key].meaning for key in keys),
        "against": study.against,
        "sizes": [
            {
                "title": f"With {notation.sizes([players])}",
                "table": Table(header, [_row(study, found, keys) for found in study.at(players)]),
                "words": {
                    study.label(found.variant): [" ".join(c.said) for c in of_variant(study, found)]
                    for found in study.at(players)[1:]
                    if len(study.variants) > 2  # or the topics have said it
                },
                "gains": _gains(study, players) if findings.has_rivals(stored) else None,
            }
            for players in study.sizes
        ],
    }


def _row(study: Study, finding: Finding, keys: list[str]) -> list[list[str]]:
    """Each cell has a line for the level, and one for the change."""
    cells = [[study.label(finding.variant), finding.fairness if finding.changes else "baseline"]]
    for key in keys:
        unit, level, change = MEASURES[key].unit, finding.levels.get(key), finding.changes.get(key)
        digits = 1 if key == "margin" else 2
        as_it_is = unit.level(level, digits) if level else ""
        cells.append([as_it_is, unit.change(change, digits) if change else ""])
    return cells


def _gains(study: Study, players: int) -> Table:
    found = study.at(players)[1:]
    return Table(
        ["entrant", *(study.label(finding.variant) for finding in found)],
        [[name, *(IN_100.change(one.gains[name]) for one in found)] for name in found[0].gains],
    )


def faults(stored: Stored) -> dict[str, Any] | None:
    rows, sources = stored.tables["faults"].to_dicts(), stored.run.get("source_lines", {})
    if not rows:
        return None
    return {
        "said": f"{counted(len(rows), 'entrant')} disqualified. "
        "Games at those tables count for nobody.",
        "table": Table(
            ["entrant", "fault", "where", "the line"],
            [
                [row["strategy"], row["message"], _where(row), sources.get(row["strategy"]) or ""]
                for row in rows
            ],
        ),
    }


def _where(fault: Mapping[str, Any]) -> str:
    """Without the folder, which is nobody else's business when the report is passed on."""
    name = PureWindowsPath(fault["file"] or "").name  # which splits at either kind of slash
    return _at_line(name, fault["line"])


def _at_line(file: str, line: int | None) -> str:
    return f"{file}, line {line}" if line else file


def unranked(stored: Stored) -> Table | None:
    """The hand-ins that gave no entrant, and so are among neither the standings nor the faults."""
    named = set(stored.tables["faults"]["strategy"])
    rows = [
        [_at_line(row["file"], row["line"]), row["message"] or ""]
        for row in findings.rows_of(stored, "handins")
        if row["status"] != "ranked" and row["strategy"] not in named
    ]
    return Table(["hand-in", "why it did not play"], rows) if rows else None


def about(stored: Stored) -> dict[str, list[str]]:
    config, total = stored.run["config"], stored.run["games"]
    each = "at each table for each variant" if config["compare"] else "at each table"
    games = f"{counted(config['games'], 'game')} {each}, and {total:,} in all"
    variants = [
        f"{name} ({_pairs({k: v for k, v in rules.items() if config['rules'].get(k) != v}, ': ')})"
        for name, rules in config["compare"].items()
        if "=" not in name and rules != config["rules"]
    ]
    facts = {
        "base rules": [_pairs(config["rules"], ": ")],
        "variants": variants,
        "play": [games, _pairs({key: config[key] for key in ("seating", "tables")}, ": ")],
        "audit": [findings.audit(stored)] if total else [],
        "versions": [_pairs(stored.run["versions"], " ")],
    }
    return {name: fact for name, fact in facts.items() if fact}


def _pairs(values: dict[str, Any], joint: str) -> str:
    return ", ".join(f"{key}{joint}{shortened(as_typed(v), 200)}" for key, v in values.items())
