"""A run's variants: what each does, and which is fairest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simulator.analysis.verdicts import NEGLIGIBLE, catch_up_family
from simulator.planning.house_rules import BASE
from simulator.report import findings
from simulator.report.notation import AS_IT_IS, IN_100, Measured, Unit
from simulator.storage.stored import Stored


class Measure(NamedTuple):
    name: str
    counted_in: str
    meaning: str = ""

    @property
    def heading(self) -> str:
        return f"{self.name}, {self.counted_in}"

    @property
    def unit(self) -> Unit:
        return IN_100 if self.counted_in == _RATE else AS_IT_IS


_RATE = "games in 100"
MEASURES = {
    "seat_gap": Measure(
        "seat gap",
        _RATE,
        "The seat gap is how many more games in 100 the best seat wins than the worst.",
    ),
    "edge": Measure(
        "first seat's edge",
        _RATE,
        "The first seat's edge is how many more games in 100 it wins than an even share.",
    ),
    "turns": Measure("length", "turns", "Length is in turns, counting all players' turns."),
    "comebacks": Measure("comebacks", _RATE, "In a comeback, the first to get halfway loses."),
    "lead_changes": Measure("lead changes", "per game"),
    "margin": Measure("winning margin", "points"),
    "upsets": Measure("upsets", _RATE, "In an upset, the first across the line loses."),
}


@dataclass(frozen=True)
class Finding:
    """One variant at one table size. See `findings_of`."""

    variant: str
    players: int
    levels: dict[str, Measured]
    changes: dict[str, Measured] = field(default_factory=dict)  # none for the baseline
    gains: dict[str, Measured] = field(default_factory=dict)
    edge_verdict: str = ""
    behind_fairest: Measured | None = None

    @property
    def is_idle(self) -> bool:
        return not any(change.value for change in (*self.changes.values(), *self.gains.values()))

    @property
    def fairness(self) -> str:
        change = self.changes.get("seat_gap")
        if change is None:
            return ""
        if self.behind_fairest is None:
            return "unfinished"
        if change.is_negligible:
            return "unchanged"
        if not change.is_clear:  # more games might show it to be worse, or either
            return "no fairer" if change.low >= -NEGLIGIBLE else "cannot tell"
        verdict = "fairer" if change.value < 0 else "less fair"
        return f"maybe {verdict}" if change.is_narrowly_clear else verdict


class Study:
    """A run's variants. It has no findings if the run has only the base rules."""

    def __init__(self, stored: Stored) -> None:
        self.stored, config = stored, stored.run["config"]
        self.rules: dict[str, dict[str, Any]] = {BASE: config["rules"], **config["compare"]}
        self.catch_up_family = catch_up_family(self.rules)
        self.is_of_catch_up = len(self.catch_up_family) == len(self.rules)
        found = [finding for finding in stored.findings if "levels" in finding]
        self.baseline: str = found[0]["baseline"] if found else BASE
        self.is_against_no_catch_up = (
            self.is_of_catch_up and self.baseline == self.catch_up_family[0]
        )
        every: Iterable[Finding] = []
        if "effects" in stored.tables:
            every = map(_read, found) if found else _from_tables(stored)
        self.findings = sorted(every, key=lambda f: (f.players, f.variant != self.baseline))
        self.sizes = sorted({finding.players for finding in self.findings})
        self.variants = list(dict.fromkeys(finding.variant for finding in self.findings))
        self.changed = [finding for finding in self.findings if finding.variant != self.baseline]
        self.is_the_point = bool(self.changed) and (
            len(self.variants) > 2 or not findings.is_league(stored)
        )
        self.has_gaps = any("seat_gap" in finding.levels for finding in self.findings)

    def at(self, players: int) -> list[Finding]:
        """The baseline first."""
        return [finding for finding in self.findings if finding.players == players]

    def label(self, variant: str) -> str:
        """`base` says too little where the run is about one of the base rules."""
        if variant == BASE and self.is_of_catch_up:
            return f"catch_up={self.rules[BASE]['catch_up']} (base)"
        return variant

    def quoted(self, variant: str) -> str:
        return f"`{self.label(variant)}`"

    @property
    def against(self) -> str:
        said = f"Changes are against {self.quoted(self.baseline)}, on the same dice."
        if self.baseline == BASE:
            return said
        return (
            f"{said} effects.csv compares with the base rules instead, so its rows for "
            f"{self.quoted(self.baseline)} have the opposite sign to {self.quoted(BASE)} here."
        )

    def measures(self, *keys: str) -> list[str]:
        """Those of `keys` that the run has. Where no game has an upset, they are left out."""
        has_upsets = any(f.levels.get("upsets", Measured(0)).value for f in self.findings)
        known = {key for finding in self.changed for key in finding.changes}
        return [key for key in keys if key in known and (key != "upsets" or has_upsets)]

    def contenders(self, players: int) -> list[Finding]:
        """The fairest, and then those that are too close to it to call."""
        close = [f for f in self.at(players) if f.behind_fairest and not f.behind_fairest.is_clear]
        return sorted(close, key=lambda f: (f.behind_fairest != (0, 0, 0), f.behind_fairest))

    def fairest(self, players: int) -> Finding | None:
        """Of those that are fairer than the baseline."""
        fairer = (f for f in self.at(players) if f.fairness in ("fairer", "maybe fairer"))
        return min(fairer, key=lambda finding: finding.levels["seat_gap"].value, default=None)

    def fairest_at(self, sizes: Iterable[int]) -> list[Finding]:
        return [best for best in map(self.fairest, sizes) if best]


def _read(found: dict[str, Any]) -> Finding:
    levels, changes, gains = (
        {name: Measured.of(plain) for name, plain in found.get(part, {}).items()}
        for part in ("levels", "changes", "gains")
    )
    behind = found["behind_fairest"] and Measured.of(found["behind_fairest"])
    verdict = found.get("edge_verdict", "")
    return Finding(found["variant"], found["players"], levels, changes, gains, verdict, behind)


def _from_tables(stored: Stored) -> Iterator[Finding]:
    """As much as the tables of format 1 can say."""
    keys = {"seat_win_rate": "edge", "mean_turns": "turns", "upset_rate": "upsets"}
    for seat in stored.tables["seats"].filter(seat=1).to_dicts():
        heat = {"variant": seat["variant"], "players": seat["players"]}
        levels = {"edge": findings.rate_in(seat).less(1 / seat["players"])}
        if "catch_up" in stored.tables:
            row = stored.tables["catch_up"].filter(**heat).row(0, named=True)
            levels["upsets"] = findings.rate_in(row, "upset_rate")
        changes, gains = {}, {}
        for row in stored.tables["effects"].filter(**heat).to_dicts():
            if row["measure"] == "win_rate":
                gains[row["subject"]] = findings.rate_in(row, "difference")
            elif row["measure"] in keys and row["subject"] in (None, "1"):
                changes[keys[row["measure"]]] = findings.rate_in(row, "difference")
        yield Finding(seat["variant"], seat["players"], levels, changes, gains)
