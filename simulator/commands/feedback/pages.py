"""Put together what is known of each hand-in, and write its page."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.recipe import Recipe
from simulator.commands.feedback.remarks import mistake_rows, remarks_on
from simulator.commands.feedback.studies import Studied, studies_of
from simulator.commands.replay import Rerun
from simulator.commands.solve import Bar, no_bar
from simulator.common.files import write_whole
from simulator.common.words import counted, shortened
from simulator.errors import InputError
from simulator.games import GAMES
from simulator.planning.house_rules import BASE
from simulator.report.findings import last_rates
from simulator.report.templating import render
from simulator.storage.stored import Stored
from simulator.workers.jobs import Failed, Habits
from simulator.workers.pool import usable_cores

Row = dict[str, Any]
_AROUND = 2  # lines of source on each side of a fault
_LONGEST_NAME = 50  # letters, each of up to four bytes
_DEVICES = r"(?i)con|prn|aux|nul|com\d|lpt\d"  # which Windows allows no file to be called


def write_pages(
    stored: Stored, folder: Path, notice: Callable[[str], None], bar: Bar = no_bar
) -> list[Path]:
    """Runs the bots that are stored with the results."""
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} is not a folder. Choose one with --to.")
    contest = _Contest(stored)
    folder.mkdir(parents=True, exist_ok=True)
    studies = contest.studies(bar)
    for obstacle, pages in Counter(s.obstacle for s in studies.values() if s.obstacle).items():
        notice(f"Warning: there are no remarks on {counted(pages, 'page')}: {obstacle}")
    files = [folder / f"{name}.html" for name in page_names(contest.handins)]
    for handin, file in zip(contest.handins, files, strict=True):
        page = contest.page(handin, studies.get(handin["strategy"]))
        write_whole(file, page.encode(errors="replace"))
    return files


class _Contest:
    def __init__(self, stored: Stored) -> None:
        self._stored, self._recipes, run = stored, stored.recipes, stored.run
        names = [entrant["name"] for entrant in run["entrants"]]
        self._bots = dict(zip(names, self._recipes, strict=False))
        self._faults = {
            row["strategy"]: Fault(row["kind"], row["message"] or "", row["file"], row["line"])
            for row in stored.tables["faults"].to_dicts()
        }
        standings = stored.tables["standings"].filter(variant=BASE).to_dicts()
        self._players = min((row["players"] for row in standings), default=0)
        self._standings = {r["strategy"]: r for r in standings if r["players"] == self._players}
        self._lasts = last_rates(stored, self._players) if standings else {}
        self._shipped = None if run.get("own_game") else GAMES[run["config"]["game"]]
        self._is_race = not self._shipped or self._shipped.is_race
        if "handins" in stored.tables:
            self.handins = stored.tables["handins"].to_dicts()
        else:
            entrants = names[: -1 if run["config"].get("against") else None]
            self.handins = [{"file": "", "strategy": name} for name in entrants]

    def studies(self, bar: Bar) -> dict[str, Studied]:
        names = (handin["strategy"] for handin in self.handins)
        sound = {name: self._bots[name] for name in names if name and name not in self._faults}
        rerun = Rerun(self._stored.run, self._recipes, max(min(usable_cores(), len(sound)), 1))
        with rerun.pool:
            return studies_of(rerun, sound, bar) if sound else {}

    def page(self, handin: Row, study: Studied | None) -> str:
        name, run = handin["strategy"], self._stored.run
        fault = self._faults.get(name)
        return render(
            "feedback.html",
            handin=handin,
            game=self._shipped.title if self._shipped else run["own_game"],
            forfeit=self._shipped and self._shipped.forfeit,
            config=run["config"],
            players=self._players,
            standing=self._standings.get(name),
            last=self._lasts.get(name),
            doubts=self._stored.doubts,
            ranks=self._stored.ranks.get(name),
            rates=sorted(row["win_rate"] for row in self._standings.values()),
            fault=fault and self._explained(name, fault),
            study=study and self._described(name, study),
        )

    def _described(self, name: str, study: Studied) -> Row:
        seen, odds = study.seen, study.odds
        described: Row = {"rival": study.rival, "why_unjudged": study.why_unjudged, "odds": odds}
        if isinstance(seen, Habits):
            remarks = list(remarks_on(seen, self._is_race, odds))
            mistakes = mistake_rows((odds or seen).mistakes)
            return described | {"seen": seen, "remarks": remarks, "mistakes": mistakes}
        if isinstance(seen, Failed) and seen.fault and not study.obstacle:
            return described | {"fault": self._explained(name, seen.fault)}
        # The trouble is not this bot's, and its details may be another's code.
        return described

    def _explained(self, name: str, fault: Fault) -> Row:
        lines = list(enumerate(self._own_source(name, fault.file), start=1))
        excerpt = lines[max(fault.line - 1 - _AROUND, 0) : fault.line + _AROUND]
        if not self._bots[name].source and fault == self._faults.get(name):
            line = self._stored.run.get("source_lines", {}).get(name)
            excerpt = [(fault.line, line)] * bool(line)
        return {
            "file": PurePath(fault.file).name,
            "line": fault.line,
            "message": fault.message,
            "cure": fault.cure(dict(excerpt).get(fault.line, "")),
            "excerpt": [(number, shortened(text, 200)) for number, text in excerpt],
        }

    def _own_source(self, name: str, file: str) -> list[str]:
        """Nothing of a file that is not this bot's alone, such as a classmate's that it imports."""
        source, path = self._bots[name].source, Path(file).absolute()
        if not source:
            return []
        others = (r for r in self._recipes if r.source and r.source.path != source.path)
        if path != source.path.absolute() and any(path in _files(other) for other in others):
            return []
        text = _files(self._bots[name]).get(path, b"")
        return [line.decode("utf-8-sig", "replace") for line in text.splitlines()]


def _files(recipe: Recipe) -> dict[Path, bytes]:
    assert recipe.source
    folder = recipe.source.path.absolute().parent
    return {folder / name: text for name, text in recipe.source.files.items()}


def page_names(handins: Sequence[Row]) -> Iterator[str]:
    """Each says whose page it is, and no two are alike to a system that ignores case."""
    paths = [PurePosixPath(handin["file"]).parts for handin in handins]
    folders = zip(*(path[:-1] for path in paths), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, folders)))
    taken = set()
    for handin, path in zip(handins, paths, strict=True):
        file = _plain(re.sub(r"(?i)\.py$", "", "/".join(path[shared * (len(paths) > 1) :])))
        bot = _plain(handin["strategy"] or "")
        stem = file if _key(bot) in _key(file) else f"{file[:30]}-{bot}".strip("-")
        stem = stem[:_LONGEST_NAME].strip("_-") or "handin"
        stem += "_" * bool(re.fullmatch(_DEVICES, stem))
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(name for name in names if _key(name) not in taken)
        taken.add(_key(name))
        yield name


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text)).strip("_")


def _key(name: str) -> str:
    return name.upper().casefold()
