"""What `check` finds out about one bot, game or handicap, or about a file that has none."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from simulator.bots.faults import Fault
from simulator.planning.handins import from_here


@dataclass
class Findings:
    """All but the last two fields are the keys of `--json`."""

    file: str  # from what was checked
    name: str | None = None
    kind: str | None = None  # such as "Pig bot" or "game"
    status: str = "passed"  # or failed, no_bot, not_read or skipped
    message: str | None = None  # why it has not passed
    line: int | None = None
    code: str | None = None  # on that line
    plays: str | None = None
    against: str | None = None
    games: int | None = None
    win_rate: float | None = None
    low: float | None = None
    high: float | None = None
    warnings: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # the whole account, in sentences
    fault: Fault | None = None
    on_note: Callable[[str], None] = lambda _: None

    @property
    def passed(self) -> bool:
        return self.status in ("passed", "skipped")

    def note(self, text: str) -> None:
        self.findings.append(from_here(text))
        self.on_note(from_here(text))

    def warn(self, text: str) -> None:
        self.warnings.append(from_here(text))
        self.note(f"Warning: {text}")

    def fail(self, verdict: str, why: Fault | str) -> None:
        self.status = "failed"
        if isinstance(why, Fault):
            self.fault, self.message, self.line = why, from_here(why.message), why.line
        else:
            self.message = from_here(why)
        self.note(f"{verdict} {why}")

    def as_data(self) -> dict[str, Any]:
        data = {key.name: getattr(self, key.name) for key in fields(self)[:-2]}
        return {"file": self.file, "passed": self.passed} | data
