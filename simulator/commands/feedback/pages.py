"""Put together what is known of each hand-in, and write its page."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.sources import is_python
from simulator.bots.notebooks import cells_of
from simulator.commands.feedback.advice import Advice, advice_for
from simulator.commands.feedback.privacy import Privacy, own_path
from simulator.commands.feedback.remarks import bars_of, remarks_on
from simulator.commands.feedback.studies import Studied, studies_of
from simulator.commands.replay import Rerun
from simulator.commands.solve import Bar, no_bar
from simulator.common.files import write_whole
from simulator.common.seals import is_sealed, sealed
from simulator.common.words import counted, shortened
from simulator.errors import InputError
from simulator.planning.archives import safe_name
from simulator.report.findings import game_of, last_rates, main_heat, rows_of
from simulator.report.notation import IN_100, more_games
from simulator.report.templating import render
from simulator.storage.stored import Stored
from simulator.workers.jobs import Failed, Habits
from simulator.workers.pool import usable_cores

Row = dict[str, Any]
_SEAL = "<!-- simulate feedback {} -->\n"
_AROUND = 2  # lines of source on each side of a fault
_MOST_LINES = 300  # of a file that is shown whole
_LONGEST_NAME = 50  # letters, each of up to four bytes


def write_pages(
    stored: Stored, folder: Path, notice: Callable[[str], None], bar: Bar = no_bar
) -> list[Path]:
    """Runs the bots that are stored with the results."""
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} is not a folder. Choose one with --to.")
    contest = _Contest(stored)
    folder.mkdir(parents=True, exist_ok=True)
    studies, advice = contest.studies(bar, notice)
    for obstacle, pages in Counter(s.obstacle for s in studies.values() if s.obstacle).items():
        notice(f"Warning: there are no remarks on {counted(pages, 'page')}: {obstacle}")
    files = [folder / f"{name}.html" for name in page_names(contest.handins)]
    for handin, file in zip(contest.handins, files, strict=True):
        name = handin["strategy"] or ""
        page = contest.page(handin, studies.get(name), advice.get(name)).encode(errors="replace")
        write_whole(file, sealed(page, _SEAL, _sealed_name(file)))
    others = [f for f in folder.glob("*.html") if f.is_file() and not any(map(f.samefile, files))]
    stale = [file for file in others if _is_as_written(file)]
    for file in stale:
        file.unlink()
    if stale:
        notice(f"Removed {counted(len(stale), 'earlier page')} from {folder}.")
    if left := sorted(file.name for file in others if file not in stale):
        notice(f"Warning: {folder} also holds other pages: {shortened(', '.join(left), 200)}")
    return files


def _sealed_name(file: Path) -> str:
    """A page that the teacher has renamed is theirs."""
    return _key(unicodedata.normalize("NFC", file.name))


def _is_as_written(file: Path) -> bool:
    return is_sealed(file.read_bytes(), _SEAL, _sealed_name(file))


class _Contest:
    def __init__(self, stored: Stored) -> None:
        self._stored, self._recipes, run = stored, stored.recipes, stored.run
        names = [entrant["name"] for entrant in run["entrants"]]
        self._bots = dict(zip(names, self._recipes, strict=False))
        self._faults = {
            row["strategy"]: Fault(row["kind"], row["message"] or "", row["file"], row["line"])
            for row in stored.tables["faults"].to_dicts()
        }
        self._game, standings = game_of(stored), main_heat(stored, "standings").to_dicts()
        self._standings = {row["strategy"]: row for row in standings}
        self._players = standings[0]["players"] if standings else 0
        self._lasts = last_rates(stored) if standings else {}
        if "handins" in stored.tables:
            self.handins, students = rows_of(stored, "handins"), rows_of(stored, "students")
            for row in self.handins:
                row["people"] = [one for one in students if one["file"] == row["file"]]
                row["student"] = " and ".join(one["student"] for one in row["people"])
        else:
            entrants = names[: -1 if run["config"].get("against") else None]
            self.handins = [{"file": "", "strategy": name, "people": []} for name in entrants]

    def studies(
        self, bar: Bar, notice: Callable[[str], None]
    ) -> tuple[dict[str, Studied], dict[str, Advice]]:
        names = (handin["strategy"] for handin in self.handins)
        sound = {name: self._bots[name] for name in names if name and name not in self._faults}
        rerun = Rerun(self._stored.run, self._recipes, max(min(usable_cores(), len(sound)), 1))
        with rerun.pool:
            studies = studies_of(rerun, sound, bar) if sound else {}
            return studies, advice_for(rerun, studies, bar, notice)

    def page(self, handin: Row, study: Studied | None, advice: Advice | None) -> str:
        name, run = handin["strategy"], self._stored.run
        fault, privacy = self._faults.get(name), Privacy(handin, self.handins, self._bots)
        return render(
            "feedback.html",
            handin=handin,
            heading=name or handin["student"] or own_path(handin, self.handins)[0],
            private=privacy.without_names,
            stop="bank" if self._game.is_race else "stand",
            game=self._game.title,
            forfeit=self._game.forfeit,
            config=run["config"],
            players=self._players,
            standing=self._standings.get(name),
            last=self._lasts.get(name),
            doubts=self._stored.doubts,
            ranks=self._stored.ranks.get(name),
            rates=sorted(row["win_rate"] for row in self._standings.values()),
            fault=fault and self._explained(name, fault, privacy),
            advice=advice,
            gain=advice and advice.best and (more_games(advice.gain), IN_100.level(advice.gain, 1)),
            files=study and _listings(privacy),
            most_lines=_MOST_LINES,
            study=study and self._described(name, study, privacy),
        )

    def _described(self, name: str, study: Studied, privacy: Privacy) -> Row:
        seen, setting = study.seen, study.setting
        described = {"rival": study.rival, "why_unjudged": study.why_unjudged, "odds": study.odds}
        if isinstance(seen, Habits) and setting:
            remarks = list(remarks_on(seen, study, setting))
            return described | {"seen": seen, "remarks": remarks, "bars": bars_of(study, setting)}
        if isinstance(seen, Failed) and seen.fault and not study.obstacle:
            return described | {"fault": self._explained(name, seen.fault, privacy)}
        # The trouble is not this bot's, and its details may be another's code.
        return described

    def _explained(self, name: str, fault: Fault, privacy: Privacy) -> Row:
        told = privacy.told(fault)
        lines = privacy.files.get(Path(told.file), [])
        excerpt = _listing(lines, max(fault.line - _AROUND, 1), fault.line + _AROUND, privacy)
        if not self._bots[name].source and fault == self._faults.get(name):
            line = self._stored.run.get("source_lines", {}).get(name)
            excerpt = [(fault.line, line)] if line else []
        return {
            "file": Path(fault.file).name,
            "line": fault.line,
            "message": told.message,
            "cure": fault.cure(dict(excerpt).get(fault.line, "")),
            "excerpt": excerpt,
        }


def _listings(privacy: Privacy) -> dict[str, list[tuple[int, str]]]:
    """A notebook is shown cell by cell, as its author sees it."""
    shown: dict[str, list[str]] = {}
    for path, lines in privacy.files.items():
        cells = cells_of(path.name, "\n".join(lines).encode())
        shown |= {cell: code.decode().splitlines() for cell, code in cells.items()}
        if is_python(path):
            shown[path.name] = lines
    return {name: _listing(lines, 1, _MOST_LINES, privacy) for name, lines in shown.items()}


def _listing(lines: list[str], first: int, last: int, privacy: Privacy) -> list[tuple[int, str]]:
    shown = enumerate(lines[first - 1 : last], first)
    return [(number, shortened(privacy.without_names(text), 200)) for number, text in shown]


def page_names(handins: Sequence[Row]) -> Iterator[str]:
    """Each says whose page it is, and no two are alike to a system that ignores case."""
    taken = set()
    for handin in handins:
        path = "/".join(own_path(handin, handins)) if len(handins) > 1 else handin["file"]
        file = _plain(re.sub(r"(?i)\.py$", "", path))
        bot = _plain(handin["strategy"] or handin.get("student") or "")
        stem = file if _key(bot) in _key(file) else f"{file[:30]}-{bot}".strip("-")
        stem = bot if handin.get("student") else stem
        stem = stem[:_LONGEST_NAME].strip("_-") or "handin"
        if safe_name(stem) != stem:  # Windows keeps a few names for devices
            stem += "_"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(name for name in names if _key(name) not in taken)
        taken.add(_key(name))
        yield name


def _plain(text: str) -> str:
    """Letters and digits, with their marks: Hindi writes its vowels as those."""
    letters = unicodedata.normalize("NFKC", text)
    kept = (letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in letters)
    return "_".join("".join(kept).split())


def _key(name: str) -> str:
    return name.upper().casefold()
