"""Check a class's hand-ins, several at a time, in workers that go from one to the next."""

import queue
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.sources import Source
from simulator.bots.notebooks import is_notebook, with_its_line
from simulator.commands.check.file_check import Checker
from simulator.commands.check.findings import Findings
from simulator.common.words import counted, legible, shortened
from simulator.planning.catalog import brought_along, helpers_among, seems_a_bot
from simulator.planning.handins import Handin
from simulator.planning.receipts import NO_BOT, NOT_READ
from simulator.planning.students import Student
from simulator.workers.pool import InProcessPool, Pool

_NO_HANDIN = re.compile(r"readme.*|licen[cs]e.*|.*\.(ya?ml|toml)", re.IGNORECASE)
_LABELS = {"passed": "ok", "failed": "FAILED", NO_BOT: "NO BOT", NOT_READ: "NOT READ"}


Checked = tuple[list[Findings], str]  # of one file, and whose it is if that is to be said


def check_students(
    checker: Checker, crews: Sequence[Pool], students: list[Student]
) -> Iterator[Checked]:
    """The findings of the file that counts for each student, as `names: student` chooses it."""
    borrowed = _lender(crews)

    def check(student: Student) -> list[Findings]:
        with borrowed() as pool:
            survey = cache(lambda source: pool.survey([source])[0])
            chosen = student.choice(lambda s: not isinstance(survey(s), Fault) and survey(s))
            if not chosen.source:
                return [_unread(chosen, is_skipped=False)]
            return checker.check(chosen, survey(chosen.source), pool)[-1:]

    with _mapper(crews) as mapped:
        for student, found in zip(students, mapped(check, students), strict=True):
            yield found, student.name
            others = (one for one in student.files if one.label != found[0].file)
            yield from (([_unread(one, is_skipped=True)], student.name) for one in others)


def check_all(
    checker: Checker, crews: Sequence[Pool], students: list[Student]
) -> Iterator[Checked]:
    """The findings of each file in turn, but for helpers and data."""
    handins = checker.games.handins
    sources = [handin.source for handin in handins if handin.source]
    brings = {source: brought_along([source]) for source in sources}
    extras = {one.path for student in students for one in student.companions()}
    if len(students) > 1:  # one person's folder may hold versions to compare
        extras |= {one.path for student in students for one in student.drafts()}
    borrowed = _lender(crews)

    def check(handin: Handin) -> list[Findings]:
        users = [source for source in sources if handin.path in brings[source]]
        if not handin.source or handin.path in extras:
            is_skipped = handin.path in extras or bool(_NO_HANDIN.fullmatch(handin.file.name))
            return [] if users else [_unread(handin, is_skipped)]
        with borrowed() as pool:
            files: list[Source] = [handin.source, *users]
            surveyed = dict(zip(files, pool.survey(files), strict=True))
            is_a_helper = handin.path in helpers_among(surveyed)
            return [] if is_a_helper else checker.check(handin, surveyed[handin.source], pool)

    with _mapper(crews) as mapped:
        likely = {h.path: h for h in handins if h.source and seems_a_bot(h.source)}
        checked = zip(likely, mapped(check, [*likely.values()]), strict=True)
        done: dict[Path, list[Findings]] = {}
        for handin in handins:
            # Only by running does a bot show all its helpers and data, so those wait for it.
            around = {path for path in likely if handin.path.is_relative_to(path.parent)}
            while not done.keys() >= ({handin.path} & around or around):
                path, done[path] = next(checked)
                if source := likely[path].source:
                    brings[source] = brought_along(p.reads.completed(source) for p in crews)
            if handin.path in done or not any(handin.path in files for files in brings.values()):
                found = done[handin.path] if handin.path in done else check(handin)
                if found:
                    yield found, ""


def _lender(crews: Sequence[Pool]) -> Callable[[], AbstractContextManager[Pool]]:
    free: queue.SimpleQueue[Pool] = queue.SimpleQueue()
    for pool in crews:
        free.put(pool)

    @contextmanager
    def borrowed() -> Iterator[Pool]:
        pool = free.get()
        try:
            yield pool
        finally:
            free.put(pool)

    return borrowed


@contextmanager
def _mapper(crews: Sequence[Pool]) -> Iterator[Callable[..., Iterator[list[Findings]]]]:
    if isinstance(crews[0], InProcessPool):
        yield map
        return
    threads = ThreadPoolExecutor(len(crews))
    try:
        yield partial(_in_threads, threads)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # closing the crews ends the rest


def _in_threads(
    threads: ThreadPoolExecutor, check: Callable[[Any], list[Findings]], handins: list[Any]
) -> Iterator[list[Findings]]:
    for future in [threads.submit(check, handin) for handin in handins]:
        while not wait([future], 0.1).done:  # on Windows, Ctrl-C does not end an endless wait
            pass
        yield future.result()


def _unread(handin: Handin, is_skipped: bool) -> Findings:
    """What comes with a student's bot, or plainly is not a hand-in, fails nobody."""
    status = "skipped" if is_skipped else NO_BOT if handin.is_folder else NOT_READ
    return Findings(handin.label, status=status, message=handin.problem or None)


def lines_of(found: list[Findings], student: str = "") -> Iterator[str]:
    """One line for a file, and more only for what is wrong with it."""
    worst = next((findings for findings in found if not findings.passed), found[0])
    about = "; ".join(_about(findings) for findings in found if findings.passed and findings.name)
    label = student or worst.file
    yield f"{_LABELS.get(worst.status, worst.status):<9}{label}{f': {about}' * bool(about)}"
    for findings in found:
        name = f"{findings.name}: " * (len(found) > 1)
        details = [f"Warning: {warning}" for warning in findings.warnings]
        if not findings.passed:
            quoted = [f"| {shortened(findings.code, 200)}"] if findings.code else []
            details = [with_its_line(str(findings.message), findings.line), *quoted, *details]
            details = [findings.file] * bool(student) + details
        yield from (f"{'':<11}{name}{legible(detail)}" for detail in details)


def _about(findings: Findings) -> str:
    if findings.win_rate is None:
        return f"{findings.name}, a {findings.kind}"
    rate = f"{findings.win_rate:.1%} ({findings.low:.1%} to {findings.high:.1%})"
    slowly = ", and runs as Python" * (findings.plays == "python")
    return f"{findings.name} wins {rate} against {findings.against}{slowly}"


def tally_of(files: list[list[Findings]], noun: str) -> str:
    checked = [found for found in files if found[0].status != "skipped"]
    passed = sum(all(findings.passed for findings in found) for found in checked)
    more = " To see more of one, check that file alone." * (passed < len(checked))
    if noun != "student" and (skipped := len(files) - len(checked)):
        more += f" `--json` also lists {counted(skipped, 'skipped file')}."
    if noun == "student" or any(is_notebook(f[0].file) and f[0].passed for f in checked):
        more += " To enter them like this, the config needs `names: student`."
    return f"{counted(len(checked), noun)}: {passed} passed, {len(checked) - passed} failed.{more}"
