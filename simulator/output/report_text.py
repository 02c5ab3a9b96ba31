"""The report's words and tables, as HTML."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from simulator.config.house_rules import as_typed
from simulator.output import findings
from simulator.output.findings import main_heat, points
from simulator.storage.stored import Stored
from simulator.words import counted


def lead(stored: Stored) -> str:
    if stored.tables["summary"].is_empty():
        nothing = _warning("There are no results: too few entrants were left to fill a table.")
        return nothing + _faults(stored)
    is_league = findings.is_league(stored)
    forfeit = findings.game_of(stored).forfeit
    topics = {
        f"Who {forfeit}": [escape(findings.winner(stored))] if is_league and forfeit else [],
        "Who wins": [escape(findings.most_wins(stored))] if is_league else [],
        "The catch-up rule": _catch_up(stored),
        "Other rules": map(escape, findings.other_variants(stored)),
        "The seats": map(escape, findings.first_seat(stored)),
        "The length of play": [escape(findings.lengths(stored))],
    }
    answers = {topic: "".join(f"<dd>{s}</dd>" for s in said) for topic, said in topics.items()}
    listed = "\n".join(f"<dt>{topic}</dt>{said}" for topic, said in answers.items() if said)
    caveats = "".join(_warning(said.replace("`", "")) for said in findings.caveats(stored))
    return f"{caveats}<dl>{listed}</dl>\n{_scope(stored)}{_faults(stored)}"


def numbers(stored: Stored, chart: str) -> str:
    """The table that can be unfolded under a chart, if it has one."""
    if chart == "standings":
        table = _table(
            ["rank", "entrant", "wins", "95% interval", "lead over the next"],
            (
                [
                    row["rank"],
                    row["strategy"],
                    f"{row['win_rate']:.2%}",
                    f"{row['low']:.2%} to {row['high']:.2%}",
                    {True: "clear", False: "too close to call", None: ""}[row["clear_of_next"]],
                ]
                for row in main_heat(stored, "standings").to_dicts()
            ),
        )
    elif chart == "catch_up":
        table = _table(
            ["rule", "players", "first seat's edge", "verdict", "upsets", "turns added"],
            (
                [
                    findings.rule_label(finding),
                    finding["players"],
                    f"{points(finding['edge_before'][0])} to {points(finding['edge_after'][0])}",
                    finding["verdict"],
                    f"{finding['upset_rate'][0]:.1%}",
                    f"{finding['added_turns'][0]:.2f}",
                ]
                for finding in stored.findings
            ),
        )
    else:
        return ""
    return f"<details><summary>The numbers</summary>{table}</details>"


def about(stored: Stored) -> str:
    config, versions = stored.run["config"], stored.run["versions"]
    facts = [
        ("base rules", _pairs(config["rules"], ": ")),
        ("variants", ", ".join(config["compare"])),
        ("play", _pairs({key: config[key] for key in ("games", "seating", "tables")}, ": ")),
        ("versions", _pairs(versions, " ")),
    ]
    return "".join(f"<dt>{name}</dt><dd>{escape(fact)}</dd>" for name, fact in facts if fact)


def _pairs(values: dict[str, Any], joint: str) -> str:
    return ", ".join(f"{key}{joint}{as_typed(value)}" for key, value in values.items())


def _catch_up(stored: Stored) -> list[str]:
    if len(stored.findings) == 1:
        (finding,) = stored.findings
        effect = escape(" ".join(findings.catch_up_effect(finding)))
        return [f"<code>{escape(findings.rule_label(finding))}</code>, against none. {effect}"]
    sentences = findings.catch_up_by_rule(stored) + findings.uncompared_catch_up(stored)
    return [re.sub("`(.+?)`", r"<code>\1</code>", escape(sentence)) for sentence in sentences]


def _scope(stored: Stored) -> str:
    summary = stored.tables["summary"]
    size = f" at {min(summary['players'])} players" * (summary["players"].n_unique() > 1)
    scope = f" Unless they say otherwise, findings and charts are for the base rules{size}."
    return (
        '<p class="note">Points are percentage points, and a range in brackets is a 95% interval.'
        f"{scope * (len(summary) > 1)}</p>"
    )


def _faults(stored: Stored) -> str:
    faults = stored.tables["faults"].to_dicts()
    rows = ([fault["strategy"], fault["message"], _where(fault)] for fault in faults)
    said = (
        f"{counted(len(faults), 'entrant')} disqualified. Games at those tables count for nobody."
    )
    return (_warning(said) + _table(["entrant", "fault", "where"], rows)) * bool(faults)


def _where(fault: dict[str, Any]) -> str:
    """Without the folder, which is nobody else's business when the report is passed on."""
    return Path(fault["file"] or "").name + f", line {fault['line']}" * bool(fault["line"])


def _warning(text: str) -> str:
    return f'<p class="warning">{escape(text)}</p>'


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"

    body = "".join(line("td", row) for row in rows)
    return f'<div class="table"><table>{line("th", header)}{body}</table></div>'
