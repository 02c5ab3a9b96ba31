"""Check a class's hand-ins, several at a time, in workers that go from one to the next."""

import queue
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from simulator.bots.loading.sources import Source
from simulator.commands.check.file_check import Checker
from simulator.commands.check.findings import Findings
from simulator.common.words import counted, legible, shortened
from simulator.planning.catalog import brought_along, helpers_among, seems_a_bot
from simulator.planning.handins import Handin
from simulator.planning.receipts import NO_BOT, NOT_READ
from simulator.workers.pool import InProcessPool, Pool

_NO_HANDIN = re.compile(r"readme.*|licen[cs]e.*|.*\.(ya?ml|toml)", re.IGNORECASE)
_LABELS = {"passed": "ok", "failed": "FAILED", NO_BOT: "NO BOT", NOT_READ: "NOT READ"}


def check_all(checker: Checker, crews: Sequence[Pool]) -> Iterator[list[Findings]]:
    """The findings of each file in turn, but for helpers and data."""
    handins = checker.games.handins
    sources = [handin.source for handin in handins if handin.source]
    brings = {source: brought_along([source]) for source in sources}
    bots = Counter(f for h in handins if h.source and seems_a_bot(h.source) for f in h.file.parents)
    free: queue.SimpleQueue[Pool] = queue.SimpleQueue()
    for pool in crews:
        free.put(pool)

    def check(handin: Handin) -> list[Findings]:
        users = [source for source in sources if handin.path in brings[source]]
        if not handin.source:
            is_an_extra = any(bots[folder] == 1 for folder in handin.file.parents[:-1])
            return [] if users else [_unread(handin, is_an_extra)]
        pool = free.get()
        try:
            files: list[Source] = [handin.source, *users]
            surveyed = dict(zip(files, pool.survey(files), strict=True))
            is_a_helper = handin.path in helpers_among(surveyed)
            return [] if is_a_helper else checker.check(handin, surveyed[handin.source], pool)
        finally:
            free.put(pool)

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
                yield from filter(
                    None, [done[handin.path] if handin.path in done else check(handin)]
                )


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
    threads: ThreadPoolExecutor, check: Callable[[Handin], list[Findings]], handins: list[Handin]
) -> Iterator[list[Findings]]:
    for future in [threads.submit(check, handin) for handin in handins]:
        while not wait([future], 0.1).done:  # on Windows, Ctrl-C does not end an endless wait
            pass
        yield future.result()


def _unread(handin: Handin, is_an_extra: bool) -> Findings:
    """What comes with a student's bot, or plainly is not a hand-in, fails nobody."""
    is_skipped = is_an_extra or _NO_HANDIN.fullmatch(handin.file.name)
    status = "skipped" if is_skipped else NO_BOT if handin.is_folder else NOT_READ
    return Findings(handin.label, status=status, message=handin.problem)


def lines_of(found: list[Findings]) -> Iterator[str]:
    """One line for a file, and more only for what is wrong with it."""
    worst = next((findings for findings in found if not findings.passed), found[0])
    about = "; ".join(_about(findings) for findings in found if findings.passed and findings.name)
    yield f"{_LABELS.get(worst.status, worst.status):<9}{worst.file}{f': {about}' * bool(about)}"
    for findings in found:
        name = f"{findings.name}: " * (len(found) > 1)
        details = [f"Warning: {warning}" for warning in findings.warnings]
        if not findings.passed:
            place = f"line {findings.line}: " * bool(findings.line)
            quoted = [f"| {shortened(findings.code, 200)}"] if findings.code else []
            details = [f"{place}{findings.message}", *quoted, *details]
        yield from (f"{'':<11}{name}{legible(detail)}" for detail in details)


def _about(findings: Findings) -> str:
    if findings.win_rate is None:
        return f"{findings.name}, a {findings.kind}"
    rate = f"{findings.win_rate:.1%} ({findings.low:.1%} to {findings.high:.1%})"
    slowly = ", and runs as Python" * (findings.plays == "python")
    return f"{findings.name} wins {rate} against {findings.against}{slowly}"


def tally_of(files: list[list[Findings]]) -> str:
    checked = [found for found in files if found[0].status != "skipped"]
    passed = sum(all(findings.passed for findings in found) for found in checked)
    more = " To see more of one, check that file alone." * (passed < len(checked))
    return (
        f"{counted(len(checked), 'file')}: {passed} passed, {len(checked) - passed} failed.{more}"
    )
