"""A run on one screen of a terminal."""

import shutil
import textwrap

import polars as pl

from simulator.output import findings
from simulator.output.columns import columns
from simulator.output.findings import game_of, main_heat, points
from simulator.storage.stored import Stored
from simulator.words import counted, shortened

_MOST_ROWS = 10
_MOST_VARIANTS = 4


def summary_of(stored: Stored) -> str:
    parts = [[findings.headline(stored)]]
    if not stored.tables["summary"].is_empty():
        is_league = findings.is_league(stored)
        seat = findings.first_seat(stored)
        if game_of(stored).forfeit:
            parts[0] += _wrapped([findings.winner(stored)] * is_league + seat)
        parts += [_standings(stored)] * is_league
        said_of_seat = game_of(stored).forfeit or stored.findings
        parts.append(_wrapped([findings.lengths(stored), *([] if said_of_seat else seat)]))
        parts[-1] += _wrapped(findings.uncompared_catch_up(stored))
        parts += [_other_variants(stored), _catch_up(stored), _wrapped(findings.caveats(stored))]
    parts.append(_faults(stored))
    return "\n\n".join("\n".join(part) for part in parts if part)


def _wrapped(sentences: list[str], indent: str = "") -> list[str]:
    width = min(shutil.get_terminal_size((100, 24)).columns, 110)
    wrapper = textwrap.TextWrapper(width, indent, indent, break_on_hyphens=False)
    return [line for sentence in sentences for line in wrapper.wrap(sentence)]


def _standings(stored: Stored) -> list[str]:
    standings, turns = main_heat(stored, "standings"), main_heat(stored, "turn_lengths")
    mean_rolls = (pl.col("rolls") * pl.col("turns")).sum() / pl.col("turns").sum()
    rolls = dict(turns.group_by("strategy").agg(mean_rolls).iter_rows())
    players, shown = standings["players"][0], standings.head(_MOST_ROWS).to_dicts()
    shows_last = players > 2 or bool(game_of(stored).forfeit)
    title = f"at {players} players" if len(stored.run["config"]["players"]) > 1 else "strategy"
    rows = [["", title, "wins", "95% interval", "last" * shows_last, "rolls a turn"]]
    rows += [
        [
            f"{row['rank']}{'~' if row['clear_of_next'] is False else ' '}",
            shortened(row["strategy"], 36),
            f"{row['win_rate']:.2%}",
            f"{100 * row['low']:.2f} to {100 * row['high']:.2f}",
            f"{row['last_rate']:.1%}" * shows_last,
            f"{rolls[row['strategy']]:.2f}" if row["strategy"] in rolls else "",
        ]
        for row in shown
    ]
    notes = [f"{len(standings) - len(shown)} more in standings.csv"] * (len(standings) > len(shown))
    notes += ["~ too close to call against the next"] * any(row[0].endswith("~") for row in rows)
    return columns(rows, "><>>>>") + [f"  ({'; '.join(notes)})"] * bool(notes)


def _catch_up(stored: Stored) -> list[str]:
    if len(stored.findings) == 1:
        (finding,) = stored.findings
        title = f"The catch-up rule `{findings.rule_label(finding)}`, against none:"
        return [title, *_wrapped(findings.catch_up_effect(finding), "  ")]
    rows = [["rule", "players", "first seat's edge", "verdict", "upsets", "turns", "gains most"]]
    for finding in stored.findings:
        gains = {name: gain for name, gain in finding["gains"].items() if gain > 0}
        rows.append(
            [
                findings.rule_label(finding),
                str(finding["players"]),
                f"{points(finding['edge_before'][0])} to {points(finding['edge_after'][0])}",
                finding["verdict"],
                f"{finding['upset_rate'][0]:.1%}",
                f"{finding['added_turns'][0]:+.2f}",
                shortened(max(gains, key=gains.__getitem__, default=""), 20),
            ]
        )
    rows = rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]
    title = "Each catch-up rule against none (edges in points; upsets: the first across loses):"
    return [title, *columns(rows, "<>><>><")] if stored.findings else []


def _other_variants(stored: Stored) -> list[str]:
    sentences = findings.other_variants(stored)
    if more := sentences[_MOST_VARIANTS:]:
        sentences = [*sentences[:_MOST_VARIANTS], f"({len(more)} more in effects.csv)"]
    return _wrapped(sentences)


def _faults(stored: Stored) -> list[str]:
    names = stored.tables["faults"]["strategy"].to_list()
    listed = shortened(", ".join(names), 200)
    text = f"{counted(len(names), 'entrant')} disqualified (see faults.csv): {listed}"
    return _wrapped([text] * bool(names))
