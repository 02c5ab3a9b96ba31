"""What a run's variants do and which is fairest, for the terminal and the report alike."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simulator.analysis.verdicts import MOST_UNFINISHED, catch_up_family
from simulator.planning.house_rules import BASE, as_typed
from simulator.report import findings
from simulator.report.notation import PERCENT, POINTS, TURNS, Measured, Unit, listed, sizes
from simulator.storage.stored import Stored


class Measure(NamedTuple):
    name: str
    unit: Unit  # of a change
    is_share: bool = False  # so that its level is in %

    @property
    def heading(self) -> str:
        return f"{self.name},{self.unit.suffix}"


MEASURES = {
    "seat_gap": Measure("seat gap", POINTS),
    "edge": Measure("first seat's edge", POINTS),
    "turns": Measure("length", TURNS),
    "comebacks": Measure("comebacks", POINTS, is_share=True),
    "lead_changes": Measure("lead changes", Unit(" a game")),
    "margin": Measure("winning margin", Unit(" points")),
    "upsets": Measure("upsets", POINTS, is_share=True),
}
COSTS = ("turns", "comebacks", "lead_changes")
_EDGE_VERDICTS = {"cannot tell": "not clearly changed", "unchanged": "all but unchanged"}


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
    def fairness(self) -> str:
        change = self.changes.get("seat_gap")
        if change is None:
            return ""
        if self.behind_fairest is None:
            return "unfinished"
        if change.is_negligible:
            return "unchanged"
        if not change.is_clear:
            return "cannot tell"
        return "maybe " * change.is_narrowly_clear + ("fairer" if change.value < 0 else "less fair")


class Study:
    """A run's variants. It has no findings if the run has only the base rules."""

    def __init__(self, stored: Stored) -> None:
        self._stored, config = stored, stored.run["config"]
        self.rules: dict[str, dict[str, Any]] = {BASE: config["rules"], **config["compare"]}
        self.catch_up_family = catch_up_family(self.rules)
        self.is_of_catch_up = len(self.catch_up_family) == len(self.rules)
        found = [finding for finding in stored.findings if "levels" in finding]
        self.baseline: str = found[0]["baseline"] if found else BASE
        every = (
            (map(_read, found) if found else _from_tables(stored))
            if "effects" in stored.tables
            else []
        )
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

    def differences(self, variant: str, other: str = BASE) -> str:
        """Its rules that the other variant does not share."""
        rules = self.rules[variant].items()
        theirs = self.rules[other]
        return ", ".join(f"{k}: {as_typed(v)}" for k, v in rules if theirs.get(k) != v)

    def measures(self, *keys: str) -> list[str]:
        """Those of `keys` that the run has. Where no game has an upset, they are left out."""
        has_upsets = any(f.levels.get("upsets", Measured(0)).value for f in self.findings)
        known = {key for finding in self.changed for key in finding.changes}
        return [key for key in keys if key in known and (key != "upsets" or has_upsets)]

    def contenders(self, players: int) -> list[Finding]:
        """The fairest, and then those that are too close to it to call."""
        close = [f for f in self.at(players) if f.behind_fairest and not f.behind_fairest.is_clear]
        return sorted(close, key=lambda f: (f.behind_fairest != (0, 0, 0), f.behind_fairest))

    def conclusion(self) -> list[str]:
        """Which variant is fairest, over all the table sizes."""
        by_verdict = defaultdict(list)
        for players in self.sizes if self.has_gaps else []:
            close = {finding.variant for finding in self.contenders(players)}
            by_verdict[tuple(name for name in self.variants if name in close)].append(players)
        said = []
        for names, where in by_verdict.items():
            if len(names) == 1:
                verdict = f"{self.quoted(names[0])} is fairest"
            elif len(names) == len(self.variants):
                verdict = "no variant is clearly fairer than another"
            elif names:
                verdict = f"{listed(map(self.quoted, names), 4)} are fairest, too close to call"
            else:
                verdict = "too many games were unfinished to say which variant is fairest"
            said.append(f"At {sizes(where)}, {verdict}.")
        return said

    def fairest(self, players: int, most: int | None = None) -> list[str]:
        """The narrowest seat gap at one table size, who comes close, and what it costs."""
        if not self.contenders(players):
            return []
        best, baseline = self.contenders(players)[0], self.at(players)[0]
        name, gap = self.quoted(best.variant), POINTS.level(best.levels["seat_gap"])
        said = [f"{name} has the narrowest seat gap, {gap}."]
        if best is not baseline:
            before = POINTS.level(baseline.levels["seat_gap"])
            said = [f"{said[0][:-1]}, where {self.quoted(self.baseline)} has {before}."]
            said.append(f"Its cost: {self._changes(best, *COSTS)}{self._on_skill(best)}.")
        said += self.too_close(players, most)
        if left_out := [self.quoted(f.variant) for f in self.at(players) if not f.behind_fairest]:
            said.append(
                f"Left out, with over {MOST_UNFINISHED:.0%} of games unfinished: "
                f"{listed(left_out, most)}."
            )
        return said

    def _on_skill(self, finding: Finding) -> str:
        """A rule may buy fairness by making skill count for less."""
        if not findings.has_rivals(self._stored):
            return ""
        heat = {"variant": self.baseline, "players": finding.players}
        best = self._stored.tables["standings"].filter(**heat)["strategy"][0]
        who = f"the best entrant, {best}," if findings.is_league(self._stored) else best
        return f", and the wins of {who} {POINTS.change(finding.gains[best])}"

    def too_close(self, players: int, most: int | None = None) -> list[str]:
        close = self.contenders(players)[1:]
        names = listed((self.quoted(finding.variant) for finding in close), most)
        return [f"Too close to it to call: {names}. {self.settling(close)}"] * bool(close)

    def settling(self, close: list[Finding]) -> str:
        shortfalls = [finding.behind_fairest for finding in close if finding.behind_fairest]
        return findings.could_tell(self._stored, shortfalls)

    def most_drama(self, players: int) -> list[str]:
        rises = [(f.changes.get("comebacks"), f) for f in self.at(players)]
        clear = [(rise, finding) for rise, finding in rises if rise and rise.low > 0]
        if len(self.variants) < 3 or not clear:
            return []
        _, finding = max(clear, key=lambda pair: pair[0].value)
        return [
            f"The largest rise in comebacks is measured under {self.quoted(finding.variant)}: "
            f"{self._changes(finding, 'comebacks', 'turns')}."
        ]

    def reversals(self) -> list[str]:
        by_sizes = defaultdict(list)
        for variant in self.variants:
            found = (f for f in self.changed if f.variant == variant)
            by_sizes[tuple(f.players for f in found if f.edge_verdict == "reversed")].append(
                variant
            )
        clauses = [
            f"by {listed(map(self.quoted, variants), 3)} at {sizes(where)}"
            for where, variants in by_sizes.items()
            if where
        ]
        return [f"The first seat's edge is reversed {listed(clauses)}."] * bool(clauses)

    def title(self, variant: str) -> str:
        if self.is_of_catch_up and self.baseline == self.catch_up_family[0]:
            rule = self.rules[variant]["catch_up"]
            name = f" ({variant})" * (variant not in (BASE, f"catch_up={rule}"))
            return f"The catch-up rule `{rule}`{name}, against none"
        theirs = self.differences(self.baseline, variant)
        return f"{self.quoted(variant)}, against the base rules" + f" ({theirs})" * bool(theirs)

    def effect(self, finding: Finding) -> list[str]:
        """What one variant does to the seats and to play."""
        said = [self._on_seats(finding), f"Play changes: {self._changes(finding, *COSTS)}."]
        if (upsets := finding.levels.get("upsets")) and upsets.value:
            said.append(f"The first across the line loses {PERCENT.level(upsets)} of games.")
        return said

    def _on_seats(self, finding: Finding) -> str:
        edge, change = finding.levels["edge"], finding.changes["edge"]
        verdict = _EDGE_VERDICTS.get(finding.edge_verdict, finding.edge_verdict)
        said = (
            f"The first seat's edge is {verdict + ': ' if verdict else ''}"
            f"{POINTS.change(edge)}, a change of {POINTS.change(change)}."
        )
        if gap := finding.changes.get("seat_gap"):
            level = POINTS.level(finding.levels["seat_gap"])
            said += f" The seat gap is {level}, a change of {POINTS.change(gap)}."
            change = gap
        if not (change.is_clear or change.is_negligible):
            said += f" That may be no change. {findings.could_tell(self._stored, [change])}"
        return said

    def on_bots(self, finding: Finding) -> list[str]:
        """What it does to the win rate of every entrant."""
        gains = finding.gains if findings.has_rivals(self._stored) else {}
        said = [
            f"{name} {_direction(gain)}: {POINTS.change(gain)}."
            for name, gain in sorted(gains.items(), key=lambda pair: -pair[1].value)
        ]
        unclear = [gain for gain in gains.values() if not (gain.is_clear or gain.is_negligible)]
        return said + [findings.could_tell(self._stored, unclear)] * bool(unclear)

    def _changes(self, finding: Finding, *keys: str) -> str:
        return ", ".join(
            f"{MEASURES[key].name} {MEASURES[key].unit.change(finding.changes[key])}"
            for key in keys
            if key in finding.changes
        )


def _direction(gain: Measured) -> str:
    if not gain.is_clear:
        return "is all but unaffected" if gain.is_negligible else "is not clearly affected"
    if gain.is_narrowly_clear:
        return "may gain" if gain.value > 0 else "may lose"
    return "gains" if gain.value > 0 else "loses"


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
        levels = {"edge": Measured(*(end - 1 / seat["players"] for end in findings.rate_in(seat)))}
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
