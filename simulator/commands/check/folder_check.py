"""Check a class's hand-ins, several at a time, in workers that go from one to the next."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from simulator.bots.faults import Fault
from simulator.bots.loading.sources import Source
from simulator.bots.notebooks import is_notebook, with_its_line
from simulator.commands.check.crews import Crews
from simulator.commands.check.file_check import Checker
from simulator.commands.check.findings import Findings
from simulator.common.words import counted, legible, shortened
from simulator.planning.catalog import brought_along, helpers_among, seems_a_bot
from simulator.planning.handins import Handin
from simulator.planning.receipts import NO_BOT, NOT_READ
from simulator.planning.students import Student
from simulator.workers.pool import Pool

_NO_HANDIN = re.compile(r"readme.*|licen[cs]e.*|.*\.(ya?ml|toml)", re.IGNORECASE)
_LABELS = {"passed": "ok", "failed": "FAILED", NO_BOT: "NO BOT", NOT_READ: "NOT READ"}


Checked = tuple[list[Findings], str]  # of one file, and whose it is if that is to be said


def check_students(checker: Checker, crews: Crews, students: list[Student]) -> Iterator[Checked]:
    """The findings of the file that counts for each student, as `names: student` chooses it."""

    def check(student: Student, pool: Pool) -> list[Findings]:
        survey = cache(lambda source: pool.survey([source])[0])
        chosen = student.choice(lambda s: not isinstance(survey(s), Fault) and survey(s))
        if not chosen.source:
            return [_unread(chosen, is_skipped=False)]
        return checker.check(chosen, survey(chosen.source), pool)[-1:]

    for student, found in zip(students, crews.map(check, students), strict=True):
        yield found, student.name
        for other in student.files:
            if other.label != found[0].file:
                yield [_unread(other, is_skipped=True)], student.name


def check_all(checker: Checker, crews: Crews, students: list[Student]) -> Iterator[Checked]:
    """The findings of each file in turn, but for helpers and data."""
    handins = checker.games.handins
    sources = [handin.source for handin in handins if handin.source]
    brings = {source: brought_along([source]) for source in sources}
    extras = {one.path for student in students for one in student.companions()}
    if len(students) > 1:  # one person's folder may hold versions to compare
        extras |= {one.path for student in students for one in student.drafts()}

    def users_of(handin: Handin) -> list[Source]:
        return [source for source in sources if handin.path in brings[source]]

    def check(handin: Handin, pool: Pool) -> list[Findings]:
        assert handin.source
        if handin.path in extras:
            return [] if users_of(handin) else [_unread(handin, is_skipped=True)]
        files = [handin.source, *users_of(handin)]
        surveyed = dict(zip(files, pool.survey(files), strict=True))
        is_a_helper = handin.path in helpers_among(surveyed)
        return [] if is_a_helper else checker.check(handin, surveyed[handin.source], pool)

    bots = {one.path: one for one in handins if one.source and seems_a_bot(one.source)}
    coming = zip(bots.values(), crews.map(check, bots.values()), strict=True)
    done: dict[Path, list[Findings]] = {}

    def wait_for(paths: set[Path]) -> None:
        while not paths <= done.keys():
            bot, found = next(coming)
            done[bot.path] = found
            assert bot.source
            brings[bot.source] = brought_along(p.reads.completed(bot.source) for p in crews.pools)

    def findings_of(handin: Handin) -> list[Findings]:
        if handin.path in bots:
            wait_for({handin.path})
            return done[handin.path]
        # Only by running does a bot show all its helpers and data, so those wait for it.
        wait_for({bot for bot in bots if handin.path.is_relative_to(bot.parent)})
        if users_of(handin):
            return []
        if handin.source:
            return crews.do(check, handin)
        is_skipped = handin.path in extras or bool(_NO_HANDIN.fullmatch(handin.file.name))
        return [_unread(handin, is_skipped)]

    return ((found, "") for found in map(findings_of, handins) if found)


def _unread(handin: Handin, is_skipped: bool) -> Findings:
    """What comes with a student's bot, or plainly is not a hand-in, fails nobody."""
    failure = NO_BOT if handin.is_folder else NOT_READ
    status = "skipped" if is_skipped else failure
    return Findings(handin.label, status=status, message=handin.problem or None)


def lines_of(found: list[Findings], student: str = "") -> Iterator[str]:
    """One line for a file, and more only for what is wrong with it."""
    worst = next((findings for findings in found if not findings.passed), found[0])
    about = "; ".join(_about(findings) for findings in found if findings.passed and findings.name)
    heading = f"{_LABELS.get(worst.status, worst.status):<9}{student or worst.file}"
    yield f"{heading}: {about}" if about else heading
    for findings in found:
        name = f"{findings.name}: " if len(found) > 1 else ""
        details = []
        if not findings.passed:
            if student:
                details.append(findings.file)
            details.append(with_its_line(str(findings.message), findings.line))
            if findings.code:
                details.append(f"| {shortened(findings.code, 200)}")
        details += [f"Warning: {warning}" for warning in findings.warnings]
        yield from (f"{'':<11}{name}{legible(detail)}" for detail in details)


def _about(findings: Findings) -> str:
    if findings.win_rate is None:
        return f"{findings.name}, a {findings.kind}"
    rate = f"{findings.win_rate:.1%} ({findings.low:.1%} to {findings.high:.1%})"
    slowly = ", and runs as Python" if findings.plays == "python" else ""
    return f"{findings.name} wins {rate} against {findings.against}{slowly}"


def tally_of(files: list[list[Findings]], noun: str) -> str:
    checked = [found for found in files if found[0].status != "skipped"]
    passed = sum(all(findings.passed for findings in found) for found in checked)
    more = " To see more of one, check that file alone." if passed < len(checked) else ""
    if noun != "student" and (skipped := len(files) - len(checked)):
        more += f" `--json` also lists {counted(skipped, 'skipped file')}."
    if noun == "student" or any(is_notebook(f[0].file) and f[0].passed for f in checked):
        more += " To enter them like this, the config needs `names: student`."
    return f"{counted(len(checked), noun)}: {passed} passed, {len(checked) - passed} failed.{more}"
